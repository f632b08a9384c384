// How many teams of what size run the rounds of parallel_emit over a range.
#ifndef BELLOWS_IMPL_RANGE_LAUNCHER_HPP
#define BELLOWS_IMPL_RANGE_LAUNCHER_HPP

#include <impl/emit/Bellows_EmitRange.hpp>

#include <array>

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
template <class Policy, class Round, class... Channels>
class RangeLauncher {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int stage_sharers = max((int{Channels::Output::stages} + ...), 1);
  // Items that have bounds of their own, or need a search on a GPU, are run one to a lane.
  static constexpr int batch =
      ((Channels::Device::repeatable || Channels::Device::constant_bound) && ...) &&
              !(is_segments<Policy> && is_gpu<Exec>)
          ? std::min({Channels::Output::batch(stage_sharers)...})
          : 1;

  using Kernel = RangeEmitKernel<Round, batch>;
  using Teams = LibraryTeams<Policy, Kernel, std::min({Channels::Output::team_size...})>;

 public:
  static constexpr int64_t counter_words = 8 + TileScheduler<Exec>::counter_words;
  static constexpr bool staged = true;

  RangeLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                Extents const& most, OverflowBudget const& budget)
      : label_(label), exec_(policy.space()), plan_(plan) {
    int64_t const items = min(most.items, absurd_size);
    int64_t const most_workers = budget.most_workers();
    int team_size = Teams::team_size(label, exec_, plan);
    int64_t const percent = std::min({Channels::Output::thread_percent...});
    int64_t most_teams =
        overrides().teams.value_or(ceil_div(resident_teams(exec_, team_size) * percent, 100));

    // Large bounds leave room for fewer teams, then for a smaller one, and then for fewer lanes.
    width_ = static_cast<int>(min(most_workers, lanes));
    team_size = static_cast<int>(clamp(most_workers / lanes * lanes, lanes, team_size));
    bool const large_bounds = most_workers / team_size < most_teams;
    most_teams = clamp(most_workers / team_size, 1, most_teams);

    config_.items = most.items;
    config_.rows = most.rows;
    config_.most_threads = most_teams * team_size;
    config_.staged = staged;
    config_.team_size = team_size;
    may_batch_ = width_ == lanes && items > most_unbatched(config_.most_threads, large_bounds);
    config_.teams = min(ceil_div(ceil_div(items, may_batch_ ? batch : 1), team_size), most_teams);
    if (sizeof...(Channels) > 1) {
      int64_t const busy = ceil_div(items / OutputTuning<Exec>::items_per_thread, team_size);
      config_.teams =
          min(config_.teams, max(busy, ceil_div(most_teams, OutputTuning<Exec>::always_busy_part)));
    }
    config_.batch = batch;
    config_.stage_sharers = stage_sharers;
    if (Round::ordered) {
      schedule_.most_tiles = config_.most_tiles = clamp(
          ceil_div(items, lanes), 1, most_warps() * OutputTuning<Exec>::ordered_tiles_per_warp);
    }
    schedule_.team_warps = team_size / lanes;
    schedule_.stratified = Round::may_resume;
  }

  LaunchConfig const& config() const { return config_; }
  int64_t workers() const { return most_warps() * width_; }
  // A thread starts no item after one that was refused.
  int64_t most_refusals() const { return workers(); }

  void prepare(StageLayout& stage) {
    if (Round::shape_on_device) scheduler_place_ = stage.add<TileScheduler<Exec>>(1);
    stage_ = library_slot<StageLayout::Unit*>(plan_, stage.units());
    if (Round::may_resume) bookmarks_ = {exec_, label_ + "::bookmarks", 2 * most_warps()};
  }

  // `counters` are `counter_words` that rest at zero.
  void launch(Round round, int64_t* counters) {
    auto const setup = round.setup;
    bool const batched = may_batch_ && !setup.rerun && round.allows_one();
    draws_ = &all_draws_[setup.rerun];
    if (!setup.resuming) *draws_ = {};
    schedule_.batch = batched ? batch : 1;
    schedule_.counters = counters + 8;
    schedule_.earlier = *draws_;
    launch_teams(
        label_,
        typename Teams::TeamPolicy(exec_, static_cast<int>(config_.teams), config_.team_size),
        plan_,
        Kernel{sharing(setup.items), bookmarks_.data() + (setup.rerun ? most_warps() : 0), counters,
               stage_, width_, batched, batched ? round.column_run() : 0, std::move(round)});
  }

  // Once the launch has ended: about how many of its items have yet to run.
  int64_t items_left(RoundReport<Round::outputs> const& report, int64_t items) {
    int64_t teams = config_.teams;
    if constexpr (Round::shape_on_device) teams = sharing(items).teams_for(items, teams);
    TileScheduler<Exec> const tiles(schedule_, items, teams);
    *draws_ = tiles.total(report.draws);
    return report.control.round.postponed + tiles.untaken(*draws_);
  }

 private:
  // A batch of long items would leave other threads idle, and let the lanes of its warp drift
  // apart.
  static int64_t most_unbatched(int64_t threads, bool large_bounds) {
    if (large_bounds) return threads * OutputTuning<Exec>::unbatched_bounded_items;
    return Round::repeatable ? threads : threads / OutputTuning<Exec>::unbatched_part;
  }

  auto sharing([[maybe_unused]] int64_t items) const {
    if constexpr (Round::shape_on_device) {
      return DeviceSchedule<Exec>{schedule_, scheduler_place_};
    } else {
      return TileScheduler<Exec>(schedule_, items, config_.teams);
    }
  }

  int64_t most_warps() const { return config_.most_threads / lanes; }

  std::string const& label_;
  Exec exec_;
  ScratchPlan plan_;  // the user's slots, then the stage
  LaunchConfig config_;
  int width_;
  bool may_batch_;
  TeamSlot<StageLayout::Unit*> stage_;
  Schedule schedule_;  // of the last launch
  StageLayout::Array<TileScheduler<Exec>> scheduler_place_;
  // Of these two, the second half is for reruns, which come between the rounds of the first runs.
  Temporary<Bookmark<lanes>*, Space> bookmarks_;
  std::array<Draws, 2> all_draws_{};
  Draws* draws_ = nullptr;
};

}  // namespace Bellows::Impl

#endif
