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

// The items [first, last) of a policy, or as many of them as it has.
struct Window {
  int64_t first = 0;
  int64_t last = largest<int64_t>;

  KOKKOS_FUNCTION int64_t end(int64_t items) const { return max(min(last, items), first); }
  KOKKOS_FUNCTION int64_t size(int64_t items) const { return end(items) - first; }
};

// How to share out a range, whatever its number of items. A kernel applies it if only the device
// knows that number.
struct Schedule {
  Window window;
  int team_warps = 1;
  int width = 1;  // the lanes of a warp that run items
  int batch = 1;
  int most_run = 1;  // neighbouring items of a lane in a step
  int64_t forced_tile = overrides().tile_items.value_or(0);
  int64_t forced_queues = overrides().queues.value_or(0);
  int64_t* counters = nullptr;
  Draws earlier{};
  int64_t earlier_tiles = 0;  // These two are for an ordered output.
  int64_t most_tiles = 0;

  // Those of the launched teams that get items. The others leave at once.
  KOKKOS_FUNCTION int64_t teams_for(int64_t items, int64_t launched) const {
    int64_t const each = int64_t{batch} * team_warps * width;
    int64_t const size = window.size(items);
    if (size >= launched * each) return launched;
    return max((static_cast<uint32_t>(size) + each - 1) / static_cast<uint32_t>(each), 1);
  }
};

// A warp takes a tile at a time, in ascending order. If tiles are short, each warp is dealt its
// first. The other tickets lie in rows, with one of each row in each queue, and a team always draws
// from the same queue. Each row is rotated, so that no queue gets all the costly tiles of a regular
// pattern. A queue is a counter that starts each round at zero. Its `closed` bit tells a warp, at
// no further cost, to keep its tile for the next round.
template <class Exec>
class TileScheduler {
  static constexpr int64_t closed = int64_t{1} << 62;

 public:
  static constexpr int64_t counter_words = max_queues * OutputTuning<Exec>::queue_pitch;

  KOKKOS_FUNCTION TileScheduler(Schedule const& schedule, int64_t items, int64_t teams)
      : begin_(schedule.window.first),
        end_(schedule.window.end(items)),
        counters_(schedule.counters),
        earlier_(schedule.earlier) {
    using Tuning = OutputTuning<Exec>;
    int64_t const size = end_ - begin_;
    int64_t const warps = teams * schedule.team_warps;
    int64_t const step = schedule.batch * warp_lanes<Exec>;
    int64_t const steps = size / (warps * Tuning::emit_tiles_per_warp * warp_lanes<Exec>);
    int64_t const least =
        schedule.batch > 1 ? clamp(size / (2 * warps), step, Tuning::emit_short_tile) : step;
    tile_ = round_up(schedule.forced_tile > 0 ? schedule.forced_tile
                                              : clamp(steps * step, least, Tuning::emit_tile),
                     step);
    count_ = ceil_div(size, tile_);
    // Half of the warps may have to wait for registers until the others have finished.
    dealt_ = tile_ - step >= least ? 0 : count_ <= warps ? count_ : warps / 2;
    int64_t const wanted =
        schedule.forced_queues > 0 ? schedule.forced_queues : warps / warps_per_queue;
    queues_ = bit_floor<int>(clamp(wanted, 1, min(teams, max_queues)));
  }

  // If every tile is dealt, the queues are not used, which spares a small launch a read of its
  // counters.
  KOKKOS_FUNCTION bool all_dealt() const { return dealt_ == count_; }

  KOKKOS_FUNCTION Cursor deal(Warp<Exec> const& warp) const {
    return warp.in_league < dealt_ ? tile(warp.in_league) : Cursor{0, 0};
  }

