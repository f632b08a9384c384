// Every tuning constant, with its reason. The GPU figures were chosen on an H100.
#ifndef BELLOWS_IMPL_TUNING_HPP
#define BELLOWS_IMPL_TUNING_HPP

#include <impl/Bellows_Backend.hpp>

#include <functional>
#include <optional>
#include <string>

namespace Bellows::Impl {

// Tests set these to reach, on small inputs, the paths that only large ones take.
struct Overrides {
  std::optional<int64_t> on_chip_bytes;    // of a team; 0 spills every slot
  std::optional<int64_t> spill_budget;     // bytes
  std::optional<int64_t> overflow_budget;  // bytes
  std::optional<int64_t> tile_items;
  std::optional<int64_t> teams;
  std::optional<int64_t> queues;
  std::optional<int64_t> stage_values;
  std::function<void(std::string const& label, int64_t bytes)> before_allocation;
};

inline Overrides& overrides() {
  static Overrides instance;
  return instance;
}

// A time loop seldom rotates over more streams.
inline constexpr std::size_t cached_instances = 8;

// The calling thread fills so many bytes sooner than it could start the other threads.
inline constexpr int64_t caller_fill_bytes = 8192;

// glibc maps a block this large anew each time, so every page of it faults.
inline constexpr int64_t huge_block_bytes = int64_t{32} << 20;

// The first is the least that keeps growth amortised. The second bounds a wrong prediction, so that
// with the old storage and the overflow the peak stays under nine times the contents.
inline constexpr double min_growth = 1.5;
inline constexpr double max_growth = 7;
// A ragged array's entries come on top of its pool, which may therefore overshoot less.
inline constexpr int64_t max_pool_growth = 3;
// A prediction that falls short costs a whole further growth.
inline constexpr double growth_margin = 1.1;
// How many keys are to come is harder to predict than how many values.
inline constexpr double map_growth_margin = 1.2;

// One counter hands out a ticket every 0.7 ns, which cheap items outrun. A queue needs many warps,
// or it may finish long after the others.
inline constexpr int max_queues = 8;
inline constexpr int64_t warps_per_queue = 64;

// At half full, a successful search by linear probing visits 1.5 slots.
inline constexpr int64_t slots_per_key = 2;
// A key that misses the team's table this often goes to the map, since the table is likely full.
inline constexpr int combining_probes = 4;
// After this many updates in a row have missed it, a CPU thread passes over its table for a while.
// A table that takes one update in ten costs more in mispredicted branches than it saves.
inline constexpr int combining_misses = 32;
inline constexpr int combining_rest = 1024;
// A search this long suggests that the map is filling up, so the searcher checks.
inline constexpr int long_probe = 64;
// New keys that a thread may insert before it adds them to the map's one counter.
inline constexpr int64_t max_uncounted_keys = 32;

// What a lane has in flight while it reads a run: a third of its registers.
inline constexpr int64_t read_batch_bytes = 64;
// A CPU stages a value this small even if it is not kept, which spares it a mispredicted branch.
// A larger one is costly to copy twice, so it goes straight to its place if that is known.
inline constexpr int64_t blind_store_bytes = 16;

// A whole warp waits while one lane turns to a new page of a ragged array's pool, but larger pages
// leave more unused. A slab spares its team that many atomics.
inline constexpr int64_t page_bytes = 256;
inline constexpr int64_t slab_pages = 64;
// So much of a row is copied with its neighbours, which fills whole sectors. The rest is shared
// out.
inline constexpr int64_t linked_pages = 4;
// A thread's stores to its page do not coalesce, so it gathers values into the widest store there
// is.
inline constexpr int64_t bundle_bytes = 16;

template <class Exec>
struct Tuning {
  static constexpr bool gpu = warp_lanes<Exec> > 1;
  static constexpr int64_t KiB = 1024;
  static constexpr int64_t MiB = KiB * KiB;

  // Enough warps to share a team's fixed costs, and few enough to fill a multiprocessor evenly.
  static constexpr int team_size = gpu ? 256 : 1;
  static constexpr int team_warps = team_size / warp_lanes<Exec>;

  // A thread of a plain loop takes several items, or starting blocks is the bottleneck.
  static constexpr int loop_items = gpu ? 4 : 1;
  // Loads that a lane has in flight: the memory's latency times its bandwidth, per thread.
  static constexpr int loads_in_flight = 8;

