#ifndef BELLOWS_IMPL_MAP_GROWING_REF_HPP
#define BELLOWS_IMPL_MAP_GROWING_REF_HPP

#include <impl/emit/Bellows_OpenOutput.hpp>
#include <impl/map/Bellows_MapInserter.hpp>

namespace Bellows::Impl {

/// `AccumulateMap::growing_ref_type`: a map that the user's own kernels may enlarge.
template <class Bucket, class Space>
class MapGrowingRef {
  using Key = typename Bucket::Key;
  using Value = typename Bucket::Value;
  using Sink = MapInsertSink<Bucket>;

 public:
  MapGrowingRef() = default;
  explicit MapGrowingRef(OpenSink<Sink, Space> const& sink) : sink_(sink) {}

  /// Combines the value with the key's, or inserts both.
  KOKKOS_FORCEINLINE_FUNCTION void upsert(Key const& key, Value const& value) const {
    Sink const& sink = sink_.get();
    Probe<Bucket> const probe(key, sink.seed);
    InsertResult const result = sink.table.upsert(probe, value, WhileRoom{sink});
    if (result == InsertResult::inserted) take_number(&sink.container->size);
    if (result == InsertResult::full) sink.tree.upsert(sink.table, probe, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION void upsert(Key const& key) const {
    static_assert(std::is_same_v<Value, Nothing>,
                  "Bellows::AccumulateMap: upsert needs a value, except for a set");
    upsert(key, Nothing{});
  }

 private:
  // No kernel is asked to stop, so a table at its capacity takes no new keys, or searches would get
  // long. A key may thus be in both the table and the tree, whose values the host then combines.
  struct WhileRoom {
    Sink const& sink;

    KOKKOS_FUNCTION bool admits() const {
      return ExactCapacity::keys(load_relaxed(&sink.container->size)) < sink.capacity;
    }
    KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const {
      return probes % long_probe != 0 || admits();
    }
  };

  OpenSink<Sink, Space> sink_;
};

}  // namespace Bellows::Impl

#endif
