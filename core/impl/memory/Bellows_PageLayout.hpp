// A block of pages, each with a header. It holds all values, some padding, and then all headers.
#ifndef BELLOWS_IMPL_PAGE_LAYOUT_HPP
#define BELLOWS_IMPL_PAGE_LAYOUT_HPP

#include <impl/backend/Bellows_Bits.hpp>

namespace Bellows::Impl {

template <class T, class Header>
struct PageLayout {
  static constexpr int64_t padding = 16;  // at most

  int64_t page_size;  // in values

  // Of a value, with its share of the header.
  constexpr double record_bytes() const {
    return bytes_of<T> + double{bytes_of<Header>} / static_cast<double>(page_size);
  }

  int64_t bytes(int64_t pages) const {
    return values_bytes(pages) + saturating_product(pages, bytes_of<Header>);
  }

  int64_t pages_in(int64_t block_bytes) const {
    return (block_bytes - padding) / (page_size * bytes_of<T> + bytes_of<Header>);
  }

  static T* values(void* block) { return static_cast<T*>(block); }
  Header* headers(void* block, int64_t pages) const {
    return reinterpret_cast<Header*>(static_cast<char*>(block) + values_bytes(pages));
  }

 private:
  int64_t values_bytes(int64_t pages) const {
    return round_up(saturating_product(pages, page_size * bytes_of<T>), padding);
  }
};

}  // namespace Bellows::Impl

#endif
