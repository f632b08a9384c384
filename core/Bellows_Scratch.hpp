#ifndef BELLOWS_SCRATCH_HPP
#define BELLOWS_SCRATCH_HPP

#include <Bellows_ScratchPlan.hpp>

#include <cstdint>

namespace Bellows {

/// A thread's access to the memory of a ScratchPlan. Pass it to device functions by reference.
/// What it hands out is uninitialised, and valid until the team or item ends.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Scratch {
  using Space = typename Exec::scratch_memory_space;
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

  struct StackTop {
    std::int64_t used = 0;
    int frames = 0;
  };

 public:
  template <class DataType>
  using view_type = Kokkos::View<DataType, Space, Unmanaged>;
  template <class DataType>
  using strided_view_type = Kokkos::View<DataType, Kokkos::LayoutStride, Space, Unmanaged>;

  /// Part of a stack, given back when the frame goes out of scope.
  class Frame {
   public:
    Frame(Frame const&) = delete;
    Frame& operator=(Frame const&) = delete;

    KOKKOS_FUNCTION ~Frame() { top_ = start_; }

    /// Only the innermost frame of a stack may take.
    template <class DataType, class... Extents>
    KOKKOS_FUNCTION view_type<DataType> take(Extents... extents) const {
      using Shape = Impl::SlotShape<DataType>;
      auto const shape = Shape::of(extents...);
      if (top_.frames != start_.frames + 1) {
        Impl::abort_kernel("Bellows: only the innermost frame of a stack may take from it");
      }
      char* const memory = Impl::align_up(base_ + top_.used, alignof(typename Shape::value_type));
      std::int64_t const bytes = shape.checked_bytes();
      if (bytes < 0) Impl::abort_with("Bellows: a frame's extent is negative", bytes, 0);
      top_.used = memory - base_ + Impl::round_up(bytes, Impl::scratch_alignment);
      if (top_.used > size_) Impl::abort_with(exhausted_, top_.used, size_);
      return shape.template packed<view_type<DataType>>(memory);
    }

   private:
    friend Scratch;

    KOKKOS_FUNCTION Frame(StackTop& top, char* base, std::int64_t size, char const* exhausted)
        : top_(top), start_(top), base_(base), size_(size), exhausted_(exhausted) {
      ++top_.frames;
    }

    StackTop& top_;
    StackTop start_;
    char* base_;
    std::int64_t size_;
    char const* exhausted_;
  };

  /// A frame that the whole team opens, takes from and closes together. It ends with a barrier.
  template <class Member>
  class TeamFrame : public Frame {
   public:
    KOKKOS_FUNCTION ~TeamFrame() { team_.team_barrier(); }

   private:
    friend Scratch;

    KOKKOS_FUNCTION TeamFrame(Member const& team, StackTop& top, char* base, std::int64_t size)
        : Frame(top, base, size,
                "Bellows: the team stack is exhausted; enlarge it with reserve_team_stack"),
          team_(team) {}

    Member const& team_;
  };

  /// For Bellows's launches. `spilled` repeats the layout's, so that it can be a constant. So can
  /// the stride of interleaved slots, if the team consists of `whole_warps`.
  template <class Member>
  KOKKOS_FUNCTION Scratch(Member const& team, Impl::ScratchLayout const& layout, char* on_chip,
                          char* global, Impl::SlotMask spilled, bool whole_warps)
      : layout_(layout),
        on_chip_(on_chip),
        global_(global),
        spilled_(spilled),
        rank_(team.team_rank()),
        threads_(team.team_size()),
        stride_(whole_warps ? Impl::warp_lanes<Exec> : threads_),
        lane_(whole_warps ? rank_ & (stride_ - 1) : rank_) {}

  Scratch(Scratch const&) = delete;
  Scratch& operator=(Scratch const&) = delete;

  template <class DataType>
  KOKKOS_FUNCTION view_type<DataType> operator[](TeamSlot<DataType> const& slot) const {
    return slot.shape.template packed<view_type<DataType>>(team_memory(index_of(slot)));
  }

  template <class DataType>
  KOKKOS_FUNCTION view_type<DataType> operator[](ContiguousSlot<DataType> const& slot) const {
    constexpr std::int64_t alignment = alignof(typename view_type<DataType>::value_type);
    auto const pitch = Impl::contiguous_pitch<Exec>(slot.shape.bytes(), alignment);
    return slot.shape.template packed<view_type<DataType>>(
        thread_memory(index_of(slot), pitch, rank_));
  }

  template <class DataType>
  KOKKOS_FUNCTION strided_view_type<DataType> operator[](ThreadSlot<DataType> const& slot) const {
    using View = strided_view_type<DataType>;
    if constexpr (!Impl::is_gpu<Exec>) {
      return slot.shape.template strided<View>(
          thread_memory(index_of(slot), slot.shape.bytes(), rank_), 1);
    } else {
      constexpr auto element = Impl::bytes_of<typename View::value_type>;
      char* const first_lane = thread_memory(index_of(slot), slot.shape.bytes(), rank_ - lane_);
      return slot.shape.template strided<View>(first_lane + lane_ * element, stride_);
    }
  }

  template <class Member>
  KOKKOS_FUNCTION TeamFrame<Member> team_frame(Member const& team) {
    Impl::Stack const& stack = layout_.team_stack;
    char* const base = stack.slot == Impl::no_slot ? on_chip_ : team_memory(stack.slot);
    return {team, team_top_, base, stack.bytes};
  }

  KOKKOS_FUNCTION Frame thread_frame() {
    Impl::Stack const& stack = layout_.thread_stack;
    auto const pitch = Impl::contiguous_pitch<Exec>(stack.bytes, Impl::scratch_alignment);
    char* const base =
        stack.slot == Impl::no_slot ? on_chip_ : thread_memory(stack.slot, pitch, rank_);
    return {thread_top_, base, stack.bytes,
            "Bellows: the thread stack is exhausted; enlarge it with reserve_thread_stack"};
  }

 private:
  template <class Slot>
  KOKKOS_FUNCTION int index_of(Slot const& slot) const {
    if (slot.stamp != layout_.stamps[slot.index]) {
      Impl::abort_kernel("Bellows: the slot is not of the ScratchPlan that this kernel was given");
    }
    return slot.index;
  }

  KOKKOS_FUNCTION bool spilled(int index) const { return (spilled_ >> index & 1U) != 0; }

  KOKKOS_FUNCTION char* team_memory(int index) const {
    return (spilled(index) ? global_ : on_chip_) + layout_.offsets[index];
  }

  KOKKOS_FUNCTION char* thread_memory(int index, std::int64_t pitch, int rank) const {
    char* const threads = spilled(index) ? global_ + layout_.global.threads_begin()
                                         : on_chip_ + layout_.on_chip.threads_begin();
    return threads + layout_.offsets[index] * threads_ + pitch * rank;
  }

  Impl::ScratchLayout const& layout_;
  char* on_chip_;
  char* global_;
  Impl::SlotMask spilled_;
  int rank_;
  int threads_;
  int stride_;  // threads whose slots are interleaved with each other
  int lane_;    // among those
  StackTop team_top_;
  StackTop thread_top_;
};

}  // namespace Bellows

#endif
