// Arrays of positions and values start empty. Each thread updates the value if its position is
// present and inserts it if not, atomically.

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_LockArray.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <unordered_map>

#include "Example.hpp"

using namespace Examples;

using Integers = Kokkos::View<std::int64_t*>;
using Map = Bellows::AccumulateMap<std::int64_t, std::int64_t>;

struct Arrays {
  Integers positions;
  Integers values;
};

namespace {

Arrays random_updates(Exec const& exec, std::int64_t n) {
  Arrays updates{Integers("positions", n), Integers("values", n)};
  Kokkos::parallel_for(
      "make updates", Range(exec, 0, n), KOKKOS_LAMBDA(std::int64_t i) {
        updates.positions(i) = 1'000'003 * random_below(n / 16 + 1, 2 * i);
        updates.values(i) = 1 + random_below(100, 2 * i + 1);
      });
  return updates;
}

// `at_most(1)` says how often an item emits. In return each item runs exactly once, however often
// the map has to grow.
Arrays sum_with_bellows(Exec const& exec, Arrays const& updates, Map& map) {
  Range const all(exec, 0, length(updates.values));
  // [begin bellows]
  map = Map(exec, "sums");
  Bellows::parallel_emit(
      "add", all, map, Bellows::at_most(1),
      KOKKOS_LAMBDA(std::int64_t i, Map::emitter_type & emit) {
        emit(updates.positions(i), updates.values(i));
      });
  auto const sums = map.extract(exec);
  // [end bellows]
  return {sums.keys, sums.values};
}

Arrays sum_with_kokkos(Exec const& exec, Arrays const& updates) {
  Range const all(exec, 0, length(updates.values));
  // [begin kokkos]
  Kokkos::UnorderedMap<std::int64_t, std::int64_t> map;
  std::uint32_t guess = 1 << 16;
  do {  // After a failed insertion everything starts again, or values would be added twice.
    map = decltype(map)(guess);
    guess *= 4;
    Kokkos::parallel_for(
        "add", all, KOKKOS_LAMBDA(std::int64_t i) {
          auto const slot = map.insert(updates.positions(i), 0);
          if (!slot.failed()) Kokkos::atomic_add(&map.value_at(slot.index()), updates.values(i));
        });
    exec.fence();
  } while (map.failed_insert());

  auto const size = map.size();
  Arrays sums{Integers("positions", size), Integers("values", size)};
  Kokkos::parallel_scan(
      "extract", Range(exec, 0, map.capacity()),
      KOKKOS_LAMBDA(std::int64_t slot, std::int64_t & k, bool is_final) {
        if (!map.valid_at(slot)) return;
        if (is_final) sums.positions(k) = map.key_at(slot);
        if (is_final) sums.values(k) = map.value_at(slot);
        ++k;
      });
  // [end kokkos]
  return sums;
}

// An update that spans two arrays needs a lock. For each extracted position, this finds the first
// of its largest updates.
Integers largest_updates(Exec const& exec, Arrays const& updates, Map const& map) {
  auto const size = map.size(exec);
  auto const positions = map.ref();
  Integers const largest("largest", size);
  Integers const source("source", size);
  // [begin lock]
  Bellows::LockArray<> const lock_array(exec, "locks", size);
  auto const locks = lock_array.ref();
  Kokkos::parallel_for(
      "find largest", Range(exec, 0, length(updates.values)), KOKKOS_LAMBDA(std::int64_t i) {
        auto const k = positions.index_of(updates.positions(i));
        auto const value = updates.values(i);
        Bellows::critical_section(locks, k, [&] {
          if (value < largest(k) || (value == largest(k) && i > source(k))) return;
          largest(k) = value;
          source(k) = i;
        });
      });
  // [end lock]
  return source;
}

struct Expected {
  std::int64_t sum = 0;
  std::int64_t largest_update = -1;
};
using Reference = std::unordered_map<std::int64_t, Expected>;

Reference serial_reference(Arrays const& updates) {
  auto const positions = to_host(updates.positions);
  auto const values = to_host(updates.values);
  Reference reference;
  for (std::int64_t i = 0; i < length(values); ++i) {
    auto& [sum, largest] = reference[positions(i)];
    sum += values(i);
    if (largest < 0 || values(i) > values(largest)) largest = i;
  }
  return reference;
}

void check_against(Reference unseen, std::int64_t Expected::*field, Arrays const& result) {
  auto const positions = to_host(result.positions);
  auto const values = to_host(result.values);
  for (std::int64_t k = 0; k < length(positions); ++k) {
    auto const entry = unseen.extract(positions(k));
    check(entry && entry.mapped().*field == values(k), "each position has its value, once");
  }
  check(unseen.empty(), "every position is present");
}

void solve(std::int64_t size) {
  Exec const exec;
  auto const updates = random_updates(exec, size);
  auto const reference = serial_reference(updates);
  print("P1: ", size, " updates of ", reference.size(), " positions, on ", Exec::name());

  Map map;
  Arrays sums;
  print_time("Bellows::AccumulateMap, from empty",
             [&] { sums = sum_with_bellows(exec, updates, map); });
  check_against(reference, &Expected::sum, sums);
  check_against(reference, &Expected::largest_update,
                {sums.positions, largest_updates(exec, updates, map)});

  print_time("Kokkos::UnorderedMap, grown by starting again",
             [&] { sums = sum_with_kokkos(exec, updates); });
  check_against(reference, &Expected::sum, sums);
  print("  Both agree with a serial loop.");
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = 1 << 20;
  CommandLine command_line("Problem 1: update or insert, from many threads, into empty arrays.");
  command_line.integer("--size N", size, "number of updates", 0);
  return run(argc, argv, command_line, [&] { solve(size); });
}
