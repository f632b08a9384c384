// parallel_emit over a TeamPolicy. Every round launches the user's whole league, and a team whose
// item is not to run in this round leaves at once.
#ifndef BELLOWS_IMPL_EMIT_TEAMS_HPP
#define BELLOWS_IMPL_EMIT_TEAMS_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

template <class Round>
struct TeamEmitKernel {
  using Exec = typename Round::Exec;
  using Worker = typename Round::template Worker<Teammate<Exec>>;

  // What the threads of a team share about its item.
  struct Board {
    typename Round::Counts counts;
    bool due;
  };

  bool* postponed;       // for each item of the window; the first round sets them all
  int64_t most_running;  // teams, or 0 if their bounds set no limit
  TeamSlot<StageLayout::Unit*> stage;
  StageLayout::Array<Board> board_place;
  Round round;

  template <class Tag>
  KOKKOS_FUNCTION void operator()(Tag const& /*tag*/, Member<Exec> const& team,
                                  Scratch<Exec>& scratch) const {
    (*this)(team, scratch);
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    auto writers = round.make_writers();
    Teammate<Exec> const thread{team, scratch[stage].data(), Caller(team)};
    Worker me{round, thread, scratch, writers};
    Board& board = *board_place.in(me.thread.stage);
    bool const leads = me.thread.caller.rank == 0;
    int64_t const item = team.league_rank();
    if (leads) board = {{}, is_due(item)};
    me.start();
    team.team_barrier();
    if (!board.due) return;

    typename Round::template Items<1> items{};
    auto const counts = me.run(item, 0, items, 0, true, leads);
    for (int k = 0; Round::bounded && k < Round::outputs; ++k) {
      if (counts[k] > 0) add_in_team(&board.counts[k], counts[k]);
    }
    Step step{item, 1, 1, 0, 1};
    me.end_step(step, items);
    me.finish();
    if (me.must_stop()) {
      round.counters().stop();
      order_memory();  // The team that takes this one's place sees it.
    }
    if constexpr (Round::bounded) {
      team.team_barrier();
      if (!leads) return;
      me.check_bounds(item, board.counts);
      leave();
    }
  }

  KOKKOS_FUNCTION bool is_due([[maybe_unused]] int64_t item) const {
    if constexpr (Round::may_resume) {
      Window const& window = round.setup.window;
      if (item < window.first || item >= window.last) return false;
      if (round.setup.resuming && !postponed[item]) return false;
      enter();
      postponed[item] = round.counters().has_stopped();
      if (!postponed[item]) return true;
      fetch_add(&round.counters().postponed, 1);
      leave();
      return false;
    } else {
      return true;
    }
  }

  // Lets at most `most_running` teams in at once, in the order of their tickets. A team waits only
  // for teams that have entered, and those wait for nobody.
  KOKKOS_FUNCTION void enter() const {
    if (!Round::bounded || most_running == 0) return;
    int64_t const ticket = fetch_add(&round.counters().entered, 1);
    while (ticket - load_relaxed(&round.counters().left) >= most_running) pause();
    order_memory();
  }

  KOKKOS_FUNCTION void leave() const {
    if (Round::bounded && most_running > 0) increment_ordered(&round.counters().left);
  }
};

template <class Round>
struct ConcludeKernel {
  Round round;

  KOKKOS_FUNCTION void operator()(Member<typename Round::Exec> const& team) const {
    round.conclude(Warp<typename Round::Exec>(team));
  }
};

// Launches the rounds of one call.
template <class Policy, class Round, class... Outputs>
class TeamLauncher {
  using Exec = typename Policy::execution_space;
  using Kernel = TeamEmitKernel<Round>;

 public:
  static constexpr int64_t counter_words = 0;

  // No more than `most_running` teams are to run at once.
  TeamLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
               Extents const& most, int64_t most_running)
      : label_(label), policy_(policy), plan_(plan) {
    // On some of AMD's cards, Kokkos reports half of the threads that can run at once.
    int64_t const resident =
        min(2 * resident_teams(policy.space(), policy.team_size()), most.items);
    most_running_ = most_running < resident ? most_running : 0;
    config_.items = most.items;
    config_.rows = most.rows;
    config_.threads = policy.space().concurrency();
    config_.running_items = min(most_running, resident);
  }

  LaunchConfig const& config() const { return config_; }

  void prepare(StageLayout& stage) {
    board_ = stage.add<typename Kernel::Board>(1);
    stage_ = library_slot<StageLayout::Unit*>(plan_, stage.units());
    if (Round::may_resume) postponed_ = {policy_.space(), label_ + "::postponed", config_.items};
  }

  // The user's teams may be smaller than a warp, so a launch of its own concludes the round.
  void launch(Round const& round, int64_t* /*counters*/) const {
    Bellows::parallel_for(label_, policy_, plan_,
                          Kernel{postponed_.data(), most_running_, stage_, board_, round});
    if (!round.concludes()) return;
    Kokkos::parallel_for(label_ + "::report", Teams<Exec>(policy_.space(), 1, warp_lanes<Exec>),
                         ConcludeKernel<Round>{round});
  }

  int64_t items_left(RoundReport<Round::outputs> const& report, int64_t /*items*/) const {
    return report.control.round.postponed;
  }

 private:
  std::string const& label_;
  Policy const& policy_;
  ScratchPlan plan_;  // the user's slots, then the stage
  LaunchConfig config_;
  int64_t most_running_;
  TeamSlot<StageLayout::Unit*> stage_;
  StageLayout::Array<typename Kernel::Board> board_;
  Temporary<bool*, typename Exec::memory_space> postponed_;
};

}  // namespace Bellows::Impl

#endif
