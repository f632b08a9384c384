// Samples that fall into bins, and the check of the bins' totals.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

struct Binning {
  std::int64_t items;
  int bins;
};

Named<Binning> histograms();
Named<Binning> weighted_binnings();

// The bin of each sample, uniform.
View<int*> make_samples(Binning const& binning);

// Whole numbers, so that their sums are exact in any order.
View<double*> make_weights(Binning const& binning);

Result histogram_result(Cost const& cost, View<int*> const& samples, View<int*> const& counts);
Result weighted_result(Cost const& cost, View<int*> const& samples, View<double*> const& weights,
                       View<double*> const& sums);

}  // namespace Bench
