#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_Accumulator.hpp>

#include <algorithm>
#include <cmath>

namespace Bench {
namespace {

// The floats are multiples of 2^-24 in [0, 1), so integers give their exact sum.
constexpr int float_steps = 1 << 24;

struct FloatStep {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return uniform(i, float_steps); }
};

KOKKOS_FUNCTION float float_at(std::int64_t i) {
  return static_cast<float>(FloatStep{}(i)) / float_steps;
}

View<float*> make_floats(std::int64_t items) {
  View<float*> x("floats", items);
  Kokkos::parallel_for(
      "Bench::make_floats", Range(0, items), KOKKOS_LAMBDA(std::int64_t i) { x(i) = float_at(i); });
  return x;
}

double exact_sum(std::int64_t items) {
  return static_cast<double>(sum_over(items, FloatStep{})) / float_steps;
}

Result sum_result(Cost cost, std::int64_t items, double sum) {
  cost.counters["relative_error"] = std::abs(sum / exact_sum(items) - 1);
  return {cost, items, items * bytes_of<float>};
}

Result accurate(Result result) {
  check(result.cost.counters.at("relative_error") < 1e-6, "the relative error is under 1e-6");
  return result;
}

Result bellows_sum(std::int64_t items) {
  Exec const exec;
  auto const x = make_floats(items);
  float sum = 0;
  Cost const cost = measure_with_memory([&] {
    Bellows::Accumulator<float> total(exec, "total");
    auto const ref = total.ref();
    Kokkos::parallel_for(
        "Bench::combine", Range(0, items), KOKKOS_LAMBDA(int i) { ref.combine(x(i)); });
    sum = total.value(exec);
  });
  return accurate(sum_result(cost, items, sum));
}

Result bellows_emitted_sum(std::int64_t items) {
  using Total = Bellows::Accumulator<float>;
  Exec const exec;
  auto const x = make_floats(items);
  Total const total(exec, "total");
  auto const add = KOKKOS_LAMBDA(std::int64_t i, Total::emitter_type & emit) { emit(x(i)); };
  float sum = 0;
  Cost const cost = measure([&] {
    total.clear(exec);
    Bellows::parallel_emit("Bench::add", Range(0, items), Bellows::into(total), add);
    sum = total.value(exec);
  });
  return accurate(sum_result(cost, items, sum));
}

// Sums nothing: the least that any parallel_for over the floats can cost.
Result reading_loop(std::int64_t items) {
  auto const x = make_floats(items);
  float const wanted = float_at(items - 1);
  View<int> const found("found");
  Cost const cost = measure([&] {
    Kokkos::parallel_for(
        "Bench::read", Range(0, items), KOKKOS_LAMBDA(int i) {
          if (x(i) == wanted) found() = 1;
        });
  });
  check(read(found) == 1, "the loop reaches the last float");
  return {cost, items, items * bytes_of<float>};
}

Result reduced_sum(std::int64_t items) {
  auto const x = make_floats(items);
  double sum = 0;
  Cost const cost = measure([&] {
    Kokkos::parallel_reduce(
        "Bench::reduce", Range(0, items), KOKKOS_LAMBDA(int i, double& part) { part += x(i); },
        sum);
  });
  return accurate(sum_result(cost, items, sum));
}

Result atomic_sum(std::int64_t items) {
  auto const x = make_floats(items);
  View<float> const total("total");
  float sum = 0;
  Cost const cost = measure([&] {
    Kokkos::deep_copy(Exec(), total, 0);
    Kokkos::parallel_for(
        "Bench::atomic_add", Range(0, items),
        KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&total(), x(i)); });
    sum = read(total);
  });
  // From 2^24 on, adding less than 1 to a float changes nothing.
  double const reachable = std::min<double>(exact_sum(items), float_steps);
  check(std::abs(sum / reachable - 1) < 0.01, "the sum gets as far as a float can");
  return sum_result(cost, items, sum);
}

Suite const accumulator_suite([](Catalogue& all) {
  all.add("accumulator/floats/bellows", bellows_sum, scaled(26));
  all.add("accumulator/floats/bellows_into", bellows_emitted_sum, scaled(26));
  all.add("accumulator/floats/read", reading_loop, scaled(26));
  all.add("accumulator/floats/reduce", reduced_sum, scaled(26));
  all.add("accumulator/floats/atomic", atomic_sum, scaled(26));
  all.add_scaling("accumulator", bellows_sum);
});

}  // namespace
}  // namespace Bench
