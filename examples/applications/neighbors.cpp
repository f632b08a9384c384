// Neighbour lists and the Lennard-Jones energy of atoms in a box of any shape, with no guessed
// size.

#include <Bellows.hpp>
#include <iomanip>
#include <iostream>

#include "Atoms.hpp"
#include "Example.hpp"
#include "PeriodicGrid.hpp"

using namespace Examples;

using Ragged = Bellows::RaggedArray<int>;
using Padded = Bellows::PaddedArray<int>;
using CellSet = Bellows::AccumulateMap<std::int64_t, void>;

struct System {
  PeriodicGrid grid;
  Kokkos::View<Point*> points;
  double cutoff;
};

// Only cells that hold atoms get a row, so memory follows the atoms however empty the box is.
struct CellList {
  CellSet::ref_type occupied;
  Ragged::ref_type atoms;
  Kokkos::View<int const*> order;  // all atoms, cell by cell
};

namespace {

// A list names atoms and not their images, so at most one image of an atom may be in range.
void require_one_image(Lattice const& lattice, double cutoff) {
  constexpr double slack = 1 + 1e-11;  // so that the limit in the message, which is rounded, passes
  double const shortest = lattice.shortest_translation();
  if (cutoff > shortest / 2 * slack) {
    throw std::runtime_error(join("the cutoff ", cutoff,
                                  " is above half the box: an atom's images ", "are ", shortest,
                                  " apart, so two could be in range of another ",
                                  "atom; repeat the box, or give at most ", shortest / 2));
  }
}

System make_system(Lattice const& lattice, std::vector<Vector> const& positions, double cutoff) {
  std::vector<Point> points(positions.size());
  std::transform(positions.begin(), positions.end(), points.begin(), to_point);
  return {PeriodicGrid(lattice, cutoff), to_device("points", points), cutoff};
}

CellList make_cell_list(Exec const& exec, System const& s) {
  Range const atoms(exec, 0, length(s.points));
  CellSet cells(exec, "occupied cells");
  Bellows::parallel_emit(
      "find cells", atoms, cells, KOKKOS_LAMBDA(std::int64_t i, CellSet::emitter_type & emit) {
        emit(s.grid.cell_of(s.points(i)));
      });
  auto const num_cells = length(cells.extract(exec, Bellows::sorted).keys);
  auto const occupied = cells.ref();
  auto const atoms_by_cell = Bellows::group_by<int>(
      "cell list", atoms, num_cells,
      KOKKOS_LAMBDA(std::int64_t i) { return occupied.index_of(s.grid.cell_of(s.points(i))); });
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

// The atoms of a cell read the same candidates, so they take their turns together.
template <class Lists>
Lists find_neighbors(Exec const& exec, System const& s) {
  using Emitter = typename Lists::emitter_type;
  auto const cells = make_cell_list(exec, s);
  auto const n = length(s.points);
  // [begin by_cell]
  Lists neighbors(exec, "neighbors");
  auto const atom = KOKKOS_LAMBDA(std::int64_t k) { return cells.order(k); };
  Bellows::parallel_emit(
      "find neighbors", Range(exec, 0, n), neighbors, Bellows::to_rows(n, atom),
      KOKKOS_LAMBDA(std::int64_t k, Emitter & emit) {
        for_each_neighbor(s, cells, atom(k), emit);
      });
  // [end by_cell]
  return neighbors;
}

// Each atom of a pair gets half of its energy.
KOKKOS_FUNCTION double half_energy(System const& s, std::int64_t i, std::int64_t j) {
  double const r2 = s.grid.squared_distance(s.points(i), s.points(j));
  double const inverse_r6 = 1 / (r2 * r2 * r2);
  return 2 * inverse_r6 * (inverse_r6 - 1);
}

// On a GPU, the k-th neighbours of consecutive atoms are adjacent, so each thread takes one row.
void sum_rows(Exec const& exec, System const& s, Padded const& neighbors,
              Kokkos::View<double*> const& energy) {
  // [begin read_padded]
  auto const lists = neighbors.view();
  auto const lengths = neighbors.lengths();
  Kokkos::parallel_for(
      "sum pairs", Range(exec, 0, neighbors.num_rows()), KOKKOS_LAMBDA(std::int64_t i) {
        double sum = 0;
        for (std::int64_t k = 0; k < lengths(i); ++k) sum += half_energy(s, i, lists(i, k));
        energy(i) = sum;
      });
  // [end read_padded]
}

// Here the neighbours of one atom are adjacent, so a few lanes share each row.
void sum_rows(Exec const& exec, System const& s, Ragged const& neighbors,
              Kokkos::View<double*> const& energy) {
  // [begin read_ragged]
  constexpr int lanes = 4;
  int const team_rows = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible ? 1 : 32;
  auto const teams = static_cast<int>((neighbors.num_rows() + team_rows - 1) / team_rows);
  auto const lists = neighbors.ref();
  Kokkos::parallel_for(
      "sum pairs", Teams(exec, teams, team_rows, lanes), KOKKOS_LAMBDA(Member const& team) {
        std::int64_t const i = std::int64_t{team.league_rank()} * team_rows + team.team_rank();
        if (i >= lists.num_rows()) return;
        auto const list = lists.row(i);
        double sum = 0;
        Kokkos::parallel_reduce(
            Kokkos::ThreadVectorRange(team, list.extent_int(0)),
            [&](int k, double& part) { part += half_energy(s, i, list(k)); }, sum);
        Kokkos::single(Kokkos::PerThread(team), [&] { energy(i) = sum; });
      });
  // [end read_ragged]
}

template <class Lists>
void print_summary(Exec const& exec, System const& s, Lists const& neighbors) {
  Kokkos::View<double*> const energy("energy of each atom", s.points.size());
  sum_rows(exec, s, neighbors, energy);
  auto const lists = neighbors.ref();
  std::int64_t entries = 0;
  std::int64_t longest = 0;
  double lj_energy = 0;
  Bellows::parallel_emit(
      "totals", Range(exec, 0, lists.num_rows()), Bellows::into(Kokkos::Sum<std::int64_t>(entries)),
      Bellows::into(Kokkos::Max<std::int64_t>(longest)),
      Bellows::into(Kokkos::Sum<double>(lj_energy)),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & all, std::int64_t & most, double& sum) {
        auto const count = length(lists.row(i));
        all += count;
        if (count > most) most = count;
        sum += energy(i);
      });
  print("pairs: ", entries / 2);
  print("max_neighbors: ", std::max<std::int64_t>(longest, 0));
  print("lj_energy: ", std::setprecision(17), lj_energy);
  if (std::isinf(lj_energy)) std::cerr << "The energy is infinite: two atoms are in one place.\n";
}

// How often each atom is in the list of atom i.
template <class Lists>
std::vector<int> count_in_list(Exec const& exec, Lists const& neighbors, std::int64_t i) {
  Kokkos::View<int*> const times("times listed", neighbors.num_rows());
  auto const lists = neighbors.ref();
  Kokkos::parallel_for(
      "count in list", Range(exec, i, i + 1), KOKKOS_LAMBDA(std::int64_t row) {
        auto const list = lists.row(row);
        for (std::int64_t k = 0; k < length(list); ++k) ++times(list(k));
      });
  return to_vector(times);
}

// Compares the lists of a few atoms with a search through all atoms.
template <class Lists>
void check_sample(Exec const& exec, Lattice const& lattice, std::vector<Vector> const& x,
                  double cutoff, Lists const& neighbors) {
  for (std::size_t i = 0; i < x.size(); i += x.size() / 8 + 1) {
    auto const times_listed = count_in_list(exec, neighbors, static_cast<std::int64_t>(i));
    for (std::size_t j = 0; j < x.size(); ++j) {
      double const r = lattice.distance_by_trial(x[i], x[j]);
      if (is_close(r, cutoff, 1e-6)) continue;  // Rounding may decide either way.
      check(times_listed[j] == (j != i && r < cutoff ? 1 : 0),
            "a full search finds the same pairs");
    }
  }
}

Atoms random_atoms(std::int64_t count) {
  constexpr double density = 0.8;
  double const side = std::cbrt(static_cast<double>(count) / density);
  Atoms atoms{Box::of_lengths(side, side, side), std::vector<Vector>(count)};
  std::uint64_t draw = 0;
  for (auto& position : atoms.positions) {
    for (double& x : position) x = side * random_unit(draw++);
  }
  return atoms;
}

template <class Lists>
void solve(Atoms const& atoms, double cutoff) {
  Exec const exec;
  Lattice const lattice(atoms.box);
  require_one_image(lattice, cutoff);
  auto positions = atoms.positions;
  for (auto& position : positions) position = lattice.wrap(position);
  auto const system = make_system(lattice, positions, cutoff);
  auto const neighbors = find_neighbors<Lists>(exec, system);
  check_sample(exec, lattice, positions, cutoff, neighbors);
  print_summary(exec, system, neighbors);
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  double cutoff = 0;
  std::int64_t count = 0;
  std::string layout = "ragged";
  CommandLine command_line(
      "Finds the pairs of atoms closer than the cutoff in a box that may be periodic.\n"
      "Prints their number, the most neighbours of one atom, and their sum of 4 (r^-12 - r^-6).");
  command_line.optional_file("FILE", path, "one frame of extended XYZ (.xyz) or GROMACS (.gro)")
      .positive_real("--cutoff R", cutoff, "in the file's units; with --random, 2.5 by default")
      .integer("--random N", count, "instead of a file, N random atoms at density 0.8", 1)
      .choice("--layout L", layout, "how the lists are stored", {"ragged", "padded"});
  return run(argc, argv, command_line, [&] {
    if (path.empty() == (count == 0)) throw UsageError("give either a FILE or --random N");
    if (cutoff == 0 && count == 0) throw UsageError("--cutoff R is missing");
    auto const atoms = count == 0 ? read_atoms(path) : random_atoms(count);
    if (cutoff == 0) cutoff = std::min(2.5, atoms.box.edges[0][0] / 2);
    (layout == "padded" ? solve<Padded> : solve<Ragged>)(atoms, cutoff);
  });
}
