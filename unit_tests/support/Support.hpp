// What every test uses: the backend under test, copies to and from it, and assertions.
// This is the only file of the tests that asks which backend or Kokkos version it is built for.
#pragma once

#include <gtest/gtest.h>

#include <Bellows_Error.hpp>
#include <Kokkos_Core.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace BellowsTest {

using std::int64_t;

// ---- The backend

using Exec = Kokkos::BELLOWS_TEST_BACKEND;
using Space = Exec::memory_space;
template <class DataType, class... Layout>
using View = Kokkos::View<DataType, Layout..., Space>;
template <class... Tag>
using TaggedRange = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int64_t>, Tag...>;
using Range = TaggedRange<>;
template <unsigned Rank, class... Tag>
using Box = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<Rank>, Kokkos::IndexType<int64_t>, Tag...>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Member = Teams::member_type;
struct Tag {};

inline constexpr bool on_host = std::is_same_v<Space, Kokkos::HostSpace>;

#ifdef BELLOWS_EMULATED_LANES
inline constexpr bool emulated = true;
inline void reseed_backend(std::uint64_t seed) { Emulator::reseed(seed); }
// Runs `test` while `concurrency()` gives only this part of the threads that are resident.
inline void understate_concurrency(int part, std::function<void()> const& test) {
  Emulator::reported_threads = Emulator::resident_threads / part;
  EXPECT_NO_THROW(test());
  Emulator::reported_threads = Emulator::resident_threads;
}
// Runs `test` while no range of addresses can be reserved.
inline void refuse_addresses(std::function<void()> const& test) {
  Emulator::has_addresses = false;
  EXPECT_NO_THROW(test());
  Emulator::has_addresses = true;
}
using SharedSpace = Emulator::PinnedMemory;
#else
inline constexpr bool emulated = false;
inline void reseed_backend(std::uint64_t /*seed*/) {}
inline void understate_concurrency(int /*part*/, std::function<void()> const& test) { test(); }
inline void refuse_addresses(std::function<void()> const& test) { test(); }
#ifdef KOKKOS_HAS_SHARED_SPACE
using SharedSpace = Kokkos::SharedSpace;
#endif
#endif

// Kokkos 3 has a single instance, reports no fences to tools, and on Serial has no real atomics.
inline constexpr bool has_instances = KOKKOS_VERSION >= 40000;

// Serial and OpenMP became safe for several host threads in Kokkos 4.4.
inline constexpr bool has_thread_safety = KOKKOS_VERSION >= 40400;

// An instance that nothing else uses; the default one where there are no others.
inline Exec new_instance() {
#if KOKKOS_VERSION >= 40000
  return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1}).front();
#else
  return {};
#endif
}

#define BELLOWS_SKIP_WITHOUT_INSTANCES() \
  if (!BellowsTest::has_instances)       \
  GTEST_SKIP() << "Kokkos 3 has no separate instances or fence events"

// A GPU's compiler objects to a long double in any function that a kernel could call.
#if !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_SYCL)
#define BELLOWS_TEST_LONG_DOUBLE
#endif

#if defined(BELLOWS_TEST_LONG_DOUBLE) && defined(__FLT16_MANT_DIG__)
#define BELLOWS_TEST_FLOAT16
#endif

#ifdef KOKKOS_BHALF_T_IS_FLOAT
#define BELLOWS_TEST_BHALF
#endif

#if defined(BELLOWS_EMULATED_LANES) || defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define BELLOWS_TEST_CARDS
#endif

#ifndef KOKKOS_ENABLE_SYCL
#define BELLOWS_TEST_RECURSION
#define BELLOWS_TEST_ARRAY_SCAN
#endif

#ifdef __OPTIMIZE__
inline constexpr bool optimised = true;
#else
inline constexpr bool optimised = false;
#endif

// A team size near `wanted` that the backend can launch.
int team_size_near(int wanted);

// Queues a kernel in which each of `threads` threads computes for some milliseconds.
void keep_busy(Exec const& exec, int64_t threads);

// ---- Sizes

