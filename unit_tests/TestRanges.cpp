// Device ranges and segments, under the three calls that take them.
#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

#include "Observe.hpp"

namespace BellowsTest::RangesTests {
namespace {

using Vector = Bellows::AppendVector<int64_t, Space>;
using Ragged = Bellows::RaggedArray<int64_t, Space>;
using Scratch = Bellows::Scratch<Exec>;
using Bellows::at_most;
using Bellows::into;

KOKKOS_FUNCTION int64_t code_of(int64_t i, int64_t j) { return i * 1000000 + j; }

View<int> count_of(int64_t n, Exec const& exec = {}) {
  return Kokkos::subview(filled(1, static_cast<int>(n), exec), 0);
}

struct LengthOf {
  View<int*> lengths;
  int64_t first = 0;

  KOKKOS_FUNCTION int operator()(int64_t i) const { return lengths(i - first); }
};

// The segments of these lengths, of which only the device knows the number.
auto segments_of(std::vector<int> const& lengths, Exec const& exec = {}) {
  return Bellows::segments(
      Bellows::device_range(exec, count_of(length(lengths), exec), 2 * length(lengths) + 5),
      LengthOf{to_device(lengths, exec)});
}

std::vector<int64_t> codes_of(std::vector<int> const& lengths, int64_t first = 0) {
  std::vector<int64_t> codes;
  for (int64_t i = 0; i < length(lengths); ++i) {
    for (int j = 0; j < lengths[i]; ++j) codes.push_back(code_of(first + i, j));
  }
  return codes;
}

std::vector<int64_t> offsets_of(std::vector<int> const& lengths) {
  std::vector<int64_t> offsets{0};
  for (int const n : lengths) offsets.push_back(offsets.back() + n);
  return offsets;
}

// No segments, only empty ones, one with all the work, even ones, and a few long among short.
std::vector<std::vector<int>> shapes() {
  int const many = static_cast<int>(sized(20000, 700));
  std::vector<int> lone(many);
  lone[many / 3] = many;
  auto skewed = random_ints(many, 3, 1);
  for (int const at : {0, 40, many - 1}) skewed[at] = many / 2;
  return {{}, {0, 0, 0}, {0, 3, 0, 0, 2}, lone, std::vector<int>(many / 4, 4), skewed};
}

struct PushCodes {
  Vector::ref_type codes;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j) const {
    static_cast<void>(codes.try_push(code_of(i, j)));
  }
};

struct EmitCodes {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Vector::emitter_type& emit,
                                  int64_t& items) const {
    emit(code_of(i, j));
    ++items;
  }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Ragged::emitter_type& emit) const {
    for (int64_t k = 0; k < j % 3; ++k) emit(code_of(i, j) + k);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Ragged::emitter_type& emit) const {
    for (int64_t k = 0; k < i % 3; ++k) emit(code_of(i, k));
  }
};

TEST(Ranges, ParallelForVisitsEachItemOfEachSegmentOnce) {
  for_each_tuning([] {
    for (auto const& lengths : sample(shapes(), 3)) {
      auto const expected = codes_of(lengths);
      Vector const codes(Exec(), "subject", length(expected) + 1);
      Bellows::parallel_for("visit", segments_of(lengths), PushCodes{codes.ref()});
      EXPECT_TRUE(same(in_order(to_host(codes.view(Exec()))), expected));
    }
  });
}

TEST(Ranges, ARowMapGivesItsRowsWhereverItStarts) {
  Vector const codes(Exec(), "subject", 8);
  auto const visit = [&](std::vector<unsigned> const& row_map) {
    codes.clear(Exec());
    Bellows::parallel_for("visit", Bellows::segments(Exec(), to_device(row_map)),
                          PushCodes{codes.ref()});
    return in_order(to_host(codes.view(Exec())));
  };
  EXPECT_TRUE(same(visit({7, 7, 10, 10, 10, 12}),
                   {code_of(1, 0), code_of(1, 1), code_of(1, 2), code_of(4, 0), code_of(4, 1)}));
  EXPECT_TRUE(same(visit({7}), {}));
  EXPECT_TRUE(same(visit({}), {}));
}

// Its code passes through scratch, and only the work tag selects its members.
struct LargestCode {
  Bellows::ThreadSlot<int64_t*> slot;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int64_t i, int64_t j, Scratch& scratch,
                                  int64_t& most) const {
    scratch[slot](1) = code_of(i, j);
    join(Tag{}, most, scratch[slot](1));
  }
  KOKKOS_FUNCTION void init(Tag /*tag*/, int64_t& most) const { most = -code_of(100, 0); }
  KOKKOS_FUNCTION void join(Tag /*tag*/, int64_t& most, int64_t const& other) const {
    if (other > most) most = other;
  }
};

