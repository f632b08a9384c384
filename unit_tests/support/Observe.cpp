#include "Observe.hpp"

#include <Bellows_Temporary.hpp>

#include <limits>
#include <map>
#include <new>

namespace BellowsTest {
namespace {

namespace Tools = Kokkos::Tools::Experimental;

bool contains(std::string const& text, std::string const& word) {
  return text.find(word) != std::string::npos;
}

bool is_kokkos_housekeeping(std::string const& fence) {
  return contains(fence, "Kokkos Profile Tool Fence") || contains(fence, "before free") ||
         contains(fence, "async free") || contains(fence, "async malloc") ||
         contains(fence, "before deallocate") || contains(fence, "copying header");
}

// Receives Kokkos's callbacks, which carry no context, for as long as it lives.
class Recorder {
 public:
  Recorder() { connect(this); }
  Recorder(Recorder const&) = delete;
  Recorder& operator=(Recorder const&) = delete;
  ~Recorder() { connect(nullptr); }

  Observed const& observed() const { return observed_; }

 private:
  static void connect(Recorder* recorder) {
    bool const on = recorder != nullptr;
    current = recorder;
    Tools::set_begin_parallel_for_callback(on ? on_kernel : nullptr);
    Tools::set_begin_parallel_reduce_callback(on ? on_kernel : nullptr);
    Tools::set_begin_parallel_scan_callback(on ? on_kernel : nullptr);
    Tools::set_begin_fence_callback(on ? on_fence : nullptr);
    Tools::set_allocate_data_callback(on ? on_allocate : nullptr);
    Tools::set_deallocate_data_callback(on ? on_free : nullptr);
  }

  static void on_kernel(char const* label, std::uint32_t device_id, std::uint64_t* /*handle*/) {
    if (std::string(label) == own_label || std::string(label) == "Bellows::prepare") return;
    current->observed_.kernels.push_back({label, device_id});
    current->observed_.unawaited.emplace_back(label);
  }

  static void on_fence(char const* label, std::uint32_t device_id, std::uint64_t* /*handle*/) {
    if (std::string(label) == own_label || is_kokkos_housekeeping(label)) return;
    current->observed_.fences.push_back({label, device_id});
    current->observed_.unawaited.clear();
  }

  static void on_allocate(Kokkos::Tools::SpaceHandle /*space*/, char const* label,
                          void const* address, std::uint64_t bytes) {
    std::string const name = label;
    Observed& observed = current->observed_;
    bool const from_kokkos = name.rfind("Kokkos::", 0) == 0;
    if (from_kokkos && bytes == 0) ++observed.empty_allocations;
    if (from_kokkos || name == own_label) return;
    observed.allocations.push_back(name);
    observed.live_bytes += current->blocks_[address] = static_cast<int64_t>(bytes);
    observed.peak_bytes = std::max(observed.peak_bytes, observed.live_bytes);
  }

  static void on_free(Kokkos::Tools::SpaceHandle /*space*/, char const* /*label*/,
                      void const* address, std::uint64_t /*bytes*/) {
    auto const block = current->blocks_.extract(address);
    if (block) current->observed_.live_bytes -= block.mapped();
  }

  static inline Recorder* current = nullptr;
  Observed observed_;
  std::map<void const*, int64_t> blocks_;
};

Observed observe_warm(Action const& step) {
  step();
  step();
  return observe(step);
}

// Refuses `count` allocations, starting with the `first`.
struct Outage {
  int64_t first;
  int64_t count;
  int64_t seen = 0;
  bool threw = false;

  bool attempt(Action const& operation) {
    Bellows::release_cache();
    ScopedOverrides const overrides;
    overrides->before_allocation = [this](std::string const& /*label*/, int64_t /*bytes*/) {
      int64_t const position = seen++ - first;
      if (position >= 0 && position < count) throw std::bad_alloc();
    };
    threw = throws_error(operation);
    return !threw;
  }
};

Outage run_with(Outage outage, std::function<void(Attempt const&)> const& scenario) {
  SCOPED_TRACE(std::to_string(outage.count) + " allocations fail from number " +
               std::to_string(outage.first));
  Observed const observed = observe_cold([&] {
    scenario([&](Action const& operation) { return outage.attempt(operation); });
    Bellows::release_cache();
  });
  EXPECT_EQ(observed.live_bytes, 0) << "leaked";
  return outage;
}

}  // namespace

Observed observe(Action const& action) {
  Recorder const recorder;
  action();
  return recorder.observed();
}

Observed observe_cold(Action const& action) {
  Bellows::release_cache();
  return observe(action);
}

testing::AssertionResult allocates_nothing_once_warm(Action const& step) {
  auto const allocations = observe_warm(step).allocations;
  if (allocations.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "allocated " << testing::PrintToString(allocations);
}

testing::AssertionResult waits(int count, Action const& step) {
  std::vector<std::string> labels;
  for (auto const& fence : observe_warm(step).fences) labels.push_back(fence.label);
  if (length(labels) == count) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the fences were " << testing::PrintToString(labels);
}

bool waits_for_other_instances(Action const& action) {
  auto const fences = observe(action).fences;
  return std::any_of(fences.begin(), fences.end(),
                     [](auto const& fence) { return contains(fence.label, "another instance"); });
}

testing::AssertionResult stays_on_its_instance(std::string const& label,
                                               std::function<void(Exec const&)> const& action) {
  Exec const exec = new_instance();
  Observed const observed = observe_cold([&] { action(exec); });
  std::string faults;
  auto const check_label = [&](std::string const& name) {
    bool const from_kokkos =
        contains(name, "Kokkos::") && !contains(name, "Unnamed") && !contains(name, "[]");
    if (!from_kokkos && !contains(name, "Bellows") && !contains(name, label))
      faults += "\n  unlabelled: " + name;
  };
  for (auto const* events : {&observed.kernels, &observed.fences}) {
    for (auto const& event : *events) {
      check_label(event.label);
      if (event.device_id != Tools::device_id(exec)) faults += "\n  elsewhere: " + event.label;
    }
  }
  for (auto const& name : observed.allocations) check_label(name);
  if (observed.kernels.empty() && observed.allocations.empty()) faults += "\n  nothing was seen";
  return faults.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << faults;
}

void for_each_allocation_failure(std::function<void(Attempt const&)> const& scenario) {
  constexpr int64_t for_good = std::numeric_limits<int64_t>::max();
  bool ever_threw = false;
  bool past_the_last = false;
  for (int64_t first = 0; !past_the_last && !testing::Test::HasFailure(); ++first) {
    // A long operation repeats its allocations in round after round, so a sample of those will do.
    for (int64_t const count : sample<int64_t>({1, 2, for_good}, first < 4 ? 1 : 4)) {
      Outage const outage = run_with({first, count}, scenario);
      EXPECT_FALSE(count == 1 && outage.threw) << "allocation " << first << " was not tried again";
      ever_threw |= outage.threw;
      past_the_last = outage.seen <= first;
      if (past_the_last) break;
    }
  }
  EXPECT_TRUE(ever_threw) << "the operation never ran out of memory";
}

}  // namespace BellowsTest
