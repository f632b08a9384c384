// A selection's first pass: a bit for each item, and a running count for each tile.
#ifndef BELLOWS_IMPL_BITMASK_HPP
#define BELLOWS_IMPL_BITMASK_HPP

#include <Bellows_Count.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_IndexBox.hpp>

#include <string>

namespace Bellows::Impl {

inline constexpr int word_bits = 32;

// A chunk is the items whose bits a warp holds at once, a word to a lane. A tile is whole chunks.
template <class Exec>
inline constexpr int chunk_items = word_bits* warp_lanes<Exec>;

// A word whose lowest `count` bits are set, or as many as it has.
KOKKOS_INLINE_FUNCTION uint32_t low_bits(int64_t count) {
  return static_cast<uint32_t>((uint64_t{1} << clamp(count, 0, word_bits)) - 1);
}

// Eight bytes that are 0 or 1, as bits. The product moves each to its place in the top byte.
KOKKOS_INLINE_FUNCTION uint32_t pack_flags(std::uint8_t const* flags) {
  uint64_t word = 0;
  BELLOWS_IMPL_UNROLL
  for (int k = 0; k < 8; ++k) word |= uint64_t{flags[k]} << 8 * k;
  return static_cast<uint32_t>(word * 0x0102040810204080U >> 56);
}

struct Bitmask {
  uint32_t* words;       // Item i is bit i % 32 of word i / 32. They fill whole tiles.
  int64_t* sums;         // For each tile: first its count, then the sum of the counts before it.
  int64_t const* count;  // of the kept items
  int64_t items;
  int64_t tile;

  KOKKOS_FUNCTION int64_t tiles() const { return ceil_div(items, tile); }

  // Word `w`, without the items outside [begin, end).
  KOKKOS_FUNCTION uint32_t word_within(int64_t w, int64_t begin, int64_t end) const {
    int64_t const first = w * word_bits;
    return first < end ? words[w] & low_bits(end - first) & ~low_bits(begin - first) : 0;
  }

  template <class Exec>
  KOKKOS_FUNCTION int kept_between(Warp<Exec> const& warp, int64_t begin, int64_t end) const {
    int kept = 0;
    BELLOWS_IMPL_NO_UNROLL
    for (int64_t w = begin / word_bits + warp.lane; w * word_bits < end; w += warp.lanes) {
      kept += popcount(word_within(w, begin, end));
    }
    return warp.sum(kept);
  }

  template <class Exec>
  KOKKOS_FUNCTION int64_t kept_before(Warp<Exec> const& warp, int64_t item) const {
    int64_t const own_tile = item / tile;
    return sums[own_tile] + kept_between(warp, own_tile * tile, item);
  }

  // Calls f(item) for the kept items of [begin, end), in one thread.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_kept(int64_t begin, int64_t end, F const& f) const {
    for (int64_t w = begin / word_bits; w * word_bits < end; ++w) {
      uint32_t bits = word_within(w, begin, end);
      if (bits == largest<uint32_t>) {  // A CPU can vectorise this loop.
        for (int k = 0; k < word_bits; ++k) f(w * word_bits + k);
        continue;
      }
      for (; bits != 0; bits &= bits - 1) f(w * word_bits + lowest_bit(bits));
    }
  }
};

// Spares a small selection the launch of a scan. Each warp arrives after it has stored its count,
// and the last one sums them all.
struct LastWarpSums {
  int64_t* arrivals;  // null if a scan follows
  int64_t* total;

  template <class Exec>
  KOKKOS_FUNCTION void arrive(Warp<Exec> const& warp, int64_t* sums, int tiles) const {
    if (!warp.arrives_last(arrivals, tiles)) return;
    uint32_t before = 0;
    for (int tile = warp.lane; tile - warp.lane < tiles; tile += warp.lanes) {
      auto const count = static_cast<uint32_t>(tile < tiles ? load_relaxed(sums + tile) : 0);
      uint32_t const through = before + warp.inclusive_sum(count);
      if (tile < tiles) sums[tile] = through - count;
      before = warp.from_lane(warp.lanes - 1, through);
    }
    if (warp.leads()) *total = before;
  }
};

