// What the kernels of parallel_emit share: a round's work, and a thread's writers.
#ifndef BELLOWS_IMPL_EMIT_ROUND_HPP
#define BELLOWS_IMPL_EMIT_ROUND_HPP

#include <Bellows_Scratch.hpp>
#include <impl/base/Bellows_Tuple.hpp>
#include <impl/emit/Bellows_Channel.hpp>
#include <impl/primitives/Bellows_TileScheduler.hpp>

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
  Draws draws;  // under a range
};

// What a launch works on.
template <int Outputs>
struct RoundSetup {
  ControlBlock<Outputs>* control;
  RoundReport<Outputs>* report;  // in the host's memory
  Task<Outputs>* refusals;
  int64_t items;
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
  static constexpr bool reserves_steps = all_bounds_constant && (Channels::Writer::reserves || ...);
  using Task = Impl::Task<outputs>;

  // What is reserved of each output's pool.
  struct Reservation {
    int64_t values[outputs];
  };

  RoundSetup<outputs> setup;
  Tuple<Channels...> channels;
  IndexBox box;
  Functor functor;

  KOKKOS_FUNCTION RoundCounters& counters() const { return setup.control->round; }
  KOKKOS_FUNCTION bool is_rerun() const { return repeatable && setup.rerun; }

  KOKKOS_FUNCTION void begin() const { (nth<K>(channels).sink.begin_round(), ...); }

  KOKKOS_FORCEINLINE_FUNCTION Task fresh_task(int64_t item) const {
    Point<rank> const point = box.point<rank>(item);
    auto const all_missing = [](int64_t bound) { return Tally{bound, bound}; };
    return {item, {all_missing(nth<K>(channels).bound_at(point))...}};
  }

  // Whether each item may emit one value to each output.
  bool allows_one() const { return (nth<K>(channels).allows_one() && ...); }
  bool can_reserve() const { return (nth<K>(channels).sink.can_reserve() && ...); }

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
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp) const {
    bool const complete = !is_rerun() && !counters().has_stopped();
    warp.sync();
    setup.control->move_to(warp, &setup.report->control);
    (nth<K>(channels).sink.conclude(warp, setup.report->control.outputs[K], complete), ...);
  }

  // A thread's writers, one for each output.
  class Writers {
   public:
    template <int N>
    using Items = Tuple<typename Channels::Writer::Item[N]...>;

    KOKKOS_FUNCTION explicit Writers(Round const& round)
        : round_(round), all_{{typename Channels::Writer(nth<K>(round.channels).sink)}...} {}

    KOKKOS_FORCEINLINE_FUNCTION bool full() const { return (nth<K>(all_).full || ...); }
    // For the compiler, which cannot see that a thread that goes on is not full.
    KOKKOS_FORCEINLINE_FUNCTION void assume_not_full() { ((nth<K>(all_).full = false), ...); }

    // Runs the task with place `b` of the items, and returns how it went. Of the threads that share
    // an item, one `claims` its row.
    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Task run(Member<Exec> const& team, Scratch<Exec>& scratch,
                                         Task const& task, StepItems& items, int b, bool rerun,
                                         bool claims) {
      Point<rank> const point = round_.box.template point<rank>(task.item);
      Task done{task.item, {Tally{0, rerun ? -task.tallies[K].delivered() : 0}...}};
      (nth<K>(all_).open(
           nth<K>(items)[b],
           nth<K>(round_.channels)
               .row_at(round_.counters(), task.item, point, claims && !rerun, nth<K>(all_).full),
           done.tallies[K]),
       ...);
      call(std::make_index_sequence<rank>{}, point, team, scratch,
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

    KOKKOS_FORCEINLINE_FUNCTION void reserve(Warp<Exec> const& warp) {
      (nth<K>(all_).reserve(warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void release(Warp<Exec> const& warp) {
      (nth<K>(all_).release(warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& warp) {
      (nth<K>(all_).unstage(team, warp), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void finish() { (nth<K>(all_).finish(), ...); }

   private:
    template <std::size_t... Axis, class... Arguments>
    KOKKOS_FORCEINLINE_FUNCTION void call(std::index_sequence<Axis...> /*axes*/,
                                          [[maybe_unused]] Point<rank> const& point,
                                          [[maybe_unused]] Member<Exec> const& team,
                                          [[maybe_unused]] Scratch<Exec>& scratch,
                                          Arguments&&... arguments) const {
      Functor const& f = round_.functor;
      if constexpr (is_team_policy<Policy> && TakesScratch) {
        call_tagged<Tag>(f, team, scratch, arguments...);
      } else if constexpr (is_team_policy<Policy>) {
        call_tagged<Tag>(f, team, arguments...);
      } else if constexpr (TakesScratch) {
        call_tagged<Tag>(f, int64_t{point.at[Axis]}..., scratch, arguments...);
      } else {
        call_tagged<Tag>(f, int64_t{point.at[Axis]}..., arguments...);
      }
    }

    Round const& round_;
    Tuple<typename Channels::Writer...> all_;
  };
};

}  // namespace Bellows::Impl

#endif
