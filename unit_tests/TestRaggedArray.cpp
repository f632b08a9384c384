#include <Bellows_RaggedArray.hpp>

#include "Checked.hpp"
#include "Elements.hpp"
#include "Observe.hpp"

namespace BellowsTest::RaggedArrayTests {
namespace {

// Each row again, backwards.
struct EmitReversed {
  Ragged::ref_type rows;

  KOKKOS_FUNCTION void operator()(int64_t i, Ragged::emitter_type& emit) const {
    auto const row = rows.row(rows.num_rows() - 1 - i);
    for (auto k = static_cast<int64_t>(row.extent(0)); k > 0; --k) emit(row(k - 1));
  }
};

TEST(RaggedArray, RowMapFollowsTheRowLengths) {
  for (Contract const contract : all_contracts) {
    Checked<Ragged> subject;
    ASSERT_TRUE(subject.emits(Job({2, 0, 5, 0}, contract)));
    EXPECT_TRUE(holds(subject->row_map(), {0, 2, 2, 7, 7}));
    EXPECT_EQ(subject->num_rows(), 4);
    EXPECT_EQ(subject->num_entries(), 7);
  }
}

TEST(RaggedArray, RowsOfEveryLengthKeepTheirOrder) {
  auto const lengths = tabulate(sized(600, 150), [](int64_t i) { return static_cast<int>(i); });
  for_each_tuning([&] {
    for (Contract const contract : all_contracts) {
      EXPECT_TRUE(Checked<Ragged>().emits(Job(lengths, contract)));
    }
  });
}

TEST(RaggedArray, AFewRowsMayBeThousandsOfTimesLonger) {
  for (Contract const contract : all_contracts) {
    Job job(random_ints(5000, 6, 1), contract);
    for (int const row : {0, 31, 32, 2500, 4999}) {
      job.counts[row] = static_cast<int>(sized(60000, 5000)) + row;
    }
    EXPECT_TRUE(Checked<Ragged>().emits(job));
  }
}

// With so small a budget, one GPU thread reruns row after row, and each ends inside a bundle.
TEST(RaggedArray, RowsOfOddLengthsArriveWholeOnASecondRun) {
  TinyFixedOverflow const overflow;
  int const shortest = on_host ? 20001 : 2001;
  auto const lengths = tabulate(32, [&](int64_t i) { return shortest + 2 * static_cast<int>(i); });
  Checked<Ragged> subject;
  EXPECT_TRUE(subject.emits(Job(lengths, Contract::repeatable)));
  EXPECT_FALSE(subject.ran_between(1, 1));
}

TEST(RaggedArray, EarlierRowsStayReadableWhileItGrows) {
  for_each_tuning([] {
    Checked<Ragged> subject;
    ASSERT_TRUE(subject.emits(Job(random_ints(3000, 12, 2))));
    subject->shrink_to_fit(Exec());
    auto const view = subject->entries();
    auto const before = to_host(view);
    Bellows::parallel_emit("reverse", Range(0, 3000), *subject, Bellows::repeatable,
                           EmitReversed{subject->ref()});
    auto expected = before;
    expected.insert(expected.end(), before.rbegin(), before.rend());
    EXPECT_TRUE(holds(subject->entries(), expected));
    *subject = Ragged();
    EXPECT_TRUE(holds(view, before));
  });
}

TEST(RaggedArray, ClearedRowsStayReadableWhileItIsRefilled) {
  auto const lengths = random_ints(3000, 4, 1);
  Checked<Ragged> subject;
  ASSERT_TRUE(subject.emits(Job(lengths, Contract::at_most)));
  auto expected = to_host(subject->entries());
  std::reverse(expected.begin(), expected.end());
  EmitReversed const reversed{subject->ref()};
  subject->clear(Exec());
  Bellows::parallel_emit("reverse", Range(0, length(lengths)), *subject, Bellows::at_most(3),
                         reversed);
  EXPECT_TRUE(holds(subject->entries(), expected));
}

TEST(RaggedArray, ReservedRowsAndEntriesDoNotMove) {
  Checked<Ragged> subject;
  subject->reserve(Exec(), 6000, 3000);
  ASSERT_TRUE(subject.emits(Job({2})));
  auto const* const row_map = subject->row_map().data();
  auto const* const entries = subject->entries().data();
  ASSERT_TRUE(subject.emits(Job(std::vector<int>(2999, 2))));
  EXPECT_EQ(subject->row_map().data(), row_map);
  EXPECT_EQ(subject->entries().data(), entries);
}

// As in a function that keeps no state, and returns the Views.
TEST(RaggedArray, ANewOneTakesTheOverflowOfTheLast) {
  for (Policy const policy : {Policy::range, Policy::teams}) {
    Job const job(random_ints(sized(20000, 600), 100, 7), Contract::repeatable, policy);
    Bellows::release_cache();
    ASSERT_TRUE(Checked<Ragged>().emits(job));
    Checked<Ragged> subject;
    std::vector<std::string> const its_own{"subject", "subject::row_map"};
    EXPECT_TRUE(same(in_order(observe([&] { subject.run(job); }).allocations), its_own)) << job;
    EXPECT_TRUE(subject.ran_between(1, 1)) << job;
    EXPECT_TRUE(subject.is_right()) << job;
  }
}

TEST(RaggedArray, ANewOneLeavesOthersTheirWorkspace) {
  Job const short_rows(std::vector<int>(50, 30), Contract::repeatable);
  Job const long_rows(std::vector<int>(50, 2000), Contract::repeatable);
  ScopedOverrides const overrides;
  overrides->teams = 1;
  Bellows::release_cache();
  Checked<Ragged> kept(8000);
  auto const refill = [&] {
    Bellows::Temporary<char*, Space> const unrelated(Exec(), "unrelated", 200000);
    kept.clear();
    kept.run(short_rows);
  };
  refill();
  ASSERT_TRUE(Checked<Ragged>().emits(long_rows));
  EXPECT_TRUE(same(observe(refill).allocations, {}));
}

// In a team of one thread, or with barriers between them, the calls do have an order.
TEST(RaggedArray, ATeamsRowKeepsTheOrderOfItsCalls) {
  for (Contract const contract : all_contracts) {
    Job job({3, 0, 2}, contract, Policy::teams);
    job.team_size = 1;
    Checked<Ragged> subject;
    subject.run(job);
    EXPECT_TRUE(holds(subject->entries(),
                      {code_of(0, 0), code_of(0, 1), code_of(0, 2), code_of(2, 0), code_of(2, 1)}))
        << job;
  }
}

TEST(RaggedArray, ReadingItsShapeDoesNotWait) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Checked<Ragged> subject;
  subject.run(Job({1, 2}));
  EXPECT_TRUE(waits(0, [&] {
    EXPECT_EQ(subject->row_map().extent_int(0), subject->num_rows() + 1);
    EXPECT_EQ(subject->entries().extent_int(0), subject->num_entries());
  }));
}

// Narrow offsets share the instantiation of the narrowest element.
template <class T>
using RaggedOf =
    Bellows::RaggedArray<T, Space, std::conditional_t<sizeof(T) == 1, std::int16_t, int64_t>>;

template <class T>
class RaggedArrayOf : public testing::Test {};
TYPED_TEST_SUITE(RaggedArrayOf, ElementTypes, );

TYPED_TEST(RaggedArrayOf, KeepsElementsIntactThroughGrowth) {
  for_each_tuning([] {
    RaggedOf<TypeParam> ragged(Exec(), "subject");
    emit_elements(ragged, 0, 1000);
    emit_elements(ragged, 1000, 2001);
    EXPECT_TRUE(is_aligned(ragged.entries().data()));
    EXPECT_TRUE(holds(ragged.entries(), emitted_elements<TypeParam>(2001)));
    EXPECT_EQ(to_host(ragged.row_map()).at(2001), 2001);
  });
}

TEST(RaggedArray, RejectsMoreEntriesThanItsOffsetsHold) {
  RaggedOf<std::uint8_t> ragged(Exec(), "subject");
  emit_elements(ragged, 0, 32768);
  EXPECT_EQ(ragged.num_entries(), 32767);
  EXPECT_TRUE(throws_error([&] { emit_elements(ragged, 1, 2); }, {"subject", "32768", "32767"}));
  EXPECT_EQ(ragged.num_rows(), 32768);
  EXPECT_TRUE(holds(ragged.entries(), emitted_elements<std::uint8_t>(32768)));
}

TEST(RaggedArrayDeathTest, ARowOutOfRange) {
  expect_abort(
      [] {
        Ragged const empty(Exec(), "subject");
        Bellows::parallel_emit("reverse", Range(0, 1), empty, Bellows::repeatable,
                               EmitReversed{empty.ref()});
      },
      "no such row");
}

}  // namespace
}  // namespace BellowsTest::RaggedArrayTests
