// A vector, or the rows of a ragged or padded array, as a round of parallel_emit sees it.
#ifndef BELLOWS_IMPL_SEQUENCE_SINK_HPP
#define BELLOWS_IMPL_SEQUENCE_SINK_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// Values that follow each other both in the overflow and in the result. Their place is `offset`
// beyond the start of their `origin`, which is a tile or a row. A lane that does not yet know its
// place in the tile gives its own first piece as the origin, as ~index, and corrects only that
// piece at the end of the tile.
struct alignas(16) PieceHeader {
  int64_t from;
  int64_t origin;
  int64_t offset;
  int64_t count;
};

// What the threads of a user's team share of a sequence.
struct TeamShare {
  int64_t length;  // of the team's row
  int64_t first;   // position of the values that its threads hold
  int holders;
};

// Each lane of the library's teams has a *column* on the stage, in which it gathers its values.
template <class T>
struct StageColumns {
  // A column is copied in units of the widest store, so its length is a multiple of the `quantum`.
  static constexpr int quantum = 16 % bytes_of<T> == 0 ? 16 / bytes_of<T> : 1;
  using Unit = Bytes<(quantum > 1 ? 16 : min(alignof(T), 16))>;

  StageLayout::Array<T> values;
  int length = 0;

  template <class Exec>
  static int length_for(Exec const& exec, LaunchConfig const& config) {
    constexpr bool has_banks = Warp<Exec>::lanes > 1;
    int64_t bytes = config.items < absurd_size ? OutputTuning<Exec>::column_bytes
                                               : OutputTuning<Exec>::search_column_bytes;
    if constexpr (is_gpu<Exec>) {
      Card const card = card_of(exec);
      double const threads = column_occupancy * exec.concurrency() / card.multiprocessors;
      bytes = clamp(static_cast<int64_t>(static_cast<double>(card.on_chip_bytes) / threads),
                    least_column_bytes, bytes);
    }
    int64_t const usual = bytes / config.stage_sharers / bytes_of<T>;
    int64_t quanta = overrides().stage_values.value_or(usual) / quantum;
    // With an odd number of quanta, the columns of neighbouring lanes start in different banks.
    if (has_banks && quanta % 2 == 0) quanta += quanta > 4 ? -1 : 1;
    return static_cast<int>(round_up(max(quanta * quantum, config.batch), quantum));
  }

  template <class Exec>
  static StageColumns lay_out(Exec const& exec, LaunchConfig const& config, StageLayout& stage) {
    int const values = length_for(exec, config);
    return {stage.add<T>(int64_t{config.team_size} * values), values};
  }
};

// The positions of a vector that is filled in any order. Those from `capacity` on lie in the
// overflow, which begins there.
//
// A draw adds to the vector's size. The one draw that crosses the capacity also takes the first
// positions of the overflow. All later ones are wholly in the overflow.
//
// A ref that finds the vector full adds one to the size for a moment, so where refs exist, the size
// says nothing beyond the capacity. A draw that lands there is then taken back. It goes to the
// overflow once that is in use, or is tried again once the size is back at the capacity. One of the
// two happens, since the refs' pushes are finite and wait for nothing.
template <class T>
struct Positions {
  T* data = nullptr;
  int64_t capacity = 0;
  int64_t* size = nullptr;  // null if all draws go to the overflow
  bool has_refs = false;
  OverflowRef<T> overflow{};

  // Whether the size tells how much of the overflow is taken, which spares each draw an atomic.
  KOKKOS_FUNCTION bool size_counts_all() const { return size != nullptr && !has_refs; }

  // The first of `count` new positions, or its complement ~first if the overflow has no memory for
  // them.
  KOKKOS_FORCEINLINE_FUNCTION int64_t draw(int64_t count, bool& full) const {
    int64_t first = size != nullptr ? fetch_add(size, count) : largest<int64_t> - count;
    if (BELLOWS_IMPL_LIKELY(first + count <= capacity)) return first;
    first = draw_beyond(size, has_refs, &overflow.counters->taken, capacity + overflow.first, first,
                        count);
    return overflow.reach(first + count - capacity, full) ? first : ~first;
  }

  // `reached` says whether the overflow has memory for the position.
  KOKKOS_FORCEINLINE_FUNCTION T& at(int64_t position, bool reached) const {
    return position < capacity ? data[position] : *overflow.at(reached ? position - capacity : 0);
  }

  // The same for the k-th position of a draw.
  KOKKOS_FORCEINLINE_FUNCTION T& of_draw(int64_t drawn, int64_t k) const {
    return at((drawn < 0 ? ~drawn : drawn) + k, drawn >= 0);
  }

  // Null unless all positions of the draw follow each other in memory.
  KOKKOS_FORCEINLINE_FUNCTION T* as_array(int64_t drawn, int64_t count) const {
    if (drawn >= 0 && drawn + count <= capacity) return data + drawn;
    return drawn >= capacity ? overflow.as_array(drawn - capacity, count) : nullptr;
  }

 private:
  // `begin` is the vector's position of the first element that this round takes from the overflow.
  BELLOWS_IMPL_COLD static int64_t draw_beyond(int64_t* size, bool has_refs, int64_t* taken,
                                               int64_t begin, int64_t first, int64_t count) {
    if (size == nullptr) return begin + fetch_add(taken, count);
    if (!has_refs) return first;
    // The draw that crosses the capacity is settled in the loop's first turn, since lanes in
    // lockstep may be waiting for it.
    bool is_drawn = true;
    for (bool settled = false; any_in_lockstep(!settled);) {
      if (settled) continue;
      if (is_drawn) {
        settled = first <= begin;
        fetch_add(settled ? taken : size, settled ? first + count - begin : -count);
        is_drawn = false;
      } else if (load_relaxed(taken) != 0) {
        first = begin + fetch_add(taken, count);
        settled = true;
      } else if (load_relaxed(size) <= begin) {
        first = fetch_add(size, count);
        is_drawn = true;
      } else {
        pause();
      }
    }
    return first;
  }
};

// What SequenceWriter needs, whatever the container. Rows use only the `data`, `capacity` and
// `overflow` of the positions. For padded rows, the capacity is their width.
template <class T>
struct SequenceSink : SinkBase {
  Positions<T> positions;
  OverflowRef<PieceHeader> pieces{};
  StageColumns<T> columns;
  int columns_at_once = 1;           // that a thread takes from the overflow
  StageLayout::Array<int64_t> sums;  // one for each warp, and then two words for the team
  StageLayout::Array<TeamShare> share;

  // Lays out `sums` for the library's teams, or `share` for the user's.
  template <class Exec>
  void lay_out_sums(LaunchConfig const& config, StageLayout& stage) {
    if (config.staged) {
      sums = stage.add<int64_t>(config.team_size / warp_lanes<Exec> + 2);
    } else {
      share = stage.add<TeamShare>(1);
    }
  }
};

}  // namespace Bellows::Impl

#endif
