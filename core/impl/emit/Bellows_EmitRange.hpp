// The kernel of parallel_emit over any policy but a TeamPolicy: resident warps take tiles by
// ticket.
#ifndef BELLOWS_IMPL_EMIT_RANGE_HPP
#define BELLOWS_IMPL_EMIT_RANGE_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>
#include <impl/primitives/Bellows_TileScheduler.hpp>

namespace Bellows::Impl {

// Where a warp stopped. That may be inside a batch, of which each lane has run its own number.
template <int Lanes>
struct Bookmark {
  Cursor cursor;
  std::uint8_t steps_ahead[Lanes];
};

// Where only the device knows the number of items, each team sets up the scheduler on its stage.
template <class Exec>
struct DeviceSchedule {
  Schedule schedule;
  StageLayout::Array<TileScheduler<Exec>> place;

  // Those of the launched teams that get items. The others leave at once.
  KOKKOS_FUNCTION int64_t teams_for(int64_t items, int64_t launched) const {
    int64_t const each = int64_t{schedule.batch} * schedule.team_warps * warp_lanes<Exec>;
    if (items >= launched * each) return launched;
    return max((static_cast<uint32_t>(items) + each - 1) / static_cast<uint32_t>(each), 1);
  }
};

template <class Round, int Batch>
struct RangeEmitKernel {
  using Exec = typename Round::Exec;
  using Task = typename Round::Task;
  using Writers = typename Round::Writers;
  using Reservation = typename Round::Reservation;
  static constexpr int lanes = warp_lanes<Exec>;

  std::conditional_t<Round::shape_on_device, DeviceSchedule<Exec>, TileScheduler<Exec>> sharing;
  Bookmark<lanes>* bookmarks;
  int64_t* arrivals;
  TeamSlot<StageLayout::Unit*> stage;
  int width;  // the lanes that run items
  bool batched;
  int column_run;
  Round round;

  // What a thread works with.
  struct Worker {
    Member<Exec> const& team;
    Scratch<Exec>& scratch;
    Warp<Exec> warp;
    Writers writers;
    Cursor cursor;
    int steps_ahead;
    bool batched;
  };

