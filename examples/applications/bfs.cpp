// Breadth-first search with a frontier that grows from nothing.

#include <Bellows_AppendVector.hpp>
#include <Bellows_Emit.hpp>
#include <utility>

#include "Example.hpp"
#include "MatrixMarket.hpp"

using namespace Examples;

using Frontier = Bellows::AppendVector<int>;

struct Graph {
  Kokkos::View<std::int64_t*> row_map;
  Kokkos::View<int*> columns;
};

struct Reach {
  std::int64_t vertices = 0;
  std::int64_t levels = 0;
};

namespace {

// Marking a vertex is a side effect, so each item has to run exactly once: that is `at_most`.
void expand(Exec const& exec, Graph const& graph, Kokkos::View<int*> const& visited,
            Kokkos::View<int const*> const& frontier, Frontier& next) {
  // [begin expand]
  auto const degree = KOKKOS_LAMBDA(std::int64_t i) {
    return graph.row_map(frontier(i) + 1) - graph.row_map(frontier(i));
  };
  next.clear(exec);
  Bellows::parallel_emit(
      "expand", Range(exec, 0, length(frontier)), next, Bellows::at_most(degree),
      KOKKOS_LAMBDA(std::int64_t i, Frontier::emitter_type & emit) {
        for (auto k = graph.row_map(frontier(i)); k < graph.row_map(frontier(i) + 1); ++k) {
          int const vertex = graph.columns(k);
          if (Kokkos::atomic_exchange(&visited(vertex), 1) == 0) emit(vertex);
        }
      });
  // [end expand]
}

Reach search(Exec const& exec, SparseMatrix const& matrix, int source) {
  Graph const graph{to_device("row map", matrix.row_map), to_device("columns", matrix.columns)};
  Kokkos::View<int*> const visited("visited", matrix.num_rows);
  Kokkos::deep_copy(Kokkos::subview(visited, source), 1);

  Reach reach;
  Frontier current(exec, "frontier");
  Frontier next(exec, "frontier");
  Kokkos::View<int const*> frontier = to_device<int>("source", {source});
  while (length(frontier) > 0) {
    reach.vertices += length(frontier);
    ++reach.levels;
    expand(exec, graph, visited, frontier, next);
    std::swap(current, next);
    frontier = current.view(exec);
  }
  return reach;
}

Reach serial_search(SparseMatrix const& matrix, int source) {
  std::vector<int> level(matrix.num_rows);
  std::vector<int> queue{source};
  level[source] = 1;
  for (std::size_t head = 0; head < queue.size(); ++head) {
    int const from = queue[head];
    for (auto k = matrix.row_map[from]; k < matrix.row_map[from + 1]; ++k) {
      int const to = matrix.columns[k];
      if (level[to] != 0) continue;
      level[to] = level[from] + 1;
      queue.push_back(to);
    }
  }
  return {static_cast<std::int64_t>(queue.size()), level[queue.back()]};
}

void solve(std::string const& path, int source) {
  auto const matrix = read_matrix_market(path);
  require_square(matrix);
  if (source >= matrix.num_rows) {
    matrix.size_line.fail("no such vertex: the source is ", source, ", and the graph has ",
                          matrix.num_rows, " vertices, numbered from 0");
  }
  auto const reach = search(Exec{}, matrix, source);
  auto const expected = serial_search(matrix, source);
  check(reach.vertices == expected.vertices && reach.levels == expected.levels,
        "a serial search reaches as far");
  print("reached: ", reach.vertices, "\nlevels: ", reach.levels);
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  std::int64_t source = 0;
  CommandLine command_line(
      "Searches a graph breadth first, from row to column along every stored entry.\n"
      "Prints the vertices reached and the number of levels; both count the source.");
  command_line.file("FILE.mtx", path, "a square matrix in Matrix Market format")
      .integer("--source V", source, "where to start; 0 is the file's row 1", 0);
  return run(argc, argv, command_line, [&] { solve(path, static_cast<int>(source)); });
}
