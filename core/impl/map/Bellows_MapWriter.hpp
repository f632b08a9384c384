// How a kernel of parallel_emit updates a map.
#ifndef BELLOWS_IMPL_MAP_WRITER_HPP
#define BELLOWS_IMPL_MAP_WRITER_HPP

#include <impl/emit/Bellows_Emitter.hpp>
#include <impl/map/Bellows_MapPartition.hpp>
#include <impl/map/Bellows_MapQueue.hpp>

namespace Bellows::Impl {

template <class Bucket>
struct MapSinkBase : ContainerSink {
  Table<Bucket> table;
  uint64_t seed = 0;
  int64_t capacity = 0;
  int most_uncounted = 1;

  // A thread counts its new keys in batches, so the map may exceed its capacity for a moment, which
  // its spare buckets allow. True if it does.
  KOKKOS_FUNCTION bool count_keys(int& uncounted) const {
    Peers const peers(&container->size);
    int const keys = peers.reduce(uncounted, Op::Sum{});
    uncounted = 0;
    return peers.from_first(peers.rank() == 0 &&
                            fetch_add(&container->size, keys) + keys > capacity);
  }
};

template <class Bucket>
class MapWriter;

template <class Bucket>
struct MapSink : MapSinkBase<Bucket> {
  using Writer = MapWriter<Bucket>;

  // It holds all that items within their bounds can send, so a record beyond it belongs to a call
  // that throws.
  MapRecord<Bucket>* overflow = nullptr;
  int64_t overflow_size = 0;
  StageLayout::Array<Bucket> team_table;
  int team_table_size = 0;
  StageLayout::Array<typename MapQueue<Bucket>::Update> queue;  // on a CPU
  PartitionSink<Bucket> partition;
};

// The first keys that a team meets combine in its own table until the kernel ends; hot keys are
// likely among them. Others go to the map, or wait in the partition of a large one. Once a thread
// sees the map beyond its capacity, it sends new keys to the overflow.
template <class Bucket>
class MapWriter : public WriterBase {
  using Key = typename Bucket::Key;
  using Value = typename Bucket::Value;
  using Record = MapRecord<Bucket>;

  struct TeamGate : OpenGate {
    uint32_t most_probes;

    KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const { return probes < most_probes; }
  };

 public:
  using Argument = std::conditional_t<std::is_same_v<Value, Nothing>, Emitter<MapWriter, Key>,
                                      Emitter<MapWriter, Key, Value>>;
  using Item = Held<Record>;
  static constexpr bool gives_credit = false;

  KOKKOS_FUNCTION explicit MapWriter(MapSink<Bucket> const& sink)
      : sink_(sink), partition_(sink.partition) {}

  KOKKOS_FUNCTION Argument argument(Item& item, Tally& tally, bool may_refuse) {
    return {*this, item, tally, may_refuse};
  }

  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& /*warp*/,
                             StageLayout::Unit* memory) {
    own_ = {sink_.team_table.in(memory), sink_.team_table_size, sink_.table.carries};
    if constexpr (!is_gpu<Exec>) queue_ = MapQueue<Bucket>(sink_.queue.in(memory));
    partition_.stage(team, memory);
    staged_ = true;
    for (int at = team.team_rank(); at <= own_.size; at += team.team_size()) {
      own_.buckets[at].reset();
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION bool put([[maybe_unused]] Item& item, int64_t position,
                                       bool may_refuse, Key const& key, Value const& value = {}) {
    if (!staged_ || position > 0) return upsert(key, value, may_refuse);
    BELLOWS_IMPL_ON_HOST((upsert_by_queue(key, value);))
    BELLOWS_IMPL_ON_DEVICE((item.set(Record::of(key, value));))
    return true;
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[N]) {
    // Hot keys mostly end here, so that a warp searches less often than once for each item.
    if constexpr (N > 1) {
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (!items[b].present) continue;
        Record const record = items[b].get();
        items[b].present = !own_.update_at_home({record.key, sink_.seed}, record.get());
        missed_ = missed_ && items[b].present;
      }
    }
    drain(warp, items, [&](Record const& record) { upsert(record.key, record.get(), false); });
  }

  template <class Exec>
  KOKKOS_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& warp) {
    if constexpr (!is_gpu<Exec>) queue_.drain(FromQueue{*this});
    team.team_barrier();
    partition_.unstage(team, warp, *sink_.counters);
    for (int at = team.team_rank(); at <= own_.size; at += team.team_size()) {
      if (!own_.buckets[at].occupied()) continue;
      Probe<Bucket> const probe(own_.key_at(at), sink_.seed);
      to_map(sink_.table.home(probe), probe, own_.buckets[at].get(), false);
    }
  }

