#include "../problems/Survivors.hpp"
#include "Cub.hpp"

#include <thrust/iterator/zip_iterator.h>
#include <cub/device/device_select.cuh>

namespace Bench {
namespace {

Result cub_compact(Loss loss) {
  Survivors const rows(loss);
  auto const& x = rows.x;
  auto const zip = thrust::make_zip_iterator(x[0].data(), x[1].data(), x[2].data(), x[3].data(),
                                             x[4].data(), x[5].data());
  View<int> const selected("selected");
  CubCall run([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::Flagged(storage, bytes, zip, rows.stays.data(), selected.data(),
                                      static_cast<int>(rows.size()), stream);
  });
  PinnedReader<int> const fetch;
  int count = 0;
  Cost const cost = measure(
      [&] {
        run();
        count = fetch(selected.data());
      },
      [&] { rows.reset(loss); });
  return rows.result(cost, count, Order::stable);
}

Suite const cub_compact_suite([](Catalogue& all) {
  all.add_each("compact", losses(), "cub", cub_compact);
});

}  // namespace
}  // namespace Bench
