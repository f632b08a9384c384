// Stable compaction of several Views in place, in one pass.
//
// A *task* is a span of rows and a slice of the columns of one View. A warp reads the task's kept
// rows, sets the task's flag, and writes them to their positions, which the bitmask gives. Those
// lie in two spans at most, so it first waits for their flags. Tasks go out by ticket, in the order
// of the spans, and set their flags before they wait, so a warp waits only for reads that are under
// way.
#ifndef BELLOWS_IMPL_SHIFT_ROWS_HPP
#define BELLOWS_IMPL_SHIFT_ROWS_HPP

#include <impl/select/Bellows_Columns.hpp>

#include <string>

namespace Bellows::Impl {

// The tasks of one View.
template <class Exec, class Columns>
class ShiftTasks {
  using Piece = typename Columns::Piece;
  static constexpr int rounds = Tuning<Exec>::shift_rounds;

  struct Task {
    int64_t begin;
    int64_t end;
    int64_t first_column;
    int64_t position;  // of its first kept row
  };

 public:
  // Numbers its tasks from `tasks` on, and raises that and `buffer_bytes` to what it needs.
  ShiftTasks(Columns const& columns, int64_t items, int64_t& tasks, int64_t& buffer_bytes)
      : columns_(columns), first_(tasks) {
    if constexpr (is_gpu<Exec>) {
      width_ = int64_t{1} << columns.lane_bits();
      span_ = Extent::of(rounds * warp_lanes<Exec> / width_);
    } else {
      width_ = max(columns.adjacent(), 1);
      int64_t const row_bytes = width_ * bytes_of<Piece>;
      span_ = Extent::of(tile_items(Tuning<Exec>::shift_span_bytes / row_bytes, 1));
      buffer_bytes = max(buffer_bytes, min(span_.size, items) * row_bytes);
    }
    slices_ = Extent::of(ceil_div(columns.count(), width_));
    end_ = tasks += columns.is_absent() ? 0 : ceil_div(items, span_.size) * slices_.size;
  }

  // Does nothing if the task is another View's.
  KOKKOS_FORCEINLINE_FUNCTION void run(Warp<Exec> const& warp, int64_t number,
                                       Bitmask const& bitmask, uint32_t* flags,
                                       [[maybe_unused]] void* buffer) const {
    if (number < first_ || number >= end_) return;
    int64_t span = number - first_;
    int64_t const slice = slices_.divide(span);
    int64_t const begin = span * span_.size;
    int64_t const end = min(begin + span_.size, bitmask.items);
    int64_t const position = bitmask.kept_before(warp, begin);
    int64_t const count = bitmask.kept_between(warp, begin, end);
    if (position + count == end) return;  // No row up to here moves, or is overwritten.

    auto const between_reading_and_writing = [&] {
      warp.sync();
      if (warp.leads()) store_release(flags + number, 1);
      int64_t overwritten = position;
      int64_t const spans = span_.divide(overwritten) + count > span_.size ? 2 : count > 0;
      for (int64_t s = overwritten + warp.lane; s < min(overwritten + spans, span);
           s += warp.lanes) {
        while (load_acquire(flags + number - (span - s) * slices_.size) == 0) pause();
      }
      warp.sync();
    };
    Task const task{begin, end, slice * width_, position};
    if constexpr (is_gpu<Exec>) {
      move_by_registers(warp, bitmask, task, between_reading_and_writing);
    } else if (width_ == 1) {
      Strided<Piece> const column = columns_[task.first_column];
      move_by_buffer(bitmask, task, static_cast<Piece*>(buffer), between_reading_and_writing, 1,
                     [column](int64_t /*only*/) { return column; });
    } else {
      // The lambda copies `columns_`, which a CPU would otherwise reload after every store.
      move_by_buffer(bitmask, task, static_cast<Piece*>(buffer), between_reading_and_writing,
                     columns_.count(), [columns = columns_](int64_t c) { return columns[c]; });
    }
  }

 private:
  // Each lane has one column, and one row in each round.
  template <class Between>
  KOKKOS_FORCEINLINE_FUNCTION void move_by_registers(Warp<Exec> const& warp, Bitmask const& bitmask,
                                                     Task const& task,
                                                     Between const& between) const {
    int const bits = columns_.lane_bits();
    uint32_t const step = warp.lanes >> bits;
    uint32_t const first_row = static_cast<uint32_t>(warp.lane) >> bits;
    int64_t const own_column = task.first_column + (warp.lane & ((1 << bits) - 1));
    bool const has_column = own_column < columns_.count();
    Strided<Piece> const column = columns_[has_column ? own_column : task.first_column];

    // A span is a power of two, so it is whole words or lies within one.
    uint32_t const word =
        bitmask.word_within(task.begin / word_bits + warp.lane, task.begin, task.end) >>
        task.begin % word_bits;
    uint32_t kept = 0;  // a bit for each round
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < rounds; ++b) {
      uint32_t const row = first_row + b * step;
      kept |= (warp.from_lane(row / word_bits, word) >> row % word_bits & 1) << b;
    }
    uint32_t const moved = has_column ? kept : 0;

