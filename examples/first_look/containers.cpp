// The reference's examples of vectors, rows and maps.

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_GroupBy.hpp>
#include <Bellows_PaddedArray.hpp>
#include <Bellows_RaggedArray.hpp>

#include "FirstLook.hpp"

namespace Examples {
namespace {

using Vector = Bellows::AppendVector<int>;

// clang-format off

void capacity(Exec const& exec) {
  // [begin capacity]
  Vector vector(exec, "vector");
  vector.reserve(exec, 100);
  vector.resize(exec, 3);
  vector.shrink_to_fit(exec);  // The capacity is now 3,
  vector.clear(exec);          // and stays so.
  // [end capacity]
  check(vector.capacity() == 3 && vector.size(exec) == 0, "clear keeps the capacity");
}

void refilling(Exec const& exec) {
  Vector vector(exec, "vector");
  vector.resize(exec, 2, 7);
  // [begin refill]
  auto old = vector.view(exec);  // 7, 7
  vector.clear(exec);
  Bellows::parallel_emit("split", 2, vector,
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type& emit) {
        emit(old(i) / 2);
        emit(old(i) - old(i) / 2);
      });  // The vector now holds 3, 3, 4, 4 in any order.
  // [end refill]
  check(ascending(to_vector(vector.view(exec))) == std::vector<int>{3, 3, 4, 4},
        "the functor reads the old values");
}

void growing_refs(Exec const& exec, Range const& all, Ints const& x) {
  // [begin growing_ref]
  Vector vector(exec, "vector");
  auto growing = vector.growing_ref(exec);
  Kokkos::parallel_for("push", all, KOKKOS_LAMBDA(std::int64_t i) { growing.push_back(x(i)); });
  auto values = vector.view(exec);  // 2, 0, 3, 1 in any order
  // [end growing_ref]
  check(ascending(to_vector(values)) == std::vector<int>{0, 1, 2, 3}, "the vector has all of x");
}

void vectors(Exec const& exec, Range const& all, Ints const& x) {
  // [begin vector_ref]
  Vector vector(exec, "vector", 4);  // with room for four values
  auto ref = vector.ref();
  Kokkos::parallel_for("push", all, KOKKOS_LAMBDA(std::int64_t i) {
    if (!ref.try_push(x(i))) Kokkos::abort("the vector is full");
  });
  // [end vector_ref]
  // [begin erase_if]
  auto erased = Bellows::erase_if(exec, vector, KOKKOS_LAMBDA(int v) { return v < 2; });
  // [end erase_if]
  // [begin resize]
  vector.resize(exec, 3, 7);  // If it held 2 and 3, it now holds 2, 3 and 7.
  // [end resize]
  check(erased.get(exec) == 2, "two values are erased");
  check(ascending(to_vector(vector.view(exec))) == std::vector<int>{2, 3, 7},
        "the vector holds 2, 3 and 7");
}

void ragged_rows(Exec const& exec, Range const& all, Ints const& x) {
  // [begin ragged]
  using Rows = Bellows::RaggedArray<int>;
  Rows rows(exec, "rows");
  Bellows::parallel_emit("count up", all, rows,
      KOKKOS_LAMBDA(std::int64_t i, Rows::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);
      });
  auto row_map = rows.row_map();  // 0, 2, 2, 5, 6
  auto entries = rows.entries();  // 0, 1, 0, 1, 2, 0
  // [end ragged]
  check_holds(row_map, {0, 2, 2, 5, 6}, "the row map");
  check_holds(entries, {0, 1, 0, 1, 2, 0}, "the ragged array");

  // [begin group_by]
  auto groups = Bellows::group_by<int>("by parity", all, 2,
      KOKKOS_LAMBDA(std::int64_t i) { return x(i) % 2; });  // Row 0 is 0, 1, and row 1 is 2, 3.
  // [end group_by]
  check_holds(groups.row_map(), {0, 2, 4}, "the groups' row map");
  check_holds(groups.entries(), {0, 1, 2, 3}, "each group");
}

