#ifndef BELLOWS_EMIT_HPP
#define BELLOWS_EMIT_HPP

#include <Bellows_Scratch.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <impl/emit/Bellows_EmitLoop.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

template <class Bound>
struct AtMost {
  Bound bound;
};

/// The contract under which every item runs exactly once, so the functor may have side effects.
/// `bound` is a number, or a pure function of the item's indices (of a team's league rank).
template <class Bound>
auto at_most(Bound const& bound) {
  if constexpr (std::is_integral_v<Bound>) {
    return AtMost<std::int64_t>{static_cast<std::int64_t>(bound)};
  } else {
    return AtMost<Bound>{bound};
  }
}

/// The contract for when no bound is known: an item emits the same sequence each time. Items that
/// did not fit run a second time, and none a third.
struct Repeatable {};
inline constexpr Repeatable repeatable{};

namespace Impl {

template <class Contract>
inline constexpr bool is_contract = std::is_same_v<Contract, Repeatable>;
template <class Bound>
inline constexpr bool is_contract<AtMost<Bound>> = true;

template <int Rank>
Unbounded bound_for(std::string const& /*label*/, Repeatable /*contract*/) {
  return {};
}

template <int Rank>
int64_t bound_for(std::string const& label, AtMost<int64_t> contract) {
  return checked_size(label, "the bound of at_most", contract.bound);
}

template <int Rank, class Bound>
AtPoint<void, Rank, Bound> bound_for(std::string const& /*label*/, AtMost<Bound> const& contract) {
  static_assert(AtPoint<void, Rank, Bound>::template takes<>,
                "Bellows::at_most: the bound must be an integer, or a function of the item's "
                "indices");
  return {contract.bound};
}

template <bool TakesScratch, class Policy, class Container, class Contract, class Functor>
void emit_into(std::string const& label, Policy const& policy, ScratchPlan const& plan,
               Container const& container, Contract const& contract, Functor const& functor) {
  using Exec = typename Policy::execution_space;
  using Tag = typename Policy::work_tag;
  using Emit = typename Container::emitter_type;
  constexpr int rank = policy_rank<Policy>;
  using Call = std::conditional_t<is_team_policy<Policy>, TeamBody<Policy, Functor>,
                                  AtPoint<Tag, rank, Functor>>;
  static_assert(is_range_policy<Policy> || is_md_policy<Policy> || is_team_policy<Policy>,
                "Bellows::parallel_emit: pass a RangePolicy, an MDRangePolicy or a TeamPolicy");
  static_assert(check_access<Exec, typename Container::memory_space>());
  static_assert(is_contract<Contract>,
                "Bellows::parallel_emit: the contract must be Bellows::at_most(bound) or "
                "Bellows::repeatable");
  static_assert(
      TakesScratch ? Call::template takes<Scratch<Exec>&, Emit&> : Call::template takes<Emit&>,
      "Bellows::parallel_emit: the functor must take ([tag,] indices or team, "
      "[Bellows::Scratch<Exec>& if there is a plan,] Container::emitter_type&)");

  auto& state = *Access::state(container);
  auto const bound = bound_for<rank>(label, contract);
  using CallJob = Job<rank, std::remove_const_t<decltype(bound)>, Call, TakesScratch>;
  CallJob const job{box_of(policy), bound, {functor}};
  if (job.box.size == 0) return;
  EmitLoop<Policy, std::remove_reference_t<decltype(state)>, CallJob>(label, policy, plan, state,
                                                                      job)
      .run();
}

}  // namespace Impl

/// Runs `functor([tag,] indices... or team, emit)` for each item, and adds every value that it
/// emits to the container, exactly once, growing it as needed. Waits. If it throws, the container
/// holds its earlier contents and possibly some new values.
template <class Policy, class Container, class Contract, class Functor>
void parallel_emit(std::string const& label, Policy const& policy, Container const& container,
                   Contract const& contract, Functor const& functor) {
  Impl::emit_into<false>(label, policy, ScratchPlan{}, container, contract, functor);
}

/// The same with `functor([tag,] indices... or team, scratch, emit)`.
template <class Policy, class Container, class Contract, class Functor>
void parallel_emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                   Container const& container, Contract const& contract, Functor const& functor) {
  Impl::emit_into<true>(label, policy, plan, container, contract, functor);
}

}  // namespace Bellows

#endif
