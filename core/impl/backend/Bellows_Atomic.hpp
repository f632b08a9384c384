// Atomics on aligned words of 4 or 8 bytes, with the ordering that Kokkos's own lack.
#ifndef BELLOWS_IMPL_ATOMIC_HPP
#define BELLOWS_IMPL_ATOMIC_HPP

#include <impl/backend/Bellows_Backend.hpp>

namespace Bellows::Impl {

// A fence that is both a release and an acquire.
template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION void order_memory() {
  Target::order_memory<S>();
}

template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W load_relaxed(W const* word) {
  return Target::load_relaxed<S>(word);
}

// May miss what other teams write while the kernel runs. On CUDA it is a plain load: the compiler
// takes a loop with any other kind for a wait, and lets the lanes of its warp drift apart.
template <Scope S, class W>
KOKKOS_INLINE_FUNCTION W load_cached(W const* word) {
  if constexpr (S == Scope::device && Target::lanes_drift) {
    return *word;
  } else {
    return load_relaxed<S>(word);
  }
}

template <class W>
KOKKOS_INLINE_FUNCTION void store_relaxed(W* word, W value) {
  Target::store_relaxed(word, value);
}

template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION uint32_t load_acquire(uint32_t const* word) {
  return Target::load_acquire<S>(word);
}

template <Scope S = Scope::device>
KOKKOS_INLINE_FUNCTION void store_release(uint32_t* word, uint32_t value) {
  Target::store_release<S>(word, value);
}

// Returns what the word held, which is `expected` if it was replaced.
template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W compare_exchange(W* word, W expected, W desired) {
  return Target::compare_exchange<S>(word, expected, desired);
}

template <Scope S = Scope::device, class W>
KOKKOS_INLINE_FUNCTION W fetch_add(W* word, std::common_type_t<W> amount) {
  return Target::fetch_add<S>(word, amount);
}

KOKKOS_INLINE_FUNCTION void raise_to(int64_t* word, int64_t value) {
  Target::raise_to(word, value);
}

KOKKOS_INLINE_FUNCTION void set_bits(int64_t* word, int64_t bits) { Target::set_bits(word, bits); }

KOKKOS_INLINE_FUNCTION void add_floating(float* word, float amount) {
  Target::add_floating(word, amount);
}
KOKKOS_INLINE_FUNCTION void add_floating(double* word, double amount) {
  Target::add_floating(word, amount);
}

// Adds one, as both a release and an acquire. Returns what the word held.
KOKKOS_INLINE_FUNCTION int64_t increment_ordered(int64_t* word) {
  return Target::increment_ordered(word);
}

template <Scope S, class W>
KOKKOS_INLINE_FUNCTION void exchange(W* word, W value) {
  Target::exchange<S>(word, value);
}

// Whether atomics in this scope are best done 4 bytes at a time.
template <Scope S>
inline constexpr bool has_narrow_atomics = (S == Scope::team && Target::has_narrow_team_atomics);

// Writes what a state word guards, and perhaps the padding that fills its last 4 bytes. The
// racecheck of compute-sanitizer knows no locks, and would report plain stores to shared memory.
template <Scope S, class T>
KOKKOS_INLINE_FUNCTION void store_guarded(T* to, T const& value) {
  if constexpr (has_narrow_atomics<S>) {
    constexpr int size = (sizeof(T) + 3) / 4;
    auto const words = from_bytes<Kokkos::Array<uint32_t, size>>(value);
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < size; ++k) exchange<S>(reinterpret_cast<uint32_t*>(to) + k, words[k]);
  } else {
    assign(*to, value);
  }
}

// Adds to a word that nobody reads until all have added.
template <Scope S, class W>
KOKKOS_INLINE_FUNCTION void add(W* word, W amount) {
  if constexpr (has_narrow_atomics<S> && sizeof(W) == 8) {
    auto* const halves = reinterpret_cast<uint32_t*>(word);
    auto const low = static_cast<uint32_t>(amount);
    bool const carry = fetch_add<S>(halves, low) > ~low;
    uint32_t const high = static_cast<uint32_t>(amount >> 32) + carry;
    if (high != 0) fetch_add<S>(halves + 1, high);
  } else {
    fetch_add<S>(word, amount);
  }
}

// *target = f(*target), without a lock. A minimum or maximum soon stops changing, and then this
// only reads.
template <Scope S, class T, class F>
KOKKOS_INLINE_FUNCTION void update_word(T* target, F const& f) {
  auto* const word = reinterpret_cast<Word<T>*>(target);
  for (Word<T> seen = load_relaxed<S>(word);;) {
    T const updated = f(from_bytes<T>(seen));
    auto const wanted = from_bytes<Word<T>>(updated);
    if (wanted == seen) break;
    Word<T> const found = compare_exchange<S>(word, seen, wanted);
    if (found == seen) break;
    seen = found;
  }
}

// Runs `f` while `word` is `held`, once it has been `free`. A holder waits for nothing but `f`, and
// releases the lock in the turn in which it took it, so no lane waits for one in lockstep with it.
template <Scope S, class F>
KOKKOS_INLINE_FUNCTION void with_lock(uint32_t* word, uint32_t free, uint32_t held, F const& f) {
  for (bool done = false; any_in_lockstep(!done);) {
    if (done) continue;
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
