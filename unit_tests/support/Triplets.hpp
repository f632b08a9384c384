// The input of a sparse matrix, and the serial sum to compare a matrix with.
#pragma once

#include <Bellows_AccumulateMap.hpp>

#include <map>
#include <utility>

#include "Support.hpp"

namespace BellowsTest {

using Position = Kokkos::Array<int, 2>;
template <class Operation>
using MapWith = Bellows::AccumulateMap<Position, double, Operation, Space>;
using Map = MapWith<Bellows::Op::Sum>;
using Entries = std::map<std::pair<int64_t, int64_t>, double>;

// Values are small integers unless a test says otherwise, so sums are exact in any order.
struct Triplets {
  int64_t num_rows;
  int64_t num_cols;
  std::vector<int> rows;
  std::vector<int> cols;
  std::vector<double> values;

  Entries summed() const {
    Entries entries;
    for (int64_t k = 0; k < length(rows); ++k) entries[{rows[k], cols[k]}] += values[k];
    return entries;
  }
};

inline Triplets random_triplets(int64_t num_rows, int64_t num_cols, int64_t n, int64_t seed) {
  return {num_rows, num_cols, random_ints(n, num_rows, 2 * seed),
          random_ints(n, num_cols, 2 * seed + 1),
          tabulate(n, [&](int64_t k) { return scramble_below(k + seed, 9) - 4.0; })};
}

template <class M = Map>
M map_of(Triplets const& t, Exec const& exec = {}) {
  auto const rows = to_device(t.rows, exec);
  auto const cols = to_device(t.cols, exec);
  auto const values = to_device(t.values, exec);
  M map(exec, std::string(own_label) + "::entries");
  Bellows::parallel_emit(
      map.label(), Range(exec, 0, length(t.rows)), map, Bellows::at_most(1),
      KOKKOS_LAMBDA(int64_t k, typename M::emitter_type & emit) {
        emit(Position{{rows(k), cols(k)}}, values(k));
      });
  return map;
}

// Every stored entry, in the order of storage.
template <class M>
std::vector<std::pair<Entries::key_type, double>> stored(M const& matrix) {
  auto const row_map = to_host(matrix.graph.row_map);
  auto const cols = to_host(matrix.graph.entries);
  auto const values = to_host(matrix.values);
  EXPECT_EQ(length(row_map), matrix.numRows() + 1);
  EXPECT_EQ(static_cast<int64_t>(row_map.front()), 0);
  EXPECT_EQ(static_cast<int64_t>(row_map.back()), length(cols));
  EXPECT_EQ(length(values), length(cols));
  std::vector<std::pair<Entries::key_type, double>> entries;
  for (int64_t row = 0; row < matrix.numRows(); ++row) {
    for (auto k = row_map.at(row); k < row_map.at(row + 1); ++k) {
      entries.push_back({{row, cols.at(k)}, values.at(k)});
    }
  }
  return entries;
}

template <class M>
testing::AssertionResult is_matrix_of(M const& matrix, Triplets const& t) {
  if (matrix.numRows() != t.num_rows || matrix.numCols() != t.num_cols) {
    return testing::AssertionFailure() << "it is " << matrix.numRows() << " x " << matrix.numCols();
  }
  Entries const expected = t.summed();
  return same(stored(matrix), {expected.begin(), expected.end()});
}

}  // namespace BellowsTest
