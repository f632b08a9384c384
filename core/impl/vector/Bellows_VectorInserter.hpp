// How a kernel of parallel_emit appends to a vector and learns the position. Nothing is staged.
#ifndef BELLOWS_IMPL_VECTOR_INSERTER_HPP
#define BELLOWS_IMPL_VECTOR_INSERTER_HPP

#include <impl/emit/Bellows_Emitter.hpp>
#include <impl/vector/Bellows_VectorSink.hpp>

namespace Bellows::Impl {

template <class T>
struct VectorInsertWriter;

/// `AppendVector::inserter_type`.
template <class T>
class VectorInserter : NotCopyable {
 public:
  KOKKOS_FUNCTION VectorInserter(VectorInsertWriter<T>& writer, Tally& tally)
      : writer_(writer), tally_(tally) {}

  /// Appends, and returns the position that the value has after the call.
  KOKKOS_FORCEINLINE_FUNCTION int64_t operator()(T const& value) const {
    ++tally_.emitted;
    return min(writer_.sink.append(value, writer_.full), writer_.sink.last_position);
  }

  /// An element from before the call, or one that this item inserted. Valid until the item ends.
  KOKKOS_FUNCTION T& operator[](int64_t position) const {
    auto const& sink = writer_.sink;
    if (position < 0) abort_with("Bellows::AppendVector: a position is negative", position, 0);
    return position < sink.original_capacity ? sink.original[position] : sink.at(position);
  }

 private:
  VectorInsertWriter<T>& writer_;
  Tally& tally_;
};

template <class T>
struct VectorInsertWriter : WriterBase {
  using Sink = VectorSink<T, Impl::VectorInsertWriter>;
  using Argument = VectorInserter<T>;

  KOKKOS_FUNCTION explicit VectorInsertWriter(Sink const& of_round) : sink(of_round) {}

  KOKKOS_FUNCTION Argument argument(Item& /*item*/, Tally& tally, bool /*may_refuse*/) {
    return {*this, tally};
  }

  Sink const& sink;
};

}  // namespace Bellows::Impl

#endif
