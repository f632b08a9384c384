// A selection's second pass: from the bits to calls for each kept item, with its position.
#ifndef BELLOWS_IMPL_SCATTER_HPP
#define BELLOWS_IMPL_SCATTER_HPP

#include <Bellows_Parallel.hpp>
#include <impl/base/Bellows_Strided.hpp>
#include <impl/select/Bellows_Bitmask.hpp>

namespace Bellows::Impl {

// The kept items of one chunk, in order.
struct KeptList {
  std::uint16_t const* offsets;  // from `first_item`
  int count;
  int64_t first_item;
  int64_t first_position;
  // 2^slice_bits warps get this list, and each takes a *slice* of the work.
  int slice;
  int slice_bits;

  KOKKOS_FUNCTION int64_t item(int k) const { return first_item + offsets[k]; }

  // Shares out f(k) for this warp's run of the list.
  template <class Exec, class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_in_slice(Warp<Exec> const& warp, F const& f) const {
    int const run = (((count - 1) / warp.lanes >> slice_bits) + 1) * warp.lanes;
    int const begin = slice * run;
    int const length = count - begin < run ? count - begin : run;
    // To start on a sector would cost a short run a second round.
    warp.for_each_output(slice_bits == 0 ? first_position : 0, length,
                         [&](int k) { f(begin + k); });
  }
};

// The items that a scatter visits. With n items kept, `kept_tail` has at least those of them from n
// on, and `holes` has the rejected ones below n.
enum class Listed { kept, rejected, kept_tail, holes };

// A visitor whose items take any amount of work is `sliced`, and says how much by `row_size()`.
template <class Visitor, class = void>
inline constexpr bool is_sliced = false;
template <class Visitor>
inline constexpr bool is_sliced<Visitor, std::enable_if_t<Visitor::sliced>> = true;

// Each lane lists the set bits of its word in the warp's scratch. The visitor then gives
// neighbouring positions to neighbouring lanes, so that their stores coalesce.
template <class Exec, class Visitor, Listed Which>
struct ScatterKernel {
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr bool rejected = Which == Listed::rejected || Which == Listed::holes;

  Bitmask bitmask;
  int64_t room;  // Positions from here on are not visited.
  int tiles;     // of a warp
  Visitor visit;
  TeamSlot<std::uint16_t*> lists;
  int sliced_bits;

  KOKKOS_FUNCTION int slice_bits() const { return is_sliced<Visitor> ? sliced_bits : 0; }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    std::uint16_t* const list = scratch[lists].data() + warp.in_team * chunk_items<Exec>;
    // The warps take neighbouring tiles at the same time, which keeps their stores together.
    constexpr int warps = Tuning<Exec>::team_warps;
    int64_t task = int64_t{team.league_rank()} * tiles * warps + warp.in_team;
    BELLOWS_IMPL_NO_UNROLL
    for (int k = 0; k < tiles && (task >> slice_bits()) * bitmask.tile < bitmask.items;
         ++k, task += warps) {
      scatter_tile(warp, task, list);
    }
  }

  // A task is one slice of a tile.
  KOKKOS_FORCEINLINE_FUNCTION void scatter_tile(Warp<Exec> const& warp, int64_t task,
                                                std::uint16_t* list) const {
    int64_t const tile = task >> slice_bits();
    auto const slice = static_cast<int>(task - (tile << slice_bits()));
    int64_t const begin = tile * bitmask.tile;
    int64_t const items = Which == Listed::holes ? max(*bitmask.count, begin) : bitmask.items;
    int const length = static_cast<int>(min(bitmask.tile, items - begin));
    if (Which == Listed::kept_tail && begin + length <= *bitmask.count) return;
    int64_t const kept_before = bitmask.sums[tile];
    int64_t position = rejected ? begin - kept_before : kept_before;
    uint32_t const* word = bitmask.words + static_cast<uint64_t>(begin) / word_bits + warp.lane;
    BELLOWS_IMPL_NO_UNROLL
    for (int chunk = 0; chunk < length; chunk += chunk_items<Exec>, word += lanes) {
      uint32_t const bits =
          rejected ? ~*word & low_bits(length - chunk - warp.lane * word_bits) : *word;
      int const count = list_bits(warp, bits, list);
      warp.sync();
      int const fitting =
          position + count <= room ? count : static_cast<int>(max(room - position, 0));
      if (fitting > 0)
        visit(warp, KeptList{list, fitting, begin + chunk, position, slice, slice_bits()});
      warp.sync();
      position += count;
    }
  }

