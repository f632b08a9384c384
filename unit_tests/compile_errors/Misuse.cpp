// Each misuse below must fail with the message that its comment quotes. One compilation checks
// them all, which is why they do not share their wrong types.
#include <Bellows.hpp>

#include <string>

using Exec = Kokkos::DefaultHostExecutionSpace;
using Space = Kokkos::HostSpace;
using Range = Kokkos::RangePolicy<Exec>;
using Box = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>;
using Teams = Kokkos::TeamPolicy<Exec>;
using Vector = Bellows::AppendVector<int, Space>;
template <class DataType>
using View = Kokkos::View<DataType, Space>;
template <class Key, class Value, class Operation = Bellows::Op::Sum>
using Map = Bellows::AccumulateMap<Key, Value, Operation, Space>;

struct TakesAnything {
  template <class... Args>
  KOKKOS_FUNCTION bool operator()(Args&&...) const {
    return true;
  }
};

struct TakesNothing {
  KOKKOS_FUNCTION bool operator()() const { return true; }
};

struct ReturnsDouble {
  KOKKOS_FUNCTION double operator()(std::int64_t) const { return 0; }
};

struct JoinsWithoutConst : TakesAnything {
  KOKKOS_FUNCTION void join(int&, int const&) {}
};

struct ReducesAnArray : TakesAnything {
  using value_type = int[];
  int value_count = 2;
};

struct JoinsDoubles : TakesAnything {
  using value_type = double;
  KOKKOS_FUNCTION void join(double&, double const&) const {}
};

struct AsksForScratch : TakesAnything {
  std::size_t team_shmem_size(int) const { return 8; }
};

struct NoIdentity {
  KOKKOS_FUNCTION int operator()(int a, int b) const { return a | b; }
};

struct alignas(128) Overaligned {
  char byte;
};

struct Padded {
  char kind;
  int id;
};

struct Unordered {
  int id;
};

struct Constant {
  int const id;
};

struct MovesOnly {
  MovesOnly(MovesOnly&&) = default;
};

struct Unreachable {
  using memory_space = Unreachable;
  using execution_space = Exec;
  using device_type = Kokkos::Device<Exec, Unreachable>;
};

void types(Exec const& exec) {
  // error: an element type must be trivially copyable
  Bellows::AppendVector<std::string, Space>();
  // error: aligned to 64 bytes at most
  Bellows::Temporary<Overaligned*, Space>();
  // error: an element cannot be an array
  Bellows::Impl::check_element<int[3]>();
  // error: a View would take a pointer for a dimension
  Bellows::Impl::check_element<int*>();
  // error: an element type needs a copy constructor
  Bellows::Temporary<MovesOnly*, Space>();
  // error: Op::Sum needs an operator+
  Bellows::Accumulator<Unordered, Bellows::Op::Sum, Space>().ref().combine({});
  // error: Op::Min needs an operator<
  Bellows::Op::Min()(Unordered(), Unordered());
  // error: Op::Max needs an operator<
  Bellows::Op::Max()(Unordered(), Unordered());
  // error before Kokkos 4.4: wrap a Kokkos::Array in a struct
  Bellows::AppendVector<Kokkos::Array<int, 2>, Space>();
  // error: RaggedArray: offsets need an integer type
  Bellows::RaggedArray<int, Space, float>();
  // error: pass an execution space instance as the first argument
  Bellows::Count<Space>().get(Space());
  // error: the execution space cannot access this memory
  Bellows::Impl::check_access<Exec, Unreachable>();
  // error: an operation must be default-constructible
  Map<int, int, TakesNothing>();
  // error: give the operation a `static T identity()`
  Bellows::Accumulator<int, NoIdentity, Space>();
  // error: Op::ExactSum is for float and double
  Bellows::Impl::check_accumulation<int, Bellows::Op::ExactSum>();
  // error: only an Accumulator has Op::ExactSum
  Map<int, double, Bellows::Op::ExactSum>();
  // error: pass a View of T, of rank 0 or 1
  Bellows::Accumulator<int, Bellows::Op::Sum, Space>().value(exec, View<float>());
}

