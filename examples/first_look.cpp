// A first look at each call: the reference's examples, with a check of what they claim.

#include <Bellows.hpp>
#include <utility>

#include "Example.hpp"

using namespace Examples;

using Ints = Kokkos::View<int*>;
using Vector = Bellows::AppendVector<int>;

namespace {

template <class View>
void check_holds(View const& view, std::vector<typename View::non_const_value_type> const& values,
                 std::string_view name) {
  check(to_vector(view) == values, join(name, " holds what the reference says"));
}

// clang-format off

void selection(Exec const& exec, Range const& all, Ints const& x) {
  // [begin copy_if]
  auto kept = Bellows::copy_if(exec, x, KOKKOS_LAMBDA(int v) { return v > 1; });  // 2, 3
  auto where = Bellows::argwhere(exec, x);               // where x is not zero: 0, 2, 3
  auto offsets = Bellows::offsets_from_counts(exec, x);  // 0, 2, 2, 5, 6
  // [end copy_if]
  check_holds(kept, {2, 3}, "copy_if's result");
  check_holds(where, {0, 2, 3}, "argwhere's result");
  check_holds(offsets, {0, 2, 2, 5, 6}, "offsets_from_counts's result");

  auto const y = to_device<int>("y", {10, 11, 12, 13});
  // [begin select]
  auto odd = Bellows::select("odd", all, KOKKOS_LAMBDA(std::int64_t i) { return x(i) % 2 == 1; });
  auto items = odd.indices(exec);           // 2, 3
  auto n = odd.compact(exec, y).get(exec);  // 2, and y now starts with its elements 2 and 3
  // [end select]
  check_holds(items, {2, 3}, "the selection");
  check(n == 2 && to_vector(y)[0] == 12 && to_vector(y)[1] == 13, "compact keeps two elements");
}

void scan(Range const& all, Ints const& x) {
  Ints const y("y", 4);
  // [begin scan]
  int total = 0;
  Bellows::parallel_scan("sums", all, KOKKOS_LAMBDA(std::int64_t i, int& sum, bool is_final) {
    if (is_final) y(i) = sum;
    sum += x(i);
  }, total);  // y is 0, 2, 2, 5, and total is 6
  // [end scan]
  check_holds(y, {0, 2, 2, 5}, "the scan's output");
  check(total == 6, "the scan's total is 6");
}

void emitting(Exec const& exec, Range const& all, Ints const& x) {
  // [begin emit]
  Vector copies(exec, "copies");
  int total = 0;
  Bellows::parallel_emit("repeat", all,
      Bellows::into(copies), Bellows::into(Kokkos::Sum<int>(total)),
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type& emit, int& sum) {
        for (int k = 0; k < x(i); ++k) emit(static_cast<int>(i));
        sum += x(i);
      });
  auto values = copies.view(exec);  // 0, 0, 2, 2, 2, 3 in any order, and total is 6
  // [end emit]
  check(ascending(to_vector(values)) == std::vector<int>{0, 0, 2, 2, 2, 3} && total == 6,
        "each index is emitted as often as x says");
}

void shapes(Range const& all, Ints const& x) {
  // [begin segments]
  auto pairs = Bellows::segments(all, KOKKOS_LAMBDA(std::int64_t i) { return x(i); });
  std::int64_t total = 0;  // over (0,0), (0,1), (2,0), (2,1), (2,2) and (3,0), which gives 13
  Bellows::parallel_reduce("sum", pairs,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t j, std::int64_t& sum) { sum += i + j; }, total);
  // [end segments]
  check(total == 13, "segments has the six pairs");
}

void loop_on_device(Exec const& exec, Ints const& x) {
  Vector current(exec, "current", 16);
  Vector next(exec, "next", 16);
  current.resize(exec, 1, 2);
  // [begin device_range]
  for (int step = 0; step < 2; ++step, std::swap(current, next)) {
    auto values = current.ref();
    auto pairs = Bellows::segments(current.range(exec),
        KOKKOS_LAMBDA(std::int64_t i) { return x(values(i)); });
    next.clear(exec);
    Bellows::parallel_emit("expand", pairs, next, Bellows::within_capacity,
        KOKKOS_LAMBDA(std::int64_t /*i*/, std::int64_t j, Vector::emitter_type& emit) {
          emit(static_cast<int>(j));
        });
  }  // From 2, the first step makes 0, 1, 2, and the second 0, 1, 0, 1, 2.
  // [end device_range]
  check(ascending(to_vector(current.view(exec))) == std::vector<int>{0, 0, 1, 1, 2},
        "each step replaces v by the numbers below x(v)");
}

