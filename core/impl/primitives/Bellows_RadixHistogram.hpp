// The first kernel of a radix sort, which counts the values of all digits in one reading.
#ifndef BELLOWS_IMPL_RADIX_HISTOGRAM_HPP
#define BELLOWS_IMPL_RADIX_HISTOGRAM_HPP

#include <Bellows_Parallel.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Violation.hpp>
#include <impl/primitives/Bellows_RadixKey.hpp>

namespace Bellows::Impl {

struct RadixSummary {
  int64_t size;         // how many items the source keeps
  int64_t varying;      // a bit for each digit in which they differ
  Violation violation;  // A source may report one, and then no item is moved.
};

// All of it starts as zeros.
struct RadixHistogram {
  RadixDigits digits;
  RadixSummary* summary;
  int64_t* counts;       // by digit, then by value
  int64_t* values_seen;  // by digit

  KOKKOS_FUNCTION void add_to_bin(int bin, int64_t count) const {
    int const digit = bin >> digits.width;
    if (fetch_add(counts + bin, count) == 0 && fetch_add(values_seen + digit, 1) == 1) {
      set_bits(&summary->varying, static_cast<int64_t>(uint64_t{1} << digit));
    }
  }
};

// Each team counts a run of fewer than 2^32 inputs on chip. It reads each of them exactly once.
template <class Exec, class Source>
struct RadixHistogramKernel {
  static constexpr int threads = Tuning<Exec>::team_size;
  static constexpr int batch = Tuning<Exec>::loop_items;

  Source source;
  int64_t inputs;
  int64_t run;
  RadixHistogram histogram;
  TeamSlot<uint32_t*> bin_slot;

  KOKKOS_FUNCTION void operator()(Member<Exec> const& team, Scratch<Exec>& scratch) const {
    uint32_t* const bins = scratch[bin_slot].data();
    int const num_bins = histogram.digits.count * histogram.digits.radix();
    for (int bin = team.team_rank(); bin < num_bins; bin += threads) bins[bin] = 0;
    team.team_barrier();

    int64_t const begin = team.league_rank() * run;
    uint32_t const own = count(begin + team.team_rank(), min(begin + run, inputs), bins);
    Warp<Exec> const warp(team);
    int64_t const kept = warp.sum(own);
    if (warp.leads() && kept != 0) add<Scope::device>(&histogram.summary->size, kept);
    team.team_barrier();

    for (int bin = team.team_rank(); bin < num_bins; bin += threads) {
      if (bins[bin] != 0) histogram.add_to_bin(bin, bins[bin]);
    }
  }

  // Counts a thread's inputs, from `at` on, and returns how many the source keeps.
  KOKKOS_FUNCTION uint32_t count(int64_t at, int64_t end, uint32_t* bins) const {
    using Item = std::decay_t<decltype(source(at))>;
    RadixDigits const digits = histogram.digits;
    uint32_t kept = 0;
    auto const tally = [&](int64_t i, Item const& item) {
      if (!source.keeps(i, item)) return;
      ++kept;
      BELLOWS_IMPL_NO_UNROLL
      for (int d = 0; d < digits.count; ++d) {
        add<Scope::team>(bins + d * digits.radix() + digits[d](item.key), 1U);
      }
    };
    if constexpr (batch > 1) {
      BELLOWS_IMPL_NO_UNROLL
      for (; at + (batch - 1) * threads < end; at += batch * threads) {
        Uninitialized<Item> items[batch];
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < batch; ++b) assign(items[b].value, source(at + b * threads));
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < batch; ++b) tally(at + b * threads, items[b].value);
      }
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; at < end; at += threads) tally(at, source(at));
    return kept;
  }
};

template <class Exec, class Source>
void count_digits(Exec const& exec, std::string const& label, int64_t inputs, Source const& source,
                  RadixHistogram const& histogram) {
  if (inputs == 0) return;
  using Kernel = RadixHistogramKernel<Exec, Source>;
  int64_t const resident = resident_teams(exec, Kernel::threads);
  int64_t const teams =
      overrides().teams.value_or(clamp(inputs / Tuning<Exec>::radix_count_items,
                                       ceil_div(resident, Tuning<Exec>::radix_idle), resident));
  int64_t const run =
      round_up(min(ceil_div(inputs, teams), largest<int>), Kernel::threads * Kernel::batch);
  ScratchPlan plan;
  auto const bins = plan.per_team<uint32_t*>(histogram.digits.count * histogram.digits.radix());
  Bellows::parallel_for(label,
                        Teams<Exec>(exec, static_cast<int>(ceil_div(inputs, run)), Kernel::threads),
                        plan, Kernel{source, inputs, run, histogram, bins});
}

}  // namespace Bellows::Impl

#endif
