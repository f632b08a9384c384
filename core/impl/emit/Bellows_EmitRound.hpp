// What the kernels of parallel_emit share: a round's work, and how a thread runs an item.
#ifndef BELLOWS_IMPL_EMIT_ROUND_HPP
#define BELLOWS_IMPL_EMIT_ROUND_HPP

#include <Bellows_Scratch.hpp>
#include <impl/base/Bellows_Tuple.hpp>
#include <impl/emit/Bellows_Channel.hpp>
#include <impl/emit/Bellows_Emitter.hpp>
#include <impl/emit/Bellows_TileScheduler.hpp>
#include <impl/ranges/Bellows_Items.hpp>

namespace Bellows::Impl {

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
  int64_t items;                 // unless the policy's shape is on the device
  Window window;
  bool resuming;  // An earlier round ran some of the window's items.
  bool rerun;     // The call has started again.
  int64_t earlier_tiles = 0;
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
  static constexpr bool bounded = (Channels::bounded || ...);
  static constexpr bool may_resume = (Channels::overflows || ...);
  static constexpr bool ordered = (Channels::Writer::ordered || ...);
  static constexpr bool has_columns = (Channels::Writer::has_columns || ...);
  static constexpr bool numbers_items = (Channels::Writer::numbers_items || ...);
  static constexpr bool shape_on_device = is_device_policy<Policy>;
  using ResolvedPolicy = Resolved<Policy, iterates_first_fastest<Policy>() && !numbers_items>;
  using PolicyItems = typename ResolvedPolicy::Items;
  using Writers = Tuple<typename Channels::Writer...>;

  // What the writers keep of a step's N items, and how many values each gave each output.
  template <int N>
  using Items = Tuple<typename ItemsOfStep<Exec, typename Channels::Writer::Item, N>::type...>;
  using Counts = Kokkos::Array<int64_t, outputs>;

  RoundSetup<outputs> setup;
  Tuple<Channels...> channels;
  PolicyItems policy_items;
  Functor functor;

  KOKKOS_FUNCTION RoundCounters& counters() const { return setup.control->round; }

  KOKKOS_FUNCTION int64_t items() const {
    if constexpr (shape_on_device) {
      return policy_items.extents().items;
    } else {
      return setup.items;
    }
  }

  KOKKOS_FUNCTION bool allows_one_value() const { return (nth<K>(channels).allows_one() && ...); }

  // Whether `conclude` has to follow the round. If not, the control block stays at zero.
  KOKKOS_FUNCTION bool concludes() const { return may_resume || setup.report != nullptr; }

