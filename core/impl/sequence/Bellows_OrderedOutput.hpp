// A vector `in_order`, or compressed rows, as an output of parallel_emit. The container grows once,
// when the last round has ended, and the *pieces* that wait in the overflow then go to their
// places. A new container has a Forecast.
//
// A container takes part through a *destination*, which is made of its handle and has
//   tag, value_type, memory_space, identity(), label(), capacity(), data()
//   SizeBefore size()
//   is_writable(callables)               whether values may go to their place during the call
//   make_room(exec, size, needed, kept)  grows if need be, and keeps the first `kept` values
//   set_size(exec, size, SizeIs)
//   has_storage                          false if the values go to workspace; or else
//   is_new(), trim(exec, capacity, size) for a Forecast
//   offset_type                          void, or else that of its rows; and then
//   next_rows(exec, rows)                where the offsets of so many more go, from its size on
//   add_rows(rows)
#ifndef BELLOWS_IMPL_ORDERED_OUTPUT_HPP
#define BELLOWS_IMPL_ORDERED_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/sequence/Bellows_Forecast.hpp>
#include <impl/sequence/Bellows_PieceOverflow.hpp>
#include <impl/sequence/Bellows_PlacePieces.hpp>

namespace Bellows::Impl {

// Whether a kernel has put the size after the call in the container's word.
enum class SizeIs { not_stored, being_stored, stored };

template <class Exec, class Destination, Order O>
class OrderedOutput : public OutputBase<Exec> {
  using T = typename Destination::value_type;
  using Offset = typename Destination::offset_type;
  using Space = typename Exec::memory_space;
  static_assert(check_access<Exec, typename Destination::memory_space>());
  static constexpr bool has_tiles = O != Order::rows;
  static constexpr bool has_rows = !std::is_void_v<Offset>;
  static constexpr bool has_ends = has_rows && O == Order::items;
  static constexpr int64_t totals_words = bytes_of<PieceTotals> / bytes_of<int64_t>;

 public:
  using Sink = OrderedSink<typename Destination::tag, T, Offset, O>;
  static constexpr int64_t record_bytes(bool staged) {
    return PieceOverflow<Exec, T>::record_bytes(staged);
  }
  static constexpr bool stages = true;
  static constexpr bool concludes = true;
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int most_run = !has_tiles ? 1
                                  : has_ends ? OutputTuning<Exec>::row_run
                                             : OutputTuning<Exec>::ordered_run;

  template <class Container, class Callables>
  OrderedOutput(Exec const& exec, Container const& container, Callables const& callables)
      : exec_(exec),
        destination_(exec, container),
        is_writable_(destination_.is_writable(callables)),
        overflow_(exec, destination_.label()) {}

  void const* identity() const { return destination_.identity(); }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    config_ = config;
    rows_ = config.rows;
    is_writable_ = is_writable_ || config.has_room;
    if (config.staged) sink_.columns = StageColumns<T>::lay_out(exec_, config, stage);
    sink_.template lay_out_sums<Exec>(config, stage);
    sink_.has_room = config.has_room;
    // Without a wait, nothing could make room for the pieces of late tiles.
    sink_.polls = config.has_room
                      ? -1
                      : overrides().look_back_polls.value_or(OutputTuning<Exec>::look_back_polls);
    workspace_ = {exec_, label("tiles"), totals_words + (has_ends ? 2 : 1) * config.most_tiles};
    sink_.totals = reinterpret_cast<PieceTotals*>(workspace_.data());
    sink_.tiles.sizes = workspace_.data() + totals_words;
    sink_.tiles.first_items = sink_.tiles.sizes + config.most_tiles;
    if constexpr (has_ends) {
      sink_.ends = stage.add<std::uint16_t>(config.team_size * OutputTuning<Exec>::row_run);
      if (!is_writable_) row_ends_ = {exec_, label("rows"), config.rows};
      sink_.row_ends =
          is_writable_ ? destination_.next_rows(exec_, config.rows) + 1 : row_ends_.data();
    }
    first_capacity_ = destination_.capacity();
    if constexpr (has_tiles && Destination::has_storage) {
      if (is_writable_ && destination_.is_new()) forecast_.start(config);
    }
    start(free_capacity());
  }

