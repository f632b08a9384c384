// Linear probing, for a map's table and for a team's, and the gates that decide on new keys.
#ifndef BELLOWS_IMPL_MAP_TABLE_HPP
#define BELLOWS_IMPL_MAP_TABLE_HPP

#include <impl/backend/Bellows_Warp.hpp>
#include <impl/map/Bellows_MapBucket.hpp>

namespace Bellows {

/// What became of a key in `try_insert`: it was new, it was there, or it was new and did not fit.
enum class InsertResult { inserted, present, full };

}  // namespace Bellows

namespace Bellows::Impl {

// A key, ready to be looked up in any table with this seed.
template <class Bucket>
struct Probe {
  // Maps have seeds of their own, or one filled in another's order would cluster.
  KOKKOS_FUNCTION Probe(typename Bucket::Key const& key, uint64_t map_seed)
      : tag(Bucket::tag_of(key)),
        hash(Bucket::hash_of(tag)),
        seed(map_seed),
        aside(Bucket::set_aside(tag)) {}

  KOKKOS_FUNCTION typename Bucket::Key key() const { return Bucket::key_of(tag, aside); }

  typename Bucket::Tag tag;
  uint64_t hash;  // not yet mixed
  uint64_t seed;
  bool aside;
};

enum class Verdict { granted, denied, undecided };

// Admits every key. A gate is asked before a vacant bucket is claimed, and told the outcome.
struct OpenGate {
  KOKKOS_FUNCTION static Verdict enter() { return Verdict::granted; }
  KOKKOS_FUNCTION static void leave(bool /*inserted*/) {}
  KOKKOS_FUNCTION static bool keep_probing(uint32_t /*probes*/) { return true; }
};

// Admits keys up to an exact capacity. The size word counts keys in its low bits, and attempts in
// its high bits: an attempt adds one to both, and takes back the key if it did not insert one. So
// the map is full only when the size is at the capacity with no attempt under way. While the size
// is that high no attempt starts, and those under way wait for nothing, so the doubt ends.
struct ExactGate : OpenGate {
  static constexpr int64_t attempt = int64_t{1} << 40;

  int64_t* size;
  int64_t capacity;

  KOKKOS_FUNCTION static int64_t keys(int64_t word) { return word & (attempt - 1); }

  KOKKOS_FUNCTION Verdict enter() const {
    int64_t const word = load_relaxed(size);
    if (keys(word) < capacity) {
      if (keys(take_number(size, attempt + 1)) < capacity) return Verdict::granted;
      leave(false);
    } else if (word < attempt) {
      order_memory();  // Every key that the size counts is visible.
      return Verdict::denied;
    }
    pause();
    return Verdict::undecided;
  }

  KOKKOS_FUNCTION void leave(bool inserted) const {
    if (inserted) order_memory();
    Peers const peers(size);
    int const failed = peers.reduce(inserted ? 0 : 1, Op::Sum{});
    if (peers.rank() != 0) return;
    if (peers.size() > 1) order_memory();  // Passes on what the peers wrote.
    fetch_add(size, -attempt * peers.size() - failed);
  }
};

// `size` buckets, and one beside them.
//
// Signed sums wrap in their buckets. Each carry adds a multiple of its key's fingerprint to one
// word of the map's, which is therefore zero if every sum is in range. It is otherwise not zero,
// unless the fingerprints of several such keys cancel, which has a chance of about 2^-63.
template <class Bucket, Scope S = Scope::device>
struct Table {
  using Index = std::conditional_t<S == Scope::team, int, int64_t>;

  Bucket* buckets = nullptr;
  Index size = 0;
  uint64_t* carries = nullptr;

