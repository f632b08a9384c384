// A GrowingExtent as its kernels see it: a size, and the overflow that holds its further indices.
#ifndef BELLOWS_IMPL_EXTENT_CONTROL_HPP
#define BELLOWS_IMPL_EXTENT_CONTROL_HPP

#include <Bellows_Error.hpp>
#include <impl/overflow/Bellows_OverflowRef.hpp>

namespace Bellows::Impl {

// Counts the first bytes of an overflow that are *ready*: they have memory, and started as zeros.
//
// A host gets its memory zeroed. On a GPU, the threads that wait for the memory clear it, in
// *batches*. No batch is under way while `target` equals `ready`, and whoever then raises the
// target starts one. Each waiter takes pages from `untaken`, and whoever clears the last raises
// `ready`. A thread clears a page as soon as it has taken it, and the one that started a batch
// keeps taking pages, so every batch ends.
//
// Once the overflow has failed to grow, `ready` is *frozen* by a bit above any size. So all threads
// agree from then on about which bytes exist.
struct ZeroedBytes {
  static constexpr int64_t frozen = int64_t{1} << 62;

  int64_t ready;
  int64_t target;
  int64_t untaken;    // pages
  int64_t uncleared;  // pages

  // Whether the first `bytes` may be used. It waits for them if need be.
  KOKKOS_FORCEINLINE_FUNCTION bool await(OverflowRef<char> const& overflow, int64_t bytes) {
    int64_t seen = load_relaxed(&ready);
    BELLOWS_IMPL_NO_UNROLL
    for (; seen < bytes; seen = load_relaxed(&ready)) {
      if (extend_overflow(overflow.counters, overflow.extender, round_up(bytes, cleared_page))) {
        int64_t const granted = load_relaxed(&overflow.counters->granted) & -cleared_page;
        order_memory();
        BELLOWS_IMPL_ON_HOST((raise_to(&ready, granted);))
        BELLOWS_IMPL_ON_DEVICE((help_to_clear(overflow.data, seen, granted);))
      } else {
        set_bits(&ready, int64_t{frozen});
      }
    }
    order_memory();
    return bytes <= (seen & ~frozen);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void help_to_clear(char* data, int64_t seen, int64_t granted) {
    if (load_relaxed(&target) == seen && compare_exchange(&target, seen, granted) == seen) {
      store_relaxed(&uncleared, (granted - seen) / cleared_page);
      order_memory();
      store_relaxed(&untaken, (granted - seen) / cleared_page);
    }
    int64_t const from_end = load_relaxed(&untaken) > 0 ? fetch_add(&untaken, -1) : 0;
    if (from_end <= 0) return pause();
    order_memory();
    int64_t const end = load_relaxed(&target);
    auto* const page = reinterpret_cast<Bytes<16>*>(data + end - from_end * cleared_page);
    BELLOWS_IMPL_NO_UNROLL
    for (int k = 0; k < cleared_page / 16; ++k) page[k] = {};
    order_memory();
    if (fetch_add(&uncleared, -1) != 1) return;
    order_memory();
    raise_to(&ready, end);
  }
};

BELLOWS_IMPL_FATAL inline void abort_beyond_array(int64_t index, int64_t extent) {
  abort_with(
      "Bellows::GrowingView: this index is beyond the array, which is not attached to a "
      "GrowingExtent between its ref() and its finish",
      index, extent);
}

BELLOWS_IMPL_FATAL inline void abort_beyond_size(int64_t index, int64_t size) {
  abort_with("Bellows::GrowingView: this index is beyond the extent's size; add or reach it first",
             index, size);
}

// An extent's control block, in the memory of its kernels. Each index from `room` on has a *record*
// in the overflow, with its elements of every attached array.
//
// A *draw* adds to the size, and stands once its indices have memory. If they get none, the one
// draw that begins within the memory is refused, and sets the size back to its own beginning. That
// undoes all draws and reaches since, which lie beyond the memory and are made again. Each reset
// ends one draw for good, so there are finitely many resets, and every call ends.
struct ExtentControl {
  // More indices than any memory holds, yet the draws of all threads add up within 64 bits.
  static constexpr int64_t largest_draw = int64_t{1} << 40;

  // No kernel of the user's changes these.
  uint64_t origin;  // the address that index 0's record would have, if the overflow is contiguous
  int64_t record_bytes;
  uint64_t serial;       // of the extent that has this block, or 0 once that has been closed
  int64_t room;          // the indices that every array has
  int64_t most_records;  // More than these would have an absurd number of bytes.
  OverflowRef<char> overflow;
  char label[64];

