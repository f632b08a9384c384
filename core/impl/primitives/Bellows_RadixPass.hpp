// The kernel that orders the items of a radix sort by one digit, stably.
#ifndef BELLOWS_IMPL_RADIX_PASS_HPP
#define BELLOWS_IMPL_RADIX_PASS_HPP

#include <impl/primitives/Bellows_RadixHistogram.hpp>
#include <impl/primitives/Bellows_RadixLookback.hpp>

namespace Bellows::Impl {

// Items in an array, as a source or a sink.
template <class Item>
struct RadixBuffer {
  Item* items;

  KOKKOS_FUNCTION Item const& operator()(int64_t i) const { return items[i]; }
  KOKKOS_FUNCTION static bool keeps(int64_t /*i*/, Item const& /*item*/) { return true; }
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    prefetch_bytes(items + begin, items + end);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Item const& item) const { assign(items[i], item); }
};

// In place of a sink: the last pass that runs leaves the items in the even buffer.
struct NoSink {};

// The most items that a thread takes from a tile.
template <class Exec, class Item>
inline constexpr int radix_thread_items = clamp(Tuning<Exec>::radix_thread_bytes / bytes_of<Item>,
                                                1, Tuning<Exec>::radix_most_items);

// The same on this card, for a digit of `radix` values. Beside the stage, a team has RadixSlots.
template <class Exec, class Item>
int64_t radix_items_on([[maybe_unused]] Card const& card, [[maybe_unused]] int64_t radix) {
  constexpr int64_t most = radix_thread_items<Exec, Item>;
  if constexpr (is_gpu<Exec>) {
    using T = Tuning<Exec>;
    int64_t const slots =
        T::team_warps * ((1 << T::radix_bits) + 2) * bytes_of<uint32_t> + radix * bytes_of<int64_t>;
    int64_t const stage = card.slot_bytes(T::least_teams, T::team_size) - slots;
    return clamp(stage / (T::team_size * bytes_of<Item>), 1, most);
  } else {
    return most;
  }
}

struct RadixSlots {
  TeamSlot<uint32_t*> counters;  // by warp, then by value
  TeamSlot<uint32_t*> sums;      // the tile's number, and one for each warp
  TeamSlot<int64_t*> positions;  // by value
};

// A team takes a tile, of which each warp has a contiguous run. It counts the digit's values,
// orders the items on its stage, and copies those of each value to their position. The counts are
// published before the ordering and needed after it, so a team seldom waits for another.
//
// The first pass reads the source, and the last writes to the sink if there is one. Any other is
// skipped if all items agree in its digit. These choices are made at run time, so that a sort
// compiles one kernel for all its passes.
template <class Exec, class Item, class Source, class Sink>
struct RadixPassKernel {
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr int warps = Tuning<Exec>::team_warps;
  static constexpr int threads = Tuning<Exec>::team_size;
  static constexpr int most_values = 1 << Tuning<Exec>::radix_bits;
  static constexpr bool has_sink = !std::is_same_v<Sink, NoSink>;
  static constexpr int held = radix_thread_items<Exec, Item>;

  Source source;
  Sink sink;
  Item* even;  // written by the passes that an even number of others follow
  Item* odd;
  int64_t inputs;
  RadixSummary const* summary;
  RadixDigits digits;
  int pass;
  int run;
  uint32_t* tickets;
  RadixLookback lookback;
  RadixSlots slots;
  TeamSlot<Item*> stage_slot;

  // What a team knows once it has its ticket, and its scratch.
  struct Tile {
    int number;
    int earlier_passes;
    int64_t size;  // of the pass's input
    bool to_even;
    uint32_t* counters;
    uint32_t* sums;
    int64_t* positions;
    Item* stage;
  };

  KOKKOS_FUNCTION bool is_first() const { return pass == 0; }
  KOKKOS_FUNCTION RadixBuffer<Item> buffer(bool is_even) const { return {is_even ? even : odd}; }

  // Calls write(to) with the sink or the buffer that this pass fills.
  template <class Write>
  KOKKOS_FORCEINLINE_FUNCTION void with_output(Tile const& tile, Write const& write) const {
    if constexpr (has_sink) {
      if (pass == digits.count - 1) return write(sink);
    }
    write(buffer(tile.to_even));
  }

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    Tile tile{};
    tile.counters = scratch[slots.counters].data();
    tile.sums = scratch[slots.sums].data();
    tile.positions = scratch[slots.positions].data();
    tile.stage = scratch[stage_slot].data();
    if (team.team_rank() == 0) tile.sums[warps] = fetch_add(tickets, 1);
    uint64_t const running =
        static_cast<uint64_t>(summary->varying) | 1 | uint64_t{has_sink} << (digits.count - 1);
    if ((running >> pass & 1) == 0 || summary->violation.happened != 0) return;
    tile.earlier_passes = popcount(running) - popcount(running >> pass);
    tile.to_even = popcount(running >> pass) % 2 == 1;
    tile.size = is_first() ? inputs : summary->size;
    for (int k = 0; k < warps * most_values; k += threads) tile.counters[k + team.team_rank()] = 0;
    team.team_barrier();