TEST(Ranges, SegmentsKeepTheStartAndTheTagOfTheirRange) {
  Bellows::ScratchPlan plan;
  LargestCode const largest{plan.per_thread<int64_t*>(2)};
  auto const segments =
      Bellows::segments(TaggedRange<Tag>(-9, -4), LengthOf{to_device<int>({5, 0, 70, 3, 0}), -9});
  int64_t most = 0;
  Bellows::parallel_reduce("largest", segments, plan, largest, most);
  EXPECT_EQ(most, code_of(-6, 2));
}

struct PushThroughScratch {
  Bellows::ThreadSlot<int64_t*> slot;
  Vector::ref_type codes;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Scratch& scratch) const {
    scratch[slot](1) = code_of(i, j);
    static_cast<void>(codes.try_push(scratch[slot](1)));
  }
};

TEST(Ranges, ParallelForGivesEachItemItsScratch) {
  std::vector<int> const lengths{5, 0, 70, 3};
  Vector const codes(Exec(), "subject", 100);
  Bellows::ScratchPlan plan;
  PushThroughScratch const push{plan.per_thread<int64_t*>(2), codes.ref()};
  Bellows::parallel_for("visit", segments_of(lengths), plan, push);
  EXPECT_TRUE(same(in_order(to_host(codes.view(Exec()))), codes_of(lengths)));
}

struct SumIndices {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& sum) const { sum += i + 1; }
};

TEST(Ranges, ADeviceRangeReadsItsCountAtEachCall) {
  auto const count = count_of(0);
  auto const range = Bellows::device_range(Exec(), count, 10000);
  for (int const n : {0, 1, 10000, 33}) {
    assign(count, {n});
    int64_t sum = -1;
    Bellows::parallel_reduce("sum", range, SumIndices{}, sum);
    EXPECT_EQ(sum, n * (n + 1) / 2);
  }
}

struct IsOdd {
  KOKKOS_FUNCTION bool operator()(int64_t value) const { return value % 2 != 0; }
};

struct EmitIndex {
  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& emit) const { emit(i); }
};

TEST(Ranges, AVectorsRangeFollowsItsSize) {
  Exec const exec;
  Vector const source(exec, "source", 100);
  auto const range = source.range(exec);
  Vector const seen(exec, "subject");
  for (int64_t const n : {100, 0, 7}) {
    source.clear(exec);
    source.resize(exec, n);
    seen.clear(exec);
    Bellows::parallel_emit("copy", range, seen, at_most(1), EmitIndex{});
    EXPECT_TRUE(same(in_order(to_host(seen.view(exec))), tabulate(n, [](int64_t i) { return i; })));
  }
  int64_t sum = 0;
  Bellows::parallel_reduce("sum", Bellows::device_range(exec, erase_if(exec, seen, IsOdd{}), 7),
                           SumIndices{}, sum);
  EXPECT_EQ(sum, 1 + 2 + 3);
}

TEST(Ranges, ACallMayAppendToTheVectorWhoseRangeItRuns) {
  for_each_tuning([] {
    int64_t const n = sized(300000, 3000);
    Vector const queue(Exec(), "subject");
    queue.resize(Exec(), n, -1);
    Bellows::parallel_emit("double", queue.range(Exec()), queue, at_most(1), EmitIndex{});
    EXPECT_TRUE(same(in_order(to_host(queue.view(Exec()))),
                     tabulate(2 * n, [&](int64_t i) { return std::max<int64_t>(i - n, -1); })));
  });
}

TEST(Ranges, EmittingOverSegmentsGrowsFromZero) {
  for_each_tuning([] {
    for (auto const& lengths : sample(shapes(), 3)) {
      Vector const codes(Exec(), "subject");
      int64_t items = -1;
      Bellows::parallel_emit("list", segments_of(lengths), into(codes, Bellows::repeatable),
                             into(Kokkos::Sum<int64_t>(items)), EmitCodes{});
      EXPECT_TRUE(same(in_order(to_host(codes.view(Exec()))), codes_of(lengths)));
      EXPECT_EQ(items, offsets_of(lengths).back());
    }
  });
}

struct BoundOfItem {
  int64_t liar = -1;

  KOKKOS_FUNCTION int64_t operator()(int64_t i, int64_t j) const {
    return j % 3 - (code_of(i, j) == liar ? 1 : 0);
  }
};

TEST(Ranges, EachSegmentFillsOneRowInOrder) {
  for_each_tuning([] {
    Ragged const rows(Exec(), "subject");
    std::vector<int64_t> row_map{0};
    std::vector<int64_t> entries;
    for (auto const& lengths : sample(shapes(), 3)) {
      Bellows::parallel_emit("rows", segments_of(lengths), rows, at_most(BoundOfItem{}),
                             EmitCodes{});
      for (int64_t i = 0; i < length(lengths); ++i) {
        for (int j = 0; j < lengths[i]; ++j) {
          for (int k = 0; k < j % 3; ++k) entries.push_back(code_of(i, j) + k);
        }
        row_map.push_back(length(entries));
      }
    }
    EXPECT_TRUE(holds(rows.row_map(), row_map));
    EXPECT_TRUE(holds(rows.entries(), entries));
  });
}

