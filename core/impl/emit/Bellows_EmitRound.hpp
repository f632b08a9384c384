// One launch of parallel_emit: what it runs, who may start, and how it reports.
#ifndef BELLOWS_IMPL_EMIT_ROUND_HPP
#define BELLOWS_IMPL_EMIT_ROUND_HPP

#include <impl/base/Bellows_IndexBox.hpp>
#include <impl/emit/Bellows_Fill.hpp>

namespace Bellows::Impl {

// Admission. An item with a bound cannot be refused, so it starts only when the overflow is sure
// to hold what it may emit. A warp's step needs no permission if each bound is within `quota`,
// because a warp stops after the step in which it finds the container full. Otherwise the step, or
// team, borrows the sum of its bounds from `pool`: it adds to `borrowed`, and waits until `repaid`
// is within `pool` of that. It repays afterwards, unless it found the container full and so stops
// the round. Borrowers are served in order and the first waiter needs no more than `pool`, so every
// wait ends with a repayment or with the stop.
struct Round {
  Ledger* ledger;
  Ledger* spare_ledger;  // The last team of a range zeroes its counts.
  Tally* refusals;
  int64_t items;
  int64_t quota;
  int64_t pool;
  bool retry;     // The items are the refusals of an earlier round.
  bool resuming;  // An earlier round ran some of these items.

  KOKKOS_FUNCTION Progress* progress() const { return &ledger->progress; }
  KOKKOS_FUNCTION bool stopped() const { return load_relaxed(&progress()->stop) != 0; }
  KOKKOS_FUNCTION void stop() const { store_relaxed(&progress()->stop, int64_t{1}); }

  // False if the round has stopped.
  template <class Sink>
  KOKKOS_FUNCTION bool borrow(int64_t values, Sink const& sink) const {
    if (values > pool) {
      raise_to(&progress()->wanted, values);
      stop();
      return false;
    }
    int64_t const owed = fetch_add(&progress()->borrowed, values) + values;
    for (; !stopped(); pause()) {
      int64_t const shortfall = owed - load_relaxed(&progress()->repaid) - pool;
      if (shortfall <= 0) return true;
      if (quota == 0) {  // Then nobody takes the container's free room without a loan.
        order_memory();
        if (shortfall <= sink.room()) return true;
      }
    }
    return false;
  }

  KOKKOS_FUNCTION void repay(int64_t values) const { fetch_add(&progress()->repaid, values); }

  KOKKOS_FUNCTION void report_breach(int64_t item, int64_t emitted, int64_t expected) const {
    progress()->breach.report(item, emitted, expected);
    stop();
  }

  // Returns where the item's `records` go among the refusals. The first is its tally.
  KOKKOS_FUNCTION int64_t report_refusal(Tally const& tally, int64_t records) const {
    int64_t const at = fetch_add(&progress()->refusals, records);
    refusals[at] = tally;
    fetch_add(&progress()->refused, 1);
    fetch_add(&progress()->missing, tally.missing());
    return at;
  }
};

struct Outcome {
  Ledger ledger;
  int64_t untaken;  // about how many items no warp has drawn
};

struct Unbounded {};

// The user's side of a call. `Bound` is a number, a function of a Point, or Unbounded.
template <int Rank, class Bound, class Functor, bool TakesScratch>
struct Job {
  static constexpr bool repeatable = std::is_same_v<Bound, Unbounded>;
  static constexpr bool constant_bound = std::is_same_v<Bound, int64_t>;

  IndexBox box;
  Bound bound;
  Functor functor;

  KOKKOS_FUNCTION Point<Rank> point(int64_t item) const { return box.point<Rank>(item); }

  KOKKOS_FUNCTION int64_t bound_of([[maybe_unused]] int64_t item) const {
    if constexpr (repeatable) {
      return 0;  // It may be refused, so it needs no cover.
    } else if constexpr (constant_bound) {
      return bound;
    } else {
      return static_cast<int64_t>(bound(point(item)));
    }
  }

  template <class Where, class Scratch, class Emit>
  KOKKOS_FORCEINLINE_FUNCTION void run(Where const& where, [[maybe_unused]] Scratch& scratch,
                                       Emit& emit) const {
    if constexpr (TakesScratch) {
      functor(where, scratch, emit);
    } else {
      functor(where, emit);
    }
  }
};

}  // namespace Bellows::Impl

#endif
