// One item that emits far more than all others, and a map that gets far more updates than keys.
// Under --large they have their full size, and the library's own tuning.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_PaddedArray.hpp>
#include <Bellows_RaggedArray.hpp>

#include "Observe.hpp"

namespace BellowsTest::BurstsTests {
namespace {

using Vector = Bellows::AppendVector<int, Space>;
using Ragged = Bellows::RaggedArray<int, Space>;
using Padded = Bellows::PaddedArray<int, Space>;
using Set = Bellows::AccumulateMap<int, int, Bellows::Op::Sum, Space>;
using Ints = std::vector<int>;

class Bursts : public testing::Test {
 protected:
  void SetUp() override {
    Bellows::release_cache();
    overrides->overflow_budget = options().large ? 16 << 20 : 256;
  }
  void TearDown() override { Bellows::release_cache(); }

  ScopedOverrides overrides;
  int const burst = options().large ? 100000000 : static_cast<int>(sized(1000000, 50000));
};

// Together the items emit 0, 1, 2 and so on. Item 1 emits the burst, and each other one value.
template <class Container>
struct EmitInTurn {
  int burst;

  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    int const first = static_cast<int>(i > 1 ? i + burst - 1 : i);
    for (int k = 0; k < (i == 1 ? burst : 1); ++k) {
      if constexpr (std::is_same_v<Container, Set>) {
        emit(first + k, 1);
      } else {
        emit(first + k);
      }
    }
  }
};

Ints values_in(Vector const& vector) { return to_host(vector.view(Exec())); }
Ints values_in(Ragged const& ragged) { return to_host(ragged.entries()); }
Ints values_in(Set const& set) { return to_host(set.extract(Exec()).keys); }
Ints values_in(Padded const& padded) {
  auto const rows = padded.ref();
  auto const values = uninitialised<int*>(1 + to_host(padded.lengths()).at(1));
  Kokkos::parallel_for(
      own_label, Range(0, static_cast<int64_t>(values.size())),
      KOKKOS_LAMBDA(int64_t k) { values(k) = k == 0 ? rows.row(0)(0) : rows.row(1)(k - 1); });
  return to_host(values);
}

template <class Container, class... Contract>
testing::AssertionResult takes(int burst, Contract... contract) {
  int64_t const items = std::is_same_v<Container, Padded> ? 2 : 1000;
  Container const container(Exec(), "subject");
  Bellows::parallel_emit("burst", Range(0, items), container, contract...,
                         EmitInTurn<Container>{burst});
  Ints const values = values_in(container);
  constexpr bool is_ordered =
      std::is_same_v<Container, Ragged> || std::is_same_v<Container, Padded>;
  std::vector<bool> seen(items - 1 + burst);
  if (values.size() != seen.size())
    return testing::AssertionFailure() << values.size() << " values";
  for (int64_t k = 0; k < length(values); ++k) {
    if (seen.at(values[k]) || (is_ordered && values[k] != k)) {
      return testing::AssertionFailure() << values[k] << " is at " << k;
    }
    seen[values[k]] = true;
  }
  return testing::AssertionSuccess();
}

template <class Container>
class BurstsInto : public Bursts {};
using Containers = testing::Types<Vector, Ragged, Padded, Set>;
TYPED_TEST_SUITE(BurstsInto, Containers, );

TYPED_TEST(BurstsInto, AGrowingOverflowNeedNoContract) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  EXPECT_TRUE(takes<TypeParam>(this->burst));
}

TYPED_TEST(BurstsInto, AFixedOverflowNeedAContract) {
  this->overrides->fixed_overflow = true;
  int const values = this->burst;
  EXPECT_TRUE(throws_error([&] { EXPECT_TRUE(takes<TypeParam>(values)); },
                           {"subject", "reserve", "at_most", "BELLOWS_OVERFLOW_MIB"}));
  EXPECT_TRUE(takes<TypeParam>(values, Bellows::at_most(values)));
  if constexpr (!std::is_same_v<TypeParam, Set>) {
    EXPECT_TRUE(takes<TypeParam>(values, Bellows::repeatable));
  }
}

struct UpdateEvenly {
  int keys;
  int each;

  KOKKOS_FUNCTION void operator()(int64_t i, Set::emitter_type& emit) const {
    for (int64_t k = 0; k < each; ++k) emit(static_cast<int>((i + 997 * k) % keys), 1);
  }
};

// A log of all the updates would take eight times as much.
TEST_F(Bursts, OfUpdatesTakeAWorkspaceThatFollowsTheKeys) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  if (options().large || !on_host) overrides->overflow_budget.reset();
  if (emulated) GTEST_SKIP() << "it would have to run too many items for its threads";
  int const keys = options().large || !on_host ? 1000000 : 5000;
  int const each = 1000;
  if (keys < 1000000) overrides->teams = 1;  // The workspace also follows the running items.
  Set const map(Exec(), "subject");
  Observed const observed = observe_cold([&] {
    Bellows::parallel_emit("update", Range(0, keys), map, UpdateEvenly{keys, each});
  });
  EXPECT_LT(observed.peak_bytes, int64_t{keys} * each);
  EXPECT_TRUE(holds(map.extract(Exec()).values, Ints(keys, each)));
}

}  // namespace
}  // namespace BellowsTest::BurstsTests
