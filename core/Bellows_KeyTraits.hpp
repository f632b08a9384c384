#ifndef BELLOWS_KEY_TRAITS_HPP
#define BELLOWS_KEY_TRAITS_HPP

#include <impl/backend/Bellows_Floating.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

// Whether keys are equal exactly when the bytes of their `Traits::canonical` forms are. Only the
// library's own traits say so, and a class derived from them does not inherit the claim.
template <class Traits, class = void>
inline constexpr bool compares_bytes = false;
template <class Traits>
inline constexpr bool compares_bytes<Traits, std::void_t<typename Traits::impl_bytewise>> =
    std::is_same_v<typename Traits::impl_bytewise, Traits>;

}  // namespace Impl

/// How an AccumulateMap hashes, compares and orders keys. For a struct with padding or with
/// floating-point members, specialise this or pass a class with the same three functions. Equal
/// keys must have equal hashes, but the map mixes a hash's bits itself. Only `sorted` needs `less`.
template <class Key>
struct KeyTraits {
  static constexpr bool floating = std::is_floating_point_v<Key> && sizeof(Key) <= 8;
  static_assert(floating || std::has_unique_object_representations_v<Key>,
                "Bellows::KeyTraits: a key with padding or floating-point members needs traits of "
                "its own, with hash, equal and less");
  using impl_bytewise = KeyTraits;

  /// Turns -0 into +0, and every NaN into the same NaN.
  KOKKOS_FUNCTION static Key canonical(Key const& key) {
    if constexpr (floating) {
      if (Impl::is_nan(key)) return Impl::canonical_nan<Key>();
      if (Impl::magnitude_bits(key) == 0) return Impl::from_bytes<Key>(Impl::magnitude_bits(key));
    }
    return key;
  }

  KOKKOS_FUNCTION static std::uint64_t hash(Key const& key) {
    auto const words = words_of(key);
    std::uint64_t result = words[0];
    for (std::size_t i = 1; i < num_words; ++i) result = Impl::mix(result) + words[i];
    return result;
  }

  KOKKOS_FUNCTION static bool equal(Key const& a, Key const& b) {
    auto const of_a = words_of(a);
    auto const of_b = words_of(b);
    std::uint64_t differences = 0;  // Without a branch, a GPU loads all words at once.
    for (std::size_t i = 0; i < num_words; ++i) differences |= of_a[i] ^ of_b[i];
    return differences == 0;
  }

  /// NaN comes last.
  KOKKOS_FUNCTION static bool less(Key const& a, Key const& b) {
    static_assert(Impl::is_valid<Impl::ComparisonOf, Key>,
                  "Bellows::KeyTraits: to sort by a struct, give it an operator< or traits with "
                  "less");
    if constexpr (floating) {
      if (Impl::is_nan(a) || Impl::is_nan(b)) return !Impl::is_nan(a);
    }
    return a < b;
  }

 private:
  static constexpr std::size_t num_words = (sizeof(Key) + 7) / 8;

  KOKKOS_FUNCTION static Kokkos::Array<std::uint64_t, num_words> words_of(Key const& key) {
    return Impl::from_bytes<Kokkos::Array<std::uint64_t, num_words>>(canonical(key));
  }
};

/// Arrays compare element by element, the first element first.
template <class T, std::size_t N>
struct KeyTraits<Kokkos::Array<T, N>> {
  using Key = Kokkos::Array<T, N>;
  using impl_bytewise = std::conditional_t<Impl::compares_bytes<KeyTraits<T>>, KeyTraits, void>;

  KOKKOS_FUNCTION static Key canonical(Key key) {
    for (std::size_t i = 0; i < N; ++i) key[i] = KeyTraits<T>::canonical(key[i]);
    return key;
  }

  KOKKOS_FUNCTION static std::uint64_t hash(Key const& key) {
    std::uint64_t result = KeyTraits<T>::hash(key[0]);
    for (std::size_t i = 1; i < N; ++i) result = Impl::mix(result) + KeyTraits<T>::hash(key[i]);
    return result;
  }

  KOKKOS_FUNCTION static bool equal(Key const& a, Key const& b) {
    bool same = true;
    for (std::size_t i = 0; i < N; ++i) same = KeyTraits<T>::equal(a[i], b[i]) && same;
    return same;
  }

  KOKKOS_FUNCTION static bool less(Key const& a, Key const& b) {
    for (std::size_t i = 0; i < N; ++i) {
      if (!KeyTraits<T>::equal(a[i], b[i])) return KeyTraits<T>::less(a[i], b[i]);
    }
    return false;
  }
};

}  // namespace Bellows

#endif
