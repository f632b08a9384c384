// The primitives of SYCL's devices. The driver chooses the width of a sub-group for each kernel, so
// every thread is a warp of its own, though it may run in lockstep with others.
#ifndef BELLOWS_IMPL_TARGET_SYCL_HPP
#define BELLOWS_IMPL_TARGET_SYCL_HPP

#include <impl/backend/Bellows_TargetPortable.hpp>

namespace Bellows::Impl {

struct SyclTarget : PortableTarget {
  static uint64_t multiply_high(uint64_t a, uint64_t b) { return sycl::mul_hi(a, b); }

  // ---- Threads

  // Kokkos::abort makes this call only without NDEBUG. It must seem to return: in a branch of one
  // thread, DPC++ 2025.3 on a CPU may make a call that cannot, though its condition is false.
  [[gnu::noinline]] static void abort_kernel(char const* message) {
    if (message != nullptr) __assert_fail(message, " ", 0, " ");
  }

  // SYCL gives a thread's position only to code that knows how its kernel was launched, and a ref
  // may be used in any. The address of a thread's own variable tells threads apart instead.
  static uint32_t worker_hint() {
    char own = 0;
    return static_cast<uint32_t>(mix(reinterpret_cast<uintptr_t>(&own)));
  }

  // These two are for the kernels of a TeamPolicy only.
  static uint32_t vector_lane() { return static_cast<uint32_t>(team_item().get_local_id(1)); }
  static uint32_t vector_length() { return static_cast<uint32_t>(team_item().get_local_range(1)); }

  // ---- Sub-groups

  // Divergent code may not vote in its whole sub-group, but only among the threads that are here.
  // On a CPU device, even that vote loses threads in a kernel that is not vectorised, and no kernel
  // can tell whether it is. Kokkos takes such a device only if it is built for no GPU.
  static bool any_in_lockstep(bool vote) {
#if defined(KOKKOS_ARCH_INTEL_GPU) || defined(__NVPTX__) || defined(__AMDGCN__) || \
    defined(BELLOWS_IMPL_VOTE_ON_ANY_SYCL_DEVICE)
    auto const here = sycl::ext::oneapi::experimental::this_kernel::get_opportunistic_group();
    return sycl::any_of_group(here, vote);
#else
    abort_kernel(
        "Bellows: under SYCL, locks and the updates that need them (of maps, wide accumulators and "
        "teams' reducers) run on GPUs only; configure Kokkos with the architecture of yours");
    return vote;
#endif
  }

  // The compiler may not copy a vote into the branches before it, so they meet here.
  static void reconverge() { static_cast<void>(any_in_lockstep(true)); }

  // ---- Memory

  template <Scope S>
  static void order_memory() {
    sycl::atomic_fence(sycl::memory_order::acq_rel, scope<S>);
  }

  template <Scope S, class W>
  static W load_relaxed(W const* word) {
    return atomic<S>(word).load();
  }

  template <class W>
  static void store_relaxed(W* word, W value) {
    atomic<Scope::device>(word).store(value);
  }

  template <Scope S>
  static uint32_t load_acquire(uint32_t const* word) {
    return atomic<S>(word).load(sycl::memory_order::acquire);
  }

  template <Scope S>
  static void store_release(uint32_t* word, uint32_t value) {
    atomic<S>(word).store(value, sycl::memory_order::release);
  }

  template <Scope S, class W>
  static void exchange(W* word, W value) {
    atomic<S>(word).store(value);
  }

 private:
  template <Scope S>
  static constexpr auto scope =
      S == Scope::team ? sycl::memory_scope::work_group : sycl::memory_scope::device;

  template <Scope S, class W>
  static auto atomic(W const* word) {
    return sycl::atomic_ref<W, sycl::memory_order::relaxed, scope<S>>(*const_cast<W*>(word));
  }

  // Kokkos's teams have two dimensions, of which the second is for vector lanes.
  static sycl::nd_item<2> team_item() {
#if __LIBSYCL_MAJOR_VERSION >= 8
    return sycl::ext::oneapi::this_work_item::get_nd_item<2>();
#else
    return sycl::ext::oneapi::experimental::this_nd_item<2>();
#endif
  }
};

using Target = SyclTarget;

}  // namespace Bellows::Impl

#endif
