// How a tile of a look-back scan learns the sum of the tiles before it.
//
// A prefix has a type `Sum` with `identity()` and `join(earlier, later)`, and
//   status_words: what each tile's status takes; all start as zeros;
//   Sum exchange(warp, tile, own): publishes a tile's sum, and returns that of all before it.
// Tiles are handed out by ticket, so a team waits only for teams that already run, and those
// publish their own sum before they wait.
#ifndef BELLOWS_IMPL_TILE_PREFIX_HPP
#define BELLOWS_IMPL_TILE_PREFIX_HPP

#include <impl/backend/Bellows_Tuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>

namespace Bellows::Impl {

// What a tile tells its successors. Its team alone writes it: from nothing (all bits zero) to the
// tile's own sum, and then to the sum of all tiles up to it, or else to `late`.
struct TileStatus {
  static constexpr uint64_t inclusive_bit = uint64_t{1} << 63;
  static constexpr uint64_t late = largest<uint64_t>;  // It gave up waiting for that sum.

  KOKKOS_FUNCTION static uint64_t aggregate(int64_t sum) { return static_cast<uint64_t>(sum) + 1; }
  KOKKOS_FUNCTION static uint64_t inclusive(int64_t sum) { return aggregate(sum) | inclusive_bit; }
  KOKKOS_FUNCTION static bool is_inclusive(uint64_t status) {
    return (status & inclusive_bit) != 0;
  }
  KOKKOS_FUNCTION static int64_t sum(uint64_t status) {
    return static_cast<int64_t>((status & ~inclusive_bit) - 1);
  }
};

// The sum of all tiles before `tile`, after some `naps`. With `MayGiveUp`, returns -1 after `polls`
// polls in vain (a negative number sets no limit), or if the sum would have to come from a `late`
// tile.
template <bool MayGiveUp = false, class Exec>
KOKKOS_INLINE_FUNCTION int64_t look_back(Warp<Exec> const& warp, uint64_t const* statuses,
                                         int64_t tile, int naps, int polls = -1) {
  if (tile >= Tuning<Exec>::prompt_tiles && polls != 0) {
    for (int nap = 0; nap < naps; ++nap) pause();
  }
  int64_t sum = 0;
  for (int64_t at = tile - 1 - warp.lane;; at -= warp.lanes) {
    uint64_t status = at < 0 ? TileStatus::inclusive(0) : load_relaxed(statuses + at);
    for (; status == 0 && polls != 0; status = load_relaxed(statuses + at)) {
      pause();
      if (polls > 0) --polls;
    }
    if (MayGiveUp && status == 0) status = TileStatus::late;
    auto const inclusive = warp.ballot(TileStatus::is_inclusive(status));
    if (MayGiveUp && warp.any(warp.count_before(inclusive) == 0 && status == TileStatus::late)) {
      return -1;
    }
    if (warp.count_before(inclusive) == 0) sum += TileStatus::sum(status);
    if (inclusive != 0) return warp.sum(sum);
  }
}

// For counts, which share a word with their state and may be added in any order.
template <class Exec>
struct CountPrefix {
  using Sum = int64_t;
  static constexpr int status_words = 1;

  uint64_t* statuses;
  bool in_place;

  template <class Body>
  KOKKOS_FUNCTION CountPrefix(Body const& /*body*/, uint64_t* words, bool scans_in_place)
      : statuses(words), in_place(scans_in_place) {}

  KOKKOS_FUNCTION static Sum identity() { return 0; }
  KOKKOS_FUNCTION static Sum join(Sum earlier, Sum later) { return earlier + later; }

  KOKKOS_FUNCTION Sum exchange(Warp<Exec> const& warp, int64_t tile, Sum own) const {
    publish(warp, tile, TileStatus::aggregate(own));
    Sum const before = look_back(warp, statuses, tile, Tuning<Exec>::scan_naps);
    order_if_in_place();
    if (in_place) warp.sync();
    publish(warp, tile, TileStatus::inclusive(before + own));
    return before;
  }

  KOKKOS_FUNCTION void publish(Warp<Exec> const& warp, int64_t tile, uint64_t status) const {
    if (!warp.leads()) return;
    order_if_in_place();
    store_relaxed(statuses + tile, status);
  }

  // A status holds its sum, and so needs no ordering for that. In place it also says that the tiles
  // it covers have been read, so it is released and acquired.
  KOKKOS_FUNCTION void order_if_in_place() const {
    if (in_place) order_memory();
  }
};

// The same states for a value of any size. Each word has 32 bits of the value and the state, so a
// reader that finds one state in all words has one value, without a fence. One that finds two has
// met the writer, and tries again.
template <class Value>
struct ValueStatus {
  static constexpr int words = ceil_div(bytes_of<Value>, 4);
  static constexpr uint64_t aggregate = uint64_t{1} << 32;
  static constexpr uint64_t inclusive = uint64_t{2} << 32;
  using Pieces = Kokkos::Array<uint32_t, words>;

