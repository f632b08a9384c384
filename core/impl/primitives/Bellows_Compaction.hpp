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
