// A ragged array as an output of parallel_emit. The rounds fill a pool of pages, and the array
// itself changes only in `finish`.
#ifndef BELLOWS_IMPL_RAGGED_OUTPUT_HPP
#define BELLOWS_IMPL_RAGGED_OUTPUT_HPP

#include <impl/memory/Bellows_PageLayout.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/ragged/Bellows_RaggedCopy.hpp>
#include <impl/ragged/Bellows_RaggedDestination.hpp>

#include <string>
#include <utility>

namespace Bellows::Impl {

// The blocks of pools have a type of their own, so that an array can find one that another has
// left.
struct PoolWord {
  int64_t bits;
};

template <class Exec, class T, class Space, class Offset>
class RaggedOutput : public OutputBase<Exec> {
  static_assert(check_access<Exec, Space>());
  using Layout = PageLayout<T, PageHeader>;

 public:
  using Sink = RaggedSink<T>;
  static constexpr double record_bytes(bool staged) {
    return Layout{staged ? 1 << RaggedWriter<T>::staged_page_bits : 1}.record_bytes();
  }
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int thread_percent = OutputTuning<Exec>::ragged_thread_percent;
  static constexpr int batch(int /*stage_sharers*/) { return 1; }

  template <class Ragged>
  RaggedOutput(Exec const& exec, Ragged const& ragged)
      : exec_(exec), state_(*Access::state(ragged)) {}

  void const* identity() const { return &state_; }

  void prepare(LaunchConfig const& config, StageLayout& stage) {
    rows_ = config.rows;
    rows_are_named_ = config.rows_are_named;
    staged_ = config.staged;
    if (staged_) {
      sink_.pool.page_bits = RaggedWriter<T>::staged_page_bits;
      sink_.slab = stage.add<uint64_t>(1);
      // A round leaves each thread's last page and each team's last slab partly unused.
      unused_ = config.teams * (config.team_size + slab_pages);
    }
    int64_t const rows = min(rows_, absurd_size) + 1;
    std::string const label = state_.label + "::rows";
    if (staged_ && !config.rows_are_named) {
      per_row_ = {exec_, label, 2 * rows};
    } else {
      per_row_ = {exec_, label, zeroed, (staged_ ? 2 : 1) * rows};
    }
    sink_.pool.lengths = per_row_.data();
    sink_.pool.starts = per_row_.data() + rows;
    sink_.soft_limit = pages_for(state_.capacity() - state_.num_entries) + unused_;
  }

  void cover(int64_t values) {
    spare_ = pages_for(values) + 2 * unused_;
    if (memory_.data() != nullptr) return resize_pool(sink_.soft_limit);
    first_spare_ = spare_;
    int64_t const left = pages_left_by_others();
    is_inherited_ = left > sink_.soft_limit;
    resize_pool(max(sink_.soft_limit, left));
  }

  Sink const& sink(OutputCounters* counters, bool rerun) {
    sink_.counters = counters;
    sink_.first_page = pages_;
    sink_.rerun = rerun;
    return sink_;
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    if (!rows_are_named_) rows_ = estimate.rows;
    pages_ = min(pages_ + report.taken, sink_.hard_limit);
    entries_ = staged_ ? entries_ + report.emitted : pages_;
    int64_t const needed = pages_ + pages_for(report.missing) + estimate.refused;
    if (needed <= sink_.soft_limit || !estimate.more) return;
    // No later call wants a pool this small, unless it is another array's.
    if (!std::exchange(is_inherited_, false)) Cache::instance().forget(memory_.data());
    Demand demand(sink_.soft_limit, needed, max_pool_growth);
    demand.expected = estimate.extrapolate(0, needed);
    demand.reach =
        static_cast<double>(needed) + (max_pool_growth - 1) * static_cast<double>(pages_);
    grow_to_meet(demand, [&](int64_t pages) { resize_pool(pages + unused_); });
  }

