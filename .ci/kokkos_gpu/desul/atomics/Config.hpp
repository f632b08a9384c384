#pragma once

#ifdef __HIP__
#define DESUL_ATOMICS_ENABLE_HIP
#else
#define DESUL_ATOMICS_ENABLE_CUDA
#endif
