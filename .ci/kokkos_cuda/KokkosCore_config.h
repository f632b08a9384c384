// The headers in this folder stand before those of an installed host-only Kokkos and turn its CUDA
// backend on. That is enough to compile, though not to link.
#pragma once

#include_next <KokkosCore_config.h>

#undef KOKKOS_ENABLE_OPENMP
#define KOKKOS_ENABLE_SERIAL
#define KOKKOS_ENABLE_CUDA
#define KOKKOS_ARCH_HOPPER
#define KOKKOS_ARCH_HOPPER90
