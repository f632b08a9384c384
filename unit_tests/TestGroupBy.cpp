#include <Bellows_GroupBy.hpp>

#include "Observe.hpp"

namespace BellowsTest::GroupByTests {
namespace {

template <class Index>
using Groups = Bellows::RaggedArray<Index, Space>;

struct KeyOf {
  View<int const*> keys;
  int64_t begin;
  View<int*> calls;  // counted unless empty

  KOKKOS_FUNCTION int operator()(int64_t i) const {
    if (calls.size() != 0) Kokkos::atomic_add(&calls(i - begin), 1);
    return keys(i - begin);
  }
};

struct Input {
  std::vector<int> keys;
  int64_t num_groups;
  int64_t begin = 0;

  Range range(Exec const& exec) const { return {exec, begin, begin + length(keys)}; }
  KeyOf key_of(Exec const& exec) const { return {to_device(keys, exec), begin, {}}; }

  template <class Index = int64_t>
  Groups<Index> group(Exec const& exec = {}) const {
    return Bellows::group_by<Index>("subject", range(exec), num_groups, key_of(exec));
  }

  void regroup(Groups<int64_t>& out, Exec const& exec = {}) const {
    Bellows::group_by("subject", range(exec), num_groups, out, key_of(exec));
  }

  template <class Index>
  testing::AssertionResult gives(Groups<Index> const& groups, Exec const& exec = {}) const {
    std::vector<std::vector<Index>> rows(num_groups);
    for (int64_t i = 0; i < length(keys); ++i) {
      if (keys[i] >= 0) rows[keys[i]].push_back(static_cast<Index>(begin + i));
    }
    std::vector<int64_t> row_map{0};
    std::vector<Index> entries;
    for (auto const& row : rows) {
      entries.insert(entries.end(), row.begin(), row.end());
      row_map.push_back(length(entries));
    }
    auto result = holds(groups.row_map(), row_map, exec);
    if (result) result = holds(groups.entries(), entries, exec);
    return result << " (" << keys.size() << " items, " << num_groups << " groups)";
  }
};

// About one key in eight is negative.
Input random_input(int64_t n, int64_t num_groups, int64_t seed) {
  int const negatives = static_cast<int>(num_groups / 8 + 1);
  Input input{random_ints(n, num_groups + negatives, seed), num_groups, seed % 50};
  for (int& key : input.keys) key -= negatives;
  return input;
}

TEST(GroupBy, ListsItemsInOrderAndLeavesOutNegativeKeys) {
  auto const groups = Input{{2, -1, 0, 2, 0, -5, 2}, 4}.group();
  EXPECT_TRUE(holds(groups.row_map(), {0, 2, 2, 5, 5}));
  EXPECT_TRUE(holds(groups.entries(), {2, 4, 0, 3, 6}));
}

TEST(GroupBy, MatchesTheReferenceAtEveryBoundary) {
  for_each_tuning([] {
    for (int64_t const n : boundary_sizes()) {
      for (int64_t const num_groups : {3, 1000}) {
        Input const input = random_input(n, num_groups, n);
        ASSERT_TRUE(input.gives(input.group()));
      }
    }
  });
}

TEST(GroupBy, TakesAnyNumberOfGroups) {
  for (int64_t const num_groups : {0, 1, 2, 15, 16, 17, 255, 256, 257, 65535, 65536, 65537}) {
    Input const input = random_input(sized(70001, 3001), num_groups, num_groups);
    EXPECT_TRUE(input.gives(input.group()));
  }
}

TEST(GroupBy, OrdersOneHugeGroupAmongSmallOnes) {
  Input input = random_input(sized(200000, 9000), 5000, 1);
  for (int64_t i = 0; i < length(input.keys); i += 2) input.keys[i] = 4321;
  EXPECT_TRUE(input.gives(input.group()));
}

TEST(GroupBy, TakesNarrowIndicesOnlyIfTheyFit) {
  Input input = random_input(3000, 40, 2);
  EXPECT_TRUE(input.gives(input.group<int>()));
  input.begin = int64_t{1} << 33;
  EXPECT_TRUE(input.gives(input.group()));
  EXPECT_TRUE(throws_error([&] { input.group<int>(); }, {"subject"}));
}

// group_by takes these only beyond 2^32 items or groups.
TEST(GroupBy, IsTheSameInWordsOfEightBytes) {
  for (int64_t const num_groups : {5, 700}) {
    Input const input = random_input(1500, num_groups, 9);
    Groups<int64_t> const groups(Exec(), "subject");
    Bellows::Impl::group_items<std::uint64_t, void>(
        Exec(), "subject", input.begin, length(input.keys), num_groups,
        *Bellows::Impl::Access::state(groups), input.key_of(Exec()));
    EXPECT_TRUE(input.gives(groups));
  }
}

TEST(GroupBy, AsksForEachKeyOnce) {
  Input const input = random_input(2500, 300, 10);
  KeyOf key_of = input.key_of(Exec());
  key_of.calls = filled(length(input.keys), 0);
  EXPECT_TRUE(input.gives(Bellows::group_by("subject", input.range(Exec()), 300, key_of)));
  EXPECT_TRUE(holds(key_of.calls, std::vector<int>(input.keys.size(), 1)));
}

TEST(GroupBy, TakesFewGroupsInUseAmongManyOrNone) {
  for (int64_t const in_use : {0, 1, 4}) {
    auto const key = [&](int64_t i) {
      return static_cast<int>(scramble_below(i, in_use + 1) - 1) * 0x4001;
    };
    Input const input{tabulate(1100, key), 70000};
    EXPECT_TRUE(input.gives(input.group()));
  }
}

TEST(GroupBy, RefillingReplacesTheContentsAndAllocatesNothing) {
  Groups<int64_t> groups(Exec(), "subject");
  for (Input const& input : {random_input(100, 7, 3), random_input(9000, 300, 4),
                             random_input(0, 2, 5), random_input(5000, 40, 6)}) {
    EXPECT_TRUE(allocates_nothing_once_warm([&] { input.regroup(groups); }));
    EXPECT_TRUE(input.gives(groups));
  }
}

TEST(GroupBy, RejectsBadArguments) {
  EXPECT_TRUE(throws_error([] { Input{{0, 41, 1}, 41}.group(); }, {"subject", "41"}));
  EXPECT_TRUE(throws_error([] { Input{{0}, 0}.group(); }, {"subject"}));
  EXPECT_TRUE(throws_error([] { Input{{}, -7}.group(); }, {"subject", "-7"}));
  Groups<int64_t> never_made;
  EXPECT_TRUE(throws_error([&] { Input{{0}, 1}.regroup(never_made); }));
}

TEST(GroupBy, ABadKeyChangesNothingWhetherOrNotThereIsRoom) {
  Input const input = random_input(900, 300, 11);
  auto groups = input.group();
  for (auto [n, num_groups] : {std::pair(500, 5), {500, 300}, {2500, 300}}) {
    Input bad = random_input(n, num_groups, 12);
    bad.keys.back() = num_groups;
    EXPECT_TRUE(throws_error([&] { bad.regroup(groups); }, {"subject"}));
    EXPECT_TRUE(input.gives(groups));
  }
}

TEST(GroupBy, SurvivesAllocationFailure) {
  Input const input = random_input(5000, 300, 7);
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto groups = Input{{1, 0}, 2}.group();
    if (!attempt([&] { input.regroup(groups); })) {
      EXPECT_EQ(to_host(groups.row_map()).at(groups.num_rows()), groups.num_entries());
      input.regroup(groups);
    }
    EXPECT_TRUE(input.gives(groups));
  });
}

TEST(GroupBy, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Input const input = random_input(9000, 300, 8);
  EXPECT_TRUE(stays_on_its_instance(
      "subject", [&](Exec const& exec) { EXPECT_TRUE(input.gives(input.group(exec), exec)); }));
}

TEST(GroupBy, IsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Input const input = random_input(scramble_below(seed, 6000), int64_t{1} << seed % 11, seed);
    EXPECT_TRUE(input.gives(input.group(exec), exec));
  });
}

}  // namespace
}  // namespace BellowsTest::GroupByTests
