#include "Harness.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace Bench {
namespace {

// A short benchmark is noisy and cheap, so it gets further runs, within these limits.
constexpr double patience_seconds = 0.02;
constexpr int most_runs = 100;

MemoryWatch* active_watch = nullptr;

std::vector<void (*)(Catalogue&)>& suites() {
  static std::vector<void (*)(Catalogue&)> all;
  return all;
}

double seconds_of(Action const& body) {
  Exec const exec;
  exec.fence();
  auto const start = std::chrono::steady_clock::now();
  body();
  exec.fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Settings& settings() {
  static Settings current;
  return current;
}

std::int64_t scaled(int log2_items) {
  return std::int64_t{1} << std::max(0, log2_items + settings().size - full_size);
}

Cost measure(Action const& body, Action const& reset) {
  reset();
  body();
  std::vector<double> times;
  double total = 0;
  for (int run = 0; run < settings().runs || (total < patience_seconds && run < most_runs); ++run) {
    reset();
    times.push_back(seconds_of(body));
    total += times.back();
  }
  std::sort(times.begin(), times.end());
  return {(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2, {}};
}

Cost measure_once(Action const& body) { return {seconds_of(body), {}}; }

void check(bool holds, std::string const& claim) {
  if (!holds) throw std::runtime_error("wrong result: expected that " + claim);
}

MemoryWatch::MemoryWatch() : m_previous_hooks(Kokkos::Tools::Experimental::get_callbacks()) {
  active_watch = this;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle space, char const*, void const* block, std::uint64_t bytes) {
        if (std::string_view(space.name) != Space::name()) return;
        active_watch->m_live += active_watch->m_blocks[block] = static_cast<double>(bytes);
        active_watch->m_peak = std::max(active_watch->m_peak, active_watch->m_live);
      });
  Kokkos::Tools::Experimental::set_deallocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, char const*, void const* block, std::uint64_t) {
        if (auto const known = active_watch->m_blocks.extract(block)) {
          active_watch->m_live -= known.mapped();
        }
      });
}

MemoryWatch::~MemoryWatch() {
  Kokkos::Tools::Experimental::set_callbacks(m_previous_hooks);
  active_watch = nullptr;
}

void Catalogue::add_scaling(std::string const& operation,
                            std::function<Result(std::int64_t)> const& run) {
  for (int const factor : {1, 10}) {
    benchmarks["scaling/" + operation + "/x" + std::to_string(factor) + "/bellows"] = [=] {
      return run(factor * scaled(24));
    };
  }
}

Suite::Suite(void (*add_to)(Catalogue&)) noexcept { suites().push_back(add_to); }

Catalogue make_catalogue() {
  Catalogue catalogue;
  for (auto const add_to : suites()) add_to(catalogue);
  return catalogue;
}

}  // namespace Bench
