// Measurements of Bellows that add an untimed run to find its peak memory.
#pragma once

#include "Harness.hpp"

#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>

namespace Bench {

// The peak counts all that the body allocates when the cache starts empty.
inline Cost measure_with_memory(
    Action const& body, Action const& reset = [] {}) {
  Cost cost = measure(body, reset);
  reset();
  Bellows::release_cache();
  MemoryWatch const watch;
  body();
  cost.counters["peak_bytes"] = watch.peak_bytes();
  return cost;
}

template <class Container>
Cost measure_growth(Container& container, Action const& fill) {
  Exec const exec;
  auto const drop = [&] { container = Container(exec, "growing"); };
  Cost cost = measure(fill, drop);

  container = Container();
  Bellows::release_cache();
  MemoryWatch const watch;
  drop();
  fill();
  cost.counters["peak_bytes"] = watch.peak_bytes();
  container.shrink_to_fit(exec);
  Bellows::release_cache();
  cost.counters["shrunk_bytes"] = watch.live_bytes();
  cost.counters["overflow_budget"] =
      static_cast<double>(Bellows::Impl::OutputTuning<Exec>::overflow_budget);
  return cost;
}

enum class Capacity { reused, from_zero };

// Times `fill`, with the clearing or the growth that it needs, and leaves the container filled.
template <class Container>
Cost measure_filling(Container& container, Capacity capacity, Action const& fill) {
  if (capacity == Capacity::from_zero) return measure_growth(container, fill);
  Exec const exec;
  return measure([&] {
    container.clear(exec);
    fill();
  });
}

}  // namespace Bench
