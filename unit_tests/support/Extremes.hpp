// Values at the edges of their types, and what combining them must give.
#pragma once

#include <cmath>
#include <limits>

#include "Support.hpp"

namespace BellowsTest {

// Equal, with the same sign, or both NaNs with the same sign.
template <class T>
testing::AssertionResult identical(T actual, T expected) {
  bool const equal = actual == expected || (std::isnan(actual) && std::isnan(expected));
  if (equal && std::signbit(actual) == std::signbit(expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << ", expected " << expected;
}

template <class T>
struct Extreme {
  std::vector<T> values;
  T min;
  T max;
};

// Every sequence of one to three awkward numbers.
template <class T>
std::vector<Extreme<T>> extremes() {
  using Limits = std::numeric_limits<T>;
  T const nan = Limits::quiet_NaN();
  T const top = Limits::infinity();
  std::vector<T> const ascending{-top, -2, -T{0}, 0, Limits::denorm_min(), top, nan, -nan};
  constexpr int numbers = 6;
  std::vector<Extreme<T>> all;
  for (int size = 1; size <= 3; ++size) {
    for (int code = 0; code < 1 << 3 * size; ++code) {
      std::vector<T> values;
      int least = numbers;
      int greatest = -1;
      for (int k = 0; k < size; ++k) {
        int const rank = code >> 3 * k & 7;
        values.push_back(ascending[rank]);
        least = std::min(least, rank);
        if (rank < numbers) greatest = std::max(greatest, rank);
      }
      all.push_back({values, ascending[least], greatest < 0 ? nan : ascending[greatest]});
    }
  }
  return all;
}

// Seeded integers, of which most are at the edge of 64 bits or of one of their halves.
inline std::vector<int64_t> awkward_integers(int64_t n, int64_t seed) {
  constexpr int64_t top = std::numeric_limits<int64_t>::max();
  constexpr int64_t half = int64_t{1} << 32;
  std::array<int64_t, 10> const edges{top,  -top - 1, 1,        -1,       half - 1,
                                      half, -half,    half / 2, top / 64, -top / 64};
  return tabulate(n, [&](int64_t i) {
    int64_t const choice = scramble_below(seed * n + i, 12);
    return choice < 10 ? edges[choice] : static_cast<int64_t>(scramble(seed - i));
  });
}

// The sum of fewer than 2^31 values is `wrapped` + 2^64 `carries`.
struct ExactTotal {
  explicit ExactTotal(std::vector<int64_t> const& values) {
    int64_t low = 0;
    int64_t high = 0;
    for (int64_t const value : values) {
      low += value & 0xffffffff;
      high += value >> 32;
    }
    high += low >> 32;
    wrapped = static_cast<int64_t>(static_cast<std::uint64_t>(high) << 32U | (low & 0xffffffff));
    carries = (high + (int64_t{1} << 31)) >> 32;
  }

  int64_t wrapped;
  int64_t carries;
};

}  // namespace BellowsTest
