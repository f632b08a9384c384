// The inputs whose entries are distinct from the start: a map, and a dense View.
#ifndef BELLOWS_IMPL_CRS_SOURCES_HPP
#define BELLOWS_IMPL_CRS_SOURCES_HPP

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Argwhere.hpp>
#include <impl/crs/Bellows_CrsBuild.hpp>

namespace Bellows::Impl {

// The Index of a map that assemble accepts. Other KeyTraits could sort in another order.
template <class Map>
struct CoordinateMap {
  static_assert(!std::is_same_v<Map, Map>,
                "Bellows::assemble: pass an AccumulateMap with Kokkos::Array<Integer, 2> keys and "
                "the default KeyTraits");
};
template <class Integer, class Value, class Operation, class Space>
struct CoordinateMap<AccumulateMap<Kokkos::Array<Integer, 2>, Value, Operation, Space>> {
  static_assert(std::is_integral_v<Integer> && !std::is_void_v<Value>,
                "Bellows::assemble: the map needs integer rows and columns, and values");
  using Index = Integer;
};

template <class Index, class Value>
struct ExtractedEntries {
  Kokkos::Array<Index, 2> const* keys;
  Value const* values;

  KOKKOS_FUNCTION Coordinate coordinate(int64_t k) const {
    return {static_cast<int64_t>(keys[k][0]), static_cast<int64_t>(keys[k][1])};
  }
  KOKKOS_FUNCTION Value value(int64_t k) const { return values[k]; }
};

template <class Matrix, class Exec, class Map>
Matrix from_map(Exec const& exec, int64_t num_rows, int64_t num_cols, Map const& map,
                Storage storage) {
  using Index = typename CoordinateMap<Map>::Index;
  using Key = typename Map::key_type;
  using Value = typename Map::value_type;
  using Space = typename Map::memory_space;
  static_assert(check_access<Exec, Space>());
  CrsBuilder<Matrix> const builder(map.label(), num_rows, num_cols, storage);
  int64_t const nnz = map.size(exec);
  // Before Kokkos 4.4, a Temporary cannot hold a Kokkos::Array.
  Temporary<Index* [2], Space> const indices(exec, "Bellows::assemble::keys", nnz);
  auto* const keys = reinterpret_cast<Key*>(indices.data());
  Temporary<Value*, Space> const values(exec, "Bellows::assemble::values", nnz);
  extract<KeyTraits<Key>>(exec, *Access::state(map), {keys}, {values.data()}, nnz, nnz);
  ExtractedEntries<Index, Value> const entries{keys, values.data()};
  builder.template check_inside<Index, Index>(exec, entries, nnz, "sorted key");
  return builder.build(exec, entries, nnz);
}

template <class T>
struct DenseEntries {
  Elements<T, 2> dense;
  Extent columns;
  int64_t const* kept;  // positions, with the last index fastest

  KOKKOS_FUNCTION Coordinate coordinate(int64_t k) const {
    int64_t row = kept[k];
    int64_t const column = columns.divide(row);
    return {row, column};
  }
  KOKKOS_FUNCTION T& value(int64_t k) const {
    Coordinate const at = coordinate(k);
    return dense({{at.row, at.column}});
  }
};

template <class Matrix, class Exec, class Dense, class Predicate>
Matrix from_dense(Exec const& exec, Dense const& dense, Predicate const& keep, Storage storage) {
  static_assert(check_view<Exec, Dense>());
  static_assert(rank_of<Dense> == 2, "Bellows::sparsify: pass a View of rank 2");
  using T = typename Dense::const_value_type;
  static_assert(std::is_invocable_v<Predicate const&, T&>,
                "Bellows::sparsify: after the View, pass a CrsMatrix that is not const, or a "
                "predicate that takes an element and returns a bool");
  auto const num_cols = static_cast<int64_t>(dense.extent(1));
  CrsBuilder<Matrix> const builder(label_or(dense, "sparsify"), length_of(dense), num_cols,
                                   storage);
  auto const selection = select_elements(exec, dense, keep);
  int64_t const nnz = selection.count(exec);
  Temporary<int64_t*, typename Dense::memory_space> const kept(exec, "Bellows::sparsify", nnz);
  selection.indices(exec, kept.view());
  return builder.build(
      exec, DenseEntries<T>{elements_of<T>(dense), Extent::of(num_cols), kept.data()}, nnz);
}

}  // namespace Bellows::Impl

#endif
