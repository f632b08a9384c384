// Prefix sums of counts, as a body of the look-back scan.
#ifndef BELLOWS_IMPL_PREFIX_SUM_HPP
#define BELLOWS_IMPL_PREFIX_SUM_HPP

#include <impl/primitives/Bellows_LookbackScan.hpp>

namespace Bellows::Impl {

// The `size` of running sums whose extent is on the device, and writes the last offset itself.
inline constexpr int64_t unknown_size = -1;

// Writes offsets(i) = first + counts(0) + ... + counts(i - 1), up to and with i = size.
// The two may be the same memory.
template <class Count, class Offset, class Source = Strided<Count>>
struct RunningSums {
  using Staged = std::remove_const_t<Count>;
  static constexpr bool passes_through = false;
  static constexpr uint64_t count_bound = uint64_t{1} << 48;

  Source counts;
  Strided<Offset> offsets;
  int64_t size;
  int64_t first = 0;
  // A larger sum aborts. A caller that waits for the total leaves this, and throws instead.
  int64_t limit = absurd_size;

  KOKKOS_FUNCTION Source const& source() const { return counts; }

  template <class Exec>
  KOKKOS_FUNCTION int64_t stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                Staged* buffer) const {
    uint64_t sum = 0;
    uint64_t bits = 0;
    auto const take = [&](int k, Staged count, bool valid) {
      if (!valid) return;
      buffer[k] = count;
      sum += static_cast<uint64_t>(count);
      bits |= static_cast<uint64_t>(count);
    };
    if constexpr (std::is_same_v<Source, Strided<Count>>) {
      read_run(warp, begin, end, counts, take);
    } else {  // Counts that are computed often take several loads each.
      read_short_run(warp, begin, end, counts, take);
    }
    // Below this bound, the sum of a tile cannot wrap.
    if (bits >= count_bound) {
      abort_with("Bellows: a count is negative, or too large to be a size or a length",
                 static_cast<int64_t>(bits), count_bound - 1);
    }
    return static_cast<int64_t>(warp.sum(sum));
  }

  template <class Exec>
  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t begin, int64_t end,
                             Staged const* buffer, int64_t sum, int64_t before) const {
    uint64_t const through = static_cast<uint64_t>(first + before) + static_cast<uint64_t>(sum);
    if (through > static_cast<uint64_t>(limit) && warp.leads()) {
      abort_with("Bellows: the sum of the counts does not fit the offsets' type",
                 static_cast<int64_t>(through), limit);
    }
    using Sum = Word<Offset>;  // A narrow sum takes half the shuffles.
    auto running = static_cast<Sum>(first + before);
    int const length = static_cast<int>(end - begin);
    if constexpr (Warp<Exec>::lanes == 1) {
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < length; ++k) {
        offsets(begin + k) = static_cast<Offset>(running);
        running += static_cast<Sum>(buffer[k]);
      }
    } else {
      int64_t const step = warp.lanes * offsets.stride;
      int64_t at = (begin + warp.lane) * offsets.stride;
      for (int k = warp.lane; k - warp.lane < length; k += warp.lanes, at += step) {
        Sum const count = k < length ? static_cast<Sum>(buffer[k]) : 0;
        Sum const after = running + warp.inclusive_sum(count);
        if (k < length) offsets.data[at] = static_cast<Offset>(after - count);
        running = warp.from_lane(warp.lanes - 1, after);
      }
    }
    if (end == size && warp.leads()) offsets(size) = static_cast<Offset>(through);
  }
};

}  // namespace Bellows::Impl

#endif
