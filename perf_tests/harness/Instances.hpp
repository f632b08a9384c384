// Further instances of the execution space.
#pragma once

#include "Backend.hpp"

#include <vector>

namespace Bench {

// An instance that nothing else uses. Kokkos 3 has only the default one.
inline Exec new_instance() {
#if KOKKOS_VERSION >= 40000
  return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1}).front();
#else
  return {};
#endif
}

}  // namespace Bench
