// The static checks of a call of parallel_emit.
#ifndef BELLOWS_IMPL_EMIT_CHECKS_HPP
#define BELLOWS_IMPL_EMIT_CHECKS_HPP

#include <Bellows_Into.hpp>
#include <Bellows_Parallel.hpp>
#include <impl/base/Bellows_IndexBox.hpp>

namespace Bellows::Impl {

// Fits any parameter, which tells a wrong number of them from a wrong type.
template <class>
struct AnyArgument {
  template <class T>
  operator T&() const;  // NOLINT(google-explicit-constructor)
};

template <class Policy, class Functor, bool TakesScratch, class... Arguments>
constexpr bool accepts() {
  using Call = std::conditional_t<is_team_policy<Policy>, TeamBody<Policy, Functor>,
                                  AtPoint<typename Policy::work_tag, policy_rank<Policy>, Functor>>;
  if constexpr (TakesScratch) {
    return Call::template takes<Scratch<typename Policy::execution_space>&, Arguments...>;
  } else {
    return Call::template takes<Arguments...>;
  }
}

template <class Policy, class Functor, bool TakesScratch, class... Arguments>
constexpr bool check_emit_functor() {
  if constexpr (accepts<Policy, Functor, TakesScratch, Arguments&...>()) {
    return true;
  } else {
    constexpr bool counts_match =
        accepts<Policy, Functor, TakesScratch, AnyArgument<Arguments>...>();
    static_assert(counts_match,
                  "Bellows::parallel_emit: the functor must take ([tag,] indices or team, "
                  "[Bellows::Scratch<Exec>& if there is a plan,] and one parameter for each "
                  "output, by reference)");
    static_assert(!counts_match,
                  "Bellows::parallel_emit: the functor's parameters must follow the order of the "
                  "outputs: emitter_type& for into(container or accumulator), inserter_type& for "
                  "insert_into(container), and value_type& for into(reducer)");
    return false;
  }
}

// False after a failed assertion, so that the caller can spare the user further errors.
template <class Policy, class Functor, bool TakesScratch, class... Requests>
constexpr bool check_emit() {
  constexpr bool is_policy = is_range_policy<Policy> || is_md_policy<Policy> ||
                             is_team_policy<Policy> || is_device_policy<Policy>;
  static_assert(
      is_policy,
      "Bellows::parallel_emit: pass a count, a RangePolicy, an MDRangePolicy or a TeamPolicy, "
      "or else a device range or segments");
  constexpr bool well_formed =
      sizeof...(Requests) > 0 && (is_request<Requests> && ...) && !is_request<Functor>;
  static_assert(well_formed,
                "Bellows::parallel_emit: pass (label, policy, [plan,] outputs..., functor), with "
                "each output wrapped in Bellows::into or Bellows::insert_into");
  static_assert(
      sizeof...(Requests) <= max_outputs,
      "Bellows::parallel_emit: a call has at most eight outputs; merge some, or split it");
  if constexpr (!is_policy || !well_formed) {
    return false;
  } else if constexpr (((Requests::Traits::kind == OutputKind::none) || ...)) {
    return false;
  } else {
    static_assert(check_no_own_scratch<Policy, Functor>());
    static_assert(
        !((Requests::verb == Verb::insert_into) || ...) ||
            !(std::is_same_v<decltype(Requests::contract), Repeatable> || ...),
        "Bellows::parallel_emit: an item that inserts cannot run again, so no output beside "
        "insert_into may be repeatable; remove that contract");
    constexpr bool orders_teams = is_team_policy<Policy> && (Requests::asks_for_order || ...);
    static_assert(
        !orders_teams,
        "Bellows::parallel_emit: the threads of a team emit in no order, so in_order needs "
        "another policy than a TeamPolicy");
    constexpr bool names_rows =
        is_segments<Policy> && (is_to_rows<decltype(Requests::rows)> || ...);
    static_assert(
        !names_rows,
        "Bellows::parallel_emit: under segments, row i is that of segment i; remove to_rows");
    return !orders_teams && !names_rows &&
           check_emit_functor<Policy, Functor, TakesScratch,
                              typename Requests::Traits::argument_type...>();
  }
}

}  // namespace Bellows::Impl

#endif
