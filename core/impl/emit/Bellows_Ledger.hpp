// A container's counters, which live where its kernels run and reach the host in one copy.
#ifndef BELLOWS_IMPL_LEDGER_HPP
#define BELLOWS_IMPL_LEDGER_HPP

#include <impl/backend/Bellows_Atomic.hpp>
#include <impl/base/Bellows_Launch.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

namespace Bellows::Impl {

// The first item that broke its contract.
struct Breach {
  int64_t happened;
  int64_t item;
  int64_t given;
  int64_t expected;

  KOKKOS_FUNCTION void report(int64_t culprit, int64_t was, int64_t should_be) {
    if (compare_exchange(&happened, int64_t{0}, int64_t{1}) != 0) return;
    item = culprit;
    given = was;
    expected = should_be;
  }
};

// What one launch of parallel_emit reports. Counters that are hot together are kept apart.
struct Progress {
  int64_t stop;  // not zero once no more loans are given
  int64_t initial_size;
  int64_t postponed;   // items that a warp or team had taken, and left for the next launch
  int64_t overflowed;  // values that wait outside the container
  int64_t refused;     // items that must run again
  int64_t refusals;    // their records
  int64_t missing;     // the values that they still owe
  int64_t wanted;      // the largest bound that the overflow could not cover
  Breach breach;
  alignas(64) int64_t borrowed;
  alignas(64) int64_t repaid;
};

// All zeros but for the generation is the ledger of an empty container.
struct Ledger {
  // Refs read these two, so they keep out of the cache line of the size.
  int64_t generation;  // of the storage; no kernel changes it while it is in use
  int64_t indexed;     // one more than a map's size at its last extract, or 0
  Progress progress;
  alignas(64) int64_t size;  // A vector's overshoots the capacity by what did not fit.
  int64_t dropped;
};

// The words of a ledger that follow its generation.
inline constexpr int count_words = sizeof(Ledger) / sizeof(int64_t) - 1;
KOKKOS_INLINE_FUNCTION int64_t* counts_of(Ledger* ledger) {
  static_assert(offsetof(Ledger, generation) == 0);
  return reinterpret_cast<int64_t*>(ledger) + 1;
}

template <class Change>
struct LedgerUpdate {
  Ledger* ledger;
  Change change;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const { change(*ledger); }
};

template <class Exec, class Change>
void update_ledger(Exec const& exec, Ledger* ledger, Change const& change) {
  for_each_index(exec, "Bellows::update counters", 1, LedgerUpdate<Change>{ledger, change});
}

// Makes the ledger that of a storage with this generation and size.
struct Restart {
  int64_t generation;
  int64_t size;
  Ledger* spare;

  KOKKOS_FUNCTION void operator()(Ledger& ledger) const {
    ledger.generation = spare->generation = generation;
    ledger.size = size;
    ledger.indexed = 0;
  }
};

// What a ref needs of the ledger.
template <class Space>
struct LedgerRef {
  Kokkos::View<Ledger, Space> view;
  int64_t generation = 0;

  KOKKOS_FUNCTION Ledger* operator->() const { return view.data(); }

  KOKKOS_FUNCTION void check_current() const {
    if (view.data() == nullptr) Kokkos::abort("Bellows: this ref is default-constructed");
    if (view().generation != generation) {
      abort_with("Bellows: this ref is from before its container grew or shrank; call ref() again",
                 generation, view().generation);
    }
  }
};

// What the states of all containers have in common.
template <class Space>
struct ContainerState {
  template <class Exec>
  ContainerState(Exec const& exec, std::string name) : label(std::move(name)) {
    auto const both = allocate<Kokkos::View<Ledger*, Space>>(exec, label + "::counters", 2);
    clear_words<Space>(exec, &both.data()->generation, 2 * bytes_of<Ledger> / bytes_of<int64_t>);
    ledger.view = Kokkos::subview(both, 0);
    spare = Kokkos::subview(both, 1);
  }

  template <class Exec>
  int64_t read_counter(Exec const& exec, int64_t Ledger::*counter) const {
    return read(exec, &(ledger.view.data()->*counter), Space{});
  }

  template <class Exec>
  void reset_counts(Exec const& exec) {
    static_assert(check_access<Exec, Space>());
    if (spare_is_empty && !lent) {
      std::swap(ledger.view, spare);
      spare_is_empty = false;
    } else {
      clear_words<Space>(exec, counts_of(ledger.view.data()), count_words);
    }
    just_cleared = true;
    seen_size = {};
  }

  // Records that new storage holds `size` elements, which outdates all refs.
  template <class Exec>
  void start_generation(Exec const& exec, int64_t size) {
    update_ledger(exec, ledger.view.data(), Restart{++ledger.generation, size, spare.data()});
    just_cleared = false;
    seen_size = {};
    lent = false;
  }

  LedgerRef<Space> const& lend() const {
    lent = true;
    return ledger;
  }

  std::string label;
  LedgerRef<Space> ledger;
  // Emitting over a range empties this in passing, so that the next `clear` only has to swap.
  Kokkos::View<Ledger, Space> spare;
  bool spare_is_empty = true;

  // Until the ledger is lent to a ref, only the library's calls change it. Meanwhile the host may
  // swap it for the spare, and rely on what it last knew of it.
  mutable std::atomic<bool> lent{false};
  bool just_cleared = true;
  std::optional<int64_t> seen_size;
};

}  // namespace Bellows::Impl

#endif
