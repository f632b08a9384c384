#include "harness/Memory.hpp"
#include "problems/Particles.hpp"

#include <Bellows_GrowingExtent.hpp>
#include <Bellows_PaddedArray.hpp>

namespace Bench {
namespace {

using Lists = Bellows::PaddedArray<int>;

Result bellows_padded(std::int64_t count, Capacity capacity) {
  Particles const particles(count, liquid);
  Lists lists(Exec(), "neighbors");
  Cost const cost = measure_filling(lists, capacity, [&] {
    Bellows::parallel_emit(
        "Bench::search", Range(0, particles.size()), lists,
        KOKKOS_LAMBDA(std::int64_t i, Lists::emitter_type & emit) {
          particles.for_each_neighbor(static_cast<int>(i), [&](int j) { emit(j); });
        });
  });
  return particles.padded_result(cost, lists.lengths(), lists.view());
}

// What does not fit is only counted, so that the caller can widen the array and search again.
void search_into(Particles const& particles, View<int*> const& lengths, View<int**> const& rows) {
  int const width = rows.extent_int(1);
  Kokkos::parallel_for(
      "Bench::fill", Range(0, particles.size()), KOKKOS_LAMBDA(int i) {
        int found = 0;
        particles.for_each_neighbor(i, [&](int j) {
          if (found < width) rows(i, found) = j;
          ++found;
        });
        lengths(i) = found;
      });
}

int longest_of(View<int*> const& lengths) {
  int longest = 0;
  Kokkos::parallel_reduce(
      "Bench::longest", Range(0, length(lengths)),
      KOKKOS_LAMBDA(int i, int& most) { most = lengths(i) > most ? lengths(i) : most; },
      Kokkos::Max<int>(longest));
  return longest;
}

// It is told the width, and does not even check that the rows fit.
Result presized_padded(std::int64_t count) {
  Particles const particles(count, liquid);
  View<int*> const lengths("lengths", count);
  search_into(particles, lengths, View<int**>("no rows", count, 0));
  int const longest = longest_of(lengths);
  View<int**> const rows("rows", count, longest + longest / 10);
  Cost const cost = measure([&] { search_into(particles, lengths, rows); });
  return particles.padded_result(cost, lengths, rows);
}

// ---- The application's own table

using Search = void (*)(Particles const&, View<int*> const&, View<int**>&);

void search_and_reach(Particles const& particles, View<int*> const& lengths, View<int**>& rows) {
  Bellows::GrowingExtent<> const extent(Exec(), "width", rows.extent_int(1));
  auto const table = extent.attach(Bellows::along<1>(rows));
  auto const width = extent.ref();
  Kokkos::parallel_for(
      "Bench::fill", Range(0, particles.size()), KOKKOS_LAMBDA(int i) {
        int found = 0;
        particles.for_each_neighbor(i, [&](int j) {
          width.reach(found + 1);
          table(i, found++) = j;
        });
        lengths(i) = found;
      });
  extent.finish(Exec());
}

void search_and_retry(Particles const& particles, View<int*> const& lengths, View<int**>& rows) {
  search_into(particles, lengths, rows);
  int const longest = longest_of(lengths);
  if (longest <= rows.extent_int(1)) return;
  rows = {};
  rows = View<int**>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "rows"), particles.size(),
                     longest + longest / 10);
  search_into(particles, lengths, rows);
}

// A `guess` of the width is made anew for each run. Without one, the table keeps its width.
Result own_table(Search search, std::int64_t count, int guess) {
  Particles const particles(count, liquid);
  View<int*> const lengths("lengths", count);
  View<int**> rows("rows", count, 0);
  Cost const cost = measure([&] { search(particles, lengths, rows); },
                            [&] {
                              if (guess > 0) rows = View<int**>("rows", count, guess);
                            });
  return particles.padded_result(cost, lengths, rows);
}

Suite const padded_suite([](Catalogue& all) {
  for (auto const& [input, count] : neighbor_counts()) {
    all.add("padded/" + input + "/bellows", bellows_padded, count, Capacity::reused);
    all.add("padded/" + input + "/presized", presized_padded, count);
  }
  std::int64_t const count = neighbor_counts().at("neighbors");
  all.add("padded/neighbors/bellows_from_zero", bellows_padded, count, Capacity::from_zero);
  all.add("padded/neighbors/bellows_reach", own_table, search_and_reach, count, 0);
  all.add("widen/from_55/bellows", own_table, search_and_reach, count, 55);
  all.add("widen/from_55/kokkos", own_table, search_and_retry, count, 55);
});

}  // namespace
}  // namespace Bench
