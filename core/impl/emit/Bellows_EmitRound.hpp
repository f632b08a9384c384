// What the kernels of parallel_emit share: a round's work, and a thread's writers.
#ifndef BELLOWS_IMPL_EMIT_ROUND_HPP
#define BELLOWS_IMPL_EMIT_ROUND_HPP

#include <Bellows_Scratch.hpp>
#include <impl/base/Bellows_Tuple.hpp>
#include <impl/emit/Bellows_Channel.hpp>
#include <impl/primitives/Bellows_TileScheduler.hpp>
#include <impl/ranges/Bellows_Items.hpp>

namespace Bellows::Impl {

// An item, with a tally for each output. Before a run, that says what the item has delivered and
// what it may emit in all. After a refusal, the same record thus describes the rerun.
template <int Outputs>
struct Task {
  int64_t item;
  Tally tallies[Outputs];
};

// What the host learns of a round.
template <int Outputs>
struct RoundReport {
  ControlBlock<Outputs> control;
  Draws draws;      // under a range
  Extents extents;  // if the policy's shape is on the device
};

// What a launch works on.
template <int Outputs>
struct RoundSetup {
  ControlBlock<Outputs>* control;
  RoundReport<Outputs>* report;  // in the host's memory; null if nobody needs a conclusion
  Task<Outputs>* refusals;
  int64_t items;  // unless they are those of a policy whose shape is on the device
  bool rerun;     // The items are the refusals of an earlier round.
  bool resuming;  // An earlier round ran some of these items.
};

template <class Policy, class Functor, bool TakesScratch, class Indices, class... Channels>
struct Round;

template <class Policy, class Functor, bool TakesScratch, std::size_t... K, class... Channels>
struct Round<Policy, Functor, TakesScratch, std::index_sequence<K...>, Channels...> {
  using Exec = typename Policy::execution_space;
  using Tag = typename Policy::work_tag;
  static constexpr int rank = policy_rank<Policy>;
  static constexpr int outputs = sizeof...(Channels);
  static constexpr bool repeatable = (Channels::repeatable || ...);
  static constexpr bool all_bounds_constant = (Channels::constant_bound && ...);
  static constexpr bool fills_columns =
      all_bounds_constant && ((Channels::Writer::fills_columns && Channels::counted) || ...);
  static constexpr bool may_resume = (Channels::counted || ...);
  static constexpr bool ordered = (Channels::Writer::ordered || ...);
  static constexpr bool shape_on_device = is_device_policy<Policy>;
  using ResolvedPolicy = Resolved<Policy, iterates_first_fastest<Policy>() &&
                                              !(Channels::Writer::numbers_items || ...)>;
  using PolicyItems = typename ResolvedPolicy::Items;
  using Task = Impl::Task<outputs>;

  // What is reserved of each output's pool.
  struct Reservation {
    int64_t values[outputs];

    KOKKOS_FUNCTION bool any() const { return ((values[K] > 0) || ...); }
  };

  RoundSetup<outputs> setup;
  Tuple<Channels...> channels;
  PolicyItems policy_items;
  Functor functor;

  KOKKOS_FUNCTION RoundCounters& counters() const { return setup.control->round; }
  KOKKOS_FUNCTION bool is_rerun() const { return repeatable && setup.rerun; }

  // Otherwise the control block stays at zero.
  KOKKOS_FUNCTION bool concludes() const { return may_resume || setup.report != nullptr; }