void draining(Exec const& exec) {
  // [begin drain]
  Vector sizes(exec, "sizes");
  sizes.resize(exec, 1, 5);
  int ones = 0;
  auto generations = Bellows::parallel_drain("halve", Bellows::worklist(exec, sizes),
      Bellows::into(Kokkos::Sum<int>(ones)),
      KOKKOS_LAMBDA(std::int64_t /*generation*/, int n, Vector::emitter_type& push, int& sum) {
        if (n == 1) {
          ++sum;
        } else {
          push(n / 2);
          push(n - n / 2);
        }
      });  // It runs 5; then 2, 3; then 1, 1, 1, 2; then 1, 1. So generations is 4, and ones is 5.
  // [end drain]
  check(generations == 4 && ones == 5 && sizes.size(exec) == 0, "5 is halved into five ones");
}

void draining_segments(Exec const& exec) {
  Vector sizes(exec, "sizes");
  // [begin drain_segments]
  sizes.resize(exec, 1, 3);
  auto work = Bellows::worklist(exec, sizes, 2);  // for two generations at most
  auto pairs = Bellows::segments(work, KOKKOS_LAMBDA(int n) { return n; });
  Bellows::parallel_drain("count up", pairs,
      KOKKOS_LAMBDA(std::int64_t, int /*n*/, std::int64_t j, Vector::emitter_type& push) {
        push(static_cast<int>(j));
      });                        // It runs 3, and then 0, 1, 2.
  auto left = sizes.view(exec);  // 0, 0, 1 in any order
  // [end drain_segments]
  check(ascending(to_vector(left)) == std::vector<int>{0, 0, 1}, "the third generation is left");
}

void growing_arrays(Exec const& exec, Range const& all, Ints const& x) {
  // [begin extent]
  Kokkos::View<int*> owner("owner", 0);
  Kokkos::View<double**> data("data", 3, 0);           // Its second index is the one that grows.
  Bellows::GrowingExtent<> copies(exec, "copies", 0);  // No index is in use yet.
  auto growing_owner = copies.attach(owner);
  auto growing_data = copies.attach(Bellows::along<1>(data));
  auto extent = copies.ref();
  Kokkos::parallel_for("repeat", all, KOKKOS_LAMBDA(std::int64_t i) {
    std::int64_t const first = extent.add(x(i));
    for (std::int64_t k = first; k < first + x(i); ++k) {
      growing_owner(k) = static_cast<int>(i);
      growing_data(2, k) = 0.5 * x(i);
    }
  });
  auto size = copies.finish(exec);  // 6, and `owner` starts with 0, 0, 2, 2, 2, 3 in some order
  // [end extent]
  check(size == 6 && length(owner) >= 6 && length(data, 1) >= 6, "both arrays have six indices");
  auto owners = to_vector(owner);
  owners.resize(size);
  check(ascending(owners) == std::vector<int>{0, 0, 2, 2, 2, 3}, "each index is repeated");
  auto const counts = to_vector(x);
  auto const host = to_host(data);
  for (int k = 0; k < 6; ++k) {
    check(host(0, k) == 0 && host(2, k) == 0.5 * counts[owners[k]], "the arrays grow together");
  }
}

void growing_width(Exec const& exec, Range const& all, Ints const& x) {
  // [begin reach]
  Kokkos::View<int**> table("table", 4, 1);
  Bellows::GrowingExtent<> columns(exec, "columns", 0);
  auto growing_table = columns.attach(Bellows::along<1>(table));
  auto extent = columns.ref();
  Kokkos::parallel_for("count up", all, KOKKOS_LAMBDA(std::int64_t i) {
    for (int k = 0; k < x(i); ++k) {
      extent.reach(k + 1);
      growing_table(i, k) = k;
    }
  });
  auto width = columns.finish(exec);  // 3, and row 2 of `table` starts with 0, 1, 2
  // [end reach]
  auto const host = to_host(table);
  check(width == 3 && host(2, 0) == 0 && host(2, 1) == 1 && host(2, 2) == 2,
        "the table is as wide as its longest row");
}

