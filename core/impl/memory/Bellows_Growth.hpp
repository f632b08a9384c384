// The one growth policy. A container says what it needs and expects, and this picks the capacity.
#ifndef BELLOWS_IMPL_GROWTH_HPP
#define BELLOWS_IMPL_GROWTH_HPP

#include <Bellows_Error.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>

#include <algorithm>

namespace Bellows::Impl {

struct Demand {
  Demand(int64_t present_capacity, int64_t needed_now, double largest_factor = max_growth)
      : capacity(present_capacity),
        needed(needed_now),
        reach(largest_factor * static_cast<double>(needed_now)),
        most_factor(largest_factor) {}

  int64_t capacity;
  int64_t needed;
  double expected = 0;         // in the end, with a margin
  double reach;                // the most that one growth may stake on that
  double most_factor;          // the same, as a factor, for the growths that follow
  double factor = min_growth;  // the least that the capacity should grow by
};

// For a size that is known in full, with a margin for a loop whose totals wander.
inline Demand roomy_demand(int64_t capacity, int64_t needed) {
  Demand demand(capacity, needed);
  demand.expected = growth_margin * static_cast<double>(needed);
  return demand;
}

// False if resize(capacity) cannot allocate.
template <class Resize>
bool try_resize(int64_t capacity, Resize const& resize) {
  try {
    resize(capacity);
    return true;
  } catch (Error const&) {
    return false;
  }
}

// Calls resize(capacity) with the first of these that can be allocated: what is expected, a
// geometric step, and what is needed.
template <class Resize>
void grow_to_meet(Demand const& demand, Resize const& resize) {
  // A goal beyond reach takes a further growth, which holds both blocks at once. So the block
  // before the last is kept as small as it can be.
  double const goal =
      demand.expected <= demand.reach
          ? demand.expected
          : std::min(demand.reach, stepping_margin * demand.expected / demand.most_factor);
  auto const wanted = static_cast<int64_t>(goal);
  auto const step = static_cast<int64_t>(demand.factor * static_cast<double>(demand.capacity));
  if (wanted > max(step, demand.needed) && try_resize(wanted, resize)) return;
  if (step > demand.needed && try_resize(step, resize)) return;
  resize(demand.needed);
}

}  // namespace Bellows::Impl

#endif
