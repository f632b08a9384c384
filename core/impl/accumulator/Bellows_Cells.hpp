// An array of an accumulator's running results, and the ways to update one.
//
// Each kind takes `planes` arrays of its `Cell`, one after the other. Any threads may call
// `combine` at once. `combine_alone` is for a cell that no other thread uses.
#ifndef BELLOWS_IMPL_CELLS_HPP
#define BELLOWS_IMPL_CELLS_HPP

#include <impl/accumulator/Bellows_Partial.hpp>

namespace Bellows::Impl {

template <class Value, class Join>
struct WordCells {
  using Cell = Value;
  static constexpr int planes = 1;
  static constexpr bool locks = false;

  Cell* cells;

  static WordCells at(Cell* memory, int64_t /*count*/) { return {memory}; }

  KOKKOS_FUNCTION Value get(int64_t i) const { return cells[i]; }
  KOKKOS_FUNCTION void reset(int64_t i, Value const& value) const { assign(cells[i], value); }
  KOKKOS_FUNCTION void combine(int64_t i, Value const& value) const {
    combine_word_unchecked<Join, Scope::device>(cells + i, value);
  }
  void combine_alone(int64_t i, Value const& value) const {
    assign(cells[i], Join{}(cells[i], value));
  }
};

template <class Value, class Join>
struct LockedCells {
  struct Cell {
    Value value;
    uint32_t lock;
  };
  static constexpr int planes = 1;
  static constexpr bool locks = true;

  Cell* cells;

  static LockedCells at(Cell* memory, int64_t /*count*/) { return {memory}; }

  KOKKOS_FUNCTION Value get(int64_t i) const { return cells[i].value; }
  KOKKOS_FUNCTION void reset(int64_t i, Value const& value) const {
    assign(cells[i], Cell{value, 0});
  }
  KOKKOS_FUNCTION void combine(int64_t i, Value const& value) const {
    Cell& cell = cells[i];
    with_lock<Scope::device>(&cell.lock, 0, 1,
                             [&] { assign(cell.value, Join{}(cell.value, value)); });
  }
  void combine_alone(int64_t i, Value const& value) const {
    assign(cells[i].value, Join{}(cells[i].value, value));
  }
};

// The carries are seldom touched, so they lie apart and take no room in a cache.
template <class T>
struct CarriedCells {
  using Cell = T;
  static constexpr int planes = 2;
  static constexpr bool locks = false;

  Cell* cells;
  Cell* carries;

  static CarriedCells at(Cell* memory, int64_t count) { return {memory, memory + count}; }

  KOKKOS_FUNCTION CarriedSum<T> get(int64_t i) const { return {cells[i], carries[i]}; }
  KOKKOS_FUNCTION void reset(int64_t i, CarriedSum<T> const& sum) const {
    cells[i] = sum.wrapped;
    carries[i] = sum.carries;
  }
  KOKKOS_FUNCTION void combine(int64_t i, CarriedSum<T> const& sum) const {
    T const carry = sum.carries + combine_word<Op::Sum, Scope::device>(cells + i, sum.wrapped);
    if (carry != 0) combine_word_unchecked<Op::Sum, Scope::device>(carries + i, carry);
  }
  void combine_alone(int64_t i, CarriedSum<T> const& sum) const {
    T const carry = sum.carries + carry_of(cells[i], sum.wrapped);
    cells[i] = wrapping_sum(cells[i], sum.wrapped);
    if (carry != 0) carries[i] += carry;
  }
};

template <class T, class Operation, class Value = typename Partial<T, Operation>::type,
          class Join = typename Partial<T, Operation>::Join>
using Cells = std::conditional_t<
    checks_overflow<Operation, T> && sizeof(T) == 8, CarriedCells<T>,
    std::conditional_t<is_word<Value>, WordCells<Value, Join>, LockedCells<Value, Join>>>;

}  // namespace Bellows::Impl

#endif
