// How a kernel of parallel_emit appends to a vector and learns the position. Nothing is staged.
#ifndef BELLOWS_IMPL_VECTOR_INSERTER_HPP
#define BELLOWS_IMPL_VECTOR_INSERTER_HPP

#include <impl/vector/Bellows_VectorWriter.hpp>

namespace Bellows::Impl {

template <class T>
struct VectorInsertWriter;

/// `AppendVector::inserter_type`.
template <class T>
class VectorInserter : NotCopyable {
 public:
  KOKKOS_FUNCTION VectorInserter(VectorInsertWriter<T>& writer, int64_t& count)
      : writer_(writer), count_(count) {}

  /// Appends, and returns the position that the value has after `parallel_emit`.
  KOKKOS_FORCEINLINE_FUNCTION int64_t operator()(T const& value) const {
    Peers const peers(writer_.positions.overflow.counters);
    int64_t const position = draw(peers, peers.size(), peers.rank(), 1);
    assign((*this)[position], value);
    return position;
  }

  /// Appends `n` elements for the item to fill, and returns the first of their positions.
  KOKKOS_FORCEINLINE_FUNCTION int64_t add(int64_t n) const {
    if (n < 0) abort_with("Bellows::AppendVector: add needs a count that is not negative", n, 0);
    Peers const peers(writer_.positions.overflow.counters);
    int64_t const from_here = peers.sum_from_here(n);
    int64_t const all = peers.from_first(from_here);
    return draw(peers, all, all - from_here, n);
  }

  /// An element from before the call, or one that this item inserted. Valid until the item ends.
  KOKKOS_FUNCTION T& operator[](int64_t position) const {
    if (position < 0) abort_with("Bellows::AppendVector: a position is negative", position, 0);
    Positions<T> const& positions = writer_.positions;
    int64_t const beyond = position - positions.capacity;
    return positions.at(position, beyond < 0 || positions.overflow.has_memory(beyond + 1));
  }

 private:
  // The peers draw `all` positions at once. This lane's `n` come after `before` of those.
  KOKKOS_FORCEINLINE_FUNCTION int64_t draw(Peers const& peers, int64_t all, int64_t before,
                                           int64_t n) const {
    count_ += n;
    int64_t first = peers.rank() == 0 ? writer_.positions.draw(all, writer_.full) : 0;
    first = peers.from_first(first);
    return min((first < 0 ? ~first : first) + before, max(writer_.end_of_room - n, 0));
  }

  VectorInsertWriter<T>& writer_;
  int64_t& count_;
};

template <class T>
struct VectorInsertWriter : WriterBase {
  KOKKOS_FUNCTION explicit VectorInsertWriter(VectorSink<T, Impl::VectorInsertWriter> const& sink)
      : positions(sink.positions), end_of_room(sink.end_of_room) {}

  KOKKOS_FUNCTION VectorInserter<T> argument(Item& /*item*/, int64_t& count,
                                             Visit const& /*visit*/) {
    return {*this, count};
  }

  Positions<T> positions;
  int64_t end_of_room;
};

}  // namespace Bellows::Impl

#endif
