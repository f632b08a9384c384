// Which items may start. One with a bound cannot be refused, so it starts only when each output's
// overflow is sure to hold what it may emit.
//
// A *worker* is a thread under a range, and a team under a TeamPolicy. It starts no item after one
// that found an output full, so it needs room for one bound however many items it runs. Each
// worker has a *quota* of the overflow to itself. A warp or team that needs more reserves it from
// the *pool*: it adds to `reserved`, and waits until `released` is within the pool's size of that.
// It releases afterwards, unless it found an output full and so stops the round. Requests are
// served in order, outputs are asked in order, and no request exceeds the pool, so every wait ends
// with a release or with the stop.
#ifndef BELLOWS_IMPL_ADMISSION_HPP
#define BELLOWS_IMPL_ADMISSION_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// One output's part of the overflow, in values.
struct Allowance {
  int64_t quota = 0;
  int64_t pool = 0;

  int64_t total(int64_t workers) const { return pool + saturating_product(quota, workers); }

  // False if the round has stopped.
  template <class Sink>
  KOKKOS_FUNCTION bool reserve(RoundCounters& round, Sink const& sink, int64_t values) const {
    if (values <= 0) return true;
    if (values > pool) {
      raise_to(&sink.counters->largest_bound, values);
      round.stop();
      return false;
    }
    int64_t const through = fetch_add(&sink.counters->reserved, values) + values;
    for (; !round.has_stopped(); pause()) {
      int64_t const shortfall = through - load_relaxed(&sink.counters->released) - pool;
      if (shortfall <= 0) return true;
      if (quota == 0) {  // Then nobody takes the container's free room without reserving.
        order_memory();
        if (shortfall <= sink.room()) return true;
      }
    }
    return false;
  }

  KOKKOS_FUNCTION static void release(SinkBase const& sink, int64_t values) {
    if (values > 0) fetch_add(&sink.counters->released, values);
  }
};

// Shares the bytes that a call may spend on bounds among its outputs.
class OverflowBudget {
 public:
  explicit OverflowBudget(int64_t bytes) : bytes_(bytes) {}

  void add_constant(int64_t bound, double record_bytes) {
    worker_bytes_ += static_cast<double>(bound) * record_bytes;
  }
  // For bounds that depend on the item, and for the reruns of `repeatable`.
  void add_variable() { ++variable_outputs_; }

  // How many workers the constant bounds let run at once.
  int64_t most_workers() const {
    if (worker_bytes_ == 0) return absurd_size;
    return max(times_in(variable_outputs_ > 0 ? bytes_ / 2 : bytes_, worker_bytes_), 1);
  }

  Allowance constant(int64_t bound, int64_t workers) const {
    if (workers <= most_workers()) return {bound, 0};
    return {0, saturating_product(bound, most_workers())};
  }

  // Half goes to quotas, if there are `threads` to have them.
  Allowance variable(double record_bytes, int64_t threads) const {
    int64_t const values =
        times_in((worker_bytes_ > 0 ? bytes_ / 2 : bytes_) / variable_outputs_, record_bytes);
    int64_t const quota = threads == 0 ? 0 : values / 2 / threads;
    return {quota, max(values - quota * threads, 1)};
  }

 private:
  static int64_t times_in(int64_t bytes, double each) {
    return static_cast<int64_t>(static_cast<double>(bytes) / each);
  }

  int64_t bytes_;
  double worker_bytes_ = 0;
  int variable_outputs_ = 0;
};

}  // namespace Bellows::Impl

#endif
