// parallel_emit over a RangePolicy or an MDRangePolicy: resident warps take tiles by ticket.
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

template <class Round, int Batch>
struct RangeEmitKernel {
  using Exec = typename Round::Exec;
  using Task = typename Round::Task;
  using Writers = typename Round::Writers;
  using Reservation = typename Round::Reservation;
  static constexpr int lanes = warp_lanes<Exec>;

  TileScheduler<Exec> tiles;
  Bookmark<lanes>* bookmarks;
  int64_t* arrivals;
  TeamSlot<StageLayout::Unit*> stage;
  int width;  // the lanes that run items
  bool batched;
  bool can_reserve;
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

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Worker me{team, scratch, Warp<Exec>(team), Writers(round), {}, 0, batched};
    Warp<Exec> const& warp = me.warp;
    if (warp.in_league == 0 && warp.leads()) round.begin();
    me.writers.stage(team, warp, scratch[stage].data());
    start(me);
    while (me.cursor.begin < me.cursor.end || tiles.draw(team, warp, me.cursor)) {
      if (run_tile(me)) continue;
      if (warp.leads()) round.counters().stop();
      tiles.close(warp);
      break;
    }
    leave_bookmark(me);
    me.writers.unstage(team, warp);
    me.writers.finish();
    team.team_barrier();
    // The last team reports to the host, which takes a quarter of the time of a further launch.
    if (warp.in_team == 0 && warp.arrives_last(arrivals, team.league_size())) {
      round.conclude(warp);
      tiles.collect(warp, round.setup.report->draws);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void start(Worker& me) const {
    if (!round.setup.resuming) {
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

  // Advances the cursor. False if the warp has to stop.
  KOKKOS_FORCEINLINE_FUNCTION bool run_tile(Worker& me) const {
    while (true) {
      if constexpr (Batch > 1) {
        if (me.batched && !me.warp.any(me.steps_ahead > 0) && !run_batches(me)) return false;
      }
      if constexpr (Batch > 1 && lanes > 1 && Round::reserves_steps) {
        if (!me.batched && can_reserve && !run_reserved_steps(me)) return false;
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
        Task const task = round.fresh_task(me.cursor.begin + me.warp.lane + b * lanes);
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

  // Runs as many whole steps as the tile has, for a functor that has emitted several values.
  KOKKOS_FORCEINLINE_FUNCTION bool run_reserved_steps(Worker& me) const {
    me.writers.reserve(me.warp);
    int steps = static_cast<int>((me.cursor.end - me.cursor.begin) / lanes);
    for (; steps > 0 && !me.warp.any(me.writers.full()); --steps, me.cursor.begin += lanes) {
      typename Writers::template Items<1> items{};
      Task const task = round.fresh_task(me.cursor.begin + me.warp.lane);
      judge(me, me.writers.run(me.team, me.scratch, task, items, 0, false, true), task, false);
      me.writers.end_step(me.warp, items);
    }
    me.writers.release(me.warp);
    return !me.warp.any(me.writers.full());
  }

  // Runs one item in each lane, or in as many as can be admitted.
  KOKKOS_FORCEINLINE_FUNCTION bool run_step(Worker& me) const {
    bool const rerun = round.is_rerun();
    int count = static_cast<int>(min(me.cursor.end - me.cursor.begin, width));
    Task task{};
    if (me.warp.lane < count) {
      int64_t const at = me.cursor.begin + me.warp.lane;
      task = rerun ? round.setup.refusals[at] : round.fresh_task(at);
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

// Launches the rounds of one call.
template <class Policy, class Round, class... Channels>
class RangeLauncher {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int stage_sharers = max((int{Channels::Output::stages} + ...), 1);
  // Items with bounds of their own are admitted one to a lane.
  static constexpr int batch =
      ((Channels::Device::repeatable || Channels::Device::constant_bound) && ...)
          ? std::min({Channels::Output::batch(stage_sharers)...})
          : 1;

  using Kernel = RangeEmitKernel<Round, batch>;

  // A team of the usual size can be launched however many registers the functor wants. A larger one
  // needs launch bounds, which a large closure cannot have.
  static constexpr bool may_bound = is_small_closure<Kernel>;
  static constexpr int largest_team =
      may_bound ? std::min({Channels::Output::team_size...}) : Tuning<Exec>::team_size;
  static constexpr bool has_user_bounds =
      may_bound && is_gpu<Exec> && int{Policy::launch_bounds::maxTperB} >= lanes;
  using OwnBounds =
      Kokkos::LaunchBounds<(largest_team > Tuning<Exec>::team_size) ? largest_team : 0>;
  using Bounds = std::conditional_t<has_user_bounds, typename Policy::launch_bounds, OwnBounds>;
  using TeamPolicy = Kokkos::TeamPolicy<Exec, Bounds, LightWeight>;

 public:
  static constexpr int64_t counter_words = 8 + TileScheduler<Exec>::counter_words;
  static constexpr bool workers_are_threads = true;

  RangeLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                int64_t items, int64_t most_workers)
      : label_(label), exec_(policy.space()), plan_(plan) {
    int team_size = largest_team;
    if constexpr (has_user_bounds) team_size = min(team_size, most_threads<TeamPolicy>(exec_));
    team_size = range_team_size<Exec>(label, Access::state(plan), team_size);
    int64_t const percent = std::min({Channels::Output::thread_percent...});
    int64_t most_teams =
        overrides().teams.value_or(ceil_div(resident_teams(exec_, team_size) * percent, 100));

    // Large bounds leave room for fewer teams, then for a smaller one, and then for fewer lanes.
    width_ = static_cast<int>(min(most_workers, lanes));
    team_size = static_cast<int>(clamp(most_workers / lanes * lanes, lanes, team_size));
    most_teams = clamp(most_workers / team_size, 1, most_teams);

    config_.items = items;
    config_.most_threads = most_teams * team_size;
    config_.staged = true;
    config_.team_size = team_size;
    config_.teams = min(ceil_div(ceil_div(items, batch), team_size), most_teams);
    if (sizeof...(Channels) > 1) {
      int64_t const busy = ceil_div(items / OutputTuning<Exec>::items_per_thread, team_size);
      config_.teams = min(config_.teams, max(busy, ceil_div(most_teams, 3)));
    }
    config_.batch = batch;
    config_.stage_sharers = stage_sharers;
  }

  LaunchConfig const& config() const { return config_; }
  int64_t workers() const { return most_warps() * width_; }
  // A thread starts no item after one that was refused.
  int64_t most_refusals() const { return workers(); }

  void prepare(StageLayout const& stage) {
    stage_ = library_slot<StageLayout::Unit*>(plan_, stage.units());
    bookmarks_ = {exec_, label_ + "::bookmarks", 2 * most_warps()};
  }

  // `counters` are `counter_words` that rest at zero.
  void launch(Round const& round, int64_t* counters) {
    auto const& setup = round.setup;
    bool const batched = width_ == lanes && !setup.rerun && round.allows_one();
    int64_t const warps = config_.teams * (config_.team_size / lanes);
    draws_ = &all_draws_[setup.rerun];
    if (!setup.resuming) *draws_ = {};
    tiles_.emplace(TileOrder<Exec>(setup.items, warps, batched ? batch : 1), config_.teams, warps,
                   counters + 8, *draws_);
    Bellows::parallel_for(
        label_, TeamPolicy(exec_, static_cast<int>(config_.teams), config_.team_size), plan_,
        Kernel{*tiles_, bookmarks_.data() + (setup.rerun ? most_warps() : 0), counters, stage_,
               width_, batched, batched && round.can_reserve(), round});
  }

  // Once the launch has ended: about how many items no warp has drawn.
  int64_t untaken(Draws const& collected) {
    *draws_ = tiles_->total(collected);
    return tiles_->untaken(*draws_);
  }

 private:
  int64_t most_warps() const { return config_.most_threads / lanes; }

  std::string const& label_;
  Exec exec_;
  ScratchPlan plan_;  // the user's slots, then the stage
  LaunchConfig config_;
  int width_;
  TeamSlot<StageLayout::Unit*> stage_;
  std::optional<TileScheduler<Exec>> tiles_;
  // Of these two, the second half is for reruns, which come between the rounds of the first runs.
  Temporary<Bookmark<lanes>*, Space> bookmarks_;
  std::array<Draws, 2> all_draws_{};
  Draws* draws_ = nullptr;
};

}  // namespace Bellows::Impl

#endif
