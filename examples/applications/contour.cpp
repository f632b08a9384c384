// Marching squares: the zero contour of a sampled field, as segments that share their vertices.
// The segments are in the order of the squares and the vertices in that of their edges, so every
// backend gives the same mesh.

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_Emit.hpp>

#include "Example.hpp"

using namespace Examples;

using Field = Kokkos::View<double**, Kokkos::LayoutRight>;

struct Point {
  double i, j;
};

// A segment's ends are first the grid edges that it crosses, and after welding its vertices. The
// edge from sample (i, j) is number 2 (i n + j) if it runs along i, and the next if along j.
struct Segment {
  std::int64_t from, to;
};
using Segments = Bellows::AppendVector<Segment>;
using EdgeSet = Bellows::AccumulateMap<std::int64_t, void>;

namespace {

constexpr double inner_radius = 0.2;
constexpr double outer_radius = 0.4;

// Negative on a ring in the middle of the unit square.
Field sample_ring(Exec const& exec, std::int64_t n) {
  Field field("field", n, n);
  double const spacing = 1 / static_cast<double>(n - 1);
  Kokkos::parallel_for(
      "sample", Grid(exec, {0, 0}, {n, n}), KOKKOS_LAMBDA(std::int64_t i, std::int64_t j) {
        double const x = static_cast<double>(i) * spacing - 0.5;
        double const y = static_cast<double>(j) * spacing - 0.5;
        double const r2 = x * x + y * y;
        field(i, j) = (r2 - inner_radius * inner_radius) * (r2 - outer_radius * outer_radius);
      });
  return field;
}

// Going round a square, each edge that enters the negative region joins the next that leaves it.
Segments march(Exec const& exec, Field const& field) {
  auto const n = length(field);
  Segments segments(exec, "segments");
  Bellows::parallel_emit(
      "march", Grid(exec, {0, 0}, {n - 1, n - 1}), segments, Bellows::in_order,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t j, Segments::emitter_type & emit) {
        auto const first = 2 * (i * n + j);
        Kokkos::Array<std::int64_t, 4> const edge{{first, first + 2 * n + 1, first + 2, first + 1}};
        Kokkos::Array<bool, 4> const negative{
            {field(i, j) < 0, field(i + 1, j) < 0, field(i + 1, j + 1) < 0, field(i, j + 1) < 0}};
        for (int in = 0; in < 4; ++in) {
          if (negative[in] || !negative[(in + 1) % 4]) continue;
          int out = in + 1;
          while (negative[(out + 1) % 4]) ++out;
          emit(Segment{edge[in], edge[out % 4]});
        }
      });
  return segments;
}

// Renumbers the segments' ends from edges to vertices, and returns the edge of each vertex.
Kokkos::View<std::int64_t*> weld(Exec const& exec, Kokkos::View<Segment*> const& segments) {
  Range const all(exec, 0, length(segments));
  // [begin weld]
  EdgeSet crossed(exec, "crossed edges");
  Bellows::parallel_emit(
      "collect edges", all, crossed, KOKKOS_LAMBDA(std::int64_t s, EdgeSet::emitter_type & emit) {
        emit(segments(s).from);
        emit(segments(s).to);
      });
  auto edges = crossed.extract(exec, Bellows::sorted).keys;
  auto const vertices = crossed.ref();
  Kokkos::parallel_for(
      "renumber", all, KOKKOS_LAMBDA(std::int64_t s) {
        segments(s) = {vertices.index_of(segments(s).from), vertices.index_of(segments(s).to)};
      });
  // [end weld]
  return edges;
}

Kokkos::View<Point*> interpolate(Exec const& exec, Field const& field,
                                 Kokkos::View<std::int64_t*> const& edges) {
  auto const n = length(field);
  Kokkos::View<Point*> vertices("vertices", length(edges));
  Kokkos::parallel_for(
      "interpolate", Range(exec, 0, length(edges)), KOKKOS_LAMBDA(std::int64_t v) {
        auto const i = edges(v) / 2 / n;
        auto const j = edges(v) / 2 % n;
        bool const along_i = edges(v) % 2 == 0;
        double const far_end = along_i ? field(i + 1, j) : field(i, j + 1);
        Point vertex{static_cast<double>(i), static_cast<double>(j)};
        (along_i ? vertex.i : vertex.j) += field(i, j) / (field(i, j) - far_end);
        vertices(v) = vertex;
      });
  return vertices;
}

void solve(std::int64_t n) {
  Exec const exec;
  auto const field = sample_ring(exec, n);
  Kokkos::View<Segment*> const segments = march(exec, field).view(exec);
  auto const crossed = weld(exec, segments);
  auto const vertices = to_vector(interpolate(exec, field, crossed));

  double const spacing = 1 / static_cast<double>(n - 1);
  double total = 0;
  std::vector<std::array<int, 2>> uses(vertices.size());
  for (auto const [from, to] : to_vector(segments)) {
    ++uses.at(from)[0];
    ++uses.at(to)[1];
    total +=
        spacing * std::hypot(vertices[to].i - vertices[from].i, vertices[to].j - vertices[from].j);
  }
  double const circumferences = 2 * std::acos(-1.0) * (inner_radius + outer_radius);
  auto const edges = to_vector(crossed);
  check(std::is_sorted(edges.begin(), edges.end()), "the vertices are in the order of their edges");
  check(uses == decltype(uses)(uses.size(), {1, 1}), "each vertex ends a segment and starts one");
  check(is_close(total, circumferences, 4 * spacing * spacing), "the length is the two circles'");
  print("segments: ", length(segments), "\nvertices: ", vertices.size(), "\nlength: ", total);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = 2048;
  CommandLine command_line("Traces the outline of a ring by marching squares.");
  command_line.integer("--size N", size, "samples along each side", 16, 1 << 17);
  return run(argc, argv, command_line, [&] { solve(size); });
}
