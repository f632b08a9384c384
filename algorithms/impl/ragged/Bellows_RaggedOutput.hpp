// A ragged array as an output of parallel_emit.
#ifndef BELLOWS_IMPL_RAGGED_OUTPUT_HPP
#define BELLOWS_IMPL_RAGGED_OUTPUT_HPP

#include <impl/ragged/Bellows_RaggedState.hpp>
#include <impl/sequence/Bellows_OrderedOutput.hpp>

namespace Bellows::Impl {

struct RaggedTag;

template <class T, class Space, class Offset>
class RaggedDestination {
 public:
  using tag = RaggedTag;
  using value_type = T;
  using memory_space = Space;
  using offset_type = Offset;
  static constexpr bool has_storage = true;

  template <class Exec, class Ragged>
  RaggedDestination(Exec const& /*exec*/, Ragged const& ragged) : state_(*Access::state(ragged)) {}

  void const* identity() const { return &state_; }
  std::string const& label() const { return state_.label; }
  int64_t capacity() const { return state_.capacity(); }
  T* data() const { return state_.entries.data(); }
  SizeBefore size() const { return {nullptr, state_.num_entries}; }

  // The functor may be reading the rows from before a `clear`, through a ref or a View.
  template <class Callables>
  bool is_writable(Callables const& /*callables*/) const {
    return state_.num_rows > 0 ||
           (state_.row_map.use_count() <= 1 && state_.entries.use_count() <= 1);
  }

  template <class Exec>
  void make_room(Exec const& exec, int64_t /*size*/, int64_t needed, int64_t kept) const {
    state_.make_room_for_entries(exec, needed, kept);
  }

  bool is_new() const { return capacity() == 0; }

  template <class Exec>
  void trim(Exec const& exec, int64_t capacity, int64_t /*size*/) const {
    state_.reallocate(exec, capacity, state_.row_capacity());
  }

  template <class Exec>
  void set_size(Exec const& /*exec*/, int64_t size, SizeIs /*how*/) const {
    state_.num_entries = size;
  }

  template <class Exec>
  Offset* next_rows(Exec const& exec, int64_t rows) const {
    state_.make_room_for_rows(exec, state_.num_rows + min(rows, absurd_size));
    return state_.row_map.data() + state_.num_rows;
  }

  void add_rows(int64_t rows) const { state_.num_rows += rows; }

 private:
  RaggedState<T, Space, Offset>& state_;
};

template <class T, class Space, class Offset>
struct OutputTraits<Verb::into, RaggedState<T, Space, Offset>> {
  static constexpr OutputKind kind = OutputKind::rows;
  using argument_type = SequenceEmitter<RaggedTag, T>;
  template <class Exec, Order O>
  using type = OrderedOutput<Exec, RaggedDestination<T, Space, Offset>, O>;
};

}  // namespace Bellows::Impl

#endif
