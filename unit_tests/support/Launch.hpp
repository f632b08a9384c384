// The kernels behind a Job.
#pragma once

#include <Bellows_Emit.hpp>

#include "Job.hpp"

namespace BellowsTest {

template <class Container>
struct EmitCodes {
  using Emit = typename Container::emitter_type;
  using Scratch = Bellows::Scratch<Exec>;
  static constexpr int slot_length = 5;

  ItemCounts items;
  View<int*> runs;
  int64_t first_item;
  int64_t num_keys;
  int64_t cheat;
  int rerun_change;
  Bellows::ThreadSlot<int64_t*> thread_slot;
  Bellows::TeamSlot<int64_t*> team_slot;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const { run(items.item(i), emit); }

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int64_t i, int64_t j, Emit& emit) const {
    run(items.item(i, j), emit);
  }

  KOKKOS_FUNCTION void operator()(Member const& team, Emit& emit) const {
    int64_t const item = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, start(team)),
                         [&](int place) { put(item, place, emit); });
  }

  // With a plan the item's number passes through scratch, which emitting must leave alone.
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int64_t i, Scratch& scratch, Emit& emit) const {
    auto const slot = scratch[thread_slot];
    for (int k = 0; k < slot_length; ++k) slot(k) = items.item(i);
    int const count = start(items.item(i));
    for (int place = 0; place < count; ++place) put(slot(place % slot_length), place, emit);
  }

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, Member const& team, Scratch& scratch,
                                  Emit& emit) const {
    auto const slot = scratch[team_slot];
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, int{slot_length}),
                         [&](int k) { slot(k) = team.league_rank(); });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, start(team)),
                         [&](int place) { put(slot(place % slot_length), place, emit); });
  }

  // Both forms note a run and return how many values to emit.
  KOKKOS_FUNCTION int start(int64_t item) const {
    int const earlier_runs = Kokkos::atomic_fetch_add(&runs(item), 1);
    return items.counts(item) + (item == cheat ? 1 : 0) + earlier_runs * rerun_change;
  }
  KOKKOS_FUNCTION int start(Member const& team) const {
    int count = 0;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](int& result) { result = start(team.league_rank()); }, count);
    return count;
  }

  KOKKOS_FUNCTION void run(int64_t item, Emit& emit) const {
    int const count = start(item);
    for (int place = 0; place < count; ++place) put(item, place, emit);
  }

  KOKKOS_FUNCTION void put(int64_t item, int place, Emit& emit) const {
    int64_t const code = code_of(first_item + item, place);
    if constexpr (std::is_same_v<Container, Map>) {
      emit(key_of(code, num_keys), weight_of(code));
    } else {
      emit(code);
    }
  }
};

template <class Container>
void launch(Exec const& exec, Container& container, Job const& job, int64_t first_item,
            View<int*> const& runs) {
  int64_t const n = length(job.counts);
  ItemCounts const items{to_device(job.counts, exec), job.uses_teams() ? 0 : job.begin,
                         columns_for(n)};
  EmitCodes<Container> f{items, runs, first_item, job.num_keys, job.cheat, job.rerun_change,
                         {},    {}};
  int64_t const largest = n == 0 ? 0 : *std::max_element(job.counts.begin(), job.counts.end());
  auto const same_bound = Bellows::at_most(job.bound < 0 ? largest : job.bound);
  auto const own_bounds = Bellows::at_most(items);

  bool const restarts = job.contract == Contract::repeatable && !std::is_same_v<Container, Map>;
  bool const needs_bound = overflow_is_fixed() && !restarts && !job.may_run_out;
  Contract const contract = needs_bound ? Contract::at_most : job.contract;

  auto const emit = [&](auto const& bound, auto const&... policy_and_plan) {
    if (contract == Contract::none) {
      Bellows::parallel_emit("subject's job", policy_and_plan..., container, f);
    } else if (contract == Contract::repeatable) {
      Bellows::parallel_emit("subject's job", policy_and_plan..., container, Bellows::repeatable,
                             f);
    } else {
      Bellows::parallel_emit("subject's job", policy_and_plan..., container, bound, f);
    }
  };
  Range const range(exec, job.begin, job.begin + n);
  Bellows::ScratchPlan plan;
  switch (job.policy) {
    case Policy::range:
      return job.bound < 0 ? emit(own_bounds, range) : emit(same_bound, range);
    case Policy::box: {
      using Point = Box<2, Tag>::point_type;
      Point const lower{job.begin, ItemCounts::first_column};
      Point const upper{lower[0] + n / items.columns, lower[1] + items.columns};
      return emit(own_bounds, Box<2, Tag>(exec, lower, upper));
    }
    case Policy::teams:
      return emit(own_bounds, teams_for(exec, job));
    case Policy::range_with_plan:
      f.thread_slot = plan.per_thread<int64_t*>(f.slot_length);
      return emit(same_bound, TaggedRange<Tag>(exec, range.begin(), range.end()), plan);
    case Policy::teams_with_plan:
      f.team_slot = plan.per_team<int64_t*>(f.slot_length);
      return emit(same_bound, teams_for<Tag>(exec, job), plan);
  }
}

}  // namespace BellowsTest
