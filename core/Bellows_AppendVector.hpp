#ifndef BELLOWS_APPEND_VECTOR_HPP
#define BELLOWS_APPEND_VECTOR_HPP

#include <Bellows_Count.hpp>
#include <Bellows_Emit.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/vector/Bellows_VectorGrowingRef.hpp>
#include <impl/vector/Bellows_VectorOutput.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// An AppendVector as the user's own kernels see it, at a fixed capacity.
template <class T, class Space>
class AppendVectorRef {
 public:
  AppendVectorRef() = default;
  explicit AppendVectorRef(Impl::VectorState<T, Space> const& state)
      : values_(state.values), counters_(state.for_ref()) {}

  /// Appends, and returns the value's position. If the vector is full, returns -1 and counts the
  /// call in `dropped`. Aborts if the vector is open, or has grown or shrunk since this ref was
  /// taken.
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t try_insert(T const& value) const {
    counters_.check_current();
    std::int64_t const at = Impl::take_number(&counters_->size);
    if (at >= capacity()) {
      // Each refused call takes its addition back, so the size ends at the capacity.
      Impl::take_number(&counters_->size, -1);
      Impl::take_number(&counters_->dropped);
      return -1;
    }
    Impl::assign(values_(at), value);
    return at;
  }

  /// The same, but only says whether the value went in.
  [[nodiscard]] KOKKOS_FUNCTION bool try_push(T const& value) const {
    return try_insert(value) >= 0;
  }

  KOKKOS_FUNCTION std::int64_t capacity() const { return Impl::length_of(values_); }

  /// While a kernel appends, this counts values that it has not yet written. Aborts as `try_insert`
  /// does.
  KOKKOS_FUNCTION std::int64_t size() const {
    if (counters_.view.data() == nullptr) return 0;
    counters_.check_current();
    return Impl::min(Impl::load_relaxed(&counters_->size), capacity());
  }

  /// Reads the storage that the vector had when this ref was taken, as a View of it would.
  KOKKOS_FUNCTION T const& operator()(std::int64_t i) const { return values_(i); }

 private:
  Kokkos::View<T*, Space> values_;
  Impl::CountersRef<Space> counters_;
};

/// Values that `parallel_emit` adds with `emit(value)`, in no particular order unless `in_order`.
/// Copies share the contents, as Views do.
template <class T, class Space = Impl::DefaultSpace>
class AppendVector {
  static_assert(Impl::check_element<T>());
  using State = Impl::VectorState<T, Space>;

 public:
  using value_type = T;
  using memory_space = Space;
  using view_type = Kokkos::View<T*, Space>;
  using ref_type = AppendVectorRef<T, Space>;
  using growing_ref_type = Impl::VectorGrowingRef<T, Space>;
  using emitter_type = Impl::SequenceEmitter<Impl::VectorTag, T>;
  using inserter_type = Impl::VectorInserter<T>;

  AppendVector() = default;

  /// Does not wait.
  template <class Exec>
  AppendVector(Exec const& exec, std::string const& label, std::int64_t capacity = 0)
      : state_(Impl::share<State>(exec, label)) {
    if (capacity != 0) state_->reallocate(exec, capacity, 0);
  }

  std::string const& label() const { return state_->label; }
  std::int64_t capacity() const { return state_->capacity(); }
  /// Throws while the vector is open.
  ref_type ref() const { return ref_type(*state_); }

  /// Lets any kernels on `exec` append without a limit. Does not wait. The vector is then *open*,
  /// and its plain refs and ranges abort. Any other call that takes an instance or fills the vector
  /// *closes* it: that call waits and takes the new values in (`clear` drops them), or throws if
  /// they found no memory. The growing ref aborts from then on.
  template <class Exec>
  growing_ref_type growing_ref(Exec const& exec) const {
    using Output = Impl::VectorOutput<Exec, T, Space, Impl::Verb::insert_into>;
    return growing_ref_type(Impl::open_sink<Output>(exec, *this));
  }

  /// Waits, unless the host knows the size from the last `parallel_emit` or `clear`. It always
  /// waits once the present storage has had a ref or a range, or after a call `within_capacity`.
  template <class Exec>
  std::int64_t size(Exec const& exec) const {
    return Impl::closed_state(exec, *this).size(exec);
  }

  /// The values, without a copy. Waits as `size` does.
  template <class Exec>
  view_type view(Exec const& exec) const {
    std::int64_t const n = size(exec);
    return Impl::first_of(state_->values, n);
  }

  /// The device range of the positions. It follows the size through `clear` and refilling; take it
  /// again after the vector has grown or shrunk. Does not wait.
  template <class Exec>
  DeviceRange<Exec, Impl::VectorSize<Space>> range(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, Space>());
    return {exec, {Impl::closed_state(exec, *this).for_ref()}, capacity()};
  }

  /// How many values `try_push` and `try_insert` have refused since the last `clear`. Waits.
  template <class Exec>
  std::int64_t dropped(Exec const& exec) const {
    return Impl::closed_state(exec, *this).read_counters(exec).dropped;
  }

  /// Keeps the capacity. Waits only if the vector is open. If the functor of the next
  /// `parallel_emit` holds a managed View of the old values, they stay until that call ends, except
  /// under `within_capacity`.
  template <class Exec>
  void clear(Exec const& exec) const {
    state_->reset_counts(exec);
    state_->seen_size = 0;
    state_->is_cleared = true;
  }

  /// Waits as `size` does if it has to grow. A failure changes nothing.
  template <class Exec>
  void reserve(Exec const& exec, std::int64_t n) const {
    state_->close(exec);
    if (Impl::checked_size(label(), "the capacity", n) > capacity()) {
      state_->reallocate(exec, n, size(exec));
    }
  }

  /// Drops the values from position `n` on, or adds copies of `value` up to it. Waits as `size`
  /// does. A failure changes nothing.
  template <class Exec>
  void resize(Exec const& exec, std::int64_t n, T const& value = Impl::blank<T>()) const {
    Impl::closed_state(exec, *this).resize(exec, Impl::checked_size(label(), "the size", n), value);
  }

  /// Waits as `size` does. A failure changes nothing.
  template <class Exec>
  void shrink_to_fit(Exec const& exec) const {
    std::int64_t const n = size(exec);
    if (n < capacity()) state_->reallocate(exec, n, n);
  }

 private:
  friend Impl::Access;
  Impl::Shared<State> state_;
};

/// Erases the values for which `predicate(value)` is true, and returns how many. The others keep
/// their order. The predicate runs once for each value. Keeps the capacity. Does not wait.
template <class Exec, class T, class Space, class Predicate>
Count<Space> erase_if(Exec const& exec, AppendVector<T, Space> const& vector,
                      Predicate const& predicate) {
  return Impl::closed_state(exec, vector).erase_if(exec, predicate);
}

/// The same, but the last values that stay fill the holes, and no others move.
template <class Exec, class T, class Space, class Predicate>
Count<Space> erase_if(Exec const& exec, AppendVector<T, Space> const& vector, AnyOrder order,
                      Predicate const& predicate) {
  return Impl::closed_state(exec, vector).erase_if(exec, predicate, order);
}

}  // namespace Bellows

#endif
