// An accumulator's running result, for each kind of operation and value.
//
// Partial<T, Operation> has a trivially copyable `type`, which `none()` makes of no value and
// `of(value)` of one. The operation `Join` combines two, and `result(partial)` gives the T.
#ifndef BELLOWS_IMPL_PARTIAL_HPP
#define BELLOWS_IMPL_PARTIAL_HPP

#include <impl/base/Bellows_Combine.hpp>

#include <type_traits>

namespace Bellows::Impl {

template <class Operation, class T>
inline constexpr bool skips_nans = has_nan<T> && (std::is_same_v<Operation, Op::Min> ||
                                                  std::is_same_v<Operation, Op::Max>);

template <class Operation, class T>
inline constexpr bool widens_sum =
    std::is_same_v<Operation, Op::Sum> && !std::is_same_v<WideSum<T>, T>;

// A value like any other, which the built-in operations widen to numbers of 64 bits. A sum of
// narrower integers is then exact for 2^32 values at least.
template <class T, class Operation>
struct PlainPartial {
  using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  using Number = std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8, Integer, WideSum<T>>;
  using type = std::conditional_t<is_builtin_op<Operation>, Number, T>;
  using Join = Operation;

  KOKKOS_FUNCTION static type none() { return of(empty_result<Operation, T>()); }
  KOKKOS_FUNCTION static type of(T const& value) { return static_cast<type>(value); }
  KOKKOS_FUNCTION static T result(type const& partial) { return static_cast<T>(partial); }
};

template <class T>
struct CarriedSum {
  T wrapped;
  int64_t carries;
};

// A sum of signed integers that cannot be widened.
template <class T>
struct CarriedPartial {
  using type = CarriedSum<T>;

  struct Join {
    KOKKOS_FUNCTION type operator()(type const& a, type const& b) const {
      return {wrapping_sum(a.wrapped, b.wrapped),
              a.carries + b.carries + carry_of(a.wrapped, b.wrapped)};
    }
  };

  KOKKOS_FUNCTION static type none() { return {0, 0}; }
  KOKKOS_FUNCTION static type of(T const& value) { return {value, 0}; }
  KOKKOS_FUNCTION static T result(type const& partial) { return partial.wrapped; }
};

// A floating-point minimum or maximum, as that of unsigned integers. Every number beats a NaN, and
// a NaN beats no value.
template <class T, class Operation>
struct OrderedPartial {
  using type = Word<T>;
  using Join = Operation;

  KOKKOS_FUNCTION static type none() { return empty_result<Operation, type>(); }
  KOKKOS_FUNCTION static type only_nans() { return none() ^ 1; }
  KOKKOS_FUNCTION static type of(T const& value) {
    return is_nan(value) ? only_nans() : ordered_bits(value);
  }
  KOKKOS_FUNCTION static T result(type const& partial) {
    if (partial == none()) return empty_result<Operation, T>();
    return partial == only_nans() ? canonical_nan<T>() : from_ordered_bits<T>(partial);
  }
};

// Where no T can stand for no value, a flag does.
template <class T, class Operation>
struct FlaggedPartial {
  static_assert(is_builtin_op<Operation>,
                "Bellows::Accumulator: give the operation a `static T identity()`");

  struct type {
    T value;
    bool present;
  };

  struct Join {
    KOKKOS_FUNCTION type operator()(type const& a, type const& b) const {
      if (a.present && b.present) return {Operation{}(a.value, b.value), true};
      return a.present ? a : b;
    }
  };

  KOKKOS_FUNCTION static type none() {
    if constexpr (has_identity<Operation, T>) {
      return {empty_result<Operation, T>(), false};
    } else if constexpr (skips_nans<Operation, T>) {  // A half has no std::numeric_limits.
      return {static_cast<T>(empty_result<Operation, float>()), false};
    } else {
      return {blank<T>(), false};
    }
  }
  KOKKOS_FUNCTION static type of(T const& value) { return {value, true}; }
  KOKKOS_FUNCTION static T result(type const& partial) {
    if constexpr (skips_nans<Operation, T>) {
      if (is_nan(partial.value)) return canonical_nan<T>();
    }
    return partial.value;
  }
};

template <class T, class Operation>
constexpr auto choose_partial() {
  if constexpr (checks_overflow<Operation, T> && sizeof(T) >= 8) {
    return CarriedPartial<T>{};
  } else if constexpr (skips_nans<Operation, T> && is_floating_word<T>) {
    return OrderedPartial<T, Operation>{};
  } else if constexpr (skips_nans<Operation, T> ||
                       !(has_identity<Operation, T> || widens_sum<Operation, T>)) {
    return FlaggedPartial<T, Operation>{};
  } else {
    return PlainPartial<T, Operation>{};
  }
}

template <class T, class Operation>
using Partial = decltype(choose_partial<T, Operation>());

}  // namespace Bellows::Impl

#endif
