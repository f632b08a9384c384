// Takes entries out of a map: lists those that stay, and rebuilds the table from the list. So
// erased keys leave no trace.
#ifndef BELLOWS_IMPL_MAP_ERASE_HPP
#define BELLOWS_IMPL_MAP_ERASE_HPP

#include <impl/map/Bellows_MapExtract.hpp>

namespace Bellows::Impl {

template <class Bucket, class Predicate>
struct Survives {
  Bucket const* buckets;
  Predicate erases;

  KOKKOS_FUNCTION bool operator()(ExtractedKey<Bucket> const& entry) const {
    if (entry.bucket < 0) return false;
    if constexpr (std::is_same_v<typename Bucket::Value, Nothing>) {
      return !static_cast<bool>(erases(entry.key));
    } else {
      return !static_cast<bool>(erases(entry.key, buckets[entry.bucket].get()));
    }
  }
};

template <class Bucket>
struct StoreRecord {
  Bucket const* buckets;
  MapRecord<Bucket>* records;

  KOKKOS_FUNCTION void operator()(int64_t position, ExtractedKey<Bucket> const& entry) const {
    assign(records[position], MapRecord<Bucket>::of(entry.key, buckets[entry.bucket].get()));
  }
};

template <class Bucket>
struct Reinsert {
  MapRecord<Bucket> const* records;
  int64_t const* count;
  Table<Bucket> table;
  uint64_t seed;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (i < *count) table.upsert(Probe<Bucket>(records[i].key, seed), records[i].get());
  }
};

template <class Exec, class Bucket, class Space, class Predicate>
Count<Space> erase_entries(Exec const& exec, MapState<Bucket, Space>& state,
                           Predicate const& erases) {
  std::string const label = state.label + "::erase_if";
  Table<Bucket> const table = state.table();
  Temporary<MapRecord<Bucket>*, Space> const kept(exec, state.label + "::kept", state.capacity);
  auto const count = new_count<Space>(exec);
  list_keys(exec, label, table, Survives<Bucket, Predicate>{table.buckets, erases},
            StoreRecord<Bucket>{table.buckets, kept.data()}, count.data());
  reset_table(exec, label, table);
  for_each_index(exec, label, state.capacity,
                 Reinsert<Bucket>{kept.data(), count.data(), table, state.seed});
  state.update(exec, KeepOnly{count.data()});
  return Count<Space>(count);
}

}  // namespace Bellows::Impl

#endif
