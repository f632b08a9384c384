// Appending under bounds above one: items that emit a few values, and bounds that no item reaches.
#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;

// ---- Item i emits 4i, 4i + 1, ...: from none to three values.

View<int*> make_counts(int64_t n) {
  View<int*> counts("counts", n);
  Kokkos::parallel_for(
      "Bench::make_counts", Range(0, n),
      KOKKOS_LAMBDA(int64_t i) { counts(i) = static_cast<int>(uniform(i, 4)); });
  return counts;
}

Result few_result(Cost const& cost, View<int*> const& counts, View<int*> const& out) {
  auto const of_item = KOKKOS_LAMBDA(int64_t i) {
    std::uint64_t sum = 0;
    for (int k = 0; k < counts(i); ++k) sum += hash(4 * i + k);
    return sum;
  };
  check(sum_over(
            length(out), KOKKOS_LAMBDA(int64_t k) { return hash(out(k)); }) ==
            sum_over(length(counts), of_item),
        "each value is there once");
  return {cost, length(counts), (length(counts) + length(out)) * bytes_of<int>};
}

Result bellows_few(int64_t n) {
  Exec const exec;
  auto const counts = make_counts(n);
  Vector vector(exec, "values", 3 * n);
  auto const few = KOKKOS_LAMBDA(int64_t i, Vector::emitter_type & emit) {
    int const count = counts(i);
    for (int k = 0; k < count; ++k) emit(static_cast<int>(4 * i + k));
  };
  Cost const cost = measure_filling(vector, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit_few", Range(0, n), vector, Bellows::at_most(3), few);
  });
  return few_result(cost, counts, vector.view(exec));
}

Result scanned_few(int64_t n) {
  auto const counts = make_counts(n);
  View<int*> const out("values", 3 * n);
  auto const few = KOKKOS_LAMBDA(int i, int& place, bool last_pass) {
    int const count = counts(i);
    for (int k = 0; last_pass && k < count; ++k) out(place + k) = 4 * i + k;
    place += count;
  };
  int size = 0;
  Cost const cost =
      measure([&] { Kokkos::parallel_scan("Bench::scan_few", Range(0, n), few, size); });
  return few_result(cost, counts, first(out, size));
}

// ---- One item in 17 emits its index.

Result bellows_under(int64_t n, int64_t bound) {
  Exec const exec;
  Elements<int> const in({n, sparse});
  Vector vector(exec, "indices", n);
  auto const kept = KOKKOS_LAMBDA(int64_t i, Vector::emitter_type & emit) {
    if (in(i)) emit(static_cast<int>(i));
  };
  Cost const cost = measure_filling(vector, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit", Range(0, n), vector, Bellows::at_most(bound), kept);
  });
  return in.indices_result(cost, vector.view(exec), vector.size(exec), Order::any);
}

Result scanned_kept(int64_t n) {
  Elements<int> const in({n, sparse});
  View<int*> const out("indices", n);
  int count = 0;
  Cost const cost = measure([&] { count = scan_kept(in, Position{}, out); });
  return in.indices_result(cost, out, count, Order::stable);
}

Suite const bounds_suite([](Catalogue& all) {
  all.add("few/ints/bellows", bellows_few, scaled(26));
  all.add("few/ints/kokkos", scanned_few, scaled(26));
  all.add("loose/sparse/tight", bellows_under, scaled(26), 1);
  all.add("loose/sparse/kokkos", scanned_kept, scaled(26));
  for (int const bound : {32, 1000, 100000}) {
    all.add("loose/sparse/bellows_" + std::to_string(bound), bellows_under, scaled(26), bound);
  }
});

}  // namespace
}  // namespace Bench
