#ifndef BELLOWS_COUNT_HPP
#define BELLOWS_COUNT_HPP

#include <impl/memory/Bellows_Memory.hpp>

#include <cstdint>

namespace Bellows {

/// A size that a kernel computes, for the host to wait for or for later kernels to read.
template <class Space = Impl::DefaultSpace>
class Count {
 public:
  using view_type = Kokkos::View<std::int64_t const, Space>;

  Count() = default;
  explicit Count(view_type const& value) : value_(value) {}

  /// Waits.
  template <class Exec>
  std::int64_t get(Exec const& exec) const {
    return Impl::read(exec, view().data(), Space{});
  }

  /// A rank-0 View that keeps its memory alive, for kernels on the instance that computes the
  /// count. Does not wait.
  view_type view() const {
    if (value_.data() == nullptr) Impl::fail_empty("Count");
    return value_;
  }

  /// The same for the kernels on `exec`, which may be any instance.
  template <class Exec>
  view_type view(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, Space>());
    Impl::use_block(exec, value_.data());
    return view();
  }

 private:
  view_type value_;
};

namespace Impl {

// The memory of a Count, from the cache.
template <class Space, class Exec>
Kokkos::View<int64_t, Space> new_count(Exec const& exec) {
  return Kokkos::subview(take_block<Space>(exec, "Bellows::Count", bytes_of<int64_t>), 0);
}

}  // namespace Impl
}  // namespace Bellows

#endif
