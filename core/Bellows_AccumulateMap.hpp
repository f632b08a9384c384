#ifndef BELLOWS_ACCUMULATE_MAP_HPP
#define BELLOWS_ACCUMULATE_MAP_HPP

#include <Bellows_Count.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_KeyTraits.hpp>
#include <Bellows_Op.hpp>
#include <impl/base/Bellows_Overlap.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/map/Bellows_MapErase.hpp>
#include <impl/map/Bellows_MapGrowingRef.hpp>
#include <impl/map/Bellows_MapOutput.hpp>
#include <impl/map/Bellows_MapRef.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// Asks `extract` to order the entries by key.
struct Sorted {};
inline constexpr Sorted sorted{};

/// What `extract` returns: Views of exactly the map's size.
template <class Key, class Value, class Space>
struct MapEntries {
  Impl::WholeView<Key, Space> keys;
  Impl::WholeView<Value, Space> values;
};
template <class Key, class Space>
struct MapEntries<Key, void, Space> {
  Impl::WholeView<Key, Space> keys;
};

/// One value for each key: the combination of all that `parallel_emit` added for it with
/// `emit(key, value)`. With `void` values it is a set, and the call is `emit(key)`. No key is
/// reserved, and the capacity counts keys. Copies share the contents, as Views do. While a signed
/// sum is outside its type, every call that waits throws.
template <class Key, class Value, class Operation = Op::Sum, class Space = Impl::DefaultSpace,
          class Traits = KeyTraits<Key>>
class AccumulateMap {
  static constexpr bool is_set = std::is_void_v<Value>;
  using Stored = std::conditional_t<is_set, Impl::Nothing, Value>;
  static_assert(Impl::check_plain_data<Key>() && Impl::check_plain_data<Stored>() &&
                Impl::check_operation<std::conditional_t<is_set, Op::Any, Operation>, Stored>());
  using Bucket = Impl::MapBucket<Key, Stored, Operation, Traits>;
  using State = Impl::MapState<Bucket, Space>;

  template <class... Order>
  using IfOrder =
      std::enable_if_t<sizeof...(Order) <= 1 && (std::is_same_v<Order, Sorted> && ...), int>;
  template <class View>
  using IfView = std::enable_if_t<Kokkos::is_view<View>::value, int>;

 public:
  using key_type = Key;
  using value_type = Value;
  using memory_space = Space;
  using entries_type = MapEntries<Key, Value, Space>;
  using ref_type = Impl::MapRef<Bucket, Space>;
  using growing_ref_type = Impl::MapGrowingRef<Bucket, Space>;
  using emitter_type = typename Impl::MapWriter<Bucket>::Argument;
  using inserter_type = Impl::MapInserter<Bucket>;

  AccumulateMap() = default;

  /// Does not wait.
  template <class Exec>
  AccumulateMap(Exec const& exec, std::string const& label, std::int64_t capacity = 0)
      : state_(Impl::share<State>(exec, label, capacity)) {}

  std::string const& label() const { return state_->label; }
  std::int64_t capacity() const { return state_->capacity; }
  /// Throws while the map is open.
  ref_type ref() const { return ref_type(*state_); }

  /// Lets any kernels on `exec` upsert without a limit. Does not wait. The map is then *open*, and
  /// its plain refs abort. Any other call that takes an instance or fills the map *closes* it: that
  /// call waits and takes the new keys in (`clear` drops them), or throws if they found no memory.
  /// The growing ref aborts from then on.
  template <class Exec>
  growing_ref_type growing_ref(Exec const& exec) const {
    return growing_ref_type(
        Impl::open_sink<Impl::MapInsertOutput<Exec, Bucket, Space>>(exec, *this));
  }

  /// Waits.
  template <class Exec>
  std::int64_t size(Exec const& exec) const {
    return Impl::closed_state(exec, *this).checked_counters(exec).size;
  }

  /// How many calls of `try_upsert` and `try_insert` were refused since the last `clear`. Waits.
  template <class Exec>
  std::int64_t dropped(Exec const& exec) const {
    return Impl::closed_state(exec, *this).checked_counters(exec).dropped;
  }

