// What the handles of a padded array share, and how it grows.
#ifndef BELLOWS_IMPL_PADDED_STATE_HPP
#define BELLOWS_IMPL_PADDED_STATE_HPP

#include <impl/emit/Bellows_Output.hpp>
#include <impl/memory/Bellows_Growth.hpp>
#include <impl/padded/Bellows_PaddedStorage.hpp>

#include <string>

namespace Bellows::Impl {

template <class T, class Space>
struct PaddedState {
  static constexpr char const* kind = "PaddedArray";
  using Storage = PaddedStorage<T, Space>;

  template <class Exec>
  PaddedState(Exec const& exec, std::string const& name) : label(name), storage(exec, name, 0, 0) {}

  // `present` if it has room for so many rows of this width, and otherwise new, empty storage.
  template <class Exec>
  Storage with_room(Exec const& exec, Storage const& present, int64_t rows, int64_t width) const {
    check_width(width);
    if (rows <= present.row_capacity() && width <= present.width()) return present;
    // The first rows get no margin, so that the View of an array that is filled once is contiguous.
    Demand const for_rows =
        present.row_capacity() == 0 ? Demand(0, rows) : roomy_demand(present.row_capacity(), rows);
    // Every row pays for the width, and the longest so far says much about the longest of all.
    Demand for_width = roomy_demand(present.width(), width);
    for_width.factor = growth_margin;

    Storage grown = present;
    meet(for_rows, [&](int64_t new_rows) {
      meet(for_width, [&](int64_t new_width) {
        grown = Storage(exec, label, new_rows, min(new_width, longest_padded_row));
      });
    });
    return grown;
  }

  // Sets both capacities, or neither.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t rows, int64_t width) {
    check_width(width);
    if (rows == storage.row_capacity() && width == storage.width()) return;
    adopt(exec, Storage(exec, label, rows, width), 0);
  }

  // Moves the rows into `next`, which already holds `added` more after them.
  template <class Exec>
  void adopt(Exec const& exec, Storage const& next, int64_t added) {
    if (!next.is(storage))
      copy_padded_rows(exec, label, next.rows_from(0), storage.rows_from(0), num_rows);
    storage = next;
    num_rows += added;
  }

  // Whether a call's callables hold a View or a ref of rows that the call is about to overwrite.
  template <class Callables>
  bool is_refilled_from(Callables const& callables) const {
    return num_rows == 0 &&
           (copies_in(callables, storage.values) > 0 || copies_in(callables, storage.lengths) > 0);
  }

  std::string label;
  Storage storage;
  int64_t num_rows = 0;

 private:
  void check_width(int64_t width) const {
    if (width <= longest_padded_row) return;
    fail(label, "a row needs room for ", width, " values, but a length holds at most ",
         longest_padded_row, "; use a RaggedArray");
  }

  template <class Resize>
  static void meet(Demand const& demand, Resize const& resize) {
    if (demand.needed <= demand.capacity) return resize(demand.capacity);
    grow_to_meet(demand, resize);
  }
};

}  // namespace Bellows::Impl

#endif
