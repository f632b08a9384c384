// The tuning constants of an accumulator, each with its reason.
#ifndef BELLOWS_IMPL_ACCUMULATOR_TUNING_HPP
#define BELLOWS_IMPL_ACCUMULATOR_TUNING_HPP

#include <impl/backend/Bellows_Tuning.hpp>

namespace Bellows::Impl {

// Shards share no cache line.
inline constexpr int64_t shard_alignment = 128;
// All shards of one side together, which are cleared and folded whole.
inline constexpr int64_t all_shards_bytes = 1 * MiB;

// Each host thread gets a shard, with some to spare for the threads of other instances.
inline constexpr int64_t shards_per_host_thread = 4;
inline constexpr int64_t max_host_shards = 1024;

// One thread of a GPU folds this many, and waits for memory once for so many bytes of them.
inline constexpr int64_t max_gpu_shards = 64;
inline constexpr int64_t fold_batch_bytes = 128;
// More bins than this spread a GPU's atomics by themselves.
inline constexpr int64_t max_sharded_bins = 16384;
// With more bins than this, few lanes of a warp meet by chance, and a search for those that do
// takes a turn for each distinct bin.
inline constexpr int64_t max_matched_bins = 128;

}  // namespace Bellows::Impl

#endif
