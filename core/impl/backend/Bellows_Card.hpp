// The sizes that differ between the cards of one backend.
#ifndef BELLOWS_IMPL_CARD_HPP
#define BELLOWS_IMPL_CARD_HPP

#include <impl/backend/Bellows_Overrides.hpp>
#include <impl/backend/Bellows_Spaces.hpp>

namespace Bellows::Impl {

// These figures are for tuning. No result may depend on them, since some are guesses, and Kokkos
// gives those of its default device for every instance.
struct Card {
  int64_t cache_bytes;    // of the L2 cache
  int64_t on_chip_bytes;  // the shared memory of one multiprocessor
  int64_t multiprocessors;
  int64_t team_bytes;  // the part of `on_chip_bytes` that one team may have

  // The bytes of slots that a team may have if `teams` of its size are to share a multiprocessor.
  // Kokkos keeps a double for each thread. The last 2 KiB are for the driver, a kernel's static
  // shared memory and alignment.
  constexpr int64_t slot_bytes(int64_t teams, int64_t team_size) const {
    return max(min(team_bytes, on_chip_bytes / teams) - bytes_of<double> * team_size - 2048, 0);
  }
};

// The portable form has one team to a multiprocessor, and guesses at a modest cache.
template <class Exec>
Card own_card(Exec const& exec) {
  static int64_t const scratch = Kokkos::TeamPolicy<Exec>(exec, 1, 1).scratch_size_max(0);
  int64_t const threads = is_gpu<Exec> ? 1024 : 1;
  return {int64_t{8} << 20, scratch, max(exec.concurrency() / threads, 1), scratch};
}

#ifdef KOKKOS_ENABLE_CUDA
template <>
inline Card own_card(Kokkos::Cuda const& exec) {
  auto const& device = exec.cuda_device_prop();
  return {device.l2CacheSize, static_cast<int64_t>(device.sharedMemPerMultiprocessor),
          device.multiProcessorCount, static_cast<int64_t>(device.sharedMemPerBlock)};
}
#endif

#ifdef KOKKOS_ENABLE_HIP
// One team may have all the memory of a compute unit. A driver may report a cache of no bytes.
template <>
inline Card own_card(Kokkos::HIP const& /*exec*/) {
  auto const& device = Kokkos::HIP::hip_device_prop();
  auto const on_chip = static_cast<int64_t>(device.sharedMemPerBlock);
  return {max(device.l2CacheSize, int64_t{1} << 20), on_chip, device.multiProcessorCount, on_chip};
}
#endif

// The card that `exec` runs on, or the one that a test has forced. It does not ask the driver, so
// every launch may call it.
template <class Exec>
Card card_of(Exec const& exec) {
  return overrides().card != nullptr ? *overrides().card : own_card(exec);
}

}  // namespace Bellows::Impl

#endif
