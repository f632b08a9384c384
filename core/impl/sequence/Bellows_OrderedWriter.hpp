// How a step's values get to their places in a vector `in_order` or in a ragged array.
//
// The values of a lane in one step are its *strip*: the pieces that it has *spilled* to the
// overflow, and then its column on the stage. At the end of a tile, the team sums its strips and
// looks back for its place. It does not wait long. If an earlier tile is late, or the storage has
// no room, the columns become pieces too, and the team goes on. So do the columns of a warp that
// has spilled, and of rows filled in no order.
#ifndef BELLOWS_IMPL_ORDERED_WRITER_HPP
#define BELLOWS_IMPL_ORDERED_WRITER_HPP

#include <impl/primitives/Bellows_TilePrefix.hpp>
#include <impl/sequence/Bellows_SequenceWriter.hpp>

namespace Bellows::Impl {

// The size of a container before the call: in a word on the device, or else known to the host.
struct SizeBefore {
  int64_t* word;
  int64_t known;

  KOKKOS_FUNCTION int64_t get() const { return word ? load_relaxed(word) : known; }
};

// What the kernels after the last round need, which the host may not know.
struct PieceTotals {
  int64_t size_before;
  int64_t pieces;
  int64_t tiles;
};

// Arrays with an entry for each tile, which the tile's team writes.
struct Tiles {
  uint64_t* statuses;
  int64_t* sizes;
  int64_t* first_items;  // if each item has a row
};

template <class Tag, class T, class Offset, Order O>
class OrderedWriter;

// `Offset` is that of the rows, or void if there are none.
template <class Tag, class T, class Offset, Order O>
struct OrderedSink : SequenceSink<T> {
  using Writer = OrderedWriter<Tag, T, Offset, O>;

  SizeBefore size{};
  int64_t earlier_values = 0;  // of this call's earlier rounds
  int polls = 0;               // how often a tile polls the earlier ones; -1 for no limit
  bool has_room = false;       // by the user's promise
  Tiles tiles{};
  PieceTotals* totals = nullptr;
  Offset* row_ends = nullptr;              // under Order::items
  StageLayout::Array<std::uint16_t> ends;  // of each item in its strip
  int64_t* row_lengths = nullptr;          // under the other orders

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& report,
                                Conclusion const& how) const {
    if (!warp.leads()) return;
    if (this->columns.length == 0) report.emitted = report.pieces.taken;  // see write_alone
    int64_t const before = report.size_before = size.get();
    int64_t const all_pieces = this->pieces.first + report.pieces.taken;
    *totals = {before, all_pieces, how.tiles};
    if (size.word && how.complete && all_pieces == 0) {
      *size.word = before + earlier_values + report.emitted;
    }
  }
};

template <class Tag, class T, class Offset, Order O>
class OrderedWriter : public SequenceWriter<T> {
  using Base = SequenceWriter<T>;
  using Base::filled;
  using Base::origin_;
  using Base::share_;
  using Base::spilled_;
  using Sink = OrderedSink<Tag, T, Offset, O>;
  static constexpr bool has_ends = O == Order::items && !std::is_void_v<Offset>;
  static constexpr int64_t far_end = largest<std::uint16_t>;  // The real one is in `row_ends`.

 public:
  using typename Base::Item;
  static constexpr bool numbers_items = true;
  static constexpr bool ordered = O != Order::rows;
  static constexpr bool has_columns = true;

  KOKKOS_FUNCTION explicit OrderedWriter(Sink const& sink)
      : Base(sink, ordered ? Placement::tile : Placement::row), own_(sink) {}

  using Base::start;
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void start(Lane<Exec> const& me) {
    Base::start(me);
    if (has_ends) {
      ends_ =
          own_.ends.in(me.stage) + me.warp.in_team * me.warp.lanes * OutputTuning<Exec>::row_run;
    }
    if (ordered && me.team.team_rank() == 0) first_size(me) = own_.size.get();
  }

  KOKKOS_FORCEINLINE_FUNCTION SequenceEmitter<Tag, T> argument(Item& item, int64_t& count,
                                                               Visit const& visit) {
    if (!ordered) origin_ = visit.row;
    this->is_light_ = visit.is_light;
    return {*this, item, count, !this->has_cursor_};
  }

