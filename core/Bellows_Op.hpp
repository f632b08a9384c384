// The operations by which an Accumulator or an AccumulateMap combines values. A user's operation is
// a default-constructible, associative and commutative `T operator()(T const&, T const&) const`.
// For an Accumulator it also has `static T identity()`, which makes a map's updates lock-free too.
#ifndef BELLOWS_OP_HPP
#define BELLOWS_OP_HPP

#include <Kokkos_Core.hpp>

namespace Bellows::Op {

struct Sum {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    return static_cast<T>(a + b);
  }
};

struct Min {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    return b < a ? b : a;
  }
};

struct Max {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    return a < b ? b : a;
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
