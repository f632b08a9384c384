// A GPU's addresses that get their memory later, even while a kernel runs, and what a kernel needs
// in order to ask the host for that.
#ifndef BELLOWS_IMPL_ADDRESS_RANGE_HPP
#define BELLOWS_IMPL_ADDRESS_RANGE_HPP

#include <impl/backend/Bellows_Backend.hpp>

#include <chrono>

#ifdef KOKKOS_ENABLE_CUDA
#include <cuda.h>
#endif

namespace Bellows::Impl {

// A backend that has such ranges specialises this, with the members of CUDA's.
template <class Exec>
struct AddressRange {
  static constexpr bool exists = false;
};

#ifdef KOKKOS_ENABLE_CUDA
// As many addresses as the card has bytes. The driver's calls for virtual memory return while a
// kernel spins, whereas cudaMalloc waits for it. NVIDIA promises neither.
template <>
class AddressRange<Kokkos::Cuda> {
 public:
  static constexpr bool exists = true;

  explicit AddressRange(Kokkos::Cuda const& exec) {
    properties_.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties_.location = {CU_MEM_LOCATION_TYPE_DEVICE, exec.cuda_device()};
    if (cuStreamGetCtx(exec.cuda_stream(), &context_) != CUDA_SUCCESS ||
        cuMemGetAllocationGranularity(&granule_, &properties_, CU_MEM_ALLOC_GRANULARITY_MINIMUM) !=
            CUDA_SUCCESS) {
      return;
    }
    size_ = exec.cuda_device_prop().totalGlobalMem / granule_ * granule_;
    if (cuMemAddressReserve(&begin_, size_, 0, 0, 0) != CUDA_SUCCESS) begin_ = 0;
  }
  AddressRange(AddressRange const&) = delete;
  AddressRange& operator=(AddressRange const&) = delete;
  ~AddressRange() {
    if (begin_ != 0) cuMemAddressFree(begin_, size_);
  }

  // Null if the driver or the card cannot reserve addresses.
  char* data() const { return reinterpret_cast<char*>(begin_); }

  // Offsets and sizes are multiples of this.
  int64_t granule() const { return static_cast<int64_t>(granule_); }

  // False if there is no memory. Any thread may call this.
  bool map(int64_t offset, int64_t bytes) const {
    if (offset + bytes > static_cast<int64_t>(size_)) return false;
    CUmemGenericAllocationHandle memory;
    if (cuCtxSetCurrent(context_) != CUDA_SUCCESS ||
        cuMemCreate(&memory, bytes, &properties_, 0) != CUDA_SUCCESS) {
      return false;
    }
    bool const mapped = cuMemMap(begin_ + offset, bytes, 0, memory, 0) == CUDA_SUCCESS;
    cuMemRelease(memory);  // The mapping keeps it alive.
    CUmemAccessDesc const access{properties_.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    if (mapped && cuMemSetAccess(begin_ + offset, bytes, &access, 1) == CUDA_SUCCESS) return true;
    if (mapped) unmap(offset, bytes);
    return false;
  }

  // Undoes one call of `map`. No kernel may be using that memory.
  void unmap(int64_t offset, int64_t bytes) const { cuMemUnmap(begin_ + offset, bytes); }

 private:
  CUmemAllocationProp properties_{};
  CUcontext context_ = nullptr;
  std::size_t granule_ = 0;
  std::size_t size_ = 0;
  CUdeviceptr begin_ = 0;
};
#endif

// A clock for a thread that waits for the host. It is 0 under HIP and SYCL, where none waits.
KOKKOS_INLINE_FUNCTION int64_t nanoseconds() {
  int64_t now = 0;
#ifdef __CUDA_ARCH__
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
#elif !defined(__HIP_DEVICE_COMPILE__) && !defined(__SYCL_DEVICE_ONLY__)
  now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
  return now;
}

// A fence that orders a kernel's accesses to pinned memory with those of the host.
KOKKOS_INLINE_FUNCTION void order_with_host() {
#ifdef __CUDA_ARCH__
  __threadfence_system();
#else
  Target::order_memory<Scope::device>();
#endif
}

}  // namespace Bellows::Impl

#ifdef BELLOWS_IMPL_ADDRESS_RANGE_HEADER  // The tests name one for their emulated GPU.
#include BELLOWS_IMPL_ADDRESS_RANGE_HEADER
#endif

#endif
