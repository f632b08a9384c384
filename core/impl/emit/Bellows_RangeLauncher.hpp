// How many teams of what size run the rounds of parallel_emit over a range.
#ifndef BELLOWS_IMPL_RANGE_LAUNCHER_HPP
#define BELLOWS_IMPL_RANGE_LAUNCHER_HPP

#include <impl/emit/Bellows_EmitRange.hpp>

namespace Bellows::Impl {

// The teams that run a kernel around the functor of a user's Policy.
template <class Policy, class Kernel, int LargestTeam>
struct LibraryTeams {
  using Exec = typename Policy::execution_space;

  // A team of the usual size can be launched however many registers the functor wants. A larger one
  // needs launch bounds, which a large closure cannot have.
  static constexpr bool may_bound = is_small_closure<Kernel>;
  static constexpr int largest = may_bound ? LargestTeam : Tuning<Exec>::team_size;
  static constexpr bool has_user_bounds =
      may_bound && is_gpu<Exec> && int{Policy::launch_bounds::maxTperB} >= warp_lanes<Exec>;
  using OwnBounds = Kokkos::LaunchBounds<(largest > Tuning<Exec>::team_size) ? largest : 0>;
  using Bounds = std::conditional_t<has_user_bounds, typename Policy::launch_bounds, OwnBounds>;
  using TeamPolicy = Kokkos::TeamPolicy<Exec, Bounds, LightWeight>;

  static int team_size(std::string const& label, Exec const& exec, ScratchPlan const& plan) {
    int const most = has_user_bounds ? min(largest, most_threads<TeamPolicy>(exec)) : largest;
    return range_team_size<Exec>(label, Access::state(plan), most);
  }
};

// Launches the rounds of one call.
template <class Policy, class Round, class... Outputs>
class RangeLauncher {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  using Tuned = OutputTuning<Exec>;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int stage_sharers = max((int{Outputs::stages} + ...), 1);
  // There are no batches on a GPU without warps, under segments, or if the items' numbers matter.
  static constexpr int batch =
      (lanes == 1 && is_gpu<Exec>) || Round::numbers_items || is_segments<Policy>
          ? 1
          : std::min({Outputs::batch(stage_sharers)...});
  static constexpr int usual_run = Round::ordered ? Tuned::ordered_run
                                   : lanes > 1    ? batch
                                                  : Tuned::unordered_run;
  static constexpr int longest_run = std::min({usual_run, Outputs::most_run...});

  using Kernel = RangeEmitKernel<Round, batch>;
  using Scheduler = typename Kernel::Scheduler;
  using Teams = LibraryTeams<Policy, Kernel, std::min({Outputs::team_size...})>;

 public:
  static constexpr int64_t counter_words = 8 + TileScheduler<Exec>::counter_words;

  // No more than `most_running` items are to run at once.
  RangeLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                Extents const& most, int64_t most_running)
      : label_(label), exec_(policy.space()), plan_(plan) {
    int64_t const items = min(most.items, absurd_size);
    int team_size = Teams::team_size(label, exec_, plan);
    auto const resident = static_cast<double>(resident_teams(exec_, team_size));
    int64_t most_teams = overrides().teams.value_or(
        max(static_cast<int64_t>(resident * std::min({Outputs::occupancy...})), 1));

    // A low `most_running` first shortens the steps, and then cuts the number of teams, their size,
    // and the lanes that run items.
    int64_t const step = clamp(most_running / (most_teams * team_size), 1, longest_run);
    bool const limited = most_running / longest_run < most_teams * team_size;
    schedule_.most_run = static_cast<int>(min(tile_items(longest_run, 1), step));
    schedule_.width = static_cast<int>(min(most_running, lanes));
    team_size = static_cast<int>(clamp(most_running / lanes * lanes, lanes, team_size));
    schedule_.team_warps = team_size / lanes;
    most_teams = clamp(most_running / team_size, 1, most_teams);
    // A batch of long items would leave other threads idle.
    unbatched_items_ = limited || (batch == 1 && lanes > 1) || Round::ordered
                           ? absurd_size
                           : most_teams * team_size / Tuned::unbatched_part;

    config_.items = most.items;
    config_.rows = most.rows;
    config_.staged = true;
    config_.team_size = team_size;
    config_.most_teams = most_teams;
    config_.teams = min(ceil_div(items, batch_for(items) * threads_of_team()), most_teams);
    if (sizeof...(Outputs) > 1) {
      int64_t const busy = ceil_div(items / Tuned::items_per_thread, team_size);
      config_.teams = min(config_.teams, max(busy, ceil_div(most_teams, Tuned::always_busy_part)));
    }
    config_.threads = config_.teams * threads_of_team();
    config_.batch = batch;
    config_.most_run = schedule_.most_run;
    config_.stage_sharers = stage_sharers;
    config_.running_items = min(config_.threads * step * (Round::ordered ? 2 : 1), items);
    if (Round::ordered) {
      schedule_.most_tiles = most_tiles(items);
      config_.most_tiles = schedule_.most_tiles + 1;  // A sample may end within a tile.
    }
  }

