// Linear probing, for a map's table and for a team's, and the gates that decide on new keys.
#ifndef BELLOWS_IMPL_MAP_TABLE_HPP
#define BELLOWS_IMPL_MAP_TABLE_HPP

#include <impl/backend/Bellows_Warp.hpp>
#include <impl/map/Bellows_MapBucket.hpp>

namespace Bellows::Impl {

// A key, ready to be looked up in any table with this seed.
template <class Slot>
struct Probe {
  // Maps have seeds of their own, or one filled in another's order would cluster.
  KOKKOS_FUNCTION Probe(typename Slot::Key const& key, uint64_t seed)
      : tag(Slot::tag_of(key)), hash(mix(Slot::hash_of(tag) ^ seed)), aside(Slot::set_aside(tag)) {}

  typename Slot::Tag tag;
  uint64_t hash;
  bool aside;
};

enum class Verdict { granted, denied, undecided };

// Admits every key. A gate is asked before a vacant slot is claimed, and told the outcome.
struct OpenGate {
  KOKKOS_FUNCTION static Verdict enter() { return Verdict::granted; }
  KOKKOS_FUNCTION static void leave(bool /*inserted*/) {}
  KOKKOS_FUNCTION static bool keep_probing(int64_t /*probes*/) { return true; }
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
      if (keys(fetch_add(size, attempt + 1)) < capacity) return Verdict::granted;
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
    fetch_add(size, inserted ? -attempt : -attempt - 1);
  }
};

// `size` slots, and one beside them.
template <class Slot, Scope S = Scope::device>
struct Table {
  using Index = std::conditional_t<S == Scope::team, int, int64_t>;

  Slot* slots = nullptr;
  Index size = 0;

  // A map's keys keep their order as it grows, so a rehash streams. A team's table uses other bits.
  KOKKOS_FUNCTION Index home(Probe<Slot> const& probe) const {
    if (probe.aside) return size;
    if constexpr (S == Scope::team) {
      return static_cast<Index>((probe.hash & 0xffffffffU) * static_cast<uint32_t>(size) >> 32);
    } else {
      return static_cast<Index>(multiply_high(probe.hash, size));
    }
  }

  KOKKOS_FUNCTION Index next(Index at) const { return at + 1 == size ? 0 : at + 1; }
  KOKKOS_FUNCTION typename Slot::Key key_at(Index at) const { return slots[at].key(at == size); }

  KOKKOS_FUNCTION Slot* find(Probe<Slot> const& probe) const {
    Index at = home(probe);
    for (Index probes = 0; probes < size; ++probes, at = next(at)) {
      Found const found = slots[at].template glance<S>(probe.tag);
      if (found != Found::other) return found == Found::match ? slots + at : nullptr;
    }
    return nullptr;
  }

  // False, with nothing changed, if the gate or a full table keeps the key out.
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION bool upsert(Probe<Slot> const& probe,
                                          typename Slot::Value const& value, Gate& gate) const {
    Index at = home(probe);
    Found found = Found::other;
    for (Index probes = 1;; ++probes, at = next(at)) {
      found = slots[at].template glance<S>(probe.tag);
      if (found == Found::vacancy && !try_claim(slots[at], probe, value, gate, found)) return false;
      if (found != Found::other) break;
      if (probes == size || !gate.keep_probing(probes)) return false;
    }
    // Out of the loop, so that the lanes of a warp update together.
    if (found == Found::match || !Slot::claim_stores_value) slots[at].template combine<S>(value);
    return true;
  }

 private:
  template <class Gate>
  KOKKOS_FORCEINLINE_FUNCTION static bool try_claim(Slot& slot, Probe<Slot> const& probe,
                                                    typename Slot::Value const& value, Gate& gate,
                                                    Found& found) {
    while (true) {
      Verdict const verdict = gate.enter();
      if (verdict == Verdict::granted) {
        found = slot.template claim<S>(probe.tag, value);
        gate.leave(found == Found::vacancy);
        return true;
      }
      found = slot.template inspect<S>(probe.tag);  // Another thread may have brought the key.
      if (found != Found::vacancy) {
        order_memory<S>();  // This thread's later glances see that key too.
        return true;
      }
      if (verdict == Verdict::denied) return false;
    }
  }
};

}  // namespace Bellows::Impl

#endif
