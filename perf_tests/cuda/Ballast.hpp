// Makes a card seem to have less shared memory, by a kernel that holds some and sleeps.
#pragma once

#include "../harness/Harness.hpp"

#include <set>

namespace Bench {

// Each block notes its multiprocessor, counted from 1. It leaves when told, or after some seconds.
static __global__ void hold_shared_memory(int volatile* places, int const volatile* leave) {
  int place = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(place));
  places[blockIdx.x] = place + 1;
  __threadfence_system();
  for (int nap = 0; nap < 20000 && *leave == 0; ++nap) __nanosleep(500000);
}

// Measures `body` while every multiprocessor lacks `bytes`. Once warm, it must not wait for the
// whole device.
inline Cost measure_with_ballast(int bytes, Action const& body) {
  body();  // This loads its kernels and allocates, which both may wait for the whole device.
  cudaDeviceProp const device = Exec().cuda_device_prop();
  int const blocks = device.multiProcessorCount;
  Kokkos::View<int*, PinnedSpace> const words("ballast", blocks + 1);
  int volatile* const places = words.data();
  int volatile* const leave = places + blocks;
  Kokkos::fence();

  bytes -= static_cast<int>(device.reservedSharedMemPerBlock);
  check_cuda(
      cudaFuncSetAttribute(hold_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  check_cuda(cudaFuncSetAttribute(hold_shared_memory,
                                  cudaFuncAttributePreferredSharedMemoryCarveout,
                                  cudaSharedmemCarveoutMaxShared));
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  hold_shared_memory<<<blocks, 1, bytes, stream>>>(places, leave);
  check_cuda(cudaGetLastError());
  auto const is_held = [&] { return cudaStreamQuery(stream) == cudaErrorNotReady; };
  std::set<int> taken;
  for (int block = 0; block < blocks; ++block) {
    while (places[block] == 0 && is_held()) continue;
    taken.insert(int{places[block]});
  }

  Cost cost = measure(body);
  bool const held_throughout = is_held();
  *leave = 1;
  check_cuda(cudaStreamSynchronize(stream));
  check_cuda(cudaStreamDestroy(stream));
  check(static_cast<int>(taken.size()) == blocks, "the ballast is on every multiprocessor");
  check(held_throughout, "the ballast runs beside the work");
  return cost;
}

}  // namespace Bench