struct Options {
  bool quick = false;
  bool large = false;
  bool one_thread = !has_thread_safety;
  std::optional<int> chosen_rounds;
  int seed = 1;

  int rounds() const { return chosen_rounds.value_or(quick ? 4 : 12); }
};
Options& options();

// `full`, or `small` under --quick and in unoptimised builds.
int64_t sized(int64_t full, int64_t small);

// Makes a test's samples depend only on its name and on --seed.
void start_sampling(std::string const& test_name);

// The positions of those of `count` cases that `sample` picks.
std::vector<int64_t> sampled_positions(int64_t count, int one_in);

// All the cases, or under --quick one in `one_in` of them. The choice shifts with each call, and
// with the tuning, so that a loop within `for_each_tuning` still runs each case under one tuning.
// It shifts with --seed too: four seeds in a row leave nothing out.
template <class Cases>
auto sample(Cases const& cases, int one_in = 4) {
  std::vector<typename Cases::value_type> picked;
  for (int64_t const k : sampled_positions(static_cast<int64_t>(cases.size()), one_in)) {
    picked.push_back(cases[k]);
  }
  return picked;
}
template <class Case>
std::vector<Case> sample(std::initializer_list<Case> cases, int one_in = 4) {
  return sample(std::vector<Case>(cases), one_in);
}

// Sizes on both sides of each boundary of a word, a warp and a tile.
std::vector<int64_t> boundary_sizes();

// ---- Seeded data

KOKKOS_INLINE_FUNCTION std::uint64_t scramble(std::uint64_t x) {
  for (int round = 0; round < 2; ++round) {
    x = (x + 0x632be59bd9b4e019U) * 0xd1342543de82ef95U;
    x ^= x >> 31U;
  }
  return x;
}

// A number in [0, limit) that depends on `x` alone.
KOKKOS_INLINE_FUNCTION int64_t scramble_below(int64_t x, int64_t limit) {
  return static_cast<int64_t>(scramble(x) % static_cast<std::uint64_t>(limit));
}

// {f(0), ..., f(n - 1)}
template <class F>
auto tabulate(int64_t n, F f) {
  std::vector<decltype(f(n))> values;
  values.reserve(n);
  for (int64_t i = 0; i < n; ++i) values.push_back(f(i));
  return values;
}

// `n` numbers in [0, limit).
std::vector<int> random_ints(int64_t n, int64_t limit, int64_t seed);

template <class T>
int64_t length(std::vector<T> const& values) {
  return static_cast<int64_t>(values.size());
}

template <class T>
std::vector<T> in_order(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

// ---- Elements of awkward sizes. Every word depends on the seed, so a partial copy shows.

template <class Word, int N, int Alignment = alignof(Word)>
struct alignas(Alignment) Words {
  Kokkos::Array<Word, N> word;

  Words() = default;
  KOKKOS_FUNCTION explicit Words(int64_t seed) : word{} {
    for (int k = 0; k < N; ++k) word[k] = static_cast<Word>(seed + k);
  }
  KOKKOS_FUNCTION bool operator<(Words const& other) const {
    for (int k = 0; k < N; ++k) {
      if (word[k] != other.word[k]) return word[k] < other.word[k];
    }
    return false;
  }
  bool operator==(Words const& other) const { return !(*this < other) && !(other < *this); }
};
using TwelveBytes = Words<std::int32_t, 3>;
using CacheLine = Words<int64_t, 8, 64>;
using ElementTypes = testing::Types<std::uint8_t, TwelveBytes, CacheLine>;

template <class T>
KOKKOS_FUNCTION bool is_aligned(T const* address) {
  return reinterpret_cast<std::uintptr_t>(address) % alignof(T) == 0;
}

// ---- Copies. They go through one function of bytes, because each deep_copy is slow to compile.

// The tests' own allocations and kernels carry this label.
inline constexpr char const* own_label = "test";

void copy_to_device(Exec const& exec, void* to, void const* from, std::size_t bytes);
void copy_to_host(Exec const& exec, void* to, void const* from, std::size_t bytes);

template <class DataType, class... Layout, class... Extents>
View<DataType, Layout...> uninitialised(Extents... extents) {
  return View<DataType, Layout...>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(own_label)), extents...);
}

