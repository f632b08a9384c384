// A vector as a round of parallel_emit sees it.
#ifndef BELLOWS_IMPL_VECTOR_SINK_HPP
#define BELLOWS_IMPL_VECTOR_SINK_HPP

#include <impl/emit/Bellows_ContainerState.hpp>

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
  // Keeps a functor within its own arrays until a broken promise of room aborts the kernel.
  int64_t last_position = largest<int64_t>;
  StageLayout::Array<T> buffers;
  int buffer_size = 0;
  int kept_free = 0;      // of a buffer, for the columns
  int run = 0;            // items of a lane in a step, so that a column holds two steps
  int columns_end = 0;    // in a buffer
  int columns_limit = 0;  // A column that ends before this has room for one more step.

  int column_run() const { return run; }
  KOKKOS_FUNCTION int64_t room() const { return capacity - load_relaxed(&container->size); }

  // Only an item beyond its bound gets past the overflow. Its call throws, and one spare element
  // takes what it writes.
  KOKKOS_FUNCTION T& beyond_capacity(int64_t position) const {
    return overflow[min(position - capacity, overflow_size)];
  }

  KOKKOS_FUNCTION T& at(int64_t position) const {
    return position < capacity ? data[position] : beyond_capacity(position);
  }

  // Returns the first of so many new positions.
  KOKKOS_FORCEINLINE_FUNCTION int64_t draw(int count, bool& full) const {
    int64_t const first = fetch_add(&container->size, count);
    if (first + count > capacity) full = true;
    return first;
  }

  // Returns the value's position.
  KOKKOS_FORCEINLINE_FUNCTION int64_t append(T const& value, bool& full) const {
    int64_t const position = take_number(&container->size);
    if (position >= capacity) full = true;
    at(position) = value;
    return position;
  }
};

}  // namespace Bellows::Impl

#endif
