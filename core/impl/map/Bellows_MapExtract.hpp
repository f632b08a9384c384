// Copies a map's entries out, and records where each went.
#ifndef BELLOWS_IMPL_MAP_EXTRACT_HPP
#define BELLOWS_IMPL_MAP_EXTRACT_HPP

#include <Bellows_Count.hpp>
#include <impl/map/Bellows_MapState.hpp>
#include <impl/primitives/Bellows_Compaction.hpp>
#include <impl/primitives/Bellows_MergeSort.hpp>

namespace Bellows::Impl {

template <class Slot>
struct ExtractedKey {
  typename Slot::Key key;
  int64_t slot;  // -1 if vacant
};

template <class Slot>
struct ReadKey {
  Table<Slot> table;

  KOKKOS_FUNCTION ExtractedKey<Slot> operator()(int64_t at) const {
    return {table.key_at(at), table.slots[at].occupied() ? at : -1};
  }
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    prefetch_bytes(table.slots + begin, table.slots + end);
  }
  KOKKOS_FUNCTION bool operator()(ExtractedKey<Slot> const& entry) const { return entry.slot >= 0; }
};

template <class Slot>
struct WriteEntry {
  Slot const* slots;
  int64_t* positions;
  Strided<typename Slot::Key> keys;
  Strided<typename Slot::Value> values;
  int64_t room;

  KOKKOS_FUNCTION void operator()(int64_t position, ExtractedKey<Slot> const& entry) const {
    positions[entry.slot] = position;
    if (position >= room) return;
    keys(position) = entry.key;
    if constexpr (!std::is_same_v<typename Slot::Value, Nothing>) {
      values(position) = slots[entry.slot].get();
    }
  }
};

template <class Slot>
struct WriteEntries {
  ExtractedKey<Slot> const* entries;
  int64_t const* count;
  WriteEntry<Slot> write;

  KOKKOS_FUNCTION void operator()(int64_t position) const {
    if (position < *count) write(position, entries[position]);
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
  KOKKOS_FUNCTION void operator()(Ledger& ledger) const { ledger.indexed = ledger.size + 1; }
};

template <class Exec, class Slot, class Store>
void list_keys(Exec const& exec, Table<Slot> const& table, Store const& store, int64_t* count) {
  using Body = Compaction<ExtractedKey<Slot>, ReadKey<Slot>, ReadKey<Slot>, Store>;
  lookback_scan(exec, "Bellows::AccumulateMap::extract", table.size + 1,
                Body{{table}, {table}, store, largest<int64_t>}, count);
}

template <class Traits, class Space, class Exec, class Slot>
void write_sorted(Exec const& exec, std::string const& label, Table<Slot> const& table,
                  WriteEntry<Slot> const& write, int64_t most, int64_t* count) {
  using Entry = ExtractedKey<Slot>;
  Temporary<Entry*, Space> const buffer(exec, label + "::sort", 2 * most);
  list_keys(exec, table, StoreAt<Entry>{{buffer.data()}}, count);
  Entry const* const entries =
      merge_sort(exec, buffer.data(), buffer.data() + most, count, most, ByKey<Traits>{});
  for_each_index(exec, "Bellows::AccumulateMap::extract", most,
                 WriteEntries<Slot>{entries, count, write});
}

// Fills the first `room` keys and values, in the order of `SortTraits` unless that is void.
// The map has `most` keys or fewer.
template <class SortTraits, class Exec, class Slot, class Space>
Count<Space> extract(Exec const& exec, MapState<Slot, Space>& state,
                     Strided<typename Slot::Key> keys, Strided<typename Slot::Value> values,
                     int64_t room, [[maybe_unused]] int64_t most) {
  if (state.positions.data() == nullptr) {
    state.positions = allocate<Kokkos::View<int64_t*, Space>>(exec, state.label + "::positions",
                                                              length_of(state.slots));
  }
  auto const count = new_count<Space>(exec);
  WriteEntry<Slot> const write{state.slots.data(), state.positions.data(), keys, values, room};
  if constexpr (std::is_void_v<SortTraits>) {
    list_keys(exec, state.table(), write, count.data());
  } else {
    write_sorted<SortTraits, Space>(exec, state.label, state.table(), write, most, count.data());
  }
  update_ledger(exec, state.ledger.view.data(), MarkIndexed{});
  return Count<Space>(count);
}

}  // namespace Bellows::Impl

#endif
