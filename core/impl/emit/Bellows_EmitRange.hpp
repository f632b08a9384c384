// The kernel of parallel_emit over any policy but a TeamPolicy: resident teams take tiles by
// ticket.
#ifndef BELLOWS_IMPL_EMIT_RANGE_HPP
#define BELLOWS_IMPL_EMIT_RANGE_HPP

#include <Bellows_Parallel.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

// A *step*, which a warp runs before its lanes synchronise again, has one of two shapes. In a
// *batch*, the lanes take the items in turns, and their first values stay in registers. A functor
// that emits once thus compiles to code without stores, whose loads overlap, and which a CPU's
// compiler vectorises. In a *run*, a lane has neighbouring items, so the first one's loads bring
// the others' data into the cache. Runs serve an ordered output, and a functor that emits in a
// loop.
template <class Round, int Batch>
struct RangeEmitKernel {
  using Exec = typename Round::Exec;
  using Worker = typename Round::template Worker<Lane<Exec>>;
  using Scheduler = std::conditional_t<Round::ordered, OrderedScheduler<Exec>, TileScheduler<Exec>>;
  using Tile = typename OrderedScheduler<Exec>::Tile;
  static constexpr int lanes = warp_lanes<Exec>;

  // Where only the device knows the number of items, each team sets up the scheduler on its stage.
  struct DeviceSchedule {
    Schedule schedule;
    StageLayout::Array<Scheduler> place;
  };

  std::conditional_t<Round::shape_on_device, DeviceSchedule, Scheduler> sharing;
  Cursor* bookmarks;  // where each warp stopped
  int64_t* arrivals;
  TeamSlot<StageLayout::Unit*> stage;
  StageLayout::Array<Tile> drawn;  // under an ordered output
  int width;                       // the lanes that run items
  int most_run;
  bool batched;
  Round round;