void growing_with_aliases(Exec const& exec, Range const& all, Ints const& x) {
  Ints y("y", 1);
  Ints alias = y;
  Bellows::GrowingExtent<> const copies(exec, "copies", 0);
  auto const growing_y = copies.attach(y);
  auto const extent = copies.ref();
  Kokkos::parallel_for("copy", all,
      KOKKOS_LAMBDA(std::int64_t i) { growing_y(extent.add()) = x(i); });
  // [begin grow]
  copies.finish(exec, [&](std::int64_t size) {
    Kokkos::resize(y, size);  // `y` is attached, and `alias` is a copy of it.
    alias = y;
  });
  // [end grow]
  check(ascending(to_vector(alias)) == std::vector<int>{0, 1, 2, 3}, "the alias has the new rows");
}

void growing_refs(Exec const& exec, Range const& all, Ints const& x) {
  // [begin growing_ref]
  Vector vector(exec, "vector");
  auto growing = vector.growing_ref(exec);
  Kokkos::parallel_for("push", all, KOKKOS_LAMBDA(std::int64_t i) { growing.push_back(x(i)); });
  auto values = vector.view(exec);  // 2, 0, 3, 1 in any order
  // [end growing_ref]
  check(ascending(to_vector(values)) == std::vector<int>{0, 1, 2, 3}, "the vector has all of x");
}

void containers(Exec const& exec, Range const& all, Ints const& x) {
  // [begin ref]
  Vector vector(exec, "vector");
  vector.reserve(exec, 4);
  auto ref = vector.ref();
  Kokkos::parallel_for("push", all, KOKKOS_LAMBDA(std::int64_t i) {
    if (!ref.try_push(x(i))) Kokkos::abort("the vector is full");
  });
  // [end ref]
  // [begin vector]
  Bellows::erase_if(exec, vector, KOKKOS_LAMBDA(int v) { return v < 2; });  // leaves 2 and 3
  vector.resize(exec, 3, 7);
  auto values = vector.view(exec);  // 2 and 3, and then 7
  // [end vector]
  check(ascending(to_vector(values)) == std::vector<int>{2, 3, 7}, "the vector holds 2, 3 and 7");
}

void rows(Exec const& exec, Range const& all, Ints const& x) {
  // [begin ragged]
  using Rows = Bellows::RaggedArray<int>;
  Rows rows(exec, "rows");
  Bellows::parallel_emit("count up", all, rows,
      KOKKOS_LAMBDA(std::int64_t i, Rows::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);
      });
  auto row_map = rows.row_map();  // 0, 2, 2, 5, 6
  auto entries = rows.entries();  // 0, 1, 0, 1, 2, 0
  // [end ragged]
  check_holds(row_map, {0, 2, 2, 5, 6}, "the row map");
  check_holds(entries, {0, 1, 0, 1, 2, 0}, "the ragged array");

  // [begin group_by]
  auto groups = Bellows::group_by<int>("by parity", all, 2,
      KOKKOS_LAMBDA(std::int64_t i) { return x(i) % 2; });  // Row 0 is 0, 1, and row 1 is 2, 3.
  // [end group_by]
  check_holds(groups.row_map(), {0, 2, 4}, "the groups' row map");
  check_holds(groups.entries(), {0, 1, 2, 3}, "each group");
}

void padded_rows(Exec const& exec, Range const& all, Ints const& x) {
  // [begin padded]
  using Rows = Bellows::PaddedArray<int>;
  Rows rows(exec, "rows");
  Bellows::parallel_emit("count up", all, rows,
      KOKKOS_LAMBDA(std::int64_t i, Rows::emitter_type& emit) {
        for (int k = 0; k < x(i); ++k) emit(k);
      });
  auto lengths = rows.lengths();  // 2, 0, 3, 1
  auto values = rows.view();      // 4 by 3, and its row 2 is 0, 1, 2
  // [end padded]
  check_holds(lengths, {2, 0, 3, 1}, "the lengths' View");
  auto const host = to_host(values);
  check(length(host) == 4 && length(host, 1) == 3 && host(2, 0) == 0 && host(2, 1) == 1 &&
        host(2, 2) == 2, "the padded array holds what the reference says");
}

