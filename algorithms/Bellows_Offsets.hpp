#ifndef BELLOWS_OFFSETS_HPP
#define BELLOWS_OFFSETS_HPP

#include <Bellows_Count.hpp>
#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/primitives/Bellows_ScanInput.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {
namespace Impl {

inline constexpr char const* offsets_label = "Bellows::offsets_from_counts";

// A total above `limit` aborts.
template <class Exec, class Counts, class Out>
Count<typename Out::memory_space> write_offsets(Exec const& exec, Counts const& counts,
                                                Out const& out, int64_t limit) {
  using Offset = typename Out::non_const_value_type;
  using Size = typename Counts::const_value_type;
  using Space = typename Out::memory_space;
  static_assert(check_view<Exec, Counts>() && check_output<Exec, Out, Offset>());
  static_assert(
      rank_of<Counts> == 1 && std::is_integral_v<Size> && std::is_integral_v<Offset>,
      "Bellows::offsets_from_counts: counts and offsets must be rank-1 Views of integers");
  int64_t const n = length_of(counts);
  if (length_of(out) <= n) {
    fail(offsets_label, n, " counts need ", n + 1, " offsets, but the output has ", out.extent(0));
  }
  ScanInput<Counts> const input(exec, offsets_label, counts, out, n + 1);
  auto const total = new_count<Space>(exec);
  lookback_scan(exec, offsets_label, n,
                RunningSums<Size, Offset>{input.elements(), strided(out), n, 0, limit},
                total.data(), input.in_place());
  return Count<Space>(total);
}

}  // namespace Impl

/// The n + 1 exclusive prefix sums of n counts, in a new View. With an `Offset` of fewer than 64
/// bits it waits, and throws if the total does not fit. A negative count aborts.
template <class Offset = std::int64_t, class Exec, class Counts>
Kokkos::View<Offset*, typename Counts::memory_space> offsets_from_counts(Exec const& exec,
                                                                         Counts const& counts) {
  auto const out = Impl::allocate<Kokkos::View<Offset*, typename Counts::memory_space>>(
      exec, Impl::offsets_label, Impl::length_of(counts) + 1);
  [[maybe_unused]] auto const total = Impl::write_offsets(exec, counts, out, Impl::absurd_size);
  if constexpr (sizeof(Offset) < sizeof(std::int64_t)) {
    Impl::check_fits<Offset>(Impl::offsets_label, "the total", total.get(exec));
  }
  return out;
}

/// The same into the first n + 1 elements of `out`, which may overlap the counts, returning the
/// total. Does not wait, so a total that does not fit aborts.
template <class Exec, class Counts, class Out>
Count<typename Out::memory_space> offsets_from_counts(Exec const& exec, Counts const& counts,
                                                      Out const& out) {
  auto const limit = Impl::largest_size<typename Out::non_const_value_type>;
  return Impl::write_offsets(exec, counts, out, Impl::min(limit, Impl::absurd_size));
}

}  // namespace Bellows

#endif
