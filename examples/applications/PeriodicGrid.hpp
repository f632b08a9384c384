#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstdint>

namespace Examples {

struct Point {
  Kokkos::Array<double, 3> x;
};

/// A periodic box centred on the origin, cut into cells at least a cutoff wide. The cells are only
/// numbered, not stored, so there may be very many. Points have to lie in the box.
class PeriodicGrid {
 public:
  PeriodicGrid(std::array<double, 3> const& box, double cutoff) {
    constexpr double most_cells = 1 << 20;  // a side, so that a cell's number fits 64 bits
    constexpr double slack = 1 + 1e-6;      // so that rounding never puts a neighbour two cells off
    for (int axis = 0; axis < 3; ++axis) {
      box_[axis] = box[axis];
      cells_[axis] = static_cast<int>(std::clamp(box[axis] / (cutoff * slack), 1.0, most_cells));
    }
  }

  /// Between the nearest images of the two points.
  [[nodiscard]] KOKKOS_FUNCTION double squared_distance(Point const& a, Point const& b) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      double const direct = a.x[axis] > b.x[axis] ? a.x[axis] - b.x[axis] : b.x[axis] - a.x[axis];
      double const around = box_[axis] - direct;
      sum += direct < around ? direct * direct : around * around;
    }
    return sum;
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
  // With fewer than three cells a side, going left and going right would meet the same cell.
  [[nodiscard]] KOKKOS_FUNCTION int first_offset(int axis) const {
    return cells_[axis] > 2 ? -1 : 0;
  }
  [[nodiscard]] KOKKOS_FUNCTION int last_offset(int axis) const { return cells_[axis] > 1 ? 1 : 0; }

  [[nodiscard]] KOKKOS_FUNCTION int along(int axis, Point const& p) const {
    return static_cast<int>((p.x[axis] / box_[axis] + 0.5) * cells_[axis]);
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t wrap(int axis, int index) const {
    return (index + cells_[axis]) % cells_[axis];
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t number(int x, int y, int z) const {
    return (wrap(0, x) * cells_[1] + wrap(1, y)) * cells_[2] + wrap(2, z);
  }

  Kokkos::Array<double, 3> box_{};
  Kokkos::Array<int, 3> cells_{};
};

}  // namespace Examples
