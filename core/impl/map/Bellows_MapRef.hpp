#ifndef BELLOWS_IMPL_MAP_REF_HPP
#define BELLOWS_IMPL_MAP_REF_HPP

#include <impl/map/Bellows_MapState.hpp>

namespace Bellows::Impl {

/// `AccumulateMap::ref_type`: a map as the user's own kernels see it, at a fixed capacity. A search
/// or an update aborts if the map is open, or has grown or shrunk since the ref was taken.
template <class Bucket, class Space>
class MapRef {
  using Key = typename Bucket::Key;
  using Value = typename Bucket::Value;
  static constexpr bool is_set = std::is_same_v<Value, Nothing>;

 public:
  MapRef() = default;
  explicit MapRef(MapState<Bucket, Space> const& state)
      : buckets_(state.buckets),
        positions_(state.positions),
        counters_(state.for_ref()),
        capacity_(state.capacity),
        seed_(state.seed) {}

  /// Combines or inserts. Exactly one call reports a key as `inserted`. If the key is new and the
  /// map is `full`, that is counted in `dropped`.
  [[nodiscard]] KOKKOS_FUNCTION InsertResult try_insert(Key const& key, Value const& value) const {
    counters_.check_current();
    InsertResult const result =
        table().upsert_within({&counters_->size, capacity_}, Probe<Bucket>(key, seed_), value);
    if (result == InsertResult::full) take_number(&counters_->dropped);
    return result;
  }

  [[nodiscard]] KOKKOS_FUNCTION InsertResult try_insert(Key const& key) const {
    static_assert(is_set, "Bellows::AccumulateMap: try_insert needs a value, except for a set");
    return try_insert(key, Nothing{});
  }

  /// The same, but only says whether the value went in.
  [[nodiscard]] KOKKOS_FUNCTION bool try_upsert(Key const& key, Value const& value) const {
    return try_insert(key, value) != InsertResult::full;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool try_upsert(Key const& key) const {
    static_assert(is_set, "Bellows::AccumulateMap: try_upsert needs a value, except for a set");
    return try_upsert(key, Nothing{});
  }

  /// The key's value, or null. What other threads upsert is sure to show once their kernel has
  /// ended.
  KOKKOS_FUNCTION Value* find(Key const& key) const {
    static_assert(!is_set, "Bellows::AccumulateMap: a set has no values to find; use contains");
    Bucket* const bucket = bucket_of(key);
    return bucket ? &bucket->value : nullptr;
  }

  KOKKOS_FUNCTION bool contains(Key const& key) const { return bucket_of(key) != nullptr; }

  /// The key's position in the last `extract`, or -1. Aborts unless this ref was taken after an
  /// `extract`, and the map has had no insertion, `erase_if` or `clear` since.
  KOKKOS_FUNCTION int64_t index_of(Key const& key) const {
    Bucket const* const bucket = bucket_of(key);
    if (positions_.data() == nullptr || counters_->indexed != counters_->size + 1) {
      abort_kernel(
          "Bellows::AccumulateMap: index_of needs an extract after the last insertion, and a ref "
          "taken after that");
    }
    return bucket ? positions_(bucket - buckets_.data()) : -1;
  }

  KOKKOS_FUNCTION int64_t capacity() const { return capacity_; }

 private:
  KOKKOS_FUNCTION Table<Bucket> table() const {
    return {buckets_.data(), length_of(buckets_) - 1, counters_.view.data()};
  }

  KOKKOS_FUNCTION Bucket* bucket_of(Key const& key) const {
    counters_.check_current();
    return table().find(Probe<Bucket>(key, seed_));
  }

  Kokkos::View<Bucket*, Space> buckets_;
  Kokkos::View<int64_t*, Space> positions_;
  CountersRef<Space> counters_;
  int64_t capacity_ = 0;
  uint64_t seed_ = 0;
};

}  // namespace Bellows::Impl

#endif
