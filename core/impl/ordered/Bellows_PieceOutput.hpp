// An ordered output under any contract, beside any others. The rounds fill a pool with pieces. A
// scan of the tiles' sizes then gives each piece its place.
#ifndef BELLOWS_IMPL_PIECE_OUTPUT_HPP
#define BELLOWS_IMPL_PIECE_OUTPUT_HPP

#include <impl/ordered/Bellows_OrderedOutput.hpp>
#include <impl/ordered/Bellows_PieceWriter.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>

namespace Bellows::Impl {

// The extent of the scan of the tiles' sizes, whose sum the container gains.
struct TileExtent {
  static constexpr bool exact = false;
  static constexpr bool in_place = false;

  PieceTotals const* totals;
  int64_t most;
  int64_t* size;  // may be null

  KOKKOS_FUNCTION int64_t items() const { return totals->tiles; }
  KOKKOS_FUNCTION void finish(int64_t sum) const {
    if (size) *size = totals->size_before + sum;
  }
};

// The warps take the pieces in turns.
template <class Exec, class T>
struct PlacePieces {
  PieceTotals const* totals;
  PieceHeader const* pieces;
  int64_t const* tile_offsets;
  T const* pool;
  T* values;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    int64_t const warps = int64_t{team.league_size()} * Tuning<Exec>::team_warps;
    int64_t const count = totals->pieces;
    // Each lane looks up one piece, so that those loads overlap.
    for (int64_t first = warp.in_league; first < count; first += warps * warp.lanes) {
      int64_t const at = first + warps * warp.lane;
      PieceHeader const own = at < count ? pieces[at] : PieceHeader{};
      int64_t const to = at < count ? place_of(own) : 0;
      for (int lane = 0; lane < warp.lanes && first + warps * lane < count; ++lane) {
        move(warp, pool + warp.from_lane(lane, own.from), warp.from_lane(lane, own.count),
             warp.from_lane(lane, to));
      }
    }
  }

  KOKKOS_FUNCTION int64_t place_of(PieceHeader const& piece) const {
    PieceHeader const origin =
        piece.anchor == no_anchor ? PieceHeader{0, 0, 0, piece.tile, 0} : pieces[piece.anchor];
    return totals->size_before + tile_offsets[origin.tile] + origin.offset + piece.offset;
  }

  KOKKOS_FUNCTION void move(Warp<Exec> const& warp, T const* from, int count, int64_t place) const {
    T* const to = values + place;
    read_short_run(
        warp, 0, count, [=](int64_t k) { return from[k]; },
        [=](int k, T const& value, bool valid) {
          if (valid) to[k] = value;
        });
  }
};

