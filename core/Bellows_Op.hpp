// The operations by which an Accumulator or an AccumulateMap combines values. A user's operation is
// a default-constructible, associative and commutative `T operator()(T const&, T const&) const`. An
// Accumulator also needs `static T identity()`, without which a map's updates are not lock-free.
#ifndef BELLOWS_OP_HPP
#define BELLOWS_OP_HPP

#include <impl/backend/Bellows_Carry.hpp>
#include <impl/backend/Bellows_Floating.hpp>

#include <type_traits>
#include <utility>

namespace Bellows::Impl {

template <class T>
inline constexpr bool has_nan = std::is_floating_point_v<T> || is_half<T>;

template <class T>
using PlusOf = decltype(static_cast<T>(std::declval<T const&>() + std::declval<T const&>()));

// One of the values is a NaN. Returns the other, or the canonical NaN if both are, since a payload
// that survived would depend on the order.
template <class T>
KOKKOS_INLINE_FUNCTION T skip_nan(T const& a, T const& b) {
  if (!is_nan(a)) return a;
  return is_nan(b) ? canonical_nan<T>() : b;
}

}  // namespace Bellows::Impl

namespace Bellows::Op {

/// Integers wrap here. A container reports a signed total that ends outside its type.
struct Sum {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    static_assert(Impl::is_valid<Impl::PlusOf, T>,
                  "Bellows: Op::Sum needs an operator+ of the value type; give it one, or name "
                  "another operation");
    if constexpr (Impl::is_signed_integer<T>) {
      return Impl::wrapping_sum(a, b);
    } else {
      return static_cast<T>(a + b);
    }
  }
};

/// For an Accumulator of float or double: the exact sum, rounded once to the nearest value. It has
/// the same bits in any order and on any backend. Infinities, NaNs and zeros follow IEEE 754.
struct ExactSum {};

/// Skips NaNs unless all values are, and puts -0 below +0.
struct Min {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    static_assert(Impl::is_valid<Impl::ComparisonOf, T>,
                  "Bellows: Op::Min needs an operator< of the value type");
    if constexpr (Impl::has_nan<T>) {
      if (Impl::is_nan(a) || Impl::is_nan(b)) return Impl::skip_nan(a, b);
      return Impl::is_below(b, a) ? b : a;
    } else {
      return b < a ? b : a;
    }
  }
};

/// Skips NaNs unless all values are, and puts +0 above -0.
struct Max {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    static_assert(Impl::is_valid<Impl::ComparisonOf, T>,
                  "Bellows: Op::Max needs an operator< of the value type");
    if constexpr (Impl::has_nan<T>) {
      if (Impl::is_nan(a) || Impl::is_nan(b)) return Impl::skip_nan(a, b);
      return Impl::is_below(a, b) ? b : a;
    } else {
      return a < b ? b : a;
    }
  }
};

/// Keeps one of the values.
struct Any {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& /*b*/) const {
    return a;
  }
};

}  // namespace Bellows::Op

#endif
