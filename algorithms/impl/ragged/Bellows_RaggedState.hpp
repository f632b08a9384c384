// A ragged array's storage, and how parallel_emit adds rows to it.
#ifndef BELLOWS_IMPL_RAGGED_STATE_HPP
#define BELLOWS_IMPL_RAGGED_STATE_HPP

#include <Bellows_Count.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/ragged/Bellows_RaggedCopy.hpp>

namespace Bellows::Impl {

template <class T, class Space, class Offset>
struct RaggedState : ContainerState<Space> {
  using memory_space = Space;
  static constexpr char const* kind = "RaggedArray";

  template <class Exec>
  class Fill;

  template <class Exec>
  RaggedState(Exec const& exec, std::string const& name)
      : ContainerState<Space>(exec, name),
        row_map(allocate<Kokkos::View<Offset*, Space>>(exec, name + "::row_map", 1)) {
    fill(exec, "Bellows::RaggedArray::clear", row_map.data(), 1, Offset{0});
  }

  int64_t capacity() const { return length_of(entries); }
  int64_t row_capacity() const { return length_of(row_map) - 1; }

  // Sets both capacities, or neither.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t new_row_capacity) {
    auto const new_map =
        resized(exec, this->label + "::row_map", row_map, new_row_capacity + 1, num_rows + 1);
    entries = resized(exec, this->label, entries, new_capacity, num_entries);
    row_map = new_map;
  }

  // These grow geometrically, with a margin for a loop whose totals wander.
  template <class Exec>
  void make_room_for_rows(Exec const& exec, int64_t rows) {
    if (rows <= row_capacity()) return;
    grow_to(roomy(row_capacity(), rows), rows, [&](int64_t n) { reallocate(exec, capacity(), n); });
  }

  template <class Exec>
  void make_room_for_entries(Exec const& exec, int64_t total) {
    check_fits<Offset>(this->label, "the number of entries", total);
    if (total <= capacity()) return;
    grow_to(roomy(capacity(), total), total,
            [&](int64_t n) { reallocate(exec, n, row_capacity()); });
  }

  Kokkos::View<Offset*, Space> row_map;
  Kokkos::View<T*, Space> entries;
  int64_t num_rows = 0;
  int64_t num_entries = 0;

 private:
  static int64_t roomy(int64_t capacity, int64_t needed) {
    return static_cast<int64_t>(std::max(min_growth * capacity, growth_margin * needed));
  }

  template <class Exec, class View>
  static View resized(Exec const& exec, std::string const& name, View const& view, int64_t size,
                      int64_t kept) {
    if (size == length_of(view)) return view;
    auto const moved = allocate<View>(exec, name, size);
    copy(exec, "Bellows::RaggedArray::move", moved.data(), view.data(), kept);
    return moved;
  }
};

// The ledger's size counts the pages taken from the pool. The array itself changes only in
// `finish`.
template <class T, class Space, class Offset>
template <class Exec>
class RaggedState<T, Space, Offset>::Fill {
 public:
  using Record = T;
  static constexpr int batch = 1;
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int thread_percent = OutputTuning<Exec>::ragged_thread_percent;

  Fill(Exec const& exec, RaggedState& state, Workforce const& workforce, ScratchPlan& plan)
      : exec_(exec), state_(state), rows_(workforce.items), staged_(workforce.staged) {
    sink_.pages_taken = &state.ledger.view.data()->size;
    if (staged_) {
      sink_.pool.page_bits = RaggedWriter<T>::staged_page_bits;
      sink_.slab = plan.per_team<uint64_t>();
      // A round leaves each thread's last page and each team's last slab partly unused.
      unused_ = workforce.teams * (workforce.team_size + slab_pages);
      per_row_ = {exec, state.label + "::rows", 2 * rows_};
    } else {
      per_row_ = {exec, state.label + "::rows", zeroed, rows_};
    }
    sink_.pool.lengths = per_row_.data();
    sink_.pool.starts = per_row_.data() + rows_;
    sink_.soft_limit = pages_for(state.capacity() - state.num_entries) + unused_;
  }

  void cover(int64_t count) {
    spare_ = pages_for(count) + 2 * unused_;
    if (memory_.data() == nullptr) first_spare_ = spare_;
    resize_pool(sink_.soft_limit);
  }

  int64_t size_limit() const { return pages_; }
  RaggedSink<T> const& sink() const { return sink_; }

  void grow(Ledger const& ledger, Outlook outlook) {
    pages_ = min(ledger.size, sink_.hard_limit);
    outlook.initial_size = 0;
    int64_t const needed = pages_ + pages_for(outlook.missing) + ledger.progress.refused;
    if (needed <= sink_.soft_limit || !outlook.more) return;
    Cache::instance().forget(memory_.data());  // No later call wants a pool this small.
    int64_t const preferred = min(grown_capacity(sink_.soft_limit, needed, outlook),
                                  needed + (max_pool_growth - 1) * pages_);
    grow_to(preferred + unused_, needed + unused_, [&](int64_t pages) { resize_pool(pages); });
  }

  void finish() {
    int64_t const capacity = state_.capacity();
    state_.make_room_for_rows(exec_, state_.num_rows + rows_);
    Offset* const new_rows = state_.row_map.data() + state_.num_rows;
    auto const added = new_count<Space>(exec_);
    lookback_scan(
        exec_, "Bellows::RaggedArray::scan", rows_,
        RunningSums<int64_t, Offset>{{sink_.pool.lengths}, {new_rows}, rows_, state_.num_entries},
        added.data());
    int64_t const total = state_.num_entries + read(exec_, added.data(), Space{});
    state_.make_room_for_entries(exec_, total);
    copy_pieces(exec_, sink_.pool, staged_ ? rows_ : 0, pages_, new_rows, state_.entries.data());
    state_.num_rows += rows_;
    state_.num_entries = total;
    if (state_.capacity() > capacity) warm_cache();
  }

  void abandon(Ledger const& /*ledger*/) const {}

 private:
  int64_t pages_for(int64_t values) const { return ceil_div(values, sink_.pool.page_size()); }

  // One block holds the values, then the headers.
  int64_t values_bytes(int64_t pages) const {
    return round_up(saturating_product(pages, sink_.pool.page_size() * bytes_of<T>), 16);
  }
  int64_t pool_bytes(int64_t pages) const {
    return values_bytes(pages) + saturating_product(pages, bytes_of<PageHeader>);
  }

  void resize_pool(int64_t soft_limit) {
    constexpr char const* label = "Bellows::RaggedArray::move";
    int64_t const pages = soft_limit + spare_;
    Temporary<char*, Space> const memory(exec_, state_.label + "::pages", pool_bytes(pages));
    auto* const values = reinterpret_cast<T*>(memory.data());
    auto* const headers = reinterpret_cast<PageHeader*>(memory.data() + values_bytes(pages));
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
    int64_t const bytes = pool_bytes(pages_for(state_.capacity()) + unused_ + first_spare_);
    if (bytes != length_of(memory_.view())) Cache::instance().forget(memory_.data());
    memory_ = {};
    try {
      memory_ = {exec_, state_.label + "::pages", bytes};
    } catch (Error const&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  Exec const& exec_;
  RaggedState& state_;
  int64_t rows_;
  bool staged_;
  int64_t unused_ = 0;  // pages
  int64_t spare_ = 0;   // pages beyond the soft limit
  int64_t first_spare_ = 0;
  int64_t pages_ = 0;  // taken so far
  RaggedSink<T> sink_{};
  Temporary<int64_t*, Space> per_row_;
  Temporary<char*, Space> memory_;
};

}  // namespace Bellows::Impl

#endif
