// The tuning constants of parallel_emit and its outputs, each with its reason.
#ifndef BELLOWS_IMPL_OUTPUT_TUNING_HPP
#define BELLOWS_IMPL_OUTPUT_TUNING_HPP

#include <impl/backend/Bellows_Tuning.hpp>

namespace Bellows::Impl {

// The first is the least that keeps growth amortised. The second bounds a wrong prediction, so that
// with the old storage and the overflow the peak stays under nine times the contents.
inline constexpr double min_growth = 1.5;
inline constexpr double max_growth = 7;
// The least growth when memory is short. A fill then copies each value nine times, but stays
// linear.
inline constexpr double scarce_growth = 1.125;
// An overflow grows without a copy, and must leave the container its memory.
inline constexpr double max_overflow_growth = 2.5;
// A prediction that falls short costs a whole further growth.
inline constexpr double growth_margin = 1.1;
// A container without storage gets it once this share of the items has run. If the others emit
// nothing, it is 4.4 times too large, and the peak still stays under nine times the contents.
inline constexpr double forecast_share = 0.25;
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
// An inserter's key goes to the overflow after so many probes. In a table that is half full, fewer
// than one key in 10^20 does.
inline constexpr int64_t inserter_probes = 256;
// With so many roots, the tree of a million further keys is about three nodes deep.
inline constexpr int tree_root_bits = 15;
// A sum is *heavy* once adding this fraction of a term would not change it. A team has room for
// `heavy_keys` such sums.
inline constexpr double heavy_fraction = 1.0 / 64;
inline constexpr int heavy_keys = 127;
// A table for so many of the overflow's records is small beside the overflow itself.
inline constexpr int64_t first_portion = 1 << 22;
// New keys that a team may insert before it adds them to the map's one counter.
inline constexpr int64_t max_uncounted_keys = 1024;

// The registers of a kernel that fills a map let this share of a card's threads run at once.
// Further teams would start late, and fill their part of a log while most of the card is idle.
inline constexpr double map_occupancy = 0.75;
// Splitting a map's updates costs a launch and a wait or two, which fewer items do not make up for.
inline constexpr int64_t least_split_items = 1 << 22;
// With fewer keys than this share of its buckets, a team's table takes nearly all updates.
inline constexpr int64_t team_load_percent = 50;
// The table in which a team combines a part. Its load is low, since a warp searches as long as its
// unluckiest lane.
inline constexpr int64_t part_table_bytes = 40 * KiB;
inline constexpr int64_t part_load_percent = 20;
inline constexpr int part_probes = 16;
// The most for a small map's parts times the bytes of an update. Beyond it, a log's scattered
// stores cost more than combining on chip saves.
inline constexpr int64_t small_parts_bytes = 224;
// With fewer updates in a log, adding each team's sums to the map takes all the gain.
inline constexpr int64_t least_updates_per_key = 128;
// A part of a large table has this share of the L2 cache's size.
inline constexpr int64_t part_cache_percent = 60;
inline constexpr int64_t least_large_parts = 6;
inline constexpr int most_parts = 144;
// With fewer updates, few would share a sector of a large table.
inline constexpr int64_t most_buckets_per_update = 3;
// Skewed keys and neighbouring repeats hit the cache anyway, and have a lower share of new keys.
inline constexpr int64_t split_new_percent = 67;
// Such a sample tells a large map's new keys within a few percent.
inline constexpr int64_t keys_per_sample = 256;
// A map grows on a sample's word only if it would still have to with so many standard deviations
// fewer keys in the sample.
inline constexpr double sample_deviations = 4;
// Each log costs a pass over a large table, so it may be so many times the table's size.
inline constexpr int64_t log_tables = 4;
// The log's share of the overflows' budget once a map has grown, and so uses its overflow too.
inline constexpr int64_t growing_log_percent = 48;
// A team's buffers hold so many times its table and a step, or its rounds would be too short.
inline constexpr int64_t least_log_room = 3;
// A round that fills less than this part of its log is not worth a pass over the table.
inline constexpr int64_t split_least_fill = 8;
// Beyond this load, linear probing visits more than 8 buckets for a new key.
inline constexpr int64_t crowded_percent = 75;

// On a card with little shared memory, fewer teams are better than shorter columns than this.
inline constexpr int64_t least_column_bytes = 48;
// The registers of a kernel that has columns let this share of a card's threads run at once, at
// most.
inline constexpr double column_occupancy = 0.75;
// Rounds of a warp's copy whose loads overlap.
inline constexpr int copy_batch = 4;
// The values of a padded row that one thread moves. A usual neighbour list is a single run.
inline constexpr int64_t padded_copy_run = 256;

// A call of few items starts with an overflow of so many bytes for each item, but no less than
// `small_overflow_bytes`. An idle overflow is never cut below that.
inline constexpr int64_t item_overflow_bytes = 1 * KiB;
inline constexpr int64_t small_overflow_bytes = 2 * MiB;
// An overflow that follows a container's capacity has at most so much for each item.
inline constexpr int64_t item_capacity_bytes = 16 * KiB;
// The size of a host overflow's first segments, and a slack beyond each that holds any column.
inline constexpr int64_t first_segment_bytes = 256 * KiB;
inline constexpr int64_t segment_slack_bytes = 32 * KiB;
// An extent's overflow starts with at least so many records. A table's width creeps up by a column
// or two, which the one thread that needs them would take milliseconds to clear.
inline constexpr int64_t standing_records = 2;
// A GPU's thread clears so much of an overflow's new memory at a time, in a few microseconds.
inline constexpr int64_t cleared_page = 4 * KiB;
// Idle overflows are first looked at after so many have been taken: a few steps of a time loop.
inline constexpr int64_t first_overflow_period = 64;
// A mapping takes under a millisecond, so a kernel that has waited this long would wait for ever.
inline constexpr int64_t overflow_patience = 10'000'000'000;
// A thread that waits for memory polls every 2 microseconds, which leaves the L2 cache to the rest.
inline constexpr int naps_between_polls = 16;
// The mapping thread adds little to the time of a mapping, and sleeps after 10 idle milliseconds.
inline constexpr int64_t mapper_nap_nanoseconds = 50'000;
inline constexpr int64_t mapper_idle_naps = 100;

// A padded row that outgrows its width by one value takes a whole piece, of at most this size.
inline constexpr int64_t padded_piece_bytes = 256;

// A crew's leader polls so often for further teams: long enough for all to start on an idle
// machine.
inline constexpr int crew_polls = 64;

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
  // Items that a lane runs back to back so that their loads overlap.
  static constexpr int emit_batch = gpu ? 4 : 1;
  // A CPU stores the values of so many items and then packs them, which spares a branch for each.
  static constexpr int host_batch = 64;
  // What a GPU's lane holds of a batch's first values, in registers.
  static constexpr int64_t batch_bytes = 64;
  // A CPU's thread runs batches only if it gets `least_batches` of them, and is started for no
  // fewer than `least_thread_items` items.
  static constexpr int64_t least_batches = 8;
  static constexpr int least_thread_items = 4;
  // Items for no more than this part of the threads get one each, since they may be costly. With
  // more, cheap ones would wait longer for their teams to start than they run.
  static constexpr int64_t unbatched_part = 2;
  // Each output costs a team time at its start and end. So with several, threads beyond this part
  // of a card are launched only if each gets this many items.
  static constexpr int64_t always_busy_part = 3;
  static constexpr int64_t items_per_thread = gpu ? 4 : 1;
  // A lane's column, which leaves room for five teams on an H100's multiprocessor.
  static constexpr int64_t column_bytes = gpu ? 144 : 16 * KiB;
  // The same under `segments` or a worklist, whose items tend to follow indices. A GPU's L1 cache
  // is what the stages leave, and this leaves it 92 KiB instead of 60.
  static constexpr int64_t search_column_bytes = gpu ? 112 : column_bytes;
  // A GPU's thread takes so many columns of the overflow at once, or the atomics would queue. It
  // may leave them unused, so it takes fewer from a fixed overflow.
  static constexpr int columns_at_once = gpu ? 4 : 1;
  static constexpr int fixed_columns_at_once = gpu ? 2 : 1;
  // Neighbouring items that a thread runs between two looks at whether it has to stop.
  static constexpr int unordered_run = gpu ? emit_batch : 64;
  // The same in a tile of an ordered output, at most. The first item brings the input of the others
  // into the cache, and with shorter tiles the look-back could not keep up. With longer ones, the
  // lanes' loads would touch too many lines at once.
  static constexpr int ordered_run = gpu ? 16 : 2048;
  // The same where each item has a row, whose end takes two bytes of the stage.
  static constexpr int row_run = gpu ? 8 : ordered_run;
  // A CPU's tile has so many items at least, if there are plenty, since each tile takes a few words
  // of workspace.
  static constexpr int64_t least_ordered_run = gpu ? 1 : 32;
  // The most tiles of a range whose number of items the host does not know.
  static constexpr int64_t unknown_tiles = gpu ? 1 << 17 : 1 << 12;
  // Fewer than `scan_naps`, since the tiles are shorter.
  static constexpr int ordered_naps = gpu ? 12 : 0;
  // A tile waits for about 30 microseconds, which covers the jitter of cheap items.
  static constexpr int look_back_polls = gpu ? 48 : 256;
  // So many items run first for a container whose needs are unknown.
  static constexpr int64_t sample_items = 4096;
  // A team's combining table holds a few hundred hot keys with hardly a collision.
  static constexpr int64_t combining_bytes = gpu ? 32 * KiB : 16 * KiB;
  // Such a table serves best in a large team. No output asks for a larger one.
  static constexpr int largest_team = gpu ? 512 : 1;
  // A team's bins, with their copies, which keep the lanes of a warp from meeting in one.
  static constexpr int64_t bins_stage_bytes = gpu ? 32 * KiB : 16 * KiB;
  // The teams of a TeamPolicy seldom meet in one of so many partial results.
  static constexpr int64_t shared_partials = gpu ? 4096 : 64;

  // More teams are no faster for a small generation, and take the card from other instances.
  static constexpr int64_t crew_teams = gpu ? 64 : 16;
  // With more values for each of a crew's threads, or more items for a warp, a launch is faster.
  static constexpr int64_t crew_values = gpu ? 2 : 512;
  static constexpr int crew_items = gpu ? 16 * lanes : 8192;

  // The bytes of a call's overflows. Half may fill before a round is stopped. The other half lets
  // every resident thread of a large card emit 60 small values after that.
  static constexpr int64_t overflow_budget = gpu ? 128 * MiB : 8 * MiB;
};

}  // namespace Bellows::Impl

#endif
