// Additions of signed integers that wrap, and say how. The true sum is the wrapped one plus 2^bits
// times the carry. A total is thus in range exactly if the carries of its additions sum to zero,
// in whatever order and grouping they were made.
#ifndef BELLOWS_IMPL_CARRY_HPP
#define BELLOWS_IMPL_CARRY_HPP

#include <impl/backend/Bellows_Atomic.hpp>

namespace Bellows::Impl {

template <class T>
inline constexpr bool is_signed_integer = std::is_integral_v<T>&& std::is_signed_v<T>;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T wrapping_sum(T a, T b) {
  using Unsigned = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<Unsigned>(a) + static_cast<Unsigned>(b));
}

// 1 if a + b is above the range of T, -1 if it is below, and otherwise 0.
template <class T>
KOKKOS_INLINE_FUNCTION constexpr int carry_of(T a, T b) {
  T const sum = wrapping_sum(a, b);
  if (BELLOWS_IMPL_LIKELY(((a ^ sum) & (b ^ sum)) >= 0)) return 0;
  return b < 0 ? -1 : 1;
}

// Adds to 64 bits that nobody reads until all have added, by their halves, of which the low one is
// first. Only the high half has a sign, so its carries are those of the whole.
template <Scope S>
KOKKOS_INLINE_FUNCTION int add_by_halves(uint32_t* halves, int64_t amount) {
  auto const low = static_cast<uint32_t>(amount);
  auto const upper = static_cast<std::int32_t>(amount >> 32);
  std::int32_t const from_low = fetch_add<S>(halves, low) > ~low ? 1 : 0;
  std::int32_t const high = wrapping_sum(upper, from_low);
  if (high == 0) return 0;
  auto const held = fetch_add<S>(halves + 1, static_cast<uint32_t>(high));
  return carry_of(upper, from_low) + carry_of(static_cast<std::int32_t>(held), high);
}

// Like `add`, but waits for the word in order to return the carry.
template <Scope S, class T>
KOKKOS_INLINE_FUNCTION int add_with_carry(T* word, T amount) {
  if constexpr (has_narrow_atomics<S> && sizeof(T) == 8) {
    return add_by_halves<S>(reinterpret_cast<uint32_t*>(word), amount);
  } else {
    using Unsigned = std::make_unsigned_t<T>;
    auto const held =
        fetch_add<S>(reinterpret_cast<Unsigned*>(word), static_cast<Unsigned>(amount));
    return carry_of(static_cast<T>(held), amount);
  }
}

}  // namespace Bellows::Impl

#endif