  // False if the team's queue is empty or closed. A closed queue still sets the cursor.
  KOKKOS_FUNCTION bool draw(Member<Exec> const& team, Warp<Exec> const& warp,
                            Cursor& cursor) const {
    if (all_dealt()) return false;
    int const queue = team.league_rank() & (queues_ - 1);
    int64_t const word = warp.draw(counter(queue), 1);
    int64_t const row = earlier_.from[queue] + (word & ~closed);
    uint32_t const rotation = static_cast<uint32_t>(row) * 0x9e3779b9U >> 24;
    int64_t const ticket = dealt_ + row * queues_ + ((queue + rotation) & (queues_ - 1));
    if (ticket >= count_) return false;
    cursor = tile(ticket);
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
    int64_t const rows = ceil_div(count_ - dealt_, queues_);
    int64_t left = 0;
    for (int queue = 0; queue < queues_; ++queue) left += max(rows - draws.from[queue], 0);
    return left == 0 ? 0 : max(end_ - tile(dealt_ + rows * queues_ - left).begin, 1);
  }

 private:
  KOKKOS_FUNCTION Cursor tile(int64_t ticket) const {
    return {min(begin_ + ticket * tile_, end_), min(begin_ + (ticket + 1) * tile_, end_)};
  }

  KOKKOS_FUNCTION int64_t* counter(int queue) const {
    return counters_ + queue * OutputTuning<Exec>::queue_pitch;
  }

  int64_t begin_;
  int64_t end_;
  int64_t tile_;   // items
  int64_t count_;  // of tiles
  int64_t* counters_;
  Draws earlier_;
  int64_t dealt_;
  int queues_;  // a power of two
};

// Under an ordered output, a whole team takes a tile, and the tiles are numbered in the order of
// their items. Each team chooses the length of its next tile, as a number of *units*. One counter
// holds both the tiles and the units that have been drawn, so one atomic gives a tile's number and
// its items. Its sign bit closes it. Every tile that is drawn before that is finished, so a round
// runs the first items of its window.
template <class Exec>
class OrderedScheduler {
  static constexpr int unit_bits = 32;

 public:
  struct Tile {
    int64_t begin;
    int64_t end;
    int number;
    int run;  // the items of a lane
  };

  KOKKOS_FUNCTION OrderedScheduler(Schedule const& schedule, int64_t items, int64_t teams)
      : begin_(schedule.window.first),
        end_(schedule.window.end(items)),
        earlier_tiles_(schedule.earlier_tiles),
        counter_(schedule.counters),
        threads_(schedule.team_warps * schedule.width) {
    least_run_ = static_cast<int>(max(ceil_div(items, schedule.most_tiles * threads_), 1));
    // Longer tiles would leave teams without one.
    int64_t const share = ceil_div(end_ - begin_, teams * threads_);
    int64_t const most = min(schedule.most_run, Tuning<Exec>::gpu ? 2 * share - 1 : share / 4);
    most_units_ = bit_floor<int>(max(most / least_run_, 1));
  }

  // For one thread of the team, which would like a `run` of so many items for each lane. If it gets
  // none, the team's last tile stays, with a run of zero.
  KOKKOS_FUNCTION void draw(int run, Tile& tile) const {
    int const wanted = run / least_run_;
    int const units =
        wanted >= most_units_ ? most_units_ : 1 << highest_bit(static_cast<uint32_t>(wanted | 1));
    int64_t const word = fetch_add(counter_, (int64_t{1} << unit_bits) + units);
    int64_t const unit = int64_t{least_run_} * threads_;
    int64_t const begin = begin_ + (word & ((int64_t{1} << unit_bits) - 1)) * unit;
    tile.run = 0;
    if (word < 0 || begin >= end_) return;
    tile = {begin, min(begin + units * unit, end_),
            static_cast<int>(earlier_tiles_ + (word >> unit_bits)), units * least_run_};
  }

  KOKKOS_FUNCTION void close() const { set_bits(counter_, ~largest<int64_t>); }

  KOKKOS_FUNCTION static bool all_dealt() { return false; }

  KOKKOS_FUNCTION void collect(Warp<Exec> const& warp, Draws* /*draws*/) const {
    if (warp.leads()) *counter_ = 0;
  }

 private:
  int64_t begin_;
  int64_t end_;
  int64_t earlier_tiles_;
  int64_t* counter_;
  int threads_;  // of a team that run items
  int least_run_;
  int most_units_;
};

}  // namespace Bellows::Impl

#endif
