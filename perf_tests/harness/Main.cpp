#include "Harness.hpp"

#include <benchmark/benchmark.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string_view>
#include <vector>

namespace Bench {

extern char const* const commit;  // generated at build time

namespace {

constexpr int smallest_size = 12;

void print_help() {
  std::cout << "Usage: bellows_benchmarks [--sweep] [--size=N] [--runs=N] [options below]\n"
               "  --sweep   run the sweep and the scaling runs in place of the default set\n"
               "  --size=N  selection reads 2^N items, and the rest scales with it\n"
               "            (12 to 28; by default 28 on a GPU and 22 on a host)\n"
               "  --runs=N  take each median over at least N runs (by default 3)\n"
               "Under mpirun or srun, --benchmark_out=NAME.json writes NAME.rankR.json.\n\n";
  benchmark::PrintDefaultHelp();
}

std::optional<std::string> after(std::string_view prefix, std::string_view text) {
  if (text.substr(0, prefix.size()) != prefix) return std::nullopt;
  return std::string(text.substr(prefix.size()));
}

int parse_number(std::string const& option, std::string const& text, int least, int most) {
  int value = 0;
  auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end != '\0' || value < least || value > most) {
    throw std::invalid_argument(option + " needs a whole number from " + std::to_string(least) +
                                " to " + std::to_string(most) + ", not '" + text + "'");
  }
  return value;
}

// Slurm's variable comes last: mpirun's ranks inherit it from the batch script.
std::optional<std::string> launcher_rank() {
  for (char const* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (char const* rank = std::getenv(name)) return rank;
  }
  return std::nullopt;
}

std::string file_of_rank(std::filesystem::path path, std::string const& rank) {
  return path.replace_extension(".rank" + rank + path.extension().string()).string();
}

struct CommandLine {
  bool sweep = false;
  std::vector<std::string> for_google_benchmark;
};

CommandLine parse(std::vector<std::string> const& arguments) {
  CommandLine line;
  std::optional<std::string> out;
  for (auto const& argument : arguments) {
    if (argument == "--sweep") {
      line.sweep = true;
    } else if (auto const size = after("--size=", argument)) {
      settings().size = parse_number("--size", *size, smallest_size, full_size);
    } else if (auto const runs = after("--runs=", argument)) {
      settings().runs = parse_number("--runs", *runs, 1, 1000);
    } else if (auto const path = after("--benchmark_out=", argument)) {
      out = path;
    } else if (!after("--kokkos-", argument)) {
      line.for_google_benchmark.push_back(argument);
    }
  }
  if (auto const rank = launcher_rank()) {
    out = file_of_rank(out.value_or("bellows_benchmarks.json"), *rank);
  }
  if (out) line.for_google_benchmark.push_back("--benchmark_out=" + *out);
  return line;
}

void describe_run(Catalogue const& catalogue) {
  Description description = describe_device();
  description.insert({{"backend", Exec::name()},
                      {"commit", commit},
                      {"compiler", BENCH_COMPILER},
                      {"bellows", BENCH_BELLOWS_VERSION},
                      {"kokkos", kokkos_version()},
                      {"rank", launcher_rank().value_or("0")},
                      {"size", std::to_string(settings().size)}});
  for (auto const& [name, reason] : catalogue.left_out) description["left_out:" + name] = reason;
  for (auto const& [key, value] : description) benchmark::AddCustomContext(key, value);
}

void record(Result const& result, benchmark::State& state) {
  auto const bytes = static_cast<double>(result.bytes);
  state.SetIterationTime(result.cost.seconds);
  state.counters["items"] = static_cast<double>(result.items);
  state.counters["bytes"] = bytes;
  state.counters["bandwidth_share"] = bytes / result.cost.seconds / memory_bandwidth();
  for (auto const& [name, value] : result.cost.counters) state.counters[name] = value;
}

// Google Benchmark sees one iteration, whose time is the median that the benchmark took itself.
// Its own repetitions would make and check the input again for every sample.
void enrol(std::string const& name, std::function<Result()> const& run, int& failures) {
  auto const body = [&run, &failures](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        record(run(), state);
      } catch (std::exception const& error) {
        state.SkipWithError(error.what());
        ++failures;
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

void run_catalogue(bool sweep) {
  Catalogue const catalogue = make_catalogue();
  describe_run(catalogue);
  int failures = 0;
  for (auto const& [name, run] : catalogue.benchmarks) {
    if (sweep == (after("sweep/", name) || after("scaling/", name))) enrol(name, run, failures);
  }
  std::size_t const matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (matched == 0) throw std::invalid_argument("no benchmark matches the filter");
  if (failures > 0) throw std::runtime_error(std::to_string(failures) + " benchmarks failed");
}

int run_program(int argc, char** argv) {
  CommandLine line = parse({argv, argv + argc});
  std::vector<char*> rest;
  for (auto& argument : line.for_google_benchmark) rest.push_back(argument.data());
  int count = static_cast<int>(rest.size());
  rest.push_back(nullptr);
  benchmark::Initialize(&count, rest.data(), print_help);
  if (benchmark::ReportUnrecognizedArguments(count, rest.data())) return EXIT_FAILURE;

  // Kokkos gives each rank on a node its own GPU, by the launcher's local rank.
  Kokkos::ScopeGuard const kokkos(argc, argv);
  prepare_device();
  run_catalogue(line.sweep);
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace Bench

int main(int argc, char** argv) {
  try {
    return Bench::run_program(argc, argv);
  } catch (std::exception const& error) {
    std::cerr << "bellows_benchmarks: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
