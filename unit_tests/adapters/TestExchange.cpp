// Every test is collective and holds for any number of ranks. None uses ASSERT, with which one
// rank would leave the others waiting.
#include <Bellows_MPI.hpp>

#include "Observe.hpp"

namespace {
int all_to_alls = 0;
int all_to_alls_in_place = 0;
bool all_to_all_fails = false;
}  // namespace

// MPI's profiling interface lets a program stand in for any of its functions.
// NOLINTNEXTLINE(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" int MPI_Alltoall(void const* from, int sent, MPI_Datatype sent_type, void* to,
                            int received, MPI_Datatype received_type, MPI_Comm comm) {
  if (all_to_all_fails) return MPI_ERR_OTHER;
  ++all_to_alls;
  if (from == MPI_IN_PLACE) ++all_to_alls_in_place;
  return PMPI_Alltoall(from, sent, sent_type, to, received, received_type, comm);
}

namespace BellowsTest {
namespace {

using Exchange = Bellows::Exchange<Space>;
using Lists = Bellows::RaggedArray<int, Space>;
using Bellows::Transport;

int my_rank(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int num_ranks(MPI_Comm comm = MPI_COMM_WORLD) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  return ranks;
}

// The rank on which tests plant a fault.
bool is_last_rank() { return my_rank() == num_ranks() - 1; }
std::string last_rank() { return "rank " + std::to_string(num_ranks() - 1); }

// The indices that one rank sends to another. Every rank can compute all of them.
using Pattern = std::function<std::vector<int>(int from, int to)>;

constexpr int source_rows = 500;

// Up to `most` indices for each pair of ranks, with repeats and in no order.
Pattern random_pattern(int64_t most, int64_t seed = 0) {
  return [=](int from, int to) {
    int64_t const pair = (seed * 64 + from) * 64 + to;
    return random_ints(1 + scramble_below(pair, most), source_rows, pair);
  };
}

Pattern always(std::vector<int> const& indices) {
  return [=](int /*from*/, int /*to*/) { return indices; };
}

// What one rank sends, for each of `rows` destinations.
Lists lists_of(Pattern const& pattern, int rank = my_rank(), int rows = num_ranks(),
               Exec const& exec = {}) {
  std::vector<int> all;
  std::vector<int64_t> starts{0};
  for (int to = 0; to < rows; ++to) {
    for (int const index : pattern(rank, to)) all.push_back(index);
    starts.push_back(length(all));
  }
  auto const indices = to_device(all, exec);
  auto const row_map = to_device(starts, exec);
  Lists lists(exec, "send_lists");
  Bellows::parallel_emit(
      "send_lists", Range(exec, 0, rows), lists, Bellows::repeatable,
      KOKKOS_LAMBDA(int64_t to, Lists::emitter_type & emit) {
        for (int64_t k = row_map(to); k < row_map(to + 1); ++k) emit(indices(k));
      });
  return lists;
}

// Element j of a row of a rank's source.
int64_t value_at(int rank, int64_t row, int64_t j = 0) { return (j * 1000 + row) * 100 + rank; }

template <class T = int64_t>
View<T*> make_source(int rank = my_rank(), Exec const& exec = {}) {
  return to_device(tabulate(source_rows, [&](int64_t row) { return T(value_at(rank, row)); }),
                   exec);
}

// What this rank has to receive, row after row.
template <class T = int64_t>
std::vector<T> arrivals(Pattern const& pattern, int64_t width = 1, MPI_Comm comm = MPI_COMM_WORLD) {
  std::vector<T> values;
  for (int from = 0; from < num_ranks(comm); ++from) {
    for (int const row : pattern(from, my_rank(comm))) {
      for (int64_t j = 0; j < width; ++j) values.push_back(T(value_at(from, row, j)));
    }
  }
  return values;
}

template <class T = int64_t>
testing::AssertionResult delivers(Exchange const& exchange, Pattern const& pattern,
                                  MPI_Comm comm = MPI_COMM_WORLD) {
  auto const destination = uninitialised<T*>(exchange.num_received());
  exchange.apply(Exec(), make_source<T>(my_rank(comm)), destination);
  return holds(destination, arrivals<T>(pattern, 1, comm));
}

Exchange exchange_of(Pattern const& pattern, Transport transport = Transport::automatic) {
  return {Exec(), MPI_COMM_WORLD, lists_of(pattern), transport};
}

// ---- Each way that rows travel

struct Route {
  char const* name;
  Transport transport;
  int64_t message_bytes;
};

class Routes : public testing::TestWithParam<Route> {
 protected:
  void SetUp() override { Bellows::Impl::max_message_bytes() = GetParam().message_bytes; }
  void TearDown() override { Bellows::Impl::max_message_bytes() = saved_; }

