#include "Spaces.hpp"

#define KOKKOS_IMPL_PUBLIC_INCLUDE
#include <impl/Kokkos_SharedAlloc_timpl.hpp>

#include <algorithm>
#include <atomic>

namespace BellowsTest::Emulator {

void* allocate_garbage(char const* label, std::size_t bytes, std::size_t logical_bytes) {
  // Filling all of a large workspace would take longer than the test that hardly touches it.
  constexpr std::size_t most_garbage = 1 << 20;
  void* const data = Kokkos::HostSpace().allocate(label, bytes, logical_bytes);
  std::memset(data, 0xa5, std::min(bytes, most_garbage));
  return data;
}

Gpu Gpu::new_instance() {
  static std::atomic<std::uint32_t> last{Gpu().instance_};
  Gpu instance;
  instance.instance_ = ++last;
  return instance;
}

void Gpu::fence(std::string const& reason) const {
  namespace Tools = Kokkos::Tools::Experimental::Impl;
  Tools::profile_fence_event<Gpu>(reason, Tools::DirectFenceIDHandle{instance_}, [] {});
}

}  // namespace BellowsTest::Emulator

KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(BellowsTest::Emulator::DeviceMemory);
KOKKOS_IMPL_SHARED_ALLOCATION_RECORD_EXPLICIT_INSTANTIATION(BellowsTest::Emulator::PinnedMemory);
