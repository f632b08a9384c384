#include "harness/Memory.hpp"
#include "problems/Particles.hpp"

#include <Bellows_Emit.hpp>
#include <Bellows_RaggedArray.hpp>

namespace Bench {
namespace {

using Lists = Bellows::RaggedArray<int>;

Result bellows_neighbors(std::int64_t count, int per_cell, Capacity capacity) {
  Particles const particles(count, per_cell);
  Lists lists(Exec(), "neighbors");
  Cost const cost = measure_filling(lists, capacity, [&] {
    Bellows::parallel_emit(
        "Bench::search", Range(0, count), lists,
        KOKKOS_LAMBDA(std::int64_t i, Lists::emitter_type & emit) {
          particles.for_each_neighbor(static_cast<int>(i), [&](int j) { emit(j); });
        });
  });
  return particles.result(cost, lists.row_map(), lists.entries());
}

// Leaves row_map complete, and returns its last entry.
std::int64_t count_and_scan(Particles const& particles, View<std::int64_t*> const& row_map) {
  Range const all(0, particles.size());
  Kokkos::parallel_for(
      "Bench::count", all, KOKKOS_LAMBDA(int i) {
        int found = 0;
        particles.for_each_neighbor(i, [&](int) { ++found; });
        row_map(i + 1) = found;
      });
  std::int64_t total = 0;
  Kokkos::parallel_scan(
      "Bench::scan", all,
      KOKKOS_LAMBDA(int i, std::int64_t& sum, bool last_pass) {
        sum += row_map(i + 1);
        if (last_pass) row_map(i + 1) = sum;
      },
      total);
  return total;
}

Result kokkos_neighbors(std::int64_t count, int per_cell) {
  Particles const particles(count, per_cell);
  View<std::int64_t*> const row_map("row_map", count + 1);
  View<int*> entries;
  Cost const cost = measure([&] {
    std::int64_t const total = count_and_scan(particles, row_map);
    if (total > length(entries)) entries = View<int*>("entries", total);
    int* const data = entries.data();
    Kokkos::parallel_for(
        "Bench::fill", Range(0, count), KOKKOS_LAMBDA(int i) {
          int* next = data + row_map(i);
          particles.for_each_neighbor(i, [&](int j) { *next++ = j; });
        });
  });
  return particles.result(cost, row_map, entries);
}

Suite const ragged_suite([](Catalogue& all) {
  for (auto const& [input, count] : neighbor_counts()) {
    all.add("ragged/" + input + "/bellows", bellows_neighbors, count, liquid, Capacity::reused);
    all.add("ragged/" + input + "/kokkos", kokkos_neighbors, count, liquid);
  }
  all.add("ragged/neighbors/bellows_from_zero", bellows_neighbors,
          neighbor_counts().at("neighbors"), liquid, Capacity::from_zero);
  all.add_scaling("ragged",
                  [](std::int64_t n) { return bellows_neighbors(n, gas, Capacity::from_zero); });
});

}  // namespace
}  // namespace Bench
