// More than 2^32 inputs and more than 2^31 outputs, checked on the device against closed forms.
#include <Bellows_AppendVector.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_GroupBy.hpp>
#include <Bellows_Offsets.hpp>
#include <Bellows_RaggedArray.hpp>
#include <Bellows_Select.hpp>

#include "Support.hpp"

namespace BellowsTest::ScaleTests {
namespace {

// Every even item is kept, so that item i has (i + 1) / 2 kept ones before it.
constexpr int64_t num_items = (int64_t{1} << 32) + 10001;
constexpr int64_t num_kept = (num_items + 1) / 2;

class Scale : public testing::Test {
 protected:
  void SetUp() override {
    if (!options().large) GTEST_SKIP() << "needs --large, and up to 60 GB";
    Bellows::release_cache();
  }
  void TearDown() override { Bellows::release_cache(); }
};

// The low bit is the item's own, and the others depend on all of its bits.
KOKKOS_FUNCTION std::uint8_t byte_of(int64_t i) {
  return static_cast<std::uint8_t>(scramble(i) << 1U | (i & 1));
}

struct IsEven {
  KOKKOS_FUNCTION bool operator()(int64_t i) const { return i % 2 == 0; }
};

template <class Container>
struct EmitEvens {
  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    if (i % 2 == 0) emit(byte_of(i));
  }
};

View<std::uint8_t*> all_bytes() {
  auto const bytes = uninitialised<std::uint8_t*>(num_items);
  Kokkos::parallel_for(
      own_label, Range(0, num_items), KOKKOS_LAMBDA(int64_t i) { bytes(i) = byte_of(i); });
  return bytes;
}

// How many of the first `n` entries differ from (k * multiplier + addend) / divisor.
int64_t count_off_line(View<int64_t const*> const& numbers, int64_t n, int64_t multiplier,
                       int64_t addend, int64_t divisor) {
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, n),
      KOKKOS_LAMBDA(int64_t k, int64_t & count) {
        if (numbers(k) != (k * multiplier + addend) / divisor) ++count;
      },
      wrong);
  return wrong;
}

// How many of the first `n` bytes are not those of the even items, in order.
int64_t count_misplaced(View<std::uint8_t const*> const& bytes, int64_t n = num_kept) {
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, n),
      KOKKOS_LAMBDA(int64_t k, int64_t & count) { count += bytes(k) != byte_of(2 * k) ? 1 : 0; },
      wrong);
  return wrong;
}

// Zero if the bytes are those of the even items in any order, and otherwise most unlikely to be.
std::uint64_t checksum_difference(View<std::uint8_t const*> const& bytes) {
  std::uint64_t difference = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, num_kept),
      KOKKOS_LAMBDA(int64_t k, std::uint64_t & sum) {
        sum += scramble(bytes(k)) - scramble(byte_of(2 * k));
      },
      difference);
  return difference;
}

TEST_F(Scale, Indices) {
  auto const indices = Bellows::select("subject", Range(0, num_items), IsEven{}).indices(Exec());
  ASSERT_EQ(indices.size(), std::size_t{num_kept});
  EXPECT_EQ(count_off_line(indices, num_kept, 2, 0, 1), 0);
}

TEST_F(Scale, CopyIfAndCompact) {
  auto const bytes = all_bytes();
  auto const copy = Bellows::copy_if(Exec(), bytes, IsEven{});
  ASSERT_EQ(copy.size(), std::size_t{num_kept});
  EXPECT_EQ(count_misplaced(copy), 0);
  auto const selection = Bellows::select("subject", Range(0, num_items), IsEven{});
  ASSERT_EQ(selection.compact(Exec(), bytes).get(Exec()), num_kept);
  EXPECT_EQ(count_misplaced(bytes), 0);
}

TEST_F(Scale, Offsets) {
  auto const twos = uninitialised<std::uint8_t*>(num_kept);
  Kokkos::deep_copy(twos, 2);
  auto const offsets = Bellows::offsets_from_counts(Exec(), twos);
  ASSERT_EQ(offsets.size(), std::size_t{num_kept + 1});
  EXPECT_EQ(count_off_line(offsets, num_kept + 1, 2, 0, 1), 0);
}

template <class Contract>
void expect_the_evens_in_a_vector(Contract const& contract) {
  using Vector = Bellows::AppendVector<std::uint8_t, Space>;
  Vector vector(Exec(), "subject");
  Bellows::parallel_emit("evens", Range(0, num_items), vector, contract, EmitEvens<Vector>{});
  ASSERT_EQ(vector.size(Exec()), num_kept);
  EXPECT_EQ(checksum_difference(vector.view(Exec())), 0U);
}

TEST_F(Scale, VectorUnderABound) { expect_the_evens_in_a_vector(Bellows::at_most(1)); }

TEST_F(Scale, VectorUnderRepeatable) { expect_the_evens_in_a_vector(Bellows::repeatable); }

using Bytes = Bellows::AppendVector<std::uint8_t, Space>;
using Ragged = Bellows::RaggedArray<std::uint8_t, Space>;