  KOKKOS_FUNCTION void finish() {
    if (uncounted_ > 0 && sink_.count_keys(uncounted_)) full = true;
  }

  // The writer is its own gate to the map.
  KOKKOS_FUNCTION bool admits() const { return !closed_; }
  KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const {
    return probes % long_probe != 0 || load_relaxed(&sink_.container->size) <= sink_.capacity;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool upsert(Key const& key, Value const& value, bool may_refuse) {
    Probe<Bucket> const probe(key, sink_.seed);
    if (staged_ && to_team(probe, value)) return true;
    int64_t const home = sink_.table.home(probe);
    return (staged_ && partition_.put(home, Record::of(key, value), full)) ||
           to_map(home, probe, value, may_refuse);
  }

  struct FromQueue {
    MapWriter& writer;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(Record const& record, int64_t home) const {
      writer.to_map(home, {record.key, writer.sink_.seed}, record.get(), false);
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION void upsert_by_queue(Key const& key, Value const& value) {
    Probe<Bucket> const probe(key, sink_.seed);
    if (to_team(probe, value)) return;
    int64_t const home = sink_.table.home(probe);
    if (partition_.put(home, Record::of(key, value), full)) return;
    queue_.push(key, value, sink_.table.buckets, home, FromQueue{*this});
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_team(Probe<Bucket> const& probe, Value const& value) {
    BELLOWS_IMPL_ON_HOST((if (misses_ >= combining_misses) {
      if (++misses_ == combining_misses + combining_rest) misses_ = 0;
      return false;
    }))
    TeamGate gate{{}, host_combining_probes};
    BELLOWS_IMPL_ON_DEVICE((gate.most_probes = missed_ ? 1 : combining_probes;))
    bool const hit = own_.upsert(probe, value, gate) != InsertResult::full;
    misses_ = hit ? 0 : misses_ + 1;
    missed_ = !hit;
    return hit;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_map(int64_t home, Probe<Bucket> const& probe,
                                          Value const& value, bool may_refuse) {
    KeySample const& sample = sink_.partition.sample;
    bool const sampled = staged_ && sample.has(home);
    InsertResult const result = sink_.table.upsert_from(home, probe, value, *this);
    if (result != InsertResult::full) {
      uncounted_ += result == InsertResult::inserted;
      if (sampled) sample.count(*sink_.counters, result == InsertResult::inserted);
      if (uncounted_ < sink_.most_uncounted) return true;
      if (sink_.count_keys(uncounted_)) full = closed_ = true;
      // Each thread looks at the sample here, since the end of its tile may be far off.
      if (sample.favours_split(*sink_.counters)) full = true;
      return true;
    }
    full = closed_ = true;
    if (may_refuse) return false;
    int64_t const at = take_number(&sink_.counters->taken);
    if (at < sink_.overflow_size) sink_.overflow[at] = Record::of(probe.key(), value);
    return true;
  }

  MapSink<Bucket> const& sink_;
  Table<Bucket, Scope::team> own_;
  MapQueue<Bucket> queue_;
  PartitionWriter<Bucket> partition_;
  int uncounted_ = 0;
  int misses_ = 0;  // updates since the team's table took one or had its rest
  bool missed_ = false;
  bool staged_ = false;
  bool closed_ = false;  // to new keys. The partition makes a writer full without that.
};

}  // namespace Bellows::Impl

#endif
