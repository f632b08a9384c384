// How a tile of a radix pass learns where its items of each digit value go. Unlike LookbackScan, it
// carries hundreds of sums at once, so each has a thread instead of a warp, and a word of 4 bytes.
#ifndef BELLOWS_IMPL_RADIX_LOOKBACK_HPP
#define BELLOWS_IMPL_RADIX_LOOKBACK_HPP

#include <impl/backend/Bellows_Tuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>

namespace Bellows::Impl {

// A tile has a status for each value, which its team alone writes, twice in a pass: with the tile's
// own count, and then with the count up to and with the tile. Each write advances the two high bits
// by one. No pass has more tiles than the one before, so the statuses are cleared only once.
//
// The counts start afresh in each *portion*, a run of tiles whose items fit in the other 30 bits.
// A portion has a start for each value, which is zero until it is one more than the position of its
// first such item. The team with the first ticket does nothing but write those of the first
// portion, and the last tile of each portion writes those of the next.
//
// Tiles are handed out by ticket, so a team waits only for teams that already run. Those write
// their own counts before they wait, and wait only for still earlier ones.
struct RadixLookback {
  static constexpr int count_bits = 30;
  static constexpr uint32_t step = 1U << count_bits;
  static constexpr int64_t portion_items = step - 1;

  int radix;
  int portion_bits;       // of a tile's number within its portion
  int64_t const* totals;  // by value
  int64_t* starts;        // by portion, then by value
  uint32_t* statuses;     // by tile, then by value

  template <class Exec>
  KOKKOS_FUNCTION void start_first_portion(Warp<Exec> const& warp) const {
    int const each = static_cast<int>(ceil_div(radix, warp.lanes));
    int const first = warp.lane * each;
    int const end = static_cast<int>(min(first + each, radix));
    int64_t own = 0;
    for (int value = first; value < end; ++value) own += totals[value];
    int64_t start = 1 + warp.inclusive_sum(own) - own;
    for (int value = first; value < end; ++value) {
      store_relaxed(starts + value, start);
      start += totals[value];
    }
  }
};

template <class Exec>
class TileLookback {
 public:
  KOKKOS_FUNCTION TileLookback(RadixLookback const& pass, int earlier_passes, int tile)
      : pass_(pass),
        statuses_(pass.statuses + int64_t{tile} * pass.radix),
        starts_(pass.starts + int64_t{tile >> pass.portion_bits} * pass.radix),
        in_portion_(tile & ((1 << pass.portion_bits) - 1)),
        unwritten_(2 * step * static_cast<uint32_t>(earlier_passes)) {}

  KOKKOS_FUNCTION void publish(int value, uint32_t count) const {
    store_relaxed(statuses_ + value, unwritten_ + aggregate + count);
  }

  // The position of the tile's first item with this value, once its `count` has been published.
  KOKKOS_FUNCTION int64_t position(int value, uint32_t count) const {
    int64_t start = load_relaxed(starts_ + value);
    uint32_t const before = count_before(value);
    store_relaxed(statuses_ + value, unwritten_ + inclusive + before + count);
    for (; start == 0; start = load_relaxed(starts_ + value)) pause();
    if (in_portion_ == (1 << pass_.portion_bits) - 1) {
      store_relaxed(starts_ + pass_.radix + value, start + before + count);
    }
    return start - 1 + before;
  }

 private:
  static constexpr uint32_t step = RadixLookback::step;
  static constexpr uint32_t aggregate = step;
  static constexpr uint32_t inclusive = 2 * step;

  KOKKOS_FUNCTION uint32_t count_before(int value) const {
    constexpr int window = Tuning<Exec>::radix_window;
    auto const status_of = [&](int back) {
      if (back > in_portion_) return unwritten_ + inclusive;
      return load_relaxed(statuses_ + (value - back * pass_.radix));
    };
    uint32_t sum = 0;
    for (int back = 1;; back += window) {
      uint32_t seen[window];
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < window; ++k) seen[k] = status_of(back + k);
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < window; ++k) {
        for (; seen[k] - unwritten_ < aggregate; seen[k] = status_of(back + k)) pause();
        sum += seen[k] % step;
        if (seen[k] - unwritten_ >= inclusive) return sum;
      }
    }
  }

  RadixLookback pass_;
  uint32_t* statuses_;
  int64_t* starts_;
  int in_portion_;
  uint32_t unwritten_;  // the high bits of a status before this pass
};

}  // namespace Bellows::Impl

#endif
