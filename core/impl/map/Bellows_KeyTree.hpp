// Further buckets of a map, in its overflow. They form a *tree*, in which successive bits of a
// key's hash choose the way.
#ifndef BELLOWS_IMPL_KEY_TREE_HPP
#define BELLOWS_IMPL_KEY_TREE_HPP

#include <impl/map/Bellows_MapTable.hpp>

namespace Bellows::Impl {

// A link is 0, or one more than the position of a node. A thread fills a node in private, and then
// tries to swap it into the empty link at which its search ended. If another thread has been
// faster, the search goes on from that thread's node. A node that ends up unused is left vacant.
template <class Bucket>
struct TreeNode {
  static constexpr int link_bits = 2;

  Bucket bucket;
  bool aside;
  int64_t links[1 << link_bits];
};

template <class Bucket>
struct KeyTree {
  using Node = TreeNode<Bucket>;
  using Value = typename Bucket::Value;

  OverflowRef<Node> overflow{};
  int64_t* roots = nullptr;  // 2^tree_root_bits links

  // True if the key was not in the tree. The map's `table` keeps the carries of sums.
  KOKKOS_FORCEINLINE_FUNCTION bool upsert(Table<Bucket> const& table, Probe<Bucket> const& probe,
                                          Value const& value) const {
    uint64_t bits = mix(probe.hash + probe.seed);
    int64_t* link = roots + (bits >> (64 - tree_root_bits));
    int64_t own = 0;
    for (;; bits = bits >> Node::link_bits | bits << (64 - Node::link_bits)) {
      int64_t next = load_relaxed(link);
      if (next == 0) {
        if (own == 0) own = new_node(table, probe, value);
        if (own == 0) return false;  // There is no memory, so the call will throw.
        next = compare_exchange(link, int64_t{0}, own);
        if (next == 0) return true;
      }
      order_memory();
      Node& node = *overflow.at(next - 1);
      if (node.aside == probe.aside &&
          node.bucket.template inspect<Scope::device>(probe.tag) == Found::match) {
        table.combine(node.bucket, probe, value);
        if (own != 0) overflow.at(own - 1)->bucket.reset();
        return false;
      }
      link = node.links + (bits & ((1 << Node::link_bits) - 1));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int64_t new_node(Table<Bucket> const& table,
                                               Probe<Bucket> const& probe,
                                               Value const& value) const {
    int64_t const at = overflow.take_together(1);
    bool full = false;
    if (!overflow.reach(at + 1, full)) return 0;
    Node& node = *overflow.at(at);
    node.bucket.reset();
    node.bucket.template claim<Scope::device>(probe.tag, value);
    if (!Bucket::claim_stores_value) table.combine(node.bucket, probe, value);
    node.aside = probe.aside;
    for (int64_t& link : node.links) link = 0;
    order_memory();
    return at + 1;
  }
};

}  // namespace Bellows::Impl

#endif
