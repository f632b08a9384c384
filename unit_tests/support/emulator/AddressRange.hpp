// The emulated GPU's range of addresses. A kernel that touches a part without memory crashes.
#pragma once

#include <sys/mman.h>

#include <impl/backend/Bellows_AddressRange.hpp>

#include <cstring>

namespace Bellows::Impl {

template <>
class AddressRange<Kokkos::EmulatedGpu> {
 public:
  static constexpr bool exists = true;

  explicit AddressRange(Kokkos::EmulatedGpu const& /*exec*/)
      : begin_(mmap(nullptr, Emulator::has_addresses ? size : 0, PROT_NONE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {}
  AddressRange(AddressRange const&) = delete;
  AddressRange& operator=(AddressRange const&) = delete;
  ~AddressRange() { munmap(begin_, size); }

  char* data() const { return begin_ == MAP_FAILED ? nullptr : static_cast<char*>(begin_); }
  static int64_t granule() { return 4096; }

  // The first part of new memory is garbage. To fill it all would take too long.
  bool map(int64_t offset, int64_t bytes) const {
    if (offset + bytes > size || mprotect(data() + offset, bytes, PROT_READ | PROT_WRITE) != 0) {
      return false;
    }
    std::memset(data() + offset, 0xa5, min(bytes, 1 << 18));
    return true;
  }

  void unmap(int64_t offset, int64_t bytes) const {
    mmap(data() + offset, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
         -1, 0);
  }

 private:
  static constexpr int64_t size = int64_t{1} << 33;

  void* begin_;
};

}  // namespace Bellows::Impl
