// The contract between parallel_emit and an output.
//
// An output has three classes. The host makes an *output* for each call. For each round, that gives
// the kernel a *sink*, and each thread makes a *writer* of the sink. Each derives from its base
// below, which describes every member, and hides those members that it needs to be otherwise.
// A specialisation of `OutputTraits` ties them to the state of the user's handle, or to a reducer.
#ifndef BELLOWS_IMPL_OUTPUT_HPP
#define BELLOWS_IMPL_OUTPUT_HPP

#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/base/Bellows_Launch.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/emit/Bellows_ControlBlock.hpp>

#include <algorithm>

namespace Bellows::Impl {

enum class Verb { into, insert_into };

enum class OutputKind {
  none,
  total,      // combines any number of values, and so needs no contract
  container,  // grows
  rows        // grows, by a row for each item
};

// A specialisation also has `argument_type`, which the functor takes by reference, and
// `template <class Exec> using type`, the output, which is constructed from (exec, handle).
// One that can keep its values in the order of the items also has `Destination`; see ordered/.
// It may name a `repeatable_type`, a leaner output that relies on refusing items, and say that its
// `rows_have_places`, which then need no scan to be found.
template <Verb V, class State, class = void>
struct OutputTraits {
  static constexpr OutputKind kind = OutputKind::none;
};

template <class Traits, class = void>
inline constexpr bool can_be_ordered = false;
template <class Traits>
inline constexpr bool can_be_ordered<Traits, std::void_t<typename Traits::Destination>> = true;

// By way of the state, a class that derives from a handle is an output too.
template <Verb V, class Handle>
using OutputFor = OutputTraits<V, StateOf<Handle>>;

// Under a policy whose shape is on the device, `items`, `rows` and `teams` are upper bounds.
struct LaunchConfig {
  int64_t items = 0;
  int64_t rows = 0;             // that an output of rows adds
  bool rows_are_named = false;  // Then some get no item, and one beyond the last takes strays.
  int64_t bound = -1;           // of this output, if it is a number
  bool has_room = false;        // by the user's promise, so this output needs no overflow
  int64_t most_threads = 0;     // that run at once, whatever the number of items
  // The rest is for a range, whose teams are the library's own and have a *stage* on chip.
  bool staged = false;
  int team_size = 0;
  int64_t teams = 0;
  int batch = 1;           // items that a thread runs in one step
  int stage_sharers = 1;   // outputs that stage values
  int64_t most_tiles = 0;  // if an output is ordered

  int64_t most_teams() const { return most_threads / team_size; }
};

// A team's stage, in which each output has its own arrays.
class StageLayout {
 public:
  using Unit = Bytes<64>;

  template <class T>
  struct Array {
    int offset = 0;

    KOKKOS_FUNCTION T* in(Unit* stage) const {
      return reinterpret_cast<T*>(reinterpret_cast<char*>(stage) + offset);
    }
  };

  template <class T>
  Array<T> add(int64_t count) {
    int64_t const offset = round_up(bytes_, max(alignof(T), 16));
    bytes_ = offset + count * bytes_of<T>;
    return {static_cast<int>(offset)};
  }

  int64_t units() const { return ceil_div(bytes_, bytes_of<Unit>); }

 private:
  int64_t bytes_ = 0;
};

// How far a call has come.
struct GrowthEstimate {
  int64_t rows = 0;      // that the policy adds, now that the host knows
  double done = 0;       // the share of the items that has run
  int64_t refused = 0;   // items that are about to run again
  bool more = false;     // Another round follows.
  bool stopped = false;  // The round ended early.

  // The size to expect in the end, of what went from `initial` to `now`.
  double extrapolate(int64_t initial, int64_t now) const {
    if (done >= 1) return 0;
    auto const added = static_cast<double>(now - initial);
    return std::max(static_cast<double>(initial) + growth_margin * added / std::max(done, 1e-9),
                    min_growth * static_cast<double>(now));
  }
};

// Besides these, an output has
//   Sink
//   void const* identity()              what two outputs of a call must not share
//   Sink const& sink(counters, rerun)   for the next round, which may rerun refused items
// The calls come in the order prepare, cover, then (sink, grow, perhaps cover) for each round, and
// finish. An empty range has only prepare and finish. After an exception, abandon follows.
template <class Exec>
struct OutputBase {
  // All that a value takes in the overflow, with its share of any header.
  static constexpr double record_bytes(bool /*staged*/) { return 0; }
  static constexpr bool stages = false;     // It wants a share of the stage.
  static constexpr bool concludes = false;  // Its sink must, even if the host does not wait.
  // Limits on the launch of a range. The lowest among the outputs holds.
  static constexpr int team_size = OutputTuning<Exec>::largest_team;
  static constexpr int thread_percent = 100;
  static constexpr int batch(int /*stage_sharers*/) { return OutputTuning<Exec>::emit_batch; }

