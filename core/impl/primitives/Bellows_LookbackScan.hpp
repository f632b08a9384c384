// A prefix sum in a single pass, with the work around it supplied by a body.
#ifndef BELLOWS_IMPL_LOOKBACK_SCAN_HPP
#define BELLOWS_IMPL_LOOKBACK_SCAN_HPP

#include <Bellows_Parallel.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Strided.hpp>

namespace Bellows::Impl {

// The values that a lane loads before it uses the first.
template <class Value>
inline constexpr int read_batch = clamp(read_batch_bytes / bytes_of<Value>, 1, 16);

// What a tile tells its successors. Its team alone writes it: from nothing (all bits zero) to the
// tile's own sum, and then to the sum of all tiles up to it. Tiles are handed out by ticket, so a
// team waits only for teams that already run, and those publish their own sum before they wait.
struct TileStatus {
  static constexpr uint64_t inclusive_bit = uint64_t{1} << 63;

  KOKKOS_FUNCTION static uint64_t aggregate(int64_t sum) { return static_cast<uint64_t>(sum) + 1; }
  KOKKOS_FUNCTION static uint64_t inclusive(int64_t sum) { return aggregate(sum) | inclusive_bit; }
  KOKKOS_FUNCTION static bool is_inclusive(uint64_t status) {
    return (status & inclusive_bit) != 0;
  }
  KOKKOS_FUNCTION static int64_t sum(uint64_t status) {
    return static_cast<int64_t>((status & ~inclusive_bit) - 1);
  }
};

// The sum of all tiles before `tile`.
template <class Exec>
KOKKOS_INLINE_FUNCTION int64_t look_back(Warp<Exec> const& warp, uint64_t const* statuses,
                                         int64_t tile) {
  int64_t sum = 0;
  for (int64_t at = tile - 1 - warp.lane;; at -= warp.lanes) {
    uint64_t status = at < 0 ? TileStatus::inclusive(0) : load_relaxed(statuses + at);
    for (; status == 0; status = load_relaxed(statuses + at)) pause();
    auto const inclusive = warp.ballot(TileStatus::is_inclusive(status));
    if (warp.count_before(inclusive) == 0) sum += TileStatus::sum(status);
    if (inclusive != 0) return warp.sum(sum);
  }
}

// How many items a scan has, and where their sum goes. If an extent is not `exact`, `items()` may
// be less than `most`. Every tile that has items calls it before `finish` is called, once.
// A scan is `in_place` if a tile may write where an earlier one has read.
struct HostExtent {
  static constexpr bool exact = true;

  int64_t most;
  int64_t* total;  // may be null
  bool in_place = false;

  KOKKOS_FUNCTION int64_t items() const { return most; }
  KOKKOS_FUNCTION void finish(int64_t sum) const {
    if (total) *total = sum;
  }
};

// Each warp takes a contiguous run of items. The body has a type `Staged`, and
//   source().prefetch(begin, end): may start to fetch items that a later tile will read;
//   int64_t stage(warp, begin, end, Staged* buffer): reads the run, and returns its sum;
//   void flush(warp, begin, end, Staged const* buffer, sum, before): writes the run's results.
// If it `passes_through`, a CPU thread that already knows what comes before its run calls
//   int64_t pass_through(warp, begin, end, before): does both at once, and returns before + sum.
// Loops take copies of their pointers and strides, which a CPU would reload after every store.
template <class Exec, class Extent, class Body>
struct LookbackScanKernel {
  using Staged = typename Body::Staged;
  static constexpr int warps = Tuning<Exec>::team_warps;

  Body body;
  Extent extent;
  int run;
  uint64_t* statuses;  // one for each tile, and the ticket counter; null for a single tile
  TeamSlot<Staged*> buffers;
  TeamSlot<int64_t*> sums;  // one for each warp, and the tile's number

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Warp<Exec> const warp(team);
    int64_t* const shared = scratch[sums].data();
    Staged* const buffer = scratch[buffers].data() + warp.in_team * run;
    int64_t const items = extent.items();
    if (team.team_rank() == 0) {
      shared[warps] =
          statuses ? static_cast<int64_t>(fetch_add(statuses + team.league_size(), 1)) : 0;
    }
    team.team_barrier();

