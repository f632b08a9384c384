// Event-based Monte Carlo transport of one-speed neutrons through a slab. Each generation of the
// worklist takes every neutron to its next collision, which may end it or make secondaries.
//
// Each neutron carries its own random stream, and all arithmetic is in integers. The tallies thus
// have the same bits in any order and on any backend, and a serial run has to match them exactly.

#include <Bellows_Accumulator.hpp>
#include <Bellows_Drain.hpp>
#include <numeric>
#include <utility>

#include "Example.hpp"

using namespace Examples;

// Lengths and cosines are fixed-point numbers. The unit of length is the mean free path.
constexpr int fraction_bits = 20;
constexpr std::int64_t unit = std::int64_t{1} << fraction_bits;

struct Stream {
  std::uint64_t state;

  KOKKOS_FUNCTION std::uint64_t bits() { return random_bits(state++); }
  KOKKOS_FUNCTION std::int64_t below(std::int64_t n) { return random_below(n, state++); }

  // Von Neumann's method needs no logarithm: a falling run that starts at u has an odd length with
  // probability exp(-u).
  KOKKOS_FUNCTION std::int64_t exponential() {
    for (std::int64_t whole = 0;; whole += unit) {
      std::uint64_t const first = bits();
      bool is_odd = true;
      for (std::uint64_t last = first, next = bits(); next < last; last = next, next = bits()) {
        is_odd = !is_odd;
      }
      if (is_odd) return whole + static_cast<std::int64_t>(first >> (64 - fraction_bits));
    }
  }
};

struct Neutron {
  Stream stream;
  std::int64_t depth;

  // To the next collision, in an isotropic direction. Returns the length of the flight.
  KOKKOS_FUNCTION std::int64_t fly() {
    std::int64_t const cosine = stream.below(2 * unit + 1) - unit;
    std::int64_t const flight = stream.exponential();
    depth += flight * cosine / unit;
    return flight;
  }

  // Its stream depends on its ancestry alone, and not on the order in which the neutrons run.
  KOKKOS_FUNCTION Neutron secondary() { return {{stream.bits()}, depth}; }

  [[nodiscard]] KOKKOS_FUNCTION std::int64_t layer() const { return depth / unit; }
};

// Of a hundred collisions, so many capture the neutron, and so many split a nucleus into two or
// three new neutrons. The others scatter it.
struct Slab {
  std::int64_t layers, captures, fissions;

  [[nodiscard]] KOKKOS_FUNCTION bool contains(Neutron const& neutron) const {
    return neutron.depth >= 0 && neutron.layer() < layers;
  }

  // How many neutrons leave the collision.
  KOKKOS_FUNCTION int collide(Neutron& neutron) const {
    std::int64_t const draw = neutron.stream.below(100);
    if (draw < captures) return 0;
    return draw < captures + fissions ? 2 + static_cast<int>(neutron.stream.below(2)) : 1;
  }
};

// Neutrons start in the middle of the slab.
struct Source {
  std::int64_t size, seed;

  [[nodiscard]] KOKKOS_FUNCTION Neutron neutron(Slab const& slab, std::int64_t i) const {
    return {{random_bits((seed << 32) + i)}, slab.layers * unit / 2};
  }
};

struct Tallies {
  std::vector<std::int64_t> collisions;  // in each layer
  std::vector<std::int64_t> escapes;     // the depths beyond the slab, ascending
  std::int64_t secondaries = 0;
  std::int64_t flown = 0;
  std::int64_t generations = 0;  // the most flights from the source to a descendant's end
};

using Bank = Bellows::AppendVector<Neutron>;
using Depths = Bellows::AppendVector<std::int64_t>;
using Tally = Bellows::Accumulator<std::int64_t>;
using Sum = Kokkos::Sum<std::int64_t>;

