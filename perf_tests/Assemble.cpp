#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_KokkosKernels.hpp>

#if BENCH_HAS_COO2CRS
#include <KokkosSparse_coo2crs.hpp>
#endif

namespace Bench {
namespace {

// Rows are few because coo2crs builds a hash table for each from the host.
constexpr int matrix_rows = 512;

// Four triplets to an entry on average. Values are small whole numbers, so their sums are exact.
struct Triplets {
  int num_columns;
  View<int*> rows, columns;
  View<double*> values;
};

Triplets make_triplets(std::int64_t count) {
  Triplets t{static_cast<int>(count / 4 / matrix_rows) + 1, View<int*>("rows", count),
             View<int*>("columns", count), View<double*>("values", count)};
  Kokkos::parallel_for(
      "Bench::make_triplets", Range(0, count), KOKKOS_LAMBDA(std::int64_t i) {
        t.rows(i) = static_cast<int>(uniform(3 * i, matrix_rows));
        t.columns(i) = static_cast<int>(uniform(3 * i + 1, t.num_columns));
        t.values(i) = static_cast<double>(1 + uniform(3 * i + 2, 100));
      });
  return t;
}

// Each stored entry must equal, and then erases, its place in a dense matrix; none may be left.
template <class Matrix>
Result matrix_result(Cost const& cost, Triplets const& t, Matrix const& matrix) {
  std::int64_t const count = length(t.values);
  View<double**> const sums("sums", matrix_rows, t.num_columns);
  Kokkos::parallel_for(
      "Bench::sum_densely", Range(0, count),
      KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&sums(t.rows(i), t.columns(i)), t.values(i)); });
  auto const row_is_right = KOKKOS_LAMBDA(std::int64_t r) {
    for (auto k = matrix.graph.row_map(r); k < matrix.graph.row_map(r + 1); ++k) {
      double& sum = sums(r, matrix.graph.entries(k));
      if (sum == 0 || sum != matrix.values(k)) return false;
      sum = 0;
    }
    for (int c = 0; c < t.num_columns; ++c) {
      if (sums(r, c) != 0) return false;
    }
    return true;
  };
  check(all_of(matrix_rows, row_is_right), "the matrix equals the dense sum of the triplets");
  std::int64_t const entry = bytes_of<int> + bytes_of<double>;
  return {cost, count, count * (bytes_of<int> + entry) + length(matrix.values) * entry};
}

Result bellows_assemble(std::int64_t count) {
  Triplets const t = make_triplets(count);
  auto const assemble = [&] {
    return Bellows::assemble(Exec(), matrix_rows, t.num_columns, t.rows, t.columns, t.values);
  };
  decltype(assemble()) matrix;
  Cost const cost = measure_with_memory([&] { matrix = assemble(); }, [&] { matrix = {}; });
  return matrix_result(cost, t, matrix);
}

#if BENCH_HAS_COO2CRS
Result kokkos_assemble(std::int64_t count) {
  Triplets const t = make_triplets(count);
  auto const assemble = [&] {
    return KokkosSparse::coo2crs(matrix_rows, t.num_columns, t.rows, t.columns, t.values);
  };
  decltype(assemble()) matrix;
  Cost const cost = measure([&] { matrix = assemble(); }, [&] { matrix = {}; });
  return matrix_result(cost, t, matrix);
}
#endif

Suite const assemble_suite([](Catalogue& all) {
  all.add("assemble/triplets/bellows", bellows_assemble, scaled(21));
#if BENCH_HAS_COO2CRS
  all.add("assemble/triplets/coo2crs", kokkos_assemble, scaled(21));
#else
  all.left_out["assemble/triplets/coo2crs"] = "this Kokkos Kernels has no coo2crs";
#endif
});

}  // namespace
}  // namespace Bench
