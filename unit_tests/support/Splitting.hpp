// Making a call of few items split a map's updates as a huge one does, and seeing that it did.
#pragma once

#include <utility>

#include "Observe.hpp"

#define BELLOWS_SKIP_WITHOUT_WARPS() \
  if (Bellows::Impl::warp_lanes<Exec> == 1) GTEST_SKIP() << "only warps split a map's updates"

namespace BellowsTest {

// Its two teams keep few keys to themselves, and each log takes some 16,000 updates of 16 bytes.
struct Splitting : ScopedOverrides {
  static constexpr int64_t log_bytes = 1 << 18;

  explicit Splitting(int64_t cache_bytes) {
    card.cache_bytes = cache_bytes;
    (*this)->card = &card;
    (*this)->split_items = 0;
    (*this)->teams = 2;
    (*this)->stage_values = 64;
    (*this)->overflow_budget = log_bytes;
  }

  Bellows::Impl::Card card = Bellows::Impl::card_of(Exec());
};

inline constexpr char const* absorb_label = "subject::absorb parts";

// The number of rounds that left a log for the map "subject" to absorb.
inline int64_t logs(Action const& action) {
  int64_t count = 0;
  bool is_new_round = false;
  for (auto const& kernel : observe(action).kernels) {
    if (kernel.label.rfind("subject::", 0) != 0 && kernel.label.rfind("Bellows::", 0) != 0) {
      is_new_round = true;
    } else if (kernel.label.rfind(absorb_label, 0) == 0) {
      count += std::exchange(is_new_round, false);
    }
  }
  return count;
}

}  // namespace BellowsTest
