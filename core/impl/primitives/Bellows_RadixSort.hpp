// A stable sort by the low bits of a key, least significant digit first, after Onesweep (Adinets
// and Merrill, 2022): one kernel counts all digits, and then one for each digit moves the items.
#ifndef BELLOWS_IMPL_RADIX_SORT_HPP
#define BELLOWS_IMPL_RADIX_SORT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/primitives/Bellows_RadixPass.hpp>

#include <string>

namespace Bellows::Impl {

// One sort, in two steps: `count`, and then `move`. Between them the caller may read the summary,
// and make room for the result. Nothing here waits.
//
// An Item has a member `key`. The items come from a source, which has
//   Item operator()(i): input i. Several are under way at once, so it should only read;
//   bool keeps(i, item): false to leave the item out;
//   void prefetch(begin, end): may start to fetch inputs. Only `move` needs it.
// The two steps may have different sources, if those keep the same keys.
template <class Exec, class Item>
class RadixSort {
 public:
  RadixSort(Exec const& exec, std::string const& label, int64_t inputs, int key_bits)
      : exec_(exec),
        label_(label),
        inputs_(inputs),
        digits_(key_bits, Tuning<Exec>::radix_bits),
        run_(warp_run(exec, inputs, digits_.radix())),
        portion_bits_(
            bit_width(overrides().teams.value_or(RadixLookback::portion_items / (warps * run_))) -
            1),
        words_(exec, label + "::digits", zeroed, layout().end) {}

  // Reads each input exactly once, in a kernel with this label.
  template <class Source>
  void count(std::string const& label, Source const& source) const {
    Layout const at = layout();
    count_digits(exec_, label, inputs_, source,
                 RadixHistogram{digits_, summary(), word(at.counts), word(at.values_seen)});
  }

  // On the device, once counted.
  RadixSummary* summary() const { return reinterpret_cast<RadixSummary*>(words_.data()); }

  // How many items have each key, if a key is a single digit. Otherwise null.
  int64_t const* key_counts() const { return digits_.count == 1 ? word(layout().counts) : nullptr; }

  // Calls sink(position, item) for each kept item. The sink has seen nothing if this fails to
  // allocate. It may overwrite what the source read, unless a key is a single digit.
  template <class Source, class Sink>
  void move(Source const& source, Sink const& sink) const {
    Temporary<Item*, Space> even;
    if (digits_.count > 2) even = {exec_, label_ + "::sort", inputs_};
    run_passes(source, sink, even.data(), inputs_);
  }

  // The same into an array, if the source keeps `most` items or fewer and does not read it.
  template <class Source>
  void move(Source const& source, Item* sorted, int64_t most) const {
    run_passes(source, NoSink{}, sorted, most);
  }

 private:
  using Space = typename Exec::memory_space;
  using Bounds = RegistersFor<Tuning<Exec>::radix_teams * Tuning<Exec>::team_size>;
  using Policy = Kokkos::TeamPolicy<Exec, Bounds, LightWeight>;
  static constexpr int64_t warps = Tuning<Exec>::team_warps;

  // Where the arrays start that follow the summary, in words. One block is cleared in one call.
  struct Layout {
    int64_t values_seen, tickets, counts, starts, statuses, end;
  };

  // A warp's items in a tile. A small input has shorter runs, so that more teams share it.
  static int64_t warp_run(Exec const& exec, int64_t inputs, int64_t radix) {
    int64_t const most = radix_items_on<Exec, Item>(card_of(exec), radix);
    int64_t const even = ceil_div(inputs * Tuning<Exec>::radix_idle, exec.concurrency());
    int64_t const usual = max(even, Tuning<Exec>::radix_least_items);
    return min(tile_items(usual * warp_lanes<Exec>, warp_lanes<Exec>), most * warp_lanes<Exec>);
  }

  template <class Source, class Sink>
  void run_passes(Source const& source, Sink const& sink, Item* even, int64_t most) const {
    if (most == 0) return;
    Temporary<Item*, Space> odd;
    if (digits_.count > 1) odd = {exec_, label_ + "::sort", most};

    using Kernel = RadixPassKernel<Exec, Item, Source, Sink>;
    ScratchPlan plan;
    auto const stage = plan.per_team<Item*>(warps * run_);
    RadixSlots const slots{plan.per_team<uint32_t*>(warps * Kernel::most_values),
                           plan.per_team<uint32_t*>(warps + 1),
                           plan.per_team<int64_t*>(digits_.radix())};
    for (int pass = 0; pass < digits_.count; ++pass) {
      auto const teams = static_cast<int>(1 + tiles(pass == 0 ? inputs_ : most));
      auto* const tickets = reinterpret_cast<uint32_t*>(word(layout().tickets + pass));
      Bellows::parallel_for(
          "Bellows::radix sort", Policy(exec_, teams, Tuning<Exec>::team_size), plan,
          Kernel{source, sink, even, odd.data(), inputs_, summary(), digits_, pass,
                 static_cast<int>(run_), tickets, lookback(pass), slots, stage});
    }
  }

  int64_t tiles(int64_t items) const { return ceil_div(items, warps * run_); }
  int64_t starts_of_a_pass() const {
    return ((tiles(inputs_) >> portion_bits_) + 1) * digits_.radix();
  }
  int64_t* word(int64_t at) const { return words_.data() + at; }

  Layout layout() const {
    Layout at{};
    at.values_seen = bytes_of<RadixSummary> / bytes_of<int64_t>;
    at.tickets = at.values_seen + digits_.count;
    at.counts = round_up(at.tickets + digits_.count, line_words);
    at.starts = at.counts + int64_t{digits_.count} * digits_.radix();
    at.statuses = at.starts + digits_.count * starts_of_a_pass();
    at.end = at.statuses + ceil_div(tiles(inputs_) * digits_.radix(), 2);
    return at;
  }

  RadixLookback lookback(int pass) const {
    Layout const at = layout();
    return {digits_.radix(), portion_bits_, word(at.counts + int64_t{pass} * digits_.radix()),
            word(at.starts + pass * starts_of_a_pass()),
            reinterpret_cast<uint32_t*>(word(at.statuses))};
  }

  static constexpr int64_t line_words = 16;  // A warp reads its statuses from one cache line.

  Exec exec_;
  std::string label_;
  int64_t inputs_;
  RadixDigits digits_;
  int64_t run_;
  int portion_bits_;
  Temporary<int64_t*, Space> words_;
};

// Both steps at once. Sorts the items that the source keeps, `most` or fewer, into an array. Their
// number goes to `size`, on the device, unless that is null.
template <class Exec, class Source, class Item>
void radix_sort(Exec const& exec, std::string const& label, Source const& source, int64_t inputs,
                int key_bits, Item* sorted, int64_t most, int64_t* size = nullptr) {
  RadixSort<Exec, Item> const sort(exec, label, inputs, key_bits);
  sort.count("Bellows::radix sort::count", source);
  sort.move(source, sorted, most);
  if (size) copy(exec, "Bellows::radix sort::size", size, &sort.summary()->size, 1);
}

}  // namespace Bellows::Impl

#endif
