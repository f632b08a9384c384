// Appending under bounds that no item reaches: one item in 17 emits its index.
#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;

struct Hundred {
  KOKKOS_FUNCTION int64_t operator()(int64_t /*item*/) const { return 100; }
};

template <class... Contract>
Result bellows_under(int64_t n, Contract... contract) {
  Exec const exec;
  Elements<int> const in({n, sparse});
  Vector vector(exec, "indices", n);
  auto const kept = KOKKOS_LAMBDA(int64_t i, Vector::emitter_type & emit) {
    if (in(i)) emit(static_cast<int>(i));
  };
  Cost const cost = measure_filling(vector, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit", Range(0, n), vector, contract..., kept);
  });
  return in.indices_result(cost, vector.view(exec), vector.size(exec), Order::any);
}

Result scanned_kept(int64_t n) {
  Elements<int> const in({n, sparse});
  View<int*> const out("indices", n);
  int count = 0;
  Cost const cost = measure([&] { count = scan_kept(in, Position{}, out); });
  return in.indices_result(cost, out, count, Order::stable);
}

Suite const bounds_suite([](Catalogue& all) {
  using Bellows::at_most, Bellows::AtMost;
  all.add("loose/sparse/none", bellows_under<>, scaled(26));
  all.add("loose/sparse/kokkos", scanned_kept, scaled(26));
  for (int const bound : {1000, 100000}) {
    all.add("loose/sparse/bellows_" + std::to_string(bound), bellows_under<AtMost<int64_t>>,
            scaled(26), at_most(bound));
  }
  all.add("loose/sparse/bellows_function", bellows_under<AtMost<Hundred>>, scaled(26),
          at_most(Hundred{}));
});

}  // namespace
}  // namespace Bench