  /// Keeps the capacity. Waits only if the map is open.
  template <class Exec>
  void clear(Exec const& exec) const {
    state_->reset_counts(exec);
    Impl::reset_table(exec, label(), state_->table());
  }

  /// Waits if it has to grow. A failure changes nothing.
  template <class Exec>
  void reserve(Exec const& exec, std::int64_t n) const {
    state_->close(exec);
    if (Impl::checked_size(label(), "the capacity", n) > capacity()) {
      state_->reallocate(exec, n, size(exec), state_->seed);
    }
  }

  /// Waits. A failure changes nothing.
  template <class Exec>
  void shrink_to_fit(Exec const& exec) const {
    std::int64_t const n = size(exec);
    if (n < capacity()) state_->reallocate(exec, n, n, Impl::new_seed());
  }

  /// `extract(exec)` or `extract(exec, sorted)`: the entries, in new Views. Waits.
  template <class Exec, class... Order, IfOrder<Order...> = 0>
  entries_type extract(Exec const& exec, Order... /*order*/) const {
    std::int64_t const n = size(exec);
    entries_type entries;
    Impl::Strided<Stored> values{};
    entries.keys = Impl::allocate<decltype(entries.keys)>(exec, label() + "::keys", n);
    if constexpr (!is_set) {
      entries.values = Impl::allocate<decltype(entries.values)>(exec, label() + "::values", n);
      values = Impl::strided(entries.values);
    }
    Impl::extract<SortTraits<Order...>>(exec, *state_, Impl::strided(entries.keys), values, n, n);
    return entries;
  }

  /// Fills what fits in both Views, and returns the map's size. Does not wait.
  template <class Exec, class Keys, class Values, class... Order, IfView<Values> = 0,
            IfOrder<Order...> = 0>
  Count<Space> extract(Exec const& exec, Keys const& keys, Values const& values,
                       Order... /*order*/) const {
    static_assert(Impl::check_output<Exec, Keys, Key>() &&
                  Impl::check_output<Exec, Values, Value>());
    state_->close(exec);
    std::int64_t const room = Impl::min(Impl::length_of(keys), Impl::length_of(values));
    if (Impl::overlap(Impl::footprint(keys, 0, room), Impl::footprint(values, 0, room))) {
      Impl::fail(label(), "the Views for the keys and the values overlap");
    }
    return Impl::extract<SortTraits<Order...>>(exec, *state_, Impl::strided(keys),
                                               Impl::strided(values), room, capacity());
  }

  /// The same for a set.
  template <class Exec, class Keys, class... Order, IfView<Keys> = 0, IfOrder<Order...> = 0>
  Count<Space> extract(Exec const& exec, Keys const& keys, Order... /*order*/) const {
    static_assert(is_set, "Bellows::AccumulateMap::extract: pass a View for the values too");
    static_assert(Impl::check_output<Exec, Keys, Key>());
    state_->close(exec);
    return Impl::extract<SortTraits<Order...>>(exec, *state_, Impl::strided(keys), {},
                                               Impl::length_of(keys), capacity());
  }

 private:
  friend Impl::Access;
  template <class... Order>
  using SortTraits = std::conditional_t<sizeof...(Order) == 0, void, Traits>;

  Impl::Shared<State> state_;
};

/// Erases the entries for which `predicate(key, value)`, or `predicate(key)` in a set, is true, and
/// returns how many. The predicate runs once for each entry. Keeps the capacity. Does not wait.
template <class Exec, class Key, class Value, class Operation, class Space, class Traits,
          class Predicate>
Count<Space> erase_if(Exec const& exec,
                      AccumulateMap<Key, Value, Operation, Space, Traits> const& map,
                      Predicate const& predicate) {
  if constexpr (std::is_void_v<Value>) {
    static_assert(std::is_invocable_v<Predicate const&, Key const&>,
                  "Bellows::erase_if: a set's predicate must take (key)");
  } else {
    static_assert(std::is_invocable_v<Predicate const&, Key const&, Value const&>,
                  "Bellows::erase_if: a map's predicate must take (key, value)");
  }
  return Impl::erase_entries(exec, Impl::closed_state(exec, map), predicate);
}

}  // namespace Bellows

#endif
