// The headers in this folder stand before those of an installed host-only Kokkos, and turn on its
// HIP backend under hipcc and its CUDA backend under nvcc. That is enough to compile, not to link.
#pragma once

#include_next <KokkosCore_config.h>

#undef KOKKOS_ENABLE_OPENMP
#define KOKKOS_ENABLE_SERIAL

#ifdef __HIP__
#define KOKKOS_ENABLE_HIP
#define KOKKOS_ARCH_AMD_GFX90A
#define KOKKOS_ARCH_AMD_GPU "gfx90a"
#else
#define KOKKOS_ENABLE_CUDA
#define KOKKOS_ARCH_HOPPER
#define KOKKOS_ARCH_HOPPER90
#endif
