#ifndef BELLOWS_SCRATCH_PLAN_HPP
#define BELLOWS_SCRATCH_PLAN_HPP

#include <Bellows_Error.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/scratch/Bellows_ScratchFit.hpp>

#include <atomic>
#include <cstdint>
#include <ostream>

namespace Bellows {
namespace Impl {

// Returns the new slot's index. The list has room.
inline int append_slot(SlotList& list, SlotKind kind, int64_t bytes, int64_t alignment) {
  static std::atomic<uint32_t> stamps{0};
  list.slots[list.count] = {kind, bytes, alignment, stamps += 2};
  return list.count++;
}

template <SlotKind Kind, class DataType, class... Extents>
Slot<Kind, DataType> declare_slot(char const* label, SlotList& list, Extents... extents) {
  using Shape = SlotShape<DataType>;
  auto const shape = Shape::of(extents...);
  auto const bytes = checked_size(label, "an extent", shape.checked_bytes());
  int const index = append_slot(list, Kind, bytes, alignof(typename Shape::value_type));
  return {shape, index, list.slots[index].stamp};
}

}  // namespace Impl

/// Names for a kernel's arrays. A kernel captures one, and `scratch[slot]` is its View.
template <class DataType>
using TeamSlot = Impl::Slot<Impl::SlotKind::team, DataType>;
template <class DataType>
using ThreadSlot = Impl::Slot<Impl::SlotKind::interleaved, DataType>;
template <class DataType>
using ContiguousSlot = Impl::Slot<Impl::SlotKind::contiguous, DataType>;

/// Asks for a per-thread array whose elements are adjacent.
struct Contiguous {};
inline constexpr Contiguous contiguous{};

/// The room on a stack that `frame.take<DataType>(extents...)` needs.
template <class DataType, class... Extents>
std::int64_t stack_bytes(Extents... extents) {
  using Shape = Impl::SlotShape<DataType>;
  auto const bytes =
      Impl::checked_size("stack_bytes", "an extent", Shape::of(extents...).checked_bytes());
  auto const padding = Impl::max(alignof(typename Shape::value_type), Impl::scratch_alignment) -
                       Impl::scratch_alignment;
  return Impl::round_up(bytes, Impl::scratch_alignment) + padding;
}

/// Where a launch puts each slot of a plan.
class Placement {
 public:
  Placement(Impl::SlotList const& slots, Impl::SlotMask spilled, std::int64_t global_bytes)
      : slots_(slots), spilled_(spilled), global_bytes_(global_bytes) {}

  template <Impl::SlotKind Kind, class DataType>
  bool on_chip(Impl::Slot<Kind, DataType> const& slot) const {
    if (slot.stamp != slots_.slots[slot.index].stamp) {
      Impl::fail("Placement", "slot ", slot.index, " is not one of the plan's ", slots_.count);
    }
    return on_chip(slot.index);
  }

  bool all_on_chip() const { return spilled_ == 0; }

  /// The global memory that the launch takes, for all its teams together.
  std::int64_t global_bytes() const { return global_bytes_; }

  friend std::ostream& operator<<(std::ostream& out, Placement const& placement) {
    Impl::SlotList const& list = placement.slots_;
    for (int i = 0; i < list.count; ++i) {
      out << (i == list.team_stack || i == list.thread_stack ? "stack " : "slot ") << i << ": "
          << list.slots[i].bytes << " bytes per "
          << (list.slots[i].kind == Impl::SlotKind::team ? "team" : "thread")
          << (placement.on_chip(i) ? ", on chip\n" : ", in global memory\n");
    }
    return out << "global memory: " << placement.global_bytes_ << " bytes\n";
  }

 private:
  bool on_chip(int index) const { return (spilled_ >> index & 1U) == 0; }

  Impl::SlotList slots_;
  Impl::SlotMask spilled_;
  std::int64_t global_bytes_;
};

/// The arrays that a kernel needs. They go on chip in order of declaration, and those that do not
/// fit go to global memory. A plan holds no memory, and nothing here waits.
class ScratchPlan {
 public:
  template <class DataType, class... Extents>
  TeamSlot<DataType> per_team(Extents... extents) {
    return declare<Impl::SlotKind::team, DataType>(extents...);
  }

  /// Interleaved with the other threads' arrays on a GPU, which is what makes it fast.
  template <class DataType, class... Extents>
  ThreadSlot<DataType> per_thread(Extents... extents) {
    return declare<Impl::SlotKind::interleaved, DataType>(extents...);
  }

  template <class DataType, class... Extents>
  ContiguousSlot<DataType> per_thread(Contiguous /*tag*/, Extents... extents) {
    return declare<Impl::SlotKind::contiguous, DataType>(extents...);
  }

