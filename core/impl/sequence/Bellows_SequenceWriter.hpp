// How a thread emits to a vector or to rows. `emit` is a comparison and a store at a *cursor*.
//
// The cursor is on the lane's column of the stage, or on its padded row. When that is full,
//   - the column of a vector in any order goes straight to its positions;
//   - any other column goes to the overflow;
//   - the cursor of a padded row moves to the overflow.
//
// A thread takes room in the overflow for several columns at once. What it has put into that room
// is its *open piece*, which gets its header when the room is used up, or else when the step ends.
//
// A thread of a user's team has no cursor. It holds its first value until the team meets, and
// stores the others one by one.
//
// The classes that derive from this say what happens at the end of a step. They share this type so
// that a container has one type of emitter. Once it has inlined the functor, the compiler sees
// which of them it is.
#ifndef BELLOWS_IMPL_SEQUENCE_WRITER_HPP
#define BELLOWS_IMPL_SEQUENCE_WRITER_HPP

#include <impl/emit/Bellows_Emitter.hpp>
#include <impl/sequence/Bellows_Concatenate.hpp>
#include <impl/sequence/Bellows_SequenceSink.hpp>

namespace Bellows::Impl {

// What says where a value belongs.
enum class Placement : std::uint8_t { any, tile, row, padded_row };

template <class T>
class SequenceWriter : public WriterBase {
 public:
  using Item = Held<T>;

