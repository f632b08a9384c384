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

template <class Functor, class = void>
inline constexpr bool has_join = false;
template <class Functor>
inline constexpr bool has_join<Functor, std::void_t<decltype(&Functor::join)>> = true;

}  // namespace Impl

/// Runs `functor(team, scratch)` for a TeamPolicy that asks for no scratch of its own, or
/// `functor(i, scratch)` for a RangePolicy and a plan that is all per-thread. Does not wait.
template <class Policy, class Functor>
void parallel_for(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                  Functor const& functor) {
  static_assert(Impl::check_scratch_policy<Policy>());
  static_assert(Impl::takes_scratch<Policy, Functor>,
                "Bellows::parallel_for: the functor must take (team or index, "
                "Bellows::Scratch<Exec>&), with the policy's execution space as Exec");
  Impl::with_scratch_kernel(label, policy, plan, functor, 0, [&](auto const& teams, auto kernel) {
    Kokkos::parallel_for(label, teams, Impl::ForKernel<decltype(kernel)>{std::move(kernel)});
  });
}

/// The same with `functor(team or i, scratch, value)`. As in Kokkos, `result` is a scalar or a
/// rank-0 View for a sum, or else a reducer, and the call waits if it refers to a scalar.
template <class Policy, class Functor, class Result>
void parallel_reduce(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                     Functor const& functor, Result&& result) {
  using Value = typename Impl::ValueOf<std::decay_t<Result>>::type;
  static_assert(Impl::check_scratch_policy<Policy>());
  static_assert(Impl::takes_scratch<Policy, Functor, Value>,
                "Bellows::parallel_reduce: the functor must take (team or index, "
                "Bellows::Scratch<Exec>&, value&), with the policy's execution space as Exec");
  static_assert(!Impl::has_join<Functor>,
                "Bellows::parallel_reduce: move the functor's join into a Kokkos reducer");
  Impl::with_scratch_kernel(
      label, policy, plan, functor, sizeof(Value), [&](auto const& teams, auto kernel) {
        using Kernel = Impl::ReduceKernel<decltype(kernel), Value>;
        Kokkos::parallel_reduce(label, teams, Kernel{std::move(kernel)}, result);
      });
}

}  // namespace Bellows

#endif