  // Items of a warp that marks. Short runs read fastest; a count for each adds 6% to the bits.
  static constexpr int64_t select_tile = gpu ? 1024 : 8192;
  // The warp that marks last sums this many counts in less time than a launch takes.
  static constexpr int64_t last_warp_tiles = gpu ? 256 : 16;
  // Tiles of a warp that expands the marks, which is bound by instructions, its set-up included.
  static constexpr int64_t expand_tiles = gpu ? 2 : 1;
  // Lanes go down the rows of a column-major grid if both ways fill half a warp or a word.
  static constexpr int64_t min_transposed_extent = 16;
  // A CPU thread goes down this many rows itself, since the columns may all share one cache set.
  // A page of each column keeps the prefetcher going.
  static constexpr int strip_rows = gpu ? 1 : 1024;
  // Lanes that mark neighbouring words of one row store them together. With more, the rows of a
  // warp would not fill a sector of a column of 4-byte values.
  static constexpr int words_abreast = gpu ? 4 : 1;

  // A warp's staging area in a chained scan. Large tiles keep the chain short.
  static constexpr int64_t chain_stage_bytes = gpu ? 4 * KiB : 16 * KiB;
  // Memory fetches this far ahead into the L2 cache, so that it stays busy while tiles wait.
  static constexpr int64_t chain_prefetch_tiles = 128;

  // Items of a warp between two tickets, at most, and tickets per warp, for an even finish.
  static constexpr int64_t emit_tile = gpu ? 4096 : 16384;
  static constexpr int64_t emit_tiles_per_warp = gpu ? 16 : 64;
  // Cheap items run this many to a ticket where they can, since a draw takes as long as a step.
  static constexpr int64_t emit_short_tile = 256;
  // Words between the counters of two queues. A GPU's closer ones share a slice of the L2 cache.
  static constexpr int64_t queue_pitch = gpu ? 128 : 16;
  // Tickets go round this many parts of the range, so that progress predicts the total...
  static constexpr int emit_strata = 64;
  // ...in runs of neighbouring tiles, which share cache lines.
  static constexpr int emit_run = gpu ? 8 : 1;
  // Items that a lane runs back to back so that their loads overlap.
  static constexpr int emit_batch = 4;
  // A CPU stalls when it shifts the waiting updates of a batch through memory.
  static constexpr int map_batch = gpu ? emit_batch : 1;
  // A warp's staging buffer. With a smaller one, dense output queues at the vector's counter.
  static constexpr int64_t append_stage_bytes = gpu ? 4 * KiB : 8 * KiB;
  // A team's combining table holds a few hundred hot keys with hardly a collision.
  static constexpr int64_t combining_bytes = gpu ? 32 * KiB : 16 * KiB;
  static constexpr int map_team_size = gpu ? 512 : 1;
  // Registers let half of a card's threads write rows at once. More would only hold pages.
  static constexpr int ragged_thread_percent = gpu ? 50 : 100;

  // Half is for what was staged. The other half lets every resident thread of a large card emit 30
  // small values at once.
  static constexpr int64_t overflow_budget = gpu ? 128 * MiB : 8 * MiB;
  // Lets every resident thread of a large card spill 1 KiB.
  static constexpr int64_t spill_budget = 256 * MiB;
  // With per-thread slots, smaller teams pack a multiprocessor's shared memory more tightly.
  static constexpr int64_t range_team_bytes = 32 * KiB;
  // Teams of such a range per resident one: enough for an even finish.
  static constexpr int64_t range_waves = gpu ? 64 : 4;
  // Static shared memory that a reduction adds to a kernel, with room for alignment.
  static constexpr int64_t reduction_bytes = gpu ? 1 * KiB : 64;

  // An accumulator's shards: one for each thread of a CPU, and on a GPU few enough to fold at once.
  static constexpr int64_t accumulator_shards = gpu ? 64 : 1024;
  static constexpr int64_t accumulator_bytes = 1 * MiB;

  // With wider digits, the sectors that all resident warps are filling outgrow the L2 cache.
  static constexpr int radix_bits = gpu ? 6 : 8;
  // A warp's items in a radix pass outweigh its counters; a merging thread's, its search.
  static constexpr int64_t radix_tile = gpu ? 2048 : 65536;
  static constexpr int64_t merge_grain = gpu ? 8 : 4096;
};

// The items of a tile: `usual` unless overridden, in whole multiples of `unit`.
inline int64_t tile_items(int64_t usual, int64_t unit) {
  return round_up(max(overrides().tile_items.value_or(usual), 1), unit);
}

}  // namespace Bellows::Impl

#endif
