// What fits on chip under a policy, as Kokkos reports it at run time.
//
// An EmptyKernel stands in for the user's, which Kokkos cannot be asked about a reduction that does
// not fit. The real kernel's registers change nothing here: a thread has 255 at most, with which a
// range's team still fits, and AUTO only picks a smaller team, whose slots take less room.
#ifndef BELLOWS_IMPL_SCRATCH_FIT_HPP
#define BELLOWS_IMPL_SCRATCH_FIT_HPP

#include <impl/base/Bellows_Launch.hpp>
#include <impl/scratch/Bellows_FunctorTraits.hpp>
#include <impl/scratch/Bellows_ScratchLayout.hpp>
#include <impl/scratch/Bellows_SpillWorkspace.hpp>

namespace Bellows::Impl {

template <class Policy>
Policy with_scratch(Policy policy, Region const& region, int64_t extra) {
  policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(region.threads_begin() + extra)),
                          Kokkos::PerThread(static_cast<int>(region.thread_bytes)));
  return policy;
}

// The policy to launch, with room to align the region.
template <class Policy>
Policy with_scratch(Policy const& policy, Region const& region) {
  return with_scratch(policy, region, region.alignment - scratch_alignment);
}

// `result_bytes` is the size of a reduction's value, or 0.
template <class Policy>
bool fits_on_chip(Policy const& policy, Region const& region, int64_t result_bytes) {
  using Exec = typename Policy::execution_space;
  int64_t team_size = max(policy.team_size(), 1);  // AUTO takes what there is room for
  int64_t const bytes = region.bytes(team_size);
  if (bytes > overrides().on_chip_bytes.value_or(largest<int> / 2)) return false;
  if constexpr (!is_gpu<Exec>) {
    return bytes + Tuning<Exec>::reduction_bytes <= policy.scratch_size_max(0);
  } else {
    // A reduction keeps a few values on chip, and rounds the largest team down to a power of two.
    if (result_bytes > 0) team_size = int64_t{1} << bit_width(team_size - 1);
    int64_t const extra = max(Tuning<Exec>::reduction_bytes, 8 * result_bytes);
    // This limit is too low, and knows nothing of teams that must be resident together, but it is
    // much quicker to ask for.
    bool const plain = result_bytes == 0 && Policy::launch_bounds::minBperSM <= 1;
    int64_t const of_whole_warps = region.bytes(round_up(team_size, warp_lanes<Exec>));
    if (plain && of_whole_warps + extra <= policy.scratch_size_max(0)) return true;
    return with_scratch(policy, region, extra)
               .team_size_max(EmptyKernel{}, Kokkos::ParallelForTag{}) >= team_size;
  }
}

template <class Policy>
ScratchLayout fit_slots(std::string const& label, Policy const& policy, SlotList const& slots,
                        int64_t result_bytes) {
  auto const own = policy.scratch_size(0, 1) + policy.scratch_size(1, 1);
  if (own != 0) {
    fail(label, "the policy asks for ", own, " bytes of scratch of its own, but may ask for 0; ",
         "declare them in the ScratchPlan");
  }
  return lay_out<typename Policy::execution_space>(
      slots, [&](Region const& region) { return fits_on_chip(policy, region, result_bytes); });
}

// A place for each team that can be resident, within the budget, and always one.
template <class Policy>
SpillSize spill_size(Policy const& policy, ScratchLayout const& layout) {
  using Exec = typename Policy::execution_space;
  if (layout.spilled == 0) return {};
  int64_t likely = policy.team_size();
  int64_t most = likely;
  if (likely <= 0) {
    auto const launched = with_scratch(policy, layout.on_chip);
    likely = launched.team_size_recommended(EmptyKernel{}, Kokkos::ParallelForTag{});
    most = launched.team_size_max(EmptyKernel{}, Kokkos::ParallelForTag{});
  }
  int64_t const place = place_bytes(layout.global, likely);
  int64_t const budget = overrides().spill_budget.value_or(Tuning<Exec>::spill_budget);
  int64_t const teams = min(policy.league_size(), resident_teams(policy.space(), likely));
  int64_t const places = clamp(budget / place, 1, teams);
  return {places, max(places * place, place_bytes(layout.global, most))};
}

