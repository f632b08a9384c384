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
    static_assert(
        counts_match,
        "Bellows::parallel_emit: the functor must take ([tag,] indices or team, "
        "[Bellows::Scratch<Exec>& if there is a plan,] and one parameter for each output)");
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
  constexpr bool is_policy =
      is_range_policy<Policy> || is_md_policy<Policy> || is_team_policy<Policy>;
  static_assert(is_policy,
                "Bellows::parallel_emit: pass a RangePolicy, an MDRangePolicy or a TeamPolicy");
  constexpr bool in_order = (is_request<Requests> && ...) && !is_request<Functor>;
  static_assert(in_order,
                "Bellows::parallel_emit: pass (label, policy, [plan,] outputs..., functor), with "
                "each output wrapped in Bellows::into or Bellows::insert_into");
  static_assert(
      sizeof...(Requests) <= max_outputs,
      "Bellows::parallel_emit: a call has at most eight outputs; merge some, or split it");
  if constexpr (!is_policy || !in_order) {
    return false;
  } else if constexpr (((Requests::Traits::kind == OutputKind::none) || ...)) {
    return false;
  } else {
    static_assert(check_no_own_scratch<Policy, Functor>());
    static_assert(
        !((Requests::verb == Verb::insert_into) || ...) ||
            !(std::is_same_v<decltype(Requests::contract), Repeatable> || ...),
        "Bellows::parallel_emit: an item that inserts cannot run again, so no output beside "
        "insert_into may be repeatable; give it Bellows::at_most(bound)");
    return check_emit_functor<Policy, Functor, TakesScratch,
                              typename Requests::Traits::argument_type...>();
  }
}

}  // namespace Bellows::Impl

#endif
