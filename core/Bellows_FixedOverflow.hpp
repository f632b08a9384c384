#ifndef BELLOWS_FIXED_OVERFLOW_HPP
#define BELLOWS_FIXED_OVERFLOW_HPP

#include <impl/overflow/Bellows_Overflow.hpp>

namespace Bellows {

/// Whether no overflow can grow during a kernel on `exec`, so that a large growth needs `reserve`
/// or a contract. On CUDA it may turn true, once a card has refused to map memory. Does not wait.
template <class Exec>
bool overflow_is_fixed(Exec const& /*exec*/) {
  static_assert(Kokkos::is_execution_space<Exec>::value,
                "Bellows: pass an execution space instance as the first argument");
  return Impl::overflows_are_fixed<Exec>();
}

}  // namespace Bellows

#endif
