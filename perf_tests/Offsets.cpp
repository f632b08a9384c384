#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_Offsets.hpp>

namespace Bench {
namespace {

Result bellows_offsets(std::int64_t items) {
  Exec const exec;
  Counts const in(items);
  auto const counts = first(in.padded, items);
  std::int64_t total = 0;
  Cost const cost = measure_with_memory(
      [&] { total = Bellows::offsets_from_counts(exec, counts, in.offsets).get(exec); });
  return in.result(cost, total);
}

Result kokkos_offsets(std::int64_t items) {
  Counts const in(items);
  Counts::Offset total = 0;
  Cost const cost = measure([&] {
    Kokkos::parallel_scan(
        "Bench::offsets", Range(0, items),
        KOKKOS_LAMBDA(int i, Counts::Offset& sum, bool last_pass) {
          sum += in.padded(i);
          if (last_pass) in.offsets(i + 1) = sum;
        },
        total);
  });
  return in.result(cost, total);
}

Suite const offsets_suite([](Catalogue& all) {
  all.add("offsets/32bit/bellows", bellows_offsets, scaled(28));
  all.add("offsets/32bit/kokkos", kokkos_offsets, scaled(28));
  all.add_scaling("offsets", bellows_offsets);
});

}  // namespace
}  // namespace Bench
