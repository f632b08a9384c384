#include "Particles.hpp"

#include <algorithm>
#include <cmath>

namespace Bench {
namespace {

KOKKOS_FUNCTION Point random_point(std::int64_t i, std::int64_t side) {
  auto const coordinate = [&](int axis) {
    return static_cast<float>(uniform(3 * i + axis, 1024 * side)) / 1024;
  };
  return {coordinate(0), coordinate(1), coordinate(2)};
}

KOKKOS_FUNCTION int cell_of(Point const& p, int side) {
  return (static_cast<int>(p.z) * side + static_cast<int>(p.y)) * side + static_cast<int>(p.x);
}

// A counting sort: `start` holds each cell's count, then its end, and at last its start.
void scatter_by_cell(View<Point*> const& points, View<int*> const& start, int side) {
  Kokkos::parallel_for(
      "Bench::count_cells", Range(0, length(points)), KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&start(cell_of(random_point(i, side), side)), 1);
      });
  Kokkos::parallel_scan(
      "Bench::scan_cells", Range(0, length(start)), KOKKOS_LAMBDA(int c, int& sum, bool last_pass) {
        sum += start(c);
        if (last_pass) start(c) = sum;
      });
  Kokkos::parallel_for(
      "Bench::fill_cells", Range(0, length(points)), KOKKOS_LAMBDA(int i) {
        Point const p = random_point(i, side);
        points(Kokkos::atomic_fetch_add(&start(cell_of(p, side)), -1) - 1) = p;
      });
}

bool are_neighbor_lists(Particles const& particles, View<std::int64_t const*> const& row_map,
                        View<int const*> const& entries) {
  return all_of(
      particles.size(), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t place = row_map(i);
        bool same = place >= 0;
        particles.for_each_neighbor(static_cast<int>(i), [&](int j) {
          same = same && place < length(entries) && entries(place++) == j;
        });
        return same && place == row_map(i + 1);
      });
}

bool are_padded_lists(Particles const& particles, View<int const*> const& lengths,
                      View<int const**> const& rows) {
  return all_of(
      particles.size(), KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t place = 0;
        bool same = true;
        particles.for_each_neighbor(static_cast<int>(i), [&](int j) {
          same = same && place < rows.extent_int(1) && rows(i, place++) == j;
        });
        return same && place == lengths(i);
      });
}

}  // namespace

Named<std::int64_t> neighbor_counts() {
  return {{"neighbors", scaled(22)}, {"small", std::min<std::int64_t>(scaled(20), 100000)}};
}

Particles::Particles(std::int64_t count, int per_cell)
    : side(std::max(1, static_cast<int>(std::cbrt(static_cast<double>(count) / per_cell)))),
      cell_start("cell_start", side * side * side + 1),
      points("points", count) {
  scatter_by_cell(points, cell_start, side);
}

Result Particles::result(Cost const& cost, View<std::int64_t const*> const& row_map,
                         View<int const*> const& entries) const {
  check(length(row_map) == size() + 1, "there is a row for each particle");
  check(are_neighbor_lists(*this, row_map, entries), "each row lists its neighbours in order");
  return {cost, size(),
          size() * (bytes_of<Point> + bytes_of<std::int64_t>)+length(entries) * bytes_of<int>};
}

Result Particles::padded_result(Cost const& cost, View<int const*> const& lengths,
                                View<int const**> const& rows) const {
  check(length(lengths) == size() && length(rows) == size(), "there is a row for each particle");
  check(are_padded_lists(*this, lengths, rows), "each row lists its neighbours in order");
  auto const entries = static_cast<std::int64_t>(sum_over(
      size(), KOKKOS_LAMBDA(std::int64_t i) { return lengths(i); }));
  return {cost, size(), size() * bytes_of<Point> + (size() + entries) * bytes_of<int>};
}

}  // namespace Bench
