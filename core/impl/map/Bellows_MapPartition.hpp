// Splits the updates of a table far larger than the cache by their *home*, the first bucket that a
// key tries, so that each *part* of the table takes many of them while it is in the cache.
//
// That costs a pass over the updates, which pays only if they would miss the cache, as those of new
// keys are sure to. So a call starts by updating the table directly, and counts the updates of a
// *sample* of the keys. If most bring a new key, it stops the round. In the next rounds, each team
// has a buffer for each part. The first thread to find one full stops the round, and the table
// absorbs the buffers in the order of the parts. The sample still goes the direct way, and so tells
// how many new keys the buffers hold.
#ifndef BELLOWS_IMPL_MAP_PARTITION_HPP
#define BELLOWS_IMPL_MAP_PARTITION_HPP

#include <Bellows_Temporary.hpp>
#include <impl/map/Bellows_MapState.hpp>

namespace Bellows::Impl {

// The keys of one home in every `mask + 1`, or none if that is zero.
struct KeySample {
  uint32_t mask = 0;
  int64_t enough = 0;  // updates to judge by; 0 if there is nothing to decide

  KOKKOS_FUNCTION bool has(int64_t home) const { return (static_cast<uint32_t>(home) & mask) == 1; }
  int64_t scale() const { return int64_t{mask} + 1; }

  KOKKOS_FUNCTION static void count(OutputCounters& counters, bool inserted) {
    fetch_add(&counters.sampled_updates, 1);
    if (inserted) fetch_add(&counters.sampled_keys, 1);
  }

  KOKKOS_FUNCTION bool favours_split(OutputCounters const& counters) const {
    if (enough == 0) return false;
    int64_t const updates = load_relaxed(&counters.sampled_updates);
    return updates >= enough &&
           100 * load_relaxed(&counters.sampled_keys) >= split_new_percent * updates;
  }
};

// The buffers are numbered part by part. In memory a team's follow each other, so that its stores
// stay within a few pages.
template <class Bucket>
struct PartBuffers {
  using Record = MapRecord<Bucket>;
  // Stores to the buffers do not coalesce, so they should be as wide as can be.
  struct alignas(max(alignof(Record), min(sizeof(Record) & -sizeof(Record), 16))) Entry {
    Record record;
  };

  Entry* entries = nullptr;
  uint32_t* lengths = nullptr;  // They rest at zero, since a team may leave without its stage.
  uint32_t room = 0;            // of each buffer; 0 while updates go the direct way
  uint32_t teams = 0;
  int parts = 0;
  int part_bits = 0;  // of a home

  KOKKOS_FUNCTION uint32_t number(uint32_t part, uint32_t team) const {
    return part * teams + team;
  }
  KOKKOS_FUNCTION Entry* buffer(uint32_t part, uint32_t team) const {
    return entries + uint64_t{team * parts + part} * room;
  }
  int64_t count() const { return int64_t{parts} * teams; }
};

template <class Bucket>
struct PartitionSink {
  KeySample sample;
  PartBuffers<Bucket> buffers;
  StageLayout::Array<uint32_t> lengths;  // of the team's buffers
};

// A thread's end of the partition.
template <class Bucket>
class PartitionWriter {
 public:
  KOKKOS_FUNCTION explicit PartitionWriter(PartitionSink<Bucket> const& sink) : sink_(sink) {}

  // A barrier follows this, and comes before `unstage`.
  template <class Team>
  KOKKOS_FUNCTION void stage(Team const& team, StageLayout::Unit* memory) {
    lengths_ = sink_.lengths.in(memory);
    team_ = team.league_rank();
    BELLOWS_IMPL_NO_UNROLL
    for (int part = team.team_rank(); part < sink_.buffers.parts; part += team.team_size()) {
      lengths_[part] = 0;
    }
  }

