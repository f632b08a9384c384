// Neighbour lists and the Lennard-Jones energy of atoms in a periodic box, with no guessed size.

#include <Bellows.hpp>
#include <iomanip>
#include <iostream>

#include "Atoms.hpp"
#include "Example.hpp"
#include "PeriodicGrid.hpp"

using namespace Examples;

using Lists = Bellows::RaggedArray<int>;
using CellSet = Bellows::AccumulateMap<std::int64_t, void>;

struct System {
  PeriodicGrid grid;
  Kokkos::View<Point*> points;
  double cutoff;
};

// Only cells that hold atoms get a row, so memory follows the atoms however empty the box is.
struct CellList {
  CellSet::ref_type occupied;
  Lists::ref_type atoms;
  Kokkos::View<int const*> order;  // all atoms, cell by cell
};

namespace {

System make_system(Atoms const& atoms, double cutoff) {
  double const shortest = *std::min_element(atoms.box.begin(), atoms.box.end());
  if (cutoff > shortest / 2) {
    throw std::runtime_error(join("the cutoff ", cutoff, " is above half the box, whose shortest ",
                                  "side is ", shortest));
  }
  std::vector<Point> points(atoms.positions.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      points[i].x[axis] = std::remainder(atoms.positions[i][axis], atoms.box[axis]);
    }
  }
  return {PeriodicGrid(atoms.box, cutoff), to_device("points", points), cutoff};
}

CellList make_cell_list(Exec const& exec, System const& s) {
  Range const atoms(exec, 0, length(s.points));
  // [begin cells]
  CellSet cells(exec, "occupied cells");
  Bellows::parallel_emit(
      "find cells", atoms, cells, Bellows::at_most(1),
      KOKKOS_LAMBDA(std::int64_t i, CellSet::emitter_type & emit) {
        emit(s.grid.cell_of(s.points(i)));
      });
  auto const num_cells = length(cells.extract(exec, Bellows::sorted).keys);
  auto const occupied = cells.ref();
  auto const atoms_by_cell = Bellows::group_by<int>(
      "cell list", atoms, num_cells,
      KOKKOS_LAMBDA(std::int64_t i) { return occupied.index_of(s.grid.cell_of(s.points(i))); });
  // [end cells]
  return {occupied, atoms_by_cell.ref(), atoms_by_cell.entries()};
}

template <class Visit>
KOKKOS_FUNCTION void for_each_neighbor(System const& s, CellList const& cells, std::int64_t i,
                                       Visit& visit) {
  Point const p = s.points(i);
  s.grid.for_each_cell_near(p, [&](std::int64_t cell) {
    auto const row = cells.occupied.index_of(cell);
    if (row < 0) return;
    auto const candidates = cells.atoms.row(row);
    for (std::int64_t k = 0; k < length(candidates); ++k) {
      int const j = candidates(k);
      if (j != i && s.grid.squared_distance(p, s.points(j)) < s.cutoff * s.cutoff) visit(j);
    }
  });
}

// Nothing bounds an atom's neighbours, but the search has no side effects: that is `repeatable`.
Lists find_neighbors(Exec const& exec, System const& s) {
  auto const cells = make_cell_list(exec, s);
  // [begin neighbors]
  Lists neighbors(exec, "neighbors");
  Bellows::parallel_emit(
      "find neighbors", Range(exec, 0, length(s.points)), neighbors, Bellows::repeatable,
      KOKKOS_LAMBDA(std::int64_t i, Lists::emitter_type & emit) {
        for_each_neighbor(s, cells, i, emit);
      });
  // [end neighbors]
  return neighbors;
}

// The same lists, for atoms whose numbers say nothing about their places. The atoms of a cell read
// the same candidates, so they take their turns together.
Lists find_neighbors_by_cell(Exec const& exec, System const& s) {
  auto const cells = make_cell_list(exec, s);
  auto const n = length(s.points);
  Lists neighbors(exec, "neighbors");
  // [begin by_cell]
  auto const atom = KOKKOS_LAMBDA(std::int64_t k) { return cells.order(k); };
  Bellows::parallel_emit(
      "find neighbors", Range(exec, 0, n),
      Bellows::into(neighbors, Bellows::repeatable, Bellows::to_rows(n, atom)),
      KOKKOS_LAMBDA(std::int64_t k, Lists::emitter_type & emit) {
        for_each_neighbor(s, cells, atom(k), emit);
      });
  // [end by_cell]
  return neighbors;
}

