// The Kokkos functors that give a user's functor its Scratch.
#ifndef BELLOWS_IMPL_SCRATCH_KERNEL_HPP
#define BELLOWS_IMPL_SCRATCH_KERNEL_HPP

#include <Bellows_Scratch.hpp>
#include <impl/scratch/Bellows_SpillWorkspace.hpp>

namespace Bellows::Impl {

struct NoTag {};
struct NoSpill {};

template <class Policy, class F>
struct TeamBody {
  using Tag = typename Policy::work_tag;

  template <class... Args>
  static constexpr bool takes =
      is_callable_tagged<Tag, F, typename Policy::member_type const&, Args...>;

  static constexpr bool whole_warps = false;

  F f;

  template <class... Args>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Args&... args) const {
    call_tagged<Tag>(f, args...);
  }
};

// Gives each team a contiguous run of a range's items.
template <class Tag, class F>
struct RangeBody {
  static constexpr bool whole_warps = true;

  F f;
  int64_t begin;
  int64_t end;
  int64_t per_team;

  template <class Member, class... Args>
  BELLOWS_IMPL_OWN_FUNCTION void operator()(Member const& team, Args&... args) const {
    int64_t const first = begin + team.league_rank() * per_team;
    int64_t const last = min(first + per_team, end);
    for (int64_t i = first + team.team_rank(); i < last; i += team.team_size()) {
      call_tagged<Tag>(f, int64_t{i}, args...);
    }
  }
};

template <class Policy, class TeamPolicy, class F>
auto body_for(Policy const& policy, [[maybe_unused]] TeamPolicy const& teams, F const& f) {
  if constexpr (is_team_policy<Policy>) {
    return TeamBody<Policy, F>{f};
  } else {
    auto const begin = static_cast<int64_t>(policy.begin());
    auto const end = static_cast<int64_t>(policy.end());
    int64_t const per_team = ceil_div(end - begin, max(teams.league_size(), 1));
    return RangeBody<typename Policy::work_tag, F>{f, begin, end,
                                                   round_up(per_team, teams.team_size())};
  }
}

// A GPU has a kernel of its own for plans that are all on chip, in which the compiler sees that
// every slot is shared memory.
template <class Policy, class Body, bool MaySpill>
struct ScratchKernel {
  using Exec = typename Policy::execution_space;
  using Team = typename Policy::member_type;
  using Tag = std::conditional_t<std::is_void_v<typename Policy::work_tag>, NoTag,
                                 typename Policy::work_tag>;
  using Spill = std::conditional_t<MaySpill, SpillWorkspace<typename Exec::memory_space>, NoSpill>;

  Body body;
  ScratchLayout layout;
  Spill spill;

  template <class... Value>
  KOKKOS_FORCEINLINE_FUNCTION void run(Team const& team, Value&... value) const {
    // A request for nothing cannot fail, so the address has a single origin.
    char* const on_chip =
        align_up(static_cast<char*>(team.team_shmem().get_shmem(0)), layout.on_chip.alignment);
    if constexpr (MaySpill) {
      auto const place = spill.claim(team, layout.global);
      Scratch<Exec> scratch(team, layout, on_chip, place.memory, layout.spilled, Body::whole_warps);
      body(team, scratch, value...);
      spill.release(team, place);
    } else {
      Scratch<Exec> scratch(team, layout, on_chip, nullptr, 0, Body::whole_warps);
      body(team, scratch, value...);
    }
  }
};

template <class Kernel>
struct ForKernel {
  using Team = typename Kernel::Team;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team) const { kernel.run(team); }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(typename Kernel::Tag const& /*tag*/,
                                              Team const& team) const {
    kernel.run(team);
  }
};

template <class Kernel, class Value>
struct ReduceKernel {
  using Team = typename Kernel::Team;
  using value_type = Value;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Team const& team, Value& value) const {
    kernel.run(team, value);
    team.team_barrier();  // On CUDA, the block goes on to the next league rank without one.
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(typename Kernel::Tag const& /*tag*/, Team const& team,
                                              Value& value) const {
    (*this)(team, value);
  }
};

