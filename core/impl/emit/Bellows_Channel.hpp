// One output of a call, with the terms on which the user fills it: its contract and its rows.
#ifndef BELLOWS_IMPL_CHANNEL_HPP
#define BELLOWS_IMPL_CHANNEL_HPP

#include <Bellows_Into.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_IndexBox.hpp>

namespace Bellows::Impl {

// What a kernel needs of `within_capacity`. If the promise is broken, no wait follows in which to
// throw.
class PromiseOfRoom {
  static constexpr int label_words = 8;

 public:
  PromiseOfRoom(std::string const& label, int64_t capacity) : capacity_(capacity) {
    label.copy(reinterpret_cast<char*>(label_), sizeof(label_) - 1);
  }

  KOKKOS_FUNCTION void report_broken(RoundCounters& round) const {
    if (fetch_add(&round.broken_promises, 1) != 0) return;
    // With the address of a kernel's argument taken, every thread would copy all of them.
    uint64_t label[label_words];
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < label_words; ++k) label[k] = label_[k];
    abort_naming(reinterpret_cast<char const*>(label),
                 "under within_capacity, it needs more than its capacity of", capacity_);
  }

 private:
  uint64_t label_[label_words] = {};
  int64_t capacity_;
};

struct ConstantBound {
  int64_t bound;

  template <class Where>
  KOKKOS_FUNCTION int64_t operator()(Where const& /*point*/) const {
    return bound;
  }
};

// The overloads of `terms_for` turn a contract into what the kernel needs of it.
template <int Rank, class Handle, class Contract>
Contract terms_for(std::string const& /*label*/, Handle const& /*output*/, Contract contract) {
  return contract;
}

template <int Rank, class Handle>
PromiseOfRoom terms_for(std::string const& /*label*/, Handle const& container,
                        WithinCapacity /*contract*/) {
  Access::state(container)->leave_to_device();
  return {container.label(), container.capacity()};
}

template <int Rank, class Handle, class Bound>
auto terms_for(std::string const& label, Handle const& /*output*/, AtMost<Bound> const& contract) {
  if constexpr (std::is_integral_v<Bound>) {
    return AtMost<ConstantBound>{{checked_size(label, "the bound of at_most", contract.bound)}};
  } else {
    static_assert(AtPoint<void, Rank, Bound>::template takes<>,
                  "Bellows::at_most: the bound must be an integer, or a function of the item's "
                  "indices");
    return AtMost<AtPoint<void, Rank, Bound>>{{contract.bound}};
  }
}

template <int Rank, class RowOf>
struct NamedRows {
  AtPoint<void, Rank, RowOf> row_of;
  int64_t count;
  uint32_t* claimed;  // a word for each row
};

template <int Rank>
RowPerItem rows_for(std::string const& /*label*/, RowPerItem rows) {
  return rows;
}

template <int Rank, class RowOf>
NamedRows<Rank, RowOf> rows_for(std::string const& label, ToRows<RowOf> const& rows) {
  static_assert(AtPoint<void, Rank, RowOf>::template takes<>,
                "Bellows::to_rows: row_of must be a function of the item's indices");
  return {{rows.row_of}, checked_size(label, "the number of rows", rows.num_rows), nullptr};
}

// What the kernel knows of an output.
template <class SinkType, class Terms, class Rows, OutputKind Kind>
struct Channel {
  using Writer = typename SinkType::Writer;
  static constexpr bool repeatable = std::is_same_v<Terms, Repeatable>;
  static constexpr bool bounded = is_at_most<Terms>;
  static constexpr bool has_room = std::is_same_v<Terms, PromiseOfRoom>;
  static constexpr bool overflows = Kind != OutputKind::total && !has_room;

  SinkType sink;
  Terms terms;
  Rows rows;
  int position;  // among the outputs

  // The item's row. If the row that it names does not exist or is another item's, that is reported,
  // and the item gets a spare row beyond the last.
  template <class Where>
  KOKKOS_FORCEINLINE_FUNCTION int64_t row_at([[maybe_unused]] RoundCounters& round,
                                             [[maybe_unused]] int64_t item,
                                             [[maybe_unused]] int64_t own_row,
                                             [[maybe_unused]] Where const& point,
                                             [[maybe_unused]] bool claim,
                                             [[maybe_unused]] bool& broken) const {
    if constexpr (std::is_same_v<Rows, RowPerItem>) {
      return own_row;
    } else {
      auto const row = static_cast<int64_t>(rows.row_of(point));
      bool const exists = row >= 0 && row < rows.count;
      if (exists && (!claim || fetch_add(rows.claimed + row, 1) == 0)) return row;
      round.report(exists ? Rule::row_is_free : Rule::row_exists, position, item, row, rows.count);
      broken = true;
      return rows.count;
    }
  }

