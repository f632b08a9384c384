// An accumulator as an output of parallel_emit.
#ifndef BELLOWS_IMPL_ACCUMULATOR_OUTPUT_HPP
#define BELLOWS_IMPL_ACCUMULATOR_OUTPUT_HPP

#include <impl/accumulator/Bellows_AccumulatorState.hpp>
#include <impl/accumulator/Bellows_AccumulatorWriter.hpp>
#include <impl/base/Bellows_Shared.hpp>

namespace Bellows::Impl {

template <class Exec, class T, class Operation, class Space>
class AccumulatorOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());
  using Bin = StagedBinOf<T, Operation>;

 public:
  using Sink = AccumulatorSink<T, Operation>;
  static constexpr bool stages = Bin::exists;

  template <class Accumulator, class Callables>
  AccumulatorOutput(Exec const& exec, Accumulator const& accumulator,
                    Callables const& /*callables*/)
      : exec_(exec), identity_(&*Access::state(accumulator)) {
    sink_.bins = Access::state(accumulator)->bins;
  }

  void const* identity() const { return identity_; }
  bool waits() const { return false; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    int64_t const bins = sink_.bins.shards.bins();
    if (!stages || !config.staged || bins == 0) return;
    int64_t const room = overrides().stage_values.value_or(
        stage_bytes(exec_, config, OutputTuning<Exec>::bins_stage_bytes) /
        bytes_of<typename Bin::Cell>);
    // Every staged bin costs each team an update of the accumulator.
    if (bins > room || bins * config.teams > config.items) return;
    sink_.copies = bit_floor<int>(min(room / bins, warp_lanes<Exec>));
    sink_.staged_bins = stage.add<typename Bin::Cell>(bins * sink_.copies);
  }

  Sink const& sink(OutputCounters* counters) {
    sink_.counters = counters;
    return sink_;
  }

 private:
  Exec const& exec_;
  void const* identity_;
  Sink sink_;
};

template <class T, class Operation, class Space>
struct OutputTraits<Verb::into, AccumulatorState<T, Operation, Space>> {
  static constexpr OutputKind kind = OutputKind::total;
  using argument_type = AccumulatorEmitter<T, Operation>;
  template <class Exec, Order>
  using type = AccumulatorOutput<Exec, T, Operation, Space>;
};

}  // namespace Bellows::Impl

#endif
