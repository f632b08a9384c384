// Breadth-first search of a sliding puzzle, in one call, with a set and a frontier that grow.

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_Drain.hpp>
#include <Bellows_Emit.hpp>
#include <map>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "Example.hpp"

using namespace Examples;

// Four bits for the tile in each cell, row by row. Tile 0 is the blank.
using Board = std::uint64_t;
using Seen = Bellows::AccumulateMap<Board, void>;
using Frontier = Bellows::AppendVector<Board>;
using Counts = Bellows::AccumulateMap<std::int64_t, std::int64_t>;

// How many states lie 0, 1, 2, ... moves from the start.
using Levels = std::vector<std::int64_t>;

struct Puzzle {
  static constexpr int max_cells = 16;

  int rows, columns;

  [[nodiscard]] int cells() const { return rows * columns; }

  // The tiles in order, so the blank is in a corner.
  [[nodiscard]] Board start() const {
    Board board = 0;
    for (int cell = 0; cell < cells(); ++cell) board |= placed(cell, cell);
    return board;
  }

  // Calls visit(board) for each of the boards, at most four, that are one move from this one.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_move(Board board, Visit const& visit) const {
    int blank = 0;
    while (tile_at(board, blank) != 0) ++blank;
    auto const slide_from = [&](int cell) {
      Board const tile = tile_at(board, cell);
      visit(board - placed(tile, cell) + placed(tile, blank));
    };
    if (blank / columns > 0) slide_from(blank - columns);
    if (blank / columns < rows - 1) slide_from(blank + columns);
    if (blank % columns > 0) slide_from(blank - 1);
    if (blank % columns < columns - 1) slide_from(blank + 1);
  }

  KOKKOS_FUNCTION static Board tile_at(Board board, int cell) { return (board >> (4 * cell)) & 15; }
  KOKKOS_FUNCTION static Board placed(Board tile, int cell) { return tile << (4 * cell); }
};

