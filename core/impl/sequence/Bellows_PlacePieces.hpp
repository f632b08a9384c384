// The kernels that follow the last round of an ordered output.
#ifndef BELLOWS_IMPL_PLACE_PIECES_HPP
#define BELLOWS_IMPL_PLACE_PIECES_HPP

#include <impl/sequence/Bellows_OrderedWriter.hpp>

namespace Bellows::Impl {

// The extent of the scan of the tiles' sizes, whose sum the container gains.
struct TileExtent {
  static constexpr bool exact = false;
  static constexpr bool in_place = false;

  PieceTotals const* totals;
  int64_t most;
  int64_t* size;  // may be null

  KOKKOS_FUNCTION int64_t items() const { return totals->tiles; }
  KOKKOS_FUNCTION void finish(int64_t sum) const {
    if (size) *size = totals->size_before + sum;
  }
};

// A warp takes a piece for each lane, or fewer if other warps would idle, and copies them as one.
template <class Exec, class T, class Start>
struct PlacePieces {
  PieceTotals const* totals;
  OverflowRef<PieceHeader> pieces;
  OverflowRef<T> overflow;
  Start const* starts;  // of the origins
  bool from_size;       // `starts` count from the container's earlier size.
  T* values;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    int64_t const warps = int64_t{team.league_size()} * Tuning<Exec>::team_warps;
    int64_t const count = totals->pieces;
    int64_t const each = warp.lanes == 1 ? 1 : clamp(count / warps, 1, warp.lanes);
    int64_t const turn = warp.lanes == 1 ? 1 : warps * each;
    int64_t const share = ceil_div(count, warps);  // A CPU thread takes neighbouring pieces.
    int64_t const begin = warp.in_league * (warp.lanes == 1 ? share : each);
    int64_t const end = warp.lanes == 1 ? min(begin + share, count) : count;
    for (int64_t first = begin; first < end; first += turn) {
      bool const has_one = warp.lane < each && first + warp.lane < count;
      move(warp, has_one ? *pieces.at(first + warp.lane) : PieceHeader{});
    }
  }

  KOKKOS_FUNCTION int64_t place_of(PieceHeader const& piece) const {
    PieceHeader const anchor =
        piece.origin < 0 ? *pieces.at(~piece.origin) : PieceHeader{0, piece.origin, 0, 0};
    return (from_size ? totals->size_before : 0) + static_cast<int64_t>(starts[anchor.origin]) +
           anchor.offset + piece.offset;
  }

  KOKKOS_FUNCTION void move(Warp<Exec> const& warp, PieceHeader const& piece) const {
    int64_t const place = piece.count > 0 ? place_of(piece) : 0;
    auto const through = static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(piece.count)));
    auto const count = static_cast<int>(piece.count);
    struct Copy {
      T const* from;
      T* to;
    };
    int const begin = through - count;
    Copy const own{overflow.at(piece.from) - begin, values + place - begin};
    concatenate<T>(
        warp, count, through, warp.from_lane(0, own.to), own,
        [](Copy const& copy, auto k) { return copy.from + k; },
        [](Copy const& copy, auto k) { return copy.to + k; });
  }
};

// A *late* tile did not learn its place during the round, so it stored its rows' ends as offsets
// from its own start. This adds that start. A team takes a tile.
template <class Exec, class Offset>
struct CorrectLateRows {
  PieceTotals const* totals;
  Tiles tiles;  // whose sizes have been scanned
  int64_t rows;
  Offset* row_ends;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    for (int64_t tile = team.league_rank(); tile < totals->tiles; tile += team.league_size()) {
      if (tiles.statuses[tile] != TileStatus::late) continue;
      int64_t const start = totals->size_before + tiles.sizes[tile];
      int64_t const end = tile + 1 < totals->tiles ? tiles.first_items[tile + 1] : rows;
      for (int64_t row = tiles.first_items[tile] + team.team_rank(); row < end;
           row += team.team_size()) {
        row_ends[row] = static_cast<Offset>(start + static_cast<int64_t>(row_ends[row]));
      }
    }
  }
};

}  // namespace Bellows::Impl

#endif
