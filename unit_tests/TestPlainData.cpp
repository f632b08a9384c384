// Elements that are trivially copyable and no more: they have no assignment, and no default
// constructor. Each call is made once, since other files test its logic.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Accumulator.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_PaddedArray.hpp>
#include <Bellows_ParallelScan.hpp>
#include <Bellows_RaggedArray.hpp>
#include <impl/primitives/Bellows_EraseUnordered.hpp>
#include <impl/primitives/Bellows_MergeSort.hpp>

#include <impl/primitives/Bellows_RadixSort.hpp>
#include "Support.hpp"

namespace BellowsTest::PlainDataTests {
namespace {

namespace Impl = Bellows::Impl;

struct alignas(8) Particle {
  int const id;
  float weight;

  KOKKOS_FUNCTION Particle operator+(Particle const& other) const {
    return {id, weight + other.weight};
  }
};
static_assert(std::is_trivially_copyable_v<Particle> && !std::is_copy_assignable_v<Particle> &&
              !std::is_default_constructible_v<Particle>);

constexpr int n = 3000;

struct MakeParticles {
  Particle* particles;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    Impl::assign(particles[i], Particle{static_cast<int>(i), 1});
  }
};

// Each has its position as its id.
View<Particle*> particles() {
  auto made = Impl::allocate<View<Particle*>>(Exec(), own_label, n);
  Kokkos::parallel_for(own_label, Range(0, n), MakeParticles{made.data()});
  return made;
}

std::vector<Particle> fetch(Particle const* from, int64_t count) {
  std::vector<Particle> values(count, Particle{-1, 0});
  copy_to_host(Exec(), values.data(), from, values.size() * sizeof(Particle));
  return values;
}

std::vector<int> ids(Particle const* from, int64_t count) {
  auto const values = fetch(from, count);
  return tabulate(count, [&](int64_t k) { return int{values[k].id}; });
}

struct IsOdd {
  KOKKOS_FUNCTION bool operator()(int64_t i) const { return i % 2 == 1; }
  KOKKOS_FUNCTION bool operator()(Particle const& particle) const { return particle.id % 2 == 1; }
};

std::vector<int> odd_ids() {
  return tabulate(n / 2, [](int64_t k) { return static_cast<int>(2 * k + 1); });
}

TEST(PlainData, IsSelected) {
  Exec const exec;
  auto const odd = Bellows::select("odd", Range(0, n), IsOdd{});
  auto const gathered = odd.gather(exec, particles());
  EXPECT_TRUE(same(ids(gathered.data(), gathered.size()), odd_ids()));
  auto const stable = particles();
  odd.compact(exec, stable);
  EXPECT_TRUE(same(ids(stable.data(), n / 2), odd_ids()));
  auto const unordered = particles();
  odd.compact(exec, Bellows::any_order, unordered);
  EXPECT_TRUE(same(in_order(ids(unordered.data(), n / 2)), odd_ids()));
  Bellows::Temporary<Particle*, Space> const copied(exec, "copied", Bellows::zeroed, n);
  EXPECT_EQ(Bellows::copy_if(exec, particles(), copied.view(), IsOdd{}).get(exec), n / 2);
  EXPECT_TRUE(same(ids(copied.data(), n / 2), odd_ids()));
}

template <class... Order>
std::vector<int> ids_after_erasing(Order... order) {
  auto const values = particles();
  auto const counts = to_device<int64_t>({n, 0});
  Impl::compact_in_place(Exec(), "erase", values.data(),
                         {counts.data(), n, counts.data(), counts.data() + 1}, IsOdd{}, order...);
  return ids(values.data(), to_host(counts).front());
}

TEST(PlainData, IsErased) {
  EXPECT_TRUE(same(ids_after_erasing(), odd_ids()));
  EXPECT_TRUE(same(in_order(ids_after_erasing(Bellows::any_order)), odd_ids()));
}

struct OddFirst {
  KOKKOS_FUNCTION bool operator()(Particle const& a, Particle const& b) const {
    return a.id % 2 > b.id % 2;
  }
};

TEST(PlainData, IsSorted) {
  auto const values = particles();
  auto const spare = particles();
  auto const size = filled<int64_t>(1, n);
  auto const* const sorted =
      Impl::merge_sort(Exec(), values.data(), spare.data(), size.data(), n, OddFirst{});
  EXPECT_TRUE(same(ids(sorted, n / 2), odd_ids()));
}

struct CopyThroughScratch {
  Particle const* from;
  Particle* to;
  Bellows::TeamSlot<Particle*> slot;

  KOKKOS_FUNCTION void operator()(Member const& team, Bellows::Scratch<Exec>& scratch) const {
    Impl::Warp<Exec> const warp(team);
    if (warp.in_team != 0) return;
    Particle* const staged = scratch[slot].data();
    warp.for_each_output(0, n, [&](int k) { Impl::assign(staged[k], from[k]); });
    warp.sync();
    warp.for_each_output(n / 2, n / 2, [&](int k) { Impl::assign(to[n / 2 + k], staged[k]); });
  }
};

TEST(PlainData, IsStagedInScratch) {
  auto const from = particles();
  auto const to = particles();
  Bellows::ScratchPlan plan;
  CopyThroughScratch const kernel{from.data(), to.data(), plan.per_team<Particle*>(n)};
  Bellows::parallel_for("stage", Impl::teams_of_warps(Exec(), 1), plan, kernel);
  EXPECT_TRUE(same(ids(to.data() + n / 2, n / 2), ids(from.data(), n / 2)));
}

struct SumWeights {
  float* before;

