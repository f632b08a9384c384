#ifndef BELLOWS_GROWING_EXTENT_HPP
#define BELLOWS_GROWING_EXTENT_HPP

#include <Bellows_Along.hpp>
#include <Bellows_FixedOverflow.hpp>
#include <Bellows_GrowingView.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/extent/Bellows_ExtentState.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// A GrowingExtent as any kernel on its instance sees it. `add` and `reach` return only when their
/// indices have memory. They abort if there is none, or after `finish`. Once the memory for new
/// indices has failed to grow, it keeps its size until `finish`.
class GrowingExtentRef {
 public:
  GrowingExtentRef() = default;
  GrowingExtentRef(Impl::ExtentLink const& extent, std::int64_t room, std::int64_t first_size)
      : extent_(extent), room_(room), first_size_(first_size) {}

  /// Returns the first of `n` new, neighbouring indices.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t add(std::int64_t n = 1) const {
    std::int64_t const first = try_add(n);
    if (first < 0) abort_for(extent_, n);
    return first;
  }

  /// The same, but returns -1 where `add` would abort, and then changes nothing.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::int64_t try_add(std::int64_t n = 1) const {
    if (!extent_.is_open() || n < 0 || n > Impl::ExtentControl::largest_draw) return -1;
    std::int64_t const first = Impl::take_numbers(&extent_.control->size, n);
    return BELLOWS_IMPL_LIKELY(first + n <= room_) ? first : extent_.control->settle(first, n);
  }

  /// Makes the size at least `n`.
  KOKKOS_FORCEINLINE_FUNCTION void reach(std::int64_t n) const {
    if (!try_reach(n)) abort_for(extent_, n);
  }

  /// The same, but returns false where `reach` would abort, and then changes nothing.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool try_reach(std::int64_t n) const {
    if (!Impl::Target::checks_indices && n <= first_size_) return true;
    if (!extent_.is_open()) return false;
    Impl::ExtentControl& control = *extent_.control;
    bool reached = n <= Impl::load_cached<Impl::Scope::device>(&control.reached);
    if (!BELLOWS_IMPL_LIKELY(reached) && n <= Impl::ExtentControl::largest_draw) {
      Impl::Target::run_in_loop(true, [&] { reached = control.reach(n) >= 0; });
    }
    // A CPU could otherwise look up the index's memory before it has read the size.
    BELLOWS_IMPL_ON_HOST((std::atomic_thread_fence(std::memory_order_acquire);))
    return reached;
  }

  /// While a kernel adds, this counts indices whose elements it has not yet written.
  KOKKOS_FUNCTION std::int64_t size() const {
    if (!extent_.is_open()) abort_for(extent_, 0);
    return extent_.control->reach(0);
  }

 private:
  BELLOWS_IMPL_FATAL static void abort_for(Impl::ExtentLink extent, std::int64_t n) {
    if (!extent.is_open()) {
      Impl::abort_kernel(
          "Bellows: this ref is default-constructed, or its GrowingExtent is finished");
    } else if (n < 0) {
      Impl::abort_naming(extent.control->label, "add needs a count that is not negative, not", n);
    } else {
      extent.control->abort_for(n);
    }
  }

  Impl::ExtentLink extent_;
  std::int64_t room_ = 0;
  std::int64_t first_size_ = -1;
};

/// Lets one extent of the application's own arrays grow inside the application's own kernels:
/// `attach` the arrays, launch any kernels with `ref()`, and `finish`. Copies share the state. The
/// program aborts if the last copy is destroyed with new indices and no `finish`, unless an
/// exception is on its way.
template <class Space = Impl::DefaultSpace>
class GrowingExtent {
 public:
  using memory_space = typename Space::memory_space;
  using ref_type = GrowingExtentRef;

  GrowingExtent() = default;

  /// For kernels on `exec`, and arrays of which `size` indices are in use. Does not wait.
  template <class Exec>
  GrowingExtent(Exec const& exec, std::string const& label, std::int64_t size)
      : state_(Impl::share<Impl::ExtentState<memory_space>>(exec, label, size)) {}

  std::string const& label() const { return state_->label(); }

  /// True from the constructor that takes an instance until `finish` has returned.
  bool is_open() const { return state_ && !state_->is_finished(); }

  /// Returns the GrowingView of a View or a DualView whose first index grows. The extent refers to
  /// the variable until `finish`. After `ref()`, this throws unless the variable is already
  /// attached.
  template <class Array>
  auto attach(Array&& array) const {
    return attach(along<0>(std::forward<Array>(array)));
  }

  /// The same for an array whose index K grows.
  template <int K, class Array>
  auto attach(Along<K, Array> along) const {
    constexpr bool is_variable =
        std::is_lvalue_reference_v<Array> && !std::is_const_v<std::remove_reference_t<Array>>;
    static_assert(is_variable,
                  "Bellows::GrowingExtent: finish may replace an array, so attach a variable that "
                  "is not const, and no temporary");
    if constexpr (is_variable) {
      auto& array = Impl::plain_array(along.array);
      using View = decltype(Impl::device_side(array));
      static_assert(Impl::check_attachable<View, K>());
      static_assert(std::is_same_v<typename View::memory_space, memory_space>,
                    "Bellows::GrowingExtent: name the memory space of the arrays as its argument");
      return state_->template attach<K>(array);
    }
  }

  /// Before `ref()`: makes room for `n` indices beyond the shortest array, which matters where the
  /// overflow is fixed. Does not wait.
  template <class Exec>
  void reserve(Exec const& /*exec*/, std::int64_t n) const {
    static_assert(Impl::check_access<Exec, memory_space>());
    state_->reserve(n);
  }

  /// Does not wait.
  ref_type ref() const {
    Impl::ExtentLink const extent = state_->for_ref();
    return {extent, state_->room(), state_->first_size()};
  }

  /// Ends the growth: kernels that are launched later find the extent finished. Extents that are
  /// all closed before the first `finish` share its wait. Does not wait.
  template <class Exec>
  void close(Exec const& /*exec*/) const {
    static_assert(Impl::check_access<Exec, memory_space>());
    state_->close();
  }

  /// Replaces each array that is too short by one with room to spare, and returns the size. Waits.
  /// If it throws, it can be called again.
  template <class Exec>
  std::int64_t finish(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, memory_space>());
    return state_->finish(exec, nullptr);
  }

  /// The same, but if an array is too short, `grow(size)` has to enlarge all the attached variables
  /// and keep their contents.
  template <class Exec, class Grow>
  std::int64_t finish(Exec const& exec, Grow&& grow) const {
    static_assert(Impl::check_access<Exec, memory_space>());
    static_assert(std::is_invocable_v<Grow&, std::int64_t>,
                  "Bellows::GrowingExtent: grow must take the size that the arrays need");
    return state_->finish(exec, [&](std::int64_t size) { grow(size); });
  }

 private:
  Impl::Shared<Impl::ExtentState<memory_space>> state_;
};

}  // namespace Bellows

#endif
