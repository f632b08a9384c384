#include <Bellows_ParallelScan.hpp>

#include "Heavy.hpp"
#include "Observe.hpp"

namespace BellowsTest::ParallelScanTests {
namespace {

// Stores what each item sees before and after it adds its number, and counts its calls.
template <class T>
struct AddNumbers {
  using execution_space = Exec;

  int64_t first;
  View<T*> before;
  View<T*> after;
  View<int*> calls;

  AddNumbers(int64_t begin, int64_t n, Exec const& exec = {})
      : first(begin),
        before(filled<T>(n, 99, exec)),
        after(filled<T>(n, 99, exec)),
        calls(filled(n, 0, exec)) {}

  KOKKOS_FUNCTION static T number(int64_t i) { return static_cast<T>(scramble_below(i, 19) - 9); }

  KOKKOS_FUNCTION void operator()(int64_t i, T& sum, bool is_final) const {
    calls(i - first) += is_final ? 100 : 1;
    if (is_final) before(i - first) = sum;
    sum += number(i);
    if (is_final) after(i - first) = sum;
  }

  // Returns the total.
  T check(Exec const& exec = {}) const {
    std::vector<T> sums{0};
    for (int64_t i = 0; i < static_cast<int64_t>(calls.size()); ++i) {
      sums.push_back(static_cast<T>(sums.back() + number(first + i)));
    }
    EXPECT_TRUE(holds(before, {sums.begin(), sums.end() - 1}, exec));
    EXPECT_TRUE(holds(after, {sums.begin() + 1, sums.end()}, exec));
    auto const counts = to_host(calls, exec);
    EXPECT_TRUE(std::all_of(counts.begin(), counts.end(), [](int n) { return n / 2 == 50; }))
        << "once as final, and at most once besides";
    return sums.back();
  }
};

TEST(ParallelScan, SumsAtEveryBoundaryFromAnyFirstIndex) {
  auto sizes = boundary_sizes();
  if (!options().quick) sizes.push_back(sized(3000017, 20011));
  for (int64_t const n : sizes) {
    SCOPED_TRACE(std::to_string(n) + " items");
    int64_t const first = n % 2 == 0 ? -7 : int64_t{1} << 33;
    AddNumbers<int> const add(first, n);
    int total = 99;
    Bellows::parallel_scan("add", Range(first, first + n), add, total);
    EXPECT_EQ(total, add.check());
  }
}

TEST(ParallelScan, TakesEveryFormOfArgumentsThatKokkosTakes) {
  auto const expect_total = [](std::function<int(AddNumbers<int> const&)> const& scan) {
    AddNumbers<int> const add(0, 70);
    int const total = scan(add);
    EXPECT_EQ(total, add.check());
  };
  expect_total([](auto const& add) {
    Bellows::parallel_scan(Range(0, 70), add);
    return to_host(add.after).back();
  });
  expect_total([](auto const& add) {
    auto const total = uninitialised<int>();
    Bellows::parallel_scan(Range(0, 70), add, total);
    return to_host(total).front();
  });
  expect_total([](auto const& add) {
    Kokkos::View<int, Kokkos::HostSpace> total(std::string{own_label});
    Bellows::parallel_scan("add", 70, add, total);
    return total();
  });
  expect_total([](auto const& add) {
    auto const totals = filled(2, -1);
    Bellows::parallel_scan("add", Range(0, 70), add, totals);
    EXPECT_EQ(to_host(totals).back(), -1);
    return to_host(totals).front();
  });
  expect_total([](auto const& add) {
    int total = 0;
    Bellows::parallel_scan(70, add, total);
    return total;
  });
  EXPECT_TRUE(throws_error(
      [] { Bellows::parallel_scan("add", Range(0, 1), AddNumbers<int>(0, 1), View<int>()); },
      {"add", "not allocated"}));
  EXPECT_TRUE(throws_error(
      [] { Bellows::parallel_scan("add", Range(0, 1), AddNumbers<int>(0, 1), filled(0, 0)); },
      {"add", "no element"}));
}

// Kokkos 3 takes no value that is narrower than an int.
TEST(ParallelScan, SumsBytes) {
  using Byte = std::conditional_t<has_instances, std::uint8_t, unsigned>;
  AddNumbers<Byte> const add(0, sized(100003, 3001));
  Byte total = 0;
  Bellows::parallel_scan("add", Range(0, add.calls.size()), add, total);
  EXPECT_EQ(total, add.check());
}

// As in many programs, it has a copy constructor of its own.
template <int N>
struct Matrix {
  Kokkos::Array<std::uint32_t, std::size_t{N} * N> at{};