  KOKKOS_FUNCTION void operator()(int64_t i, Particle& sum, bool is_final) const {
    if (is_final) before[i] = sum.weight;
    sum.weight += 1;
  }
  KOKKOS_FUNCTION static void init(Particle& sum) { Impl::assign(sum, Particle{7, 0}); }
  KOKKOS_FUNCTION static void join(Particle& sum, Particle const& later) {
    sum.weight += later.weight;
  }
};

TEST(PlainData, IsScanned) {
  for_each_tuning([] {
    auto const before = filled(n, -1.0F);
    Particle total{0, 0};
    Bellows::parallel_scan("weights", Range(0, n), SumWeights{before.data()}, total);
    EXPECT_TRUE(holds(before, tabulate(n, [](int64_t i) { return static_cast<float>(i); })));
    EXPECT_EQ(total.weight, n);
  });
}

// With an identity, a Particle is updated without a lock.
struct AddWeights : Bellows::Op::Sum {
  KOKKOS_FUNCTION static Particle identity() { return {0, 0}; }
};

template <class Ref>
struct CombineParticles {
  Ref ref;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const { ref.combine(Particle{0, 1}); }
};

template <class Operation>
void check_accumulator() {
  Exec const exec;
  Bellows::Accumulator<Particle, Operation, Space> const total(exec, "total");
  EXPECT_EQ(total.value(exec).weight, 0);
  Kokkos::parallel_for(own_label, Range(0, n),
                       CombineParticles<decltype(total.ref())>{total.ref()});
  EXPECT_EQ(total.value(exec).weight, n);
  EXPECT_EQ(fetch(total.values(exec).data(), 1).front().weight, n);
}

struct Keyed {
  std::uint32_t const key;
  int id;
};

struct ByParity {
  KOKKOS_FUNCTION Keyed operator()(int64_t i) const {
    return {i % 2 == 1 ? 0U : 1000U, static_cast<int>(i)};
  }
  KOKKOS_FUNCTION static bool keeps(int64_t /*i*/, Keyed const& /*item*/) { return true; }
  KOKKOS_FUNCTION static void prefetch(int64_t /*begin*/, int64_t /*end*/) {}
};

TEST(PlainData, IsSortedByDigits) {
  Bellows::Temporary<Keyed*, Space> const sorted(Exec(), "sorted", n);
  Impl::radix_sort(Exec(), "sort", ByParity{}, n, 10, sorted.data(), n);
  std::vector<Keyed> values(n / 2, Keyed{0, 0});
  copy_to_host(Exec(), values.data(), sorted.data(), values.size() * sizeof(Keyed));
  EXPECT_TRUE(same(tabulate(n / 2, [&](int64_t k) { return values[k].id; }), odd_ids()));
}

struct EmitParticles {
  template <class Emitter>
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Emitter& emit) const {
    emit(Particle{0, 1});
    emit(0, Particle{0, 1});
  }
};

TEST(PlainData, IsEmittedToAnAccumulator) {
  Bellows::Accumulator<Particle, AddWeights, Space> const total(Exec(), "total");
  Bellows::parallel_emit("emit", Range(0, n), Bellows::into(total), EmitParticles{});
  EXPECT_EQ(total.value(Exec()).weight, 2 * n);
}

struct IsEven {
  KOKKOS_FUNCTION bool operator()(Particle const& particle) const { return particle.id % 2 == 0; }
};

template <class Container>
struct EmitOdd {
  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    if (i % 2 == 1) emit(Particle{static_cast<int>(i), 1});
  }
};

template <class Container>
Container with_odd_particles() {
  Container container(Exec(), "subject");
  Bellows::parallel_emit("emit", Range(0, n), container, EmitOdd<Container>{});
  container.shrink_to_fit(Exec());
  return container;
}

TEST(PlainData, IsEmittedToSequences) {
  auto const vector = with_odd_particles<Bellows::AppendVector<Particle, Space>>();
  vector.resize(Exec(), n, Particle{0, 1});
  Bellows::erase_if(Exec(), vector, IsEven{});
  EXPECT_TRUE(same(in_order(ids(vector.view(Exec()).data(), vector.size(Exec()))), odd_ids()));
  auto const rows = with_odd_particles<Bellows::RaggedArray<Particle, Space>>();
  EXPECT_TRUE(same(ids(rows.entries().data(), rows.num_entries()), odd_ids()));
  auto const padded = with_odd_particles<Bellows::PaddedArray<Particle, Space>>();
  ASSERT_EQ(padded.width(), 1);
  EXPECT_EQ(ids(padded.view().data() + n - 1, 1).front(), n - 1);
}

using ParticleMap = Bellows::AccumulateMap<int, Particle, AddWeights, Space>;

struct EmitToOneKey {
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, ParticleMap::emitter_type& emit) const {
    emit(7, Particle{0, 1});
  }
};

TEST(PlainData, IsEmittedToAMap) {
  ParticleMap const map(Exec(), "subject");
  Bellows::parallel_emit("emit", Range(0, n), map, EmitToOneKey{});
  EXPECT_EQ(fetch(map.extract(Exec()).values.data(), 1).front().weight, n);
}

TEST(PlainData, IsAccumulated) {
  check_accumulator<Bellows::Op::Sum>();
  check_accumulator<AddWeights>();
}

}  // namespace
}  // namespace BellowsTest::PlainDataTests
