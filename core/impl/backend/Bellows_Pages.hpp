// Huge pages for large blocks of the host's memory.
#ifndef BELLOWS_IMPL_PAGES_HPP
#define BELLOWS_IMPL_PAGES_HPP

#include <impl/backend/Bellows_Tuning.hpp>

#include <cstdint>

namespace Bellows::Impl {

#if defined(__linux__) && defined(__GLIBC__)

// <sys/mman.h> would give applications macros with common names, such as MAP_TYPE.
extern "C" int madvise(void* begin, std::size_t bytes, int advice) noexcept;

// Only a hint, so a refusal does not matter.
inline void prefer_huge_pages(void* block, int64_t bytes) {
  constexpr int madv_hugepage = 14;
  constexpr int64_t page = int64_t{2} << 20;
  if (bytes < huge_block_bytes) return;
  auto const skipped = static_cast<int64_t>(-reinterpret_cast<std::uintptr_t>(block) % page);
  madvise(static_cast<char*>(block) + skipped,
          static_cast<std::size_t>((bytes - skipped) / page * page), madv_hugepage);
}

#else

inline void prefer_huge_pages(void* /*block*/, int64_t /*bytes*/) {}

#endif

}  // namespace Bellows::Impl

#endif
