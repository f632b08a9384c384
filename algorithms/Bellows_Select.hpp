#ifndef BELLOWS_SELECT_HPP
#define BELLOWS_SELECT_HPP

#include <Bellows_Count.hpp>
#include <impl/base/Bellows_Overlap.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/select/Bellows_FillHoles.hpp>
#include <impl/select/Bellows_ShiftRows.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace Bellows {

/// The items that a predicate kept, in their order. An item is an index of a RangePolicy, or the
/// number of a point of an MDRangePolicy, counted from zero with the last index fastest.
///
/// A function that returns a new View waits for the count. Its overload that takes an `out` does
/// not wait, fills what fits, and returns the full count. Copies share the contents, as Views do.
template <class Space = Impl::DefaultSpace>
class Selection {
 public:
  using memory_space = Space;
  template <class Index = std::int64_t>
  using coordinates_type = Kokkos::View<Index**, Kokkos::LayoutLeft, Space>;

  /// How many items were tested.
  std::int64_t size() const { return state().box.size; }

  /// How many were kept. Waits.
  template <class Exec>
  std::int64_t count(Exec const& exec) const {
    return counted().get(exec);
  }

  /// The same as a rank-0 View, for kernels on the instance that made the selection.
  typename Count<Space>::view_type device_count() const { return counted().view(); }

  /// The same for the kernels on `exec`, which may be any instance.
  template <class Exec>
  typename Count<Space>::view_type device_count(Exec const& exec) const {
    return counted().view(exec);
  }

  template <class Index = std::int64_t, class Exec>
  Kokkos::View<Index*, Space> indices(Exec const& exec) const {
    Impl::check_indices<Index>(label(), origin(), size());
    auto const out =
        Impl::allocate<Kokkos::View<Index*, Space>>(exec, label() + "::indices", count(exec));
    indices(exec, out);
    return out;
  }

  template <class Exec, class Out>
  Count<Space> indices(Exec const& exec, Out const& out) const {
    using Index = typename Out::non_const_value_type;
    static_assert(Impl::check_output<Exec, Out, Index>());
    Impl::check_indices<Index>(label(), origin(), size());
    Impl::scatter(exec, "Bellows::Selection::indices", bitmask(exec), Impl::length_of(out),
                  Impl::WriteIndices<Index>{origin(), Impl::strided(out)});
    return counted();
  }

  /// A row for each kept item, with a column for each of its indices.
  template <class Index = std::int64_t, class Exec>
  coordinates_type<Index> coordinates(Exec const& exec) const {
    auto const out = Impl::allocate<coordinates_type<Index>>(exec, label() + "::coordinates",
                                                             count(exec), state().box.rank);
    coordinates(exec, out);
    return out;
  }

  template <class Exec, class Out>
  Count<Space> coordinates(Exec const& exec, Out const& out) const {
    using Index = typename Out::non_const_value_type;
    static_assert(Impl::check_output<Exec, Out, Index, 2>());
    Impl::IndexBox const& box = state().box;
    if (out.extent_int(1) != box.rank) {
      Impl::fail(label(), "needs ", box.rank, " columns, but the output has ", out.extent(1));
    }
    for (int r = 0; r < box.rank; ++r)
      Impl::check_indices<Index>(label(), box.lower[r], box.extents[r].size);
    Impl::scatter(exec, "Bellows::Selection::coordinates", bitmask(exec),
                  box.rank == 0 ? 0 : Impl::length_of(out),
                  Impl::WriteCoordinates<Index>{box, Impl::strided(out),
                                                static_cast<std::int64_t>(out.stride(1))});
    return counted();
  }

  /// The kept rows of a View of any rank. A row is the View's part at one first index, or at one
  /// index K of `along<K>(view)`, and that index is the item.
  template <class Exec, class In>
  auto gather(Exec const& exec, In const& in) const {
    auto const rows = Impl::as_rows(in);
    check_rows<Exec>(rows);
    auto out = Impl::allocate_rows(exec, label() + "::gathered", rows, count(exec));
    gather_rows(exec, rows, Impl::as_rows<decltype(rows)::axis>(out));
    return out;
  }

  /// `out` may overlap `in`, but not start where it does. Its items are in the same index as those
  /// of `in`, unless it has an `along` of its own.
  template <class Exec, class In, class Out>
  Count<Space> gather(Exec const& exec, In const& in, Out const& out) const {
    gather_rows(exec, Impl::as_rows(in), Impl::as_rows<decltype(Impl::as_rows(in))::axis>(out));
    return counted();
  }

