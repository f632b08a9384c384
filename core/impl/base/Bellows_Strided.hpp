// A rank-1 View as a kernel of the library sees it.
#ifndef BELLOWS_IMPL_STRIDED_HPP
#define BELLOWS_IMPL_STRIDED_HPP

#include <impl/backend/Bellows_Backend.hpp>

namespace Bellows::Impl {

// Element i of an array, or of a rank-1 View with any stride.
template <class T>
struct Strided {
  T* data;
  int64_t stride = 1;

  KOKKOS_FUNCTION T& operator()(int64_t i) const { return data[i * stride]; }

  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    if (stride == 1) prefetch_bytes(data + begin, data + end);
  }
};

template <class T, class View>
Strided<T> strided(View const& view) {
  return {data_of(view), static_cast<int64_t>(view.stride(0))};
}

template <class View>
Strided<typename View::value_type> strided(View const& view) {
  return strided<typename View::value_type, View>(view);
}

template <class T>
struct StoreAt {
  Strided<T> out;

  KOKKOS_FUNCTION void operator()(int64_t i, T const& value) const { assign(out(i), value); }
};

}  // namespace Bellows::Impl

#endif
