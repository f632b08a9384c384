// The contract between parallel_emit and an output.
//
// An output has three classes. The host makes an *output* for each call. For each round, the output
// gives the kernel a *sink*, from which each thread makes a *writer*. Each class derives from its
// base below, which describes every member, and hides the members whose defaults do not suit it. A
// specialisation of `OutputTraits` ties the classes to the state of the user's handle, or to a
// reducer.
#ifndef BELLOWS_IMPL_OUTPUT_HPP
#define BELLOWS_IMPL_OUTPUT_HPP

#include <impl/backend/Bellows_Callee.hpp>
#include <impl/backend/Bellows_Card.hpp>
#include <impl/base/Bellows_Launch.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/emit/Bellows_ControlBlock.hpp>
#include <impl/overflow/Bellows_Overflow.hpp>

#include <algorithm>
#include <tuple>

namespace Bellows::Impl {

enum class Verb { into, insert_into };

enum class OutputKind {
  none,
  total,      // combines any number of values
  container,  // grows
  rows        // grows, by a row for each item
};

// How the items of a call relate to the places of their values.
enum class Order {
  any,
  items,     // The values are in the items' order. In an output of rows, each item has one.
  segments,  // The same, but the items of a segment share a row.
  rows       // Each item fills a row, but in no order: it names the row, or it is a user's team.
};

// A specialisation also has `argument_type`, which the functor takes by reference, and
// `template <class Exec, Order> using type`, the output. That is constructed from (exec, handle,
// callables), where the last is a tuple of references to the user's functor, bounds and `row_of`.
template <Verb V, class State, class = void>
struct OutputTraits {
  static constexpr OutputKind kind = OutputKind::none;
};

// The traits are found by the handle's state, so a class that derives from a handle is an output
// too.
template <Verb V, class Handle>
using OutputFor = OutputTraits<V, StateOf<Handle>>;

// How many copies of a View the callables hold by value.
template <class... Callables, class View>
int64_t copies_in(std::tuple<Callables const&...> const& callables, View const& view) {
  int64_t const before = view.use_count();
  if (before <= 1) return 0;
  [[maybe_unused]] std::tuple<Callables...> const copies = callables;
  return view.use_count() - before;
}

// Under a policy whose shape is on the device, `items`, `rows` and `teams` are upper bounds.
struct LaunchConfig {
  int64_t items = 0;
  int64_t rows = 0;             // that an output of rows adds
  bool rows_are_named = false;  // by to_rows; a spare row then takes the values of bad items
  int64_t threads = 0;          // that run at once
  int64_t running_items = 0;    // that may still run after an output has asked them to stop

  bool has_room = false;  // by the user's promise, so this output must not make the host wait
  bool overflow_is_fixed = false;
  bool may_restart = false;    // The call starts again if a `repeatable` output loses values.
  bool counts_on = false;      // This output is `repeatable`, and the call may restart.
  int64_t bound = 0;           // of each item's values, if a fixed overflow has to hold them
  int64_t overflow_bytes = 0;  // this output's share

  // The rest is for a range, whose teams are the library's own.
  bool staged = false;  // Then they gather values on their *stage*, in scratch.
  int team_size = 0;
  int64_t teams = 0;
  int64_t most_teams = 0;  // whatever the number of items
  int batch = 1;           // items whose first values a thread holds until their step ends
  int most_run = 1;        // neighbouring items that a thread runs in one step
  int stage_sharers = 1;   // outputs that stage values
  int64_t most_tiles = 0;  // if an output is ordered

  // The size of an overflow for `expected` elements of `element_bytes` each. Up to `unchecked`
  // more, such as those on the stage, may arrive after a stop, whatever the bound.
  OverflowSize overflow_size(int64_t element_bytes, int64_t expected, int64_t unchecked) const {
    int64_t const half = overflow_bytes / 2 / element_bytes;
    int64_t const bounded = saturating_product(running_items, min(bound, absurd_size));
    return {expected + half, overflow_is_fixed ? max(half, bounded) + unchecked : half};
  }
};

// An output's share of a team's stage, which has the `usual` bytes unless the card would then
// have room for too few teams.
template <class Exec>
int64_t stage_bytes(Exec const& exec, LaunchConfig const& config, int64_t usual) {
  if constexpr (is_gpu<Exec>) {
    usual = min(usual, card_of(exec).slot_bytes(Tuning<Exec>::least_teams, config.team_size));
  }
  return usual / config.stage_sharers;
}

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
struct Progress {
  int64_t rows = 0;      // that the policy adds, now that the host knows
  double done = 0;       // the share of the items that has run
  bool more = false;     // Another round follows.
  bool stopped = false;  // The round ended early.
};

// Besides these, an output has
//   Sink
//   void const* identity()       what two outputs of a call must not share
//   Sink const& sink(counters)   for the next round
// The calls come in the order prepare, then sink and take_in for each round, and finish. An empty
// range has no round. After an exception, abandon follows.
template <class Exec>
struct OutputBase {
  // All that a value takes in the overflow, with its share of any header.
  static constexpr int64_t record_bytes(bool /*staged*/) { return 0; }
  static constexpr bool stages = false;     // It wants a share of the stage.
  static constexpr bool concludes = false;  // Its sink needs `conclude` even without a wait.
  // Limits on the launch of a range. The lowest among the outputs holds.
  static constexpr int team_size = OutputTuning<Exec>::largest_team;
  static constexpr int most_run = OutputTuning<Exec>::ordered_run;  // items of a lane in a step
  static constexpr double occupancy = 1;  // the share of the threads that can run at once
  static constexpr int batch(int /*stage_sharers*/) { return OutputTuning<Exec>::emit_batch; }

