// How a thread of an ordered output gathers its values, before their place is known.
#ifndef BELLOWS_IMPL_COLUMN_HPP
#define BELLOWS_IMPL_COLUMN_HPP

#include <impl/emit/Bellows_Emitter.hpp>

namespace Bellows::Impl {

inline constexpr int64_t no_anchor = -1;

// The size of a container before the call: in a word on the device, or else known to the host.
struct SizeBefore {
  int64_t* word;
  int64_t known;

  KOKKOS_FUNCTION int64_t get() const { return word ? *word : known; }
};

// Whether a kernel has put the size after the call in that word.
enum class SizeIs { not_stored, being_stored, stored };

// Values that follow each other both in the pool and in the result. The `offset` counts from the
// start of their tile, or else from that of their *anchor*, the first piece of their item.
struct PieceHeader {
  int64_t from;
  int64_t offset;
  int64_t anchor;
  int tile;
  int count;
};

// The container does not change during the rounds. What cannot go to its place waits in the pool.
template <class T>
struct OrderedSink : SinkBase {
  SizeBefore size{};
  int64_t earlier_values = 0;  // of this call's earlier rounds
  int64_t limit = 0;           // The round stops once the container would be larger than this.
  T* pool = nullptr;
  int64_t pool_size = 0;  // Only a call that throws or aborts gets beyond this.
  PieceHeader* pieces = nullptr;
  int64_t earlier_pieces = 0;
  int64_t most_pieces = 0;
  StageLayout::Array<T> columns;
  int rows = 0;  // of a column
  StageLayout::Array<T> buffers;
  int buffer_size = 0;
};

// A lane's values go to its column of the stage. Those of a *long* item, which outgrows it, go to
// the pool one full column at a time.
template <class T>
class ColumnWriter : public WriterBase {
 public:
  static constexpr bool gives_credit = false;
  static constexpr bool numbers_items = true;

  KOKKOS_FUNCTION ColumnWriter(OrderedSink<T> const& sink, bool spills)
      : sink_(sink), spills_(spills) {}

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& warp,
                                         StageLayout::Unit* memory) {
    lanes_ = warp.lanes;
    column_ = sink_.columns.in(memory) + warp.in_team * sink_.rows * warp.lanes + warp.lane;
    next_ = column_;
    buffer_ = sink_.buffers.in(memory) + warp.in_team * sink_.buffer_size;
  }

  // Only a long item is refused, so its rerun has an anchor.
  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& /*item*/, int64_t position, bool may_refuse,
                                       T const& value) {
    if (!BELLOWS_IMPL_LIKELY(next_ < column_ + sink_.rows * lanes_)) {
      if (!spills_) return true;  // The item is beyond its bound.
      spill(position, share_for_full_column());
      if (may_refuse && full) return false;
    }
    *next_ = value;
    next_ += lanes_;
    return true;
  }

 protected:
  KOKKOS_FORCEINLINE_FUNCTION int filled() const {
    return static_cast<int>(static_cast<uint32_t>(next_ - column_) / static_cast<uint32_t>(lanes_));
  }

  // Where a number of values and their pieces go.
  struct Share {
    int64_t value;
    int64_t piece;
    bool exists;
    bool beyond_limit;
  };

  KOKKOS_FORCEINLINE_FUNCTION Share take_share(int values, int pieces) const {
    int64_t const size = sink_.size.get();
    int64_t const value = sink_.earlier_values + fetch_add(&sink_.counters->taken, values);
    int64_t const piece = sink_.earlier_pieces + fetch_add(&sink_.counters->pieces, pieces);
    return {value, piece, value + values <= sink_.pool_size && piece + pieces <= sink_.most_pieces,
            size + value + values > sink_.limit};
  }

  // The lanes that get here together take their shares at once.
  KOKKOS_FORCEINLINE_FUNCTION Share share_for_full_column() const {
    Peers const peers(sink_.counters);
    Share share{};
    if (peers.rank() == 0) share = take_share(sink_.rows * peers.size(), peers.size());
    share = peers.from_first(share);
    share.value += peers.rank() * sink_.rows;
    share.piece += peers.rank();
    return share;
  }

  // Empties the column, whose values end at this position of their item.
  KOKKOS_FORCEINLINE_FUNCTION void spill(int64_t end, Share const& share) {
    int const count = filled();
    if (share.beyond_limit) full = true;
    if (share.exists) {
      BELLOWS_IMPL_NO_UNROLL
      for (int r = 0; r < count; ++r) sink_.pool[share.value + r] = column_[r * lanes_];
      sink_.pieces[share.piece] = {share.value, end - count, anchor_, tile_, count};
      if (anchor_ == no_anchor) anchor_ = share.piece;
    }
    next_ = column_;
  }

  // Copies the column's rows [first, last) to the warp's buffer, with row 0 at `place`.
  KOKKOS_FORCEINLINE_FUNCTION void to_buffer(int place, int first, int last) const {
    T const* from = column_ + first * lanes_;
    T* to = buffer_ + place + first;
    BELLOWS_IMPL_NO_UNROLL
    for (int left = last - first; left > 0; left -= 4, from += 4 * lanes_, to += 4) {
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < 4; ++r) {
        if (r < left) to[r] = from[r * lanes_];
      }
    }
  }

  OrderedSink<T> const& sink_;
  T* column_ = nullptr;
  T* buffer_ = nullptr;
  T* next_ = nullptr;  // in the column
  int lanes_ = 1;
  int tile_ = 0;
  int64_t anchor_ = no_anchor;
  bool spills_;
};

// The `emit` of a container that may be filled by its own Writer, or in order. Which it is, the
// compiler sees once it has inlined the functor.
template <class Writer, class T>
class SequenceEmitter : NotCopyable {
 public:
  KOKKOS_FUNCTION SequenceEmitter(Writer& writer, typename Writer::Item& item, Tally& tally,
                                  bool may_refuse)
      : writer_(&writer), item_(&item), tally_(tally), may_refuse_(may_refuse) {}

  KOKKOS_FUNCTION SequenceEmitter(ColumnWriter<T>& writer, Tally& tally, bool may_refuse)
      : ordered_(&writer), tally_(tally), may_refuse_(may_refuse), in_order_(true) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(T const& value) const {
    if (in_order_) {
      WriterBase::Item none;
      Emitter<ColumnWriter<T>, T>(*ordered_, none, tally_, may_refuse_)(value);
    } else {
      Emitter<Writer, T>(*writer_, *item_, tally_, may_refuse_)(value);
    }
  }

 private:
  Writer* writer_ = nullptr;
  typename Writer::Item* item_ = nullptr;
  ColumnWriter<T>* ordered_ = nullptr;
  Tally& tally_;
  bool may_refuse_;
  bool in_order_ = false;
};

}  // namespace Bellows::Impl

#endif
