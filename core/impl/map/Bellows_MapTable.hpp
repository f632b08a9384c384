// Linear probing, for a map's table and for a team's.
#ifndef BELLOWS_IMPL_MAP_TABLE_HPP
#define BELLOWS_IMPL_MAP_TABLE_HPP

#include <impl/emit/Bellows_ContainerState.hpp>
#include <impl/map/Bellows_MapBucket.hpp>
#include <impl/map/Bellows_MapGate.hpp>

namespace Bellows::Impl {

// A key, ready to be looked up in any table with this seed.
template <class Bucket>
struct Probe {
  // Each map has its own seed, since a map that is filled in another's order would otherwise
  // cluster.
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

// `size` buckets, and one beside them for the key that looks like a vacancy; see WordBucket.
//
// Signed sums wrap in their buckets. Each carry adds a multiple of its key's fingerprint to one
// word of the map's, which is therefore zero if every sum is in range. It is otherwise not zero,
// unless the fingerprints of several such keys cancel, which has a chance of about 2^-63.
template <class Bucket, Scope S = Scope::device>
struct Table {
  using Index = std::conditional_t<S == Scope::team, int, int64_t>;

  Bucket* buckets = nullptr;
  Index size = 0;
  Counters* counters = nullptr;

  // The first bucket that a key tries. A map's keys keep their order as it grows, so a rehash
  // streams. A team's table may turn keys away, so a weaker hash serves it, which spares hot keys a
  // tenth of their time.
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
    return look(at, probe) == Found::match ? buckets + at : nullptr;
  }

  // `full`, with nothing changed, if the gate or a full table keeps the key out.
  template <class Gate = OpenGate>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult upsert(Probe<Bucket> const& probe,
                                                  typename Bucket::Value const& value,
                                                  Gate const& gate = {}) const {
    return upsert_from(home(probe), probe, value, gate);
  }

  // The same, given the key's home.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult upsert_from(Index at, Probe<Bucket> const& probe,
                                                       typename Bucket::Value const& value,
                                                       Gate const& gate) const {
    InsertResult const result = search(at, probe, value, gate);
    return update(at, probe, value, result);
  }

  // The same, for a table that is to hold no more keys than its capacity.
  KOKKOS_FORCEINLINE_FUNCTION InsertResult
  upsert_within(ExactCapacity const& capacity, Probe<Bucket> const& probe,
                typename Bucket::Value const& value) const {
    Index at = home(probe);
    InsertResult result = InsertResult::present;
    if (look(at, probe) != Found::match) {
      result = capacity.decide([&](Permit permit) { return search(at, probe, value, permit); });
    }
    return update(at, probe, value, result);
  }

  // Combines if the key is in the first bucket that it would try. This has no loop.
  KOKKOS_FORCEINLINE_FUNCTION Found update_at_home(Probe<Bucket> const& probe,
                                                   typename Bucket::Value const& value) const {
    Index const at = home(probe);
    Found const found = buckets[at].template glance<S>(probe.tag);
    if (found == Found::match) combine(buckets[at], probe, value);
    return found;
  }

  // Combines with the value of a bucket that holds the probe's key.
  KOKKOS_FORCEINLINE_FUNCTION void combine(Bucket& bucket, Probe<Bucket> const& probe,
                                           typename Bucket::Value const& value) const {
    note_carry(probe, bucket.template combine<S>(value));
  }

  // Upserts those of the held records whose keys have one of their first two buckets, or may claim
  // it, and takes them out. Each phase is done for all before the next, so that their latencies
  // overlap. Returns the number of new keys.
  template <class Item, int N>
  KOKKOS_FORCEINLINE_FUNCTION int upsert_near_home(Item (&items)[N], uint64_t seed,
                                                   bool admits) const {
    auto const probe = [&](int b) { return Probe<Bucket>(items[b].get().key, seed); };
    auto const value = [&](int b) {
      return static_cast<typename Bucket::Value>(items[b].get().get());
    };
    Index at[N] = {};
    Found found[N] = {};
    int inserted = 0;
    BELLOWS_IMPL_UNROLL
    for (int probes = 0; probes < 2; ++probes) {
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (probes == 0 ? !items[b].present : found[b] != Found::other) continue;
        at[b] = probes == 0 ? home(probe(b)) : next(at[b]);
        found[b] = buckets[at[b]].template glance<S>(probe(b).tag);
      }
      auto const claims = [&](int b) {
        return admits && items[b].present && found[b] == Found::vacancy;
      };
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (claims(b)) found[b] = buckets[at[b]].template claim<S>(probe(b).tag, value(b));
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (!claims(b)) continue;
        ++inserted;
        items[b].present = !Bucket::claim_stores_value;
        if (items[b].present) found[b] = Found::match;
      }
    }
    int carries[N] = {};
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < N; ++b) {
      if (found[b] != Found::match) continue;
      carries[b] = buckets[at[b]].template combine<S>(value(b));
      items[b].present = false;
    }
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < N; ++b) {
      if (carries[b] != 0) note_carry(probe(b), carries[b]);
    }
    return inserted;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void note_carry(Probe<Bucket> const& probe, int carry) const {
    if (!Bucket::has_carries || carry == 0) return;
    uint64_t const fingerprint = mix(mix(Bucket::hash_of(probe.tag)) + (probe.aside ? 1 : 2)) | 1;
    fetch_add(&counters->carries, static_cast<uint64_t>(int64_t{carry}) * fingerprint);
  }

  // Advances `at` past the buckets of other keys.
  KOKKOS_FORCEINLINE_FUNCTION Found look(Index& at, Probe<Bucket> const& probe) const {
    for (Index probes = 0; probes < size; ++probes, at = next(at)) {
      Found const found = buckets[at].template glance<S>(probe.tag);
      if (found != Found::other) return found;
    }
    return Found::other;
  }

  // The same, but it claims a vacant bucket if the gate allows.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult search(Index& at, Probe<Bucket> const& probe,
                                                  typename Bucket::Value const& value,
                                                  Gate const& gate) const {
    for (uint32_t probes = 1;; ++probes, at = next(at)) {
      Found found = buckets[at].template glance<S>(probe.tag);
      if (found == Found::vacancy && gate.admits()) {
        found = buckets[at].template claim<S>(probe.tag, value);
      } else if (found == Found::vacancy) {
        found = buckets[at].template inspect<S>(probe.tag);  // Another may have brought the key.
        if (found == Found::vacancy) return InsertResult::full;
        order_memory<S>();  // This thread's later glances see that key too.
      }
      if (found != Found::other) {
        if (S == Scope::device && probes > inserter_probes) raise_to(&counters->farthest, probes);
        return found == Found::match ? InsertResult::present : InsertResult::inserted;
      }
      if (static_cast<Index>(probes) == size || !gate.keep_probing(probes)) {
        return InsertResult::full;
      }
    }
  }

  // This comes after the search's loop, so that the lanes of a warp update together.
  KOKKOS_FORCEINLINE_FUNCTION InsertResult update(Index at, Probe<Bucket> const& probe,
                                                  typename Bucket::Value const& value,
                                                  InsertResult result) const {
    bool const stored = result == InsertResult::inserted && Bucket::claim_stores_value;
    if (result != InsertResult::full && !stored) combine(buckets[at], probe, value);
    return result;
  }
};

}  // namespace Bellows::Impl

#endif
