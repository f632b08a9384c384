// parallel_emit over a TeamPolicy. Every round launches the user's whole league, and a team whose
// item is not due leaves at once.
#ifndef BELLOWS_IMPL_EMIT_TEAMS_HPP
#define BELLOWS_IMPL_EMIT_TEAMS_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

// What the threads of a team share about its item.
struct TeamBoard {
  int64_t admitted;
  int64_t bound;
  int64_t emitted;
  int64_t delivered;
  int64_t full;
  int64_t records;  // where the item's refusal is: its tally, then that of each caller
};

template <class Exec, class Job, class Sink>
struct TeamEmitKernel {
  // An item's state. From `refused` on, it also says where the refusal's records are.
  enum : int { pending, done, refused };

  Job job;
  Sink sink;
  Round round;
  int* states;
  TeamSlot<TeamBoard> board_slot;

  template <class Tag>
  KOKKOS_FUNCTION void operator()(Tag const& /*tag*/, Member<Exec> const& team,
                                  Scratch<Exec>& scratch) const {
    (*this)(team, scratch);
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    TeamBoard& board = *scratch[board_slot].data();
    Caller const caller(team);
    int64_t const item = team.league_rank();
    if (caller.rank == 0) board = admit(item);
    team.team_barrier();
    if (board.admitted == 0) return;

    Tally const tally = run(team, scratch, board, caller);
    team.team_barrier();
    bool const was_refused = Job::repeatable && board.delivered < board.emitted;
    if (caller.rank == 0) conclude(item, board, was_refused, caller);
    if (was_refused) {
      team.team_barrier();
      round.refusals[board.records + 1 + caller.rank] = tally;
    }
  }

  KOKKOS_FUNCTION TeamBoard admit(int64_t item) const {
    int const state = states[item];
    if (round.retry ? state < refused : state != pending) return {};
    int64_t const records = state - refused;
    int64_t const bound = round.retry ? round.refusals[records].missing() : job.bound_of(item);
    bool const admitted = !round.stopped() && (bound <= 0 || round.borrow(bound, sink));
    if (!admitted) fetch_add(&round.progress()->postponed, 1);
    return {admitted, bound, 0, 0, 0, records};
  }

  KOKKOS_FUNCTION Tally run(Member<Exec> const& team, Scratch<Exec>& scratch, TeamBoard& board,
                            Caller const& caller) const {
    using Writer = typename Sink::Writer;
    bool const retry = Job::repeatable && round.retry;
    bool const may_refuse = Job::repeatable && !retry;
    Tally const before =
        retry ? round.refusals[board.records + 1 + caller.rank] : Tally{team.league_rank(), 0, 0};

    Writer writer(sink);
    auto state = writer.open(before.item, before.delivered);
    typename Writer::Emit emit(writer, state, before.delivered, may_refuse);
    job.run(team, scratch, emit);
    writer.finish();

    Tally const tally = Tally::of(before.item, emit);
    if (retry && tally.emitted != before.emitted) {
      round.report_breach(tally.item, tally.emitted, before.emitted);
    }
    if (!retry && tally.emitted > 0) fetch_add(&board.emitted, tally.emitted);
    if (may_refuse && tally.delivered > 0) fetch_add(&board.delivered, tally.delivered);
    if (writer.full) fetch_add(&board.full, 1);
    return tally;
  }

  KOKKOS_FUNCTION void conclude(int64_t item, TeamBoard& board, bool was_refused,
                                Caller const& caller) const {
    states[item] = done;
    if (was_refused) {
      board.records =
          round.report_refusal({item, board.delivered, board.emitted}, 1 + caller.count);
      states[item] = refused + static_cast<int>(board.records);
    } else if (!Job::repeatable && board.emitted > board.bound) {
      round.report_breach(item, board.emitted, board.bound);
    }
    if (board.full != 0) round.stop();
    order_memory();  // The team that takes this one's place sees the stop.
    if (board.full == 0 && board.bound > 0) round.repay(board.bound);
  }
};

// Launches the rounds of one call.
template <class Policy, class Space, class Job>
class TeamLauncher {
  using Exec = typename Policy::execution_space;

 public:
  TeamLauncher(std::string const& label, Policy const& policy, ScratchPlan& plan, Job const& job,
               int64_t /*budget*/)
      : label_(label),
        policy_(policy),
        job_(job),
        board_(plan.per_team<TeamBoard>()),
        states_(policy.space(), label + "::states", zeroed, policy.league_size()) {}

  Workforce workforce() const { return {policy_.league_size()}; }
  int64_t quota() const { return 0; }
  // No team starts after a refused one has left, so all the refused were resident together.
  int64_t most_refusals() const { return 2 * int64_t{policy_.space().concurrency()}; }

  // Waits.
  template <class Sink>
  Outcome run(Round const& round, Sink const& sink, ScratchPlan const& plan) const {
    Bellows::parallel_for(
        label_, policy_, plan,
        TeamEmitKernel<Exec, Job, Sink>{job_, sink, round, states_.data(), board_});
    return {read(policy_.space(), round.ledger, Space{}), 0};
  }

 private:
  std::string const& label_;
  Policy const& policy_;
  Job const& job_;
  TeamSlot<TeamBoard> board_;
  Temporary<int*, typename Exec::memory_space> states_;
};

}  // namespace Bellows::Impl

#endif
