// How a kernel of parallel_emit updates a map.
#ifndef BELLOWS_IMPL_MAP_WRITER_HPP
#define BELLOWS_IMPL_MAP_WRITER_HPP

#include <impl/emit/Bellows_Emitter.hpp>
#include <impl/map/Bellows_KeyCounter.hpp>
#include <impl/map/Bellows_MapLog.hpp>
#include <impl/map/Bellows_MapQueue.hpp>

namespace Bellows::Impl {

template <class Bucket>
struct MapSinkBase : ContainerSink {
  Table<Bucket> table;
  uint64_t seed = 0;
  int64_t capacity = 0;
  KeyCount count;
  bool waits = true;  // The host waits for each round. Otherwise there is no overflow.

  // Other teams may already have added a few keys, which only affects the estimate of the growth.
  template <class Team>
  KOKKOS_FUNCTION void note_first_size(Team const& team) const {
    if (waits && team.league_rank() == 0 && team.team_rank() == 0) {
      store_relaxed(&counters->size_before, load_relaxed(&container->size));
    }
  }
};

// The bucket of a team's table. It keeps a sum in a wider type, so that a hot key's many small
// terms reach the map as one.
template <class Bucket>
struct TeamBucketOf {
  using type = Bucket;
};
template <template <class...> class Kind, class Key, class Value, class Traits>
struct TeamBucketOf<Kind<Key, Value, Op::Sum, Traits>> {
  using type = MapBucket<Key, WideSum<Value>, Op::Sum, Traits>;
};
template <class Bucket>
using TeamBucket = typename TeamBucketOf<Bucket>::type;

template <class Bucket>
inline constexpr bool widens = !std::is_same_v<TeamBucket<Bucket>, Bucket>;

// Whether adding the term to the sum would keep only the term's first few binary digits. Adding a
// fraction of the term then changes nothing.
template <class T>
KOKKOS_INLINE_FUNCTION bool dwarfs(T const& sum, T const& term) {
  using Wide = WideSum<T>;
  Wide const nudged = static_cast<Wide>(sum) + static_cast<Wide>(term) * heavy_fraction;
  return static_cast<Wide>(static_cast<T>(nudged)) == static_cast<Wide>(sum) &&
         static_cast<Wide>(term) != Wide{};
}

template <class Bucket>
class MapWriter;

template <class Bucket>
struct MapSink : MapSinkBase<Bucket> {
  using Writer = MapWriter<Bucket>;

  OverflowRef<MapRecord<Bucket>> overflow{};
  StageLayout::Array<TeamBucket<Bucket>> team_table;
  int team_table_size = 0;
  StageLayout::Array<typename MapQueue<Bucket>::Update> queue;  // on a CPU
  MapLog<Bucket> log;
  StageLayout::Array<uint32_t> log_words;

  void lay_out(StageLayout& stage, int table_size) {
    team_table_size = table_size;
    team_table = stage.add<TeamBucket<Bucket>>(Writer::team_buckets(table_size));
    this->count.words = stage.add<KeyCount::Words>(1);
    log_words = stage.add<uint32_t>(LogWriter<Bucket>::words);
  }
};

// The first keys that a team meets combine in its own table until the kernel ends; hot keys are
// likely among them. Others go to the map, or to a log if the call splits them. Once a thread
// sees the map beyond its capacity, it sends new keys to the overflow.
//
// A key whose narrow sum has grown so large that a term would lose most of its digits is *heavy*.
// It gets into a second table of the team's, however late it comes.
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
  using Argument = std::conditional_t<std::is_same_v<Value, Nothing>, Emitter<void, MapWriter, Key>,
                                      Emitter<void, MapWriter, Key, Value>>;
  using Item = Held<Record>;

  KOKKOS_FUNCTION explicit MapWriter(MapSink<Bucket> const& sink)
      : sink_(sink), counter_(sink.count) {}

  KOKKOS_FUNCTION Argument argument(Item& item, int64_t& count, Visit const& visit) {
    return {*this, item, count, staged_ && visit.holds, visit.rerun};
  }

  template <class Exec>
  KOKKOS_FUNCTION void start(Teammate<Exec> const& me) {
    sink_.note_first_size(me.team);
    counter_.start(me);
  }