// Gives Kokkos the ReductionMembers of the user's functor.
template <class Kernel, class Value, class Members>
struct JoiningKernel : ReduceKernel<Kernel, Value> {
  // V is volatile in Kokkos 3.
  template <class V>
  KOKKOS_FUNCTION void join(V& into, V const& from) const {
    Members::join(this->kernel.body.f, into, from);
  }
  KOKKOS_FUNCTION void init(Value& value) const { Members::init(this->kernel.body.f, value); }
  KOKKOS_FUNCTION void final(Value& value) const { Members::final(this->kernel.body.f, value); }
};

// Launches the kernel of a user's functor F, whose policy had the work tag `Tag`, as a reduction.
template <class Tag, class F, class TeamPolicy, class Kernel, class Result>
void launch_reduction(std::string const& label, TeamPolicy const& teams, Kernel const& kernel,
                      Result& result) {
  using Plain = std::remove_const_t<Result>;
  using Value = typename ValueOf<Plain>::type;
  using Members = ReductionMembers<Tag, F, Value>;
  if (!reduces_over_teams(teams.space())) {
    fail(label, "parallel_reduce cannot run on this device, where Kokkos's reductions over teams ",
         "give wrong results; give the reducer to parallel_emit, or use a host's execution space");
  }
  if constexpr (!Members::any || Kokkos::is_reducer<Plain>::value) {
    Kokkos::parallel_reduce(label, teams, ReduceKernel<Kernel, Value>{kernel}, result);
  } else if constexpr (std::is_void_v<Tag>) {
    Kokkos::parallel_reduce(label, teams, JoiningKernel<Kernel, Value, Members>{{kernel}}, result);
  } else {
    Kokkos::parallel_reduce(label, untagged(teams), JoiningKernel<Kernel, Value, Members>{{kernel}},
                            result);
  }
}

// Calls launch(team_policy, make_kernel) with the plan's slots placed. `ResultBytes` is the size of
// a reduction's value, or 0. The closure is built in place, since each copy counts its Views again.
template <int64_t ResultBytes, class TeamPolicy, class MakeBody, class Launch>
void with_scratch_body(std::string const& label, TeamPolicy const& teams, ScratchPlan const& plan,
                       MakeBody const& make_body, Launch const& launch) {
  using Body = decltype(make_body());
  ScratchLayout const layout = fit_slots(label, teams, Access::state(plan), ResultBytes);
  auto const sized = with_scratch(teams, layout.on_chip);
  if constexpr (is_gpu<typename TeamPolicy::execution_space>) {
    if (layout.spilled == 0) {
      launch(sized, [&] {
        return ScratchKernel<TeamPolicy, Body, false>{make_body(), layout, {}};
      });
      return;
    }
  }
  launch(sized, [&] {
    return ScratchKernel<TeamPolicy, Body, true>{
        make_body(), layout, {teams.space(), label, spill_size(teams, layout)}};
  });
}

// The same for a user's functor under one of Kokkos's policies.
template <int64_t ResultBytes, class Policy, class F, class Launch>
void with_scratch_kernel(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                         F const& f, Launch const& launch) {
  auto const teams =
      teams_for<is_small_closure<F, ResultBytes != 0>>(label, policy, Access::state(plan));
  with_scratch_body<ResultBytes>(
      label, teams, plan, [&] { return body_for(policy, teams, f); }, launch);
}

// The `launch` of a parallel_for.
struct LaunchFor {
  std::string const& label;

  template <class TeamPolicy, class MakeKernel>
  void operator()(TeamPolicy const& teams, MakeKernel const& make_kernel) const {
    Kokkos::parallel_for(label, teams, ForKernel<decltype(make_kernel())>{make_kernel()});
  }
};

}  // namespace Bellows::Impl

#endif
