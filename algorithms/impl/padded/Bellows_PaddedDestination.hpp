// A padded array as the destination of an ordered output, which is how it is filled under segments.
// The new rows arrive in compressed form, in workspace, and are padded at the end.
#ifndef BELLOWS_IMPL_PADDED_DESTINATION_HPP
#define BELLOWS_IMPL_PADDED_DESTINATION_HPP

#include <impl/padded/Bellows_PaddedState.hpp>
#include <impl/padded/Bellows_PaddedWriter.hpp>
#include <impl/sequence/Bellows_OrderedOutput.hpp>

namespace Bellows::Impl {

template <class T>
struct CompressedRows {
  int64_t const* offsets;
  T const* values;

  KOKKOS_FUNCTION int64_t length(int64_t row) const { return offsets[row + 1] - offsets[row]; }
  KOKKOS_FUNCTION T const& operator()(int64_t row, int64_t k) const {
    return values[offsets[row] + k];
  }
};

template <class T, class Space>
class PaddedDestination {
 public:
  using tag = PaddedTag;
  using value_type = T;
  using memory_space = Space;
  using offset_type = int64_t;
  static constexpr bool has_storage = false;

  template <class Exec, class Padded>
  PaddedDestination(Exec const& /*exec*/, Padded const& padded)
      : state_(*Access::state(padded)), first_(state_.num_rows) {}

  void const* identity() const { return &state_; }
  std::string const& label() const { return state_.label; }
  int64_t capacity() const { return 0; }
  T* data() const { return values_.data(); }
  SizeBefore size() const { return {nullptr, 0}; }

  template <class Callables>
  bool is_writable(Callables const& /*callables*/) const {
    return false;
  }

  template <class Exec>
  void make_room(Exec const& exec, int64_t /*size*/, int64_t needed, int64_t /*kept*/) {
    values_ = {exec, label() + "::compressed", needed};
  }

  template <class Exec>
  int64_t* next_rows(Exec const& exec, int64_t rows) {
    offsets_ = {exec, label() + "::offsets", rows + 1};
    return offsets_.data();
  }

  void add_rows(int64_t rows) { rows_ = rows; }

  // Waits for the longest row.
  template <class Exec>
  void set_size(Exec const& exec, int64_t /*size*/, SizeIs /*how*/) {
    if (rows_ == 0) return;
    CompressedRows<T> const rows{offsets_.data(), values_.data()};
    auto const storage = state_.with_room(exec, state_.storage, first_ + rows_,
                                          longest_row<Space>(exec, label(), rows, rows_));
    copy_padded_rows(exec, label(), storage.rows_from(first_), rows, rows_);
    state_.adopt(exec, storage, rows_);
  }

 private:
  PaddedState<T, Space>& state_;
  int64_t first_;
  int64_t rows_ = 0;
  Temporary<int64_t*, Space> offsets_;
  Temporary<T*, Space> values_;
};

}  // namespace Bellows::Impl

#endif
