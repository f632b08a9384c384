// A functor of Kokkos::parallel_scan, as a body of the look-back scan.
#ifndef BELLOWS_IMPL_SCAN_FUNCTOR_HPP
#define BELLOWS_IMPL_SCAN_FUNCTOR_HPP

#include <impl/primitives/Bellows_LookbackScan.hpp>

namespace Bellows::Impl {

// The value type that a call operator has under this tag.
template <class Tag>
struct ValueParameter {
  template <class F, class Index, class Value, class Final>
  static Value* of(void (F::*)(Tag, Index, Value&, Final) const);
  template <class F, class Index, class Value, class Final>
  static Value* of(void (F::*)(Tag const&, Index, Value&, Final) const);
};
template <>
struct ValueParameter<void> {
  template <class F, class Index, class Value, class Final>
  static Value* of(void (F::*)(Index, Value&, Final) const);
};

// As in Kokkos, a scan's value has the functor's value_type, or else the type of the total, or else
// that of the call operator's parameter. It is void if there is none of them.
template <class Tag, class F, class Total, class = void>
struct ParameterOrTotal {
  using type = Total;
};
template <class Tag, class F>
struct ParameterOrTotal<Tag, F, void, decltype(void(ValueParameter<Tag>::of(&F::operator())))> {
  using type = std::remove_pointer_t<decltype(ValueParameter<Tag>::of(&F::operator()))>;
};

template <class Tag, class F, class Total, class = void>
struct ScanValueOf : ParameterOrTotal<Tag, F, Total> {};
template <class Tag, class F, class Total>
struct ScanValueOf<Tag, F, Total, std::void_t<typename F::value_type>> {
  using type = typename F::value_type;
};

// The first call for an item starts from the identity, and so gives the item's own value. The final
// one gets the join of all values before it.
template <class Policy, class F, class Value>
struct ScanFunctor {
  using Exec = typename Policy::execution_space;
  using Tag = typename Policy::work_tag;
  using Index = typename Policy::member_type;
  using Members = ReductionMembers<Tag, F, Value>;
  using Staged = Value;
  using Sum = Value;
  static constexpr int lanes = warp_lanes<Exec>;
  static constexpr bool passes_through = false;

  struct UnknownSource {
    KOKKOS_FUNCTION void prefetch(int64_t /*begin*/, int64_t /*end*/) const {}
  };

  F f;
  int64_t first;

  KOKKOS_FUNCTION static UnknownSource source() { return {}; }

  KOKKOS_FORCEINLINE_FUNCTION Value identity() const {
    Value value = blank<Value>();
    Members::init(f, value);
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION Value join(Value const& earlier, Value const& later) const {
    Value value = earlier;
    Members::join(f, value, later);
    return value;
  }

  // Leaves in the buffer, for each item, the join of those before it in the run. Neighbouring lanes
  // call the functor for neighbouring items. Each lane then joins a stretch of its own, which takes
  // two joins for each item where a scan across the lanes takes six.
  KOKKOS_FUNCTION Value stage(Warp<Exec> const& warp, int64_t begin, int64_t end,
                              Value* buffer) const {
    int const length = static_cast<int>(end - begin);
    int const whole = length - length % lanes;
    auto const own_value = [&](int64_t k) { return call(begin, k, identity(), false); };
    read_run(warp, 0, whole, own_value,
             [&](int k, Value const& value, bool /*valid*/) { assign(buffer[k], value); });
    // In a row that is not whole, read_run would repeat the call for the last item.
    if (int const k = whole + warp.lane; k < length) assign(buffer[k], own_value(k));
    warp.sync();

    int const stretch =
        (length + lanes - 1) / lanes | 1;  // odd, so that each lane has its own bank
    int const from = warp.lane * stretch;
    int const to = from + stretch < length ? from + stretch : length;
    Value sum = identity();
    for (int k = from; k < to; ++k) assign(sum, join(sum, buffer[k]));
    Value const through = join_through_lane(warp, sum, *this);
    Value running = warp.from_lane(warp.lane - 1, through);
    if (warp.leads()) assign(running, identity());
    for (int k = from; k < to; ++k) {
      Value const value = buffer[k];
      assign(buffer[k], running);
      assign(running, join(running, value));
    }
    return warp.from_lane(lanes - 1, through);
  }

  KOKKOS_FUNCTION void flush(Warp<Exec> const& warp, int64_t begin, int64_t end,
                             Value const* buffer, Value const& /*sum*/, Value const before) const {
    int const length = static_cast<int>(end - begin);
    for (int k = warp.lane; k < length; k += lanes) {
      call(begin, k, join(before, buffer[k]), true);
    }
  }

  // For item `k` of a run. The sum is in the policy's index type, which is often narrower.
  KOKKOS_FORCEINLINE_FUNCTION Value call(int64_t begin, int64_t k, Value value,
                                         bool is_final) const {
    Index const index = static_cast<Index>(first + begin) + static_cast<Index>(k);
    call_tagged<Tag>(f, index, value, is_final);
    return value;
  }
};

}  // namespace Bellows::Impl

#endif
