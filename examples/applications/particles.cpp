// A particle shower: a class with containers as members. In each step one kernel moves the
// particles, appends their secondaries and fills two lists, a tally and a sum. Then the particles
// that stopped are erased. Once warm, none of this allocates.

#include <Bellows.hpp>
#include <atomic>
#include <tuple>

#include "Example.hpp"

using namespace Examples;

constexpr int num_layers = 32;
constexpr int detector_x = 20;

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

  // Moves, which leaves one unit of energy in the material. Returns the secondary that splits off,
  // or a particle without energy.
  KOKKOS_FUNCTION Particle advance() {
    x += vx;
    y += vy;
    --energy;
    if (energy < 2 || random_below(8, id + energy) != 0) return {};
    Particle const secondary{x, y, -vy, vx, energy / 2, random_bits(id + energy)};
    energy -= secondary.energy;
    return secondary;
  }

  // The layer of material that the particle is in. The first and the last have no outer face.
  [[nodiscard]] KOKKOS_FUNCTION int layer() const {
    return x < 0 ? 0 : x < num_layers ? x : num_layers - 1;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool enters_detector() const { return x == detector_x && vx > 0; }

  [[nodiscard]] auto fields() const { return std::tie(id, x, y, vx, vy, energy); }
  bool operator<(Particle const& other) const { return fields() < other.fields(); }
  bool operator==(Particle const& other) const { return fields() == other.fields(); }
};

using Particles = Bellows::AppendVector<Particle>;
using Ids = Bellows::AppendVector<std::uint64_t>;
using Dose = Bellows::Accumulator<std::int64_t>;

// What a run ends with, on the host.
struct Outcome {
  std::vector<Particle> particles;     // still in flight
  std::vector<Particle> hits;          // as they entered the detector
  std::vector<std::uint64_t> stopped;  // their ids
  std::vector<std::int64_t> dose;      // the energy left in each layer
  std::int64_t energy = 0;             // still in flight
};

// The members that launch kernels are public because nvcc requires it.
class Shower {
 public:
  explicit Shower(Exec const& exec)
      : particles_(exec, "particles"),
        hits_(exec, "hits"),
        stopped_(exec, "stopped"),
        dose_(exec, "dose", num_layers) {}

  void start(Exec const& exec, std::int64_t primaries) {
    hits_.clear(exec);
    stopped_.clear(exec);
    dose_.clear(exec);
    particles_.resize(exec, primaries);
    auto const all = particles_.view(exec);
    Kokkos::parallel_reduce(
        "start", Range(exec, 0, primaries),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & energy) {
          all(i) = Particle::primary(i);
          energy += all(i).energy;
        },
        energy_);
  }

  void step(Exec const& exec) {
    // clang-format off
    // [begin move]
    using Bellows::into;
    auto const before = particles_.view(exec);
    Bellows::parallel_emit("move", Range(exec, 0, length(before)),
        into(particles_), into(hits_), into(stopped_), into(dose_),
        into(Kokkos::Sum<std::int64_t>(energy_)),
        KOKKOS_LAMBDA(std::int64_t i, Particles::emitter_type& spawn, Particles::emitter_type& hit,
                      Ids::emitter_type& stop, Dose::emitter_type& deposit, std::int64_t& energy) {
          Particle& particle = before(i);  // Changes to it are kept, though the vector may grow.
          Particle const secondary = particle.advance();
          if (secondary.energy > 0) spawn(secondary);
          if (particle.enters_detector()) hit(particle);
          if (particle.energy == 0) stop(particle.id);
          deposit(particle.layer(), 1);
          energy += particle.energy + secondary.energy;
        });
    // [end move]
    // [begin erase]
    Bellows::erase_if(exec, particles_, KOKKOS_LAMBDA(Particle const& p) { return p.energy == 0; });
    // [end erase]
    // clang-format on
  }

  [[nodiscard]] Outcome outcome(Exec const& exec) const {
    return {to_vector(particles_.view(exec)), to_vector(hits_.view(exec)),
            to_vector(stopped_.view(exec)), to_vector(dose_.values(exec)), energy_};
  }

 private:
  Particles particles_;
  Particles hits_;
  Ids stopped_;
  Dose dose_;
  std::int64_t energy_ = 0;
};

namespace {

Outcome serial_reference(std::int64_t primaries, std::int64_t steps) {
  Outcome result;
  result.dose.resize(num_layers);
  for (std::int64_t i = 0; i < primaries; ++i) result.particles.push_back(Particle::primary(i));
  for (std::int64_t step = 0; step < steps; ++step) {
    std::vector<Particle> next;
    for (auto particle : result.particles) {
      auto const secondary = particle.advance();
      if (secondary.energy > 0) next.push_back(secondary);
      if (particle.energy > 0) next.push_back(particle);
      if (particle.enters_detector()) result.hits.push_back(particle);
      if (particle.energy == 0) result.stopped.push_back(particle.id);
      ++result.dose[particle.layer()];
    }
    result.particles = std::move(next);
  }
  for (auto const& particle : result.particles) result.energy += particle.energy;
  return result;
}

void check_outcome(Outcome const& found, Outcome const& serial) {
  check(ascending(found.particles) == ascending(serial.particles),
        "a serial run ends with these particles");
  check(ascending(found.hits) == ascending(serial.hits), "a serial run has these hits");
  check(ascending(found.stopped) == ascending(serial.stopped), "a serial run stops the same ones");
  check(found.dose == serial.dose, "a serial run leaves this dose in each layer");
  check(found.energy == serial.energy, "a serial run ends with this energy in flight");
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
  auto const expected = serial_reference(primaries, steps);
  auto const cold = count_allocations(simulate);
  check_outcome(shower.outcome(exec), expected);  // The containers grew during this run.
  auto const warm = count_allocations(simulate);
  auto const outcome = shower.outcome(exec);
  check_outcome(outcome, expected);
  check(cold > 0 && warm == 0, join("only the first run allocates (", cold, ", then ", warm, ')'));

  print("particles: ", outcome.particles.size(), "\nallocations_cold: ", cold,
        "\nallocations_warm: ", warm);
  print("hits: ", outcome.hits.size(), "\nstopped: ", outcome.stopped.size(),
        "\nenergy_in_flight: ", outcome.energy);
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
