// The slots that a plan declares, and where a launch puts them.
#ifndef BELLOWS_IMPL_SCRATCH_LAYOUT_HPP
#define BELLOWS_IMPL_SCRATCH_LAYOUT_HPP

#include <impl/backend/Bellows_Backend.hpp>
#include <impl/scratch/Bellows_SlotShape.hpp>

namespace Bellows::Impl {

inline constexpr int max_slots = 32;  // that a user may declare
inline constexpr int max_library_slots = 4;
inline constexpr int slot_capacity = max_slots + max_library_slots;
inline constexpr int no_slot = -1;
// Kokkos aligns scratch to this, and so does every stack frame.
inline constexpr int64_t scratch_alignment = 8;

// A bit for each slot.
using SlotMask = uint64_t;

enum class SlotKind { team, interleaved, contiguous };

template <SlotKind Kind, class DataType>
struct Slot {
  SlotShape<DataType> shape;
  int index = 0;
  uint32_t stamp = 1;  // Each declaration has an even one of its own.
};

struct SlotRequest {
  SlotKind kind;
  int64_t bytes;  // for the team, or for each thread
  int64_t alignment;
  uint32_t stamp;
};

struct SlotList {
  int count = 0;
  int library_count = 0;  // of those
  int team_stack = no_slot;
  int thread_stack = no_slot;
  SlotRequest slots[slot_capacity] = {};
};

// Bytes from one thread's contiguous slot to the next. On a GPU it is an odd number of elements,
// which spreads the lanes over the memory banks.
template <class Exec>
KOKKOS_INLINE_FUNCTION constexpr int64_t contiguous_pitch(int64_t bytes, int64_t alignment) {
  return warp_lanes<Exec> > 1 && bytes > 0 ? bytes | alignment : bytes;
}

KOKKOS_INLINE_FUNCTION char* align_up(char* memory, int64_t alignment) {
  return memory + (-reinterpret_cast<uintptr_t>(memory) & (alignment - 1));
}

// A team's memory, on chip or off it. The team's slots come first. A thread slot starts at its
// offset times the team size, so the layout holds for whatever size Kokkos gives the team.
struct Region {
  int64_t team_bytes = 0;
  int64_t thread_bytes = 0;
  int64_t alignment = scratch_alignment;

  // Returns the slot's offset.
  int64_t add(SlotRequest const& slot) {
    int64_t& end = slot.kind == SlotKind::team ? team_bytes : thread_bytes;
    int64_t const offset = round_up(end, max(slot.alignment, scratch_alignment));
    end = offset + round_up(slot.bytes, scratch_alignment);
    alignment = max(alignment, slot.alignment);
    return offset;
  }

  KOKKOS_FUNCTION int64_t threads_begin() const {
    return (team_bytes + alignment - 1) & -alignment;
  }
  KOKKOS_FUNCTION int64_t bytes(int64_t team_size) const {
    return threads_begin() + saturating_product(thread_bytes, team_size);
  }
};

struct Stack {
  int slot = no_slot;
  int64_t bytes = 0;
};

struct ScratchLayout {
  SlotMask spilled = 0;  // the slots in global memory
  Region on_chip;
  Region global;
  Stack team_stack;
  Stack thread_stack;
  int64_t offsets[slot_capacity] = {};
  uint32_t stamps[slot_capacity] = {};
};

// Puts each slot on chip, in order, if the region with it still `fits`.
template <class Exec, class Fits>
ScratchLayout lay_out(SlotList const& list, Fits const& fits) {
  auto const stack = [&](int slot) {
    return slot == no_slot ? Stack{} : Stack{slot, list.slots[slot].bytes};
  };
  auto const attempt = [&](auto const& accept) {
    ScratchLayout layout{0, {}, {}, stack(list.team_stack), stack(list.thread_stack)};
    for (int i = 0; i < list.count; ++i) {
      SlotRequest slot = list.slots[i];
      if (slot.kind == SlotKind::contiguous) {
        slot.bytes = contiguous_pitch<Exec>(slot.bytes, slot.alignment);
      }
      Region with_slot = layout.on_chip;
      with_slot.add(slot);
      bool const on_chip = slot.bytes == 0 || accept(with_slot);
      layout.offsets[i] = (on_chip ? layout.on_chip : layout.global).add(slot);
      layout.stamps[i] = slot.stamp;
      if (!on_chip) layout.spilled |= SlotMask{1} << i;
    }
    return layout;
  };
  // Everything usually fits, and then Kokkos is asked only once.
  ScratchLayout layout = attempt([](Region const&) { return true; });
  if (!fits(layout.on_chip)) layout = attempt(fits);
  return layout;
}

}  // namespace Bellows::Impl

#endif
