// Item i emits 4i, 4i + 1, ...: in any order, in order, and as rows.
#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;
using Rows = Bellows::RaggedArray<int>;

// Each of `n` items emits from none to three values. Or else it emits two, but the last emits `n`.
struct Lengths {
  int64_t n;
  bool one_is_long = false;

  KOKKOS_FUNCTION int64_t operator()(int64_t i) const {
    return !one_is_long ? uniform(i, 4) : i + 1 < n ? 2 : n;
  }
};

View<int*> make_counts(Lengths lengths) {
  View<int*> counts("counts", lengths.n);
  Kokkos::parallel_for(
      "Bench::make_counts", Range(0, lengths.n),
      KOKKOS_LAMBDA(int64_t i) { counts(i) = static_cast<int>(lengths(i)); });
  return counts;
}

struct EmitFew {
  View<int*> counts;

  template <class Emitter>
  KOKKOS_FUNCTION void operator()(int64_t i, Emitter& emit) const {
    int const count = counts(i);
    for (int k = 0; k < count; ++k) emit(static_cast<int>(4 * i + k));
  }
};

Result few_result(Cost const& cost, View<int*> const& counts, View<int*> const& out) {
  auto const of_value = KOKKOS_LAMBDA(int64_t k) { return hash(out(k)); };
  auto const of_item = KOKKOS_LAMBDA(int64_t i) {
    std::uint64_t sum = 0;
    for (int k = 0; k < counts(i); ++k) sum += hash(4 * i + k);
    return sum;
  };
  check(sum_over(length(out), of_value) == sum_over(length(counts), of_item),
        "each value is there once");
  return {cost, length(counts), (length(counts) + length(out)) * bytes_of<int>};
}

Result ordered_result(Cost const& cost, View<int*> const& counts, View<int*> const& out) {
  auto const ascends = KOKKOS_LAMBDA(int64_t k) { return k == 0 || out(k - 1) < out(k); };
  check(all_of(length(out), ascends), "the values are in order");
  return few_result(cost, counts, out);
}

Result rows_result(Cost const& cost, View<int*> const& counts, View<int64_t*> const& row_map,
                   View<int*> const& out) {
  auto const has_its_count = KOKKOS_LAMBDA(int64_t i) {
    return row_map(0) == 0 && row_map(i + 1) - row_map(i) == counts(i);
  };
  check(all_of(length(counts), has_its_count), "each row has its length");
  Result result = ordered_result(cost, counts, out);
  result.bytes += length(row_map) * bytes_of<int64_t>;
  return result;
}

template <class Container, class... Terms>
Cost emit_few(View<int*> const& counts, Container& container, Terms const&... terms) {
  return measure_filling(container, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit_few", Range(0, length(counts)),
                           Bellows::into(container, terms...), EmitFew{counts});
  });
}

template <class Contract>
Result bellows_few(Lengths lengths, Contract contract) {
  auto const counts = make_counts(lengths);
  Vector vector(Exec(), "values", 3 * lengths.n);
  Cost const cost = emit_few(counts, vector, contract);
  return few_result(cost, counts, vector.view(Exec()));
}

template <class Contract>
Result bellows_ordered(Lengths lengths, Contract contract) {
  auto const counts = make_counts(lengths);
  Vector vector(Exec(), "values", 3 * lengths.n);
  Cost const cost = emit_few(counts, vector, contract, Bellows::in_order);
  return ordered_result(cost, counts, vector.view(Exec()));
}

template <class Contract>
Result bellows_rows(Lengths lengths, Contract contract) {
  auto const counts = make_counts(lengths);
  Rows rows(Exec(), "rows", 3 * lengths.n);
  Cost const cost = emit_few(counts, rows, contract);
  return rows_result(cost, counts, rows.row_map(), rows.entries());
}

Result scanned_few(Lengths lengths) {
  auto const counts = make_counts(lengths);
  View<int*> const out("values", 3 * lengths.n);
  auto const few = KOKKOS_LAMBDA(int i, int& place, bool last_pass) {
    int const count = counts(i);
    for (int k = 0; last_pass && k < count; ++k) out(place + k) = 4 * i + k;
    place += count;
  };
  int size = 0;
  Cost const cost =
      measure([&] { Kokkos::parallel_scan("Bench::scan_few", Range(0, lengths.n), few, size); });
  return ordered_result(cost, counts, first(out, size));
}

Result scanned_rows(Lengths lengths) {
  auto const counts = make_counts(lengths);
  View<int64_t*> const row_map("row_map", lengths.n + 1);
  View<int*> const out("values", 3 * lengths.n);
  auto const few = KOKKOS_LAMBDA(int i, int& place, bool last_pass) {
    int const count = counts(i);
    for (int k = 0; last_pass && k < count; ++k) out(place + k) = 4 * i + k;
    place += count;
    if (last_pass) row_map(i + 1) = place;
  };
  int size = 0;
  Cost const cost =
      measure([&] { Kokkos::parallel_scan("Bench::scan_rows", Range(0, lengths.n), few, size); });
  return rows_result(cost, counts, row_map, first(out, size));
}

Suite const few_values_suite([](Catalogue& all) {
  using AtMost = Bellows::AtMost<int64_t>;
  using Bellows::Repeatable, Bellows::repeatable;
  Lengths const few{scaled(26)};
  AtMost const three = Bellows::at_most(3);
  all.add("few/ints/bellows", bellows_few<AtMost>, few, three);
  all.add("few/ints/bellows_in_order", bellows_ordered<AtMost>, few, three);
  all.add("few/ints/bellows_in_order_repeatable", bellows_ordered<Repeatable>, few, repeatable);
  all.add("few/ints/kokkos", scanned_few, few);
  all.add("few/rows/bellows", bellows_rows<AtMost>, few, three);
  all.add("few/rows/kokkos", scanned_rows, few);

  Lengths const one_long{scaled(20), true};
  all.add("long_item/ints/bellows", bellows_few<Repeatable>, one_long, repeatable);
  all.add("long_item/ints/kokkos", scanned_few, one_long);
  all.add("long_item/rows/bellows", bellows_rows<Repeatable>, one_long, repeatable);
  all.add("long_item/rows/kokkos", scanned_rows, one_long);
});

}  // namespace
}  // namespace Bench
