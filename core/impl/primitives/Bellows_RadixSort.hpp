// A stable sort of pairs by the low bits of an unsigned key, least significant digit first.
#ifndef BELLOWS_IMPL_RADIX_SORT_HPP
#define BELLOWS_IMPL_RADIX_SORT_HPP

#include <impl/primitives/Bellows_PrefixSum.hpp>

#include <utility>

namespace Bellows::Impl {

template <class Key, class Payload>
struct Keyed {
  Key key;
  Payload payload;
};

// A warp walks through its tile with a counter for each digit. The first walk counts from zero.
// The second starts from the sums of those counts, and so finds each pair's place.
template <class Exec, class Pair>
struct RadixKernel {
  Pair const* from;
  Pair* to;  // null in the first walk
  int64_t size;
  int64_t tile;
  int64_t tiles;
  int shift;
  int digits;
  int64_t* sums;  // by digit, then by tile
  TeamSlot<int64_t*> counter_slot;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    if (warp.in_league >= tiles) return;
    int64_t* const counters = scratch[counter_slot].data() + warp.in_team * digits;
    int64_t* const mine = sums + warp.in_league;
    for (int d = warp.lane; d < digits; d += warp.lanes) counters[d] = to ? mine[d * tiles] : 0;
    warp.sync();

    int64_t const begin = warp.in_league * tile;
    read_run(warp, begin, min(begin + tile, size), Strided<Pair const>{from},
             [&](int /*k*/, Pair const& pair, bool valid) {
               auto const digit = static_cast<uint32_t>(pair.key >> shift) & (digits - 1);
               if (to) {
                 int64_t const place = next_place(warp, counters, digit, valid);
                 if (valid) to[place] = pair;
               } else if (valid) {
                 add<Scope::team>(counters + digit, int64_t{1});
               }
             });

    if (to) return;
    warp.sync();
    for (int d = warp.lane; d < digits; d += warp.lanes) mine[d * tiles] = counters[d];
  }

  // Lanes with the same digit take consecutive places, in their order.
  KOKKOS_FUNCTION static int64_t next_place(Warp<Exec> const& warp, int64_t* counters,
                                            uint32_t digit, bool valid) {
    auto const same = warp.match(warp.ballot(valid), digit, Tuning<Exec>::radix_bits);
    int64_t const place = counters[digit] + warp.count_before(same);
    warp.sync();
    if (valid && warp.count_before(same) == 0) counters[digit] += warp.count(same);
    warp.sync();
    return place;
  }
};

// Sorts by the lowest `bits` of the keys, and returns whichever buffer has the result.
template <class Exec, class Key, class Payload>
Keyed<Key, Payload>* radix_sort(Exec const& exec, Keyed<Key, Payload>* data,
                                Keyed<Key, Payload>* spare, int64_t size, int bits) {
  using Kernel = RadixKernel<Exec, Keyed<Key, Payload>>;
  constexpr char const* label = "Bellows::radix sort";
  if (size == 0 || bits == 0) return data;
  auto const digit_bits =
      static_cast<int>(ceil_div(bits, ceil_div(bits, Tuning<Exec>::radix_bits)));
  int const digits = 1 << digit_bits;
  int64_t const tile = tile_items(Tuning<Exec>::radix_tile, warp_lanes<Exec>);
  int64_t const tiles = ceil_div(size, tile);
  Temporary<int64_t*, typename Exec::memory_space> const sums(exec, label, tiles * digits + 1);
  ScratchPlan plan;
  auto const counters = plan.per_team<int64_t*>(Tuning<Exec>::team_warps * digits);
  for (int shift = 0; shift < bits; shift += digit_bits) {
    Kernel kernel{data, nullptr, size, tile, tiles, shift, digits, sums.data(), counters};
    Bellows::parallel_for(label, teams_of_warps(exec, tiles), plan, kernel);
    scan_in_place(exec, label, sums.data(), tiles * digits);
    kernel.to = spare;
    Bellows::parallel_for(label, teams_of_warps(exec, tiles), plan, kernel);
    std::swap(data, spare);
  }
  return data;
}

// The position of the first pair whose key is not less than `key`.
template <class Key, class Payload>
KOKKOS_INLINE_FUNCTION int64_t lower_bound(Keyed<Key, Payload> const* pairs, int64_t size,
                                           Key key) {
  int64_t low = 0;
  for (int64_t high = size; low < high;) {
    int64_t const middle = low + (high - low) / 2;
    if (pairs[middle].key < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace Bellows::Impl

#endif
