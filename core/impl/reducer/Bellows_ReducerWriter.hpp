// How a kernel of parallel_emit reduces: each thread into a value of its own, those into partial
// results, and those into the total when the round concludes.
#ifndef BELLOWS_IMPL_REDUCER_WRITER_HPP
#define BELLOWS_IMPL_REDUCER_WRITER_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

template <class Reducer, class = void>
inline constexpr bool has_final = false;
template <class Reducer>
inline constexpr bool has_final<Reducer, std::void_t<decltype(std::declval<Reducer const&>().final(
                                             std::declval<typename Reducer::value_type&>()))>> =
    true;

// A team of a range has one to itself. The teams of a TeamPolicy share them, under the lock unless
// the value is a word.
template <class Value>
struct PartialResult {
  Value value;
  uint32_t lock;
};

template <class Reducer>
class ReducerWriter;

template <class Reducer>
struct ReducerSink : SinkBase {
  using Writer = ReducerWriter<Reducer>;
  using Value = typename Reducer::value_type;

  explicit ReducerSink(Reducer const& user_reducer) : reducer(user_reducer) {}

  Reducer reducer;
  PartialResult<Value>* partials = nullptr;
  int num_partials = 0;
  Value* total = nullptr;  // of the rounds so far, if there `is_total`
  Value* result = nullptr;
  StageLayout::Array<Value> of_warps;
  bool is_total = false;

  KOKKOS_FUNCTION Value identity() const {
    Value value{};
    reducer.init(value);
    return value;
  }

  // The join of all lanes' values, in the first.
  template <class Exec>
  KOKKOS_FUNCTION Value join_lanes(Warp<Exec> const& warp, Value value) const {
    BELLOWS_IMPL_NO_UNROLL
    for (int step = 1; step < warp.lanes; step *= 2) {
      reducer.join(value, warp.from_lane(warp.lane ^ step, value));
    }
    return value;
  }

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& /*report*/,
                                Conclusion const& how) const {
    Value value = is_total && warp.leads() ? *total : identity();
    int64_t const written = how.teams > 0 ? how.teams : num_partials;
    for (int k = warp.lane; k < written; k += warp.lanes) reducer.join(value, partials[k].value);
    value = join_lanes(warp, value);
    if (!warp.leads()) return;
    *total = value;
    if (how.complete) deliver(value);
  }

  KOKKOS_FUNCTION void deliver(Value value) const {
    if constexpr (has_final<Reducer>) reducer.final(value);
    *result = value;
  }

  // As a kernel of one item, for a call that did not end with a complete round.
  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    deliver(is_total ? *total : identity());
  }
};

template <class Reducer>
class ReducerWriter : public WriterBase {
  using Value = typename Reducer::value_type;

 public:
  KOKKOS_FUNCTION explicit ReducerWriter(ReducerSink<Reducer> const& sink)
      : sink_(sink), value_(sink.identity()) {}

  KOKKOS_FUNCTION Value& argument(Item& /*item*/, int64_t& /*count*/, Visit const& /*visit*/) {
    return value_;
  }

  template <class Exec>
  KOKKOS_FUNCTION void finish(Lane<Exec> const& me) const {
    auto const& [team, stage, warp] = me;
    Value* const of_warps = sink_.of_warps.in(stage);
    Value value = sink_.join_lanes(warp, value_);
    if (warp.leads()) of_warps[warp.in_team] = value;
    team.team_barrier();
    if (team.team_rank() != 0) return;
    for (int k = 1; k < team.team_size() / warp.lanes; ++k) sink_.reducer.join(value, of_warps[k]);
    sink_.partials[team.league_rank()] = {value, 0};
  }

  // As in Kokkos, the vector lanes of a thread hold one value between them.
  template <class Exec>
  KOKKOS_FUNCTION void finish(Teammate<Exec> const& /*me*/) const {
    if (Target::vector_lane() != 0) return;
    Peers const peers(sink_.partials);
    auto const join = [&](Value into, Value const& from) {
      sink_.reducer.join(into, from);
      return into;
    };
    Value const all = peers.reduce(value_, join);
    if (peers.rank() != 0) return;
    PartialResult<Value>& partial = sink_.partials[worker_hint() % sink_.num_partials];
    if constexpr (is_word<Value> && std::is_trivially_copyable_v<Value>) {
      update_word<Scope::device>(&partial.value,
                                 [&](Value const& held) { return join(held, all); });
    } else {
      with_lock<Scope::device>(&partial.lock, 0, 1,
                               [&] { sink_.reducer.join(partial.value, all); });
    }
  }

 private:
  ReducerSink<Reducer> sink_;
  Value value_;
};

}  // namespace Bellows::Impl

#endif
