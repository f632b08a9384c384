// Atomics on aligned words of 4 or 8 bytes, with the ordering that Kokkos's own lack.
#ifndef BELLOWS_IMPL_ATOMIC_HPP
#define BELLOWS_IMPL_ATOMIC_HPP

#include <impl/backend/Bellows_Backend.hpp>

namespace Bellows::Impl {

// Who shares a word: every thread, or one team of a kernel of the library's. The portable form of
// such a team is a single thread, which needs no atomics.
enum class Scope { device, team };

template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION void order_memory() {
#ifdef __CUDA_ARCH__
  if constexpr (S == Scope::team) __threadfence_block();
#endif
  if constexpr (S == Scope::device) Kokkos::memory_fence();
}

template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W load_relaxed(W const* word) {
#ifdef __CUDA_ARCH__
  return *static_cast<W const volatile*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

// May miss what other teams write while the kernel runs. On a GPU it is a plain load: the compiler
// takes a loop with any other kind for a wait, and lets the lanes of its warp drift apart.
template <Scope S, class W>
KOKKOS_INLINE_FUNCTION W load_cached(W const* word) {
#ifdef __CUDA_ARCH__
  if constexpr (S == Scope::device) return *word;
#endif
  return load_relaxed<S>(word);
}

template <class W>
KOKKOS_INLINE_FUNCTION void store_relaxed(W* word, W value) {
#ifdef __CUDA_ARCH__
  *static_cast<W volatile*>(word) = value;
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION uint32_t load_acquire(uint32_t const* word) {
#ifdef __CUDA_ARCH__
  uint32_t value;
  if constexpr (S == Scope::team) {
    asm volatile("ld.acquire.cta.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  } else {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  }
  return value;
#else
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
#endif
}

template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION void store_release(uint32_t* word, uint32_t value) {
#ifdef __CUDA_ARCH__
  if constexpr (S == Scope::team) {
    // An exchange, for the reason that `store_guarded` gives.
    asm volatile("atom.release.cta.exch.b32 %0, [%1], %0;" : "+r"(value) : "l"(word) : "memory");
  } else {
    asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
  }
#else
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
#endif
}

#ifdef __CUDA_ARCH__
// The type that CUDA's atomics take for a W. Unlike Kokkos's, they let the compiler see that an
// address is in shared memory.
template <class W>
using CudaWord = std::conditional_t<sizeof(W) == 4, unsigned, unsigned long long>;
#endif

// Returns what the word held, which is `expected` if it was replaced.
template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W compare_exchange(W* word, W expected, W desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(reinterpret_cast<CudaWord<W>*>(word), expected, desired);
#else
  if constexpr (S == Scope::team) {
    W const held = *word;
    if (held == expected) *word = desired;
    return held;
  } else {
    return Kokkos::atomic_compare_exchange(word, expected, desired);
  }
#endif
}

template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W fetch_add(W* word, std::common_type_t<W> amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<CudaWord<W>*>(word), amount);
#else
  if constexpr (S == Scope::team) {
    W const held = *word;
    *word += amount;
    return held;
  } else {
    return Kokkos::atomic_fetch_add(word, amount);
  }
#endif
}

KOKKOS_INLINE_FUNCTION void raise_to(int64_t* word, int64_t value) {
  Kokkos::atomic_fetch_max(word, value);
}

KOKKOS_INLINE_FUNCTION void set_bits(int64_t* word, int64_t bits) {
  Kokkos::atomic_fetch_or(word, bits);
}

KOKKOS_INLINE_FUNCTION void add_floating(float* word, float amount) {
  Kokkos::atomic_add(word, amount);
}
KOKKOS_INLINE_FUNCTION void add_floating(double* word, double amount) {
  Kokkos::atomic_add(word, amount);
}

// Adds one, as both a release and an acquire. Returns what the word held.
KOKKOS_INLINE_FUNCTION int64_t increment_ordered(int64_t* word) {
  int64_t held;
#ifdef __CUDA_ARCH__
  asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;" : "=l"(held) : "l"(word) : "memory");
#else
  order_memory();
  held = fetch_add(word, 1);
  order_memory();
#endif
  return held;
}

template <Scope S, class W>
KOKKOS_INLINE_FUNCTION void exchange(W* word, W value) {
#ifdef __CUDA_ARCH__
  atomicExch(reinterpret_cast<CudaWord<W>*>(word), value);
#else
  store_relaxed(word, value);
#endif
}

// Writes what a state word guards, and perhaps the padding that fills its last 4 bytes. The
// racecheck of compute-sanitizer knows no locks, and would report plain stores to shared memory.
template <Scope S, class T>
KOKKOS_INLINE_FUNCTION void store_guarded(T* to, T const& value) {
#ifdef __CUDA_ARCH__
  if constexpr (S == Scope::team) {
    constexpr int size = (sizeof(T) + 3) / 4;
    auto const words = from_bytes<Kokkos::Array<uint32_t, size>>(value);
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < size; ++k) exchange<S>(reinterpret_cast<uint32_t*>(to) + k, words[k]);
    return;
  }
#endif
  *to = value;
}

// Adds to a word that nobody reads until all have added.
template <Scope S, class W>
KOKKOS_INLINE_FUNCTION void add(W* word, W amount) {
#ifdef __CUDA_ARCH__
  if constexpr (S == Scope::team && sizeof(W) == 8) {
    // Shared memory adds 32 bits in hardware, but 64 only by a compare-and-swap loop.
    auto* const halves = reinterpret_cast<uint32_t*>(word);
    auto const low = static_cast<uint32_t>(amount);
    bool const carry = fetch_add<S>(halves, low) > ~low;
    uint32_t const high = static_cast<uint32_t>(amount >> 32) + carry;
    if (high != 0) fetch_add<S>(halves + 1, high);
    return;
  }
#endif
  fetch_add<S>(word, amount);
}

// Runs `f` while `word` is `held`, once it has been `free`. A holder waits for nothing but `f`, and
// threads of one warp advance independently, so each waiter gets its turn.
template <Scope S, class F>
KOKKOS_INLINE_FUNCTION void with_lock(uint32_t* word, uint32_t free, uint32_t held, F const& f) {
  for (bool done = false; !done;) {
    done = load_relaxed<S>(word) == free && compare_exchange<S>(word, free, held) == free;
    if (done) {
      order_memory<S>();
      f();
      store_release<S>(word, free);
    } else {
      pause();
    }
  }
}

}  // namespace Bellows::Impl

#endif