// For Kokkos's scan, which turns the counts of the tiles into their sums. An item is a few tiles.
// The last item stores the total, since on CUDA an empty scan would leave a View for it unwritten.
struct SumTiles {
  static constexpr int batch = tiles_per_scan_item;

  int64_t* sums;
  int64_t tiles;
  int64_t* total;

  KOKKOS_FUNCTION int64_t items() const { return tiles / batch + 1; }

  KOKKOS_FUNCTION void operator()(int64_t item, int64_t& before, bool is_final) const {
    int64_t const first = item * batch;
    int64_t counts[batch];
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < batch; ++b) counts[b] = first + b < tiles ? sums[first + b] : 0;
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < batch; ++b) {
      if (is_final && first + b < tiles) sums[first + b] = before;
      before += counts[b];
    }
    if (is_final && item == items() - 1) *total = before;
  }
};

// Marks a tile for each warp, or for each team, whose warps then take a part of each chunk. The
// lanes test neighbouring items, so their loads coalesce.
template <class Exec, class Test, bool ByTeams>
struct MarkKernel {
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int batch = Tuning<Exec>::loads_in_flight;

  Bitmask bitmask;
  Test test;
  LastWarpSums last_warp;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    int64_t const tile = ByTeams ? team.league_rank() : warp.in_league;
    int64_t const begin = tile * bitmask.tile;
    int64_t const end = min(begin + bitmask.tile, bitmask.items);
    if (begin >= end) return;
    constexpr int part = chunk_items<Exec> / (ByTeams ? Tuning<Exec>::team_warps : 1);
    int count = 0;
    for (int64_t chunk = begin; chunk < end; chunk += chunk_items<Exec>) {
      int64_t const first = ByTeams ? chunk + warp.in_team * part : chunk;
      uint32_t const mine = !ByTeams && end - chunk >= chunk_items<Exec>
                                ? test_all(first + warp.lane)
                                : test_until(first + warp.lane, min(first + part, end));
      uint32_t const word = warp.transpose(mine);
      int const w = word_of(warp.lane);
      if (!ByTeams || w * word_bits < part) bitmask.words[first / word_bits + w] = word;
      count += popcount(mine);
    }
    if (ByTeams) {
      team.team_barrier();
      if (warp.in_team != 0) return;
    }
    count = ByTeams ? bitmask.kept_between(warp, begin, end) : warp.sum(count);
    if (warp.leads()) bitmask.sums[tile] = count;
    if (last_warp.arrivals) last_warp.arrive(warp, bitmask.sums, static_cast<int>(bitmask.tiles()));
  }

  // Which word of a chunk a lane has after the transposition. With 64 lanes, each test fills two.
  KOKKOS_FUNCTION static int word_of(int lane) {
    return lanes <= word_bits ? lane : lane % word_bits * (lanes / word_bits) + lane / word_bits;
  }

  // Nothing is stored between the tests of a batch, so all their loads are under way together.
  KOKKOS_FORCEINLINE_FUNCTION uint32_t test_all(int64_t first) const {
    uint32_t bits = 0;
    if constexpr (!is_gpu<Exec>) {
      // A CPU's compiler vectorises the tests only if they fill bytes.
      std::uint8_t flags[word_bits];
      for (int k = 0; k < word_bits; ++k) flags[k] = test(first + k);
      for (int k = 0; k < word_bits; k += 8) bits |= pack_flags(flags + k) << k;
      return bits;
    }
    BELLOWS_IMPL_NO_UNROLL
    for (int k = 0; k < word_bits; k += batch, first += batch * lanes) {
      uint32_t some = 0;
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) some |= uint32_t{test(first + b * lanes)} << b;
      bits |= some << k;
    }
    return bits;
  }

  KOKKOS_FUNCTION uint32_t test_until(int64_t first, int64_t end) const {
    uint32_t bits = 0;
    BELLOWS_IMPL_NO_UNROLL
    for (int k = 0; first < end; ++k, first += lanes) bits |= uint32_t{test(first)} << k;
    return bits;
  }
};

// Marks a box whose memory has the first index fastest. A row is all items with the same first
// index. A task is 32 items from each row of a strip. Tasks go down the strips, and on a GPU a few
// go abreast if rows are long enough.
template <class Exec, int Rank, class Predicate>
struct TransposedMarkKernel {
  static constexpr int strip_rows = Tuning<Exec>::strip_rows;
  static constexpr int wide = Tuning<Exec>::words_abreast;

