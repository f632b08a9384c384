// A key for tests of how far a map searches.
#pragma once

#include "Support.hpp"

namespace BellowsTest {

// A key that is its own hash, and counts how often the map compares it.
struct Counted {
  int64_t id;
  int64_t* comparisons;
};

struct CountedTraits {
  static KOKKOS_FUNCTION std::uint64_t hash(Counted const& key) { return key.id; }
  static KOKKOS_FUNCTION bool equal(Counted const& a, Counted const& b) {
    Kokkos::atomic_add(a.comparisons, int64_t{1});
    return a.id == b.id;
  }
};

}  // namespace BellowsTest
