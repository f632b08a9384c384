// Tuning constants, each with its reason. The GPU figures were chosen on an H100. Those that depend
// on the sizes of a card's memories are computed from its Card.
#ifndef BELLOWS_IMPL_TUNING_HPP
#define BELLOWS_IMPL_TUNING_HPP

#include <impl/backend/Bellows_Backend.hpp>
#include <impl/backend/Bellows_Card.hpp>
#include <impl/backend/Bellows_Overrides.hpp>

#include <cstddef>

namespace Bellows::Impl {

inline constexpr int64_t KiB = 1024;
inline constexpr int64_t MiB = KiB * KiB;

// A time loop seldom rotates over more streams than the first. The cache follows one that does, up
// to the second.
inline constexpr int64_t cached_instances = 8;
inline constexpr int64_t max_cached_instances = 64;

// The calling thread fills so many bytes sooner than it could start the other threads.
inline constexpr int64_t caller_fill_bytes = 8192;

// glibc maps a block this large anew each time, so every page of it faults.
inline constexpr int64_t huge_block_bytes = int64_t{32} << 20;

// What a lane has in flight while it reads a run: a third of its registers.
inline constexpr int64_t read_batch_bytes = 64;
// The same while it gathers listed values, beside the registers that listing takes.
inline constexpr int64_t gather_batch_bytes = 32;
// A CPU stages a value this small even if it is not kept, which spares it a mispredicted branch.
// A larger one is costly to copy twice, so it goes straight to its place if that is known.
inline constexpr int64_t blind_store_bytes = 16;

// On CUDA, one team of Kokkos's scan sums what all others found, so a selection gives it few items.
inline constexpr int tiles_per_scan_item = 4;

// A CPU's cache gathers stores to this many places at once, so a radix pass need not stage them.
inline constexpr int radix_direct_values = 16;

// Launch bounds under which a multiprocessor's registers suffice for so many threads, in teams of
// any size. Bounds that name several teams would make Kokkos demand shared memory for them all.
template <int Threads>
using RegistersFor = Kokkos::LaunchBounds<Threads, 1>;

template <class Exec>
struct Tuning {
  static constexpr bool gpu = is_gpu<Exec>;
  // What a GPU's warp holds or does is stated for each lane, so that a team's scratch and the
  // workspace of all resident threads do not depend on the width of a warp.
  static constexpr int64_t lanes = warp_lanes<Exec>;

  // Enough warps to share a team's fixed costs, and few enough to fill a multiprocessor evenly.
  // SYCL promises a team only 32 KiB of scratch, so it has half as many threads.
  static constexpr int team_size = !gpu ? 1 : lanes > 1 ? 256 : 128;
  static constexpr int team_warps = team_size / warp_lanes<Exec>;

  // A stage shrinks until so many teams share a multiprocessor, so that one can run while another
  // waits at a barrier. Beyond that, it keeps its size, since short tiles cost more for each item.
  static constexpr int least_teams = gpu ? 2 : 1;

  // A thread of a plain loop takes several items, or starting blocks is the bottleneck.
  static constexpr int loop_items = gpu ? 4 : 1;
  // Loads that a lane has in flight: the memory's latency times its bandwidth, per thread.
  static constexpr int loads_in_flight = 8;

  // Items of a warp that marks. Short runs read fastest; a count for each adds 6% to the bits.
  static constexpr int64_t select_tile = gpu ? max(32 * lanes, 256) : 8192;
  // Up to so many tiles for each resident team, a whole team marks one. Warps alone would leave
  // most of a card idle, while each lane ran a costly predicate 32 times.
  static constexpr int64_t shared_tile_waves = 2;
  // The warp that marks last sums this many counts in less time than a launch takes.
  static constexpr int64_t last_warp_tiles = gpu ? 8 * lanes : 16;
  // Tiles of a warp that scatters the kept items, which is bound by instructions, its set-up
  // included.
  static constexpr int64_t scatter_tiles = gpu ? 2 : 1;
  // Pieces of rows that a GPU's lane holds while it compacts them: half of its registers.
  static constexpr int shift_rounds = 16;
  // What a CPU's thread compacts at once. The longer that is, the fewer rows need its buffer.
  static constexpr int64_t shift_span_bytes = 128 * KiB;
  // The least of a vector's tail that a warp moves after its search, which takes about five steps.
  static constexpr int64_t tail_tile = gpu ? 8 * lanes : 8192;
  // Lanes go down the rows of a column-major box if both ways fill half a warp or a word.
  static constexpr int64_t min_transposed_extent = 16;
  // A CPU thread goes down this many rows itself, since the columns may all share one cache set.
  // A page of each column keeps the prefetcher going.
  static constexpr int strip_rows = gpu ? 1 : 1024;
  // Lanes that mark neighbouring words of one row store them together. With more, the rows of a
  // warp would not fill a sector of a column of 4-byte values.
  static constexpr int words_abreast = gpu ? 4 : 1;

