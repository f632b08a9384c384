// A map's storage, and the kernels that move entries between tables.
#ifndef BELLOWS_IMPL_MAP_STATE_HPP
#define BELLOWS_IMPL_MAP_STATE_HPP

#include <impl/emit/Bellows_ContainerState.hpp>
#include <impl/map/Bellows_MapTable.hpp>
#include <impl/memory/Bellows_Growth.hpp>

namespace Bellows::Impl {

// An entry outside a table.
template <class Bucket>
struct MapRecord : Payload<typename Bucket::Value> {
  typename Bucket::Key key;

  KOKKOS_FUNCTION static MapRecord of(typename Bucket::Key const& key,
                                      typename Bucket::Value const& value) {
    Uninitialized<MapRecord> record;
    assign(record.value.key, key);
    record.value.set(value);
    return record.value;
  }
};

template <class Bucket>
struct ResetBuckets {
  Bucket* buckets;

  KOKKOS_FUNCTION void operator()(int64_t at) const { buckets[at].reset(); }
};

template <class Exec, class Bucket>
void reset_table(Exec const& exec, std::string const& label, Table<Bucket> const& table) {
  for_each_index(exec, label + "::clear", table.size + 1, ResetBuckets<Bucket>{table.buckets});
}

template <class Bucket>
struct Rehash {
  Table<Bucket> from;
  Table<Bucket> to;
  uint64_t seed;

  KOKKOS_FUNCTION void operator()(int64_t at) const {
    if (!from.buckets[at].occupied()) return;
    to.upsert(Probe<Bucket>(from.key_at(at), seed), from.buckets[at].get());
  }
};

// Adds all entries to a table that has room for them, without counting them.
template <class Exec, class Bucket>
void rehash(Exec const& exec, std::string const& label, Table<Bucket> const& from,
            Table<Bucket> const& to, uint64_t seed) {
  for_each_index(exec, label + "::rehash", from.size + 1, Rehash<Bucket>{from, to, seed});
}

template <class Bucket, class Space>
struct MapState : ContainerState<Space> {
  static constexpr char const* kind = "AccumulateMap";

  template <class Exec>
  MapState(Exec const& exec, std::string const& name, int64_t keys)
      : ContainerState<Space>(exec, name) {
    reallocate(exec, checked_size(name, "the capacity", keys), 0, new_seed());
  }

  ~MapState() { this->open_round.reset(); }

  Table<Bucket> table() const { return table_in(buckets); }

  // Waits, and throws if a sum is out of range.
  template <class Exec>
  Counters checked_counters(Exec const& exec) const {
    Counters const now = this->read_counters(exec);
    check_sums(now.carries);
    return now;
  }

  void check_sums(uint64_t carries) const {
    if (carries == 0) return;
    fail(this->label, "the sum of a key's values is outside the range of a signed type of ",
         sizeof(typename Bucket::Value), " bytes; clear the map, and use a wider one");
  }

  template <class Exec>
  void reallocate(Exec const& exec, int64_t keys, int64_t size, uint64_t with_seed) {
    int64_t const count = max(saturating_product(keys, buckets_per_key), 1);
    auto const moved = allocate<Kokkos::View<Bucket*, Space>>(exec, this->label, count + 1);
    reset_table(exec, this->label, table_in(moved));
    if (size > 0) rehash(exec, this->label, table(), table_in(moved), with_seed);
    this->start_epoch(exec, size);
    buckets = moved;
    positions = {};
    capacity = keys;
    seed = with_seed;
  }

  // For a map that has come to hold `size` keys.
  template <class Exec>
  void grow(Exec const& exec, Demand const& demand, int64_t size) {
    positions = {};  // The new keys have outdated them.
    grow_to_meet(demand, [&](int64_t keys) { reallocate(exec, keys, size, seed); });
  }

  Kokkos::View<Bucket*, Space> buckets;
  Kokkos::View<int64_t*, Space> positions;  // of each bucket's key in the last extract
  int64_t capacity = 0;
  uint64_t seed = 0;

 private:
  Table<Bucket> table_in(Kokkos::View<Bucket*, Space> const& memory) const {
    return {memory.data(), length_of(memory) - 1, this->counters.view.data()};
  }
};

}  // namespace Bellows::Impl

#endif
