// Prefix sums and stable compaction, as bodies of the chain.
#ifndef BELLOWS_IMPL_SCAN_HPP
#define BELLOWS_IMPL_SCAN_HPP

#include <impl/Bellows_Chain.hpp>

namespace Bellows::Impl {

// Element i of an array, or of a rank-1 View with any stride.
template <class T>
struct Strided {
  T* data;
  int64_t stride = 1;

  KOKKOS_FUNCTION T& operator()(int64_t i) const { return data[i * stride]; }

  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    if (stride == 1) prefetch_bytes(data + begin, data + end);
  }
};

template <class T, class View>
Strided<T> strided(View const& view) {
  return {data_of(view), static_cast<int64_t>(view.stride(0))};
}

template <class View>
Strided<typename View::value_type> strided(View const& view) {
  return strided<typename View::value_type, View>(view);
}

template <class T>
struct StoreAt {
  Strided<T> out;

  KOKKOS_FUNCTION void operator()(int64_t i, T const& value) const { out(i) = value; }
};

// Writes offsets(i) = first + counts(0) + ... + counts(i - 1), up to and with i = size.
// The two may be the same memory.
template <class Count, class Offset>
struct RunningSums {
  using Staged = std::remove_const_t<Count>;
  static constexpr bool passes_through = false;
  static constexpr uint64_t count_bound = uint64_t{1} << 48;

  Strided<Count> counts;
  Strided<Offset> offsets;
  int64_t size;
  int64_t first = 0;
  // A larger sum aborts. A caller that waits for the total leaves this, and throws instead.
  int64_t limit = absurd_size;

  KOKKOS_FUNCTION Strided<Count> const& source() const { return counts; }

  template <class Exec>
  KOKKOS_FUNCTION int64_t stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                                Staged* buffer) const {
    uint64_t sum = 0;
    uint64_t bits = 0;
    read_run(warp, begin, end, counts, [&](int k, Staged count, bool valid) {
      if (!valid) return;
      buffer[k] = count;
      sum += static_cast<uint64_t>(count);
      bits |= static_cast<uint64_t>(count);
    });
    // Below this bound, the sum of a tile cannot wrap.
    if (bits >= count_bound) {
      abort_with("Bellows: a count is negative, or too large to be a size",
                 static_cast<int64_t>(bits), count_bound - 1);
    }
    return static_cast<int64_t>(warp.sum(sum));
  }

  template <class Exec>
  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t begin, int64_t end,
                             Staged const* buffer, int64_t sum, int64_t before) const {
    uint64_t const through = static_cast<uint64_t>(first + before) + static_cast<uint64_t>(sum);
    if (through > static_cast<uint64_t>(limit) && warp.leads()) {
      abort_with("Bellows: the sum of the counts does not fit the offsets' type",
                 static_cast<int64_t>(through), limit);
    }
    using Sum = Word<Offset>;  // A narrow sum takes half the shuffles.
    auto running = static_cast<Sum>(first + before);
    int const length = static_cast<int>(end - begin);
    if constexpr (Warp<Exec>::lanes == 1) {
      BELLOWS_IMPL_UNROLL
      for (int k = 0; k < length; ++k) {
        offsets(begin + k) = static_cast<Offset>(running);
        running += static_cast<Sum>(buffer[k]);
      }
    } else {
      for (int k = warp.lane; k - warp.lane < length; k += warp.lanes) {
        Sum const count = k < length ? static_cast<Sum>(buffer[k]) : 0;
        Sum const after = running + warp.inclusive_sum(count);
        if (k < length) offsets(begin + k) = static_cast<Offset>(after - count);
        running = warp.from_lane(warp.lanes - 1, after);
      }
    }
    if (end == size && warp.leads()) offsets(size) = static_cast<Offset>(through);
  }
};

// Replaces `size` counts with their `size` + 1 offsets.
template <class Exec>
void scan_in_place(Exec const& exec, std::string const& label, int64_t* counts, int64_t size,
                   int64_t* total = nullptr) {
  run_chain(exec, label, size, RunningSums<int64_t, int64_t>{{counts}, {counts}, size}, total);
}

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
      uint32_t const ballot = warp.ballot(wanted);
      if (wanted || (Warp<Exec>::lanes == 1 && bytes_of<T> <= blind_store_bytes))
        buffer[kept + warp.count_before(ballot)] = value;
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

}  // namespace Bellows::Impl

#endif
