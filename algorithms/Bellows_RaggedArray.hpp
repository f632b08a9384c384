#ifndef BELLOWS_RAGGED_ARRAY_HPP
#define BELLOWS_RAGGED_ARRAY_HPP

#include <Bellows_Emit.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/ragged/Bellows_RaggedOutput.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// The rows that a RaggedArray had when the ref was taken, for kernels to read.
template <class T, class Space, class Offset>
class RaggedArrayRef {
 public:
  using row_type = Impl::UnmanagedView<T const*, Space>;

  RaggedArrayRef() = default;
  explicit RaggedArrayRef(Impl::RaggedState<T, Space, Offset> const& state)
      : row_map_(state.row_map), entries_(state.entries), num_rows_(state.num_rows) {}

  KOKKOS_FUNCTION std::int64_t num_rows() const { return num_rows_; }

  KOKKOS_FUNCTION row_type row(std::int64_t i) const {
    Impl::check_index("Bellows::RaggedArray: no such row", i, num_rows_);
    Offset const begin = row_map_(i);
    return row_type(entries_.data() + begin, static_cast<std::size_t>(row_map_(i + 1) - begin));
  }

 private:
  Kokkos::View<Offset*, Space> row_map_;
  Kokkos::View<T*, Space> entries_;
  std::int64_t num_rows_ = 0;
};

/// Rows of any lengths, in compressed form. `parallel_emit` adds a row for each item, with the
/// values of its `emit(value)` calls in order. Nothing here waits. Copies share the contents.
template <class T, class Space = Impl::DefaultSpace, class Offset = std::int64_t>
class RaggedArray {
  static_assert(Impl::check_element<T>());
  static_assert(std::is_integral_v<Offset>, "Bellows::RaggedArray: offsets need an integer type");
  using State = Impl::RaggedState<T, Space, Offset>;

 public:
  using value_type = T;
  using offset_type = Offset;
  using memory_space = Space;
  using row_map_type = Kokkos::View<Offset*, Space>;
  using entries_type = Kokkos::View<T*, Space>;
  using ref_type = RaggedArrayRef<T, Space, Offset>;
  using emitter_type = Impl::SequenceEmitter<Impl::RaggedTag, T>;

  RaggedArray() = default;

  template <class Exec>
  RaggedArray(Exec const& exec, std::string const& label, std::int64_t capacity = 0)
      : state_(Impl::share<State>(exec, label)) {
    reserve(exec, capacity);
  }

  std::string const& label() const { return state_->label; }
  std::int64_t num_rows() const { return state_->num_rows; }
  std::int64_t num_entries() const { return state_->num_entries; }
  /// In entries.
  std::int64_t capacity() const { return state_->capacity(); }
  ref_type ref() const { return ref_type(*state_); }

  /// Row i is `entries()` from `row_map()(i)` up to `row_map()(i + 1)`. Neither is a copy.
  row_map_type row_map() const { return Impl::first_of(state_->row_map, num_rows() + 1); }
  entries_type entries() const { return Impl::first_of(state_->entries, num_entries()); }

  /// Keeps the capacity. While a ref or a managed View of the old rows exists, they stay until the
  /// next `parallel_emit` ends.
  template <class Exec>
  void clear(Exec const& /*exec*/) const {
    state_->num_rows = 0;
    state_->num_entries = 0;
  }

  /// A failure changes nothing.
  template <class Exec>
  void reserve(Exec const& exec, std::int64_t entries, std::int64_t rows = 0) const {
    Impl::checked_size(label(), "the capacity", Impl::min(entries, rows));
    state_->reallocate(exec, Impl::max(entries, capacity()),
                       Impl::clamp(rows, state_->row_capacity(), Impl::absurd_size));
  }

  /// A failure changes nothing.
  template <class Exec>
  void shrink_to_fit(Exec const& exec) const {
    state_->reallocate(exec, num_entries(), num_rows());
  }

 private:
  friend Impl::Access;
  Impl::Shared<State> state_;
};

}  // namespace Bellows

#endif
