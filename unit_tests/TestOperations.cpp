// The built-in operations by themselves, and on a word that many threads update.
#include <impl/base/Bellows_Combine.hpp>

#include <numeric>

#include "Extremes.hpp"

namespace BellowsTest::OperationsTests {
namespace {

namespace Op = Bellows::Op;
namespace Impl = Bellows::Impl;

template <class Operation, class T>
T folded(std::vector<T> const& values) {
  T result = values.front();
  for (int64_t i = 1; i < length(values); ++i) result = Operation{}(result, values[i]);
  return result;
}

template <class T>
void check_extremes() {
  for (auto const& extreme : extremes<T>()) {
    SCOPED_TRACE(testing::PrintToString(extreme.values));
    if (length(extreme.values) == 1) continue;
    EXPECT_TRUE(identical(folded<Op::Min>(extreme.values), extreme.min));
    EXPECT_TRUE(identical(folded<Op::Max>(extreme.values), extreme.max));
  }
}

TEST(Operations, MinAndMaxSkipNaNsAndOrderZeros) {
  check_extremes<float>();
  check_extremes<double>();
#ifdef BELLOWS_TEST_LONG_DOUBLE
  check_extremes<long double>();
#endif
}

// Each item takes the extremes of a NaN and the two zeros, starting from another of them.
struct HalfExtremes {
  using Half = Kokkos::Experimental::half_t;
  View<float*> values;
  View<float*> out;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    Half const a(values(i));
    Half const b(values((i + 1) % 3));
    Half const c(values((i + 2) % 3));
    out(2 * i) = static_cast<float>(Op::Min{}(Op::Min{}(a, b), c));
    out(2 * i + 1) = static_cast<float>(Op::Max{}(Op::Max{}(a, b), c));
  }
};

TEST(Operations, HalfPrecisionIsOrderedAlike) {
  auto const out = filled(6, 1.0F);
  auto const values = to_device<float>({std::numeric_limits<float>::quiet_NaN(), 0.0F, -0.0F});
  Kokkos::parallel_for(own_label, Range(0, 3), HalfExtremes{values, out});
  auto const results = to_host(out);
  for (int k = 0; k < 6; ++k) EXPECT_TRUE(identical(results[k], k % 2 == 0 ? -0.0F : 0.0F)) << k;
}

TEST(Operations, TheCarryIsWhatAWrappedSumLacks) {
  for (int a = -128; a < 128; ++a) {
    for (int b = -128; b < 128; ++b) {
      auto const x = static_cast<std::int8_t>(a);
      auto const y = static_cast<std::int8_t>(b);
      ASSERT_EQ(Op::Sum{}(x, y) + 256 * Impl::carry_of(x, y), a + b);
    }
  }
  using Limits = std::numeric_limits<int64_t>;
  EXPECT_EQ(Op::Sum{}(Limits::max(), int64_t{1}), Limits::min());
  EXPECT_EQ(Impl::carry_of(Limits::max(), int64_t{1}), 1);
  EXPECT_EQ(Impl::carry_of(Limits::min(), Limits::min()), -1);
  EXPECT_TRUE(Op::Sum{}(true, true));
}

struct AddToWord {
  View<int64_t*> values;
  View<int64_t*> word;
  View<int*> carries;
  bool by_halves;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    constexpr auto scope = Impl::Scope::device;
    carries(i) = by_halves ? Impl::add_by_halves<scope>(
                                 reinterpret_cast<std::uint32_t*>(word.data()), values(i))
                           : Impl::combine_word<Op::Sum, scope>(word.data(), values(i));
  }
};

TEST(Operations, AWordAndItsCarriesHoldTheTrueTotal) {
  for (int64_t seed = 0; seed < 40; ++seed) {
    auto const values = awkward_integers(seed * seed + 1, seed);
    ExactTotal const total(values);
    for (bool const by_halves : {false, true}) {
      AddToWord const add{to_device(values), filled<int64_t>(1, 0), filled(length(values), 0),
                          by_halves};
      Kokkos::parallel_for(own_label, Range(0, length(values)), add);
      auto const carries = to_host(add.carries);
      ASSERT_TRUE(holds(add.word, {total.wrapped})) << seed;
      ASSERT_EQ(std::accumulate(carries.begin(), carries.end(), 0), total.carries) << seed;
    }
  }
}

template <class Operation>
struct CombineFromIdentity {
  View<double*> values;
  View<double*> word;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    word(0) = Impl::identity<Operation, double>();
    for (int k = 0; k < values.extent_int(0); ++k) {
      Impl::combine_word<Operation, Impl::Scope::device>(word.data(), values(k));
    }
  }
};

template <class Operation>
double in_a_word(std::vector<double> const& values) {
  CombineFromIdentity<Operation> const combine{to_device(values), filled(1, 1.0)};
  Kokkos::parallel_for(own_label, Range(0, 1), combine);
  return to_host(combine.word).front();
}

TEST(Operations, TheIdentityHidesNoValue) {
  for (auto const& extreme : extremes<double>()) {
    EXPECT_TRUE(identical(in_a_word<Op::Min>(extreme.values), extreme.min));
    EXPECT_TRUE(identical(in_a_word<Op::Max>(extreme.values), extreme.max));
  }
  EXPECT_TRUE(identical(in_a_word<Op::Sum>({-0.0}), -0.0));
  EXPECT_TRUE(identical(in_a_word<Op::Sum>({0.0}), 0.0));
}

}  // namespace
}  // namespace BellowsTest::OperationsTests
