// The policies of the library's own kernels, and the plain loops built on them.
// Those kernels are named functors. Under nvcc, a KOKKOS_LAMBDA in a header crashes the program if
// two of its source files instantiate it.
#ifndef BELLOWS_IMPL_LAUNCH_HPP
#define BELLOWS_IMPL_LAUNCH_HPP

#include <impl/backend/Bellows_Tuning.hpp>
#include <impl/base/Bellows_Policy.hpp>

#include <memory>
#include <string>

namespace Bellows::Impl {

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int64_t>, LightWeight>;
template <class Exec>
using Teams = Kokkos::TeamPolicy<Exec, LightWeight>;
template <class Exec>
using Member = typename Kokkos::TeamPolicy<Exec>::member_type;

// Teams with at least this many warps between them.
template <class Exec>
Teams<Exec> teams_of_warps(Exec const& exec, int64_t warps) {
  return Teams<Exec>(exec, static_cast<int>(ceil_div(warps, Tuning<Exec>::team_warps)),
                     Tuning<Exec>::team_size);
}

// The most teams of this size that run at the same time.
template <class Exec>
int64_t resident_teams(Exec const& exec, int64_t team_size) {
  return max(exec.concurrency() / max(team_size, warp_lanes<Exec>), 1);
}

struct EmptyKernel {
  template <class... Args>
  KOKKOS_FUNCTION void operator()(Args const&... /*args*/) const {}
};

// Until a kernel on a GPU's instance has had scratch of level 1, Kokkos allocates zero bytes for
// each launch of teams, and tells its tools.
template <class Exec>
void prepare_instance([[maybe_unused]] Exec const& exec) {
  if constexpr (is_gpu<Exec>) {
    Kokkos::parallel_for("Bellows::prepare",
                         teams_of_warps(exec, 1).set_scratch_size(1, Kokkos::PerTeam(1)),
                         EmptyKernel{});
  }
}

template <class F>
struct StridedLoop {
  F f;
  int64_t n;
  int64_t stride;

  KOKKOS_FUNCTION void operator()(int64_t first) const {
    for (int64_t i = first; i < n; i += stride) f(i);
  }
};

// Calls f(i) for each i in [0, n).
template <class Exec, class F>
void for_each_index(Exec const& exec, std::string const& label, int64_t n, F const& f) {
  if (n <= 0) return;
  if constexpr (Tuning<Exec>::loop_items == 1) {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, n), f);
  } else {
    int64_t const threads = ceil_div(n, Tuning<Exec>::loop_items);
    int64_t const stride = max(round_up(threads, warp_lanes<Exec>), exec.concurrency());
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, min(n, stride)), StridedLoop<F>{f, n, stride});
  }
}

template <class T>
struct FillWith {
  T* to;
  T value;

  KOKKOS_FUNCTION void operator()(int64_t i) const { assign(to[i], value); }
};

template <class Exec, class T>
void fill(Exec const& exec, std::string const& label, T* to, int64_t n, T const& value) {
  if (is_synchronous<Exec> && n <= caller_fill_bytes / bytes_of<T>) {
    std::uninitialized_fill_n(to, n, value);
  } else {
    for_each_index(exec, label, n, FillWith<T>{to, value});
  }
}

template <class T>
struct CopyFrom {
  T* to;
  T const* from;

  KOKKOS_FUNCTION void operator()(int64_t i) const { assign(to[i], from[i]); }
};

// The first indices each copy a unit of the widest store, and the others the remaining bytes.
struct CopyWide {
  using Unit = Bytes<16>;
  char* to;
  char const* from;
  int64_t units;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (i < units) {
      reinterpret_cast<Unit*>(to)[i] = reinterpret_cast<Unit const*>(from)[i];
    } else {
      int64_t const at = units * bytes_of<Unit> + (i - units);
      to[at] = from[at];
    }
  }
};

template <class Exec, class T>
void copy(Exec const& exec, std::string const& label, T* to, T const* from, int64_t n) {
  if constexpr (is_gpu<Exec>) {
    constexpr int64_t unit = bytes_of<CopyWide::Unit>;
    int64_t const bytes = n * bytes_of<T>;
    if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % unit == 0) {
      return for_each_index(
          exec, label, bytes / unit + bytes % unit,
          CopyWide{reinterpret_cast<char*>(to), reinterpret_cast<char const*>(from), bytes / unit});
    }
  }
  for_each_index(exec, label, n, CopyFrom<T>{to, from});
}

}  // namespace Bellows::Impl

#endif
