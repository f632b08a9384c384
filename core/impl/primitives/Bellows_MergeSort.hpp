// A comparison sort whose length may be known on the device alone.
#ifndef BELLOWS_IMPL_MERGE_SORT_HPP
#define BELLOWS_IMPL_MERGE_SORT_HPP

#include <impl/base/Bellows_Launch.hpp>

#include <utility>

namespace Bellows::Impl {

// Merges each two neighbouring sorted runs of `width`. Every task writes `grain` elements.
template <class T, class Less>
struct MergePass {
  T const* from;
  T* to;
  int64_t const* size;
  int64_t width;  // a power of two, as is `grain`
  int64_t grain;
  Less less;

  KOKKOS_FUNCTION void operator()(int64_t task) const {
    int64_t const n = *size;
    int64_t const end = min((task + 1) * grain, n);
    for (int64_t at = task * grain; at < end; at += 2 * width)
      merge(at, min(at + 2 * width, end), n);
  }

  // Writes the positions [begin, end) of one pair of runs.
  KOKKOS_FUNCTION void merge(int64_t begin, int64_t end, int64_t n) const {
    int64_t const first = begin & -(2 * width);
    int64_t const middle = min(first + width, n);
    int64_t const last = min(middle + width, n);
    // The left run's first element that does not come before `begin`, by bisection.
    int64_t left = max(first, begin - (last - middle));
    for (int64_t high = min(begin, middle); left < high;) {
      int64_t const probe = (left + high) / 2;
      if (less(from[middle + begin - probe - 1], from[probe])) {
        high = probe;
      } else {
        left = probe + 1;
      }
    }
    int64_t right = middle + begin - left;
    for (int64_t at = begin; at < end; ++at) {
      bool const take_right = right < last && (left == middle || less(from[right], from[left]));
      assign(to[at], from[take_right ? right : left]);
      right += take_right;
      left += !take_right;
    }
  }
};

// Sorts the first *size <= `most` elements of `data`, and returns whichever buffer has the result.
template <class Exec, class T, class Less>
T* merge_sort(Exec const& exec, T* data, T* spare, int64_t const* size, int64_t most,
              Less const& less) {
  auto const grain = bit_floor<int64_t>(tile_items(Tuning<Exec>::merge_grain, 1));
  for (int64_t width = 1; width < most; width *= 2) {
    Kokkos::parallel_for("Bellows::merge", Range<Exec>(exec, 0, ceil_div(most, grain)),
                         MergePass<T, Less>{data, spare, size, width, grain, less});
    std::swap(data, spare);
  }
  return data;
}

}  // namespace Bellows::Impl

#endif