  // For one whole warp, when all others are done. A round need not have run the policy's items.
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, int64_t teams = 0,
                                bool ran_policy = true) const {
    Conclusion const how{ran_policy && !counters().has_stopped() && setup.window.last >= items(),
                         teams,
                         ordered ? max(load_relaxed(&counters().tiles), setup.earlier_tiles) : 0};
    if constexpr (shape_on_device) {
      if (ran_policy && warp.leads()) setup.report->extents = policy_items.extents();
    }
    warp.sync();
    setup.control->move_to(warp, &setup.report->control);
    (nth<K>(channels).sink.conclude(warp, setup.report->control.outputs[K], how), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION Writers make_writers() const {
    return {{typename Channels::Writer(nth<K>(channels).sink)}...};
  }

  // A thread's part in the round. Its writers are a variable of their own, since the functor may
  // take their address. So is `thread`, or GCC would not keep the writers in registers.
  template <class Thread>
  struct Worker {
    Round const& round;
    Thread const& thread;
    Scratch<Exec>& scratch;
    Writers& writers;
    typename PolicyItems::Locator locator{round.policy_items};
    bool was_heavy = true;  // its last step; see Step::is_heavy
    bool is_light = false;  // as in a Visit
    bool broken = false;    // One of its items broke a rule.

    KOKKOS_FORCEINLINE_FUNCTION bool stops_all() const {
      return broken || (nth<K>(writers).full || ...);
    }
    KOKKOS_FORCEINLINE_FUNCTION bool must_stop() const {
      return stops_all() || (nth<K>(writers).spent || ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void start() { (nth<K>(writers).start(thread), ...); }

    // Runs an item with element `b` of the step's Items. Of the threads that share an item, one
    // `claims` its row.
    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Counts run(int64_t item, int place, StepItems& items, int b,
                                           bool holds, bool claims = true) {
      return run(locator.point(item), item, place, items, b, holds, claims);
    }

    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Counts run(Point<rank> const& point, int64_t item, int place,
                                           StepItems& items, int b, bool holds, bool claims) {
      Visit const visits[] = {
          {nth<K>(round.channels)
               .row_at(round.counters(), item, locator.row(item), point, claims, broken),
           place, holds, repeatable && round.setup.rerun, is_light}...};
      return run_at(point, visits, items, b);
    }

    // The same for an item of a batch. Its element is stored whatever it emits, so that a CPU's
    // compiler needs no branch for a functor's `if`.
    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Counts run_held(int64_t item, int place, StepItems& items, int b) {
      Items<1> own{};
      Counts const counts = run(point_in_batch(item), item, place, own, 0, true, true);
      if constexpr (warp_lanes<Exec> == 1) {
        (nth<K>(items).set(b, nth<K>(own)[0]), ...);
      } else {
        ((nth<K>(items)[b] = nth<K>(own)[0]), ...);
      }
      return counts;
    }

    KOKKOS_FORCEINLINE_FUNCTION Point<rank> point_in_batch(int64_t item) {
      if constexpr (warp_lanes<Exec> == 1 && rank > 1) {
        return locator.point_on_line(item);
      } else {
        return locator.point(item);
      }
    }

    // The same for an item that has no number and no row, and its own overload of `call_at`.
    template <class Task, class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION void run_task(Task const& task, StepItems& items, bool holds) {
      Visit const visits[] = {{(void(K), 0), 0, holds, false, false}...};
      run_at(task, visits, items, 0);
    }

    template <class Where, class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION Counts run_at(Where const& point, Visit const (&visits)[outputs],
                                              StepItems& items, int b) {
      Counts counts{};
      call(point, nth<K>(writers).argument(nth<K>(items)[b], counts[K], visits[K])...);
      (nth<K>(writers).close(visits[K], counts[K]), ...);
      return counts;
    }

    KOKKOS_FORCEINLINE_FUNCTION void check_bounds([[maybe_unused]] int64_t item,
                                                  [[maybe_unused]] Counts const& counts) {
      if constexpr (bounded) {
        Point<rank> const point = locator.point(item);
        (nth<K>(round.channels).check_bound(round.counters(), item, point, counts[K], broken), ...);
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION static bool are_several(Counts const& counts) {
      return ((counts[K] > 1) || ...);
    }

    template <class StepItems>
    KOKKOS_FORCEINLINE_FUNCTION void end_step(Step& step, StepItems& items) {
      (nth<K>(writers).end_step(thread, step, nth<K>(items)), ...);
    }

    KOKKOS_FORCEINLINE_FUNCTION void finish() {
      (nth<K>(writers).finish(thread), ...);
      (nth<K>(round.channels).check_room(round.counters(), nth<K>(writers).full), ...);
    }

    template <class Where, class... Arguments>
    KOKKOS_FORCEINLINE_FUNCTION void call([[maybe_unused]] Where const& point,
                                          Arguments&&... arguments) const {
      Functor const& f = round.functor;
      if constexpr (is_team_policy<Policy> && TakesScratch) {
        call_tagged<Tag>(f, thread.team, scratch, arguments...);
      } else if constexpr (is_team_policy<Policy>) {
        call_tagged<Tag>(f, thread.team, arguments...);
      } else if constexpr (TakesScratch) {
        call_at<Tag>(f, point, scratch, arguments...);
      } else {
        call_at<Tag>(f, point, arguments...);
      }
    }
  };
};

}  // namespace Bellows::Impl

#endif
