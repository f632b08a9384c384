#ifndef BELLOWS_IMPL_VECTOR_GROWING_REF_HPP
#define BELLOWS_IMPL_VECTOR_GROWING_REF_HPP

#include <impl/emit/Bellows_OpenOutput.hpp>
#include <impl/vector/Bellows_VectorInserter.hpp>

namespace Bellows::Impl {

/// `AppendVector::growing_ref_type`: a vector that the user's own kernels may enlarge.
template <class T, class Space>
class VectorGrowingRef {
  using Sink = VectorSink<T, VectorInsertWriter>;
  using Writer = VectorInsertWriter<T>;

 public:
  VectorGrowingRef() = default;
  explicit VectorGrowingRef(OpenSink<Sink, Space> const& sink) : sink_(sink) {}

  /// Appends, and returns the value's position.
  KOKKOS_FORCEINLINE_FUNCTION int64_t push_back(T const& value) const {
    Writer writer(sink_.get());
    return Writer::append(writer, value);
  }

  /// Appends `n` elements for the caller to fill, and returns the first of their positions.
  KOKKOS_FORCEINLINE_FUNCTION int64_t add(int64_t n = 1) const {
    Writer writer(sink_.get());
    return Writer::add(writer, n);
  }

  /// An element. The reference lasts while the vector is open.
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(int64_t position) const {
    return Writer(sink_.get()).at(position);
  }

 private:
  OpenSink<Sink, Space> sink_;
};

}  // namespace Bellows::Impl

#endif
