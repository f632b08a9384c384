// The growth loop that all outputs share: launch a round, read its report, grow, resume.
#ifndef BELLOWS_IMPL_EMIT_LOOP_HPP
#define BELLOWS_IMPL_EMIT_LOOP_HPP

#include <impl/emit/Bellows_EmitRound.hpp>

#include <array>
#include <utility>

namespace Bellows::Impl {

[[noreturn]] inline void fail_with_violation(std::string const& label, std::string const& name,
                                             RoundCounters const& round, int outputs) {
  Violation const& violation = round.violation;
  std::string item = "item " + name;
  if (outputs > 1) item = "in output " + std::to_string(round.broken_output() + 1) + ", " + item;
  if (round.broken_rule() == Rule::bound) {
    fail(label, item, " emitted ", violation.given, " values under at_most(", violation.expected,
         ")");
  }
  if (round.broken_rule() == Rule::same_count) {
    fail(label, item, " is not repeatable: it emitted ", violation.expected, " values, and ",
         violation.given, " when it ran again");
  }
  if (round.broken_rule() == Rule::row_exists) {
    fail(label, item, " names row ", violation.given, ", but to_rows adds ", violation.expected);
  }
  fail(label, item, " names row ", violation.given, ", which another item names too");
}

template <std::size_t N>
void check_distinct(std::string const& label, std::array<void const*, N> const& identities) {
  for (std::size_t later = 1; later < N; ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (identities[earlier] != identities[later]) continue;
      fail(label, "outputs ", earlier + 1, " and ", later + 1, " are the same; pass it once");
    }
  }
}

// The launcher runs the rounds: RangeLauncher, TeamLauncher or ScanLauncher.
template <template <class...> class LauncherOf, class Policy, class Functor, bool TakesScratch,
          class Indices, class... Channels>
class EmitLoop;

template <template <class...> class LauncherOf, class Policy, class Functor, bool TakesScratch,
          std::size_t... K, class... Channels>
class EmitLoop<LauncherOf, Policy, Functor, TakesScratch, std::index_sequence<K...>, Channels...> {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  using Round = Impl::Round<Policy, Functor, TakesScratch, std::index_sequence<K...>,
                            typename Channels::Device...>;
  using Launcher = LauncherOf<Policy, Round, Channels...>;
  static constexpr int outputs = sizeof...(Channels);
  using Control = ControlBlock<outputs>;
  static constexpr int64_t control_words = bytes_of<Control> / bytes_of<int64_t>;

 public:
  template <class... Requests>
  EmitLoop(std::string const& label, Policy const& policy, ScratchPlan const& plan,
           Functor const& functor, Requests const&... requests)
      : label_(label),
        exec_(policy.space()),
        resolved_(label, policy),
        functor_(functor),
        channels_{{Channels(exec_, label, requests)}...},
        budget_(make_budget()),
        launcher_(label, policy, plan, {resolved_.most_items(), resolved_.most_rows()}, budget_) {
    check_distinct<outputs>(label, {nth<K>(channels_).output.identity()...});
  }

  void run() {
    try {
      StageLayout stage;
      (nth<K>(channels_).prepare(exec_, label_, launcher_.config(), stage), ...);
      if (resolved_.most_items() > 0) {
        take_workspace(stage);
        run_items(resolved_.most_items(), false);
      }
      (nth<K>(channels_).output.finish(), ...);
    } catch (...) {
      (nth<K>(channels_).output.abandon(), ...);
      throw;
    }
  }

 private:
  // The other half is for what was staged, or for a second copy while a pool grows.
  OverflowBudget make_budget() const {
    OverflowBudget budget(
        overrides().overflow_budget.value_or(OutputTuning<Exec>::overflow_budget) / 2);
    (nth<K>(channels_).add_to(budget, Launcher::staged), ...);
    return budget;
  }

  void take_workspace(StageLayout& stage) {
    launcher_.prepare(stage);
    (nth<K>(channels_).admit(budget_, launcher_.workers(), Launcher::staged), ...);
    if (Round::repeatable) refusals_ = {exec_, label_ + "::refusals", launcher_.most_refusals()};
    counters_ =
        take_counters<Space>(exec_, label_ + "::control", control_words + Launcher::counter_words);
    if (waits() || (Channels::Output::concludes || ...)) report_ = {exec_, label_ + "::report"};
  }

  // Each round uses up work or reports a bound that the next can cover, so this ends.
  void run_items(int64_t items, bool rerun) {
    for (int64_t left = items, rounds = 0; left > 0; ++rounds) {
      launch(items, rerun, rounds > 0);
      if (!waits()) return;
      Control const report = read_report();
      estimate_.rows = resolved_.most_rows();
      if constexpr (Round::shape_on_device) {
        if (!rerun) items = report_.data()->extents.items;
        estimate_.rows = report_.data()->extents.rows;
      }
      left = launcher_.items_left(*report_.data(), items);

      if (!rerun)
        estimate_.done = 1 - static_cast<double>(left) / static_cast<double>(max(items, 1));
      estimate_.refused = report.round.refused;
      estimate_.more = estimate_.done < 1 || left > 0 || report.round.refused > 0;
      estimate_.stopped = report.round.stopped != 0;
      (nth<K>(channels_).grow(report.outputs[K], estimate_), ...);
      if (report.round.refused > 0) run_items(report.round.refused, true);
    }
  }

  bool waits() const { return (nth<K>(channels_).waits() || ...); }

  void launch(int64_t items, bool rerun, bool resuming) {
    int64_t* const words = &counters_.data()->value;
    auto* const control = reinterpret_cast<Control*>(words);
    launcher_.launch(Round{{control, report_.data(), refusals_.data(), items, rerun, resuming},
                           {{nth<K>(channels_).for_round(K, &control->outputs[K], rerun)}...},
                           resolved_.items,
                           functor_},
                     words + control_words);
  }

  Control read_report() const {
    wait_for_result(exec_);
    Control const report = report_.data()->control;
    if (report.round.violation.happened != 0) {
      fail_with_violation(label_, resolved_.name(report.round.violation.item), report.round,
                          outputs);
    }
    return report;
  }

  std::string const& label_;
  Exec exec_;
  typename Round::ResolvedPolicy resolved_;
  Functor const& functor_;
  Tuple<Channels...> channels_;
  OverflowBudget budget_;
  Launcher launcher_;
  Temporary<Task<outputs>*, Space> refusals_;
  Block<Space, RestingZero> counters_;  // the control block, then the launcher's
  Temporary<RoundReport<outputs>, PinnedSpace<Exec>> report_;
  GrowthEstimate estimate_;
};

}  // namespace Bellows::Impl

#endif
