// Erasing half of a vector's values.
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>

namespace Bench {
namespace {

template <class... AnyOrder>
Result bellows_erase(Input input) {
  Exec const exec;
  Elements<int> const in(input);
  Bellows::AppendVector<int> const vector(exec, "values", in.size());
  Keep const keep = in.keep;
  auto const is_erased = KOKKOS_LAMBDA(int value) { return !keep(value); };
  std::int64_t erased = 0;
  Cost const cost =
      measure([&] { erased = Bellows::erase_if(exec, vector, AnyOrder{}..., is_erased).get(exec); },
              [&] {
                vector.resize(exec, in.size());
                Kokkos::deep_copy(exec, vector.view(exec), in.values);
              });
  return in.values_result(cost, vector.view(exec), in.size() - erased,
                          sizeof...(AnyOrder) == 0 ? Order::stable : Order::any);
}

Result kokkos_erase(Input input) {
  Elements<int> const in(input);
  View<int*> const spare("spare", in.size());
  View<int*> const out("out", in.size());
  int count = 0;
  Cost const cost = measure([&] {
    count = scan_kept(in, in.values, spare);
    Kokkos::deep_copy(Exec(), first(out, count), first(spare, count));
  });
  return in.values_result(cost, out, count, Order::stable);
}

Suite const erase_suite([](Catalogue& all) {
  all.add_each("erase", erase_inputs(), "bellows", bellows_erase<>);
  all.add_each("erase", erase_inputs(), "bellows_any_order", bellows_erase<Bellows::AnyOrder>);
  all.add_each("erase", erase_inputs(), "kokkos", kokkos_erase);
});

}  // namespace
}  // namespace Bench
