// A map's storage, and how it grows.
#ifndef BELLOWS_IMPL_MAP_STATE_HPP
#define BELLOWS_IMPL_MAP_STATE_HPP

#include <impl/map/Bellows_MapWriter.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace Bellows::Impl {

inline uint64_t new_seed() {
  static std::atomic<uint64_t> maps{0};
  return mix(++maps);
}

// How many keys a call has added, once this share of its items has run.
struct KeysSoFar {
  double done;
  double keys;
};

// How many more it will add, if new keys get rarer in step with their number. So they do for draws
// from a fixed set. Skewed keys thin out sooner and last longer, so they get a low estimate.
inline double keys_to_come(KeysSoFar const& before, KeysSoFar const& now) {
  if (before.done <= 0 || now.done <= before.done || now.keys <= before.keys) return 0;
  double const recent_rate = (now.keys - before.keys) / (now.done - before.done);
  double const decay = std::max(2 * (before.keys / before.done - recent_rate) / now.keys, 1e-6);
  double const rate = std::max(recent_rate - decay * (now.keys - before.keys) / 2, 0.0);
  return -std::expm1(-decay * (1 - now.done)) * rate / decay;
}

// A goal beyond `reach` takes a further growth, which holds both tables at once. So the table
// before the last is kept as small as it can be.
inline double step_toward(double goal, double reach) {
  return goal <= reach ? goal : std::min(reach, map_growth_margin * goal / max_growth);
}

template <class Slot>
struct ResetSlots {
  Slot* slots;

  KOKKOS_FUNCTION void operator()(int64_t at) const { slots[at].reset(); }
};

template <class Exec, class Slot>
void reset_table(Exec const& exec, Table<Slot> const& table) {
  for_each_index(exec, "Bellows::AccumulateMap::clear", table.size + 1,
                 ResetSlots<Slot>{table.slots});
}

template <class Slot>
struct Rehash {
  Table<Slot> from;
  Table<Slot> to;
  uint64_t seed;

  KOKKOS_FUNCTION void operator()(int64_t at) const {
    if (!from.slots[at].occupied()) return;
    OpenGate gate;
    to.upsert(Probe<Slot>(from.key_at(at), seed), from.slots[at].get(), gate);
  }
};

// Upserts records into a table that has room for them all.
template <class Slot>
struct Absorb {
  struct Gate : OpenGate {
    bool inserted = false;
    KOKKOS_FUNCTION void leave(bool outcome) { inserted = outcome; }
  };

  MapRecord<Slot> const* records;
  Table<Slot> table;
  uint64_t seed;
  int64_t* size;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    Gate gate;
    table.upsert(Probe<Slot>(records[i].key, seed), records[i].get(), gate);
    if (gate.inserted) take_number(size);
  }
};

template <class Slot, class Space>
struct MapState : ContainerState<Space> {
  using memory_space = Space;
  static constexpr char const* kind = "AccumulateMap";

  template <class Exec>
  class Fill;

  template <class Exec>
  MapState(Exec const& exec, std::string const& name, int64_t keys)
      : ContainerState<Space>(exec, name) {
    reallocate(exec, checked_size(name, "the capacity", keys), 0, new_seed());
  }

  Table<Slot> table() const { return {slots.data(), length_of(slots) - 1}; }

  template <class Exec>
  int64_t size(Exec const& exec) const {
    return this->read_counter(exec, &Ledger::size);
  }

  template <class Exec>
  void reallocate(Exec const& exec, int64_t keys, int64_t size, uint64_t with_seed) {
    int64_t const count = max(saturating_product(keys, slots_per_key), 1);
    auto const moved = allocate<Kokkos::View<Slot*, Space>>(exec, this->label, count + 1);
    Table<Slot> const fresh{moved.data(), count};
    reset_table(exec, fresh);
    for_each_index(exec, "Bellows::AccumulateMap::rehash", size == 0 ? 0 : length_of(slots),
                   Rehash<Slot>{table(), fresh, with_seed});
    this->start_generation(exec, size);
    slots = moved;
    positions = {};
    capacity = keys;
    seed = with_seed;
  }

  Kokkos::View<Slot*, Space> slots;
  Kokkos::View<int64_t*, Space> positions;  // of each slot's key in the last extract
  int64_t capacity = 0;
  uint64_t seed = 0;
};

