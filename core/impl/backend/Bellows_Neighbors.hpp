// A cheap test of whether it pays to look for Peers.
#ifndef BELLOWS_IMPL_NEIGHBORS_HPP
#define BELLOWS_IMPL_NEIGHBORS_HPP

#include <impl/backend/Bellows_Backend.hpp>

namespace Bellows::Impl {

// Whether, of the lanes that reach this point together, one has the same `key` as the next.
KOKKOS_INLINE_FUNCTION bool neighbors_agree([[maybe_unused]] uint32_t key) {
#ifdef __CUDA_ARCH__
  uint32_t const active = __activemask();
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  uint32_t const later = active & ~((2U << lane) - 1);
  uint32_t const next = __shfl_sync(active, key, later == 0 ? lane : lowest_bit(later));
  return __any_sync(active, later != 0 && next == key) != 0;
#else
  return false;
#endif
}

}  // namespace Bellows::Impl

#endif
