// The count of a device range, which a kernel of its own reads before any item runs.
#ifndef BELLOWS_IMPL_DEVICE_COUNT_HPP
#define BELLOWS_IMPL_DEVICE_COUNT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/ranges/Bellows_Items.hpp>

namespace Bellows::Impl {

// A count in a rank-0 View.
template <class View>
struct ViewCount {
  View view;

  KOKKOS_FUNCTION int64_t operator()() const { return static_cast<int64_t>(view()); }
};

template <class Source>
struct BoundedCount {
  Source source;
  int64_t most;

  KOKKOS_FUNCTION int64_t operator()() const {
    int64_t const count = source();
    if (count < 0 || count > most) {
      abort_with("Bellows::device_range: the count is negative, or above max", count, most);
    }
    return count;
  }
};

template <class Source>
struct ReadCount {
  BoundedCount<Source> count;
  Extents* extents;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    int64_t const size = count();
    *extents = {size, size};
  }
};

struct CountedItems {
  Extents const* counted;

  KOKKOS_FUNCTION Extents const& extents() const { return *counted; }

  struct Locator {
    CountedItems const& items;

    KOKKOS_FUNCTION static Point<1> point(int64_t item) { return {{item}}; }
    KOKKOS_FUNCTION static int64_t row(int64_t item) { return item; }
  };
};

template <class Exec, class Source>
class Resolved<DeviceRange<Exec, Source>> {
 public:
  using Items = CountedItems;

  Resolved(std::string const& /*label*/, DeviceRange<Exec, Source> const& range)
      : most_(range.max()), extents_(range.space(), "Bellows::device_range") {
    for_each_index(range.space(), "Bellows::device_range", 1,
                   ReadCount<Source>{Access::state(range), extents_.data()});
    items.counted = extents_.data();
  }

  int64_t most_items() const { return most_; }
  int64_t most_rows() const { return most_; }
  std::string name(int64_t item) const { return std::to_string(item); }

  Items items{};

 private:
  int64_t most_;
  Temporary<Extents, typename Exec::memory_space> extents_;
};

}  // namespace Bellows::Impl

#endif