  // Returns how many bits the warp has. The loops are too short to gain from unrolling.
  KOKKOS_FUNCTION static int list_bits(Warp<Exec> const& warp, uint32_t bits, std::uint16_t* list) {
    if constexpr (lanes == 1) {
      int count = 0;
      if (bits == ~0U) {  // Vector stores list a run of kept items.
        for (; count < word_bits; ++count) list[count] = static_cast<std::uint16_t>(count);
        return count;
      }
      for (; bits != 0; bits &= bits - 1)
        list[count++] = static_cast<std::uint16_t>(lowest_bit(bits));
      return count;
    } else {
      // Backwards, because a GPU finds the highest bit in half the time.
      auto const through =
          static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(popcount(bits))));
      BELLOWS_IMPL_NO_UNROLL
      for (std::uint16_t* at = list + through; bits != 0;) {
        int const bit = highest_bit(bits);
        *--at = static_cast<std::uint16_t>(warp.lane * word_bits + bit);
        bits ^= 1U << bit;
      }
      return warp.from_lane(lanes - 1, through);
    }
  }
};

template <Listed Which = Listed::kept, class Exec, class Visitor>
void scatter(Exec const& exec, std::string const& label, Bitmask const& bitmask, int64_t room,
             Visitor const& visitor) {
  ScratchPlan plan;
  auto const lists = plan.per_team<std::uint16_t*>(Tuning<Exec>::team_warps * chunk_items<Exec>);
  int64_t const busy = 2 * resident_teams(exec, 1);  // warps
  auto const tiles =
      static_cast<int>(clamp(bitmask.tiles() / busy, 1, Tuning<Exec>::scatter_tiles));
  int slice_bits = 0;
  if constexpr (is_sliced<Visitor>) {  // A slice has at least the work of a tile of single values.
    slice_bits = bit_width(clamp(busy / max(bitmask.tiles(), 1), 1, visitor.row_size())) - 1;
  }
  Bellows::parallel_for(
      label, teams_of_warps(exec, ceil_div(bitmask.tiles() << slice_bits, tiles)), plan,
      ScatterKernel<Exec, Visitor, Which>{bitmask, room, tiles, visitor, lists, slice_bits});
}

// A user's functor may be costly, so a small selection has a lane for each item.
struct UsersVisitor {
  static constexpr bool sliced = true;
  static constexpr int64_t row_size() { return word_bits; }
};

// Calls f(origin + item, position).
template <class F>
struct EachKept : UsersVisitor {
  int64_t origin;
  F f;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    kept.for_each_in_slice(warp, [&](int k) { f(origin + kept.item(k), kept.first_position + k); });
  }
};

// EachKept with the arithmetic of `out(to) = from` taken out of the loop.
template <class Index>
struct WriteIndices {
  int64_t origin;
  Strided<Index> out;

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    auto const first = static_cast<Index>(origin + kept.first_item);
    Index* const to = out.data + kept.first_position * out.stride;
    auto const index = [&](int k) { return static_cast<Index>(first + kept.offsets[k]); };
    if (out.stride == 1) {
      warp.for_each_output(kept.first_position, kept.count, [&](int k) { to[k] = index(k); });
    } else {
      warp.for_each_output(kept.first_position, kept.count,
                           [&](int k) { to[k * out.stride] = index(k); });
    }
  }
};

template <class Index>
struct WriteCoordinates {
  IndexBox box;
  Strided<Index> rows;
  int64_t column_stride;

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    if (box.rank == 2 && box.extents[1].size >= chunk_items<Exec> && rows.stride == 1) {
      write_matrix(warp, kept);
      return;
    }
    warp.for_each_output(kept.first_position, kept.count, [&](int k) {
      Index* const row = &rows(kept.first_position + k);
      box.for_each_axis(kept.item(k), [&](int axis, int64_t index) {
        row[axis * column_stride] = static_cast<Index>(index);
      });
    });
  }

  // A chunk of a wide matrix lies in two rows at most, so one division serves it.
  template <class Exec>
  KOKKOS_FUNCTION void write_matrix(Warp<Exec> const& warp, KeptList const& kept) const {
    Point<2> const first = box.point<2>(kept.first_item);
    auto const in_first_row =
        static_cast<int>(min(box.lower[1] + box.extents[1].size - first.at[1], chunk_items<Exec>));
    Index* const to = rows.data + kept.first_position;
    warp.for_each_output(kept.first_position, kept.count, [&](int k) {
      int const offset = kept.offsets[k];
      bool const wraps = offset >= in_first_row;
      to[k] = static_cast<Index>(first.at[0] + wraps);
      to[k + column_stride] =
          static_cast<Index>((wraps ? box.lower[1] - in_first_row : first.at[1]) + offset);
    });
  }
};

}  // namespace Bellows::Impl

#endif
