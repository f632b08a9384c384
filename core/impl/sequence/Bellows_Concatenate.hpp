// How the lanes of a warp, and the warps of a team, put their values one after another.
#ifndef BELLOWS_IMPL_CONCATENATE_HPP
#define BELLOWS_IMPL_CONCATENATE_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// A unit that a lane holds between its load and its store. nvcc would split a `Bytes` into single
// bytes.
template <int Size>
struct [[gnu::may_alias]] alignas(Size) CopyUnit {
  using Part = std::conditional_t<Size % 4 == 0, uint32_t, char>;
  Part parts[Size / sizeof(Part)];
};

// Each lane has an array of `count` values, and `through` is the inclusive sum of the counts over
// the lanes. The warp copies them as one sequence, so that no lane idles and its stores coalesce.
// Value k of the sequence goes from *from(owner, k) to *to(owner, k), where `owner` is the `own` of
// the lane that has it. `first` is where the first value goes.
template <class T, class Exec, class Owner, class From, class To>
KOKKOS_FORCEINLINE_FUNCTION void concatenate(Warp<Exec> const& warp, int count,
                                             [[maybe_unused]] int through,
                                             [[maybe_unused]] T const* first, Owner own,
                                             From const& from, To const& to) {
  constexpr int lanes = Warp<Exec>::lanes;
  if constexpr (lanes == 1) {
    for (int k = 0; k < count; ++k) assign(*to(own, k), *from(own, k));
  } else {
    // Neighbouring lanes take the neighbouring units of a struct.
    using Unit = CopyUnit<min(alignof(T), 16)>;
    using Mask = typename Warp<Exec>::Mask;
    constexpr int units = sizeof(T) / sizeof(Unit);
    int const total = warp.from_lane(lanes - 1, through) * units;
    int begin = (through - count) * units;

    // The arrays that are not empty move to the first lanes. A value's owner is then the number of
    // arrays that begin no later than it, less one.
    Mask const has_values = warp.ballot(count > 0);
    if (has_values == 0) return;
    if (has_values != all_lanes<lanes>) {
      int const source = warp.nth_of(has_values);
      own = warp.from_lane(source, own);
      begin = warp.from_lane(source, begin);
      if (warp.lane >= warp.count(has_values)) begin = -2 * lanes;
    }
    Mask const up_to_here = (Mask{2} << warp.lane) - 1;
    int last_owner = -1;

    // Each round of stores starts on a sector of memory, because a part costs as much as the whole.
    int const skew = static_cast<int>(reinterpret_cast<uintptr_t>(first) % 32 / sizeof(Unit));
    BELLOWS_IMPL_NO_UNROLL
    for (int done = -skew; done < total; done += copy_batch * lanes) {
      auto const unit_of = [&](int b) {
        return static_cast<uint32_t>(done + warp.lane + b * lanes);
      };
      Unit values[copy_batch] = {};  // Otherwise they would hold registers throughout the kernel.
      Owner owners[copy_batch];
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < copy_batch; ++b) {
        Mask const begins = warp.mark(static_cast<uint32_t>(begin - done - b * lanes));
        owners[b] = warp.from_lane(last_owner + warp.count(begins & up_to_here), own);
        last_owner += warp.count(begins);
        if (uint32_t const unit = unit_of(b); unit < static_cast<uint32_t>(total)) {
          values[b] = reinterpret_cast<Unit const*>(from(owners[b], unit / units))[unit % units];
        }
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < copy_batch; ++b) {
        if (uint32_t const unit = unit_of(b); unit < static_cast<uint32_t>(total)) {
          reinterpret_cast<Unit*>(to(owners[b], unit / units))[unit % units] = values[b];
        }
      }
    }
  }
}

struct TeamPlace {
  int64_t of_team;
  int64_t in_team;  // the values of the earlier warps
};

// A whole team calls this, each warp with its `count`. The first warp calls place(total) for all.
// `sums` has a word for each warp and one more. A barrier must separate two calls that share it.
template <class Exec, class Place>
KOKKOS_FORCEINLINE_FUNCTION TeamPlace place_team(Lane<Exec> const& me, int64_t* sums, int64_t count,
                                                 Place const& place) {
  int const warps = me.team.team_size() / me.warp.lanes;
  if (me.warp.leads()) sums[me.warp.in_team] = count;
  me.team.team_barrier();
  int64_t sum = 0;
  int const earlier = me.warp.in_team == 0 ? warps : me.warp.in_team;
  BELLOWS_IMPL_NO_UNROLL
  for (int w = 0; w < earlier; ++w) sum += sums[w];
  if (me.warp.in_team == 0) {
    int64_t const position = place(sum);
    if (me.warp.leads()) sums[warps] = position;
    sum = 0;
  }
  me.team.team_barrier();
  return {sums[warps], sum};
}

}  // namespace Bellows::Impl

#endif