void print_summary(Exec const& exec, System const& s, Lists const& neighbors) {
  Bellows::Accumulator<double> const total_energy(exec, "energy");
  Bellows::Accumulator<std::int64_t, Bellows::Op::Max> const longest_list(exec, "longest list");
  auto const energy = total_energy.ref();
  auto const longest = longest_list.ref();
  auto const lists = neighbors.ref();
  Kokkos::parallel_for(
      "sum pairs", Range(exec, 0, length(s.points)), KOKKOS_LAMBDA(std::int64_t i) {
        auto const list = lists.row(i);
        double own_share = 0;
        for (std::int64_t k = 0; k < length(list); ++k) {
          double const r2 = s.grid.squared_distance(s.points(i), s.points(list(k)));
          double const inverse_r6 = 1 / (r2 * r2 * r2);
          own_share += 2 * inverse_r6 * (inverse_r6 - 1);
        }
        energy.combine(own_share);
        longest.combine(length(list));
      });
  double const lj_energy = total_energy.value(exec);
  print("pairs: ", neighbors.num_entries() / 2);
  print("max_neighbors: ", std::max<std::int64_t>(longest_list.value(exec), 0));
  print("lj_energy: ", std::setprecision(17), lj_energy);
  if (std::isinf(lj_energy)) std::cerr << "The energy is infinite: two atoms are in one place.\n";
}

// Compares the lists of a few atoms with a search through all atoms.
void check_sample(Atoms const& atoms, double cutoff, Lists const& neighbors) {
  auto const row_map = to_host(neighbors.row_map());
  auto const& x = atoms.positions;
  for (std::size_t i = 0; i < x.size(); i += x.size() / 8 + 1) {
    auto const row = std::make_pair(row_map(i), row_map(i + 1));
    auto const list = to_vector(Kokkos::subview(neighbors.entries(), row));
    std::vector<int> times_listed(x.size());
    for (int const j : list) ++times_listed[j];
    for (std::size_t j = 0; j < x.size(); ++j) {
      auto const d = [&](int axis) {
        double const side = atoms.box[axis];
        return std::remainder(std::fmod(x[i][axis], side) - std::fmod(x[j][axis], side), side);
      };
      double const r = std::hypot(d(0), d(1), d(2));
      if (is_close(r, cutoff, 1e-6)) continue;  // Rounding may decide either way.
      check(times_listed[j] == (j != i && r < cutoff ? 1 : 0),
            "a full search finds the same pairs");
    }
  }
}

Atoms random_atoms(std::int64_t count) {
  constexpr double density = 0.8;
  double const side = std::cbrt(static_cast<double>(count) / density);
  Atoms atoms{{side, side, side}, std::vector<Atoms::Vector>(count)};
  std::uint64_t draw = 0;
  for (auto& position : atoms.positions) {
    for (double& x : position) x = side * random_unit(draw++);
  }
  return atoms;
}

void solve(Atoms const& atoms, double cutoff, bool scattered) {
  Exec const exec;
  auto const system = make_system(atoms, cutoff);
  auto const neighbors =
      scattered ? find_neighbors_by_cell(exec, system) : find_neighbors(exec, system);
  check_sample(atoms, cutoff, neighbors);
  print_summary(exec, system, neighbors);
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  double cutoff = 0;
  std::int64_t count = 0;
  CommandLine command_line(
      "Finds the pairs of atoms closer than the cutoff in a periodic orthorhombic box.\n"
      "Prints their number, the most neighbours of one atom, and their sum of 4 (r^-12 - r^-6).");
  command_line.optional_file("FILE", path, "one frame of extended XYZ (.xyz) or GROMACS (.gro)")
      .positive_real("--cutoff R", cutoff, "in the file's units; with --random, 2.5 by default")
      .integer("--random N", count, "instead of a file, N random atoms at density 0.8", 1);
  return run(argc, argv, command_line, [&] {
    if (path.empty() == (count == 0)) throw UsageError("give either a FILE or --random N");
    if (cutoff == 0 && count == 0) throw UsageError("--cutoff R is missing");
    auto const atoms = count == 0 ? read_atoms(path) : random_atoms(count);
    solve(atoms, cutoff > 0 ? cutoff : std::min(2.5, atoms.box[0] / 2), /*scattered=*/count > 0);
  });
}
