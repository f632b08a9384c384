// The application's own arrays, which grow in its own kernels.
#include <Bellows_GrowingExtent.hpp>

#include <numeric>

#include "Observe.hpp"

namespace BellowsTest::GrowingExtentTests {
namespace {

using Bellows::along;
using Extent = Bellows::GrowingExtent<Space>;
using Ref = Extent::ref_type;
template <class DataType, class... Layout>
using Growing = Bellows::GrowingView<View<DataType, Layout...>>;
using Numbers = std::vector<int64_t>;

std::string const label = own_label;

// The standing part of the overflow is as small as the backend allows.
class GrowingExtent : public testing::Test {
 protected:
  void SetUp() override {
    if (!overflow_is_fixed()) overrides->overflow_budget = 256;
    Bellows::release_cache();
  }
  void TearDown() override { Bellows::Impl::mapping_has_failed = false; }

  ScopedOverrides overrides;
};
using GrowingExtentDeathTest = GrowingExtent;

template <class F>
void run(int64_t items, F const& f, Exec const& exec = {}) {
  Kokkos::parallel_for(own_label, Range(exec, 0, items), f);
}

// Item i adds `each` rows, and writes i + 1 to them.
struct AddRows {
  Ref extent;
  Growing<int64_t*> ids;
  int64_t each = 1;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    int64_t const first = extent.add(each);
    for (int64_t k = 0; k < each; ++k) ids[first + k] = i + 1;
  }
};

struct Reach {
  Ref extent;
  int64_t size;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const { extent.reach(size); }
};

void add_rows(Extent const& extent, View<int64_t*>& ids, int64_t items, Exec const& exec = {}) {
  auto const growing = extent.attach(ids);
  run(items, AddRows{extent.ref(), growing}, exec);
}

// After `before`, the array has each of 1 to `items` once.
testing::AssertionResult has_new_rows(View<int64_t*> const& ids, Numbers before, int64_t items,
                                      Exec const& exec = {}) {
  Numbers found = to_host(ids, exec);
  if (length(found) < length(before) + items) return testing::AssertionFailure() << "too short";
  found.resize(before.size() + items);
  std::sort(found.begin() + length(before), found.end());
  for (int64_t i = 1; i <= items; ++i) before.push_back(i);
  return same(found, before);
}

// ---- Several arrays

template <class Layout>
struct AddToAll {
  Ref extent;
  Growing<int*> ids;
  Growing<double* [3], Layout> x;
  Bellows::GrowingView<View<float**, Layout>, 1> data;
  Bellows::GrowingView<View<TwelveBytes** [2], Layout>, 1> cubes;
  Growing<std::uint8_t*> bytes;
  Growing<CacheLine*> lines;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    int64_t const first = extent.add(i % 3);
    for (int64_t k = first; k < first + i % 3; ++k) {
      ids(k) = static_cast<int>(i);
      for (int d = 0; d < 3; ++d) x(k, d) = static_cast<double>(i + d);
      for (int d = 0; d < 6; ++d) data(d, k) = static_cast<float>(i + d);
      for (int d = 0; d < 4; ++d) cubes(d / 2, k, d % 2) = TwelveBytes(i + d);
      bytes(k) = static_cast<std::uint8_t>(i);
      lines(k) = CacheLine(is_aligned(&lines(k)) ? i : -1);
    }
  }
};

