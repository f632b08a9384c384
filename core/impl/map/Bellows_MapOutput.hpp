// A map as an output of parallel_emit: when it grows, and by how much.
#ifndef BELLOWS_IMPL_MAP_OUTPUT_HPP
#define BELLOWS_IMPL_MAP_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/map/Bellows_MapInserter.hpp>
#include <impl/memory/Bellows_Growth.hpp>

#include <algorithm>
#include <cmath>

namespace Bellows::Impl {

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

// Upserts records into a table that has room for them all.
template <class Bucket>
struct Absorb {
  MapRecord<Bucket> const* records;
  Table<Bucket> table;
  uint64_t seed;
  int64_t* size;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    Probe<Bucket> const probe(records[i].key, seed);
    if (table.upsert(probe, records[i].get()) == InsertResult::inserted) take_number(size);
  }
};

// A thread that an exception ended has not counted its last keys, and may have held a lock.
template <class Bucket>
struct Recount {
  Bucket* buckets;
  int64_t* size;

  KOKKOS_FUNCTION void operator()(int64_t at) const {
    buckets[at].unlock();
    if (buckets[at].occupied()) take_number(size);
  }
};

// What `into` and `insert_into` have in common.
template <class Exec, class Bucket, class Space>
class MapOutputBase : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());

 public:
  template <class Map>
  MapOutputBase(Exec const& exec, Map const& map) : exec_(exec), state_(*Access::state(map)) {}

  void const* identity() const { return &state_; }

  void finish() {
    if (Bucket::has_carries && !carries_) carries_ = state_.read_counters(exec_).carries;
    state_.check_sums(carries_.value_or(0));
  }

  void abandon() {
    if (!launched_) return;
    state_.update(exec_, SetSize{0});
    for_each_index(exec_, state_.label + "::recount", length_of(state_.buckets),
                   Recount<Bucket>{state_.buckets.data(), &state_.counters->size});
    // The spare buckets hold the keys beyond the capacity until the next growth.
    state_.capacity = max(state_.capacity, state_.read_counters(exec_).size);
  }

 protected:
  // All threads together keep at most `uncounted` keys from the count, or one each.
  void attach(MapSinkBase<Bucket>& sink, OutputCounters* counters, int64_t uncounted) {
    launched_ = true;
    state_.attach(sink, counters);
    sink.table = state_.table();
    sink.seed = state_.seed;
    sink.capacity = state_.capacity;
    sink.most_uncounted =
        static_cast<int>(clamp(uncounted / exec_.concurrency(), 1, max_uncounted_keys));
  }

  // Grows if need be, so that the keys of `waiting` records fit as well.
  void make_room(OutputCounters const& report, GrowthEstimate const& estimate, int64_t waiting) {
    if (!initial_size_) initial_size_ = report.size_before;
    double const done_before = std::exchange(done_, estimate.done);
    int64_t const size = report.size_after;
    state_.spare_is_empty = true;
    carries_ = report.carries;
    if (size <= state_.capacity && waiting == 0) return;

    Demand demand(max(state_.capacity, size), size + waiting + (estimate.more ? 1 : 0));
    auto const added = [&](int64_t keys) { return static_cast<double>(keys - *initial_size_); };
    double const to_come = keys_to_come({done_before, added(report.size_before)},
                                        {estimate.done, added(demand.needed)});
    demand.expected = map_growth_margin * (static_cast<double>(demand.needed) + to_come);
    // Waiting records may share their keys, so only the size can bound the growth.
    demand.reach = max_growth * static_cast<double>(size);
    // The prediction may well fall short, so a map that has more to take at least doubles.
    if (estimate.more) demand.factor = 2;
    state_.grow(exec_, demand, size);
  }

  Exec const& exec_;
  MapState<Bucket, Space>& state_;
  std::optional<uint64_t> carries_ = 0;  // as the host last knew them

 private:
  bool launched_ = false;
  std::optional<int64_t> initial_size_;
  double done_ = 0;  // the share of the items that had run after the last round
};

template <class Exec, class Bucket, class Space>
class MapOutput : public MapOutputBase<Exec, Bucket, Space> {
  using Base = MapOutputBase<Exec, Bucket, Space>;
  using Base::exec_;
  using Base::state_;
  using Record = MapRecord<Bucket>;
  static constexpr int queued = is_gpu<Exec> ? 0 : map_queue_length;

