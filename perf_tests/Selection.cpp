#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_Select.hpp>

#if BENCH_HAS_STD_ALGORITHMS
#include <Kokkos_StdAlgorithms.hpp>
#endif

namespace Bench {
namespace {

template <class T>
Result bellows_indices(Input input) {
  Exec const exec;
  Elements<T> const in(input);
  View<int*> const out("out", in.size());
  std::int64_t count = 0;
  Cost const cost = measure_with_memory([&] {
    count = Bellows::select("keep", Range(0, in.size()), in).indices(exec, out).get(exec);
  });
  return in.indices_result(cost, out, count, Order::stable);
}

template <class T>
Result kokkos_indices(Input input) {
  Elements<T> const in(input);
  View<int*> const out("out", in.size());
  std::int64_t count = 0;
  Cost const cost = measure([&] { count = scan_kept(in, Position{}, out); });
  return in.indices_result(cost, out, count, Order::stable);
}

template <class T>
Result bellows_copy_if(Input input) {
  Exec const exec;
  Elements<T> const in(input);
  View<T*> const out("out", in.size());
  std::int64_t count = 0;
  Cost const cost = measure_with_memory(
      [&] { count = Bellows::copy_if(exec, in.values, out, in.keep).get(exec); });
  return in.values_result(cost, out, count, Order::stable);
}

Result bellows_gather(Input input) {
  Exec const exec;
  Elements<int> const in(input);
  View<int*> const out("out", in.size());
  std::int64_t count = 0;
  Cost const cost = measure([&] {
    count = Bellows::select("keep", Range(0, in.size()), in).gather(exec, in.values, out).get(exec);
  });
  return in.values_result(cost, out, count, Order::stable);
}

template <Capacity capacity>
Result bellows_filter_in_order(Input input) {
  using Vector = Bellows::AppendVector<int>;
  Exec const exec;
  Elements<int> const in(input);
  Vector kept(exec, "kept", in.size());
  auto const filter = KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type & emit) {
    if (in(i)) emit(in.values(i));
  };
  Cost const cost = measure_filling(kept, capacity, [&] {
    Bellows::parallel_emit("Bench::filter", Range(0, in.size()),
                           Bellows::into(kept, Bellows::in_order), filter);
  });
  return in.values_result(cost, kept.view(exec), kept.size(exec), Order::stable);
}

template <class T>
Result kokkos_copy_if(Input input) {
  Elements<T> const in(input);
  View<T*> const out("out", in.size());
  std::int64_t count = 0;
  Cost const cost = measure([&] {
#if BENCH_HAS_STD_ALGORITHMS
    namespace Std = Kokkos::Experimental;
    count = Std::copy_if(Exec(), in.values, out, in.keep) - Std::begin(out);
#else
    count = scan_kept(in, in.values, out);  // what Kokkos's copy_if does
#endif
  });
  return in.values_result(cost, out, count, Order::stable);
}

template <class T>
void add_indices(Catalogue& all, std::string const& prefix, Named<Input> const& inputs) {
  all.add_each(prefix + "indices", inputs, "bellows", bellows_indices<T>);
  all.add_each(prefix + "indices", inputs, "kokkos", kokkos_indices<T>);
}

template <class T>
void add_copy_if(Catalogue& all, std::string const& prefix, Named<Input> const& inputs) {
  all.add_each(prefix + "copy_if", inputs, "bellows", bellows_copy_if<T>);
  all.add_each(prefix + "copy_if", inputs, "kokkos", kokkos_copy_if<T>);
}

Suite const selection_suite([](Catalogue& all) {
  add_indices<int>(all, "", index_inputs());
  add_copy_if<int>(all, "", sparse_and_dense_inputs());
  all.add_each("filter", index_inputs(), "bellows_gather", bellows_gather);
  all.add_each("filter", index_inputs(), "bellows_in_order",
               bellows_filter_in_order<Capacity::reused>);
  all.add("filter/small/bellows_in_order_from_zero", bellows_filter_in_order<Capacity::from_zero>,
          index_inputs().at("small"));
  all.add_each("filter", index_inputs(), "kokkos", kokkos_copy_if<int>);
  for_each_element_type([&](auto element) {
    add_indices<decltype(element)>(all, "sweep/", sweep_inputs(sizeof(element)));
    add_copy_if<decltype(element)>(all, "sweep/", sweep_inputs(sizeof(element)));
  });
  all.add_scaling("indices", [](std::int64_t n) { return bellows_indices<int>({n, sparse}); });
  all.add_scaling("copy_if", [](std::int64_t n) { return bellows_copy_if<int>({n, sparse}); });
});

}  // namespace
}  // namespace Bench
