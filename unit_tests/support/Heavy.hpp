// What makes a functor hard to launch on a GPU: many registers, and a large closure.
#pragma once

#include "Support.hpp"

namespace BellowsTest {

// A hash whose state is larger than the 255 registers of a CUDA thread. A kernel that calls it
// takes them all, unless launch bounds forbid that, and so cannot have more than 256 threads in a
// team. The host gets the same results.
struct Heavy {
  static constexpr int words = 272;
  int rounds = 2;  // The compiler does not know it, so it has to keep every word.

  KOKKOS_FORCEINLINE_FUNCTION int operator()(int64_t seed) const {
    Kokkos::Array<std::uint32_t, words> state;
    auto carry = static_cast<std::uint32_t>(seed);
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < words; ++k) state[k] = carry = carry * carry + 0x9e3779b9U + carry / 8;
    BELLOWS_IMPL_NO_UNROLL
    for (int round = 0; round < rounds; ++round) {
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < words; ++k) state[k] = carry = (state[k] ^ (carry >> 7U)) * 0x2545f491U;
    }
    return static_cast<int>(carry >> 12U);
  }
};

// A table that a functor carries by value.
template <int Bytes>
struct Ballast {
  static constexpr int size = Bytes / sizeof(int);
  Kokkos::Array<int, size> table{};

  Ballast() {
    for (int k = 0; k < size; ++k) table[k] = static_cast<int>(scramble_below(k, 1 << 20));
  }

  KOKKOS_FUNCTION int operator()(int64_t i) const { return table[i % size]; }
};

}  // namespace BellowsTest
