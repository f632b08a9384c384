// parallel_emit over a RangePolicy or an MDRangePolicy: resident warps take tiles by ticket.
#ifndef BELLOWS_IMPL_EMIT_RANGE_HPP
#define BELLOWS_IMPL_EMIT_RANGE_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>
#include <impl/primitives/Bellows_TileScheduler.hpp>

namespace Bellows::Impl {

// What the host learns of a launch. The last team to finish writes it to the host's memory, which
// takes a quarter of the time of a further launch.
struct Report {
  Ledger ledger;
  Draws draws;
};

template <class Exec, class Job, class Sink, int Batch>
struct RangeEmitKernel {
  using Writer = typename Sink::Writer;
  static constexpr int lanes = warp_lanes<Exec>;

  Job job;
  Sink sink;
  Round round;
  TileScheduler<Exec> tickets;
  Cursor* cursors;
  int64_t* arrivals;
  Report* report;
  bool batched;  // No item needs a loan.

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    Writer writer(sink);
    writer.stage(team, warp, scratch);
    Cursor cursor = round.resuming ? cursors[warp.in_league] : tickets.deal(warp);
    while (cursor.begin < cursor.end || tickets.draw(team, warp, cursor)) {
      if (run_tile(warp, writer, scratch, cursor)) continue;
      if (warp.leads()) round.stop();
      tickets.close(warp);
      break;
    }
    warp.sync();
    if (warp.leads()) {
      cursors[warp.in_league] = cursor;
      if (cursor.begin < cursor.end)
        fetch_add(&round.progress()->postponed, cursor.end - cursor.begin);
    }
    writer.unstage(team, warp);
    writer.finish();
    team.team_barrier();
    if (warp.in_team == 0 && warp.arrives_last(arrivals, team.league_size())) conclude(warp);
  }

  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp) const {
    warp.copy_out(round.ledger, 1, &report->ledger, 0);
    tickets.collect(warp, report->draws);
    BELLOWS_IMPL_NO_UNROLL
    for (int k = warp.lane; k < count_words; k += lanes) counts_of(round.spare_ledger)[k] = 0;
  }

  // Advances the cursor. False if the warp has to stop.
  KOKKOS_FORCEINLINE_FUNCTION bool run_tile(Warp<Exec> const& warp, Writer& writer,
                                            Scratch<Exec>& scratch, Cursor& cursor) const {
    if constexpr (Batch > 1) {
      while (batched && cursor.end - cursor.begin >= Batch * lanes) {
        Tally tasks[Batch];
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < Batch; ++b) tasks[b] = fresh_task(cursor.begin + warp.lane + b * lanes);
        cursor.begin += Batch * lanes;
        if (!run_step(warp, writer, scratch, tasks, true, false)) return false;
      }
    }
    while (cursor.begin < cursor.end) {
      bool const retry = Job::repeatable && round.retry;
      int count = static_cast<int>(min(cursor.end - cursor.begin, lanes));
      Tally task[1] = {};
      if (warp.lane < count) {
        int64_t const at = cursor.begin + warp.lane;
        task[0] = retry ? round.refusals[at] : fresh_task(at);
      }
      int64_t loan = 0;
      if (warp.any(task[0].missing() > round.quota) && !admit(warp, task[0], count, loan)) {
        return false;
      }
      cursor.begin += count;
      if (!run_step(warp, writer, scratch, task, warp.lane < count, retry)) return false;
      if (loan > 0) {
        order_memory();
        warp.sync();
        if (warp.leads()) round.repay(loan);
      }
    }
    return true;
  }

  // A task is a tally in advance: what the item has delivered, and what it may emit in all.
  KOKKOS_FUNCTION Tally fresh_task(int64_t item) const { return {item, 0, job.bound_of(item)}; }

  // Cuts the step to the first lanes whose bounds the pool covers, and borrows their sum.
  KOKKOS_FUNCTION bool admit(Warp<Exec> const& warp, Tally const& task, int& count,
                             int64_t& loan) const {
    int64_t const through = warp.inclusive_sum(clamp(task.missing(), 0, absurd_size));
    count = static_cast<int>(clamp(warp.count(warp.ballot(through <= round.pool)), 1, count));
    loan = warp.from_lane(count - 1, through);
    return warp.once([&] { return round.borrow(loan, sink); });
  }

  // Runs each lane's tasks. False if the warp has to stop.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION bool run_step(Warp<Exec> const& warp, Writer& writer,
                                            Scratch<Exec>& scratch, Tally const (&tasks)[N],
                                            bool active, bool retry) const {
    typename Writer::Item items[N] = {};
    if (active) {
      Tally tallies[N];
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        items[b] = writer.open(tasks[b].item, tasks[b].delivered);
        typename Writer::Emit emit(writer, items[b], tasks[b].delivered, Job::repeatable && !retry);
        job.run(job.point(tasks[b].item), scratch, emit);
        tallies[b] = Tally::of(tasks[b].item, emit);
        writer.close(items[b], tallies[b].emitted);
        // Later, a CPU would have to predict once more whether the item emitted.
        if constexpr (lanes == 1) judge(writer, tallies[b], tasks[b].emitted, retry);
      }
      if constexpr (lanes > 1) {
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < N; ++b) judge(writer, tallies[b], tasks[b].emitted, retry);
      }
    }
    writer.end_step(warp, items);
    return !warp.any(writer.full);
  }

  KOKKOS_FUNCTION void judge(Writer& writer, Tally const& tally, int64_t expected,
                             bool retry) const {
    if (Job::constant_bound && tally.emitted == 0) return;  // Spares most items the comparison.
    if (Job::repeatable && !retry) {
      if (tally.missing() > 0) round.report_refusal(tally, 1);
    } else if (retry ? tally.emitted != expected : tally.emitted > expected) {
      round.report_breach(tally.item, tally.emitted, expected);
      writer.full = true;
    }
  }
};

