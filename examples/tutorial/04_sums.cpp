// Sum floats across blocks without allocating and passing a temporary by hand, from two kernels at
// once.

#include <Bellows_Accumulator.hpp>
#include <Bellows_Temporary.hpp>

#include "Comparison.hpp"

using namespace Examples;

using Floats = Kokkos::View<float*>;
using Sum = Kokkos::View<double>;
using Total = Bellows::Accumulator<float>;

// Half of the work, with the instance that it runs on.
struct Half {
  Exec exec;
  Floats x;
  Sum sum;
};
using Halves = std::array<Half, 2>;

namespace {

Half random_half(Exec const& exec, std::int64_t first, std::int64_t n) {
  Floats const x("x", n);
  Kokkos::parallel_for(
      "fill", Range(exec, 0, n),
      KOKKOS_LAMBDA(std::int64_t i) { x(i) = static_cast<float>(random_unit(first + i)); });
  return {exec, x, Sum("sum")};
}

// Any kernel can add to an Accumulator, at any point and as often as it likes.
double sum_with_accumulator(Halves const& halves, Total const& total) {
  auto const& first = halves[0].exec;
  total.clear(first);
  first.fence();  // Ordering between instances is the caller's job.
  auto const sum = total.ref();
  for (auto const& half : halves) {
    auto const x = half.x;
    Kokkos::parallel_for(
        "add", Range(half.exec, 0, length(x)),
        KOKKOS_LAMBDA(std::int64_t i) { sum.combine(x(i)); });
  }
  halves[1].exec.fence();
  return total.value(first);
}

// Plain Kokkos's way for a kernel that is not a reduction.
void sum_with_atomic(Half const& half) {
  auto const x = half.x;
  auto const sum = half.sum;
  Kokkos::parallel_for(
      "add", Range(half.exec, 0, length(x)),
      KOKKOS_LAMBDA(std::int64_t i) { Kokkos::atomic_add(&sum(), double{x(i)}); });
}

// A kernel that Bellows launches keeps each thread's sum in a register, as a reduction does.
double sum_with_emit(Halves const& halves, Total const& total) {
  auto const& first = halves[0].exec;
  total.clear(first);
  first.fence();
  for (auto const& half : halves) {
    auto const x = half.x;
    Bellows::parallel_emit(
        "add", Range(half.exec, 0, length(x)), total,
        KOKKOS_LAMBDA(std::int64_t i, Total::emitter_type & add) { add(x(i)); });
  }
  halves[1].exec.fence();
  return total.value(first);
}

constexpr std::int64_t block_size = 4096;

int num_blocks(Half const& half) {
  return static_cast<int>((length(half.x) + block_size - 1) / block_size);
}

// The classic two stages: a sum for each block, then the sum of those.
void sum_by_blocks(Half const& half,
                   Kokkos::View<double*, Kokkos::MemoryUnmanaged> const& partials) {
  auto const x = half.x;
  Kokkos::parallel_for(
      "sum each block", Teams(half.exec, num_blocks(half), Kokkos::AUTO),
      KOKKOS_LAMBDA(Member const& team) {
        std::int64_t const begin = team.league_rank() * block_size;
        std::int64_t const end = begin + block_size < length(x) ? begin + block_size : length(x);
        double partial = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, begin, end),
            [&](std::int64_t i, double& sum) { sum += x(i); }, partial);
        Kokkos::single(Kokkos::PerTeam(team), [&] { partials(team.league_rank()) = partial; });
      });
  Kokkos::parallel_reduce(
      "sum the blocks", Range(half.exec, 0, length(partials)),
      KOKKOS_LAMBDA(std::int64_t block, double& sum) { sum += partials(block); }, half.sum);
}

void sum_with_temporary(Half const& half) {
  Bellows::Temporary<double*> const partials(half.exec, "partials", num_blocks(half));
  sum_by_blocks(half, partials.view());  // may still be running when `partials` goes
}

void sum_with_view(Half const& half) {
  Kokkos::View<double*> const partials(
      Kokkos::view_alloc(half.exec, Kokkos::WithoutInitializing, "partials"), num_blocks(half));
  sum_by_blocks(half, partials);
  half.exec.fence();  // `partials` has to outlive the kernels, so the other half starts late
}

// The tool of choice when a kernel does nothing but sum.
void sum_with_reduce(Half const& half) {
  auto const x = half.x;
  Kokkos::parallel_reduce(
      "sum", Range(half.exec, 0, length(x)),
      KOKKOS_LAMBDA(std::int64_t i, double& sum) { sum += x(i); }, half.sum);
}

double sum_both(Halves const& halves, void (*sum_half)(Half const&)) {
  for (auto const& half : halves) Kokkos::deep_copy(half.exec, half.sum, 0.0);
  for (auto const& half : halves) sum_half(half);
  return to_host(halves[0].sum)() + to_host(halves[1].sum)();
}

void solve(std::int64_t size, Table const& table) {
  auto const [first, second] = two_instances();
  Halves const halves{random_half(first, 0, size / 2),
                      random_half(second, size / 2, size - size / 2)};
  double reference = 0;
  for (std::int64_t i = 0; i < size; ++i) reference += static_cast<float>(random_unit(i));
  print("P4: ", size, " floats that sum to ", reference, ", in two kernels, on ", Exec::name());

  auto const measure_sum = [&](char const* name, std::function<double()> const& sum) {
    double result = 0;
    return measure(
        name, [&] { result = sum(); },
        [&] { check(is_close(result, reference, 1e-6), "the sum is the serial one"); });
  };
  auto const measure_halves = [&](char const* name, void (*sum_half)(Half const&)) {
    return measure_sum(name, [&] { return sum_both(halves, sum_half); });
  };
  Total const total(first, "total");
  auto const by_ref = measure_sum("Bellows::Accumulator, by its ref",
                                  [&] { return sum_with_accumulator(halves, total); });
  auto const atomic = measure_halves("atomic_add", sum_with_atomic);
  auto const as_output = measure_sum("Bellows::Accumulator, as an output",
                                     [&] { return sum_with_emit(halves, total); });
  auto const reduce = measure_halves("parallel_reduce", sum_with_reduce);
  auto const temporary =
      measure_halves("Bellows::Temporary for the partial sums", sum_with_temporary);
  auto const view = measure_halves("a new View for the partial sums", sum_with_view);
  table.add("4 Sum from any kernel", by_ref, atomic);
  table.add("  Sum as a kernel's output", as_output, reduce);
  table.add("  Sum in two stages", temporary, view);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = for_backend(1 << 24, 1 << 28);
  CommandLine command_line("Problem 4: sum floats across blocks, from two kernels at once.");
  command_line.integer("--size N", size, "number of floats", 0, std::int64_t{1} << 40);
  Table const table(command_line);
  return run(argc, argv, command_line, [&] { solve(size, table); });
}
