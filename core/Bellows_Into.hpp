// How a call of parallel_emit names its outputs, and what it promises about each.
#ifndef BELLOWS_INTO_HPP
#define BELLOWS_INTO_HPP

#include <impl/emit/Bellows_Output.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {

template <class Bound>
struct AtMost {
  Bound bound;
};

/// The contract under which every item runs exactly once, so the functor may have side effects.
/// `bound` is a number, or a pure function of the item's indices (of a team's league rank).
template <class Bound>
auto at_most(Bound const& bound) {
  if constexpr (std::is_integral_v<Bound>) {
    return AtMost<std::int64_t>{static_cast<std::int64_t>(bound)};
  } else {
    return AtMost<Bound>{bound};
  }
}

/// The contract for when no bound is known: an item emits the same sequence each time. Items that
/// did not fit run a second time, and none a third.
struct Repeatable {};
inline constexpr Repeatable repeatable{};

/// The contract that a vector or a map has room for all that it gets. Otherwise the kernel aborts.
/// Every item runs exactly once, and the host does not wait.
struct WithinCapacity {};
inline constexpr WithinCapacity within_capacity{};

/// Puts a vector's new values in the order of the items, last index fastest, and then of the calls.
struct InOrder {};
inline constexpr InOrder in_order{};

template <class RowOf>
struct ToRows {
  std::int64_t num_rows;
  RowOf row_of;
};

/// Adds `num_rows` rows, of which an item fills the one that `row_of` names: a pure function of its
/// indices (of a team's league rank). The other rows are empty.
template <class RowOf>
ToRows<RowOf> to_rows(std::int64_t num_rows, RowOf const& row_of) {
  return {num_rows, row_of};
}

namespace Impl {

struct NoContract {};
struct RowPerItem {};

template <Verb V, class Handle, class Contract, class Rows = RowPerItem, bool Ordered = false>
struct Request {
  using Traits = OutputFor<V, Handle>;
  static constexpr Verb verb = V;
  static constexpr bool asks_for_order = Ordered;

  Handle handle;
  Contract contract;
  Rows rows;
};

template <class T>
inline constexpr bool is_request = false;
template <Verb V, class Handle, class Contract, class Rows, bool Ordered>
inline constexpr bool is_request<Request<V, Handle, Contract, Rows, Ordered>> = true;

template <class Contract>
inline constexpr bool is_at_most = false;
template <class Bound>
inline constexpr bool is_at_most<AtMost<Bound>> = true;

template <class Rows>
inline constexpr bool is_to_rows = false;
template <class RowOf>
inline constexpr bool is_to_rows<ToRows<RowOf>> = true;

template <class Container, class Contract>
constexpr bool check_container_and_contract() {
  constexpr OutputKind kind = OutputFor<Verb::into, Container>::kind;
  static_assert(kind != OutputKind::total,
                "Bellows::into: an Accumulator or a reducer takes no contract; write into(output)");
  static_assert(kind != OutputKind::none,
                "Bellows::into: pass an AppendVector, an AccumulateMap, a RaggedArray or a "
                "PaddedArray first, and then its contract");
  constexpr bool promises_room = std::is_same_v<Contract, WithinCapacity>;
  static_assert(kind == OutputKind::none || is_at_most<Contract> ||
                    std::is_same_v<Contract, Repeatable> || promises_room,
                "Bellows::parallel_emit: the contract must be Bellows::at_most(bound), "
                "Bellows::repeatable or Bellows::within_capacity");
  static_assert(kind != OutputKind::rows || !promises_room,
                "Bellows::into: the host has to learn the size of a RaggedArray or a PaddedArray, "
                "so replace within_capacity with Bellows::at_most(bound) or Bellows::repeatable");
  return true;
}

}  // namespace Impl

/// An Accumulator, for which the functor takes its `emitter_type&`, or a Kokkos reducer, for which
/// it takes its `value_type&`.
template <class Output>
auto into(Output const& output) {
  constexpr Impl::OutputKind kind = Impl::OutputFor<Impl::Verb::into, Output>::kind;
  static_assert(kind != Impl::OutputKind::none,
                "Bellows::into: pass an Accumulator, or a Kokkos reducer such as "
                "Kokkos::Sum<double>(result)");
  static_assert(kind == Impl::OutputKind::none || kind == Impl::OutputKind::total,
                "Bellows::into: a container needs a contract; add Bellows::at_most(bound) or "
                "Bellows::repeatable");
  return Impl::Request<Impl::Verb::into, Output, Impl::NoContract>{output, {}, {}};
}

/// A container, for which the functor takes its `emitter_type&`.
template <class Container, class Contract>
auto into(Container const& container, Contract const& contract) {
  static_assert(Impl::check_container_and_contract<Container, Contract>());
  return Impl::Request<Impl::Verb::into, Container, Contract>{container, contract, {}};
}

/// The same for an AppendVector, whose new values then are what a serial loop would give.
template <class Container, class Contract>
auto into(Container const& container, Contract const& contract, InOrder /*order*/) {
  using Traits = Impl::OutputFor<Impl::Verb::into, Container>;
  static_assert(Impl::check_container_and_contract<Container, Contract>());
  static_assert(Traits::kind == Impl::OutputKind::container && Impl::can_be_ordered<Traits>,
                "Bellows::into: only an AppendVector takes in_order; a RaggedArray or a "
                "PaddedArray always is in order, and a map has none");
  return Impl::Request<Impl::Verb::into, Container, Contract, Impl::RowPerItem, true>{
      container, contract, {}};
}

/// The same for a RaggedArray or a PaddedArray, with the rows of `to_rows`.
template <class Container, class Contract, class Rows>
auto into(Container const& container, Contract const& contract, Rows const& rows) {
  static_assert(Impl::is_to_rows<Rows>,
                "Bellows::into: only Bellows::in_order or Bellows::to_rows(n, row_of) may follow "
                "the contract");
  static_assert(Impl::check_container_and_contract<Container, Contract>());
  static_assert(Impl::OutputFor<Impl::Verb::into, Container>::kind != Impl::OutputKind::container,
                "Bellows::into: only a RaggedArray or a PaddedArray has rows; remove to_rows");
  return Impl::Request<Impl::Verb::into, Container, Contract, Rows>{container, contract, rows};
}

/// An AppendVector or an AccumulateMap, for which the functor takes its `inserter_type&`. That says
/// where a value went, or whether a key was new.
template <class Container, class Contract>
auto insert_into(Container const& container, Contract const& contract) {
  static_assert(Impl::OutputFor<Impl::Verb::insert_into, Container>::kind != Impl::OutputKind::none,
                "Bellows::insert_into: pass an AppendVector or an AccumulateMap first, and then "
                "its contract");
  static_assert(Impl::is_at_most<Contract> || std::is_same_v<Contract, WithinCapacity>,
                "Bellows::insert_into: an item that inserts cannot run again, so the contract must "
                "be Bellows::at_most(bound) or Bellows::within_capacity");
  return Impl::Request<Impl::Verb::insert_into, Container, Contract>{container, contract, {}};
}

}  // namespace Bellows

#endif