template <class V>
auto mirror(V const& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

template <class Layout>
void grow_together(int64_t items, int64_t room) {
  View<int*> ids;
  View<double* [3], Layout> x(label, room);
  View<float**, Layout> data(label, 6, 2 * room);
  View<TwelveBytes** [2], Layout> cubes(label, 2, room / 2);
  View<std::uint8_t*> bytes(label, room);
  View<CacheLine*> lines(label, room > 0 ? items : 0);
  Extent const extent(Exec(), "subject", 0);
  AddToAll<Layout> kernel{{},
                          extent.attach(ids),
                          extent.attach(x),
                          extent.attach(along<1>(data)),
                          extent.attach(along<1>(cubes)),
                          extent.attach(bytes),
                          extent.attach(lines)};
  extent.reserve(Exec(), overflow_is_fixed() ? items : 0);
  kernel.extent = extent.ref();
  run(items, kernel);
  int64_t const size = extent.finish(Exec());
  ASSERT_EQ(size, items - 1);
  EXPECT_EQ(extent.finish(Exec()), size);

  auto const [own, own_x, own_data, own_cubes, own_bytes, own_lines] =
      std::tuple(mirror(ids), mirror(x), mirror(data), mirror(cubes), mirror(bytes), mirror(lines));
  std::vector<int> rows_of(items);
  for (int64_t k = 0; k < size; ++k) {
    int const i = own(k);
    ASSERT_TRUE(++rows_of.at(i) == 1 || own(k - 1) == i)
        << "the rows of item " << i << " are apart";
    bool right = own_bytes(k) == static_cast<std::uint8_t>(i) && own_lines(k) == CacheLine(i);
    for (int d = 0; d < 3; ++d) right = right && own_x(k, d) == i + d;
    for (int d = 0; d < 6; ++d) right = right && own_data(d, k) == static_cast<float>(i + d);
    for (int d = 0; d < 4; ++d) right = right && own_cubes(d / 2, k, d % 2) == TwelveBytes(i + d);
    ASSERT_TRUE(right) << "row " << k;
  }
  EXPECT_TRUE(same(rows_of, tabulate(items, [](int64_t i) { return static_cast<int>(i % 3); })));
  ASSERT_GT(own.extent_int(0), size);
  EXPECT_EQ(own(own.extent(0) - 1), 0);
}

TEST_F(GrowingExtent, KeepsTheRowsOfAllArraysTogether) {
  int64_t const items = emulated ? 1000 : sized(1'000'000, 10'000);
  for (int64_t const room : {0, 301}) {
    grow_together<Kokkos::LayoutLeft>(items, room);
    grow_together<Kokkos::LayoutRight>(items, room);
  }
}

TEST_F(GrowingExtent, IsExactUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Numbers const before(scramble_below(seed, 50), -7);
    View<int64_t*> ids = to_device(before, exec);
    int64_t const items = scramble_below(seed + 1, emulated ? 2000 : 50000);
    Extent const extent(exec, "subject", length(before));
    if (overflow_is_fixed()) extent.reserve(exec, items);
    add_rows(extent, ids, items, exec);
    EXPECT_EQ(extent.finish(exec), length(before) + items);
    EXPECT_TRUE(has_new_rows(ids, before, items, exec));
  });
}

TEST_F(GrowingExtent, LeavesAnArrayWithRoomWhereItIs) {
  View<int64_t*> ids = filled<int64_t>(100, -7);
  int64_t const* const data = ids.data();
  Extent const extent(Exec(), "subject", 30);
  add_rows(extent, ids, 70);
  EXPECT_EQ(extent.finish(Exec()), 100);
  EXPECT_EQ(ids.data(), data);
  EXPECT_TRUE(has_new_rows(ids, Numbers(30, -7), 70));
}

// ---- What a row holds

struct Triple {
  int64_t written;
  int64_t changed;
  int64_t untouched;
};

struct AddOne {
  Ref extent;
  Growing<Triple*> rows;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const { rows(extent.add()).written = 5; }
};

struct ChangeAll {
  Ref extent;
  View<Growing<Triple*>> stored;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    Triple& row = stored()(k);
    row.changed += row.written + stored().index_of(&row) + extent.size();
  }
};

// The rounds share their overflow, so each has to find it at zero again.
TEST_F(GrowingExtent, ALaterKernelMayChangeARowWhichStartsAsZeros) {
  for (int64_t const n : Numbers{1, sized(200000, 3000), 700}) {
    View<Triple*> rows(label, 3);
    Extent const extent(Exec(), "subject", 0);
    auto const growing = extent.attach(rows);
    run(n, AddOne{extent.ref(), growing});
    auto const stored = uninitialised<char[sizeof(growing)]>();
    copy_to_device(Exec(), stored.data(), &growing, sizeof(growing));
    run(n, ChangeAll{extent.ref(),
                     View<Growing<Triple*>>(reinterpret_cast<Growing<Triple*>*>(stored.data()))});
    ASSERT_EQ(extent.finish(Exec()), n);
    auto const found = to_host(rows);
    for (int64_t k = 0; k < n; ++k) {
      ASSERT_EQ(found[k].changed, 5 + k + n);
      ASSERT_EQ(found[k].untouched, 0);
    }
  }
}

