// What `compact` and `gather` take: a View, `along<K>` of one, or a std::vector of Views.
#ifndef BELLOWS_IMPL_ARRAYS_HPP
#define BELLOWS_IMPL_ARRAYS_HPP

#include <Bellows_Along.hpp>
#include <impl/base/Bellows_IndexBox.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <tuple>
#include <vector>

namespace Bellows::Impl {

// A View whose index K has been moved to the front, so that its items are rows.
template <class View, int K>
struct AsRows {
  static_assert(Kokkos::is_view<View>::value, "Bellows: this argument must be a Kokkos::View");
  static_assert(rank_of<View> > 0, "Bellows::Selection: a View of rank 0 has no rows");
  static_assert(K == 0 || (K > 0 && K < rank_of<View>),
                "Bellows: the array has no such index; check along<K>");
  using view_type = View;
  using value_type = typename View::value_type;
  using non_const_value_type = typename View::non_const_value_type;
  using array_layout = typename View::array_layout;
  static constexpr int rank = rank_of<View>;
  static constexpr int axis = K;

  View const& view;

  static constexpr int index_at(int r) { return r == 0 ? K : r <= K ? r - 1 : r; }
  auto data() const { return view.data(); }
  auto extent(int r) const { return view.extent(index_at(r)); }
  auto stride(int r) const { return view.stride(index_at(r)); }
  bool is_default_constructed() const { return data() == nullptr && view.use_count() == 0; }
};

template <class View, int K>
IndexBox box_of(AsRows<View, K> const& rows) {
  return box_of_extents(rows, rows.rank);
}

template <class T>
inline constexpr bool is_list = false;
template <class T, class Allocator>
inline constexpr bool is_list<std::vector<T, Allocator>> = true;
template <int K, class Array>
inline constexpr bool is_list<Along<K, Array>> = is_list<std::decay_t<Array>>;

template <class T>
inline constexpr int axis_of = -1;
template <int K, class Array>
inline constexpr int axis_of<Along<K, Array>> = K;

// The AsRows of a View, or a std::vector of AsRows for a list of Views. An `along` overrides K.
template <int K = 0, class Array>
auto as_rows(Array const& array) {
  if constexpr (axis_of<Array> != -1) {
    return as_rows<axis_of<Array>>(array.array);
  } else if constexpr (is_list<Array>) {
    std::vector<decltype(as_rows<K>(array.front()))> list;
    list.reserve(array.size());
    for (auto const& one : array) list.push_back(as_rows<K>(one));
    return list;
  } else {
    return AsRows<Array, K>{array};
  }
}

// Calls f(rows...) once for all the arrays that are in no std::vector, and then once for each of
// the others. The arrays of one call are a *group*, and can share a kernel.
template <class F, class... Arrays>
void for_each_group(F const& f, Arrays const&... arrays) {
  [[maybe_unused]] auto const if_single = [](auto const& array) {
    if constexpr (is_list<std::decay_t<decltype(array)>>) {
      return std::tuple<>();
    } else {
      return std::make_tuple(as_rows(array));
    }
  };
  [[maybe_unused]] auto const if_listed = [&]([[maybe_unused]] auto const& array) {
    if constexpr (is_list<std::decay_t<decltype(array)>>) {
      for (auto const& rows : as_rows(array)) f(rows);
    }
  };
  if constexpr ((!is_list<Arrays> || ...)) std::apply(f, std::tuple_cat(if_single(arrays)...));
  (if_listed(arrays), ...);
}

// A contiguous, managed and writable View with the data type and the memory space of `View`.
template <class View>
using GatheredView = Kokkos::View<
    typename View::non_const_data_type,
    std::conditional_t<std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>,
                       typename View::execution_space::array_layout, typename View::array_layout>,
    typename View::memory_space>;

template <class Exec, class View, int K>
GatheredView<View> allocate_rows(Exec const& exec, std::string const& label,
                                 AsRows<View, K> const& like, int64_t rows) {
  static_assert(K < dynamic_rank<View>,
                "Bellows::Selection::gather: the View's first extent must be a run-time one, or "
                "that of along<K>");
  return allocate_like<GatheredView<View>, K>(exec, label, like.view, rows);
}

}  // namespace Bellows::Impl

#endif
