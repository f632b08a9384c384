// What a benchmark is, and how it is timed, checked and named.
#pragma once

#include "Backend.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace Bench {

// ---- Sizes

inline constexpr int full_size = 28;

struct Settings {
  int size = on_host ? 22 : full_size;  // log2 of the number of items that selection reads
  int runs = 3;                         // the fewest timed runs behind a median
};

Settings& settings();

// 2^log2_items at full size, and proportionally fewer (but at least one) under a smaller --size.
std::int64_t scaled(int log2_items);

// ---- Measuring

using Action = std::function<void()>;

struct Cost {
  double seconds;
  std::map<std::string, double> counters;
};

struct Result {
  Cost cost;
  std::int64_t items;
  std::int64_t bytes;  // what any implementation must read and write
};

// The median of several runs after a warm-up. `reset` runs before each, off the clock.
Cost measure(
    Action const& body, Action const& reset = [] {});

// One run with no warm-up, for a baseline that takes seconds.
Cost measure_once(Action const& body);

// Fails the benchmark, and with it the program's exit code, unless the claim holds.
void check(bool holds, std::string const& claim);

// Bytes per second: the better of a read and a copy, measured at the first call.
double memory_bandwidth();

// Follows the allocations in Space made during its lifetime. Kokkos Tools hooks slow Kokkos down,
// so nothing is timed meanwhile.
class MemoryWatch {
 public:
  MemoryWatch();
  MemoryWatch(MemoryWatch const&) = delete;
  MemoryWatch& operator=(MemoryWatch const&) = delete;
  ~MemoryWatch();

  double live_bytes() const { return m_live; }
  double peak_bytes() const { return m_peak; }

 private:
  Kokkos::Tools::Experimental::EventSet m_previous_hooks;
  std::map<void const*, double> m_blocks;
  double m_live = 0;
  double m_peak = 0;
};

// ---- Naming: operation/input/implementation

template <class Input>
using Named = std::map<std::string, Input>;

struct Catalogue {
  std::map<std::string, std::function<Result()>> benchmarks;
  std::map<std::string, std::string> left_out;  // what this build cannot run, and why

  template <class... Parameters, class... Arguments>
  void add(std::string const& name, Result (*benchmark)(Parameters...), Arguments... arguments) {
    benchmarks[name] = [=] { return benchmark(arguments...); };
  }

  template <class Input>
  void add_each(std::string const& operation, Named<Input> const& inputs,
                std::string const& implementation, Result (*benchmark)(Input)) {
    for (auto const& [name, input] : inputs) {
      add(operation + "/" + name + "/" + implementation, benchmark, input);
    }
  }

  // Runs the benchmark on 2^24 items and on ten times as many.
  void add_scaling(std::string const& operation, std::function<Result(std::int64_t)> const& run);
};

// A file's static Suite has its benchmarks added once the settings are known.
struct Suite {
  explicit Suite(void (*add_to)(Catalogue&)) noexcept;
};

Catalogue make_catalogue();

}  // namespace Bench
