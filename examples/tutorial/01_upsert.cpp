// Arrays of positions and values start empty. Each thread updates the value if its position is
// present and inserts it if not, atomically.

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_FixedOverflow.hpp>
#include <Bellows_LockArray.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <utility>

#include "Comparison.hpp"

using namespace Examples;

using Integers = Kokkos::View<std::int64_t*>;
using Map = Bellows::AccumulateMap<std::int64_t, std::int64_t>;
using KokkosMap = Kokkos::UnorderedMap<std::int64_t, std::int64_t>;

struct Arrays {
  Integers positions;
  Integers values;
};

namespace {

// The positions are multiples of this, so far apart that no array could be indexed by them.
constexpr std::int64_t spacing = 1'000'003;

KOKKOS_FUNCTION std::int64_t most_positions(std::int64_t num_updates) {
  return num_updates / 16 + 1;
}

Arrays random_updates(Exec const& exec, std::int64_t n) {
  Arrays updates{Integers("positions", n), Integers("values", n)};
  Kokkos::parallel_for(
      "make updates", Range(exec, 0, n), KOKKOS_LAMBDA(std::int64_t i) {
        updates.positions(i) = spacing * random_below(most_positions(n), 2 * i);
        updates.values(i) = 1 + random_below(100, 2 * i + 1);
      });
  return updates;
}

// A plain Kokkos kernel, which runs once however far the map has to grow.
Arrays sum_with_growing_ref(Exec const& exec, Arrays const& updates) {
  Range const all(exec, 0, length(updates.values));
  Map const map(exec, "sums");
  if (Bellows::overflow_is_fixed(exec)) map.reserve(exec, most_positions(length(updates.values)));
  auto const growing = map.growing_ref(exec);
  Kokkos::parallel_for(
      "add", all,
      KOKKOS_LAMBDA(std::int64_t i) { growing.upsert(updates.positions(i), updates.values(i)); });
  auto const sums = map.extract(exec);  // waits, and takes the new keys in
  return {sums.keys, sums.values};
}

// Faster: when Bellows launches the kernel, it can combine updates on chip and enlarge the table
// between items. Each item still runs exactly once, and a fixed overflow needs no `reserve`.
Arrays sum_with_emit(Exec const& exec, Arrays const& updates, Map& map) {
  Range const all(exec, 0, length(updates.values));
  map = Map(exec, "sums");
  Bellows::parallel_emit(
      "add", all, map, KOKKOS_LAMBDA(std::int64_t i, Map::emitter_type & emit) {
        emit(updates.positions(i), updates.values(i));
      });
  auto const sums = map.extract(exec);
  return {sums.keys, sums.values};
}

Arrays extract(Exec const& exec, KokkosMap const& map) {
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
  return sums;
}

Arrays sum_by_rerunning(Exec const& exec, Arrays const& updates) {
  Range const all(exec, 0, length(updates.values));
  Kokkos::UnorderedMap<std::int64_t, std::int64_t> map;
  std::uint32_t guess = 1 << 16;
  do {  // After a failed insertion everything starts again, or values would be added twice.
    map = decltype(map)(guess);
    guess *= 4;
    Kokkos::View<bool> const full("full");
    Kokkos::parallel_for(
        "add", all, KOKKOS_LAMBDA(std::int64_t i) {
          if (full()) return;  // A failing insertion is slow.
          auto const slot = map.insert(updates.positions(i), 0);
          if (slot.failed()) full() = true;
          if (!slot.failed()) Kokkos::atomic_add(&map.value_at(slot.index()), updates.values(i));
        });
    exec.fence();
  } while (map.failed_insert());
  return extract(exec, map);
}

Arrays sum_with_known_size(Exec const& exec, Arrays const& updates, std::uint32_t size) {
  // Threads that race for a key each hold a place for a while, so several need room to spare.
  auto const threads = static_cast<std::uint32_t>(exec.concurrency());
  KokkosMap const map(threads > 1 ? 2 * (size + threads) : size);
  Kokkos::parallel_for(
      "add", Range(exec, 0, length(updates.values)), KOKKOS_LAMBDA(std::int64_t i) {
        auto const slot = map.insert(updates.positions(i), 0);
        if (!slot.failed()) Kokkos::atomic_add(&map.value_at(slot.index()), updates.values(i));
      });
  exec.fence();
  return extract(exec, map);
}

// An update that spans two arrays needs a lock. For each extracted position, this finds the first
// of its largest updates.
Integers largest_updates(Exec const& exec, Arrays const& updates, Map const& map) {
  auto const size = map.size(exec);
  auto const positions = map.ref();
  Integers const largest("largest", size);
  Integers const source("source", size);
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
  return source;
}

// Of one position, which is absent if it has no largest update.
struct Expected {
  std::int64_t sum = 0;
  std::int64_t largest_update = -1;

  [[nodiscard]] bool is_present() const { return largest_update >= 0; }
};
using Reference = std::vector<Expected>;

Reference serial_reference(Arrays const& updates) {
  auto const positions = to_host(updates.positions);
  auto const values = to_host(updates.values);
  Reference reference(most_positions(length(values)));
  for (std::int64_t i = 0; i < length(values); ++i) {
    auto& [sum, largest] = reference[positions(i) / spacing];
    sum += values(i);
    if (largest < 0 || values(i) > values(largest)) largest = i;
  }
  return reference;
}

std::int64_t count_present(Reference const& reference) {
  return std::count_if(reference.begin(), reference.end(), std::mem_fn(&Expected::is_present));
}

void check_against(Reference unseen, std::int64_t Expected::*field, Arrays const& result) {
  auto const positions = to_host(result.positions);
  auto const values = to_host(result.values);
  for (std::int64_t k = 0; k < length(positions); ++k) {
    auto const entry = std::exchange(unseen.at(positions(k) / spacing), {});
    check(positions(k) % spacing == 0 && entry.is_present() && entry.*field == values(k),
          "each position has its value, once");
  }
  check(count_present(unseen) == 0, "every position is present");
}

void solve(std::int64_t size, Table const& table) {
  Exec const exec;
  auto const updates = random_updates(exec, size);
  auto const reference = serial_reference(updates);
  auto const num_positions = static_cast<std::uint32_t>(count_present(reference));
  print("P1: ", size, " updates of ", num_positions, " positions, on ", Exec::name());

  Map map;
  Arrays sums;
  auto const check_sums = [&] { check_against(reference, &Expected::sum, sums); };
  measure(
      "Bellows::AccumulateMap, growing_ref", [&] { sums = sum_with_growing_ref(exec, updates); },
      check_sums);
  auto const bellows = measure(
      "Bellows::AccumulateMap, parallel_emit", [&] { sums = sum_with_emit(exec, updates, map); },
      check_sums);
  check_against(reference, &Expected::largest_update,
                {sums.positions, largest_updates(exec, updates, map)});

  auto const restarted = measure(
      "UnorderedMap, rerun when full", [&] { sums = sum_by_rerunning(exec, updates); }, check_sums);
  auto const told = measure(
      "UnorderedMap, told the size",
      [&] { sums = sum_with_known_size(exec, updates, num_positions); }, check_sums);
  table.add("1 Sum by key", bellows, restarted);
  table.add("", bellows, told);
}

}  // namespace

int main(int argc, char** argv) {
  std::int64_t size = for_backend(1 << 20, 1 << 26);
  CommandLine command_line("Problem 1: update or insert, from many threads, into empty arrays.");
  command_line.integer("--size N", size, "number of updates", 0);
  Table const table(command_line);
  return run(argc, argv, command_line, [&] { solve(size, table); });
}
