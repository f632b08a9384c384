#ifndef BELLOWS_EMIT_HPP
#define BELLOWS_EMIT_HPP

#include <Bellows_Into.hpp>
#include <Bellows_Ranges.hpp>
#include <Bellows_Scratch.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <impl/emit/Bellows_EmitChecks.hpp>
#include <impl/ordered/Bellows_Dispatch.hpp>
#include <impl/reducer/Bellows_ReducerOutput.hpp>

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

template <class... Arguments>
using IfAnyRequest = std::enable_if_t<(is_request<Arguments> || ...), int>;
template <class... Arguments>
using IfNoRequest = std::enable_if_t<!(is_request<Arguments> || ...), int>;

template <bool TakesScratch, class Policy, class Functor, class... Requests>
void emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
          Functor const& functor, Requests const&... requests) {
  if constexpr (check_emit<Policy, Functor, TakesScratch, Requests...>()) {
    dispatch<TakesScratch>(label, policy, plan, functor, requests...);
  }
}

// The last of the arguments is the functor, and the others are at K.
template <bool TakesScratch, class Policy, class Arguments, std::size_t... K>
void emit_with_last(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                    Arguments const& arguments, std::index_sequence<K...> /*outputs*/) {
  emit<TakesScratch>(label, policy, plan, std::get<sizeof...(K)>(arguments),
                     std::get<K>(arguments)...);
}

}  // namespace Impl

/// `parallel_emit(label, policy, outputs..., functor)`, with one to eight of `into` and
/// `insert_into`. Runs `functor([tag,] indices... or team, arguments...)` for each item, with an
/// argument for each output. Every output gets each value exactly once, and containers grow as
/// needed. Waits if a contract does, or a reducer's result is the host's. If it
/// throws, each container holds its earlier contents and possibly some new values.
template <class Policy, class... Arguments, Impl::IfAnyRequest<Arguments...> = 0>
void parallel_emit(std::string const& label, Policy const& policy, Arguments const&... arguments) {
  Impl::emit_with_last<false>(label, policy, ScratchPlan{}, std::tie(arguments...),
                              std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

/// The same with `functor([tag,] indices... or team, scratch, arguments...)`.
template <class Policy, class... Arguments, Impl::IfAnyRequest<Arguments...> = 0>
void parallel_emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                   Arguments const&... arguments) {
  Impl::emit_with_last<true>(label, policy, plan, std::tie(arguments...),
                             std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

/// The short forms for the one output `into(container, contract)`.
template <class Policy, class Container, class Contract, class Functor,
          Impl::IfNoRequest<Container, Contract, Functor> = 0>
void parallel_emit(std::string const& label, Policy const& policy, Container const& container,
                   Contract const& contract, Functor const& functor) {
  Impl::emit<false>(label, policy, ScratchPlan{}, functor, Bellows::into(container, contract));
}

template <class Policy, class Container, class Contract, class Functor,
          Impl::IfNoRequest<Container, Contract, Functor> = 0>
void parallel_emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                   Container const& container, Contract const& contract, Functor const& functor) {
  Impl::emit<true>(label, policy, plan, functor, Bellows::into(container, contract));
}

}  // namespace Bellows

#endif