  // Whether the host has to wait for each round. Without a wait there is no call of `take_in`.
  bool waits() const { return true; }
  // Whether a few items should run first, to tell how much room the others need.
  bool needs_a_sample() const { return false; }
  void prepare(LaunchConfig const& /*config*/, StageLayout& /*stage*/) {}
  // Takes note of a round, and makes room for the next. False once values have been lost, which
  // only an output that `counts_on` may allow.
  bool take_in(OutputCounters const& /*report*/, Progress const& /*progress*/) { return true; }
  // All items are about to run again. An output either forgets what it got and makes room for it,
  // or has its writer ignore the values of a `rerun`.
  void restart() {}
  void finish() {}
  // Leaves the output valid, whatever came before. It does not throw.
  void abandon() {}
};

// How a round ended.
struct Conclusion {
  bool complete;  // No round follows.
  int64_t teams;  // that took part, under a range
  int64_t tiles;  // so far, if an output is ordered
};

// A sink also names its `Writer`.
struct SinkBase {
  OutputCounters* counters = nullptr;

  // One whole warp calls this when all writers have finished.
  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& /*warp*/, OutputCounters& /*report*/,
                                Conclusion const& /*how*/) const {}
};

// A thread of one of the library's teams.
template <class Exec>
struct Lane {
  Member<Exec> const& team;
  StageLayout::Unit* stage;
  Warp<Exec> warp;
};

// A thread or vector lane of one of the user's teams, which may be smaller than a warp.
template <class Exec>
struct Teammate {
  Member<Exec> const& team;
  StageLayout::Unit* stage;
  Caller caller;
};

// Atomics on a user's team's stage. Unlike the library's own, such a team may have several threads
// on a host.
KOKKOS_INLINE_FUNCTION void add_in_team(int64_t* word, int64_t amount) {
  BELLOWS_IMPL_ON_HOST((add<Scope::device>(word, amount);))
  BELLOWS_IMPL_ON_DEVICE((add<Scope::team>(word, amount);))
}

template <class W>
KOKKOS_INLINE_FUNCTION W take_number_in_team(W* counter) {
  W number = 0;
  BELLOWS_IMPL_ON_HOST((number = take_number<Scope::device>(counter);))
  BELLOWS_IMPL_ON_DEVICE((number = take_number<Scope::team>(counter);))
  return number;
}

// What a warp runs before its lanes synchronise again. Under an ordered output, that is its part of
// a tile, and the whole team synchronises.
struct Step {
  int64_t first;  // item
  int items;
  int run;  // Lane l has the items from first + l * run on, unless the step is a batch.
  int tile;
  int next_run;  // A writer lowers this if its stage would not hold so many items' values.
  bool is_batch = false;
  bool is_heavy = false;  // A writer sets this if many lanes needed atomics within their items.
};

// One run of the functor.
struct Visit {
  int64_t row;
  int place;      // of the item in its step
  bool holds;     // The writer may keep the first value in its Item.
  bool rerun;     // The call has started again.
  bool is_light;  // The step is a batch, or the last one was not heavy.
};

// A writer is constructed from its sink, which has to outlive it, and also has
//   argument(Item&, int64_t& count, Visit const&)   what the functor gets, which counts its values
// It keeps what it needs of the sink by value or as a FromKernel, never by a plain reference.
struct WriterBase {
  struct Item {};  // what the writer keeps of an item until the step ends; it starts as zeros

  // Whether the result depends on how the items are numbered. If no output's does, the items follow
  // the policy's order of iteration.
  static constexpr bool numbers_items = false;
  // Whether its steps must be tiles, which are numbered in the order of their items.
  static constexpr bool ordered = false;
  // Whether it gathers values in columns, and so may find a step heavy.
  static constexpr bool has_columns = false;

  // Set once the output needs the host. The warp or team then ends its step, and the round stops.
  bool full = false;
  // Set once the team has used up workspace of its own. The warp stops, but other teams go on,
  // unless an output is ordered.
  bool spent = false;

  // The `Thread` is a Lane or a Teammate. A whole team calls `start` and `finish`, and a barrier
  // follows `start`. `close` follows each run of the functor.
  template <class Thread>
  KOKKOS_FUNCTION void start(Thread const& /*thread*/) const {}
  KOKKOS_FUNCTION void close(Visit const& /*visit*/, int64_t /*count*/) const {}
  // A teammate has one step, with one item.
  template <class Thread, class State, int N>
  KOKKOS_FUNCTION void end_step(Thread const& /*thread*/, Step& /*step*/,
                                State (&/*items*/)[N]) const {}
  template <class Thread>
  KOKKOS_FUNCTION void finish(Thread const& /*thread*/) const {}
};

}  // namespace Bellows::Impl

#endif