  LaunchConfig const& config() const { return config_; }

  void prepare(StageLayout& stage) {
    if (Round::shape_on_device) scheduler_place_ = stage.add<Scheduler>(1);
    if (Round::ordered) drawn_ = stage.add<typename Kernel::Tile>(1);
    stage_ = library_slot<StageLayout::Unit*>(plan_, stage.units());
    if (Round::may_resume && !Round::ordered) {
      bookmarks_ = {exec_, label_ + "::bookmarks", config_.most_teams * schedule_.team_warps};
    }
  }

  // `counters` are `counter_words` that rest at zero.
  void launch(Round round, int64_t* counters) {
    auto const setup = round.setup;
    if (!setup.resuming) {
      schedule_.window = setup.window;
      schedule_.earlier = {};
      if (setup.window.first == 0) schedule_.earlier_tiles = 0;
      schedule_.batch = batch_for(setup.window.size(setup.items));
      teams_ = schedule_.teams_for(setup.items, config_.teams);
    }
    schedule_.counters = counters + 8;
    round.setup.earlier_tiles = schedule_.earlier_tiles;
    launch_own(teams_, [&](TeamSlot<StageLayout::Unit*> const& stage) {
      return Kernel{sharing(setup.items),
                    bookmarks_.data(),
                    counters,
                    stage,
                    drawn_,
                    schedule_.width,
                    schedule_.most_run,
                    schedule_.batch == batch,
                    std::move(round)};
    });
  }

  // Launches make_kernel(stage) in `teams` teams of the rounds' size.
  template <class MakeKernel>
  void launch_own(int64_t teams, MakeKernel const& make_kernel) const {
    launch_teams(label_,
                 typename Teams::TeamPolicy(exec_, static_cast<int>(teams), config_.team_size),
                 plan_, make_kernel(stage_));
  }

  // Once the launch has ended: about how many items of its window have yet to run.
  int64_t items_left(RoundReport<Round::outputs> const& report, int64_t items) {
    RoundCounters const& round = report.control.round;
    if constexpr (Round::ordered) {
      schedule_.earlier_tiles = max(schedule_.earlier_tiles, round.tiles);
      schedule_.window.first = max(schedule_.window.first, round.end);
      return schedule_.window.size(items);
    } else {
      Scheduler const tiles(schedule_, items, schedule_.teams_for(items, teams_));
      schedule_.earlier = tiles.total(report.draws);
      return round.postponed + tiles.untaken(schedule_.earlier);
    }
  }

 private:
  int64_t threads_of_team() const { return int64_t{schedule_.team_warps} * schedule_.width; }

  // The fewest items for which a thread is launched.
  int batch_for(int64_t items) const {
    if (items <= unbatched_items_) return 1;
    // A CPU's batch is long, and its items may be costly, so each thread has to get several.
    bool const has_batches =
        batch > 1 && items >= config_.most_teams * batch * Tuned::least_batches;
    return lanes > 1 || has_batches ? batch : Tuned::least_thread_items;
  }

  // Each tile takes a few words of workspace. This many allow the shortest tiles that still pay.
  int64_t most_tiles(int64_t items) const {
    if (items == absurd_size) return Tuned::unknown_tiles;
    int64_t const for_balance = items / max(config_.threads * Tuned::emit_tiles_per_warp, 1);
    int64_t const least_run =
        clamp(min(for_balance, Tuned::least_ordered_run), 1, config_.most_run);
    int64_t const tiles = max(ceil_div(items, least_run * threads_of_team()), 1);
    check_fits<int>(label_, "the number of tiles", tiles);
    return tiles;
  }

  auto sharing([[maybe_unused]] int64_t items) const {
    if constexpr (Round::shape_on_device) {
      return typename Kernel::DeviceSchedule{schedule_, scheduler_place_};
    } else {
      return Scheduler(schedule_, items, teams_);
    }
  }

  std::string const& label_;
  Exec exec_;
  ScratchPlan plan_;  // the user's slots, then the stage
  LaunchConfig config_;
  int64_t unbatched_items_;
  Schedule schedule_;  // of the present window
  // Those that the present window launches.
  int64_t teams_ = 0;
  TeamSlot<StageLayout::Unit*> stage_;
  StageLayout::Array<Scheduler> scheduler_place_;
  StageLayout::Array<typename Kernel::Tile> drawn_;
  Temporary<Cursor*, Space> bookmarks_;
};

}  // namespace Bellows::Impl

#endif