  /// Moves the kept rows of each array to the start of the range, in order. An array is a View, a
  /// std::vector of Views, or `along<K>` of either. A default-constructed View is skipped. Does not
  /// wait.
  template <class Exec, class... Arrays>
  Count<Space> compact(Exec const& exec, Arrays const&... arrays) const {
    check_movable<Exec>(arrays...);
    Impl::shift_rows(exec, bitmask(exec), origin(), arrays...);
    return counted();
  }

  /// The same, but the last kept rows fill the holes, and no others move. Every such call on one
  /// Selection makes the same moves.
  template <class Exec, class... Arrays>
  Count<Space> compact(Exec const& exec, AnyOrder /*tag*/, Arrays const&... arrays) const {
    check_movable<Exec>(arrays...);
    Impl::fill_holes(exec, bitmask(exec), origin(), arrays...);
    return counted();
  }

  /// Calls `f(from, to)` for each kept item, with its position among the kept. Does not wait.
  template <class Exec, class F>
  void for_each(Exec const& exec, std::string const& label, F const& f) const {
    visit<Impl::Listed::kept>(exec, label, f);
  }

  /// Calls `f(from, to)` for each row that `compact` moves under `any_order`, with the item whose
  /// place it takes. No item is in two calls. Does not wait.
  template <class Exec, class F>
  void for_each(Exec const& exec, std::string const& label, AnyOrder /*tag*/, F const& f) const {
    static_assert(check_visitor<F>());
    Impl::Bitmask const& bits = bitmask(exec);
    auto const fillers = Impl::list_fillers(exec, bits);
    Impl::scatter<Impl::Listed::holes>(exec, label, bits, size(),
                                       Impl::EachMove<F>{{}, origin(), f, fillers.data()});
  }

  /// Calls `f(from, to)` for each rejected item, with its position among the rejected. Does not
  /// wait.
  template <class Exec, class F>
  void for_each_rejected(Exec const& exec, std::string const& label, F const& f) const {
    visit<Impl::Listed::rejected>(exec, label, f);
  }

 private:
  friend Impl::Access;

  Impl::SelectionState<Space> const& state() const {
    if (state_->count.data() == nullptr) Impl::fail_empty("Selection");
    return *state_;
  }

  std::string const& label() const { return state().label; }
  Count<Space> counted() const { return Count<Space>(state().count); }
  std::int64_t origin() const { return state().box.rank == 1 ? state().box.lower[0] : 0; }

