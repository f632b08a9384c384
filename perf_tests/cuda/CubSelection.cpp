#include "../problems/Elements.hpp"
#include "../problems/Terms.hpp"
#include "Cub.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

namespace Bench {
namespace {

// Times call(storage, bytes, stream) and the reading of the number that it leaves on the device.
template <class Call, class Number>
std::pair<Cost, std::int64_t> measure_cub(Call const& call, Number const* on_device) {
  CubCall run(call);
  PinnedReader<Number> const fetch;
  Number number = 0;
  Cost const cost = measure([&] {
    run();
    number = fetch(on_device);
  });
  return {cost, number};
}

template <class T>
Result cub_indices(Input input) {
  Elements<T> const in(input);
  View<int*> const out("out", in.size());
  View<int> const selected("selected");
  auto const [cost, count] = measure_cub(
      [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceSelect::Flagged(
            storage, bytes, thrust::counting_iterator<int>(0),
            thrust::make_transform_iterator(in.values.data(), in.keep), out.data(), selected.data(),
            static_cast<int>(in.size()), stream);
      },
      selected.data());
  return in.indices_result(cost, out, count, Order::stable);
}

template <class T>
Result cub_copy_if(Input input) {
  Elements<T> const in(input);
  View<T*> const out("out", in.size());
  View<int> const selected("selected");
  auto const [cost, count] = measure_cub(
      [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceSelect::If(storage, bytes, in.values.data(), out.data(), selected.data(),
                                     static_cast<int>(in.size()), in.keep, stream);
      },
      selected.data());
  return in.values_result(cost, out, count, Order::stable);
}

Result cub_offsets(std::int64_t items) {
  Counts const counts(items);
  auto const* in = reinterpret_cast<Counts::Offset const*>(counts.padded.data());
  auto const [cost, total] = measure_cub(
      [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
        return cub::DeviceScan::ExclusiveSum(storage, bytes, in, counts.offsets.data(),
                                             static_cast<int>(items + 1), stream);
      },
      counts.offsets.data() + items);
  return counts.result(cost, total);
}

Result cub_running_sums() {
  Terms const in;
  CubCall scan([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, in.terms.data(), in.sums.data(),
                                         static_cast<int>(length(in.terms)), stream);
  });
  return in.result(measure([&] { scan(); }));
}

Suite const cub_selection_suite([](Catalogue& all) {
  all.add_each("indices", index_inputs(), "cub", cub_indices<int>);
  all.add_each("copy_if", sparse_and_dense_inputs(), "cub", cub_copy_if<int>);
  all.add_each("filter", index_inputs(), "cub", cub_copy_if<int>);
  all.add_each("erase", erase_inputs(), "cub", cub_copy_if<int>);
  all.add("scan/doubles/cub", cub_running_sums);
  all.add("offsets/32bit/cub", cub_offsets, scaled(28));
  for_each_element_type([&](auto element) {
    using T = decltype(element);
    all.add_each("sweep/indices", sweep_inputs(sizeof(T)), "cub", cub_indices<T>);
    all.add_each("sweep/copy_if", sweep_inputs(sizeof(T)), "cub", cub_copy_if<T>);
  });
});

}  // namespace
}  // namespace Bench
