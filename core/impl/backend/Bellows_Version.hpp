// Everything that differs between the Kokkos versions that Bellows supports.
#ifndef BELLOWS_IMPL_VERSION_HPP
#define BELLOWS_IMPL_VERSION_HPP

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdio>
#include <string>
#include <type_traits>

#if KOKKOS_VERSION >= 40200
#define BELLOWS_IMPL_ON_HOST(CODE) KOKKOS_IF_ON_HOST(CODE)
#define BELLOWS_IMPL_ON_DEVICE(CODE) KOKKOS_IF_ON_DEVICE(CODE)
#elif !defined(KOKKOS_ENABLE_CUDA) && !defined(KOKKOS_ENABLE_HIP) && !defined(KOKKOS_ENABLE_SYCL)
#define BELLOWS_IMPL_UNWRAP(...) __VA_ARGS__
#define BELLOWS_IMPL_ON_HOST(CODE) \
  { BELLOWS_IMPL_UNWRAP CODE }
#define BELLOWS_IMPL_ON_DEVICE(CODE) \
  {}
#else
#error "On a GPU, Bellows needs Kokkos 4.2 or later."
#endif

namespace Bellows::Impl {

template <class View>
inline constexpr int rank_of = static_cast<int>(View::rank);

template <class T>
inline constexpr int pointer_depth = 0;
template <class T>
inline constexpr int pointer_depth<T*> = 1 + pointer_depth<T>;

// How many of a View's extents are known only at run time.
template <class View>
inline constexpr int dynamic_rank =
    pointer_depth<std::remove_all_extents_t<typename View::data_type>>;

// Before 4.4, a View of Kokkos::Array stores scalars, hands out proxies and has no subviews.
template <class T>
inline constexpr bool is_proxied = false;
#if KOKKOS_VERSION < 40400
template <class T, std::size_t N>
inline constexpr bool is_proxied<Kokkos::Array<T, N>> = true;
#endif

// Kokkos can be built with atomics that are plain operations. Only one thread may then use it.
#if defined(KOKKOS_ENABLE_ATOMICS_BYPASS) || defined(KOKKOS_ENABLE_SERIAL_ATOMICS)
inline constexpr bool is_single_threaded = true;
#else
inline constexpr bool is_single_threaded = false;
#endif

// A rank-1 View whose elements are whole in memory, even if they are proxied.
template <class T, class Space>
using WholeView = std::conditional_t<is_proxied<T>, Kokkos::View<T*, Kokkos::LayoutRight, Space>,
                                     Kokkos::View<T*, Space>>;

template <class View>
typename View::value_type* data_of(View const& view) {
  static_assert(!is_proxied<typename View::non_const_value_type> ||
                    std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>,
                "Bellows: before Kokkos 4.4, a View of Kokkos::Array must have LayoutRight");
  return reinterpret_cast<typename View::value_type*>(view.data());
}

template <class Exec>
void fence(Exec const& exec, [[maybe_unused]] std::string const& reason) {
#if KOKKOS_VERSION >= 40200
  exec.fence(reason);
#else
  exec.fence();
#endif
}

template <class Policy, class F>
void kokkos_scan(std::string const& label, Policy const& policy, F const& f) {
  Kokkos::parallel_scan(label, policy, f);
}

// The same with a total. Kokkos 3 takes no View for the total, but its kernels all end at once.
template <class Policy, class F, class Total>
void kokkos_scan(std::string const& label, Policy const& policy, F const& f, Total& total) {
  if constexpr (KOKKOS_VERSION < 40200 && Kokkos::is_view<std::remove_const_t<Total>>::value) {
    Kokkos::parallel_scan(label, policy, f, total());
  } else {
    Kokkos::parallel_scan(label, policy, f, total);
  }
}

// An uninitialised View, allocated on `exec` alone.
template <class View, class Exec, class... Extents>
View make_view(Exec const& exec, std::string const& label, Extents... extents) {
  auto const properties = Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label);
  using T = typename View::value_type;
  if constexpr (KOKKOS_VERSION < 40000 && !std::is_default_constructible_v<T>) {
    // Kokkos 3 would compile a call of that constructor, so the View adopts an allocation of bytes.
    Kokkos::View<char*, typename View::memory_space> const bytes(
        properties, View::required_allocation_size(static_cast<std::size_t>(extents)...));
    View const shape(reinterpret_cast<T*>(bytes.data()), static_cast<std::size_t>(extents)...);
    return View(bytes.impl_track(), shape.impl_map());
  } else {
    return View(properties, static_cast<std::size_t>(extents)...);
  }
}

// Whether a View fills all of an allocation, which Kokkos rounds up to 8 bytes. Its public calls
// cannot tell a subview from the whole.
template <class View>
bool is_whole_allocation(View const& view) {
  auto const* const record = view.impl_track().template get_record<typename View::memory_space>();
  std::size_t const bytes = view.span() * sizeof(typename View::value_type);
  return record != nullptr && view.span_is_contiguous() && record->size() < bytes + 8 &&
         (bytes == 0 || record->data() == view.data());
}

// A launch with a closure of 512 bytes or more waits unless it has this property. Only Kokkos 5
// with nvcc does without.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

// A light-weight closure of this size may go through global memory. On CUDA, Kokkos cannot compile
// such a launch if it has launch bounds.
inline constexpr std::size_t kernel_argument_bytes = 4096;

template <class Policy>
auto light_weight(Policy const& policy) {
#if KOKKOS_VERSION >= 40200
  return Kokkos::Experimental::require(policy, LightWeight{});
#else
  return policy;
#endif
}

// The same teams without a work tag, under which Kokkos 5.2 passes over a functor's `init`.
template <class Policy>
auto untagged(Policy const& teams) {
  return Kokkos::TeamPolicy<typename Policy::execution_space, typename Policy::schedule_type,
                            typename Policy::launch_bounds, typename Policy::work_item_property>(
      teams);
}

}  // namespace Bellows::Impl

#endif
