#pragma once

#include <fwd/Kokkos_Fwd_SERIAL.hpp>

#ifdef __HIP__
#include <fwd/Kokkos_Fwd_HIP.hpp>
#else
#include <fwd/Kokkos_Fwd_CUDA.hpp>
#endif
