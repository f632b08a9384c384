// Erasing from an array by filling the holes from its tail. A look-back scan lists the positions of
// the erased values, and a pass over the tail finds each value's hole in that list.
#ifndef BELLOWS_IMPL_ERASE_UNORDERED_HPP
#define BELLOWS_IMPL_ERASE_UNORDERED_HPP

#include <impl/base/Bellows_AnyOrder.hpp>
#include <impl/primitives/Bellows_Compaction.hpp>

namespace Bellows::Impl {

// The upper halves exist only for a vector that needs them, which spares half the traffic.
struct PositionList {
  uint32_t* low;
  uint32_t* high;

  KOKKOS_FUNCTION int64_t operator[](int64_t k) const {
    return low[k] | (high ? int64_t{high[k]} << 32 : 0);
  }
  KOKKOS_FUNCTION void set(int64_t k, int64_t position) const {
    low[k] = static_cast<uint32_t>(position);
    if (high) high[k] = static_cast<uint32_t>(position >> 32);
  }
};

// Unlike a Compaction, it stages no values, so a tile has as many items however wide they are.
template <class T, class Keep>
struct ListErased {
  using Staged = int;
  static constexpr bool passes_through = false;

  Strided<T const> values;
  Keep keep;
  PositionList positions;

  KOKKOS_FUNCTION ListErased const& source() const { return *this; }

  // The tiles of wider values that are fetched ahead would not fit in the cache.
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    if (sizeof(T) <= 2 * sizeof(Staged)) values.prefetch(begin, end);
  }

  template <class Exec>
  KOKKOS_FUNCTION int64_t stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                int* buffer) const {
    int count = 0;
    read_run(warp, begin, end, values, [&](int k, T const& value, bool valid) {
      bool const erased = valid && !static_cast<bool>(keep(value));
      auto const ballot = warp.ballot(erased);
      if (erased || warp.lanes == 1) buffer[count + warp.count_before(ballot)] = k;
      count += warp.count(ballot);
    });
    return count;
  }

  template <class Exec>
  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t begin, int64_t /*end*/,
                             int const* buffer, int64_t count, int64_t before) const {
    warp.for_each_output(before, static_cast<int>(count),
                         [&](int k) { positions.set(before + k, begin + buffer[k]); });
  }
};

// For a scan whose sum is the number of erased values.
struct ErasedCounts : CompactionCounts {
  static constexpr bool in_place = false;

  KOKKOS_FUNCTION void finish(int64_t sum) const { CompactionCounts::finish(items() - sum); }
};

// The tail is the values beyond the new size. A warp goes down a run of it, and beside that down
// the list of the erased positions, which tells it which values stay and how many lie above them.
template <class Exec, class T>
struct MoveTailToHoles {
  static constexpr int lanes = warp_lanes<Exec>;
  using Mask = typename Warp<Exec>::Mask;

  T* values;
  PositionList positions;  // of the erased values, ascending
  CompactionCounts counts;
  int64_t tile;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team) const {
    Warp<Exec> const warp(team);
    int64_t const kept = *counts.kept;
    int64_t const erased = *counts.erased;
    int64_t const warps = int64_t{team.league_size()} * Tuning<Exec>::team_warps;
    int64_t const run = ceil_div(erased, warps * tile) * tile;
    int64_t const above = warp.in_league * run;
    if (above >= erased) return;
    int64_t const end = kept + erased - above;
    int64_t const below = erased_below(warp, end, erased - above, min(erased, end));
    move(warp, max(end - run, kept), end, below, above - (erased - below));
  }

  // How many erased positions are below `end`, which is between `least` and `most`.
  KOKKOS_FUNCTION int64_t erased_below(Warp<Exec> const& warp, int64_t end, int64_t least,
                                       int64_t most) const {
    while (least < most) {
      int64_t const step = ceil_div(most - least, lanes + 1);
      int64_t const at = least + (warp.lane + 1) * step - 1;
      int const passed = warp.count(warp.ballot(at < most && positions[at] < end));
      least += passed * step;
      if (passed < lanes) most = min(most, least + step - 1);
    }
    return least;
  }

  // Moves the values of [begin, end) that stay, the last of them to hole number `hole`.
  KOKKOS_FUNCTION void move(Warp<Exec> const& warp, int64_t begin, int64_t end, int64_t below,
                            int64_t hole) const {
    for (; end > begin; end -= lanes) {
      int64_t const depth = warp.lane < below ? end - 1 - positions[below - 1 - warp.lane] : lanes;
      Mask const gone = warp.sum(depth < lanes ? Mask{1} << depth : Mask{0});
      int64_t const from = end - 1 - warp.lane;
      if (from >= begin && (gone >> warp.lane & 1) == 0) {
        assign(values[positions[hole + warp.lane - warp.count_before(gone)]], values[from]);
      }
      below -= warp.count(gone);
      hole += lanes - warp.count(gone);
    }
  }
};

// Like compact_in_place, but only values from beyond the new size move.
template <class Exec, class T, class Keep>
void compact_in_place(Exec const& exec, std::string const& label, T* values,
                      CompactionCounts const& counts, Keep const& keep, AnyOrder /*tag*/) {
  bool const wide = counts.most > largest<uint32_t>;
  Temporary<uint32_t*, typename Exec::memory_space> const halves(exec, label,
                                                                 (wide ? 2 : 1) * counts.most);
  PositionList const positions{halves.data(), wide ? halves.data() + counts.most : nullptr};
  lookback_scan(exec, label, ErasedCounts{counts}, ListErased<T, Keep>{{values}, keep, positions});
  if (counts.most == 0) return;
  int64_t const tile = tile_items(Tuning<Exec>::tail_tile, warp_lanes<Exec>);
  int64_t const warps = min(ceil_div(counts.most, tile), resident_teams(exec, 1));
  Kokkos::parallel_for(label, teams_of_warps(exec, warps),
                       MoveTailToHoles<Exec, T>{values, positions, counts, tile});
}

}  // namespace Bellows::Impl

#endif
