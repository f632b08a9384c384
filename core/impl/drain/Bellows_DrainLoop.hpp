// parallel_drain is one call of parallel_emit, whose outputs are prepared and finished once. A
// large generation is one or more of its usual rounds. Small ones share a round of a crew's kernel.
#ifndef BELLOWS_IMPL_DRAIN_LOOP_HPP
#define BELLOWS_IMPL_DRAIN_LOOP_HPP

#include <Bellows_Emit.hpp>
#include <impl/drain/Bellows_DrainKernel.hpp>

namespace Bellows::Impl {

template <class Exec, class Vector, class LengthOf>
struct Work {
  Exec exec;
  Vector vector;
  int64_t most_generations;
  LengthOf length_of;
};

template <class Exec, class Vector, class LengthOf, class F, bool TakesScratch, class... Requests>
class DrainLoop {
  using T = typename Vector::value_type;
  static constexpr bool has_segments = !std::is_same_v<LengthOf, NoSegments>;
  using Policy = std::conditional_t<has_segments, Segments<Range<Exec>, LengthsLeft<LengthOf, T>>,
                                    Range<Exec>>;
  using Functor = OnList<F, T, has_segments>;
  using Push = Request<Verb::into, Pushes<Vector>, NoContract>;
  using Loop = EmitLoop<Policy, Functor, TakesScratch, std::index_sequence_for<Push, Requests...>,
                        Push, Requests...>;
  using Kernel = DrainKernel<typename Loop::Round, T, LengthOf>;

 public:
  DrainLoop(std::string const& label, Work<Exec, Vector, LengthOf> const& work,
            ScratchPlan const& plan, F const& f, Requests const&... requests)
      : label_(label),
        work_(work),
        functor_{f},
        loop_(true, label, policy_for(0, 0), plan, functor_, Push{{work.vector}, {}, {}},
              requests...) {}

  // The number of generations, or nothing if the call has to be made anew; see EmitLoop::run.
  std::optional<int64_t> run() {
    auto& list = loop_.first_output();
    bool const has_run = loop_.run([&](StageLayout& stage) {
      place_ = stage.add<CrewPlace>(1);
      loop_.take_workspace(stage);
      while (list.size() > 0 && list.generation() < work_.most_generations) {
        bool const is_small = list.size() <= largest_for_crew();
        int64_t const run_length = is_small ? run_small_generations() : 0;
        if (!is_small || run_length > 0) run_generation(run_length);
      }
    });
    return has_run ? std::optional(list.generation()) : std::nullopt;
  }

 private:
  int64_t crew_teams() const {
    return min(overrides().crew_teams.value_or(OutputTuning<Exec>::crew_teams),
               loop_.config().teams);
  }

  // A crew stops only between generations. So with a fixed overflow, a host's thread takes no more
  // of a generation than it would run in one step of a usual round.
  int64_t most_for_a_warp(int64_t usual) const {
    bool const is_limited = !is_gpu<Exec> && overflows_are_fixed<Exec>();
    return is_limited ? OutputTuning<Exec>::unordered_run : usual;
  }

  int64_t largest_for_crew() const {
    int64_t const threads = crew_teams() * loop_.config().team_size;
    return overrides().crew_values.value_or(threads *
                                            most_for_a_warp(OutputTuning<Exec>::crew_values));
  }

  void point_at_generation() {
    functor_.values = loop_.first_output().values();
    functor_.generation = loop_.first_output().generation();
  }

  // Returns 0, or else the length up to which the present generation's segments have run.
  int64_t run_small_generations() {
    auto& list = loop_.first_output();
    if (outcome_.data() == nullptr) {
      counters_ = take_counters<typename Exec::memory_space>(work_.exec, label_ + "::crew",
                                                             ceil_div(sizeof(CrewCounters), 8));
      outcome_ = {work_.exec, label_ + "::outcome"};
    }
    point_at_generation();
    DrainLimits const limits{list.size(), work_.most_generations - list.generation(),
                             largest_for_crew(), most_for_a_warp(OutputTuning<Exec>::crew_items)};
    auto const report = loop_.run_own_round(crew_teams(), [&](auto const& stage, auto round) {
      return Kernel{limits,          reinterpret_cast<CrewCounters*>(counters_.data()),
                    outcome_.data(), place_,
                    stage,           work_.length_of,
                    std::move(round)};
    });
    list.expect(*outcome_.data());
    loop_.take_in(report, Progress{0, 1, true, false});
    return outcome_.data()->run_length;
  }

