// A prefix sum in a single pass, with the work around it supplied by a body.
#ifndef BELLOWS_IMPL_LOOKBACK_SCAN_HPP
#define BELLOWS_IMPL_LOOKBACK_SCAN_HPP

#include <Bellows_Parallel.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_Strided.hpp>
#include <impl/primitives/Bellows_TilePrefix.hpp>

namespace Bellows::Impl {

// The values that a lane loads before it uses the first.
template <class Value>
inline constexpr int read_batch = clamp(read_batch_bytes / bytes_of<Value>, 1, 16);

// How many items a scan has, and where their sum goes. If an extent is not `exact`, `items()` may
// be less than `most`. Every tile that has items calls it before `finish` is called, once, and that
// may lower what it returns.
// A scan is `in_place` if a tile may write where an earlier one has read.
template <class Sum>
struct ExactExtent {
  static constexpr bool exact = true;

  int64_t most;
  Sum* total;  // may be null
  bool in_place = false;

  KOKKOS_FUNCTION int64_t items() const { return most; }
  KOKKOS_FUNCTION void finish(Sum const& sum) const {
    if (total) assign(*total, sum);
  }
};
using HostExtent = ExactExtent<int64_t>;

// Scratch for a T, which need not be a type that a slot may hold.
template <class T>
struct alignas(T) RoomFor {
  char bytes[sizeof(T)];
};

// Each warp takes a contiguous run of items. The body has a type `Staged`, and
//   source().prefetch(begin, end): may start to fetch items that a later tile will read;
//   Sum stage(warp, begin, end, Staged* buffer): reads the run, and returns its sum;
//   void flush(warp, begin, end, Staged const* buffer, sum, before): writes the run's results.
// A Sum is a count in an int64_t, unless the body names another type, for a JoinPrefix.
// If it `passes_through`, a CPU thread that already knows what comes before its run calls
//   int64_t pass_through(warp, begin, end, before): does both at once, and returns before + sum.
// Loops take copies of their pointers and strides, which a CPU would reload after every store.
template <class Exec, class Extent, class Body>
struct LookbackScanKernel {
  using Staged = typename Body::Staged;
  using Prefix = typename PrefixOf<Exec, Body>::type;
  using Sum = typename Prefix::Sum;
  static constexpr int warps = Tuning<Exec>::team_warps;

  struct TeamState {
    Sum sums[warps];
    int64_t tile;
  };

  struct Tiles {
    int64_t count;
    int run;
    uint64_t* statuses;

    KOKKOS_FUNCTION int64_t* counters() const {
      return reinterpret_cast<int64_t*>(statuses + count * Prefix::status_words);
    }
  };

