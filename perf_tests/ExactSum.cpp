#include "harness/Device.hpp"
#include "harness/Harness.hpp"

#include <Bellows_Accumulator.hpp>

#include <cmath>

namespace Bench {
namespace {

// A value of either sign between 2^-20 and 2^20, with all 53 bits in use.
KOKKOS_FUNCTION double value_at(std::int64_t i) {
  auto const significand = static_cast<double>(hash(2 * i) >> 12U | std::uint64_t{1} << 52U);
  auto const scale = static_cast<double>(std::int64_t{1} << uniform(2 * i + 1, 40));
  return (hash(2 * i) % 2 == 0 ? significand : -significand) * scale * 0x1p-72;
}

// The second half is the first negated and reversed, but for one value. That is the exact sum.
View<double*> make_values(std::int64_t items) {
  View<double*> x("values", items);
  Kokkos::parallel_for(
      "Bench::make_values", Range(0, items), KOKKOS_LAMBDA(std::int64_t i) {
        x(i) = i < items / 2 ? value_at(i) : -value_at(items - 1 - i);
        if (i == items - 1) x(i) += x(i);
      });
  return x;
}

template <class Operation>
Result sum_doubles(std::int64_t items) {
  using Total = Bellows::Accumulator<double, Operation>;
  using Emitter = typename Total::emitter_type;
  Exec const exec;
  auto const x = make_values(items);
  Total const total(exec, "total");
  auto const add = KOKKOS_LAMBDA(std::int64_t i, Emitter & emit) { emit(x(i)); };
  double sum = 0;
  Cost const cost = measure([&] {
    total.clear(exec);
    Bellows::parallel_emit("Bench::add", Range(0, items), Bellows::into(total), add);
    sum = total.value(exec);
  });
  double const allowed = std::is_same_v<Operation, Bellows::Op::ExactSum> ? 0 : 0.01;
  check(std::abs(sum + value_at(0)) <= allowed, "the sum is the value that does not cancel");
  return {cost, items, items * bytes_of<double>};
}

Suite const exact_sum_suite([](Catalogue& all) {
  all.add("exact_sum/doubles/bellows", sum_doubles<Bellows::Op::ExactSum>, scaled(26));
  all.add("exact_sum/doubles/sum", sum_doubles<Bellows::Op::Sum>, scaled(26));
});

}  // namespace
}  // namespace Bench
