// The contract under which the host does not wait.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>

#include "Observe.hpp"
#include "Replay.hpp"

namespace BellowsTest::WithinCapacityTests {
namespace {

using Vector = Bellows::AppendVector<int, Space>;
using Set = Bellows::AccumulateMap<int, void, Bellows::Op::Sum, Space>;
using Bellows::insert_into;
using Bellows::into;
using Bellows::within_capacity;

std::vector<int> first_ints(int64_t n) {
  return tabulate(n, [](int64_t i) { return static_cast<int>(i); });
}

std::vector<int> sorted_values(Vector const& vector, Exec const& exec = {}) {
  return in_order(to_host(vector.view(exec), exec));
}

// Item i emits the numbers from i * each on, so many of them.
struct EmitNumbers {
  int each = 1;

  template <class... Emitters>
  KOKKOS_FUNCTION void operator()(int64_t i, Emitters&... emit) const {
    for (int k = 0; k < each; ++k) (emit(static_cast<int>(i * each + k)), ...);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Vector::emitter_type& emit) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, each),
                         [&](int k) { emit(team.league_rank() * each + k); });
  }
};

template <class Container>
void add_numbers(Container const& container, int64_t items, int each = 1) {
  Bellows::parallel_emit("numbers", Range(0, items), container, within_capacity, EmitNumbers{each});
}

TEST(WithinCapacity, FillsAVectorAndASetToTheBrim) {
  for_each_tuning([] {
    for (auto const& [items, each] : sample({std::pair{4, 1}, {0, 1}, {1500, 3}, {2, 700}}, 2)) {
      int const n = items * each;
      Vector const vector(Exec(), "subject", n);
      add_numbers(vector, items, each);
      EXPECT_TRUE(same(sorted_values(vector), first_ints(n)));
      EXPECT_EQ(vector.capacity(), n);

      Set const set(Exec(), "subject", n);
      add_numbers(set, items, each);
      add_numbers(set, items, each);
      EXPECT_TRUE(same(in_order(to_host(set.extract(Exec()).keys)), first_ints(n)));
      EXPECT_EQ(set.capacity(), n);
    }
  });
}

TEST(WithinCapacity, TakesATeamPolicy) {
  Vector const vector(Exec(), "subject", 40 * 50);
  Bellows::parallel_emit("numbers", Teams(40, team_size_near(8)), vector, within_capacity,
                         EmitNumbers{50});
  EXPECT_TRUE(same(sorted_values(vector), first_ints(vector.capacity())));
}

TEST(WithinCapacity, GetsEachValueOnceBesideAnOutputThatReruns) {
  for_each_tuning([] {
    int64_t const n = int64_t{40} * 300;
    Vector const fixed(Exec(), "fixed", n);
    Vector const growing(Exec(), "growing");
    Bellows::parallel_emit("numbers", Range(0, 40), into(fixed, within_capacity),
                           into(growing, Bellows::repeatable), EmitNumbers{300});
    EXPECT_TRUE(same(sorted_values(fixed), first_ints(n)));
    EXPECT_TRUE(same(sorted_values(growing), first_ints(n)));
  });
}

// It emits one more to the first output if it runs again.
struct EmitMoreNextTime {
  View<int*> runs;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Vector::emitter_type& fixed,
                                  Vector::emitter_type& growing) const {
    for (int k = ++runs(0); k > 0; --k) fixed(k);
    for (int k = 0; k < 20000; ++k) growing(k);
  }
};

TEST(WithinCapacity, AnItemThatDoesNotRepeatThrowsIfThereIsRoom) {
  TinyFixedOverflow const overflow;
  EXPECT_TRUE(throws_error(
      [] {
        Bellows::parallel_emit(
            "fickle", Range(0, 1), into(Vector(Exec(), "fixed", 9), within_capacity),
            into(Vector(Exec(), "growing"), Bellows::repeatable), EmitMoreNextTime{filled(1, 0)});
      },
      {"not repeatable"}));
}

// A search of the graph in which vertex v leads to 2v, ..., 2v + v % 4, modulo their number. The
// frontiers are in order, which takes the longest way through the library.
struct Search {
  static constexpr int vertices = 1009;

  struct Degree {
    Vector::ref_type frontier;

    KOKKOS_FUNCTION int operator()(int64_t i) const { return frontier(i) % 4 + 1; }
  };

