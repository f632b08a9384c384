#ifndef BELLOWS_TEMPORARY_HPP
#define BELLOWS_TEMPORARY_HPP

#include <impl/base/Bellows_Launch.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <string>
#include <type_traits>

namespace Bellows {

/// Asks for a Temporary whose bytes are all zero.
struct Zeroed {};
inline constexpr Zeroed zeroed{};

/// Workspace for kernels, from a cache. It may go out of scope while they run: the next user of its
/// block is ordered behind them. Nothing here waits, unless it has to allocate, or gets a block
/// that another instance has used.
template <class DataType, class Space = Impl::DefaultSpace>
class Temporary {
 public:
  using view_type = Impl::UnmanagedView<DataType, Space>;
  using value_type = typename view_type::value_type;
  using memory_space = Space;
  static_assert(Impl::check_element<value_type>());

  Temporary() = default;
  Temporary(Temporary const&) = default;
  KOKKOS_FUNCTION Temporary(Temporary&& other) noexcept : Temporary(other) { other.reset(); }
  KOKKOS_FUNCTION Temporary& operator=(Temporary other) noexcept {
    block_ = other.block_;
    view_ = other.view_;
    return *this;
  }

  template <class Exec, class... Extents,
            std::enable_if_t<(std::is_integral_v<Extents> && ...), int> = 0>
  Temporary(Exec const& exec, std::string const& label, Extents... extents)
      : block_(Impl::take_block<Space>(exec, label, Impl::view_bytes<DataType>(label, extents...))),
        view_(reinterpret_cast<value_type*>(block_.data()), static_cast<std::size_t>(extents)...) {}

  template <class Exec, class... Extents>
  Temporary(Exec const& exec, std::string const& label, Zeroed /*tag*/, Extents... extents)
      : Temporary(exec, label, extents...) {
    auto const words = Impl::ceil_div(Impl::view_bytes<DataType>(label, extents...), 8);
    Impl::clear_words<Space>(exec, label, block_.data(), words);
  }

  /// Valid while this Temporary or a copy lives, and in the kernels launched until then on the
  /// instance that made it.
  KOKKOS_FUNCTION view_type view() const {
    if (data() == nullptr) {
      BELLOWS_IMPL_ON_HOST((Impl::fail_empty("Temporary");))
      BELLOWS_IMPL_ON_DEVICE(
          (Impl::abort_kernel("Bellows: this Temporary is default-constructed");))
    }
    return view_;
  }

  /// The same for the kernels on `exec`, which may be any instance.
  template <class Exec>
  view_type view(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, Space>());
    Impl::use_block(exec, data());
    return view();
  }

  /// Null if this Temporary is default-constructed or moved from.
  KOKKOS_FUNCTION value_type* data() const { return view_.data(); }

 private:
  KOKKOS_FUNCTION void reset() {
    block_ = {};
    view_ = {};
  }

  Impl::Block<Space> block_;
  view_type view_;
};

inline CacheStatistics cache_statistics() { return Impl::Cache::instance().statistics(); }

/// Frees the idle overflows, and the blocks that no handle holds. That includes those of captured
/// graphs, which must not be launched again. Kokkos waits for the device before it frees.
inline void release_cache() {
  Impl::Cache::instance().release_graphs();
  Impl::Cache::instance().release_idle();
}

}  // namespace Bellows

#endif
