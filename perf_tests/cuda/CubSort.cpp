#include "CubSort.hpp"

#include "../problems/Groups.hpp"
#include "Cub.hpp"

#include <cub/device/device_radix_sort.cuh>

namespace Bench {

template <class Integer>
Action cub_pair_sort(Pairs<Integer> const& from, Pairs<Integer> const& to) {
  return CubCall([=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(
        storage, bytes, from.keys.data(), to.keys.data(), from.values.data(), to.values.data(),
        static_cast<int>(length(from.keys)), 0, 8 * sizeof(Integer), stream);
  });
}

template Action cub_pair_sort(Pairs<int> const&, Pairs<int> const&);
template Action cub_pair_sort(Pairs<std::int64_t> const&, Pairs<std::int64_t> const&);

namespace {

// The sort leaves its input alone, so the indices are written once, off the clock.
Result cub_group_by(Grouping grouping) {
  int const n = static_cast<int>(grouping.items);
  View<int*> const groups = make_groups(grouping);
  View<int*> const indices("indices", n);
  View<int*> const sorted_groups("sorted groups", n);
  View<int*> const entries("entries", n);
  View<std::int64_t*> const row_map("row_map", grouping.groups + 1);
  Kokkos::parallel_for(
      "Bench::indices", Range(0, n), KOKKOS_LAMBDA(int i) { indices(i) = i; });
  int bits = 1;
  while (std::int64_t{1} << bits < grouping.groups) ++bits;

  CubCall sort([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, groups.data(), sorted_groups.data(),
                                           indices.data(), entries.data(), n, 0, bits, stream);
  });
  auto const find_start = KOKKOS_LAMBDA(int group) {
    int low = 0;
    for (int size = n; size > 0; size /= 2) {
      if (sorted_groups(low + size / 2) < group) low += size - size / 2;
    }
    row_map(group) = low;
  };
  Cost const cost = measure([&] {
    sort();
    Kokkos::parallel_for("Bench::boundaries", Range(0, grouping.groups + 1), find_start);
  });
  return grouping_result(cost, grouping, row_map, entries);
}

Suite const cub_group_by_suite([](Catalogue& all) {
  all.add_each("group_by", groupings(), "cub", cub_group_by);
});

}  // namespace
}  // namespace Bench
