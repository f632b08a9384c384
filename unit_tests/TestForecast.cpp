// A vector or a ragged array that has no storage gets it during the call, by a forecast.
#include <numeric>

#include "Checked.hpp"

namespace BellowsTest::ForecastTests {
namespace {

using Numbers = std::vector<int64_t>;

// The items in [begin, end) emit their index.
template <class Container>
struct EmitBetween {
  int64_t begin;
  int64_t end;
  View<int64_t*> ran;

  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    Kokkos::atomic_add(&ran(0), int64_t{1});
    if (i >= begin && i < end) emit(i);
  }
};

template <class Kind, bool InOrder>
struct Form : std::bool_constant<InOrder> {
  using Container = Kind;
};

template <class Form>
class Forecast : public testing::Test {
 protected:
  using Container = typename Form::Container;

  void SetUp() override {
    BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
    overrides->overflow_budget = 4096;
    overrides->teams = 1;
    overrides->tile_items = 2;
    overrides->before_allocation = [this](std::string const& label, int64_t bytes) {
      if (label != "subject" || bytes == 0) return;
      allocated_after.push_back(to_host(ran).front());
      if (refuses_early && allocated_after.back() < n) throw std::bad_alloc();
    };
  }

  testing::AssertionResult fills(int64_t begin, int64_t end) const {
    EmitBetween<Container> const f{begin, end, ran};
    Numbers expected(end - begin);
    std::iota(expected.begin(), expected.end(), begin);
    if constexpr (std::is_same_v<Container, Ragged>) {
      Bellows::parallel_emit("fill", Range(0, n), subject, f);
      EXPECT_TRUE(holds(subject.row_map(), tabulate(n + 1, [=](int64_t row) {
                          return std::clamp(row, begin, end) - begin;
                        })));
      return holds(subject.entries(), expected);
    } else if constexpr (Form::value) {
      Bellows::parallel_emit("fill", Range(0, n), subject, Bellows::in_order, f);
      return holds(subject.view(Exec()), expected);
    } else {
      Bellows::parallel_emit("fill", Range(0, n), subject, f);
      return same(in_order(to_host(subject.view(Exec()))), expected);
    }
  }

  int64_t const n = 40000;
  Container const subject{Exec(), "subject"};
  View<int64_t*> const ran = to_device(Numbers{0});
  Numbers allocated_after;  // so many items
  bool refuses_early = false;
  ScopedOverrides overrides;
};
using Forms = testing::Types<Form<Vector, false>, Form<Vector, true>, Form<Ragged, true>>;
TYPED_TEST_SUITE(Forecast, Forms, );

TYPED_TEST(Forecast, OfEvenItemsAllocatesOnceAndEarly) {
  EXPECT_TRUE(this->fills(0, this->n));
  ASSERT_EQ(this->allocated_after.size(), 1U);
  EXPECT_LT(this->allocated_after.front(), this->n * 3 / 4);
  EXPECT_LT(this->subject.capacity(), this->n * 5 / 4);
}

TYPED_TEST(Forecast, ThatWasTooHighIsTrimmed) {
  int64_t const size = this->n * 2 / 5;
  EXPECT_TRUE(this->fills(0, size));
  EXPECT_EQ(this->allocated_after.size(), 2U);
  EXPECT_LT(this->subject.capacity(), size * 5 / 4);
}

TYPED_TEST(Forecast, ThatWasTooLowLosesNothing) {
  EXPECT_TRUE(this->fills(this->n / 3, this->n));
  EXPECT_EQ(this->allocated_after.size(), 2U);
}

TYPED_TEST(Forecast, ThatFindsNoMemoryIsDoneWithout) {
  this->refuses_early = true;
  EXPECT_TRUE(this->fills(0, this->n));
  EXPECT_GT(this->allocated_after.size(), 1U);
}

// The functor may hold the storage, however small it is.
TYPED_TEST(Forecast, IsNotForAContainerThatHasStorage) {
  this->subject.reserve(Exec(), 1);
  this->allocated_after.clear();
  EXPECT_TRUE(this->fills(0, this->n));
  EXPECT_EQ(this->allocated_after, Numbers{this->n});
}

// A ref from before a growth would abort.
TYPED_TEST(Forecast, IsNotForAVectorThatHasARef) {
  if constexpr (std::is_same_v<typename TypeParam::Container, Vector>) {
    [[maybe_unused]] auto const ref = this->subject.ref();
    EXPECT_TRUE(this->fills(0, this->n));
    EXPECT_EQ(this->allocated_after, Numbers{this->n});
  } else {
    GTEST_SKIP() << "a ragged array's ref stays valid";
  }
}

}  // namespace
}  // namespace BellowsTest::ForecastTests
