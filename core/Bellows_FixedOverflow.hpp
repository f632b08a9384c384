#ifndef BELLOWS_FIXED_OVERFLOW_HPP
#define BELLOWS_FIXED_OVERFLOW_HPP

#include <impl/overflow/Bellows_Overflow.hpp>

namespace Bellows {

/// An *overflow* holds the values that do not fit their container or array yet. True if overflows
/// cannot grow during a kernel on `exec`, so that a large growth needs `reserve` or a contract. On
/// CUDA it turns true once the card has refused to reserve addresses, or a wait for memory has
/// timed out. Does not wait.
template <class Exec>
bool overflow_is_fixed(Exec const& /*exec*/) {
  static_assert(Kokkos::is_execution_space<Exec>::value,
                "Bellows: pass an execution space instance as the first argument");
  return Impl::overflows_are_fixed<Exec>();
}

}  // namespace Bellows

#endif
