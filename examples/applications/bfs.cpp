// Breadth-first search in one call, with a generation for each level and an item for each edge.

#include <Bellows_AppendVector.hpp>
#include <Bellows_Drain.hpp>
#include <Bellows_FixedOverflow.hpp>
#include <algorithm>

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

Reach search(Exec const& exec, SparseMatrix const& matrix, int source) {
  Graph const graph{to_device("row map", matrix.row_map), to_device("columns", matrix.columns)};
  Kokkos::View<int*> const levels("levels", matrix.num_rows);  // The source is at level 1.
  Kokkos::deep_copy(Kokkos::subview(levels, source), 1);

  // [begin search]
  Frontier const frontier(exec, "frontier");
  frontier.resize(exec, 1, source);
  // No vertex is pushed twice, so this is room for any level.
  if (Bellows::overflow_is_fixed(exec)) frontier.reserve(exec, matrix.num_rows);
  auto const edges = Bellows::segments(
      Bellows::worklist(exec, frontier),
      KOKKOS_LAMBDA(int from) { return graph.row_map(from + 1) - graph.row_map(from); });
  std::int64_t const num_levels = Bellows::parallel_drain(
      "search", edges,
      KOKKOS_LAMBDA(std::int64_t generation, int from, std::int64_t j,
                    Frontier::emitter_type& push) {
        int const to = graph.columns(graph.row_map(from) + j);
        int const level = static_cast<int>(generation) + 2;
        if (levels(to) == 0 && Kokkos::atomic_compare_exchange(&levels(to), 0, level) == 0)
          push(to);
      });
  // [end search]

  auto const found = to_vector(levels);
  check(num_levels == *std::max_element(found.begin(), found.end()), "each level is a generation");
  return {matrix.num_rows - std::count(found.begin(), found.end(), 0), num_levels};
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
