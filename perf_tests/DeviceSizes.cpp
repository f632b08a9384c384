// Loops whose sizes stay on the device: a breadth-first search, and many small appends.
#include "problems/Graphs.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_Drain.hpp>

#include <algorithm>
#include <array>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;

// ---- Searching

struct Degree {
  View<int*> row_map;
  Vector::ref_type frontier;

  KOKKOS_FUNCTION int operator()(int64_t i) const {
    return row_map(frontier(i) + 1) - row_map(frontier(i));
  }
};

struct VisitEdge {
  Graph graph;
  Vector::ref_type frontier;
  int level = 0;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Vector::emitter_type& emit) const {
    int const vertex = graph.columns(graph.row_map(frontier(i)) + j);
    if (graph.visit(vertex, level)) emit(vertex);
  }
};

// A frontier's edges. The policy follows its size, so one serves for every level.
auto edges_of(Graph const& graph, Vector const& frontier) {
  return Bellows::segments(frontier.range(Exec()), Degree{graph.row_map, frontier.ref()});
}

// It looks at the frontier after 2, 4, 8, ... levels, and then after every 64.
Result bellows_search(GraphKind kind) {
  Exec const exec;
  Graph const graph(kind);
  std::array const frontiers{Vector(exec, "frontier", graph.num_vertices()),
                             Vector(exec, "frontier", graph.num_vertices())};
  auto const search = [&] {
    std::array const edges{edges_of(graph, frontiers[0]), edges_of(graph, frontiers[1])};
    std::array visits{VisitEdge{graph, frontiers[0].ref()}, VisitEdge{graph, frontiers[1].ref()}};
    for (int done = 0; frontiers[0].size(exec) > 0;) {
      for (int const last = done + std::min(done + 2, 64); done < last; ++done) {
        Vector const& next = frontiers[1 - done % 2];
        next.clear(exec);
        visits[done % 2].level = done + 2;
        Bellows::parallel_emit("Bench::expand", edges[done % 2], next, Bellows::within_capacity,
                               visits[done % 2]);
      }
    }
  };
  return graph.result(measure(search, [&] {
    graph.restart();
    frontiers[0].resize(exec, 1, 0);
  }));
}

void drain_levels(Graph const& graph, Vector const& frontier) {
  auto const edges = Bellows::segments(
      Bellows::worklist(Exec(), frontier),
      KOKKOS_LAMBDA(int from) { return graph.row_map(from + 1) - graph.row_map(from); });
  Bellows::parallel_drain(
      "Bench::search", edges,
      KOKKOS_LAMBDA(int64_t generation, int from, int64_t j, Vector::emitter_type& push) {
        int const to = graph.columns(graph.row_map(from) + j);
        if (graph.visit(to, static_cast<int>(generation) + 2)) push(to);
      });
}

// Each run has a new vector, with room for the source alone.
Result bellows_drain(GraphKind kind) {
  Graph const graph(kind);
  Vector frontier;
  return graph.result(measure([&] { drain_levels(graph, frontier); },
                              [&] {
                                graph.restart();
                                frontier = Vector(Exec(), "frontier");
                                frontier.resize(Exec(), 1, 0);
                              }));
}

int expand_by_atomics(Graph const& graph, View<int*> const& frontier, int size,
                      View<int*> const& next, View<int> const& count, int level) {
  Kokkos::deep_copy(Exec(), count, 0);
  Kokkos::parallel_for(
      "Bench::expand", Range(0, size), KOKKOS_LAMBDA(int i) {
        int const end = graph.row_map(frontier(i) + 1);
        for (int k = graph.row_map(frontier(i)); k < end; ++k) {
          int const vertex = graph.columns(k);
          if (graph.visit(vertex, level)) next(Kokkos::atomic_fetch_add(&count(), 1)) = vertex;
        }
      });
  return read(count);
}

Result kokkos_search(GraphKind kind) {
  Graph const graph(kind);
  View<int*> current("frontier", graph.num_vertices());
  View<int*> next("frontier", graph.num_vertices());
  View<int> const count("count");
  auto const search = [&] {
    for (int level = 1, size = 1; size > 0; std::swap(current, next)) {
      size = expand_by_atomics(graph, current, size, next, count, ++level);
    }
  };
  return graph.result(measure(search, [&] {
    graph.restart();
    Kokkos::deep_copy(Exec(), Kokkos::subview(current, 0), 0);
  }));
}

// ---- Appending: in each of 100 calls, a quarter of 4,096 items emit

constexpr int calls = 100;
constexpr int items = 4096;
constexpr int most_values = calls * items;

KOKKOS_FUNCTION bool is_kept(int value) { return uniform(value, 4) == 0; }

Result appends_result(Cost const& cost, View<int*> const& values) {
  auto const of_value = KOKKOS_LAMBDA(int64_t k) { return hash(values(k)); };
  auto const of_item = KOKKOS_LAMBDA(int64_t i) {
    return is_kept(static_cast<int>(i)) ? hash(i) : 0;
  };
  check(sum_over(length(values), of_value) == sum_over(most_values, of_item),
        "each value is there once");
  return {cost, most_values, length(values) * bytes_of<int>};
}

void append_within_capacity(Vector const& vector, int first) {
  Bellows::parallel_emit(
      "Bench::append", Range(first, first + items), vector, Bellows::within_capacity,
      KOKKOS_LAMBDA(int64_t i, Vector::emitter_type & emit) {
        if (is_kept(static_cast<int>(i))) emit(static_cast<int>(i));
      });
}

Result bellows_appends() {
  Exec const exec;
  Vector const vector(exec, "values", most_values);
  int64_t size = 0;
  Cost const cost = measure([&] {
    vector.clear(exec);
    for (int call = 0; call < calls; ++call) append_within_capacity(vector, call * items);
    size = vector.size(exec);
  });
  return appends_result(cost, first(vector.view(exec), size));
}

void append_by_atomics(View<int*> const& values, View<int> const& count, int first) {
  Kokkos::parallel_for(
      "Bench::append", Range(first, first + items), KOKKOS_LAMBDA(int i) {
        if (is_kept(i)) values(Kokkos::atomic_fetch_add(&count(), 1)) = i;
      });
}

Result kokkos_appends() {
  View<int*> const values("values", most_values);
  View<int> const count("count");
  int size = 0;
  Cost const cost = measure([&] {
    Kokkos::deep_copy(Exec(), count, 0);
    for (int call = 0; call < calls; ++call) append_by_atomics(values, count, call * items);
    size = read(count);
  });
  return appends_result(cost, first(values, size));
}

Suite const device_sizes_suite([](Catalogue& all) {
  Named<GraphKind> graphs{{"rmat", GraphKind::rmat}, {"grid", GraphKind::grid}};
  all.add_each("search", graphs, "bellows", bellows_search);
  graphs["large_grid"] = GraphKind::large_grid;
  all.add_each("search", graphs, "bellows_drain", bellows_drain);
  all.add_each("search", graphs, "kokkos", kokkos_search);
  all.add("appends/small/bellows", bellows_appends);
  all.add("appends/small/kokkos", kokkos_appends);
});

}  // namespace
}  // namespace Bench
