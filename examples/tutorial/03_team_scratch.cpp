// Carve shared memory sized at launch into several arrays, let a called device function take its
// own, and adapt to each card. Here each team passes one tile of a signal through a filter twice.

#include <Bellows_Parallel.hpp>
#include <Bellows_ScratchPlan.hpp>
#include <numeric>

#include "Comparison.hpp"

using namespace Examples;

using Signal = Kokkos::View<double*>;

struct Problem {
  Signal weights;
  Signal input;
  Signal output;
  std::int64_t tile;  // outputs per team
  std::int64_t halo;  // samples that one pass of the filter loses

  [[nodiscard]] Teams teams(Exec const& exec) const {
    return {exec, static_cast<int>((length(output) + tile - 1) / tile), Kokkos::AUTO};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t begin(Member const& team) const {
    return team.league_rank() * tile;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t count(Member const& team) const {
    auto const rest = length(output) - begin(team);
    return rest < tile ? rest : tile;
  }

  KOKKOS_FUNCTION void load(Member const& team, double* weights_copy, double* samples) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, halo + 1),
                         [&](std::int64_t k) { weights_copy[k] = weights(k); });
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count(team) + 2 * halo),
                         [&](std::int64_t i) { samples[i] = input(begin(team) + i); });
    team.team_barrier();
  }

  KOKKOS_FUNCTION void filter(Member const& team, double const* weights_copy, double const* in,
                              double* out, std::int64_t n) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n), [&](std::int64_t i) {
      double sum = 0;
      for (std::int64_t k = 0; k <= halo; ++k) sum += weights_copy[k] * in[i + k];
      out[i] = sum;
    });
    team.team_barrier();
  }
};

namespace {

// [begin callee]
KOKKOS_FUNCTION void filter_twice(Member const& team, Bellows::Scratch<>& scratch, Problem const& p,
                                  double const* weights, double const* samples) {
  auto frame = scratch.team_frame(team);  // gives its memory back at the closing brace
  auto const once = frame.take<double*>(p.count(team) + p.halo);
  p.filter(team, weights, samples, once.data(), length(once));
  p.filter(team, weights, once.data(), &p.output(p.begin(team)), p.count(team));
}
// [end callee]

void filter_with_bellows(Exec const& exec, Problem const& p, bool print_placement = false) {
  // [begin bellows]
  Bellows::ScratchPlan plan;
  auto const weights = plan.per_team<double*>(p.halo + 1);
  auto const samples = plan.per_team<double*>(p.tile + 2 * p.halo);
  plan.reserve_team_stack(Bellows::stack_bytes<double*>(p.tile + p.halo));

  auto const kernel = KOKKOS_LAMBDA(Member const& team, Bellows::Scratch<>& scratch) {
    p.load(team, scratch[weights].data(), scratch[samples].data());
    filter_twice(team, scratch, p, scratch[weights].data(), scratch[samples].data());
  };
  Bellows::parallel_for("filter", p.teams(exec), plan, kernel);
  // [end bellows]
  if (print_placement) print(plan.placement(p.teams(exec), kernel));
}

// The launch has to know about the callee's array, and one level serves all three.
void filter_with_kokkos(Exec const& exec, Problem const& p) {
  using Array = Kokkos::View<double*, Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  auto const bytes =
      static_cast<int>(Array::shmem_size(p.halo + 1) + Array::shmem_size(p.tile + 2 * p.halo) +
                       Array::shmem_size(p.tile + p.halo));
  auto teams = p.teams(exec);
  int const level = bytes <= Teams::scratch_size_max(0) ? 0 : 1;
  teams.set_scratch_size(level, Kokkos::PerTeam(bytes));
  Kokkos::parallel_for(
      "filter", teams, KOKKOS_LAMBDA(Member const& team) {
        Array const weights(team.team_scratch(level), p.halo + 1);
        Array const samples(team.team_scratch(level), p.tile + 2 * p.halo);
        Array const once(team.team_scratch(level), p.count(team) + p.halo);
        p.load(team, weights.data(), samples.data());
        p.filter(team, weights.data(), samples.data(), once.data(), length(once));
        p.filter(team, weights.data(), once.data(), &p.output(p.begin(team)), p.count(team));
      });
}

std::vector<double> serial_filter(std::vector<double> const& weights,
                                  std::vector<double> const& in) {
  std::vector<double> out(in.size() + 1 - weights.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = std::inner_product(weights.begin(), weights.end(), &in[i], 0.0);
  }
  return out;
}

void solve(std::int64_t size, std::int64_t taps, Table const& table) {
  Exec const exec;
  auto const weights = random_units(taps);
  auto const input = random_units(size + 2 * (taps - 1));
  auto const reference = serial_filter(weights, serial_filter(weights, input));

  // Two arrays grow with the tile. Taking a quarter of what a team may have leaves room for others.
  std::int64_t const bytes_per_output = 2 * sizeof(double);
  auto const tile = std::max<std::int64_t>(Bellows::on_chip_bytes(exec) / 4 / bytes_per_output, 1);
  Problem const p{to_device("weights", weights), to_device("input", input), Signal("output", size),
                  tile, taps - 1};
  print("P3: ", size, " samples, ", taps, " taps, tiles of ", tile, ", on ", Exec::name());

  filter_with_bellows(exec, p, true);
  auto const check_output = [&] {
    check(are_close(to_vector(p.output), reference, 1e-10), "the output is the serial one");
    Kokkos::deep_copy(p.output, 0.0);
  };
  auto const bellows = measure(
      "Bellows::ScratchPlan", [&] { filter_with_bellows(exec, p); }, check_output);
  auto const by_hand = measure(
      "team scratch, carved by hand", [&] { filter_with_kokkos(exec, p); }, check_output);
  table.add("3 Arrays for each team", bellows, by_hand);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = for_backend(1 << 21, 1 << 25);
  std::int64_t taps = 17;
  CommandLine command_line("Problem 3: several arrays in shared memory, sized at launch.");
  command_line.integer("--size N", size, "number of output samples", 0)
      .integer("--taps K", taps, "length of the filter; a long one leaves the chip", 1, 100'000);
  Table const table(command_line);
  return run(argc, argv, command_line, [&] { solve(size, taps, table); });
}
