// A ragged array's storage.
#ifndef BELLOWS_IMPL_RAGGED_STATE_HPP
#define BELLOWS_IMPL_RAGGED_STATE_HPP

#include <impl/memory/Bellows_Growth.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <string>

namespace Bellows::Impl {

template <class T, class Space, class Offset>
struct RaggedState {
  static constexpr char const* kind = "RaggedArray";

  template <class Exec>
  RaggedState(Exec const& exec, std::string const& name)
      : label(name), row_map(allocate<Kokkos::View<Offset*, Space>>(exec, name + "::row_map", 1)) {
    fill(exec, name + "::clear", row_map.data(), 1, Offset{0});
  }

  int64_t capacity() const { return length_of(entries); }
  int64_t row_capacity() const { return length_of(row_map) - 1; }

  // Sets both capacities, or neither.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t new_row_capacity) {
    auto const new_map =
        resized(exec, label + "::row_map", row_map, new_row_capacity + 1, num_rows + 1);
    entries = resized(exec, label, entries, new_capacity, num_entries);
    row_map = new_map;
  }

  template <class Exec>
  void make_room_for_rows(Exec const& exec, int64_t rows) {
    if (rows <= row_capacity()) return;
    grow_to_meet(roomy_demand(row_capacity(), rows),
                 [&](int64_t n) { reallocate(exec, capacity(), n); });
  }

  // A call may have `written` more than count so far, and those are kept too.
  template <class Exec>
  void make_room_for_entries(Exec const& exec, int64_t total, int64_t written = 0) {
    check_fits<Offset>(label, "the number of entries", total);
    if (total <= capacity()) return;
    grow_to_meet(roomy_demand(capacity(), total), [&](int64_t n) {
      entries = resized(exec, label, entries, n, max(num_entries, written));
    });
  }

  std::string label;
  Kokkos::View<Offset*, Space> row_map;
  Kokkos::View<T*, Space> entries;
  int64_t num_rows = 0;
  int64_t num_entries = 0;

 private:
  template <class Exec, class View>
  static View resized(Exec const& exec, std::string const& name, View const& view, int64_t size,
                      int64_t kept) {
    if (size == length_of(view)) return view;
    auto const moved = allocate<View>(exec, name, size);
    copy(exec, name + "::move", moved.data(), view.data(), kept);
    return moved;
  }
};

}  // namespace Bellows::Impl

#endif