  int64_t size;  // It is hot, so it has a GPU's cache line of 128 bytes to itself.
  int64_t padding[15];
  int64_t reached;  // a size that stands; only `reach` raises it
  ZeroedBytes zeroed;
  OverflowCounters counters;

  KOKKOS_FUNCTION int64_t overflow_bytes(int64_t indices) const {
    return min(indices - room, most_records) * record_bytes;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_memory(int64_t indices) {
    return indices <= room || zeroed.await(overflow, overflow_bytes(indices));
  }

  // Waits until the draw of `n` indices from `first` on stands, and draws again if it was undone.
  // Returns the first index, or -1 if there is no memory.
  BELLOWS_IMPL_COLD int64_t settle(int64_t first, int64_t n) {
    // A refused lane resets the size within this loop, since lanes in lockstep may be waiting for
    // that.
    BELLOWS_IMPL_NO_UNROLL
    for (bool settled = false; any_in_lockstep(!settled);) {
      if (settled) continue;
      settled = has_memory(first + n);
      if (settled) continue;
      settled = is_within_ready(first);
      if (settled) {
        store_relaxed(&size, first);
        first = -1;
      } else if (is_within_ready(load_relaxed(&size))) {
        first = fetch_add(&size, n);
      } else {
        pause();
      }
    }
    return first;
  }

  // Makes the size at least `n`, and returns a size that stands, or else -1.
  BELLOWS_IMPL_COLD int64_t reach(int64_t n) {
    int64_t now = load_relaxed(&size);
    BELLOWS_IMPL_NO_UNROLL
    for (; !has_memory(max(now, n)) || now < n; now = load_relaxed(&size)) {
      if (!is_within_ready(n)) return -1;
      now < n ? raise_to(&size, n) : pause();
    }
    if (load_relaxed(&reached) < now) raise_to(&reached, now);
    order_memory();  // Later plain loads of this thread see both sizes.
    return now;
  }

  // The offset of an index's record in the overflow. Aborts unless the index is below the size.
  // Cached loads suffice, since the caller is ordered behind the `add` or `reach` of its index.
  KOKKOS_FORCEINLINE_FUNCTION int64_t record_of(int64_t index) const {
    if (index < room || (index >= load_cached<Scope::device>(&size) &&
                         index >= load_cached<Scope::device>(&reached))) {
      abort_beyond_size(index, load_cached<Scope::device>(&size));
    }
    return (index - room) * record_bytes;
  }

  KOKKOS_FUNCTION int64_t index_at(void const* element) const {
    int64_t const position = overflow.position_of(element);
    int64_t const index = position < 0 ? -1 : room + position / record_bytes;
    record_of(index);
    return index;
  }

  KOKKOS_FUNCTION void abort_for(int64_t n) const {
    abort_naming(label,
                 "its overflow is fixed, found no memory or did not grow in time; call reserve, "
                 "or raise BELLOWS_OVERFLOW_MIB. The bytes that it needs are at least",
                 max(load_relaxed(&counters.wanted), overflow_bytes(n)));
  }

 private:
  KOKKOS_FUNCTION bool is_within_ready(int64_t indices) const {
    return overflow_bytes(indices) <= (load_relaxed(&zeroed.ready) & ~ZeroedBytes::frozen);
  }
};

// What a ref or a GrowingView has of its extent. It owns nothing.
struct ExtentLink {
  ExtentControl* control = nullptr;
  uint64_t serial = 0;

  // Whether the extent is between its `ref()` and its `finish`.
  KOKKOS_FORCEINLINE_FUNCTION bool is_open() const {
    return control != nullptr && control->serial == serial;
  }

  // The address of an index's record, on a GPU that checks no index. The code is short enough to
  // need no branch. Without an extent the access faults. So it does once the extent is closed,
  // until a later one gets the same block.
  KOKKOS_FORCEINLINE_FUNCTION char* unchecked_record(uint64_t index) const {
    auto const* const aligned =
        static_cast<ExtentControl const*>(__builtin_assume_aligned(control, 16));
    return reinterpret_cast<char*>(aligned->origin +
                                   index * static_cast<uint64_t>(aligned->record_bytes));
  }
};

}  // namespace Bellows::Impl

#endif
