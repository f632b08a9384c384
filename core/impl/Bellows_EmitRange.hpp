// parallel_emit over a RangePolicy or an MDRangePolicy: resident warps take tiles by ticket.
#ifndef BELLOWS_IMPL_EMIT_RANGE_HPP
#define BELLOWS_IMPL_EMIT_RANGE_HPP

#include <Bellows_Parallel.hpp>
#include <impl/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

// The rest of a warp's tile, which it keeps from one round to the next.
struct Cursor {
  int64_t begin;
  int64_t end;
};

// The order of the tiles. Successive runs of tickets go round the strata of the range. If tiles are
// so short that drawing them would be the bottleneck, each warp is dealt its first.
template <class Exec>
class Tickets {
  static constexpr int run = Tuning<Exec>::emit_run;

 public:
  Tickets(int64_t items, int64_t warps, int64_t step) : items_(items) {
    int64_t const steps = items / (warps * Tuning<Exec>::emit_tiles_per_warp * warp_lanes<Exec>);
    bool const batched = step > warp_lanes<Exec>;
    int64_t const least =
        batched ? clamp(items / (2 * warps), step, Tuning<Exec>::emit_short_tile) : step;
    tile_ = tile_items(clamp(steps * step, least, Tuning<Exec>::emit_tile), step);
    int64_t const runs = ceil_div(items, tile_ * run);
    strata_bits_ = bit_width(clamp(runs / 4, 1, Tuning<Exec>::emit_strata)) - 1;
    runs_per_stratum_ = ceil_div(runs, int64_t{1} << strata_bits_);
    count_ = strata_bits_ == 0 ? ceil_div(items, tile_) : runs_per_stratum_ * run << strata_bits_;
    dealt_ = tile_ <= round_up(least, step) ? min(warps, count_) : 0;
  }

  KOKKOS_FUNCTION int64_t count() const { return count_; }
  KOKKOS_FUNCTION int64_t dealt() const { return dealt_; }

  // About how many items the tickets that nobody drew stand for: zero only if there are none.
  int64_t untaken(int64_t drawn) const {
    return max(count_ - dealt_ - drawn, 0) * max(items_ / count_, 1);
  }

  // Empty for the tickets that pad the strata to one length.
  KOKKOS_FUNCTION Cursor tile(int64_t ticket) const {
    constexpr int64_t golden = 39;  // odd, and near 64 over the golden ratio
    int64_t const turn = ticket / run;
    int64_t const stratum = turn * golden & ((int64_t{1} << strata_bits_) - 1);
    int64_t const index =
        (stratum * runs_per_stratum_ + (turn >> strata_bits_)) * run + ticket % run;
    return {min(index * tile_, items_), min((index + 1) * tile_, items_)};
  }

 private:
  int64_t items_;
  int64_t tile_;
  int64_t runs_per_stratum_;
  int64_t count_;
  int64_t dealt_;
  int strata_bits_;
};

template <class Exec, class Job, class Sink, int Batch>
struct RangeEmitKernel {
  using Writer = typename Sink::Writer;
  static constexpr int lanes = warp_lanes<Exec>;

  Job job;
  Sink sink;
  Round round;
  Tickets<Exec> tickets;
  Cursor* cursors;
  bool batched;  // No item needs a loan.

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    Writer writer(sink);
    writer.stage(team, warp, scratch);
    Cursor cursor{0, 0};
    if (round.resuming) {
      cursor = cursors[warp.in_league];
    } else if (warp.in_league < tickets.dealt()) {
      cursor = tickets.tile(warp.in_league);
    }
    while (next_tile(warp, cursor)) {
      if (run_tile(warp, writer, scratch, cursor)) continue;
      if (warp.leads()) round.stop();
      break;
    }
    warp.sync();
    if (warp.leads()) {
      cursors[warp.in_league] = cursor;
      if (cursor.begin < cursor.end)
        fetch_add(&round.progress->postponed, cursor.end - cursor.begin);
    }
    writer.unstage(team, warp);
    writer.finish();
  }

  // Draws a tile if the cursor is spent. False if there is none, or the round has stopped.
  KOKKOS_FUNCTION bool next_tile(Warp<Exec> const& warp, Cursor& cursor) const {
    bool const spent = cursor.begin == cursor.end;
    if (spent && tickets.dealt() == tickets.count()) return false;
    bool const stopped = warp.leads() && round.stopped();  // under way together with the draw
    if (spent) {
      int64_t const ticket = tickets.dealt() + warp.draw(&round.progress->tickets, 1);
      if (ticket >= tickets.count()) return false;
      cursor = tickets.tile(ticket);
    }
    return !warp.any(stopped);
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
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) judge(writer, tallies[b], tasks[b].emitted, retry);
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
    int64_t threads = job.grid.size;
    if constexpr (Job::constant_bound) {
      batched_ = job.bound <= quota_ / batch;
      if (job.bound > quota_) quota_ = 0;
      // Threads that would only wait for a loan would slow down those that have one.
      if (job.bound > budget / lanes) threads = min(threads, team_size);
    }
    if (batched_) threads = ceil_div(threads, batch);
    workforce_ = {job.grid.size, true, team_size, min(ceil_div(threads, team_size), most), most};
    cursors_ = {exec_, label + "::cursors", 2 * most_warps_};
  }

  Workforce const& workforce() const { return workforce_; }
  int64_t quota() const { return quota_; }
  // A warp stops after the step in which an item was refused.
  int64_t most_refusals() const { return most_warps_ * lanes * batch; }

  int64_t untaken(Round const& round, int64_t drawn) const { return tickets(round).untaken(drawn); }

  template <class Sink>
  void launch(Round const& round, Sink const& sink, ScratchPlan const& plan) const {
    Cursor* const cursors = cursors_.data() + (round.retry ? most_warps_ : 0);
    Bellows::parallel_for(
        label_, Teams<Exec>(exec_, static_cast<int>(workforce_.teams), workforce_.team_size), plan,
        RangeEmitKernel<Exec, Job, Sink, batch>{job_, sink, round, tickets(round), cursors,
                                                batched(round)});
  }

 private:
  bool batched(Round const& round) const { return batched_ && !round.retry; }

  Tickets<Exec> tickets(Round const& round) const {
    return {round.items, workforce_.teams * (workforce_.team_size / lanes),
            batched(round) ? batch * lanes : lanes};
  }

  std::string const& label_;
  Exec exec_;
  Job const& job_;
  Workforce workforce_;
  int64_t most_warps_;
  int64_t quota_;
  bool batched_ = true;
  Temporary<Cursor*, Space> cursors_;
};

}  // namespace Bellows::Impl

#endif
