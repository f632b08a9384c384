#ifndef BELLOWS_COPY_IF_HPP
#define BELLOWS_COPY_IF_HPP

#include <Bellows_Count.hpp>
#include <Bellows_Select.hpp>
#include <impl/primitives/Bellows_Compaction.hpp>
#include <impl/primitives/Bellows_ScanInput.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {
namespace Impl {

template <class Exec, class In, class Predicate>
constexpr bool check_copy_if() {
  static_assert(check_view<Exec, In>() && check_element<typename In::non_const_value_type>());
  static_assert(rank_of<In> == 1,
                "Bellows::copy_if: pass a View of rank 1; for rows, use select and gather");
  static_assert(std::is_invocable_v<Predicate const&, typename In::const_value_type&>,
                "Bellows::copy_if: the predicate must take an element and return a bool");
  return true;
}

// A predicate of values, as one of positions.
template <class Load, class Predicate>
struct TestValue {
  Load load;
  Predicate predicate;

  template <class Position>
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(Position const& position) const {
    return static_cast<bool>(predicate(load(position)));
  }
};

}  // namespace Impl

/// The elements that `predicate(value)` accepts, in order, in a new View of exactly their number.
/// The predicate runs once for each element. Waits.
template <class Exec, class In, class Predicate>
Kokkos::View<typename In::non_const_value_type*, typename In::memory_space> copy_if(
    Exec const& exec, In const& in, Predicate const& predicate) {
  static_assert(Impl::check_copy_if<Exec, In, Predicate>());
  using T = typename In::non_const_value_type;
  using Space = typename In::memory_space;
  Selection<Space> kept;
  Impl::reselect(exec, "Bellows::copy_if", Impl::box_of(in), kept, [&](auto& state) {
    state.mark(exec, Impl::TestValue<Impl::Strided<T const>, Predicate>{Impl::strided<T const>(in),
                                                                        predicate});
  });
  auto const out =
      Impl::allocate<Kokkos::View<T*, Space>>(exec, "Bellows::copy_if", kept.count(exec));
  kept.gather(exec, in, out);
  return out;
}

/// The same in one pass into `out`, which may be `in` itself or overlap it in any way. Fills what
/// fits, and returns the full count. Does not wait.
template <class Exec, class In, class Out, class Predicate>
Count<typename Out::memory_space> copy_if(Exec const& exec, In const& in, Out const& out,
                                          Predicate const& predicate) {
  using T = typename In::non_const_value_type;
  using Space = typename Out::memory_space;
  static_assert(Impl::check_copy_if<Exec, In, Predicate>() && Impl::check_output<Exec, Out, T>());
  auto const count = Impl::new_count<Space>(exec);
  Impl::ScanInput<In> const input(exec, "Bellows::copy_if", in, out, Impl::length_of(in));
  using Body = Impl::Compaction<T, Impl::Strided<T const>, Predicate, Impl::StoreAt<T>>;
  Impl::lookback_scan(exec, "Bellows::copy_if", Impl::length_of(in),
                      Body{input.elements(), predicate, {Impl::strided(out)}, Impl::length_of(out)},
                      count.data(), input.in_place());
  return Count<Space>(count);
}

}  // namespace Bellows

#endif
