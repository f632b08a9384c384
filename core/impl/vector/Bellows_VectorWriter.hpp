// How a kernel of parallel_emit appends to a vector.
#ifndef BELLOWS_IMPL_VECTOR_WRITER_HPP
#define BELLOWS_IMPL_VECTOR_WRITER_HPP

#include <impl/ordered/Bellows_Column.hpp>
#include <impl/vector/Bellows_VectorSink.hpp>

namespace Bellows::Impl {

// Values go to the warp's buffer, and when that is full, to the LongItemBuffer or the vector. A
// buffer costs one atomic on the vector's size. An item's first value waits in registers until the
// step ends, and the later ones take their places by an atomic on chip. While its columns are open,
// each lane instead fills a column of its own, and the warp writes out row by row.
template <class T>
class VectorWriter : public WriterBase {
  using Sink = VectorSink<T, Impl::VectorWriter>;

 public:
  using Argument = SequenceEmitter<VectorWriter, T>;
  using Item = Held<T>;
  static constexpr bool gives_credit = true;
  static constexpr bool fills_columns = true;

  KOKKOS_FUNCTION explicit VectorWriter(Sink const& sink) : sink_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& item, Tally& tally, bool may_refuse) {
    return {*this, item, tally, may_refuse};
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& warp,
                                         StageLayout::Unit* memory) {
    buffer_ = sink_.buffers.in(memory) + warp.in_team * sink_.buffer_size;
    later_values_ = sink_.counts.in(memory) + warp.in_team;
    lanes_ = warp.lanes;
    if (warp.leads()) *later_values_ = 0;
    warp.sync();
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void expect_long_items(Warp<Exec> const& warp,
                                                     StageLayout::Unit* memory) {
    long_.stage(sink_.long_buffers, warp, memory);
  }

  KOKKOS_FUNCTION int credit() const { return long_.room(); }
  KOKKOS_FORCEINLINE_FUNCTION void spend(T const& value) { long_.push(value); }

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (in_columns_) {
      if (count_ < sink_.columns_end) {  // or else the item is beyond its bound
        buffer_[count_] = value;
        count_ += lanes_;
      }
      return true;
    }
    if (position == 0 && (lanes_ > 1 || (lanes_ == 0 && !may_refuse))) {
      item.set(value);
      return true;
    }
    // Without the hints, GCC moves the store out of line.
    if (BELLOWS_IMPL_LIKELY(lanes_ > 0 && later_ != Later::overran)) {
      int const at = lanes_ > 1 ? count_ + fetch_add<Scope::team>(later_values_, 1) : count_++;
      later_ = at < sink_.buffer_size ? Later::staged : Later::overran;
      if (BELLOWS_IMPL_LIKELY(later_ == Later::staged)) {
        buffer_[at] = value;
        return true;
      }
    }
    long_.flush(sink_, full);
    if (may_refuse && full) return false;
    if (long_.open(position)) {
      long_.push(value);
    } else {
      sink_.append(value, full);
    }
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(Item& /*item*/, Tally& tally) {
    tally.emitted -= credit();
    long_.flush(sink_, full);
  }

  KOKKOS_FUNCTION static bool holds(Item const& item) { return item.present; }
  KOKKOS_FUNCTION int64_t draw(int count) { return sink_.draw(count, full); }
  KOKKOS_FUNCTION void place(Item const& item, int64_t position) const {
    sink_.at(position) = item.get();
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[N]) {
    if constexpr (Warp<Exec>::lanes == 1) {
      if (2 * count_ > sink_.buffer_size) flush(warp);
    } else if (in_columns_) {
      if (warp.any(count_ >= sink_.columns_limit)) flush_columns(warp);
    } else {
      int const later = collect_later_values(warp);
      typename Warp<Exec>::Mask ballots[N];
      int first = 0;
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        ballots[b] = warp.ballot(items[b].present);
        first += warp.count(ballots[b]);
      }
      // Leave room for the first values, and for twice the later ones of a step like this one.
      if (count_ + first + 2 * later > sink_.buffer_size) flush(warp);
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (items[b].present) buffer_[count_ + warp.count_before(ballots[b])] = items[b].get();
        count_ += warp.count(ballots[b]);
      }
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void open_columns(Warp<Exec> const& warp) {
    flush(warp);
    in_columns_ = true;
    count_ = warp.lane;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void close_columns(Warp<Exec> const& warp) {
    flush_columns(warp);
    in_columns_ = false;
    count_ = 0;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& /*team*/, Warp<Exec> const& warp) {
    flush(warp);
  }

 private:
  // Adds to the count the values of this step that were not their item's first.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int collect_later_values(Warp<Exec> const& warp) {
    if (!warp.any(later_ != Later::none)) return 0;
    later_ = Later::none;
    warp.sync();
    int const later = *later_values_;
    warp.sync();
    if (warp.leads()) *later_values_ = 0;
    long_.release(warp);
    warp.sync();
    count_ += later;
    return later;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Warp<Exec> const& warp) {
    int const count = count_ < sink_.buffer_size ? count_ : sink_.buffer_size;
    if (count == 0) return;
    count_ = 0;
    later_ = Later::none;
    warp.sync();
    int64_t const first = warp.draw(&sink_.container->size, count);
    int const fitting = static_cast<int>(clamp(sink_.capacity - first, 0, count));
    if (fitting > 0) warp.copy_out(buffer_, fitting, sink_.data, first);
    if (fitting < count) {
      full = true;
      BELLOWS_IMPL_NO_UNROLL
      for (int k = fitting + warp.lane; k < count; k += warp.lanes) {
        sink_.beyond_capacity(first + k) = buffer_[k];
      }
    }
    warp.sync();
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush_columns(Warp<Exec> const& warp) {
    int const rows = static_cast<int>(static_cast<uint32_t>(count_) / warp.lanes);
    count_ = warp.lane;
    int const count = warp.sum(rows);
    if (count == 0) return;
    int64_t const first = warp.draw(&sink_.container->size, count);
    if (first + count <= sink_.capacity) {
      T* const to = sink_.data + first;
      constexpr int together = clamp(column_copy_bytes / bytes_of<T>, 1, 4);
      copy_rows<together>(warp, rows, count, [&](uint32_t k) -> T& { return to[k]; });
    } else {
      full = true;
      copy_rows<1>(warp, rows, count, [&](uint32_t k) -> T& { return sink_.at(first + k); });
    }
    warp.sync();
  }

  // Copies the columns' `count` values to place(0), place(1), ..., N rows at a time.
  template <int N, class Exec, class Place>
  KOKKOS_FORCEINLINE_FUNCTION void copy_rows(Warp<Exec> const& warp, int rows, int count,
                                             Place const& place) const {
    T const* from = buffer_ + warp.lane;
    BELLOWS_IMPL_NO_UNROLL
    for (int done = 0; done < count; rows -= N, from += N * warp.lanes) {
      Item values[N] = {};
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < N; ++r) {
        if (r < rows) values[r].set(from[r * warp.lanes]);
      }
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < N; ++r) {
        auto const row = warp.ballot(r < rows);
        T& to = place(done + warp.count_before(row));
        if (r < rows) to = values[r].get();
        done += warp.count(row);
      }
    }
  }

  Sink const& sink_;
  LongItemBuffer<T> long_;
  T* buffer_ = nullptr;
  int* later_values_ = nullptr;  // that asked for a place in the buffer during this step
  // The values in the buffer at the last step's end, or now if there is one lane. In columns, it is
  // instead the place of this lane's next value.
  int count_ = 0;
  int lanes_ = 0;  // that share the buffer; none under a TeamPolicy
  bool in_columns_ = false;
  enum class Later { none, staged, overran } later_ = Later::none;  // of this lane in this step
};

}  // namespace Bellows::Impl

#endif
