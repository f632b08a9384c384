#ifndef BELLOWS_PARALLEL_HPP
#define BELLOWS_PARALLEL_HPP

#include <Bellows_Scratch.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <impl/scratch/Bellows_ScratchKernel.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

template <class Policy, class Functor, class... Value>
inline constexpr bool takes_scratch =
    is_callable_tagged<typename Policy::work_tag, Functor, typename Policy::member_type const&,
                       Scratch<typename Policy::execution_space>&, Value&...>;

// parallel_for for a kernel of the library's own, which is moved. To copy the user's lambda in it
// would take a tenth as long as the launch.
template <class Policy, class Kernel>
void launch_teams(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                  Kernel kernel) {
  with_scratch_body<0>(
      label, policy, plan, [&] { return TeamBody<Policy, Kernel>{std::move(kernel)}; },
      LaunchFor{label});
}

}  // namespace Impl

/// Runs `functor(team, scratch)` for a TeamPolicy that asks for no scratch of its own, or
/// `functor(i, scratch)` for a RangePolicy and a plan that is all per-thread. Does not wait.
template <class Policy, class Functor, Impl::IfKokkosPolicy<Policy> = 0>
void parallel_for(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                  Functor const& functor) {
  static_assert(Impl::check_scratch_policy<Policy>() &&
                Impl::check_no_own_scratch<Policy, Functor>());
  static_assert(Impl::takes_scratch<Policy, Functor>,
                "Bellows::parallel_for: the functor must take (team or index, "
                "Bellows::Scratch<Exec>&), with the policy's execution space as Exec");
  Impl::with_scratch_kernel<0>(label, policy, plan, functor, Impl::LaunchFor{label});
}

/// The same with `functor(team or i, scratch, value)`. As in Kokkos, `result` is a reducer, or else
/// a scalar or a rank-0 View, which gets the sum or what the functor's `join`, `init` and `final`
/// make of the values. The call waits if `result` refers to a scalar.
template <class Policy, class Functor, class Result, Impl::IfKokkosPolicy<Policy> = 0>
void parallel_reduce(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                     Functor const& functor, Result&& result) {
  using Tag = typename Policy::work_tag;
  using Value = typename Impl::ValueOf<std::decay_t<Result>>::type;
  static_assert(Impl::check_scratch_policy<Policy>() &&
                Impl::check_no_own_scratch<Policy, Functor>());
  static_assert(Impl::check_reduction<Tag, Functor, std::decay_t<Result>>());
  static_assert(Impl::takes_scratch<Policy, Functor, Value>,
                "Bellows::parallel_reduce: the functor must take (team or index, "
                "Bellows::Scratch<Exec>&, value&), with the policy's execution space as Exec");
  Impl::with_scratch_kernel<Impl::bytes_of<Value>>(
      label, policy, plan, functor, [&](auto const& teams, auto const& make_kernel) {
        Impl::launch_reduction<Tag, Functor>(label, teams, make_kernel(), result);
      });
}

}  // namespace Bellows

#endif