  KOKKOS_FORCEINLINE_FUNCTION void put(Item& item, bool holds, T const& value) {
    if (holds && !item.present) {
      item.set(value);
      if (placement_ == Placement::row) spilled_ = take_number_in_team(&share_->length);
    } else if (!has_cursor_) {
      put_alone(value);
    } else {
      if (!BELLOWS_IMPL_LIKELY(left_ > 0)) make_room();
      push(value);
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void start(Lane<Exec> const& me) {
    has_cursor_ = true;
    left_ = sink_.columns.length;
    next_ = sink_.columns.values.in(me.stage) + me.team.team_rank() * left_;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void start(Teammate<Exec> const& me) {
    share_ = sink_.share.in(me.stage);
    if (me.caller.rank == 0) *share_ = {};
  }

 protected:
  KOKKOS_FUNCTION SequenceWriter(SequenceSink<T> const& sink, Placement placement)
      : placement_(placement), sink_(sink) {}

  KOKKOS_FORCEINLINE_FUNCTION void push(T const& value) {
    assign(*next_, value);
    next_ += placement_ == Placement::padded_row ? stride_ : 1;
    --left_;
  }

  KOKKOS_FORCEINLINE_FUNCTION int filled() const { return sink_.columns.length - left_; }

  // Returns the start of the column.
  KOKKOS_FORCEINLINE_FUNCTION T* rewind() {
    next_ -= filled();
    left_ = sink_.columns.length;
    return next_;
  }

  // How many items, up to `most`, a lane can run before its column is half full, given that `lanes`
  // lanes with `items` items each emitted `values` values in all.
  KOKKOS_FORCEINLINE_FUNCTION int fitting_run(int most, int64_t values, int items,
                                              int lanes) const {
    float const room = 0.5F * static_cast<float>(sink_.columns.length * lanes);
    float const run = room * static_cast<float>(items) / static_cast<float>(values + 1);
    return run < 1 ? 1 : run < static_cast<float>(most) ? static_cast<int>(run) : most;
  }

  // Empties the warp's columns, one after another, to the array `to`. A null one drops the values.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void write_columns(Warp<Exec> const& warp, int through, T* to) {
    int const count = filled();
    int const own = warp.lane * sink_.columns.length;
    T const* const columns = rewind() - own;
    warp.sync();
    if (to == nullptr) return;
    concatenate<T>(
        warp, count, through, to, own - (through - count),
        [&](int shift, auto k) { return columns + (shift + static_cast<int>(k)); },
        [&](int /*shift*/, auto k) { return to + k; });
    warp.sync();
  }

  // Ends the open piece, and returns its header. The thread's values start at `offset`.
  KOKKOS_FORCEINLINE_FUNCTION PieceHeader end_piece(int64_t origin, int64_t offset) {
    int const count = open_;
    open_ = 0;
    return {position_ - count, origin, offset + spilled_ - count, count};
  }

  // Ends the open piece and stores its header, without waiting for the other lanes.
  KOKKOS_FORCEINLINE_FUNCTION void store_open_piece() {
    if (open_ == 0) return;
    int64_t const index = sink_.pieces.take_together(1);
    PieceHeader const piece = end_piece(origin_, 0);
    if (!sink_.pieces.reach(index + 1, full)) return;
    *sink_.pieces.at(index) = piece;
    if (placement_ == Placement::tile && piece.offset == 0) origin_ = ~index;
  }

  // Each value of a user's team is a piece of its own, so the header's `index` is its position too.
  KOKKOS_FORCEINLINE_FUNCTION void write_alone(int64_t index, int64_t offset, T const& value) {
    if (!sink_.positions.overflow.reach(index + 1, full)) return;
    if (!sink_.pieces.reach(index + 1, full)) return;
    assign(*sink_.positions.overflow.at(index), value);
    *sink_.pieces.at(index) = {index, origin_, offset, 1};
  }

  // Narrow members stand together, since padding would cost a recursion on CUDA its stack.
  bool has_cursor_ = false;
  bool is_light_ = false;     // Few lanes are expected to need more room; see run_in_loop.
  bool has_written_ = false;  // The lane's column went to a vector within this step.
  Placement placement_;
  FromKernel<SequenceSink<T>> sink_;
  T* next_ = nullptr;
  int64_t stride_ = 1;  // of a padded row
  TeamShare* share_ = nullptr;
  int64_t origin_ = 0;   // of the next piece
  int64_t spilled_ = 0;  // values before the column, or before the end of the cursor's room
  int open_ = 0;         // those of them in the open piece
  int left_ = 0;         // places from the cursor on

 private:
  KOKKOS_FORCEINLINE_FUNCTION void make_room() {
    if (placement_ == Placement::any) {
      return Target::run_in_loop(is_light_, [&]() BELLOWS_IMPL_INLINED { write_own_column(); });
    }
    int const length = sink_.columns.length;
    T* const piece = next_column();
    if (placement_ == Placement::padded_row) {
      next_ = piece;
      left_ = length;
      stride_ = 1;
      return;
    }
    using Unit = typename StageColumns<T>::Unit;
    auto const* const from = reinterpret_cast<Unit const*>(rewind());
    int const units = length * static_cast<int>(sizeof(T)) / static_cast<int>(sizeof(Unit));
    BELLOWS_IMPL_UNROLL_BY(3)  // A usual column has nine.
    for (int k = 0; k < units; ++k) reinterpret_cast<Unit*>(piece)[k] = from[k];
  }

  // Room in the overflow for the next values, as many as a column holds.
  KOKKOS_FORCEINLINE_FUNCTION T* next_column() {
    OverflowRef<T> const& overflow = sink_.positions.overflow;
    int const length = sink_.columns.length;
    if (spare_ == 0) {
      Target::run_in_loop(is_light_, [&]() BELLOWS_IMPL_INLINED {
        store_open_piece();
        int const room = sink_.columns_at_once * length;
        position_ = overflow.take_together(room);
        if (!overflow.reach(position_ + room, full)) position_ = 0;
      });
      spare_ = sink_.columns_at_once;
    }
    --spare_;
    spilled_ += length;
    open_ += length;
    position_ += length;
    return overflow.at(position_ - length);
  }

  // The lanes that get here together share an atomic, and their stores coalesce.
  KOKKOS_FORCEINLINE_FUNCTION void write_own_column() {
    Positions<T> const& positions = sink_.positions;
    Peers const peers(sink_.counters);
    int const length = sink_.columns.length;
    int const count = length * peers.size();
    int64_t const drawn = peers.from_first(peers.rank() == 0 ? positions.draw(count, full) : 0);
    T const* const from = rewind();
    has_written_ = true;
    if (T* to = positions.as_array(drawn, count)) {
      to += peers.rank();
      BELLOWS_IMPL_UNROLL_BY(4)
      for (int k = 0; k < length; ++k, to += peers.size()) assign(*to, from[k]);
    } else {
      BELLOWS_IMPL_NO_UNROLL
      for (int k = 0; k < length; ++k) {
        assign(positions.of_draw(drawn, peers.rank() + k * peers.size()), from[k]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put_alone(T const& value) {
    if (placement_ == Placement::any) {
      Peers const peers(sink_.counters);
      int64_t const drawn = peers.rank() == 0 ? sink_.positions.draw(peers.size(), full) : 0;
      return assign(sink_.positions.of_draw(peers.from_first(drawn), peers.rank()), value);
    }
    int64_t const position = take_number_in_team(&share_->length);
    if (position < left_) return assign(next_[position * stride_], value);  // in a padded row
    write_alone(sink_.pieces.take_together(1), position, value);
  }

  int64_t position_ = 0;  // of the thread's next room in the overflow
  int spare_ = 0;         // columns from there on
};

// The `emit` of the kind of container that the Tag names.
template <class Tag, class T>
using SequenceEmitter = Emitter<Tag, SequenceWriter<T>, T>;

// Lets one thread of a user's team call draw(holders) for all that hold a value. Returns the
// caller's turn among those.
template <class Exec, class Draw>
KOKKOS_FORCEINLINE_FUNCTION int meet_holders(Teammate<Exec> const& me, TeamShare& share, bool holds,
                                             Draw const& draw) {
  int const turn = holds ? take_number_in_team(&share.holders) : 0;
  me.team.team_barrier();
  if (share.holders == 0) return 0;
  if (me.caller.rank == 0) draw(share.holders);
  me.team.team_barrier();
  return turn;
}

}  // namespace Bellows::Impl

#endif