  struct Visit {
    Vector::ref_type frontier;

    KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Set::inserter_type& visit,
                                    Vector::emitter_type& emit) const {
      auto const vertex = static_cast<int>((int64_t{2} * frontier(i) + j) % vertices);
      if (visit(vertex)) emit(vertex);
    }
  };

  explicit Search(Exec const& instance)
      : exec(instance),
        visited(exec, "visited", vertices),
        even(exec, "frontier", vertices),
        odd(exec, "frontier", vertices) {
    even.resize(exec, 1, 1);
  }

  void two_levels() const {
    expand(even, odd);
    expand(odd, even);
  }

  void expand(Vector const& from, Vector const& to) const {
    to.clear(exec);
    Bellows::parallel_emit("visit", Bellows::segments(from.range(exec), Degree{from.ref()}),
                           insert_into(visited, within_capacity),
                           into(to, within_capacity, Bellows::in_order), Visit{from.ref()});
  }

  testing::AssertionResult is_at_level(int levels) const {
    std::vector<bool> seen(vertices);
    std::vector<int> frontier{1};
    for (int level = 0; level < levels; ++level) {
      for (int const from : std::exchange(frontier, {})) {
        for (int j = 0; j <= from % 4; ++j) {
          int const to = (2 * from + j) % vertices;
          if (!seen[to]) frontier.push_back(to);
          seen[to] = true;
        }
      }
    }
    if (frontier.empty() || visited.size(exec) != std::count(seen.begin(), seen.end(), true)) {
      return testing::AssertionFailure() << "visited " << visited.size(exec);
    }
    return same(sorted_values(even, exec), in_order(frontier));
  }

  Exec exec;
  Set visited;
  Vector even;
  Vector odd;
};

TEST(WithinCapacity, AWarmLoopNeitherWaitsNorAllocates) {
  Search const search{Exec()};
  Vector const plain(Exec(), "subject", 5000);
  auto const step = [&] {
    search.two_levels();
    plain.clear(Exec());
    add_numbers(plain, 5000);
  };
  step();
  Observed const warm = observe([&] {
    for (int k = 0; k < 2; ++k) step();
  });
  EXPECT_EQ(warm.fences.size(), 0U);
  EXPECT_TRUE(same(warm.allocations, {}));
  EXPECT_TRUE(search.is_at_level(6));
  EXPECT_EQ(plain.size(Exec()), 5000);
}

TEST(WithinCapacity, AGraphReplaysAWarmLoop) {
  if (!has_graphs) GTEST_SKIP() << "only CUDA has graphs";
  Exec const exec = new_instance();
  Search const search(exec);
  Vector const plain(exec, "subject", 1000000);
  auto const step = [&] {
    search.two_levels();
    plain.clear(exec);
    Bellows::parallel_emit("numbers", Range(exec, 0, 1000000), plain, within_capacity,
                           EmitNumbers{});
  };
  step();
  plain.reserve(exec, 3000000);  // The first `clear` after a growth has to be in the graph too.
  ASSERT_TRUE(replay(exec, 2, step));
  EXPECT_TRUE(search.is_at_level(6));
  EXPECT_TRUE(same(sorted_values(plain, exec), first_ints(1000000)));
}

TEST(WithinCapacityDeathTest, AFifthValueInRoomForFour) {
  expect_abort(
      [] {
        Vector const vector(Exec(), "leavers", 4);
        add_numbers(vector, 4);
        add_numbers(vector, 1);
      },
      "\"leavers\".* capacity of 4");
}

TEST(WithinCapacityDeathTest, AFifthKeyInRoomForFour) {
  expect_abort([] { add_numbers(Set(Exec(), "states", 4), 5); }, "\"states\".* capacity of 4");
}

TEST(WithinCapacityDeathTest, AnOrderedVectorThatIsFull) {
  expect_abort(
      [] {
        Search const search{Exec()};
        Vector const full(Exec(), "short frontier", 4);
        full.resize(Exec(), 3);
        Bellows::parallel_emit(
            "visit",
            Bellows::segments(search.even.range(Exec()), Search::Degree{search.even.ref()}),
            insert_into(search.visited, within_capacity),
            into(full, within_capacity, Bellows::in_order), Search::Visit{search.even.ref()});
      },
      "\"short frontier\".* capacity of 4");
}

}  // namespace
}  // namespace BellowsTest::WithinCapacityTests
