#ifndef BELLOWS_IMPL_MAP_REF_HPP
#define BELLOWS_IMPL_MAP_REF_HPP

#include <impl/map/Bellows_MapState.hpp>

namespace Bellows::Impl {

/// `AccumulateMap::ref_type`: a map as the user's own kernels see it, at a fixed capacity.
/// Every call aborts if the map has grown or shrunk since the ref was taken.
template <class Slot, class Space>
class MapRef {
  using Key = typename Slot::Key;
  using Value = typename Slot::Value;
  static constexpr bool is_set = std::is_same_v<Value, Nothing>;

 public:
  MapRef() = default;
  explicit MapRef(MapState<Slot, Space> const& state)
      : slots_(state.slots),
        positions_(state.positions),
        ledger_(state.lend()),
        capacity_(state.capacity),
        seed_(state.seed) {}

  /// False, and counted in `dropped`, if the key is new and the map is full.
  [[nodiscard]] KOKKOS_FUNCTION bool try_upsert(Key const& key, Value const& value) const {
    ledger_.check_current();
    ExactGate gate{{}, &ledger_->size, capacity_};
    if (table().upsert(Probe<Slot>(key, seed_), value, gate)) return true;
    take_number(&ledger_->dropped);
    return false;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool try_upsert(Key const& key) const {
    static_assert(is_set, "Bellows::AccumulateMap: try_upsert needs a value, except for a set");
    return try_upsert(key, Nothing{});
  }

  /// The key's value, or null. What other threads upsert is sure to show once their kernel has
  /// ended.
  KOKKOS_FUNCTION Value* find(Key const& key) const {
    static_assert(!is_set, "Bellows::AccumulateMap: a set has no values to find; use contains");
    Slot* const slot = slot_of(key);
    return slot ? &slot->value : nullptr;
  }

  KOKKOS_FUNCTION bool contains(Key const& key) const { return slot_of(key) != nullptr; }

  /// The key's position in the last `extract`, or -1. Aborts unless this ref was taken after an
  /// `extract`, and no key has been inserted since.
  KOKKOS_FUNCTION int64_t index_of(Key const& key) const {
    Slot const* const slot = slot_of(key);
    if (positions_.data() == nullptr || ledger_->indexed != ledger_->size + 1) {
      Kokkos::abort(
          "Bellows::AccumulateMap: index_of needs an extract after the last insertion, and a ref "
          "taken after that");
    }
    return slot ? positions_(slot - slots_.data()) : -1;
  }

  KOKKOS_FUNCTION int64_t capacity() const { return capacity_; }

 private:
  KOKKOS_FUNCTION Table<Slot> table() const { return {slots_.data(), length_of(slots_) - 1}; }

  KOKKOS_FUNCTION Slot* slot_of(Key const& key) const {
    ledger_.check_current();
    return table().find(Probe<Slot>(key, seed_));
  }

  Kokkos::View<Slot*, Space> slots_;
  Kokkos::View<int64_t*, Space> positions_;
  LedgerRef<Space> ledger_;
  int64_t capacity_ = 0;
  uint64_t seed_ = 0;
};

}  // namespace Bellows::Impl

#endif