  void finish() {
    if (rows_ == 0) return;
    int64_t const capacity = state_.capacity();
    state_.make_room_for_rows(exec_, state_.num_rows + rows_);
    state_.make_room_for_entries(exec_, state_.num_entries + entries_);
    Offset* const new_rows = state_.row_map.data() + state_.num_rows;
    lookback_scan(
        exec_, state_.label + "::scan", rows_,
        RunningSums<int64_t, Offset>{{sink_.pool.lengths}, {new_rows}, rows_, state_.num_entries},
        nullptr);
    if (entries_ > 0) {
      copy_pieces(exec_, state_.label + "::copy", sink_.pool, staged_ ? rows_ : 0, pages_, new_rows,
                  state_.entries.data());
    }
    state_.num_rows += rows_;
    state_.num_entries += entries_;
    if (state_.capacity() > capacity) warm_cache();
  }

 private:
  int64_t pages_for(int64_t values) const { return ceil_div(values, sink_.pool.page_size()); }
  Layout layout() const { return {sink_.pool.page_size()}; }

  // Without a capacity to go by, the best guess is the pool that an earlier array has left. So a
  // function that returns a new array needs one round from its second call on.
  int64_t pages_left_by_others() const {
    if (state_.capacity() > 0) return 0;
    int64_t const most =
        layout().bytes(unused_ + spare_) + saturating_product(rows_, inherited_row_bytes);
    return layout().pages_in(idle_bytes<Space, PoolWord>(exec_, most)) - spare_;
  }

  Block<Space, PoolWord> take_pool(int64_t pages) const {
    return take_block<Space, PoolWord>(exec_, state_.label + "::pages", layout().bytes(pages));
  }

  void resize_pool(int64_t soft_limit) {
    std::string const label = state_.label + "::move";
    int64_t const pages = soft_limit + spare_;
    auto const memory = take_pool(pages);
    T* const values = Layout::values(memory.data());
    PageHeader* const headers = layout().headers(memory.data(), pages);
    copy(exec_, label, values, sink_.pool.values, pages_ * sink_.pool.page_size());
    copy(exec_, label, headers, sink_.pool.headers, pages_);
    memory_ = memory;
    sink_.pool.values = values;
    sink_.pool.headers = headers;
    sink_.soft_limit = soft_limit;
    sink_.hard_limit = pages;
  }

  // Leaves the pool that refilling the grown array takes in the cache, so that a loop allocates in
  // its first step only. If there is no memory for it, the next call says so.
  void warm_cache() {
    int64_t const pages = pages_for(state_.capacity()) + unused_ + first_spare_;
    if (!is_inherited_ && pages != sink_.hard_limit) Cache::instance().forget(memory_.data());
    memory_ = {};
    try_resize(pages, [&](int64_t count) { memory_ = take_pool(count); });
  }

  Exec const& exec_;
  RaggedState<T, Space, Offset>& state_;
  int64_t rows_ = 0;
  int64_t entries_ = 0;  // emitted so far
  bool rows_are_named_ = false;
  bool staged_ = false;
  bool is_inherited_ = false;  // the pool
  int64_t unused_ = 0;         // pages
  int64_t spare_ = 0;          // pages beyond the soft limit
  int64_t first_spare_ = 0;
  int64_t pages_ = 0;  // taken so far
  Sink sink_;
  Temporary<int64_t*, Space> per_row_;
  Block<Space, PoolWord> memory_;
};

template <class T, class Space, class Offset>
struct OutputTraits<Verb::into, RaggedState<T, Space, Offset>> {
  static constexpr OutputKind kind = OutputKind::rows;
  using argument_type = typename RaggedWriter<T>::Argument;
  template <class Exec>
  using type = RaggedOutput<Exec, T, Space, Offset>;
  using Destination = RaggedDestination<T, Space, Offset>;
};

}  // namespace Bellows::Impl

#endif