  Sink const& sink(OutputCounters* counters) {
    launched_ = true;
    overflow_.attach(sink_, counters);
    forecast_.apply_to(sink_.positions.overflow);
    sink_.size = destination_.size();
    sink_.positions.data = destination_.data();
    sink_.positions.capacity = is_writable_ ? destination_.capacity() : 0;
    return sink_;
  }

  bool take_in(OutputCounters const& report, Progress const& progress) {
    reported_ = true;
    if (!config_.rows_are_named) rows_ = progress.rows;
    size_ = report.size_before;
    sink_.earlier_values += report.emitted;
    has_late_tiles_ = has_late_tiles_ || report.late_tiles != 0;
    is_complete_ = !progress.stopped && !progress.more;
    if (!overflow_.collect(report, config_.counts_on)) {
      forecast_ = {};
      return false;
    }
    if (!progress.more) return true;
    forecast_.take_in(sink_.earlier_values, overflow_.values().first, progress.done,
                      [&](int64_t size) { destination_.make_room(exec_, 0, size, 0); });
    overflow_.make_room(progress.done);
    return true;
  }

  void restart() {
    destination_.set_size(exec_, size_, SizeIs::not_stored);
    first_count_ = std::exchange(sink_.earlier_values, 0);
    has_late_tiles_ = false;
    start(*first_count_);
  }

  void finish() {
    if (!launched_) size_ = destination_.size().known;
    if (!launched_ && (!has_rows || rows_ == 0)) return;
    check_repeated(destination_.label(), first_count_, sink_.earlier_values);
    int64_t const total = size_ + sink_.earlier_values;
    int64_t const capacity = destination_.capacity();
    bool const is_placed = !launched_ || (reported_ && overflow_.pieces() == 0 && !has_late_tiles_);
    if (reported_ || !launched_) {
      destination_.make_room(exec_, size_, total, is_writable_ ? min(total, capacity) : size_);
    }
    place(is_placed);
    if constexpr (has_rows) destination_.add_rows(rows_);
    SizeIs const how = !is_placed     ? SizeIs::being_stored
                       : is_complete_ ? SizeIs::stored
                                      : SizeIs::not_stored;
    destination_.set_size(exec_, total, how);
    if constexpr (Destination::has_storage) {
      forecast_.trim(capacity, total, [&](int64_t less) { destination_.trim(exec_, less, total); });
    }
    if (destination_.capacity() > first_capacity_) warm_cache();
  }

 private:
  std::string label(char const* part) const { return destination_.label() + "::" + part; }

  // The most values that a call is expected to add. Few items are unlikely to fill a large
  // container.
  int64_t free_capacity(int64_t size) const {
    int64_t const free = destination_.capacity() - size;
    if (config_.has_room) return free;
    int64_t const items = O == Order::segments || config_.items == absurd_size
                              ? max(config_.rows, config_.threads)
                              : config_.items;
    return min(free, saturating_product(items, ceil_div(item_capacity_bytes, bytes_of<T>)));
  }
  int64_t free_capacity() const { return free_capacity(destination_.size().known); }

  // Sets up what each run of the items fills.
  void start(int64_t expected) {
    statuses_ = {};
    row_lengths_ = {};
    if constexpr (has_rows && !has_ends) {
      row_lengths_ = {exec_, label("rows"), zeroed, min(config_.rows, absurd_size) + 1};
      sink_.row_lengths = row_lengths_.data();
    }
    if (config_.items == 0) return;
    if (has_tiles) statuses_ = {exec_, label("statuses"), zeroed, config_.most_tiles};
    sink_.tiles.statuses = statuses_.data();
    open_overflow(expected);
  }

