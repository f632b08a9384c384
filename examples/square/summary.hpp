// What bellows_square and bellows_square_mpi print about A*A. Its entries may cancel, and so may
// the products within one entry, so the sums do not rely on the rounded entries alone.
#pragma once

#include <Bellows_Accumulator.hpp>

#include "products.hpp"

namespace Examples {

using ExactSums = Bellows::Accumulator<double, Bellows::Op::ExactSum>;

struct Summary {
  std::int64_t nnz;
  std::int64_t longest_row;
  ExactSums sum;  // not yet rounded
  double abs_sum;

  void print(Exec const& exec) const {
    std::printf("nnz: %s\nlongest_row: %s\nsum: %.17g\nabs_sum: %.17g\n", join(nnz).c_str(),
                join(longest_row).c_str(), sum.value(exec), abs_sum);
  }
};

/// Adds the rounded product, and what the rounding took from it.
KOKKOS_INLINE_FUNCTION void add_product(ExactSums::ref_type const& sums, std::int64_t bin, double x,
                                        double y) {
  double const product = x * y;
  double const rest = std::fma(x, y, -product);
  sums.combine(bin, product);
  if (rest != 0 && std::isfinite(rest)) sums.combine(bin, rest);
}

/// Where a(row, column) is among the values, or -1.
KOKKOS_INLINE_FUNCTION std::int64_t find_entry(Factor const& a, int row, int column) {
  for (std::int64_t low = a.row_map(row), high = a.row_map(row + 1); low < high;) {
    std::int64_t const middle = (low + high) / 2;
    if (a.columns(middle) == column) return middle;
    if (a.columns(middle) < column) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return -1;
}

/// Forms the entries anew, each rounded once. An exact sum is large, so they come in batches.
inline void form_exactly(Exec const& exec, Factor const& a, Entries::entries_type const& entries) {
  constexpr std::int64_t batch = 1 << 12;
  auto const positions = entries.keys;
  for (std::int64_t first = 0; first < length(positions); first += batch) {
    std::int64_t const end = std::min(first + batch, length(positions));
    ExactSums const exact(exec, "exact entries", end - first);
    auto const sums = exact.ref();
    Kokkos::parallel_for(
        "form exactly", Range(exec, first, end), KOKKOS_LAMBDA(std::int64_t e) {
          int const i = positions(e)[0];
          for (std::int64_t ik = a.row_map(i); ik < a.row_map(i + 1); ++ik) {
            auto const kj = find_entry(a, a.columns(ik), positions(e)[1]);
            if (kj >= 0) add_product(sums, e - first, a.values(ik), a.values(kj));
          }
        });
    exact.value(exec, Kokkos::subview(entries.values, std::pair(first, end)));
    exec.fence();  // `exact` has to outlive the kernels.
  }
}

inline double sum_of_magnitudes(Exec const& exec, Entries::entries_type const& entries) {
  auto const values = entries.values;
  double total = 0;
  Kokkos::parallel_reduce(
      "sum magnitudes", Range(exec, 0, length(values)),
      KOKKOS_LAMBDA(std::int64_t e, double& sum) { sum += std::fabs(values(e)); }, total);
  return total;
}

inline std::int64_t longest_row(Exec const& exec, int order, Entries::entries_type const& entries) {
  auto const positions = entries.keys;
  Bellows::Accumulator<std::int64_t> row_lengths(exec, "row_lengths", order);
  auto const row_length = row_lengths.ref();
  Kokkos::parallel_for(
      "count rows", Range(exec, 0, length(positions)),
      KOKKOS_LAMBDA(std::int64_t e) { row_length.combine(positions(e)[0], 1); });
  auto const lengths = to_vector(row_lengths.values(exec));
  return order == 0 ? 0 : *std::max_element(lengths.begin(), lengths.end());
}

/// Of the rows i of A*A for which i % parts is `part`, which are what `square` holds.
inline Summary summarize(Exec const& exec, Factor const& a, Entries const& square, int part = 0,
                         int parts = 1) {
  ExactSums const sum(exec, "sum");
  auto const exact = sum.ref();
  double abs_products = 0;
  Kokkos::parallel_reduce(
      "sum products", Range(exec, 0, length(a.values)),
      KOKKOS_LAMBDA(std::int64_t ik, double& magnitudes) {
        if (a.rows(ik) % parts != part) return;
        int const k = a.columns(ik);
        for (std::int64_t kj = a.row_map(k); kj < a.row_map(k + 1); ++kj) {
          add_product(exact, 0, a.values(ik), a.values(kj));
          magnitudes += std::fabs(a.values(ik) * a.values(kj));
        }
      },
      abs_products);

  // An entry's error is relative to its products, so this is how much the error may be magnified.
  constexpr double most_cancellation = 1e3;
  auto const entries = square.extract(exec);
  double abs_sum = sum_of_magnitudes(exec, entries);
  if (abs_products > most_cancellation * abs_sum) {
    form_exactly(exec, a, entries);
    abs_sum = sum_of_magnitudes(exec, entries);
  }
  return {length(entries.keys), longest_row(exec, a.order, entries), sum, abs_sum};
}

}  // namespace Examples
