#ifndef BELLOWS_GROWING_VIEW_HPP
#define BELLOWS_GROWING_VIEW_HPP

#include <impl/extent/Bellows_ExtentControl.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {
namespace Impl {

template <class View>
inline constexpr bool is_layout_right =
    std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>;

}  // namespace Impl

/// An array whose index K may grow during a kernel, from `GrowingExtent::attach`. Its memory is in
/// two pieces, so it has no `data()` and no strides. Copies share the elements, as Views do.
template <class ViewType, int K = 0>
class GrowingView {
  static constexpr int rank = Impl::rank_of<ViewType>;
  static_assert(K >= 0 && K < rank, "Bellows: the array has no such index; check along<K>");

 public:
  using view_type = ViewType;
  using value_type = typename ViewType::value_type;
  using memory_space = typename ViewType::memory_space;

  GrowingView() = default;

  /// Wraps a plain View, which cannot grow, for a kernel that only uses the array.
  template <class View, std::enable_if_t<Kokkos::is_view<View>::value, int> = 0>
  KOKKOS_FUNCTION GrowingView(View const& view)  // NOLINT(google-explicit-constructor)
      : view_(view) {}

  GrowingView(ViewType const& view, Impl::ExtentLink const& extent, std::int64_t field)
      : view_(view), extent_(extent), field_(field) {}

  /// The reference lasts until `finish`. The growing index must be within the array, or below the
  /// size of an open extent. Under CUDA, that is checked only if Kokkos has bounds checks.
  template <class... Indices>
  KOKKOS_FORCEINLINE_FUNCTION value_type& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank && (std::is_convertible_v<Indices, int64_t> && ...),
                  "Bellows::GrowingView: pass an integer for each of the array's indices");
    std::int64_t const at[] = {static_cast<std::int64_t>(indices)...};
    // A GPU compares and multiplies 64 bits in several instructions.
    constexpr bool is_narrow[] = {(std::is_signed_v<Indices> && sizeof(Indices) <= 4)...};
    using Index = std::conditional_t<is_narrow[K], std::uint32_t, std::uint64_t>;
    auto const index = static_cast<Index>(at[K]);
    if (BELLOWS_IMPL_LIKELY(is_narrow[K] ? index < narrow_extent_ : index < view_.extent(K))) {
      return view_(indices...);
    }
    std::int64_t const within = place_in_field(at) * Impl::bytes_of<value_type>;
    if constexpr (!Impl::Target::checks_indices) {
      char* const record = extent_.unchecked_record(index);
      return *reinterpret_cast<value_type*>(record + field_ + within);
    }
    return checked_element(at[K], within);
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION value_type& operator[](Index index) const {
    return (*this)(index);
  }

  /// For rank 1: the index of one of the array's elements, in place of `element - view.data()`.
  KOKKOS_FUNCTION std::int64_t index_of(value_type const* element) const {
    static_assert(rank == 1, "Bellows::GrowingView: index_of needs an array of rank 1");
    std::size_t const index = (reinterpret_cast<std::uintptr_t>(element) -
                               reinterpret_cast<std::uintptr_t>(view_.data())) /
                              sizeof(value_type);
    if (BELLOWS_IMPL_LIKELY(index < view_.extent(0))) return static_cast<std::int64_t>(index);
    if constexpr (!Impl::Target::checks_indices) {
      return static_cast<std::int64_t>(
          (reinterpret_cast<std::uintptr_t>(element) - extent_.control->origin) /
          static_cast<std::uint64_t>(extent_.control->record_bytes));
    }
    return open_control(static_cast<std::int64_t>(index)).index_at(element);
  }

 private:
  // Beyond the array, each index has a *record* in the overflow, with a *field* for each array.
  // Returns the element that is `within` bytes into this array's field.
  BELLOWS_IMPL_COLD value_type& checked_element(std::int64_t index, std::int64_t within) const {
    Impl::ExtentControl const& control = open_control(index);
    std::int64_t const field = control.record_of(index) + field_;
    // A host's overflow is in segments, so a row is contiguous only if it is found from its start.
    constexpr bool is_row = K == 0 && Impl::is_layout_right<ViewType>;
    return *reinterpret_cast<value_type*>(is_row ? control.overflow.at(field) + within
                                                 : control.overflow.at(field + within));
  }

  KOKKOS_FORCEINLINE_FUNCTION Impl::ExtentControl const& open_control(std::int64_t index) const {
    if (!extent_.is_open())
      Impl::abort_beyond_array(index, static_cast<std::int64_t>(view_.extent(K)));
    return *extent_.control;
  }

  // The other indices, flattened in the order of the layout.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t place_in_field(std::int64_t const (&at)[rank]) const {
    std::int64_t place = 0;
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < rank; ++k) {
      int const r = Impl::is_layout_right<ViewType> ? k : rank - 1 - k;
      if (r != K) place = place * static_cast<std::int64_t>(view_.extent(r)) + at[r];
    }
    return place;
  }

  ViewType view_;
  Impl::ExtentLink extent_;
  // At most 2^31, so that a negative `int` is not below it as an unsigned number.
  std::uint32_t narrow_extent_ = static_cast<std::uint32_t>(
      Impl::min(static_cast<std::int64_t>(view_.extent(K)), std::int64_t{1} << 31));
  std::int64_t field_ = 0;  // the array's offset in each record
};

}  // namespace Bellows

#endif
