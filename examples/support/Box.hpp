#pragma once

#include <array>

namespace Examples {

using Vector = std::array<double, 3>;

/// Three edges of any handedness. Space repeats along each periodic one; the others mean nothing.
struct Box {
  std::array<Vector, 3> edges{};
  std::array<bool, 3> periodic{true, true, true};

  /// With its edges along x, y and z.
  static Box of_lengths(double x, double y, double z) {
    return {{{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}};
  }

  /// Whether the periodic edges are linearly dependent, as far as rounding lets one tell.
  [[nodiscard]] bool is_flat() const;
};

/// The translations that map a box onto its images. Many boxes have the same ones, so a lattice
/// takes the box with the shortest edges, each of which is at most sqrt(2) times its height.
class Lattice {
 public:
  /// The box must not be flat.
  explicit Lattice(Box const& box);

  /// Axes below this number are periodic. The edges of the others have length 1, and are at right
  /// angles to every other edge.
  [[nodiscard]] int num_periodic() const { return num_periodic_; }
  [[nodiscard]] Vector const& edge(int axis) const { return edges_[axis]; }

  /// Its dot product with a point is the point's coordinate on that axis, counted in edges.
  [[nodiscard]] Vector const& reciprocal(int axis) const { return reciprocals_[axis]; }

  /// The distance between the two faces that the axis crosses.
  [[nodiscard]] double height(int axis) const;

  /// The distance from a point to its own nearest image, which is infinite if it has none.
  [[nodiscard]] double shortest_translation() const;

  /// The image of a point in the box that is centred on the origin. Throws if the point is so far
  /// away that its digits do not place it there.
  [[nodiscard]] Vector wrap(Vector const& point) const;

  /// The shortest distance from `a` to `b` or to an image of it in one of the surrounding boxes.
  [[nodiscard]] double distance_by_trial(Vector const& a, Vector const& b) const;

 private:
  int num_periodic_;
  std::array<Vector, 3> edges_{};
  std::array<Vector, 3> reciprocals_{};
};

}  // namespace Examples