template <class Layout>
struct FillTriangle {
  Ref width;
  Bellows::GrowingView<View<int**, Layout>, 1> table;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    for (int n = 0; n < i; ++n) {
      width.reach(n + 1);
      table(i, n) = static_cast<int>(i) + n;
    }
  }
};

template <class Layout>
void fill_triangle(int rows) {
  View<int**, Layout> table(label, rows, 0);
  Extent const width(Exec(), "subject", 0);
  auto const growing = width.attach(along<1>(table));
  run(rows, FillTriangle<Layout>{width.ref(), growing});
  ASSERT_EQ(width.finish(Exec()), rows - 1);
  auto const found = mirror(table);
  for (int i = 0; i < rows; ++i) {
    for (int n = 0; n < found.extent_int(1); ++n) ASSERT_EQ(found(i, n), n < i ? i + n : 0);
  }
}

TEST_F(GrowingExtent, ATableGetsAsWideAsItsLongestRow) {
  fill_triangle<Kokkos::LayoutLeft>(emulated ? 100 : 1000);
  fill_triangle<Kokkos::LayoutRight>(emulated ? 100 : 1000);
}

struct FillWideRows {
  Ref extent;
  Growing<int**, Kokkos::LayoutRight> rows;
  int width;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const {
    int64_t const k = extent.add();
    int* const row = &rows(k, 0);
    for (int c = 0; c < width; ++c) row[c] = static_cast<int>(k) + c;
  }
};

TEST_F(GrowingExtent, ARowOfLayoutRightIsOneArray) {
  constexpr int width = 50021;
  View<int**, Kokkos::LayoutRight> rows(label, 0, width);
  Extent const extent(Exec(), "subject", 0);
  auto const growing = extent.attach(rows);
  run(7, FillWideRows{extent.ref(), growing, width});
  ASSERT_EQ(extent.finish(Exec()), 7);
  auto found = to_host(rows);
  found.resize(std::size_t{7} * width);
  EXPECT_TRUE(same(found, tabulate(length(found), [](int64_t e) {
                     return static_cast<int>(e / width + e % width);
                   })));
}

// ---- DualViews, and arrays that the application enlarges

struct Particles : Kokkos::DualView<int64_t*, Space> {
  using DualView::DualView;
};

struct AddToDual {
  Ref extent;
  Bellows::GrowingView<Particles::t_dev> ids;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const {
    int64_t const k = extent.add();
    ids(k) = k;
  }
};

// Of 10 rows, 4 are in use. Returns the number of calls of `grow`.
int grow_dual(int64_t items, bool with_function) {
  Particles ids(label, 10);
  std::iota(ids.view_host().data(), ids.view_host().data() + 4, 0);
  ids.modify_host();
  ids.sync_device();
  Extent const extent(Exec(), "subject", 4);
  auto const growing = extent.attach(ids);
  run(items, AddToDual{extent.ref(), growing});
  int calls = 0;
  auto const grow_on_host = [&](int64_t size) {
    ++calls;
    ids.sync_host();
    Particles larger(label, size);
    std::copy_n(ids.view_host().data(), 10, larger.view_host().data());
    larger.modify_host();
    ids = larger;
  };
  int64_t const size = with_function ? extent.finish(Exec(), grow_on_host) : extent.finish(Exec());
  ids.sync_host();
  EXPECT_TRUE(same(Numbers(ids.view_host().data(), ids.view_host().data() + size),
                   tabulate(4 + items, [](int64_t k) { return k; })));
  return calls;
}

TEST_F(GrowingExtent, ADualViewIsRightOnTheHostAfterASync) {
  EXPECT_EQ(grow_dual(6, true), 0);
  EXPECT_EQ(grow_dual(700, true), 1);
  grow_dual(6, false);
  grow_dual(700, false);
}

TEST_F(GrowingExtent, RefusesADualViewThatIsNewerOnTheHost) {
  if (on_host) GTEST_SKIP() << "both sides are one";
  Particles ids(label, 10);
  ids.modify_host();
  Extent const extent(Exec(), "subject", 4);
  EXPECT_TRUE(throws_error([&] { extent.attach(ids); }, {"subject", "sync"}));
}

