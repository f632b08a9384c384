// What kind of number a floating-point value is, and how two are ordered. These functions read the
// bits, so they hold under fast-math flags too.
#ifndef BELLOWS_IMPL_FLOATING_HPP
#define BELLOWS_IMPL_FLOATING_HPP

#include <impl/backend/Bellows_Bits.hpp>

namespace Bellows::Impl {

// Floating-point types of 16 bits. The compiler's own, such as _Float16, are known by their
// properties, since not every compiler has their names. Kokkos's may be other names for float.
template <class T>
inline constexpr bool is_half = sizeof(T) == 2 && std::is_convertible_v<T, float> &&
                                !std::is_integral_v<T> && !std::is_enum_v<T> &&
                                !std::is_class_v<T> && !std::is_union_v<T>;
#if defined(KOKKOS_HALF_T_IS_FLOAT) && !KOKKOS_HALF_T_IS_FLOAT
template <>
inline constexpr bool is_half<Kokkos::Experimental::half_t> = true;
#endif
#if defined(KOKKOS_BHALF_T_IS_FLOAT) && !KOKKOS_BHALF_T_IS_FLOAT
template <>
inline constexpr bool is_half<Kokkos::Experimental::bhalf_t> = true;
#endif

// Whether T is one of IEEE 754's binary32 and binary64.
template <class T>
inline constexpr bool is_floating_word = std::is_floating_point_v<T>&& is_word<T>;

template <class T>
inline constexpr Word<T> sign_bit = Word<T>{1} << (8 * sizeof(T) - 1);
template <class T>
inline constexpr auto infinity_bits = static_cast<Word<T>>(sizeof(T) == 4 ? 0x7f800000U
                                                                          : 0x7ff0000000000000U);
template <class T>
inline constexpr auto quiet_nan_bits = static_cast<Word<T>>(sizeof(T) == 4 ? 0x7fc00000U
                                                                           : 0x7ff8000000000000U);

// The one NaN that stands for all.
template <class T>
KOKKOS_INLINE_FUNCTION T canonical_nan() {
  if constexpr (is_floating_word<T>) {
    return from_bytes<T>(Word<T>{quiet_nan_bits<T>});
  } else {
    return static_cast<T>(canonical_nan<float>());
  }
}

// The bits without the sign.
template <class T>
KOKKOS_INLINE_FUNCTION Word<T> magnitude_bits(T const& x) {
  return from_bytes<Word<T>>(x) & ~sign_bit<T>;
}

template <class T>
KOKKOS_INLINE_FUNCTION bool is_nan(T const& x) {
  if constexpr (is_floating_word<T>) {
    return magnitude_bits(x) > infinity_bits<T>;
  } else {
    return is_nan(static_cast<float>(x));
  }
}

// An unsigned integer that grows with x, and is less for -0 than for +0.
template <class T>
KOKKOS_INLINE_FUNCTION Word<T> ordered_bits(T const& x) {
  auto const bits = from_bytes<Word<T>>(x);
  return (bits & sign_bit<T>) != 0 ? ~bits : bits | sign_bit<T>;
}

template <class T>
KOKKOS_INLINE_FUNCTION T from_ordered_bits(Word<T> bits) {
  return from_bytes<T>((bits & sign_bit<T>) != 0 ? bits & ~sign_bit<T> : ~bits);
}

// Like a < b, but -0 is below +0. Neither is a NaN.
template <class T>
KOKKOS_INLINE_FUNCTION bool is_below(T const& a, T const& b) {
  if constexpr (is_floating_word<T>) {
    return ordered_bits(a) < ordered_bits(b);
  } else {
    return a < b || (a == b && is_below(static_cast<float>(a), static_cast<float>(b)));
  }
}

}  // namespace Bellows::Impl

#endif
