// One step of a particle code: it moves each particle, fills three lists, and makes two sums.
#include "harness/Device.hpp"
#include "harness/Harness.hpp"

#include <Bellows_AppendVector.hpp>

#include <cmath>

namespace Bench {
// In an unnamed one, nvcc would warn of the join that only Kokkos 3 calls.
namespace ParticleStep {

using std::int64_t;

struct Particle {
  double x, y, z, u, v, w;
};

enum class Fate { stays, leaves, dies, splits };

KOKKOS_FUNCTION Fate fate_of(int64_t i) {
  int64_t const percent = uniform(i, 100);
  if (percent >= 13) return Fate::stays;
  return percent < 10 ? Fate::leaves : percent < 12 ? Fate::dies : Fate::splits;
}

// Velocities are small whole numbers, so that every sum is exact in any order.
KOKKOS_FUNCTION double velocity(int64_t i, int axis) {
  return static_cast<double>(uniform(~(3 * i + axis), 1024));
}

KOKKOS_FUNCTION double energy_of(Particle const& p) { return p.u * p.u + p.v * p.v + p.w * p.w; }

struct Particles {
  static constexpr double dt = 0.25;
  View<double*> x, y, z, u, v, w;

  explicit Particles(int64_t n) : x("x", n), y("y", n), z("z", n), u("u", n), v("v", n), w("w", n) {
    Kokkos::parallel_for("Bench::make_particles", Range(0, n), *this);
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    u(i) = velocity(i, 0);
    v(i) = velocity(i, 1);
    w(i) = velocity(i, 2);
  }

  template <class Index>
  KOKKOS_FUNCTION Particle move(Index i) const {
    Particle p{x(i), y(i), z(i), u(i), v(i), w(i)};
    x(i) = p.x += p.u * dt;
    y(i) = p.y += p.v * dt;
    z(i) = p.z += p.w * dt;
    return p;
  }
};

// What the host has after the last of `steps` steps.
struct Outcome {
  View<int const*> leaving;
  View<int const*> dead;
  View<Particle const*> children;
  double energy = 0;
  int64_t moved = 0;
  int steps = 0;
};

void check_list(View<int const*> const& list, int64_t n, Fate fate) {
  auto const expected = KOKKOS_LAMBDA(int64_t i) { return fate_of(i) == fate ? hash(i) : 0; };
  check(sum_over(
            length(list), KOKKOS_LAMBDA(int64_t k) { return hash(list(k)); }) ==
            sum_over(n, expected),
        "each list has its particles once");
}

void check_positions(Particles const& all, int steps) {
  double const time = steps * Particles::dt;
  check(all_of(
            length(all.x), KOKKOS_LAMBDA(int64_t i) { return all.z(i) == all.w(i) * time; }),
        "each step moves each particle once");
}

Result step_result(Cost const& cost, Particles const& all, Outcome const& outcome) {
  int64_t const n = length(all.x);
  check_positions(all, outcome.steps);
  check_list(outcome.leaving, n, Fate::leaves);
  check_list(outcome.dead, n, Fate::dies);
  auto const children = outcome.children;
  auto const energy = KOKKOS_LAMBDA(int64_t i) {
    return static_cast<std::uint64_t>(energy_of({0, 0, 0, all.u(i), all.v(i), all.w(i)}));
  };
  auto const of_parent = KOKKOS_LAMBDA(int64_t i) {
    auto const own = energy_of({0, 0, 0, all.u(i), all.v(i), all.w(i)});
    return fate_of(i) == Fate::splits ? hash(static_cast<std::uint64_t>(own)) : 0;
  };
  auto const of_child = KOKKOS_LAMBDA(int64_t k) {
    return hash(static_cast<std::uint64_t>(energy_of(children(k))));
  };
  check(sum_over(length(children), of_child) == sum_over(n, of_parent), "each child is there once");
  check(outcome.energy == static_cast<double>(sum_over(n, energy)), "the energy is exact");
  check(outcome.moved == n, "each particle is counted once");
  return {cost, n, n * 9 * bytes_of<double>};
}

Result bellows_step(int64_t n) {
  using Indices = Bellows::AppendVector<int>;
  using Children = Bellows::AppendVector<Particle>;
  using Bellows::into;
  Exec const exec;
  Particles const all(n);
  Indices const leaving(exec, "leaving", n / 4);
  Indices const dead(exec, "dead", n / 4);
  Children const children(exec, "children", n / 4);
  auto const step =
      KOKKOS_LAMBDA(int64_t i, Indices::emitter_type & leave, Indices::emitter_type & die,
                    Children::emitter_type & bear, double& energy, int64_t& moved) {
    Particle const p = all.move(i);
    energy += energy_of(p);
    ++moved;
    Fate const fate = fate_of(i);
    if (fate == Fate::leaves) leave(static_cast<int>(i));
    if (fate == Fate::dies) die(static_cast<int>(i));
    if (fate == Fate::splits) bear(p);
  };
  Outcome outcome;
  Cost const cost = measure([&] {
    leaving.clear(exec);
    dead.clear(exec);
    children.clear(exec);
    Bellows::parallel_emit("Bench::step", Range(0, n), into(leaving), into(dead), into(children),
                           into(Kokkos::Sum<double>(outcome.energy)),
                           into(Kokkos::Sum<int64_t>(outcome.moved)), step);
    outcome.leaving = leaving.view(exec);
    outcome.dead = dead.view(exec);
    outcome.children = children.view(exec);
    ++outcome.steps;
  });
  return step_result(cost, all, outcome);
}

struct Sums {
  double energy;
  int64_t moved;
};

// Each size has a cache line to itself, or the atomics of the three lists would queue together.
constexpr int line = 32;

struct AtomicStep {
  using value_type = Sums;

