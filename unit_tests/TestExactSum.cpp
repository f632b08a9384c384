#include <Bellows_Accumulator.hpp>
#include <Bellows_AppendVector.hpp>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "Observe.hpp"

namespace BellowsTest::ExactSumTests {
namespace {

template <class T>
using Exact = Bellows::Accumulator<T, Bellows::Op::ExactSum, Space>;
template <class T>
using Limits = std::numeric_limits<T>;
template <class T>
using Sums = std::vector<std::vector<T>>;  // the values of each bin

// The reference: a fraction with 2^1200 below the line and a counter for each bit above it. The C
// library rounds it, from a hexadecimal string.
template <class T>
T rational_sum(std::vector<T> const& values) {
  constexpr int point = 1200;
  constexpr int width = 2400;
  for (int const sign : {1, -1}) {
    std::vector<int64_t> bits(width + 1);
    for (T const value : values) {
      int exponent = 0;
      auto const whole = static_cast<int64_t>(std::ldexp(std::frexp(double{value}, &exponent), 53));
      for (int k = 0; k < 53; ++k) {
        bits[point + exponent - 53 + k] += (std::abs(whole) >> k & 1) * (whole < 0 ? -sign : sign);
      }
    }
    for (int k = 0; k < width; bits[k++] &= 1) bits[k + 1] += bits[k] >> 1;
    if (bits[width] < 0) continue;
    std::string text = sign < 0 ? "-0x" : "0x";
    for (int k = width - 4; k >= 0; k -= 4) {
      text += "0123456789abcdef"[bits[k] + 2 * bits[k + 1] + 4 * bits[k + 2] + 8 * bits[k + 3]];
    }
    text += "p-" + std::to_string(point);
    return static_cast<T>(sizeof(T) == 4 ? std::strtof(text.c_str(), nullptr)
                                         : std::strtod(text.c_str(), nullptr));
  }
  return Limits<T>::quiet_NaN();
}

// These tell -0 from +0, and a NaN equals itself.
template <class T>
std::vector<std::uint64_t> bits_of(std::vector<T> const& values) {
  return tabulate(length(values), [&](int64_t i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &values[i], sizeof(T));
    return bits;
  });
}

template <class T>
struct Add {
  View<int*> bins;  // empty if there is one
  View<T*> values;
  typename Exact<T>::ref_type ref;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    bins.size() == 0 ? ref.combine(values(i)) : ref.combine(bins(i), values(i));
  }
  KOKKOS_FUNCTION void operator()(int64_t i, typename Exact<T>::emitter_type& emit) const {
    bins.size() == 0 ? emit(values(i)) : emit(bins(i), values(i));
  }
};

// Sums each bin in a shuffled order, through a ref and through `into`.
template <class T>
void expect_sums(Sums<T> const& sums, std::vector<T> const& expected) {
  std::vector<std::pair<int, T>> all;
  for (int bin = 0; bin < length(sums); ++bin) {
    for (T const value : sums[bin]) all.emplace_back(bin, value);
  }
  std::shuffle(all.begin(), all.end(), std::mt19937(all.size()));
  Exec const exec;
  Exact<T> const exact(exec, "exact", length(sums));
  int64_t const n = length(all);
  Add<T> const add{
      to_device(tabulate(sums.size() == 1 ? 0 : n, [&](int64_t i) { return all[i].first; })),
      to_device(tabulate(n, [&](int64_t i) { return all[i].second; })), exact.ref()};
  auto const results = [&] {
    return bits_of(sums.size() == 1 ? std::vector{exact.value(exec)} : to_host(exact.values(exec)));
  };
  Kokkos::parallel_for(own_label, Range(0, n), add);
  EXPECT_TRUE(same(results(), bits_of(expected))) << "through a ref";
  exact.clear(exec);
  Bellows::parallel_emit("add", Range(0, n), Bellows::into(exact), add);
  EXPECT_TRUE(same(results(), bits_of(expected))) << "through into";
}

template <class T>
void expect_rational_sums(Sums<T> const& sums) {
  expect_sums(sums, tabulate(length(sums), [&](int64_t bin) { return rational_sum(sums[bin]); }));
}

// Either sign, every bit of the significand, and exponents from `lowest` to `lowest` + `span`.
template <class T>
std::vector<T> random_values(int64_t n, int lowest, int span, int64_t seed) {
  return tabulate(n, [&](int64_t i) {
    std::uint64_t const bits = scramble(scramble(seed) + i);
    T const size = std::ldexp(static_cast<T>(bits >> (64 - Limits<T>::digits)),
                              lowest + static_cast<int>(scramble(bits) % span) - Limits<T>::digits);
    return bits % 2 == 0 || size == 0 ? size : -size;
  });
}

template <class T>
struct ExactSum : testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ExactSum, Floats, );