// The size of a team that runs the items of a range, each thread with these slots.
template <class Exec>
int range_team_size(std::string const& label, SlotList const& slots, int most) {
  int64_t thread_bytes = 0;
  for (int i = 0; i < slots.count; ++i) {
    if (slots.slots[i].kind == SlotKind::team) {
      fail(label, "slot ", i, " belongs to a team, but the policy has no teams; use a TeamPolicy ",
           "or per_thread");
    }
    thread_bytes += slots.slots[i].bytes;
  }
  int size = most;
  if (size > warp_lanes<Exec> && thread_bytes > 0) {
    int64_t const team_bytes = Tuning<Exec>::range_team_bytes(card_of(Exec()));
    while (size > warp_lanes<Exec> && thread_bytes > team_bytes / size) size /= 2;
  }
  return size;
}

// Whether the kernel around a functor is small enough to be both light-weight and bounded. Kokkos
// keeps two copies of a reduction's. The numbers allow for the rest of the kernel and of the
// launch.
template <class F, bool Reduces = false>
inline constexpr bool is_small_closure =
    (Reduces ? 2 : 1) * (sizeof(F) + sizeof(ScratchLayout) + 256) + 384 < kernel_argument_bytes;

// The launch bounds of the teams that run a range with a small closure: the user's, if they allow a
// whole warp. Otherwise scratch, not registers, limits how many teams are resident. Told so, the
// compiler keeps more loads in flight.
template <class Policy, class Exec = typename Policy::execution_space>
using RangeBounds =
    std::conditional_t<is_gpu<Exec>&& int{Policy::launch_bounds::maxTperB} >= warp_lanes<Exec>,
                       typename Policy::launch_bounds,
                       Kokkos::LaunchBounds<Tuning<Exec>::team_size, 1>>;

// The largest power of two that a team under such bounds may have.
template <class TeamPolicy, class Exec>
int most_threads(Exec const& exec) {
  using Bounds = typename TeamPolicy::launch_bounds;
  constexpr int threads = Bounds::maxTperB == 0 ? Tuning<Exec>::team_size : int{Bounds::maxTperB};
  if constexpr (Bounds::minBperSM > 1) {
    // The compiler does not limit the registers for more teams than the device can hold.
    if (TeamPolicy(exec, 1, 1).team_size_max(EmptyKernel{}, Kokkos::ParallelForTag{}) < threads) {
      return warp_lanes<Exec>;
    }
  }
  return bit_floor<int>(min(threads, Tuning<Exec>::team_size));
}

// The teams that run a range: a thread for each item on a GPU, a few runs for each thread on a CPU.
template <bool SmallClosure, class... Traits>
auto teams_for(std::string const& label, Kokkos::RangePolicy<Traits...> const& policy,
               SlotList const& slots) {
  using Exec = typename Kokkos::RangePolicy<Traits...>::execution_space;
  using Bounds = std::conditional_t<SmallClosure, RangeBounds<Kokkos::RangePolicy<Traits...>>,
                                    Kokkos::LaunchBounds<>>;
  using TeamPolicy = Kokkos::TeamPolicy<Exec, Bounds, LightWeight>;
  int const team_size =
      range_team_size<Exec>(label, slots, most_threads<TeamPolicy>(policy.space()));
  int64_t const items =
      max(static_cast<int64_t>(policy.end()) - static_cast<int64_t>(policy.begin()), 0);
  int64_t const most = resident_teams(policy.space(), team_size) * Tuning<Exec>::range_waves;
  int64_t const teams = min(ceil_div(items, team_size), overrides().teams.value_or(most));
  return TeamPolicy(policy.space(), static_cast<int>(teams), team_size);
}

// The user's own teams may need their bounds in order to be launched at all.
template <bool SmallClosure, class... Traits>
auto teams_for(std::string const& /*label*/, Kokkos::TeamPolicy<Traits...> const& policy,
               SlotList const& /*slots*/) {
  if constexpr (SmallClosure || Kokkos::TeamPolicy<Traits...>::launch_bounds::maxTperB == 0) {
    return light_weight(policy);
  } else {
    return policy;
  }
}

template <class Policy>
constexpr bool check_scratch_policy() {
  static_assert(is_range_policy<Policy> || is_team_policy<Policy>,
                "Bellows: a ScratchPlan needs a Kokkos::TeamPolicy or a Kokkos::RangePolicy");
  return true;
}

}  // namespace Bellows::Impl

#endif
