// The tuning constants of parallel_emit and its outputs, each with its reason.
#ifndef BELLOWS_IMPL_OUTPUT_TUNING_HPP
#define BELLOWS_IMPL_OUTPUT_TUNING_HPP

#include <impl/backend/Bellows_Tuning.hpp>

namespace Bellows::Impl {

// The first is the least that keeps growth amortised. The second bounds a wrong prediction, so that
// with the old storage and the overflow the peak stays under nine times the contents.
inline constexpr double min_growth = 1.5;
inline constexpr double max_growth = 7;
// A ragged array's entries come on top of its pool, which may therefore overshoot less.
inline constexpr double max_pool_growth = 3;
// A prediction that falls short costs a whole further growth.
inline constexpr double growth_margin = 1.1;
// How many keys are to come is harder to predict than how many values.
inline constexpr double map_growth_margin = 1.2;
// The capacity before the last is this much larger than the last growth should need.
inline constexpr double stepping_margin = 1.2;

// One counter hands out a ticket every 0.7 ns, which cheap items outrun. A queue needs many warps,
// or it may finish long after the others.
inline constexpr int max_queues = 8;
inline constexpr int64_t warps_per_queue = 64;

// At half full, a successful search by linear probing visits 1.5 buckets.
inline constexpr int64_t buckets_per_key = 2;
// A key that misses the team's table this often goes to the map, since the table is likely full.
inline constexpr int combining_probes = 6;
// A CPU gives up sooner, since each probe is a branch that it may mispredict.
inline constexpr int host_combining_probes = 4;
// After this many updates in a row have missed it, a CPU thread passes over its table for a while.
// A table that takes one update in ten costs more in mispredicted branches than it saves.
inline constexpr int combining_misses = 32;
inline constexpr int combining_rest = 1024;
// A CPU thread fetches the buckets of so many updates at once, which is most of what a core can.
inline constexpr int map_queue_length = 8;
// A search this long suggests that the map is filling up, so the searcher checks.
inline constexpr int long_probe = 64;
// New keys that a thread may insert before it adds them to the map's one counter.
inline constexpr int64_t max_uncounted_keys = 32;

// The smallest table whose updates are split has so many parts, and an H100's L2 cache then holds
// the one that its resident teams work on. Smaller ones would leave each team too little to absorb.
inline constexpr int64_t least_parts = 8;
// The largest such table is so many times the smallest. With more parts, the split does not pay.
inline constexpr int64_t split_range = 16;
// A call is judged by as many updates as this part of that table has buckets, which outnumber what
// the cache holds. So many of them are sampled, which gives a share within a few percent.
inline constexpr int64_t split_sample_part = 8;
inline constexpr int64_t split_sample_updates = 1024;
// Skewed keys and neighbouring repeats hit the cache anyway, and have a lower share of new keys.
inline constexpr int64_t split_new_percent = 67;
// With fewer updates, few would share a sector. The usual 0.5 is kept clear of this, so that the
// steps of a loop all decide alike.
inline constexpr double split_updates_per_bucket = 0.4;
// A round that fills less than this part of the buffers is not worth a pass over the table.
inline constexpr int64_t split_least_fill = 8;
// Beyond this load, linear probing visits more than 8 buckets for a new key.
inline constexpr int64_t crowded_percent = 75;

// A lane that fills a column runs so many neighbouring items. With more, a functor that streams
// through many arrays would miss the cache.
inline constexpr int64_t most_column_run = 4;
// What a lane loads from its column of a vector's buffer before it stores any of it.
inline constexpr int64_t column_copy_bytes = 16;

// Unless no item has more than one value, first values leave this part of a buffer to the columns.
inline constexpr int later_values_part = 8;

// A whole warp waits while one lane turns to a new page of a ragged array's pool, but larger pages
// leave more unused. A slab spares its team that many atomics.
inline constexpr int64_t page_bytes = 256;
inline constexpr int64_t slab_pages = 64;
// So much of a row is copied with its neighbours, which fills whole sectors. The rest is shared
// out.
inline constexpr int64_t linked_pages = 4;
// A new array takes an idle block as its pool, up to this much for each row. It would keep a larger
// one from being freed if memory runs out.
inline constexpr int64_t inherited_row_bytes = 4 * KiB;
// A thread's stores to its page do not coalesce, so it gathers values into the widest store there
// is.
inline constexpr int64_t bundle_bytes = 16;

// A page of a padded array's overflow. Its header adds an eighth, and a page that is partly unused
// in each thread of a large card still fits the budget.
inline constexpr int64_t padded_page_bytes = 128;
// The values of a padded row that one thread moves. A usual neighbour list is a single run.
inline constexpr int64_t padded_copy_run = 256;

// An ordered output is scanned in one pass if no item's values take more. A lane then runs two
// items of a tile at least. With fewer, the look-back would take longer than a second pass.
inline constexpr int64_t short_item_bytes = 48;

template <class Exec>
struct OutputTuning {
  static constexpr bool gpu = is_gpu<Exec>;
  static constexpr int64_t lanes = warp_lanes<Exec>;

