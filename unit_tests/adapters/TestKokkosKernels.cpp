#include <Bellows_GroupBy.hpp>
#include <Bellows_KokkosKernels.hpp>

#include <limits>
#include <utility>

#include "Observe.hpp"
#include "Triplets.hpp"
#include "spmv_and_coloring.hpp"

namespace BellowsTest {
namespace {

using Reference::Matrix;

template <class Ordinal, class Offset>
using MatrixOf = KokkosSparse::CrsMatrix<double, Ordinal, Exec::device_type, void, Offset>;

template <class M = Matrix>
M assembled(Triplets const& t, Exec const& exec = {}) {
  return Bellows::assemble<M>(exec, t.num_rows, t.num_cols, to_device(t.rows, exec),
                              to_device(t.cols, exec), to_device(t.values, exec));
}

void refill(Triplets const& t, Matrix& out) {
  Bellows::assemble(Exec(), t.num_rows, t.num_cols, to_device(t.rows), to_device(t.cols),
                    to_device(t.values), out);
}

Triplets const example{4, 3, {2, 0, 2, 0, 2, 2}, {2, 1, 0, 1, 2, 1}, {1, 2, 3, -2, 5, 6}};

// ---- assemble

TEST(Assemble, SumsDuplicatesSortsColumnsAndKeepsWhatCancels) {
  auto const a = Bellows::assemble(Exec(), 4, 3, to_device(example.rows), to_device(example.cols),
                                   to_device(example.values));
  EXPECT_EQ(a.numCols(), 3);
  EXPECT_TRUE(holds(a.graph.row_map, {0, 1, 1, 4, 4}));
  EXPECT_TRUE(holds(a.graph.entries, {1, 0, 1, 2}));
  EXPECT_TRUE(holds(a.values, {0, 3, 6, 6}));
}

TEST(Assemble, TripletsAndMapsMatchASerialSum) {
  std::vector<std::pair<int64_t, int64_t>> const shapes{
      {1, 1}, {3, 5}, {64, 64}, {1, 100000}, {5000, 1}, {1000, std::numeric_limits<int>::max()}};
  for (auto const& [num_rows, num_cols] : shapes) {
    for (int64_t const n : {0, 1, 255, 256, 257, 2049, 70000}) {
      SCOPED_TRACE(testing::Message() << num_rows << " x " << num_cols << ", " << n);
      auto const t = random_triplets(num_rows, num_cols, n, n + num_rows);
      ASSERT_TRUE(is_matrix_of(assembled(t), t));
      ASSERT_TRUE(is_matrix_of(Bellows::assemble(Exec(), num_rows, num_cols, map_of(t)), t));
    }
  }
}

TEST(Assemble, MatricesWithoutRowsOrColumns) {
  for (Triplets const& t : {Triplets{0, 0, {}, {}, {}}, {0, 4, {}, {}, {}}, {4, 0, {}, {}, {}}}) {
    EXPECT_TRUE(is_matrix_of(assembled(t), t));
    EXPECT_TRUE(is_matrix_of(Bellows::assemble(Exec(), t.num_rows, t.num_cols, map_of(t)), t));
  }
}

TEST(Assemble, StridedTripletsWithColumnsThatNeedAll64Bits) {
  constexpr int64_t wide = std::numeric_limits<int64_t>::max();
  auto const table = uninitialised<int64_t* [3], Kokkos::LayoutRight>(4);
  assign(table, {2, wide - 1, 10, 2, 1, 20, 0, wide - 1, 30, 2, wide - 1, 40});
  auto const column = [&](int j) { return Kokkos::subview(table, Kokkos::ALL, j); };
  auto const a = Bellows::assemble<MatrixOf<int64_t, std::size_t>>(Exec(), 3, wide, column(0),
                                                                   column(1), column(2));
  EXPECT_TRUE(holds(a.graph.row_map, {0, 1, 1, 3}));
  EXPECT_TRUE(holds(a.graph.entries, {wide - 1, 1, wide - 1}));
  EXPECT_TRUE(holds(a.values, {30, 20, 50}));
}

TEST(Assemble, IntegersGiveAMatrixOfIntegersOrThrow) {
  constexpr int top = std::numeric_limits<int>::max();
  auto const at = to_device<int>({1, 1, 1});
  auto a = Bellows::assemble(Exec(), 2, 2, at, at, to_device<int>({top, top, -top}));
  EXPECT_TRUE(holds(a.values, {top}));
  auto const beyond = to_device<int>({top, top, 1 - top});
  EXPECT_TRUE(throws_error([&] { Bellows::assemble(Exec(), 2, 2, at, at, beyond, a); },
                           {"assemble", "(1, 1)"}));
  EXPECT_TRUE(holds(a.values, {top}));
}

int64_t index_of(Map const& map, Position const& key) {
  auto const ref = map.ref();
  auto const index = filled<int64_t>(1, -1);
  Kokkos::parallel_for(
      own_label, Range(0, 1), KOKKOS_LAMBDA(int64_t i) { index(i) = ref.index_of(key); });
  return to_host(index).front();
}

TEST(Assemble, IndexOfAKeyIsItsPlaceInTheValues) {
  Map const map = map_of(example);
  Bellows::assemble(Exec(), 4, 3, map);
  EXPECT_EQ(index_of(map, Position{{2, 1}}), 2);
}

TEST(Assemble, AnIndexOutOfRangeThrowsAndChangesNothing) {
  Matrix a = assembled(example);
  for (auto const& bad : {std::pair{40, 0}, {-1, 0}, {0, 30}, {0, -1}, {1, -30}}) {
    auto t = random_triplets(40, 30, 5000, 2);
    t.rows[4321] = bad.first;
    t.cols[4321] = bad.second;
    auto const position = "(" + std::to_string(bad.first) + ", " + std::to_string(bad.second) + ")";
    EXPECT_TRUE(throws_error([&] { refill(t, a); }, {own_label, "4321", position, "40 x 30"}));
    EXPECT_TRUE(throws_error([&] { Bellows::assemble(Exec(), 40, 30, map_of(t), a); },
                             {"entries", position, "40 x 30"}));
    EXPECT_TRUE(is_matrix_of(a, example));
  }
}

TEST(Assemble, BadSizesThrow) {
  EXPECT_TRUE(throws_error([] { assembled({2, 2, {0, 1, 1}, {0, 1}, {1, 2, 3}}); }, {"2 column"}));
  EXPECT_TRUE(throws_error([] { assembled({2, 2, {0, 1}, {0, 1}, {1}}); }, {"1 value"}));
  EXPECT_TRUE(throws_error([] { assembled({-3, 2, {}, {}, {}}); }, {"-3"}));
  EXPECT_TRUE(throws_error([] { assembled({2, -3, {}, {}, {}}); }, {"-3"}));
  EXPECT_TRUE(throws_error(
      [] {
        assembled({1, 3000000000, {}, {}, {}});
      },
      {"3000000000", "2147483647"}));
  EXPECT_TRUE(throws_error([] { Bellows::assemble(Exec(), 1, 1, Map()); }));
}

TEST(Assemble, EntriesMustFitTheOffsetsButTripletsNeedNot) {
  using Narrow = MatrixOf<int, std::int16_t>;
  auto const row_of = [](int entries) {
    auto const cols = tabulate(40000, [&](int64_t k) { return static_cast<int>(k % entries); });
    return Triplets{1, 40000, std::vector<int>(40000), cols, std::vector<double>(40000, 1)};
  };
  EXPECT_TRUE(is_matrix_of(assembled<Narrow>(row_of(32767)), row_of(32767)));
  EXPECT_TRUE(throws_error([&] { assembled<Narrow>(row_of(32768)); }, {"32768", "32767"}));
}

TEST(Assemble, RefillingChangesTheShapeAndSparesCopies) {
  Matrix a;
  auto const large = random_triplets(50, 60, 2000, 3);
  refill(large, a);
  Matrix const copy = a;
  for (int step = 0; step < 3; ++step) refill(random_triplets(50, 60, 2000, 4), a);
  Bellows::assemble(Exec(), 4, 3, map_of(example), a);
  EXPECT_TRUE(is_matrix_of(a, example));
  EXPECT_TRUE(is_matrix_of(copy, large));
}

TEST(Assemble, AllocatesNothingOnceWarmWhileTheSizeGoesUpAndDown) {
  Matrix a;
  auto const cycle = [&] {
    for (int64_t const n : {3000, 10, 2000, 2500}) refill(random_triplets(500, 600, n, n), a);
  };
  // Two sets of arrays take turns, and each has to meet the largest size.
  cycle();
  cycle();
  EXPECT_TRUE(allocates_nothing_once_warm(cycle));
}

TEST(Assemble, TripletsMayBeTheArraysOfTheMatrixBeingRefilled) {
  Matrix a = assembled(example);
  Bellows::assemble(Exec(), 3, 4, a.graph.entries, to_device<int>({0, 2, 2, 2}), a.values, a);
  EXPECT_TRUE(is_matrix_of(a, {3, 4, example.cols, example.rows, example.values}));
}

// ---- sparsify

struct Above {
  double limit;
  KOKKOS_FUNCTION bool operator()(double x) const { return x > limit; }
};

double dense_value(int64_t i, int64_t j) { return scramble_below(i * 7919 + j, 5) - 1.0; }

template <class Layout>
View<double**, Layout> dense_matrix(int64_t m, int64_t n, Exec const& exec = {}) {
  auto const dense = uninitialised<double**, Layout>(m, n);
  auto const value_at = [&](int64_t k) {
    return std::is_same_v<Layout, Kokkos::LayoutLeft> ? dense_value(k % m, k / m)
                                                      : dense_value(k / n, k % n);
  };
  assign(dense, tabulate(m * n, value_at), exec);
  return dense;
}

Triplets dense_triplets(int m, int n, std::function<bool(double)> const& keep) {
  Triplets t{m, n, {}, {}, {}};
  for (int k = 0; k < m * n; ++k) {
    if (!keep(dense_value(k / n, k % n))) continue;
    t.rows.push_back(k / n);
    t.cols.push_back(k % n);
    t.values.push_back(dense_value(k / n, k % n));
  }
  return t;
}

TEST(Sparsify, KeepsWhatIsNotZeroByDefault) {
  EXPECT_TRUE(is_matrix_of(Bellows::sparsify(Exec(), dense_matrix<Kokkos::LayoutRight>(70, 45)),
                           dense_triplets(70, 45, [](double x) { return x != 0; })));
}

TEST(Sparsify, EveryLayoutShapeAndDensity) {
  Matrix a;
  for (auto const& [m, n] : {std::pair{0, 0}, {0, 3}, {3, 0}, {1, 5000}, {5000, 1}, {97, 131}}) {
    auto const left = dense_matrix<Kokkos::LayoutLeft>(m, n);
    View<double**, Kokkos::LayoutStride> const part = Kokkos::subview(
        dense_matrix<Kokkos::LayoutRight>(m + 2, n + 3), std::pair(0, m), std::pair(0, n));
    for (Above const keep : {Above{-9}, Above{-1}, Above{2}, Above{9}}) {
      SCOPED_TRACE(testing::Message() << m << " x " << n << " above " << keep.limit);
      auto const expected = dense_triplets(m, n, keep);
      EXPECT_TRUE(is_matrix_of(Bellows::sparsify<Matrix>(Exec(), left, keep), expected));
      Bellows::sparsify(Exec(), part, a, keep);
      EXPECT_TRUE(is_matrix_of(a, expected));
    }
  }
}

// ---- as_graph

using Ragged = Bellows::RaggedArray<int, Space>;

// Vertex i of a ring of n is joined to the `reach` nearest on each side.
Ragged ring(int n, int reach) {
  Ragged neighbors(Exec(), "ring");
  Bellows::parallel_emit(
      "ring", Range(0, n), neighbors, Bellows::at_most(2 * reach),
      KOKKOS_LAMBDA(int64_t i, Ragged::emitter_type & emit) {
        for (int step = -reach; step <= reach; ++step) {
          if (step != 0) emit(static_cast<int>((i + n + step) % n));
        }
      });
  return neighbors;
}

TEST(AsGraph, SharesTheStorageAndKeepsItAlive) {
  Ragged neighbors = ring(3, 1);
  auto const graph = Bellows::as_graph(neighbors);
  EXPECT_EQ(graph.entries.data(), neighbors.entries().data());
  EXPECT_EQ(graph.row_map.data(), neighbors.row_map().data());
  neighbors = Ragged();
  EXPECT_TRUE(holds(graph.row_map, {0, 2, 4, 6}));
  EXPECT_TRUE(holds(graph.entries, {2, 1, 0, 2, 1, 0}));
}

TEST(AsGraph, EmptyAndDefaultConstructedArrays) {
  EXPECT_EQ(Bellows::as_graph(Ragged(Exec(), "empty")).numRows(), 0);
  EXPECT_TRUE(throws_error([] { Bellows::as_graph(Ragged()); }));
}

struct NoGroup {
  KOKKOS_FUNCTION int operator()(int64_t /*item*/) const { return -1; }
};

TEST(AsGraph, RowsMustFitTheIndexType) {
  auto const lists = Bellows::group_by<std::int16_t>("lists", Range(0, 0), 32768, NoGroup{});
  EXPECT_TRUE(throws_error([&] { Bellows::as_graph(lists); }, {"lists", "32768", "32767"}));
}

// ---- Kokkos Kernels' own algorithms on the results

std::vector<double> multiply(Triplets const& t, std::vector<double> const& x) {
  std::vector<double> y(t.num_rows);
  for (int64_t k = 0; k < length(t.rows); ++k) y[t.rows[k]] += t.values[k] * x[t.cols[k]];
  return y;
}

TEST(KokkosKernels, Spmv) {
  auto const x = tabulate(200, [](int64_t j) { return j - 77.0; });
  auto const t = random_triplets(300, 200, 9000, 4);
  EXPECT_TRUE(same(Reference::spmv(assembled(t), x), multiply(t, x)));
  auto const from_map = Bellows::assemble<Matrix>(Exec(), 300, 200, map_of(t));
  EXPECT_TRUE(same(Reference::spmv(from_map, x), multiply(t, x)));
  auto const dense = dense_matrix<Kokkos::LayoutLeft>(300, 200);
  EXPECT_TRUE(same(Reference::spmv(Bellows::sparsify<Matrix>(Exec(), dense, Above{1}), x),
                   multiply(dense_triplets(300, 200, Above{1}), x)));
}

TEST(KokkosKernels, Spgemm) {
  auto const a = random_triplets(90, 70, 600, 5);
  auto const b = dense_triplets(70, 110, Above{2});
  Entries expected;
  for (int64_t p = 0; p < length(a.rows); ++p) {
    for (int64_t q = 0; q < length(b.rows); ++q) {
      if (a.cols[p] == b.rows[q]) expected[{a.rows[p], b.cols[q]}] += a.values[p] * b.values[q];
    }
  }
  auto const dense = dense_matrix<Kokkos::LayoutLeft>(70, 110);
  auto const product =
      Reference::spgemm(assembled(a), Bellows::sparsify<Matrix>(Exec(), dense, Above{2}));
  EXPECT_TRUE(same(in_order(stored(product)), {expected.begin(), expected.end()}));
}

TEST(KokkosKernels, GraphColoring) {
  constexpr int n = 1001;
  constexpr int reach = 3;
  auto const colors = Reference::color(Bellows::as_graph(ring(n, reach)));
  ASSERT_EQ(length(colors), n);
  for (int i = 0; i < n; ++i) {
    ASSERT_GE(colors[i], 1);
    ASSERT_LE(colors[i], 2 * reach + 1);
    for (int step = 1; step <= reach; ++step) ASSERT_NE(colors[i], colors[(i + step) % n]) << i;
  }
}

// ---- The rules for every component

// One input, in each of the forms that become a matrix.
struct Sources {
  explicit Sources(Exec const& exec = {})
      : expected(dense_triplets(60, 80, Above{1})),
        rows(to_device(expected.rows, exec)),
        cols(to_device(expected.cols, exec)),
        values(to_device(expected.values, exec)),
        map(map_of(expected, exec)),
        dense(dense_matrix<Kokkos::LayoutLeft>(60, 80, exec)) {}

