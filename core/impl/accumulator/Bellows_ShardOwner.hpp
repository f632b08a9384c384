// Which shard of an accumulator a host thread may update without atomics.
//
// A thread takes the lowest free number when it first asks, and frees it when it ends. A shard
// belongs for good to the first number that asks for it. Only one living thread has that number,
// and the next to take it sees what that one wrote. Shard 0 belongs to nobody, and serves those
// who find theirs taken.
#ifndef BELLOWS_IMPL_SHARD_OWNER_HPP
#define BELLOWS_IMPL_SHARD_OWNER_HPP

#include <impl/backend/Bellows_AccumulatorTuning.hpp>
#include <impl/backend/Bellows_Atomic.hpp>

#include <array>
#include <atomic>
#include <utility>

namespace Bellows::Impl {

struct HostThread {
  bool asked = false;
  uint32_t number = 0;  // 0 if it has none
};

// These have no destructors, so kernels may run while a thread or the program ends.
inline thread_local HostThread host_thread;
inline std::array<std::atomic<bool>, max_host_shards> taken_thread_numbers{};

struct ThreadNumberGuard {
  ThreadNumberGuard() {
    for (uint32_t number = 1; number < max_host_shards && host_thread.number == 0; ++number) {
      if (!taken_thread_numbers[number].exchange(true)) host_thread.number = number;
    }
  }
  ThreadNumberGuard(ThreadNumberGuard const&) = delete;
  ThreadNumberGuard& operator=(ThreadNumberGuard const&) = delete;
  ~ThreadNumberGuard() { taken_thread_numbers[std::exchange(host_thread.number, 0)] = false; }
};

// What a shard's owner is known by. It is an address, since two shared libraries may each have
// their own numbers.
inline uint64_t owner_id(uint32_t number) {
  return reinterpret_cast<uint64_t>(&taken_thread_numbers[number]);
}

[[gnu::noinline, gnu::cold]] inline uint32_t claim_shard(uint64_t* owners, uint32_t shards) {
  if (!host_thread.asked) {
    host_thread.asked = true;
    thread_local ThreadNumberGuard const guard;
  }
  uint32_t const shard = host_thread.number & (shards - 1);
  if (shard == 0) return 0;
  uint64_t const me = owner_id(host_thread.number);
  uint64_t const seen = load_relaxed(owners + shard);
  return seen == me || (seen == 0 && compare_exchange(owners + shard, seen, me) == 0) ? shard : 0;
}

inline uint32_t own_shard(uint64_t* owners, uint32_t shards) {
  if (shards <= 1) return 0;
  uint32_t const number = host_thread.number;
  uint32_t const shard = number & (shards - 1);
  if (BELLOWS_IMPL_LIKELY(load_relaxed(owners + shard) == owner_id(number))) return shard;
  return claim_shard(owners, shards);
}

}  // namespace Bellows::Impl

#endif
