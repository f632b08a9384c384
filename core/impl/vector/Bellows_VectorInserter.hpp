// How a kernel of parallel_emit appends to a vector and learns the position. Nothing is staged.
#ifndef BELLOWS_IMPL_VECTOR_INSERTER_HPP
#define BELLOWS_IMPL_VECTOR_INSERTER_HPP

#include <impl/vector/Bellows_VectorWriter.hpp>

namespace Bellows::Impl {

template <class T>
class VectorInsertWriter;

/// `AppendVector::inserter_type`.
template <class T>
class VectorInserter : NotCopyable {
 public:
  KOKKOS_FUNCTION VectorInserter(VectorInsertWriter<T>& writer, int64_t& count)
      : writer_(writer), count_(count) {}

  /// Appends, and returns the position that the value has after `parallel_emit`.
  KOKKOS_FORCEINLINE_FUNCTION int64_t operator()(T const& value) const {
    ++count_;
    return append_(writer_, value);
  }

  /// Appends `n` elements for the item to fill, and returns the first of their positions.
  KOKKOS_FORCEINLINE_FUNCTION int64_t add(int64_t n) const {
    count_ += n;
    return add_(writer_, n);
  }

  /// An element from before the call, or one that this item inserted. Valid until the item ends.
  KOKKOS_FUNCTION T& operator[](int64_t position) const { return writer_.at(position); }

 private:
  using Writer = VectorInsertWriter<T>;

  Writer& writer_;
  int64_t& count_;
  Callee<&Writer::append> append_;
  Callee<&Writer::add> add_;
};

template <class T>
class VectorInsertWriter : public WriterBase {
 public:
  KOKKOS_FUNCTION explicit VectorInsertWriter(VectorSink<T, Impl::VectorInsertWriter> const& sink)
      : positions_(sink.positions), end_of_room_(sink.end_of_room) {}

  KOKKOS_FUNCTION VectorInserter<T> argument(Item& /*item*/, int64_t& count,
                                             Visit const& /*visit*/) {
    return {*this, count};
  }

  KOKKOS_FORCEINLINE_FUNCTION static int64_t append(VectorInsertWriter& writer, Passed<T> value) {
    Peers const peers(writer.positions_.overflow.counters);
    int64_t const position = writer.draw(peers, peers.size(), peers.rank(), 1);
    assign(writer.at(position), value);
    return position;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int64_t add(VectorInsertWriter& writer, int64_t n) {
    if (n < 0) abort_with("Bellows::AppendVector: add needs a count that is not negative", n, 0);
    Peers const peers(writer.positions_.overflow.counters);
    int64_t const from_here = peers.sum_from_here(n);
    int64_t const all = peers.from_first(from_here);
    return writer.draw(peers, all, all - from_here, n);
  }

  KOKKOS_FUNCTION T& at(int64_t position) const {
    if (position < 0) abort_with("Bellows::AppendVector: a position is negative", position, 0);
    int64_t const beyond = position - positions_.capacity;
    return positions_.at(position, beyond < 0 || positions_.overflow.has_memory(beyond + 1));
  }

 private:
  // The peers draw `all` positions at once. This lane's `n` come after `before` of those.
  KOKKOS_FORCEINLINE_FUNCTION int64_t draw(Peers const& peers, int64_t all, int64_t before,
                                           int64_t n) {
    int64_t const first = peers.from_first(peers.rank() == 0 ? positions_.draw(all, full) : 0);
    return min((first < 0 ? ~first : first) + before, max(end_of_room_ - n, 0));
  }

  FromKernel<Positions<T>> positions_;
  int64_t end_of_room_;
};

}  // namespace Bellows::Impl

#endif