  BELLOWS_IMPL_INLINE_CALLEES
  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    if constexpr (Round::shape_on_device) {
      int64_t const items = round.items();
      int64_t const teams = sharing.schedule.teams_for(items, team.league_size());
      if (team.league_rank() >= teams) return;
      Scheduler* const tiles = sharing.place.in(scratch[stage].data());
      if (team.team_rank() == 0) new (tiles) Scheduler(sharing.schedule, items, teams);
      team.team_barrier();
      run_team(team, scratch, *tiles, static_cast<int>(teams));
    } else {
      run_team(team, scratch, sharing, team.league_size());
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void run_team(Member<Exec> const& team, Scratch<Exec>& scratch,
                                            Scheduler const& tiles, int teams) const {
    auto writers = round.make_writers();
    Lane<Exec> const thread{team, scratch[stage].data(), Warp<Exec>(team)};
    Worker me{round, thread, scratch, writers};
    Warp<Exec> const& warp = me.thread.warp;
    me.start();
    team.team_barrier();
    run_tiles(me, tiles);
    me.finish();
    if (!round.concludes() && tiles.all_dealt()) return;
    team.team_barrier();
    // The last team reports to the host, which takes a quarter of the time of a further launch.
    if (warp.in_team != 0 || !warp.arrives_last(arrivals, teams)) return;
    if (round.concludes()) round.conclude(warp, teams);
    tiles.collect(warp, round.concludes() ? &round.setup.report->draws : nullptr);
  }

  // A team may draw one more tile before it sees that one of its warps has stopped the round.
  KOKKOS_FORCEINLINE_FUNCTION void run_tiles(Worker& me,
                                             OrderedScheduler<Exec> const& tiles) const {
    Member<Exec> const& team = me.thread.team;
    Warp<Exec> const& warp = me.thread.warp;
    Tile& tile = *drawn.in(me.thread.stage);
    if (team.team_rank() == 0) tile = {};
    for (int run = 1;;) {
      if (team.team_rank() == 0) tiles.draw(run, tile);
      team.team_barrier();
      if (tile.run == 0) break;
      int64_t const first = tile.begin + int64_t{warp.in_team * width} * tile.run;
      Step step{first, static_cast<int>(clamp(tile.end - first, 0, width * tile.run)), tile.run,
                tile.number, most_run};
      run_neighbors(me, step);
      run = step.next_run;
      if (!warp.any(me.must_stop()) || !warp.leads()) continue;
      round.counters().stop();
      tiles.close();
    }
    if (team.team_rank() != 0 || tile.end == 0) return;
    raise_to(&round.counters().tiles, int64_t{tile.number} + 1);
    raise_to(&round.counters().end, tile.end);
  }

  KOKKOS_FORCEINLINE_FUNCTION void run_tiles(Worker& me, TileScheduler<Exec> const& tiles) const {
    Warp<Exec> const& warp = me.thread.warp;
    auto const own = static_cast<int>(warp.in_league);
    Cursor cursor = Round::may_resume && round.setup.resuming ? bookmarks[own] : tiles.deal(warp);
    int run =
        lanes == 1 && !(Batch > 1 && batched) ? most_run : 0;  // 0 while the warp runs batches
    // A warp that starts after a stop takes no tile, or it would start late in the next round too.
    bool const is_late = Round::may_resume && cursor.begin == cursor.end && !tiles.all_dealt() &&
                         warp.any(round.counters().has_stopped());
    while (!is_late && (cursor.begin < cursor.end || tiles.draw(me.thread.team, warp, cursor))) {
      if (run_lines(me, cursor, run)) continue;
      if (warp.leads()) round.counters().stop();
      if (warp.any(me.stops_all())) tiles.close(warp);
      break;
    }
    if constexpr (Round::may_resume) {
      warp.sync();
      if (!warp.leads()) return;
      bookmarks[own] = cursor;
      if (cursor.begin < cursor.end)
        fetch_add(&round.counters().postponed, cursor.end - cursor.begin);
    }
  }

  // A CPU's batch has to lie on one line of a box, so that only one index changes within it.
  KOKKOS_FORCEINLINE_FUNCTION bool run_lines(Worker& me, Cursor& cursor, int& run) const {
    if constexpr (lanes == 1 && Batch > 1 && Round::rank > 1) {
      bool goes_on = true;
      while (goes_on && cursor.begin < cursor.end) {
        Cursor line{cursor.begin, min(cursor.end, me.locator.end_of_line(cursor.begin))};
        if (me.locator.line_size < Batch) run = most_run;
        if (run > 0) line.end = cursor.end;
        goes_on = run_tile(me, line, run);
        cursor.begin = line.begin;
      }
      return goes_on;
    } else {
      return run_tile(me, cursor, run);
    }
  }

  // Advances the cursor. False if the warp has to stop.
  KOKKOS_FORCEINLINE_FUNCTION bool run_tile(Worker& me, Cursor& cursor, int& run) const {
    Warp<Exec> const& warp = me.thread.warp;
    if constexpr (Batch > 1) {
      for (bool before = false;
           batched && run == 0 && cursor.end - cursor.begin >= Batch * lanes;) {
        me.is_light = true;  // or runs would have taken over
        bool const several = run_batch<Batch>(me, cursor, Batch * lanes);
        me.is_light = false;
        if (warp.any(me.must_stop())) return false;
        // In a loop that emits, the lanes drift apart, and only the end of a step gathers them. So
        // runs take over if every lane has emitted several values for an item in one of the last
        // two batches. The lane's own vote is tested again, which lets the compiler drop the runs
        // of a functor that emits once.
        if (!warp.any(!several && !before) && (several || before)) run = lanes == 1 ? most_run : 1;
        before = several;
      }
    }
    while (cursor.begin < cursor.end) {
      auto const left = static_cast<int>(cursor.end - cursor.begin);
      if (lanes == 1 || (Batch > 1 && run > 0)) {
        int const each = run > 0 && run * lanes <= left ? run : (left + lanes - 1) / lanes;
        Step step{cursor.begin, each * lanes <= left ? each * lanes : left, each, 0, most_run};
        run_neighbors(me, step);
        cursor.begin += step.items;
        if (lanes > 1) run = step.next_run;
      } else if constexpr (lanes > 1) {
        run_batch<1>(me, cursor, left < width ? left : width);
      }
      if (warp.any(me.must_stop())) return false;
    }
    return true;
  }

  // True if one of this lane's items emitted several values. If N > 1, all lanes have N items.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION bool run_batch(Worker& me, Cursor& cursor, int count) const {
    int const lane = me.thread.warp.lane;
    typename Round::template Items<N> items;
    bool several = false;
    if (N > 1 || lane < count) {
      typename Round::Counts counts[N];
      int64_t item = cursor.begin + lane;
      BELLOWS_IMPL_UNROLL_ON_GPU
      for (int b = 0; b < N; ++b, item += lanes) {
        counts[b] = me.run_held(item, lane + b * lanes, items, b);
        several |= me.are_several(counts[b]);
      }
      if (several || !round.allows_one_value()) {
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < N; ++b) me.check_bounds(cursor.begin + lane + b * lanes, counts[b]);
      }
    } else {
      items = {};
    }
    Step step{cursor.begin, count, 1, 0, 1, true};
    me.end_step(step, items);
    cursor.begin += count;
    return several;
  }

  // On CUDA the items' code is compiled twice. The *light* copy is for steps in which few lanes
  // need atomics; see run_in_loop.
  KOKKOS_FORCEINLINE_FUNCTION void run_neighbors(Worker& me, Step& step) const {
    typename Round::template Items<1> items{};
    if (Target::lanes_drift && Round::has_columns && !me.was_heavy) {
      me.is_light = true;
      run_own_items(me, step, items);
      me.is_light = false;
    } else {
      run_own_items(me, step, items);
    }
    me.thread.warp.sync();
    me.end_step(step, items);
    me.was_heavy = step.is_heavy;
  }

  KOKKOS_FORCEINLINE_FUNCTION void run_own_items(Worker& me, Step const& step,
                                                 typename Round::template Items<1>& items) const {
    int const begin = me.thread.warp.lane * step.run;
    int const end = begin + step.run < step.items ? begin + step.run : step.items;
    BELLOWS_IMPL_NO_UNROLL
    for (int place = begin; place < end; ++place) {
      me.check_bounds(step.first + place, me.run(step.first + place, place, items, 0, false));
    }
  }
};

}  // namespace Bellows::Impl

#endif