  Particles all;
  View<int*> leaving;
  View<int*> dead;
  View<Particle*> children;
  View<int[3 * line]> sizes;

  KOKKOS_FUNCTION void init(Sums& sums) const { sums = {0, 0}; }

  // S is volatile in Kokkos 3.
  template <class S>
  KOKKOS_FUNCTION void join(S& into, S const& from) const {
    into.energy = into.energy + from.energy;
    into.moved = into.moved + from.moved;
  }

  KOKKOS_FUNCTION void operator()(int i, Sums& sums) const {
    Particle const p = all.move(i);
    sums.energy += energy_of(p);
    ++sums.moved;
    Fate const fate = fate_of(i);
    if (fate == Fate::leaves) leaving(Kokkos::atomic_fetch_add(&sizes(0), 1)) = i;
    if (fate == Fate::dies) dead(Kokkos::atomic_fetch_add(&sizes(line), 1)) = i;
    if (fate == Fate::splits) children(Kokkos::atomic_fetch_add(&sizes(2 * line), 1)) = p;
  }
};

// Lists that might overflow need a backup of the positions, with which to run the step again.
Result atomic_step(int64_t n, bool with_backup) {
  Exec const exec;
  AtomicStep const step{Particles(n), View<int*>("leaving", n / 4), View<int*>("dead", n / 4),
                        View<Particle*>("children", n / 4), View<int[3 * line]>("sizes")};
  Particles const backup(with_backup ? n : 0);
  Kokkos::View<int[3 * line], PinnedSpace> const sizes("sizes");
  Kokkos::View<Sums, PinnedSpace> const sums("sums");
  Outcome outcome;
  Cost const cost = measure([&] {
    if (with_backup) {
      Kokkos::deep_copy(exec, backup.x, step.all.x);
      Kokkos::deep_copy(exec, backup.y, step.all.y);
      Kokkos::deep_copy(exec, backup.z, step.all.z);
    }
    Kokkos::deep_copy(exec, step.sizes, 0);
    Kokkos::parallel_reduce("Bench::atomic_step", Range(exec, 0, n), step, sums);
    Kokkos::deep_copy(exec, sizes, step.sizes);
    exec.fence();
    ++outcome.steps;
  });
  outcome.leaving = first(step.leaving, sizes(0));
  outcome.dead = first(step.dead, sizes(line));
  outcome.children = first(step.children, sizes(2 * line));
  outcome.energy = sums().energy;
  outcome.moved = sums().moved;
  return step_result(cost, step.all, outcome);
}

Result move_alone(int64_t n) {
  Particles const all(n);
  auto const move = KOKKOS_LAMBDA(int i) { all.move(i); };
  int steps = 0;
  Cost const cost = measure([&] {
    Kokkos::parallel_for("Bench::move", Range(0, n), move);
    ++steps;
  });
  check_positions(all, steps);
  return {cost, n, n * 9 * bytes_of<double>};
}

Suite const step_suite([](Catalogue& all) {
  // The lists have room for a quarter, which a few particles would exceed by chance.
  Named<int64_t> const sizes{{"large", scaled(25)}, {"small", std::max<int64_t>(scaled(18), 256)}};
  for (auto const& [name, n] : sizes) {
    all.add("step/" + name + "/bellows", bellows_step, n);
    all.add("step/" + name + "/kokkos", atomic_step, n, false);
    all.add("step/" + name + "/backup", atomic_step, n, true);
    all.add("step/" + name + "/move", move_alone, n);
  }
});

}  // namespace ParticleStep
}  // namespace Bench