  static Exchange make(Pattern const& pattern) {
    return exchange_of(pattern, GetParam().transport);
  }

 private:
  int64_t saved_ = Bellows::Impl::max_message_bytes();
};

// 100 bytes cut rows and elements in two.
INSTANTIATE_TEST_SUITE_P(Exchange, Routes,
                         testing::Values(Route{"Automatic", Transport::automatic, 1 << 30},
                                         Route{"AutomaticInPieces", Transport::automatic, 100},
                                         Route{"Host", Transport::through_host, 1 << 30},
                                         Route{"HostInPieces", Transport::through_host, 100}),
                         [](auto const& route) { return route.param.name; });

TEST_P(Routes, RowsArriveBySourceRankAndThenAsListed) {
  for (int64_t const most : {1, 25, 6000}) {
    Pattern const pattern = random_pattern(most, most);
    Exchange const exchange = make(pattern);
    EXPECT_TRUE(delivers(exchange, pattern));
    EXPECT_TRUE(delivers<std::uint8_t>(exchange, pattern));
    EXPECT_TRUE(delivers<CacheLine>(exchange, pattern));
  }
}

// With MPI_IN_PLACE, MPICH exchanges with one rank after another.
TEST_P(Routes, PlansWithOneAllToAllBetweenTwoBuffers) {
  all_to_alls = 0;
  Pattern const pattern = random_pattern(25);
  EXPECT_TRUE(delivers(make(pattern), pattern));
  EXPECT_EQ(all_to_alls, 1);
  EXPECT_EQ(all_to_alls_in_place, 0);
}

TEST_P(Routes, EmptyRanks) {
  std::vector<std::function<bool(int, int)>> const who_sends{
      [](int, int) { return false; },
      [](int from, int to) { return from == to; },
      [](int from, int to) { return from != to; },
      [](int from, int) { return from == 0; },
      [](int, int to) { return to == 0; },
      [](int from, int to) { return from != 1 && to != 1; }};
  for (auto const& sends : who_sends) {
    Pattern const pattern = [&](int from, int to) {
      return sends(from, to) ? random_pattern(40)(from, to) : std::vector<int>();
    };
    EXPECT_TRUE(delivers(make(pattern), pattern));
  }
  EXPECT_NO_THROW(make(always({})).apply(Exec(), View<int64_t*>(), View<int64_t*>()));
}

TEST_P(Routes, LayoutsMayDifferBetweenViewsAndBetweenRanks) {
  Pattern const pattern = random_pattern(60);
  Exchange const exchange = make(pattern);
  auto const destination =
      uninitialised<int64_t***, Kokkos::LayoutRight>(exchange.num_received(), 2, 3);
  if (my_rank() % 2 == 0) {
    auto const source = uninitialised<int64_t* [2][3], Kokkos::LayoutLeft>(source_rows);
    assign(source, tabulate(6 * source_rows, [](int64_t k) {
             int64_t const column = k / source_rows;
             return value_at(my_rank(), k % source_rows, column % 2 * 3 + column / 2);
           }));
    exchange.apply(Exec(), source, destination);
  } else {
    auto const source = uninitialised<int64_t***, Kokkos::LayoutRight>(source_rows, 2, 3);
    assign(source,
           tabulate(6 * source_rows, [](int64_t k) { return value_at(my_rank(), k / 6, k % 6); }));
    exchange.apply(Exec(), source, destination);
  }
  EXPECT_TRUE(holds(destination, arrivals(pattern, 6)));
}

TEST_P(Routes, StridedViewsAndSpareRowsKeepTheirOtherElements) {
  Pattern const pattern = random_pattern(60);
  Exchange const exchange = make(pattern);
  auto const table = uninitialised<int64_t* [2], Kokkos::LayoutRight>(source_rows);
  auto expected = tabulate(2 * source_rows, [](int64_t k) { return value_at(my_rank(), k / 2); });
  assign(table, expected);
  auto const column = [&](int j) { return Kokkos::subview(table, Kokkos::ALL, j); };
  exchange.apply(Exec(), column(0), column(1));
  auto const arrived = arrivals(pattern);
  for (int64_t row = 0; row < length(arrived); ++row) expected.at(2 * row + 1) = arrived[row];
  EXPECT_TRUE(holds(table, expected));
}

TEST_P(Routes, TheDestinationMayBeTheSource) {
  Pattern const pattern = random_pattern(60);
  Exchange const exchange = make(pattern);
  auto const both = make_source();
  exchange.apply(Exec(), both, both);
  auto arrived = to_host(both);
  arrived.resize(exchange.num_received());
  EXPECT_TRUE(same(arrived, arrivals(pattern)));
}

TEST_P(Routes, RebuildingAndApplyingAllocateNothingOnceWarm) {
  Lists const lists = lists_of(random_pattern(60));
  Exchange exchange = make(always({}));
  auto const source = make_source();
  auto const destination = uninitialised<int64_t*>(60 * num_ranks());
  EXPECT_TRUE(allocates_nothing_once_warm([&] {
    exchange.rebuild(Exec(), lists);
    exchange.apply(Exec(), source, destination);
  }));
}

TEST_P(Routes, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("send_lists", [](Exec const& exec) {
    Pattern const pattern = random_pattern(60);
    Exchange const exchange(exec, MPI_COMM_WORLD, lists_of(pattern, my_rank(), num_ranks(), exec),
                            GetParam().transport);
    auto const destination = uninitialised<int64_t*>(exchange.num_received());
    exchange.apply(exec, make_source(my_rank(), exec), destination);
  }));
}

// Every rank has to see the same outcome, or they would not stay in step.
TEST_P(Routes, OneRankRunningOutOfMemoryThrowsOnAll) {
  Pattern const pattern = random_pattern(60);
  Lists const lists = lists_of(pattern);
  auto const source = make_source();
  auto const destination = uninitialised<int64_t*>(length(arrivals(pattern)));
  auto const fails_after = [&](int successes) {
    Bellows::release_cache();
    ScopedOverrides const overrides;
    overrides->before_allocation = [&](std::string const& /*label*/, int64_t /*bytes*/) {
      if (is_last_rank() && successes-- <= 0) throw std::bad_alloc();
    };
    return throws_error(
        [&] {
          Exchange(Exec(), MPI_COMM_WORLD, lists, GetParam().transport)
              .apply(Exec(), source, destination);
        },
        {last_rank()});
  };
  int successes = 0;
  while (fails_after(successes)) ++successes;
  EXPECT_GE(successes, 3);
  EXPECT_TRUE(holds(destination, arrivals(pattern)));
}

// ---- The plan

TEST(Exchange, Counts) {
  Pattern const pattern = random_pattern(60);
  Exchange const exchange = exchange_of(pattern);
  for (int from = 0; from < num_ranks(); ++from) {
    EXPECT_EQ(exchange.num_received(from), length(pattern(from, my_rank())));
  }
  EXPECT_EQ(exchange.num_received(), length(arrivals(pattern)));
  EXPECT_TRUE(throws_error([&] { exchange.num_received(-1); }, {"rank -1"}));
  EXPECT_TRUE(throws_error([&] { exchange.num_received(num_ranks()); }, {"send_lists"}));
}

TEST(Exchange, ReportsTheTransportThatItUses) {
  auto const used = [](Transport asked) { return exchange_of(always({}), asked).transport(); };
  EXPECT_EQ(used(Transport::direct), Transport::direct);
  EXPECT_EQ(used(Transport::through_host), Transport::through_host);
  EXPECT_NE(used(Transport::automatic), Transport::automatic);
  EXPECT_TRUE(!on_host || used(Transport::automatic) == Transport::direct);
}

TEST(Exchange, RanksMayChooseDifferentTransports) {
  Pattern const pattern = random_pattern(60);
  EXPECT_TRUE(delivers(
      exchange_of(pattern, is_last_rank() ? Transport::through_host : Transport::automatic),
      pattern));
}

TEST(Exchange, KeepsItsOwnCopyOfTheLists) {
  Lists const lists = lists_of(always({3, 1}));
  Bellows::Exchange const exchange(Exec(), MPI_COMM_WORLD, lists);
  assign(View<int*>(const_cast<int*>(lists.entries().data()), 2), {7, 7});
  EXPECT_TRUE(delivers(exchange, always({3, 1})));
}

TEST(Exchange, CopiesSeeARebuild) {
  Exchange exchange = exchange_of(always({1}));
  Exchange const copy = exchange;
  for (int64_t const most : {900, 3, 4000}) {
    exchange.rebuild(Exec(), lists_of(random_pattern(most)));
    EXPECT_TRUE(delivers(copy, random_pattern(most)));
  }
}

// The keys of a map, which Views treat in a special way before Kokkos 4.4.
TEST(Exchange, ElementsThatAreArrays) {
  using Keys = View<Kokkos::Array<int, 2>*, Kokkos::LayoutRight>;
  Keys const source("keys", 3);
  Keys const destination("keys", 2 * num_ranks());
  auto const numbers = [](Keys const& keys) {
    return View<int*>(reinterpret_cast<int*>(keys.data()), 2 * keys.extent(0));
  };
  assign(numbers(source), {10, 11, 20, 21, 30, 31});
  exchange_of(always({2, 1})).apply(Exec(), source, destination);
  EXPECT_TRUE(holds(numbers(destination), tabulate(4 * num_ranks(), [](int64_t k) {
                      return std::array{30, 31, 20, 21}[k % 4];
                    })));
}

TEST(Exchange, RowsOfNoElements) {
  Exchange const exchange = exchange_of(always({0, 1}));
  EXPECT_NO_THROW(exchange.apply(Exec(), uninitialised<int64_t**>(2, 0),
                                 uninitialised<int64_t**>(2 * num_ranks(), 0)));
}

// ---- Beside the application's own use of MPI

TEST(Exchange, AWildcardReceiveOnTheCommunicatorCatchesNothing) {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  EXPECT_TRUE(delivers(exchange_of(random_pattern(60)), random_pattern(60)));
  int const sent = 42;
  MPI_Send(&sent, 1, MPI_INT, (my_rank() + 1) % num_ranks(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
}

TEST(Exchange, OutlivesTheCommunicatorThatItWasGiven) {
  auto const split = [] {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank() % 2, -my_rank(), &part);
    return part;
  };
  MPI_Comm part = split();
  Exchange const exchange(Exec(), part,
                          lists_of(random_pattern(60), my_rank(part), num_ranks(part)));
  MPI_Comm_free(&part);
  part = split();
  EXPECT_TRUE(delivers(exchange, random_pattern(60), part));
  MPI_Comm_free(&part);
}

// MPI copies an attribute to each duplicate of a communicator, and deletes it with the duplicate.
TEST(Exchange, FreesItsCommunicatorWithTheLastCopy) {
  auto const count_deletion = [](MPI_Comm, int /*key*/, void* count, void* /*state*/) {
    ++*static_cast<int*>(count);
    return MPI_SUCCESS;
  };
  int key = 0;
  int freed = 0;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, &freed);
  {
    Exchange const copy = Exchange(exchange_of(always({0})));
    EXPECT_EQ(freed, 0);
  }
  EXPECT_EQ(freed, 1);
  EXPECT_TRUE(throws_error([] { exchange_of(always({-1})); }));
  EXPECT_EQ(freed, 2);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
  MPI_Comm_free_keyval(&key);
}

// ---- Faults

TEST(Exchange, BadListsOnOneRankThrowOnAllAndChangeNothing) {
  Lists const good = lists_of(always({2}));
  Exchange exchange(Exec(), MPI_COMM_WORLD, good);
  auto const refuses = [&](Lists const& bad, std::vector<std::string> words) {
    Lists const& mine = is_last_rank() ? bad : good;
    words.push_back(last_rank());
    EXPECT_TRUE(throws_error([&] { Exchange(Exec(), MPI_COMM_WORLD, mine); }, words));
    EXPECT_TRUE(throws_error([&] { exchange.rebuild(Exec(), mine); }, words));
    EXPECT_TRUE(delivers(exchange, always({2})));
  };
  refuses(lists_of(always({0}), 0, num_ranks() + 1),
          {"send_lists", std::to_string(num_ranks() + 1) + " rows"});
  refuses(lists_of(always({4, -7})), {"send_lists", "-7"});
  refuses(Lists(), {});
}

TEST(Exchange, BadViewsOnOneRankThrowOnAll) {
  Pattern const pattern = always({9, 0});
  Exchange const exchange = exchange_of(pattern);
  int64_t const rows = exchange.num_received();
  using Shape = std::pair<int64_t, int64_t>;
  auto const apply = [&](Shape source, Shape destination) -> Action {
    if (!is_last_rank()) source = {10, 3}, destination = {rows, 3};
    return [=] {
      exchange.apply(Exec(), View<int64_t**>(std::string(own_label), source.first, source.second),
                     uninitialised<int64_t**>(destination.first, destination.second));
    };
  };
  EXPECT_TRUE(
      throws_error(apply({9, 3}, {rows, 3}), {last_rank(), "send_lists", "row 9", "9 rows"}));
  EXPECT_TRUE(throws_error(apply({10, 3}, {1, 3}),
                           {last_rank(), std::to_string(rows) + " rows", "room for 1"}));
  EXPECT_TRUE(throws_error(apply({10, 3}, {rows, 4}), {last_rank(), "3", "4"}));
  if (num_ranks() > 1) {
    EXPECT_TRUE(throws_error(apply({10, 5}, {rows, 5}), {"send_lists", "24", "40"}));
  }
  EXPECT_NO_THROW(apply({10, 3}, {rows, 3})());
  EXPECT_TRUE(delivers(exchange, pattern));
}

TEST(Exchange, UnusableCommunicatorsThrow) {
  Lists const lists = lists_of(always({}));
  EXPECT_TRUE(throws_error([&] { Exchange(Exec(), MPI_COMM_NULL, lists); }, {"MPI_COMM_NULL"}));
  if (num_ranks() == 1) return;
  MPI_Comm side = MPI_COMM_NULL;
  MPI_Comm between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank() % 2, 0, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 1 - my_rank() % 2, 0, &between);
  EXPECT_TRUE(throws_error([&] { Exchange(Exec(), between, lists); }, {"intercommunicator"}));
  MPI_Comm_free(&between);
  MPI_Comm_free(&side);
}

