// A vector's storage, and how it grows.
#ifndef BELLOWS_IMPL_VECTOR_STATE_HPP
#define BELLOWS_IMPL_VECTOR_STATE_HPP

#include <impl/vector/Bellows_VectorWriter.hpp>

namespace Bellows::Impl {

template <class T, class Space>
struct VectorState : ContainerState<Space> {
  using memory_space = Space;
  static constexpr char const* kind = "AppendVector";

  template <class Exec>
  class Fill;

  using ContainerState<Space>::ContainerState;

  int64_t capacity() const { return length_of(values); }

  template <class Exec>
  int64_t size(Exec const& exec) const {
    if (this->seen_size && !this->lent) return *this->seen_size;
    return min(this->read_counter(exec, &Ledger::size), capacity());
  }

  // Moves the first `kept` values, and then `extra`, to new storage.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t kept, T const* extra = nullptr,
                  int64_t num_extra = 0) {
    auto const moved = allocate<Kokkos::View<T*, Space>>(exec, this->label, new_capacity);
    copy(exec, "Bellows::AppendVector::move", moved.data(), values.data(), kept);
    copy(exec, "Bellows::AppendVector::move", moved.data() + kept, extra, num_extra);
    this->start_generation(exec, kept + num_extra);
    values = moved;
  }

  Kokkos::View<T*, Space> values;
};

template <class T, class Space>
template <class Exec>
class VectorState<T, Space>::Fill {
 public:
  using Record = T;
  // A batch's first values fill at most half of a buffer.
  static constexpr int batch =
      clamp(OutputTuning<Exec>::append_stage_bytes / (2 * warp_lanes<Exec> * bytes_of<T>), 1,
            OutputTuning<Exec>::emit_batch);
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int thread_percent = 100;

  Fill(Exec const& exec, VectorState& state, Workforce const& workforce, ScratchPlan& plan)
      : exec_(exec), state_(state) {
    if (!workforce.staged) return;
    int64_t const usual = OutputTuning<Exec>::append_stage_bytes / bytes_of<T>;
    int const warps = workforce.team_size / warp_lanes<Exec>;
    sink_.buffer_size =
        static_cast<int>(max(overrides().stage_values.value_or(usual), batch * warp_lanes<Exec>));
    sink_.buffers = plan.per_team<T*>(warps * sink_.buffer_size);
    sink_.counts = plan.per_team<int*>(warps);
    // A warp's last step may flush one buffer and fill another.
    staged_values_ = workforce.most_teams * warps * (sink_.buffer_size + batch * warp_lanes<Exec>);
  }

  void cover(int64_t count) { overflow_.resize(exec_, state_.label, count + staged_values_); }

  int64_t size_limit() const { return state_.capacity(); }

  VectorSink<T> const& sink() {
    Ledger* const ledger = state_.ledger.view.data();
    sink_.data = state_.values.data();
    sink_.capacity = state_.capacity();
    sink_.size = &ledger->size;
    sink_.overflow = overflow_.ref(ledger);
    return sink_;
  }

  void grow(Ledger const& ledger, Outlook const& outlook) {
    int64_t const capacity = state_.capacity();
    if (ledger.size <= capacity) {
      state_.seen_size = ledger.size;
      return;
    }
    int64_t const waiting = overflow_.size(ledger);
    int64_t const needed = capacity + waiting + outlook.missing;
    grow_to(grown_capacity(capacity, needed, outlook), needed, [&](int64_t new_capacity) {
      state_.reallocate(exec_, new_capacity, capacity, overflow_.data(), waiting);
    });
  }

  void finish() const {}
  void abandon(Ledger const& /*ledger*/) const {}

 private:
  Exec const& exec_;
  VectorState& state_;
  VectorSink<T> sink_{};
  OverflowBuffer<T, Space> overflow_;
  int64_t staged_values_ = 0;
};

}  // namespace Bellows::Impl

#endif
