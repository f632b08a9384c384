// A map as an output of parallel_emit: when it grows, and by how much.
#ifndef BELLOWS_IMPL_MAP_OUTPUT_HPP
#define BELLOWS_IMPL_MAP_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/map/Bellows_MapInserter.hpp>
#include <impl/map/Bellows_MapSplit.hpp>
#include <impl/memory/Bellows_Growth.hpp>

#include <algorithm>
#include <cmath>

namespace Bellows::Impl {

// How many keys a call has added, once this share of its items has run.
struct KeysSoFar {
  double done;
  double keys;
};

// How many more keys the call will add, if the rate of new keys falls linearly with their number.
// That holds for uniform draws from a fixed set. For skewed keys, which thin out sooner and last
// longer, the estimate is too low.
inline double keys_to_come(KeysSoFar const& before, KeysSoFar const& now) {
  if (before.done <= 0 || now.done <= before.done || now.keys <= before.keys) return 0;
  double const recent_rate = (now.keys - before.keys) / (now.done - before.done);
  double const decay = std::max(2 * (before.keys / before.done - recent_rate) / now.keys, 1e-6);
  double const rate = std::max(recent_rate - decay * (now.keys - before.keys) / 2, 0.0);
  return -std::expm1(-decay * (1 - now.done)) * rate / decay;
}

// Upserts the overflow's records or nodes from `first` on, into a table that has room for them all.
template <class Bucket, class Waiting>
struct Absorb {
  OverflowRef<Waiting> overflow;
  int64_t first;
  Table<Bucket> table;
  uint64_t seed;

  KOKKOS_FUNCTION void operator()(int64_t i) const { add(*overflow.at(first + i)); }

  KOKKOS_FUNCTION void add(MapRecord<Bucket> const& record) const { add(record.key, record.get()); }
  KOKKOS_FUNCTION void add(TreeNode<Bucket> const& node) const {
    if (node.bucket.occupied()) add(node.bucket.key(node.aside), node.bucket.get());
  }
  KOKKOS_FUNCTION void add(typename Bucket::Key const& key,
                           typename Bucket::Value const& value) const {
    if (table.upsert({key, seed}, value) == InsertResult::inserted) {
      take_number(&table.counters->size);
    }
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

// What `into` and `insert_into` have in common. The overflow holds a `Waiting` for each update or
// key that the table did not take, and is emptied after each round.
template <class Exec, class Bucket, class Space, class Waiting>
class MapOutputBase : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());

 public:
  static constexpr int64_t record_bytes(bool /*staged*/) { return bytes_of<Waiting>; }

  template <class Map, class Callables>
  MapOutputBase(Exec const& exec, Map const& map, Callables const& /*callables*/)
      : exec_(exec),
        state_(closed_state(exec, map)),
        overflow_(exec, state_.label, bytes_of<Waiting>) {}

  bool needs_a_sample() const { return state_.capacity == 0; }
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
  // Up to `staged` updates may arrive after a stop. The first update in the overflow stops the
  // round.
  void open_overflow(LaunchConfig const& config, int64_t staged) {
    teams_ = max(config.staged ? config.teams : config.running_items, 1);
    if (config.has_room || config.items == 0) return;
    OverflowSize size = config.overflow_size(bytes_of<Waiting>, 0, staged);
    if (config.overflow_is_fixed) size.margin += size.limit;
    size.limit = 0;
    overflow_.open(size, config.overflow_is_fixed);
  }

  // The teams may put off counting `uncounted` new keys between them.
  // Returns the overflow for the sink.
  template <class Sink>
  OverflowRef<Waiting> attach(Sink& sink, OutputCounters* counters, int64_t uncounted) {
    launched_ = true;
    state_.attach(sink, counters);
    sink.table = state_.table();
    sink.seed = state_.seed;
    sink.capacity = state_.capacity;
    sink.count.size = &state_.counters->size;
    sink.count.capacity = state_.capacity;
    sink.count.batch = bit_floor<uint32_t>(clamp(uncounted / teams_, 1, max_uncounted_keys));
    sink.waits = overflow_.is_open();
    return overflow_.template for_kernel<Waiting>(counters->overflow);
  }