void scratch(Range const& range, Box const& box, Bellows::ScratchPlan& plan, int& sum) {
  // error: give one integer extent for each * of the data type
  plan.per_team<int**>(1);
  // error: a ScratchPlan needs a Kokkos::TeamPolicy or a Kokkos::RangePolicy
  plan.placement(box, TakesAnything());
  // error: parallel_for: the functor must take (team or index
  Bellows::parallel_for("", range, plan, TakesNothing());
  // error: parallel_reduce: the functor must take (team or index
  Bellows::parallel_reduce("", range, plan, TakesNothing(), sum);
  // error: declare the functor's join as void join([tag,] value&, value const&) const
  Bellows::parallel_reduce("", range, plan, JoinsWithoutConst(), sum);
  // error: the value cannot be an array
  Bellows::parallel_reduce("", range, plan, ReducesAnArray(), sum);
  // error: the result must have the functor's value_type
  Bellows::parallel_reduce("", range, plan, JoinsDoubles(), sum);
  // error: the result must not be const
  plan.placement(range, TakesAnything(), View<int const>());
  // error: remove the functor's team_shmem_size or shmem_size
  Bellows::parallel_for("", Teams(1, 1), plan, AsksForScratch());
}

struct ScansInts {
  KOKKOS_FUNCTION void operator()(std::int64_t, int&, bool) const {}
};

void scanning(Range const& range, int& sum, float& fraction) {
  // error: parallel_scan: the functor must take ([tag,] index, value&, bool is_final)
  Bellows::parallel_scan("", range, TakesAnything());
  // error: parallel_scan: the functor's value parameter must be a reference
  Bellows::parallel_scan("", range, ScansInts(), fraction);
  // error: parallel_scan: the total must be a variable or a View of the
  Bellows::parallel_scan("", range, JoinsDoubles(), sum);
  // error: parallel_scan: declare the functor's join
  Bellows::parallel_scan("", range, JoinsWithoutConst(), sum);
  // error: a scan takes no Kokkos reducer; give the functor init and join
  Bellows::parallel_scan("", range, ScansInts(), Kokkos::Max<int>(sum));
  Constant constant{0};
  // error: the value has no default constructor, so give the functor void init
  // error: the value has no +=, so give the functor a join
  Bellows::parallel_scan("", range, TakesAnything(), constant);
}

struct NoPolicy {
  using execution_space = Exec;
  using work_tag = void;
};

void emitting(Range const& range, Vector const& vector) {
  // error: parallel_emit: pass a count, a RangePolicy, an MDRangePolicy or a TeamPolicy
  Bellows::parallel_emit("", NoPolicy(), vector, Bellows::repeatable, TakesAnything());
  // error: into: an option must be Bellows::in_order
  Bellows::parallel_emit("", range, vector, 3, TakesAnything());
  // error: the bound must be an integer, or a function
  Bellows::parallel_emit("", range, vector, Bellows::at_most(2.5), TakesAnything());
  // error: parallel_emit: the functor must take ([tag,] indices or team
  Bellows::parallel_emit("", range, vector, Bellows::repeatable, TakesNothing());
}

