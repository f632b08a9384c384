// The only output of a call, in order, under a bound so small that the columns hold a whole tile.
// The values then go straight to their place, which ScanLauncher's kernel finds by look-back.
#ifndef BELLOWS_IMPL_SCAN_OUTPUT_HPP
#define BELLOWS_IMPL_SCAN_OUTPUT_HPP

#include <impl/ordered/Bellows_OrderedOutput.hpp>

namespace Bellows::Impl {

template <class T, class Argument, class Offset>
class ScanWriter;

template <class T, class Argument, class Offset>
struct ScanSink : OrderedSink<T> {
  using Writer = ScanWriter<T, Argument, Offset>;

  T* data = nullptr;
  int64_t capacity = 0;
  Offset* row_ends = nullptr;
  StageLayout::Array<std::uint16_t> ends;  // of each item in its column, if there are rows
  int run_bits = 0;                        // A lane runs 2^run_bits items of a tile.

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& report,
                                Conclusion const& how) const {
    if (!warp.leads()) return;
    report.size_before = this->size.get();
    int64_t const total = report.size_before + this->earlier_values + report.taken;
    if (this->size.word && how.complete && total <= capacity) *this->size.word = total;
  }
};

template <class T, class Argument, class Offset>
class ScanWriter : public ColumnWriter<T> {
  using Base = ColumnWriter<T>;
  using Base::buffer_;
  using Base::filled;
  using Sink = ScanSink<T, Argument, Offset>;
  static constexpr bool has_rows = !std::is_void_v<Offset>;

 public:
  using typename Base::Item;

  KOKKOS_FUNCTION explicit ScanWriter(Sink const& sink) : Base(sink, false), own_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& /*item*/, Tally& tally, bool /*may_refuse*/) {
    return {*this, tally, false};
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& warp,
                                         StageLayout::Unit* memory) {
    Base::stage(team, warp, memory);
    ends_ = own_.ends.in(memory) + (warp.in_team * warp.lanes << own_.run_bits);
    next_end_ = warp.lane << own_.run_bits;
  }

  KOKKOS_FUNCTION void close(Item& /*item*/, Tally& /*tally*/) {
    if constexpr (has_rows) ends_[next_end_++] = static_cast<std::uint16_t>(filled());
  }

  KOKKOS_FUNCTION int64_t first_position() const { return own_.size.get() + own_.earlier_values; }

  // How many values the warp has.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int count(Warp<Exec> const& warp) {
    auto const through = static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(filled())));
    before_ = through - filled();
    return warp.from_lane(warp.lanes - 1, through);
  }

  // Writes them from `position` on, through the buffer, which need not hold them all.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void place_values(Warp<Exec> const& warp, int count,
                                                int64_t position) {
    if (position + count > own_.limit) this->full = true;
    if constexpr (Warp<Exec>::lanes == 1) {
      write(warp, this->column_, count, position);
    } else {
      for (int done = 0; done < count; done += own_.buffer_size) {
        int const place = before_ - done;
        int const room = own_.buffer_size - place;
        this->to_buffer(place, place < 0 ? -place : 0, room < filled() ? room : filled());
        warp.sync();
        write(warp, buffer_, static_cast<int>(min(count - done, own_.buffer_size)),
              position + done);
        warp.sync();
      }
    }
  }

  // For the warp's `items`, which start with `first`.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void place_rows([[maybe_unused]] Warp<Exec> const& warp,
                                              [[maybe_unused]] int64_t first,
                                              [[maybe_unused]] int items,
                                              [[maybe_unused]] int64_t position) const {
    if constexpr (has_rows) {
      Offset* const to = own_.row_ends + first;
      warp.sync();
      for (int k = warp.lane; k - warp.lane < items; k += warp.lanes) {
        int const before = warp.from_lane(k >> own_.run_bits, before_);
        if (k < items) to[k] = static_cast<Offset>(position + (before + ends_[k]));
      }
    }
  }

 private:
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void write(Warp<Exec> const& warp, T const* from, int count,
                                         int64_t position) const {
    int const fitting = static_cast<int>(clamp(own_.capacity - position, 0, count));
    if (fitting > 0) warp.template copy_out<4>(from, fitting, own_.data, position);
    int64_t const beyond = position + fitting - own_.capacity;
    if (fitting == count) return;
    check_index("Bellows::in_order: more teams ran at once than Kokkos says there are",
                beyond + count - fitting - 1, own_.pool_size);
    warp.copy_out(from + fitting, count - fitting, own_.pool, beyond);
  }

  Sink const& own_;
  std::uint16_t* ends_ = nullptr;
  int next_end_ = 0;
  int before_ = 0;  // the values of the earlier lanes
};

