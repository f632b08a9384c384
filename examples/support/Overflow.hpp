#pragma once

#include <Kokkos_Core.hpp>
#include <cstdlib>

namespace Examples {

/// Whether Bellows's overflows keep their size during a kernel. A kernel of the application's own
/// then needs a `reserve` if it adds more than an overflow holds.
inline bool overflow_is_fixed() {
#if defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
  return true;
#else
  char const* const mebibytes = std::getenv("BELLOWS_OVERFLOW_MIB");
  return mebibytes != nullptr && *mebibytes != '\0';
#endif
}

}  // namespace Examples
