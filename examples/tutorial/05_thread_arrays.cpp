// Give each thread three fast arrays of max_size doubles, with max_size known at run time: gather a
// cell's coordinates, work on them, and add them back. Here the work rounds each polygon off.

#include <Bellows_Parallel.hpp>
#include <Bellows_ScratchPlan.hpp>

#include "Comparison.hpp"

using namespace Examples;

constexpr int sweeps = 16;

struct Mesh {
  Kokkos::View<int*> sizes;           // of each cell
  Kokkos::View<int**> nodes;          // of each cell, padded to max_size
  Kokkos::View<double*> coordinates;  // x, y and z of each node
  Kokkos::View<double*> sums;         // what the cells add back, in the same order

  template <class Array>
  KOKKOS_FUNCTION void round_off(std::int64_t cell, Array& x, Array& y, Array& z) const {
    int const n = sizes(cell);
    for (int k = 0; k < n; ++k) {
      double const* const from = &coordinates(std::int64_t{3} * nodes(cell, k));
      x[k] = from[0];
      y[k] = from[1];
      z[k] = from[2];
    }
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (int k = 0; k < n; ++k) {
        int const next = k + 1 < n ? k + 1 : 0;
        x[k] = 0.75 * x[k] + 0.25 * x[next];
        y[k] = 0.75 * y[k] + 0.25 * y[next];
        z[k] = 0.75 * z[k] + 0.25 * z[next];
      }
    }
    for (int k = 0; k < n; ++k) {
      double* const to = &sums(std::int64_t{3} * nodes(cell, k));
      Kokkos::atomic_add(&to[0], x[k]);
      Kokkos::atomic_add(&to[1], y[k]);
      Kokkos::atomic_add(&to[2], z[k]);
    }
  }
};

namespace {

// Cells of between half of max_size and max_size nodes, which they share with nearby cells.
Mesh random_mesh(Exec const& exec, std::int64_t num_cells, std::int64_t max_size) {
  std::int64_t const num_nodes = num_cells + 4 * max_size;
  Mesh mesh{Kokkos::View<int*>("sizes", num_cells),
            Kokkos::View<int**>("nodes", num_cells, max_size),
            to_device("coordinates", random_units(3 * num_nodes)),
            Kokkos::View<double*>("sums", 3 * num_nodes)};
  Kokkos::parallel_for(
      "make cells", Range(exec, 0, num_cells), KOKKOS_LAMBDA(std::int64_t cell) {
        mesh.sizes(cell) = static_cast<int>(max_size - random_below(max_size / 2 + 1, cell));
        for (std::int64_t k = 0; k < max_size; ++k) {
          mesh.nodes(cell, k) =
              static_cast<int>(cell + 4 * k + random_below(4, cell * max_size + k));
        }
      });
  return mesh;
}

void round_off_with_bellows(Range const& cells, Mesh const& mesh, std::int64_t max_size) {
  Bellows::ScratchPlan plan;
  auto const xs = plan.per_thread<double*>(max_size);
  auto const ys = plan.per_thread<double*>(max_size);
  auto const zs = plan.per_thread<double*>(max_size);
  Bellows::parallel_for(
      "round off", cells, plan, KOKKOS_LAMBDA(std::int64_t cell, Bellows::Scratch<> & scratch) {
        auto const x = scratch[xs], y = scratch[ys], z = scratch[zs];
        mesh.round_off(cell, x, y, z);
      });
}

constexpr int compiled_max_size = 64;

void round_off_with_fixed_arrays(Range const& cells, Mesh const& mesh) {
  Kokkos::parallel_for(
      "round off", cells, KOKKOS_LAMBDA(std::int64_t cell) {
        Kokkos::Array<double, compiled_max_size> x, y, z;  // A larger cell needs a rebuild.
        mesh.round_off(cell, x, y, z);
      });
}

// Works for any max_size, but takes global memory for every cell rather than for every thread.
void round_off_with_workspace(Range const& cells, Mesh const& mesh,
                              Kokkos::View<double***> const& workspace) {
  Kokkos::parallel_for(
      "round off", cells, KOKKOS_LAMBDA(std::int64_t cell) {
        auto const x = Kokkos::subview(workspace, cell, 0, Kokkos::ALL());
        auto const y = Kokkos::subview(workspace, cell, 1, Kokkos::ALL());
        auto const z = Kokkos::subview(workspace, cell, 2, Kokkos::ALL());
        mesh.round_off(cell, x, y, z);
      });
}

std::vector<double> serial_reference(Mesh const& mesh) {
  auto const sizes = to_host(mesh.sizes);
  auto const nodes = to_host(mesh.nodes);
  auto const coordinates = to_host(mesh.coordinates);
  std::vector<double> sums(coordinates.size());
  std::vector<double> u;
  for (std::int64_t cell = 0; cell < length(sizes); ++cell) {
    int const n = sizes(cell);
    for (std::int64_t axis = 0; axis < 3; ++axis) {
      auto const place = [&](int k) { return std::int64_t{3} * nodes(cell, k) + axis; };
      u.clear();
      for (int k = 0; k < n; ++k) u.push_back(coordinates(place(k)));
      for (int sweep = 0; sweep < sweeps; ++sweep) {
        for (int k = 0; k < n; ++k) u[k] += (u[k + 1 < n ? k + 1 : 0] - u[k]) / 4;
      }
      for (int k = 0; k < n; ++k) sums[place(k)] += u[k];
    }
  }
  return sums;
}

void solve(std::int64_t num_cells, std::int64_t max_size, Table const& table) {
  Exec const exec;
  Range const cells(exec, 0, num_cells);
  auto const mesh = random_mesh(exec, num_cells, max_size);
  auto const reference = serial_reference(mesh);
  print("P5: ", num_cells, " cells of up to ", max_size, " nodes, on ", Exec::name());

  auto const measure_sums = [&](std::string const& name, std::function<void()> const& round_off) {
    auto const from_zero = [&] {
      Kokkos::deep_copy(exec, mesh.sums, 0.0);
      round_off();
    };
    return measure(name, from_zero, [&] {
      check(are_close(to_vector(mesh.sums), reference, 1e-10), "the sums are the serial ones");
    });
  };
  auto const bellows = measure_sums("Bellows::ScratchPlan::per_thread",
                                    [&] { round_off_with_bellows(cells, mesh, max_size); });
  Kokkos::View<double***> const workspace("workspace", num_cells, 3, max_size);
  auto const in_view = measure_sums("a View with rows for every cell",
                                    [&] { round_off_with_workspace(cells, mesh, workspace); });
  table.add("5 Arrays for each thread", bellows, in_view);
  if (max_size > compiled_max_size) return;
  auto const fixed = measure_sums("arrays, told a size when compiled",
                                  [&] { round_off_with_fixed_arrays(cells, mesh); });
  table.add("", bellows, fixed);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = for_backend(1 << 16, 1 << 21);
  std::int64_t max_size = 20;
  CommandLine command_line("Problem 5: three fast arrays for each thread, sized at run time.");
  command_line.integer("--size N", size, "number of cells", 0, 1 << 30)
      .integer("--max-size M", max_size, "most nodes in one cell", 1, 1 << 24);
  Table const table(command_line);
  return run(argc, argv, command_line, [&] { solve(size, max_size, table); });
}