TEST(Exchange, DefaultConstructedAndMovedFromHandlesThrow) {
  Exchange moved = exchange_of(always({}));
  Exchange const owner = std::move(moved);
  for (Exchange empty : {Exchange(), moved}) {  // NOLINT(bugprone-use-after-move)
    EXPECT_TRUE(throws_error([&] { empty.num_received(); }, {"Exchange"}));
    EXPECT_TRUE(throws_error([&] { empty.rebuild(Exec(), lists_of(always({}))); }, {"Exchange"}));
    EXPECT_TRUE(throws_error([&] { delivers(empty, always({})); }, {"Exchange"}));
  }
}

TEST(Exchange, ThrowsIfMpiReturnsAnError) {
  all_to_all_fails = true;
  EXPECT_TRUE(throws_error([] { exchange_of(always({0})); }, {"Exchange", "MPI failed"}));
  all_to_all_fails = false;
}

// ---- Scale

// How many elements differ from the source of the test below, its three rows taken in turn.
int64_t count_wrong(View<int64_t**> const& rows) {
  auto const width = static_cast<int64_t>(rows.extent(1));
  int64_t wrong = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, static_cast<int64_t>(rows.size())),
      KOKKOS_LAMBDA(int64_t k, int64_t & count) {
        count += rows(k / width, k % width) != k / width % 3 * width + k % width ? 1 : 0;
      },
      wrong);
  return wrong;
}

