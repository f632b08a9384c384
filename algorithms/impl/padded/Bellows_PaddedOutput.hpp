// A padded array as an output of parallel_emit. The new rows go after the earlier ones, or into
// larger storage that the array adopts only in `finish`. So the functor may read and write the
// earlier rows in every round, and a call that throws changes nothing.
#ifndef BELLOWS_IMPL_PADDED_OUTPUT_HPP
#define BELLOWS_IMPL_PADDED_OUTPUT_HPP

#include <impl/memory/Bellows_PageLayout.hpp>
#include <impl/padded/Bellows_PaddedDestination.hpp>

namespace Bellows::Impl {

// Copies each value of the overflow to its place, and gives its row the whole length.
template <class T, class Rows>
struct PlaceOverflow {
  PaddedOverflow<T> overflow;
  int64_t page_size;
  int const* lengths;
  Rows to;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    auto const header = overflow.headers[i / page_size];
    int64_t const position = header.position + i % page_size;
    int const length = lengths[header.row];
    if (position < length) to(header.row, position) = overflow.values[i];
    if (position == length - 1) to.lengths[header.row] = length;
  }
};

// Unless it `Spills`, the items are repeatable, and there is no overflow.
template <class Exec, class T, class Space, bool Spills>
class PaddedOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());
  using Storage = PaddedStorage<T, Space>;
  using Overflow = PaddedOverflow<T>;
  using Layout = PageLayout<T, typename Overflow::Header>;

 public:
  using Sink = PaddedSink<T, typename Storage::Values::array_layout, Spills>;
  static constexpr double record_bytes(bool staged) {
    return Layout{Overflow::page_size(staged)}.record_bytes();
  }
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int batch(int /*stage_sharers*/) { return 1; }

  template <class Padded>
  PaddedOutput(Exec const& exec, Padded const& padded)
      : exec_(exec), state_(*Access::state(padded)), storage_(state_.storage) {}

  void const* identity() const { return &state_; }
  int64_t own_room() const { return storage_.width(); }

  void prepare(LaunchConfig const& config, StageLayout& /*stage*/) {
    config_ = config;
    added_ = config.rows;
    storage_ =
        state_.with_room(exec_, storage_, state_.num_rows + min(config.rows, absurd_size), 0);
    if (config.rows_are_named || !config.staged) {
      fill(exec_, state_.label + "::clear", new_rows().lengths, config.rows, 0);
    }
  }

  void cover(int64_t values) {
    if (!Spills || (config_.bound >= 0 && config_.bound <= storage_.width())) return;
    if (config_.bound >= 0) values = min(values, saturating_product(config_.items, config_.bound));
    // Each thread of a range may leave a page partly unused.
    int64_t const pages =
        ceil_div(values, page_size()) + min(config_.teams * config_.team_size, config_.items);
    Layout const layout{page_size()};
    memory_ = {};
    memory_ = {exec_, state_.label + "::overflow", layout.bytes(pages)};
    sink_.overflow = {Layout::values(memory_.data()), layout.headers(memory_.data(), pages), pages};
  }

  Sink const& sink(OutputCounters* counters, bool /*rerun*/) {
    sink_.counters = counters;
    sink_.rows = new_rows();
    sink_.num_rows = config_.rows;
    return sink_;
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    if (!config_.rows_are_named) added_ = estimate.rows;
    if (report.size_after <= storage_.width()) return;
    Storage const wider = state_.with_room(exec_, storage_, 0, report.size_after);
    auto const to = wider.rows_from(state_.num_rows);
    copy_padded_rows(exec_, state_.label, to, new_rows(), added_);
    if constexpr (Spills) {
      for_each_index(exec_, state_.label + "::place", report.taken * page_size(),
                     PlaceOverflow<T, typename Storage::Rows>{sink_.overflow, page_size(),
                                                              new_rows().lengths, to});
    }
    storage_ = wider;
  }

  void finish() { state_.adopt(exec_, storage_, added_); }

 private:
  typename Storage::Rows new_rows() const { return storage_.rows_from(state_.num_rows); }
  int64_t page_size() const { return Overflow::page_size(config_.staged); }

  Exec const& exec_;
  PaddedState<T, Space>& state_;
  Storage storage_;
  LaunchConfig config_;
  int64_t added_ = 0;  // rows
  Sink sink_;
  Temporary<char*, Space> memory_;
};

template <class T, class Space>
struct OutputTraits<Verb::into, PaddedState<T, Space>> {
  static constexpr OutputKind kind = OutputKind::rows;
  static constexpr bool rows_have_places = true;
  using argument_type = PaddedEmitter<T, Space>;
  template <class Exec>
  using type = PaddedOutput<Exec, T, Space, true>;
  template <class Exec>
  using repeatable_type = PaddedOutput<Exec, T, Space, false>;
  using Destination = PaddedDestination<T, Space>;
};

}  // namespace Bellows::Impl

#endif