  Bitmask bitmask;
  IndexBox box;
  int64_t row_items;
  Predicate predicate;

  KOKKOS_FUNCTION int64_t strips() const { return ceil_div(box.extents[0].size, strip_rows); }
  KOKKOS_FUNCTION int abreast() const { return row_items < wide * word_bits ? 1 : wide; }
  int64_t tasks() const { return strips() * round_up(ceil_div(row_items, word_bits), abreast()); }

  KOKKOS_FUNCTION void operator()(int64_t task) const {
    if constexpr (strip_rows == 1) {
      int64_t band = abreast() == 1 ? task : task / wide;
      int64_t const beside = task - band * abreast();
      int64_t const row = box.extents[0].divide(band);
      int64_t const first = (band * abreast() + beside) * word_bits;
      if (first < row_items) mark_row(row, first);
    } else {
      mark_strip(task % strips() * strip_rows, task / strips() * word_bits);
    }
  }

  KOKKOS_FUNCTION void mark_row(int64_t row, int64_t first) const {
    uint32_t bits = 0;
    int k = 0;
    int const count = static_cast<int>(min(row_items - first, word_bits));
    BELLOWS_IMPL_NO_UNROLL
    for (; k + 8 <= count; k += 8) {
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < 8; ++b) bits |= test(row, box.point<Rank, 1>(first + (k + b))) << (k + b);
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; k < count; ++k) bits |= test(row, box.point<Rank, 1>(first + k)) << k;
    store(row * row_items + first, bits);
  }

  KOKKOS_FUNCTION void mark_strip(int64_t top, int64_t first) const {
    uint32_t bits[strip_rows] = {};
    int64_t const rows = min(box.extents[0].size - top, strip_rows);
    int64_t const count = min(row_items - first, word_bits);
    for (int k = 0; k < count; ++k) {
      auto const column = box.point<Rank, 1>(first + k);
      for (int64_t r = 0; r < rows; ++r) bits[r] |= test(top + r, column) << k;
    }
    for (int64_t r = 0; r < rows; ++r) store((top + r) * row_items + first, bits[r]);
  }

  KOKKOS_FORCEINLINE_FUNCTION uint32_t test(int64_t row, Point<Rank> point) const {
    point.at[0] = box.lower[0] + row;
    return static_cast<bool>(predicate(point));
  }

  KOKKOS_FUNCTION void store(int64_t item, uint32_t bits) const {
    uint32_t* const word = bitmask.words + item / word_bits;
    if (row_items % word_bits == 0) {
      *word = bits;
      return;
    }
    // Threads share words, which start as zeros. No two set the same bit.
    uint64_t const shifted = uint64_t{bits} << item % word_bits;
    if (static_cast<uint32_t>(shifted) != 0) fetch_add(word, static_cast<uint32_t>(shifted));
    if (shifted >> word_bits != 0) fetch_add(word + 1, static_cast<uint32_t>(shifted >> word_bits));
  }
};

// Counts the set bits of a batch of tiles for each warp.
template <class Exec>
struct CountBitsKernel {
  static constexpr int batch = Tuning<Exec>::loads_in_flight;

  Bitmask bitmask;
  int64_t tiles;

  int64_t warps() const { return ceil_div(tiles, batch); }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    int64_t const first = warp.in_league * batch;
    int64_t const size = bitmask.tile / word_bits;
    int counts[batch] = {};
    BELLOWS_IMPL_NO_UNROLL
    for (int64_t w = warp.lane; w < size; w += warp.lanes) {
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) {
        counts[b] += popcount(bitmask.words[min(first + b, tiles - 1) * size + w]);
      }
    }
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < batch; ++b) {
      int const count = warp.sum(counts[b]);
      if (warp.leads() && first + b < tiles) bitmask.sums[first + b] = count;
    }
  }
};

// A predicate of Points, as one of item numbers.
template <int Rank, class Predicate>
struct TestAtItem {
  IndexBox box;
  Predicate predicate;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(int64_t item) const {
    return static_cast<bool>(predicate(box.point<Rank>(item)));
  }
};

template <class Space>
struct SelectionState {
  static constexpr char const* kind = "Selection";