  Matrix() = default;
  KOKKOS_FUNCTION Matrix(Matrix const& other)
      : at(other.at) {}  // NOLINT(modernize-use-equals-default)
  Matrix& operator=(Matrix const&) = default;

  KOKKOS_FUNCTION std::uint64_t hash() const {
    std::uint64_t all = 0;
    for (int k = 0; k < N * N; ++k) all = scramble(all + at[k]);
    return all;
  }
};

// Running products. Each factor is invertible, so that none wipes out an earlier error.
template <int N>
struct Multiply {
  using value_type = Matrix<N>;

  View<std::uint64_t*> hashes;

  KOKKOS_FUNCTION static Matrix<N> factor(int64_t i) {
    Matrix<N> matrix;
    for (int k = 0; k < N * N; ++k) {
      bool const odd = k % N == (k / N + i) % N;
      matrix.at[k] = 2 * static_cast<std::uint32_t>(scramble(i * N * N + k)) + (odd ? 1 : 0);
    }
    return matrix;
  }

  KOKKOS_FUNCTION void init(Tag /*tag*/, Matrix<N>& matrix) const {
    for (int k = 0; k < N * N; ++k) matrix.at[k] = k / N == k % N ? 1 : 0;
  }

  KOKKOS_FUNCTION void join(Tag /*tag*/, Matrix<N>& left, Matrix<N> const& right) const {
    Matrix<N> product;
    for (int k = 0; k < N * N; ++k) {
      for (int j = 0; j < N; ++j) product.at[k] += left.at[k / N * N + j] * right.at[j * N + k % N];
    }
    left = product;
  }

  KOKKOS_FUNCTION void operator()(Tag tag, int64_t i, Matrix<N>& product, bool is_final) const {
    join(tag, product, factor(i));
    if (is_final) hashes(i) = product.hash();
  }
};

template <int N>
void expect_products(int64_t n) {
  Multiply<N> const multiply{filled<std::uint64_t>(n, 0)};
  Matrix<N> total = Multiply<N>::factor(0);
  Bellows::parallel_scan("multiply", TaggedRange<Tag>(0, n), multiply, total);
  Matrix<N> product;
  multiply.init({}, product);
  EXPECT_TRUE(holds(multiply.hashes, tabulate(n, [&](int64_t i) {
                      multiply.join({}, product, Multiply<N>::factor(i));
                      return product.hash();
                    })));
  EXPECT_EQ(total.hash(), product.hash());
}

TEST(ParallelScan, MultipliesMatricesInOrder) {
  expect_products<2>(0);
  for_each_tuning([] { expect_products<2>(sized(1000003, 1501)); });
}

TEST(ParallelScan, TakesAWideValue) { expect_products<8>(sized(20011, 300)); }

// The value's type comes from the call operator for the policy's tag.
struct AddFractions {
  View<double*> sums;