  // False if the update has to go the direct way.
  KOKKOS_FORCEINLINE_FUNCTION bool put(int64_t home, MapRecord<Bucket> const& record, bool& full) {
    PartBuffers<Bucket> const& buffers = sink_.buffers;
    if (buffers.room == 0 || sink_.sample.has(home)) return false;
    auto const part = static_cast<uint32_t>(home >> buffers.part_bits);
    // The first test keeps the length from wrapping, however long an item is.
    if (!full) {
      uint32_t const at = fetch_add<Scope::team>(lengths_ + part, 1);
      full = at >= buffers.room;
      if (!full) assign(buffers.buffer(part, team_)[at], {record});
    }
    return !full;
  }

  template <class Team, class Exec>
  KOKKOS_FUNCTION void unstage(Team const& team, Warp<Exec> const& warp,
                               OutputCounters& counters) const {
    PartBuffers<Bucket> const& buffers = sink_.buffers;
    if (buffers.room == 0) return;
    int64_t updates = 0;
    BELLOWS_IMPL_NO_UNROLL
    for (int part = team.team_rank(); part < buffers.parts; part += team.team_size()) {
      int64_t const length = min(lengths_[part], buffers.room);
      buffers.lengths[buffers.number(part, team_)] = static_cast<uint32_t>(length);
      updates += length;
    }
    updates = warp.sum(updates);
    if (warp.leads()) fetch_add(&counters.emitted, updates);
  }

 private:
  PartitionSink<Bucket> sink_;
  uint32_t* lengths_ = nullptr;
  uint32_t team_ = 0;
};

// A team empties one buffer, unless it finds the map beyond its capacity. The spare buckets hold
// what all resident teams have yet to count. So every buffer is empty if the map ends within its
// capacity. The overflow's Absorb would not do: it needs room for all its records, as if no two
// shared a key.
template <class Exec, class Bucket>
struct AbsorbBuffers {
  PartBuffers<Bucket> buffers;
  Table<Bucket> table;
  uint64_t seed;
  int64_t* size;
  int64_t capacity;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    uint32_t const part = team.league_rank() / buffers.teams;
    uint32_t const owner = team.league_rank() % buffers.teams;
    uint32_t length = 0;
    if (team.team_rank() == 0 && load_relaxed(size) <= capacity) {
      length = buffers.lengths[team.league_rank()];
      buffers.lengths[team.league_rank()] = 0;
    }
    team.team_broadcast(length, 0);
    auto const* const entries = buffers.buffer(part, owner);
    int keys = 0;
    for (uint32_t k = team.team_rank(); k < length; k += team.team_size()) {
      auto const entry = entries[k];
      InsertResult const result = table.upsert({entry.record.key, seed}, entry.record.get());
      if (result == InsertResult::full) {
        abort_kernel("Bellows::AccumulateMap: more teams ran at once than Kokkos says there are");
      }
      keys += result == InsertResult::inserted;
    }
    Warp<Exec> const warp(team);
    keys = warp.sum(keys);
    if (warp.leads() && keys > 0) fetch_add(size, keys);
  }
};

// The host's end, for one call.
template <class Exec, class Bucket, class Space>
class MapPartition {
  using Entry = typename PartBuffers<Bucket>::Entry;
  // The larger the teams, the fewer buffers are under way at once, and so the fewer parts.
  static constexpr int team_size = OutputTuning<Exec>::largest_team;
  using AbsorbingTeams = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_size>, LightWeight>;

 public:
  MapPartition(Exec const& exec, MapState<Bucket, Space>& state) : exec_(exec), state_(state) {}

  PartitionSink<Bucket> const& sink() const { return sink_; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    // A CPU's prefetches hide its misses without a split.
    int64_t const part_bytes = int64_t{1} << (bit_width(card_of(exec_).cache_bytes) - 1);
    int64_t const usual = is_gpu<Exec> ? least_parts * part_bytes : absurd_size;
    int64_t const least = overrides().split_bytes.value_or(usual) / bytes_of<Bucket>;
    buckets_ = state_.table().size;
    if (buckets_ < least || buckets_ > saturating_product(least, split_range)) return;
    int64_t const first_updates = max(least / split_sample_part, 1);
    sink_.sample.mask = (1U << bit_width(max(first_updates / split_sample_updates - 1, 3))) - 1;
    sink_.sample.enough = ceil_div(first_updates, sink_.sample.scale());
    part_bits_ = bit_width(ceil_div(least, least_parts) - 1);
    teams_ = config.teams;
    sink_.lengths = stage.add<uint32_t>(parts());
  }