  KOKKOS_FUNCTION void begin() const {
    if (concludes()) (nth<K>(channels).sink.begin_round(), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION Task fresh_task(int64_t item, Point<rank> const& point) const {
    auto const all_missing = [](int64_t bound) { return Tally{bound, bound}; };
    return {item, {all_missing(nth<K>(channels).bound_at(point))...}};
  }

  // Whether each item may emit one value to each output.
  bool allows_one() const { return (nth<K>(channels).allows_one() && ...); }
  int column_run() const { return std::min({nth<K>(channels).sink.column_run()...}); }

  // False if the round has stopped.
  KOKKOS_FUNCTION bool reserve(Reservation const& wanted) const {
    return (
        nth<K>(channels).allowance.reserve(counters(), nth<K>(channels).sink, wanted.values[K]) &&
        ...);
  }

  KOKKOS_FUNCTION void release(Reservation const& held) const {
    (Allowance::release(nth<K>(channels).sink, held.values[K]), ...);
  }

  // Calls f(channel, k) for each output.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_channel(F const& f) const {
    (f(nth<K>(channels), K), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool was_refused(Task const& done) const {
    return !is_rerun() && ((Channels::repeatable && done.tallies[K].missing > 0) || ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool emitted_several(Task const& done) {
    return ((done.tallies[K].emitted > 1) || ...);
  }

  // Returns where the item's `records` go among the refusals. The first is its own.
  KOKKOS_FUNCTION int64_t report_refusal(Task const& done, int64_t records) const {
    int64_t const at = fetch_add(&counters().refusals, records);
    setup.refusals[at] = done;
    fetch_add(&counters().refused, 1);
    (fetch_add(&setup.control->outputs[K].missing, done.tallies[K].missing), ...);
    return at;
  }

  // For one whole warp, when all others are done.
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, int64_t teams = 0,
                                int64_t tiles = 0) const {
    Conclusion const how{!is_rerun() && !counters().has_stopped(), teams, tiles};
    if constexpr (shape_on_device) {
      if (warp.leads()) setup.report->extents = policy_items.extents();
    }
    warp.sync();
    setup.control->move_to(warp, &setup.report->control);
    (nth<K>(channels).sink.conclude(warp, setup.report->control.outputs[K], how), ...);
  }

  // A thread's writers, one for each output.
  class Writers {
   public:
    template <int N>
    using Items = Tuple<typename Channels::Writer::Item[N]...>;

    KOKKOS_FUNCTION explicit Writers(Round const& round)
        : round_(round),
          locator_{round.policy_items},
          all_{{typename Channels::Writer(nth<K>(round.channels).sink)}...} {}

    KOKKOS_FORCEINLINE_FUNCTION Task fresh_task(int64_t item) {
      return round_.fresh_task(item, locator_.point(item));
    }

    template <std::size_t Output>
    KOKKOS_FORCEINLINE_FUNCTION auto& get() {
      return nth<Output>(all_);
    }

    KOKKOS_FORCEINLINE_FUNCTION bool full() const { return (nth<K>(all_).full || ...); }
    // For the compiler, which cannot see that a thread that goes on is not full.
    KOKKOS_FORCEINLINE_FUNCTION void assume_not_full() { ((nth<K>(all_).full = false), ...); }

    // Runs the task with place `b` of the items, and returns how it went. Of the threads that share
    // an item, one `claims` its row.
    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Task run(Member<Exec> const& team, Scratch<Exec>& scratch,
                                         Task const& task, StepItems& items, int b, bool rerun,
                                         bool claims) {
      Point<rank> const point = locator_.point(task.item);
      Task done{task.item, {(rerun ? task.tallies[K].for_rerun() : Tally{0, 0})...}};
      (nth<K>(all_).open(nth<K>(items)[b],
                         nth<K>(round_.channels)
                             .row_at(round_.counters(), task.item, locator_.row(task.item), point,
                                     claims && !rerun, nth<K>(all_).full),
                         done.tallies[K]),
       ...);
      call(point, team, scratch,
           nth<K>(all_).argument(nth<K>(items)[b], done.tallies[K],
                                 Channels::repeatable && !rerun)...);
      (nth<K>(all_).close(nth<K>(items)[b], done.tallies[K]), ...);
      return done;
    }

    // Reports a run that broke a contract.
    KOKKOS_FORCEINLINE_FUNCTION void judge(Task const& done, Task const& task, bool rerun) {
      (nth<K>(round_.channels)
           .judge(round_.counters(), task.item, done.tallies[K].emitted, task.tallies[K].emitted,
                  rerun, nth<K>(all_).full),
       ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& warp,
                                           StageLayout::Unit* memory) {
      (nth<K>(all_).stage(team, warp, memory), ...);
    }

    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION void end_step(Warp<Exec> const& warp, StepItems& items) {
      (nth<K>(all_).end_step(warp, nth<K>(items)), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void open_columns(Warp<Exec> const& warp) {
      (nth<K>(all_).open_columns(warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void close_columns(Warp<Exec> const& warp) {
      (nth<K>(all_).close_columns(warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void open_tile(int64_t tile, bool resumed) {
      (nth<K>(all_).open_tile(tile, resumed), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void close_tile(Warp<Exec> const& warp) {
      (nth<K>(all_).close_tile(warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& warp) {
      (nth<K>(all_).unstage(team, warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void finish() {
      (nth<K>(all_).finish(), ...);
      check_promises();
    }

    // Calls f(writer, item, k) for each output, after a step of one item.
    template <class F>
    KOKKOS_FORCEINLINE_FUNCTION void for_each(Items<1>& items, F const& f) {
      (f(nth<K>(all_), nth<K>(items)[0], K), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void check_promises() const {
      ((nth<K>(all_).full ? nth<K>(round_.channels).terms.found_full(round_.counters()) : void()),
       ...);
    }

   private:
    template <class... Arguments>
    KOKKOS_FORCEINLINE_FUNCTION void call([[maybe_unused]] Point<rank> const& point,
                                          [[maybe_unused]] Member<Exec> const& team,
                                          [[maybe_unused]] Scratch<Exec>& scratch,
                                          Arguments&&... arguments) const {
      Functor const& f = round_.functor;
      if constexpr (is_team_policy<Policy> && TakesScratch) {
        call_tagged<Tag>(f, team, scratch, arguments...);
      } else if constexpr (is_team_policy<Policy>) {
        call_tagged<Tag>(f, team, arguments...);
      } else if constexpr (TakesScratch) {
        call_at<Tag>(f, point, scratch, arguments...);
      } else {
        call_at<Tag>(f, point, arguments...);
      }
    }

    Round const& round_;
    typename PolicyItems::Locator locator_;
    Tuple<typename Channels::Writer...> all_;
  };
};

template <class Round>
struct ConcludeKernel {
  Round round;

  KOKKOS_FUNCTION void operator()(Member<typename Round::Exec> const& team) const {
    round.conclude(Warp<typename Round::Exec>(team));
  }
};

// For a kernel that does not conclude its round itself.
template <class Exec, class Round>
void conclude_round(Exec const& exec, std::string const& label, Round const& round) {
  if (!round.concludes()) return;
  Kokkos::parallel_for(label + "::report", Teams<Exec>(exec, 1, warp_lanes<Exec>),
                       ConcludeKernel<Round>{round});
}

}  // namespace Bellows::Impl

#endif