  /// Enlarges the stack of `team_frame` by `bytes`; see `stack_bytes`.
  void reserve_team_stack(std::int64_t bytes) {
    enlarge(state_.team_stack, Impl::SlotKind::team, bytes);
  }

  /// Enlarges the stack of `thread_frame` by `bytes`.
  void reserve_thread_stack(std::int64_t bytes) {
    enlarge(state_.thread_stack, Impl::SlotKind::contiguous, bytes);
  }

  /// Where `parallel_for` with these arguments puts each slot.
  template <class Policy, class Functor>
  Placement placement(Policy const& policy, Functor const& /*functor*/) const {
    static_assert(Impl::check_no_own_scratch<Policy, Functor>());
    return place<Functor, 0>(policy);
  }

  /// The same for `parallel_reduce`.
  template <class Policy, class Functor, class Result>
  Placement placement(Policy const& policy, Functor const& /*functor*/,
                      Result const& /*result*/) const {
    static_assert(Impl::check_no_own_scratch<Policy, Functor>() &&
                  Impl::check_reduction<typename Policy::work_tag, Functor, Result>());
    return place<Functor, Impl::bytes_of<typename Impl::ValueOf<Result>::type>>(policy);
  }

 private:
  friend Impl::Access;
  static constexpr char const* label = "ScratchPlan";

  template <Impl::SlotKind Kind, class DataType, class... Extents>
  Impl::Slot<Kind, DataType> declare(Extents... extents) {
    check_room();
    return Impl::declare_slot<Kind, DataType>(label, state_, extents...);
  }

  void check_room() const {
    if (state_.count - state_.library_count == Impl::max_slots) {
      Impl::fail(label, "asked for slot ", Impl::max_slots + 1, ", but a plan has ",
                 Impl::max_slots, "; merge arrays into one of higher rank");
    }
  }

  void enlarge(int& stack, Impl::SlotKind kind, std::int64_t bytes) {
    bytes = Impl::min(Impl::checked_size(label, "a stack's size", bytes), Impl::absurd_size);
    if (stack == Impl::no_slot) {
      check_room();
      stack = Impl::append_slot(state_, kind, 0, Impl::scratch_alignment);
    }
    state_.slots[stack].bytes += Impl::round_up(bytes, Impl::scratch_alignment);
  }

  template <class Functor, std::int64_t ResultBytes, class Policy>
  Placement place(Policy const& policy) const {
    static_assert(Impl::check_scratch_policy<Policy>());
    auto const teams =
        Impl::teams_for<Impl::is_small_closure<Functor, ResultBytes != 0>>(label, policy, state_);
    auto const layout = Impl::fit_slots(label, teams, state_, ResultBytes);
    return {state_, layout.spilled, Impl::spill_size(teams, layout).bytes};
  }

  Impl::SlotList state_;
};

namespace Impl {

// A team slot of the library's own, which does not count towards a user's `max_slots`.
template <class DataType, class... Extents>
TeamSlot<DataType> library_slot(ScratchPlan& plan, Extents... extents) {
  SlotList& list = Access::state(plan);
  if (list.library_count == max_library_slots) {
    fail("ScratchPlan", "Bellows asked for more than its own ", max_library_slots, " slots");
  }
  auto const slot = declare_slot<SlotKind::team, DataType>("ScratchPlan", list, extents...);
  ++list.library_count;
  return slot;
}

}  // namespace Impl

/// The bytes of team slots that always go on chip, in `parallel_for` and `parallel_reduce`, for
/// teams of `team_size` threads or fewer. Does not wait.
template <class Exec>
std::int64_t on_chip_bytes(Exec const& exec, int team_size) {
  int const most =
      Impl::Teams<Exec>(exec, 1, 1).team_size_max(Impl::EmptyKernel{}, Kokkos::ParallelForTag{});
  if (team_size < 1) Impl::fail("on_chip_bytes", "a team has at least 1 thread, not ", team_size);
  Impl::Teams<Exec> const policy(exec, 1, static_cast<int>(Impl::min(team_size, most)));
  std::int64_t bytes = 0;
  for (std::int64_t step = std::int64_t{1} << 28; step >= 64; step /= 2) {
    if (Impl::fits_on_chip(policy, Impl::Region{bytes + step}, sizeof(double))) bytes += step;
  }
  return bytes;
}

/// The same for teams of any size.
template <class Exec>
std::int64_t on_chip_bytes(Exec const& exec) {
  return on_chip_bytes(exec, Impl::largest<int>);
}

}  // namespace Bellows

#endif