  template <class Exec>
  KOKKOS_FUNCTION void start(Lane<Exec> const& me) {
    sink_.note_first_size(me.team);
    counter_.start(me);
    own_ = {sink_.team_table.in(me.stage), sink_.team_table_size, sink_.container};
    if constexpr (!is_gpu<Exec>) queue_ = MapQueue<Bucket>(sink_.queue.in(me.stage));
    log_ = {sink_.log, me.team, sink_.log_words.in(me.stage)};
    staged_ = true;
    for (int at = me.team.team_rank(); at < team_buckets(own_.size); at += me.team.team_size()) {
      own_.buckets[at].reset();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(Item& item, bool holds, Key const& key,
                                       Value const& value = {}) {
    if (holds && !item.present) return item.set(Record::of(key, value));
    BELLOWS_IMPL_ON_HOST((if (staged_) return upsert_by_queue(key, value);))
    if (!upsert(key, value)) to_overflow(Record::of(key, value));
  }

  using WriterBase::end_step;
  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Lane<Exec> const& me, Step& step, Item (&items)[N]) {
    if (step.is_batch) upsert_batch(me.warp, items);
    spent = log_.is_spent();
  }

  // Takes updates from a log. Their keys likely all fit the team's table. A table of one bucket
  // means that they would not, and are to go straight to the map.
  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void absorb(Warp<Exec> const& warp, Item (&items)[N]) {
    if (own_.size > 1) {
      own_.upsert_near_home(items, sink_.seed, true);
    } else if constexpr (!widens<Bucket>) {
      count_new_keys(sink_.table.upsert_near_home(items, sink_.seed, admits()));
    }
    send(warp, items, [&](Record const& record) {
      Probe<Bucket> const probe(record.key, sink_.seed);
      Value const& value = record.get();
      return (own_.size > 1 && own_.upsert({record.key, sink_.seed}, static_cast<Wide>(value),
                                           TeamGate{{}, part_probes}) != InsertResult::full) ||
             to_heavy(probe, value) || to_map(sink_.table.home(probe), probe, value);
    });
  }

  template <class Exec>
  KOKKOS_FUNCTION void finish(Lane<Exec> const& me) {
    if constexpr (!is_gpu<Exec>) queue_.drain(FromQueue{*this});
    me.team.team_barrier();
    empty(me.team, own_);
    if constexpr (widens<Bucket>) empty(me.team, heavy());
    log_.finish(me, *sink_.counters);
    if (counter_.finish(me)) full = true;
  }

  template <class Exec>
  KOKKOS_FUNCTION void finish(Teammate<Exec> const& me) {
    if (counter_.finish(me)) full = true;
  }

  // The number of buckets in both tables of a team, if the first has this size.
  KOKKOS_FUNCTION static constexpr int team_buckets(int size) {
    return size + 1 + (widens<Bucket> ? heavy_keys + 1 : 0);
  }

  // These two make the writer the gate of Table::upsert.
  KOKKOS_FUNCTION bool admits() const { return !full; }
  KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const {
    return probes % long_probe != 0 || load_relaxed(&sink_.container->size) <= sink_.capacity;
  }

 private:
  using TeamTable = Table<TeamBucket<Bucket>, Scope::team>;
  using Wide = typename TeamBucket<Bucket>::Value;

  KOKKOS_FUNCTION TeamTable heavy() const {
    return {own_.buckets + own_.size + 1, heavy_keys, own_.counters};
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void upsert_batch(Warp<Exec> const& warp, Item (&items)[N]) {
    // Hot keys mostly end here, so that a warp searches less often than once for each item.
    if constexpr (N > 1) {
      uint32_t crowded_out = 0;
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (!items[b].present) continue;
        Record const record = items[b].get();
        Found const found =
            own_.update_at_home({record.key, sink_.seed}, static_cast<Wide>(record.get()));
        items[b].present = found != Found::match;
        missed_ = missed_ && items[b].present;
        crowded_out |= uint32_t{found == Found::other} << b;
      }
      // A team that logs has a crowded table, so a key whose home is taken is not searched for.
      if (log_.has_room() && log_.is_in_use()) {
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < N; ++b) {
          if ((crowded_out >> b & 1) == 0) continue;
          Record const record = items[b].get();
          items[b].present = !log_.append(sink_.table.home({record.key, sink_.seed}), record);
        }
      }
    }
    send(warp, items, [&](Record const& record) { return upsert(record.key, record.get()); });
  }