  BELLOWS_IMPL_INLINE_CALLEES
  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    if constexpr (Round::shape_on_device) {
      int64_t const items =
          round.is_rerun() ? round.setup.items : round.policy_items.extents().items;
      int64_t const teams = sharing.teams_for(items, team.league_size());
      if (team.league_rank() >= teams) return;
      TileScheduler<Exec>* const tiles = sharing.place.in(scratch[stage].data());
      if (team.team_rank() == 0) new (tiles) TileScheduler<Exec>(sharing.schedule, items, teams);
      team.team_barrier();
      run_team(team, scratch, *tiles, static_cast<int>(teams));
    } else {
      run_team(team, scratch, sharing, team.league_size());
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void run_team(Member<Exec> const& team, Scratch<Exec>& scratch,
                                            TileScheduler<Exec> const& tiles, int teams) const {
    Worker me{team, scratch, Warp<Exec>(team), Writers(round), {}, 0, batched};
    Warp<Exec> const& warp = me.warp;
    if (warp.in_league == 0 && warp.leads()) round.begin();
    me.writers.stage(team, warp, scratch[stage].data());
    start(me, tiles);
    while (me.cursor.begin < me.cursor.end || tiles.draw(team, warp, me.cursor)) {
      if (run_whole_tile(me, tiles.order())) continue;
      if (warp.leads()) round.counters().stop();
      tiles.close(warp);
      break;
    }
    if constexpr (Round::may_resume) leave_bookmark(me);
    me.writers.unstage(team, warp);
    me.writers.finish();
    if (!round.concludes() && tiles.all_dealt()) return;
    team.team_barrier();
    // The last team reports to the host, which takes a quarter of the time of a further launch.
    if (warp.in_team != 0 || !warp.arrives_last(arrivals, teams)) return;
    if (round.concludes()) {
      TileOrder<Exec> const& order = tiles.order();
      round.conclude(warp, teams, Round::ordered ? ceil_div(order.items(), order.tile_items()) : 0);
    }
    tiles.collect(warp, round.concludes() ? &round.setup.report->draws : nullptr);
  }

  KOKKOS_FORCEINLINE_FUNCTION void start(Worker& me, TileScheduler<Exec> const& tiles) const {
    if (!Round::may_resume || !round.setup.resuming) {
      me.cursor = tiles.deal(me.warp);
      return;
    }
    Bookmark<lanes> const& bookmark = bookmarks[static_cast<int>(me.warp.in_league)];
    me.cursor = bookmark.cursor;
    if (Batch > 1 && me.cursor.begin < me.cursor.end) {
      me.steps_ahead = bookmark.steps_ahead[me.warp.lane];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void leave_bookmark(Worker& me) const {
    Bookmark<lanes>& bookmark = bookmarks[static_cast<int>(me.warp.in_league)];
    me.warp.sync();
    if (me.warp.leads()) bookmark.cursor = me.cursor;
    int64_t left = me.cursor.end - me.cursor.begin;
    if (left <= 0) return;
    if constexpr (Batch > 1) {
      bookmark.steps_ahead[me.warp.lane] = static_cast<std::uint8_t>(me.steps_ahead);
      left -= me.warp.sum(me.steps_ahead);
    }
    if (me.warp.leads()) fetch_add(&round.counters().postponed, left);
  }

  // Tells the ordered writers where the tile starts and ends.
  KOKKOS_FORCEINLINE_FUNCTION bool run_whole_tile(
      Worker& me, [[maybe_unused]] TileOrder<Exec> const& order) const {
    if constexpr (Round::ordered) {
      if (me.cursor.begin >= me.cursor.end) return true;
      int64_t const tile = me.cursor.begin / order.tile_items();
      me.writers.open_tile(tile, me.cursor.begin > tile * order.tile_items());
    }
    bool const goes_on = run_tile(me);
    if constexpr (Round::ordered) me.writers.close_tile(me.warp);
    return goes_on;
  }

  // Advances the cursor. False if the warp has to stop.
  KOKKOS_FORCEINLINE_FUNCTION bool run_tile(Worker& me) const {
    while (true) {
      if constexpr (Batch > 1) {
        if (me.batched && !me.warp.any(me.steps_ahead > 0) && !run_batches(me)) return false;
      }
      if constexpr (Batch > 1 && lanes > 1 && Round::fills_columns) {
        if (!me.batched && column_run > 0 && !run_in_columns(me)) return false;
      }
      if (me.cursor.begin >= me.cursor.end) return true;
      if (!run_step(me)) return false;
    }
  }

  // Runs as many whole batches as the tile has. Their bounds are within the quotas, and allow one
  // value. So a functor that emits no more is never judged, and a batch's loads overlap.
  KOKKOS_FORCEINLINE_FUNCTION bool run_batches(Worker& me) const {
    for (; me.cursor.end - me.cursor.begin >= Batch * lanes; me.cursor.begin += Batch * lanes) {
      typename Writers::template Items<Batch> items{};
      int ran = 0;
      bool several = false;
      me.writers.assume_not_full();
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < Batch; ++b) {
        if (me.writers.full()) break;
        Task const task = me.writers.fresh_task(me.cursor.begin + me.warp.lane + b * lanes);
        Task const done = me.writers.run(me.team, me.scratch, task, items, b, false, true);
        ++ran;
        if (!Round::emitted_several(done) && !round.was_refused(done)) continue;
        judge(me, done, task, false);
        several = lanes > 1;
      }
      me.writers.end_step(me.warp, items);
      if (!me.warp.any(me.writers.full() || several)) continue;
      if (me.warp.any(me.writers.full())) {
        me.steps_ahead = ran;
        return false;
      }
      // In a loop that emits, the lanes drift apart, and only the end of a step gathers them.
      me.batched = false;
      me.cursor.begin += Batch * lanes;
      break;
    }
    me.steps_ahead = 0;
    return true;
  }

  // Runs as many whole steps as the tile has, for a functor that has emitted several values. Its
  // loads cannot overlap, so a lane runs neighbouring items, of which the first fetches for all.
  KOKKOS_FORCEINLINE_FUNCTION bool run_in_columns(Worker& me) const {
    me.writers.open_columns(me.warp);
    int const step = column_run * lanes;
    for (; me.cursor.end - me.cursor.begin >= step && !me.warp.any(me.writers.full());
         me.cursor.begin += step) {
      typename Writers::template Items<1> items{};
      BELLOWS_IMPL_NO_UNROLL
      for (int k = 0; k < column_run; ++k) {
        Task const task = me.writers.fresh_task(me.cursor.begin + (me.warp.lane * column_run + k));
        judge(me, me.writers.run(me.team, me.scratch, task, items, 0, false, true), task, false);
      }
      me.writers.end_step(me.warp, items);
    }
    me.writers.close_columns(me.warp);
    return !me.warp.any(me.writers.full());
  }

  // Runs one item in each lane, or in as many as can be admitted.
  KOKKOS_FORCEINLINE_FUNCTION bool run_step(Worker& me) const {
    bool const rerun = round.is_rerun();
    int count = static_cast<int>(min(me.cursor.end - me.cursor.begin, width));
    Task task{};
    if (me.warp.lane < count) {
      int64_t const at = me.cursor.begin + me.warp.lane;
      task = rerun ? round.setup.refusals[at] : me.writers.fresh_task(at);
    }
    Reservation held{};
    bool const reserves = !Round::all_bounds_constant && me.warp.any(exceeds_a_quota(task));
    if (reserves && !admit(me.warp, task, count, held)) return false;

    typename Writers::template Items<1> items{};
    if (Batch > 1 && me.steps_ahead > 0) {
      --me.steps_ahead;
    } else if (me.warp.lane < count) {
      judge(me, me.writers.run(me.team, me.scratch, task, items, 0, rerun, true), task, rerun);
    }
    me.cursor.begin += count;
    me.writers.end_step(me.warp, items);
    if (me.warp.any(me.writers.full())) return false;
    if (reserves) {
      order_memory();
      me.warp.sync();
      if (me.warp.leads()) round.release(held);
    }
    return true;
  }

  // The launch has no more threads than the constant bounds allow, so those are never reserved.
  KOKKOS_FORCEINLINE_FUNCTION bool exceeds_a_quota(Task const& task) const {
    bool exceeds = false;
    round.for_each_channel([&](auto const& channel, std::size_t k) {
      if (!channel.constant_bound) exceeds |= task.tallies[k].missing > channel.allowance.quota;
    });
    return exceeds;
  }

  // Cuts the step to the first lanes whose bounds the pools cover, and reserves their sums.
  KOKKOS_FORCEINLINE_FUNCTION bool admit(Warp<Exec> const& warp, Task const& task, int& count,
                                         Reservation& held) const {
    round.for_each_channel([&](auto const& channel, std::size_t k) {
      if (channel.constant_bound) return;
      held.values[k] = warp.inclusive_sum(clamp(task.tallies[k].missing, 0, absurd_size));
      int const covered = warp.count(warp.ballot(held.values[k] <= channel.allowance.pool));
      count = static_cast<int>(clamp(covered, 1, count));
    });
    round.for_each_channel([&](auto const& channel, std::size_t k) {
      if (!channel.constant_bound) held.values[k] = warp.from_lane(count - 1, held.values[k]);
    });
    return warp.once([&] { return round.reserve(held); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void judge(Worker& me, Task const& done, Task const& task,
                                         bool rerun) const {
    me.writers.judge(done, task, rerun);
    if (!rerun && round.was_refused(done)) round.report_refusal(done, 1);
  }
};

}  // namespace Bellows::Impl

#endif
