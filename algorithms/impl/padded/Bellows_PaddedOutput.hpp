// A padded array as an output of parallel_emit. The new rows go after the earlier ones, or into
// larger storage that the array adopts only in `finish`. So the functor may read and write the
// earlier rows in every round, and a call that throws changes nothing.
#ifndef BELLOWS_IMPL_PADDED_OUTPUT_HPP
#define BELLOWS_IMPL_PADDED_OUTPUT_HPP

#include <impl/padded/Bellows_PaddedDestination.hpp>

namespace Bellows::Impl {

// Copies each piece of the overflow to its row. A row's last piece sets the row's whole length.
template <class T, class Rows>
struct PlaceInRows {
  OverflowRef<PieceHeader> pieces;
  OverflowRef<T> overflow;
  int const* lengths;
  Rows to;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    PieceHeader const piece = *pieces.at(i);
    if (piece.count == 0) return;
    int const length = lengths[piece.origin];
    T const* const from = overflow.at(piece.from);
    int64_t const count = min(piece.count, length - piece.offset);
    for (int64_t k = 0; k < count; ++k) assign(to(piece.origin, piece.offset + k), from[k]);
    if (piece.offset + count == length) to.lengths[piece.origin] = length;
  }
};

template <class Exec, class T, class Space>
class PaddedOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());
  using Storage = PaddedStorage<T, Space>;
  using Rows = typename Storage::Rows;

 public:
  using Sink = PaddedSink<T, typename Storage::Values::array_layout>;
  static constexpr int64_t record_bytes(bool staged) {
    return PieceOverflow<Exec, T>::record_bytes(staged);
  }
  static constexpr int team_size = Tuning<Exec>::team_size;

  template <class Padded, class Callables>
  PaddedOutput(Exec const& exec, Padded const& padded, Callables const& callables)
      : exec_(exec),
        state_(*Access::state(padded)),
        storage_(state_.storage),
        is_refilled_(state_.is_refilled_from(callables)),
        overflow_(exec, state_.label) {}

  void const* identity() const { return &state_; }
  bool needs_a_sample() const { return storage_.width() == 0; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    config_ = config;
    added_ = sink_.num_rows = config.rows;
    storage_ =
        state_.with_room(exec_, storage_, state_.num_rows + min(config.rows, absurd_size), 0);
    sink_.rows = storage_.rows_from(state_.num_rows);
    if (is_refilled_ && storage_.is(state_.storage)) write_to_workspace();
    if (config.rows_are_named) {
      fill(exec_, state_.label + "::clear", sink_.rows.lengths, config.rows, 0);
    }
    if (config.items == 0) return;
    if (config.staged) {
      // A padded array has no columns on the stage, but takes overflow in units of their length.
      sink_.columns.length = static_cast<int>(
          clamp(padded_piece_bytes / bytes_of<T>, 1, StageColumns<T>::length_for(exec_, config)));
    } else {
      sink_.template lay_out_sums<Exec>(config, stage);
    }
    open_overflow();
  }

  Sink const& sink(OutputCounters* counters) {
    overflow_.attach(sink_, counters);
    return sink_;
  }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    if (!config_.rows_are_named) added_ = progress.rows;
    longest_ = max(longest_, report.size_after);
    if (!overflow_.collect(report, config_.counts_on)) return false;
    if (longest_ > storage_.width()) {
      Rows const narrow = sink_.rows;
      Storage const old = storage_;
      widen();
      copy_padded_rows(exec_, state_.label, sink_.rows, narrow, added_);
      for_each_index(exec_, state_.label + "::place", overflow_.pieces(),
                     PlaceInRows<T, Rows>{overflow_.headers(), overflow_.values(), narrow.lengths,
                                          sink_.rows});
      overflow_.clear();
    }
    return true;
  }

  void restart() {
    if (longest_ > storage_.width()) widen();
    open_overflow();
  }

  void finish() {
    if (sink_.rows.lengths == lengths_.data()) {
      copy_padded_rows(exec_, state_.label, storage_.rows_from(0), sink_.rows, added_);
    }
    state_.adopt(exec_, storage_, added_);
  }

 private:
  // The functor reads the old rows, so the new ones wait until the call ends.
  void write_to_workspace() {
    int64_t const rows = config_.rows;
    values_ = {exec_, state_.label + "::new rows", rows * storage_.width()};
    lengths_ = {exec_, state_.label + "::new rows", zeroed, rows + 1};
    sink_.rows = {values_.data(), lengths_.data(), Rows::by_columns ? rows : storage_.width(),
                  sink_.rows.width};
  }

  // Only the part of a bound that exceeds the width needs room. A row's last piece may be almost
  // empty, so there is room for one whatever the bound.
  void open_overflow() {
    LaunchConfig config = config_;
    int64_t const excess = min(config.bound, absurd_size) - storage_.width();
    config.bound = round_up(max(excess, 1), max(sink_.columns.length, 1));
    overflow_.open(config, sink_, 0, 0);
  }

  void widen() {
    storage_ = state_.with_room(exec_, storage_, 0, longest_);
    sink_.rows = storage_.rows_from(state_.num_rows);
  }

  Exec const& exec_;
  PaddedState<T, Space>& state_;
  Storage storage_;
  bool is_refilled_;
  PieceOverflow<Exec, T> overflow_;
  LaunchConfig config_;
  Sink sink_;
  int64_t added_ = 0;  // rows
  int64_t longest_ = 0;
  Temporary<T*, Space> values_;  // These two are for a refill.
  Temporary<int*, Space> lengths_;
};

template <class T, class Space>
struct OutputTraits<Verb::into, PaddedState<T, Space>> {
  static constexpr OutputKind kind = OutputKind::rows;
  using argument_type = SequenceEmitter<PaddedTag, T>;
  // Under segments, several items fill one row, which only an ordered output can place.
  template <class Exec, Order O>
  using type =
      std::conditional_t<O == Order::segments, OrderedOutput<Exec, PaddedDestination<T, Space>, O>,
                         PaddedOutput<Exec, T, Space>>;
};

}  // namespace Bellows::Impl

#endif
