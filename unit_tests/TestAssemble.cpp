// The kernels of the Kokkos Kernels adapter, on every backend and without Kokkos Kernels.
#include <impl/crs/Bellows_CrsSources.hpp>
#include <impl/crs/Bellows_CrsTriplets.hpp>

#include <cmath>
#include <limits>

#include "Observe.hpp"
#include "Triplets.hpp"

namespace BellowsTest {

// As much of a CrsMatrix as its builder and these tests use.
template <class Scalar, class Ordinal = int>
struct PlainMatrix {
  using value_type = Scalar;
  using ordinal_type = Ordinal;
  using size_type = int64_t;
  using memory_space = Space;
  using values_type = View<Scalar*>;

  PlainMatrix() = default;
  PlainMatrix(std::string const& /*label*/, Ordinal rows, Ordinal cols, size_type /*nnz*/,
              values_type const& scalars, View<size_type*> const& row_map,
              View<Ordinal*> const& entries)
      : num_rows(rows), num_cols(cols), graph{row_map, entries}, values(scalars) {}

  Ordinal numRows() const { return num_rows; }
  Ordinal numCols() const { return num_cols; }

  Ordinal num_rows = 0;
  Ordinal num_cols = 0;
  struct {
    View<size_type*> row_map;
    View<Ordinal*> entries;
  } graph;
  values_type values;
};

}  // namespace BellowsTest

namespace Bellows::Impl {
template <class Scalar, class Ordinal>
inline constexpr bool is_crs_matrix<BellowsTest::PlainMatrix<Scalar, Ordinal>> = true;
}  // namespace Bellows::Impl

