// What kind of policy a caller gave, and how its functor is called.
#ifndef BELLOWS_IMPL_POLICY_HPP
#define BELLOWS_IMPL_POLICY_HPP

#include <impl/backend/Bellows_Version.hpp>

#include <type_traits>

namespace Bellows {
template <class Exec, class Source>
class DeviceRange;
template <class Range, class LengthOf>
class Segments;
}  // namespace Bellows

namespace Bellows::Impl {

template <class Policy>
inline constexpr bool is_range_policy = false;
template <class... Traits>
inline constexpr bool is_range_policy<Kokkos::RangePolicy<Traits...>> = true;

template <class Policy>
inline constexpr bool is_team_policy = false;
template <class... Traits>
inline constexpr bool is_team_policy<Kokkos::TeamPolicy<Traits...>> = true;

template <class Policy>
inline constexpr bool is_md_policy = false;
template <class... Traits>
inline constexpr bool is_md_policy<Kokkos::MDRangePolicy<Traits...>> = true;

template <class Policy>
inline constexpr bool is_device_range = false;
template <class Exec, class Source>
inline constexpr bool is_device_range<DeviceRange<Exec, Source>> = true;

template <class Policy>
inline constexpr bool is_segments = false;
template <class Range, class LengthOf>
inline constexpr bool is_segments<Segments<Range, LengthOf>> = true;

// Only the device knows how many items such a policy has.
template <class Policy>
inline constexpr bool is_device_policy = is_device_range<Policy> || is_segments<Policy>;

template <class Policy>
using IfDevicePolicy = std::enable_if_t<is_device_policy<Policy>, int>;
template <class Policy>
using IfKokkosPolicy = std::enable_if_t<!is_device_policy<Policy>, int>;

template <class Policy>
inline constexpr int policy_rank = is_segments<Policy> ? 2 : 1;
template <class... Traits>
inline constexpr int policy_rank<Kokkos::MDRangePolicy<Traits...>> =
    static_cast<int>(Kokkos::MDRangePolicy<Traits...>::rank);

template <class Policy>
constexpr bool iterates_first_fastest() {
  if constexpr (is_md_policy<Policy>) {
    return static_cast<int>(Policy::inner_direction) == static_cast<int>(Kokkos::Iterate::Left);
  } else {
    return false;
  }
}

// The space that Kokkos chooses for a functor that comes with a count instead of a policy.
template <class F>
auto space_of(int) -> typename F::execution_space;
template <class F>
auto space_of(long) -> typename F::device_type::execution_space;
template <class F>
auto space_of(...) -> Kokkos::DefaultExecutionSpace;

// Calls f(args...), after the policy's work tag if it has one.
template <class Tag, class F, class... Args>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) call_tagged(F const& f, Args&&... args) {
  if constexpr (std::is_void_v<Tag>) {
    return f(static_cast<Args&&>(args)...);
  } else {
    return f(Tag{}, static_cast<Args&&>(args)...);
  }
}

template <class Tag, class F, class... Args>
inline constexpr bool is_callable_tagged =
    std::conditional_t<std::is_void_v<Tag>, std::is_invocable<F const&, Args...>,
                       std::is_invocable<F const&, Tag, Args...>>::value;

}  // namespace Bellows::Impl

#endif
