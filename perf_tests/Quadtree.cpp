// The leaves of a quadtree that is refined along a circle, into storage that starts empty.
#include "harness/Device.hpp"
#include "harness/Harness.hpp"

#include <Bellows_Drain.hpp>

#include <algorithm>

namespace Bench {
namespace {

using std::int64_t;

struct Cell {
  int x;
  int y;
  int level;

  KOKKOS_FUNCTION Cell child(int k) const { return {2 * x + k % 2, 2 * y + k / 2, level + 1}; }

  // Whether the circle that is inscribed in the root passes between the corners of this cell.
  KOKKOS_FUNCTION bool is_split(int depth) const {
    if (level == 0 || level == depth) return level < depth;
    int64_t const radius = int64_t{1} << (level - 1);
    int64_t const near_x = x < radius ? radius - x - 1 : x - radius;
    int64_t const near_y = y < radius ? radius - y - 1 : y - radius;
    int64_t const near = near_x * near_x + near_y * near_y;
    return near < radius * radius && radius * radius < near + 2 * (near_x + near_y + 1);
  }
};

using Cells = Bellows::AppendVector<Cell>;

struct Weight {
  std::uint64_t sum = 0;
  int64_t leaves = 0;

  KOKKOS_FUNCTION static std::uint64_t of(Cell const& cell) {
    return hash(hash(int64_t{cell.x} << 32 | cell.y) + cell.level);
  }

  void add_leaves_of(Cell const& cell, int depth) {
    if (cell.is_split(depth)) {
      for (int k = 0; k < 4; ++k) add_leaves_of(cell.child(k), depth);
    } else {
      sum += of(cell);
      ++leaves;
    }
  }
};

Result quadtree_result(Cost const& cost, int depth, View<Cell*> const& leaves) {
  Weight expected;
  expected.add_leaves_of(Cell{}, depth);
  auto const weigh = KOKKOS_LAMBDA(int64_t k) { return Weight::of(leaves(k)); };
  check(sum_over(length(leaves), weigh) == expected.sum, "each leaf is there once");
  return {cost, expected.leaves, expected.leaves * bytes_of<Cell>};
}

View<Cell*> refine_by_drain(int depth) {
  Exec const exec;
  Cells const open(exec, "open");
  Cells const leaves(exec, "leaves");
  open.resize(exec, 1, Cell{});
  Bellows::parallel_drain(
      "Bench::refine", Bellows::worklist(exec, open), Bellows::into(leaves),
      KOKKOS_LAMBDA(int64_t, Cell const& cell, Cells::emitter_type& push,
                    Cells::emitter_type& keep) {
        if (!cell.is_split(depth)) return keep(cell);
        for (int k = 0; k < 4; ++k) push(cell.child(k));
      });
  return leaves.view(exec);
}

View<Cell*> refine_by_levels(int depth) {
  View<Cell*> open("open", 1);
  View<Cell*> leaves("leaves", 0);
  while (length(open) > 0) {
    Range const cells(0, length(open));
    int splits = 0;
    Kokkos::parallel_reduce(
        "Bench::count", cells, KOKKOS_LAMBDA(int i, int& sum) { sum += open(i).is_split(depth); },
        splits);
    int64_t const kept = length(leaves);
    Kokkos::resize(leaves, kept + length(open) - splits);
    View<Cell*> const next(Kokkos::view_alloc(Kokkos::WithoutInitializing, "open"), 4 * splits);
    Kokkos::parallel_scan(
        "Bench::fill", cells, KOKKOS_LAMBDA(int i, int& before, bool last_pass) {
          Cell const cell = open(i);
          bool const split = cell.is_split(depth);
          if (last_pass && !split) leaves(kept + i - before) = cell;
          for (int k = 0; last_pass && split && k < 4; ++k) next(4 * before + k) = cell.child(k);
          before += split;
        });
    open = next;
  }
  return leaves;
}

template <View<Cell*> (*refine)(int)>
Result quadtree(int depth) {
  View<Cell*> leaves;
  Cost const cost = measure([&] { leaves = refine(depth); }, [&] { leaves = {}; });
  return quadtree_result(cost, depth, leaves);
}

Suite const quadtree_suite([](Catalogue& all) {
  int const deep = std::max(21 - (full_size - settings().size), 2);
  Named<int> const depths{{"small", std::min(deep, 11)}, {"large", deep}};
  all.add_each("quadtree", depths, "bellows", quadtree<refine_by_drain>);
  all.add_each("quadtree", depths, "kokkos", quadtree<refine_by_levels>);
});

}  // namespace
}  // namespace Bench
