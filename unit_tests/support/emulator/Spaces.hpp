// The emulated GPU as Kokkos sees it: an execution space and its memory spaces. All the memory is
// the host's, but Kokkos and the library are told that neither side can reach the other's.
#pragma once

#include <Kokkos_Core.hpp>

#include <cstring>
#include <ostream>
#include <string>
#include <vector>

#include "Scheduler.hpp"

namespace BellowsTest::Emulator {

class Gpu;

// What `concurrency()` returns. A test may lower it.
inline int reported_threads = resident_threads;
inline bool has_addresses = true;  // to reserve

void* allocate_garbage(char const* label, std::size_t bytes, std::size_t logical_bytes);

template <bool Pinned>
struct Memory {
  using memory_space = Memory;
  using execution_space = std::conditional_t<Pinned, Kokkos::DefaultHostExecutionSpace, Gpu>;
  using device_type = Kokkos::Device<execution_space, Memory>;
  using size_type = unsigned;
  using index_type = int;

  static constexpr char const* name() { return Pinned ? "EmulatedPinned" : "EmulatedDevice"; }

  void* allocate(char const* label, std::size_t bytes, std::size_t logical_bytes) const {
    return allocate_garbage(label, bytes, logical_bytes);
  }
  template <class Exec>
  void* allocate(Exec const& /*exec*/, char const* label, std::size_t bytes,
                 std::size_t logical_bytes) const {
    return allocate(label, bytes, logical_bytes);
  }
  void deallocate(char const* label, void* data, std::size_t bytes,
                  std::size_t logical_bytes) const {
    Kokkos::HostSpace().deallocate(label, data, bytes, logical_bytes);
  }
};

using DeviceMemory = Memory<false>;
using PinnedMemory = Memory<true>;

// A kernel has finished when its launch returns, so instances differ only in what tools see.
class Gpu {
 public:
  using execution_space = Gpu;
  using memory_space = DeviceMemory;
  using device_type = Kokkos::Device<Gpu, DeviceMemory>;
  using array_layout = Kokkos::LayoutLeft;
  using size_type = DeviceMemory::size_type;
  using index_type = DeviceMemory::index_type;
  using scratch_memory_space = Kokkos::ScratchMemorySpace<Gpu>;

  static Gpu new_instance();
  static char const* name() { return "EmulatedGpu"; }
  static bool impl_is_initialized() { return true; }

  int concurrency() const { return reported_threads; }
  void fence(std::string const& reason = "Kokkos::EmulatedGpu: Unnamed Instance Fence") const;
  std::uint32_t impl_instance_id() const noexcept { return instance_; }

  bool operator==(Gpu const& other) const { return instance_ == other.instance_; }
  bool operator!=(Gpu const& other) const { return instance_ != other.instance_; }

 private:
  std::uint32_t instance_ = 1;
};

struct Reachable {
  enum : bool { assignable = false, accessible = true, deepcopy = true };
};

struct Unreachable {
  enum : bool { assignable = false, accessible = false, deepcopy = true };
};

struct CopyBytes {
  CopyBytes(void* to, void const* from, std::size_t bytes) { std::memmove(to, from, bytes); }
  template <class Exec>
  CopyBytes(Exec const& /*exec*/, void* to, void const* from, std::size_t bytes)
      : CopyBytes(to, from, bytes) {}
};

// Stands in for Kokkos's check of each access to a View, which takes all this code for the host's.
struct KernelsOnly {
  template <class... Context>
  KOKKOS_FORCEINLINE_FUNCTION explicit KernelsOnly(Context const&... /*context*/) {
    if (position == nullptr) fail("the host uses a View of the device's memory");
  }
};

}  // namespace BellowsTest::Emulator

namespace Kokkos {

using EmulatedGpu = BellowsTest::Emulator::Gpu;

template <>
struct default_outer_direction<EmulatedGpu> {
  static constexpr Iterate value = Iterate::Left;
};

template <>
struct default_inner_direction<EmulatedGpu> {
  static constexpr Iterate value = Iterate::Left;
};

template <>
struct Tools::Experimental::DeviceTypeTraits<EmulatedGpu> {
  static constexpr DeviceType id = DeviceType::Unknown;
  static int device_id(EmulatedGpu const& /*exec*/) { return 0; }
};

namespace Experimental {

template <class T>
std::vector<EmulatedGpu> partition_space(EmulatedGpu const& /*exec*/,
                                         std::vector<T> const& weights) {
  std::vector<EmulatedGpu> instances(weights.size());
  for (auto& instance : instances) instance = EmulatedGpu::new_instance();
  return instances;
}

}  // namespace Experimental

namespace Impl {

namespace Emulator = BellowsTest::Emulator;

template <>
struct MemorySpaceAccess<HostSpace, Emulator::DeviceMemory> : Emulator::Unreachable {};
template <>
struct MemorySpaceAccess<Emulator::DeviceMemory, HostSpace> : Emulator::Unreachable {};
template <>
struct MemorySpaceAccess<HostSpace, Emulator::PinnedMemory> : Emulator::Reachable {};
template <>
struct MemorySpaceAccess<Emulator::PinnedMemory, HostSpace> : Emulator::Reachable {};
template <>
struct MemorySpaceAccess<Emulator::DeviceMemory, Emulator::PinnedMemory> : Emulator::Reachable {};
template <>
struct MemorySpaceAccess<Emulator::DeviceMemory, ScratchMemorySpace<EmulatedGpu>>
    : Emulator::Reachable {};
// This keeps Kokkos's check of each access away from scratch, which only kernels are given.
template <>
struct MemorySpaceAccess<HostSpace, ScratchMemorySpace<EmulatedGpu>> : Emulator::Reachable {};

template <class Accessor>
struct RuntimeCheckMemoryAccessViolation<Emulator::DeviceMemory, Accessor, false>
    : Emulator::KernelsOnly {
  using KernelsOnly::KernelsOnly;
};
template <class Accessor>
struct RuntimeCheckViewMemoryAccessViolation<Emulator::DeviceMemory, Accessor, false>
    : Emulator::KernelsOnly {
  using KernelsOnly::KernelsOnly;
};
template <class Accessor>
struct RuntimeCheckBasicViewMemoryAccessViolation<Emulator::DeviceMemory, Accessor, false>
    : Emulator::KernelsOnly {
  using KernelsOnly::KernelsOnly;
};

template <bool ToPinned, bool FromPinned, class Exec>
struct DeepCopy<Emulator::Memory<ToPinned>, Emulator::Memory<FromPinned>, Exec>
    : Emulator::CopyBytes {
  using CopyBytes::CopyBytes;
};
template <bool Pinned, class Exec>
struct DeepCopy<Emulator::Memory<Pinned>, HostSpace, Exec> : Emulator::CopyBytes {
  using CopyBytes::CopyBytes;
};
template <bool Pinned, class Exec>
struct DeepCopy<HostSpace, Emulator::Memory<Pinned>, Exec> : Emulator::CopyBytes {
  using CopyBytes::CopyBytes;
};

template <>
struct ZeroMemset<EmulatedGpu> {
  ZeroMemset(EmulatedGpu const& /*exec*/, void* data, std::size_t bytes) {
    std::memset(data, 0, bytes);
  }
};

}  // namespace Impl
}  // namespace Kokkos

KOKKOS_IMPL_SHARED_ALLOCATION_SPECIALIZATION(BellowsTest::Emulator::DeviceMemory);
KOKKOS_IMPL_SHARED_ALLOCATION_SPECIALIZATION(BellowsTest::Emulator::PinnedMemory);
