// When a GPU splits a map's updates by hash, and the host's side of doing so.
//
// An update that misses its team's table makes two random requests to the L2 cache, or to memory.
// It is cheaper to log it, and to absorb the log part by part, in two cases:
//   - The map is *small*: a team's table holds the keys of a part, which then reach the map once.
//   - The map is *large*: its table is far beyond the cache, which holds the range of one part.
//     That pays only if the updates would miss the cache, as those of new keys are sure to. So a
//     short first round counts its updates, and the call splits if most bring a new key.
#ifndef BELLOWS_IMPL_MAP_SPLIT_HPP
#define BELLOWS_IMPL_MAP_SPLIT_HPP

#include <Bellows_Parallel.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/map/Bellows_AbsorbParts.hpp>

#include <cmath>

namespace Bellows::Impl {

// For one call.
template <class Exec, class Bucket, class Space>
class MapSplit {
  using Entry = LogEntry<Bucket>;
  using Absorb = AbsorbParts<Exec, Bucket>;
  static constexpr int threads = Absorb::threads;

 public:
  MapSplit(Exec const& exec, MapState<Bucket, Space>& state) : exec_(exec), state_(state) {}

  // A team of the rounds has a table of `team_buckets`. Returns how many updates may go to the
  // overflow while a log is absorbed.
  int64_t prepare(LaunchConfig const& config, int64_t team_buckets) {
    if (config.has_room || config.items >= absurd_size) return 0;
    if (config.items < overrides().split_items.value_or(least_split_items)) return 0;
    config_ = config;
    items_left_ = config.items;
    team_buckets_ = team_buckets;
    keys_ = first_capacity_ = last_capacity_ = state_.capacity;
    teams_ = min(config.teams, ceil_div(resident_teams(exec_, threads), 2));
    int64_t const bytes = card_of(exec_).slot_bytes(Tuning<Exec>::least_teams, threads) -
                          LogWriter<Bucket>::words * bytes_of<uint32_t> - KiB;
    int64_t const usual = min(bytes, part_table_bytes) / bytes_of<TeamBucket<Bucket>> -
                          MapWriter<Bucket>::team_buckets(0);
    part_buckets_ = static_cast<int>(max(overrides().stage_values.value_or(usual), 1));
    return teams_ * (MapWriter<Bucket>::team_buckets(part_buckets_) + threads * Absorb::batch);
  }

  // For the next round.
  MapLog<Bucket> const& next_log() {
    if (items_left_ == 0 || state_.table().size > largest<int>) return log_;
    bool const has_just_grown = state_.capacity != std::exchange(last_capacity_, state_.capacity);
    if (has_just_grown) keys_ = state_.capacity / 2;
    // A map that grows needs the memory for its old table and its overflow. A log as large as the
    // table would be too short to pay.
    bool const has_grown = state_.capacity != first_capacity_;
    int64_t const budget = overflow_budget<Exec>() * (has_grown ? growing_log_percent : 100) / 100;
    int64_t const table_bytes = state_.table().size * bytes_of<Bucket>;
    int64_t const parts =
        ceil_div(table_bytes, card_of(exec_).cache_bytes * part_cache_percent / 100);

    if (is_small(min(items_left_, budget / bytes_of<Entry>))) {
      // Parts that are absorbed at once fill the table evenly, and so need no sample.
      take_buffers(parts_on_chip(keys_), has_just_grown || parts_on_chip(keys_) > teams_, budget);
    } else if (has_grown || parts < least_large_parts || parts >= most_parts ||
               items_left_ < state_.table().size / most_buckets_per_update) {
      return log_;
    } else if (!misses_cache_) {  // This round counts its updates and its new keys.
      keys_ = state_.read_counters(exec_).size;
      log_.parts = 1;
      log_.limit = static_cast<uint32_t>(team_buckets_);
    } else if (*misses_cache_) {
      take_buffers(parts, true, max(budget, table_bytes * log_tables));
    }
    return log_;
  }

  // True if the round has left updates in the log.
  bool take_in(OutputCounters const& report, Progress const& progress) {
    if (items_left_ == 0) return false;
    items_left_ = static_cast<int64_t>((1 - progress.done) * static_cast<double>(config_.items));
    if (progress.stopped && log_.room > 0) {
      int64_t const at_limit = int64_t{log_.teams} * log_.parts * log_.limit;
      if (report.emitted * split_least_fill < at_limit) items_left_ = 0;
    } else if (progress.stopped && log_.parts > 0) {
      int64_t const new_keys = report.size_after - keys_;
      misses_cache_ = 100 * new_keys >= split_new_percent * report.emitted;
      keys_ = report.size_after;
    }
    return log_.room > 0 && report.emitted > 0;
  }

  MapLog<Bucket> const& log() const { return log_; }

  // After each round, so that a growth can have the log's memory.
  void drop_log() {
    log_ = {};
    entries_ = {};
    lengths_ = {};
  }

