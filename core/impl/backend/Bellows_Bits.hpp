// Integer arithmetic and raw storage that work on the host and on the device.
#ifndef BELLOWS_IMPL_BITS_HPP
#define BELLOWS_IMPL_BITS_HPP

#include <impl/backend/Bellows_Version.hpp>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <type_traits>

namespace Bellows::Impl {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

template <class T>
inline constexpr T largest = std::numeric_limits<T>::max();

// The largest size that the integer type T holds.
template <class T>
inline constexpr int64_t largest_size = sizeof(T) < 8 ? static_cast<int64_t>(largest<T>)
                                                      : largest<int64_t>;

// These take values, so that a kernel may pass them a constant of the host's.
KOKKOS_INLINE_FUNCTION constexpr int64_t min(int64_t a, int64_t b) { return b < a ? b : a; }
KOKKOS_INLINE_FUNCTION constexpr int64_t max(int64_t a, int64_t b) { return a < b ? b : a; }
KOKKOS_INLINE_FUNCTION constexpr int64_t clamp(int64_t x, int64_t low, int64_t high) {
  return max(low, min(x, high));
}

KOKKOS_INLINE_FUNCTION constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
KOKKOS_INLINE_FUNCTION constexpr int64_t round_up(int64_t a, int64_t b) {
  return ceil_div(a, b) * b;
}

// No memory is this large, and a few such sizes still add up without overflow.
inline constexpr int64_t absurd_size = int64_t{1} << 56;

KOKKOS_INLINE_FUNCTION constexpr int64_t saturating_product(int64_t a, int64_t b) {
  return b != 0 && a > absurd_size / b ? absurd_size : a * b;
}

KOKKOS_INLINE_FUNCTION constexpr int bit_width(int64_t x) {
  int width = 0;
  for (; x > 0; x >>= 1) ++width;
  return width;
}

// The largest power of two that is at most `x`, which is positive.
template <class Result>
KOKKOS_INLINE_FUNCTION constexpr Result bit_floor(int64_t x) {
  return Result{1} << (bit_width(x) - 1);
}

// The upper half of the 128-bit product, for targets that have no type of that width.
KOKKOS_INLINE_FUNCTION constexpr uint64_t multiply_high_by_halves(uint64_t a, uint64_t b) {
  constexpr uint64_t low = 0xffffffffU;
  uint64_t const middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
}

template <class T>
inline constexpr int64_t bytes_of = static_cast<int64_t>(sizeof(T));

// Whether Use<Args...> is well-formed.
template <class Void, template <class...> class Use, class... Args>
struct IsValid : std::false_type {};
template <template <class...> class Use, class... Args>
struct IsValid<std::void_t<Use<Args...>>, Use, Args...> : std::true_type {};
template <template <class...> class Use, class... Args>
inline constexpr bool is_valid = IsValid<void, Use, Args...>::value;

template <class T>
using ComparisonOf = decltype(std::declval<T const&>() < std::declval<T const&>());

// Room for a T that constructs nothing, since an element need not be default-constructible.
template <class T>
union Uninitialized {
  KOKKOS_FUNCTION Uninitialized() {}  // NOLINT(modernize-use-equals-default): would be deleted
  T value;
};

template <std::size_t Size>
struct alignas(Size) Bytes {
  char bytes[Size];
};

// The bytes of `from`, cut or filled with zeros to the size of To.
template <class To, class From>
KOKKOS_INLINE_FUNCTION To from_bytes(From const& from) {
  Uninitialized<To> to;
  void* const bytes = &to.value;
  if constexpr (sizeof(To) > sizeof(From)) memset(bytes, 0, sizeof(To));
  // Unless it is told the alignment, nvcc loads one byte at a time.
  memcpy(bytes, __builtin_assume_aligned(&from, alignof(From)),
         sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to.value;
}

// `to = from` for an element, which has no assignment if one of its members is const.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void assign(T& to, std::common_type_t<T> const& from) {
  if constexpr (std::is_copy_assignable_v<T>) {
    to = from;
  } else {
    ::new (static_cast<void*>(__builtin_addressof(to))) T(from);
  }
}

// `T()`, or zero bytes for an element that has no default constructor.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T blank() {
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else {
    return from_bytes<T>(char{0});
  }
}

// The word of 4 or 8 bytes that holds a T.
template <class T>
using Word = std::conditional_t<sizeof(T) <= 4, uint32_t, uint64_t>;

// Whether hardware atomics can update a T where it stands.
template <class T>
inline constexpr bool is_word = sizeof(T) == sizeof(Word<T>) && alignof(T) >= alignof(Word<T>);

// Spreads every input bit over the result. The constants are those of Stafford's "Mix13".
KOKKOS_INLINE_FUNCTION constexpr uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

// Host only. Never 0, and never the same twice.
inline uint64_t new_seed() {
  static std::atomic<uint64_t> seeds{0};
  return mix(++seeds);
}

template <class T>
constexpr bool check_plain_data() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "Bellows: an element type must be trivially copyable and not const; store plain "
                "data, or an index into other storage");
  static_assert(!std::is_array_v<T>, "Bellows: an element cannot be an array; wrap it in a struct");
  static_assert(
      std::is_array_v<T> || std::is_convertible_v<T const&, T>,
      "Bellows: an element type needs a copy constructor that is public and not explicit");
  static_assert(alignof(T) <= 64, "Bellows: an element type may be aligned to 64 bytes at most");
  return true;
}

// For a type that Views will hold.
template <class T>
constexpr bool check_element() {
  static_assert(!is_proxied<T>, "Bellows: before Kokkos 4.4, wrap a Kokkos::Array in a struct");
  static_assert(!std::is_pointer_v<T>,
                "Bellows: a View would take a pointer for a dimension; wrap it in a struct");
  return check_plain_data<T>();
}

}  // namespace Bellows::Impl

#endif
