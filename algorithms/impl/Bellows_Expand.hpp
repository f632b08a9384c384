// A selection's second pass: from the bits to calls for each kept item, with its position.
#ifndef BELLOWS_IMPL_EXPAND_HPP
#define BELLOWS_IMPL_EXPAND_HPP

#include <impl/Bellows_Marks.hpp>

namespace Bellows::Impl {

// The kept items of one chunk, in order.
struct KeptList {
  std::uint16_t const* offsets;  // from `first_item`
  int count;
  int64_t first_item;
  int64_t first_position;

  KOKKOS_FUNCTION int64_t item(int k) const { return first_item + offsets[k]; }
};

// Each lane lists the set bits of its word in the warp's scratch. The visitor then gives
// neighbouring positions to neighbouring lanes, so that their stores coalesce.
template <class Exec, class Visitor, bool Rejected>
struct ExpandKernel {
  static constexpr int lanes = warp_lanes<Exec>;

  Marks marks;
  int64_t room;  // Positions from here on are not visited.
  Visitor visit;
  TeamSlot<std::uint16_t*> lists;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    int64_t const begin = warp.in_league * marks.tile;
    int64_t const end = min(begin + marks.tile, marks.items);
    if (begin >= end) return;
    std::uint16_t* const list = scratch[lists].data() + warp.in_team * chunk_items<Exec>;
    int64_t const kept_before = begin == 0 ? 0 : marks.sums[warp.in_league - 1];
    int64_t position = Rejected ? begin - kept_before : kept_before;

    uint32_t next = word_at(begin + warp.lane * word_bits);
    for (int64_t chunk = begin; chunk < end; chunk += chunk_items<Exec>) {
      uint32_t bits = next;
      if (end - chunk > chunk_items<Exec>) {
        next = word_at(chunk + chunk_items<Exec> + warp.lane * word_bits);
      }
      int at = 0;
      if constexpr (lanes > 1) at = warp.inclusive_sum(popcount(bits)) - popcount(bits);
      for (; bits != 0; bits &= bits - 1) {
        list[at++] = static_cast<std::uint16_t>(warp.lane * word_bits + lowest_bit(bits));
      }
      int const count = warp.from_lane(lanes - 1, at);
      warp.sync();
      visit(warp,
            KeptList{list, static_cast<int>(clamp(room - position, 0, count)), chunk, position});
      warp.sync();
      position += count;
    }
  }

  KOKKOS_FUNCTION uint32_t word_at(int64_t item) const {
    uint32_t const word = marks.words[static_cast<uint64_t>(item) / word_bits];
    if constexpr (!Rejected) return word;
    return ~word &
           static_cast<uint32_t>((uint64_t{1} << clamp(marks.items - item, 0, word_bits)) - 1);
  }
};

template <bool Rejected = false, class Exec, class Visitor>
void expand(Exec const& exec, std::string const& label, Marks const& marks, int64_t room,
            Visitor const& visitor) {
  ScratchPlan plan;
  auto const lists = plan.per_team<std::uint16_t*>(Tuning<Exec>::team_warps * chunk_items<Exec>);
  Bellows::parallel_for(label, teams_of_warps(exec, marks.tiles()), plan,
                        ExpandKernel<Exec, Visitor, Rejected>{marks, room, visitor, lists});
}

// Calls f(origin + item, position).
template <class F>
struct EachKept {
  int64_t origin;
  F f;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    for (int k = warp.lane; k < kept.count; k += warp.lanes) {
      f(origin + kept.item(k), kept.first_position + k);
    }
  }
};

template <class Index>
struct WriteIndex {
  Strided<Index> out;

  KOKKOS_FUNCTION void operator()(int64_t from, int64_t to) const {
    out(to) = static_cast<Index>(from);
  }
};

template <class Index>
struct WriteCoordinates {
  Grid grid;
  Strided<Index> rows;
  int64_t column_stride;

  KOKKOS_FUNCTION void operator()(int64_t from, int64_t to) const {
    Index* const row = &rows(to);
    grid.for_each_axis(from, [&](int axis, int64_t index) {
      row[axis * column_stride] = static_cast<Index>(index);
    });
  }
};

}  // namespace Bellows::Impl

#endif