  // For a kernel on `exec`, which need not be the instance that made the selection.
  template <class Exec>
  Impl::Bitmask const& bitmask(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, Space>());
    if (state().bitmask.tile % Impl::chunk_items<Exec> != 0) {
      Impl::fail(label(), "was made on a CPU, and cannot be read on a GPU");
    }
    Impl::use_block(exec, state().memory.data());
    Impl::use_block(exec, state().count.data());
    return state().bitmask;
  }

  template <class F>
  static constexpr bool check_visitor() {
    static_assert(std::is_invocable_v<F const&, std::int64_t, std::int64_t>,
                  "Bellows::Selection: the functor must take (std::int64_t from, std::int64_t to)");
    return true;
  }

  template <Impl::Listed Which, class Exec, class F>
  void visit(Exec const& exec, std::string const& kernel, F const& f) const {
    static_assert(check_visitor<F>());
    Impl::scatter<Which>(exec, kernel, bitmask(exec), size(), Impl::EachKept<F>{{}, origin(), f});
  }

  template <class Exec, class In, class Out>
  void gather_rows(Exec const& exec, In const& in, Out const& out) const {
    using T = typename In::non_const_value_type;
    static_assert(Impl::check_output<Exec, typename Out::view_type, T, In::rank>());
    check_rows<Exec>(in);
    Impl::IndexBox const box = Impl::box_of(in);
    Impl::IndexBox const out_box = Impl::box_of(out);
    for (int r = 1; r < In::rank; ++r) {
      if (box.extents[r].size != out_box.extents[r].size) {
        Impl::fail(label(), "extent ", In::index_at(r), " of the input is ", box.extents[r].size,
                   ", but the output's is ", out_box.extents[r].size);
      }
    }
    if (out_box.size > 0 && box.size > 0 && in.data() == out.data()) {
      Impl::fail(label(), "cannot gather a View into itself; use compact");
    }
    auto const from = Impl::rows_from<T const>(in, origin());
    auto const to = Impl::elements_of<T>(out);
    std::int64_t const room = Impl::min(out_box.extents[0].size, size());
    char const* const kernel = "Bellows::Selection::gather";
    Impl::Bitmask const& bits = bitmask(exec);
    if (Impl::lie_apart(in, out) || !Impl::overlap(rows_of(in), Impl::footprint(out, 0, room))) {
      Impl::copy_rows(exec, kernel, bits, box, from, to, room);
    } else {
      Temporary<T**, Space> const buffer(exec, label() + "::gather", room, Impl::row_size(box));
      Impl::copy_rows(exec, kernel, bits, box, from, packed<In>(buffer.data(), box), room);
      Impl::copy_rows(exec, kernel, bits, box, packed<In, T const>(buffer.data(), box), to, room,
                      true);
    }
  }

  template <class Exec, class... Arrays>
  void check_movable(Arrays const&... arrays) const {
    std::vector<Impl::Footprint> views;
    [[maybe_unused]] auto const check = [&](auto const& rows) {
      using View = typename std::decay_t<decltype(rows)>::view_type;
      static_assert(Impl::check_output<Exec, View, typename View::non_const_value_type,
                                       Impl::rank_of<View>>());
      if (!rows.is_default_constructed()) check_rows<Exec>(rows);
      views.push_back(rows_of(rows));
    };
    (Impl::for_each_group(check, arrays), ...);
    check_disjoint(views);
  }

  template <class Exec, class Rows>
  void check_rows(Rows const& rows) const {
    static_assert(Impl::check_view<Exec, typename Rows::view_type>() &&
                  Impl::check_element<typename Rows::non_const_value_type>());
    if (size() == 0) return;
    if (origin() < 0) Impl::fail(label(), "starts at ", origin(), ", but rows start at 0");
    if (origin() + size() > static_cast<std::int64_t>(rows.extent(0))) {
      Impl::fail(label(), "needs ", origin() + size(), " rows, but \"", rows.view.label(),
                 "\" has ", rows.extent(0));
    }
  }

  // The memory of the rows that were tested.
  template <class View>
  Impl::Footprint rows_of(View const& view) const {
    return Impl::footprint(view, origin(), size());
  }

  // Rows shaped like those of `box`, one after the other.
  template <class View, class T>
  static Impl::Elements<T, Impl::rank_of<View>> packed(T* memory, Impl::IndexBox const& box) {
    Impl::Elements<T, Impl::rank_of<View>> rows{memory, {}};
    std::int64_t stride = 1;
    for (int r = Impl::rank_of<View> - 1; r >= 0; stride *= box.extents[r--].size)
      rows.strides[r] = stride;
    return rows;
  }

  void check_disjoint(std::vector<Impl::Footprint> const& views) const {
    for (auto a = views.begin(); a != views.end(); ++a) {
      for (auto b = views.begin(); b != a; ++b) {
        if (!Impl::overlap(*a, *b)) continue;
        Impl::fail(label(), "Views ", b - views.begin(), " and ", a - views.begin(),
                   " share memory, which would be compacted twice");
      }
    }
  }

  Impl::Shared<Impl::SelectionState<Space>> state_;
};

namespace Impl {

// Calls mark(state) on a new state for the selection and its copies. The old state is dropped
// first, so that the new one can have its memory. After an exception, the selection is as if
// default-constructed.
template <class Exec, class Space, class Mark>
void reselect(Exec const& exec, std::string const& label, IndexBox const& box,
              Selection<Space>& selection, Mark const& mark) {
  static_assert(check_access<Exec, Space>());
  auto& shared = Access::state(selection);
  if (!shared) shared = share<SelectionState<Space>>();
  shared->memory = {};
  shared->count = {};
  SelectionState<Space> state(exec, label, box);
  mark(state);
  *shared = std::move(state);
}

}  // namespace Impl

/// Calls `predicate([tag,] indices...)` exactly once for each item of a RangePolicy or an
/// MDRangePolicy, and refills `selection` with those it accepts. Does not wait.
template <class Policy, class Space, class Predicate>
void select(std::string const& label, Policy const& policy, Selection<Space>& selection,
            Predicate const& predicate) {
  constexpr int rank = Impl::policy_rank<Policy>;
  using AtPoint = Impl::AtPoint<typename Policy::work_tag, rank, Predicate>;
  static_assert(Impl::is_range_policy<Policy> || Impl::is_md_policy<Policy>,
                "Bellows::select: pass a RangePolicy or an MDRangePolicy");
  static_assert(AtPoint::template takes<>,
                "Bellows::select: the predicate must take ([tag,] indices) and return a bool");
  Impl::reselect(policy.space(), label, Impl::box_of(policy), selection, [&](auto& state) {
    state.template mark_points<rank>(policy.space(), AtPoint{predicate},
                                     Impl::iterates_first_fastest<Policy>());
  });
}

/// The same into a new Selection.
template <class Policy, class Predicate>
Selection<typename Policy::execution_space::memory_space> select(std::string const& label,
                                                                 Policy const& policy,
                                                                 Predicate const& predicate) {
  Selection<typename Policy::execution_space::memory_space> selection;
  Bellows::select(label, policy, selection, predicate);
  return selection;
}

}  // namespace Bellows

#endif
