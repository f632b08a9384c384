#pragma once

#include <decl/Kokkos_Declare_SERIAL.hpp>

#ifdef __HIP__
#include <decl/Kokkos_Declare_HIP.hpp>
#else
#include <decl/Kokkos_Declare_CUDA.hpp>
#endif