  // Items of a warp between two tickets, at most, and tickets per warp, for an even finish.
  static constexpr int64_t emit_tile = gpu ? 128 * lanes : 16384;
  static constexpr int64_t emit_tiles_per_warp = gpu ? 16 : 64;
  // Cheap items run this many to a ticket where they can, since a draw takes as long as a step.
  static constexpr int64_t emit_short_tile = gpu ? 8 * lanes : 256;
  // Words between the counters of two queues. A GPU's closer ones share a slice of the L2 cache.
  static constexpr int64_t queue_pitch = gpu ? 128 : 16;
  // Tickets go round this many parts of the range, so that progress predicts the total...
  static constexpr int emit_strata = 64;
  // ...in runs of neighbouring tiles, which share cache lines.
  static constexpr int emit_run = gpu ? 8 : 1;
  // Items that a lane runs back to back so that their loads overlap.
  static constexpr int emit_batch = 4;
  // Items for no more than this part of the threads get one each, since they may be costly. With
  // more, cheap ones would wait longer for their warps' atomics than they run.
  static constexpr int64_t unbatched_part = 4;
  // Where large bounds limit the threads, so many items of each are too few to risk a batch.
  static constexpr int64_t unbatched_bounded_items = gpu ? 16 : 0;
  // Each output costs a team time at its start and end. So with several, threads beyond this part
  // of a card are launched only if each gets this many items.
  static constexpr int64_t always_busy_part = 3;
  static constexpr int64_t items_per_thread = gpu ? 4 : 1;
  // A CPU stalls when it shifts the waiting updates of a batch through memory.
  static constexpr int map_batch = gpu ? emit_batch : 1;
  // A warp's staging buffer. With a smaller one, dense output queues at the vector's counter.
  static constexpr int64_t append_stage_bytes = gpu ? 128 * lanes : 8 * KiB;
  // A lane's items in a tile of a single ordered pass. The first brings the input of the others
  // into the cache. Its column, and the buffer of its warp, leave room for six teams on an H100's
  // multiprocessor.
  static constexpr int64_t scan_run = gpu ? 8 : 4096;
  static constexpr int64_t scan_column_bytes = gpu ? 2 * short_item_bytes : 16 * KiB;
  static constexpr int64_t scan_buffer_bytes = 40 * lanes;
  // In two passes, a warp's columns, and also its buffer.
  static constexpr int64_t piece_stage_bytes = gpu ? 64 * lanes : 4 * KiB;
  // Such an output keeps a size for each tile, so a huge range gets longer tiles.
  static constexpr int64_t ordered_tiles_per_warp = 2 * emit_tiles_per_warp;
  // A team's combining table holds a few hundred hot keys with hardly a collision.
  static constexpr int64_t combining_bytes = gpu ? 32 * KiB : 16 * KiB;
  // Such a table serves best in a large team. No output asks for a larger one.
  static constexpr int largest_team = gpu ? 512 : 1;
  // A table of five times an H100's L2 cache. A CPU's prefetches hide its misses without a split.
  static constexpr int64_t split_bytes = gpu ? 256 * MiB : absurd_size;
  // A team's bins, with their copies, which keep the lanes of a warp from meeting in one.
  static constexpr int64_t bins_stage_bytes = gpu ? 32 * KiB : 16 * KiB;
  // The teams of a TeamPolicy seldom meet in one of so many partial results.
  static constexpr int64_t shared_partials = gpu ? 4096 : 64;
  // Registers let half of a card's threads write rows at once. More would only hold pages.
  static constexpr int ragged_thread_percent = gpu ? 50 : 100;

  // Half is for what was staged. The other half lets every resident thread of a large card emit 30
  // small values at once.
  static constexpr int64_t overflow_budget = gpu ? 128 * MiB : 8 * MiB;
};

}  // namespace Bellows::Impl

#endif
