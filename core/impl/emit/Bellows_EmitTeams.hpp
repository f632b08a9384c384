// parallel_emit over a TeamPolicy. Every round launches the user's whole league, and a team whose
// item is not due leaves at once.
#ifndef BELLOWS_IMPL_EMIT_TEAMS_HPP
#define BELLOWS_IMPL_EMIT_TEAMS_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

// What the threads of a team share about its item.
template <int Outputs>
struct TeamBoard {
  Task<Outputs> task;
  Task<Outputs> done;  // the sum over the threads
  int64_t records;     // where the item's refusal is: its own record, then one for each caller
  int admitted;
  int full;
};

template <class Round>
struct TeamEmitKernel {
  using Exec = typename Round::Exec;
  using Task = typename Round::Task;
  using Writers = typename Round::Writers;
  using Board = TeamBoard<Round::outputs>;

  // An item's state. From `refused` on, it also says where the refusal's records are.
  enum : int { pending, finished, refused };

  int* states;
  TeamSlot<Board> board_slot;
  Round round;

  template <class Tag>
  KOKKOS_FUNCTION void operator()(Tag const& /*tag*/, Member<Exec> const& team,
                                  Scratch<Exec>& scratch) const {
    (*this)(team, scratch);
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Board& board = *scratch[board_slot].data();
    Caller const caller(team);
    if (caller.rank == 0) admit(team.league_rank(), board);
    team.team_barrier();
    if (board.admitted == 0) return;

    Writers writers(round);
    Task const done = run(team, scratch, writers, board, caller);
    team.team_barrier();
    bool const was_refused = round.was_refused(board.done);
    if (caller.rank == 0) conclude(writers, board, was_refused, caller);
    if (was_refused) {
      team.team_barrier();
      round.setup.refusals[board.records + 1 + caller.rank] = done;
    }
  }

  KOKKOS_FUNCTION void admit(int64_t item, Board& board) const {
    if (item == 0) round.begin();
    board = {};
    int const state = states[item];
    if (round.is_rerun() ? state < refused : state != pending) return;
    board.records = state - refused;
    board.task =
        round.is_rerun() ? round.setup.refusals[board.records] : round.fresh_task(item, {{item}});
    board.done.item = item;
    board.admitted = !round.counters().has_stopped() && round.reserve(beyond_quotas(board.task));
    if (board.admitted == 0) fetch_add(&round.counters().postponed, 1);
  }

  KOKKOS_FUNCTION typename Round::Reservation beyond_quotas(Task const& task) const {
    typename Round::Reservation wanted{};
    round.for_each_channel([&](auto const& channel, std::size_t k) {
      int64_t const bound = task.tallies[k].missing;
      if (bound > channel.allowance.quota) wanted.values[k] = bound;
    });
    return wanted;
  }

  KOKKOS_FORCEINLINE_FUNCTION Task run(Member<Exec> const& team, Scratch<Exec>& scratch,
                                       Writers& writers, Board& board, Caller const& caller) const {
    bool const rerun = round.is_rerun();
    Task const own = rerun ? round.setup.refusals[board.records + 1 + caller.rank]
                           : Task{team.league_rank(), {}};
    typename Writers::template Items<1> items{};
    Task const done = writers.run(team, scratch, own, items, 0, rerun, caller.rank == 0);
    writers.finish();
    if (rerun) {
      writers.judge(done, own, true);
    } else {
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < Round::outputs; ++k) {
        Tally& sum = board.done.tallies[k];
        if (done.tallies[k].emitted > 0) fetch_add(&sum.emitted, done.tallies[k].emitted);
        if (Round::repeatable && done.tallies[k].missing > 0) {
          fetch_add(&sum.missing, done.tallies[k].missing);
        }
      }
    }
    if (writers.full()) fetch_add(&board.full, 1);
    return done;
  }

  KOKKOS_FUNCTION void conclude(Writers& writers, Board& board, bool was_refused,
                                Caller const& caller) const {
    int& state = states[board.task.item];
    state = finished;
    if (was_refused) {
      board.records = round.report_refusal(board.done, 1 + caller.count);
      state = refused + static_cast<int>(board.records);
    }
    if (!round.is_rerun()) writers.judge(board.done, board.task, false);
    if (board.full != 0) round.counters().stop();
    order_memory();  // The team that takes this one's place sees the stop.
    if (board.full == 0) round.release(beyond_quotas(board.task));
  }
};

// Launches the rounds of one call.
template <class Policy, class Round, class... Channels>
class TeamLauncher {
  using Exec = typename Policy::execution_space;

 public:
  static constexpr int64_t counter_words = 0;
  static constexpr bool staged = false;  // So its workers are teams, not threads.

  TeamLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
               Extents const& most, OverflowBudget const& /*budget*/)
      : label_(label), policy_(policy), plan_(plan) {
    config_.items = most.items;
    config_.rows = most.rows;
    config_.most_threads = policy.space().concurrency();
  }

  LaunchConfig const& config() const { return config_; }
  int64_t workers() const { return resident_teams(policy_.space(), policy_.team_size()); }
  // No team starts after a refused one has left, so all the refused were resident together.
  int64_t most_refusals() const { return 2 * config_.most_threads; }

  void prepare(StageLayout& /*stage*/) {
    board_ = library_slot<TeamBoard<Round::outputs>>(plan_);
    states_ = {policy_.space(), label_ + "::states", zeroed, config_.items};
  }

  void launch(Round const& round, int64_t* /*counters*/) const {
    Bellows::parallel_for(label_, policy_, plan_,
                          TeamEmitKernel<Round>{states_.data(), board_, round});
    conclude_round(policy_.space(), round);  // The user's teams may be smaller than a warp.
  }

  int64_t items_left(RoundReport<Round::outputs> const& report, int64_t /*items*/) const {
    return report.control.round.postponed;
  }

 private:
  std::string const& label_;
  Policy const& policy_;
  ScratchPlan plan_;  // the user's slots, then the board
  LaunchConfig config_;
  TeamSlot<TeamBoard<Round::outputs>> board_;
  Temporary<int*, typename Exec::memory_space> states_;
};

}  // namespace Bellows::Impl

#endif
