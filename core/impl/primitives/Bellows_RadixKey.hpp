// The keys that a radix sort can order, and their digits.
#ifndef BELLOWS_IMPL_RADIX_KEY_HPP
#define BELLOWS_IMPL_RADIX_KEY_HPP

#include <Bellows_KeyTraits.hpp>

#include <cstddef>
#include <type_traits>

namespace Bellows::Impl {

// Reads a key as an unsigned number of `bits` bits, which grows in the order of `KeyTraits::less`.
// `from(key, shift)` gives its bits from `shift` on, at least to the end of a digit. A key without
// such a reading has no bits.
template <class Key, class = void>
struct RadixKey {
  static constexpr int bits = 0;
};

template <class Key>
struct RadixKey<Key, std::enable_if_t<std::is_integral_v<Key> && sizeof(Key) <= 8>> {
  static constexpr int bits = 8 * sizeof(Key);

  KOKKOS_FUNCTION static uint32_t from(Key key, int shift) {
    constexpr Word<Key> bias = std::is_signed_v<Key> ? Word<Key>{1} << (bits - 1) : 0;
    return static_cast<uint32_t>((static_cast<Word<Key>>(key) + bias) >> shift);
  }
};

template <class Key>
struct RadixKey<Key, std::enable_if_t<is_floating_word<Key>>> {
  static constexpr int bits = 8 * sizeof(Key);

  KOKKOS_FUNCTION static uint32_t from(Key key, int shift) {
    return static_cast<uint32_t>(ordered_bits(KeyTraits<Key>::canonical(key)) >> shift);
  }
};

// An array is sorted by all its bits, so no digit spans two elements.
template <class T, std::size_t N>
struct RadixKey<Kokkos::Array<T, N>> {
  static constexpr int bits = int{N} * RadixKey<T>::bits;

  KOKKOS_FUNCTION static uint32_t from(Kokkos::Array<T, N> const& key, int shift) {
    constexpr int each = RadixKey<T>::bits;
    // An index that is not a constant would move a GPU's copy of the key out of its registers.
    T element = key[N - 1];
    BELLOWS_IMPL_UNROLL
    for (int k = 1; k < int{N}; ++k) element = shift >= k * each ? key[N - 1 - k] : element;
    return RadixKey<T>::from(element, shift % each);
  }
};

// Whether Traits orders keys as their digits do. A user's traits may have any order.
template <class Traits, class Key>
inline constexpr bool has_radix_order =
    std::is_same_v<Traits, KeyTraits<Key>>&& compares_bytes<Traits>&& RadixKey<Key>::bits != 0;

// One digit of a key.
struct RadixDigit {
  int shift;
  uint32_t mask;

  template <class Key>
  KOKKOS_FUNCTION uint32_t operator()(Key const& key) const {
    return RadixKey<Key>::from(key, shift) & mask;
  }
};

// The low bits of a key, as the fewest digits of one width. The least significant is the first.
struct RadixDigits {
  RadixDigits(int key_bits, int widest)
      : count(static_cast<int>(max(ceil_div(key_bits, widest), 1))),
        width(static_cast<int>(ceil_div(key_bits, count))) {}

  // How many values a digit has.
  KOKKOS_FUNCTION int radix() const { return 1 << width; }
  KOKKOS_FUNCTION RadixDigit operator[](int d) const { return {d * width, (1U << width) - 1}; }

  int count;
  int width;
};

// The alignment with which a GPU moves a struct of these two members in one access, if one can.
template <class A, class B, int64_t Size = 2 * max(bytes_of<A>, bytes_of<B>)>
inline constexpr std::size_t pair_alignment = max(Size == 8 || Size == 16 ? Size : 1,
                                                  max(alignof(A), alignof(B)));

template <class Key, class Payload>
struct alignas(pair_alignment<Key, Payload>) Keyed {
  Key key;
  Payload payload;
};

}  // namespace Bellows::Impl

#endif
