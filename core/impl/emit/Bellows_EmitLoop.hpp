// The growth loop that all outputs share: launch a round, read its report, make room, resume.
#ifndef BELLOWS_IMPL_EMIT_LOOP_HPP
#define BELLOWS_IMPL_EMIT_LOOP_HPP

#include <impl/emit/Bellows_EmitTeams.hpp>
#include <impl/emit/Bellows_RangeLauncher.hpp>

#include <array>
#include <tuple>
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

template <class Policy, class Functor, bool TakesScratch, class Indices, class... Requests>
class EmitLoop;

template <class Policy, class Functor, bool TakesScratch, std::size_t... K, class... Requests>
class EmitLoop<Policy, Functor, TakesScratch, std::index_sequence<K...>, Requests...> {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  template <class Request>
  using Host = HostChannel<Policy, Request>;

 public:
  using Round = Impl::Round<Policy, Functor, TakesScratch, std::index_sequence<K...>,
                            typename Host<Requests>::Device...>;

 private:
  using Launcher =
      std::conditional_t<is_team_policy<Policy>,
                         TeamLauncher<Policy, Round, typename Host<Requests>::Output...>,
                         RangeLauncher<Policy, Round, typename Host<Requests>::Output...>>;
  using Resolved = typename Round::ResolvedPolicy;
  static constexpr int outputs = sizeof...(Requests);
  static constexpr int overflows = (int{Host<Requests>::Device::overflows} + ...);
  using Control = ControlBlock<outputs>;
  static constexpr int64_t control_words = bytes_of<Control> / bytes_of<int64_t>;

 public:
  // A call that `has_parts` runs any number of policies of this type, each by `run_part`.
  EmitLoop(bool has_parts, std::string const& label, Policy const& policy, ScratchPlan const& plan,
           Functor const& functor, Requests const&... requests)
      : label_(label),
        exec_(policy.space()),
        has_parts_(has_parts),
        most_(has_parts ? Extents{absurd_size, 0} : resolve(policy)),
        functor_(functor),
        channels_{{Host<Requests>(exec_, label, requests,
                                  std::tie(functor, requests.contract..., requests.rows...))}...},
        fixed_(overflows > 0 && overflows_are_fixed<Exec>()),
        launcher_(label, policy, plan, most_, most_running()) {
    check_distinct<outputs>(label, {nth<K>(channels_).output.identity()...});
  }

  // False if the overflows turned out to be fixed while they were prepared. Nothing has then run,
  // and the caller starts again with a new loop.
  bool run() {
    return run([this](StageLayout& stage) {
      if (most_.items == 0) return;
      take_workspace(stage);
      if (run_items(false)) return;
      (nth<K>(channels_).restart(), ...);
      if (!run_items(true))
        fail(label_, "the items are not repeatable: they emitted more when they ran again");
    });
  }

  // The same, but run_rounds(stage) launches the rounds. It has to call `take_workspace` first.
  template <class RunRounds>
  bool run(RunRounds const& run_rounds) {
    try {
      StageLayout stage;
      LaunchConfig const config = configure();
      (nth<K>(channels_).prepare(config, stage), ...);
      if (overflows > 0 && !fixed_ && overflows_are_fixed<Exec>()) return false;
      run_rounds(stage);
      (nth<K>(channels_).output.finish(), ...);
      return true;
    } catch (...) {
      (nth<K>(channels_).output.abandon(), ...);
      throw;
    }
  }

  void take_workspace(StageLayout& stage) {
    launcher_.prepare(stage);
    counters_ =
        take_counters<Space>(exec_, label_ + "::control", control_words + Launcher::counter_words);
    if (waits() || (Host<Requests>::Output::concludes || ...)) {
      report_ = {exec_, label_ + "::report"};
    }
  }

  LaunchConfig const& config() const { return launcher_.config(); }
  auto& first_output() { return nth<0>(channels_).output; }

  void run_part(Policy const& policy) {
    most_ = resolve(policy);
    run_items(false);
    resolved_.reset();
  }

  // A round whose kernel is make_kernel(stage, round). Waits, and `take_in` has to follow.
  template <class MakeKernel>
  Control run_own_round(int64_t teams, MakeKernel const& make_kernel) {
    launcher_.launch_own(
        teams, [&](auto const& stage) { return make_kernel(stage, make_round({}, false, false)); });
    return read_report();
  }

