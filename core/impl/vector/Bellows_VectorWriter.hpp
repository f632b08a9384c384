// How a kernel of parallel_emit appends to a vector.
#ifndef BELLOWS_IMPL_VECTOR_WRITER_HPP
#define BELLOWS_IMPL_VECTOR_WRITER_HPP

#include <impl/emit/Bellows_ContainerState.hpp>
#include <impl/emit/Bellows_Emitter.hpp>

namespace Bellows::Impl {

// Positions come from the vector's size, which runs on beyond the capacity. The overflow holds
// those further positions, and so a value keeps its own when the vector grows.
template <class T, template <class> class WriterOf>
struct VectorSink : ContainerSink {
  using Writer = WriterOf<T>;

  T* data = nullptr;
  int64_t capacity = 0;
  T* overflow = nullptr;
  int64_t overflow_size = 0;
  T* original = nullptr;  // the storage at the start of the call, which keeps its positions
  int64_t original_capacity = 0;
  StageLayout::Array<T> buffers;
  StageLayout::Array<int> counts;
  int buffer_size = 0;

  KOKKOS_FUNCTION int64_t room() const { return capacity - load_relaxed(&container->size); }

  // Only an item beyond its bound gets past the overflow. Its call throws, and one spare element
  // takes what it writes.
  KOKKOS_FUNCTION T& beyond_capacity(int64_t position) const {
    return overflow[min(position - capacity, overflow_size)];
  }

  // Returns the value's position.
  KOKKOS_FORCEINLINE_FUNCTION int64_t append(T const& value, bool& full) const {
    int64_t const position = take_number(&container->size);
    if (position >= capacity) full = true;
    (position < capacity ? data[position] : beyond_capacity(position)) = value;
    return position;
  }
};

// Values go to the warp's buffer, and when that is full, straight to the vector. A buffer costs one
// atomic on the vector's size.
template <class T>
class VectorWriter : public WriterBase {
  using Sink = VectorSink<T, Impl::VectorWriter>;

 public:
  using Argument = Emitter<VectorWriter, T>;
  using Item = Held<T>;
  static constexpr bool gives_credit = false;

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

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (lanes_ > 1 && position == 0) {
      item = Item::of(value);
      return true;
    }
    // Without the hints, GCC moves the store out of line.
    if (BELLOWS_IMPL_LIKELY(lanes_ > 0 && !buffer_full_)) {
      int const at = lanes_ > 1 ? count_ + take_number<Scope::team>(later_values_) : count_++;
      has_later_values_ = true;
      buffer_full_ = at >= sink_.buffer_size;
      if (BELLOWS_IMPL_LIKELY(!buffer_full_)) {
        buffer_[at] = value;
        return true;
      }
    }
    if (may_refuse && full) return false;
    sink_.append(value, full);
    return true;
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[N]) {
    if constexpr (Warp<Exec>::lanes == 1) {
      if (2 * count_ > sink_.buffer_size) flush(warp);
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
  KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& /*team*/, Warp<Exec> const& warp) {
    flush(warp);
  }

 private:
  // Adds to the count the values of this step that were not their item's first.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int collect_later_values(Warp<Exec> const& warp) {
    if (!warp.any(has_later_values_)) return 0;
    has_later_values_ = false;
    warp.sync();
    int const later = *later_values_;
    warp.sync();
    if (warp.leads()) *later_values_ = 0;
    warp.sync();
    count_ += later;
    return later;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Warp<Exec> const& warp) {
    int const count = count_ < sink_.buffer_size ? count_ : sink_.buffer_size;
    if (count == 0) return;
    count_ = 0;
    buffer_full_ = false;
    warp.sync();
    int64_t const first = warp.draw(&sink_.container->size, count);
    int const fitting = static_cast<int>(clamp(sink_.capacity - first, 0, count));
    warp.copy_out(buffer_, fitting, sink_.data, min(first, sink_.capacity));
    if (fitting < count) {
      full = true;
      BELLOWS_IMPL_NO_UNROLL
      for (int k = fitting + warp.lane; k < count; k += warp.lanes) {
        sink_.beyond_capacity(first + k) = buffer_[k];
      }
    }
    warp.sync();
  }

  Sink const& sink_;
  T* buffer_ = nullptr;
  int* later_values_ = nullptr;  // that asked for a place in the buffer during this step
  int count_ = 0;  // in the buffer at the last step's end, or now if there is one lane
  int lanes_ = 0;  // that share the buffer; none under a TeamPolicy
  bool buffer_full_ = false;
  bool has_later_values_ = false;
};

}  // namespace Bellows::Impl

#endif