void map(Exec const& exec, Range const& all, Ints const& x) {
  // [begin map]
  using Map = Bellows::AccumulateMap<int, int>;
  Map sums(exec, "sums by parity");
  Bellows::parallel_emit("add", all, sums,
      KOKKOS_LAMBDA(std::int64_t i, Map::emitter_type& emit) { emit(x(i) % 2, x(i)); });
  auto [keys, values] = sums.extract(exec, Bellows::sorted);  // keys 0, 1 and values 2, 4
  // [end map]
  check_holds(keys, {0, 1}, "the View of keys");
  check_holds(values, {2, 4}, "the View of values");
}

void locks(Exec const& exec, Range const& all, Ints const& x) {
  Ints const best("best", 2);
  // [begin locks]
  auto locks = Bellows::LockArray<>(exec, "locks", 1).ref();
  Kokkos::parallel_for("largest", all, KOKKOS_LAMBDA(std::int64_t i) {
    Bellows::critical_section(locks, 0, [&] {
      if (x(i) <= best(0)) return;
      best(0) = x(i);  // The value and its index change as one.
      best(1) = static_cast<int>(i);
    });
  });
  // [end locks]
  check_holds(best, {3, 2}, "the pair under the lock");
}

void scratch(Range const& all, Ints const& x, int n) {
  Ints const y("y", 4);
  // [begin scratch]
  Bellows::ScratchPlan plan;
  auto slot = plan.per_thread<int*>(n);  // n need not be known at compile time
  Bellows::parallel_for("powers", all, plan,
      KOKKOS_LAMBDA(std::int64_t i, Bellows::Scratch<>& scratch) {
        auto powers = scratch[slot];  // a View of n elements
        for (int k = 0; k < n; ++k) powers(k) = k == 0 ? x(i) : powers(k - 1) * x(i);
        y(i) = powers(n - 1);
      });
  // [end scratch]
  check_holds(y, {8, 0, 27, 1}, "the View of cubes");
}

void accumulator(Exec const& exec, Range const& all, Ints const& x) {
  // [begin accumulator]
  Bellows::Accumulator<int, Bellows::Op::Max> largest(exec, "largest", 2);  // with two bins
  auto ref = largest.ref();
  Kokkos::parallel_for("by parity", all,
      KOKKOS_LAMBDA(std::int64_t i) { ref.combine(x(i) % 2, x(i)); });
  auto results = largest.values(exec);  // 2, 3
  // [end accumulator]
  check_holds(results, {2, 3}, "the accumulator");
}

void temporary(Exec const& exec, Range const& all, Ints const& x) {
  Ints const y("y", 4);
  {
    // [begin temporary]
    Bellows::Temporary<int*> workspace(exec, "workspace", 4);
    auto w = workspace.view();
    Kokkos::parallel_for("reverse", all, KOKKOS_LAMBDA(std::int64_t i) { w(3 - i) = x(i); });
    Kokkos::deep_copy(exec, y, w);  // No fence is needed before `workspace` goes out of scope.
    // [end temporary]
  }
  check_holds(y, {1, 3, 0, 2}, "the reversed View");
}

// clang-format on

void try_each_call() {
  Exec const exec;
  Range const all(exec, 0, 4);
  auto const x = to_device<int>("x", {2, 0, 3, 1});
  selection(exec, all, x);
  scan(all, x);
  emitting(exec, all, x);
  shapes(all, x);
  loop_on_device(exec, x);
  draining(exec);
  draining_segments(exec);
  growing_arrays(exec, all, x);
  growing_width(exec, all, x);
  growing_with_aliases(exec, all, x);
  growing_refs(exec, all, x);
  containers(exec, all, x);
  rows(exec, all, x);
  padded_rows(exec, all, x);
  map(exec, all, x);
  locks(exec, all, x);
  scratch(all, x, 3);
  accumulator(exec, all, x);
  temporary(exec, all, x);
  print("The reference's examples give what it says.");
}

}  // namespace

int main(int argc, char** argv) {
  CommandLine const command_line("Runs the short examples of the reference, and checks them.");
  return run(argc, argv, command_line, try_each_call);
}
