// Inputs for the tests of selection.
#pragma once

#include "Support.hpp"

namespace BellowsTest {

using Mask = std::vector<int>;

inline Mask random_mask(int64_t n, int per_thousand, int64_t seed) {
  Mask mask = random_ints(n, 1000, seed);
  for (int& flag : mask) flag = flag < per_thousand ? 1 : 0;
  return mask;
}

// Positions, counted from `begin`, of the flags that are set (or, if not `wanted`, clear).
inline std::vector<int64_t> positions(Mask const& mask, int64_t begin = 0, bool wanted = true) {
  std::vector<int64_t> found;
  for (int64_t i = 0; i < length(mask); ++i) {
    if ((mask[i] != 0) == wanted) found.push_back(begin + i);
  }
  return found;
}

// Masks of every boundary size and density, scattered and clustered, under every tuning.
inline void for_each_mask(std::function<void(Mask const&)> const& test) {
  auto const run = [&](std::string const& kind, Mask const& mask) {
    SCOPED_TRACE(std::to_string(mask.size()) + " items, " + kind);
    if (!testing::Test::HasFailure()) test(mask);
  };
  for_each_tuning([&] {
    for (int64_t const n : boundary_sizes()) {
      for (int const per_thousand : sample({59, 1000})) {
        run(std::to_string(per_thousand) + " per thousand", random_mask(n, per_thousand, n));
      }
    }
    int64_t const n = sized(100003, 9001);
    for (int const per_thousand : sample({0, 1, 500, 999})) {
      run(std::to_string(per_thousand) + " per thousand", random_mask(n, per_thousand, 1));
    }
    Mask const ends = tabulate(n, [&](int64_t i) { return i == 0 || i == n - 1 ? 1 : 0; });
    Mask const runs = tabulate(n, [](int64_t i) { return i / 4100 % 3 == 1 ? 1 : 0; });
    for (auto const& [kind, mask] :
         sample({std::pair("the ends", ends), std::pair("long runs", runs)}))
      run(kind, mask);
  });
}

}  // namespace BellowsTest
