// In a matrix of values 0..16, list the row and column of every 16, in arrays of exactly the right
// size.

#include <Bellows_AppendVector.hpp>
#include <Bellows_Argwhere.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_FixedOverflow.hpp>
#include <Bellows_GrowingExtent.hpp>
#include <Bellows_Select.hpp>

#include "Comparison.hpp"

using namespace Examples;

using Matrix = Kokkos::View<int**, Kokkos::LayoutRight>;
using Coordinates = Kokkos::View<std::int64_t**, Kokkos::LayoutLeft>;
using Cell = std::pair<int, int>;

struct Hit {
  int row;
  int column;
};
using Hits = Bellows::AppendVector<Hit>;

struct Lists {
  Kokkos::View<int*> rows;
  Kokkos::View<int*> columns;
};

namespace {

Matrix random_matrix(Exec const& exec, std::int64_t rows, std::int64_t columns) {
  Matrix matrix("matrix", rows, columns);
  Kokkos::parallel_for(
      "fill", Range(exec, 0, rows * columns),
      KOKKOS_LAMBDA(std::int64_t k) { matrix.data()[k] = static_cast<int>(random_below(17, k)); });
  return matrix;
}

// The hits in any order, from a plain Kokkos kernel that enlarges two plain Views. Only a fixed
// overflow has to be told how many hits there may be.
Lists find_with_extent(Exec const& exec, Matrix const& matrix, std::int64_t most_hits) {
  Grid const cells(exec, {0, 0}, {length(matrix, 0), length(matrix, 1)});
  // [begin extent]
  Kokkos::View<int*> rows("rows", 0);
  Kokkos::View<int*> columns("columns", 0);
  Bellows::GrowingExtent<> const hits(exec, "hits", 0);  // No index is in use yet.
  auto const row = hits.attach(rows);
  auto const column = hits.attach(columns);
  if (Bellows::overflow_is_fixed(exec)) hits.reserve(exec, most_hits);
  auto const extent = hits.ref();
  Kokkos::parallel_for(
      "find", cells, KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) {
        if (matrix(i, j) != 16) return;
        auto const k = extent.add();  // a new index of both arrays
        row(k) = static_cast<int>(i);
        column(k) = static_cast<int>(j);
      });
  auto const found = hits.finish(exec);  // `rows` and `columns` now have that many, or more.
  // [end extent]
  auto const used = std::make_pair(std::int64_t{0}, found);
  return {Kokkos::subview(rows, used), Kokkos::subview(columns, used)};
}

// Faster: when Bellows launches the kernel, it gathers hits on chip and takes their positions with
// one atomic. This form also serves when an item yields several values, or other ones.
Kokkos::View<Hit*> find_with_append(Exec const& exec, Matrix const& matrix) {
  Grid const cells(exec, {0, 0}, {length(matrix, 0), length(matrix, 1)});
  Hits hits(exec, "hits");
  Bellows::parallel_emit(
      "find", cells, hits,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t j, Hits::emitter_type & emit) {
        if (matrix(i, j) == 16) emit(Hit{static_cast<int>(i), static_cast<int>(j)});
      });
  return hits.view(exec);
}

// The hits in order, row by row.
Coordinates find_with_argwhere(Exec const& exec, Matrix const& matrix) {
  auto where = Bellows::argwhere(
      exec, matrix, KOKKOS_LAMBDA(int value) { return value == 16; });
  return where;
}

Coordinates find_with_kokkos(Exec const& exec, Matrix const& matrix) {
  auto const columns = length(matrix, 1);
  Range const cells(exec, 0, length(matrix, 0) * columns);
  std::int64_t count = 0;
  Kokkos::parallel_reduce(
      "count", cells,
      KOKKOS_LAMBDA(std::int64_t k, std::int64_t & sum) { sum += matrix.data()[k] == 16 ? 1 : 0; },
      count);
  Coordinates where(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "where"), count, 2);
  Kokkos::parallel_scan(
      "fill", cells, KOKKOS_LAMBDA(std::int64_t k, std::int64_t & hit, bool is_final) {
        if (matrix.data()[k] != 16) return;
        if (is_final) where(hit, 0) = k / columns;
        if (is_final) where(hit, 1) = k % columns;
        ++hit;
      });
  return where;
}

// The same job as `find_with_append`. A pass that finds the list too short counts what it needs.
Kokkos::View<Hit*> find_with_atomic(Exec const& exec, Matrix const& matrix, std::int64_t guess) {
  auto const columns = length(matrix, 1);
  Kokkos::View<std::int64_t> const count("count");
  while (true) {
    Kokkos::View<Hit*> const hits(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "hits"),
                                  guess);
    Kokkos::parallel_for(
        "append", Range(exec, 0, length(matrix, 0) * columns), KOKKOS_LAMBDA(std::int64_t k) {
          if (matrix.data()[k] != 16) return;
          auto const at = Kokkos::atomic_fetch_add(&count(), std::int64_t{1});
          if (at < length(hits))
            hits(at) = {static_cast<int>(k / columns), static_cast<int>(k % columns)};
        });
    auto const found = to_host(count)();
    if (found <= guess) return Kokkos::subview(hits, std::make_pair(std::int64_t{0}, found));
    guess = found;
    Kokkos::deep_copy(exec, count, 0);
  }
}

