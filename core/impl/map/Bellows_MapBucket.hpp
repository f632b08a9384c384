// The two kinds of slot in a hash table. A slot's key, once there, stays until the table is reset.
#ifndef BELLOWS_IMPL_MAP_BUCKET_HPP
#define BELLOWS_IMPL_MAP_BUCKET_HPP

#include <Bellows_KeyTraits.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Combine.hpp>

namespace Bellows::Impl {

// The value of a set's entries, which takes no room in a slot.
struct Nothing {};

template <class Value>
struct Payload {
  Value value;
  KOKKOS_FUNCTION Value const& get() const { return value; }
  KOKKOS_FUNCTION void set(Value const& first) { value = first; }
};
template <>
struct Payload<Nothing> {
  KOKKOS_FUNCTION static Nothing get() { return {}; }
  KOKKOS_FUNCTION static void set(Nothing /*first*/) {}
};

template <class Value, class Operation>
inline constexpr bool keeps_first =
    std::is_same_v<Value, Nothing> || std::is_same_v<Operation, Op::Any>;

enum class Found { vacancy, match, other };

// Lock-free. The key is a word, which a compare-and-swap takes from `vacant` to its final value.
// The value starts as the identity, so an update need not wait for whoever put the key there.
// The one key with the bits of `vacant` has a slot of its own beside the table, where it is a zero.
template <class K, class V, class Operation, class Traits>
struct WordSlot : Payload<V> {
  using Key = K;
  using Value = V;
  using Tag = Word<Key>;
  static constexpr Tag vacant = largest<Tag>;
  static constexpr bool claim_stores_value = keeps_first<Value, Operation>;

  KOKKOS_FUNCTION static Tag tag_of(Key const& key) {
    return from_bytes<Tag>(Traits::canonical(key));
  }
  KOKKOS_FUNCTION static uint64_t hash_of(Tag tag) { return tag; }

  // Whether the tag belongs beside the table. If so, it becomes what is stored there.
  KOKKOS_FUNCTION static bool set_aside(Tag& tag) {
    bool const aside = tag == vacant;
    if (aside) tag = 0;
    return aside;
  }

  KOKKOS_FUNCTION void reset() {
    word = vacant;
    if constexpr (!claim_stores_value) this->value = identity<Operation, Value>();
  }

  KOKKOS_FUNCTION bool occupied() const { return word != vacant; }
  KOKKOS_FUNCTION Key key(bool aside) const { return from_bytes<Key>(aside ? Tag{vacant} : word); }

  template <Scope S>
  KOKKOS_FUNCTION Found inspect(Tag tag) const {
    return compare(load_relaxed<S>(&word), tag);
  }

  // The same, but a vacancy may be out of date.
  template <Scope S>
  KOKKOS_FUNCTION Found glance(Tag tag) const {
    return compare(load_cached<S>(&word), tag);
  }

  // A vacancy means that the slot is now this key's.
  template <Scope S>
  KOKKOS_FUNCTION Found claim(Tag tag, [[maybe_unused]] Value const& first) {
    Found const found = compare(compare_exchange<S>(&word, Tag{vacant}, tag), tag);
    if constexpr (claim_stores_value) {
      if (found == Found::vacancy) this->set(first);
    }
    return found;
  }

  template <Scope S>
  KOKKOS_FUNCTION void combine([[maybe_unused]] Value const& other) {
    if constexpr (!claim_stores_value) combine_word<Operation, S>(&this->value, other);
  }

  KOKKOS_FUNCTION static Found compare(Tag held, Tag tag) {
    return held == tag ? Found::match : held == vacant ? Found::vacancy : Found::other;
  }

  Tag word;
};

// Any key and value, behind a state word. A compare-and-swap takes it from `vacant` to `filling`;
// the winner alone writes the key and the first value, waiting for nothing, and releases it as
// `ready`. Others wait out `filling`. A value wider than a word is updated under `locked`, which
// goes back to `ready` and does not hinder those who only read the key.
template <class K, class V, class Operation, class Traits>
struct GuardedSlot : Payload<V> {
  using Key = K;
  using Value = V;
  using Tag = Key;
  enum : uint32_t { vacant = 0, filling, ready, locked };
  static constexpr bool claim_stores_value = true;

  KOKKOS_FUNCTION static Tag tag_of(Key const& key) { return key; }
  KOKKOS_FUNCTION static uint64_t hash_of(Tag const& tag) { return Traits::hash(tag); }
  KOKKOS_FUNCTION static bool set_aside(Tag& /*tag*/) { return false; }

  // Clears all bytes, since an extract reads vacant keys and `store_guarded` exchanges padding.
  KOKKOS_FUNCTION void reset() {
    memset(__builtin_assume_aligned(this, alignof(GuardedSlot)), 0, sizeof(GuardedSlot));
  }

  KOKKOS_FUNCTION bool occupied() const { return state != vacant; }
  KOKKOS_FUNCTION Key key(bool /*aside*/) const { return stored_key; }

  template <Scope S>
  KOKKOS_FUNCTION Found inspect(Tag const& tag) const {
    uint32_t seen = load_acquire<S>(&state);
    if (seen == vacant) return Found::vacancy;
    while (seen == filling) {
      pause();
      seen = load_acquire<S>(&state);
    }
    return Traits::equal(stored_key, tag) ? Found::match : Found::other;
  }

  template <Scope S>
  KOKKOS_FUNCTION Found glance(Tag const& tag) const {
    return inspect<S>(tag);
  }

  template <Scope S>
  KOKKOS_FUNCTION Found claim(Tag const& tag, [[maybe_unused]] Value const& first) {
    bool const won = compare_exchange<S>(&state, uint32_t{vacant}, uint32_t{filling}) == vacant;
    if (won) {
      store_guarded<S>(&stored_key, tag);
      if constexpr (!std::is_same_v<Value, Nothing>) store_guarded<S, Value>(&this->value, first);
      store_release<S>(&state, ready);
    }
    return won ? Found::vacancy : inspect<S>(tag);
  }

  template <Scope S>
  KOKKOS_FUNCTION void combine([[maybe_unused]] Value const& other) {
    if constexpr (!keeps_first<Value, Operation> && is_word<Value>) {
      combine_word<Operation, S>(&this->value, other);
    } else if constexpr (!keeps_first<Value, Operation>) {
      if constexpr (S == Scope::team) {
        // Nobody reads a team's table before a barrier, so one lane may take the lock for its
        // peers.
        Peers const peers(this);
        Value const all = peers.reduce(other, Operation{});
        if (peers.rank() == 0) combine_locked<S>(all);
      } else {
        combine_locked<S>(other);
      }
    }
  }

  template <Scope S>
  KOKKOS_FUNCTION void combine_locked(Value const& other) {
    with_lock<S>(&state, ready, locked,
                 [&] { store_guarded<S, Value>(&this->value, Operation{}(this->value, other)); });
  }

  uint32_t state;  // It pads the value and the key to whole words.
  Key stored_key;
};

template <class Key, class Value, class Operation, class Traits>
using MapSlot = std::conditional_t<
    compares_bytes<Traits> && sizeof(Key) <= 8 &&
        (keeps_first<Value, Operation> || (is_word<Value> && has_identity<Operation, Value>)),
    WordSlot<Key, Value, Operation, Traits>, GuardedSlot<Key, Value, Operation, Traits>>;

}  // namespace Bellows::Impl

#endif
