// Copies a map's entries out, and records where each went.
#ifndef BELLOWS_IMPL_MAP_EXTRACT_HPP
#define BELLOWS_IMPL_MAP_EXTRACT_HPP

#include <Bellows_Count.hpp>
#include <impl/map/Bellows_MapState.hpp>
#include <impl/primitives/Bellows_Compaction.hpp>
#include <impl/primitives/Bellows_MergeSort.hpp>
#include <impl/primitives/Bellows_RadixSort.hpp>

namespace Bellows::Impl {

template <class Bucket>
struct alignas(pair_alignment<typename Bucket::Key, int64_t>) ExtractedKey {
  typename Bucket::Key key;
  int64_t bucket;  // -1 if vacant
};

template <class Bucket>
struct ReadKey {
  Table<Bucket> table;

  KOKKOS_FUNCTION ExtractedKey<Bucket> operator()(int64_t at) const {
    return {table.key_at(at), table.buckets[at].occupied() ? at : -1};
  }
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    prefetch_bytes(table.buckets + begin, table.buckets + end);
  }
  KOKKOS_FUNCTION bool operator()(ExtractedKey<Bucket> const& entry) const {
    return entry.bucket >= 0;
  }
};

// A sort moves the keys alone. Finding a key's bucket afterwards costs no further cache miss, since
// its value lies there.
template <class Key>
struct BareKey {
  Key key;
};

template <class Bucket>
struct ReadBareKey : ReadKey<Bucket> {
  using Item = BareKey<typename Bucket::Key>;

  KOKKOS_FUNCTION Item operator()(int64_t at) const { return {this->table.key_at(at)}; }
  KOKKOS_FUNCTION bool keeps(int64_t at, Item const& /*item*/) const {
    return this->table.buckets[at].occupied();
  }
};

template <class Key>
struct StoreBareKey {
  BareKey<Key>* keys;

  template <class Entry>
  KOKKOS_FUNCTION void operator()(int64_t position, Entry const& entry) const {
    assign(keys[position].key, entry.key);
  }
};

template <class Bucket>
struct WriteEntry {
  Bucket const* buckets;
  int64_t* positions;
  Strided<typename Bucket::Key> keys;
  Strided<typename Bucket::Value> values;
  int64_t room;

  KOKKOS_FUNCTION void operator()(int64_t position, ExtractedKey<Bucket> const& entry) const {
    positions[entry.bucket] = position;
    if (position >= room) return;
    assign(keys(position), entry.key);
    if constexpr (!std::is_same_v<typename Bucket::Value, Nothing>) {
      assign(values(position), buckets[entry.bucket].get());
    }
  }
};

template <class Bucket>
struct WriteEntries {
  BareKey<typename Bucket::Key> const* keys;
  int64_t const* count;
  Table<Bucket> table;
  uint64_t seed;
  WriteEntry<Bucket> write;

  KOKKOS_FUNCTION void operator()(int64_t position) const {
    if (position >= *count) return;
    auto const key = keys[position].key;
    Bucket const* const bucket = table.find({key, seed});
    if (bucket == nullptr) {
      return abort_kernel(
          "Bellows::AccumulateMap::extract: by its traits, a key differs from itself");
    }
    write(position, {key, bucket - table.buckets});
  }
};

template <class Traits>
struct ByKey {
  template <class Entry>
  KOKKOS_FUNCTION bool operator()(Entry const& a, Entry const& b) const {
    return Traits::less(a.key, b.key);
  }
};

struct MarkIndexed {
  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    if (counters.carries != 0) {
      abort_kernel("Bellows::AccumulateMap::extract: a sum does not fit the type of the values");
    }
    counters.indexed = counters.size + 1;
  }
};

// Stores the keys that `keep` accepts, in the order of their buckets. `keep` is called for vacant
// buckets too.
template <class Exec, class Bucket, class Keep, class Store>
void list_keys(Exec const& exec, std::string const& label, Table<Bucket> const& table,
               Keep const& keep, Store const& store, int64_t* count) {
  using Body = Compaction<ExtractedKey<Bucket>, ReadKey<Bucket>, Keep, Store>;
  lookback_scan(exec, label, table.size + 1, Body{{table}, keep, store, largest<int64_t>}, count);
}

template <class Exec, class Bucket, class Store>
void list_keys(Exec const& exec, Table<Bucket> const& table, Store const& store, int64_t* count) {
  list_keys(exec, "Bellows::AccumulateMap::extract", table, ReadKey<Bucket>{table}, store, count);
}

// The table's `most` or fewer keys in ascending order, somewhere in `buffer`.
template <class Traits, class Exec, class Bucket, class Entry, class Space>
Entry const* sort_keys(Exec const& exec, std::string const& label, Table<Bucket> const& table,
                       int64_t most, int64_t* count, Temporary<Entry*, Space>& buffer) {
  using Key = typename Bucket::Key;
  constexpr int bits = RadixKey<Key>::bits;
  if constexpr (has_radix_order<Traits, Key> && bits <= Tuning<Exec>::radix_key_bits) {
    if (most >= tile_items(Tuning<Exec>::radix_keys_per_bit * bits, 1)) {
      buffer = {exec, label + "::sort", most};
      radix_sort(exec, label, ReadBareKey<Bucket>{{table}}, table.size + 1, bits, buffer.data(),
                 most, count);
      return buffer.data();
    }
  }
  buffer = {exec, label + "::sort", 2 * most};
  list_keys(exec, table, StoreBareKey<Key>{buffer.data()}, count);
  return merge_sort(exec, buffer.data(), buffer.data() + most, count, most, ByKey<Traits>{});
}

// The entries are written by a kernel of their own. Its accesses to the buckets and positions are
// random, and would push what a sort's last pass has half written out of the cache.
template <class Traits, class Exec, class Bucket, class Space>
void write_sorted(Exec const& exec, MapState<Bucket, Space> const& state,
                  WriteEntry<Bucket> const& write, int64_t most, int64_t* count) {
  Temporary<BareKey<typename Bucket::Key>*, Space> buffer;
  auto const* const keys = sort_keys<Traits>(exec, state.label, state.table(), most, count, buffer);
  for_each_index(exec, "Bellows::AccumulateMap::extract", most,
                 WriteEntries<Bucket>{keys, count, state.table(), state.seed, write});
}

// Fills the first `room` keys and values, in the order of `SortTraits` unless that is void.
// The map has `most` keys or fewer.
template <class SortTraits, class Exec, class Bucket, class Space>
Count<Space> extract(Exec const& exec, MapState<Bucket, Space>& state,
                     Strided<typename Bucket::Key> keys, Strided<typename Bucket::Value> values,
                     int64_t room, [[maybe_unused]] int64_t most) {
  if (state.positions.data() == nullptr) {
    state.positions = allocate<Kokkos::View<int64_t*, Space>>(exec, state.label + "::positions",
                                                              length_of(state.buckets));
  }
  auto const count = new_count<Space>(exec);
  WriteEntry<Bucket> const write{state.buckets.data(), state.positions.data(), keys, values, room};
  if constexpr (std::is_void_v<SortTraits>) {
    list_keys(exec, state.table(), write, count.data());
  } else {
    write_sorted<SortTraits>(exec, state, write, most, count.data());
  }
  state.update(exec, MarkIndexed{});
  return Count<Space>(count);
}

}  // namespace Bellows::Impl

#endif
