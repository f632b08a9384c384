// parallel_for and parallel_reduce over a policy whose shape is on the device.
#ifndef BELLOWS_IMPL_DEVICE_LOOP_HPP
#define BELLOWS_IMPL_DEVICE_LOOP_HPP

#include <Bellows_Parallel.hpp>
#include <impl/ranges/Bellows_Items.hpp>

namespace Bellows::Impl {

// Gives each warp an equal run of the items.
template <class Policy, bool TakesScratch, class F>
struct DeviceLoopBody {
  using Exec = typename Policy::execution_space;
  using Items = typename Resolved<Policy>::Items;
  static constexpr bool whole_warps = true;

  F f;
  Items items;

  template <class... Value>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Member<Exec> const& team,
                                              [[maybe_unused]] Scratch<Exec>& scratch,
                                              Value&... value) const {
    constexpr int lanes = warp_lanes<Exec>;
    int64_t const size = items.extents().items;
    int64_t const run = ceil_div(size, int64_t{team.league_size()} * team.team_size()) * lanes;
    int64_t const thread = int64_t{team.league_rank()} * team.team_size() + team.team_rank();
    int64_t const begin = thread / lanes * run;
    int64_t const end = min(begin + run, size);
    typename Items::Locator locator{items};
    for (int64_t item = begin + thread % lanes; item < end; item += lanes) {
      if constexpr (TakesScratch) {
        call_at<typename Policy::work_tag>(f, locator.point(item), scratch, value...);
      } else {
        call_at<typename Policy::work_tag>(f, locator.point(item), value...);
      }
    }
  }
};

// Calls launch(team_policy, make_kernel), with teams enough to fill the machine if the items may.
template <int64_t ResultBytes, bool TakesScratch, class Policy, class F, class Launch>
void with_device_loop(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                      F const& f, Launch const& launch) {
  using Exec = typename Policy::execution_space;
  Resolved<Policy> const resolved(label, policy);
  int64_t const threads = min(resolved.most_items(), int64_t{policy.space().concurrency()} *
                                                         Tuning<Exec>::device_loop_waves);
  auto const teams = teams_for<is_small_closure<F, ResultBytes != 0>>(
      label, Kokkos::RangePolicy<Exec, typename Policy::launch_bounds>(policy.space(), 0, threads),
      Access::state(plan));
  with_scratch_body<ResultBytes>(
      label, teams, plan,
      [&] {
        return DeviceLoopBody<Policy, TakesScratch, F>{f, resolved.items};
      },
      launch);
}

template <class Policy, class F, class... Args>
inline constexpr bool takes_indices =
    AtPoint<typename Policy::work_tag, policy_rank<Policy>, F>::template takes<Args...>;

template <bool TakesScratch, class Policy, class F, class... Value>
inline constexpr bool runs_on_device_policy =
    TakesScratch ? takes_indices<Policy, F, Scratch<typename Policy::execution_space>&, Value&...>
                 : takes_indices<Policy, F, Value&...>;

template <bool TakesScratch, class Policy, class F>
void device_for(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                F const& f) {
  static_assert(runs_on_device_policy<TakesScratch, Policy, F>,
                "Bellows::parallel_for: the functor must take ([tag,] i, [j under segments,] "
                "[Bellows::Scratch<Exec>& if there is a plan])");
  with_device_loop<0, TakesScratch>(label, policy, plan, f, LaunchFor{label});
}

template <bool TakesScratch, class Policy, class F, class Result>
void device_reduce(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                   F const& f, Result& result) {
  using Tag = typename Policy::work_tag;
  using Value = typename ValueOf<std::decay_t<Result>>::type;
  static_assert(check_reduction<Tag, F, std::decay_t<Result>>());
  static_assert(runs_on_device_policy<TakesScratch, Policy, F, Value>,
                "Bellows::parallel_reduce: the functor must take ([tag,] i, [j under segments,] "
                "[Bellows::Scratch<Exec>& if there is a plan,] value&)");
  with_device_loop<bytes_of<Value>, TakesScratch>(
      label, policy, plan, f, [&](auto const& teams, auto const& make_kernel) {
        launch_reduction<Tag, F>(label, teams, make_kernel(), result);
      });
}

}  // namespace Bellows::Impl

#endif