TEST_F(GrowingExtent, OnlyAFunctionEnlargesWhatTheViewDoesNotOwn) {
  View<int64_t*> const whole = filled<int64_t>(20, -7);
  for (View<int64_t*> ids :
       {View<int64_t*>(whole.data(), 20), View<int64_t*>(Kokkos::subview(whole, std::pair(0, 10))),
        View<int64_t*>(Kokkos::subview(whole, std::pair(10, 20)))}) {
    Extent const extent(Exec(), "subject", 0);
    add_rows(extent, ids, 500);
    EXPECT_TRUE(throws_error([&] { extent.finish(Exec()); }, {"subject", "500", "function"}));
    EXPECT_TRUE(throws_error([&] { extent.finish(Exec(), [](int64_t) {}); }, {"500", "grow"}));
    EXPECT_EQ(extent.finish(Exec(), [&](int64_t size) { Kokkos::resize(ids, size); }), 500);
    EXPECT_TRUE(has_new_rows(ids, {}, 500));
  }
}

TEST_F(GrowingExtent, AViewOfAnUnmanagedTypeNeedsAFunctionToo) {
  View<int64_t*> const whole(label, 20);
  Kokkos::View<int64_t*, Space, Kokkos::MemoryUnmanaged> part(whole.data(), 5);
  Extent const extent(Exec(), "subject", 0);
  extent.attach(part);
  run(1, Reach{extent.ref(), 20});
  EXPECT_TRUE(throws_error([&] { extent.finish(Exec()); }, {"subject", "unmanaged"}));
  EXPECT_EQ(extent.finish(Exec(), [&](int64_t /*size*/) { part = whole; }), 20);
}

#ifdef BELLOWS_EMULATED_LANES
TEST_F(GrowingExtent, GrowsMemoryThatBelongsToAnotherExecutionSpace) {
  Kokkos::View<int64_t*, SharedSpace> ids;
  Bellows::GrowingExtent<SharedSpace> const extent(Exec(), "subject", 0);
  auto const growing = extent.attach(ids);
  run(300, [=, ref = extent.ref()](int64_t /*i*/) { growing(ref.add()) = 1; });
  EXPECT_EQ(extent.finish(Exec()), 300);
  EXPECT_EQ(std::accumulate(ids.data(), ids.data() + ids.size(), int64_t{0}), 300);
}
#endif

TEST_F(GrowingExtent, SomeRowsOfAMatrixAreAPartOfAnAllocation) {
  View<int**, Kokkos::LayoutLeft> const whole(label, 100, 3);
  View<int**, Kokkos::LayoutLeft> rows = Kokkos::subview(whole, std::pair(0, 10), Kokkos::ALL);
  Extent const extent(Exec(), "subject", 0);
  extent.attach(rows);
  run(1, Reach{extent.ref(), 20});
  EXPECT_TRUE(throws_error([&] { extent.finish(Exec()); }, {"part of an allocation"}));
  auto const take = [&](int64_t n) {
    rows = Kokkos::subview(whole, std::pair<int64_t, int64_t>(0, n), Kokkos::ALL);
  };
  EXPECT_TRUE(throws_error([&] { extent.finish(Exec(), [&](int64_t n) { take(n - 1); }); }));
  EXPECT_TRUE(throws_error([&] { extent.finish(Exec()); }, {"reassigned by grow"}));
  EXPECT_EQ(extent.finish(Exec(), take), 20);
}

// ---- Misuse

