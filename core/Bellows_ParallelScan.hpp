#ifndef BELLOWS_PARALLEL_SCAN_HPP
#define BELLOWS_PARALLEL_SCAN_HPP

#include <impl/primitives/Bellows_KokkosScan.hpp>
#include <impl/primitives/Bellows_ScanFunctor.hpp>

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

template <class F>
auto range_of(std::size_t count) {
  return Kokkos::RangePolicy<decltype(space_of<F>(0))>(0, count);
}

// Whether Bellows's single pass runs the scan, rather than Kokkos. That pass moves values as bytes,
// so it must know their size. A host uses it only for values that Kokkos could not construct or
// assign.
template <class Exec, class Value>
constexpr bool scans_in_one_pass() {
  if constexpr (std::is_void_v<Value> || std::is_array_v<Value>) {
    return false;
  } else if constexpr (std::is_default_constructible_v<Value> && std::is_copy_assignable_v<Value>) {
    return is_gpu<Exec> && std::is_trivially_destructible_v<Value>;
  } else {
    return std::is_trivially_copyable_v<Value>;
  }
}

template <class Value>
using AdditionOf = decltype(std::declval<Value&>() += std::declval<Value const&>());

// As in Kokkos, a View of any rank stands for its first element.
template <class Total>
struct TotalOf : ValueOf<Total> {};
template <class... Properties>
struct TotalOf<Kokkos::View<Properties...>> {
  using type = typename Kokkos::View<Properties...>::value_type;
};

template <class Tag, class F, class Value>
constexpr bool check_scan() {
  static_assert(!std::is_void_v<Value>,
                "Bellows::parallel_scan: the functor must take ([tag,] index, value&, bool "
                "is_final); if that is overloaded or a template, give it a value_type");
  if constexpr (!std::is_void_v<Value> && !std::is_array_v<Value>) {
    static_assert(is_callable_tagged<Tag, F, int64_t, Value&, bool>,
                  "Bellows::parallel_scan: the functor's value parameter must be a reference to "
                  "its value_type, or to the type of the total");
    static_assert(!has_unusable_join<Tag, F, Value>,
                  "Bellows::parallel_scan: declare the functor's join as void join([tag,] value&, "
                  "value const&) const");
    using Members = ReductionMembers<Tag, F, Value>;
    static_assert(Members::has_init || std::is_default_constructible_v<Value>,
                  "Bellows::parallel_scan: the value has no default constructor, so give the "
                  "functor void init([tag,] value&) const");
    static_assert(
        Members::has_join || has_unusable_join<Tag, F, Value> || is_valid<AdditionOf, Value>,
        "Bellows::parallel_scan: the value has no +=, so give the functor a join");
  }
  return true;
}

// `total` is null, or within the kernel's reach.
template <class Value, class Policy, class F>
void scan_in_one_pass(std::string const& label, Policy const& policy, F const& f, Value* total) {
  auto const first = static_cast<int64_t>(policy.begin());
  int64_t const items = max(static_cast<int64_t>(policy.end()) - first, 0);
  if (items == 0 && total == nullptr) return;
  lookback_scan(policy.space(), label, ExactExtent<Value>{items, total},
                ScanFunctor<Policy, F, Value>{f, first});
}

// Returns the total. Waits.
template <class Value, class Policy, class F>
Value scan_for_host(std::string const& label, Policy const& policy, F const& f) {
  using Pinned = PinnedSpace<typename Policy::execution_space>;
  auto const block = take_block<Pinned>(policy.space(), "Bellows::result", bytes_of<Value>);
  auto* const total = reinterpret_cast<Value*>(block.data());
  scan_in_one_pass(label, policy, f, total);
  wait_for_result(policy.space());
  return *total;
}

// Sets a variable of the host's. Waits.
template <class Value, class Policy, class F>
void scan_to_variable(std::string const& label, Policy const& policy, F const& f, Value& total) {
  if constexpr (scans_in_one_pass<typename Policy::execution_space, Value>()) {
    assign(total, scan_for_host<Value>(label, policy, f));
  } else {
    scan_by_kokkos<Value>(label, policy, f, total);
  }
}

