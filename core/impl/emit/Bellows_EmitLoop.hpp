// The growth loop that all containers share: launch, let the container grow, resume.
#ifndef BELLOWS_IMPL_EMIT_LOOP_HPP
#define BELLOWS_IMPL_EMIT_LOOP_HPP

#include <impl/emit/Bellows_EmitRange.hpp>
#include <impl/emit/Bellows_EmitTeams.hpp>

#include <utility>

namespace Bellows::Impl {

struct StartRound {
  int64_t size_limit;

  KOKKOS_FUNCTION void operator()(Ledger& ledger) const {
    ledger.size = min(ledger.size, size_limit);
    ledger.progress = {};
    ledger.progress.initial_size = ledger.size;
  }
};

template <class Policy, class State, class Job>
class EmitLoop {
  using Exec = typename Policy::execution_space;
  using Space = typename State::memory_space;
  using Fill = typename State::template Fill<Exec>;
  using Launcher = std::conditional_t<is_team_policy<Policy>, TeamLauncher<Policy, Space, Job>,
                                      RangeLauncher<Exec, Fill, Job>>;

 public:
  EmitLoop(std::string const& label, Policy const& policy, ScratchPlan const& plan, State& state,
           Job const& job)
      : label_(label),
        exec_(policy.space()),
        job_(job),
        state_(state),
        plan_(plan),
        budget_(overrides().overflow_budget.value_or(OutputTuning<Exec>::overflow_budget) / 2 /
                bytes_of<typename Fill::Record>),
        launcher_(label, policy, plan_, job, budget_),
        fill_(exec_, state, launcher_.workforce(), plan_) {
    if constexpr (Job::repeatable) {
      refusals_ = {exec_, label + "::refusals", launcher_.most_refusals()};
      fill_.cover(0);  // Only a retry has bounds.
    } else if constexpr (Job::constant_bound) {
      lend(job.bound);
    } else {
      lend(0);
    }
  }

  void run() {
    run_items(job_.box.size, false);
    fill_.finish();
  }

 private:
  // Makes the pool cover one item with this bound, and the usual share of the budget.
  void lend(int64_t bound) {
    int64_t const quotas = launcher_.quota() == 0 ? 0 : budget_ / 2;
    pool_ = clamp(bound, max(budget_ - quotas, 1), absurd_size);
    fill_.cover(pool_ + quotas);
  }

  // Each round uses up work or reports a bound that the next can cover, so this ends.
  void run_items(int64_t items, bool retry) {
    Ledger* const counters = state_.ledger.view.data();
    for (int64_t left = items, rounds = 0; left > 0; ++rounds) {
      state_.seen_size = {};
      if (!std::exchange(state_.just_cleared, false) || state_.lent) {
        update_ledger(exec_, counters, StartRound{fill_.size_limit()});
      }
      Round const round{counters, state_.spare.data(), refusals_.data(),
                        items,    launcher_.quota(),   pool_,
                        retry,    rounds > 0};
      auto const [ledger, untaken] = launcher_.run(round, fill_.sink(), plan_);
      if constexpr (!is_team_policy<Policy>) state_.spare_is_empty = true;
      Progress const& progress = ledger.progress;
      left = progress.postponed + untaken;

      if (!retry && rounds == 0) outlook_.initial_size = progress.initial_size;
      if (!retry) outlook_.done = 1 - static_cast<double>(left) / static_cast<double>(items);
      outlook_.missing = progress.missing;
      outlook_.more = outlook_.done < 1 || left > 0 || progress.refused > 0;
      if (progress.breach.happened != 0) abandon(ledger);
      fill_.grow(ledger, outlook_);
      if (progress.wanted > 0) lend(max(progress.wanted, pool_ + pool_ / 2));
      if (progress.refused > 0 && pool_ == 0) lend(0);
      if (progress.refused > 0) run_items(progress.refused, true);
    }
  }

  [[noreturn]] void abandon(Ledger const& ledger) {
    fill_.abandon(ledger);
    Breach const& breach = ledger.progress.breach;
    std::string const item = job_.box.name(breach.item);
    if (Job::repeatable) {
      fail(label_, "item ", item, " is not repeatable: it emitted ", breach.expected,
           " values, and ", breach.given, " when it ran again");
    }
    fail(label_, "item ", item, " emitted ", breach.given, " values under at_most(",
         breach.expected, ")");
  }

  std::string const& label_;
  Exec exec_;
  Job const& job_;
  State& state_;
  ScratchPlan plan_;  // the user's slots, then the library's
  int64_t budget_;    // in records, for quotas and loans
  Launcher launcher_;
  Fill fill_;
  Temporary<Tally*, Space> refusals_;
  int64_t pool_ = 0;
  Outlook outlook_{};
};

}  // namespace Bellows::Impl

#endif
