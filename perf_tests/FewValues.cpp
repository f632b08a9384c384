// Item i emits 4i, 4i + 1, ..., with no contract: in any order, in order, and as rows.
#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

#include <cmath>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;
using Rows = Bellows::RaggedArray<int>;

// Each of `n` items emits up to `most` values: any number equally often, or by a power law.
struct Lengths {
  int64_t n;
  int most;
  bool power_law = false;

  KOKKOS_FUNCTION int operator()(int64_t i) const {
    if (!power_law) return static_cast<int>(uniform(i, most + 1));
    double const drawn = 2 * pow(static_cast<double>((hash(i) >> 11) + 1) * 0x1p-53, -0.75);
    return (drawn < most ? static_cast<int>(drawn) : most) - 2;
  }
};

KOKKOS_FUNCTION int value_of(int64_t item, int k) { return static_cast<int>(4 * item + k); }

// The counts, and where a serial loop would put each item's values.
struct Input {
  View<int*> counts;
  View<int64_t*> starts;
  int64_t total = 0;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& place, bool last_pass) const {
    place += counts(i);
    if (last_pass) starts(i + 1) = place;
  }
};

Input make_input(Lengths lengths) {
  View<int*> const counts("counts", lengths.n);
  Kokkos::parallel_for(
      "Bench::make_counts", Range(0, lengths.n),
      KOKKOS_LAMBDA(int64_t i) { counts(i) = lengths(i); });
  Input input{counts, View<int64_t*>("starts", lengths.n + 1)};
  Kokkos::parallel_scan("Bench::make_starts", Range(0, lengths.n), Input(input), input.total);
  return input;
}

struct EmitFew {
  View<int*> counts;

  template <class Emitter>
  KOKKOS_FUNCTION void operator()(int64_t i, Emitter& emit) const {
    int const count = counts(i);
    for (int k = 0; k < count; ++k) emit(value_of(i, k));
  }
};

Result few_result(Cost const& cost, Input const& in, View<int*> const& out) {
  auto const of_value = KOKKOS_LAMBDA(int64_t k) { return hash(out(k)); };
  auto const of_item = KOKKOS_LAMBDA(int64_t i) {
    std::uint64_t sum = 0;
    for (int k = 0; k < in.counts(i); ++k) sum += hash(value_of(i, k));
    return sum;
  };
  check(length(out) == in.total &&
            sum_over(length(out), of_value) == sum_over(length(in.counts), of_item),
        "each value is there once");
  return {cost, length(in.counts), (length(in.counts) + length(out)) * bytes_of<int>};
}

Result ordered_result(Cost const& cost, Input const& in, View<int*> const& out) {
  Result const result = few_result(cost, in, out);
  auto const in_its_place = KOKKOS_LAMBDA(int64_t i) {
    bool right = true;
    for (int k = 0; k < in.counts(i); ++k) right = right && out(in.starts(i) + k) == value_of(i, k);
    return right;
  };
  check(all_of(length(in.counts), in_its_place), "the values are in order");
  return result;
}

Result rows_result(Cost const& cost, Input const& in, View<int64_t*> const& row_map,
                   View<int*> const& out) {
  auto const starts_right = KOKKOS_LAMBDA(int64_t i) { return row_map(i) == in.starts(i); };
  check(length(row_map) == length(in.starts) && all_of(length(row_map), starts_right),
        "each row has its length");
  Result result = ordered_result(cost, in, out);
  result.bytes += length(row_map) * bytes_of<int64_t>;
  return result;
}

template <class Container, class... Options>
Cost emit_few(Input const& in, Container& container, Capacity capacity, Options... options) {
  return measure_filling(container, capacity, [&] {
    Bellows::parallel_emit("Bench::emit_few", Range(0, length(in.counts)), container, options...,
                           EmitFew{in.counts});
  });
}

Result bellows_few(Lengths lengths, Capacity capacity) {
  Input const in = make_input(lengths);
  Vector vector(Exec(), "values");
  Cost const cost = emit_few(in, vector, capacity);
  return few_result(cost, in, vector.view(Exec()));
}

Result bellows_ordered(Lengths lengths, Capacity capacity) {
  Input const in = make_input(lengths);
  Vector vector(Exec(), "values");
  Cost const cost = emit_few(in, vector, capacity, Bellows::in_order);
  return ordered_result(cost, in, vector.view(Exec()));
}

Result bellows_rows(Lengths lengths, Capacity capacity) {
  Input const in = make_input(lengths);
  Rows rows(Exec(), "rows");
  Cost const cost = emit_few(in, rows, capacity);
  return rows_result(cost, in, rows.row_map(), rows.entries());
}

// It is told the size, and has no search to repeat.
template <bool WithRows>
Result scanned_few(Lengths lengths) {
  Input const in = make_input(lengths);
  View<int*> const counts = in.counts;
  View<int64_t*> const row_map("row_map", WithRows ? lengths.n + 1 : 0);
  View<int*> const out("values", in.total);
  auto const few = KOKKOS_LAMBDA(int i, int& place, bool last_pass) {
    int const count = counts(i);
    for (int k = 0; last_pass && k < count; ++k) out(place + k) = value_of(i, k);
    place += count;
    if (WithRows && last_pass) row_map(i + 1) = place;
  };
  int size = 0;
  Cost const cost =
      measure([&] { Kokkos::parallel_scan("Bench::scan_few", Range(0, lengths.n), few, size); });
  return WithRows ? rows_result(cost, in, row_map, first(out, size))
                  : ordered_result(cost, in, first(out, size));
}

Suite const few_values_suite([](Catalogue& all) {
  Named<Lengths> const shapes{{"to_3", {scaled(26), 3}},
                              {"to_15", {scaled(24), 15}},
                              {"to_63", {scaled(22), 63}},
                              {"to_4096", {scaled(16), 4096}},
                              {"power_law", {scaled(22), 10000, true}}};
  for (auto const& [name, lengths] : shapes) {
    std::string const prefix = "few/" + name + "/";
    for (auto const& [suffix, capacity] :
         Named<Capacity>{{"", Capacity::reused}, {"_from_zero", Capacity::from_zero}}) {
      all.add(prefix + "bellows" + suffix, bellows_few, lengths, capacity);
      all.add(prefix + "bellows_in_order" + suffix, bellows_ordered, lengths, capacity);
      all.add(prefix + "bellows_rows" + suffix, bellows_rows, lengths, capacity);
    }
    all.add(prefix + "kokkos", scanned_few<true>, lengths);
  }
  all.add("few/to_3/values_only", scanned_few<false>, shapes.at("to_3"));
});

}  // namespace
}  // namespace Bench
