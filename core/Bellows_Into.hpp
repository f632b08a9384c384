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

/// The contract that no item emits more than `bound` values, with which a fixed overflow never runs
/// out. The call throws if an item emits more. `bound` is a number, or a pure function of the
/// item's indices or league rank.
template <class Bound>
auto at_most(Bound const& bound) {
  if constexpr (std::is_integral_v<Bound>) {
    return AtMost<std::int64_t>{static_cast<std::int64_t>(bound)};
  } else {
    return AtMost<Bound>{bound};
  }
}

/// The contract that an item emits the same values each time. If a fixed overflow runs out, the
/// call makes room and runs all items once more. If the overflow is a map's, it throws instead.
struct Repeatable {};
inline constexpr Repeatable repeatable{};

/// The contract that a vector or a map has room for all that it gets. Otherwise the kernel aborts.
/// The host does not wait.
struct WithinCapacity {};
inline constexpr WithinCapacity within_capacity{};

/// Puts a vector's new values in the order of the items, last index fastest, and then of each
/// item's calls of `emit`.
struct InOrder {};
inline constexpr InOrder in_order{};

template <class RowOf>
struct ToRows {
  std::int64_t num_rows;
  RowOf row_of;
};

/// Adds `num_rows` rows, of which each item fills the one that `row_of` names. `row_of` is a pure
/// function of the item's indices or league rank. Rows that no item names are empty.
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

template <class Option>
inline constexpr bool is_contract = is_at_most<Option> || std::is_same_v<Option, Repeatable> ||
                                    std::is_same_v<Option, WithinCapacity>;

template <class Traits, class = void>
inline constexpr bool may_be_ordered = false;
template <class Traits>
inline constexpr bool may_be_ordered<Traits, std::enable_if_t<Traits::may_be_ordered>> = true;

inline NoContract contract_among() { return {}; }
template <class First, class... Others>
auto contract_among([[maybe_unused]] First const& first, [[maybe_unused]] Others const&... others) {
  if constexpr (is_contract<First>) {
    return first;
  } else {
    return contract_among(others...);
  }
}

inline RowPerItem rows_among() { return {}; }
template <class First, class... Others>
auto rows_among([[maybe_unused]] First const& first, [[maybe_unused]] Others const&... others) {
  if constexpr (is_to_rows<First>) {
    return first;
  } else {
    return rows_among(others...);
  }
}

template <class Output, class... Options>
constexpr bool check_into() {
  using Traits = OutputFor<Verb::into, Output>;
  constexpr OutputKind kind = Traits::kind;
  constexpr int contracts = (0 + ... + int{is_contract<Options>});
  constexpr int orders = (0 + ... + int{std::is_same_v<Options, InOrder>});
  constexpr int rows = (0 + ... + int{is_to_rows<Options>});
  constexpr bool is_container = kind == OutputKind::container || kind == OutputKind::rows;
  static_assert(kind != OutputKind::none,
                "Bellows::into: pass an AppendVector, an AccumulateMap, a RaggedArray, a "
                "PaddedArray, an Accumulator or a Kokkos reducer first, and then any options");
  static_assert(kind != OutputKind::total || sizeof...(Options) == 0,
                "Bellows::into: an Accumulator or a reducer takes no contract; write into(output)");
  static_assert(!is_container || contracts + orders + rows == sizeof...(Options),
                "Bellows::into: an option must be Bellows::in_order, Bellows::to_rows(n, row_of), "
                "or a contract: Bellows::at_most(bound), Bellows::repeatable or "
                "Bellows::within_capacity. Of several outputs, wrap each in its own into");
  static_assert(contracts <= 1 && orders <= 1 && rows <= 1,
                "Bellows::into: pass at most one contract, and each other option once");
  static_assert(kind != OutputKind::rows || !(std::is_same_v<Options, WithinCapacity> || ...),
                "Bellows::into: the host has to learn the size of a RaggedArray or a PaddedArray, "
                "so remove within_capacity");
  static_assert(!is_container || orders == 0 || may_be_ordered<Traits>,
                "Bellows::into: only an AppendVector takes in_order; a RaggedArray or a "
                "PaddedArray always is in order, and a map has none");
  static_assert(kind != OutputKind::container || rows == 0,
                "Bellows::into: only a RaggedArray or a PaddedArray has rows; remove to_rows");
  return true;
}

}  // namespace Impl

/// Names an output. The functor takes the `emitter_type&` of a container or an Accumulator, and the
/// `value_type&` of a Kokkos reducer. A container's options come in any order: a contract,
/// `in_order` for an AppendVector, and `to_rows` for a RaggedArray or a PaddedArray.
template <class Output, class... Options>
auto into(Output const& output, Options const&... options) {
  static_assert(Impl::check_into<Output, Options...>());
  auto const contract = Impl::contract_among(options...);
  auto const rows = Impl::rows_among(options...);
  return Impl::Request<Impl::Verb::into, Output, std::decay_t<decltype(contract)>,
                       std::decay_t<decltype(rows)>, (std::is_same_v<Options, InOrder> || ...)>{
      output, contract, rows};
}

/// Names an AppendVector or an AccumulateMap as an output, for which the functor takes its
/// `inserter_type&`. An inserter returns where a value went, or whether a key was new.
template <class Container, class Contract = Impl::NoContract>
auto insert_into(Container const& container, Contract const& contract = {}) {
  static_assert(Impl::OutputFor<Impl::Verb::insert_into, Container>::kind != Impl::OutputKind::none,
                "Bellows::insert_into: pass an AppendVector or an AccumulateMap first, and then "
                "any contract");
  static_assert(Impl::is_at_most<Contract> || std::is_same_v<Contract, WithinCapacity> ||
                    std::is_same_v<Contract, Impl::NoContract>,
                "Bellows::insert_into: an item that inserts cannot run again, so a contract must "
                "be Bellows::at_most(bound) or Bellows::within_capacity");
  return Impl::Request<Impl::Verb::insert_into, Container, Contract>{container, contract, {}};
}

}  // namespace Bellows

#endif
