#include "Samples.hpp"

namespace Bench {

Named<Binning> histograms() {
  return {{"16", {scaled(27), 16}},
          {"256", {scaled(27), 256}},
          {"4096", {scaled(27), 4096}},
          {"small", {scaled(16), 256}}};
}

Named<Binning> weighted_binnings() {
  return {{"medium", {scaled(27), static_cast<int>(scaled(16))}},
          {"large", {scaled(27), static_cast<int>(scaled(22))}}};
}

View<int*> make_samples(Binning const& binning) {
  View<int*> samples("samples", binning.items);
  int const bins = binning.bins;
  Kokkos::parallel_for(
      "Bench::make_samples", Range(0, binning.items),
      KOKKOS_LAMBDA(std::int64_t i) { samples(i) = static_cast<int>(uniform(i, bins)); });
  return samples;
}

View<double*> make_weights(Binning const& binning) {
  View<double*> weights("weights", binning.items);
  Kokkos::parallel_for(
      "Bench::make_weights", Range(0, binning.items),
      KOKKOS_LAMBDA(std::int64_t i) { weights(i) = static_cast<double>(uniform(~i, 1000)); });
  return weights;
}

Result histogram_result(Cost const& cost, View<int*> const& samples, View<int*> const& counts) {
  auto const of_bin = KOKKOS_LAMBDA(std::int64_t bin) { return hash(bin) * counts(bin); };
  auto const of_sample = KOKKOS_LAMBDA(std::int64_t i) { return hash(samples(i)); };
  check(sum_over(length(counts), of_bin) == sum_over(length(samples), of_sample),
        "each bin has the number of its samples");
  return {cost, length(samples), length(samples) * bytes_of<int>};
}

Result weighted_result(Cost const& cost, View<int*> const& samples, View<double*> const& weights,
                       View<double*> const& sums) {
  auto const of_bin = KOKKOS_LAMBDA(std::int64_t bin) {
    return hash(bin) * static_cast<std::uint64_t>(sums(bin));
  };
  auto const of_sample = KOKKOS_LAMBDA(std::int64_t i) {
    return hash(samples(i)) * static_cast<std::uint64_t>(weights(i));
  };
  check(sum_over(length(sums), of_bin) == sum_over(length(samples), of_sample),
        "each bin has the sum of its weights");
  return {cost, length(samples), length(samples) * (bytes_of<int> + bytes_of<double>)};
}

}  // namespace Bench
