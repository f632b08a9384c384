// Uses each component once, so that a single run of nvcc or hipcc compiles all their kernels. It is
// never linked or run: one file costs a fraction of what the tests would.
#include <Bellows.hpp>

#include <cstdint>

using Exec = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Exec>;
using Grid = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Member = Teams::member_type;
using Index = std::int64_t;
using Ints = Kokkos::View<int*>;

void use_sums_and_locks(Exec const& exec, Range const& range) {
  Bellows::Temporary<int*> const temporary(exec, "temporary", Bellows::zeroed, 8);
  Bellows::Accumulator<float> const bins(exec, "bins", 8);
  Bellows::LockArray<> const locks(exec, "locks", 8);
  auto const counts = temporary.view();
  auto const sums = bins.ref();
  auto const lock = locks.ref();
  Kokkos::parallel_for(
      "add", range, KOKKOS_LAMBDA(Index i) {
        sums.combine(i % 8, 1.0F);
        Bellows::critical_section(lock, i % 8, [&] { ++counts(i % 8); });
      });
  static_cast<void>(bins.values(exec));
}

void use_scan_and_exact_sum(Exec const& exec, Range const& range, double& total) {
  using Sum = Bellows::Accumulator<double, Bellows::Op::ExactSum>;
  Sum const sum(exec, "sum");
  Bellows::parallel_emit(
      "add", range, Bellows::into(sum),
      KOKKOS_LAMBDA(Index i, Sum::emitter_type & emit) { emit(0.1 * i); });
  auto const sums = sum.values(exec);
  Bellows::parallel_scan(
      "scan", range,
      KOKKOS_LAMBDA(Index i, double& before, bool is_final) {
        if (is_final) sums(i) = before;
        before += 1;
      },
      total);
}

void use_scratch(Range const& range, Teams const& teams, int& total) {
  Bellows::ScratchPlan plan;
  auto const own = plan.per_thread<int*>(4);
  Bellows::parallel_for(
      "per thread", range, plan,
      KOKKOS_LAMBDA(Index, Bellows::Scratch<> & scratch) { scratch[own](0) = 1; });

  auto const shared = plan.per_team<int*>(4);
  plan.reserve_team_stack(Bellows::stack_bytes<int*>(4));
  Bellows::parallel_reduce(
      "per team", teams, plan,
      KOKKOS_LAMBDA(Member const& team, Bellows::Scratch<>& scratch, int& sum) {
        auto frame = scratch.team_frame(team);
        sum += frame.take<int*>(4).extent_int(0) + scratch[shared].extent_int(0);
      },
      total);
}

void use_selection(Exec const& exec, Range const& range, Ints const& values) {
  auto const positive = Bellows::select(
      "positive", range, KOKKOS_LAMBDA(Index i) { return values(i) > 0; });
  static_cast<void>(positive.indices(exec));
  static_cast<void>(positive.gather(exec, values));
  positive.for_each_rejected(
      exec, "zero", KOKKOS_LAMBDA(Index from, Index) { values(from) = 0; });
  static_cast<void>(positive.compact(exec, values));
  static_cast<void>(positive.compact(exec, Bellows::any_order, values));
  Kokkos::View<float**> const rows("rows", values.size(), 100);
  static_cast<void>(positive.gather(exec, rows));
  static_cast<void>(positive.compact(exec, Bellows::any_order, values, rows));

  static_cast<void>(Bellows::copy_if(
      exec, values, KOKKOS_LAMBDA(int value) { return value > 0; }));
  static_cast<void>(Bellows::argwhere(exec, values));
  static_cast<void>(Bellows::offsets_from_counts(exec, values));
  static_cast<void>(Bellows::group_by(
      "by value", range, 8, KOKKOS_LAMBDA(Index i) { return values(i); }));
}

void use_vector(Exec const& exec, Range const& range, Teams const& teams) {
  using Vector = Bellows::AppendVector<Index>;
  Vector vector(exec, "vector");
  Bellows::parallel_emit(
      "items", range, vector, Bellows::at_most(1),
      KOKKOS_LAMBDA(Index i, Vector::emitter_type & emit) { emit(i); });
  Bellows::parallel_emit(
      "teams", teams, vector, Bellows::repeatable,
      KOKKOS_LAMBDA(Member const& team, Vector::emitter_type& emit) { emit(team.league_rank()); });
}

void use_ragged_array(Exec const& exec, Grid const& grid) {
  using Rows = Bellows::RaggedArray<Index>;
  Rows rows(exec, "rows");
  Bellows::parallel_emit(
      "cells", grid, rows, Bellows::repeatable,
      KOKKOS_LAMBDA(Index i, Index j, Rows::emitter_type & emit) { emit(i + j); });
}

void use_padded_array(Exec const& exec, Range const& range, Teams const& teams,
                      Ints const& row_map) {
  using Rows = Bellows::PaddedArray<int>;
  Rows const rows(exec, "rows");
  Bellows::parallel_emit(
      "items", range, rows, Bellows::at_most(1),
      KOKKOS_LAMBDA(Index, Rows::emitter_type & emit) { emit(1); });
  auto const earlier = rows.ref();
  Bellows::parallel_emit(
      "teams", teams, rows, Bellows::repeatable,
      KOKKOS_LAMBDA(Member const& team, Rows::emitter_type& emit) {
        emit(earlier.row(team.league_rank())(0));
      });
  Bellows::parallel_emit(
      "edges", Bellows::segments(exec, row_map), rows, Bellows::at_most(1),
      KOKKOS_LAMBDA(Index, Index, Rows::emitter_type & emit) { emit(1); });
  rows.shrink_to_fit(exec);
}