// The odd items are the holes, and the even ones fill them from the end.
void expect_filled_holes() {
  Bytes vector(Exec(), "subject");
  vector.resize(Exec(), num_items);
  auto const bytes = vector.view(Exec());
  Kokkos::deep_copy(bytes, all_bytes());
  auto const is_odd = KOKKOS_LAMBDA(std::uint8_t byte) { return byte % 2 == 1; };
  Bellows::erase_if(Exec(), vector, Bellows::any_order, is_odd);
  ASSERT_EQ(vector.size(Exec()), num_kept);
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, num_kept),
      KOKKOS_LAMBDA(int64_t k, int64_t & count) {
        count += bytes(k) != byte_of(k % 2 == 0 ? k : num_items - k) ? 1 : 0;
      },
      wrong);
  EXPECT_EQ(wrong, 0);
}

TEST_F(Scale, EraseInAnyOrder) { expect_filled_holes(); }

// The row map alone takes 34 GB, and a call's workspace twice as much for each of its rows. So the
// rows arrive over several calls.
TEST_F(Scale, RaggedArrayOfManyRows) {
  constexpr int64_t rows_per_call = int64_t{1} << 29;
  Ragged ragged(Exec(), "subject");
  ragged.reserve(Exec(), 0, num_items);
  for (int64_t begin = 0; begin < num_items; begin += rows_per_call) {
    Bellows::parallel_emit("evens", Range(begin, std::min(begin + rows_per_call, num_items)),
                           ragged, Bellows::at_most(1), EmitEvens<Ragged>{});
  }
  ASSERT_EQ(ragged.num_rows(), num_items);
  ASSERT_EQ(ragged.num_entries(), num_kept);
  EXPECT_EQ(count_off_line(ragged.row_map(), num_items + 1, 1, 1, 2), 0);
  EXPECT_EQ(count_misplaced(ragged.entries()), 0);
}

struct OneLongSegment {
  static constexpr int64_t length = (int64_t{1} << 31) + 5;

  KOKKOS_FUNCTION int64_t operator()(int64_t i) const { return i == 1 ? int64_t{length} : 0; }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, int64_t& sum) const { sum += i * j + 1; }
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, int64_t j, Bytes::emitter_type& emit) const {
    emit(byte_of(2 * j));
  }
};

TEST_F(Scale, ASegmentOfMoreThanTwoBillionItems) {
  constexpr int64_t n = OneLongSegment::length;
  auto const segments = Bellows::segments(Range(0, 3), OneLongSegment{});
  int64_t sum = 0;
  Bellows::parallel_reduce("sum", segments, OneLongSegment{}, sum);
  EXPECT_EQ(sum, (n + 1) / 2 * n);
  Bytes const bytes(Exec(), "subject");
  Bellows::parallel_emit("bytes", segments,
                         Bellows::into(bytes, Bellows::at_most(1), Bellows::in_order),
                         OneLongSegment{});
  ASSERT_EQ(bytes.size(Exec()), n);
  EXPECT_EQ(count_misplaced(bytes.view(Exec()), n), 0);
}

TEST_F(Scale, AVectorInOrder) {
  Bytes const bytes(Exec(), "subject");
  Bellows::parallel_emit("evens", Range(0, num_items),
                         Bellows::into(bytes, Bellows::at_most(1), Bellows::in_order),
                         EmitEvens<Bytes>{});
  ASSERT_EQ(bytes.size(Exec()), num_kept);
  EXPECT_EQ(count_misplaced(bytes.view(Exec())), 0);
}

// Row r has the even items of [r * 200, (r + 1) * 200).
struct EmitRunsOfEvens {
  KOKKOS_FUNCTION void operator()(int64_t row, Ragged::emitter_type& emit) const {
    for (int64_t i = row * 200; i < (row + 1) * 200 && i < num_items; i += 2) emit(byte_of(i));
  }
};

TEST_F(Scale, RaggedArrayOfManyEntriesInOneCall) {
  Ragged const ragged(Exec(), "subject");
  Bellows::parallel_emit("runs", Range(0, num_items / 200 + 1), ragged, Bellows::repeatable,
                         EmitRunsOfEvens{});
  ASSERT_EQ(ragged.num_entries(), num_kept);
  EXPECT_EQ(count_off_line(ragged.row_map(), ragged.num_rows(), 100, 0, 1), 0);
  EXPECT_EQ(count_misplaced(ragged.entries()), 0);
}

// The groups take two digits. Those in use have one value in the first, so that even the items of
// one value are more than 2^31.
struct GroupOfItem {
  static constexpr int spacing = 256;

  KOKKOS_FUNCTION int operator()(int64_t i) const { return static_cast<int>(i % 2) * spacing; }
};

int64_t count_not_evens_then_odds(View<std::uint32_t const*> const& items) {
  auto const half = static_cast<int64_t>(items.size() / 2);
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, 2 * half),
      KOKKOS_LAMBDA(int64_t k, int64_t & count) {
        if (items(k) != k % half * 2 + k / half) ++count;
      },
      wrong);
  return wrong;
}

TEST_F(Scale, GroupBy) {
  constexpr int64_t n = num_kept + 1;
  static_assert(n % 2 == 0);
  auto const groups = Bellows::group_by<std::uint32_t>("subject", Range(0, n),
                                                       GroupOfItem::spacing + 1, GroupOfItem{});
  std::vector<int64_t> row_map(GroupOfItem::spacing + 2, n / 2);
  row_map.front() = 0;
  row_map.back() = n;
  ASSERT_TRUE(holds(groups.row_map(), row_map));
  EXPECT_EQ(count_not_evens_then_odds(groups.entries()), 0);
}

}  // namespace
}  // namespace BellowsTest::ScaleTests
