// A target is the kind of processor that code is being compiled for. This one lists every primitive
// that differs between targets, in a form that any can run. The others derive from it, and replace
// what they do better. Bellows_Backend.hpp and Bellows_Atomic.hpp say what the primitives mean.
#ifndef BELLOWS_IMPL_TARGET_PORTABLE_HPP
#define BELLOWS_IMPL_TARGET_PORTABLE_HPP

#include <impl/backend/Bellows_Spaces.hpp>

#include <atomic>
#include <thread>

namespace Bellows::Impl {

struct PortableTarget {
  // ---- Integers

  template <class W>
  KOKKOS_FUNCTION static int popcount(W x) {
    return sizeof(W) == 4 ? __builtin_popcount(static_cast<uint32_t>(x)) : __builtin_popcountll(x);
  }

  template <class W>
  KOKKOS_FUNCTION static int lowest_bit(W x) {
    return sizeof(W) == 4 ? __builtin_ctz(static_cast<uint32_t>(x)) : __builtin_ctzll(x);
  }

  template <class W>
  KOKKOS_FUNCTION static int highest_bit(W x) {
    return sizeof(W) == 4 ? 31 - __builtin_clz(static_cast<uint32_t>(x)) : 63 - __builtin_clzll(x);
  }

  KOKKOS_FUNCTION static uint64_t multiply_high(uint64_t a, uint64_t b) {
    uint64_t high = 0;
    BELLOWS_IMPL_ON_HOST((high = static_cast<uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);))
    BELLOWS_IMPL_ON_DEVICE((high = multiply_high_by_halves(a, b);))
    return high;
  }

  // ---- Threads

  KOKKOS_FUNCTION static void abort_kernel(char const* message) { Kokkos::abort(message); }

  KOKKOS_FUNCTION static void pause() { BELLOWS_IMPL_ON_HOST((std::this_thread::yield();)) }

  KOKKOS_FUNCTION static uint32_t worker_hint() {
    uint32_t hint = 0;
    BELLOWS_IMPL_ON_HOST((static std::atomic<uint32_t> threads{1};
                          thread_local uint32_t const mine = threads++; hint = mine;))
    return hint;
  }

  // Which of how many callers of a team's functor this is, among those with its team rank.
  KOKKOS_FUNCTION static uint32_t vector_lane() { return 0; }
  KOKKOS_FUNCTION static uint32_t vector_length() { return 1; }

  // ---- Warps. All the lanes that a mask names make the call together.

  static constexpr int lanes = 1;
  // Whether the compiler unrolls a loop of warp primitives that has a `break`. AMD's does not.
  static constexpr bool unrolls_despite_break = false;

  KOKKOS_FUNCTION static int lane() { return 0; }
  KOKKOS_FUNCTION static void sync_warp() {}
  KOKKOS_FUNCTION static uint32_t ballot(uint64_t /*mask*/, bool vote) { return vote; }

  // The `word` of lane `from`, modulo the number of lanes.
  KOKKOS_FUNCTION static uint32_t shuffle(uint64_t /*mask*/, uint32_t word, int /*from*/) {
    return word;
  }

  // Whether the target has `inclusive_sum(uint32_t)`, and does it faster than by shuffles.
  static constexpr bool has_inclusive_sum = false;

  // Whether it has `match_two_bits(among, value, bit)`, those lanes `among` whose value agrees with
  // this one's in that bit and the next, and does it faster than by ballots.
  static constexpr bool has_match_two_bits = false;

  // Whether it has `mark(lane)`, a mask of the lanes that any lane names, and does it faster than
  // by shuffles.
  static constexpr bool has_mark = false;

  // Calls f(), which has atomics, from within a loop. If the call is `rare`, those atomics do not
  // slow the loop's other turns down.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION static void run_in_loop(bool /*rare*/, F const& f) {
    f();
  }

  // The next four are for divergent code, and involve the lanes that happen to be here together.
  KOKKOS_FUNCTION static uint32_t active_lanes() { return 1; }
  KOKKOS_FUNCTION static uint32_t lanes_with(void const* /*address*/) { return 1; }
  KOKKOS_FUNCTION static bool any_in_lockstep(bool vote) { return vote; }
  KOKKOS_FUNCTION static void reconverge() {}

  // ---- Memory. On a CPU, a team of the library's is a single thread, which needs no atomics.

  // Whether a team's memory has atomics in hardware for words of 4 bytes only.
  static constexpr bool has_narrow_team_atomics = false;

  KOKKOS_FUNCTION static void prefetch_bytes(void const* /*begin*/, void const* /*end*/) {}

  KOKKOS_FORCEINLINE_FUNCTION static void prefetch_to_update([[maybe_unused]] void const* address) {
    BELLOWS_IMPL_ON_HOST((__builtin_prefetch(address, 1);))
  }

  template <Scope S>
  KOKKOS_FUNCTION static void order_memory() {
    if constexpr (S == Scope::device) {
      Kokkos::memory_fence();
    } else {
      BELLOWS_IMPL_ON_DEVICE((Kokkos::memory_fence();))
    }
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W load_relaxed(W const* word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
  }

  // Whether a loop with an atomic load in it lets the lanes of a warp drift apart.
  static constexpr bool lanes_drift = false;

  // Whether an index into the user's own array is checked, so that a wrong one gets a message.
  static constexpr bool checks_indices = true;

  template <class W>
  KOKKOS_FUNCTION static void store_relaxed(W* word, W value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
  }

  template <Scope S>
  KOKKOS_FUNCTION static uint32_t load_acquire(uint32_t const* word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
  }

  template <Scope S>
  KOKKOS_FUNCTION static void store_release(uint32_t* word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static void exchange(W* word, W value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W compare_exchange(W* word, W expected, W desired) {
    if (S == Scope::team && on_host()) {
      W const held = *word;
      if (held == expected) *word = desired;
      return held;
    }
    return Kokkos::atomic_compare_exchange(word, expected, desired);
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W fetch_add(W* word, W amount) {
    if (S == Scope::team && on_host()) {
      W const held = *word;
      *word += amount;
      return held;
    }
    return Kokkos::atomic_fetch_add(word, amount);
  }

  KOKKOS_FUNCTION static int64_t increment_ordered(int64_t* word) {
    Kokkos::memory_fence();
    int64_t const held = Kokkos::atomic_fetch_add(word, int64_t{1});
    Kokkos::memory_fence();
    return held;
  }

  KOKKOS_FUNCTION static void raise_to(int64_t* word, int64_t value) {
    Kokkos::atomic_fetch_max(word, value);
  }

  KOKKOS_FUNCTION static void set_bits(int64_t* word, int64_t bits) {
    Kokkos::atomic_fetch_or(word, bits);
  }

  template <class T>
  KOKKOS_FUNCTION static void add_floating(T* word, T amount) {
    Kokkos::atomic_add(word, amount);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool on_host() {
    bool host = false;
    BELLOWS_IMPL_ON_HOST((host = true;))
    return host;
  }
};

}  // namespace Bellows::Impl

#endif
