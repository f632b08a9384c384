#include "harness/Memory.hpp"
#include "problems/Survivors.hpp"

#include <Bellows_Select.hpp>

namespace Bench {
namespace {

template <class... AnyOrder>
Result bellows_compact(Loss loss) {
  Exec const exec;
  Survivors const rows(loss);
  auto const stays = rows.stays;
  auto const& x = rows.x;
  auto const is_kept = KOKKOS_LAMBDA(std::int64_t i) { return stays(i) != 0; };
  std::int64_t count = 0;
  Cost const cost = measure_with_memory(
      [&] {
        count = Bellows::select("stays", Range(0, rows.size()), is_kept)
                    .compact(exec, AnyOrder{}..., x[0], x[1], x[2], x[3], x[4], x[5])
                    .get(exec);
      },
      [&] { rows.reset(loss); });
  return rows.result(cost, count, sizeof...(AnyOrder) == 0 ? Order::stable : Order::any);
}

// A scan cannot write where it reads, so the rows go to spare arrays and back.
Result kokkos_compact(Loss loss) {
  Survivors const rows(loss);
  auto const spare = Survivors(loss).x;
  auto const store = KOKKOS_LAMBDA(int i, int& place, bool is_final) {
    if (!rows(i)) return;
    for (int k = 0; is_final && k < Survivors::arrays; ++k) spare[k](place) = rows.x[k](i);
    ++place;
  };
  auto const put_back = KOKKOS_LAMBDA(int i) {
    for (int k = 0; k < Survivors::arrays; ++k) rows.x[k](i) = spare[k](i);
  };
  int count = 0;
  Cost const cost = measure(
      [&] {
        Kokkos::parallel_scan("Bench::store", Range(0, rows.size()), store, count);
        Kokkos::parallel_for("Bench::put_back", Range(0, count), put_back);
      },
      [&] { rows.reset(loss); });
  return rows.result(cost, count, Order::stable);
}

Suite const compact_suite([](Catalogue& all) {
  all.add_each("compact", losses(), "bellows", bellows_compact<>);
  all.add_each("compact", losses(), "bellows_any_order", bellows_compact<Bellows::AnyOrder>);
  all.add_each("compact", losses(), "kokkos", kokkos_compact);
});

}  // namespace
}  // namespace Bench
