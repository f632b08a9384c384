// A call of parallel_emit, described by data, so that a few compiled kernels serve every test.
#pragma once

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

#include <ostream>

#include "Support.hpp"

namespace BellowsTest {

using Vector = Bellows::AppendVector<int64_t, Space>;
using Ragged = Bellows::RaggedArray<int64_t, Space>;
using Map = Bellows::AccumulateMap<int64_t, int64_t, Bellows::Op::Sum, Space>;

// The MDRange and both plans come with a work tag.
enum class Policy { range, box, teams, range_with_plan, teams_with_plan };
enum class Contract { none, at_most, repeatable };
inline constexpr std::array<Contract, 3> all_contracts{Contract::none, Contract::at_most,
                                                       Contract::repeatable};
inline constexpr std::array<Policy, 5> all_policies{
    Policy::range, Policy::box, Policy::teams, Policy::range_with_plan, Policy::teams_with_plan};

struct Job {
  std::vector<int> counts;  // how many values each item emits
  Contract contract = Contract::at_most;
  Policy policy = Policy::range;
  int64_t begin = 0;                  // where a range, or the first dimension of a box, starts
  int team_size = emulated ? 40 : 0;  // 0 is Kokkos::AUTO. Even an idle emulated thread takes time.
  int lanes = 1;                      // vector length
  int64_t num_keys = 0;               // the map's values fall on so many keys; 0 gives each its own
  int64_t bound = -1;        // at_most(bound) on a range or a plan; -1 makes the bound tight
  int64_t cheat = -1;        // this item emits one value more than its count
  int rerun_change = 0;      // added to an item's count when it runs again
  bool may_run_out = false;  // of a fixed overflow; otherwise it gets a bound there

  explicit Job(std::vector<int> item_counts, Contract how = Contract::at_most,
               Policy where = Policy::range)
      : counts(std::move(item_counts)), contract(how), policy(where) {}

  bool uses_teams() const { return policy == Policy::teams || policy == Policy::teams_with_plan; }
};

inline std::ostream& operator<<(std::ostream& out, Job const& job) {
  constexpr std::array<char const*, 5> policies{"range", "box", "teams", "range with plan",
                                                "teams with plan"};
  constexpr std::array<char const*, 3> contracts{"no contract", "at_most", "repeatable"};
  return out << job.counts.size() << " items from " << job.begin << ", "
             << policies.at(static_cast<std::size_t>(job.policy)) << ", "
             << contracts.at(static_cast<std::size_t>(job.contract)) << ", teams of "
             << job.team_size << " x " << job.lanes << ", " << job.num_keys << " keys";
}

// Each emitted value is a code that tells its item and its place among that item's values.
inline constexpr int64_t codes_per_item = int64_t{1} << 24;

KOKKOS_INLINE_FUNCTION int64_t code_of(int64_t item, int64_t place) {
  return item * codes_per_item + place;
}

// What a code adds to the map. The weights differ, so a lost update cannot hide a doubled one.
KOKKOS_INLINE_FUNCTION int64_t key_of(int64_t code, int64_t num_keys) {
  return num_keys == 0 ? code : scramble_below(code, num_keys) - 1;
}
KOKKOS_INLINE_FUNCTION int64_t weight_of(int64_t code) { return scramble_below(~code, 1000) + 1; }

// Finds the item at a policy's indices, and its count. It is the jobs' per-item bound.
struct ItemCounts {
  static constexpr int64_t first_column = 2;
  View<int const*> counts;
  int64_t begin;
  int64_t columns;

  KOKKOS_FUNCTION int64_t item(int64_t i) const { return i - begin; }
  KOKKOS_FUNCTION int64_t item(int64_t i, int64_t j) const {
    return item(i) * columns + j - first_column;
  }
  KOKKOS_FUNCTION int64_t operator()(int64_t i) const { return counts(item(i)); }
  KOKKOS_FUNCTION int64_t operator()(int64_t i, int64_t j) const { return counts(item(i, j)); }
};

// The widest box of at most 37 columns that has exactly `n` items.
inline int64_t columns_for(int64_t n) {
  int64_t columns = 37;
  while (n % columns != 0) --columns;
  return columns;
}

template <class... WorkTag>
Kokkos::TeamPolicy<Exec, WorkTag...> teams_for(Exec const& exec, Job const& job) {
  int const league = static_cast<int>(job.counts.size());
  if (job.team_size == 0) return {exec, league, Kokkos::AUTO, job.lanes};
  return {exec, league, team_size_near(job.team_size), job.lanes};
}

// Runs the job with codes numbered from `first_item`, and counts each item's runs in `runs`.
// Defined in Launch.hpp, and compiled once for each container, in a file of its own.
template <class Container>
void launch(Exec const& exec, Container& container, Job const& job, int64_t first_item,
            View<int*> const& runs);

}  // namespace BellowsTest
