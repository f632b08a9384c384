// How many instances the cache of temporaries serves. Its blocks are plain Views, and its instances
// are numbers, so this needs no backend that has many.
#include <Bellows_Temporary.hpp>

#include "Support.hpp"

namespace BellowsTest::CacheTests {
namespace {

// The misses of one request from each of `count` instances in turn.
int misses_of_a_lap(std::uint32_t count) {
  using Block = Bellows::Impl::Block<Kokkos::HostSpace>;
  auto& cache = Bellows::Impl::Cache::instance();
  int misses = 0;
  for (std::uint32_t id = 0; id < count; ++id) {
    if (cache.take<Block>(~id, 8).data() != nullptr) continue;
    cache.keep(~id, Block("subject", 1), 8);
    ++misses;
  }
  return misses;
}

TEST(Cache, FollowsALoopOverManyInstancesButStaysBounded) {
  for (std::uint32_t const instances : {8, 16, 64, 65}) {
    SCOPED_TRACE(std::to_string(instances) + " instances");
    Bellows::release_cache();
    misses_of_a_lap(instances);
    EXPECT_LE(Bellows::cache_statistics().bytes_idle, 8 * 8) << "before any has come back";
    misses_of_a_lap(instances);
    EXPECT_EQ(misses_of_a_lap(instances), instances <= 64 ? 0 : 65);
    EXPECT_LE(Bellows::cache_statistics().bytes_idle, 64 * 8);
  }
}

}  // namespace
}  // namespace BellowsTest::CacheTests
