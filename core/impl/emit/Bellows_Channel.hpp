// One output of a call, with the terms on which the user fills it: its bound and its rows.
#ifndef BELLOWS_IMPL_CHANNEL_HPP
#define BELLOWS_IMPL_CHANNEL_HPP

#include <Bellows_Into.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_IndexBox.hpp>
#include <impl/emit/Bellows_Admission.hpp>
#include <impl/emit/Bellows_Terms.hpp>

namespace Bellows::Impl {

template <int Rank, class RowOf>
struct NamedRows {
  AtPoint<void, Rank, RowOf> row_of;
  int64_t count;
  uint32_t* claimed;  // a word for each row
};

// What the kernel knows of an output. `Bound` is a number, a function of a Point, or Repeatable.
// Unless the `Terms` are Counted, nothing overflows, so the bound 0 serves.
template <class SinkType, class Bound, class Rows, class Terms>
struct Channel {
  using Writer = typename SinkType::Writer;
  static constexpr bool repeatable = std::is_same_v<Bound, Repeatable>;
  static constexpr bool constant_bound = std::is_same_v<Bound, int64_t>;
  static constexpr bool counted = std::is_same_v<Terms, Counted>;
  static constexpr bool bounded_by_number = counted && constant_bound;

  SinkType sink;
  Bound bound;
  Rows rows;
  Allowance allowance;
  int position;  // among the outputs
  Terms terms;

  template <class Where>
  KOKKOS_FUNCTION int64_t bound_at([[maybe_unused]] Where const& point) const {
    if constexpr (repeatable) {
      return 0;  // It may be refused, so it needs no cover.
    } else if constexpr (constant_bound) {
      return bound;
    } else {
      return static_cast<int64_t>(bound(point));
    }
  }

  bool allows_one() const {
    if constexpr (bounded_by_number) return bound > 0;
    return true;
  }

  // The item's row. An item claims it once. If that fails, `broken` is set.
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

  // Reports an item that emitted more than its bound, or in a rerun not what it did before.
  KOKKOS_FORCEINLINE_FUNCTION void judge(RoundCounters& round, int64_t item, int64_t emitted,
                                         int64_t expected, bool rerun, bool& broken) const {
    if (!rerun && (repeatable || !counted)) return;
    if (!rerun && constant_bound && emitted == 0) return;  // Spares most items the comparison.
    if (rerun ? emitted == expected : emitted <= expected) return;
    round.report(rerun ? Rule::same_count : Rule::bound, position, item, emitted, expected);
    if (counted) broken = true;  // Otherwise that would say that the output is full.
  }
};

template <int Rank>
int64_t bound_for(std::string const& /*label*/, NoContract /*contract*/) {
  return 0;
}

template <int Rank>
int64_t bound_for(std::string const& /*label*/, WithinCapacity /*contract*/) {
  return 0;
}

template <int Rank>
Repeatable bound_for(std::string const& /*label*/, Repeatable contract) {
  return contract;
}

template <int Rank>
int64_t bound_for(std::string const& label, AtMost<int64_t> contract) {
  return checked_size(label, "the bound of at_most", contract.bound);
}

template <int Rank, class Bound>
AtPoint<void, Rank, Bound> bound_for(std::string const& /*label*/, AtMost<Bound> const& contract) {
  static_assert(AtPoint<void, Rank, Bound>::template takes<>,
                "Bellows::at_most: the bound must be an integer, or a function of the item's "
                "indices");
  return {contract.bound};
}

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

// The host's end of a channel, which owns the output and keeps its overflow large enough.
template <class Exec, int Rank, class Request, class OutputType>
class HostChannel {
  using Terms =
      decltype(terms_for(std::declval<Request>().handle, std::declval<Request>().contract));
  static constexpr bool has_room = std::is_same_v<Terms, PromiseOfRoom>;
  using Bound = decltype(bound_for<Rank>({}, std::declval<Request>().contract));
  using Rows = decltype(rows_for<Rank>({}, std::declval<Request>().rows));

 public:
  using Output = OutputType;
  using Device = Channel<typename Output::Sink, Bound, Rows, Terms>;

  HostChannel(Exec const& exec, std::string const& label, Request const& request)
      : output(exec, request.handle),
        bound_(bound_for<Rank>(label, request.contract)),
        rows_(rows_for<Rank>(label, request.rows)),
        terms_(terms_for(request.handle, request.contract)) {}

  bool waits() const { return !has_room && output.waits(); }

  void add_to(OverflowBudget& budget, [[maybe_unused]] bool staged) const {
    if constexpr (Device::constant_bound) {
      budget.add_constant(may_overflow(staged), Output::record_bytes(staged));
    } else {
      budget.add_variable();
    }
  }

  void prepare([[maybe_unused]] Exec const& exec, [[maybe_unused]] std::string const& label,
               LaunchConfig config, StageLayout& stage) {
    config.has_room = has_room;
    if constexpr (Device::bounded_by_number) config.bound = bound_;
    if constexpr (!std::is_same_v<Rows, RowPerItem>) {
      config.rows = rows_.count;
      config.rows_are_named = true;
      claimed_ = {exec, label + "::claimed rows", zeroed, rows_.count};
      rows_.claimed = claimed_.data();
    }
    output.prepare(config, stage);
  }

  void admit(OverflowBudget const& budget, int64_t workers, [[maybe_unused]] bool staged) {
    workers_ = workers;
    if constexpr (Device::constant_bound) {
      allowance_ = budget.constant(may_overflow(staged), workers);
    } else {
      allowance_ = budget.variable(Output::record_bytes(staged), staged ? workers : 0);
    }
    covered_ = !Device::repeatable;  // Only its reruns have bounds.
    output.cover(covered_ ? allowance_.total(workers_) : 0);
  }

  Device for_round(int position, OutputCounters* counters, bool rerun) {
    return {output.sink(counters, rerun), bound_, rows_, allowance_, position, terms_};
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    output.grow(report, estimate);
    if (report.largest_bound > 0) {
      allowance_.pool = clamp(report.largest_bound, allowance_.pool * 3 / 2, absurd_size);
    } else if (covered_ || report.missing == 0) {
      return;
    }
    covered_ = true;
    output.cover(allowance_.total(workers_));
  }

  Output output;

 private:
  // Of a constant bound. A team reserves all of it, as it does a bound of its own.
  int64_t may_overflow(bool staged) const {
    return staged ? max(bound_ - output.own_room(), 0) : bound_;
  }

  Bound bound_;
  Rows rows_;
  Terms terms_;
  Temporary<uint32_t*, typename Exec::memory_space> claimed_;
  Allowance allowance_;
  int64_t workers_ = 0;
  bool covered_ = false;
};

}  // namespace Bellows::Impl

#endif
