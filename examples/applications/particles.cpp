// A particle shower: a class with containers as members, whose every step drops the particles that
// stopped and appends the secondaries, and which allocates nothing once warm.

#include <Bellows.hpp>
#include <atomic>
#include <tuple>

#include "Example.hpp"

using namespace Examples;

// All integers, so that a serial run has to agree exactly.
struct Particle {
  int x, y, vx, vy;
  int energy;
  std::uint64_t id;

  KOKKOS_FUNCTION static Particle primary(std::int64_t i) {
    return {0,
            0,
            1,
            static_cast<int>(random_below(3, i)) - 1,
            1 + static_cast<int>(random_below(200, i)),
            random_bits(i)};
  }

  // Returns the secondary that splits off in this step, or a particle without energy.
  KOKKOS_FUNCTION Particle advance() {
    x += vx;
    y += vy;
    --energy;
    if (energy < 2 || random_below(8, id + energy) != 0) return {};
    Particle const secondary{x, y, -vy, vx, energy / 2, random_bits(id + energy)};
    energy -= secondary.energy;
    return secondary;
  }

  [[nodiscard]] auto fields() const { return std::tie(id, x, y, vx, vy, energy); }
  bool operator<(Particle const& other) const { return fields() < other.fields(); }
  bool operator==(Particle const& other) const { return fields() == other.fields(); }
};

using Secondaries = Bellows::AppendVector<Particle>;

// The members that launch kernels are public because nvcc requires it.
class Shower {
 public:
  explicit Shower(Exec const& exec) : secondaries_(exec, "secondaries") {}

  void start(Exec const& exec, std::int64_t primaries) {
    resize(primaries);
    Kokkos::parallel_for(
        "start", Range(exec, 0, size_),
        KOKKOS_CLASS_LAMBDA(std::int64_t i) { store(i, Particle::primary(i)); });
  }

  void step(Exec const& exec) {
    Range const all(exec, 0, size_);
    secondaries_.clear(exec);
    Bellows::parallel_emit(
        "advance", all, secondaries_, Bellows::at_most(1),
        KOKKOS_CLASS_LAMBDA(std::int64_t i, Secondaries::emitter_type & emit) {
          auto particle = load(i);
          auto const secondary = particle.advance();
          store(i, particle);
          if (secondary.energy > 0) emit(secondary);
        });

    // [begin compact]
    Bellows::select(
        "alive", all, alive_, KOKKOS_CLASS_LAMBDA(std::int64_t i) { return energy_(i) > 0; });
    auto const survivors = alive_.compact(exec, x_, y_, vx_, vy_, energy_, id_).get(exec);
    // [end compact]

    auto const born = secondaries_.view(exec);
    resize(survivors + length(born));
    Kokkos::parallel_for(
        "append", Range(exec, 0, length(born)),
        KOKKOS_CLASS_LAMBDA(std::int64_t k) { store(survivors + k, born(k)); });
  }

  [[nodiscard]] std::vector<Particle> particles(Exec const& exec) const {
    Kokkos::View<Particle*> const packed("particles", size_);
    Kokkos::parallel_for(
        "pack", Range(exec, 0, size_),
        KOKKOS_CLASS_LAMBDA(std::int64_t i) { packed(i) = load(i); });
    return to_vector(packed);
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION Particle load(std::int64_t i) const {
    return {x_(i), y_(i), vx_(i), vy_(i), energy_(i), id_(i)};
  }

  KOKKOS_FUNCTION void store(std::int64_t i, Particle const& p) const {
    x_(i) = p.x;
    y_(i) = p.y;
    vx_(i) = p.vx;
    vy_(i) = p.vy;
    energy_(i) = p.energy;
    id_(i) = p.id;
  }

  void resize(std::int64_t size) {
    size_ = size;
    if (size <= length(id_)) return;
    for (auto* array : {&x_, &y_, &vx_, &vy_, &energy_}) Kokkos::resize(*array, 2 * size);
    Kokkos::resize(id_, 2 * size);
  }

  std::int64_t size_ = 0;
  Kokkos::View<int*> x_{"x", 0}, y_{"y", 0}, vx_{"vx", 0}, vy_{"vy", 0}, energy_{"energy", 0};
  Kokkos::View<std::uint64_t*> id_{"id", 0};
  Secondaries secondaries_;
  Bellows::Selection<> alive_;
};

namespace {

std::vector<Particle> serial_reference(std::int64_t primaries, std::int64_t steps) {
  std::vector<Particle> particles(primaries);
  for (std::int64_t i = 0; i < primaries; ++i) particles[i] = Particle::primary(i);
  for (std::int64_t step = 0; step < steps; ++step) {
    std::vector<Particle> next;
    for (auto particle : particles) {
      auto const secondary = particle.advance();
      if (secondary.energy > 0) next.push_back(secondary);
      if (particle.energy > 0) next.push_back(particle);
    }
    particles = std::move(next);
  }
  std::sort(particles.begin(), particles.end());
  return particles;
}

std::int64_t count_allocations(std::function<void()> const& work) {
  static std::atomic<std::int64_t> count;
  count = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback(
      [](Kokkos::Profiling::SpaceHandle, char const*, void const*, std::uint64_t bytes) {
        if (bytes > 0) ++count;  // On CUDA, Kokkos reports an empty one for each launch of teams.
      });
  work();
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  return count;
}

void solve(std::int64_t primaries, std::int64_t steps) {
  Exec const exec;
  Shower shower(exec);
  auto const simulate = [&] {
    shower.start(exec, primaries);
    for (std::int64_t step = 0; step < steps; ++step) shower.step(exec);
  };
  auto const cold = count_allocations(simulate);
  auto const warm = count_allocations(simulate);

  auto particles = shower.particles(exec);
  std::sort(particles.begin(), particles.end());
  check(particles == serial_reference(primaries, steps), "a serial run ends with these particles");
  check(cold > 0 && warm == 0, join("only the first run allocates (", cold, ", then ", warm, ')'));
  print("particles: ", particles.size(), "\nallocations_cold: ", cold,
        "\nallocations_warm: ", warm);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t primaries = 20'000;
  std::int64_t steps = 30;
  CommandLine command_line(
      "Follows a shower of particles twice, and checks that the second run allocates nothing.");
  command_line.integer("--size N", primaries, "number of primary particles", 1)
      .integer("--steps S", steps, "number of time steps", 0);
  return run(argc, argv, command_line, [&] { solve(primaries, steps); });
}
