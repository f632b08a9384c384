// Copies the pieces of rows from the page pool to their places in a ragged array.
#ifndef BELLOWS_IMPL_RAGGED_COPY_HPP
#define BELLOWS_IMPL_RAGGED_COPY_HPP

#include <Bellows_Parallel.hpp>
#include <impl/ragged/Bellows_RaggedWriter.hpp>

namespace Bellows::Impl {

// Each lane follows the links of a row, or has a page with a header. The warp then copies all
// their values as one sequence, so that no lane idles and neighbouring rows fill whole sectors.
template <class Exec, class T, class Offset>
struct RaggedCopyKernel {
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int batch = sizeof(T) <= 16 ? 4 : 1;
  static constexpr int most_pieces = linked_pages + 1;

  // Part of a row that lies in one page.
  struct Piece {
    int64_t from;
    int64_t to;
    int64_t row_end;
    int size;
  };

  PagePool<T> pool;
  int64_t rows;   // the first tasks
  int64_t tasks;  // those and the pages
  Offset const* row_map;
  T* entries;
  TeamSlot<int64_t*> page_lists;  // `most_pieces` for each lane

  KOKKOS_FUNCTION Piece piece(int64_t from, int64_t to, int64_t row_end) const {
    int64_t const room = pool.page_size() - (from & (pool.page_size() - 1));
    return {from, to, row_end, static_cast<int>(min(room, row_end - to))};
  }

  KOKKOS_FUNCTION Piece first_piece(int64_t task) const {
    if (task >= tasks) return {};
    PageHeader const header = task < rows ? PageHeader{task, 0} : pool.headers[task - rows];
    if (header.row < 0) return {};
    return piece(task < rows ? pool.starts[task] : (task - rows) << pool.page_bits,
                 static_cast<int64_t>(row_map[header.row]) + header.position,
                 static_cast<int64_t>(row_map[header.row + 1]));
  }

  KOKKOS_FUNCTION Piece next_piece(int64_t task, Piece const& last) const {
    if (task >= rows || last.to + last.size == last.row_end) return {};
    int64_t const page = pool.headers[last.from >> pool.page_bits].link;
    return page == no_page ? Piece{}
                           : piece(page << pool.page_bits, last.to + last.size, last.row_end);
  }

  KOKKOS_FUNCTION void operator()(int64_t task) const {
    for (Piece mine = first_piece(task); mine.size > 0; mine = next_piece(task, mine)) {
      for (int k = 0; k < mine.size; ++k) entries[mine.to + k] = pool.values[mine.from + k];
    }
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    int64_t* const pages = scratch[page_lists].data() + warp.in_team * lanes * most_pieces;
    int64_t const task = warp.in_league * lanes + warp.lane;
    Piece const first = first_piece(task);
    int size = 0;
    int64_t* page = pages + warp.lane * most_pieces;
    for (Piece mine = first; mine.size > 0; mine = next_piece(task, mine)) {
      *page++ = mine.from >> pool.page_bits;
      size += mine.size;
    }
    warp.sync();
    copy_together(warp, pages, static_cast<int>(first.from & (pool.page_size() - 1)), first.to,
                  size);
  }

  // A lane's `size` values start `skipped` into the first of its pages, and go to `to`.
  KOKKOS_FUNCTION void copy_together(Warp<Exec> const& warp, int64_t const* pages, int skipped,
                                     int64_t to, int size) const {
    int const through = warp.inclusive_sum(size);
    int const total = warp.from_lane(lanes - 1, through);
    if (total == 0) return;
    // Both are now relative to the start of the warp's sequence.
    int const from = (warp.lane * most_pieces << pool.page_bits) + skipped - (through - size);
    to -= through - size;
    int const start = -static_cast<int>(warp.from_lane(0, to) & 7);  // on a sector
    for (int first = start + warp.lane; first - warp.lane < total; first += batch * lanes) {
      Uninitialized<T> values[batch];
      int64_t places[batch];
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) {
        int const k = static_cast<int>(clamp(first + b * lanes, 0, total - 1));
        int owner = 0;  // the first lane whose values reach beyond k
        BELLOWS_IMPL_UNROLL
        for (int step = lanes / 2; step > 0; step /= 2) {
          if (warp.from_lane(owner + step - 1, through) <= k) owner += step;
        }
        int const at = warp.from_lane(owner, from) + k;
        values[b].value = pool.values[pages[at >> pool.page_bits] << pool.page_bits |
                                      (at & (pool.page_size() - 1))];
        places[b] = warp.from_lane(owner, to) + k;
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) {
        int const k = first + b * lanes;
        if (k >= 0 && k < total) entries[places[b]] = values[b].value;
      }
    }
  }
};

template <class Exec, class T, class Offset>
void copy_pieces(Exec const& exec, std::string const& label, PagePool<T> const& pool, int64_t rows,
                 int64_t pages, Offset const* row_map, T* entries) {
  using Kernel = RaggedCopyKernel<Exec, T, Offset>;
  Kernel kernel{pool, rows, rows + pages, row_map, entries, {}};
  if constexpr (warp_lanes<Exec> == 1) {
    for_each_index(exec, label, kernel.tasks, kernel);
  } else {
    ScratchPlan plan;
    kernel.page_lists = plan.per_team<int64_t*>(Tuning<Exec>::team_size * Kernel::most_pieces);
    Bellows::parallel_for(label, teams_of_warps(exec, ceil_div(kernel.tasks, warp_lanes<Exec>)),
                          plan, kernel);
  }
}

}  // namespace Bellows::Impl

#endif