  KOKKOS_FUNCTION void operator()(Tag const& /*tag*/, int64_t i, double& sum, bool is_final) const {
    sum += 1.0 / static_cast<double>(1 + scramble_below(i, 1000));
    if (is_final) sums(i) = sum;
  }
};

TEST(ParallelScan, RoundsTheSameWayEveryRun) {
  ScopedOverrides const overrides;
  overrides->tile_items = 1;
  int64_t const n = sized(2000003, 17001);
  auto const scan = [n](int seed) {
    reseed_backend(seed);
    AddFractions const add{filled(n, 0.0)};
    Bellows::parallel_scan("add", TaggedRange<Tag>(0, n), add);
    return to_host(add.sums);
  };
  auto const sums = scan(0);
  double sum = 0;
  for (int64_t i = 0; i < n; ++i) {
    sum += 1.0 / static_cast<double>(1 + scramble_below(i, 1000));
    ASSERT_NEAR(sums[i], sum, 1e-9 * sum) << "item " << i;
  }
  for (int run = 1; run < sized(20, 2); ++run) EXPECT_TRUE(same(scan(run), sums));
}

struct RunningMaximum {
  Heavy heavy;
  Ballast<5000> ballast;
  View<int64_t*> maxima;

  KOKKOS_FUNCTION int64_t number(int64_t i) const { return -1 - heavy(i) - ballast(i); }
  KOKKOS_FUNCTION static void init(int64_t& most) { most = INT64_MIN; }
  KOKKOS_FUNCTION static void join(int64_t& most, int64_t const& other) {
    if (other > most) most = other;
  }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& most, bool is_final) const {
    join(most, number(i));
    if (is_final) maxima(i) = most;
  }
};

TEST(ParallelScan, LaunchesAHeavyFunctorAndGivesAnEmptyRangeItsIdentity) {
  int64_t const n = sized(50021, 600);
  RunningMaximum const functor{{}, {}, filled<int64_t>(n, 0)};
  auto const total = uninitialised<int64_t>();
  Bellows::parallel_scan("maximum", Range(0, n), functor, total);
  int64_t most = INT64_MIN;
  EXPECT_TRUE(holds(functor.maxima, tabulate(n, [&](int64_t i) {
                      return most = std::max(most, functor.number(i));
                    })));
  EXPECT_TRUE(holds(total, {most}));
  Bellows::parallel_scan("maximum", Range(5, 5), functor, total);
  EXPECT_TRUE(holds(total, {INT64_MIN}));
}

#ifdef BELLOWS_TEST_ARRAY_SCAN
struct CountResidues {
  using value_type = int[];  // NOLINT(modernize-avoid-c-arrays)
  unsigned value_count;
  View<int*> ranks;

  KOKKOS_FUNCTION void operator()(int64_t i, int* counts, bool is_final) const {
    if (is_final) ranks(i) = counts[i % value_count];
    ++counts[i % value_count];
  }
};

TEST(ParallelScan, TakesAnArrayOfRunTimeLength) {
  CountResidues const count{3, filled(500, -1)};
  Bellows::parallel_scan("count", Range(0, 500), count);
  EXPECT_TRUE(holds(count.ranks, tabulate(500, [](int64_t i) { return static_cast<int>(i / 3); })));
}
#endif

TEST(ParallelScan, WaitsOnlyForAScalarAndNeitherAllocatesNorStrays) {
  int64_t const n = sized(100000, 600);
  AddNumbers<int> const add(0, n);
  ScopedOverrides const overrides;
  overrides->tile_items = 1;
  auto const view = uninitialised<int>();
  int scalar = 0;
  auto const to_scalar = [&](Exec const& exec = {}) {
    Bellows::parallel_scan("add", Range(exec, 0, n), add, scalar);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(to_scalar));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, [&] { Bellows::parallel_scan("add", Range(0, n), add, view); }));
  EXPECT_TRUE(waits(1, to_scalar));
  EXPECT_TRUE(stays_on_its_instance("add", to_scalar));
}

TEST(ParallelScan, IsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const n = scramble_below(seed, sized(400000, 2000));
    AddNumbers<int> const add(seed, n, exec);
    Bellows::parallel_scan("add", Range(exec, seed, seed + n), add);
    add.check(exec);
  });
}

}  // namespace
}  // namespace BellowsTest::ParallelScanTests
