// Watching the library from outside: what Kokkos Tools sees, and what a failed allocation leaves.
#pragma once

#include "Support.hpp"

namespace BellowsTest {

using Action = std::function<void()>;

// What Kokkos Tools saw of the library while an action ran. The tests' own kernels and
// allocations, and the fences that Kokkos adds for tools or around allocation, are left out.
struct Observed {
  struct Event {
    std::string label;
    std::uint32_t device_id;
  };
  std::vector<Event> kernels;
  std::vector<Event> fences;
  std::vector<std::string> unawaited;  // the kernels after the last fence
  std::vector<std::string> allocations;
  int empty_allocations = 0;  // of no bytes, by Kokkos itself
  int64_t peak_bytes = 0;
  int64_t live_bytes = 0;  // allocated by the action and not freed
};
Observed observe(Action const& action);

// The same, starting from an empty cache, so that every block the action needs is counted.
Observed observe_cold(Action const& action);

// After a warm-up, `step` allocates nothing.
testing::AssertionResult allocates_nothing_once_warm(Action const& step);

// After a warm-up, `step` makes the host wait exactly `count` times.
testing::AssertionResult waits(int count, Action const& step);

// Whether the cache fences all instances before it gives `action` a block.
bool waits_for_other_instances(Action const& action);

// Given a private instance, `action` runs its kernels and fences there and nowhere else, and each
// of its kernels, fences and allocations has a label that names Bellows, Kokkos or `label`.
testing::AssertionResult stays_on_its_instance(std::string const& label,
                                               std::function<void(Exec const&)> const& action);

// Runs an operation while allocations fail. True if it finished, false if it threw Bellows::Error.
using Attempt = std::function<bool(Action const&)>;

// Runs `scenario` again and again, making each allocation of its attempt fail in turn: once, which
// the library must survive, then twice, then for good. Nothing may leak.
void for_each_allocation_failure(std::function<void(Attempt const&)> const& scenario);

}  // namespace BellowsTest
