// The life of a temporary: make it, launch a kernel that uses it, drop it.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

using Word = std::uint32_t;

inline Named<std::int64_t> temporary_lengths() {
  return {{"4B", 1}, {"1MiB", 1 << 18}, {"64MiB", 1 << 24}};
}

// The kernel touches one word, so that only the overhead is measured.
struct UseWord {
  Word* word;
  Word* total;
  int step;

  KOKKOS_FUNCTION void operator()(int) const {
    *word = static_cast<Word>(hash(step));
    *total += *word;
  }
};

// The time of one cycle(use), among many that are queued with no fence between them.
// A cycle calls use(pointer) with `words` words of its own.
template <class Cycle>
Result cycles_result(std::int64_t words, Cycle const& cycle) {
  constexpr int cycles = 100;
  View<Word> const total("total");
  Cost cost = measure(
      [&] {
        for (int step = 0; step < cycles; ++step) {
          cycle([&](Word* memory) {
            Kokkos::parallel_for("Bench::use_word", Range(0, 1),
                                 UseWord{memory + words - 1, total.data(), step});
          });
        }
      },
      [&] { Kokkos::deep_copy(total, 0); });
  Word expected = 0;
  for (int step = 0; step < cycles; ++step) expected += static_cast<Word>(hash(step));
  check(read(total) == expected, "every cycle's kernel ran");
  cost.seconds /= cycles;
  return {cost, 1, bytes_of<Word>};
}

}  // namespace Bench
