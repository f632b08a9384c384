// Graphs to search breadth first from vertex 0, and the check of the levels found.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

enum class GraphKind {
  rmat,  // (0.57, 0.19, 0.19), with 16 edges for each vertex: shallow, with hubs
  grid,  // a square: deep, with four neighbours each
  large_grid
};

// Every edge is stored both ways.
struct Graph {
  explicit Graph(GraphKind kind);

  std::int64_t num_vertices() const { return length(levels); }

  // Leaves only vertex 0 visited, at level 1.
  void restart() const;

  // True for the one caller that reaches the vertex first.
  KOKKOS_FUNCTION bool visit(int vertex, int level) const {
    return levels(vertex) == 0 && Kokkos::atomic_compare_exchange(&levels(vertex), 0, level) == 0;
  }

  Result result(Cost const& cost) const;

  View<int*> row_map;
  View<int*> columns;
  View<int*> levels;  // 0 if not visited
};

}  // namespace Bench
