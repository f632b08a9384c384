// The one growth policy. A container says what it needs and expects, and this picks the capacity.
#ifndef BELLOWS_IMPL_GROWTH_HPP
#define BELLOWS_IMPL_GROWTH_HPP

#include <Bellows_Error.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>

#include <algorithm>

namespace Bellows::Impl {

struct Demand {
  Demand(int64_t present_capacity, int64_t needed_now)
      : capacity(present_capacity),
        needed(needed_now),
        reach(max_growth * static_cast<double>(needed_now)) {}

  int64_t capacity;
  int64_t needed;
  double expected = 0;         // in the end, with a margin
  double reach;                // the most that one growth may stake on that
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

// Calls resize(capacity) with the first of these that can be allocated: what is expected, the usual
// step, and a small one. Even that is geometric, since a growth by the bare need would make a fill
// quadratic when memory runs out.
template <class Resize>
void grow_to_meet(Demand const& demand, Resize const& resize) {
  // A goal beyond reach takes a further growth, which holds both blocks at once. So the block
  // before the last is kept as small as it can be.
  double const goal = demand.expected <= demand.reach
                          ? demand.expected
                          : std::min(demand.reach, stepping_margin * demand.expected / max_growth);
  auto const wanted = static_cast<int64_t>(goal);
  auto const capacity = static_cast<double>(demand.capacity);
  auto const step = static_cast<int64_t>(demand.factor * capacity);
  int64_t const least =
      max(demand.needed, min(step, static_cast<int64_t>(scarce_growth * capacity)));
  if (wanted > max(step, least) && try_resize(wanted, resize)) return;
  if (step > least && try_resize(step, resize)) return;
  resize(least);
}

}  // namespace Bellows::Impl

#endif