  // A map's keys keep their order as it grows, so a rehash streams. A team's table may
  // turn keys away, so a weaker hash serves it, which spares hot keys a tenth of their time.
  KOKKOS_FUNCTION Index home(Probe<Bucket> const& probe) const {
    if (probe.aside) return size;
    if constexpr (S == Scope::team) {
      uint64_t const hash = probe.hash * 0x9e3779b97f4a7c15U >> 32;
      return static_cast<Index>(hash * static_cast<uint32_t>(size) >> 32);
    } else {
      return static_cast<Index>(multiply_high(mix(probe.hash ^ probe.seed), size));
    }
  }

  KOKKOS_FUNCTION Index next(Index at) const { return at + 1 == size ? 0 : at + 1; }
  KOKKOS_FUNCTION typename Bucket::Key key_at(Index at) const {
    return buckets[at].key(at == size);
  }

  KOKKOS_FUNCTION Bucket* find(Probe<Bucket> const& probe) const {
    Index at = home(probe);
    for (Index probes = 0; probes < size; ++probes, at = next(at)) {
      Found const found = buckets[at].template glance<S>(probe.tag);
      if (found != Found::other) return found == Found::match ? buckets + at : nullptr;
    }
    return nullptr;
  }

  // `full`, with nothing changed, if the gate or a full table keeps the key out.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult upsert(Probe<Bucket> const& probe,
                                                  typename Bucket::Value const& value,
                                                  Gate& gate) const {
    return upsert_from(home(probe), probe, value, gate);
  }

  // The same, given the key's home.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult upsert_from(Index at, Probe<Bucket> const& probe,
                                                       typename Bucket::Value const& value,
                                                       Gate& gate) const {
    Found found = Found::other;
    for (uint32_t probes = 1;; ++probes, at = next(at)) {
      found = buckets[at].template glance<S>(probe.tag);
      if (found == Found::vacancy && !try_claim(buckets[at], probe, value, gate, found)) {
        return InsertResult::full;
      }
      if (found != Found::other) break;
      if (static_cast<Index>(probes) == size || !gate.keep_probing(probes))
        return InsertResult::full;
    }
    // Out of the loop, so that the lanes of a warp update together.
    if (found == Found::match || !Bucket::claim_stores_value) combine(at, probe, value);
    return found == Found::match ? InsertResult::present : InsertResult::inserted;
  }

  // Combines if the key is in the first bucket that it would try. This has no loop.
  KOKKOS_FORCEINLINE_FUNCTION bool update_at_home(Probe<Bucket> const& probe,
                                                  typename Bucket::Value const& value) const {
    Index const at = home(probe);
    if (buckets[at].template glance<S>(probe.tag) != Found::match) return false;
    combine(at, probe, value);
    return true;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void combine(Index at, Probe<Bucket> const& probe,
                                           typename Bucket::Value const& value) const {
    int const carry = buckets[at].template combine<S>(value);
    if (Bucket::has_carries && carry != 0) {
      uint64_t const fingerprint = mix(mix(Bucket::hash_of(probe.tag)) + (probe.aside ? 1 : 2)) | 1;
      fetch_add(carries, static_cast<uint64_t>(int64_t{carry}) * fingerprint);
    }
  }

  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION static bool try_claim(Bucket& bucket, Probe<Bucket> const& probe,
                                                    typename Bucket::Value const& value, Gate& gate,
                                                    Found& found) {
    bool denied = false;
    // An attempt ends in the turn in which it began, so no lane waits for one in lockstep with it.
    for (bool settled = false; any_in_lockstep(!settled);) {
      if (settled) continue;
      settled = true;
      Verdict const verdict = gate.enter();
      if (verdict == Verdict::granted) {
        found = bucket.template claim<S>(probe.tag, value);
        gate.leave(found == Found::vacancy);
        continue;
      }
      found = bucket.template inspect<S>(probe.tag);  // Another thread may have brought the key.
      if (found == Found::vacancy) {
        settled = denied = verdict == Verdict::denied;
      } else {
        order_memory<S>();  // This thread's later glances see that key too.
      }
    }
    return !denied;
  }
};

}  // namespace Bellows::Impl

#endif
