// The extents of a scratch array, and the Views that they describe.
#ifndef BELLOWS_IMPL_SLOT_SHAPE_HPP
#define BELLOWS_IMPL_SLOT_SHAPE_HPP

#include <impl/backend/Bellows_Bits.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace Bellows::Impl {

template <class DataType>
class SlotShape {
 public:
  using value_type = typename Kokkos::View<DataType, Kokkos::HostSpace>::value_type;
  static_assert(check_element<value_type>());

  static constexpr int dynamic_rank = pointer_depth<std::remove_all_extents_t<DataType>>;
  static constexpr int rank = dynamic_rank + static_cast<int>(std::rank_v<DataType>);

  template <class... Extents>
  KOKKOS_FUNCTION static SlotShape of(Extents... extents) {
    static_assert(sizeof...(Extents) == dynamic_rank && (std::is_integral_v<Extents> && ...),
                  "Bellows: give one integer extent for each * of the data type");
    return with_static(std::make_index_sequence<std::rank_v<DataType>>{}, extents...);
  }

  // Negative if an extent is, and no more than `absurd_size`.
  KOKKOS_FUNCTION int64_t checked_bytes() const {
    int64_t total = bytes_of<value_type>;
    for (int r = 0; r < rank; ++r) {
      if (extents_[r] < 0) return extents_[r];
      total = r == 0 ? min(extents_[r], absurd_size / bytes_of<value_type>) * total
                     : saturating_product(total, extents_[r]);
    }
    return total;
  }

  KOKKOS_FUNCTION int64_t bytes() const {
    int64_t total = bytes_of<value_type>;
    for (int r = 0; r < rank; ++r) total *= extents_[r];
    return total;
  }

  template <class View>
  KOKKOS_FUNCTION View packed(char* memory) const {
    return packed<View>(memory, std::make_index_sequence<dynamic_rank>{});
  }

  // Last index fastest, with `stride` elements from one to the next.
  template <class View>
  KOKKOS_FUNCTION View strided(char* memory, std::size_t stride) const {
    Kokkos::LayoutStride layout;
    for (int r = rank - 1; r >= 0; --r) {
      layout.dimension[r] = extents_[r];
      layout.stride[r] = stride;
      stride *= max(extents_[r], 1);
    }
    return View(reinterpret_cast<value_type*>(memory), layout);
  }

 private:
  template <std::size_t... R, class... Extents>
  KOKKOS_FUNCTION static SlotShape with_static(std::index_sequence<R...> /*ranks*/,
                                               Extents... extents) {
    SlotShape shape;
    [[maybe_unused]] int r = 0;
    ((shape.extents_[r++] = static_cast<int64_t>(extents)), ...);
    ((shape.extents_[r++] = std::extent_v<DataType, R>), ...);
    return shape;
  }

  template <class View, std::size_t... R>
  KOKKOS_FUNCTION View packed(char* memory, std::index_sequence<R...> /*ranks*/) const {
    return View(reinterpret_cast<value_type*>(memory), static_cast<std::size_t>(extents_[R])...);
  }

  int64_t extents_[rank == 0 ? 1 : rank] = {};
};

}  // namespace Bellows::Impl

#endif
