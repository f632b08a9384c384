// Making a small map split its updates as a huge one does, and seeing that it did.
#pragma once

#include "Observe.hpp"

namespace BellowsTest {

// Its few teams keep few keys to themselves, and so have buffers of some length.
struct SmallCache : ScopedOverrides {
  explicit SmallCache(int64_t split_bytes) {
    (*this)->split_bytes = split_bytes;
    (*this)->teams = 2;
    (*this)->stage_values = 8;
  }
};

inline constexpr char const* absorb_label = "subject::absorb parts";

inline int64_t absorptions(Action const& action) {
  auto const kernels = observe(action).kernels;
  return std::count_if(kernels.begin(), kernels.end(),
                       [](auto const& kernel) { return kernel.label == absorb_label; });
}

}  // namespace BellowsTest
