#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_Parallel.hpp>

#include <string>

namespace Bench {
namespace {

// Each item gathers a cell's m points into three arrays, and sums the squared distances of all
// pairs. Coordinates are small whole numbers, so every order of summation gives the same result.
struct Cells {
  int m;
  Kokkos::View<double***, Exec> points;  // cell, point, axis: the default layout coalesces
  View<double*> sums;                    // items beyond the last cell start again from the first

  KOKKOS_FUNCTION std::int64_t cell_of(std::int64_t i) const { return i & (length(points) - 1); }

  template <class Array>
  KOKKOS_FUNCTION void work(std::int64_t i, Array const& x, Array const& y, Array const& z) const {
    for (int a = 0; a < m; ++a) {
      x[a] = points(cell_of(i), a, 0);
      y[a] = points(cell_of(i), a, 1);
      z[a] = points(cell_of(i), a, 2);
    }
    double sum = 0;
    for (int a = 0; a < m; ++a) {
      for (int b = a + 1; b < m; ++b) {
        double const dx = x[a] - x[b];
        double const dy = y[a] - y[b];
        double const dz = z[a] - z[b];
        sum += dx * dx + dy * dy + dz * dz;
      }
    }
    sums(i) = sum;
  }

  // The same sum from the first two moments, with no arrays.
  KOKKOS_FUNCTION double expected(std::int64_t i) const {
    double result = 0;
    for (int axis = 0; axis < 3; ++axis) {
      double sum = 0;
      double squares = 0;
      for (int a = 0; a < m; ++a) {
        double const x = points(cell_of(i), a, axis);
        sum += x;
        squares += x * x;
      }
      result += m * squares - sum * sum;
    }
    return result;
  }
};

Cells make_cells(std::int64_t items, int m) {
  Cells cells{m, decltype(Cells::points)("points", scaled(19), m, 3), View<double*>("sums", items)};
  Kokkos::parallel_for(
      "Bench::make_cells", Range(0, cells.points.span()), KOKKOS_LAMBDA(std::int64_t k) {
        cells.points.data()[k] = static_cast<double>(uniform(k, 1024));
      });
  return cells;
}

Result cells_result(Cost const& cost, Cells const& cells) {
  std::int64_t const items = length(cells.sums);
  auto const right = KOKKOS_LAMBDA(std::int64_t i) { return cells.sums(i) == cells.expected(i); };
  check(all_of(items, right), "each sum matches the one from the moments");
  return {cost, items, items * (3 * cells.m + 1) * bytes_of<double>};
}

Result bellows_arrays(std::int64_t items, int m) {
  Cells const cells = make_cells(items, m);
  Cost const cost = measure_with_memory([&] {
    Bellows::ScratchPlan plan;
    auto const x = plan.per_thread<double*>(m);
    auto const y = plan.per_thread<double*>(m);
    auto const z = plan.per_thread<double*>(m);
    Bellows::parallel_for(
        "Bench::per_thread", Range(0, items), plan,
        KOKKOS_LAMBDA(std::int64_t i, Bellows::Scratch<> & scratch) {
          cells.work(i, scratch[x], scratch[y], scratch[z]);
        });
  });
  return cells_result(cost, cells);
}

// The arrays are no larger than needed, but the loops still learn their length at run time.
template <int m>
Result fixed_arrays(std::int64_t items) {
  Cells const cells = make_cells(items, m);
  Cost const cost = measure([&] {
    Kokkos::parallel_for(
        "Bench::fixed_arrays", Range(0, items), KOKKOS_LAMBDA(int i) {
          double x[m];
          double y[m];
          double z[m];
          cells.work<double*>(i, x, y, z);
        });
  });
  return cells_result(cost, cells);
}

Result heap_arrays(std::int64_t items, int m) {
  Cells const cells = make_cells(items, m);
  Cost const cost = measure_once([&] {
    Kokkos::parallel_for(
        "Bench::new_arrays", Range(0, items), KOKKOS_LAMBDA(int i) {
          auto* const x = new double[m];
          auto* const y = new double[m];
          auto* const z = new double[m];
          cells.work(i, x, y, z);
          delete[] x;
          delete[] y;
          delete[] z;
        });
  });
  return cells_result(cost, cells);
}

template <int level>
Result kokkos_arrays(std::int64_t items, int m) {
  using Array = Kokkos::View<double*, Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  int const gpu_threads = level == 0 ? 32 : 128;  // one warp's arrays at m = 56 fill level 0
  int const threads = on_host ? 1 : gpu_threads;
  Cells const cells = make_cells(items, m);
  Teams teams(static_cast<int>((items + threads - 1) / threads), threads);
  teams.set_scratch_size(level, Kokkos::PerThread(3 * Array::shmem_size(m)));
  Cost const cost = measure([&] {
    Kokkos::parallel_for(
        "Bench::PerThread", teams, KOKKOS_LAMBDA(Member const& team) {
          Array const x(team.thread_scratch(level), m);
          Array const y(team.thread_scratch(level), m);
          Array const z(team.thread_scratch(level), m);
          int const i = team.league_rank() * threads + team.team_rank();
          if (i < items) cells.work(i, x, y, z);
        });
  });
  return cells_result(cost, cells);
}

template <int m>
void add_arrays(Catalogue& all) {
  std::string const prefix = "per_thread/m" + std::to_string(m) + "/";
  all.add(prefix + "bellows", bellows_arrays, scaled(19), m);
  all.add(prefix + "fixed", fixed_arrays<m>, scaled(19));
  all.add(prefix + "level1", kokkos_arrays<1>, scaled(19), m);
  if (m <= 56) all.add(prefix + "level0", kokkos_arrays<0>, scaled(19), m);
  if (m == 20) all.add(prefix + "new", heap_arrays, scaled(19), m);
}

Suite const thread_scratch_suite([](Catalogue& all) {
  add_arrays<20>(all);
  add_arrays<56>(all);
  add_arrays<200>(all);
  all.add_scaling("per_thread", [](std::int64_t n) { return bellows_arrays(n, 20); });
});

}  // namespace
}  // namespace Bench
