// How a kernel of parallel_emit updates a map and learns whether a key was new.
//
// All who bring one key must meet in one bucket, so nothing is staged or put off. A key belongs in
// the map's table if it finds itself or a vacancy there within a fixed number of probes. Buckets
// never become vacant, so all threads agree on that. Any other key belongs in a *tree* of further
// buckets in the overflow, where successive bits of its hash choose the way.
#ifndef BELLOWS_IMPL_MAP_INSERTER_HPP
#define BELLOWS_IMPL_MAP_INSERTER_HPP

#include <impl/map/Bellows_MapWriter.hpp>

namespace Bellows::Impl {

template <class Bucket>
class MapInsertWriter;

// A link is 0, or one more than the position of a node. A thread fills a node in private, and then
// tries to swap it into the empty link at which its search ended. If another has been faster, it
// goes on from that one's node. A node that ends up unused is left vacant.
template <class Bucket>
struct TreeNode {
  static constexpr int link_bits = 2;

  Bucket bucket;
  bool aside;
  int64_t links[1 << link_bits];
};

template <class Bucket>
struct MapInsertSink : MapSinkBase<Bucket> {
  using Writer = MapInsertWriter<Bucket>;

  OverflowRef<TreeNode<Bucket>> overflow{};
  int64_t* roots = nullptr;  // 2^tree_root_bits links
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
    return writer_.insert(key, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Key const& key) const {
    static_assert(std::is_same_v<Value, Nothing>,
                  "Bellows::AccumulateMap: insert needs a value, except for a set");
    return (*this)(key, Nothing{});
  }

 private:
  MapInsertWriter<Bucket>& writer_;
  int64_t& count_;
};

template <class Bucket>
class MapInsertWriter : public WriterBase {
  using Node = TreeNode<Bucket>;
  using Value = typename Bucket::Value;

 public:
  // No key of the table is farther from its home than this, and no insertion here changes that.
  KOKKOS_FUNCTION explicit MapInsertWriter(MapInsertSink<Bucket> const& sink)
      : sink_(sink),
        most_probes_(static_cast<uint32_t>(max(sink.container->farthest, inserter_probes))) {}

  KOKKOS_FUNCTION MapInserter<Bucket> argument(Item& /*item*/, int64_t& count,
                                               Visit const& /*visit*/) {
    return {*this, count};
  }

  template <class Thread>
  KOKKOS_FUNCTION void start(Thread const& me) const {
    sink_.note_first_size(me.team);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool insert(typename Bucket::Key const& key, Value const& value) {
    Probe<Bucket> const probe(key, sink_.seed);
    InsertResult const result = sink_.table.upsert(probe, value, *this);
    if (result == InsertResult::full) {
      full = true;
      return sink_.waits && to_tree(probe, value);
    }
    uncounted_ += result == InsertResult::inserted;
    if (uncounted_ >= sink_.most_uncounted && sink_.count_keys(uncounted_)) full = true;
    return result == InsertResult::inserted;
  }

  template <class Thread>
  KOKKOS_FUNCTION void finish(Thread const& /*me*/) {
    if (uncounted_ > 0 && sink_.count_keys(uncounted_)) full = true;
  }

  // The writer is its own gate. Without an overflow, it searches as long as the map has room.
  KOKKOS_FUNCTION static bool admits() { return true; }
  KOKKOS_FUNCTION bool keep_probing(uint32_t probes) const {
    return probes < most_probes_ ||
           (!sink_.waits && load_relaxed(&sink_.container->size) <= sink_.capacity);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool to_tree(Probe<Bucket> const& probe, Value const& value) {
    uint64_t bits = mix(probe.hash + probe.seed);
    int64_t* link = sink_.roots + (bits >> (64 - tree_root_bits));
    int64_t own = 0;
    for (;; bits = bits >> Node::link_bits | bits << (64 - Node::link_bits)) {
      int64_t next = load_relaxed(link);
      if (next == 0) {
        if (own == 0) own = new_node(probe, value);
        if (own == 0) return false;  // There is no memory, so the call will throw.
        next = compare_exchange(link, int64_t{0}, own);
        if (next == 0) return true;
      }
      order_memory();
      Node& node = *sink_.overflow.at(next - 1);
      if (node.aside == probe.aside &&
          node.bucket.template inspect<Scope::device>(probe.tag) == Found::match) {
        sink_.table.combine(node.bucket, probe, value);
        if (own != 0) sink_.overflow.at(own - 1)->bucket.reset();
        return false;
      }
      link = node.links + (bits & ((1 << Node::link_bits) - 1));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION int64_t new_node(Probe<Bucket> const& probe, Value const& value) {
    int64_t const at = sink_.overflow.take_together(1);
    if (!sink_.overflow.reach(at + 1, full)) return 0;
    Node& node = *sink_.overflow.at(at);
    node.bucket.reset();
    node.bucket.template claim<Scope::device>(probe.tag, value);
    if (!Bucket::claim_stores_value) sink_.table.combine(node.bucket, probe, value);
    node.aside = probe.aside;
    for (int64_t& link : node.links) link = 0;
    order_memory();
    return at + 1;
  }

  MapInsertSink<Bucket> sink_;
  uint32_t most_probes_;
  int uncounted_ = 0;
};

}  // namespace Bellows::Impl

#endif