void shapes_and_order(Exec const& exec, Range const& range, Box const& box, Teams const& teams,
                      Vector const& vector, int& sum) {
  using Bellows::into, Bellows::repeatable;
  using Rows = Bellows::RaggedArray<int, Space>;
  // error: device_range: pass a Count, or a rank-0 View of an integer
  Bellows::device_range(exec, View<float>(), 1);
  // error: segments: pass a RangePolicy or a device range first
  Bellows::segments(box, TakesAnything());
  // error: length_of must be a function of the segment's index
  Bellows::segments(range, TakesNothing());
  // error: a row map must be a rank-1 View of integers
  Bellows::segments(exec, View<float*>());
  auto const segments = Bellows::segments(exec, View<int*>());
  // error: parallel_for: the functor must take ([tag,] i, [j under segments,]
  Bellows::parallel_for("", segments, TakesNothing());
  // error: parallel_reduce: the functor must take ([tag,] i, [j under segments,]
  Bellows::parallel_reduce("", segments, TakesNothing(), sum);
  // error: under segments, row i is that of segment i
  Bellows::parallel_emit("", segments,
                         into(Rows(), repeatable, Bellows::to_rows(1, TakesAnything())),
                         TakesAnything());
  // error: the host has to learn the size of a RaggedArray
  into(Rows(), Bellows::within_capacity);
  // error: or a PaddedArray, so remove within_capacity
  into(Bellows::PaddedArray<int, Space>(), Bellows::within_capacity);
  // error: only an AppendVector takes in_order
  into(Map<int, int>(), repeatable, Bellows::in_order);
  // error: in_order needs another policy than a TeamPolicy
  Bellows::parallel_emit("", teams, into(vector, repeatable, Bellows::in_order), TakesAnything());
}

using Tally = Bellows::Accumulator<int, Bellows::Op::Sum, Space>;

struct TakesOneEmitter {
  KOKKOS_FUNCTION void operator()(std::int64_t, Vector::emitter_type&) const {}
};

struct TakesTheTallyFirst {
  KOKKOS_FUNCTION void operator()(std::int64_t, Tally::emitter_type&, Vector::emitter_type&) const {
  }
};

void outputs(Range const& range, Vector const& vector, Tally const& tally) {
  using Bellows::into, Bellows::insert_into, Bellows::repeatable;
  auto const one = Bellows::at_most(1);
  auto const t = into(tally);
  // error: and one parameter for each output
  Bellows::parallel_emit("", range, into(vector, one), t, TakesOneEmitter());
  // error: the functor's parameters must follow the order of the outputs
  Bellows::parallel_emit("", range, into(vector, one), t, TakesTheTallyFirst());
  // error: no output beside insert_into may be repeatable
  Bellows::parallel_emit("", range, insert_into(vector, one), into(vector, repeatable),
                         TakesAnything());
  // error: a call has at most eight outputs
  Bellows::parallel_emit("", range, t, t, t, t, t, t, t, t, t, TakesAnything());
  // error: each output wrapped in Bellows::into or Bellows::insert_into
  Bellows::parallel_emit("", range, into(vector, one), tally, TakesAnything());
  // error: insert_into: an item that inserts cannot run again
  insert_into(vector, repeatable);
  // error: insert_into: pass an AppendVector or an AccumulateMap first
  insert_into(tally, one);
  // error: into: pass at most one contract, and each other option once
  into(vector, one, repeatable);
  // error: into: pass an AppendVector, an AccumulateMap, a RaggedArray
  into(1.0);
  // error: an Accumulator or a reducer takes no contract
  into(tally, one);
  // error: only a RaggedArray or a PaddedArray has rows
  into(vector, one, Bellows::to_rows(1, TakesAnything()));
}

void erasing(Exec const& exec) {
  // error: erase_if: a vector's predicate must take (value)
  Bellows::erase_if(exec, Vector(), TakesNothing());
  // error: erase_if: a map's predicate must take (key, value)
  Bellows::erase_if(exec, Map<int, int>(), TakesNothing());
  // error: erase_if: a set's predicate must take (key)
  Bellows::erase_if(exec, Map<int, void>(), TakesNothing());
}