template <class Slot, class Space>
template <class Exec>
class MapState<Slot, Space>::Fill {
 public:
  using Record = MapRecord<Slot>;
  static constexpr int batch = sizeof(Record) <= 16 ? OutputTuning<Exec>::map_batch : 1;
  static constexpr int team_size = OutputTuning<Exec>::map_team_size;
  static constexpr int thread_percent = 100;

  Fill(Exec const& exec, MapState& state, Workforce const& workforce, ScratchPlan& plan)
      : exec_(exec), state_(state) {
    if (!workforce.staged) return;
    // A smaller team shares its multiprocessor with more others.
    int64_t const bytes = OutputTuning<Exec>::combining_bytes * workforce.team_size / team_size;
    int64_t const count = max(overrides().stage_values.value_or(bytes / bytes_of<Slot>), 1);
    sink_.team_table_size = static_cast<int>(count);
    sink_.team_table = plan.per_team<Slot*>(count + 1);
    staged_values_ = workforce.most_teams * (count + 1 + batch * workforce.team_size);
  }

  void cover(int64_t count) { overflow_.resize(exec_, state_.label, count + staged_values_); }

  int64_t size_limit() const { return largest<int64_t>; }

  MapSink<Slot> const& sink() {
    Ledger* const ledger = state_.ledger.view.data();
    sink_.table = state_.table();
    sink_.seed = state_.seed;
    sink_.capacity = state_.capacity;
    sink_.size = &ledger->size;
    // All threads together keep at most half a capacity from the count.
    sink_.most_uncounted = static_cast<int>(
        clamp(state_.capacity / (2 * int64_t{exec_.concurrency()}), 1, max_uncounted_keys));
    sink_.overflow = overflow_.ref(ledger);
    return sink_;
  }

  void grow(Ledger const& ledger, Outlook const& outlook) {
    double const done_before = std::exchange(done_, outlook.done);
    int64_t const waiting = overflow_.size(ledger);
    if (ledger.size <= state_.capacity && waiting == 0) return;
    abandon(ledger);
    int64_t const needed = ledger.size + waiting + outlook.more;
    auto const added = [&](int64_t keys) {
      return static_cast<double>(keys - outlook.initial_size);
    };
    double const to_come = keys_to_come({done_before, added(ledger.progress.initial_size)},
                                        {outlook.done, added(needed)});
    // Waiting values may share their keys, so only the size can bound the growth.
    double const predicted = step_toward(
        map_growth_margin * (static_cast<double>(needed) + to_come), max_growth * ledger.size);
    // The prediction may well fall short, so a map that has more to take at least doubles.
    int64_t const least =
        max(static_cast<int64_t>((outlook.more ? 2 : min_growth) * state_.capacity), needed);
    state_.positions = {};  // The new keys have outdated them.
    auto const resize = [&](int64_t keys) {
      state_.reallocate(exec_, keys, ledger.size, state_.seed);
    };
    auto const preferred = static_cast<int64_t>(predicted);
    if (preferred <= least || !try_resize(preferred, resize)) grow_to(least, needed, resize);
    for_each_index(exec_, "Bellows::AccumulateMap::absorb", waiting,
                   Absorb<Slot>{overflow_.data(), state_.table(), state_.seed, sink_.size});
    if (waiting > ledger.size) trim();
  }

  void finish() const {}

  // The spare slots hold the keys beyond the capacity until the next growth.
  void abandon(Ledger const& ledger) { state_.capacity = max(state_.capacity, ledger.size); }

 private:
  // Gives back what was allocated for waiting values that turned out to share their keys.
  void trim() {
    int64_t const size = state_.size(exec_);
    if (state_.capacity <= 3 * size) return;
    // If this fails, the larger table serves as well.
    try_resize(2 * size, [&](int64_t keys) { state_.reallocate(exec_, keys, size, state_.seed); });
  }

  Exec const& exec_;
  MapState& state_;
  MapSink<Slot> sink_{};
  OverflowBuffer<Record, Space> overflow_;
  int64_t staged_values_ = 0;
  double done_ = 0;  // the share of the items that had run after the last round
};

}  // namespace Bellows::Impl

#endif
