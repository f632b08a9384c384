// Whether two Views share memory.
#ifndef BELLOWS_IMPL_OVERLAP_HPP
#define BELLOWS_IMPL_OVERLAP_HPP

#include <impl/base/Bellows_IndexBox.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace Bellows::Impl {

// Whether `a` ends before `b` begins. Kokkos's `span` falls short for some strides.
template <class A, class B>
bool precedes(A const& a, B const& b) {
  int64_t elements = 1;
  for (int r = 0; r < rank_of<A>; ++r)
    elements += (static_cast<int64_t>(a.extent(r)) - 1) * static_cast<int64_t>(a.stride(r));
  return reinterpret_cast<intptr_t>(a.data()) + elements * bytes_of<typename A::value_type> <=
         reinterpret_cast<intptr_t>(b.data());
}

// The usual case, in which a call on a small input would notice the cost of the exact test.
template <class A, class B>
bool lie_apart(A const& a, B const& b) {
  return precedes(a, b) || precedes(b, a);
}

// The bytes of some rows of a View: `begin`, plus 0 to `steps` strides along each axis.
struct Footprint {
  struct Axis {
    int64_t stride = 0;  // in bytes
    int64_t steps = 0;

    int64_t reach() const { return stride * steps; }
  };

  bool empty = false;
  intptr_t begin = 0;
  std::array<Axis, max_rank + 1> axes;  // The last is that of the bytes of an element.

  intptr_t last() const {
    intptr_t byte = begin;
    for (auto const& axis : axes) byte += axis.reach();
    return byte;
  }
};

// Of those of the `rows` rows from `first` on that the View has.
template <class View>
Footprint footprint(View const& view, int64_t first = 0, int64_t rows = absurd_size) {
  constexpr int64_t element = bytes_of<typename View::value_type>;
  Footprint result;
  result.empty = view.data() == nullptr;
  result.axes.back() = {1, element - 1};
  if constexpr (rank_of < View >> 0) {
    for (int r = 0; r < rank_of<View>; ++r) {
      auto const whole = static_cast<int64_t>(view.extent(r));
      int64_t const extent = r == 0 ? min(whole - first, rows) : whole;
      result.empty = result.empty || extent <= 0;
      result.axes[r] = {static_cast<int64_t>(view.stride(r)) * element, extent - 1};
    }
  }
  result.begin = reinterpret_cast<intptr_t>(view.data()) + first * result.axes[0].stride;
  return result;
}

// Whether steps along these axes, which have falling strides and `reach` between them, can add up
// to `distance`. Within one array, each axis leaves two or three choices at most.
inline bool can_reach(Footprint::Axis const* axis, Footprint::Axis const* end, int64_t reach,
                      int64_t distance) {
  if (distance < 0 || distance > reach) return false;
  if (axis == end) return true;
  // The first axes go only in multiples of their common divisor, and the rest must make up for it.
  int64_t divisor = 0;
  int64_t rest = reach;
  for (auto const* at = axis; at != end; ++at) {
    divisor = std::gcd(divisor, at->stride);
    rest -= at->reach();
    if (distance % divisor > rest) return false;
  }
  rest = reach - axis->reach();
  for (int64_t steps = min(distance / axis->stride, axis->steps); steps >= 0; --steps) {
    int64_t const left = distance - steps * axis->stride;
    if (left > rest) break;
    if (can_reach(axis + 1, end, rest, left)) return true;
  }
  return false;
}

// Whether a byte is in both. This is exact, so Views that only interleave do not overlap.
//
// Going forwards from the first byte of `a` and backwards from the last of `b`, the two meet if
// their steps together cover the distance between those bytes.
inline bool overlap(Footprint const& a, Footprint const& b) {
  if (a.empty || b.empty) return false;
  std::array<Footprint::Axis, 2 * (max_rank + 1)> axes;
  Footprint::Axis* end = axes.data();
  int64_t reach = 0;
  for (Footprint const* one : {&a, &b}) {
    for (auto const& axis : one->axes) {
      if (axis.reach() == 0) continue;
      reach += axis.reach();
      auto* const at = std::find_if(axes.data(), end,
                                    [&](auto const& other) { return other.stride <= axis.stride; });
      if (at != end && at->stride == axis.stride) {
        at->steps += axis.steps;
      } else {
        *end++ = axis;
        std::rotate(at, end - 1, end);
      }
    }
  }
  return can_reach(axes.data(), end, reach, b.last() - a.begin);
}

}  // namespace Bellows::Impl

#endif
