#include "Graphs.hpp"

#include <cmath>

namespace Bench {
namespace {

using std::int64_t;

struct Edge {
  int from;
  int to;
};

// Each bit of the two ends picks a quadrant of the adjacency matrix.
struct RmatEdge {
  int vertices;

  KOKKOS_FUNCTION Edge operator()(int64_t e) const {
    Edge edge{0, 0};
    for (int bit = 1, k = 0; bit < vertices; bit *= 2, ++k) {
      int64_t const percent = uniform(32 * e + k, 100);
      if (percent >= 76) edge.from += bit;
      if ((percent >= 57 && percent < 76) || percent >= 95) edge.to += bit;
    }
    return edge;
  }
};

// The even edges run along the rows, and the odd ones down the columns.
struct GridEdge {
  int side;

  KOKKOS_FUNCTION Edge operator()(int64_t e) const {
    int const line = static_cast<int>(e / 2 / (side - 1));
    int const step = static_cast<int>(e / 2 % (side - 1));
    if (e % 2 == 0) return {line * side + step, line * side + step + 1};
    return {step * side + line, (step + 1) * side + line};
  }
};

template <class EdgeAt>
void connect(Graph& graph, int vertices, int64_t edges, EdgeAt const& edge_at) {
  View<int*> const row_map("row_map", vertices + 1);
  View<int*> const columns("columns", 2 * edges);
  Kokkos::parallel_for(
      "Bench::count_edges", Range(0, edges), KOKKOS_LAMBDA(int64_t e) {
        Edge const edge = edge_at(e);
        Kokkos::atomic_add(&row_map(edge.from), 1);
        Kokkos::atomic_add(&row_map(edge.to), 1);
      });
  Kokkos::parallel_scan(
      "Bench::sum_degrees", Range(0, vertices + 1), KOKKOS_LAMBDA(int v, int& sum, bool last_pass) {
        sum += row_map(v);
        if (last_pass) row_map(v) = sum;
      });
  Kokkos::parallel_for(
      "Bench::place_edges", Range(0, edges), KOKKOS_LAMBDA(int64_t e) {
        Edge const edge = edge_at(e);
        columns(Kokkos::atomic_fetch_add(&row_map(edge.from), -1) - 1) = edge.to;
        columns(Kokkos::atomic_fetch_add(&row_map(edge.to), -1) - 1) = edge.from;
      });
  graph.row_map = row_map;
  graph.columns = columns;
  graph.levels = View<int*>("levels", vertices);
}

}  // namespace

Graph::Graph(GraphKind kind) {
  if (kind == GraphKind::rmat) {
    auto const vertices = static_cast<int>(scaled(22));
    connect(*this, vertices, int64_t{16} * vertices, RmatEdge{vertices});
  } else {
    int64_t const vertices = scaled(kind == GraphKind::grid ? 20 : 24);
    auto const side = static_cast<int>(std::sqrt(static_cast<double>(vertices)));
    connect(*this, side * side, int64_t{2} * side * (side - 1), GridEdge{side});
  }
}

void Graph::restart() const {
  Kokkos::deep_copy(Exec(), levels, 0);
  Kokkos::deep_copy(Exec(), Kokkos::subview(levels, 0), 1);
}

Result Graph::result(Cost const& cost) const {
  Graph const graph = *this;
  auto const is_right = KOKKOS_LAMBDA(int64_t v) {
    int nearest = 0;
    for (int k = graph.row_map(v); k < graph.row_map(v + 1); ++k) {
      int const level = graph.levels(graph.columns(k));
      if (level > 0 && (nearest == 0 || level < nearest)) nearest = level;
    }
    return graph.levels(v) == (v == 0 ? 1 : nearest == 0 ? 0 : nearest + 1);
  };
  check(all_of(num_vertices(), is_right), "each vertex is one level beyond its nearest neighbour");
  return {cost, length(columns), (length(columns) + 2 * num_vertices()) * bytes_of<int>};
}

}  // namespace Bench