// Launches the rounds of one call.
template <class Exec, class Fill, class Job>
class RangeLauncher {
  using Space = typename Exec::memory_space;
  static constexpr int lanes = warp_lanes<Exec>;
  // Items with bounds of their own are admitted one to a lane.
  static constexpr int batch = Job::repeatable || Job::constant_bound ? Fill::batch : 1;

 public:
  template <class Policy>
  RangeLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                Job const& job, int64_t budget)
      : label_(label), exec_(policy.space()), job_(job) {
    int const team_size = range_team_size<Exec>(label, Access::state(plan), Fill::team_size);
    int64_t const most = overrides().teams.value_or(
        ceil_div(resident_teams(exec_, team_size) * Fill::thread_percent, 100));
    most_warps_ = most * (team_size / lanes);
    quota_ = budget / 2 / (most_warps_ * lanes);
    int64_t threads = job.box.size;
    if constexpr (Job::constant_bound) {
      batched_ = job.bound <= quota_ / batch;
      if (job.bound > quota_) quota_ = 0;
      // Threads that would only wait for a loan would slow down those that have one.
      if (job.bound > budget / lanes) threads = min(threads, team_size);
    }
    if (batched_) threads = ceil_div(threads, batch);
    workforce_ = {job.box.size, true, team_size, min(ceil_div(threads, team_size), most), most};
    cursors_ = {exec_, label + "::cursors", 2 * most_warps_};
    counters_ =
        take_counters<Space>(exec_, "Bellows::tickets", 1 + TileScheduler<Exec>::counter_words);
    report_ = {exec_, "Bellows::report"};
  }

  Workforce const& workforce() const { return workforce_; }
  int64_t quota() const { return quota_; }
  // A warp stops after the step in which an item was refused.
  int64_t most_refusals() const { return most_warps_ * lanes * batch; }

  // Waits.
  template <class Sink>
  Outcome run(Round const& round, Sink const& sink, ScratchPlan const& plan) {
    bool const batched = batched_ && !round.retry;
    int64_t const warps = workforce_.teams * (workforce_.team_size / lanes);
    Draws& draws = round.retry ? retry_draws_ : draws_;
    if (!round.resuming) draws = {};
    int64_t* const arrivals = &counters_.data()->value;
    TileScheduler<Exec> const tickets({round.items, warps, batched ? batch : 1}, workforce_.teams,
                                      warps, arrivals + 1, draws);
    Cursor* const cursors = cursors_.data() + (round.retry ? most_warps_ : 0);
    Bellows::parallel_for(
        label_, Teams<Exec>(exec_, static_cast<int>(workforce_.teams), workforce_.team_size), plan,
        RangeEmitKernel<Exec, Job, Sink, batch>{job_, sink, round, tickets, cursors, arrivals,
                                                report_.data(), batched});
    wait_for_result(exec_);
    draws = tickets.total(report_.data()->draws);
    return {report_.data()->ledger, tickets.untaken(draws)};
  }

 private:
  std::string const& label_;
  Exec exec_;
  Job const& job_;
  Workforce workforce_;
  int64_t most_warps_;
  int64_t quota_;
  bool batched_ = true;
  Draws draws_{};
  Draws retry_draws_{};
  Temporary<Cursor*, Space> cursors_;
  Block<Space, RestingZero> counters_;  // of the teams that have finished, then of the queues
  Temporary<Report, PinnedSpace<Exec>> report_;
};

}  // namespace Bellows::Impl

#endif
