#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_Emit.hpp>

namespace Bench {
namespace {

// Each of these appends source(i) for every kept i.

template <class T, class Source, class Vector>
void emit_kept(Elements<T> const& in, Source const& source, Vector& vector) {
  Bellows::parallel_emit(
      "Bench::emit", Range(0, in.size()), vector,
      KOKKOS_LAMBDA(std::int64_t i, typename Vector::emitter_type & emit) {
        if (in(i)) emit(source(i));
      });
}

void push_kept(Elements<int> const& in, Bellows::AppendVector<int>& vector) {
  auto const ref = vector.ref();
  Kokkos::parallel_for(
      "Bench::try_push", Range(0, in.size()), KOKKOS_LAMBDA(int i) {
        if (in(i)) static_cast<void>(ref.try_push(i));  // a refusal would fail the count
      });
}

void push_back_kept(Elements<int> const& in, Bellows::AppendVector<int>& vector) {
  auto const ref = vector.growing_ref(Exec());
  Kokkos::parallel_for(
      "Bench::push_back", Range(0, in.size()), KOKKOS_LAMBDA(int i) {
        if (in(i)) ref.push_back(i);
      });
}

template <class T, class Source, class Out>
int claim_kept(Elements<T> const& in, Source const& source, Out const& out, View<int> const& size) {
  Kokkos::deep_copy(Exec(), size, 0);
  Kokkos::parallel_for(
      "Bench::atomic_append", Range(0, in.size()), KOKKOS_LAMBDA(int i) {
        if (in(i)) out(Kokkos::atomic_fetch_add(&size(), 1)) = source(i);
      });
  return read(size);
}

template <Capacity capacity>
Result bellows_append_indices(Input input) {
  Exec const exec;
  Elements<int> const in(input);
  Bellows::AppendVector<int> vector(exec, "indices");
  std::int64_t count = 0;
  Cost const cost = measure_filling(vector, capacity, [&] {
    emit_kept(in, Position{}, vector);
    count = vector.size(exec);
  });
  return in.indices_result(cost, vector.view(exec), count, Order::any);
}

using Push = void (*)(Elements<int> const&, Bellows::AppendVector<int>&);

template <Push push, Capacity capacity>
Result bellows_pushes(Input input) {
  Exec const exec;
  Elements<int> const in(input);
  Bellows::AppendVector<int> vector(exec, "indices", in.size());
  std::int64_t count = 0;
  Cost const cost = measure_filling(vector, capacity, [&] {
    push(in, vector);
    count = vector.size(exec);
  });
  return in.indices_result(cost, vector.view(exec), count, Order::any);
}

Result atomic_append_indices(Input input) {
  Elements<int> const in(input);
  View<int*> const out("out", in.size());
  View<int> const size("size");
  std::int64_t count = 0;
  Cost const cost = measure([&] { count = claim_kept(in, Position{}, out, size); });
  return in.indices_result(cost, out, count, Order::any);
}

template <class T>
Result bellows_append_values(Input input) {
  Exec const exec;
  Elements<T> const in(input);
  Bellows::AppendVector<T> vector(exec, "values", in.size());
  std::int64_t count = 0;
  Cost const cost = measure_filling(vector, Capacity::reused, [&] {
    emit_kept(in, in.values, vector);
    count = vector.size(exec);
  });
  return in.values_result(cost, vector.view(exec), count, Order::any);
}

template <class T>
Result atomic_append_values(Input input) {
  Elements<T> const in(input);
  View<T*> const out("out", in.size());
  View<int> const size("size");
  std::int64_t count = 0;
  Cost const cost = measure([&] { count = claim_kept(in, in.values, out, size); });
  return in.values_result(cost, out, count, Order::any);
}

Suite const append_suite([](Catalogue& all) {
  auto const inputs = sparse_and_dense_inputs();
  all.add_each("append", inputs, "bellows", bellows_append_indices<Capacity::reused>);
  all.add_each("append", inputs, "bellows_from_zero", bellows_append_indices<Capacity::from_zero>);
  all.add_each("append", inputs, "bellows_try_push", bellows_pushes<push_kept, Capacity::reused>);
  all.add("append/dense/bellows_push_back", bellows_pushes<push_back_kept, Capacity::reused>,
          inputs.at("dense"));
  all.add("append/dense/bellows_push_back_from_zero",
          bellows_pushes<push_back_kept, Capacity::from_zero>, inputs.at("dense"));
  all.add_each("append", inputs, "kokkos", atomic_append_indices);
  for_each_element_type([&](auto element) {
    using T = decltype(element);
    all.add_each("sweep/append", sweep_inputs(sizeof(T)), "bellows", bellows_append_values<T>);
    all.add_each("sweep/append", sweep_inputs(sizeof(T)), "kokkos", atomic_append_values<T>);
  });
  all.add_scaling("append", [](std::int64_t n) {
    return bellows_append_indices<Capacity::from_zero>({n, dense});
  });
});

}  // namespace
}  // namespace Bench