// Sets the first element of a View. Waits only if the kernel cannot reach the View.
template <class Value, class Policy, class F, class View>
void scan_to_view(std::string const& label, Policy const& policy, F const& f, View const& total) {
  using Exec = typename Policy::execution_space;
  using Space = typename View::memory_space;
  if (total.data() == nullptr || total.size() == 0) {
    fail(label, "the View for the total is not allocated, or has no element");
  }
  if constexpr (!scans_in_one_pass<Exec, Value>()) {
    UnmanagedView<Value, Space> first(total.data());
    scan_by_kokkos<Value>(label, policy, f, first);
  } else if constexpr (Kokkos::SpaceAccessibility<Exec, Space>::accessible) {
    scan_in_one_pass<Value>(label, policy, f, data_of(total));
  } else {
    scan_to_variable<Value>(label, policy, f, *data_of(total));
  }
}

}  // namespace Impl

/// Kokkos::parallel_scan, with `functor([tag,] i, value, is_final)` and its `init` and `join`,
/// which need not commute. On a GPU it makes one pass, and calls the functor twice for each item,
/// the second time as final. Does not wait.
template <class... Traits, class Functor>
void parallel_scan(std::string const& label, Kokkos::RangePolicy<Traits...> const& policy,
                   Functor const& functor) {
  using Policy = Kokkos::RangePolicy<Traits...>;
  using Value = typename Impl::ScanValueOf<typename Policy::work_tag, Functor, void>::type;
  static_assert(Impl::check_scan<typename Policy::work_tag, Functor, Value>());
  if constexpr (Impl::scans_in_one_pass<typename Policy::execution_space, Value>()) {
    Impl::scan_in_one_pass<Value>(label, policy, functor, nullptr);
  } else {
    Impl::scan_by_kokkos<Value>(label, policy, functor);
  }
}

/// The same, and sets a scalar or the first element of a View to the join of all values, which for
/// an empty range is the identity. Waits, unless `total` is a View that the kernel can reach.
template <class... Traits, class Functor, class Total>
void parallel_scan(std::string const& label, Kokkos::RangePolicy<Traits...> const& policy,
                   Functor const& functor, Total&& total) {
  using Tag = typename Kokkos::RangePolicy<Traits...>::work_tag;
  using Plain = std::decay_t<Total>;
  using Result = typename Impl::TotalOf<Plain>::type;
  using Value = typename Impl::ScanValueOf<Tag, Functor, Result>::type;
  constexpr bool is_view = Kokkos::is_view<Plain>::value;
  constexpr bool is_reducer = Kokkos::is_reducer<Plain>::value;
  static_assert(!is_reducer,
                "Bellows::parallel_scan: a scan takes no Kokkos reducer; give the functor init and "
                "join, and pass a variable or a View as the total");
  static_assert(is_reducer || (std::is_same_v<Result, Value> && !std::is_const_v<Result> &&
                               (is_view || std::is_same_v<Total, Result&>)),
                "Bellows::parallel_scan: the total must be a variable or a View of the "
                "functor's value_type, and not const");
  static_assert(Impl::check_scan<Tag, Functor, Value>());
  if constexpr (is_view) {
    Impl::scan_to_view<Value>(label, policy, functor, total);
  } else if constexpr (!is_reducer) {
    Impl::scan_to_variable<Value>(label, policy, functor, total);
  }
}

/// As in Kokkos, a count may stand for the policy, and the label may be left out.
template <class Functor, class... Total>
void parallel_scan(std::string const& label, std::size_t count, Functor const& functor,
                   Total&&... total) {
  Bellows::parallel_scan(label, Impl::range_of<Functor>(count), functor,
                         std::forward<Total>(total)...);
}

template <class... Traits, class Functor, class... Total>
void parallel_scan(Kokkos::RangePolicy<Traits...> const& policy, Functor const& functor,
                   Total&&... total) {
  Bellows::parallel_scan("Bellows::parallel_scan", policy, functor, std::forward<Total>(total)...);
}

template <class Functor, class... Total>
void parallel_scan(std::size_t count, Functor const& functor, Total&&... total) {
  Bellows::parallel_scan(Impl::range_of<Functor>(count), functor, std::forward<Total>(total)...);
}

}  // namespace Bellows

#endif
