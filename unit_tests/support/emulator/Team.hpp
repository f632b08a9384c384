// What a team's functor can do on the emulated GPU. As on CUDA, every vector lane calls the
// functor.
#pragma once

#include <array>

#include "Spaces.hpp"

namespace BellowsTest::Emulator {

struct TeamShape {
  int league_size = 0;
  int team_size = 0;
  int vector_length = 1;
  std::array<std::size_t, 2> scratch_bytes{};  // of each level
};

// The callers that share a loop or a collective: all of a team, one for each thread of it, or the
// vector lanes of one thread.
enum class Among { team, threads, vector };

class Member {
 public:
  using team_handle = Member;
  using execution_space = Gpu;
  using scratch_memory_space = Gpu::scratch_memory_space;

  Member(TeamShape const& shape, Position const& at, int league_rank)
      : shape_(shape),
        league_rank_(league_rank),
        caller_(at.thread),
        scratch_(at.scratch, shape.scratch_bytes[0], at.scratch + shape.scratch_bytes[0],
                 shape.scratch_bytes[1]) {}

  int league_rank() const { return league_rank_; }
  int league_size() const { return shape_.league_size; }
  int team_rank() const { return caller_ / shape_.vector_length; }
  int team_size() const { return shape_.team_size; }
  void team_barrier() const { sync_team(); }

  scratch_memory_space const& team_shmem() const { return team_scratch(0); }
  scratch_memory_space const& team_scratch(int level) const {
    return scratch_.set_team_thread_mode(level, 1, 0);
  }
  scratch_memory_space const& thread_scratch(int level) const {
    return scratch_.set_team_thread_mode(level, team_size(), team_rank());
  }

  template <class T>
  void team_broadcast(T& value, int from) const {
    share(Among::team, value, [&](auto const& of) { return of(from * shape_.vector_length); });
  }

  template <class Reducer>
  void team_reduce(Reducer const& reducer) const {
    reduce(Among::threads, reducer, reducer.reference());
  }

  // ---- For the nested patterns

  int rank(Among group) const {
    if (group == Among::vector) return caller_ % shape_.vector_length;
    return group == Among::team ? caller_ : team_rank();
  }

  int size(Among group) const {
    if (group == Among::vector) return shape_.vector_length;
    return group == Among::team ? team_size() * shape_.vector_length : team_size();
  }

  void sync(Among group) const {
    if (group != Among::vector) return sync_team();
    if (shape_.vector_length == 1) return;
    sync_lanes(first_lanes(shape_.vector_length) << (caller_ - rank(Among::vector)) % warp_size);
  }

  // Replaces `value` with f(of), where of(k) is the value of the group's k-th caller.
  template <class T, class F>
  void share(Among group, T& value, F const& f) const {
    int const stride = group == Among::threads ? shape_.vector_length : 1;
    void** const own = team_mailboxes() + caller_;
    void* const* const first = own - rank(group) * stride;
    *own = &value;
    sync(group);
    T const result = f([&](int k) -> T const& { return *static_cast<T*>(first[k * stride]); });
    sync(group);
    value = result;
  }

  template <class Reducer, class T>
  void reduce(Among group, Reducer const& reducer, T& value) const {
    share(group, value, [&](auto const& of) {
      T all = of(0);
      for (int k = 1; k < size(group); ++k) reducer.join(all, of(k));
      return all;
    });
  }

 private:
  TeamShape const& shape_;
  int league_rank_;
  int caller_;
  scratch_memory_space scratch_;
};

template <class Index>
struct NestedRange {
  Member const& team;
  Among group;
  Index begin;
  Index end;

  template <class F>
  void for_own_indices(F const& f) const {
    auto const stride = static_cast<Index>(team.size(group));
    for (Index i = begin + static_cast<Index>(team.rank(group)); i < end; i += stride) f(i);
  }
};

template <class Begin, class End, class Index = std::common_type_t<Begin, End>>
NestedRange<Index> nested_range(Member const& team, Among group, Begin begin, End end) {
  return {team, group, static_cast<Index>(begin), static_cast<Index>(end)};
}

struct Single {
  Member const& team;
  Among group;
};

}  // namespace BellowsTest::Emulator

namespace Kokkos {

template <class Begin, class End>
auto TeamThreadRange(Impl::Emulator::Member const& team, Begin begin, End end) {
  return nested_range(team, Impl::Emulator::Among::threads, begin, end);
}
template <class Begin, class End>
auto TeamVectorRange(Impl::Emulator::Member const& team, Begin begin, End end) {
  return nested_range(team, Impl::Emulator::Among::team, begin, end);
}
template <class Begin, class End>
auto ThreadVectorRange(Impl::Emulator::Member const& team, Begin begin, End end) {
  return nested_range(team, Impl::Emulator::Among::vector, begin, end);
}

template <class Index>
auto TeamThreadRange(Impl::Emulator::Member const& team, Index count) {
  return nested_range(team, Impl::Emulator::Among::threads, Index{0}, count);
}
template <class Index>
auto TeamVectorRange(Impl::Emulator::Member const& team, Index count) {
  return nested_range(team, Impl::Emulator::Among::team, Index{0}, count);
}
template <class Index>
auto ThreadVectorRange(Impl::Emulator::Member const& team, Index count) {
  return nested_range(team, Impl::Emulator::Among::vector, Index{0}, count);
}

inline Impl::Emulator::Single PerTeam(Impl::Emulator::Member const& team) {
  return {team, Impl::Emulator::Among::team};
}
inline Impl::Emulator::Single PerThread(Impl::Emulator::Member const& team) {
  return {team, Impl::Emulator::Among::vector};
}

// As on CUDA, a thread's lanes meet after a loop or a single of theirs, and a team's do not.
template <class Index, class F>
void parallel_for(Impl::Emulator::NestedRange<Index> const& range, F const& f) {
  range.for_own_indices(f);
  if (range.group == Impl::Emulator::Among::vector) range.team.sync(range.group);
}

template <class Index, class F, class Result>
void parallel_reduce(Impl::Emulator::NestedRange<Index> const& range, F const& f, Result&& result) {
  using Plain = std::decay_t<Result>;
  if constexpr (is_reducer<Plain>::value) {
    typename Plain::value_type value;
    result.init(value);
    range.for_own_indices([&](Index i) { f(i, value); });
    range.team.reduce(range.group, result, value);
    result.reference() = value;
  } else {
    parallel_reduce(range, f, Sum<Plain>(result));
  }
}

template <class F>
void single(Impl::Emulator::Single const& one, F const& f) {
  if (one.team.rank(one.group) == 0) f();
  one.team.sync(Impl::Emulator::Among::vector);
}

template <class F, class T>
void single(Impl::Emulator::Single const& one, F const& f, T& value) {
  if (one.team.rank(one.group) == 0) f(value);
  one.team.share(one.group, value, [](auto const& of) { return of(0); });
}

}  // namespace Kokkos
