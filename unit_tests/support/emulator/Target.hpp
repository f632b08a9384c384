// The library's primitives on the emulated GPU. A build names this file in
// BELLOWS_IMPL_TARGET_HEADER. Outside a kernel, each primitive does what the portable one does.
#pragma once

#include <impl/backend/Bellows_TargetPortable.hpp>

#include "Parallel.hpp"

// One compiler pass makes the code of both sides, so the side is known only at run time.
#undef BELLOWS_IMPL_ON_HOST
#undef BELLOWS_IMPL_ON_DEVICE
#define BELLOWS_IMPL_ON_HOST(CODE) \
  if (!::BellowsTest::Emulator::in_kernel()) KOKKOS_IF_ON_HOST(CODE)
#define BELLOWS_IMPL_ON_DEVICE(CODE) \
  if (::BellowsTest::Emulator::in_kernel()) KOKKOS_IF_ON_HOST(CODE)

namespace Bellows::Impl {

namespace Emulator = BellowsTest::Emulator;

template <>
inline constexpr int warp_lanes<Emulator::Gpu> = Emulator::lanes;

template <>
struct PinnedSpaceOf<Emulator::Gpu> {
  using type = Emulator::PinnedMemory;
};

// With 32 lanes it takes the branches of CUDA, with 64 those of HIP, and with 1 those of SYCL.
struct EmulatedTarget : PortableTarget {
  static uint64_t multiply_high(uint64_t a, uint64_t b) { return multiply_high_by_halves(a, b); }

  // ---- Threads

  static void pause() { Emulator::in_kernel() ? Emulator::pause() : PortableTarget::pause(); }

  static uint32_t worker_hint() {
    if (!Emulator::in_kernel()) return PortableTarget::worker_hint();
    return static_cast<uint32_t>(here().team * 5 + here().thread / Emulator::warp_size);
  }

  static uint32_t vector_lane() { return here().thread % here().vector_length; }
  static uint32_t vector_length() { return here().vector_length; }

  // ---- Warps

  static constexpr int lanes = Emulator::lanes;
  using Mask = LaneMask<lanes>;

  static int lane() { return here().thread % lanes; }
  static void sync_warp() { Emulator::sync_lanes(all_lanes<lanes>); }

  static Mask ballot(Mask mask, bool vote) {
    return in_warp() ? Emulator::ballot(mask, vote) : vote;
  }

  static uint32_t shuffle(Mask mask, uint32_t word, int from) {
    return in_warp() ? Emulator::shuffle(mask, word, from) : word;
  }

  static constexpr bool has_match_two_bits = lanes == 32;

  static Mask match_two_bits(Mask among, uint32_t value, uint32_t bit) {
    for (uint32_t const one : {bit, 2 * bit}) {
      Mask const with_bit = ballot(all_lanes<lanes>, (value & one) != 0);
      among &= (value & one) != 0 ? with_bit : ~with_bit;
    }
    return among;
  }

  static constexpr bool has_mark = lanes == 32;

  static Mask mark(uint32_t marked) {
    uint32_t bits = marked < 32 ? 1U << marked : 0;
    for (int step = 1; step < lanes; step *= 2)
      bits |= shuffle(all_lanes<lanes>, bits, lane() ^ step);
    return bits;
  }

  static Mask active_lanes() { return lanes_with(nullptr); }

  static Mask lanes_with(void const* address) {
    return in_warp() ? Emulator::lanes_with(address) : 1;
  }

  static bool any_in_lockstep(bool vote) {
    if (lanes == 32 || !Emulator::in_kernel()) return vote;
    return Emulator::ballot(Emulator::lanes_with(nullptr), vote) != 0;
  }

  // ---- Memory. Other threads may run just before an atomic, and just after it.

  static constexpr bool has_narrow_team_atomics = lanes == 32;
  static constexpr bool lanes_drift = lanes == 32;
  static constexpr bool checks_indices = lanes != 32;

  template <Scope S>
  static void order_memory() {
    Emulator::in_kernel() ? Emulator::may_switch() : PortableTarget::order_memory<S>();
  }

  template <Scope S, class W>
  static W load_relaxed(W const* word) {
    Access const access(word);
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
  }

  template <class W>
  static void store_relaxed(W* word, W value) {
    Access const access(word);
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
  }

  template <Scope S>
  static uint32_t load_acquire(uint32_t const* word) {
    return load_relaxed<S>(word);
  }

  template <Scope S>
  static void store_release(uint32_t* word, uint32_t value) {
    store_relaxed(word, value);
  }

  template <Scope S, class W>
  static void exchange(W* word, W value) {
    store_relaxed(word, value);
  }

  template <Scope S, class W>
  static W compare_exchange(W* word, W expected, W desired) {
    Access const access(word);
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    return expected;
  }

  template <Scope S, class W>
  static W fetch_add(W* word, W amount) {
    Access const access(word);
    return __atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL);
  }

  static int64_t increment_ordered(int64_t* word) {
    return fetch_add<Scope::device>(word, int64_t{1});
  }

  static void raise_to(int64_t* word, int64_t value) {
    Access const access(word);
    PortableTarget::raise_to(word, value);
  }

  static void set_bits(int64_t* word, int64_t bits) {
    Access const access(word);
    PortableTarget::set_bits(word, bits);
  }

  template <class T>
  static void add_floating(T* word, T amount) {
    Access const access(word);
    PortableTarget::add_floating(word, amount);
  }

 private:
  using Access = Emulator::AtomicAccess;

  static bool in_warp() { return lanes > 1 && Emulator::in_kernel(); }

  static Emulator::Position const& here() {
    static constexpr Emulator::Position host{0, 0, 1, nullptr};
    return Emulator::in_kernel() ? *Emulator::position : host;
  }
};

using Target = EmulatedTarget;

}  // namespace Bellows::Impl
