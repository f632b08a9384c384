// The k nearest neighbours of every point, with a heap for each thread whose size is known only at
// run time.

#include <Bellows_Emit.hpp>
#include <Bellows_RaggedArray.hpp>
#include <Bellows_ScratchPlan.hpp>

#include "Example.hpp"

using namespace Examples;

using Lists = Bellows::RaggedArray<int>;

struct Point {
  int x, y, z;
};

// Integer distances, with ties going to the lower index, leave exactly one right answer.
struct Candidate {
  int squared_distance;
  int index;

  KOKKOS_FUNCTION bool operator<(Candidate const& other) const {
    if (squared_distance != other.squared_distance)
      return squared_distance < other.squared_distance;
    return index < other.index;
  }
};

namespace {

constexpr int side = 1 << 14;
constexpr int beyond_all = 3 * side * side;

KOKKOS_FUNCTION int squared_distance(Point const& a, Point const& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

// Drops the farthest of the first `size` candidates, which is the heap's top, and adds `candidate`.
template <class Heap>
KOKKOS_FUNCTION void replace_top(Heap const& heap, int size, Candidate candidate) {
  int hole = 0;
  for (int child = 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size && heap(child) < heap(child + 1)) ++child;
    if (!(candidate < heap(child))) break;
    heap(hole) = heap(child);
    hole = child;
  }
  heap(hole) = candidate;
}

// Row i lists the k points nearest to point i, from the farthest of them to the nearest.
Lists find_nearest(Exec const& exec, Kokkos::View<Point*> const& points, int k) {
  int const n = points.extent_int(0);
  Bellows::ScratchPlan plan;
  auto const heaps = plan.per_thread<Candidate*>(k);
  Lists nearest(exec, "nearest");
  Bellows::parallel_emit(
      "find nearest", Range(exec, 0, n), plan, nearest,
      KOKKOS_LAMBDA(std::int64_t i, Bellows::Scratch<> & scratch, Lists::emitter_type & emit) {
        auto const heap = scratch[heaps];
        for (int slot = 0; slot < k; ++slot) heap(slot) = Candidate{beyond_all, -1};
        for (int j = 0; j < n; ++j) {
          Candidate const candidate{squared_distance(points(i), points(j)), j};
          if (j != i && candidate < heap(0)) replace_top(heap, k, candidate);
        }
        for (int size = k; size > 0; --size) {
          emit(heap(0).index);
          replace_top(heap, size - 1, heap(size - 1));
        }
      });
  return nearest;
}

std::vector<int> serial_reference(std::vector<Point> const& points, int k) {
  int const n = static_cast<int>(points.size());
  std::vector<int> nearest;
  std::vector<Candidate> others;
  for (int i = 0; i < n; ++i) {
    others.clear();
    for (int j = 0; j < n; ++j) {
      if (j != i) others.push_back({squared_distance(points[i], points[j]), j});
    }
    std::partial_sort(others.begin(), others.begin() + k, others.end());
    for (int rank = k - 1; rank >= 0; --rank) nearest.push_back(others[rank].index);
  }
  return nearest;
}

void solve(std::int64_t size, int k) {
  if (k >= size) throw UsageError(join(size, " points have fewer than ", k, " neighbours each"));
  std::vector<Point> points(size);
  std::uint64_t draws = 0;
  auto const draw = [&draws] { return static_cast<int>(random_below(side, draws++)); };
  for (auto& point : points) point = {draw(), draw(), draw()};
  auto const nearest = find_nearest(Exec{}, to_device("points", points), k);
  check(to_vector(nearest.entries()) == serial_reference(points, k),
        "sorting finds the same points");
  print("points: ", nearest.num_rows(), "\nneighbors: ", nearest.num_entries());
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = 4000;
  std::int64_t k = 12;
  CommandLine command_line("Finds the nearest neighbours of random points, by trying all pairs.");
  command_line.integer("--size N", size, "number of points", 2, 1 << 30)
      .integer("--neighbors K", k, "how many to find for each point", 1);
  return run(argc, argv, command_line, [&] { solve(size, static_cast<int>(k)); });
}
