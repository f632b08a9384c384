// Stable compaction in a single pass, as a body of the look-back scan.
#ifndef BELLOWS_IMPL_COMPACTION_HPP
#define BELLOWS_IMPL_COMPACTION_HPP

#include <impl/primitives/Bellows_LookbackScan.hpp>

namespace Bellows::Impl {

// Calls store(position, value) for each value = load(i) that `keep` accepts, in order.
template <class T, class Load, class Keep, class Store>
struct Compaction {
  using Staged = T;
  static constexpr bool passes_through = bytes_of<T> > blind_store_bytes;

  Load load;
  Keep keep;
  Store store;
  int64_t room;  // Values from this position on are only counted.

  KOKKOS_FUNCTION Load const& source() const { return load; }

  template <class Exec>
  KOKKOS_FUNCTION int64_t stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                T* buffer) const {
    int kept = 0;
    read_run(warp, begin, end, load, [&](int /*k*/, T const& value, bool valid) {
      bool const wanted = valid && static_cast<bool>(keep(value));
      auto const ballot = warp.ballot(wanted);
      if (wanted || (Warp<Exec>::lanes == 1 && bytes_of<T> <= blind_store_bytes))
        assign(buffer[kept + warp.count_before(ballot)], value);
      kept += warp.count(ballot);
    });
    return kept;
  }

  template <class Exec>
  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t /*begin*/, int64_t /*end*/,
                             T const* buffer, int64_t kept, int64_t before) const {
    int const length = static_cast<int>(clamp(room - before, 0, kept));
    Store const put = store;
    warp.for_each_output(before, length, [&](int k) { put(before + k, buffer[k]); });
  }

  template <class Exec>
  KOKKOS_FUNCTION int64_t pass_through(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                       int64_t position) const {
    Store const put = store;
    int64_t const limit = room;
    read_run(warp, begin, end, load, [&](int /*k*/, T const& value, bool /*valid*/) {
      if (!static_cast<bool>(keep(value))) return;
      if (position < limit) put(position, value);
      ++position;
    });
    return position;
  }
};

// The counts of a compaction in place, on the device. It tests the first min(*size, most) values.
//
// `kept` may be `size`: only a team beyond the last tile can see the new size, which is no larger,
// so it has no items either way.
struct CompactionCounts {
  static constexpr bool exact = false;
  static constexpr bool in_place = true;

  int64_t const* size;
  int64_t most;
  int64_t* kept;
  int64_t* erased;

  KOKKOS_FUNCTION int64_t items() const { return min(load_relaxed(size), most); }
  KOKKOS_FUNCTION void finish(int64_t sum) const {
    *erased = items() - sum;
    store_relaxed(kept, sum);
  }
};

// Moves the values that `keep` accepts to the front, in order, and calls it once for each value.
// Does not wait. If this fails to allocate, nothing has changed.
template <class Exec, class T, class Keep>
void compact_in_place(Exec const& exec, std::string const& label, T* values,
                      CompactionCounts const& counts, Keep const& keep) {
  using Body = Compaction<T, Strided<T const>, Keep, StoreAt<T>>;
  lookback_scan(exec, label, counts, Body{{values}, keep, {{values}}, counts.most});
}

}  // namespace Bellows::Impl

#endif