  // Takes note of the sample of a log of `updates`. The map had `before` keys, and has `size` now.
  // Returns the new keys of the other parts if the map has to grow for them first, or else 0.
  // Otherwise the first parts would fill their ranges long before the size told that the map is
  // full.
  int64_t crowding_keys(int64_t updates, int64_t before, int64_t size) {
    auto const of_others = [&](int64_t keys) { return min(keys * (keys_per_sample - 1), updates); };
    int64_t const sampled = size - before;
    keys_ = size + of_others(sampled);
    // A map that has room must not grow by the chance of a small sample.
    auto const doubt = static_cast<int64_t>(sample_deviations * std::sqrt(sampled));
    int64_t const most = max(state_.capacity, state_.table().size * crowded_percent / 100);
    return size + of_others(sampled - doubt) > most ? of_others(sampled) : 0;
  }

  // Absorbs the parts [first, last). Each launch gets make_sink(counters), and its report goes to
  // make_room.
  template <class MakeSink, class MakeRoom>
  void absorb(uint32_t first, uint32_t last, MakeSink const& make_sink, MakeRoom const& make_room) {
    using Policy = Kokkos::TeamPolicy<Exec, RegistersFor<2 * threads>, LightWeight>;
    std::string const label = state_.label + "::absorb parts";
    int64_t const parts = last - first;
    bool const combines = parts_on_chip(keys_) <= 2 * log_.parts;
    int64_t const shares = combines ? clamp(teams_ / parts, 1, log_.teams) : log_.teams;
    int64_t const tasks = parts * shares;
    Temporary<typename Absorb::Bookmark*, Space> const bookmarks(exec_, label, zeroed,
                                                                 tasks * threads / Absorb::lanes);
    auto const counters = take_counters<Space>(exec_, label, bytes_of<ControlBlock<1>> / 8);
    auto* const control = reinterpret_cast<ControlBlock<1>*>(counters.data());
    Temporary<ControlBlock<1>, PinnedSpace<Exec>> const report(exec_, label);
    do {
      StageLayout stage;
      MapSink<Bucket> sink = make_sink(control->outputs);
      sink.log = {};
      sink.lay_out(stage, combines ? part_buckets_ : 1);
      ScratchPlan plan;
      Absorb const kernel{sink,
                          log_,
                          first,
                          static_cast<uint32_t>(shares),
                          static_cast<uint32_t>(tasks),
                          bookmarks.data(),
                          control,
                          report.data(),
                          library_slot<StageLayout::Unit*>(plan, stage.units())};
      launch_teams(label, Policy(exec_, static_cast<int>(min(teams_, tasks)), threads), plan,
                   kernel);
      wait_for_result(exec_);
      keys_ = report.data()->outputs[0].size_after;
      make_room(report.data()->outputs[0]);
    } while (report.data()->round.stopped != 0);
  }

 private:
  int64_t parts_on_chip(int64_t keys) const {
    return ceil_div(100 * keys, part_load_percent * part_buckets_);
  }

  // For a log of so many updates.
  bool is_small(int64_t updates) const {
    return 100 * keys_ > team_load_percent * team_buckets_ &&
           parts_on_chip(keys_) <= min(small_parts_bytes / bytes_of<Entry>, most_parts - 1) &&
           updates >= least_updates_per_key * keys_;
  }

  // Leaves no log if there is too little memory.
  void take_buffers(int64_t parts, bool has_sample, int64_t bytes) {
    // After its limit, a team still logs one step's updates and its table's entries. Items may
    // bring several updates each, and teams may run unequal numbers of them.
    int64_t const late = ceil_div(team_buckets_ + config_.team_size * config_.batch, parts);
    int64_t const needed =
        ceil_div(2 * config_.items, config_.teams * parts) + least_log_room * late;
    int64_t const buffers = config_.teams * (parts + has_sample);
    int64_t const room = std::min(
        {bytes / bytes_of<Entry> / buffers, needed, int64_t{LogWriter<Bucket>::most_room}});
    if (room < least_log_room * late) return;
    try_resize(room, [&](int64_t each) {
      lengths_ = {exec_, state_.label + "::log", zeroed, buffers};
      entries_ = {exec_, state_.label + "::log", buffers * each};
      log_ = {entries_.data(),
              lengths_.data(),
              static_cast<uint32_t>(config_.teams),
              static_cast<uint32_t>(parts + has_sample),
              has_sample,
              static_cast<uint32_t>(each),
              static_cast<uint32_t>(each - late),
              static_cast<uint32_t>(((parts << 32) - 1) / (max(state_.table().size, parts) + 1))};
    });
  }

  Exec const& exec_;
  MapState<Bucket, Space>& state_;
  LaunchConfig config_;
  int64_t team_buckets_ = 0;
  int64_t teams_ = 0;       // that absorb a log
  int part_buckets_ = 0;    // of their tables
  int64_t items_left_ = 0;  // 0 if the call does not split
  int64_t keys_ = 0;        // the map's size, or a guess from its capacity
  int64_t first_capacity_ = 0;
  int64_t last_capacity_ = 0;
  std::optional<bool> misses_cache_;  // as the round that counted has found
  MapLog<Bucket> log_;
  Temporary<Entry*, Space> entries_;
  Temporary<uint32_t*, Space> lengths_;
};

}  // namespace Bellows::Impl

#endif