template <class Exec, class Destination>
class PieceOutput
    : public OrderedOutput<
          Exec, Destination,
          PieceSink<typename Destination::value_type, typename Destination::emitter_type,
                    !std::is_void_v<typename Destination::offset_type>>> {
  using Base = typename PieceOutput::OrderedOutput;
  using Base::destination_;
  using Base::exec_;
  using Base::label;
  using Base::sink_;
  using typename Base::Space;
  using typename Base::T;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int64_t totals_words = bytes_of<PieceTotals> / bytes_of<int64_t>;

 public:
  using Base::Base;

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    this->pools_all_ = true;
    int64_t const usual =
        OutputTuning<Exec>::piece_stage_bytes / config.stage_sharers / bytes_of<T>;
    sink_.rows = static_cast<int>(max(overrides().stage_values.value_or(usual) / lanes, 1));
    sink_.buffer_size = sink_.rows * lanes;
    int const team_warps = config.team_size / lanes;
    sink_.columns = stage.add<T>(team_warps * sink_.buffer_size);
    sink_.buffers = stage.add<T>(team_warps * sink_.buffer_size);

    threads_ = config.teams * config.team_size;
    // A warp's last step may spill its columns, flush its buffer, and fill that again.
    if (!config.has_room) this->staged_ = 3 * threads_ * sink_.rows;
    if (config.bound >= 0) this->most_values_ = saturating_product(config.items, config.bound);
    has_long_items_ = config.bound < 0 || config.bound > sink_.rows;
    most_tiles_ = config.most_tiles;
    workspace_ = {exec_, label("tiles"), totals_words + most_tiles_};
    sink_.totals = reinterpret_cast<PieceTotals*>(workspace_.data());
    sink_.tile_sizes = workspace_.data() + totals_words;
    if constexpr (Base::has_rows) {
      row_lengths_ = {exec_, label("rows"), zeroed, config.rows};
      sink_.row_lengths = row_lengths_.data();
    }
  }

  typename Base::Sink const& sink(OutputCounters* counters, bool rerun) {
    launched_ = true;
    make_room_for_pieces();
    sink_.counters = counters;
    sink_.size = destination_.size();
    sink_.rerun = rerun;
    return sink_;
  }

  void finish() {
    if (!launched_) return;
    int64_t const capacity = destination_.capacity();
    if (this->reported_) destination_.make_room(exec_, this->size_, this->total(), this->size_);
    if constexpr (Base::has_rows) {
      using Offset = typename Destination::offset_type;
      int64_t const rows = this->rows_;
      lookback_scan(
          exec_, label("rows"), rows,
          RunningSums<int64_t, Offset>{
              {sink_.row_lengths}, {destination_.next_rows(exec_, rows)}, rows, this->size_},
          nullptr);
    }
    place_pieces();
    if constexpr (Base::has_rows) destination_.add_rows(this->rows_);
    destination_.set_size(exec_, this->total(), SizeIs::being_stored);
    if (destination_.capacity() > capacity) warm_cache();
  }

 private:
  // Two buffers that follow each other in a tile hold more than one could, and each tile ends one
  // early, in each round that runs some of it. A long item has a piece for each full column, and
  // ends two more. A rerun ends one.
  void make_room_for_pieces() {
    int64_t const values = sink_.pool_size - sink_.earlier_values;
    int64_t const of_long_items = has_long_items_ ? 3 * (values / sink_.rows) + threads_ : 0;
    int64_t const needed = sink_.earlier_pieces + 2 * values / sink_.buffer_size + most_tiles_ +
                           threads_ / lanes + of_long_items;
    if (needed <= sink_.most_pieces) return;
    Cache::instance().forget(pieces_.data());
    grow_to_meet({sink_.most_pieces, needed}, [&](int64_t count) {
      Temporary<PieceHeader*, Space> const pieces(exec_, label("pieces"), count);
      copy(exec_, label("move"), pieces.data(), pieces_.data(), sink_.earlier_pieces);
      pieces_ = pieces;
      sink_.pieces = pieces.data();
      sink_.most_pieces = count;
    });
  }

  void place_pieces() {
    lookback_scan(
        exec_, label("tiles"), TileExtent{sink_.totals, most_tiles_, destination_.size().word},
        RunningSums<int64_t, int64_t>{{sink_.tile_sizes}, {sink_.tile_sizes}, unknown_size});
    int64_t const pieces = this->reported_ ? sink_.earlier_pieces : sink_.most_pieces;
    Kokkos::parallel_for(label("place"),
                         teams_of_warps(exec_, clamp(pieces, 1, resident_teams(exec_, lanes))),
                         PlacePieces<Exec, T>{sink_.totals, sink_.pieces, sink_.tile_sizes,
                                              sink_.pool, destination_.data()});
  }

  // Leaves in the cache what refilling the grown container takes, so that a loop allocates in its
  // first step only. If there is no memory for it, the next call says so.
  void warm_cache() {
    this->pool_ = {};
    pieces_ = {};
    this->pooled_ = sink_.earlier_values = sink_.earlier_pieces = sink_.most_pieces = 0;
    try_resize(destination_.capacity() + destination_.size().known, [&](int64_t limit) {
      this->resize_pool(limit);
      make_room_for_pieces();
    });
  }

  bool launched_ = false;
  bool has_long_items_ = true;
  int64_t threads_ = 0;
  int64_t most_tiles_ = 0;
  Temporary<int64_t*, Space> workspace_;  // the totals, then the tiles' sizes
  Temporary<int64_t*, Space> row_lengths_;
  Temporary<PieceHeader*, Space> pieces_;
};

}  // namespace Bellows::Impl

#endif