    int64_t const tile = shared[warps];
    if (!Extent::exact && tile > 0 && tile * warps * run >= items) return;
    int64_t const begin = min((tile * warps + warp.in_team) * run, items);
    int64_t const end = min(begin + run, items);
    if (team.team_rank() == 0) {
      int64_t const ahead = min(begin + Tuning<Exec>::scan_prefetch_tiles * warps * run, items);
      body.source().prefetch(ahead, min(ahead + int64_t{warps} * run, items));
    }
    bool const last =
        Extent::exact ? tile == team.league_size() - 1 : (tile + 1) * warps * run >= items;
    if constexpr (warps == 1 && Body::passes_through) {
      if (pass_through(warp, tile, last, begin, end)) return;
    }
    int64_t const sum = body.stage(warp, begin, end, buffer);
    if (warp.leads()) shared[warp.in_team] = sum;
    team.team_barrier();
    if (warp.in_team == 0) scan_warps(warp, tile, last, shared);
    team.team_barrier();
    body.flush(warp, begin, end, buffer, sum, shared[warp.in_team]);
  }

  // False unless all earlier tiles are counted, which also means that they have been read.
  KOKKOS_FUNCTION bool pass_through(Warp<Exec> const& warp, int64_t tile, bool last, int64_t begin,
                                    int64_t end) const {
    uint64_t const status =
        tile == 0 ? TileStatus::inclusive(0) : load_relaxed(statuses + tile - 1);
    if (!TileStatus::is_inclusive(status)) return false;
    order_if_in_place();
    int64_t const through = body.pass_through(warp, begin, end, TileStatus::sum(status));
    if (statuses) publish(warp, tile, TileStatus::inclusive(through));
    if (last) extent.finish(through);
    return true;
  }

  // Replaces each warp's sum with the sum of all items before its run.
  KOKKOS_FUNCTION void scan_warps(Warp<Exec> const& warp, int64_t tile, bool last,
                                  int64_t* shared) const {
    constexpr int each = ceil_div(warps, Warp<Exec>::lanes);  // sums of a lane
    int const first = warp.lane * each;
    int64_t own = 0;
    for (int w = first; w < first + each; ++w) own += w < warps ? shared[w] : 0;
    int64_t const through = warp.inclusive_sum(own);
    int64_t const of_tile = warp.from_lane(warp.lanes - 1, through);
    int64_t before = 0;
    if (statuses) {
      publish(warp, tile, TileStatus::aggregate(of_tile));
      before = look_back(warp, statuses, tile);
      order_if_in_place();
      if (extent.in_place) warp.sync();
      publish(warp, tile, TileStatus::inclusive(before + of_tile));
    }
    int64_t running = before + through - own;
    for (int w = first; w < first + each && w < warps; ++w) {
      int64_t const sum = shared[w];
      shared[w] = running;
      running += sum;
    }
    if (last && warp.leads()) extent.finish(before + of_tile);
  }

  KOKKOS_FUNCTION void publish(Warp<Exec> const& warp, int64_t tile, uint64_t status) const {
    if (!warp.leads()) return;
    order_if_in_place();
    store_relaxed(statuses + tile, status);
  }

  // A status holds its sum, and so needs no ordering for that. In place it also says that the tiles
  // it covers have been read, so it is released and acquired.
  KOKKOS_FUNCTION void order_if_in_place() const {
    if (extent.in_place) order_memory();
  }
};

template <class Exec, class Extent, class Body>
void lookback_scan(Exec const& exec, std::string const& label, Extent const& extent,
                   Body const& body) {
  int64_t const items = extent.most;
  using Staged = typename Body::Staged;
  constexpr int warps = Tuning<Exec>::team_warps;
  constexpr int64_t batch = warp_lanes<Exec> * read_batch<Staged>;
  // An input that fits one tile needs no statuses. Any other is spread over the whole machine.
  int64_t const longest = Tuning<Exec>::scan_stage_bytes / bytes_of<Staged>;
  int64_t const takers = items <= longest * warps ? warps : resident_teams(exec, 1);
  int64_t const usual = min(longest, round_up(ceil_div(items, takers), batch));
  int64_t const run = tile_items(usual - usual % warp_lanes<Exec>, warp_lanes<Exec>);
  auto const teams = teams_of_warps(exec, max(ceil_div(items, run), 1));

  Temporary<uint64_t*, typename Exec::memory_space> statuses;
  if (teams.league_size() > 1) statuses = {exec, label, zeroed, teams.league_size() + 1};
  ScratchPlan plan;
  auto const buffers = plan.per_team<Staged*>(run * warps);
  auto const sums = plan.per_team<int64_t*>(warps + 1);
  Bellows::parallel_for(label, teams, plan,
                        LookbackScanKernel<Exec, Extent, Body>{body, extent, static_cast<int>(run),
                                                               statuses.data(), buffers, sums});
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
      for (int b = 0; b < batch; ++b) values[b].value = get(begin + k + warp.lane + b * lanes);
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

}  // namespace Bellows::Impl

#endif