  // After a restart, the overflow is sure to suffice. Otherwise its size allows for tiles that are
  // half full.
  void open_overflow(int64_t expected) {
    int64_t steps = has_tiles ? config_.most_tiles * Tuning<Exec>::team_warps : config_.items;
    if (has_tiles && !first_count_) {
      steps =
          min(steps, steps / config_.most_run +
                         4 * expected / sink_.columns.length / warp_lanes<Exec> + config_.threads);
    }
    // Under within_capacity, only a warp that has spilled sends its columns to the overflow.
    if (config_.has_room) steps = expected / sink_.columns.length;
    overflow_.open(config_, sink_, expected, config_.staged ? min(steps, expected) : 0);
  }

  void place(bool is_placed) {
    if (has_tiles && !is_placed) {
      int64_t* const sizes = sink_.tiles.sizes;
      lookback_scan(exec_, label("tiles"),
                    TileExtent{sink_.totals, config_.most_tiles, destination_.size().word},
                    RunningSums<int64_t, int64_t>{{sizes}, {sizes}, unknown_size});
      place_pieces(sizes);
    }
    if constexpr (has_ends) {
      if (has_late_tiles_) {
        Kokkos::parallel_for(
            label("late rows"), teams_for(config_.most_tiles * Tuning<Exec>::team_warps),
            CorrectLateRows<Exec, Offset>{sink_.totals, sink_.tiles, rows_, sink_.row_ends});
      }
      if (!is_writable_) {
        copy(exec_, label("rows"), destination_.next_rows(exec_, rows_) + 1, sink_.row_ends, rows_);
      }
    } else if constexpr (has_rows) {
      Offset* const offsets = destination_.next_rows(exec_, rows_);
      lookback_scan(exec_, label("rows"), rows_,
                    RunningSums<int64_t, Offset>{{sink_.row_lengths}, {offsets}, rows_, size_},
                    nullptr);
      if (!has_tiles && !is_placed) place_pieces(offsets);
    }
  }

  template <class Start>
  void place_pieces(Start const* starts) {
    int64_t const pieces = reported_ ? overflow_.pieces() : sink_.pieces.standing;
    Kokkos::parallel_for(
        label("place"), teams_for(pieces),
        PlacePieces<Exec, T, Start>{sink_.totals, overflow_.headers(), overflow_.values(), starts,
                                    has_tiles, destination_.data()});
  }

  Teams<Exec> teams_for(int64_t warps) const {
    return teams_of_warps(exec_, clamp(warps, 1, resident_teams(exec_, warp_lanes<Exec>)));
  }

  // Enlarges the overflow to what refilling the grown container takes, so that a loop allocates in
  // its first step only. A failure is ignored, and left for the next call to report.
  void warm_cache() {
    if (config_.items == 0) return;
    first_count_.reset();
    try_resize(free_capacity(0), [&](int64_t expected) { open_overflow(expected); });
  }

  Exec const& exec_;
  Destination destination_;
  bool is_writable_;
  PieceOverflow<Exec, T> overflow_;
  Forecast<T> forecast_;
  int64_t first_capacity_ = 0;
  LaunchConfig config_;
  Sink sink_;
  Temporary<int64_t*, Space> workspace_;  // the totals, and then the tiles' sizes and first items
  Temporary<uint64_t*, Space> statuses_;
  Temporary<int64_t*, Space> row_lengths_;
  Temporary<std::conditional_t<has_rows, Offset, char>*, Space> row_ends_;  // unless it is writable
  bool launched_ = false;
  // What the rounds have reported
  bool reported_ = false;
  bool is_complete_ = false;
  bool has_late_tiles_ = false;
  int64_t size_ = 0;  // before the call
  int64_t rows_ = 0;
  std::optional<int64_t> first_count_;  // of values, if the call has started again
};

}  // namespace Bellows::Impl

#endif