TEST_F(GrowingExtent, ThrowsForAnArrayThatItCannotTake) {
  View<int*> ids(label, 3);
  View<int*> alias = ids;
  View<int*> other(label, 3);
  EXPECT_TRUE(
      throws_error([&] { Extent(Exec(), "subject", 4).attach(ids); }, {"subject", "4", "3"}));
  EXPECT_TRUE(throws_error([&] { Extent(Exec(), "subject", -1); }, {"subject", "-1"}));
  Extent const first(Exec(), "first", 3);
  Extent const second(Exec(), "second", 3);
  first.attach(ids);
  EXPECT_TRUE(throws_error([&] { second.attach(ids); }, {"second", "first"}));
  EXPECT_TRUE(throws_error([&] { first.attach(alias); }, {"another variable"}));
  first.ref();
  EXPECT_NO_THROW(first.attach(ids));
  EXPECT_TRUE(throws_error([&] { first.attach(other); }, {"first", "after ref()"}));
  EXPECT_TRUE(throws_error([&] { first.reserve(Exec(), 1); }, {"first", "after ref()"}));
  ids = other;
  EXPECT_TRUE(throws_error([&] { first.finish(Exec()); }, {"first", "reassigned"}));
  ids = alias;
  EXPECT_EQ(first.finish(Exec()), 3);
  EXPECT_TRUE(throws_error([&] { first.ref(); }, {"first", "finished"}));
  EXPECT_TRUE(throws_error([&] { first.attach(ids); }, {"first", "finished"}));
  EXPECT_NO_THROW(second.attach(ids));
}

TEST_F(GrowingExtent, ThrowsIfAFunctionChangesAnotherExtentToo) {
  View<int**> table(label, 0, 3);
  Extent const extent(Exec(), "subject", 0);
  extent.attach(table);
  run(1, Reach{extent.ref(), 20});
  auto const finish = [&](int columns) {
    return extent.finish(Exec(), [&](int64_t rows) { Kokkos::realloc(table, rows, columns); });
  };
  EXPECT_TRUE(throws_error([&] { finish(4); }, {"subject", "another extent"}));
  EXPECT_EQ(finish(3), 20);
}

struct WriteAt {
  Growing<int64_t*> ids;
  int64_t index;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const { ids(index) = 1; }
};

#if defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)
constexpr bool checks_indices = !std::is_same_v<Exec, Kokkos::Cuda>;
#else
constexpr bool checks_indices = Bellows::Impl::Target::checks_indices;
#endif

TEST_F(GrowingExtentDeathTest, AbortsForAnIndexThatDoesNotExist) {
  char const* const no_extent = checks_indices ? "beyond the array"
                                : emulated     ? ""
                                               : "illegal memory access";
  View<int64_t*> ids(label, 3);
  run(1, WriteAt{ids, 2});
  EXPECT_TRUE(holds(ids, {0, 0, 1}));
  expect_abort([&] { run(1, WriteAt{ids, 3}); }, no_extent);
  Extent const extent(Exec(), "subject", 3);
  auto const growing = extent.attach(ids);
  Ref const ref = extent.ref();
  for (int const index : {-1, 3}) {
    if (!checks_indices) break;
    expect_abort([&] { run(1, WriteAt{growing, index}); }, "add or reach it first");
  }
  expect_abort([&] { run(1, AddRows{ref, growing, -1}); }, "negative");
  EXPECT_TRUE(extent.is_open());
  EXPECT_EQ(extent.label(), "subject");
  extent.finish(Exec());
  EXPECT_FALSE(extent.is_open() || Extent().is_open());
  expect_abort([&] { run(1, WriteAt{growing, 3}); }, no_extent);
  Bellows::release_cache();
  Bellows::GrowingExtent<Exec> const successor(Exec(), "successor", 3);
  successor.ref();
  if (checks_indices) expect_abort([&] { run(1, WriteAt{growing, 3}); }, "beyond the array");
  expect_abort([&] { run(1, AddRows{ref, growing, 0}); }, "is finished");
  expect_abort([&] { run(1, Reach{ref, checks_indices ? 1 : 4}); }, "is finished");
}

struct WriteAtElement {
  Growing<int64_t*> ids;
  int64_t const* element;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const { ids(ids.index_of(element)) = 1; }
};

TEST_F(GrowingExtentDeathTest, AbortsForTheIndexOfAnotherArraysElement) {
  if (!checks_indices) GTEST_SKIP() << "CUDA checks no index";
  View<int64_t*> ids(label, 3);
  View<int64_t*> const other(label, 3);
  Extent const extent(Exec(), "subject", 3);
  WriteAtElement const write{extent.attach(ids), other.data()};
  extent.ref();
  expect_abort([&] { run(1, write); }, "beyond the extent's size");
}