  // Whether every item may emit one value, without a check of its bound.
  KOKKOS_FORCEINLINE_FUNCTION bool allows_one() const {
    if constexpr (std::is_same_v<Terms, AtMost<ConstantBound>>) {
      return terms.bound.bound > 0;
    } else {
      return !bounded;
    }
  }

  // Reports an item that emitted more than its bound.
  template <class Where>
  KOKKOS_FORCEINLINE_FUNCTION void check_bound([[maybe_unused]] RoundCounters& round,
                                               [[maybe_unused]] int64_t item,
                                               [[maybe_unused]] Where const& point,
                                               [[maybe_unused]] int64_t emitted,
                                               [[maybe_unused]] bool& broken) const {
    if constexpr (bounded) {
      auto const bound = static_cast<int64_t>(terms.bound(point));
      if (BELLOWS_IMPL_LIKELY(emitted <= bound)) return;
      round.report(Rule::bound, position, item, emitted, bound);
      broken = true;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void check_room([[maybe_unused]] RoundCounters& round,
                                              [[maybe_unused]] bool full) const {
    if constexpr (has_room) {
      if (full) terms.report_broken(round);
    }
  }
};

template <class Items, class Bound>
struct RaiseToBound {
  Items items;
  Bound bound;
  int64_t* largest_bound;

  KOKKOS_FUNCTION void operator()(int64_t item) const {
    auto const own = static_cast<int64_t>(bound(typename Items::Locator{items}.point(item)));
    if (own > load_relaxed(largest_bound)) raise_to(largest_bound, own);
  }
};

template <class Policy, class Request>
constexpr Order order_of() {
  if (Request::Traits::kind != OutputKind::rows) {
    return Request::asks_for_order ? Order::items : Order::any;
  }
  if (is_team_policy<Policy> || is_to_rows<decltype(Request::rows)>) return Order::rows;
  return is_segments<Policy> ? Order::segments : Order::items;
}

// The host's end of a channel, which owns the output.
template <class Policy, class Request>
class HostChannel {
  using Exec = typename Policy::execution_space;
  using Space = typename Exec::memory_space;
  static constexpr int rank = policy_rank<Policy>;
  using Terms = decltype(terms_for<rank>({}, std::declval<Request>().handle,
                                         std::declval<Request>().contract));
  using Rows = decltype(rows_for<rank>({}, std::declval<Request>().rows));
  static constexpr bool names_rows = !std::is_same_v<Rows, RowPerItem>;

 public:
  using Output = typename Request::Traits::template type<Exec, order_of<Policy, Request>()>;
  using Device = Channel<typename Output::Sink, Terms, Rows, Request::Traits::kind>;

  template <class Callables>
  HostChannel(Exec const& exec, std::string const& label, Request const& request,
              Callables const& callables)
      : output(exec, request.handle, callables),
        exec_(exec),
        label_(label),
        terms_(terms_for<rank>(label, request.handle, request.contract)),
        rows_(rows_for<rank>(label, request.rows)) {}

  bool waits() const { return !Device::has_room && output.waits(); }

  // For a fixed overflow: what one of the policy's `count` items may put there, in bytes. It waits
  // if the bound is a function.
  template <class Items>
  int64_t bound_bytes([[maybe_unused]] Items const& items, [[maybe_unused]] int64_t count) {
    if constexpr (std::is_same_v<Terms, AtMost<ConstantBound>>) {
      bound_ = terms_.bound.bound;
    } else if constexpr (Device::bounded) {
      std::string const label = label_ + "::largest bound";
      Temporary<int64_t*, Space> const most(exec_, label, zeroed, 1);
      for_each_index(exec_, label, count,
                     RaiseToBound<Items, decltype(terms_.bound)>{items, terms_.bound, most.data()});
      bound_ = read(exec_, most.data(), Space{});
    }
    return saturating_product(bound_, Output::record_bytes(!is_team_policy<Policy>));
  }

  void prepare(LaunchConfig config, StageLayout& stage) {
    config.has_room = Device::has_room;
    config.counts_on = Device::repeatable && config.may_restart;
    config.bound = bound_;
    if constexpr (names_rows) {
      config.rows = rows_.count;
      config.rows_are_named = true;
    }
    free_the_rows();
    output.prepare(config, stage);
  }

  Device for_round(int position, OutputCounters* counters) {
    return {output.sink(counters), terms_, rows_, position};
  }

  void restart() {
    free_the_rows();
    output.restart();
  }

  Output output;

 private:
  void free_the_rows() {
    if constexpr (names_rows) {
      claimed_ = {};
      claimed_ = {exec_, label_ + "::claimed rows", zeroed, rows_.count};
      rows_.claimed = claimed_.data();
    }
  }

  Exec const& exec_;
  std::string const& label_;
  Terms terms_;
  Rows rows_;
  Temporary<uint32_t*, Space> claimed_;
  int64_t bound_ = 0;
};

}  // namespace Bellows::Impl

#endif
