// Appending under a TeamPolicy: each thread tests one element, and one in 17 emits its index.
#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;
using Rows = Bellows::RaggedArray<int>;

constexpr int per_team = 64;

// A CPU's team is one thread, which tests all of the team's elements.
Teams teams_for(int64_t n) { return {static_cast<int>(n / per_team), on_host ? 1 : per_team}; }

struct EmitKept {
  Elements<int> in;

  template <class Emitter>
  KOKKOS_FUNCTION void operator()(Member const& team, Emitter& emit) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, int{per_team}), [&](int k) {
      int const i = team.league_rank() * per_team + k;
      if (in(i)) emit(i);
    });
  }
};

template <class Container>
Cost emit_kept(Elements<int> const& in, Container& container) {
  return measure_filling(container, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit_kept", teams_for(in.size()), container, EmitKept{in});
  });
}

Result bellows_vector(int64_t n) {
  Exec const exec;
  Elements<int> const in({n, sparse});
  Vector vector(exec, "indices", in.kept);
  Cost const cost = emit_kept(in, vector);
  return in.indices_result(cost, vector.view(exec), vector.size(exec), Order::any);
}

Result bellows_rows(int64_t n) {
  Elements<int> const in({n, sparse});
  Rows rows(Exec(), "rows", in.kept);
  Cost const cost = emit_kept(in, rows);
  auto const ref = rows.ref();
  auto const has_its_own = KOKKOS_LAMBDA(int64_t i) {
    auto const row = ref.row(i);
    bool own = true;
    for (int64_t k = 0; k < length(row); ++k) own = own && row(k) / per_team == i;
    return own;
  };
  check(all_of(rows.num_rows(), has_its_own), "each row has its own team's values");
  return in.indices_result(cost, rows.entries(), rows.num_entries(), Order::any);
}

struct AtomicAppend {
  EmitKept kept;
  View<int*> out;
  View<int> size;

  KOKKOS_FUNCTION void operator()(Member const& team) const {
    auto const append = [&](int i) { out(Kokkos::atomic_fetch_add(&size(), 1)) = i; };
    kept(team, append);
  }
};

Result atomic_append(int64_t n) {
  Elements<int> const in({n, sparse});
  AtomicAppend const append{{in}, View<int*>("indices", in.kept), View<int>("size")};
  int count = 0;
  Cost const cost = measure([&] {
    Kokkos::deep_copy(Exec(), append.size, 0);
    Kokkos::parallel_for("Bench::append_kept", teams_for(n), append);
    count = read(append.size);
  });
  return in.indices_result(cost, append.out, count, Order::any);
}

Suite const team_append_suite([](Catalogue& all) {
  int64_t const n = scaled(20) * per_team;
  all.add("teams/sparse/bellows", bellows_vector, n);
  all.add("teams/sparse/bellows_rows", bellows_rows, n);
  all.add("teams/sparse/kokkos", atomic_append, n);
});

}  // namespace
}  // namespace Bench