// Keeps the hits above the diagonal, in place: one decision that applies to two arrays.
std::int64_t keep_upper(Exec const& exec, Coordinates const& where) {
  auto const rows = Kokkos::subview(where, Kokkos::ALL, 0);
  auto const columns = Kokkos::subview(where, Kokkos::ALL, 1);
  auto const upper = Bellows::select(
      "upper", Range(exec, 0, length(rows)),
      KOKKOS_LAMBDA(std::int64_t k) { return rows(k) < columns(k); });
  auto const kept = upper.compact(exec, rows, columns).get(exec);
  return kept;
}

std::vector<Cell> serial_reference(Matrix const& matrix) {
  auto const host = to_host(matrix);
  std::vector<Cell> cells;
  for (std::int64_t i = 0; i < length(host, 0); ++i) {
    for (std::int64_t j = 0; j < length(host, 1); ++j) {
      if (host(i, j) == 16) cells.emplace_back(i, j);
    }
  }
  return cells;
}

std::vector<Cell> as_cells(Coordinates const& where) {
  auto const host = to_host(where);
  std::vector<Cell> cells(host.extent(0));
  for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = Cell(host(k, 0), host(k, 1));
  return cells;
}

std::vector<Cell> as_sorted_cells(Kokkos::View<Hit*> const& hits) {
  std::vector<Cell> cells;
  for (auto const [row, column] : to_vector(hits)) cells.emplace_back(row, column);
  std::sort(cells.begin(), cells.end());
  return cells;
}

std::vector<Cell> as_sorted_cells(Lists const& lists) {
  auto const rows = to_vector(lists.rows);
  auto const columns = to_vector(lists.columns);
  std::vector<Cell> cells(rows.size());
  for (std::size_t k = 0; k < cells.size(); ++k) cells[k] = Cell(rows[k], columns[k]);
  return ascending(cells);
}

void solve(std::int64_t rows, std::int64_t columns, Table const& table) {
  Exec const exec;
  auto const matrix = random_matrix(exec, rows, columns);
  auto const reference = serial_reference(matrix);
  print("P2: ", reference.size(), " sixteens in ", rows, " x ", columns, ", on ", Exec::name());

  auto const count = static_cast<std::int64_t>(reference.size());
  Lists lists;
  measure(
      "Bellows::GrowingExtent, parallel_for",
      [&] { lists = find_with_extent(exec, matrix, count); },
      [&] { check(as_sorted_cells(lists) == reference, "every 16 is listed once"); });

  Kokkos::View<Hit*> hits;
  auto const check_hits = [&] {
    check(as_sorted_cells(hits) == reference, "every 16 is listed once");
  };
  auto const vector = measure(
      "Bellows::AppendVector, parallel_emit", [&] { hits = find_with_append(exec, matrix); },
      check_hits);
  auto const rerun = measure(
      "atomic append, rerun when full", [&] { hits = find_with_atomic(exec, matrix, 1 << 16); },
      check_hits);
  auto const told = measure(
      "atomic append, told the size", [&] { hits = find_with_atomic(exec, matrix, count); },
      check_hits);

  Coordinates where;
  auto const check_where = [&] {
    check(as_cells(where) == reference, "every 16 is listed in order");
  };
  auto const argwhere = measure(
      "Bellows::argwhere", [&] { where = find_with_argwhere(exec, matrix); }, check_where);
  auto const scan = measure(
      "count, allocate, scan", [&] { where = find_with_kokkos(exec, matrix); }, check_where);

  auto const kept = keep_upper(exec, where);
  auto upper = as_cells(where);
  upper.resize(kept);
  std::vector<Cell> expected;
  for (auto const& cell : reference) {
    if (cell.first < cell.second) expected.push_back(cell);
  }
  check(upper == expected, "compaction keeps the hits above the diagonal in order");

  table.add("2 Find, in order", argwhere, scan);
  table.add("  Find, in any order", vector, rerun);
  table.add("", vector, told);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t rows = for_backend(4096, 16384);
  std::int64_t columns = -1;
  CommandLine command_line("Problem 2: list the row and column of every 16 in a matrix.");
  command_line.integer("--size N", rows, "number of rows", 0, 1 << 28)
      .integer("--columns M", columns, "number of columns (default N)", 0, 1 << 28);
  Table const table(command_line);
  return run(argc, argv, command_line, [&] { solve(rows, columns < 0 ? rows : columns, table); });
}
