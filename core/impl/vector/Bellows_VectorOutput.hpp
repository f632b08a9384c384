// A vector as an output of parallel_emit.
#ifndef BELLOWS_IMPL_VECTOR_OUTPUT_HPP
#define BELLOWS_IMPL_VECTOR_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/vector/Bellows_VectorDestination.hpp>
#include <impl/vector/Bellows_VectorInserter.hpp>
#include <impl/vector/Bellows_VectorState.hpp>
#include <impl/vector/Bellows_VectorWriter.hpp>

namespace Bellows::Impl {

struct ClampSize {
  int64_t capacity;

  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    counters.size = min(counters.size, capacity);
  }
};

// The functor may write to the original storage through a View, in any round. So the elements in
// it move only when the call ends.
template <class Exec, class T, class Space, Verb V>
class VectorOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());
  using State = VectorState<T, Space>;
  static constexpr int lanes = warp_lanes<Exec>;

  static constexpr int64_t buffer_values(int stage_sharers) {
    return OutputTuning<Exec>::append_stage_bytes / stage_sharers / bytes_of<T>;
  }

 public:
  using Sink = std::conditional_t<V == Verb::into, VectorSink<T, VectorWriter>,
                                  VectorSink<T, VectorInsertWriter>>;
  static constexpr double record_bytes(bool /*staged*/) { return bytes_of<T>; }
  static constexpr bool stages = V == Verb::into;
  static constexpr int team_size = Tuning<Exec>::team_size;

  // A batch's first values fill at most half of a buffer.
  static constexpr int batch(int stage_sharers) {
    if (!stages) return 1;
    return clamp(buffer_values(stage_sharers) / (2 * int64_t{lanes}), 1,
                 OutputTuning<Exec>::emit_batch);
  }

  template <class Vector>
  VectorOutput(Exec const& exec, Vector const& vector)
      : exec_(exec), state_(*Access::state(vector)), original_(state_.values) {}

  void const* identity() const { return &state_; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    has_room_ = config.has_room;
    uncovered_ = config.most_threads;  // A thread refuses only after its first value beyond.
    if (!stages || !config.staged) return;
    int const warps = config.team_size / lanes;
    int64_t const step = int64_t{config.batch} * lanes;
    sink_.buffer_size = static_cast<int>(
        max(overrides().stage_values.value_or(buffer_values(config.stage_sharers)), step));
    int const rows = sink_.buffer_size / lanes;
    if (config.bound > 0 && config.bound <= rows / 2) {
      sink_.run = static_cast<int>(min(rows / 2 / config.bound, most_column_run));
      sink_.columns_end = rows * lanes;
      sink_.columns_limit = static_cast<int>(rows - sink_.run * config.bound + 1) * lanes;
    }
    sink_.buffers = stage.add<T>(warps * sink_.buffer_size);
    if (config.bound != 1) sink_.kept_free = rows / later_values_part * lanes;
    // A warp's last step may flush one buffer and fill another.
    uncovered_ += config.most_teams() * warps * (sink_.buffer_size + step);
  }

  void cover(int64_t values) {
    overflow_ = {};
    sink_.overflow_size = has_room_ ? 0 : values + uncovered_;
    if (has_room_ && is_gpu<Exec> && state_.capacity() > 0) return;
    overflow_ = {exec_, state_.label + "::overflow", sink_.overflow_size + 1};
  }

  Sink const& sink(OutputCounters* counters, bool /*rerun*/) {
    state_.attach(sink_, counters);
    sink_.data = state_.values.data();
    sink_.capacity = state_.capacity();
    // What breaks a promise of room may go anywhere in the vector, since a GPU is sure to abort.
    sink_.overflow = overflow_.data() != nullptr ? overflow_.data() : sink_.data;
    if (has_room_) sink_.last_position = max(sink_.capacity - 1, 0);
    sink_.original = original_.data();
    sink_.original_capacity = length_of(original_);
    return sink_;
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    if (!initial_size_) initial_size_ = min(report.size_before, sink_.capacity);
    state_.spare_is_empty = true;
    if (report.size_after <= sink_.capacity) {
      state_.seen_size = report.size_after;
      return;
    }
    Demand demand(sink_.capacity, report.size_after + report.missing);
    demand.expected = estimate.extrapolate(*initial_size_, demand.needed);
    grow_to_meet(demand, [&](int64_t capacity) {
      state_.reallocate(exec_, capacity, report.size_after, length_of(original_), sink_.capacity);
    });
    copy(exec_, state_.move_label(), state_.values.data() + sink_.capacity, overflow_.data(),
         report.size_after - sink_.capacity);
  }

  void finish() {
    if (original_.data() != state_.values.data() && length_of(original_) > 0) {
      copy(exec_, state_.move_label(), state_.values.data(), original_.data(),
           length_of(original_));
      state_.seen_size = {};  // So `view` waits for the values.
    }
    original_ = state_.values;
  }

  void abandon() {
    finish();
    state_.update(exec_, ClampSize{state_.capacity()});
  }

 private:
  Exec const& exec_;
  State& state_;
  Kokkos::View<T*, Space> original_;
  Sink sink_;
  Temporary<T*, Space> overflow_;
  int64_t uncovered_ = 0;  // values that may overflow whatever the bounds
  bool has_room_ = false;
  std::optional<int64_t> initial_size_;
};

template <Verb V, class T, class Space>
struct OutputTraits<V, VectorState<T, Space>> {
  static constexpr OutputKind kind = OutputKind::container;
  using argument_type =
      std::conditional_t<V == Verb::into, typename VectorWriter<T>::Argument, VectorInserter<T>>;
  template <class Exec>
  using type = VectorOutput<Exec, T, Space, V>;
  using Destination = VectorDestination<T, Space>;
};

}  // namespace Bellows::Impl

#endif