  // Whether the host has to wait for each round. Without a wait there is no call of `grow`.
  bool waits() const { return true; }
  // So many of each item's values never go to the overflow.
  int64_t own_room() const { return 0; }
  void prepare(LaunchConfig const& /*config*/, StageLayout& /*stage*/) {}
  // Lets this many values arrive when the output is full, besides those that it has staged.
  void cover(int64_t /*values*/) {}
  // Takes in what overflowed, and makes room.
  void grow(OutputCounters const& /*report*/, GrowthEstimate const& /*estimate*/) {}
  void finish() {}
  // Leaves the output valid, whatever came before. It does not throw.
  void abandon() {}
};

// How a round ended.
struct Conclusion {
  bool complete;  // No round follows.
  int64_t teams;  // that took part, under a range
  int64_t tiles;  // of the whole range, if an output is ordered
};

// A sink also names its `Writer`.
struct SinkBase {
  OutputCounters* counters = nullptr;

  // One thread calls this early in the round.
  KOKKOS_FUNCTION void begin_round() const {}
  // Values that surely fit without the overflow.
  KOKKOS_FUNCTION int64_t room() const { return 0; }
  // How many items a lane may run in each step while the writer fills columns; 0 if it cannot.
  int column_run() const { return 1; }
  // One whole warp calls this when all writers have finished.
  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& /*warp*/, OutputCounters& /*report*/,
                                Conclusion const& /*how*/) const {}
};

// How many values an item has emitted to an output. Those that are missing are always the last.
// In a rerun, their number starts below zero by what was delivered before.
struct Tally {
  int64_t emitted;
  int64_t missing;
  int64_t resume_at = 0;  // what the writer leaves for itself, for a rerun

  KOKKOS_FUNCTION int64_t delivered() const { return emitted - missing; }
  KOKKOS_FUNCTION Tally for_rerun() const { return {0, -delivered(), resume_at}; }
};

// A writer is constructed from its sink, which outlives it, and also has
//   argument(Item&, Tally&, bool may_refuse)   what the functor gets; see Emitter
// A thread calls open, argument and close for each item, and finish at its end.
struct WriterBase {
  struct Item {};  // what the writer keeps of an item until the step ends; it starts as zeros

  // Whether the result depends on how the items are numbered. If none does, they follow the
  // policy's order of iteration.
  static constexpr bool numbers_items = false;

  // Set once a value did not fit, or the output needs the host for another reason. The thread then
  // starts no further item, and the round stops.
  bool full = false;

  // In a rerun, the tally starts with what was delivered before.
  template <class State>
  KOKKOS_FUNCTION void open(State& /*item*/, int64_t /*row*/, Tally& /*tally*/) const {}
  template <class State>
  KOKKOS_FUNCTION void close(State& /*item*/, Tally& /*tally*/) const {}
  KOKKOS_FUNCTION void finish() const {}

  // Under a TeamPolicy, a writer may hold a thread's first value until all have run the item, so
  // that the team needs one atomic for them. One thread then draws so many consecutive places,
  // which may find the output full, and each holder gets one.
  template <class State>
  KOKKOS_FUNCTION static bool holds(State const& /*item*/) {
    return false;
  }
  KOKKOS_FUNCTION int64_t draw(int /*count*/) const { return 0; }
  template <class State>
  KOKKOS_FUNCTION void place(State const& /*item*/, int64_t /*at*/) const {}

  // Under a range only, the whole team calls `stage` first and `unstage` before `finish`, and a
  // whole warp calls `end_step` after each batch of items.
  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& /*warp*/,
                             StageLayout::Unit* /*stage*/) const {}
  template <class Exec, class State, int N>
  KOKKOS_FUNCTION void end_step(Warp<Exec> const& /*warp*/, State (&/*items*/)[N]) const {}
  // Between these two, each step has a run of items for each lane, with a number as their bound. A
  // writer that `fills_columns` then keeps room for a step on the stage, and needs no atomics.
  static constexpr bool fills_columns = false;
  template <class Exec>
  KOKKOS_FUNCTION void open_columns(Warp<Exec> const& /*warp*/) const {}
  template <class Exec>
  KOKKOS_FUNCTION void close_columns(Warp<Exec> const& /*warp*/) const {}
  // An `ordered` writer has batches of one, and is told when its warp starts and ends a tile. A
  // warp that stops in a tile goes on with it, `resumed`, in the next round.
  static constexpr bool ordered = false;
  KOKKOS_FUNCTION void open_tile(int64_t /*tile*/, bool /*resumed*/) const {}
  template <class Exec>
  KOKKOS_FUNCTION void close_tile(Warp<Exec> const& /*warp*/) const {}
  template <class Exec>
  KOKKOS_FUNCTION void unstage(Member<Exec> const& /*team*/, Warp<Exec> const& /*warp*/) const {}
};

}  // namespace Bellows::Impl

#endif
