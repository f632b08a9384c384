// Policies whose shape is on the device, and the loops over them.
#ifndef BELLOWS_RANGES_HPP
#define BELLOWS_RANGES_HPP

#include <Bellows_Count.hpp>
#include <impl/ranges/Bellows_DeviceLoop.hpp>
#include <impl/ranges/Bellows_SegmentItems.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// The policy of [0, count), from `device_range` or a vector's `range`. Each call reads the count
/// once, on the device, before any item runs.
template <class Exec, class Source>
class DeviceRange {
 public:
  using execution_space = Exec;
  using work_tag = void;
  using launch_bounds = Kokkos::LaunchBounds<>;

  DeviceRange(Exec const& exec, Source const& source, std::int64_t max)
      : exec_(exec), state_{source, Impl::checked_size("device_range", "max", max)} {}

  Exec const& space() const { return exec_; }
  std::int64_t max() const { return state_.most; }

 private:
  friend Impl::Access;
  Exec exec_;
  Impl::BoundedCount<Source> state_;
};

/// `count` is a rank-0 View of an integer. A call aborts if it is negative or above `max`.
/// Launches nothing, and does not wait.
template <class Exec, class View>
auto device_range(Exec const& exec, View const& count, std::int64_t max) {
  static_assert(Impl::check_view<Exec, View>());
  static_assert(Impl::rank_of<View> == 0 && std::is_integral_v<typename View::value_type>,
                "Bellows::device_range: pass a Count, or a rank-0 View of an integer");
  if (count.data() == nullptr) Impl::fail("device_range", "the count is an empty View");
  Impl::use_block(exec, count.data());  // It may be that of a Count or a Selection.
  return DeviceRange<Exec, Impl::ViewCount<View>>(exec, {count}, max);
}

template <class Exec, class Space>
auto device_range(Exec const& exec, Count<Space> const& count, std::int64_t max) {
  return Bellows::device_range(exec, count.view(), max);
}

/// The policy of `segments`. It has the work tag and the launch bounds of its range.
template <class Range, class LengthOf>
class Segments {
 public:
  using execution_space = typename Range::execution_space;
  using work_tag = typename Range::work_tag;
  using launch_bounds = typename Range::launch_bounds;

  Segments(Range const& range, LengthOf const& length_of) : state_{range, length_of} {}

  execution_space const& space() const { return state_.range.space(); }

 private:
  friend Impl::Access;
  struct {
    Range range;
    LengthOf length_of;
  } state_;
};

/// The policy of all (i, j) with i in a RangePolicy or a device range, and j in [0, length_of(i)),
/// spread evenly over the threads. `length_of` reads nothing that the functor writes. A call aborts
/// if a length is negative. Launches nothing, and does not wait.
template <class Range, class LengthOf,
          std::enable_if_t<!Kokkos::is_execution_space<Range>::value, int> = 0>
Segments<Range, LengthOf> segments(Range const& range, LengthOf const& length_of) {
  static_assert(Impl::is_range_policy<Range> || Impl::is_device_range<Range>,
                "Bellows::segments: pass a RangePolicy or a device range first");
  static_assert(std::is_invocable_v<LengthOf const&, std::int64_t>,
                "Bellows::segments: length_of must be a function of the segment's index");
  return {range, length_of};
}

/// The same for the rows of a CRS structure, with j counted from zero in each.
template <class Exec, class RowMap,
          std::enable_if_t<Kokkos::is_execution_space<Exec>::value, int> = 0>
auto segments(Exec const& exec, RowMap const& row_map) {
  static_assert(Impl::check_view<Exec, RowMap>());
  static_assert(Impl::rank_of<RowMap> == 1 && std::is_integral_v<typename RowMap::value_type>,
                "Bellows::segments: a row map must be a rank-1 View of integers");
  return Bellows::segments(Impl::Range<Exec>(exec, 0, Impl::max(Impl::length_of(row_map) - 1, 0)),
                           Impl::RowLength<RowMap>{row_map});
}

/// Runs `functor(i)` for a device range, or `functor(i, j)` for segments. Does not wait.
template <class Policy, class Functor, Impl::IfDevicePolicy<Policy> = 0>
void parallel_for(std::string const& label, Policy const& policy, Functor const& functor) {
  Impl::device_for<false>(label, policy, ScratchPlan{}, functor);
}

/// The same with `functor(indices..., scratch)` and a plan that is all per-thread.
template <class Policy, class Functor, Impl::IfDevicePolicy<Policy> = 0>
void parallel_for(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                  Functor const& functor) {
  Impl::device_for<true>(label, policy, plan, functor);
}

/// Runs `functor(indices..., value)`. The result is as for a Kokkos policy, and so is the wait.
template <class Policy, class Functor, class Result, Impl::IfDevicePolicy<Policy> = 0>
void parallel_reduce(std::string const& label, Policy const& policy, Functor const& functor,
                     Result&& result) {
  Impl::device_reduce<false>(label, policy, ScratchPlan{}, functor, result);
}

/// The same with `functor(indices..., scratch, value)` and a plan that is all per-thread.
template <class Policy, class Functor, class Result, Impl::IfDevicePolicy<Policy> = 0>
void parallel_reduce(std::string const& label, Policy const& policy, ScratchPlan const& plan,
                     Functor const& functor, Result&& result) {
  Impl::device_reduce<true>(label, policy, plan, functor, result);
}

}  // namespace Bellows

#endif
