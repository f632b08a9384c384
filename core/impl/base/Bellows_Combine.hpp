// An operation's identity, and its application to a word that other threads update too.
#ifndef BELLOWS_IMPL_COMBINE_HPP
#define BELLOWS_IMPL_COMBINE_HPP

#include <Bellows_Op.hpp>
#include <impl/backend/Bellows_Atomic.hpp>

#include <complex>
#include <limits>
#include <type_traits>

namespace Bellows::Impl {

template <class Operation>
inline constexpr bool is_builtin_op =
    std::is_same_v<Operation, Op::Sum> || std::is_same_v<Operation, Op::Min> ||
    std::is_same_v<Operation, Op::Max> || std::is_same_v<Operation, Op::Any>;

template <class Operation, class T>
constexpr bool check_operation() {
  static_assert(!std::is_same_v<Operation, Op::ExactSum>,
                "Bellows: only an Accumulator has Op::ExactSum; number the keys with a set, and "
                "give the accumulator a bin for each");
  static_assert(std::is_default_constructible_v<Operation> &&
                    std::is_invocable_r_v<T, Operation const&, T const&, T const&>,
                "Bellows: an operation must be default-constructible and have "
                "`T operator()(T const&, T const&) const`");
  return true;
}

template <class T>
struct WideSumOf {
  using type = std::conditional_t<is_half<T> || std::is_same_v<T, float>, double, T>;
};
template <>
struct WideSumOf<Kokkos::complex<float>> {
  using type = Kokkos::complex<double>;
};
template <>
struct WideSumOf<std::complex<float>> {
  using type = std::complex<double>;
};

// The type in which a sum of T is kept, since a narrow sum stops growing once its terms fall below
// its last digit. A static_cast converts either way.
template <class T>
using WideSum = typename WideSumOf<T>::type;

template <class Operation, class T, class = void>
inline constexpr bool has_identity =
    is_builtin_op<Operation> && !std::is_same_v<Operation, Op::Any> && std::is_arithmetic_v<T>;
template <class Operation, class T>
inline constexpr bool has_identity<Operation, T, std::void_t<decltype(Operation::identity())>> =
    true;

template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T top = Limits::has_infinity ? Limits::infinity() : Limits::max();
template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T bottom = Limits::has_infinity ? static_cast<T>(-top<T>) : Limits::lowest();

// What an accumulator's bin reports if it got no value.
template <class Operation, class T>
KOKKOS_INLINE_FUNCTION T empty_result() {
  if constexpr (std::is_same_v<Operation, Op::Sum>) {
    return T{};
  } else if constexpr (std::is_same_v<Operation, Op::Min>) {
    return top<T>;
  } else if constexpr (std::is_same_v<Operation, Op::Max>) {
    return bottom<T>;
  } else {
    return Operation::identity();
  }
}

// What a lock-free word starts as, so that its first value replaces it. For floating point, +0
// would hide a -0 in a sum, and an infinity would hide a NaN. No minimum or maximum has this NaN.
template <class Operation, class T>
KOKKOS_INLINE_FUNCTION T identity() {
  if constexpr (is_builtin_op<Operation> && is_floating_word<T>) {
    constexpr Word<T> bits = std::is_same_v<Operation, Op::Sum> ? sign_bit<T> : largest<Word<T>>;
    return from_bytes<T>(Word<T>{bits});
  } else {
    return empty_result<Operation, T>();
  }
}

// Whether a result outside T is an error, which the sum of its carries shows.
template <class Operation, class T>
inline constexpr bool checks_overflow = std::is_same_v<Operation, Op::Sum>&& is_signed_integer<T>;

// *target = Operation{}(*target, value), atomically and without a lock. A GPU does not wait for a
// sum of this form.
template <class Operation, Scope S, class T>
KOKKOS_INLINE_FUNCTION void combine_word_unchecked(T* target, T const& value) {
  static_assert(is_word<T>);
  constexpr bool sum = std::is_same_v<Operation, Op::Sum>;
  if constexpr (sum && std::is_integral_v<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    add<S>(reinterpret_cast<Unsigned*>(target), static_cast<Unsigned>(value));
  } else if constexpr (sum && std::is_floating_point_v<T> && S == Scope::device) {
    add_floating(target, value);
  } else {
    update_word<S>(target, [&](T const& held) { return Operation{}(held, value); });
  }
}

// The same, and returns the update's carry, which is 0 unless the operation checks for overflow.
template <class Operation, Scope S, class T>
KOKKOS_INLINE_FUNCTION int combine_word(T* target, T const& value) {
  if constexpr (checks_overflow<Operation, T>) {
    static_assert(is_word<T>);
    return add_with_carry<S>(target, value);
  } else {
    combine_word_unchecked<Operation, S>(target, value);
    return 0;
  }
}

}  // namespace Bellows::Impl

#endif
