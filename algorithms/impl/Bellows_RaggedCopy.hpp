// Copies the pieces of rows from the page pool to their places in a ragged array.
#ifndef BELLOWS_IMPL_RAGGED_COPY_HPP
#define BELLOWS_IMPL_RAGGED_COPY_HPP

#include <impl/Bellows_RaggedWriter.hpp>

namespace Bellows::Impl {

// Each lane describes one piece: a row's start, or a page. The warp then copies the values of its
// pieces as one sequence, so that no lane idles however short they are.
template <class Exec, class T, class Offset>
struct RaggedCopyKernel {
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int batch = sizeof(T) <= 16 ? 4 : 1;

  struct Piece {
    int64_t from;
    int64_t to;
    int size;
  };

  PagePool<T> pool;
  int64_t rows;    // the first pieces, which are row starts
  int64_t pieces;  // those and the pages
  Offset const* row_map;
  T* entries;

  KOKKOS_FUNCTION Piece piece(int64_t i) const {
    if (i >= pieces) return {};
    PageHeader const header = i < rows ? PageHeader{i, 0} : pool.headers[i - rows];
    if (header.row < 0) return {};
    int64_t const from = i < rows ? pool.starts[i] : (i - rows) << pool.page_bits;
    int64_t const room = i < rows ? pool.rest_of_page(from) : pool.page_size();
    int64_t const to = static_cast<int64_t>(row_map[header.row]) + header.position;
    return {from, to,
            static_cast<int>(min(room, static_cast<int64_t>(row_map[header.row + 1]) - to))};
  }

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    Piece const mine = piece(i);
    for (int k = 0; k < mine.size; ++k) entries[mine.to + k] = pool.values[mine.from + k];
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    Piece const mine = piece(warp.in_league * lanes + warp.lane);
    int const through = warp.inclusive_sum(mine.size);
    int const total = warp.from_lane(lanes - 1, through);
    int64_t const from = mine.from - (through - mine.size);
    int64_t const to = mine.to - (through - mine.size);
    for (int first = warp.lane; first - warp.lane < total; first += batch * lanes) {
      Uninitialized<T> values[batch];
      int64_t places[batch];
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) {
        int const k = static_cast<int>(min(first + b * lanes, total - 1));
        int owner = 0;  // the first lane whose pieces reach beyond k
        BELLOWS_IMPL_UNROLL
        for (int step = lanes / 2; step > 0; step /= 2) {
          if (warp.from_lane(owner + step - 1, through) <= k) owner += step;
        }
        values[b].value = pool.values[warp.from_lane(owner, from) + k];
        places[b] = warp.from_lane(owner, to) + k;
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) {
        if (first + b * lanes < total) entries[places[b]] = values[b].value;
      }
    }
  }
};

template <class Exec, class T, class Offset>
void copy_pieces(Exec const& exec, PagePool<T> const& pool, int64_t rows, int64_t pages,
                 Offset const* row_map, T* entries) {
  constexpr char const* label = "Bellows::RaggedArray::copy";
  RaggedCopyKernel<Exec, T, Offset> const kernel{pool, rows, rows + pages, row_map, entries};
  if constexpr (warp_lanes<Exec> == 1) {
    for_each_index(exec, label, kernel.pieces, kernel);
  } else {
    Kokkos::parallel_for(label, teams_of_warps(exec, ceil_div(kernel.pieces, warp_lanes<Exec>)),
                         kernel);
  }
}

}  // namespace Bellows::Impl

#endif