    // A lane without a row reads the first, since loads under a condition would wait for each
    // other.
    Strided<Piece> const from{&column(task.begin), column.stride};
    Piece held[rounds];
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < rounds; ++b) held[b] = from((moved >> b & 1) * (first_row + b * step));
    between();
    Strided<Piece> const to{&column(task.position), column.stride};
    uint32_t before = 0;  // counts each row once for each of its lanes
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < rounds; ++b) {
      auto const ballot = warp.ballot((kept >> b & 1) != 0);
      if ((moved >> b & 1) != 0) to((before + warp.count_before(ballot)) >> bits) = held[b];
      before += warp.count(ballot);
    }
  }

  // A CPU thread has a slice of either one column or all. It buffers the rows that go to earlier
  // spans, and moves those that stay within its own as it reads them.
  template <class Between, class ColumnAt>
  KOKKOS_FORCEINLINE_FUNCTION static void move_by_buffer(Bitmask const& bitmask, Task const& task,
                                                         Piece* buffer, Between const& between,
                                                         int64_t width, ColumnAt const column) {
    int64_t unread = task.begin;
    int64_t to = task.position;
    Piece* end = buffer;
    for (; unread < task.end && to < task.begin; unread += word_bits) {
      bitmask.for_each_kept(unread, min(unread + word_bits, task.end), [&](int64_t row) {
        for (int64_t c = 0; c < width; ++c) assign(*end++, column(c)(row));
        ++to;
      });
    }
    bitmask.for_each_kept(unread, task.end, [&](int64_t row) {
      for (int64_t c = 0; c < width; ++c) assign(column(c)(to), Piece(column(c)(row)));
      ++to;
    });
    between();
    for (to = task.position; buffer != end; ++to) {
      for (int64_t c = 0; c < width; ++c) assign(column(c)(to), *buffer++);
    }
  }

  Columns columns_;
  int64_t first_;
  int64_t end_ = 0;
  int64_t width_ = 0;  // of a slice
  Extent span_;
  Extent slices_;
};

template <class Exec, class... Tasks>
struct ShiftRowsKernel {
  Tuple<Tasks...> views;
  Bitmask bitmask;
  uint32_t* tickets;  // followed by a flag for each task
  TeamSlot<uint32_t*> ticket;
  TeamSlot<Bytes<64>*> buffer;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    if (team.team_rank() == 0) scratch[ticket](0) = fetch_add(tickets, 1);
    team.team_barrier();
    int64_t const task = int64_t{scratch[ticket](0)} * Tuning<Exec>::team_warps + warp.in_team;
    void* const memory = scratch[buffer].data();
    for_each_of(views,
                [&](auto const& view) { view.run(warp, task, bitmask, tickets + 1, memory); });
  }
};

// Returns how many zeroed `words` the launch needs. If `words` is null, nothing is launched.
template <class Exec, class... Columns>
int64_t shift_group(Exec const& exec, Bitmask const& bitmask, uint32_t* words,
                    Columns const&... columns) {
  int64_t tasks = 0;
  int64_t buffer_bytes = 0;
  Tuple<ShiftTasks<Exec, Columns>...> const views{
      {ShiftTasks<Exec, Columns>(columns, bitmask.items, tasks, buffer_bytes)}...};
  if (tasks == 0) return 0;
  if (words == nullptr) return 1 + tasks;
  ScratchPlan plan;
  auto const ticket = plan.per_team<uint32_t*>(1);
  auto const buffer = plan.per_team<Bytes<64>*>(ceil_div(buffer_bytes, 64));
  Bellows::parallel_for(
      "Bellows::Selection::compact", teams_of_warps(exec, tasks), plan,
      ShiftRowsKernel<Exec, ShiftTasks<Exec, Columns>...>{views, bitmask, words, ticket, buffer});
  return 1 + tasks;
}

// Moves the kept rows of each array, from row `first` on, to the front, in order. If this fails to
// allocate, no row has moved.
template <class Exec, class... Arrays>
void shift_rows(Exec const& exec, Bitmask const& bitmask, int64_t first, Arrays const&... arrays) {
  auto const shift_all = [&](uint32_t* words) {
    int64_t used = 0;
    for_each_group(
        [&](auto const&... rows) {
          used += shift_group(exec, bitmask, words ? words + used : nullptr,
                              columns_of<Exec>(rows, first)...);
        },
        arrays...);
    return used;
  };
  int64_t const needed = shift_all(nullptr);
  if (needed == 0) return;
  shift_all(Temporary<uint32_t*, typename Exec::memory_space>(exec, "Bellows::Selection::compact",
                                                              zeroed, needed)
                .data());
}

}  // namespace Bellows::Impl

#endif
