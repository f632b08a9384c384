// A vector as an output of parallel_emit, in any order.
#ifndef BELLOWS_IMPL_VECTOR_OUTPUT_HPP
#define BELLOWS_IMPL_VECTOR_OUTPUT_HPP

#include <impl/sequence/Bellows_Forecast.hpp>
#include <impl/vector/Bellows_VectorDestination.hpp>
#include <impl/vector/Bellows_VectorInserter.hpp>

namespace Bellows::Impl {

struct ClampSize {
  int64_t capacity;

  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    counters.size = min(counters.size, capacity);
  }
};

// The storage stays where it is until the last round has ended, so the functor may use it through a
// View or a ref. It then grows once, and takes in the overflow. A new vector has a Forecast.
template <class Exec, class T, class Space, Verb V>
class VectorOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());

 public:
  using Sink = std::conditional_t<V == Verb::into, VectorSink<T, VectorWriter>,
                                  VectorSink<T, VectorInsertWriter>>;
  static constexpr int64_t record_bytes(bool /*staged*/) { return bytes_of<T>; }
  static constexpr bool stages = V == Verb::into;
  static constexpr int team_size = Tuning<Exec>::team_size;

  // On a GPU, a batch's first values fill about half of a column.
  static constexpr int batch(int stage_sharers) {
    using Tuned = OutputTuning<Exec>;
    if (!stages) return 1;
    if (!is_gpu<Exec>)
      return bytes_of<T> * stage_sharers <= blind_store_bytes ? Tuned::host_batch : 1;
    return clamp(Tuned::batch_bytes / stage_sharers / bytes_of<T>, 1, Tuned::emit_batch);
  }

  template <class Vector, class Callables>
  VectorOutput(Exec const& exec, Vector const& vector, Callables const& callables)
      : exec_(exec),
        state_(closed_state(exec, vector)),
        is_refilled_(state_.is_refilled_from(callables)),
        overflow_(exec, state_.label, bytes_of<T>) {}

  void const* identity() const { return &state_; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    config_ = config;
    if (config.items == 0) return;
    if (stages && config.staged) sink_.columns = StageColumns<T>::lay_out(exec_, config, stage);
    if (stages) sink_.template lay_out_sums<Exec>(config, stage);
    is_refilled_ = is_refilled_ && !config.has_room;
    if (is_refilled_ || config.may_restart) first_size_ = state_.size(exec_);
    if (state_.is_new() && !is_refilled_) forecast_.start(config);
    sink_.positions.has_refs = state_.has_refs && !config.has_room;
    if (config.has_room) sink_.end_of_room = state_.capacity();
    // Values that break `within_capacity` may go anywhere in the vector, since the kernel aborts.
    if (config.has_room && state_.capacity() > 0) return;
    int64_t const for_items = saturating_product(config.items, item_capacity_bytes / bytes_of<T>);
    open_overflow(is_refilled_ ? min(state_.capacity(), for_items) : 0);
  }

  Sink const& sink(OutputCounters* counters) {
    state_.attach(sink_.container, counters);
    state_.is_cleared = false;
    sink_.counters = counters;
    Positions<T>& positions = sink_.positions;
    positions.data = state_.values.data();
    positions.capacity = is_refilled_ ? first_size_ : state_.capacity();
    positions.size = is_refilled_ || overflow_.used() > 0 ? nullptr : &state_.counters->size;
    positions.overflow = overflow_.template for_kernel<T>(counters->overflow);
    forecast_.apply_to(positions.overflow);
    if (!overflow_.is_open()) positions.overflow.data = positions.data;
    if (config_.has_room) positions.overflow.limit = positions.overflow.standing = 0;
    return sink_;
  }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    state_.spare_is_empty = true;
    stored_ = min(report.size_after, state_.capacity());
    if (is_refilled_ && stored_ != first_size_) {
      fail(state_.label,
           "a ref appended to it while the functor read its contents from before a clear; "
           "emit those values instead");
    }
    OverflowCounters of_overflow = report.overflow;
    if (sink_.positions.size_counts_all() && overflow_.used() == 0) {
      of_overflow.taken = report.size_after - *stored_;
    }
    overflow_.collect(of_overflow, config_.counts_on);
    if (overflow_.has_lost()) {
      forecast_ = {};
      return false;
    }
    if (!progress.more || !overflow_.is_open()) return true;
    forecast_.take_in(overflow_.used(), overflow_.used(), progress.done,
                      [&](int64_t size) { take_in_overflow(size); });
    overflow_.make_room(progress.done);
    return true;
  }

  void restart() {
    first_total_ = *stored_ + overflow_.used();
    state_.update(exec_, SetSize{first_size_});
    if (overflow_.is_open()) open_overflow(overflow_.used());
  }

  void finish() {
    if (!stored_) return;
    int64_t const total = *stored_ + overflow_.used();
    if (first_total_)
      check_repeated(state_.label, *first_total_ - first_size_, total - first_size_);
    if (total > *stored_) {
      take_in_overflow(total);
    } else {
      state_.seen_size = total;
    }
    forecast_.trim(state_.capacity(), total,
                   [&](int64_t capacity) { state_.reallocate(exec_, capacity, total); });
  }

  void abandon() { state_.update(exec_, ClampSize{state_.capacity()}); }

 private:
  void take_in_overflow(int64_t needed) {
    int64_t const total = *stored_ + overflow_.used();
    if (!state_.make_room(exec_, total, needed, *stored_)) state_.update(exec_, SetSize{total});
    overflow_.copy_to(state_.move_label(), state_.values.data() + *stored_);
    overflow_.clear();
    stored_ = total;
  }

  void open_overflow(int64_t expected) {
    int64_t const staged = config_.threads * sink_.columns.length;
    overflow_.open(config_.has_room ? OverflowSize{0, 1}
                                    : config_.overflow_size(bytes_of<T>, expected, staged),
                   config_.overflow_is_fixed || config_.has_room);
  }

  Exec const& exec_;
  VectorState<T, Space>& state_;
  bool is_refilled_;  // Then all new values wait in the overflow.
  Overflow<Exec> overflow_;
  Forecast<T> forecast_;
  LaunchConfig config_;
  Sink sink_;
  int64_t first_size_ = 0;              // if it is refilled, or may have to start again
  std::optional<int64_t> stored_;       // the size without the overflow, after the last round
  std::optional<int64_t> first_total_;  // if the call has started again
};

template <Verb V, class T, class Space>
struct OutputTraits<V, VectorState<T, Space>> {
  static constexpr OutputKind kind = OutputKind::container;
  static constexpr bool may_be_ordered = true;
  using argument_type =
      std::conditional_t<V == Verb::into, SequenceEmitter<VectorTag, T>, VectorInserter<T>>;
  template <class Exec, Order O>
  using type = std::conditional_t<O == Order::any, VectorOutput<Exec, T, Space, V>,
                                  OrderedOutput<Exec, VectorDestination<T, Space>, O>>;
};

}  // namespace Bellows::Impl

#endif
