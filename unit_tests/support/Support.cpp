#include "Support.hpp"

#include <unistd.h>

#include <Bellows_FixedOverflow.hpp>
#include <impl/backend/Bellows_Version.hpp>

#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>

namespace BellowsTest {
namespace {

using Bellows::Impl::Overrides;

struct Tuning {
  char const* name;
  void (*apply)(Overrides&);
};

void small_tiles(Overrides& overrides) {
  overrides.tile_items = 13;
  overrides.queues = Bellows::Impl::max_queues;
  overrides.look_back_polls = 0;
}

void small_buffers(Overrides& overrides) {
  overrides.stage_values = 8;
  overrides.overflow_budget = 256;
}

constexpr std::array<Tuning, 4> tunings{{
    {"the library's tuning", [](Overrides&) {}},
    {"small tiles", small_tiles},
    {"small buffers", small_buffers},
    {"small tiles and buffers, three teams, all scratch spilled",
     [](Overrides& overrides) {
       small_tiles(overrides);
       small_buffers(overrides);
       overrides.teams = 3;
       overrides.on_chip_bytes = 0;
       overrides.spill_budget = 1;
     }},
}};

// Where the next sample starts.
int64_t sample_shift = 0;

void run_tuned(Tuning const& tuning, std::function<void()> const& test) {
  SCOPED_TRACE(tuning.name);
  ScopedOverrides const restore;
  tuning.apply(Bellows::Impl::overrides());
  test();
}

template <class ToSpace, class FromSpace>
void copy_bytes(Exec const& exec, void* to, void const* from, std::size_t bytes) {
  Bellows::Impl::fence(exec, own_label);
  if (bytes == 0) return;
  if constexpr (std::is_same_v<ToSpace, FromSpace>) {
    std::memcpy(to, from, bytes);
  } else {
    Kokkos::deep_copy(exec, Kokkos::View<char*, ToSpace>(static_cast<char*>(to), bytes),
                      Kokkos::View<char const*, FromSpace>(static_cast<char const*>(from), bytes));
    Bellows::Impl::fence(exec, own_label);
  }
}

// Kernels print to standard output, and a death test reads standard error.
void run_to_death(std::function<void()> const& action) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // An abort on SYCL's CPU device flushes nothing.
  action();
  Kokkos::fence();
}

}  // namespace

int team_size_near(int wanted) {
  return on_host ? std::min({wanted, Exec().concurrency(), 2}) : wanted;
}

void keep_busy(Exec const& exec, int64_t threads) {
  int64_t const steps = emulated ? 1 : sized(200000, 2000);  // Its kernels never overlap.
  Kokkos::parallel_for(
      own_label, Range(exec, 0, threads), KOKKOS_LAMBDA(int64_t i) {
        std::uint64_t volatile state = i;
        for (int64_t step = 0; step < steps; ++step) state = scramble(state);
      });
}

Options& options() {
  static Options the_options;
  return the_options;
}

int64_t sized(int64_t full, int64_t small) { return optimised && !options().quick ? full : small; }

void start_sampling(std::string const& test_name) {
  sample_shift = std::accumulate(test_name.begin(), test_name.end(), int64_t{options().seed});
}

std::vector<int64_t> sampled_positions(int64_t count, int one_in) {
  int64_t const step = options().quick ? one_in : 1;
  std::vector<int64_t> positions;
  for (int64_t k = sample_shift++ % step; k < count; k += step) positions.push_back(k);
  return positions;
}

std::vector<int64_t> boundary_sizes() {
  if (options().quick) return {0, 1, 33, 2048, 8193};
  std::vector<int64_t> sizes{0, 1, 2};
  for (int64_t const edge : {32, 64, 1024, 2048, 4096, 8192, 32768}) {
    sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  }
  return sizes;
}

std::vector<int> random_ints(int64_t n, int64_t limit, int64_t seed) {
  int64_t const start = scramble_below(seed, int64_t{1} << 60);
  return tabulate(n, [&](int64_t i) { return static_cast<int>(scramble_below(start + i, limit)); });
}

void copy_to_device(Exec const& exec, void* to, void const* from, std::size_t bytes) {
  copy_bytes<Space, Kokkos::HostSpace>(exec, to, from, bytes);
}

void copy_to_host(Exec const& exec, void* to, void const* from, std::size_t bytes) {
  copy_bytes<Kokkos::HostSpace, Space>(exec, to, from, bytes);
}

testing::AssertionResult throws_error(std::function<void()> const& action,
                                      std::vector<std::string> const& words) {
  try {
    action();
  } catch (Bellows::Error const& error) {
    std::string const message = error.what();
    for (auto const& word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "no \"" << word << "\" in: " << message;
      }
    }
    return testing::AssertionSuccess() << message;
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

void expect_abort(std::function<void()> const& action, std::string const& pattern) {
  // A run under compute-sanitizer leaves these out by their name, since they would hang there.
  std::string const suite = testing::UnitTest::GetInstance()->current_test_suite()->name();
  EXPECT_NE(suite.find("DeathTest"), std::string::npos) << suite << " needs that in its name";
  EXPECT_DEATH(run_to_death(action), pattern);
}

bool overflow_is_fixed() { return Bellows::overflow_is_fixed(Exec()); }

void for_each_tuning(std::function<void()> const& test) {
  int64_t shift = sample_shift;
  for (auto const& tuning : tunings) {
    sample_shift = shift++;
    run_tuned(tuning, test);
  }
}

void run_side_by_side(int count, std::function<void(int)> const& task) {
  std::vector<std::thread> others;
  for (int k = 1; k < count; ++k) {
    if (options().one_thread) {
      task(k);
    } else {
      others.emplace_back(task, k);
    }
  }
  task(0);
  for (auto& thread : others) thread.join();
}

void contend(std::function<void(Exec const&, int64_t)> const& round) {
  Exec const first = new_instance();
  Exec const second = new_instance();
  int64_t first_round = 0;
  int64_t const rounds_per_tuning = (options().rounds() - 1) / int64_t{tunings.size()} + 1;
  auto const play = [&](Exec const& exec, int64_t player) {
    for (int64_t r = 0; r < rounds_per_tuning && !testing::Test::HasFailure(); ++r) {
      int64_t const seed = 2 * (first_round + r) + player;
      SCOPED_TRACE("seed " + std::to_string(seed));
      EXPECT_NO_THROW(round(exec, seed));
    }
  };
  for_each_tuning([&] {
    run_side_by_side(has_instances ? 2 : 1, [&](int k) { play(k == 0 ? first : second, k); });
    first_round += rounds_per_tuning;
  });
}

}  // namespace BellowsTest
