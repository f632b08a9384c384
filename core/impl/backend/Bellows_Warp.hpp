// Warp primitives. A warp has 1, 32 or 64 lanes. With one, a kernel written for warps is a loop of
// each thread over a contiguous run.
#ifndef BELLOWS_IMPL_WARP_HPP
#define BELLOWS_IMPL_WARP_HPP

#include <impl/backend/Bellows_Atomic.hpp>

namespace Bellows::Impl {

// The `value` of lane `from`. All lanes of `mask` call this together.
template <class Mask, class T>
KOKKOS_INLINE_FUNCTION T shuffle([[maybe_unused]] Mask mask, T const& value,
                                 [[maybe_unused]] int from) {
  if constexpr (Target::lanes == 1) {
    return value;
  } else {
    constexpr int size = (sizeof(T) + 3) / 4;
    auto words = from_bytes<Kokkos::Array<uint32_t, size>>(value);
    BELLOWS_IMPL_UNROLL
    for (int i = 0; i < size; ++i) words[i] = Target::shuffle(mask, words[i], from);
    return from_bytes<T>(words);
  }
}

// A whole warp of one of the library's kernels. All its lanes make each call together.
template <class Exec>
struct Warp {
  static constexpr int lanes = warp_lanes<Exec>;
  using Mask = LaneMask<lanes>;

  template <class Member>
  KOKKOS_FUNCTION explicit Warp(Member const& team)
      : lane(static_cast<int>(static_cast<uint32_t>(team.team_rank()) % lanes)),
        in_team(static_cast<int>(static_cast<uint32_t>(team.team_rank()) / lanes)),
        in_league(int64_t{team.league_rank()} * (team.team_size() / lanes) + in_team) {}

  KOKKOS_FUNCTION bool leads() const { return lane == 0; }

  // Orders the lanes' accesses to memory.
  KOKKOS_FUNCTION void sync() const {
    if (lanes > 1) Target::sync_warp();
  }

  // A bit for each lane whose `vote` is true.
  KOKKOS_FUNCTION Mask ballot(bool vote) const {
    return lanes == 1 ? Mask{vote}
                      : static_cast<Mask>(Target::ballot(all_lanes<Target::lanes>, vote));
  }

  KOKKOS_FUNCTION bool any(bool vote) const { return ballot(vote) != 0; }
  KOKKOS_FUNCTION bool most(bool vote) const { return 2 * count(ballot(vote)) > lanes; }

  // Those lanes `among` whose `value` has the same low `Bits`. CUDA's own match takes a turn for
  // each distinct value.
  template <int Bits, class On = Target>
  KOKKOS_FUNCTION Mask match(Mask among, [[maybe_unused]] uint32_t value) const {
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < Bits; ++b) {
      if constexpr (lanes > 1 && On::has_match_two_bits && Bits % 2 == 0) {
        if (b % 2 == 0) among = On::match_two_bits(among, value, 1U << b);
      } else if constexpr (lanes > 1) {
        bool const set = (value >> b & 1) != 0;
        Mask const with_bit = ballot(set);
        among &= set ? with_bit : ~with_bit;
      }
    }
    return among;
  }

  KOKKOS_FUNCTION static int count(Mask ballot) {
    return lanes == 1 ? static_cast<int>(ballot) : popcount(ballot);
  }

  // How many lanes before this one are in `ballot`.
  KOKKOS_FUNCTION int count_before(Mask ballot) const {
    return lanes == 1 ? 0 : popcount(ballot & ((Mask{1} << lane) - 1));
  }

  // The mask of the lanes that any lane names in `marked`. No two lanes may name the same one, and
  // a number beyond the last lane names none.
  template <class On = Target>
  KOKKOS_FUNCTION Mask mark(uint32_t marked) const {
    if constexpr (lanes > 1 && On::has_mark) {
      return On::mark(marked);
    } else {
      return sum(marked < lanes ? Mask{1} << marked : Mask{0});
    }
  }

  // In lane n, the position of the n-th set bit of `ballot`, counted from zero.
  KOKKOS_FUNCTION int nth_of(Mask ballot) const {
    int found = 0;
    BELLOWS_IMPL_UNROLL
    for (int step = lanes / 2; step > 0; step /= 2) {
      if (count(ballot & ((Mask{1} << (found + step)) - 1)) <= lane) found += step;
    }
    return found;
  }

  template <class T>
  KOKKOS_FUNCTION T from_lane([[maybe_unused]] int from, T const& value) const {
    if constexpr (lanes == 1) {
      return value;
    } else {
      return shuffle(all_lanes<lanes>, value, from);
    }
  }

  // The result of `f()`, which one lane calls for all.
  template <class F>
  KOKKOS_FUNCTION auto once(F const& f) const {
    decltype(f()) result{};
    if (leads()) result = f();
    return from_lane(0, result);
  }

  // Adds to a counter once for all lanes, and returns what it held.
  KOKKOS_FUNCTION int64_t draw(int64_t* counter, int64_t amount) const {
    return once([=] { return fetch_add(counter, amount); });
  }