  // For a generation of `size` values. Segments of up to `run_length` items count as empty.
  Policy policy_for(int64_t size, [[maybe_unused]] int64_t run_length) const {
    Range<Exec> const values(work_.exec, 0, size);
    if constexpr (has_segments) {
      return {values, {work_.length_of, functor_.values, run_length}};
    } else {
      return values;
    }
  }

  void run_generation(int64_t run_length) {
    point_at_generation();
    // Each item of a segment reads its value. A host's list is in several allocations, which makes
    // that slow, so the values are copied into one array.
    Temporary<T*, typename Exec::memory_space> values;
    if (has_segments && functor_.values.data == nullptr) {
      values = {work_.exec, label_ + "::values", loop_.first_output().size()};
      loop_.first_output().copy_to(functor_.values.data = values.data());
    }
    loop_.run_part(policy_for(loop_.first_output().size(), run_length));
    loop_.first_output().advance();
  }

  std::string const& label_;
  Work<Exec, Vector, LengthOf> const& work_;
  Functor functor_;
  Loop loop_;
  StageLayout::Array<CrewPlace> place_;
  Block<typename Exec::memory_space, RestingZero> counters_;
  Temporary<DrainOutcome, PinnedSpace<Exec>> outcome_;
};

template <class F, class Parameters>
inline constexpr bool is_invocable_with = false;
template <class F, class... Parameters>
inline constexpr bool is_invocable_with<F, std::tuple<Parameters...>> =
    std::is_invocable_v<F const&, Parameters...>;

template <class Exec, class Vector, bool HasSegments, bool TakesScratch, class F, class... Requests>
constexpr bool check_drain() {
  constexpr bool are_requests = (is_request<Requests> && ...) && !is_request<F>;
  static_assert(are_requests && sizeof...(Requests) < max_outputs,
                "Bellows::parallel_drain: pass (label, policy, [plan,] outputs..., functor), with "
                "up to seven outputs, each wrapped in Bellows::into or Bellows::insert_into");
  if constexpr (are_requests) {
    constexpr bool are_plain =
        ((Requests::Traits::kind != OutputKind::rows && !Requests::asks_for_order &&
          std::is_same_v<decltype(Requests::contract), NoContract>)&&...);
    static_assert(are_plain,
                  "Bellows::parallel_drain: an output must be a vector, a map, an accumulator or a "
                  "reducer, with no contract and no other option");
    using Segment = std::conditional_t<HasSegments, std::tuple<int64_t>, std::tuple<>>;
    using Plan = std::conditional_t<TakesScratch, std::tuple<Scratch<Exec>&>, std::tuple<>>;
    using Parameters = decltype(std::tuple_cat(
        std::declval<std::tuple<int64_t, typename Vector::value_type const&>>(), Segment(),
        std::declval<Plan>(),
        std::declval<std::tuple<typename Vector::emitter_type&,
                                typename Requests::Traits::argument_type&...>>()));
    static_assert(is_invocable_with<F, Parameters>,
                  "Bellows::parallel_drain: the functor must take (generation, value, [j under "
                  "segments,] [Bellows::Scratch<Exec>& if there is a plan,] the worklist's "
                  "emitter_type&, and one parameter for each output)");
    return are_plain && is_invocable_with<F, Parameters>;
  } else {
    return false;
  }
}

template <bool TakesScratch, class Exec, class Vector, class LengthOf, class F, class... Requests>
int64_t drain_work(std::string const& label, Work<Exec, Vector, LengthOf> const& work,
                   ScratchPlan const& plan, F const& f, Requests const&... requests) {
  std::optional<int64_t> generations;
  if constexpr (check_drain<Exec, Vector, !std::is_same_v<LengthOf, NoSegments>, TakesScratch, F,
                            Requests...>()) {
    using Loop = DrainLoop<Exec, Vector, LengthOf, F, TakesScratch, Requests...>;
    while (!generations) generations = Loop(label, work, plan, f, requests...).run();
  }
  return generations.value_or(0);
}

}  // namespace Bellows::Impl

#endif
