// The reference's examples of parallel_emit, its policies and contracts, and parallel_drain.

#include <Bellows_AppendVector.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_Drain.hpp>
#include <utility>

#include "FirstLook.hpp"

namespace Examples {
namespace {

using Vector = Bellows::AppendVector<int>;

// clang-format off

void several_outputs(Exec const& exec, Range const& all, Ints const& x) {
  // [begin emit]
  Vector copies(exec, "copies");
  int total = 0;
  Bellows::parallel_emit("repeat", all,
      Bellows::into(copies), Bellows::into(Kokkos::Sum<int>(total)),
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type& emit, int& sum) {
        for (int k = 0; k < x(i); ++k) emit(static_cast<int>(i));
        sum += x(i);
      });
  auto values = copies.view(exec);  // 0, 0, 2, 2, 2, 3 in any order, and total is 6
  // [end emit]
  check(ascending(to_vector(values)) == std::vector<int>{0, 0, 2, 2, 2, 3} && total == 6,
        "each index is emitted as often as x says");
}

void in_order(Exec const& exec, Range const& all, Ints const& x) {
  Vector vector(exec, "vector");
  // [begin in_order]
  Bellows::parallel_emit("count up", all, vector, Bellows::in_order,
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);
      });  // The vector gets 0, 1, 0, 1, 2, 0, in this order.
  // [end in_order]
  check_holds(vector.view(exec), {0, 1, 0, 1, 2, 0}, "the ordered vector");
}

void inserting(Exec const& exec, Range const& all, Ints const& x) {
  Vector vector(exec, "vector");
  Ints const y("y", 4);
  // [begin insert_into]
  Bellows::parallel_emit("insert", all, Bellows::insert_into(vector),
      KOKKOS_LAMBDA(std::int64_t i, Vector::inserter_type& insert) {
        y(i) = static_cast<int>(insert(x(i)));
      });  // Element y(i) of the vector is now x(i).
  // [end insert_into]
  auto const values = to_vector(vector.view(exec));
  std::vector<int> found;
  for (int const position : to_vector(y)) found.push_back(values.at(position));
  check(found == to_vector(x), "each value is where the inserter said");
}

void fixed_overflow(Exec const& exec, Range const& all, Ints const& x) {
  Vector vector(exec, "vector");
  std::int64_t const most_values = 12;
  // [begin overflow_is_fixed]
  if (Bellows::overflow_is_fixed(exec)) vector.reserve(exec, most_values);
  // [end overflow_is_fixed]
  // [begin at_most]
  Bellows::parallel_emit("count up", all, Bellows::into(vector, Bellows::at_most(3)),
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);  // No x(i) is above 3.
      });
  // [end at_most]
  check(vector.size(exec) == 6, "the bounded call emits six values");
}

void device_ranges(Exec const& exec, Ints const& x) {
  Ints const y("y", 4);
  // [begin device_range]
  auto count = Bellows::copy_if(exec, x, y, KOKKOS_LAMBDA(int v) { return v > 1; });
  Bellows::parallel_for("double", Bellows::device_range(exec, count, 4),
      KOKKOS_LAMBDA(std::int64_t i) { y(i) *= 2; });  // y starts with 4, 6, and nothing has waited
  // [end device_range]
  check(to_vector(y)[0] == 4 && to_vector(y)[1] == 6, "the kept elements are doubled");
}

void shapes(Range const& all, Ints const& x) {
  // [begin segments]
  auto pairs = Bellows::segments(all, KOKKOS_LAMBDA(std::int64_t i) { return x(i); });
  std::int64_t total = 0;  // over (0,0), (0,1), (2,0), (2,1), (2,2) and (3,0), which gives 13
  Bellows::parallel_reduce("sum", pairs,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t j, std::int64_t& sum) { sum += i + j; }, total);
  // [end segments]
  check(total == 13, "segments has the six pairs");
}

void loop_on_device(Exec const& exec, Ints const& x) {
  Vector current(exec, "current", 16);
  Vector next(exec, "next", 16);
  current.resize(exec, 1, 2);
  // [begin within_capacity]
  for (int step = 0; step < 2; ++step, std::swap(current, next)) {
    auto values = current.ref();
    auto pairs = Bellows::segments(current.range(exec),
        KOKKOS_LAMBDA(std::int64_t i) { return x(values(i)); });
    next.clear(exec);
    Bellows::parallel_emit("expand", pairs, next, Bellows::within_capacity,
        KOKKOS_LAMBDA(std::int64_t /*i*/, std::int64_t j, Vector::emitter_type& emit) {
          emit(static_cast<int>(j));
        });
  }  // From 2, the first step makes 0, 1, 2, and the second 0, 1, 0, 1, 2.
  // [end within_capacity]
  check(ascending(to_vector(current.view(exec))) == std::vector<int>{0, 0, 1, 1, 2},
        "each step replaces v by the numbers below x(v)");
}

void draining(Exec const& exec) {
  // [begin drain]
  Vector sizes(exec, "sizes");
  sizes.resize(exec, 1, 5);
  int ones = 0;
  auto generations = Bellows::parallel_drain("halve", Bellows::worklist(exec, sizes),
      Bellows::into(Kokkos::Sum<int>(ones)),
      KOKKOS_LAMBDA(std::int64_t /*generation*/, int n, Vector::emitter_type& push, int& sum) {
        if (n == 1) {
          ++sum;
        } else {
          push(n / 2);
          push(n - n / 2);
        }
      });  // It runs 5; then 2, 3; then 1, 1, 1, 2; then 1, 1. So generations is 4, and ones is 5.
  // [end drain]
  check(generations == 4 && ones == 5 && sizes.size(exec) == 0, "5 is halved into five ones");
}

// clang-format on

}  // namespace

void try_emitting(Exec const& exec, Range const& all, Ints const& x) {
  several_outputs(exec, all, x);
  in_order(exec, all, x);
  inserting(exec, all, x);
  fixed_overflow(exec, all, x);
  device_ranges(exec, x);
  shapes(all, x);
  loop_on_device(exec, x);
  draining(exec);
}

}  // namespace Examples
