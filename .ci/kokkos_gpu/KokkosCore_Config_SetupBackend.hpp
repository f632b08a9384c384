#pragma once

#ifdef __HIP__
#include <setup/Kokkos_Setup_HIP.hpp>
#else
#include <setup/Kokkos_Setup_Cuda.hpp>
#endif