 public:
  using Base::Base;
  using Sink = MapSink<Bucket>;
  static constexpr double record_bytes(bool /*staged*/) { return bytes_of<Record>; }
  static constexpr bool stages = true;
  static constexpr int batch(int /*stage_sharers*/) {
    return sizeof(Record) <= 16 ? OutputTuning<Exec>::map_batch : 1;
  }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    if (!config.staged) return;
    // A smaller team shares its multiprocessor with more others.
    int64_t const bytes = OutputTuning<Exec>::combining_bytes * config.team_size / Base::team_size /
                          config.stage_sharers;
    int64_t const count = max(overrides().stage_values.value_or(bytes / bytes_of<Bucket>), 1);
    sink_.team_table_size = static_cast<int>(count);
    sink_.team_table = stage.add<Bucket>(count + 1);
    if (queued > 0) sink_.queue = stage.add<typename MapQueue<Bucket>::Update>(queued);
    if (config.has_room) return;
    partition_.prepare(config, stage);
    staged_values_ =
        config.most_teams() * (count + 1) + config.most_threads * (config.batch + queued);
  }

  void cover(int64_t values) {
    overflow_ = {};
    sink_.overflow_size = values + staged_values_;
    overflow_ = {exec_, state_.label + "::overflow", sink_.overflow_size};
    sink_.overflow = overflow_.data();
  }

  Sink const& sink(OutputCounters* counters, bool /*rerun*/) {
    this->attach(sink_, counters, state_.capacity / 2);
    sink_.partition = partition_.sink();
    return sink_;
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    this->make_room(report, estimate, report.taken + partition_.crowding_keys(report));
    if (report.taken > 0) absorb_overflow(report);
    if (report.emitted > 0) this->carries_ = partition_.absorb().carries;
    partition_.plan_next_round(report, estimate);
  }

 private:
  void absorb_overflow(OutputCounters const& report) {
    for_each_index(
        exec_, state_.label + "::absorb", report.taken,
        Absorb<Bucket>{overflow_.data(), state_.table(), state_.seed, &state_.counters->size});
    this->carries_.reset();
    if (report.taken > report.size_after) trim();
  }

  // Gives back what was allocated for waiting records that turned out to share their keys.
  void trim() {
    Counters const now = state_.read_counters(exec_);
    this->carries_ = now.carries;
    if (state_.capacity <= 3 * now.size) return;
    // If this fails, the larger table serves as well.
    try_resize(2 * now.size,
               [&](int64_t keys) { state_.reallocate(exec_, keys, now.size, state_.seed); });
  }

  Sink sink_;
  Temporary<Record*, Space> overflow_;
  MapPartition<Exec, Bucket, Space> partition_{exec_, state_};
  int64_t staged_values_ = 0;
};

// A bucket that is vacant whenever the cache has it. The type keeps other users away.
template <class Bucket>
struct RestingBucket {
  Bucket bucket;
};

template <class Exec, class Bucket, class Space>
class MapInsertOutput : public MapOutputBase<Exec, Bucket, Space> {
  using Base = MapOutputBase<Exec, Bucket, Space>;
  using Base::exec_;
  using Base::state_;

 public:
  using Base::Base;
  using Sink = MapInsertSink<Bucket>;
  static constexpr double record_bytes(bool /*staged*/) {
    return buckets_per_key * bytes_of<Bucket>;
  }
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int batch(int /*stage_sharers*/) { return 1; }

  void prepare(LaunchConfig const& config, StageLayout& /*stage*/) {
    threads_ = config.most_threads;
  }

  void cover(int64_t values) { covered_ = values; }

  // A quarter of the spare buckets is for uncounted keys, and a half for what arrives after them.
  Sink const& sink(OutputCounters* counters, bool /*rerun*/) {
    int64_t const spare = state_.table().size - state_.capacity;
    sink_.extra = {};
    if (covered_ + threads_ > spare / 2) take_extra_buckets();
    this->attach(sink_, counters, spare / 4);
    return sink_;
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    this->make_room(report, estimate, report.taken);
    if (report.taken == 0) return;
    rehash(exec_, state_.label, sink_.extra, state_.table(), state_.seed);
    state_.update(exec_, SetSize{report.size_after + report.taken});
    reset_table(exec_, state_.label, sink_.extra);
  }

  void abandon() {
    Base::abandon();
    if (sink_.is_exact()) reset_table(exec_, state_.label, sink_.extra);
  }

 private:
  void take_extra_buckets() {
    int64_t const count = max(saturating_product(covered_, buckets_per_key), 1);
    bool is_new = false;
    extra_ = {};
    std::string const label = state_.label + "::extra buckets";
    extra_ = take_block<Space, RestingBucket<Bucket>>(
        exec_, label, view_bytes<Bucket*>(label, count + 1), &is_new);
    Bucket* const buckets = &extra_.data()->bucket;
    if (is_new) reset_table(exec_, state_.label, Table<Bucket>{buckets, length_of(extra_) - 1});
    sink_.extra = {buckets, count, state_.table().carries};
  }

  Sink sink_;
  Block<Space, RestingBucket<Bucket>> extra_;
  int64_t threads_ = 0;
  int64_t covered_ = 0;
};

template <Verb V, class Bucket, class Space>
struct OutputTraits<V, MapState<Bucket, Space>> {
  static constexpr OutputKind kind = OutputKind::container;
  using argument_type = std::conditional_t<V == Verb::into, typename MapWriter<Bucket>::Argument,
                                           MapInserter<Bucket>>;
  template <class Exec>
  using type = std::conditional_t<V == Verb::into, MapOutput<Exec, Bucket, Space>,
                                  MapInsertOutput<Exec, Bucket, Space>>;
};

}  // namespace Bellows::Impl

#endif
