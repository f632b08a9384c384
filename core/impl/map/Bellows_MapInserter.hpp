// How a kernel of parallel_emit updates a map and learns whether a key was new.
//
// All who bring one key must meet in one bucket, so nothing is staged or put off. If the map's
// spare buckets can take every key that may arrive before the round stops, all keys go to the map.
// Otherwise it fills up to its exact capacity, after which its keys no longer change, and those
// that it lacks go to a table of extra buckets.
#ifndef BELLOWS_IMPL_MAP_INSERTER_HPP
#define BELLOWS_IMPL_MAP_INSERTER_HPP

#include <impl/map/Bellows_MapWriter.hpp>

namespace Bellows::Impl {

template <class Bucket>
class MapInsertWriter;

template <class Bucket>
struct MapInsertSink : MapSinkBase<Bucket> {
  using Writer = MapInsertWriter<Bucket>;

  Table<Bucket> extra;  // empty if the spare buckets suffice

  KOKKOS_FUNCTION bool is_exact() const { return extra.size > 0; }
  KOKKOS_FUNCTION void begin_round() const {
    this->counters->size_before = ExactCapacity::keys(load_relaxed(&this->container->size));
  }
};

/// `AccumulateMap::inserter_type`.
template <class Bucket>
class MapInserter : NotCopyable {
  using Key = typename Bucket::Key;
  using Value = typename Bucket::Value;

 public:
  KOKKOS_FUNCTION MapInserter(MapInsertWriter<Bucket>& writer, Tally& tally)
      : writer_(writer), tally_(tally) {}

  /// Combines as `emit` does. True in exactly one call for each key that was absent.
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Key const& key, Value const& value) const {
    ++tally_.emitted;
    return writer_.insert(key, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Key const& key) const {
    static_assert(std::is_same_v<Value, Nothing>,
                  "Bellows::AccumulateMap: insert needs a value, except for a set");
    return (*this)(key, Nothing{});
  }

 private:
  MapInsertWriter<Bucket>& writer_;
  Tally& tally_;
};

template <class Bucket>
class MapInsertWriter : public WriterBase {
 public:
  using Argument = MapInserter<Bucket>;

  KOKKOS_FUNCTION explicit MapInsertWriter(MapInsertSink<Bucket> const& sink) : sink_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& /*item*/, Tally& tally, bool /*may_refuse*/) {
    return {*this, tally};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool insert(typename Bucket::Key const& key,
                                          typename Bucket::Value const& value) {
    Probe<Bucket> const probe(key, sink_.seed);
    InsertResult result = InsertResult::full;
    if (!sink_.is_exact()) {
      result = sink_.table.upsert(probe, value);
      if (result == InsertResult::inserted) ++uncounted_;
    } else {
      result = sink_.table.upsert_within({&sink_.container->size, sink_.capacity}, probe, value);
      if (result == InsertResult::full) {
        full = true;
        result = sink_.extra.upsert(probe, value);
        if (result == InsertResult::inserted) take_number(&sink_.counters->taken);
      }
    }
    // Only an item beyond its bound can find no bucket at all, and then the call throws.
    if (uncounted_ >= sink_.most_uncounted && sink_.count_keys(uncounted_)) full = true;
    return result == InsertResult::inserted;
  }

  KOKKOS_FUNCTION void finish() {
    if (uncounted_ > 0 && sink_.count_keys(uncounted_)) full = true;
  }

 private:
  MapInsertSink<Bucket> const& sink_;
  int uncounted_ = 0;
};

}  // namespace Bellows::Impl

#endif