  // Offers the items to `take`, and sends those that it refuses to the overflow. A wait for that
  // within the first loop would take so many registers that fewer teams could run.
  template <class Exec, int N, class Take>
  KOKKOS_FORCEINLINE_FUNCTION void send(Warp<Exec> const& warp, Item (&items)[N],
                                        Take const& take) {
    uint32_t const refused = drain(warp, items, holders(items), take);
    drain(warp, items, refused, [&](Record const& record) { return to_overflow(record); });
  }

  // A team that has logged nothing does not start now, which may spare the call a whole split.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void empty(Team const& team, TeamTable const& table) {
    bool const logs = log_.is_in_use();
    for (int at = team.team_rank(); at <= table.size; at += team.team_size()) {
      if (!table.buckets[at].occupied()) continue;
      Probe<Bucket> const probe(table.key_at(at), sink_.seed);
      auto const value = static_cast<Value>(table.buckets[at].get());
      int64_t const home = sink_.table.home(probe);
      if (logs && log_.append(home, Record::of(probe.key(), value))) continue;
      to_map_or_overflow(home, probe, value);
    }
  }

  // False if the update has to wait in the overflow.
  KOKKOS_FORCEINLINE_FUNCTION bool upsert(Key const& key, Value const& value) {
    Probe<Bucket> const probe(key, sink_.seed);
    if (staged_ && to_team({key, sink_.seed}, value)) return true;
    int64_t const home = sink_.table.home(probe);
    if (log_.append(home, Record::of(probe.key(), value))) return true;
    return (staged_ && to_heavy(probe, value)) || to_map(home, probe, value);
  }

  struct FromQueue {
    MapWriter& writer;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(Record const& record, int64_t home) const {
      Probe<Bucket> const probe(record.key, writer.sink_.seed);
      if (!writer.to_heavy(probe, record.get()))
        writer.to_map_or_overflow(home, probe, record.get());
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION void upsert_by_queue(Key const& key, Value const& value) {
    if (to_team({key, sink_.seed}, value)) return;
    int64_t const home = sink_.table.home({key, sink_.seed});
    queue_.push(key, value, sink_.table.buckets, home, FromQueue{*this});
  }

  // A glance at the sum decides. It may be out of date, which does no harm.
  KOKKOS_FORCEINLINE_FUNCTION bool to_heavy([[maybe_unused]] Probe<Bucket> const& probe,
                                            [[maybe_unused]] Value const& value) {
    if constexpr (widens<Bucket>) {
      Bucket const* const bucket = sink_.table.find(probe);
      if (bucket == nullptr || !dwarfs(bucket->get(), value)) return false;
      return heavy().upsert({probe.key(), sink_.seed}, static_cast<Wide>(value),
                            TeamGate{{}, combining_probes}) != InsertResult::full;
    } else {
      return false;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_team(Probe<TeamBucket<Bucket>> const& probe,
                                           Value const& value) {
    BELLOWS_IMPL_ON_HOST((if (misses_ >= combining_misses) {
      if (++misses_ == combining_misses + combining_rest) misses_ = 0;
      return false;
    }))
    TeamGate gate{{}, host_combining_probes};
    BELLOWS_IMPL_ON_DEVICE((gate.most_probes = missed_ ? 1 : combining_probes;))
    bool const hit = own_.upsert(probe, static_cast<Wide>(value), gate) != InsertResult::full;
    misses_ = hit ? 0 : misses_ + 1;
    missed_ = !hit;
    return hit;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_map(int64_t home, Probe<Bucket> const& probe,
                                          Value const& value) {
    InsertResult const result = sink_.table.upsert_from(home, probe, value, *this);
    if (result == InsertResult::full) {
      full = true;
      return false;
    }
    count_new_keys(result == InsertResult::inserted);
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void count_new_keys(int keys) {
    if (keys > 0 && counter_.add(keys)) full = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_overflow(Record const& record) {
    if (!sink_.waits) return false;
    int64_t const at = sink_.overflow.take_together(1);
    if (!sink_.overflow.reach(at + 1, full)) return false;
    assign(*sink_.overflow.at(at), record);
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void to_map_or_overflow(int64_t home, Probe<Bucket> const& probe,
                                                      Value const& value) {
    if (!to_map(home, probe, value)) to_overflow(Record::of(probe.key(), value));
  }

  FromKernel<MapSink<Bucket>> sink_;
  KeyCounter counter_;
  TeamTable own_;
  MapQueue<Bucket> queue_;
  LogWriter<Bucket> log_;
  int misses_ = 0;  // updates since the team's table took one or had its rest
  bool missed_ = false;
  bool staged_ = false;
};

}  // namespace Bellows::Impl

#endif
