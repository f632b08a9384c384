// A worklist as the first output of parallel_drain. Generation 0 is read from the user's vector.
// The later ones take turns in two overflows, the *lists*, which a vector's writer fills.
#ifndef BELLOWS_IMPL_WORKLIST_OUTPUT_HPP
#define BELLOWS_IMPL_WORKLIST_OUTPUT_HPP

#include <impl/vector/Bellows_VectorOutput.hpp>

namespace Bellows::Impl {

// Where a round of several generations has left the lists.
struct DrainOutcome {
  int64_t generations;  // that it has completed
  int64_t size;         // of the present generation
  int64_t pushed;       // by the present generation so far
  int64_t run_length;   // If not 0, only its segments up to this length have run.
};

// The round's first generation pushes to the list in `positions`, and the second to `other`.
template <class T>
struct WorklistSink : SequenceSink<T> {
  using Writer = VectorWriter<T>;

  OverflowRef<T> other{};
};

template <class Vector>
struct Pushes {
  Vector vector;
};

template <class Exec, class T, class Space>
class WorklistOutput : public OutputBase<Exec> {
  using Like = VectorOutput<Exec, T, Space, Verb::into>;

 public:
  using Sink = WorklistSink<T>;
  static constexpr int64_t record_bytes(bool staged) { return Like::record_bytes(staged); }
  static constexpr bool stages = true;
  static constexpr int team_size = Like::team_size;
  static constexpr int batch(int stage_sharers) { return Like::batch(stage_sharers); }

  template <class Vector, class Callables>
  WorklistOutput(Exec const& exec, Pushes<Vector> const& pushes, Callables const& /*callables*/)
      : exec_(exec),
        state_(closed_state(exec, pushes.vector)),
        size_(state_.size(exec)),
        lists_{{exec, state_.label, bytes_of<T>}, {exec, state_.label, bytes_of<T>}} {}

  void const* identity() const { return &state_; }

  // The present generation.
  int64_t generation() const { return generation_; }
  int64_t size() const { return size_; }
  OverflowRef<T> values() const {
    if (generation_ > 0) return present().template ref<T>();
    OverflowRef<T> first{};
    first.data = state_.values.data();
    return first;
  }

  // Copies the present generation, which must not be generation 0.
  void copy_to(T* array) const { present().copy_to(state_.move_label(), array); }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    sink_.columns = StageColumns<T>::lay_out(exec_, config, stage);
    sink_.template lay_out_sums<Exec>(config, stage);
    if (size_ == 0) return;
    // Where the lists cannot grow during a kernel, they are larger by the vector's capacity.
    int64_t const reserved = config.overflow_is_fixed ? state_.capacity() : 0;
    OverflowSize size = config.overflow_size(bytes_of<T>, 0, config.threads * sink_.columns.length);
    size.margin += reserved;
    for (auto& list : lists_) list.open(size, config.overflow_is_fixed);
  }

  Sink const& sink(OutputCounters* counters) {
    sink_.counters = counters;
    sink_.positions.overflow = next().template for_kernel<T>(counters->overflow);
    sink_.other = present().template for_kernel<T>(counters->pieces);
    return sink_;
  }

  // Before `take_in`, after a round of several generations.
  void expect(DrainOutcome const& outcome) { outcome_ = outcome; }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    OverflowCounters of_next = report.overflow;
    OverflowCounters of_present = report.pieces;
    if (auto const outcome = std::exchange(outcome_, std::nullopt)) {
      if (outcome->generations % 2 == 1) std::swap(of_next, of_present);
      generation_ += outcome->generations;
      for (auto& list : lists_) list.clear();
      of_present.taken = size_ = outcome->size;
      of_next.taken = outcome->pushed;
      if (generation_ == 0) of_present.taken = 0;
    }
    present().collect(of_present, false);
    next().collect(of_next, false);
    present().make_room(1);
    next().make_room(progress.done);
    return true;
  }

  // Once the rounds of one generation have run all of its items.
  void advance() {
    size_ = next().used();
    present().clear();
    ++generation_;
  }

  void finish() {
    if (generation_ == 0) return;
    if (!state_.make_room(exec_, size_, size_, 0)) state_.update(exec_, SetSize{size_});
    copy_to(state_.values.data());
    state_.seen_size = size_;
  }

 private:
  Overflow<Exec> const& present() const { return lists_[generation_ % 2]; }
  Overflow<Exec>& present() { return lists_[generation_ % 2]; }
  Overflow<Exec>& next() { return lists_[1 - generation_ % 2]; }

  Exec const& exec_;
  VectorState<T, Space>& state_;
  int64_t generation_ = 0;
  int64_t size_;
  Overflow<Exec> lists_[2];
  Sink sink_;
  std::optional<DrainOutcome> outcome_;
};

template <class Vector>
struct OutputTraits<Verb::into, Pushes<Vector>> {
  static constexpr OutputKind kind = OutputKind::container;
  using argument_type = typename Vector::emitter_type;
  template <class Exec, Order>
  using type = WorklistOutput<Exec, typename Vector::value_type, typename Vector::memory_space>;
};

}  // namespace Bellows::Impl

#endif