  Value value;
  bool is_inclusive;

  KOKKOS_FUNCTION static void publish(uint64_t* to, uint64_t state, Value const& value) {
    auto const pieces = from_bytes<Pieces>(value);
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < words; ++k) store_relaxed(to + k, state | pieces[k]);
  }

  KOKKOS_FUNCTION static ValueStatus await(uint64_t const* from) {
    for (Pieces pieces;; pause()) {
      uint64_t common = aggregate | inclusive;
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < words; ++k) {
        uint64_t const word = load_relaxed(from + k);
        pieces[k] = static_cast<uint32_t>(word);
        common &= word;
      }
      if (common != 0) return {from_bytes<Value>(pieces), common == inclusive};
    }
  }
};

// The join of the values of all lanes up to this one, in their order.
template <class Exec, class Value, class Monoid>
KOKKOS_INLINE_FUNCTION Value join_through_lane(Warp<Exec> const& warp, Value value,
                                               Monoid const& monoid) {
  for (int step = 1; step < warp.lanes; step *= 2) {
    Value const earlier = warp.from_lane(warp.lane - step, value);
    if (warp.lane >= step) assign(value, monoid.join(earlier, value));
  }
  return value;
}

// For the body's own `Sum`, `identity` and `join`, which need not commute. How the joins are
// grouped does not depend on timing, so floating-point sums repeat from run to run.
//
// A *group* has a tile for each lane. Within it, tiles join each other's aggregates as a tree. Its
// last tile publishes the group's status, and groups are joined strictly from the left, which gives
// the same from whichever inclusive status it starts.
template <class Exec, class Body>
class JoinPrefix {
  static constexpr int lanes = warp_lanes<Exec>;

 public:
  using Sum = typename Body::Sum;
  static constexpr int status_words = ValueStatus<Sum>::words;

  KOKKOS_FUNCTION JoinPrefix(Body const& body, uint64_t* words, bool /*in_place*/)
      : body_(body), statuses_(words) {}

  KOKKOS_FUNCTION Sum identity() const { return body_.identity(); }
  KOKKOS_FUNCTION Sum join(Sum const& earlier, Sum const& later) const {
    return body_.join(earlier, later);
  }

  KOKKOS_FUNCTION Sum exchange(Warp<Exec> const& warp, int64_t tile, Sum const& own) const {
    int64_t const group = tile / lanes;
    int const place = static_cast<int>(tile % lanes);
    bool const is_last = place == lanes - 1;
    if (warp.leads() && !is_last) Status::publish(of_tile(tile), Status::aggregate, own);
    Sum const of_lane =
        warp.lane < place ? Status::await(of_tile(group * lanes + warp.lane)).value : identity();
    Sum const in_group = warp.from_lane(lanes - 1, join_through_lane(warp, of_lane, *this));

    bool const publishes = is_last && warp.leads();
    Sum const through = join(in_group, own);
    if (publishes) Status::publish(of_group(group), Status::aggregate, through);
    Sum const before = before_group(warp, group);
    if (publishes) Status::publish(of_group(group), Status::inclusive, join(before, through));
    return join(before, in_group);
  }

 private:
  using Status = ValueStatus<Sum>;

  KOKKOS_FUNCTION uint64_t* of_tile(int64_t tile) const { return statuses_ + tile * status_words; }
  // No tile reads the last of its group, so the group takes that place.
  KOKKOS_FUNCTION uint64_t* of_group(int64_t group) const {
    return of_tile(group * lanes + lanes - 1);
  }

  // Goes back by windows of a group for each lane until one has an inclusive status, and then
  // forward again. Few GPUs run more groups at once than the first window has.
  KOKKOS_FUNCTION Sum before_group(Warp<Exec> const& warp, int64_t group) const {
    Sum sum = identity();
    bool found = false;
    for (int64_t window = group - lanes; window < group; window += found ? lanes : -lanes) {
      int64_t const at = window + warp.lane;
      Status const status = at < 0 ? Status{identity(), true} : Status::await(of_group(at));
      auto const inclusive = warp.ballot(status.is_inclusive);
      int next = 0;
      if (inclusive != 0) {
        next = highest_bit(inclusive);
        assign(sum, warp.from_lane(next++, status.value));
        found = true;
      }
      for (; found && next < lanes; ++next)
        assign(sum, join(sum, warp.from_lane(next, status.value)));
    }
    return sum;
  }

  Body const& body_;
  uint64_t* statuses_;
};

template <class Exec, class Body, class = void>
struct PrefixOf {
  using type = CountPrefix<Exec>;
};
template <class Exec, class Body>
struct PrefixOf<Exec, Body, std::void_t<typename Body::Sum>> {
  using type = JoinPrefix<Exec, Body>;
};

}  // namespace Bellows::Impl

#endif
