// A vector as the destination of an ordered output.
#ifndef BELLOWS_IMPL_VECTOR_DESTINATION_HPP
#define BELLOWS_IMPL_VECTOR_DESTINATION_HPP

#include <impl/sequence/Bellows_OrderedOutput.hpp>
#include <impl/vector/Bellows_VectorState.hpp>
#include <impl/vector/Bellows_VectorWriter.hpp>

namespace Bellows::Impl {

template <class T, class Space>
class VectorDestination {
 public:
  using tag = VectorTag;
  using value_type = T;
  using memory_space = Space;
  using offset_type = void;
  static constexpr bool has_storage = true;

  template <class Exec, class Vector>
  VectorDestination(Exec const& exec, Vector const& vector) : state_(closed_state(exec, vector)) {}

  void const* identity() const { return &state_; }
  std::string const& label() const { return state_.label; }
  int64_t capacity() const { return state_.capacity(); }
  T* data() const { return state_.values.data(); }

  template <class Callables>
  bool is_writable(Callables const& callables) const {
    return !state_.is_refilled_from(callables);
  }

  // The caller may change the size through the result, so the host forgets it.
  SizeBefore size() const {
    state_.seen_size = {};
    return {&state_.counters->size, 0};
  }

  template <class Exec>
  void make_room(Exec const& exec, int64_t size, int64_t needed, int64_t kept) const {
    state_.make_room(exec, size, needed, kept);
  }

  bool is_new() const { return state_.is_new(); }

  template <class Exec>
  void trim(Exec const& exec, int64_t capacity, int64_t size) const {
    state_.reallocate(exec, capacity, size);
  }

  template <class Exec>
  void set_size(Exec const& exec, int64_t size, SizeIs how) const {
    if (size > 0) state_.is_cleared = false;
    if (how == SizeIs::not_stored) state_.update(exec, SetSize{size});
    if (how == SizeIs::stored) state_.seen_size = size;
  }

 private:
  VectorState<T, Space>& state_;
};

}  // namespace Bellows::Impl

#endif