void use_shapes_and_order(Exec const& exec, Range const& range, Ints const& row_map) {
  using Vector = Bellows::AppendVector<Index>;
  Vector const vector(exec, "vector");
  Bellows::parallel_emit(
      "short", range, Bellows::into(vector, Bellows::at_most(1), Bellows::in_order),
      KOKKOS_LAMBDA(Index i, Vector::emitter_type & emit) { emit(i); });
  Bellows::parallel_emit(
      "edges", Bellows::segments(exec, row_map), vector, Bellows::within_capacity,
      KOKKOS_LAMBDA(Index, Index j, Vector::emitter_type & emit) { emit(j); });
  Bellows::parallel_for(
      "clear", vector.range(exec), KOKKOS_LAMBDA(Index i) { row_map(i) = 0; });
}

void use_several_outputs(Exec const& exec, Range const& range, double& total) {
  using Vector = Bellows::AppendVector<int>;
  using Map = Bellows::AccumulateMap<Index, double>;
  using Rows = Bellows::RaggedArray<Index>;
  using Bins = Bellows::Accumulator<float>;
  using Bellows::at_most, Bellows::into, Bellows::insert_into;
  Vector const vector(exec, "vector");
  Map const map(exec, "map");
  Rows const rows(exec, "rows");
  Bins const bins(exec, "bins", 8);
  auto const reversed = Bellows::to_rows(
      8, KOKKOS_LAMBDA(Index i) { return 7 - i; });
  Bellows::parallel_emit(
      "all", range, insert_into(vector, at_most(1)), insert_into(map, at_most(1)),
      into(rows, at_most(1), reversed), into(bins), into(Kokkos::Sum<double>(total)),
      KOKKOS_LAMBDA(Index i, Vector::inserter_type & append, Map::inserter_type & insert,
                    Rows::emitter_type & emit, Bins::emitter_type & tally, double& sum) {
        if (insert(i, 1.0)) emit(append(1));
        tally(i, 1.0F);
        sum += 1;
      });
  Bellows::erase_if(
      exec, vector, KOKKOS_LAMBDA(int value) { return value > 0; });
  Bellows::erase_if(
      exec, vector, Bellows::any_order, KOKKOS_LAMBDA(int value) { return value < 0; });
  Bellows::erase_if(
      exec, map, KOKKOS_LAMBDA(Index, double value) { return value > 0; });
}

void use_own_kernels(Exec const& exec, Range const& range, Ints& ids) {
  Bellows::GrowingExtent<> const extent(exec, "extent", 0);
  Bellows::AppendVector<Index> const vector(exec, "vector");
  Bellows::AccumulateMap<Index, int> const map(exec, "map");
  auto const growing = extent.attach(ids);
  auto const rows = extent.ref();
  auto const values = vector.growing_ref(exec);
  auto const sums = map.growing_ref(exec);
  Kokkos::parallel_for(
      "grow", range, KOKKOS_LAMBDA(Index i) {
        rows.reach(i);
        growing(rows.add()) = 1;
        sums.upsert(values.push_back(i), 1);
      });
  extent.finish(exec);
}

void use_worklist(Exec const& exec, Bellows::AppendVector<int> const& list) {
  auto const items = Bellows::segments(
      Bellows::worklist(exec, list), KOKKOS_LAMBDA(int value) { return value; });
  Bellows::parallel_drain(
      "drain", items,
      KOKKOS_LAMBDA(Index, int, Index j, Bellows::AppendVector<int>::emitter_type& push) {
        push(static_cast<int>(j));
      });
}

template <class Key, class Value>
void use_map(Exec const& exec, Range const& range) {
  using Map = Bellows::AccumulateMap<Key, Value>;
  using Emitter = typename Map::emitter_type;
  Map map(exec, "map");
  Bellows::parallel_emit(
      "upsert", range, map, Bellows::at_most(1),
      KOKKOS_LAMBDA(Index i, Emitter & emit) { emit(Key{i}, Value(1)); });
  static_cast<void>(map.extract(exec, Bellows::sorted));
}

template <class Key>
void use_set(Exec const& exec, Range const& range) {
  using Set = Bellows::AccumulateMap<Key, void>;
  using Emitter = typename Set::emitter_type;
  Set set(exec, "set");
  Bellows::parallel_emit(
      "insert", range, set, Bellows::at_most(1),
      KOKKOS_LAMBDA(Index i, Emitter & emit) { emit(Key{i}); });
}

// Each kind of slot: a key of one word or a wider one, with a value of one word, a wider one or
// none.
using WideKey = Kokkos::Array<Index, 2>;
template void use_map<Index, double>(Exec const&, Range const&);
template void use_map<Index, Kokkos::complex<double>>(Exec const&, Range const&);
template void use_map<WideKey, int>(Exec const&, Range const&);
template void use_set<Index>(Exec const&, Range const&);
template void use_set<WideKey>(Exec const&, Range const&);
