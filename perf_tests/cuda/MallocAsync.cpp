#include "../problems/Cycles.hpp"

#include <limits>

namespace Bench {
namespace {

// Returns the old threshold. Below it, the pool keeps its memory across a synchronisation.
std::uint64_t exchange_release_threshold(std::uint64_t bytes) {
  cudaMemPool_t pool = nullptr;
  std::uint64_t old = 0;
  check_cuda(cudaDeviceGetDefaultMemPool(&pool, Exec().cuda_device()));
  check_cuda(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &old));
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  return old;
}

Result malloc_async_cycles(std::int64_t words) {
  cudaStream_t stream = Exec().cuda_stream();
  std::uint64_t const usual = exchange_release_threshold(std::numeric_limits<std::uint64_t>::max());
  Result result = cycles_result(words, [&](auto const& use) {
    Word* memory = nullptr;
    check_cuda(cudaMallocAsync(&memory, words * sizeof(Word), stream));
    use(memory);
    check_cuda(cudaFreeAsync(memory, stream));
  });
  exchange_release_threshold(usual);
  return result;
}

Suite const malloc_async_suite([](Catalogue& all) {
  all.add_each("temporary", temporary_lengths(), "malloc_async", malloc_async_cycles);
});

}  // namespace
}  // namespace Bench
