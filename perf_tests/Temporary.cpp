#include "harness/Instances.hpp"
#include "problems/Cycles.hpp"

#include <Bellows_Temporary.hpp>

#include <algorithm>
#include <vector>

namespace Bench {
namespace {

Result bellows_cycles(std::int64_t words) {
  Exec const exec;
  return cycles_result(words, [&](auto const& use) {
    Bellows::Temporary<Word*> const temporary(exec, "temporary", words);
    use(temporary.view().data());
  });
}

Result preallocated_cycles(std::int64_t words) {
  View<Word*> const kept("kept", words);
  return cycles_result(words, [&](auto const& use) { use(kept.data()); });
}

Result view_cycles(std::int64_t words) {
  Exec const exec;
  return cycles_result(words, [&](auto const& use) {
    View<Word*> const view(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "view"), words);
    use(view.data());
  });
}

// The time of all the cycles, which go round the instances.
Result cycles_in_turn(int count) {
  constexpr int cycles = 960;
  constexpr std::int64_t words = 1 << 18;
  std::vector<Exec> instances(count);
  std::generate(instances.begin(), instances.end(), new_instance);
  View<Word*> const totals("totals", cycles);
  Cost const cost = measure(
      [&] {
        for (int step = 0; step < cycles; ++step) {
          Exec const& exec = instances[step % count];
          Bellows::Temporary<Word*> const temporary(exec, "temporary", words);
          Kokkos::parallel_for("Bench::use_word", Range(exec, 0, 1),
                               UseWord{temporary.data() + words - 1, totals.data() + step, step});
        }
        for (Exec const& exec : instances) exec.fence();
      },
      [&] { Kokkos::deep_copy(totals, 0); });
  auto const ran = KOKKOS_LAMBDA(std::int64_t step) {
    return totals(step) == static_cast<Word>(hash(step));
  };
  check(all_of(cycles, ran), "every cycle's kernel ran");
  Bellows::release_cache();
  return {cost, cycles, cycles * bytes_of<Word>};
}

Suite const temporary_suite([](Catalogue& all) {
  all.add_each("temporary", temporary_lengths(), "bellows", bellows_cycles);
  all.add_each("temporary", temporary_lengths(), "preallocated", preallocated_cycles);
  all.add_each("temporary", temporary_lengths(), "view", view_cycles);
  if (on_host) return;
  all.add("instances/1MiB/bellows", cycles_in_turn, 16);
  all.add("instances/1MiB/eight", cycles_in_turn, 8);
});

}  // namespace
}  // namespace Bench
