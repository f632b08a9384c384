// Particles sorted by cell, the search for their neighbours, and the check of the lists.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

inline constexpr int liquid = 12;  // particles per cell, for about 50 neighbours each
inline constexpr int gas = 1;      // about 4 each, so that the largest scaling run fits in memory

// Particles enough to fill a card many times, and fewer than it has threads.
Named<std::int64_t> neighbor_counts();

// Coordinates are multiples of 2^-10, so distances are exact: every kernel finds the same
// neighbours, however its arithmetic was contracted.
struct alignas(16) Point {
  float x, y, z;
};

// The box is a cube of `side` cells each way. A cell's width and the cutoff are 1.
struct Particles {
  int side;
  View<int*> cell_start;
  View<Point*> points;

  Particles(std::int64_t count, int per_cell);

  std::int64_t size() const { return length(points); }

  template <class Visit>
  KOKKOS_FUNCTION void for_each_neighbor(int i, Visit&& visit) const {
    Point const p = points(i);
    for (int z = below(p.z); z < above(p.z); ++z) {
      for (int y = below(p.y); y < above(p.y); ++y) {
        int const row = (z * side + y) * side;  // cells along x are adjacent in memory
        int const end = cell_start(row + above(p.x));
        for (int j = cell_start(row + below(p.x)); j < end; ++j) {
          Point const q = points(j);
          Point const d{p.x - q.x, p.y - q.y, p.z - q.z};
          if (d.x * d.x + d.y * d.y + d.z * d.z < 1 && j != i) visit(j);
        }
      }
    }
  }

  Result result(Cost const& cost, View<std::int64_t const*> const& row_map,
                View<int const*> const& entries) const;
  Result padded_result(Cost const& cost, View<int const*> const& lengths,
                       View<int const**> const& rows) const;

 private:
  KOKKOS_FUNCTION static int below(float x) { return x < 1 ? 0 : static_cast<int>(x) - 1; }
  KOKKOS_FUNCTION int above(float x) const {
    int const end = static_cast<int>(x) + 2;
    return end < side ? end : side;
  }
};

}  // namespace Bench
