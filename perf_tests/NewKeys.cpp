// The step of a search: put keys in a set, and list those that were new.
#include "harness/Memory.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Kokkos_UnorderedMap.hpp>

namespace Bench {
namespace {

using std::int64_t;

Result listed_result(Cost const& cost, KeySet const& set, int64_t set_size,
                     View<int64_t*> const& listed) {
  View<bool*> const seen("seen", set.space);
  Kokkos::parallel_for(
      "Bench::mark", Range(0, set.items), KOKKOS_LAMBDA(int64_t i) { seen(set.rank(i)) = true; });
  auto const of_rank = KOKKOS_LAMBDA(int64_t rank) {
    return seen(rank) ? hash(key_of_rank(rank)) : 0;
  };
  check(set_size == count_if(set.space, seen), "the set holds each key once");
  check(sum_over(
            length(listed), KOKKOS_LAMBDA(int64_t k) { return hash(listed(k)); }) ==
            sum_over(set.space, of_rank),
        "the list holds each key once");
  return {cost, set.items, (set.items + 2 * set_size) * bytes_of<int64_t>};
}

Result bellows_new_keys(KeySet set, Capacity capacity) {
  using Set = Bellows::AccumulateMap<int64_t, void>;
  using List = Bellows::AppendVector<int64_t>;
  Exec const exec;
  auto const keys = make_keys(set);
  Set seen(exec, "seen", set.space);
  List fresh(exec, "fresh", set.space);
  auto const visit =
      KOKKOS_LAMBDA(int64_t i, Set::inserter_type & insert, List::emitter_type & emit) {
    int64_t const key = keys(i);
    if (insert(key)) emit(key);
  };
  Cost const cost = measure(
      [&] {
        if (capacity == Capacity::reused) {
          seen.clear(exec);
          fresh.clear(exec);
        }
        Bellows::parallel_emit("Bench::visit", Range(0, set.items), Bellows::insert_into(seen),
                               Bellows::into(fresh), visit);
      },
      [&] {
        if (capacity == Capacity::reused) return;
        seen = Set(exec, "seen");
        fresh = List(exec, "fresh");
      });
  return listed_result(cost, set, seen.size(exec), fresh.view(exec));
}

Result kokkos_new_keys(KeySet set) {
  auto const keys = make_keys(set);
  Kokkos::UnorderedMap<int64_t, void, Exec> seen(2 * set.space);
  View<int64_t*> const fresh("fresh", set.space);
  View<int> const size("size");
  auto const visit = KOKKOS_LAMBDA(int i) {
    int64_t const key = keys(i);
    if (seen.insert(key).success()) fresh(Kokkos::atomic_fetch_add(&size(), 1)) = key;
  };
  int count = 0;
  Cost const cost = measure([&] {
    seen.clear();
    Kokkos::deep_copy(Exec(), size, 0);
    Kokkos::parallel_for("Bench::insert", Range(0, set.items), visit);
    count = read(size);
  });
  return listed_result(cost, set, seen.size(), first(fresh, count));
}

Suite const new_keys_suite([](Catalogue& all) {
  KeySet const set{scaled(27), scaled(24)};
  all.add("new_keys/uniform/bellows", bellows_new_keys, set, Capacity::reused);
  all.add("new_keys/uniform/bellows_from_zero", bellows_new_keys, set, Capacity::from_zero);
  all.add("new_keys/uniform/kokkos", kokkos_new_keys, set);
});

}  // namespace
}  // namespace Bench
