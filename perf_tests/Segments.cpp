// Scaling each row of a sparse matrix by a factor of its own.
#include "harness/Device.hpp"
#include "harness/Harness.hpp"

#include <Bellows_Ranges.hpp>

namespace Bench {
namespace {

using std::int64_t;

// Each has from 0 to `most` entries.
struct Rows {
  int64_t count;
  int most;
};

struct Scale {
  View<int*> row_map;
  View<int*> factors;
  View<int*> entries;
  View<int*> scaled;

  KOKKOS_FUNCTION void operator()(int64_t row, int64_t j) const {
    int64_t const k = row_map(row) + j;
    scaled(k) = factors(row) * entries(k);
  }

  KOKKOS_FUNCTION void operator()(int64_t row) const {
    int const factor = factors(row);
    int const end = row_map(row + 1);
    for (int k = row_map(row); k < end; ++k) scaled(k) = factor * entries(k);
  }
};

Scale make_matrix(Rows rows) {
  View<int*> const row_map("row_map", rows.count + 1);
  View<int*> const factors("factors", rows.count);
  int total = 0;
  Kokkos::parallel_scan(
      "Bench::make_rows", Range(0, rows.count),
      KOKKOS_LAMBDA(int row, int& end, bool last_pass) {
        end += static_cast<int>(uniform(row, rows.most + 1));
        factors(row) = 1 + row % 1000;
        if (last_pass) row_map(row + 1) = end;
      },
      total);
  View<int*> const entries("entries", total);
  Kokkos::parallel_for(
      "Bench::make_entries", Range(0, total),
      KOKKOS_LAMBDA(int k) { entries(k) = 1 + static_cast<int>(uniform(k, 1000)); });
  return {row_map, factors, entries, View<int*>("scaled", total)};
}

Result scaled_result(Cost const& cost, Scale const& m) {
  auto const is_scaled = KOKKOS_LAMBDA(int64_t row) {
    bool right = true;
    for (int k = m.row_map(row); k < m.row_map(row + 1); ++k) {
      right = right && m.scaled(k) == (1 + row % 1000) * m.entries(k);
    }
    return right;
  };
  check(all_of(length(m.factors), is_scaled), "each entry is scaled by its row's factor");
  return {cost, length(m.entries), 2 * (length(m.factors) + length(m.entries)) * bytes_of<int>};
}

Result bellows_scale(Rows rows) {
  Scale const m = make_matrix(rows);
  auto const entries = Bellows::segments(Exec(), m.row_map);
  return scaled_result(measure([&] { Bellows::parallel_for("Bench::scale", entries, m); }), m);
}

Result kokkos_scale(Rows rows) {
  Scale const m = make_matrix(rows);
  Range const each_row(0, rows.count);
  return scaled_result(measure([&] { Kokkos::parallel_for("Bench::scale", each_row, m); }), m);
}

Suite const segments_suite([](Catalogue& all) {
  Named<Rows> const shapes{{"to_4", {scaled(24), 4}}};
  all.add_each("segments", shapes, "bellows", bellows_scale);
  all.add_each("segments", shapes, "kokkos", kokkos_scale);
});

}  // namespace
}  // namespace Bench
