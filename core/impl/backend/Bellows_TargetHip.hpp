// The primitives of AMD's GPUs. The lanes of a wavefront run in lockstep, so those that a mask
// names are together already, and the compiler need only be kept from parting them.
#ifndef BELLOWS_IMPL_TARGET_HIP_HPP
#define BELLOWS_IMPL_TARGET_HIP_HPP

#include <impl/backend/Bellows_TargetPortable.hpp>

namespace Bellows::Impl {

struct HipTarget : PortableTarget {
  KOKKOS_FUNCTION static uint64_t multiply_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }

  // ---- Threads

  KOKKOS_FUNCTION static void pause() { __builtin_amdgcn_s_sleep(2); }

  KOKKOS_FUNCTION static uint32_t worker_hint() {
    return blockIdx.x * 5 + (threadIdx.y * blockDim.x + threadIdx.x) / lanes;
  }

  KOKKOS_FUNCTION static uint32_t vector_lane() { return threadIdx.x; }
  KOKKOS_FUNCTION static uint32_t vector_length() { return blockDim.x; }

  // ---- Warps

  static constexpr int lanes = wavefront_lanes;
  using Mask = LaneMask<lanes>;
#ifdef __GFX9__
  static_assert(lanes == 64, "Bellows: Kokkos is configured for an unknown or another AMD GPU");
#else
  static_assert(lanes == 32, "Bellows: Kokkos is configured for an unknown or another AMD GPU");
#endif

  KOKKOS_FUNCTION static int lane() { return static_cast<int>(__lane_id()); }

  KOKKOS_FUNCTION static void sync_warp() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  }

  KOKKOS_FUNCTION static Mask ballot(Mask mask, bool vote) {
    return static_cast<Mask>(__ballot(vote)) & mask;
  }

  KOKKOS_FUNCTION static uint32_t shuffle(Mask /*mask*/, uint32_t word, int from) {
    return __shfl(word, from & (lanes - 1), lanes);
  }

  KOKKOS_FUNCTION static Mask active_lanes() { return ballot(all_lanes<lanes>, true); }

  // Each turn settles the lanes that have the address of the first one left.
  KOKKOS_FUNCTION static Mask lanes_with(void const* address) {
    auto const own = reinterpret_cast<unsigned long long>(address);
    Mask peers = 0;
    for (Mask left = active_lanes(); left != 0;) {
      bool const same = own == __shfl(own, lowest_bit(left), lanes);
      Mask const settled = ballot(left, same);
      if (same) peers = settled;
      left &= ~settled;
    }
    return peers;
  }

  KOKKOS_FUNCTION static bool any_in_lockstep(bool vote) {
    return ballot(all_lanes<lanes>, vote) != 0;
  }

  // The compiler may not copy this into the branches before it, so they meet here.
  KOKKOS_FUNCTION static void reconverge() { __builtin_amdgcn_wave_barrier(); }

  // ---- Memory. The portable forms would order it for the whole system, the host included.

  template <Scope S>
  static constexpr int scope =
      S == Scope::team ? __HIP_MEMORY_SCOPE_WORKGROUP : __HIP_MEMORY_SCOPE_AGENT;

  template <Scope S>
  KOKKOS_FUNCTION static void order_memory() {
    if constexpr (S == Scope::team) __threadfence_block();
    if constexpr (S == Scope::device) __threadfence();
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W load_relaxed(W const* word) {
    return __hip_atomic_load(word, __ATOMIC_RELAXED, scope<S>);
  }

  template <Scope S>
  KOKKOS_FUNCTION static uint32_t load_acquire(uint32_t const* word) {
    return __hip_atomic_load(word, __ATOMIC_ACQUIRE, scope<S>);
  }

  template <Scope S>
  KOKKOS_FUNCTION static void store_release(uint32_t* word, uint32_t value) {
    __hip_atomic_store(word, value, __ATOMIC_RELEASE, scope<S>);
  }
};

using Target = HipTarget;

}  // namespace Bellows::Impl

#endif
