// How a kernel of parallel_emit updates a map and learns whether a key was new.
//
// All threads that bring one key must meet in one bucket, so nothing is staged or put off. A key
// belongs in the map's table if a search finds it or a vacancy there within a fixed number of
// probes. Buckets never become vacant, so all threads agree on that. Any other key belongs in the
// KeyTree.
#ifndef BELLOWS_IMPL_MAP_INSERTER_HPP
#define BELLOWS_IMPL_MAP_INSERTER_HPP

#include <impl/map/Bellows_KeyTree.hpp>
#include <impl/map/Bellows_MapWriter.hpp>

namespace Bellows::Impl {

template <class Bucket>
class MapInsertWriter;

template <class Bucket>
struct MapInsertSink : MapSinkBase<Bucket> {
  using Writer = MapInsertWriter<Bucket>;

  KeyTree<Bucket> tree;
};

/// `AccumulateMap::inserter_type`.
template <class Bucket>
class MapInserter : NotCopyable {
  using Key = typename Bucket::Key;
  using Value = typename Bucket::Value;

 public:
  KOKKOS_FUNCTION MapInserter(MapInsertWriter<Bucket>& writer, int64_t& count)
      : writer_(writer), count_(count) {}

  /// Combines as `emit` does. True in exactly one call for each key that was absent.
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Key const& key, Value const& value) const {
    ++count_;
    return insert_(writer_, key, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Key const& key) const {
    static_assert(std::is_same_v<Value, Nothing>,
                  "Bellows::AccumulateMap: insert needs a value, except for a set");
    return (*this)(key, Nothing{});
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static bool insert(MapInsertWriter<Bucket>& writer, Passed<Key> key,
                                                 Passed<Value> value) {
    return writer.insert(key, value);
  }

  MapInsertWriter<Bucket>& writer_;
  int64_t& count_;
  Callee<&insert> insert_;
};

template <class Bucket>
class MapInsertWriter : public WriterBase {
  using Value = typename Bucket::Value;

 public:
  // No key of the table is more than `most_probes_` from its first bucket, before or after these
  // insertions.
  KOKKOS_FUNCTION explicit MapInsertWriter(MapInsertSink<Bucket> const& sink)
      : sink_(sink),
        counter_(sink.count),
        most_probes_(static_cast<uint32_t>(max(sink.container->farthest, inserter_probes))) {}

  KOKKOS_FUNCTION MapInserter<Bucket> argument(Item& /*item*/, int64_t& count,
                                               Visit const& /*visit*/) {
    return {*this, count};
  }

  template <class Thread>
  KOKKOS_FUNCTION void start(Thread const& me) {
    sink_.note_first_size(me.team);
    counter_.start(me);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool insert(typename Bucket::Key const& key, Value const& value) {
    Probe<Bucket> const probe(key, sink_.seed);
    InsertResult const result = sink_.table.upsert(probe, value, *this);
    if (result == InsertResult::full) {
      full = true;
      return sink_.waits && sink_.tree.upsert(sink_.table, probe, value);
    }
    if (result == InsertResult::inserted && counter_.add(1)) full = true;
    return result == InsertResult::inserted;
  }

  template <class Thread>
  KOKKOS_FUNCTION void finish(Thread const& me) {
    if (counter_.finish(me)) full = true;
  }

  // These two make the writer the gate of Table::upsert. Without an overflow, it searches as long
  // as the map has room.
  KOKKOS_FUNCTION static bool admits() { return true; }
  KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const {
    return probes < most_probes_ ||
           (!sink_.waits && load_relaxed(&sink_.container->size) <= sink_.capacity);
  }

 private:
  FromKernel<MapInsertSink<Bucket>> sink_;
  KeyCounter counter_;
  uint32_t most_probes_;
};

}  // namespace Bellows::Impl

#endif