  // Grows if need be, and empties the overflow into the table. Its records
  // may share their keys, so they go in portions, each no larger than the map's size or the first
  // portion.
  void absorb(OutputCounters const& report, Progress const& progress) {
    overflow_.collect(report.overflow, false);
    int64_t const waiting = overflow_.used();
    int64_t size = report.size_after;
    int64_t portion = min(waiting - absorbed_, max(size, tile_items(first_portion, 1)));
    make_room(report, progress, portion);
    while (absorbed_ < waiting) {
      for_each_index(exec_, state_.label + "::absorb", portion,
                     Absorb<Bucket, Waiting>{overflow_.template ref<Waiting>(), absorbed_,
                                             state_.table(), state_.seed});
      carries_.reset();
      absorbed_ += portion;
      if (absorbed_ == waiting && waiting <= report.size_after) break;
      Counters const now = state_.read_counters(exec_);
      carries_ = now.carries;
      size = now.size;
      portion = min(waiting - absorbed_, max(size, portion));
      if (absorbed_ == waiting) {
        trim(size);
      } else if (size + portion > state_.capacity) {
        state_.grow(exec_, Demand(state_.capacity, size + portion), size);
      }
    }
    absorbed_ = 0;
    overflow_.clear();
  }

  // Grows if need be, so that the keys of `waiting` records fit as well.
  void make_room(OutputCounters const& report, Progress const& progress, int64_t waiting) {
    if (!initial_size_) initial_size_ = report.size_before;
    if (progress.done != done_) done_before_ = std::exchange(done_, progress.done);
    int64_t const size = report.size_after;
    state_.spare_is_empty = true;
    carries_ = report.carries;
    if (size <= state_.capacity && waiting == 0) return;

    Demand demand(max(state_.capacity, size), size + waiting + (progress.more ? 1 : 0));
    auto const added = [&](int64_t keys) { return static_cast<double>(keys - *initial_size_); };
    double const to_come = keys_to_come({done_before_, added(report.size_before)},
                                        {progress.done, added(demand.needed)});
    demand.expected = map_growth_margin * (static_cast<double>(demand.needed) + to_come);
    // Waiting records may share their keys, so only the size can bound the growth.
    demand.reach = max_growth * static_cast<double>(size);
    // The prediction may well fall short, so a map that has more to take at least doubles.
    if (progress.more) demand.factor = 2;
    state_.grow(exec_, demand, size);
  }

  Exec const& exec_;
  MapState<Bucket, Space>& state_;
  Overflow<Exec> overflow_;
  std::optional<uint64_t> carries_ = 0;  // as the host last knew them

 private:
  // Gives back what was allocated for records that turned out to share their keys.
  void trim(int64_t size) {
    if (state_.capacity <= 3 * size) return;
    // If this fails, the larger table serves as well.
    try_resize(2 * size, [&](int64_t keys) { state_.reallocate(exec_, keys, size, state_.seed); });
  }

  int64_t absorbed_ = 0;  // of the overflow's records, in case a growth fails between two portions
  int64_t teams_ = 1;     // that run at once
  bool launched_ = false;
  std::optional<int64_t> initial_size_;
  double done_ = 0;         // the share of the items that had run after the last round
  double done_before_ = 0;  // and after the one before
};

template <class Exec, class Bucket, class Space>
class MapOutput : public MapOutputBase<Exec, Bucket, Space, MapRecord<Bucket>> {
  using Base = MapOutputBase<Exec, Bucket, Space, MapRecord<Bucket>>;
  using Base::exec_;
  using Base::state_;
  static constexpr int queued = is_gpu<Exec> ? 0 : map_queue_length;
  static constexpr bool splits = warp_lanes<Exec> > 1;

 public:
  using Base::Base;
  using Sink = MapSink<Bucket>;
  static constexpr bool stages = true;
  static constexpr double occupancy = splits ? map_occupancy : 1;
  static constexpr int batch(int /*stage_sharers*/) {
    return sizeof(MapRecord<Bucket>) <= 16 ? OutputTuning<Exec>::emit_batch : 1;
  }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    if (!config.staged) {
      sink_.count.words = stage.add<KeyCount::Words>(1);
      return this->open_overflow(config, 0);
    }
    // A smaller team shares its multiprocessor with more others.
    int64_t const bytes = stage_bytes(
        exec_, config, OutputTuning<Exec>::combining_bytes * config.team_size / Base::team_size);
    int64_t const usual = bytes / bytes_of<TeamBucket<Bucket>>;
    sink_.lay_out(stage, static_cast<int>(max(overrides().stage_values.value_or(usual), 1)));
    int64_t const buckets = MapWriter<Bucket>::team_buckets(sink_.team_table_size);
    if (queued > 0) sink_.queue = stage.add<typename MapQueue<Bucket>::Update>(queued);
    int64_t staged = config.teams * buckets + config.threads * queued;
    if constexpr (splits) staged = max(staged, split_.prepare(config, buckets));
    this->open_overflow(config, staged);
  }

