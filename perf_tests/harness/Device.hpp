// Small tools for making inputs and checking results where the data lives.
#pragma once

#include "Backend.hpp"

#include <cstdint>
#include <utility>

namespace Bench {

template <class DataType>
using View = Kokkos::View<DataType, Space>;
using Range = Kokkos::RangePolicy<Exec>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Member = Teams::member_type;

template <class T>
inline constexpr std::int64_t bytes_of = sizeof(T);

// SplitMix64's mixing function. It is a bijection, so different arguments make different keys.
KOKKOS_INLINE_FUNCTION std::uint64_t hash(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

// Uniform in [0, bound), for a bound of at most 2^32.
KOKKOS_INLINE_FUNCTION std::int64_t uniform(std::uint64_t seed, std::int64_t bound) {
  return static_cast<std::int64_t>((hash(seed) >> 32) * static_cast<std::uint64_t>(bound) >> 32);
}

template <class ViewType>
KOKKOS_FUNCTION std::int64_t length(ViewType const& view) {
  return static_cast<std::int64_t>(view.extent(0));
}

template <class ViewType>
ViewType first(ViewType const& view, std::int64_t count) {
  return Kokkos::subview(view, std::make_pair(std::int64_t{0}, count));
}

template <class ViewType>
typename ViewType::non_const_value_type read(ViewType const& scalar) {
  typename ViewType::non_const_value_type value{};
  Exec const exec;
  Kokkos::deep_copy(exec, value, scalar);
  exec.fence();
  return value;
}

template <class Term>
struct AddTerm {
  Term term;
  KOKKOS_FUNCTION void operator()(std::int64_t i, std::uint64_t& sum) const {
    sum += static_cast<std::uint64_t>(term(i));
  }
};

// The sum of term(i) over [0, n), modulo 2^64.
template <class Term>
std::uint64_t sum_over(std::int64_t n, Term const& term) {
  std::uint64_t sum = 0;
  Kokkos::parallel_reduce("Bench::sum_over", Range(0, n), AddTerm<Term>{term}, sum);
  return sum;
}

template <class Predicate>
std::int64_t count_if(std::int64_t n, Predicate const& holds) {
  return static_cast<std::int64_t>(sum_over(n, holds));
}

template <class Predicate>
bool all_of(std::int64_t n, Predicate const& holds) {
  return count_if(n, holds) == n;
}

}  // namespace Bench
