// Erasing from an array by filling the holes from its tail. A look-back scan lists the positions of
// the erased values, and a loop over the tail finds each value's hole in that list.
#ifndef BELLOWS_IMPL_ERASE_UNORDERED_HPP
#define BELLOWS_IMPL_ERASE_UNORDERED_HPP

#include <impl/base/Bellows_AnyOrder.hpp>
#include <impl/primitives/Bellows_Compaction.hpp>

namespace Bellows::Impl {

// Unlike a Compaction, it stages no values, so a tile has as many items however wide they are.
template <class T, class Keep>
struct ListErased {
  using Staged = int;
  static constexpr bool passes_through = false;

  Strided<T const> values;
  Keep keep;
  int64_t* positions;

  KOKKOS_FUNCTION ListErased const& source() const { return *this; }

  // The tiles of wider values that are fetched ahead would not fit in the cache.
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    if (sizeof(T) <= 2 * sizeof(Staged)) values.prefetch(begin, end);
  }

  template <class Exec>
  KOKKOS_FUNCTION int64_t stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                int* buffer) const {
    int count = 0;
    read_run(warp, begin, end, values, [&](int k, T const& value, bool valid) {
      bool const erased = valid && !static_cast<bool>(keep(value));
      auto const ballot = warp.ballot(erased);
      if (erased || warp.lanes == 1) buffer[count + warp.count_before(ballot)] = k;
      count += warp.count(ballot);
    });
    return count;
  }

  template <class Exec>
  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t begin, int64_t /*end*/,
                             int const* buffer, int64_t count, int64_t before) const {
    int64_t* const to = positions + before;
    warp.for_each_output(before, static_cast<int>(count),
                         [&](int k) { to[k] = begin + buffer[k]; });
  }
};

// For a scan whose sum is the number of erased values.
struct ErasedCounts : CompactionCounts {
  static constexpr bool in_place = false;

  KOKKOS_FUNCTION void finish(int64_t sum) const { CompactionCounts::finish(items() - sum); }
};

// The tail is the values beyond the new size, and item k is the k-th last of them.
template <class T>
struct MoveTailToHoles {
  T* values;
  int64_t const* positions;  // of the erased values, ascending
  CompactionCounts counts;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    int64_t const erased = *counts.erased;
    if (k >= erased) return;
    int64_t const from = *counts.kept + erased - 1 - k;
    // Searches for the first erased position that is not below `from`. Only k + 1 can be so high.
    int64_t first = erased - 1 - k;
    for (int64_t last = erased; first < last;) {
      int64_t const middle = (first + last) / 2;
      if (positions[middle] < from) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    if (first < erased && positions[first] == from) return;
    values[positions[k - (erased - first)]] = values[from];
  }
};

// Like compact_in_place, but only values from beyond the new size move.
template <class Exec, class T, class Keep>
void compact_in_place(Exec const& exec, std::string const& label, T* values,
                      CompactionCounts const& counts, Keep const& keep, AnyOrder /*tag*/) {
  Temporary<int64_t*, typename Exec::memory_space> const positions(exec, label, counts.most);
  lookback_scan(exec, label, ErasedCounts{counts},
                ListErased<T, Keep>{{values}, keep, positions.data()});
  for_each_index(exec, label, counts.most, MoveTailToHoles<T>{values, positions.data(), counts});
}

}  // namespace Bellows::Impl

#endif
