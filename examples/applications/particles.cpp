// A particle shower: a class with an array for each property of its particles. In each step one
// plain Kokkos kernel moves the particles, adds their secondaries to those arrays and fills two
// lists, a tally and a sum. Then the particles that stopped are taken out. Once warm, none of this
// allocates.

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

using Pairs = Kokkos::View<int* [2]>;
using Energies = Kokkos::View<int*>;
using Ids = Kokkos::View<std::uint64_t*>;

// The arrays as kernels see them. A GrowingView also converts from a plain View, so this serves the
// kernels that add particles and those that do not.
struct Properties {
  Bellows::GrowingView<Pairs> position;
  Bellows::GrowingView<Pairs> velocity;
  Bellows::GrowingView<Energies> energy;
  Bellows::GrowingView<Ids> id;

  [[nodiscard]] KOKKOS_FUNCTION Particle load(std::int64_t i) const {
    return {position(i, 0), position(i, 1), velocity(i, 0), velocity(i, 1), energy(i), id(i)};
  }

  KOKKOS_FUNCTION void store(std::int64_t i, Particle const& particle) const {
    position(i, 0) = particle.x;
    position(i, 1) = particle.y;
    velocity(i, 0) = particle.vx;
    velocity(i, 1) = particle.vy;
    energy(i) = particle.energy;
    id(i) = particle.id;
  }
};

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
  Shower(Exec const& exec, std::int64_t primaries)
      : primaries_(primaries),
        position_("position", primaries),
        velocity_("velocity", primaries),
        energy_("energy", primaries),
        id_("id", primaries),
        hits_(exec, "hits"),
        stopped_(exec, "stopped"),
        dose_(exec, "dose", num_layers) {}

  void start(Exec const& exec) {
    hits_.clear(exec);
    stopped_.clear(exec);
    dose_.clear(exec);
    size_ = primaries_;
    Properties const all{position_, velocity_, energy_, id_};
    Kokkos::parallel_reduce(
        "start", Range(exec, 0, size_),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & energy) {
          all.store(i, Particle::primary(i));
          energy += all.energy(i);
        },
        in_flight_);
  }

  void move(Exec const& exec) {
    // [begin move]
    Bellows::GrowingExtent<> const particles(exec, "particles", size_);
    Properties const all{particles.attach(position_), particles.attach(velocity_),
                         particles.attach(energy_), particles.attach(id_)};
    if (Bellows::overflow_is_fixed(exec)) {  // A particle adds at most one to each of these.
      particles.reserve(exec, size_);
      hits_.reserve(exec, hits_.size(exec) + size_);
      stopped_.reserve(exec, stopped_.size(exec) + size_);
    }
    auto const extent = particles.ref();
    auto const hits = hits_.growing_ref(exec);
    auto const stopped = stopped_.growing_ref(exec);
    auto const dose = dose_.ref();
    Kokkos::parallel_reduce(
        "move", Range(exec, 0, size_),
        KOKKOS_LAMBDA(std::int64_t i, std::int64_t & energy) {
          Particle particle = all.load(i);
          Particle const secondary = particle.advance();
          all.store(i, particle);
          if (secondary.energy > 0) all.store(extent.add(), secondary);
          if (particle.enters_detector()) hits.push_back(particle);
          if (particle.energy == 0) stopped.push_back(particle.id);
          dose.combine(particle.layer(), 1);
          energy += particle.energy + secondary.energy;
        },
        in_flight_);
    size_ = particles.finish(exec);
    // [end move]
  }

  void remove_stopped(Exec const& exec) {
    // [begin compact]
    auto const energy = energy_;
    auto const moving = Bellows::select(
        "moving", Range(exec, 0, size_), KOKKOS_LAMBDA(std::int64_t i) { return energy(i) > 0; });
    size_ = moving.compact(exec, position_, velocity_, energy_, id_).get(exec);
    // [end compact]
  }

  // The lists stay open from step to step, until `view` takes their new values in.
  [[nodiscard]] Outcome outcome(Exec const& exec) const {
    Properties const all{position_, velocity_, energy_, id_};
    Kokkos::View<Particle*> const particles("particles", size_);
    Kokkos::parallel_for(
        "collect", Range(exec, 0, size_),
        KOKKOS_LAMBDA(std::int64_t i) { particles(i) = all.load(i); });
    return {to_vector(particles), to_vector(hits_.view(exec)), to_vector(stopped_.view(exec)),
            to_vector(dose_.values(exec)), in_flight_};
  }

 private:
  std::int64_t primaries_;
  std::int64_t size_ = 0;  // The arrays may have further rows.
  Pairs position_;
  Pairs velocity_;
  Energies energy_;
  Ids id_;
  Bellows::AppendVector<Particle> hits_;
  Bellows::AppendVector<std::uint64_t> stopped_;
  Bellows::Accumulator<std::int64_t> dose_;
  std::int64_t in_flight_ = 0;  // energy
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
  Shower shower(exec, primaries);
  auto const simulate = [&] {
    shower.start(exec);
    for (std::int64_t step = 0; step < steps; ++step) {
      shower.move(exec);
      shower.remove_stopped(exec);
    }
  };
  auto const expected = serial_reference(primaries, steps);
  auto const cold = count_allocations(simulate);
  check_outcome(shower.outcome(exec), expected);  // The arrays grew during this run.
  auto const warm = count_allocations(simulate);
  auto const outcome = shower.outcome(exec);
  check_outcome(outcome, expected);
  check((cold > 0 || steps == 0) && warm == 0,
        join("only the first run allocates (", cold, ", then ", warm, ')'));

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
