// What every example needs around its kernels: a main, input and checks.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "CommandLine.hpp"
#include "Text.hpp"

// Debian's Kokkos 3.4 was configured for C++14, which cannot capture *this.
#ifndef KOKKOS_CLASS_LAMBDA
#define KOKKOS_CLASS_LAMBDA [ =, *this ]
#endif

namespace Examples {

using Exec = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
// It goes along the rows, as the memory of the examples' matrices does.
using Grid =
    Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, Kokkos::Iterate::Right, Kokkos::Iterate::Right>,
                          Kokkos::IndexType<std::int64_t>>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Member = Teams::member_type;

/// The whole of a `main`: parses, runs `body` with Kokkos initialised, and returns the exit status.
inline int run(int argc, char** argv, CommandLine const& command_line,
               std::function<void()> const& body) {
  return run_without_kokkos(argc, argv, command_line, [&] {
    Kokkos::ScopeGuard const kokkos(argc, argv);
    body();
  });
}

/// Instances whose kernels can overlap, or the default one twice where there are no others.
inline std::array<Exec, 2> two_instances() {
#if KOKKOS_VERSION >= 40000
  if (Exec{}.concurrency() > 1) {
    auto const halves = Kokkos::Experimental::partition_space(Exec{}, 1, 1);
    return {halves[0], halves[1]};
  }
#endif
  return {Exec{}, Exec{}};
}

/// Writes the parts as one line.
template <class... Parts>
void print(Parts const&... parts) {
  std::puts(join(parts...).c_str());
}

/// Ends the program with a message and a non-zero status unless `claim` holds.
inline void check(bool holds, std::string_view claim) {
  if (!holds) throw std::runtime_error(join("wrong result: it is not true that ", claim));
}

inline bool is_close(double value, double expected, double relative_tolerance) {
  return std::abs(value - expected) <= relative_tolerance * std::abs(expected);
}

inline bool are_close(std::vector<double> const& values, std::vector<double> const& expected,
                      double relative_tolerance) {
  return std::equal(values.begin(), values.end(), expected.begin(), expected.end(),
                    [=](double a, double b) { return is_close(a, b, relative_tolerance); });
}

/// Random bits that depend on `i` alone, so that the host can repeat what a kernel drew.
KOKKOS_INLINE_FUNCTION std::uint64_t random_bits(std::uint64_t i) {
  std::uint64_t x = (i + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

/// Uniform in 0 .. n - 1.
KOKKOS_INLINE_FUNCTION std::int64_t random_below(std::int64_t n, std::uint64_t i) {
  return static_cast<std::int64_t>(random_bits(i) >> 1) % n;
}

/// Uniform in [0, 1).
KOKKOS_INLINE_FUNCTION double random_unit(std::uint64_t i) {
  return static_cast<double>(random_bits(i) >> 11) * 0x1p-53;
}

inline std::vector<double> random_units(std::int64_t n) {
  std::vector<double> values(n);
  for (std::int64_t i = 0; i < n; ++i) values[i] = random_unit(i);
  return values;
}

/// A View's extent as the signed type that Bellows counts in.
template <class View>
KOKKOS_INLINE_FUNCTION std::int64_t length(View const& view, int dimension = 0) {
  return static_cast<std::int64_t>(view.extent(dimension));
}

template <class T>
Kokkos::View<T*> to_device(std::string const& label, std::vector<T> const& values) {
  Kokkos::View<T*> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), values.size());
  Kokkos::deep_copy(view, Kokkos::View<T const*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

/// Waits for all kernels. The result is `view` itself if that is on the host already.
template <class View>
auto to_host(View const& view) {
  Kokkos::fence();
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
}

/// A copy of a contiguous rank-1 View. Waits for all kernels.
template <class View>
std::vector<typename View::non_const_value_type> to_vector(View const& view) {
  auto const host = to_host(view);
  return {host.data(), host.data() + host.size()};
}

/// For comparing values that come in no particular order.
template <class T>
std::vector<T> ascending(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace Examples
