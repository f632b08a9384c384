// The kernel of parallel_drain that runs small generations, one after another.
#ifndef BELLOWS_IMPL_DRAIN_KERNEL_HPP
#define BELLOWS_IMPL_DRAIN_KERNEL_HPP

#include <impl/drain/Bellows_Crew.hpp>
#include <impl/drain/Bellows_WorklistOutput.hpp>
#include <impl/emit/Bellows_EmitRound.hpp>

namespace Bellows::Impl {

struct NoSegments {};

// An item of a worklist.
template <class T>
struct Task {
  int64_t generation;
  T value;
  int64_t j;
};

// Adapts the user's functor to a range over the positions of one generation's values.
template <class F, class T, bool HasSegments>
struct OnList {
  F f;
  OverflowRef<T> values{};
  int64_t generation = 0;

  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t i, Arguments&&... arguments) const {
    T const value = *values.at(i);
    f(int64_t{generation}, value, arguments...);
  }
};

template <class Tag, class F, class T, bool HasSegments, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION void call_at(OnList<F, T, HasSegments> const& on_list,
                                         Task<T> const& task, Arguments&... arguments) {
  if constexpr (HasSegments) {
    on_list.f(int64_t{task.generation}, task.value, int64_t{task.j}, arguments...);
  } else {
    on_list.f(int64_t{task.generation}, task.value, arguments...);
  }
}

// The lengths of a generation's segments, where those up to `run_length` count as empty.
template <class LengthOf, class T>
struct LengthsLeft {
  LengthOf length_of;
  OverflowRef<T> values;
  int64_t run_length;

  KOKKOS_FUNCTION int64_t operator()(int64_t i) const {
    T const value = *values.at(i);
    auto const length = static_cast<int64_t>(length_of(value));
    return length >= 0 && length <= run_length ? 0 : length;
  }
};

struct DrainLimits {
  int64_t size;         // of the first generation
  int64_t generations;  // the most that may run
  int64_t largest;      // The host takes a generation of more values.
  int64_t items;        // the most segment items that a warp runs in one generation
};

// The warps of a Crew share each generation evenly. They stop after a generation in which an output
// has asked for the host, or in which they have left long segments for the host to run.
template <class Round, class T, class LengthOf>
struct DrainKernel {
  using Exec = typename Round::Exec;
  using Worker = typename Round::template Worker<Lane<Exec>>;
  static constexpr int lanes = warp_lanes<Exec>;

  DrainLimits limits;
  CrewCounters* counters;
  DrainOutcome* outcome;  // in the host's memory
  StageLayout::Array<CrewPlace> place;
  TeamSlot<StageLayout::Unit*> stage;
  LengthOf length_of;
  Round round;