void padded_rows(Exec const& exec, Range const& all, Ints const& x) {
  // [begin padded]
  using Rows = Bellows::PaddedArray<int>;
  Rows rows(exec, "rows");
  Bellows::parallel_emit("count up", all, rows,
      KOKKOS_LAMBDA(std::int64_t i, Rows::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);
      });
  auto lengths = rows.lengths();  // 2, 0, 3, 1
  auto values = rows.view();      // 4 by 3, and its row 2 is 0, 1, 2
  // [end padded]
  check_holds(lengths, {2, 0, 3, 1}, "the lengths' View");
  auto const host = to_host(values);
  check(length(host) == 4 && length(host, 1) == 3 && host(2, 0) == 0 && host(2, 1) == 1 &&
        host(2, 2) == 2, "the padded array holds what the reference says");
}

void permuted_rows(Exec const& exec, Range const& all, Ints const& x) {
  using Rows = Bellows::RaggedArray<int>;
  Rows rows(exec, "rows");
  // [begin to_rows]
  auto row_of = KOKKOS_LAMBDA(std::int64_t i) { return x(i); };
  Bellows::parallel_emit("invert", all, rows, Bellows::to_rows(5, row_of),
      KOKKOS_LAMBDA(std::int64_t i, Rows::emitter_type& emit) { emit(static_cast<int>(i)); });
  auto entries = rows.entries();  // 1, 3, 0, 2, one in each row but the last, which is empty
  // [end to_rows]
  check_holds(entries, {1, 3, 0, 2}, "the inverse of x");
  check_holds(rows.row_map(), {0, 1, 2, 3, 4, 4}, "the inverse's row map");
}

void maps(Exec const& exec, Range const& all, Ints const& x) {
  // [begin map]
  using Map = Bellows::AccumulateMap<int, int>;
  Map sums(exec, "sums by parity");
  Bellows::parallel_emit("add", all, sums,
      KOKKOS_LAMBDA(std::int64_t i, Map::emitter_type& emit) { emit(x(i) % 2, x(i)); });
  // [end map]
  // [begin extract]
  auto [keys, values] = sums.extract(exec, Bellows::sorted);  // keys 0, 1 and values 2, 4
  // [end extract]
  check_holds(keys, {0, 1}, "the View of keys");
  check_holds(values, {2, 4}, "the View of values");

  Ints const y("y", 4);
  // [begin map_ref]
  auto ref = sums.ref();
  Kokkos::parallel_for("look up", all,
      KOKKOS_LAMBDA(std::int64_t i) { y(i) = *ref.find(x(i) % 2); });  // y is 2, 2, 4, 4
  // [end map_ref]
  check_holds(y, {2, 2, 4, 4}, "the View of what was found");

  // [begin erase_keys]
  Bellows::erase_if(exec, sums, KOKKOS_LAMBDA(int /*key*/, int sum) { return sum < 3; });
  // [end erase_keys]
  check(sums.size(exec) == 1, "one key stays");
}

// [begin key_traits]
struct Point {
  double x, y;
};
struct PointTraits {
  using Real = Bellows::KeyTraits<double>;
  KOKKOS_FUNCTION static std::uint64_t hash(Point const& p) {
    return 31 * Real::hash(p.x) + Real::hash(p.y);
  }
  KOKKOS_FUNCTION static bool equal(Point const& p, Point const& q) {
    return Real::equal(p.x, q.x) && Real::equal(p.y, q.y);
  }
};
using Space = Kokkos::DefaultExecutionSpace::memory_space;
using PointSet = Bellows::AccumulateMap<Point, void, Bellows::Op::Sum, Space, PointTraits>;
// [end key_traits]

void own_keys(Exec const& exec, Range const& all, Ints const& x) {
  PointSet const points(exec, "points", 4);
  auto const ref = points.ref();
  Kokkos::parallel_for("insert", all, KOKKOS_LAMBDA(std::int64_t i) {
    if (!ref.try_upsert(Point{0.5, 1.0 * (x(i) % 2)})) Kokkos::abort("the set is full");
  });
  check(points.size(exec) == 2, "the set has two points");
}

// clang-format on

}  // namespace

void try_containers(Exec const& exec, Range const& all, Ints const& x) {
  capacity(exec);
  refilling(exec);
  growing_refs(exec, all, x);
  vectors(exec, all, x);
  ragged_rows(exec, all, x);
  padded_rows(exec, all, x);
  permuted_rows(exec, all, x);
  maps(exec, all, x);
  own_keys(exec, all, x);
}

}  // namespace Examples
