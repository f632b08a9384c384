// How a kernel of parallel_emit updates a map.
#ifndef BELLOWS_IMPL_MAP_WRITER_HPP
#define BELLOWS_IMPL_MAP_WRITER_HPP

#include <Bellows_Scratch.hpp>
#include <impl/emit/Bellows_Fill.hpp>
#include <impl/map/Bellows_MapTable.hpp>

namespace Bellows::Impl {

template <class Slot>
struct MapRecord : Payload<typename Slot::Value> {
  typename Slot::Key key;

  KOKKOS_FUNCTION static MapRecord of(typename Slot::Key const& key,
                                      typename Slot::Value const& value) {
    Uninitialized<MapRecord> record;
    record.value.key = key;
    record.value.set(value);
    return record.value;
  }
};

template <class Slot>
class MapWriter;

template <class Slot>
struct MapSink {
  using Writer = MapWriter<Slot>;

  Table<Slot> table;
  uint64_t seed;
  int64_t capacity;
  int64_t* size;
  int most_uncounted;
  Overflow<MapRecord<Slot>> overflow;
  TeamSlot<Slot*> team_table;
  int team_table_size;

  // Keys that are not counted yet make the free room unknown.
  KOKKOS_FUNCTION static int64_t room() { return 0; }
};

// The first keys that a team meets combine in its own table until the kernel ends; hot keys are
// likely among them. Others go to the map. A thread counts its new keys in batches, so the map may
// exceed its capacity for a moment, which its spare slots allow. Once a thread sees that, it sends
// new keys to the overflow.
template <class Slot>
class MapWriter {
  using Key = typename Slot::Key;
  using Value = typename Slot::Value;

  struct TeamGate : OpenGate {
    KOKKOS_FUNCTION static bool keep_probing(int probes) { return probes < combining_probes; }
  };

 public:
  using Emit = std::conditional_t<std::is_same_v<Value, Nothing>, Emitter<MapWriter, Key>,
                                  Emitter<MapWriter, Key, Value>>;
  using Item = Held<MapRecord<Slot>>;
  static constexpr bool gives_credit = false;

  KOKKOS_FUNCTION explicit MapWriter(MapSink<Slot> const& sink) : sink_(sink) {}

  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& /*warp*/,
                             Scratch<Exec>& scratch) {
    own_ = {scratch[sink_.team_table].data(), sink_.team_table_size};
    staged_ = true;
    for (int at = team.team_rank(); at <= own_.size; at += team.team_size()) own_.slots[at].reset();
    team.team_barrier();
  }

  KOKKOS_FUNCTION Item open(int64_t /*item*/, int64_t /*skipped*/) const { return {}; }
  KOKKOS_FUNCTION void close(Item& /*item*/, int64_t /*emitted*/) const {}

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       Key const& key, Value const& value = {}) {
    if (!staged_ || position > 0) return upsert(key, value, may_refuse);
    item = Item::of(MapRecord<Slot>::of(key, value));
    return true;
  }

  // The items shift through one place, so that they stay in registers with one copy of the code.
  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, Item (&items)[N]) {
    BELLOWS_IMPL_NO_UNROLL
    for (int left = N; left > 0; --left) {
      if (items[0].present) upsert(items[0].get().key, items[0].get().get(), false);
      warp.sync();
      BELLOWS_IMPL_UNROLL
      for (int b = 1; b < N; ++b) items[b - 1] = items[b];
    }
  }

  template <class Exec>
  KOKKOS_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& /*warp*/) {
    team.team_barrier();
    for (int at = team.team_rank(); at <= own_.size; at += team.team_size()) {
      if (!own_.slots[at].occupied()) continue;
      Key const key = own_.key_at(at);
      to_map(Probe<Slot>(key, sink_.seed), key, own_.slots[at].get(), false);
    }
  }

  KOKKOS_FUNCTION void finish() {
    if (uncounted_ > 0) count_keys();
  }

  // The writer is its own gate to the map.
  KOKKOS_FUNCTION Verdict enter() const { return full ? Verdict::denied : Verdict::granted; }
  KOKKOS_FUNCTION void leave(bool inserted) { uncounted_ += inserted; }
  KOKKOS_FUNCTION bool keep_probing(int64_t probes) const {
    return probes % long_probe != 0 || load_relaxed(sink_.size) <= sink_.capacity;
  }

  bool full = false;

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool upsert(Key const& key, Value const& value, bool may_refuse) {
    Probe<Slot> const probe(key, sink_.seed);
    return (staged_ && to_team(probe, value)) || to_map(probe, key, value, may_refuse);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_team(Probe<Slot> const& probe, Value const& value) {
    BELLOWS_IMPL_ON_HOST((if (misses_ >= combining_misses) {
      if (++misses_ == combining_misses + combining_rest) misses_ = 0;
      return false;
    }))
    TeamGate gate;
    bool const hit = own_.upsert(probe, value, gate);
    misses_ = hit ? 0 : misses_ + 1;
    return hit;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool to_map(Probe<Slot> const& probe, Key const& key,
                                          Value const& value, bool may_refuse) {
    if (sink_.table.upsert(probe, value, *this)) {
      if (uncounted_ >= sink_.most_uncounted) count_keys();
      return true;
    }
    full = true;
    if (may_refuse) return false;
    sink_.overflow.push(MapRecord<Slot>::of(key, value));
    return true;
  }

  KOKKOS_FUNCTION void count_keys() {
    Peers const peers(sink_.size);
    int const keys = peers.reduce(uncounted_, Op::Sum{});
    bool const over = peers.rank() == 0 && fetch_add(sink_.size, keys) + keys > sink_.capacity;
    if (peers.from_first(over)) full = true;
    uncounted_ = 0;
  }

  MapSink<Slot> const& sink_;
  Table<Slot, Scope::team> own_;
  int uncounted_ = 0;
  int misses_ = 0;  // updates since the team's table took one or had its rest
  bool staged_ = false;
};

}  // namespace Bellows::Impl

#endif