  Sink const& sink(OutputCounters* counters) {
    if constexpr (splits) sink_.log = split_.next_log();
    return attached(counters);
  }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    this->absorb(report, progress);
    if constexpr (splits) {
      if (split_.take_in(report, progress)) absorb_log(report, progress);
      split_.drop_log();
    }
    return true;
  }

 private:
  Sink const& attached(OutputCounters* counters) {
    sink_.overflow = this->attach(sink_, counters, state_.capacity / 2);
    return sink_;
  }

  void absorb_log(OutputCounters const& round, Progress const& progress) {
    auto const make_sink = [&](OutputCounters* counters) { return attached(counters); };
    auto const after_launch = [&](OutputCounters const& launch) {
      OutputCounters report = launch;
      report.size_before = round.size_before;
      this->absorb(report, progress);
    };
    MapLog<Bucket> const& log = split_.log();
    if (log.samples > 0) {
      int64_t const before = state_.read_counters(exec_).size;
      split_.absorb(0, log.samples, make_sink, after_launch);
      OutputCounters report = round;
      report.size_after = state_.read_counters(exec_).size;
      this->make_room(report, progress,
                      split_.crowding_keys(round.emitted, before, report.size_after));
    }
    split_.absorb(log.samples, log.parts, make_sink, after_launch);
  }

  Sink sink_;
  MapSplit<Exec, Bucket, Space> split_{exec_, state_};
};

// A root of the KeyTree, which is zero whenever the cache has its block. The type keeps the cache
// from giving that block to other users.
struct TreeRoot {
  int64_t link;
};

template <class Exec, class Bucket, class Space>
class MapInsertOutput : public MapOutputBase<Exec, Bucket, Space, TreeNode<Bucket>> {
  using Base = MapOutputBase<Exec, Bucket, Space, TreeNode<Bucket>>;
  using Base::exec_;
  using Base::state_;

 public:
  using Base::Base;
  using Sink = MapInsertSink<Bucket>;
  // It leaves its share of the stage to the L1 cache, through which its searches go.
  static constexpr bool stages = is_gpu<Exec>;
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int batch(int /*stage_sharers*/) { return 1; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    sink_.count.words = stage.add<KeyCount::Words>(1);
    this->open_overflow(config, 0);
    if (!this->overflow_.is_open()) return;
    bool is_new = false;
    roots_ = take_block<Space, TreeRoot>(exec_, state_.label + "::roots",
                                         bytes_of<TreeRoot> << tree_root_bits, &is_new);
    sink_.tree.roots = &roots_.data()->link;
    if (is_new) clear_roots();
  }

  Sink const& sink(OutputCounters* counters) {
    sink_.tree.overflow = this->attach(sink_, counters, state_.capacity / 4);
    return sink_;
  }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    if (report.overflow.taken > 0) clear_roots();
    this->absorb(report, progress);
    return true;
  }

  void abandon() {
    Base::abandon();
    if (sink_.tree.roots != nullptr) clear_roots();
  }

 private:
  void clear_roots() {
    clear_words<Space>(exec_, state_.label, sink_.tree.roots, int64_t{1} << tree_root_bits);
  }

  Sink sink_;
  Block<Space, TreeRoot> roots_;
};

template <Verb V, class Bucket, class Space>
struct OutputTraits<V, MapState<Bucket, Space>> {
  static constexpr OutputKind kind = OutputKind::container;
  using argument_type = std::conditional_t<V == Verb::into, typename MapWriter<Bucket>::Argument,
                                           MapInserter<Bucket>>;
  template <class Exec, Order>
  using type = std::conditional_t<V == Verb::into, MapOutput<Exec, Bucket, Space>,
                                  MapInsertOutput<Exec, Bucket, Space>>;
};

}  // namespace Bellows::Impl

#endif
