#include "../problems/Samples.hpp"
#include "Cub.hpp"

#include <cub/device/device_histogram.cuh>

namespace Bench {
namespace {

Result cub_histogram(Binning binning) {
  auto const samples = make_samples(binning);
  View<int*> const counts("counts", binning.bins);
  CubCall count([&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(storage, bytes, samples.data(), counts.data(),
                                               binning.bins + 1, 0, binning.bins,
                                               static_cast<int>(binning.items), stream);
  });
  return histogram_result(measure([&] { count(); }), samples, counts);
}

Suite const cub_histogram_suite([](Catalogue& all) {
  all.add_each("histogram", histograms(), "cub", cub_histogram);
});

}  // namespace
}  // namespace Bench