  // False if an output has lost values.
  bool take_in(Control const& report, Progress const& progress) {
    bool whole = true;
    ((whole = nth<K>(channels_).output.take_in(report.outputs[K], progress) && whole), ...);
    return whole;
  }

 private:
  Extents resolve(Policy const& policy) {
    Resolved const& resolved = resolved_.emplace(label_, policy);
    return {resolved.most_items(), resolved.most_rows()};
  }

  // Half of a fixed overflow is for the items that are running when the other half is full. So the
  // items' bounds limit how many may run at once.
  int64_t most_running() {
    if (!Round::bounded || !fixed_) return absurd_size;
    int64_t items = most_.items;
    if constexpr (Round::shape_on_device) {
      items = read(exec_, &resolved_->items.extents().items, Space{});
      most_.items = min(most_.items, max(items, 1));  // A round reports the rows, even empty ones.
    }
    int64_t const bytes = (nth<K>(channels_).bound_bytes(resolved_->items, items) + ...);
    return bytes == 0 ? absurd_size : max(overflow_budget<Exec>() / 2 / bytes, 1);
  }

  LaunchConfig configure() const {
    LaunchConfig config = launcher_.config();
    if constexpr (overflows > 0) {
      config.overflow_is_fixed = fixed_;
      config.may_restart = fixed_ && Round::repeatable;
      int64_t const for_items = saturating_product(most_.items, item_overflow_bytes);
      config.overflow_bytes = overflow_budget<Exec>() / overflows;
      if (!fixed_) {
        config.overflow_bytes = min(config.overflow_bytes, max(for_items, small_overflow_bytes));
      }
    }
    return config;
  }

  // Runs every item once. False if an output has lost values.
  bool run_items(bool rerun) {
    int64_t const sample = tile_items(OutputTuning<Exec>::sample_items, 1);
    bool const samples =
        is_gpu<Exec> && most_.items / 2 > sample &&
        ((nth<K>(channels_).waits() && nth<K>(channels_).output.needs_a_sample()) || ...);
    if (!samples) return run_window({}, rerun);
    bool const whole = run_window({0, sample}, rerun);
    return has_items_left_ ? run_window({sample}, rerun) : whole;
  }

  // Each round runs at least one item, so this ends.
  bool run_window(Window const& window, bool rerun) {
    for (bool resuming = false;; resuming = true) {
      launcher_.launch(make_round(window, resuming, rerun),
                       &counters_.data()->value + control_words);
      if (!waits()) return true;
      Control const report = read_report();
      Extents const extents = Round::shape_on_device ? report_.data()->extents : most_;
      int64_t const in_window = launcher_.items_left(*report_.data(), extents.items);
      int64_t const left = in_window + max(extents.items - window.last, 0);
      has_items_left_ = left > 0;
      double const share_left =
          static_cast<double>(left) / static_cast<double>(max(extents.items, 1));
      bool const whole = take_in(
          report,
          {extents.rows, 1 - share_left, has_items_left_ || has_parts_, report.round.stopped != 0});
      if (in_window == 0) return whole;
    }
  }

  bool waits() const { return (nth<K>(channels_).waits() || ...); }

  Round make_round(Window const& window, bool resuming, bool rerun) {
    auto* const control = reinterpret_cast<Control*>(counters_.data());
    return {{control, report_.data(), most_.items, window, resuming, rerun},
            {{nth<K>(channels_).for_round(K, &control->outputs[K])}...},
            resolved_ ? resolved_->items : typename Round::PolicyItems{},
            functor_};
  }

  Control read_report() const {
    wait_for_result(exec_);
    Control const report = report_.data()->control;
    if (report.round.violation.happened != 0) {
      fail_with_violation(label_, resolved_->name(report.round.violation.item), report.round,
                          outputs);
    }
    return report;
  }

  std::string const& label_;
  Exec exec_;
  std::optional<Resolved> resolved_;
  bool has_parts_;
  Extents most_;
  Functor const& functor_;
  Tuple<Host<Requests>...> channels_;
  bool fixed_;  // whether the overflows are fixed
  Launcher launcher_;
  Block<Space, RestingZero> counters_;  // the control block, then the launcher's counters
  Temporary<RoundReport<outputs>, PinnedSpace<Exec>> report_;
  bool has_items_left_ = false;
};

}  // namespace Bellows::Impl

#endif