  std::vector<Action> refills(Matrix& a, Exec const& exec = {}) const {
    return {[this, exec, &a] { Bellows::assemble(exec, 60, 80, rows, cols, values, a); },
            [this, exec, &a] { Bellows::assemble(exec, 60, 80, map, a); },
            [this, exec, &a] { Bellows::sparsify(exec, dense, a, Above{1}); }};
  }

  Triplets expected;
  View<int*> rows;
  View<int*> cols;
  View<double*> values;
  Map map;
  View<double**, Kokkos::LayoutLeft> dense;
};

TEST(SparseMatrices, RefillingAllocatesNothingOnceWarm) {
  Sources const sources;
  Matrix a;
  for (auto const& step : sources.refills(a)) EXPECT_TRUE(allocates_nothing_once_warm(step));
}

// A matrix is named after its input, and every input's name starts with the tests' own.
TEST(SparseMatrices, StayOnTheirInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance(own_label, [](Exec const& exec) {
    Sources const sources(exec);
    // A refill that got the arrays of an earlier matrix would wait for all instances.
    std::array<Matrix, 3> matrices;
    for (int k = 0; k < 3; ++k) sources.refills(matrices[k], exec)[k]();
  }));
}

TEST(SparseMatrices, AFailedAllocationLeavesTheMatrixAsItWas) {
  for (int form = 0; form < 3; ++form) {
    for_each_allocation_failure([&](Attempt const& attempt) {
      Sources const sources;
      Matrix a = assembled(example);
      Action const step = sources.refills(a)[form];
      if (!attempt(step)) {
        EXPECT_TRUE(is_matrix_of(a, example));
        step();
      }
      EXPECT_TRUE(is_matrix_of(a, sources.expected));
    });
  }
}

}  // namespace
}  // namespace BellowsTest