template <class Exec, class Destination>
class ScanOutput
    : public OrderedOutput<
          Exec, Destination,
          ScanSink<typename Destination::value_type, typename Destination::emitter_type,
                   typename Destination::offset_type>> {
  using Base = typename ScanOutput::OrderedOutput;
  using Base::destination_;
  using Base::exec_;
  using Base::sink_;
  using typename Base::T;
  static constexpr int lanes = warp_lanes<Exec>;

 public:
  using Base::Base;

  static constexpr bool suits(int64_t bound) { return bound <= short_item_bytes / bytes_of<T>; }

  // The items of a lane in a tile: a power of two.
  static int64_t run_for(int64_t bound) {
    int64_t const fitting = OutputTuning<Exec>::scan_column_bytes / bytes_of<T> / max(bound, 1);
    int64_t const wanted = tile_items(OutputTuning<Exec>::scan_run * lanes, lanes) / lanes;
    return int64_t{1} << (bit_width(clamp(wanted, 1, fitting)) - 1);
  }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    int64_t const run = run_for(config.bound);
    sink_.run_bits = bit_width(run) - 1;
    sink_.rows = static_cast<int>(run * config.bound);
    sink_.columns = stage.add<T>(config.team_size * sink_.rows);
    if constexpr (lanes > 1) {
      int64_t const usual = OutputTuning<Exec>::scan_buffer_bytes / bytes_of<T>;
      sink_.buffer_size =
          static_cast<int>(min(overrides().stage_values.value_or(usual), lanes * sink_.rows));
      sink_.buffers = stage.add<T>(config.team_size / lanes * sink_.buffer_size);
    }
    if constexpr (Base::has_rows) {
      sink_.ends = stage.add<std::uint16_t>(config.team_size * run);
      if (config.rows > 0) sink_.row_ends = destination_.next_rows(exec_, config.rows) + 1;
    }
    // Every tile that has started is finished, with all its items.
    this->staged_ = config.most_threads * sink_.rows;
    // An item beyond its bound may fill the whole column.
    this->most_values_ = saturating_product(ceil_div(config.items, run), sink_.rows);
  }

  void cover(int64_t /*values*/) { Base::cover(0); }

  typename Base::Sink const& sink(OutputCounters* counters, bool /*rerun*/) {
    sink_.counters = counters;
    sink_.size = destination_.size();
    sink_.data = destination_.data();
    sink_.capacity = destination_.capacity();
    return sink_;
  }

  void finish() {
    if (!this->reported_) return;
    int64_t const total = this->total();
    destination_.make_room(exec_, this->size_, total, total - this->pooled_);
    copy(exec_, this->label("move"), destination_.data() + sink_.capacity, sink_.pool,
         this->pooled_);
    if constexpr (Base::has_rows) destination_.add_rows(this->rows_);
    destination_.set_size(exec_, total, this->pooled_ == 0 ? SizeIs::stored : SizeIs::not_stored);
    if (sink_.limit > sink_.capacity) warm_cache();
  }

 private:
  // As in PieceOutput.
  void warm_cache() {
    Cache::instance().forget(sink_.pool);
    this->pool_ = {};
    this->pooled_ = 0;
    try_resize(destination_.capacity(), [&](int64_t limit) { this->resize_pool(limit); });
  }
};

}  // namespace Bellows::Impl

#endif
