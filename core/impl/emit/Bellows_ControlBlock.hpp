// The counters of one round of parallel_emit. They rest at zero between rounds: the warp that
// concludes a round moves them to the host's memory, so no launch has to prepare the next.
#ifndef BELLOWS_IMPL_CONTROL_BLOCK_HPP
#define BELLOWS_IMPL_CONTROL_BLOCK_HPP

#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Violation.hpp>
#include <impl/overflow/Bellows_OverflowRef.hpp>

namespace Bellows::Impl {

inline constexpr int max_outputs = 8;

// The rules that an item may break, for each output.
enum class Rule { bound, row_exists, row_is_free };

struct RoundCounters {
  int64_t stopped;          // not zero once no more items may start
  int64_t postponed;        // items that a warp or team had taken, and left for the next round
  int64_t tiles;            // under an ordered output, those of this round and the earlier ones
  int64_t end;              // and the item that follows the last of them
  int64_t entered;          // a TeamPolicy's teams, if their number is limited; a log's tasks
  int64_t left;             // teams that have finished
  int64_t broken_promises;  // The first thread to find one aborts.
  Violation violation;

  KOKKOS_FUNCTION bool has_stopped() const { return load_relaxed(&stopped) != 0; }
  KOKKOS_FUNCTION void stop() { store_relaxed(&stopped, int64_t{1}); }

  KOKKOS_FUNCTION void report(Rule rule, int output, int64_t item, int64_t given,
                              int64_t expected) {
    stop();
    violation.report(item, given, expected, static_cast<int>(rule) * max_outputs + output);
  }
  Rule broken_rule() const { return static_cast<Rule>(violation.rule / max_outputs); }
  int broken_output() const { return static_cast<int>(violation.rule % max_outputs); }
};

// `overflow` and `pieces` get many atomics at the same time, so the other counters lie between
// them.
struct OutputCounters {
  OverflowCounters overflow;
  int64_t size_before;  // of the container, as the round began
  int64_t size_after;   // of the container, or of a padded array's longest row
  uint64_t carries;     // a copy of the container's
  int64_t emitted;      // values, where the size does not count them
  int64_t late_tiles;   // not zero if a tile did not learn its place
  OverflowCounters pieces;
};

template <int Outputs>
struct ControlBlock {
  RoundCounters round;
  OutputCounters outputs[Outputs];

  // Copies the block to `report`, and zeroes it. No other warp may be using it.
  template <class Exec>
  KOKKOS_FUNCTION void move_to(Warp<Exec> const& warp, ControlBlock* report) {
    constexpr int size = sizeof(ControlBlock) / sizeof(int64_t);
    constexpr int turns = ceil_div(size, Warp<Exec>::lanes);
    auto* const words = reinterpret_cast<int64_t*>(this);
    int64_t values[turns];  // All loads come first, so that they overlap.
    BELLOWS_IMPL_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      int const k = turn * warp.lanes + warp.lane;
      values[turn] = k < size ? words[k] : 0;
    }
    BELLOWS_IMPL_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      int const k = turn * warp.lanes + warp.lane;
      if (k >= size) break;
      reinterpret_cast<int64_t*>(report)[k] = values[turn];
      words[k] = 0;
    }
    warp.sync();
  }
};

}  // namespace Bellows::Impl

#endif
