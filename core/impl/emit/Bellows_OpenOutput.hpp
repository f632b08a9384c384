// A container that the user's own kernels fill. It is an output of parallel_emit, whose one round
// lasts from `growing_ref` until the host next needs the container.
#ifndef BELLOWS_IMPL_OPEN_OUTPUT_HPP
#define BELLOWS_IMPL_OPEN_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/emit/Bellows_ContainerState.hpp>

namespace Bellows::Impl {

// What a growing ref needs.
template <class Sink, class Space>
class OpenSink {
 public:
  OpenSink() = default;
  OpenSink(Sink const& sink, Kokkos::View<Counters, Space> const& counters, int64_t opening)
      : sink_(sink), counters_(counters), opening_(opening) {}

  KOKKOS_FORCEINLINE_FUNCTION Sink const& get() const {
    if (counters_.data() == nullptr || counters_().opening != opening_) {
      abort_kernel(
          "Bellows: this growing ref is default-constructed, or its container has been used "
          "since; call growing_ref again");
    }
    return sink_;
  }

 private:
  Sink sink_;
  Kokkos::View<Counters, Space> counters_;
  int64_t opening_ = 0;
};

template <class Exec, class Sink>
struct EndOpenRound {
  Sink sink;
  int64_t* opening;
  ControlBlock<1>* control;
  ControlBlock<1>* report;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    if (warp.leads()) *opening = 0;
    control->move_to(warp, report);
    sink.conclude(warp, report->outputs[0], Conclusion{true, 0, 0});
  }
};

template <class Sink, class Space>
struct OpenRoundOf : OpenRound {
  OpenSink<Sink, Space> sink;
};

template <class Exec, class Space, class Output>
class OpenOutput final : public OpenRoundOf<typename Output::Sink, Space> {
 public:
  template <class Container>
  OpenOutput(Exec const& exec, Container const& container)
      : exec_(exec),
        label_(container.label() + "::growing_ref"),
        output_(exec_, container, std::tuple<>()),
        control_(take_counters<Space>(exec, label_, ceil_div(sizeof(ControlBlock<1>), 8))),
        report_(exec, label_) {
    LaunchConfig config;
    config.items = absurd_size;
    config.threads = exec.concurrency();
    // The first attempt may be the one that finds that no overflow can grow.
    do {
      StageLayout no_stage;
      config.overflow_is_fixed = overflows_are_fixed<Exec>();
      config.overflow_bytes = first_overflow_bytes<Exec>(config.overflow_is_fixed);
      output_.prepare(config, no_stage);
    } while (config.overflow_is_fixed != overflows_are_fixed<Exec>());
    sink_ = output_.sink(control()->outputs);
    auto& state = *Access::state(container);
    opening_ = &state.counters->opening;
    this->sink = {sink_, state.counters.view, ++state.openings};
    fill(exec, label_, opening_, 1, state.openings);
  }
  OpenOutput(OpenOutput const&) = delete;
  OpenOutput& operator=(OpenOutput const&) = delete;

  ~OpenOutput() override {
    if (!has_ended_) end_round();
    if (is_taken_in_) return;
    output_.abandon();
    wait();
  }

  uint32_t instance_id() const override { return Kokkos::Tools::Experimental::device_id(exec_); }
  void wait() const override { wait_for_result(exec_); }

  bool has_ended() const override { return has_ended_; }
  bool has_lost() const override { return report_.data()->outputs[0].overflow.shortage != 0; }

  // If this is called again after an exception, the output sees a further round that added nothing.
  void take_in() override {
    end_round();
    output_.take_in(report_.data()->outputs[0], Progress{0, 1, false, false});
    output_.finish();
    is_taken_in_ = true;
  }

 private:
  ControlBlock<1>* control() const { return reinterpret_cast<ControlBlock<1>*>(control_.data()); }

  void end_round() {
    has_ended_ = true;
    Kokkos::parallel_for(
        label_, Teams<Exec>(exec_, 1, warp_lanes<Exec>),
        EndOpenRound<Exec, typename Output::Sink>{sink_, opening_, control(), report_.data()});
    wait();
  }

  Exec exec_;
  std::string label_;
  Output output_;
  Block<Space, RestingZero> control_;
  Temporary<ControlBlock<1>, PinnedSpace<Exec>> report_;
  typename Output::Sink sink_;
  int64_t* opening_ = nullptr;
  bool has_ended_ = false;
  bool is_taken_in_ = false;
};

// Opens the container unless it is open. `Output` is its output for `insert_into`.
template <class Output, class Exec, class Container>
auto const& open_sink(Exec const& exec, Container const& container) {
  using Space = typename Container::memory_space;
  auto& state = *Access::state(container);
  if (state.open_round && state.open_round->has_ended()) state.close(exec);
  if (state.open_round && state.open_round->instance_id() != stream_of(exec).instance_id) {
    fail(state.label, "is open on another instance; call size(exec) before growing_ref");
  }
  if (!state.open_round) {
    state.open_round = std::make_unique<OpenOutput<Exec, Space, Output>>(exec, container);
  }
  return static_cast<OpenRoundOf<typename Output::Sink, Space>&>(*state.open_round).sink;
}

}  // namespace Bellows::Impl

#endif
