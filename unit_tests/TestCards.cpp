// The library's kernels on cards that have less shared memory than an H100.
#include "Observe.hpp"

// A host has no cards, and these kernels are slow to compile.
#ifdef BELLOWS_TEST_CARDS

#include <Bellows.hpp>

#include "Cards.hpp"
#include "Splitting.hpp"

namespace BellowsTest::CardsTests {
namespace {

namespace Impl = Bellows::Impl;

constexpr int lanes = Impl::warp_lanes<Exec>;

// So many items give every kernel its longest tiles. It is a multiple of `keys`.
constexpr int n = emulated ? 9 << 10 : 1 << 22;
constexpr int keys = 512;

// Runs `action` with the limits of each card whose warps are as wide as this backend's. A real GPU
// takes their tuning, but keeps its own limits.
void expect_no_spill(Action const& action, std::string const& among_kernels = "") {
  if (on_host) GTEST_SKIP() << "a host has no card";
  using Named = std::pair<char const*, Card const*>;
  std::vector<Named> const nvidia{{"A100", &a100}, {"V100", &v100}, {"T4", &t4}, {"RTX", &rtx3090}};
  std::vector<Named> const amd{{"MI250X", &mi250x}};
  for (auto const& [name, card] : lanes == 64 ? amd : nvidia) {
    SCOPED_TRACE(name);
    ScopedOverrides const forced;
    forced->on_chip_bytes.reset();
    forced->card = card;
    Observed const seen = observe(action);
    EXPECT_TRUE(std::any_of(seen.kernels.begin(), seen.kernels.end(), [&](auto const& kernel) {
      return kernel.label.find(among_kernels) != std::string::npos;
    }));
    for (auto const& kernel : seen.kernels) {
      EXPECT_EQ(kernel.label.find("spilled"), std::string::npos) << kernel.label;
    }
  }
}

struct KeyOf {
  KOKKOS_FUNCTION int operator()(int64_t i) const { return static_cast<int>(i % keys); }
};

struct IsEven {
  KOKKOS_FUNCTION bool operator()(int64_t i) const { return i % 2 == 0; }
};

struct Nothing {
  KOKKOS_FUNCTION void operator()(Member const& /*team*/,
                                  Bellows::Scratch<Exec>& /*scratch*/) const {}
};

// Without this, the other tests could pass because they do not see a spill.
TEST(Cards, LaunchBoundsDemandScratchForEachTeam) {
  if (!emulated || lanes != 32) GTEST_SKIP() << "only the emulated CUDA takes another's limits";
  auto const kernels = [](Card const& card, auto bounds) {
    ScopedOverrides const forced;
    forced->card = &card;
    Bellows::ScratchPlan plan;
    static_cast<void>(plan.per_team<char*>(42 << 10));
    Kokkos::TeamPolicy<Exec, decltype(bounds)> const teams(1, 256);
    return observe([&] { Bellows::parallel_for("subject", teams, plan, Nothing{}); }).kernels;
  };
  auto const spills = [&](Card const& card, auto bounds) {
    auto const seen = kernels(card, bounds);
    return std::any_of(seen.begin(), seen.end(), [](auto const& kernel) {
      return kernel.label == "subject::spilled scratch";
    });
  };
  EXPECT_FALSE(spills(h100, Kokkos::LaunchBounds<256, 4>()));
  EXPECT_TRUE(spills(a100, Kokkos::LaunchBounds<256, 4>()));
  EXPECT_FALSE(spills(t4, Kokkos::LaunchBounds<256, 1>()));
}

TEST(Cards, DescribeThemselves) {
  if (on_host) GTEST_SKIP() << "a host has no card";
  Card const card = Impl::card_of(Exec());
  EXPECT_GE(card.cache_bytes, 1 << 20);
  EXPECT_GE(card.on_chip_bytes, card.team_bytes);
  EXPECT_GE(card.multiprocessors, 1);
  ScopedOverrides const forced;
  forced->on_chip_bytes.reset();
  EXPECT_GE(Bellows::on_chip_bytes(Exec(), 128), card.slot_bytes(1, 128));
}

void check_group_by() {
  auto const groups = Bellows::group_by<int>("subject", Range(0, n), keys, KeyOf{});
  constexpr int each = n / keys;
  EXPECT_TRUE(holds(groups.entries(), tabulate(n, [](int64_t k) {
                      return static_cast<int>(k % each * keys + k / each);
                    })));
}

struct CountItems {
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, int64_t& before, bool /*is_final*/) const {
    ++before;
  }
};

void check_selections_and_scans() {
  Exec const exec;
  auto const values = to_device(tabulate(n, [](int64_t i) { return i; }));
  auto const evens = tabulate(n / 2, [](int64_t k) { return 2 * k; });
  auto const selection = Bellows::select("subject", Range(0, n), IsEven{});
  EXPECT_TRUE(holds(selection.gather(exec, values), evens));

  auto const copies = uninitialised<int64_t*>(n);
  EXPECT_EQ(Bellows::copy_if(exec, values, copies, IsEven{}).get(exec), n / 2);
  int64_t total = 0;
  Bellows::parallel_scan("subject", Range(0, n), CountItems{}, total);
  EXPECT_EQ(total, n);

  static_cast<void>(selection.compact(exec, values));
  auto compacted = to_host(values);
  compacted.resize(n / 2);
  EXPECT_TRUE(same(compacted, evens));
}

TEST(Cards, SortOnChip) { expect_no_spill(check_group_by); }

TEST(Cards, SelectAndScanOnChip) { expect_no_spill(check_selections_and_scans); }

// Kokkos 4.2 to 4.4 report half the threads of an RDNA card.
TEST(Cards, MayRunMoreThreadsThanKokkosReports) {
  if (!emulated) GTEST_SKIP() << "only the emulated GPU can misreport its threads";
  understate_concurrency(8, [] {
    check_group_by();
    check_selections_and_scans();
  });
}

TEST(Cards, HoldSeveralTeamsOfTheRadixSort) {
  if (lanes == 1) GTEST_SKIP() << "these cards have warps";
  using Item = Impl::Keyed<int, int>;
  auto const items = [](Card const& card) { return Impl::radix_items_on<Exec, Item>(card, 256); };
  constexpr int most = Impl::radix_thread_items<Exec, Item>;
  for (Card const& card : {h100, a100, v100, rtx3090}) EXPECT_EQ(items(card), most);
  Card const& small = lanes == 64 ? mi250x : t4;
  EXPECT_GE(items(small), most / 2);
  EXPECT_LT(items(small) * 256 * Impl::bytes_of<Item>, small.on_chip_bytes / 2);
}

TEST(Cards, GiveSmallerTeamsToARangeWithLessMemory) {
  if (lanes == 1) GTEST_SKIP() << "these cards have warps";
  Bellows::ScratchPlan plan;
  static_cast<void>(plan.per_thread<char*>(128));
  auto const team_size = [&](Card const& card) {
    ScopedOverrides const forced;
    forced->card = &card;
    return Impl::range_team_size<Exec>("subject", Impl::Access::state(plan), 256);
  };
  EXPECT_EQ(team_size(h100), 256);
  EXPECT_EQ(team_size(mi250x), 128);
}

// ---- parallel_emit

using Vector = Bellows::AppendVector<int64_t, Space>;
using Map = Bellows::AccumulateMap<int64_t, double, Bellows::Op::Sum, Space>;
using Ragged = Bellows::RaggedArray<int64_t, Space>;
using Padded = Bellows::PaddedArray<int64_t, Space>;
using Bins = Bellows::Accumulator<double, Bellows::Op::Sum, Space>;
using Bellows::at_most;
using Bellows::into;

// Gives each item's number to a container of values, and 1 under its key to any other.
struct EmitOne {
  template <class Emit>
  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const {
    if constexpr (std::is_same_v<Emit, Map::emitter_type> ||
                  std::is_same_v<Emit, Bins::emitter_type>) {
      emit(i % keys, 1.0);
    } else {
      emit(i);
    }
  }
};

TEST(Cards, FillVectorsOnChip) {
  expect_no_spill([] {
    Exec const exec;
    Vector const vector(exec, "subject");
    Range const range(0, n);
    Bellows::parallel_emit("subject", range, vector, at_most(1), EmitOne{});
    EXPECT_EQ(vector.size(exec), n);
    // A short bound and a long one are put in order by different kernels.
    for (int const bound : {1, 100}) {
      vector.clear(exec);
      Bellows::parallel_emit("subject", range, into(vector, at_most(bound), Bellows::in_order),
                             EmitOne{});
      EXPECT_TRUE(holds(vector.view(exec), tabulate(n, [](int64_t i) { return i; })));
    }
    Bellows::erase_if(exec, vector, IsEven{});
    EXPECT_EQ(vector.size(exec), n / 2);
  });
}

TEST(Cards, FillMapsOnChip) {
  expect_no_spill([] {
    Map const map(Exec(), "subject");
    Bellows::parallel_emit("subject", Range(0, n), map, at_most(1), EmitOne{});
    EXPECT_TRUE(holds(map.extract(Exec()).values, std::vector<double>(keys, 1.0 * n / keys)));
  });
}

struct EmitManyKeys {
  KOKKOS_FUNCTION void operator()(int64_t i, Map::emitter_type& emit) const {
    emit(scramble_below(i % 1280, int64_t{1} << 31), 1.0);
  }
};

TEST(Cards, SplitAMapsUpdatesOnChip) {
  BELLOWS_SKIP_WITHOUT_WARPS();
  ScopedOverrides const overrides;
  overrides->split_items = 0;
  overrides->teams = 1;
  expect_no_spill(
      [] {
        Map const map(Exec(), "subject", 1280);
        Bellows::parallel_emit("subject", Range(0, 144 * 1280), map, EmitManyKeys{});
        EXPECT_TRUE(holds(map.extract(Exec()).values, std::vector<double>(1280, 144)));
      },
      absorb_label);
}

TEST(Cards, FillRowsOnChip) {
  expect_no_spill([] {
    Ragged const ragged(Exec(), "subject");
    Bellows::parallel_emit("subject", Range(0, n), ragged, at_most(1), EmitOne{});
    EXPECT_TRUE(holds(ragged.entries(), tabulate(n, [](int64_t i) { return i; })));
    Padded const padded(Exec(), "subject");
    Bellows::parallel_emit("subject", Range(0, n), padded, at_most(1), EmitOne{});
    EXPECT_EQ(padded.num_rows(), n);
  });
}

TEST(Cards, FillBinsOnChip) {
  expect_no_spill([] {
    Bins const bins(Exec(), "subject", keys);
    Bellows::parallel_emit("subject", Range(0, n), into(bins), EmitOne{});
    EXPECT_TRUE(holds(bins.values(Exec()), std::vector<double>(keys, 1.0 * n / keys)));
  });
}

struct EmitToAll {
  KOKKOS_FUNCTION void operator()(int64_t i, Vector::inserter_type& append, Map::emitter_type& emit,
                                  Bins::emitter_type& tally, int64_t& sum) const {
    append(i);
    emit(i % keys, 1.0);
    tally(i % keys, 1.0);
    ++sum;
  }
};

TEST(Cards, FillSeveralOutputsOnChip) {
  expect_no_spill([] {
    Exec const exec;
    Vector const vector(exec, "subject");
    Map const map(exec, "subject");
    Bins const bins(exec, "subject", keys);
    int64_t sum = 0;
    Bellows::parallel_emit("subject", Range(0, n), Bellows::insert_into(vector, at_most(1)),
                           into(map, at_most(1)), into(bins), into(Kokkos::Sum<int64_t>(sum)),
                           EmitToAll{});
    EXPECT_EQ(vector.size(exec), n);
    EXPECT_EQ(map.size(exec), keys);
    EXPECT_EQ(sum, n);
  });
}

struct EmitRank {
  KOKKOS_FUNCTION void operator()(Member const& team, Vector::emitter_type& emit) const {
    emit(team.team_rank());
  }
};

TEST(Cards, EmitFromTeamsOnChip) {
  expect_no_spill([] {
    Vector const vector(Exec(), "subject");
    Bellows::parallel_emit("subject", Teams(8, 128), vector, at_most(128), EmitRank{});
    EXPECT_EQ(vector.size(Exec()), 8 * 128);
  });
}

}  // namespace
}  // namespace BellowsTest::CardsTests

#endif