  Body body;
  Extent extent;
  int longest_run;
  // Those of the tiles, and then the counters of tickets and of finished tiles. Null for a single
  // tile. Under an extent that is not exact they rest at zero, which spares a short scan a memset.
  uint64_t* all_statuses;
  TeamSlot<RoomFor<Staged>*> buffers;
  TeamSlot<RoomFor<TeamState>*> state;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    int64_t const items = extent.items();
    if constexpr (Extent::exact) {
      scan_tile(team, warp, scratch, items, {team.league_size(), longest_run, all_statuses});
    } else {
      int64_t const whole = int64_t{longest_run} * warps;
      if (team.league_rank() > 0 && team.league_rank() * whole >= items) return;
      int const even =
          static_cast<int>(ceil_div(min(items, whole), warps * warp.lanes)) * warp.lanes;
      Tiles const tiles = items <= whole ? Tiles{1, even, nullptr}
                                         : Tiles{ceil_div(items, whole), longest_run, all_statuses};
      scan_tile(team, warp, scratch, items, tiles);
      if (tiles.statuses && warp.in_team == 0) reset_if_last(warp, tiles);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void scan_tile(Member<Exec> const& team, Warp<Exec> const& warp,
                                             Scratch<Exec>& scratch, int64_t items,
                                             Tiles const& tiles) const {
    int const run = tiles.run;
    auto& shared = *reinterpret_cast<TeamState*>(scratch[state].data());
    auto* const buffer = reinterpret_cast<Staged*>(scratch[buffers].data()) + warp.in_team * run;
    if (team.team_rank() == 0) shared.tile = tiles.statuses ? fetch_add(tiles.counters(), 1) : 0;
    team.team_barrier();

    int64_t const tile = shared.tile;
    int64_t const begin = min((tile * warps + warp.in_team) * run, items);
    int64_t const end = min(begin + run, items);
    if (team.team_rank() == 0) {
      int64_t const ahead = min(begin + Tuning<Exec>::scan_prefetch_tiles * warps * run, items);
      body.source().prefetch(ahead, min(ahead + int64_t{warps} * run, items));
    }
    bool const last = tile == tiles.count - 1;
    if constexpr (warps == 1 && Body::passes_through) {
      if (pass_through(warp, tiles.statuses, tile, last, begin, end)) return;
    }
    Sum const sum = body.stage(warp, begin, end, buffer);
    if (warp.leads()) assign(shared.sums[warp.in_team], sum);
    team.team_barrier();
    if (warp.in_team == 0) scan_warps(warp, tiles.statuses, tile, last, shared.sums);
    team.team_barrier();
    body.flush(warp, begin, end, buffer, sum, shared.sums[warp.in_team]);
  }

  KOKKOS_FUNCTION static void reset_if_last(Warp<Exec> const& warp, Tiles const& tiles) {
    if (!warp.arrives_last(tiles.counters() + 1, tiles.count)) return;
    for (int64_t k = warp.lane; k <= tiles.count * Prefix::status_words; k += warp.lanes) {
      tiles.statuses[k] = 0;
    }
  }

  // False unless all earlier tiles are counted, which also means that they have been read.
  KOKKOS_FUNCTION bool pass_through(Warp<Exec> const& warp, uint64_t* statuses, int64_t tile,
                                    bool last, int64_t begin, int64_t end) const {
    uint64_t const status =
        tile == 0 ? TileStatus::inclusive(0) : load_relaxed(statuses + tile - 1);
    if (!TileStatus::is_inclusive(status)) return false;
    Prefix const prefix(body, statuses, extent.in_place);
    prefix.order_if_in_place();
    int64_t const through = body.pass_through(warp, begin, end, TileStatus::sum(status));
    if (statuses) prefix.publish(warp, tile, TileStatus::inclusive(through));
    if (last) extent.finish(through);
    return true;
  }

  // Replaces each warp's sum with the sum of all items before its run.
  KOKKOS_FUNCTION void scan_warps(Warp<Exec> const& warp, uint64_t* statuses, int64_t tile,
                                  bool last, Sum* sums) const {
    Prefix const prefix(body, statuses, extent.in_place);
    Sum of_tile = sums[0];
    for (int w = 1; w < warps; ++w) assign(of_tile, prefix.join(of_tile, sums[w]));
    Sum running = statuses ? prefix.exchange(warp, tile, of_tile) : prefix.identity();
    warp.sync();
    if (!warp.leads()) return;
    for (int w = 0; w < warps; ++w) {
      Sum const sum = sums[w];
      assign(sums[w], running);
      assign(running, prefix.join(running, sum));
    }
    if (last) extent.finish(running);
  }
};

template <class Exec, class Extent, class Body>
void lookback_scan(Exec const& exec, std::string const& label, Extent extent, Body body) {
  using Kernel = LookbackScanKernel<Exec, Extent, Body>;
  using Staged = typename Body::Staged;
  int64_t const items = extent.most;
  constexpr int warps = Tuning<Exec>::team_warps;
  constexpr int64_t batch = warp_lanes<Exec> * read_batch<Staged>;
  // An input that fits one tile needs no statuses. Any other is spread over the whole machine.
  int64_t const longest = Tuning<Exec>::scan_stage_bytes / bytes_of<Staged>;
  int64_t const takers = items <= longest * warps ? warps : resident_teams(exec, 1);
  int64_t const usual = min(longest, round_up(ceil_div(items, takers), batch));
  int64_t const run = tile_items(usual - usual % warp_lanes<Exec>, warp_lanes<Exec>);
  auto const teams = teams_of_warps(exec, max(ceil_div(items, run), 1));

  using Space = typename Exec::memory_space;
  int64_t const words = int64_t{teams.league_size()} * Kernel::Prefix::status_words + 2;
  std::conditional_t<Extent::exact, Temporary<uint64_t*, Space>, Block<Space, RestingZero>>
      statuses;
  if (teams.league_size() > 1) {
    if constexpr (Extent::exact) {
      statuses = {exec, label, zeroed, words};
    } else {
      statuses = take_counters<Space>(exec, label, words);
    }
  }
  ScratchPlan plan;
  auto const buffers = plan.per_team<RoomFor<Staged>*>(run * warps);
  auto const state = plan.per_team<RoomFor<typename Kernel::TeamState>*>(1);
  launch_teams(label, teams, plan,
               Kernel{std::move(body), std::move(extent), static_cast<int>(run),
                      reinterpret_cast<uint64_t*>(statuses.data()), buffers, state});
}

template <class Exec, class Body>
void lookback_scan(Exec const& exec, std::string const& label, int64_t items, Body const& body,
                   int64_t* total, bool in_place = false) {
  lookback_scan(exec, label, HostExtent{items, total, in_place}, body);
}

// Calls use(k, get(begin + k), valid) with k = lane, lane + lanes, ..., in all lanes alike, until k
// covers the run. The loads of a batch are all under way before the first is used.
template <class Exec, class Get, class Use>
KOKKOS_FORCEINLINE_FUNCTION void read_run(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                          Get const get, Use const& use) {
  constexpr int lanes = Warp<Exec>::lanes;
  int const length = static_cast<int>(end - begin);
  int k = 0;
  if constexpr (lanes == 1) {  // A CPU would stall on the copy of a struct that it reads in part.
    BELLOWS_IMPL_UNROLL
    for (; k < length; ++k) use(k, get(begin + k), true);
  } else {
    using Value = std::decay_t<decltype(get(begin))>;
    constexpr int batch = read_batch<Value>;
    for (; k + batch * lanes <= length; k += batch * lanes) {
      Uninitialized<Value> values[batch];
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b)
        assign(values[b].value, get(begin + k + warp.lane + b * lanes));
      warp.sync();  // Without it, nvcc saves registers by splitting the batch.
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < batch; ++b) use(k + warp.lane + b * lanes, values[b].value, true);
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; k < length; k += lanes) {
      int const mine = k + warp.lane;
      use(mine, get(begin + min(mine, length - 1)), mine < length);
    }
  }
}

// The same for runs that seldom fill their last batch. It loads the last item again for the rest.
template <class Exec, class Get, class Use>
KOKKOS_FORCEINLINE_FUNCTION void read_short_run(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                                Get const get, Use const& use) {
  constexpr int lanes = Warp<Exec>::lanes;
  using Value = std::decay_t<decltype(get(begin))>;
  constexpr int batch = lanes == 1 ? 1 : (read_batch<Value> + 1) / 2;
  int const length = static_cast<int>(end - begin);
  for (int k = warp.lane; k - warp.lane < length; k += batch * lanes) {
    Uninitialized<Value> values[batch];
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < batch; ++b) {
      assign(values[b].value, get(begin + (k + b * lanes < length ? k + b * lanes : length - 1)));
    }
    BELLOWS_IMPL_UNROLL
    for (int b = 0; b < batch; ++b) use(k + b * lanes, values[b].value, k + b * lanes < length);
  }
}

}  // namespace Bellows::Impl

#endif