namespace BellowsTest::AssembleTests {
namespace {

namespace Impl = Bellows::Impl;
using Matrix = PlainMatrix<double>;
constexpr auto storage = Impl::Storage::cached;

template <class M, class Rows, class Columns, class Values>
M assemble(int64_t num_rows, int64_t num_cols, Rows const& rows, Columns const& cols,
           Values const& values) {
  return Impl::from_triplets<M>(Exec(), num_rows, num_cols, rows, cols, values, storage);
}

template <class M, class Operation>
M assemble(int64_t num_rows, int64_t num_cols, MapWith<Operation> const& map) {
  return Impl::from_map<M>(Exec(), num_rows, num_cols, map, storage);
}

Matrix assembled(Triplets const& t) {
  return assemble<Matrix>(t.num_rows, t.num_cols, to_device(t.rows), to_device(t.cols),
                          to_device(t.values));
}

TEST(Assemble, HotAndSparseEntriesMatchASerialSum) {
  for (int64_t const side : {2, 300}) {
    for (int64_t const n : {0, 1, 257, 3000}) {
      auto const t = random_triplets(side, side + 1, n, n + side);
      EXPECT_TRUE(is_matrix_of(assembled(t), t)) << side << ", " << n;
      EXPECT_TRUE(is_matrix_of(assemble<Matrix>(side, side + 1, map_of(t)), t))
          << side << ", " << n;
    }
  }
}

TEST(Assemble, RoundsAlikeHoweverTheWorkIsDivided) {
  auto t = random_triplets(2, 1, 1200, 1);
  t.values = tabulate(length(t.rows), [](int64_t k) { return 1.0 / (k + 1.0); });
  auto const first = to_host(assembled(t).values);
  for_each_tuning([&] { EXPECT_TRUE(holds(assembled(t).values, first)); });
}

TEST(Assemble, ASumOfFloatsDoesNotStall) {
  auto values = std::vector<float>(1001, 1);
  values.front() = 0x1p24F;
  auto const zeros = filled(1001, 0);
  EXPECT_TRUE(holds(assemble<PlainMatrix<float>>(1, 1, zeros, zeros, to_device(values)).values,
                    {0x1p24F + 1000}));
}

TEST(Assemble, ADroppedMatrixIsSafeOnAnotherInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Exec const other = new_instance();
  auto const seen = filled(1, 0.0);
  Bellows::release_cache();
  for (double const value : {2.0, 3.0, 4.0}) {
    Triplets const t{1, 1, {0}, {0}, {value}};
    auto const zero = to_device(t.rows);
    auto const one = filled(1, 1.0);
    {
      Matrix const a = assembled(t);
      Exec().fence();
      keep_busy(other, 1);
      Impl::copy(other, own_label, seen.data(), a.values.data(), 1);
    }
    bool const waited = waits_for_other_instances([&] { assemble<Matrix>(1, 1, zero, zero, one); });
    EXPECT_EQ(waited, !Impl::is_synchronous<Exec>);
    EXPECT_TRUE(holds(seen, {value}, other));
  }
}

TEST(Assemble, ASumOfNegativeZerosKeepsItsSign) {
  Triplets const t{1, 2, {0, 0, 0, 0}, {0, 1, 0, 1}, {-0.0, -0.0, -0.0, 0.0}};
  for (Matrix const& a : {assembled(t), assemble<Matrix>(1, 2, map_of(t))}) {
    auto const values = to_host(a.values);
    EXPECT_TRUE(std::signbit(values.at(0)));
    EXPECT_FALSE(std::signbit(values.at(1)));
  }
}

TEST(Assemble, AMapOfMinimaSkipsNaNsAndOrdersZeros) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  Triplets const t{1,
                   4,
                   std::vector<int>(8),
                   {0, 1, 1, 1, 2, 2, 3, 3},
                   {nan, nan, 3, nan, 0.0, -0.0, -0.0, 0.0}};
  auto const values = to_host(assemble<Matrix>(1, 4, map_of<MapWith<Bellows::Op::Min>>(t)).values);
  EXPECT_TRUE(std::isnan(values.at(0)));
  EXPECT_EQ(values.at(1), 3);
  EXPECT_TRUE(std::signbit(values.at(2)) && std::signbit(values.at(3)));
}

TEST(Assemble, WideKeysSortAsRowsAndThenColumnsDo) {
  for (int const column_bits : {0, 1, 30, 53, 54, 62}) {
    constexpr int64_t n = 5000;
    constexpr int64_t num_rows = 2000;
    int64_t const num_cols = int64_t{1} << column_bits;
    auto const row = [](int64_t k) { return scramble_below(k % 3000, num_rows); };
    auto const col = [&](int64_t k) { return scramble_below(k % 1500 + n, num_cols); };
    auto const table = uninitialised<int64_t* [3], Kokkos::LayoutRight>(n);
    std::vector<int64_t> flat;
    Entries expected;
    for (int64_t k = 0; k < n; ++k) {
      flat.insert(flat.end(), {row(k), col(k), k});
      expected[{row(k), col(k)}] += static_cast<double>(k);
    }
    assign(table, flat);
    auto const column = [&](int j) { return Kokkos::subview(table, Kokkos::ALL, j); };
    auto const a =
        assemble<PlainMatrix<double, int64_t>>(num_rows, num_cols, column(0), column(1), column(2));
    EXPECT_TRUE(same(stored(a), {expected.begin(), expected.end()})) << column_bits;
  }
}

TEST(Assemble, UnsignedIndicesBeyondTheSignedOnesAreOutside) {
  Matrix a;
  auto const refill_at = [&](std::uint64_t row) {
    a = assemble<Matrix>(3, 3, to_device<std::uint64_t>({row}), to_device<int>({1}),
                         to_device<double>({5}));
  };
  refill_at(2);
  EXPECT_TRUE(is_matrix_of(a, {3, 3, {2}, {1}, {5}}));
  for (std::uint64_t const row : {~std::uint64_t{0}, std::uint64_t{1} << 63U}) {
    EXPECT_TRUE(throws_error([&] { refill_at(row); }, {"(" + std::to_string(row) + ", 1)"}));
  }
}

// The first value goes to (0, 0), and all others to (1, 2).
template <class Value, class Scalar>
void sum_into(PlainMatrix<Scalar>& out, std::vector<Value> const& values) {
  auto const at = [&](int index) {
    return to_device(tabulate(length(values), [&](int64_t k) { return k == 0 ? 0 : index; }));
  };
  out = assemble<PlainMatrix<Scalar>>(2, 3, at(1), at(2), to_device(values));
}

template <class T>
void check_signed_sums() {
  constexpr T top = std::numeric_limits<T>::max();
  constexpr T bottom = std::numeric_limits<T>::min();
  PlainMatrix<T> a;
  // Enough terms for whole runs, each of which leaves the range.
  std::vector<T> values(1000, top);
  values.resize(1998, -top);
  sum_into<T>(a, values);
  EXPECT_TRUE(holds(a.values, {top, top}));
  for (std::vector<T> const& bad : {std::vector<T>{7, top, 1},
                                    {7, bottom, -1},
                                    {7, bottom, bottom},
                                    std::vector<T>(1025, bottom)}) {
    EXPECT_TRUE(throws_error([&] { sum_into(a, bad); },
                             {own_label, "assemble", "(1, 2)", std::to_string(top)}));
  }
  sum_into<T>(a, {-1, bottom, -1, 1});
  EXPECT_TRUE(holds(a.values, {-1, bottom}));
}

TEST(Assemble, ASignedSumThrowsOnlyIfTheEntryDoesNotFit) {
  check_signed_sums<int>();
  check_signed_sums<int64_t>();
}

TEST(Assemble, ValuesOfAnotherTypeDoNotWrap) {
  constexpr int64_t big = int64_t{1} << 32;
  PlainMatrix<int> a;
  sum_into<int64_t>(a, {-4, big + 5, -big});
  EXPECT_TRUE(holds(a.values, {-4, 5}));
  EXPECT_TRUE(throws_error([&] { sum_into<int64_t>(a, {big, 1}); }, {"(0, 0)"}));
  sum_into<double>(a, {-2.5, 3e9, 1.75, -3e9});
  EXPECT_TRUE(holds(a.values, {-2, 1}));
  for (double const bad : {3e9, -1e300, 0x1p64, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_TRUE(throws_error([&] { sum_into<double>(a, {0, 1, bad}); }, {"(1, 2)"})) << bad;
  }
  Map const map = map_of({2, 3, {1, 1}, {2, 2}, {2e9, 2e9}});
  EXPECT_TRUE(throws_error([&] { assemble<PlainMatrix<int>>(2, 3, map); }, {"(1, 2)"}));
  auto const dense = uninitialised<double**, Kokkos::LayoutRight>(2, 2);
  assign(dense, {1, 0, 3e9, 2});
  EXPECT_TRUE(throws_error(
      [&] { Impl::from_dense<PlainMatrix<int>>(Exec(), dense, Impl::NotZero{}, storage); },
      {"(1, 0)"}));
}

TEST(Assemble, UnsignedSumsWrapButNegativeEntriesThrow) {
  PlainMatrix<unsigned> a;
  sum_into<unsigned>(a, {1, ~0U, 3});
  EXPECT_TRUE(holds(a.values, {1, 2}));
  sum_into<int>(a, {1, -1, 5});
  EXPECT_TRUE(holds(a.values, {1, 4}));
  EXPECT_TRUE(throws_error([&] { sum_into<int>(a, {1, -5, 1}); }, {"(1, 2)"}));
}

}  // namespace
}  // namespace BellowsTest::AssembleTests