    tile.number = static_cast<int>(tile.sums[warps]) - 1;
    if (tile.number < 0) {
      if (team.team_rank() < lanes) lookback.start_first_portion(Warp<Exec>(team));
      return;
    }
    if (int64_t{tile.number} * (warps * run) >= tile.size) return;
    if constexpr (is_gpu<Exec>) {
      sort_together(team, tile);
    } else if (is_first()) {
      sort_alone(tile, source);
    } else {
      sort_alone(tile, buffer(!tile.to_even));
    }
  }

  // ---- A CPU thread reads its tile twice, the second time from its cache. It needs no stage if
  // the cache can gather its stores.

  template <class From>
  KOKKOS_FUNCTION void sort_alone(Tile const& tile, From const from) const {
    uint32_t* const counts = tile.counters;
    int64_t* const positions = tile.positions;
    Item* const stage = tile.stage;
    int const radix = digits.radix();
    RadixDigit const digit = digits[pass];
    int64_t const begin = int64_t{tile.number} * run;
    int64_t const end = min(begin + run, tile.size);
    auto const for_each_item = [=](auto const visit) {
      for (int64_t i = begin; i < end; ++i) {
        auto const& item = from(i);
        if (from.keeps(i, item)) visit(item, digit(item.key));
      }
    };

    bool const only_tile = tile.size <= run;
    if (only_tile) {
      for (int v = 0; v < radix; ++v) counts[v] = static_cast<uint32_t>(lookback.totals[v]);
    } else {
      for_each_item([=](Item const& /*item*/, uint32_t v) { ++counts[v]; });
    }
    TileLookback<Exec> const link(lookback, tile.earlier_passes, tile.number);
    for (int v = 0; v < radix; ++v) link.publish(v, counts[v]);

    with_output(tile, [&](auto const to) {
      if (only_tile || radix <= radix_direct_values) {
        for (int v = 0; v < radix; ++v) positions[v] = link.position(v, counts[v]);
        for_each_item([=](Item const& item, uint32_t v) { to(positions[v]++, item); });
        return;
      }
      positions[0] = 0;  // These are places on the stage.
      for (int v = 1; v < radix; ++v) positions[v] = positions[v - 1] + counts[v - 1];
      for_each_item([=](Item const& item, uint32_t v) { assign(stage[positions[v]++], item); });
      for (int v = 0; v < radix; ++v) {
        int64_t const count = counts[v];
        int64_t const position = link.position(v, counts[v]);
        Item const* const staged = stage + (positions[v] - count);
        for (int64_t k = 0; k < count; ++k) to(position + k, staged[k]);
      }
    });
  }

  // ---- A GPU's threads hold their items in registers, and each answers for one value.

  // A lane's items: those that are k * lanes + lane in its warp's run.
  using Held = Uninitialized<Item>[held];

  // Which of them count.
  struct Kept {
    uint32_t bits;
    int length;  // of the run

    KOKKOS_FUNCTION bool has(int k) const { return (bits >> k & 1) != 0; }
  };
  static constexpr uint32_t all_held = all_lanes<held>;

  // The part of the stage that the items with one value take.
  struct Share {
    uint32_t first;
    uint32_t count;
    uint32_t of_all;  // values together
  };

  KOKKOS_FUNCTION void sort_together(Member<Exec> const& team, Tile const& tile) const {
    static_assert(held <= 32 && most_values <= threads);
    Warp<Exec> const warp(team);
    uint32_t* const counters = tile.counters + warp.in_team * most_values;
    int const value = team.team_rank();

    int64_t const begin = (int64_t{tile.number} * warps + warp.in_team) * run;
    Held own;
    Kept const kept = is_first() ? load(warp, source, begin, tile.size, own)
                                 : load(warp, buffer(!tile.to_even), begin, tile.size, own);
    // Most warps keep all. Given that as a constant, the compiler drops a third of their work.
    bool const whole = !warp.any(kept.bits != all_held);
    constexpr Kept all{all_held, held * lanes};
    whole ? count(own, all, counters) : count(own, kept, counters);
    team.team_barrier();

    TileLookback<Exec> const link(lookback, tile.earlier_passes, tile.number);
    Share const share = scan_counters(team, tile, link);
    team.team_barrier();

    whole ? rank(warp, own, all, counters, tile.stage)
          : rank(warp, own, kept, counters, tile.stage);
    if (value < digits.radix()) {  // as the distance from an item's place on the stage
      tile.positions[value] = link.position(value, share.count) - share.first;
    }
    team.team_barrier();

    with_output(tile, [&](auto const& to) {
      for (uint32_t place = team.team_rank(); place < share.of_all; place += threads) {
        Item const item = tile.stage[place];
        to(tile.positions[digits[pass](item.key)] + place, item);
      }
    });
  }

  template <class From>
  KOKKOS_FORCEINLINE_FUNCTION Kept load(Warp<Exec> const& warp, From const& from, int64_t begin,
                                        int64_t size, Held& own) const {
    if (warp.in_team == 0 && warp.leads()) {
      int64_t const ahead = min(begin + Tuning<Exec>::radix_prefetch_tiles * warps * run, size);
      from.prefetch(ahead, min(ahead + int64_t{warps} * run, size));
    }
    Kept kept{0, static_cast<int>(clamp(size - begin, 0, run))};
    // Every item is set: one that might not be would hold its registers all the time.
    auto const load_all = [&](auto const is_inside) {
      auto const at = [&](int k) { return is_inside(k) ? begin + warp.lane + k * lanes : 0; };
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < held; ++k) assign(own[k].value, from(at(k)));
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < held; ++k) {
        kept.bits |= uint32_t{from.keeps(at(k), own[k].value) && is_inside(k)} << k;
      }
    };
    if (kept.length == held * lanes) {
      load_all([](int /*k*/) { return true; });
    } else {
      load_all([&](int k) { return k * lanes + warp.lane < kept.length; });
    }
    return kept;
  }

  KOKKOS_FORCEINLINE_FUNCTION void count(Held const& own, Kept kept, uint32_t* counters) const {
    RadixDigit const digit = digits[pass];
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < held; ++k) {
      if (kept.has(k)) add<Scope::team>(counters + digit(own[k].value.key), 1U);
    }
  }

  // Publishes the tile's counts, and turns each warp's into the places of its items on the stage.
  KOKKOS_FORCEINLINE_FUNCTION Share scan_counters(Member<Exec> const& team, Tile const& tile,
                                                  TileLookback<Exec> const& link) const {
    Warp<Exec> const warp(team);
    int const value = team.team_rank();
    bool const in_use = value < digits.radix();
    uint32_t* const counters = tile.counters;
    uint32_t* const sums = tile.sums;
    Share share{};
    if (in_use) {
      for (int w = 0; w < warps; ++w) share.count += counters[w * most_values + value];
      link.publish(value, share.count);
    }
    uint32_t const through = warp.inclusive_sum(share.count);
    if (warp.lane == lanes - 1) sums[warp.in_team] = through;
    team.team_barrier();

    share.first = through - share.count;
    for (int w = 0; w * lanes < most_values; ++w) {
      share.first += w < warp.in_team ? sums[w] : 0;
      share.of_all += sums[w];
    }
    if (in_use) {
      uint32_t place = share.first;
      for (int w = 0; w < warps; ++w) {
        uint32_t const count = counters[w * most_values + value];
        counters[w * most_values + value] = place;
        place += count;
      }
    }
    return share;
  }

  // Lanes with the same value take consecutive places, in their order. The last moves the counter.
  KOKKOS_FORCEINLINE_FUNCTION void rank(Warp<Exec> const& warp, Held const& own, Kept kept,
                                        uint32_t* places, Item* stage) const {
    constexpr int half = Tuning<Exec>::radix_bits / 2;  // A narrow digit takes fewer ballots.
    RadixDigit const digit = digits[pass];
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < held; ++k) {
      if (Target::unrolls_despite_break && k * lanes >= kept.length) break;
      if (k * lanes >= kept.length) continue;
      uint32_t const value = digit(own[k].value.key);
      auto same = warp.template match<half>(warp.ballot(kept.has(k)), value);
      if (digits.width > half) same = warp.template match<half>(same, value >> half);
      uint32_t const place = places[value] + warp.count_before(same);
      warp.sync();
      if (same >> warp.lane == 1) places[value] = place + 1;
      if (kept.has(k)) assign(stage[place], own[k].value);
      warp.sync();
    }
  }
};

}  // namespace Bellows::Impl

#endif