TEST(ExactSumOfDoubles, KeepsWhatPlainSumsLose) {
  expect_sums<double>({{1e100, 1, -1e100}}, {1});
  expect_sums<double>({std::vector(10, 0.1)}, {1});
}

TYPED_TEST(ExactSum, FollowsIeee754AtTheEdges) {
  using T = TypeParam;
  T const inf = Limits<T>::infinity();
  T const nan = Limits<T>::quiet_NaN();
  T const most = Limits<T>::max();
  T const tiny = Limits<T>::denorm_min();
  T const ulp = Limits<T>::epsilon();
  T const last_ulp = most - std::nextafter(most, T{0});
  T const zero = 0;
  std::vector<std::pair<std::vector<T>, T>> const cases{
      {{}, zero},
      {{-zero, -zero}, -zero},
      {{-zero, zero}, zero},
      {{-zero, 3, -3}, zero},
      {{-zero, -tiny}, -tiny},
      {{inf, -most, inf}, inf},
      {{-inf, most, most}, -inf},
      {{inf, -inf}, nan},
      {{1, -nan}, nan},
      {{inf, nan}, nan},
      {{most, most, most, -most, -most}, most},
      {{most, most, tiny, -most, -most}, tiny},
      {{-most, -most}, -inf},
      {{most, last_ulp / 2}, inf},
      {{most, last_ulp / 2, -tiny}, most},
      {{Limits<T>::min(), -tiny}, std::nextafter(Limits<T>::min(), zero)},
      {{1, ulp / 2}, 1},
      {{1, ulp / 2, tiny}, 1 + ulp},
      {{-1, -ulp, -ulp / 2}, -1 - 2 * ulp},
      {{2, -ulp / 2}, 2},
      {{2, -ulp / 2, -tiny}, 2 - ulp}};
  expect_sums(tabulate(length(cases), [&](int64_t k) { return cases[k].first; }),
              tabulate(length(cases), [&](int64_t k) { return cases[k].second; }));
}

TYPED_TEST(ExactSum, MatchesFractionsAtEveryExponent) {
  using T = TypeParam;
  int const lowest = Limits<T>::min_exponent - Limits<T>::digits;
  int const span = Limits<T>::max_exponent - lowest;
  int64_t const bins = sized(3 * int64_t{span}, 40);
  expect_rational_sums(tabulate(bins, [&](int64_t bin) {
    int const from = static_cast<int>(bin * span / bins);
    int const spread = std::min(1 + static_cast<int>(scramble_below(bin, 80)), span - from + 1);
    return random_values<T>(1 + bin % 7, lowest + from, spread, bin);
  }));
}

TYPED_TEST(ExactSum, FindsWhatIsLeftWhenValuesOfAllSizesCancel) {
  using T = TypeParam;
  int const lowest = Limits<T>::min_exponent - Limits<T>::digits;
  for (int const bins : {1, 3}) {
    expect_rational_sums(tabulate(bins, [&](int64_t bin) {
      auto values =
          random_values<T>(sized(50000, 150), lowest, Limits<T>::max_exponent - lowest, bin);
      for (int64_t i = length(values) - 1; i >= 0; --i) values.push_back(-values[i]);
      for (T const left : random_values<T>(9, lowest + 20 * bin, 60, 7)) values.push_back(left);
      return values;
    }));
  }
}

TEST(ExactSumOfDoubles, CarriesOutOfEveryCell) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 64;  // one copy of each digit
  expect_rational_sums<double>({std::vector(sized(3000017, 3001), -std::nextafter(4.0, 0.0))});
}

struct AddAndAppend {
  using Vector = Bellows::AppendVector<int, Space>;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Exact<double>::emitter_type& add,
                                  Vector::emitter_type& append) const {
    add(1e100);
    add(0.1);
    add(-1e100);
    append(1);
  }
};

TEST(ExactSumOfDoubles, CountsEachValueOnceThoughItemsRunAgain) {
  ScopedOverrides const overrides;
  overrides->overflow_budget = 256;
  Exec const exec;
  int64_t const n = sized(100003, 700);
  Exact<double> const exact(exec, "exact");
  AddAndAppend::Vector const vector(exec, "vector");
  Bellows::parallel_emit("add", Range(0, n), Bellows::into(exact),
                         Bellows::into(vector, Bellows::repeatable), AddAndAppend{});
  EXPECT_EQ(exact.value(exec), rational_sum(std::vector(n, 0.1)));
  EXPECT_TRUE(allocates_nothing_once_warm([&] { exact.value(exec); }));
}

TEST(ExactSumDeathTest, ABinThatDoesNotExist) {
  expect_abort(
      [] {
        Exact<double> const exact(Exec(), "exact", 2);
        Bellows::parallel_emit("add", Range(0, 1), Bellows::into(exact),
                               Add<double>{filled(1, 2), filled(1, 1.0), exact.ref()});
      },
      "no such bin.*asked 2, available 2");
}

}  // namespace
}  // namespace BellowsTest::ExactSumTests