void maps(Exec const& exec) {
  // error: a key with padding or floating-point members needs traits
  Map<Padded, int>();
  // error: to sort by a struct, give it an operator<
  Map<Unordered, int>().extract(exec, Bellows::sorted);
  // error: pass a View for the values too
  Map<int, int>().extract(exec, View<int*>());
  // error: try_upsert needs a value, except for a set
  static_cast<void>(Map<int, int>().ref().try_upsert(1));
  // error: a set has no values to find
  Map<int, void>().ref().find(1);
  using Pair = Kokkos::Array<int, 2>;
  // error before Kokkos 4.4: a View of Kokkos::Array must have LayoutRight
  Map<Pair, void>().extract(exec, Kokkos::View<Pair*, Kokkos::LayoutLeft, Space>());
}

void selecting(Exec const& exec, Range const& range, Teams const& teams,
               Bellows::Selection<Space> const& selection) {
  // error: select: pass a RangePolicy or an MDRangePolicy
  Bellows::select("", teams, TakesAnything());
  // error: select: the predicate must take ([tag,] indices)
  Bellows::select("", range, TakesNothing());
  // error: indices and offsets need an integer type
  selection.indices<float>(exec);
  // error: an output View must have the result's rank and element type
  selection.gather(exec, View<int*>(), View<float*>());
  // error: the View's first extent must be a run-time one
  selection.gather(exec, View<int[3]>());
  // error: a View of rank 0 has no rows
  selection.compact(exec, View<int>());
  // error: the functor must take (std::int64_t from, std::int64_t to)
  selection.for_each(exec, "", TakesNothing());
  // error: copy_if: pass a View of rank 1
  Bellows::copy_if(exec, View<int**>(), TakesAnything());
  // error: copy_if: the predicate must take an element
  Bellows::copy_if(exec, View<int*>(), TakesNothing());
  // error: argwhere: the predicate must take an element
  Bellows::argwhere(exec, View<int*>(), TakesNothing());
  // error: these elements cannot be compared with zero
  Bellows::argwhere(exec, View<Unordered*>());
  // error: this argument must be a Kokkos::View
  Bellows::offsets_from_counts(exec, 3, View<int*>());
  // error: counts and offsets must be rank-1 Views of integers
  Bellows::offsets_from_counts(exec, View<float*>());
}

void grouping(Range const& range, Box const& box) {
  // error: group_by: pass a RangePolicy
  Bellows::group_by("", box, 1, TakesAnything());
  // error: key_of must take ([tag,] index)
  Bellows::group_by("", range, 1, TakesNothing());
  // error: key_of must return an integer
  Bellows::group_by("", range, 1, ReturnsDouble());
}

void growing(Bellows::GrowingExtent<Space> const& extent) {
  View<int*> const constant;
  View<short* [3]> narrow;
  Kokkos::View<long*, Kokkos::LayoutStride, Space> strided;
  Kokkos::View<char*, Space, Kokkos::MemoryTraits<Kokkos::Atomic>> atomic;
  // error: attach a variable that is not const, and no temporary
  extent.attach(constant);
  // error: a static extent cannot grow
  extent.attach(Bellows::along<1>(narrow));
  // error: the array has no such index
  extent.attach(Bellows::along<2>(narrow));
  // error: an array must have LayoutLeft or LayoutRight
  extent.attach(strided);
  // error: attach the array without the Atomic trait
  extent.attach(atomic);
  // error: grow must take the size that the arrays need
  extent.finish(Exec(), TakesNothing());
  // error: pass an integer for each of the array's indices
  extent.attach(narrow)(0);
}

void draining(Exec const& exec, Vector const& vector, Range const& range) {
  auto const work = Bellows::worklist(exec, vector);
  // error: pass a worklist, or segments of one
  Bellows::parallel_drain("", range, TakesAnything());
  // error: length_of must be a function of a worklist's value
  Bellows::segments(work, TakesNothing());
  // error: up to seven outputs, each wrapped
  Bellows::parallel_drain("", work, vector, TakesAnything());
  // error: with no contract and no other option
  Bellows::parallel_drain("", work, Bellows::into(vector, Bellows::in_order), TakesAnything());
  // error: the functor must take (generation, value
  Bellows::parallel_drain("", work, TakesNothing());
}