  // The new keys in the buffers, if the table has to grow before it absorbs them, or else 0. The
  // first parts get all their keys before the last get any, so the size would tell too late.
  int64_t crowding_keys(OutputCounters const& report) const {
    int64_t const of_round = report.sampled_keys * sink_.sample.scale();
    int64_t const keys =
        clamp(report.size_before + of_round - report.size_after, 0, report.emitted);
    int64_t const most = max(state_.capacity, state_.table().size * crowded_percent / 100);
    return report.size_after + keys > most ? keys : 0;
  }

  // Empties the buffers into the table, and returns the counters after that. The keys are only
  // estimated beforehand, so the table may have to grow on the way.
  Counters absorb() {
    while (true) {
      Kokkos::parallel_for(
          state_.label + "::absorb parts",
          AbsorbingTeams(exec_, static_cast<int>(sink_.buffers.count()), team_size),
          AbsorbBuffers<Exec, Bucket>{sink_.buffers, state_.table(), state_.seed,
                                      &state_.counters->size, state_.capacity});
      Counters const now = state_.read_counters(exec_);
      if (now.size <= state_.capacity) return now;
      state_.grow(exec_, roomy_demand(state_.capacity, now.size), now.size);
    }
  }

  // Once the buffers are empty.
  void plan_next_round(OutputCounters const& report, Progress const& progress) {
    if (sink_.sample.mask == 0 || !progress.more) return;
    if (state_.table().size != buckets_) {
      go_direct();  // The parts were those of the old table.
    } else if (sink_.buffers.room > 0) {
      if (report.emitted * split_least_fill < sink_.buffers.count() * sink_.buffers.room)
        go_direct();
    } else if (report.sampled_updates >= sink_.sample.enough) {
      if (!would_pay(report, progress) || !take_buffers()) go_direct();
    }
  }

 private:
  // The bucket beside the table has a home too.
  int parts() const { return static_cast<int>(buckets_ >> part_bits_) + 1; }

  bool would_pay(OutputCounters const& report, Progress const& progress) const {
    auto const updates = static_cast<double>(report.sampled_updates * sink_.sample.scale());
    return sink_.sample.favours_split(report) &&
           updates >= split_updates_per_bucket * static_cast<double>(buckets_) * progress.done;
  }

  // False if there is no memory for the buffers.
  bool take_buffers() {
    int64_t const count = parts() * teams_;
    int64_t const resident = min(resident_teams(exec_, team_size), count);
    int64_t const room =
        std::min({buckets_ / count, (buckets_ - state_.capacity) / resident, largest_size<int>});
    return room > 0 && try_resize(room, [&](int64_t each) {
             std::string const label = state_.label + "::parts";
             entries_ = {exec_, label, count * each};
             lengths_ = {exec_, label, zeroed, count};
             sink_.buffers = {entries_.data(),
                              lengths_.data(),
                              static_cast<uint32_t>(each),
                              static_cast<uint32_t>(teams_),
                              parts(),
                              part_bits_};
             sink_.sample.enough = 0;
           });
  }

  void go_direct() {
    sink_ = {};
    entries_ = {};
    lengths_ = {};
  }

  Exec const& exec_;
  MapState<Bucket, Space>& state_;
  PartitionSink<Bucket> sink_;
  int64_t buckets_ = 0;  // of the table as the call began
  int part_bits_ = 0;
  int64_t teams_ = 0;
  Temporary<Entry*, Space> entries_;
  Temporary<uint32_t*, Space> lengths_;
};

}  // namespace Bellows::Impl

#endif
