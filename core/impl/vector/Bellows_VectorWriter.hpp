// How a kernel of parallel_emit appends to a vector.
#ifndef BELLOWS_IMPL_VECTOR_WRITER_HPP
#define BELLOWS_IMPL_VECTOR_WRITER_HPP

#include <impl/ordered/Bellows_Column.hpp>
#include <impl/vector/Bellows_VectorSink.hpp>

namespace Bellows::Impl {

// Values wait in the warp's buffer, so that many share one atomic on the vector's size.
//
// An item's first value stays in registers until the step ends, and then joins a *list* that grows
// down from the buffer's end. Later values go to their lane's *column*, which grows up from its
// start, and so do all values on a CPU or while the columns are open. The warp writes out both
// between two steps. No other lane touches a column during a step, so a lane whose column has
// reached the list writes it out itself, and nobody waits for that.
template <class T>
class VectorWriter : public WriterBase {
  using Sink = VectorSink<T, Impl::VectorWriter>;
  static constexpr int together = clamp(column_copy_bytes / bytes_of<T>, 1, 4);

 public:
  using Argument = SequenceEmitter<VectorWriter, T>;
  using Item = Held<T>;
  static constexpr bool gives_credit = false;
  static constexpr bool fills_columns = true;

  KOKKOS_FUNCTION explicit VectorWriter(Sink const& sink) : sink_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& item, Tally& tally, bool may_refuse) {
    return {*this, item, tally, may_refuse};
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& warp,
                                         StageLayout::Unit* memory) {
    buffer_ = sink_.buffers.in(memory) + warp.in_team * sink_.buffer_size;
    lanes_ = warp.lanes;
    next_ = warp.lane;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (in_columns_) {
      if (next_ < sink_.columns_end) push(value);  // or else the item is beyond its bound
      return true;
    }
    if (position == 0 && (lanes_ > 1 || (lanes_ == 0 && !may_refuse))) {
      item.set(value);
      return true;
    }
    // Without the hint, GCC moves the store out of line.
    if (!BELLOWS_IMPL_LIKELY(column_has_room())) {
      if (lanes_ > 0 && next_ >= lanes_) flush_own_column();
      if (may_refuse && full) return false;
      if (!column_has_room()) {
        sink_.append(value, full);
        return true;
      }
    }
    push(value);
    return true;
  }

  KOKKOS_FUNCTION static bool holds(Item const& item) { return item.present; }
  KOKKOS_FUNCTION int64_t draw(int count) { return sink_.draw(count, full); }
  KOKKOS_FUNCTION void place(Item const& item, int64_t position) const {
    sink_.at(position) = item.get();
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[N]) {
    if constexpr (Warp<Exec>::lanes == 1) {
      if (2 * next_ > sink_.buffer_size) flush(warp);
    } else if (in_columns_) {
      if (warp.any(next_ >= sink_.columns_limit)) flush_columns(warp);
    } else {
      typename Warp<Exec>::Mask ballots[N];
      int first = 0;
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        ballots[b] = warp.ballot(items[b].present);
        first += warp.count(ballots[b]);
      }
      // A column that is in use keeps room to grow by a quarter, and by two more values.
      int const wanted = next_ < warp.lanes ? sink_.kept_free : next_ + next_ / 4 + 2 * warp.lanes;
      if (warp.any(flushed_own_ || listed_ + first + wanted > sink_.buffer_size)) flush(warp);
      listed_ += first;
      T* to = buffer_ + sink_.buffer_size - listed_;
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (items[b].present) to[warp.count_before(ballots[b])] = items[b].get();
        to += warp.count(ballots[b]);
      }
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void open_columns(Warp<Exec> const& warp) {
    flush(warp);
    in_columns_ = true;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void close_columns(Warp<Exec> const& warp) {
    flush_columns(warp);
    in_columns_ = false;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& /*team*/, Warp<Exec> const& warp) {
    flush(warp);
  }

 private:
  // All columns have the same room.
  KOKKOS_FORCEINLINE_FUNCTION bool column_has_room() const {
    return lanes_ > 0 && (next_ | (lanes_ - 1)) < sink_.buffer_size - listed_;
  }

  KOKKOS_FORCEINLINE_FUNCTION void push(T const& value) {
    buffer_[next_] = value;
    next_ += lanes_;
  }

  // The lanes that get here together share an atomic, and their stores coalesce.
  KOKKOS_FORCEINLINE_FUNCTION void flush_own_column() {
    Peers const peers(sink_.container);
    int const rows = next_ / lanes_;
    int const count = rows * peers.size();
    int64_t const first =
        peers.from_first(peers.rank() == 0 ? fetch_add(&sink_.container->size, count) : 0);
    next_ &= lanes_ - 1;
    flushed_own_ = true;
    T const* from = buffer_ + next_;
    int k = peers.rank();
    if (first + count <= sink_.capacity) {
      T* const to = sink_.data + first;
      BELLOWS_IMPL_NO_UNROLL
      for (; k + (together - 1) * peers.size() < count; from += together * lanes_) {
        Item values[together];
        BELLOWS_IMPL_UNROLL
        for (int r = 0; r < together; ++r) values[r].set(from[r * lanes_]);
        BELLOWS_IMPL_UNROLL
        for (int r = 0; r < together; ++r, k += peers.size()) to[k] = values[r].get();
      }
    } else {
      full = true;
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; k < count; k += peers.size(), from += lanes_) sink_.at(first + k) = *from;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Warp<Exec> const& warp) {
    if constexpr (Warp<Exec>::lanes == 1) {
      write_out(warp, buffer_, next_);
      next_ = 0;
    } else {
      warp.sync();
      write_out(warp, buffer_ + sink_.buffer_size - listed_, listed_);
      listed_ = 0;
      flushed_own_ = false;
      if (warp.any(next_ >= warp.lanes)) flush_columns<1>(warp);
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void write_out(Warp<Exec> const& warp, T const* values, int count) {
    if (count == 0) return;
    int64_t const first = warp.draw(&sink_.container->size, count);
    int const fitting = static_cast<int>(clamp(sink_.capacity - first, 0, count));
    if (fitting > 0) warp.copy_out(values, fitting, sink_.data, first);
    if (fitting < count) {
      full = true;
      BELLOWS_IMPL_NO_UNROLL
      for (int k = fitting + warp.lane; k < count; k += warp.lanes) {
        sink_.beyond_capacity(first + k) = values[k];
      }
    }
    warp.sync();
  }

  // N rows at a time are faster, and take registers even from a functor that emits only once.
  template <int N = together, class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush_columns(Warp<Exec> const& warp) {
    int const rows = static_cast<int>(static_cast<uint32_t>(next_) / warp.lanes);
    next_ = warp.lane;
    int const count = warp.sum(rows);
    if (count == 0) return;
    int64_t const first = warp.draw(&sink_.container->size, count);
    bool const fits = first + count <= sink_.capacity;  // Unlike `full`, all lanes agree on it.
    if (!fits) full = true;
    if (N > 1 && fits) {
      T* const to = sink_.data + first;
      copy_rows<N>(warp, rows, count, [&](uint32_t k) -> T& { return to[k]; });
    } else {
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
  T* buffer_ = nullptr;
  int listed_ = 0;
  int next_ = 0;   // the place of this lane's next value in its column
  int lanes_ = 0;  // that share the buffer; none under a TeamPolicy
  bool in_columns_ = false;
  bool flushed_own_ = false;  // Then the warp has to meet before the list takes those places.
};

}  // namespace Bellows::Impl

#endif
