#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "Box.hpp"

namespace Examples {

struct Point {
  Kokkos::Array<double, 3> x;
};

inline Point to_point(Vector const& v) { return {{{v[0], v[1], v[2]}}}; }

/// A lattice's box, cut along its edges into cells at least a cutoff high. The cells are only
/// numbered, not stored, so there may be very many. An axis that is not periodic has no end, so its
/// numbers repeat, and distant cells may share one. Points have to be wrapped into the box, and the
/// cutoff has to be at most half the lattice's shortest translation.
class PeriodicGrid {
 public:
  PeriodicGrid(Lattice const& lattice, double cutoff) : num_periodic_(lattice.num_periodic()) {
    constexpr double most_cells = 1 << 20;  // a side, so that a cell's number fits 64 bits
    constexpr double slack = 1 + 1e-6;      // so that rounding never puts a neighbour two cells off
    for (int axis = 0; axis < 3; ++axis) {
      edges_[axis] = to_point(lattice.edge(axis));
      reciprocals_[axis] = to_point(lattice.reciprocal(axis));
      double const fitting = lattice.height(axis) / (cutoff * slack);
      bool const is_periodic = axis < num_periodic_;
      double const cells = std::floor(std::clamp(fitting, 1.0, most_cells));
      cells_[axis] = static_cast<int>(is_periodic ? cells : most_cells);
      cells_per_edge_[axis] = is_periodic ? cells : fitting;
      reach_[axis] = 1 / std::min(fitting, most_cells);
    }
  }

  /// Between the nearest images of two points, if those are within the cutoff. Otherwise it
  /// is some number above the cutoff's square.
  [[nodiscard]] KOKKOS_FUNCTION double squared_distance(Point const& a, Point const& b) const {
    Point const direct = minus(a, 1, b);
    // In a skewed box, the image that is nearest on each axis need not be the nearest one. So all
    // are tried that are within reach on every axis.
    Shifts const x = shifts_in_reach(0, direct);
    Shifts const y = shifts_in_reach(1, direct);
    Shifts const z = shifts_in_reach(2, direct);
    double nearest = dot(direct, direct);
    if (x.first == x.last && y.first == y.last && z.first == z.last) return nearest;
    for (int i = x.first; i <= x.last; ++i) {
      for (int j = y.first; j <= y.last; ++j) {
        for (int k = z.first; k <= z.last; ++k) {
          Point const d = minus(minus(minus(direct, i, edges_[0]), j, edges_[1]), k, edges_[2]);
          if (dot(d, d) < nearest) nearest = dot(d, d);
        }
      }
    }
    return nearest;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t cell_of(Point const& p) const {
    return number(along(0, p), along(1, p), along(2, p));
  }

  /// Calls `visit` once with the number of the point's cell and of each cell that touches it.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_cell_near(Point const& p, Visit const& visit) const {
    int const x = along(0, p);
    int const y = along(1, p);
    int const z = along(2, p);
    for (int i = first_offset(0); i <= last_offset(0); ++i) {
      for (int j = first_offset(1); j <= last_offset(1); ++j) {
        for (int k = first_offset(2); k <= last_offset(2); ++k) visit(number(x + i, y + j, z + k));
      }
    }
  }

 private:
  struct Shifts {
    int first, last;
  };

  KOKKOS_FUNCTION static double dot(Point const& a, Point const& b) {
    return a.x[0] * b.x[0] + a.x[1] * b.x[1] + a.x[2] * b.x[2];
  }

  KOKKOS_FUNCTION static Point minus(Point const& a, int times, Point const& b) {
    return {{{a.x[0] - times * b.x[0], a.x[1] - times * b.x[1], a.x[2] - times * b.x[2]}}};
  }

  // Zero, and the shift by an edge if that leaves `difference` within the cutoff on this axis.
  [[nodiscard]] KOKKOS_FUNCTION Shifts shifts_in_reach(int axis, Point const& difference) const {
    if (axis >= num_periodic_) return {0, 0};
    double const edges = dot(reciprocals_[axis], difference);
    return {edges + 1 <= reach_[axis] ? -1 : 0, 1 - edges <= reach_[axis] ? 1 : 0};
  }

  // With fewer than three cells a side, going left and going right would meet the same cell.
  [[nodiscard]] KOKKOS_FUNCTION int first_offset(int axis) const {
    return cells_[axis] > 2 ? -1 : 0;
  }
  [[nodiscard]] KOKKOS_FUNCTION int last_offset(int axis) const { return cells_[axis] > 1 ? 1 : 0; }

  // The outermost cells take all that lies beyond them, where rounding would exceed the slack.
  [[nodiscard]] KOKKOS_FUNCTION int along(int axis, Point const& p) const {
    constexpr double outermost = 1 << 29;
    double const cell = std::floor(dot(reciprocals_[axis], p) * cells_per_edge_[axis]);
    return static_cast<int>(std::fmin(std::fmax(cell, -outermost), outermost));
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t wrap(int axis, int index) const {
    int const rest = index % cells_[axis];
    return rest < 0 ? rest + cells_[axis] : rest;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t number(int x, int y, int z) const {
    return (wrap(0, x) * cells_[1] + wrap(1, y)) * cells_[2] + wrap(2, z);
  }

  int num_periodic_;
  Kokkos::Array<Point, 3> edges_{};
  Kokkos::Array<Point, 3> reciprocals_{};
  Kokkos::Array<double, 3> reach_{};  // at least the cutoff, counted in heights of the box
  Kokkos::Array<double, 3> cells_per_edge_{};
  Kokkos::Array<int, 3> cells_{};  // after which the numbers repeat
};

}  // namespace Examples