  SelectionState() = default;

  template <class Exec>
  SelectionState(Exec const& exec, std::string name, IndexBox const& items)
      : label(std::move(name)), box(items), count(new_count<Space>(exec)) {
    // On a CPU, a small input takes small tiles, to have one for each thread.
    int64_t const usual = clamp(box.size / exec.concurrency(), 1024, Tuning<Exec>::select_tile);
    bitmask.count = count.data();
    bitmask.items = box.size;
    bitmask.tile = tile_items(usual, chunk_items<Exec>);
    // One block holds the sums, then the words.
    int64_t const tiles = bitmask.tiles();
    memory = {exec, label, tiles + 1 + ceil_div(tiles * bitmask.tile, 2 * word_bits)};
    bitmask.sums = memory.data();
    bitmask.words = reinterpret_cast<uint32_t*>(memory.data() + tiles + 1);
  }

  // Marks the items that test(item) accepts.
  template <class Exec, class Test>
  void mark(Exec const& exec, Test const& test) {
    bool const small = bitmask.items > 0 && bitmask.tiles() <= Tuning<Exec>::last_warp_tiles;
    Block<Space, RestingZero> arrivals;
    if (small) arrivals = take_counters<Space>(exec, "Bellows::select::arrivals", 1);
    LastWarpSums const last_warp{small ? &arrivals.data()->value : nullptr, count.data()};
    int64_t const few_tiles = overrides().teams.value_or(
        resident_teams(exec, Tuning<Exec>::team_size) * Tuning<Exec>::shared_tile_waves);
    constexpr bool has_warps = warp_lanes<Exec> != 1;
    if (has_warps && bitmask.tiles() <= few_tiles) {
      Kokkos::parallel_for(label, teams_of_warps(exec, bitmask.tiles() * Tuning<Exec>::team_warps),
                           MarkKernel<Exec, Test, has_warps>{bitmask, test, last_warp});
    } else {
      Kokkos::parallel_for(label, teams_of_warps(exec, bitmask.tiles()),
                           MarkKernel<Exec, Test, false>{bitmask, test, last_warp});
    }
    if (!small) sum_tiles(exec);
  }

  // Marks the items that predicate(point) accepts, visiting them in the order of their memory.
  template <int Rank, class Exec, class Predicate>
  void mark_points(Exec const& exec, Predicate const& predicate,
                   [[maybe_unused]] bool first_is_fastest) {
    if constexpr (Rank > 1) {
      int64_t const rows = box.extents[0].size;
      int64_t const row_items = box.size / max(rows, 1);
      if (first_is_fastest && min(rows, row_items) >= Tuning<Exec>::min_transposed_extent) {
        clear_bits_from(exec, row_items % word_bits == 0 ? box.size - 1 : 0);
        TransposedMarkKernel<Exec, Rank, Predicate> const kernel{bitmask, box, row_items,
                                                                 predicate};
        Kokkos::parallel_for(label, Range<Exec>(exec, 0, kernel.tasks()), kernel);
        CountBitsKernel<Exec> const counter{bitmask, bitmask.tiles()};
        Kokkos::parallel_for("Bellows::select::count", teams_of_warps(exec, counter.warps()),
                             counter);
        sum_tiles(exec);
        return;
      }
    }
    mark(exec, TestAtItem<Rank, Predicate>{box, predicate});
  }

  // Clears the bits from `item` on, and up to 63 before it.
  template <class Exec>
  void clear_bits_from(Exec const& exec, int64_t item) {
    int64_t* const first = reinterpret_cast<int64_t*>(bitmask.words) + item / (2 * word_bits);
    clear_words<Space>(exec, "Bellows::select", first,
                       memory.data() + length_of(memory.view()) - first);
  }

  template <class Exec>
  void sum_tiles(Exec const& exec) {
    SumTiles const scan{bitmask.sums, bitmask.tiles(), count.data()};
    Kokkos::parallel_scan("Bellows::select::scan", Range<Exec>(exec, 0, scan.items()), scan);
  }

  std::string label;
  IndexBox box;
  Kokkos::View<int64_t, Space> count;
  Temporary<int64_t*, Space> memory;
  Bitmask bitmask{};
};

}  // namespace Bellows::Impl

#endif
