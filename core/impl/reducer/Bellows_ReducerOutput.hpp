// A Kokkos reducer as an output of parallel_emit.
#ifndef BELLOWS_IMPL_REDUCER_OUTPUT_HPP
#define BELLOWS_IMPL_REDUCER_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/reducer/Bellows_ReducerWriter.hpp>

namespace Bellows::Impl {

// Kokkos waits for a reducer that does not say.
template <class Reducer>
auto references_scalar(Reducer const& reducer, int /*preferred*/)
    -> decltype(reducer.references_scalar()) {
  return reducer.references_scalar();
}
template <class Reducer>
bool references_scalar(Reducer const& /*reducer*/, long /*fallback*/) {
  return true;
}

template <class Reducer>
struct ResetPartials {
  ReducerSink<Reducer> sink;

  KOKKOS_FUNCTION void operator()(int64_t k) const { sink.partials[k] = {sink.identity(), 0}; }
};

template <class Exec, class Reducer>
class ReducerOutput : public OutputBase<Exec> {
  using Value = typename Reducer::value_type;
  using Partial = PartialResult<Value>;
  using Space = typename Exec::memory_space;
  using ResultSpace = typename Reducer::result_view_type::memory_space;
  static constexpr bool kernels_reach = Kokkos::SpaceAccessibility<Exec, ResultSpace>::accessible;
  static_assert(kernels_reach ||
                    Kokkos::SpaceAccessibility<Kokkos::HostSpace, ResultSpace>::accessible,
                "Bellows::into: a reducer's result must be the host's, or in memory that the "
                "policy's execution space can access");

 public:
  using Sink = ReducerSink<Reducer>;
  static constexpr bool concludes = true;
  static constexpr int team_size = Tuning<Exec>::team_size;

  template <class Callables>
  ReducerOutput(Exec const& exec, Reducer const& reducer, Callables const& /*callables*/)
      : exec_(exec), sink_(reducer), result_(reducer.view().data()) {
    if (result_ == nullptr) fail("reducer", "its result is an empty View");
  }

  void const* identity() const { return result_; }
  bool waits() const { return !kernels_reach || references_scalar(sink_.reducer, 0); }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    staged_ = config.staged;
    if (staged_) sink_.of_warps = stage.add<Value>(config.team_size / warp_lanes<Exec>);
    int64_t const most = staged_ ? config.most_teams : OutputTuning<Exec>::shared_partials;
    // As words, since a reducer's value need not be trivially copyable in name.
    workspace_ = {exec_, "Bellows::partial results", words_for(most + 1)};
    sink_.partials = reinterpret_cast<Partial*>(workspace_.data());
    sink_.num_partials = static_cast<int>(staged_ ? config.teams : clamp(config.items, 1, most));
    sink_.total = &sink_.partials[most].value;
    sink_.result = result_;
    if constexpr (!kernels_reach) {
      pinned_ = {exec_, "Bellows::result", words_for(1)};
      sink_.result = reinterpret_cast<Value*>(pinned_.data());
    }
  }

  Sink const& sink(OutputCounters* counters) {
    if (!staged_) {
      for_each_index(exec_, "Bellows::partial results", sink_.num_partials,
                     ResetPartials<Reducer>{sink_});
    }
    sink_.counters = counters;
    delivered_ = true;
    return sink_;
  }

  bool take_in(OutputCounters const& /*report*/, Progress const& progress) {
    sink_.is_total = true;
    if (progress.stopped || progress.more) delivered_ = false;
    return true;
  }

  void restart() { sink_.is_total = false; }

  // The result is there on return if the call has waited at all.
  void finish() {
    if (!delivered_) {
      for_each_index(exec_, "Bellows::result", 1, sink_);
      if (waits() || sink_.is_total) wait_for_result(exec_);
    }
    if constexpr (!kernels_reach) *result_ = *sink_.result;
  }

 private:
  static int64_t words_for(int64_t partials) { return ceil_div(partials * bytes_of<Partial>, 8); }

  Exec const& exec_;
  Sink sink_;
  Value* result_;
  Temporary<int64_t*, Space> workspace_;  // the partial results, and then the total
  Temporary<int64_t*, PinnedSpace<Exec>> pinned_;
  bool staged_ = false;
  bool delivered_ = false;
};

template <class Reducer>
struct OutputTraits<Verb::into, Reducer, std::enable_if_t<Kokkos::is_reducer<Reducer>::value>> {
  static constexpr OutputKind kind = OutputKind::total;
  using argument_type = typename Reducer::value_type;
  template <class Exec, Order>
  using type = ReducerOutput<Exec, Reducer>;
};

}  // namespace Bellows::Impl

#endif
