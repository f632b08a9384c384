// Accumulators with many bins. Each run starts from zero, and leaves the totals in a View.
#include "problems/Samples.hpp"

#include <Bellows_Accumulator.hpp>

namespace Bench {
namespace {

using std::int64_t;

template <class T>
Cost measure_bins(Bellows::Accumulator<T> const& bins, View<T*> const& totals, Action const& add) {
  Exec const exec;
  return measure([&] {
    bins.clear(exec);
    add();
    bins.value(exec, totals);
  });
}

template <class T, class Add>
Cost measure_atomics(int64_t items, View<T*> const& totals, Add const& add) {
  return measure([&] {
    Kokkos::deep_copy(Exec(), totals, 0);
    Kokkos::parallel_for("Bench::atomic_add", Range(0, items), add);
  });
}

Result bellows_histogram(Binning binning) {
  using Counts = Bellows::Accumulator<int>;
  auto const samples = make_samples(binning);
  Counts const bins(Exec(), "bins", binning.bins);
  View<int*> const counts("counts", binning.bins);
  auto const count = KOKKOS_LAMBDA(int64_t i, Counts::emitter_type & emit) { emit(samples(i), 1); };
  Cost const cost = measure_bins(bins, counts, [&] {
    Bellows::parallel_emit("Bench::count", Range(0, binning.items), Bellows::into(bins), count);
  });
  return histogram_result(cost, samples, counts);
}

Result atomic_histogram(Binning binning) {
  auto const samples = make_samples(binning);
  View<int*> const counts("counts", binning.bins);
  auto const count = KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&counts(samples(i)), 1); };
  return histogram_result(measure_atomics(binning.items, counts, count), samples, counts);
}

using Sums = Bellows::Accumulator<double>;

template <bool ThroughRef>
Result bellows_weights(Binning binning) {
  auto const samples = make_samples(binning);
  auto const weights = make_weights(binning);
  Sums const bins(Exec(), "bins", binning.bins);
  View<double*> const sums("sums", binning.bins);
  auto const ref = bins.ref();
  auto const combine = KOKKOS_LAMBDA(int i) { ref.combine(samples(i), weights(i)); };
  auto const add = KOKKOS_LAMBDA(int64_t i, Sums::emitter_type & emit) {
    emit(samples(i), weights(i));
  };
  Cost const cost = measure_bins(bins, sums, [&] {
    Range const all(0, binning.items);
    if constexpr (ThroughRef) {
      Kokkos::parallel_for("Bench::combine", all, combine);
    } else {
      Bellows::parallel_emit("Bench::add", all, Bellows::into(bins), add);
    }
  });
  return weighted_result(cost, samples, weights, sums);
}

Result atomic_weights(Binning binning) {
  auto const samples = make_samples(binning);
  auto const weights = make_weights(binning);
  View<double*> const sums("sums", binning.bins);
  auto const add = KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&sums(samples(i)), weights(i)); };
  return weighted_result(measure_atomics(binning.items, sums, add), samples, weights, sums);
}

Suite const bins_suite([](Catalogue& all) {
  all.add_each("histogram", histograms(), "bellows", bellows_histogram);
  all.add_each("histogram", histograms(), "kokkos", atomic_histogram);
  all.add_each("weights", weighted_binnings(), "bellows", bellows_weights<false>);
  all.add_each("weights", weighted_binnings(), "bellows_ref", bellows_weights<true>);
  all.add_each("weights", weighted_binnings(), "kokkos", atomic_weights);
});

}  // namespace
}  // namespace Bench
