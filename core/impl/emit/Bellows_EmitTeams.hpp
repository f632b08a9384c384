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
  Task<Outputs> done;       // the sum over the threads
  int64_t records;          // where the item's refusal is: its own record, then one for each caller
  int holders[Outputs];     // threads that hold a value for the output
  int64_t places[Outputs];  // where the first of those values goes
  int admitted;
  int full;
};

template <class Round>
struct TeamEmitKernel {
  using Exec = typename Round::Exec;
  using Task = typename Round::Task;
  using Writers = typename Round::Writers;
  using Board = TeamBoard<Round::outputs>;
  // Unlike the library's own, a user's team may have several threads on a host.
  static constexpr Scope scope = is_gpu<Exec> ? Scope::team : Scope::device;

  // An item's state, which the first round sets. From `refused` on, it also says where the
  // refusal's records are.
  enum : int { pending, finished, refused };

  int* states;
  TeamSlot<Board> board_slot;
  Round round;

  // What a thread works with.
  struct Worker {
    Writers writers;
    typename Writers::template Items<1> items;
    int turns[Round::outputs];  // among the holders
  };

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

    Worker me{Writers(round), {}, {}};
    Task const done = run(team, scratch, me, board, caller);
    team.team_barrier();
    bool const was_refused = round.was_refused(board.done);
    if (caller.rank == 0) conclude(me, board, was_refused, caller);
    // No thread of a full team makes way for another team before the round has stopped.
    if (!was_refused && !has_holders(board) && board.full == 0) return;
    team.team_barrier();
    if (was_refused) round.setup.refusals[board.records + 1 + caller.rank] = done;
    me.writers.for_each(me.items, [&](auto const& writer, auto const& item, std::size_t k) {
      if (writer.holds(item)) writer.place(item, board.places[k] + me.turns[k]);
    });
  }

  KOKKOS_FUNCTION void admit(int64_t item, Board& board) const {
    if (item == 0) round.begin();
    board = {};
    bool const first_round = !round.is_rerun() && !(Round::may_resume && round.setup.resuming);
    int const state = first_round ? int{pending} : states[item];
    if (round.is_rerun() ? state < refused : state != pending) return;
    board.records = state - refused;
    board.task =
        round.is_rerun() ? round.setup.refusals[board.records] : round.fresh_task(item, {{item}});
    board.done.item = item;
    board.admitted = !Round::may_resume ||
                     (!round.counters().has_stopped() && round.reserve(beyond_quotas(board.task)));
    if (board.admitted != 0) return;
    states[item] = state;
    fetch_add(&round.counters().postponed, 1);
  }

  KOKKOS_FUNCTION static bool has_holders(Board const& board) {
    bool any = false;
    for (int const holders : board.holders) any |= holders > 0;
    return any;
  }

  KOKKOS_FUNCTION typename Round::Reservation beyond_quotas(Task const& task) const {
    typename Round::Reservation wanted{};
    round.for_each_channel([&](auto const& channel, std::size_t k) {
      int64_t const bound = task.tallies[k].missing;
      if (bound > channel.allowance.quota) wanted.values[k] = bound;
    });
    return wanted;
  }

  KOKKOS_FORCEINLINE_FUNCTION Task run(Member<Exec> const& team, Scratch<Exec>& scratch, Worker& me,
                                       Board& board, Caller const& caller) const {
    bool const rerun = round.is_rerun();
    Task const own = rerun ? round.setup.refusals[board.records + 1 + caller.rank]
                           : Task{team.league_rank(), {}};
    Task const done = me.writers.run(team, scratch, own, me.items, 0, rerun, caller.rank == 0);
    me.writers.finish();
    if (rerun) me.writers.judge(done, own, true);
    me.writers.for_each(me.items, [&](auto const& writer, auto const& item, std::size_t k) {
      if (writer.holds(item)) me.turns[k] = fetch_add<scope>(&board.holders[k], 1);
      if (rerun) return;
      Tally const& tally = done.tallies[k];
      Tally& sum = board.done.tallies[k];
      if (tally.emitted > 0) add<scope>(&sum.emitted, tally.emitted);
      if (Round::repeatable && tally.missing > 0) add<scope>(&sum.missing, tally.missing);
    });
    if (me.writers.full()) fetch_add<scope>(&board.full, 1);
    return done;
  }

  KOKKOS_FORCEINLINE_FUNCTION void conclude(Worker& me, Board& board,
                                            [[maybe_unused]] bool was_refused,
                                            [[maybe_unused]] Caller const& caller) const {
    me.writers.for_each(me.items, [&](auto& writer, auto const& /*item*/, std::size_t k) {
      if (board.holders[k] > 0) board.places[k] = writer.draw(board.holders[k]);
    });
    me.writers.check_promises();
    if constexpr (Round::may_resume) {
      int state = finished;
      if (was_refused) {
        board.records = round.report_refusal(board.done, 1 + caller.count);
        state = refused + static_cast<int>(board.records);
      }
      states[board.task.item] = state;
      if (!round.is_rerun()) me.writers.judge(board.done, board.task, false);
      leave(board.full != 0 || me.writers.full(), beyond_quotas(board.task));
    }
  }

  // A fence takes as long as a cheap item, so only a team that has news for others makes one.
  KOKKOS_FUNCTION void leave(bool full, typename Round::Reservation const& held) const {
    if (full) {
      round.counters().stop();
      order_memory();  // The team that takes this one's place sees it.
    } else if (held.any()) {
      order_memory();
      round.release(held);
    }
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
    if (Round::may_resume) states_ = {policy_.space(), label_ + "::states", config_.items};
  }

  void launch(Round const& round, int64_t* /*counters*/) const {
    Bellows::parallel_for(label_, policy_, plan_,
                          TeamEmitKernel<Round>{states_.data(), board_, round});
    // The user's teams may be smaller than a warp.
    conclude_round(policy_.space(), label_, round);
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