  BELLOWS_IMPL_INLINE_CALLEES
  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    auto writers = round.make_writers();
    // Each generation changes this sink. It stays in registers if the writer never has another.
    SequenceSink<T> pushes = nth<0>(round.channels).sink;
    new (&nth<0>(writers)) VectorWriter<T>(pushes);
    Lane<Exec> const thread{team, scratch[stage].data(), Warp<Exec>(team)};
    Worker me{round, thread, scratch, writers};
    Warp<Exec> const& warp = me.thread.warp;
    me.start();
    Crew<Exec> crew(team, *counters, *place.in(me.thread.stage));
    if (crew.is_member()) run_generations(me, crew, pushes);
    me.finish();
    team.team_barrier();
    if (warp.in_team != 0 || !warp.arrives_last(&counters->finished, team.league_size())) return;
    round.conclude(warp, team.league_size(), false);
    if (warp.leads()) *counters = {};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void run_generations(Worker& me, Crew<Exec>& crew,
                                                   SequenceSink<T>& pushes) const {
    Warp<Exec> const& warp = me.thread.warp;
    WorklistSink<T> const& sink = nth<0>(round.channels).sink;
    OverflowRef<T> values = round.functor.values;
    // The lists' counters only rise, so a list starts at what its earlier generations took.
    int64_t taken = 0;
    int64_t taken_of_other = 0;
    DrainOutcome now{0, limits.size, 0, 0};
    for (bool goes_on = true; goes_on;) {
      OverflowRef<T>& list = pushes.positions.overflow;
      list = sink.positions.overflow;
      if (now.generations % 2 == 1) list = sink.other;
      list.first = -taken;
      auto& writer = *new (&nth<0>(me.writers)) VectorWriter<T>(pushes);
      writer.start(me.thread);

      auto const each = static_cast<int>((static_cast<uint32_t>(now.size) - 1) / crew.warps() + 1);
      int const longest = static_cast<int>(max(limits.items / each, 1));
      int const begin = crew.number_of(warp) * each;
      int const end = static_cast<int>(min(begin + each, now.size));
      bool has_left = false;
      for (int first = begin; first < end; first += lanes) {
        has_left |= run_values(me, round.functor.generation + now.generations, values, first,
                               end - first, longest);
      }
      writer.finish(me.thread);
      if (has_left) crew.raise(counters->left_segments);
      if (me.must_stop()) crew.raise(counters->stopped);
      crew.meet();

      int64_t const pushed = load_cached<Scope::device>(&list.counters->taken) - taken;
      bool const stopped = crew.was_raised(counters->stopped);
      if (crew.was_raised(counters->left_segments)) {
        now.pushed = pushed;
        now.run_length = longest;
        break;
      }
      now = {now.generations + 1, pushed, 0, 0};
      goes_on = !stopped && pushed > 0 && pushed <= limits.largest &&
                now.generations < limits.generations;
      values = list;
      int64_t const total = taken + pushed;
      taken = taken_of_other;
      taken_of_other = total;
    }
    if (crew.leads()) *outcome = now;
  }

  // Runs up to `count` values from `first` on, one for each lane. True if this lane's segment was
  // left out as longer than `longest`.
  KOKKOS_FORCEINLINE_FUNCTION bool run_values(Worker& me, int64_t generation,
                                              OverflowRef<T> const& values, int first, int count,
                                              [[maybe_unused]] int longest) const {
    Warp<Exec> const& warp = me.thread.warp;
    if constexpr (std::is_same_v<LengthOf, NoSegments>) {
      run_step(me, warp.lane < count, generation, values, first + warp.lane, 0);
      return false;
    } else {
      int64_t const whole =
          warp.lane < count
              ? LengthsLeft<LengthOf const&, T>{length_of, values, 0}(first + warp.lane)
              : 0;
      if (whole < 0) abort_with("Bellows::segments: a length is negative", whole, 0);
      auto const length = static_cast<uint32_t>(whole > longest ? 0 : whole);
      uint32_t const before = warp.inclusive_sum(length) - length;
      uint32_t const items = warp.from_lane(lanes - 1, before + length);
      for (uint32_t done = 0; done < items; done += lanes) {
        uint32_t const item = done + warp.lane;
        int owner = 0;  // the last lane whose segment begins at or before `item`
        BELLOWS_IMPL_UNROLL
        for (int step = lanes / 2; step > 0; step /= 2) {
          if (warp.from_lane(owner + step, before) <= item) owner += step;
        }
        uint32_t const j = item - warp.from_lane(owner, before);
        run_step(me, item < items, generation, values, first + owner, j);
      }
      return whole > longest;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void run_step(Worker& me, bool has_item, int64_t generation,
                                            OverflowRef<T> const& values, int i, int64_t j) const {
    constexpr bool is_batch = lanes > 1;
    typename Round::template Items<1> items{};
    if (has_item) me.run_task(Task<T>{generation, *values.at(i), j}, items, is_batch);
    Step step{0, lanes, 1, 0, 1, is_batch};
    me.end_step(step, items);
  }
};

}  // namespace Bellows::Impl

#endif