namespace {

Tallies transport(Exec const& exec, Slab const& slab, Source const& source) {
  using Bellows::into;
  Bank const bank(exec, "bank", source.size);
  Bellows::parallel_emit(
      "source", Range(exec, 0, source.size), bank,
      KOKKOS_LAMBDA(std::int64_t i, Bank::emitter_type & emit) { emit(source.neutron(slab, i)); });

  Tallies tallies;
  Tally const collisions(exec, "collisions", slab.layers);
  Depths const escapes(exec, "escapes");
  // [begin transport]
  tallies.generations = Bellows::parallel_drain(
      "transport", Bellows::worklist(exec, bank), into(collisions), into(escapes),
      into(Sum(tallies.secondaries)), into(Sum(tallies.flown)),
      KOKKOS_LAMBDA(std::int64_t /*generation*/, Neutron neutron, Bank::emitter_type & push,
                    Tally::emitter_type & score, Depths::emitter_type & escape,
                    std::int64_t & secondaries, std::int64_t & flown) {
        flown += neutron.fly();
        if (!slab.contains(neutron)) return escape(neutron.depth);
        score(neutron.layer(), 1);
        int const leaving = slab.collide(neutron);
        if (leaving == 1) return push(neutron);
        for (int k = 0; k < leaving; ++k) push(neutron.secondary());
        secondaries += leaving;
      });
  // [end transport]
  tallies.collisions = to_vector(collisions.values(exec));
  tallies.escapes = ascending(to_vector(escapes.view(exec)));
  return tallies;
}

// Shares only the physics with the run above. It follows one neutron at a time to its end, and
// keeps the secondaries on a stack.
Tallies serial_transport(Slab const& slab, Source const& source) {
  Tallies tallies;
  tallies.collisions.resize(slab.layers);
  std::vector<std::pair<Neutron, std::int64_t>> stack;
  for (std::int64_t i = 0; i < source.size; ++i) {
    stack.emplace_back(source.neutron(slab, i), 0);
    while (!stack.empty()) {
      auto [neutron, flights] = stack.back();
      stack.pop_back();
      int leaving = 1;
      while (leaving == 1) {
        tallies.flown += neutron.fly();
        ++flights;
        if (slab.contains(neutron)) {
          ++tallies.collisions[neutron.layer()];
          leaving = slab.collide(neutron);
        } else {
          tallies.escapes.push_back(neutron.depth);
          leaving = 0;
        }
      }
      for (int k = 0; k < leaving; ++k) stack.emplace_back(neutron.secondary(), flights);
      tallies.secondaries += leaving;
      tallies.generations = std::max(tallies.generations, flights);
    }
  }
  tallies.escapes = ascending(std::move(tallies.escapes));
  return tallies;
}

// A chain reaction is sure to die out if an absorbed neutron gives rise to less than one new one on
// average. Beyond that only the escapes could end it, and the bank may grow until memory runs out.
void require_subcritical(Slab const& slab) {
  std::int64_t const absorptions = slab.captures + slab.fissions;
  if (absorptions > 100) {
    throw UsageError(join("--captures and --fissions add up to ", absorptions, " of 100"));
  }
  if (5 * slab.fissions >= 2 * absorptions) {
    throw UsageError(join("the run might never end: ", slab.fissions, " fissions of 2.5 neutrons ",
                          "make up for all ", absorptions, " that are absorbed; keep --fissions ",
                          "below two thirds of --captures"));
  }
}

void solve(Slab const& slab, Source const& source) {
  require_subcritical(slab);
  auto const tallies = transport(Exec{}, slab, source);
  auto const expected = serial_transport(slab, source);
  check(tallies.collisions == expected.collisions, "a serial run has as many collisions");
  check(tallies.escapes == expected.escapes, "the same neutrons escape in a serial run");
  check(tallies.secondaries == expected.secondaries, "a serial run has as many secondaries");
  check(tallies.flown == expected.flown, "the neutrons of a serial run fly as far");
  check(tallies.generations == expected.generations, "a serial run has as long a chain");
  print("collisions: ",
        std::accumulate(tallies.collisions.begin(), tallies.collisions.end(), std::int64_t{0}),
        "\nsecondaries: ", tallies.secondaries, "\nescaped: ", tallies.escapes.size(),
        "\nflown: ", tallies.flown / unit, "\ngenerations: ", tallies.generations);
}

}  // namespace

int main(int argc, char** argv) {
  Slab slab{20, 30, 15};
  Source source{100'000, 1};
  CommandLine command_line(
      "Follows neutrons and their secondaries from the middle of a slab until none is left.\n"
      "Prints the tallies, which have to equal those of a serial run.");
  command_line.integer("--size N", source.size, "neutrons from the source", 0)
      .integer("--thickness T", slab.layers, "of the slab, in mean free paths", 1, 1'000'000)
      .integer("--captures C", slab.captures, "percent of the collisions that capture", 1, 100)
      .integer("--fissions F", slab.fissions, "percent that make 2 or 3 new neutrons", 0, 100)
      .integer("--seed S", source.seed, "chooses the random streams", 0);
  return run(argc, argv, command_line, [&] { solve(slab, source); });
}
