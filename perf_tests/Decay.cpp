// A step of an application's own particles, of which 0.8% add another.
#include "harness/Device.hpp"
#include "harness/Harness.hpp"

#include <Bellows_GrowingExtent.hpp>

namespace Bench {
namespace {

using std::int64_t;

struct Particle {
  int64_t id;
  double x[3];
  double v[3];
  double properties[5];
};

KOKKOS_FUNCTION bool decays(int64_t id) { return uniform(id, 125) == 0; }

// `add()` returns the index of a new particle.
template <class Array, class Add>
void step(int n, Array const& particles, Add const& add) {
  Kokkos::parallel_for(
      "Bench::decay", Range(0, n), KOKKOS_LAMBDA(int i) {
        Particle& p = particles(i);
        for (int d = 0; d < 3; ++d) p.x[d] += p.v[d];
        if (!decays(p.id)) return;
        Particle child = p;
        child.id += n;
        particles(add()) = child;
      });
}

int64_t step_with_extent(int n, View<Particle*>& particles) {
  Bellows::GrowingExtent<> const extent(Exec(), "particles", n);
  auto const growing = extent.attach(particles);
  auto const ref = extent.ref();
  step(
      n, growing, KOKKOS_LAMBDA() { return ref.add(); });
  return extent.finish(Exec());
}

int64_t step_with_atomics(int n, View<Particle*> const& particles, View<int> const& count) {
  Kokkos::deep_copy(Exec(), count, n);
  step(
      n, particles, KOKKOS_LAMBDA() { return Kokkos::atomic_fetch_add(&count(), 1); });
  return read(count);
}

View<Particle*> make_particles(int n) {
  View<Particle*> const particles("particles", n + n / 10 + 10);
  Kokkos::parallel_for(
      "Bench::number", Range(0, n), KOKKOS_LAMBDA(int i) { particles(i).id = i; });
  return particles;
}

Result decay_result(Cost const& cost, int n, View<Particle*> const& particles, int64_t size) {
  auto const of_row = KOKKOS_LAMBDA(int64_t k) { return hash(particles(k).id); };
  auto const of_item = KOKKOS_LAMBDA(int64_t i) { return hash(i) + (decays(i) ? hash(i + n) : 0); };
  check(sum_over(size, of_row) == sum_over(n, of_item), "each particle is there once");
  return {cost, n, n * (bytes_of<int64_t> + 9 * bytes_of<double>)};
}

Result bellows_decay(int n) {
  View<Particle*> particles = make_particles(n);
  int64_t size = 0;
  Cost const cost = measure([&] { size = step_with_extent(n, particles); });
  return decay_result(cost, n, particles, size);
}

// With a backup, it could start again if the array turned out to be too short.
template <bool with_backup>
Result kokkos_decay(int n) {
  View<Particle*> const particles = make_particles(n);
  View<Particle*> const backup("backup", with_backup ? n : 0);
  View<int> const count("count");
  int64_t size = 0;
  Cost const cost = measure([&] {
    if (with_backup) Kokkos::deep_copy(Exec(), backup, first(particles, n));
    size = step_with_atomics(n, particles, count);
  });
  return decay_result(cost, n, particles, size);
}

Suite const decay_suite([](Catalogue& all) {
  Named<int> const sizes{{"large", static_cast<int>(scaled(24) * 10'000'000 >> 24)},
                         {"small", 1 << 14}};
  all.add_each("decay", sizes, "bellows", bellows_decay);
  all.add_each("decay", sizes, "kokkos", kokkos_decay<false>);
  all.add("decay/large/backup", kokkos_decay<true>, sizes.at("large"));
});

}  // namespace
}  // namespace Bench
