// A scan that Bellows leaves to Kokkos.
#ifndef BELLOWS_IMPL_KOKKOS_SCAN_HPP
#define BELLOWS_IMPL_KOKKOS_SCAN_HPP

#include <impl/scratch/Bellows_FunctorTraits.hpp>

#include <string>

namespace Bellows::Impl {

// A functor with its work tag supplied.
template <class Tag, class F, class Value>
struct UntaggedScan {
  using value_type = Value;
  using Members = ReductionMembers<Tag, F, Value>;

  F f;

  template <class Index>
  KOKKOS_FUNCTION void operator()(Index i, Value& value, bool is_final) const {
    f(Tag{}, i, value, is_final);
  }

  KOKKOS_FUNCTION void init(Value& value) const { Members::init(f, value); }

  // V is volatile in Kokkos 3.
  template <class V>
  KOKKOS_FUNCTION void join(V& earlier, V const& later) const {
    Members::join(f, earlier, later);
  }
};

// Under a work tag, Kokkos 5.2 would pass over the functor's `init`.
template <class Value, class Policy, class F, class... Total>
void scan_by_kokkos(std::string const& label, Policy const& policy, F const& f, Total&... total) {
  using Tag = typename Policy::work_tag;
  if constexpr (!std::is_void_v<Tag> && ReductionMembers<Tag, F, Value>::has_init) {
    using Untagged =
        Kokkos::RangePolicy<typename Policy::execution_space, typename Policy::launch_bounds,
                            Kokkos::IndexType<typename Policy::member_type>>;
    kokkos_scan(label, Untagged(policy.space(), policy.begin(), policy.end()),
                UntaggedScan<Tag, F, Value>{f}, total...);
  } else {
    kokkos_scan(label, policy, f, total...);
  }
}

}  // namespace Bellows::Impl

#endif
