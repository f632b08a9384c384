// Everything in the benchmarks that depends on the backend or on a version.
#pragma once

#include <Kokkos_Core.hpp>

#include <array>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <string>

// Baselines that older installations lack.
#define BENCH_HAS_STD_ALGORITHMS (KOKKOS_VERSION >= 40000)
#define BENCH_HAS_MAP_ATOMIC_ADD (KOKKOS_VERSION >= 40200)
#if __has_include(<KokkosSparse_coo2crs.hpp>)
#define BENCH_HAS_COO2CRS 1
#else
#define BENCH_HAS_COO2CRS 0
#endif
#ifdef KOKKOS_ENABLE_CUDA
#define BENCH_HAS_CUB 1
#else
#define BENCH_HAS_CUB 0
#endif

namespace Bench {

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Description = std::map<std::string, std::string>;

inline constexpr bool on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

#ifdef KOKKOS_ENABLE_CUDA

using PinnedSpace = Kokkos::CudaHostPinnedSpace;

inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// In-kernel `new` needs far more than the default heap, which cannot grow once it has been used.
inline void prepare_device() {
  check_cuda(cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{1} << 30));
}

inline Description describe_device() {
  auto const dotted = [](int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
  };
  int const device = Exec().cuda_device();
  int driver = 0;
  std::array<char, 32> bus{};
  check_cuda(cudaDriverGetVersion(&driver));
  check_cuda(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()), device));
  return {{"card", Exec().cuda_device_prop().name},
          {"card_bus", bus.data()},
          {"cuda", dotted(CUDART_VERSION)},
          {"cuda_driver", dotted(driver)}};
}

#else

using PinnedSpace = Kokkos::HostSpace;

inline void prepare_device() {}

inline Description describe_device() { return {{"threads", std::to_string(Exec().concurrency())}}; }

#endif

}  // namespace Bench