  // A tile naps before it looks back, since its neighbours are seldom ready sooner, and polling
  // delays them. The first tiles, which start together, do not, so a small call loses no time.
  static constexpr int scan_naps = gpu ? 20 : 0;
  static constexpr int64_t prompt_tiles = 512;
  // A warp's staging area in a look-back scan. Large tiles keep the look-back short.
  static constexpr int64_t scan_stage_bytes = gpu ? 128 * lanes : 16 * KiB;
  // Memory fetches this far ahead into the L2 cache, so that it stays busy while tiles wait.
  static constexpr int64_t scan_prefetch_tiles = 128;

  // Lets every resident thread of a large card spill 1 KiB.
  static constexpr int64_t spill_budget = 256 * MiB;
  // With per-thread slots, smaller teams pack a multiprocessor's shared memory more tightly.
  static int64_t range_team_bytes(Card const& card) {
    return clamp(card.on_chip_bytes / 6, 16 * KiB, 32 * KiB);
  }
  // Teams of such a range per resident one: enough for an even finish.
  static constexpr int64_t range_waves = gpu ? 64 : 4;
  // The same where the host does not know the count, so that every team may find nothing to do.
  static constexpr int64_t device_loop_waves = 2;
  // Static shared memory that a reduction adds to a kernel, with room for alignment.
  static constexpr int64_t reduction_bytes = gpu ? 1 * KiB : 64;

  // A GPU's team has a thread for each value of a digit, and each warp a counter on chip for each,
  // which leaves warps of a single lane fewer.
  static constexpr int radix_bits = !gpu || lanes > 1 ? 8 : 4;
  // A thread's share of a tile. A GPU's team stages it within 48 KiB, and a CPU in its L2 cache.
  static constexpr int64_t radix_thread_bytes = gpu ? 128 : 256 * KiB;
  // Narrow items are no more than so many, since each takes a GPU's registers and unrolled code.
  static constexpr int64_t radix_most_items = gpu ? 16 : 64 * KiB;
  // Teams that share a multiprocessor's registers, which leaves a thread 64: twice its share.
  static constexpr int radix_teams = gpu ? 4 : 1;
  // A small input is shared among one thread in `radix_idle`, half of those that can be resident,
  // unless a thread's items would no longer outweigh its counters.
  static constexpr int64_t radix_idle = gpu ? 4 : 1;
  static constexpr int64_t radix_least_items = gpu ? 4 : 4096;
  // Items that outweigh the atomics with which a team adds its histogram to the others'.
  static constexpr int64_t radix_count_items = 8192;
  // Earlier tiles whose statuses a thread loads at once. More add traffic that is seldom used.
  static constexpr int radix_window = gpu ? 4 : 1;
  // Memory fetches this far ahead into the L2 cache, so that it stays busy while tiles are ranked.
  static constexpr int64_t radix_prefetch_tiles = 128;
  // A merge sort is faster for wider keys, or for fewer keys than this for each of their bits.
  static constexpr int radix_key_bits = gpu ? 256 : 64;
  static constexpr int64_t radix_keys_per_bit = 64;
  // A merging thread's items outweigh its search.
  static constexpr int64_t merge_grain = gpu ? 8 : 4096;
};

}  // namespace Bellows::Impl

#endif
