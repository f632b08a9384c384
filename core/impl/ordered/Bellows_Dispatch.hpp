// Which outputs and which launcher serve a call of parallel_emit.
#ifndef BELLOWS_IMPL_DISPATCH_HPP
#define BELLOWS_IMPL_DISPATCH_HPP

#include <impl/emit/Bellows_EmitLoop.hpp>
#include <impl/emit/Bellows_EmitTeams.hpp>
#include <impl/ordered/Bellows_PieceOutput.hpp>
#include <impl/ordered/Bellows_ScanLauncher.hpp>
#include <impl/ordered/Bellows_ScanOutput.hpp>

namespace Bellows::Impl {

template <class Request>
inline constexpr bool fills_rows_in_turn =
    Request::Traits::kind == OutputKind::rows&& std::is_same_v<decltype(Request::rows), RowPerItem>;

template <class Traits, class = void>
inline constexpr bool rows_have_places = false;
template <class Traits>
inline constexpr bool rows_have_places<Traits, std::enable_if_t<Traits::rows_have_places>> = true;

template <class Exec, class Traits, class Contract, class = void>
struct OwnOutput {
  using type = typename Traits::template type<Exec>;
};
template <class Exec, class Traits>
struct OwnOutput<Exec, Traits, Repeatable,
                 std::void_t<typename Traits::template repeatable_type<Exec>>> {
  using type = typename Traits::template repeatable_type<Exec>;
};

// Under segments, several items fill one row, which a container's own output cannot order.
template <class Policy, class Request,
          bool = Request::asks_for_order || (is_segments<Policy> && fills_rows_in_turn<Request>)>
struct OutputOf : OwnOutput<typename Policy::execution_space, typename Request::Traits,
                            decltype(Request::contract)> {};
template <class Policy, class Request>
struct OutputOf<Policy, Request, true> {
  using type = PieceOutput<typename Policy::execution_space, typename Request::Traits::Destination>;
};

template <class Policy, class Request, class Output = typename OutputOf<Policy, Request>::type>
using ChannelOf =
    HostChannel<typename Policy::execution_space, policy_rank<Policy>, Request, Output>;

template <class Request>
inline constexpr bool is_placed_by_order = Request::asks_for_order ||
                                           (fills_rows_in_turn<Request> &&
                                            !rows_have_places<typename Request::Traits>);

// Whether a single pass serves, if the bound turns out to be small.
template <class Policy, class... Requests>
inline constexpr bool may_scan = false;
template <class Policy, class Request>
inline constexpr bool may_scan<Policy, Request> =
    std::is_same_v<decltype(Request::contract), AtMost<int64_t>>&& is_placed_by_order<Request> &&
    (is_range_policy<Policy> || is_md_policy<Policy>);

// False, having done nothing, unless it is.
template <bool TakesScratch, class Policy, class Functor, class Request>
bool emit_by_scan(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                  Functor const& functor, Request const& request) {
  using Destination = typename Request::Traits::Destination;
  using Output = ScanOutput<typename Policy::execution_space, Destination>;
  if constexpr (Output::suits(1)) {
    if (Output::suits(request.contract.bound) && Destination(request.handle).is_writable()) {
      EmitLoop<ScanLauncher, Policy, Functor, TakesScratch, std::index_sequence<0>,
               ChannelOf<Policy, Request, Output>>(label, policy, plan, functor, request)
          .run();
      return true;
    }
  }
  return false;
}

template <bool TakesScratch, class Policy, class Functor, class... Requests>
void dispatch(std::string const& label, Policy const& policy, ScratchPlan const& plan,
              Functor const& functor, Requests const&... requests) {
  if constexpr (may_scan<Policy, Requests...>) {
    if (emit_by_scan<TakesScratch>(label, policy, plan, functor, requests...)) return;
  }
  using Indices = std::index_sequence_for<Requests...>;
  using Loop = std::conditional_t<is_team_policy<Policy>,
                                  EmitLoop<TeamLauncher, Policy, Functor, TakesScratch, Indices,
                                           ChannelOf<Policy, Requests>...>,
                                  EmitLoop<RangeLauncher, Policy, Functor, TakesScratch, Indices,
                                           ChannelOf<Policy, Requests>...>>;
  Loop(label, policy, plan, functor, requests...).run();
}

}  // namespace Bellows::Impl

#endif
