// Kokkos's parallel_for, parallel_reduce and parallel_scan on the emulated GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "TeamPolicy.hpp"

namespace BellowsTest::Emulator {

template <class Tag, class F, class... Args>
KOKKOS_FORCEINLINE_FUNCTION void call(F const& f, Args&&... args) {
  if constexpr (std::is_void_v<Tag>) {
    f(std::forward<Args>(args)...);
  } else {
    f(Tag{}, std::forward<Args>(args)...);
  }
}

// A grid for `items`, of which thread k runs those that are k modulo `most_threads`.
inline Grid grid_of_items(std::type_info const& kernel, std::int64_t items,
                          std::int64_t most_threads) {
  constexpr int team_size = 128;
  return {kernel, (std::min(items, most_threads) + team_size - 1) / team_size, team_size};
}

template <class F>
void for_own_items(Grid const& grid, Position const& at, std::int64_t items, F const& f) {
  std::int64_t const threads = grid.teams * grid.team_size;
  for (std::int64_t i = at.team * grid.team_size + at.thread; i < items; i += threads) f(i);
}

// Each kind of policy has a `grid` of at most so many threads, and `run`s one thread's share of it.
// What follows the position goes to the functor.
template <class Policy, class F>
struct Work;

template <class... Traits, class F>
struct Work<Kokkos::RangePolicy<Traits...>, F> {
  using Policy = Kokkos::RangePolicy<Traits...>;

  Policy policy;

  std::int64_t items() const { return static_cast<std::int64_t>(policy.end() - policy.begin()); }
  Grid grid(std::int64_t most) const { return grid_of_items(typeid(F), items(), most); }

  template <class... Value>
  void run(F const& f, Grid const& grid, Position const& at, Value&... value) const {
    for_own_items(grid, at, items(), [&](std::int64_t i) {
      auto const index = static_cast<typename Policy::member_type>(policy.begin() + i);
      call<typename Policy::work_tag>(f, index, value...);
    });
  }
};

template <class... Traits, class F>
struct Work<Kokkos::MDRangePolicy<Traits...>, F> {
  using Policy = Kokkos::MDRangePolicy<Traits...>;

  Policy policy;

  std::int64_t extent(int r) const { return policy.m_upper[r] - policy.m_lower[r]; }

  std::int64_t items() const {
    std::int64_t product = 1;
    for (int r = 0; r < Policy::rank; ++r) product *= extent(r);
    return product;
  }

  Grid grid(std::int64_t most) const { return grid_of_items(typeid(F), items(), most); }

  template <class... Value>
  void run(F const& f, Grid const& grid, Position const& at, Value&... value) const {
    for_own_items(grid, at, items(), [&](std::int64_t i) {
      run_item(std::make_index_sequence<Policy::rank>{}, f, i, value...);
    });
  }

  template <std::size_t... R, class... Value>
  void run_item(std::index_sequence<R...> /*ranks*/, F const& f, std::int64_t i,
                Value&... value) const {
    std::array<typename Policy::index_type, Policy::rank> point{};
    for (int r = 0; r < Policy::rank; i /= extent(r++)) {
      point[r] = static_cast<typename Policy::index_type>(policy.m_lower[r] + i % extent(r));
    }
    call<typename Policy::work_tag>(f, point[R]..., value...);
  }
};

// As on CUDA, a team that runs several league ranks has no barrier between them.
template <class... Traits, class F>
struct Work<Kokkos::TeamPolicy<Traits...>, F> {
  using Policy = Kokkos::TeamPolicy<Traits...>;

  Policy policy;
  TeamShape shape = policy.shape(typeid(F));

  Grid grid(std::int64_t most) const {
    std::int64_t const teams = most / (shape.team_size * shape.vector_length);
    return {typeid(F), std::min<std::int64_t>(shape.league_size, teams), shape.team_size,
            shape.vector_length, shape.scratch_bytes[0] + shape.scratch_bytes[1]};
  }

  template <class... Value>
  void run(F const& f, Grid const& grid, Position const& at, Value&... value) const {
    for (std::int64_t rank = at.team; rank < shape.league_size; rank += grid.teams) {
      Member const team(shape, at, static_cast<int>(rank));
      call<typename Policy::work_tag>(f, team, value...);
    }
  }
};

}  // namespace BellowsTest::Emulator