TEST_F(GrowingExtentDeathTest, AbortsIfNewRowsAreNeverFinishedUnlessByAnException) {
  View<int64_t*> ids;
  expect_abort([&] { add_rows(Extent(Exec(), "subject", 0), ids, 5); }, "subject.*without finish");
  add_rows(Extent(Exec(), "subject", 0), ids, 0);
  auto const interrupted = [&] {
    Extent const extent(Exec(), "subject", 0);
    add_rows(extent, ids, 400);
    throw std::domain_error("the application's");
  };
  EXPECT_THROW(interrupted(), std::domain_error);

  Extent const extent(Exec(), "subject", 0);
  extent.attach(ids);
  run(1, Reach{extent.ref(), 400});
  ASSERT_EQ(extent.finish(Exec()), 400);
  EXPECT_TRUE(holds(ids, Numbers(ids.size(), 0)));
}

// ---- Scarce memory

// Item i tries to add `1 + i % 7` rows, or a million. Some reach a little further instead.
struct TryToGrow {
  Ref extent;
  Growing<int64_t*> ids;
  View<int64_t*> firsts;

  KOKKOS_FUNCTION static int64_t rows(int64_t i) { return i % 50 == 3 ? 1000000 : 1 + i % 7; }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    firsts(i) = extent.try_add(rows(i));
    for (int64_t k = 0; firsts(i) >= 0 && k < rows(i); ++k) ids(firsts(i) + k) += i + 1;
    if (i % 9 == 0 && (extent.try_reach(1000000) || !extent.try_reach(extent.size()))) {
      firsts(i) = -2;
    }
  }
};

// Returns the size.
int64_t try_to_grow(
    int64_t items, std::function<void()> const& after_opening = [] {}) {
  View<int64_t*> ids(label, 10);
  View<int64_t*> const firsts(label, items);
  Extent const extent(Exec(), "subject", 0);
  auto const growing = extent.attach(ids);
  Ref const ref = extent.ref();
  after_opening();
  run(items, TryToGrow{ref, growing, firsts});
  Numbers const drawn = to_host(firsts);
  int64_t const size = extent.finish(Exec());
  Numbers expected(ids.size());
  int64_t accepted = 0;
  for (int64_t i = 0; i < items; ++i) {
    EXPECT_GE(drawn[i], -1);
    if (drawn[i] < 0) continue;
    accepted += TryToGrow::rows(i);
    for (int64_t k = 0; k < TryToGrow::rows(i); ++k) expected.at(drawn[i] + k) = i + 1;
  }
  EXPECT_EQ(size, accepted);
  EXPECT_TRUE(holds(ids, expected));
  return size;
}

TEST_F(GrowingExtent, ARefusalChangesNothing) {
  TinyFixedOverflow const tiny;
  int64_t const limit = 10 + Bellows::Impl::cleared_page / 8;
  EXPECT_EQ(try_to_grow(49), 192);
  for (int round = 0; round < options().rounds(); ++round) {
    EXPECT_EQ(try_to_grow(emulated ? 1000 : 20000), limit);
  }
}

TEST_F(GrowingExtent, GoesOnWithWhatItHasOnceThereIsNoMemory) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  auto const fail_from_now = [&] {
    overrides->before_allocation = [](std::string const& name, int64_t /*bytes*/) {
      if (name == "subject::overflow") throw std::bad_alloc();
    };
  };
  EXPECT_GT(try_to_grow(emulated ? 1000 : 20000, fail_from_now), 500);
  EXPECT_FALSE(overflow_is_fixed());
}

struct TryToReach {
  Ref extent;
  int64_t size;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const {
    static_cast<void>(extent.try_reach(size));
  }
};

TEST_F(GrowingExtent, GivesBackWhatARefusedRequestTook) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  constexpr int64_t memory = 32 << 20;
  int64_t left = memory;
  overrides->before_allocation = [&](std::string const& /*name*/, int64_t bytes) {
    if (bytes > left) throw std::bad_alloc();
    left -= bytes;
  };
  View<int64_t*> ids;
  Extent const extent(Exec(), "subject", 0);
  add_rows(extent, ids, 1000);
  run(1, TryToReach{extent.ref(), memory});
  EXPECT_EQ(extent.finish(Exec(),
                          [&](int64_t size) {
                            EXPECT_LT(Bellows::cache_statistics().bytes_in_use, memory / 4);
                            Kokkos::resize(ids, size);
                          }),
            1000);
  EXPECT_TRUE(has_new_rows(ids, {}, 1000));
}

