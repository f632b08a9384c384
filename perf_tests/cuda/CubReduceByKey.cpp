#include "../problems/Keys.hpp"
#include "Cub.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>

namespace Bench {
namespace {

template <class Integer>
Result cub_sort_and_reduce(KeySet set) {
  using Column = View<Integer*>;
  int const n = static_cast<int>(set.items);
  Column const keys = make_keys<Integer>(set);
  Column const values("values", n);
  Column const sorted_keys("sorted keys", n);
  Column const sorted_values("sorted values", n);
  Column const unique_keys("unique keys", set.space);
  Column const sums("sums", set.space);
  View<int> const runs("runs");
  Kokkos::deep_copy(values, 1);

  CubCall sort([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.data(), sorted_keys.data(),
                                           values.data(), sorted_values.data(), n, 0,
                                           8 * sizeof(Integer), stream);
  });
  CubCall reduce([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, sorted_keys.data(), unique_keys.data(),
                                          sorted_values.data(), sums.data(), runs.data(),
                                          cuda::std::plus<Integer>(), n, stream);
  });
  PinnedReader<int> const fetch;
  int size = 0;
  Cost const cost = measure([&] {
    sort();
    reduce();
    size = fetch(runs.data());
  });
  return upsert_result<Integer>(cost, set, size, total_weight(first(unique_keys, size), sums));
}

Suite const cub_map_suite([](Catalogue& all) {
  all.add_each("map", upsert_sets(), "cub", cub_sort_and_reduce<std::int64_t>);
  all.add_each("sums", sum_sets(4), "cub", cub_sort_and_reduce<int>);
  all.add_each("sums", sum_sets(8), "cub", cub_sort_and_reduce<std::int64_t>);
  all.add_each("sweep/sums", swept_sum_sets(4), "cub", cub_sort_and_reduce<int>);
  all.add_each("sweep/sums", swept_sum_sets(8), "cub", cub_sort_and_reduce<std::int64_t>);
});

}  // namespace
}  // namespace Bench