// Fills a contiguous View, in the order of its memory.
template <class V>
void assign(V const& view, std::vector<typename V::value_type> const& values,
            Exec const& exec = {}) {
  copy_to_device(exec, view.data(), values.data(), values.size() * sizeof(typename V::value_type));
}

template <class T>
View<T*> to_device(std::vector<T> const& values, Exec const& exec = {}) {
  auto view = uninitialised<T*>(values.size());
  assign(view, values, exec);
  return view;
}

template <class T>
View<T*> filled(int64_t n, T const& value, Exec const& exec = {}) {
  return to_device(std::vector<T>(n, value), exec);
}

// The elements of a contiguous View of any rank, in the order of its memory.
template <class V>
std::vector<typename V::non_const_value_type> to_host(V const& view, Exec const& exec = {}) {
  std::vector<typename V::non_const_value_type> values(view.size());
  copy_to_host(exec, values.data(), view.data(), values.size() * sizeof(typename V::value_type));
  return values;
}

// ---- Assertions

template <class T>
testing::AssertionResult same(std::vector<T> const& actual, std::vector<T> const& expected) {
  auto const [a, e] = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  if (a == actual.end() && e == expected.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << actual.size() << " elements, expected " << expected.size() << "; at position "
         << a - actual.begin() << " is "
         << (a == actual.end() ? "nothing" : testing::PrintToString(*a)) << ", expected "
         << (e == expected.end() ? "nothing" : testing::PrintToString(*e));
}

template <class V>
testing::AssertionResult holds(V const& view,
                               std::vector<typename V::non_const_value_type> const& expected,
                               Exec const& exec = {}) {
  return same(to_host(view, exec), expected);
}

// `action` throws a Bellows::Error whose message has each of `words`.
testing::AssertionResult throws_error(std::function<void()> const& action,
                                      std::vector<std::string> const& words = {});

// `action`, or a kernel that it launches, ends the process with a message that matches `pattern`.
void expect_abort(std::function<void()> const& action, std::string const& pattern);

// ---- Forcing the library's rare paths

// Gives access to the library's overrides, and restores them at the end of its scope.
class ScopedOverrides {
 public:
  ScopedOverrides() = default;
  ScopedOverrides(ScopedOverrides const&) = delete;
  ScopedOverrides& operator=(ScopedOverrides const&) = delete;
  ~ScopedOverrides() { Bellows::Impl::overrides() = std::move(saved_); }

  Bellows::Impl::Overrides* operator->() const { return &Bellows::Impl::overrides(); }

 private:
  Bellows::Impl::Overrides saved_ = Bellows::Impl::overrides();
};

// On HIP and SYCL, under BELLOWS_OVERFLOW_MIB, or by an override.
bool overflow_is_fixed();

// Of a repeatable item.
inline int most_runs() { return overflow_is_fixed() ? 2 : 1; }

#define BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED() \
  if (BellowsTest::overflow_is_fixed()) GTEST_SKIP() << "needs an overflow that grows"

// Within its scope, a few thousand values exhaust the overflow, which is fixed.
class TinyFixedOverflow : public ScopedOverrides {
 public:
  TinyFixedOverflow() {
    (*this)->fixed_overflow = true;
    (*this)->overflow_budget = 256;
    (*this)->teams = 2;
  }
};

// Runs `test` with the library's own tuning, and then with tiles, teams, buffers and budgets so
// small that modest inputs reach the paths that huge ones do.
void for_each_tuning(std::function<void()> const& test);

// Runs `task(k)` for each k below `count`, each on a host thread of its own. They take turns
// on one under --one-thread, and before Kokkos 4.4.
void run_side_by_side(int count, std::function<void(int)> const& task);

// Runs --rounds rounds of `round(exec, seed)`, spread over the tunings. With instances, each round
// runs on two host threads at once, each with its own instance and seed.
void contend(std::function<void(Exec const&, int64_t)> const& round);

}  // namespace BellowsTest