  // True for the last of `count` warps to call this, which then sees what the others wrote before.
  // It puts the counter back to zero. Nobody waits.
  KOKKOS_FUNCTION bool arrives_last(int64_t* arrivals, int64_t count) const {
    sync();
    if (once([=] { return increment_ordered(arrivals); }) != count - 1) return false;
    sync();
    if (leads()) *arrivals = 0;
    return true;
  }

  template <class T, class On = Target>
  KOKKOS_FUNCTION T inclusive_sum(T value) const {
    if constexpr (lanes > 1 && On::has_inclusive_sum && std::is_same_v<T, uint32_t>) {
      return On::inclusive_sum(value);
    } else {
      BELLOWS_IMPL_UNROLL
      for (int step = 1; step < lanes; step *= 2) {
        T const earlier = from_lane(lane - step, value);
        if (lane >= step) value += earlier;
      }
      return value;
    }
  }

  template <class T>
  KOKKOS_FUNCTION T sum(T value) const {
    BELLOWS_IMPL_UNROLL
    for (int step = 1; step < lanes; step *= 2) value += from_lane(lane ^ step, value);
    return value;
  }

  // Shares out f(k) for k in [0, count), where k stands for the output position `first` + k. Each
  // round of stores starts on a sector of memory, because a part of one costs as much as the whole.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_output(int64_t first, int count, F const& f) const {
    int k = lanes == 1 ? 0 : lane - static_cast<int>(first & 7);
    BELLOWS_IMPL_NO_UNROLL
    for (; k < count; k += lanes) {
      if (k >= 0) f(k);
    }
  }

  // Within each 32 lanes, bit k of lane l becomes bit l of lane k, by swapping ever smaller blocks
  // across the diagonal.
  KOKKOS_FUNCTION uint32_t transpose(uint32_t bits) const {
    uint32_t low = 0x0000ffffU;
    BELLOWS_IMPL_UNROLL
    for (int step = lanes == 1 ? 0 : 16; step > 0; step /= 2) {
      uint32_t const other = from_lane(lane ^ step, bits);
      bits = (lane & step) == 0 ? (bits & low) | ((other & low) << step)
                                : (bits & ~low) | ((other & ~low) >> step);
      low ^= low << (step / 2);
    }
    return bits;
  }

  int lane;
  int in_team;
  int64_t in_league;
};

// The lanes that reach this point together with the same address, in any kernel, however divergent.
class Peers {
 public:
  KOKKOS_FUNCTION explicit Peers(void const* address)
      : mask_(Target::lanes_with(address)), lane_(Target::lane()) {}

  KOKKOS_FUNCTION int size() const { return popcount(mask_); }
  KOKKOS_FUNCTION int rank() const { return popcount(mask_ & ((Mask{1} << lane_) - 1)); }

  template <class T>
  KOKKOS_FUNCTION T from_first(T const& value) const {
    return shuffle(mask_, value, lowest_bit(mask_));
  }

  // The combination of all the peers' values, in the peer of rank 0.
  template <class T, class Op>
  KOKKOS_FUNCTION T reduce(T const& own, Op const& op) const {
    if (mask_ == all_lanes<Target::lanes>) {
      T value = own;
      BELLOWS_IMPL_UNROLL
      for (int step = Target::lanes / 2; step > 0; step /= 2) {
        assign(value, op(value, shuffle(all_lanes<Target::lanes>, value, lane_ ^ step)));
      }
      return value;
    }
    return reduce_from_here(own, op);
  }

  // The sum of the values of this peer and of all later ones.
  KOKKOS_FUNCTION int64_t sum_from_here(int64_t own) const {
    return reduce_from_here(own, [](int64_t a, int64_t b) { return a + b; });
  }

 private:
  using Mask = LaneMask<Target::lanes>;

  // Pointer jumping: each round doubles both the run of peers that `value` covers and the distance
  // to `next`, the first peer beyond that run.
  template <class T, class Op>
  KOKKOS_FUNCTION T reduce_from_here(T value, Op const& op) const {
    Mask const later = mask_ & ~((Mask{2} << lane_) - 1);
    int next = later == 0 ? lane_ : lowest_bit(later);
    for (int run = 1; run < size(); run *= 2) {
      T const other = shuffle(mask_, value, next);
      if (rank() + run < size()) assign(value, op(value, other));
      next = shuffle(mask_, next, next);
    }
    return value;
  }

  Mask mask_;
  int lane_;
};

// Like fetch_add, with one atomic for all the lanes that want one. They all pass the same `step`.
template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W take_number(W* counter, std::common_type_t<W> step = 1) {
  Peers const peers(counter);
  W first = 0;
  if (peers.rank() == 0) first = fetch_add<S>(counter, peers.size() * step);
  return peers.from_first(first) + peers.rank() * step;
}

// The same for counts that may differ. Returns the first of the caller's numbers.
KOKKOS_INLINE_FUNCTION int64_t take_numbers(int64_t* counter, int64_t count) {
  Peers const peers(counter);
  int64_t const from_here = peers.sum_from_here(count);
  int64_t end = 0;
  if (peers.rank() == 0) end = fetch_add(counter, from_here) + from_here;
  return peers.from_first(end) - from_here;
}

}  // namespace Bellows::Impl

#endif
