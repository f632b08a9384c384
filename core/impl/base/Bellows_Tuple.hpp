// A tuple that kernels can use: an aggregate, initialised as {{first}, {second}, ...}.
#ifndef BELLOWS_IMPL_TUPLE_HPP
#define BELLOWS_IMPL_TUPLE_HPP

#include <impl/backend/Bellows_Bits.hpp>

#include <utility>

namespace Bellows::Impl {

template <std::size_t K, class T>
struct TupleElement {
  T value;
};

template <class Indices, class... T>
struct IndexedTuple;
template <std::size_t... K, class... T>
struct IndexedTuple<std::index_sequence<K...>, T...> : TupleElement<K, T>... {};

template <class... T>
using Tuple = IndexedTuple<std::index_sequence_for<T...>, T...>;

template <std::size_t K, class T>
KOKKOS_FORCEINLINE_FUNCTION T& nth(TupleElement<K, T>& tuple) {
  return tuple.value;
}

template <std::size_t K, class T>
KOKKOS_FORCEINLINE_FUNCTION T const& nth(TupleElement<K, T> const& tuple) {
  return tuple.value;
}

}  // namespace Bellows::Impl

#endif
