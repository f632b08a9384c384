#ifndef BELLOWS_DRAIN_HPP
#define BELLOWS_DRAIN_HPP

#include <Bellows_AppendVector.hpp>
#include <impl/drain/Bellows_DrainLoop.hpp>

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace Bellows {

/// The policy of `parallel_drain`, from `worklist` or from `segments` of one.
template <class Exec, class Vector, class LengthOf = Impl::NoSegments>
class Worklist {
 public:
  using execution_space = Exec;

  Worklist(Exec const& exec, Vector const& vector, std::int64_t most_generations,
           LengthOf const& length_of = {})
      : state_{exec, vector,
               Impl::checked_size(vector.label(), "the number of generations", most_generations),
               length_of} {}

  Exec const& space() const { return state_.exec; }

 private:
  friend Impl::Access;
  Impl::Work<Exec, Vector, LengthOf> state_;
};

/// The policy of the values that the vector holds when a call starts, and of all that they push in
/// turn, for at most `most_generations`. Launches nothing, and does not wait.
template <class Exec, class T, class Space>
Worklist<Exec, AppendVector<T, Space>> worklist(
    Exec const& exec, AppendVector<T, Space> const& vector,
    std::int64_t most_generations = Impl::largest<std::int64_t>) {
  static_assert(Impl::check_access<Exec, Space>());
  return {exec, vector, most_generations};
}

/// The same with an item for each j in [0, length_of(value)), spread over the threads. `length_of`
/// must read nothing that the value's own generation writes. A call aborts if a length is negative.
template <class Exec, class Vector, class LengthOf>
Worklist<Exec, Vector, LengthOf> segments(Worklist<Exec, Vector> const& work,
                                          LengthOf const& length_of) {
  static_assert(std::is_invocable_v<LengthOf const&, typename Vector::value_type const&>,
                "Bellows::segments: length_of must be a function of a worklist's value");
  auto const& state = Impl::Access::state(work);
  return {state.exec, state.vector, state.most_generations, length_of};
}

namespace Impl {

template <class Policy>
inline constexpr bool is_worklist = false;
template <class... Parameters>
inline constexpr bool is_worklist<Worklist<Parameters...>> = true;

// The last of the arguments is the functor, and K are the positions of the outputs.
template <bool TakesScratch, class Policy, class... Arguments, std::size_t... K>
std::int64_t drain_with_last(std::string const& label, Policy const& policy,
                             ScratchPlan const& plan,
                             std::tuple<Arguments const&...> const& arguments,
                             std::index_sequence<K...> /*outputs*/) {
  static_assert(is_worklist<Policy>,
                "Bellows::parallel_drain: pass a worklist, or segments of one, as the policy");
  if constexpr (is_worklist<Policy>) {
    return drain_work<TakesScratch>(label, Access::state(policy), plan,
                                    std::get<sizeof...(K)>(arguments), std::get<K>(arguments)...);
  } else {
    return 0;
  }
}

}  // namespace Impl

/// `parallel_drain(label, policy, outputs..., functor)` runs `functor(generation, value, [j,] push,
/// arguments...)` once for each value of a worklist. The vector's values are generation 0, and what
/// one generation pushes is the next. A generation starts when the one before has ended, and sees
/// its writes. The call ends when a generation has pushed nothing or `most_generations` have run,
/// and returns how many ran. The vector then holds the values that have not run. Up to seven
/// outputs, named by `into` or `insert_into` without options, collect over all generations. Waits.
/// After a throw all containers are valid, but the vector's values are unspecified.
template <class Policy, class... Arguments>
std::int64_t parallel_drain(std::string const& label, Policy const& policy,
                            Arguments const&... arguments) {
  return Impl::drain_with_last<false>(label, policy, ScratchPlan{}, std::tie(arguments...),
                                      std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

/// The same with `functor(generation, value, [j,] scratch, push, arguments...)`.
template <class Policy, class... Arguments>
std::int64_t parallel_drain(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                            Arguments const&... arguments) {
  return Impl::drain_with_last<true>(label, policy, plan, std::tie(arguments...),
                                     std::make_index_sequence<sizeof...(Arguments) - 1>{});
}

}  // namespace Bellows

#endif
