// An overflow as a kernel sees it: an array for values that do not fit, which never moves.
#ifndef BELLOWS_IMPL_OVERFLOW_REF_HPP
#define BELLOWS_IMPL_OVERFLOW_REF_HPP

#include <impl/backend/Bellows_AddressRange.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/overflow/Bellows_GrowingMemory.hpp>

namespace Bellows::Impl {

// Why an overflow did not hold what a kernel gave it.
enum class Shortage : int64_t { none, fixed, no_memory, no_answer };

// In the device's memory. They start each kernel at zero.
struct alignas(64) OverflowCounters {
  int64_t taken;    // elements
  int64_t wanted;   // the most bytes that a thread has asked for
  int64_t granted;  // bytes
  int64_t polling;
  int64_t deadline;  // for an answer; 0 while nothing is wanted
  int64_t shortage;
};

// In pinned memory. The kernel writes `wanted`, and the host's mapping thread the two answers.
struct Mailbox {
  int64_t wanted;
  int64_t granted;
  int64_t refused;
  int64_t patience;  // in nanoseconds
};

// Only the first shortage is recorded. It ends every wait of this kernel.
KOKKOS_INLINE_FUNCTION void note_shortage(OverflowCounters& counters, Shortage shortage) {
  compare_exchange(&counters.shortage, int64_t{0}, static_cast<int64_t>(shortage));
}

// Passes the kernel's request to the host and its answer back. The host maps memory before it
// grants it. Only the thread that holds the lock `polling` calls this.
KOKKOS_INLINE_FUNCTION void relay(OverflowCounters& counters, Mailbox& mailbox) {
  store_relaxed(&mailbox.wanted, load_relaxed(&counters.wanted));
  int64_t const granted = load_relaxed(&mailbox.granted);
  order_with_host();
  store_relaxed(&counters.granted, granted);
  if (granted >= load_relaxed(&counters.wanted)) {
    store_relaxed(&counters.deadline, int64_t{0});
  } else if (load_relaxed(&mailbox.refused) != 0) {
    note_shortage(counters, Shortage::no_memory);
  } else if (load_relaxed(&counters.deadline) == 0) {
    store_relaxed(&counters.deadline, nanoseconds() + load_relaxed(&mailbox.patience));
  } else if (nanoseconds() > load_relaxed(&counters.deadline)) {
    note_shortage(counters, Shortage::no_answer);
  }
}

// One turn of a GPU thread's wait. It releases the lock in the turn in which it took it.
KOKKOS_INLINE_FUNCTION void poll(OverflowCounters& counters, Mailbox& mailbox) {
  if (load_relaxed(&counters.polling) == 0 &&
      compare_exchange(&counters.polling, int64_t{0}, int64_t{1}) == 0) {
    order_memory();
    relay(counters, mailbox);
    order_memory();
    store_relaxed(&counters.polling, int64_t{0});
  }
  BELLOWS_IMPL_NO_UNROLL
  for (int nap = 0; nap < naps_between_polls; ++nap) pause();
}

// On a host, the thread that needs more memory allocates it itself.
inline void extend_segments(OverflowCounters& counters, SegmentedMemory& memory, int64_t bytes) {
  int64_t const granted = memory.grant(bytes);
  order_memory();
  raise_to(&counters.granted, granted);
  if (granted == 0) note_shortage(counters, Shortage::no_memory);
}

KOKKOS_INLINE_FUNCTION bool is_granted(OverflowCounters const& counters, int64_t bytes) {
  if (load_relaxed(&counters.granted) < bytes) return false;
  order_memory();
  return true;
}

// Makes the first `bytes` of an overflow usable, or records why not. The `extender` is a host's
// SegmentedMemory, a GPU's Mailbox, or null if the overflow is fixed.
BELLOWS_IMPL_COLD inline bool extend_overflow(OverflowCounters* counters, void* extender,
                                              int64_t bytes) {
  while (!is_granted(*counters, bytes)) {
    if (load_relaxed(&counters->shortage) != 0) return false;
    if (load_relaxed(&counters->wanted) < bytes) raise_to(&counters->wanted, bytes);
    if (extender == nullptr) {
      note_shortage(*counters, Shortage::fixed);
      return false;
    }
    BELLOWS_IMPL_ON_DEVICE((poll(*counters, *static_cast<Mailbox*>(extender));))
    BELLOWS_IMPL_ON_HOST(
        (extend_segments(*counters, *static_cast<SegmentedMemory*>(extender), bytes);))
  }
  return true;
}

// Positions are handed out in ascending order, over all the kernels of a call.
template <class T>
struct OverflowRef {
  T* data;         // null if the memory is a host's segments
  void* extender;  // see extend_overflow
  OverflowCounters* counters;
  int64_t first;     // the first position of this kernel
  int64_t limit;     // A thread that gets a position beyond this asks the others to stop.
  int64_t standing;  // The positions below this have their memory.

  // Positions that were taken together follow each other in memory only within a segment's slack.
  KOKKOS_FORCEINLINE_FUNCTION T* at(int64_t position) const {
    BELLOWS_IMPL_ON_HOST((if (data == nullptr) {
      return reinterpret_cast<T*>(
          static_cast<SegmentedMemory*>(extender)->at(position * bytes_of<T>));
    }))
    return data + position;
  }

  // Null unless `count` values, each stored at its own position, follow each other in memory.
  KOKKOS_FORCEINLINE_FUNCTION T* as_array(int64_t position, [[maybe_unused]] int64_t count) const {
    T* const values = at(position);
    BELLOWS_IMPL_ON_HOST(
        (if (count > 1 && at(position + count - 1) != values + count - 1) { return nullptr; }))
    return values;
  }

  // The inverse of `at`. An address outside the overflow gives a position that was not taken.
  KOKKOS_FUNCTION int64_t position_of(void const* address) const {
    auto offset = reinterpret_cast<intptr_t>(address) - reinterpret_cast<intptr_t>(data);
    BELLOWS_IMPL_ON_HOST((if (data == nullptr) offset =
                              static_cast<SegmentedMemory*>(extender)->offset_of(address);))
    return offset < 0 ? -1 : offset / bytes_of<T>;
  }

  // Returns the first of `count` new positions, which the caller has yet to `reach`.
  KOKKOS_FORCEINLINE_FUNCTION int64_t take(int64_t count) const {
    return first + fetch_add(&counters->taken, count);
  }

  // The same with one atomic for the lanes that are here, which all pass the same count.
  KOKKOS_FORCEINLINE_FUNCTION int64_t take_together(int64_t count) const {
    return first + take_number(&counters->taken, count);
  }

  // Whether some thread has reached the positions below `end`.
  KOKKOS_FORCEINLINE_FUNCTION bool has_memory(int64_t end) const {
    return end <= standing || is_granted(*counters, end * bytes_of<T>);
  }

  // Whether the positions below `end` may be written. It waits for their memory if need be. Sets
  // `full` beyond the limit. After a false, the host discards the overflow, so the caller may write
  // to position 0.
  KOKKOS_FORCEINLINE_FUNCTION bool reach(int64_t end, bool& full) const {
    if (end > limit) full = true;
    return end <= standing || extend_overflow(counters, extender, end * bytes_of<T>);
  }
};

}  // namespace Bellows::Impl

#endif