TEST(Scale, OneMessageAbove2To31Bytes) {
  if (!options().large) GTEST_SKIP() << "needs --large and 7 GB";
  constexpr int64_t width = 1 << 17;
  constexpr int64_t rows = 2051;
  static_assert(rows * width * 8 > int64_t{1} << 31);
  Exchange const exchange = exchange_of([](int from, int to) {
    return tabulate(from == 0 && to == num_ranks() - 1 ? rows : 0,
                    [](int64_t k) { return static_cast<int>(k % 3); });
  });
  auto const source = uninitialised<int64_t**, Kokkos::LayoutRight>(3, width);
  assign(source, tabulate(3 * width, [](int64_t k) { return k; }));
  auto const destination = uninitialised<int64_t**>(exchange.num_received(), width);
  exchange.apply(Exec(), source, destination);
  EXPECT_EQ(exchange.num_received(), is_last_rank() ? rows : 0);
  EXPECT_EQ(count_wrong(destination), 0);
}

// ---- MPI's lifetime

// Starts MPI before the first test, and ends it after the last while an Exchange is still alive.
class MpiLifetime : public testing::Environment {
  void SetUp() override {
    EXPECT_TRUE(throws_error([] { Exchange(Exec(), MPI_COMM_WORLD, Lists()); }, {"MPI_Init"}));
    MPI_Init(nullptr, nullptr);
  }

  void TearDown() override {
    Exchange const exchange = exchange_of(always({0}));
    auto const view = make_source();
    MPI_Finalize();
    EXPECT_TRUE(throws_error([&] { exchange.apply(Exec(), view, view); }, {"MPI_Finalize"}));
    EXPECT_TRUE(throws_error([] { Exchange(Exec(), MPI_COMM_WORLD, Lists()); }, {"MPI_Finalize"}));
  }
};

[[maybe_unused]] auto const* const mpi = testing::AddGlobalTestEnvironment(new MpiLifetime);

}  // namespace
}  // namespace BellowsTest
