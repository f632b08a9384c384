// The two kinds of bucket in a hash table. A bucket's key, once there, stays until the table is
// reset. `combine` returns the carry of a signed sum, and otherwise 0.
#ifndef BELLOWS_IMPL_MAP_BUCKET_HPP
#define BELLOWS_IMPL_MAP_BUCKET_HPP

#include <Bellows_KeyTraits.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Combine.hpp>

namespace Bellows::Impl {

// The value of a set's entries, which takes no room in a bucket.
struct Nothing {};

template <class Value>
struct Payload {
  Value value;
  KOKKOS_FUNCTION Value const& get() const { return value; }
  KOKKOS_FUNCTION void set(Value const& first) { assign(value, first); }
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
// The value starts as the identity, so an update need not wait for whoever put the key there. The
// one key with the bits of `vacant` has a bucket of its own beside the table, where it is stored as
// zero.
template <class K, class V, class Operation, class Traits>
struct WordBucket : Payload<V> {
  using Key = K;
  using Value = V;
  using Tag = Word<Key>;
  static constexpr Tag vacant = largest<Tag>;
  static constexpr bool claim_stores_value = keeps_first<Value, Operation>;
  static constexpr bool has_carries = checks_overflow<Operation, Value>;

  KOKKOS_FUNCTION static Tag tag_of(Key const& key) {
    return from_bytes<Tag>(Traits::canonical(key));
  }
  KOKKOS_FUNCTION static Key key_of(Tag tag, bool aside) {
    // Zero less one is `vacant`. With a conditional here, nvcc would hold both the key and the tag
    // in registers.
    return from_bytes<Key>(static_cast<Tag>(tag - aside));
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
    if constexpr (!claim_stores_value) assign(this->value, identity<Operation, Value>());
  }

  KOKKOS_FUNCTION bool occupied() const { return word != vacant; }
  KOKKOS_FUNCTION Key key(bool aside) const { return key_of(word, aside); }

  template <Scope S>
  KOKKOS_FUNCTION Found inspect(Tag tag) const {
    return compare(load_relaxed<S>(&word), tag);
  }

  // The same, but a vacancy may be out of date.
  template <Scope S>
  KOKKOS_FUNCTION Found glance(Tag tag) const {
    return compare(load_cached<S>(&word), tag);
  }

  // Returns `vacancy` if this call has taken the bucket for the key.
  template <Scope S>
  KOKKOS_FUNCTION Found claim(Tag tag, [[maybe_unused]] Value const& first) {
    Found const found = compare(compare_exchange<S>(&word, Tag{vacant}, tag), tag);
    if constexpr (claim_stores_value) {
      if (found == Found::vacancy) this->set(first);
    }
    return found;
  }

  template <Scope S>
  KOKKOS_FUNCTION int combine([[maybe_unused]] Value const& other) {
    int carry = 0;
    if constexpr (!claim_stores_value) carry = combine_word<Operation, S>(&this->value, other);
    return carry;
  }

  KOKKOS_FUNCTION void unlock() {}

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
struct GuardedBucket : Payload<V> {
  using Key = K;
  using Value = V;
  using Tag = Key;
  enum : uint32_t { vacant = 0, filling, ready, locked };
  static constexpr bool claim_stores_value = true;
  static constexpr bool has_carries = checks_overflow<Operation, Value>;

  KOKKOS_FUNCTION static Tag tag_of(Key const& key) { return key; }
  KOKKOS_FUNCTION static Key key_of(Tag const& tag, bool /*aside*/) { return tag; }
  KOKKOS_FUNCTION static uint64_t hash_of(Tag const& tag) { return Traits::hash(tag); }
  KOKKOS_FUNCTION static bool set_aside(Tag& /*tag*/) { return false; }

  // Clears all bytes, since an extract reads vacant keys and `store_guarded` exchanges padding.
  // A memset here crashes nvcc under _FORTIFY_SOURCE=3.
  KOKKOS_FUNCTION void reset() {
    using Piece = Bytes<min(alignof(GuardedBucket), 16)>;
    for (std::size_t k = 0; k < sizeof(GuardedBucket) / sizeof(Piece); ++k) {
      reinterpret_cast<Piece*>(this)[k] = Piece{};
    }
  }

  // After an operation that threw.
  KOKKOS_FUNCTION void unlock() {
    if (state == locked) state = ready;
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
    reconverge();
    return won ? Found::vacancy : inspect<S>(tag);
  }

  template <Scope S>
  KOKKOS_FUNCTION int combine([[maybe_unused]] Value const& other) {
    int carry = 0;
    if constexpr (!keeps_first<Value, Operation> && is_word<Value>) {
      carry = combine_word<Operation, S>(&this->value, other);
    } else if constexpr (!keeps_first<Value, Operation> && S == Scope::team) {
      // Nobody reads a team's table before a barrier, so one lane may take the lock for its peers.
      Peers const peers(this);
      Carried const all = peers.reduce(Carried{other, 0}, Join{});
      if (peers.rank() == 0) carry = combine_locked<S>(all);
    } else if constexpr (!keeps_first<Value, Operation>) {
      carry = combine_locked<S>({other, 0});
    }
    return carry;
  }

  struct Carried {
    Value value;
    int carry;
  };

  struct Join {
    KOKKOS_FUNCTION Carried operator()(Carried const& a, Carried const& b) const {
      int carry = 0;
      if constexpr (has_carries) carry = a.carry + b.carry + carry_of(a.value, b.value);
      return {Operation{}(a.value, b.value), carry};
    }
  };

  template <Scope S>
  KOKKOS_FUNCTION int combine_locked(Carried const& other) {
    int carry = 0;
    with_lock<S>(&state, ready, locked, [&] {
      Carried const all = Join{}({this->value, 0}, other);
      store_guarded<S, Value>(&this->value, all.value);
      carry = all.carry;
    });
    return carry;
  }

  uint32_t state;  // It pads the value and the key to whole words.
  Key stored_key;
};

template <class Key, class Value, class Operation, class Traits>
using MapBucket = std::conditional_t<
    compares_bytes<Traits> && sizeof(Key) <= 8 &&
        (keeps_first<Value, Operation> || (is_word<Value> && has_identity<Operation, Value>)),
    WordBucket<Key, Value, Operation, Traits>, GuardedBucket<Key, Value, Operation, Traits>>;

}  // namespace Bellows::Impl

#endif