TEST_F(GrowingExtent, StaysFixedOnceNoAnswerHasCome) {
  if (on_host || overflow_is_fixed()) GTEST_SKIP() << "waits for no answer";
  overrides->answer_nanoseconds = 1'000'000'000'000;
  overrides->patience = 20'000'000;
  EXPECT_GT(try_to_grow(1000), 500);
  EXPECT_TRUE(overflow_is_fixed());
}

TEST_F(GrowingExtentDeathTest, AbortsIfAFixedOverflowRunsOut) {
  TinyFixedOverflow const tiny;
  View<int64_t*> ids;
  expect_abort([&] { add_rows(Extent(Exec(), "subject", 0), ids, 1000); }, "subject.*reserve");
}

TEST_F(GrowingExtent, AFixedOverflowHoldsWhatWasReserved) {
  TinyFixedOverflow const tiny;
  View<int64_t*> ids;
  Extent const extent(Exec(), "subject", 0);
  extent.reserve(Exec(), 1000);
  add_rows(extent, ids, 1000);
  EXPECT_EQ(extent.finish(Exec()), 1000);
  EXPECT_TRUE(has_new_rows(ids, {}, 1000));
}

struct AddToTwo {
  AddRows one;
  Growing<int64_t*> other;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    int64_t const k = one.extent.add();
    other(k) = one.ids(k) = i + 1;
  }
};

TEST_F(GrowingExtent, FinishGoesOnAfterAFailedAllocation) {
  for_each_allocation_failure([](Attempt const& attempt) {
    View<int64_t*> ids;
    View<int64_t*> others;
    Extent const extent(Exec(), "subject", 0);
    AddToTwo kernel{{{}, extent.attach(ids)}, extent.attach(others)};
    kernel.one.extent = extent.ref();
    run(100, kernel);
    attempt([&] { extent.finish(Exec()); });
    EXPECT_EQ(extent.finish(Exec()), 100);
    EXPECT_TRUE(has_new_rows(ids, {}, 100));
    EXPECT_TRUE(has_new_rows(others, {}, 100));
  });
}

// ---- What it costs

TEST_F(GrowingExtent, AWarmStepWaitsOnceAndAllocatesNothing) {
  View<int64_t*> ids;
  auto const step = [&] {
    Extent const extent(Exec(), "subject", 0);
    add_rows(extent, ids, 300);
    EXPECT_EQ(extent.finish(Exec()), 300);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(1, step));
}

TEST_F(GrowingExtent, ExtentsThatAreClosedFirstLaunchNothingMore) {
  std::array<View<int64_t*>, 2> ids{filled<int64_t>(9, 0), filled<int64_t>(9, 0)};
  std::array const extents{Extent(Exec(), "subject", 0), Extent(Exec(), "subject", 0)};
  for (int k = 0; k < 2; ++k) add_rows(extents[k], ids[k], 5 + k);
  for (auto const& extent : extents) extent.close(Exec());
  auto const finish_both = [&] {
    for (int k = 0; k < 2; ++k) EXPECT_EQ(extents[k].finish(Exec()), 5 + k);
  };
  EXPECT_TRUE(observe(finish_both).kernels.empty());
}

// Applications without virtual calls on their GPU copy functors like this.
TEST_F(GrowingExtent, AFunctorThatIsOverwrittenByMemcpyLeaksNothing) {
  View<int64_t*> ids;
  AddRows const blank;
  AddRows kernel;
  EXPECT_TRUE(allocates_nothing_once_warm([&] {
    Extent const extent(Exec(), "subject", 0);
    kernel.ids = extent.attach(ids);
    kernel.extent = extent.ref();
    extent.finish(Exec());
    std::memcpy(static_cast<void*>(&kernel), static_cast<void const*>(&blank), sizeof(kernel));
  }));
}

TEST_F(GrowingExtent, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    View<int64_t*> ids;
    Extent const extent(exec, "subject", 0);
    add_rows(extent, ids, 3000, exec);
    extent.finish(exec);
  }));
}

}  // namespace
}  // namespace BellowsTest::GrowingExtentTests