  KOKKOS_FORCEINLINE_FUNCTION void close([[maybe_unused]] Visit const& visit,
                                         [[maybe_unused]] int64_t count) {
    if constexpr (has_ends) {
      int64_t const end = spilled_ + filled();
      ends_[visit.place] = static_cast<std::uint16_t>(min(end, far_end));
      if (end >= far_end) own_.row_ends[visit.row] = static_cast<Offset>(end);
    } else if constexpr (O == Order::segments) {
      if (visit.row != row_) add_to_row();
      row_ = visit.row;
      in_row_ += count;
    } else if constexpr (O == Order::rows) {
      if (this->has_cursor_) own_.row_lengths[visit.row] = count;
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Lane<Exec> const& me, Step& step,
                                            Item (&/*items*/)[1]) {
    Warp<Exec> const& warp = me.warp;
    auto const through = static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(filled())));
    bool const has_gaps = warp.any(spilled_ > 0);
    if (has_gaps && warp.most(spilled_ > 0)) step.is_heavy = true;
    int64_t const gaps = has_gaps ? warp.inclusive_sum(spilled_) : 0;
    int64_t const count = warp.from_lane(warp.lanes - 1, through + gaps);
    if constexpr (ordered) {
      end_tile(me, step, through, has_gaps, gaps, count);
    } else if (count > 0) {
      if (warp.leads()) fetch_add(&own_.counters->emitted, count);
      this->write_columns(warp, through, defer(warp, through, filled() > 0, origin_, 0));
    }
    spilled_ = 0;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Teammate<Exec> const& me, Step& /*step*/,
                                            Item (&items)[1]) {
    int const turn = meet_holders(me, *share_, items[0].present,
                                  [&](int holders) { share_->first = own_.pieces.take(holders); });
    if (me.caller.rank == 0) own_.row_lengths[origin_] = share_->length;
    if (items[0].present) this->write_alone(share_->first + turn, spilled_, items[0].get());
  }

  using Base::finish;
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void finish(Lane<Exec> const& me) {
    if constexpr (O == Order::segments) add_to_row();
    // A team is sure to see at least what its own threads appended through a ref.
    if (ordered && me.team.team_rank() == 0 && first_size(me) != own_.size.get()) {
      abort_kernel("Bellows: a ref appended to a vector that the same call fills in_order");
    }
  }

 private:
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int64_t& first_size(Lane<Exec> const& me) const {
    return own_.sums.in(me.stage)[me.team.team_size() / me.warp.lanes + 1];
  }

  // `through` and `gaps` are the running sums of the columns and of what the lanes have spilled.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void end_tile(Lane<Exec> const& me, Step& step, int through,
                                            bool has_gaps, int64_t gaps, int64_t count) {
    Warp<Exec> const& warp = me.warp;
    auto const [of_team, in_team] =
        place_team(me, own_.sums.in(me.stage), count, [&](int64_t size) BELLOWS_IMPL_INLINED {
          step.next_run = this->fitting_run(step.next_run, size, step.run, me.team.team_size());
          return link(me, step, size);
        });
    int64_t const strip = in_team + (gaps - spilled_) + (through - filled());  // in the tile
    if (origin_ < 0) {
      PieceHeader& anchor = *own_.pieces.at(~origin_);
      anchor.origin = step.tile;
      anchor.offset = strip;
      origin_ = 0;
    }
    if constexpr (has_ends) write_ends(warp, step, max(of_team, 0) + strip);

    // The count is read again, to spare the look-back two registers.
    count = own_.sums.in(me.stage)[warp.in_team];
    int64_t const first = of_team + in_team;
    bool const fits = of_team >= 0 && first + count <= own_.positions.capacity;
    if (!fits && own_.has_room) this->full = true;
    if (count == 0) return;
    this->write_columns(warp, through,
                        fits && !has_gaps
                            ? own_.positions.data + first
                            : defer(warp, through, warp.leads() || spilled_ > 0, step.tile, strip));
  }

  // Publishes the tile's size. Returns its position in the container, or -1 if it is late.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int64_t link(Lane<Exec> const& me, Step const& step, int64_t size) {
    uint64_t* const status = own_.tiles.statuses + step.tile;
    if (me.warp.leads()) {
      store_relaxed(status, TileStatus::aggregate(size));
      own_.tiles.sizes[step.tile] = size;
      if (has_ends) own_.tiles.first_items[step.tile] = step.first;
      fetch_add(&own_.counters->emitted, size);
    }
    int64_t const before =
        look_back<true>(me.warp, own_.tiles.statuses, step.tile, OutputTuning<Exec>::ordered_naps,
                        is_late_ ? 0 : own_.polls);
    is_late_ = before < 0;  // Then the team's next tile most likely is too.
    if (!me.warp.leads()) return 0;
    store_relaxed(status, before < 0 ? TileStatus::late : TileStatus::inclusive(before + size));
    if (before >= 0) return first_size(me) + before;
    store_relaxed(&own_.counters->late_tiles, int64_t{1});
    return -1;
  }

  // The lane's strip starts at `begin`. In a late tile that is an offset from the tile's start,
  // which CorrectLateRows adds later.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void write_ends(Warp<Exec> const& warp, Step const& step,
                                              int64_t begin) const {
    using Unsigned = std::make_unsigned_t<Offset>;  // The host reports a total that does not fit.
    Offset* const to = own_.row_ends + step.first;
    int const run_bits = highest_bit(static_cast<uint32_t>(step.run));
    for (int k = warp.lane; k - warp.lane < step.items; k += warp.lanes) {
      auto const strip = warp.from_lane(k >> run_bits, static_cast<Unsigned>(begin));
      if (k >= step.items) continue;
      auto const end = static_cast<Unsigned>(ends_[k] < far_end ? ends_[k] : to[k]);
      to[k] = static_cast<Offset>(strip + end);
    }
  }

  // Ends the open pieces, and turns the columns into pieces too. Such a piece begins at each lane
  // for which `starts` is true, and includes the columns up to the next one. The headers are in the
  // order of the result, since the copy's stores then fill whole sectors. Returns where the columns
  // go, or null if there is no memory.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION T* defer(Warp<Exec> const& warp, int through, bool starts,
                                       int64_t origin, int64_t strip) {
    using Mask = typename Warp<Exec>::Mask;
    OverflowRef<T> const& overflow = own_.positions.overflow;
    int const total = warp.from_lane(warp.lanes - 1, through);
    Mask const spillers = warp.ballot(this->open_ > 0);
    Mask const starters = warp.ballot(starts);
    int const values = static_cast<int>(round_up(total, StageColumns<T>::quantum));
    int const pieces = warp.count(spillers) + warp.count(starters);
    int64_t position = warp.leads() ? overflow.take(values) : 0;
    int64_t index = warp.leads() ? own_.pieces.take(pieces) : 0;
    bool const failed = warp.leads() && !(overflow.reach(position + values, this->full) &&
                                          own_.pieces.reach(index + pieces, this->full));
    if (warp.any(failed)) {
      this->open_ = 0;
      return nullptr;
    }
    position = warp.from_lane(0, position);
    index = warp.from_lane(0, index) + warp.count_before(spillers) + warp.count_before(starters);

    int const begin = through - filled();
    Mask const later = starters & ~((Mask{2} << warp.lane) - 1);
    int const next = warp.from_lane(later == 0 ? 0 : lowest_bit(later), begin);
    if (this->open_ > 0) *own_.pieces.at(index++) = this->end_piece(origin, strip);
    if (starts) {
      *own_.pieces.at(index) = {position + begin, origin, strip + spilled_,
                                (later == 0 ? total : next) - begin};
    }
    return overflow.at(position);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_to_row() {
    if (in_row_ > 0) fetch_add(own_.row_lengths + row_, in_row_);
    in_row_ = 0;
  }

  bool is_late_ = false;
  FromKernel<Sink> own_;
  std::uint16_t* ends_ = nullptr;
  int64_t row_ = 0;     // under segments, that of the last item
  int64_t in_row_ = 0;  // its values that are not yet in its length
};

}  // namespace Bellows::Impl

#endif
