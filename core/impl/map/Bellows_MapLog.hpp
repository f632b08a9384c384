// A log of a map's updates, divided by the keys' hashes into *parts*.
#ifndef BELLOWS_IMPL_MAP_LOG_HPP
#define BELLOWS_IMPL_MAP_LOG_HPP

#include <impl/map/Bellows_MapState.hpp>

namespace Bellows::Impl {

// A record that moves in the widest loads and stores that its size allows.
template <class Bucket, class Record = MapRecord<Bucket>>
struct alignas(max(alignof(Record), min(sizeof(Record) & -sizeof(Record), 16))) LogEntry {
  Record record;
};

// Each team of a round has a *buffer* for each part, so its counters are on its stage. A part has a
// range of the table, in the table's order. But if the log has a *sample*, that is part 0. Its
// few keys are spread over the whole table, and are absorbed first, to estimate the new keys.
//
// A log without room only counts the updates, which go to the map.
template <class Bucket>
struct MapLog {
  LogEntry<Bucket>* entries = nullptr;
  uint32_t* lengths = nullptr;  // of the buffers; they start each round at zero
  uint32_t teams = 0;
  uint32_t parts = 0;             // 0 if there is no log
  uint32_t samples = 0;           // 0 or 1
  uint32_t room = 0;              // of a buffer
  uint32_t limit = 0;             // A team leaves the round once a buffer is so long.
  uint32_t parts_per_bucket = 0;  // in units of 2^-32

  // For the first bucket that a key tries.
  KOKKOS_FUNCTION uint32_t part_of(uint32_t home) const {
    if (samples > 0 && home % keys_per_sample == 0) return 0;
    return samples + static_cast<uint32_t>(uint64_t{home} * parts_per_bucket >> 32);
  }

  // A team's buffers follow each other, so that its stores stay within a few pages.
  KOKKOS_FUNCTION uint32_t buffer(uint32_t team, uint32_t part) const {
    return team * parts + part;
  }
  KOKKOS_FUNCTION LogEntry<Bucket>* entries_of(uint32_t buffer) const {
    return entries + uint64_t{buffer} * room;
  }
};

// A thread's end of the log. Its team's words are a flag for `is_spent`, and the buffers' lengths.
template <class Bucket>
class LogWriter {
 public:
  static constexpr int words = 1 + most_parts;
  static constexpr uint32_t most_room = 1U << 30;

  LogWriter() = default;

  // A barrier follows this.
  template <class Team>
  KOKKOS_FUNCTION LogWriter(MapLog<Bucket> const& log, Team const& team, uint32_t* team_words)
      : log_(log), lengths_(team_words + 1), team_(team.league_rank()) {
    if (!exists()) return;
    BELLOWS_IMPL_NO_UNROLL
    for (int k = team.team_rank(); k < words; k += team.team_size()) team_words[k] = 0;
  }

  // Whether updates have been missing the team's table, judged by the last part. A wrong answer
  // costs only time.
  KOKKOS_FUNCTION bool is_in_use() const {
    return exists() && load_relaxed<Scope::team>(lengths_ + log_.parts - 1) > 0;
  }
  KOKKOS_FUNCTION bool is_spent() const {
    return exists() && load_relaxed<Scope::team>(lengths_ - 1) != 0;
  }
  KOKKOS_FUNCTION bool has_room() const { return log_.room > 0; }

  // False if the buffer is full. Its length runs on, but is set back before it could wrap.
  KOKKOS_FORCEINLINE_FUNCTION bool append(int64_t home, MapRecord<Bucket> const& record) const {
    if (!exists()) return false;
    uint32_t const part = log_.part_of(static_cast<uint32_t>(home));
    uint32_t const at = fetch_add<Scope::team>(lengths_ + part, 1);
    if (at >= log_.limit) {
      exchange<Scope::team>(lengths_ - 1, 1U);
      if (at >= 2 * most_room) exchange<Scope::team>(lengths_ + part, most_room);
    }
    if (at < log_.room) assign(log_.entries_of(log_.buffer(team_, part))[at], {record});
    return at < log_.room;
  }

  // For the whole team.
  template <class Exec>
  KOKKOS_FUNCTION void finish(Lane<Exec> const& me, OutputCounters& counters) const {
    if (!exists()) return;
    me.team.team_barrier();
    if (me.warp.in_team != 0) return;
    int64_t updates = 0;
    BELLOWS_IMPL_NO_UNROLL
    for (uint32_t part = me.warp.lane; part < log_.parts; part += me.warp.lanes) {
      uint32_t length = lengths_[part];
      if (has_room()) log_.lengths[log_.buffer(team_, part)] = length = min(length, log_.room);
      updates += length;
    }
    updates = me.warp.sum(updates);
    if (me.warp.leads()) fetch_add(&counters.emitted, updates);
  }

 private:
  KOKKOS_FUNCTION bool exists() const { return Target::lanes > 1 && log_.parts > 0; }

  MapLog<Bucket> log_;
  uint32_t* lengths_ = nullptr;
  uint32_t team_ = 0;
};

}  // namespace Bellows::Impl

#endif
