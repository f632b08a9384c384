#include "Box.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include "Text.hpp"

namespace Examples {
namespace {

double dot(Vector const& a, Vector const& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector cross(Vector const& a, Vector const& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double norm(Vector const& v) { return std::hypot(v[0], v[1], v[2]); }

Vector divided(Vector const& v, double by) { return {v[0] / by, v[1] / by, v[2] / by}; }

Vector unit(Vector const& v) { return divided(v, norm(v)); }

// One rounding for each component, so that little is lost when most of `v` cancels.
Vector minus(Vector const& v, double times, Vector const& edge) {
  return {std::fma(-times, edge[0], v[0]), std::fma(-times, edge[1], v[1]),
          std::fma(-times, edge[2], v[2])};
}

std::vector<Vector> periodic_edges(Box const& box) {
  std::vector<Vector> edges;
  for (int axis = 0; axis < 3; ++axis) {
    if (box.periodic[axis]) edges.push_back(box.edges[axis]);
  }
  return edges;
}

// Fills up to three edges with unit vectors, each at right angles to those before it.
std::array<Vector, 3> completed(std::vector<Vector> edges) {
  if (edges.empty()) edges.push_back({1, 0, 0});
  auto const first = unit(edges[0]);
  if (edges.size() == 1) {
    Vector const askew = std::abs(first[0]) < 0.5 ? Vector{1, 0, 0} : Vector{0, 1, 0};
    edges.push_back(unit(cross(first, askew)));
  }
  if (edges.size() == 2) edges.push_back(unit(cross(first, unit(edges[1]))));
  return {edges[0], edges[1], edges[2]};
}

// Minkowski's reduction. In three dimensions the edges are the shortest possible once none gains
// from a multiple of another, or from the sum or the difference of the other two. Each step
// shortens an edge by more than rounding does, so the steps end.
std::vector<Vector> shortened(std::vector<Vector> edges) {
  auto const n = edges.size();
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t k = 0; k < n; ++k) {
      auto const consider = [&](Vector const& candidate) {
        if (norm(candidate) < norm(edges[k]) * (1 - 1e-14)) {
          edges[k] = candidate;
          changed = true;
        }
      };
      for (std::size_t step = 1; step < n; ++step) {
        auto const& other = edges[(k + step) % n];
        consider(minus(edges[k], std::round(dot(edges[k], unit(other)) / norm(other)), other));
      }
      if (n < 3) continue;
      for (double const s : {-1, 1}) {
        for (double const t : {-1, 1}) {
          consider(minus(minus(edges[k], s, edges[(k + 1) % n]), t, edges[(k + 2) % n]));
        }
      }
    }
  }
  return edges;
}

}  // namespace

bool Box::is_flat() const {
  constexpr double rounding = 1e-14;
  auto const [a, b, c] = completed(periodic_edges(*this));
  // An edge of length zero has no direction, and makes the volume a NaN.
  double const volume = dot(cross(unit(a), unit(b)), unit(c));
  return std::isnan(volume) || std::abs(volume) < rounding;
}

Lattice::Lattice(Box const& box)
    : num_periodic_(static_cast<int>(periodic_edges(box).size())),
      edges_(completed(shortened(periodic_edges(box)))) {
  for (int axis = 0; axis < 3; ++axis) {
    auto const normal = cross(unit(edges_[(axis + 1) % 3]), unit(edges_[(axis + 2) % 3]));
    reciprocals_[axis] = divided(normal, dot(normal, edges_[axis]));
  }
}

double Lattice::height(int axis) const { return 1 / norm(reciprocals_[axis]); }

double Lattice::shortest_translation() const {
  double shortest = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < num_periodic_; ++axis) {
    shortest = std::min(shortest, norm(edges_[axis]));
  }
  return shortest;
}

Vector Lattice::wrap(Vector const& point) const {
  constexpr double most_boxes = 1e12;
  Vector image = point;
  for (int axis = 0; axis < num_periodic_; ++axis) {
    double const boxes = std::round(dot(reciprocals_[axis], image));
    if (std::isnan(boxes) || std::abs(boxes) > most_boxes) {
      throw std::runtime_error(join("the position (", point[0], ", ", point[1], ", ", point[2],
                                    ") is more than ", most_boxes,
                                    " boxes away, too far for its digits to place it in the box"));
    }
    image = minus(image, boxes, edges_[axis]);
  }
  return image;
}

double Lattice::distance_by_trial(Vector const& a, Vector const& b) const {
  auto const last = [this](int axis) { return axis < num_periodic_ ? 1 : 0; };
  auto const direct = minus(a, 1, b);
  double shortest = norm(direct);
  for (int i = -last(0); i <= last(0); ++i) {
    for (int j = -last(1); j <= last(1); ++j) {
      auto const partial = minus(minus(direct, i, edges_[0]), j, edges_[1]);
      for (int k = -last(2); k <= last(2); ++k) {
        shortest = std::min(shortest, norm(minus(partial, k, edges_[2])));
      }
    }
  }
  return shortest;
}

}  // namespace Examples
