// How the warps of parallel_emit share out the tiles of a range.
#ifndef BELLOWS_IMPL_TILE_SCHEDULER_HPP
#define BELLOWS_IMPL_TILE_SCHEDULER_HPP

#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Launch.hpp>

namespace Bellows::Impl {

// The rest of a warp's tile, which it keeps from one round to the next.
struct Cursor {
  int64_t begin;
  int64_t end;
};

// How often each queue has been drawn from.
struct Draws {
  int64_t from[max_queues];
};

// How to share out a range, whatever its number of items. A kernel may apply it too.
struct Schedule {
  int team_warps = 1;
  int batch = 1;
  bool stratified = true;  // for a call whose outputs may have to predict their size
  int64_t most_tiles = absurd_size;
  int64_t forced_tile = overrides().tile_items.value_or(0);
  int64_t forced_queues = overrides().queues.value_or(0);
  int64_t* counters = nullptr;
  Draws earlier{};
};

// The order of the tiles. Successive runs of tickets go round the strata of the range.
template <class Exec>
class TileOrder {
  using Tuning = OutputTuning<Exec>;
  static constexpr int run = Tuning::emit_run;

 public:
  KOKKOS_FUNCTION TileOrder(Schedule const& schedule, int64_t items, int64_t warps)
      : items_(items) {
    int64_t const step = schedule.batch * warp_lanes<Exec>;
    int64_t const steps = items / (warps * Tuning::emit_tiles_per_warp * warp_lanes<Exec>);
    int64_t const least =
        schedule.batch > 1 ? clamp(items / (2 * warps), step, Tuning::emit_short_tile) : step;
    tile_ = schedule.forced_tile > 0 ? schedule.forced_tile
                                     : clamp(steps * step, least, Tuning::emit_tile);
    if (items > schedule.most_tiles) tile_ = max(tile_, ceil_div(items, schedule.most_tiles));
    tile_ = round_up(tile_, step);
    short_tiles_ = tile_ - step < least;
    count_ = ceil_div(items, tile_);
    int64_t const runs = ceil_div(count_, run);
    strata_bits_ = schedule.stratified ? bit_width(clamp(runs / 4, 1, Tuning::emit_strata)) - 1 : 0;
    runs_per_stratum_ = (runs + (int64_t{1} << strata_bits_) - 1) >> strata_bits_;
    if (strata_bits_ > 0) count_ = runs_per_stratum_ * run << strata_bits_;
  }

  // Of tickets.
  KOKKOS_FUNCTION int64_t count() const { return count_; }
  KOKKOS_FUNCTION int64_t tile_items() const { return tile_; }
  KOKKOS_FUNCTION int64_t items() const { return items_; }
  KOKKOS_FUNCTION bool has_short_tiles() const { return short_tiles_; }

  // The items that the first `tickets` leave. A map's prediction is sensitive to any error here.
  int64_t items_after(int64_t tickets) const {
    int64_t const lap = int64_t{run} << strata_bits_;
    int64_t left = items_;
    for (int64_t first = 0; first < lap; first += run) {  // the first ticket of each stratum
      int64_t const tiles = tickets / lap * run + clamp(tickets % lap - first, 0, run);
      left -= min(tiles * tile_, items_ - tile(first).begin);
    }
    return left;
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
  int strata_bits_;
  bool short_tiles_;
};

// If tiles are short, each warp is dealt its first. The other tickets lie in rows, with one of each
// row in each queue, and a team always draws from the same queue. Each row is rotated, so that no
// queue gets all the costly tiles of a regular pattern. A queue is a counter that starts each round
// at zero. Its `closed` bit tells a warp, at no further cost, to keep its tile for the next round.
template <class Exec>
class TileScheduler {
  static constexpr int64_t closed = int64_t{1} << 62;

 public:
  static constexpr int64_t counter_words = max_queues * OutputTuning<Exec>::queue_pitch;

  KOKKOS_FUNCTION TileScheduler(Schedule const& schedule, int64_t items, int64_t teams)
      : order_(schedule, items, teams * schedule.team_warps),
        counters_(schedule.counters),
        earlier_(schedule.earlier) {
    int64_t const warps = teams * schedule.team_warps;
    dealt_ = order_.has_short_tiles() ? min(warps, order_.count()) : 0;
    int64_t const wanted =
        schedule.forced_queues > 0 ? schedule.forced_queues : warps / warps_per_queue;
    queues_ = 1 << (bit_width(clamp(wanted, 1, min(teams, max_queues))) - 1);
  }

  KOKKOS_FUNCTION TileOrder<Exec> const& order() const { return order_; }

  // Then the queues are not used, which spares a small launch a read of its counters.
  KOKKOS_FUNCTION bool all_dealt() const { return dealt_ == order_.count(); }

  KOKKOS_FUNCTION Cursor deal(Warp<Exec> const& warp) const {
    return warp.in_league < dealt_ ? order_.tile(warp.in_league) : Cursor{0, 0};
  }

  // False if the team's queue is empty or closed. A closed one still sets the cursor.
  KOKKOS_FUNCTION bool draw(Member<Exec> const& team, Warp<Exec> const& warp,
                            Cursor& cursor) const {
    if (all_dealt()) return false;
    int const queue = team.league_rank() & (queues_ - 1);
    int64_t const word = warp.draw(counter(queue), 1);
    int64_t const row = earlier_.from[queue] + (word & ~closed);
    uint32_t const rotation = static_cast<uint32_t>(row) * 0x9e3779b9U >> 24;
    int64_t const ticket = dealt_ + row * queues_ + ((queue + rotation) & (queues_ - 1));
    if (ticket >= order_.count()) return false;
    cursor = order_.tile(ticket);
    return word < closed;
  }

  KOKKOS_FUNCTION void close(Warp<Exec> const& warp) const {
    if (all_dealt()) return;
    BELLOWS_IMPL_NO_UNROLL
    for (int queue = warp.lane; queue < queues_; queue += warp.lanes) {
      set_bits(counter(queue), int64_t{closed});
    }
  }

  // Once no warp draws any more: records this round's draws if asked to, and resets the counters.
  KOKKOS_FUNCTION void collect(Warp<Exec> const& warp, Draws* draws) const {
    if (all_dealt()) return;
    BELLOWS_IMPL_NO_UNROLL
    for (int queue = warp.lane; queue < queues_; queue += warp.lanes) {
      if (draws) draws->from[queue] = load_relaxed(counter(queue)) & ~closed;
      *counter(queue) = 0;
    }
  }

  Draws total(Draws const& collected) const {
    Draws draws = earlier_;
    if (all_dealt()) return draws;
    for (int queue = 0; queue < queues_; ++queue) draws.from[queue] += collected.from[queue];
    return draws;
  }

  // About how many items the tickets that nobody drew stand for, and never zero if there are any.
  int64_t untaken(Draws const& draws) const {
    int64_t const rows = ceil_div(order_.count() - dealt_, queues_);
    int64_t left = 0;
    for (int queue = 0; queue < queues_; ++queue) left += max(rows - draws.from[queue], 0);
    return left == 0 ? 0 : max(order_.items_after(dealt_ + rows * queues_ - left), 1);
  }

 private:
  KOKKOS_FUNCTION int64_t* counter(int queue) const {
    return counters_ + queue * OutputTuning<Exec>::queue_pitch;
  }

  TileOrder<Exec> order_;
  int64_t* counters_;
  Draws earlier_;
  int64_t dealt_;
  int queues_;  // a power of two
};

}  // namespace Bellows::Impl

#endif
