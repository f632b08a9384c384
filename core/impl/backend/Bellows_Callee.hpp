// What keeps the stack small when a user's function that emits is not inlined, as one that recurses
// is not. A CUDA thread has 1 KiB for the kernel's frame and all others.
#ifndef BELLOWS_IMPL_CALLEE_HPP
#define BELLOWS_IMPL_CALLEE_HPP

#include <impl/backend/Bellows_Version.hpp>

namespace Bellows::Impl {

// Calls a large function, which is inlined wherever the compiler also sees this object being made.
// Elsewhere CUDA calls it through a pointer. Inlined there, it would make each level of a recursion
// save its registers, and never inlined, it would add them to those of every kernel.
template <auto Function>
struct Callee {
  template <class... Args>
  KOKKOS_FORCEINLINE_FUNCTION auto operator()(Args&&... args) const {
#ifdef __CUDA_ARCH__
    return pointer(args...);
  }

  decltype(Function) pointer = Function;
#else
    return Function(args...);
  }
#endif
};

// An argument of a Callee. A scalar goes in registers, and so takes no place in the caller's frame.
template <class T>
using Passed = std::conditional_t<std::is_scalar_v<T>, T, T const&>;

// A member that stands for a part of the kernel's parameters. Only Kokkos 5 with nvcc lets their
// address be taken without each thread copying them all to its stack. A CPU needs the copy anyway,
// or it would load them again after each store.
#if defined(__CUDA_ARCH__) && defined(__NVCC__) && KOKKOS_VERSION >= 50000
template <class T>
using FromKernel = T const&;
#else
template <class T>
using FromKernel = T;
#endif

}  // namespace Bellows::Impl

#endif
