// How a kernel of parallel_emit appends to a vector.
#ifndef BELLOWS_IMPL_VECTOR_WRITER_HPP
#define BELLOWS_IMPL_VECTOR_WRITER_HPP

#include <Bellows_Scratch.hpp>
#include <impl/emit/Bellows_Fill.hpp>

namespace Bellows::Impl {

template <class T>
class VectorWriter;

template <class T>
struct VectorSink {
  using Writer = VectorWriter<T>;

  T* data;
  int64_t capacity;
  int64_t* size;
  Overflow<T> overflow;
  TeamSlot<T*> buffers;
  TeamSlot<int*> counts;
  int buffer_size;

  KOKKOS_FUNCTION int64_t room() const { return capacity - load_relaxed(size); }
};

// Values go to the warp's buffer, and when that is full, straight to the vector. A buffer costs one
// atomic on the vector's size.
template <class T>
class VectorWriter {
 public:
  using Emit = Emitter<VectorWriter, T>;
  using Item = Held<T>;
  static constexpr bool gives_credit = false;

  KOKKOS_FUNCTION explicit VectorWriter(VectorSink<T> const& sink) : sink_(sink) {}

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& warp,
                                         Scratch<Exec>& scratch) {
    buffer_ = scratch[sink_.buffers].data() + warp.in_team * sink_.buffer_size;
    shared_count_ = scratch[sink_.counts].data() + warp.in_team;
    lanes_ = warp.lanes;
    share_count(warp);
  }

  KOKKOS_FUNCTION Item open(int64_t /*item*/, int64_t /*skipped*/) const { return {}; }
  KOKKOS_FUNCTION void close(Item& /*item*/, int64_t /*emitted*/) const {}
  KOKKOS_FUNCTION void finish() const {}

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (lanes_ > 1 && position == 0) {
      item = Item::of(value);
      return true;
    }
    // Without the hints, GCC moves the store out of line.
    if (BELLOWS_IMPL_LIKELY(lanes_ > 0 && !buffer_full_)) {
      int const at = lanes_ > 1 ? fetch_add<Scope::team>(shared_count_, 1) : count_++;
      buffer_full_ = at >= sink_.buffer_size;
      if (BELLOWS_IMPL_LIKELY(!buffer_full_)) {
        buffer_[at] = value;
        return true;
      }
    }
    return append(value, may_refuse);
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item const (&items)[N]) {
    if constexpr (Warp<Exec>::lanes == 1) {
      if (2 * count_ > sink_.buffer_size) flush(warp);
    } else {
      warp.sync();
      int const added = *shared_count_ - count_;
      count_ += added;
      // Leave room for the first values, and for twice the later ones of a step like this one.
      if (count_ + N * warp.lanes + 2 * added > sink_.buffer_size) flush(warp);
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        uint32_t const ballot = warp.ballot(items[b].present);
        if (items[b].present) buffer_[count_ + warp.count_before(ballot)] = items[b].get();
        count_ += warp.count(ballot);
      }
      share_count(warp);
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& /*team*/, Warp<Exec> const& warp) {
    flush(warp);
  }

  bool full = false;

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool append(T const& value, bool may_refuse) {
    int64_t const at = take_number(sink_.size);
    if (at < sink_.capacity) {
      sink_.data[at] = value;
      return true;
    }
    full = true;
    if (!may_refuse) sink_.overflow.push(value);
    return !may_refuse;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void share_count(Warp<Exec> const& warp) const {
    warp.sync();
    if (warp.leads()) *shared_count_ = count_;
    warp.sync();
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Warp<Exec> const& warp) {
    int const count = count_ < sink_.buffer_size ? count_ : sink_.buffer_size;
    if (count == 0) return;
    count_ = 0;
    buffer_full_ = false;
    int64_t const first = warp.draw(sink_.size, count);
    int const fitting = static_cast<int>(clamp(sink_.capacity - first, 0, count));
    warp.copy_out(buffer_, fitting, sink_.data, min(first, sink_.capacity));
    if (fitting < count) {
      full = true;
      int64_t const at = warp.draw(sink_.overflow.count, count - fitting);
      BELLOWS_IMPL_NO_UNROLL
      for (int k = fitting + warp.lane; k < count; k += warp.lanes) {
        sink_.overflow.store(at + k - fitting, buffer_[k]);
      }
    }
    warp.sync();
  }

  VectorSink<T> const& sink_;
  T* buffer_ = nullptr;
  int* shared_count_ = nullptr;  // of the values that asked for a place in the buffer
  int count_ = 0;                // the same at the last step's end, or always if there is one lane
  int lanes_ = 0;                // that share the buffer; none under a TeamPolicy
  bool buffer_full_ = false;
};

}  // namespace Bellows::Impl

#endif
