// The rounds of parallel_emit into a ScanOutput. Each team runs one tile, and learns where its
// values go by the look-back of a scan.
#ifndef BELLOWS_IMPL_SCAN_LAUNCHER_HPP
#define BELLOWS_IMPL_SCAN_LAUNCHER_HPP

#include <impl/emit/Bellows_RangeLauncher.hpp>
#include <impl/primitives/Bellows_TilePrefix.hpp>

namespace Bellows::Impl {

// A team that has a ticket always finishes its tile, so the look-back ends. One that finds the
// output full closes the counter before it leaves, and teams that draw after that run nothing. So
// a round runs the first tiles, and no more of them overflow than were resident together.
template <class Round>
struct ScanEmitKernel {
  using Exec = typename Round::Exec;
  using Writers = typename Round::Writers;
  static constexpr int64_t closed = int64_t{1} << 62;

  int64_t first_item;
  int run;             // A lane's items follow each other, so its column is in order.
  uint64_t* statuses;  // one for each tile, and then the ticket counter
  TeamSlot<StageLayout::Unit*> stage;
  StageLayout::Array<int64_t> sums;  // one for each warp, and the ticket
  Round round;

  BELLOWS_IMPL_INLINE_CALLEES
  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    int const warps = team.team_size() / warp.lanes;
    int64_t* const shared = sums.in(scratch[stage].data());
    auto* const tickets = reinterpret_cast<int64_t*>(statuses + team.league_size());
    if (team.team_rank() == 0) shared[warps] = fetch_add(tickets, 1);
    Writers writers(round);
    writers.stage(team, warp, scratch[stage].data());
    team.team_barrier();

    int64_t const tile = shared[warps];
    if (tile >= closed) {
      if (team.team_rank() == 0) fetch_add(&round.counters().postponed, 1);
      return;
    }
    int64_t const first = first_item + (tile * warps + warp.in_team) * warp.lanes * run;
    int const items = static_cast<int>(clamp(round.setup.items - first, 0, warp.lanes * run));
    int const end = static_cast<int>(min((warp.lane + 1) * run, items));
    BELLOWS_IMPL_NO_UNROLL
    for (int k = warp.lane * run; k < end; ++k) {
      typename Writers::template Items<1> held{};
      auto const task = writers.fresh_task(first + k);
      writers.judge(writers.run(team, scratch, task, held, 0, false, true), task, false);
    }

    auto& writer = writers.template get<0>();
    int const count = writer.count(warp);
    if (warp.leads()) shared[warp.in_team] = count;
    team.team_barrier();
    if (warp.in_team == 0) scan_warps(warp, warps, tile, writer.first_position(), shared);
    team.team_barrier();
    writer.place_values(warp, count, shared[warp.in_team]);
    writer.place_rows(warp, first, items, shared[warp.in_team]);
    if (!writer.full) return;
    round.counters().stop();
    if (load_relaxed(tickets) < closed) set_bits(tickets, int64_t{closed});
    order_memory();  // The team that takes this one's place sees it.
  }

  // Replaces each warp's count with the position of its values.
  KOKKOS_FUNCTION void scan_warps(Warp<Exec> const& warp, int warps, int64_t tile, int64_t position,
                                  int64_t* shared) const {
    int64_t sum = 0;
    for (int w = 0; w < warps; ++w) sum += shared[w];
    int64_t const before = CountPrefix<Exec>(*this, statuses, false).exchange(warp, tile, sum);
    warp.sync();
    if (!warp.leads()) return;
    fetch_add(&round.setup.control->outputs[0].taken, sum);
    position += before;
    for (int w = 0; w < warps; ++w) {
      int64_t const count = shared[w];
      shared[w] = position;
      position += count;
    }
  }
};

template <class Policy, class Round, class... Channels>
class ScanLauncher {
  using Exec = typename Policy::execution_space;
  using Kernel = ScanEmitKernel<Round>;
  using Teams = LibraryTeams<Policy, Kernel, Tuning<Exec>::team_size>;

 public:
  static constexpr int64_t counter_words = 0;
  static constexpr bool staged = true;

  ScanLauncher(std::string const& label, Policy const& policy, ScratchPlan const& plan,
               Extents const& extents, OverflowBudget const& /*budget*/)
      : label_(label), exec_(policy.space()), plan_(plan) {
    config_.items = extents.items;
    config_.rows = extents.rows;
    config_.staged = staged;
    config_.team_size = Teams::team_size(label, exec_, plan);
    config_.most_threads = resident_teams(exec_, config_.team_size) * config_.team_size;
  }

  LaunchConfig const& config() const { return config_; }
  int64_t workers() const { return config_.most_threads; }
  int64_t most_refusals() const { return 0; }

  void prepare(StageLayout& stage) {
    sums_ = stage.add<int64_t>(config_.team_size / warp_lanes<Exec> + 1);
    stage_ = library_slot<StageLayout::Unit*>(plan_, stage.units());
  }

  void launch(Round const& round, int64_t* /*counters*/) {
    run_ = 1 << nth<0>(round.channels).sink.run_bits;
    tiles_ = ceil_div(config_.items - done_, tile_items());
    check_fits<int>(label_, "the number of tiles", tiles_);
    Temporary<uint64_t*, typename Exec::memory_space> const statuses(exec_, label_ + "::statuses",
                                                                     zeroed, tiles_ + 1);
    Bellows::parallel_for(
        label_, typename Teams::TeamPolicy(exec_, static_cast<int>(tiles_), config_.team_size),
        plan_, Kernel{done_, run_, statuses.data(), stage_, sums_, round});
    conclude_round(exec_, label_, round);
  }

  int64_t items_left(RoundReport<1> const& report, int64_t items) {
    done_ = min(done_ + (tiles_ - report.control.round.postponed) * tile_items(), items);
    return items - done_;
  }

 private:
  int64_t tile_items() const { return int64_t{run_} * config_.team_size; }

  std::string const& label_;
  Exec exec_;
  ScratchPlan plan_;  // the user's slots, then the stage
  LaunchConfig config_;
  TeamSlot<StageLayout::Unit*> stage_;
  StageLayout::Array<int64_t> sums_;
  int run_ = 1;        // a lane's items in a tile, as the output chose
  int64_t done_ = 0;   // items
  int64_t tiles_ = 0;  // of the last launch
};

}  // namespace Bellows::Impl

#endif
