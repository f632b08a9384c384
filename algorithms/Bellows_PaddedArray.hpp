#ifndef BELLOWS_PADDED_ARRAY_HPP
#define BELLOWS_PADDED_ARRAY_HPP

#include <Bellows_Emit.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/padded/Bellows_PaddedOutput.hpp>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace Bellows {

/// The rows that a PaddedArray had when the ref was taken, for kernels to read.
template <class T, class Space>
class PaddedArrayRef {
  using Storage = Impl::PaddedStorage<T, Space>;
  static constexpr bool strided = Storage::Rows::by_columns;

 public:
  /// Strided where the space's layout is LayoutLeft, as a subview would be.
  using row_type = std::conditional_t<
      strided,
      Kokkos::View<T const*, Kokkos::LayoutStride, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>,
      Impl::UnmanagedView<T const*, Space>>;

  PaddedArrayRef() = default;
  explicit PaddedArrayRef(Impl::PaddedState<T, Space> const& state)
      : values_(state.storage.values),
        lengths_(state.storage.lengths),
        rows_(state.storage.rows_from(0)),
        num_rows_(state.num_rows) {}

  KOKKOS_FUNCTION std::int64_t num_rows() const { return num_rows_; }

  KOKKOS_FUNCTION row_type row(std::int64_t i) const {
    Impl::check_index("Bellows::PaddedArray: no such row", i, num_rows_);
    auto const length = static_cast<std::size_t>(rows_.length(i));
    if constexpr (strided) {
      return row_type(rows_.start(i), Kokkos::LayoutStride(length, rows_.step()));
    } else {
      return row_type(rows_.start(i), length);
    }
  }

 private:
  typename Storage::Values values_;  // These two keep the rows alive.
  typename Storage::Lengths lengths_;
  typename Storage::Rows rows_{};
  std::int64_t num_rows_ = 0;
};

/// Rows of any lengths in a rows × width array, whose width grows with the longest. `parallel_emit`
/// adds a row for each item, with the values of its `emit(value)` calls in order. Only
/// `shrink_to_fit` waits. Copies share the contents.
template <class T, class Space = Impl::DefaultSpace>
class PaddedArray {
  static_assert(Impl::check_element<T>());
  using State = Impl::PaddedState<T, Space>;

 public:
  using value_type = T;
  using memory_space = Space;
  using view_type = Kokkos::View<T**, Space>;
  using lengths_type = Kokkos::View<int*, Space>;
  using ref_type = PaddedArrayRef<T, Space>;
  using emitter_type = Impl::SequenceEmitter<Impl::PaddedTag, T>;

  PaddedArray() = default;

  /// Empty, with room for `rows` rows of `width` values.
  template <class Exec>
  PaddedArray(Exec const& exec, std::string const& label, std::int64_t rows = 0,
              std::int64_t width = 0)
      : state_(Impl::share<State>(exec, label)) {
    reserve(exec, rows, width);
  }

  std::string const& label() const { return state_->label; }
  std::int64_t num_rows() const { return state_->num_rows; }
  /// How many values each row has room for.
  std::int64_t width() const { return state_->storage.width(); }
  ref_type ref() const { return ref_type(*state_); }

  /// Row i is `view()(i, k)` for k below `lengths()(i)`, and the rest of it is unspecified. Neither
  /// is a copy. Under LayoutLeft, room for further rows leaves gaps between the columns.
  view_type view() const {
    auto const rows = std::make_pair(std::size_t{0}, static_cast<std::size_t>(num_rows()));
    return Kokkos::subview(state_->storage.values, rows, Kokkos::ALL());
  }
  lengths_type lengths() const { return Impl::first_of(state_->storage.lengths, num_rows()); }

  /// Keeps the width, and the room for rows. If the functor of the next `parallel_emit` holds a ref
  /// or a managed View of the old rows, they stay until that call ends.
  template <class Exec>
  void clear(Exec const& /*exec*/) const {
    state_->num_rows = 0;
  }

  /// A failure changes nothing.
  template <class Exec>
  void reserve(Exec const& exec, std::int64_t rows, std::int64_t width) const {
    auto const& storage = state_->storage;
    Impl::checked_size(label(), "the number of rows", rows);
    Impl::checked_size(label(), "the width", width);
    state_->reallocate(exec, Impl::max(rows, storage.row_capacity()),
                       Impl::max(width, storage.width()));
  }

  /// Makes the width that of the longest row, and `view()` contiguous. Waits. A failure changes
  /// nothing.
  template <class Exec>
  void shrink_to_fit(Exec const& exec) const {
    state_->reallocate(
        exec, num_rows(),
        Impl::longest_row<Space>(exec, label(), state_->storage.rows_from(0), num_rows()));
  }

 private:
  friend Impl::Access;
  Impl::Shared<State> state_;
};

}  // namespace Bellows

#endif