namespace {

Levels search(Exec const& exec, Puzzle const& puzzle, std::int64_t max_moves) {
  using Bellows::insert_into, Bellows::into;
  Seen const seen(exec, "seen");
  Frontier const frontier(exec, "frontier");
  Counts const counts(exec, "counts");  // a map, since the number of levels is not known

  Board const start = puzzle.start();
  frontier.resize(exec, 1, start);
  Bellows::parallel_emit(
      "start", Range(exec, 0, 1), seen,
      KOKKOS_LAMBDA(std::int64_t, Seen::emitter_type & emit) { emit(start); });

  // Of all the moves that lead to a new board, exactly one learns that it is new.
  // [begin search]
  Bellows::parallel_drain(
      "search", Bellows::worklist(exec, frontier, max_moves), insert_into(seen), into(counts),
      KOKKOS_LAMBDA(std::int64_t moves, Board from, Frontier::emitter_type & push,
                    Seen::inserter_type & insert, Counts::emitter_type & count) {
        std::int64_t found = 0;
        puzzle.for_each_move(from, [&](Board board) {
          bool const is_new = insert(board);
          if (is_new) push(board);
          found += is_new ? 1 : 0;
        });
        if (found > 0) count(moves + 1, found);
      });
  // [end search]

  Levels levels = to_vector(counts.extract(exec, Bellows::sorted).values);
  levels.insert(levels.begin(), 1);
  return levels;
}

std::int64_t num_states(Levels const& levels) {
  return std::accumulate(levels.begin(), levels.end(), std::int64_t{0});
}

// A serial search starts no further level once it has this many states.
constexpr std::int64_t serial_limit = 200'000;

// Shares no code with the search above: a board is a string, with a letter for each tile.
Levels serial_search(Puzzle const& puzzle, std::int64_t max_moves) {
  std::string start(puzzle.cells(), ' ');
  std::iota(start.begin() + 1, start.end(), 'a');
  std::unordered_set<std::string> seen{start};
  std::vector<std::string> frontier{start};
  Levels levels{1};
  for (std::int64_t moves = 0; moves < max_moves && num_states(levels) < serial_limit; ++moves) {
    std::vector<std::string> next;
    for (auto const& board : frontier) {
      auto const blank = static_cast<int>(board.find(' '));
      for (int cell = 0; cell < puzzle.cells(); ++cell) {
        auto const a = std::div(cell, puzzle.columns), b = std::div(blank, puzzle.columns);
        if (std::abs(a.quot - b.quot) + std::abs(a.rem - b.rem) != 1) continue;
        auto moved = board;
        std::swap(moved[cell], moved[blank]);
        if (seen.insert(moved).second) next.push_back(moved);
      }
    }
    if (next.empty()) break;
    levels.push_back(static_cast<std::int64_t>(next.size()));
    frontier = std::move(next);
  }
  return levels;
}

struct KnownFigures {
  int short_side, long_side;
  std::int64_t states, moves;
};

// The boards that are too large for the serial search, yet small enough to explore to the end.
// Half of all arrangements of the tiles can be reached.
constexpr std::array<KnownFigures, 3> known_figures{
    {{2, 5, 1'814'400, 55}, {2, 6, 239'500'800, 80}, {3, 4, 239'500'800, 53}}};
constexpr int max_cells_to_the_end = 12;

// Returns what it has checked the levels against.
std::string check_levels(Levels const& levels, Puzzle const& puzzle, std::int64_t max_moves) {
  auto const expected = serial_search(puzzle, max_moves);
  if (num_states(expected) < serial_limit) {
    check(levels == expected, "a serial search finds as many states at each distance");
    return "a serial search";
  }
  check(levels.size() >= expected.size() &&
            std::equal(expected.begin(), expected.end(), levels.begin()),
        "a serial search finds as many states at each of the first distances");
  std::string checked = join("a serial search of the first ", expected.size() - 1, " moves");
  for (auto const& known : known_figures) {
    if (known.short_side != std::min(puzzle.rows, puzzle.columns) ||
        known.long_side != std::max(puzzle.rows, puzzle.columns) || max_moves < known.moves) {
      continue;
    }
    check(num_states(levels) == known.states &&
              static_cast<std::int64_t>(levels.size()) - 1 == known.moves,
          join("there are ", known.states, " states, the farthest ", known.moves, " moves away"));
    checked += ", and the known figures";
  }
  return checked;
}

void solve(Puzzle const& puzzle, std::int64_t max_moves) {
  auto const levels = search(Exec{}, puzzle, max_moves);
  auto const checked = check_levels(levels, puzzle, max_moves);
  print("states: ", num_states(levels), "\nmoves: ", levels.size() - 1,
        "\nchecked_against: ", checked);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t rows = 3;
  std::int64_t columns = 3;
  std::int64_t moves = -1;
  CommandLine command_line(
      "Explores a sliding puzzle of at most 16 cells breadth first, from a blank in a corner.\n"
      "Prints the states reached, the moves to the farthest, and what it checked them against.");
  command_line.integer("--rows R", rows, "rows of the board", 1)
      .integer("--columns C", columns, "columns of the board", 1)
      .integer("--moves M", moves, "stop this far from the start (default: at the end)", 0);
  return run(argc, argv, command_line, [&] {
    auto const board = join("a board of ", rows, " x ", columns, " has ");
    if (rows * columns > Puzzle::max_cells) {
      throw UsageError(
          join(board, rows * columns, " cells, but a key of 64 bits holds ", Puzzle::max_cells));
    }
    if (moves < 0 && rows * columns > max_cells_to_the_end && std::min(rows, columns) > 1) {
      throw UsageError(join(board, "too many states to store them all; give --moves M"));
    }
    solve({static_cast<int>(rows), static_cast<int>(columns)},
          moves < 0 ? std::numeric_limits<std::int64_t>::max() : moves);
  });
}