TEST(Ranges, ADeviceRangeAddsARowForEachItemBelowItsCount) {
  Ragged const rows(Exec(), "subject");
  for (int const n : {0, 5}) {
    Bellows::parallel_emit("rows", Bellows::device_range(Exec(), count_of(n), 1000), rows,
                           at_most(2), EmitCodes{});
  }
  EXPECT_TRUE(holds(rows.row_map(), {0, 0, 1, 3, 3, 4}));
  EXPECT_TRUE(holds(rows.entries(), {code_of(1, 0), code_of(2, 0), code_of(2, 1), code_of(4, 0)}));
}

TEST(Ranges, ABrokenBoundNamesTheItemOfADeviceRange) {
  Ragged const rows(Exec(), "subject");
  auto const range = Bellows::device_range(Exec(), count_of(4), 1000);
  EXPECT_TRUE(
      throws_error([&] { Bellows::parallel_emit("rows", range, rows, at_most(1), EmitCodes{}); },
                   {"rows", "item 2", "at_most(1)"}));
}

TEST(Ranges, ABrokenBoundNamesTheSegmentAndItsItem) {
  Ragged const rows(Exec(), "subject");
  EXPECT_TRUE(throws_error(
      [&] {
        Bellows::parallel_emit("rows", segments_of({4, 0, 9}), rows,
                               at_most(BoundOfItem{code_of(2, 5)}), EmitCodes{});
      },
      {"rows", "item (2, 5)", "at_most(1)"}));
  EXPECT_EQ(rows.num_rows(), 0);
}

TEST(Ranges, MakingOneLaunchesNothingAndALoopNeitherWaitsNorAllocates) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  auto const count = count_of(2);
  LengthOf const lengths{to_device<int>({3, 4})};
  auto const make = [&] {
    return Bellows::segments(Bellows::device_range(Exec(), count, 2), lengths);
  };
  Observed const making = observe(make);
  EXPECT_TRUE(making.kernels.empty() && making.fences.empty() && making.allocations.empty());

  Vector const codes(Exec(), "subject", 7);
  auto const visit = [&] { Bellows::parallel_for("visit", make(), PushCodes{codes.ref()}); };
  EXPECT_TRUE(waits(0, visit));
  EXPECT_TRUE(allocates_nothing_once_warm(visit));
}

TEST(Ranges, EmittingWaitsOnceAndStaysOnItsInstance) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();  // There, a call waits to learn its largest bound.
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  auto const segments = segments_of({3, 0, 50});
  Ragged const rows(Exec(), "subject");
  auto const refill = [&] {
    rows.clear(Exec());
    Bellows::parallel_emit("rows", segments, rows, at_most(BoundOfItem{}), EmitCodes{});
  };
  EXPECT_TRUE(allocates_nothing_once_warm(refill));
  EXPECT_TRUE(waits(1, refill));
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    Bellows::parallel_emit("subject's rows", segments_of({3, 0, 50}, exec), Ragged(exec, "subject"),
                           at_most(BoundOfItem{}), EmitCodes{});
  }));
}

TEST(Ranges, RejectsANegativeMaxAndAnEmptyCount) {
  EXPECT_TRUE(throws_error([] { Bellows::device_range(Exec(), count_of(0), -3); }, {"max", "-3"}));
  EXPECT_TRUE(throws_error([] { Bellows::device_range(Exec(), View<int>(), 1); }, {"empty View"}));
}

TEST(RangesDeathTest, ACountAboveMax) {
  expect_abort(
      [] {
        int64_t sum = 0;
        Bellows::parallel_reduce("sum", Bellows::device_range(Exec(), count_of(11), 10),
                                 SumIndices{}, sum);
      },
      "above max .asked 11, available 10");
}

TEST(RangesDeathTest, ANegativeLength) {
  expect_abort(
      [] {
        Bellows::parallel_for("visit", segments_of({2, -1, 2}), PushCodes{});
      },
      "negative");
}

TEST(RangesDeathTest, ARangeFromBeforeAGrowth) {
  expect_abort(
      [] {
        Vector const vector(Exec(), "subject", 1);
        auto const range = vector.range(Exec());
        vector.reserve(Exec(), 2);
        Bellows::parallel_emit("copy", range, vector, at_most(1), EmitIndex{});
      },
      "from before its container grew");
}

}  // namespace
}  // namespace BellowsTest::RangesTests
