#ifndef BELLOWS_EMIT_HPP
#define BELLOWS_EMIT_HPP

#include <Bellows_FixedOverflow.hpp>
#include <Bellows_Into.hpp>
#include <Bellows_Ranges.hpp>
#include <Bellows_Scratch.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <impl/emit/Bellows_EmitChecks.hpp>
#include <impl/emit/Bellows_EmitLoop.hpp>
#include <impl/reducer/Bellows_ReducerOutput.hpp>

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

template <bool TakesScratch, class Policy, class Functor, class... Requests>
void emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
          Functor const& functor, Requests const&... requests) {
  if constexpr (std::is_integral_v<Policy>) {
    int64_t const count = checked_size(label, "the number of items", static_cast<int64_t>(policy));
    emit<TakesScratch>(label, Range<decltype(space_of<Functor>(0))>(0, count), plan, functor,
                       requests...);
  } else if constexpr (check_emit<Policy, Functor, TakesScratch, Requests...>()) {
    using Loop =
        EmitLoop<Policy, Functor, TakesScratch, std::index_sequence_for<Requests...>, Requests...>;
    while (!Loop(false, label, policy, plan, functor, requests...).run()) continue;
  }
}

// The last of the arguments is the functor, and K are the positions of the others. If none of those
// comes from `into` or `insert_into`, they are the arguments of a single `into`.
template <bool TakesScratch, class Policy, class... Arguments, std::size_t... K>
void emit_with_last(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                    std::tuple<Arguments const&...> const& arguments,
                    std::index_sequence<K...> /*outputs*/) {
  auto const& functor = std::get<sizeof...(K)>(arguments);
  if constexpr ((is_request<Arguments> || ...) || sizeof...(K) == 0) {
    emit<TakesScratch>(label, policy, plan, functor, std::get<K>(arguments)...);
  } else {
    emit<TakesScratch>(label, policy, plan, functor, Bellows::into(std::get<K>(arguments)...));
  }
}

}  // namespace Impl

/// `parallel_emit(label, policy, outputs..., functor)` runs `functor([tag,] indices... or team,
/// arguments...)` once for each item, with an argument for each output. Each of the one to eight
/// outputs is named by `into` or `insert_into`. The arguments of a single `into` may stand for it,
/// and a count for the policy. Every output gets each value exactly once, and containers grow as
/// needed. Where `overflow_is_fixed`, as under HIP and SYCL, the call throws if an overflow runs
/// out and no contract helps. Waits, unless every container is `within_capacity` and every
/// reducer's result is a View that the kernel can reach. If it throws, each container holds its
/// earlier contents and possibly some new values.
template <class Policy, class... Arguments>
void parallel_emit(std::string const& label, Policy const& policy, Arguments const&... arguments) {
  Impl::emit_with_last<false>(label, policy, ScratchPlan{}, std::tie(arguments...),
                              std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

/// The same with `functor([tag,] indices... or team, scratch, arguments...)`.
template <class Policy, class... Arguments>
void parallel_emit(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                   Arguments const&... arguments) {
  Impl::emit_with_last<true>(label, policy, plan, std::tie(arguments...),
                             std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

}  // namespace Bellows

#endif