namespace Kokkos::Impl {

template <class F, class Policy>
class ParallelFor<F, Policy, EmulatedGpu> {
 public:
  ParallelFor(F const& f, Policy const& policy) : f_(f), work_{policy} {}

  void execute() const {
    Emulator::Grid const grid = work_.grid(INT64_MAX / 2);
    Emulator::run(grid, [&](Emulator::Position const& at) { work_.run(f_, grid, at); });
  }

 private:
  F f_;
  Emulator::Work<Policy, F> work_;
};

// Each thread has a value of its own, and a second kernel joins them. Of a thread's vector lanes,
// only the first one's counts.
template <class Combined, class Policy>
class ParallelReduce<Combined, Policy, EmulatedGpu> {
  using Reducer = typename Combined::reducer_type;
  using Value = typename Reducer::value_type;

 public:
  template <class Result>
  ParallelReduce(Combined const& combined, Policy const& policy, Result const& result)
      : combined_(combined), work_{policy}, result_(result.data()) {}

  void execute() const {
    Reducer const& reducer = combined_.get_reducer();
    Emulator::Grid const grid = work_.grid(Emulator::resident_threads);
    int const team_threads = grid.team_size * grid.vector_length;
    std::int64_t const threads = grid.teams * team_threads;
    std::int64_t const length = reducer.length();
    auto const values = std::make_unique<Value[]>((threads + 1) * length);

    Emulator::run(grid, [&](Emulator::Position const& at) {
      auto&& value = reducer.init(&values[(at.team * team_threads + at.thread) * length]);
      work_.run(combined_.get_functor(), grid, at, value);
    });
    Emulator::run({grid.kernel, 1, 1}, [&](Emulator::Position const& /*at*/) {
      Value* const total = &values[threads * length];
      reducer.init(total);
      for (std::int64_t k = 0; k < threads; k += grid.vector_length) {
        reducer.join(total, &values[k * length]);
      }
      reducer.final(total);
      if (result_ != nullptr) reducer.copy(result_, total);
    });
  }

 private:
  Combined combined_;
  Emulator::Work<Policy, typename Combined::functor_type> work_;
  typename Reducer::pointer_type result_;
};

// Each thread has a run of the items. As on CUDA, the functor is called three times for each.
template <class F, class Policy>
class ParallelScan<F, Policy, EmulatedGpu> {
  using Analysis = FunctorAnalysis<FunctorPatternInterface::SCAN, Policy, F, void>;
  using Value = typename Analysis::value_type;
  static constexpr int threads = 64;

 public:
  ParallelScan(F const& f, Policy const& policy) : reducer_(f), policy_(policy) {}

  void execute() const {
    std::int64_t const length = reducer_.length();
    auto const values = std::make_unique<Value[]>((threads + 2) * length);
    auto const before = [&](int thread) { return &values[thread * length]; };
    Value* const spare = before(threads + 1);

    Emulator::run({typeid(F), 1, threads}, [&](Emulator::Position const& at) {
      reducer_.init(before(at.thread + 1));
      for_own_run(at, [&](auto i) { call(i, before(at.thread + 1), false); });
    });
    Emulator::run({typeid(F), 1, 1}, [&](Emulator::Position const& /*at*/) {
      reducer_.init(before(0));
      for (int k = 1; k < threads; ++k) {
        reducer_.copy(spare, before(k - 1));
        reducer_.join(spare, before(k));
        reducer_.copy(before(k), spare);
      }
    });
    Emulator::run({typeid(F), 1, threads}, [&](Emulator::Position const& at) {
      for_own_run(at, [&](auto i) {
        reducer_.init(spare);
        call(i, spare, false);
        call(i, before(at.thread), true);
      });
    });
  }

 private:
  template <class Use>
  void for_own_run(Emulator::Position const& at, Use const& use) const {
    auto const items = static_cast<std::int64_t>(policy_.end() - policy_.begin());
    for (std::int64_t k = items * at.thread / threads; k < items * (at.thread + 1) / threads; ++k) {
      use(static_cast<typename Policy::member_type>(policy_.begin() + k));
    }
  }

  void call(typename Policy::member_type i, Value* value, bool is_final) const {
    Emulator::call<typename Policy::work_tag>(reducer_.get_functor(), i, reducer_.reference(value),
                                              is_final);
  }

  typename Analysis::Reducer reducer_;
  Policy policy_;
};

}  // namespace Kokkos::Impl
