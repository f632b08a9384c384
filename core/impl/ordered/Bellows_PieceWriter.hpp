// How a kernel of parallel_emit writes values in order under any contract: as pieces in a pool,
// each of which knows its place in its tile.
#ifndef BELLOWS_IMPL_PIECE_WRITER_HPP
#define BELLOWS_IMPL_PIECE_WRITER_HPP

#include <impl/ordered/Bellows_Column.hpp>

namespace Bellows::Impl {

// What the kernels after the last round need, which the host may not know.
struct PieceTotals {
  int64_t size_before;
  int64_t pieces;
  int64_t tiles;
};

template <class T, class Argument, bool HasRows>
class PieceWriter;

template <class T, class Argument, bool HasRows>
struct PieceSink : OrderedSink<T> {
  using Writer = PieceWriter<T, Argument, HasRows>;

  int64_t* tile_sizes = nullptr;
  int64_t* row_lengths = nullptr;
  PieceTotals* totals = nullptr;
  bool rerun = false;

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& report,
                                Conclusion const& how) const {
    if (!warp.leads()) return;
    totals->size_before = report.size_before = this->size.get();
    totals->pieces = this->earlier_pieces + report.pieces;
    if (!rerun) totals->tiles = how.tiles;
  }
};

// At the end of a step, the columns join the warp's buffer in the order of the lanes, and a buffer
// makes one piece. A long item has left a *gap* before what is still in its column, so a new piece
// starts there. Only now is its place in the tile known, and its anchor learns it. A rerun has no
// tiles: it fills the rest of its item's gap from the anchor.
template <class T, class Argument, bool HasRows>
class PieceWriter : public ColumnWriter<T> {
  using Base = ColumnWriter<T>;
  using Base::anchor_;
  using Base::buffer_;
  using Base::filled;
  using Base::tile_;
  using Sink = PieceSink<T, Argument, HasRows>;

 public:
  static constexpr bool ordered = true;

  struct Item {
    int64_t row;
    int64_t gap;
  };

  KOKKOS_FUNCTION explicit PieceWriter(Sink const& sink) : Base(sink, true), own_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& /*item*/, Tally& tally, bool may_refuse) {
    return {*this, tally, may_refuse};
  }

  KOKKOS_FUNCTION void open_tile(int64_t tile, bool resumed) {
    if (own_.rerun) return;
    tile_ = static_cast<int>(tile);
    flushed_ = resumed ? own_.tile_sizes[tile] : 0;
  }

  KOKKOS_FUNCTION void open(Item& item, int64_t row, Tally& tally) {
    item.row = row;
    if (own_.rerun) anchor_ = tally.resume_at;
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(Item& item, Tally& tally) {
    if (own_.rerun) {
      if (filled() > 0) this->spill(tally.emitted, this->take_share(filled(), 1));
      return;
    }
    item.gap = tally.emitted - filled();
    tally.resume_at = anchor_;
    if (HasRows && item.gap > 0) fetch_add(own_.row_lengths + item.row, item.gap);
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[1]) {
    if (own_.rerun) return;
    warp.sync();  // A loop that emits lets the lanes drift apart.
    auto const through = static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(filled())));
    int const of_step = warp.from_lane(warp.lanes - 1, through);
    if constexpr (HasRows) add_to_rows(warp, items[0].row, through);
    if (count_ + of_step > own_.buffer_size) flush(warp);
    int const place = count_ + through - filled();
    this->to_buffer(place, 0, filled());
    count_ += of_step;
    this->next_ = this->column_;
    if (warp.any(items[0].gap > 0)) flush_with_gaps(warp, place, items[0].gap);
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void close_tile(Warp<Exec> const& warp) {
    if (own_.rerun) return;
    flush(warp);
    warp.sync();
    if (warp.leads()) own_.tile_sizes[tile_] = flushed_;
  }

 private:
  // Neighbouring lanes with the same row share an atomic. `through` sums their columns.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void add_to_rows(Warp<Exec> const& warp, int64_t row,
                                               int through) const {
    using Mask = typename Warp<Exec>::Mask;
    int64_t const next_row = warp.from_lane(warp.lane + 1, row);
    bool const is_last = warp.lane == warp.lanes - 1 || next_row != row;
    Mask const earlier = warp.ballot(is_last) & ((Mask{1} << warp.lane) - 1);
    int const before = warp.from_lane(earlier == 0 ? 0 : highest_bit(earlier), through);
    int const count = earlier == 0 ? through : through - before;
    if (is_last && count > 0) fetch_add(own_.row_lengths + row, count);
  }

  // Empties the buffer into the pool, as so many pieces, of which the first has `first_count`.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION auto to_pool(Warp<Exec> const& warp, int pieces, int first_count) {
    warp.sync();
    auto const share = warp.once([&] { return this->take_share(count_, pieces); });
    if (share.beyond_limit) this->full = true;
    if (share.exists) {
      warp.copy_out(buffer_, count_, own_.pool, share.value);
      if (warp.leads())
        own_.pieces[share.piece] = {share.value, flushed_, no_anchor, tile_, first_count};
    }
    warp.sync();
    flushed_ += count_;
    count_ = 0;
    return share;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Warp<Exec> const& warp) {
    if (count_ > 0) to_pool(warp, 1, count_);
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush_with_gaps(Warp<Exec> const& warp, int place, int64_t gap) {
    using Mask = typename Warp<Exec>::Mask;
    Mask const long_items = warp.ballot(gap > 0);
    Mask const later = long_items & ~((Mask{2} << warp.lane) - 1);
    int const next = warp.from_lane(later == 0 ? 0 : lowest_bit(later), place);
    int const count = (later == 0 ? count_ : next) - place;
    int64_t const gaps = warp.inclusive_sum(gap);
    int64_t const offset = flushed_ + place + gaps;
    auto const share =
        to_pool(warp, 1 + warp.count(long_items), warp.from_lane(lowest_bit(long_items), place));
    if (share.exists && gap > 0) {
      own_.pieces[share.piece + 1 + warp.count_before(long_items)] = {share.value + place, offset,
                                                                      no_anchor, tile_, count};
    }
    if (anchor_ != no_anchor) own_.pieces[anchor_].offset = offset - gap;
    anchor_ = no_anchor;
    flushed_ += warp.from_lane(warp.lanes - 1, gaps);
  }

  Sink const& own_;
  int count_ = 0;        // in the buffer
  int64_t flushed_ = 0;  // the tile's values before those
};

}  // namespace Bellows::Impl

#endif
