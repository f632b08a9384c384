// The `emit` of a container, which delivers each value once however often its item runs.
#ifndef BELLOWS_IMPL_EMITTER_HPP
#define BELLOWS_IMPL_EMITTER_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// What a functor gets lives only as long as its item. Capture it by reference.
struct NotCopyable {
  NotCopyable() = default;
  NotCopyable(NotCopyable const&) = delete;
  NotCopyable& operator=(NotCopyable const&) = delete;
};

// The writer has `bool put(Item&, position, may_refuse, values...)`, which is false if it refuses.
// One that `gives_credit` also has credit(), the values that spend(values...) is sure to take.
// Those are tallied in advance, and then cost no counting. The writer settles that in open and
// close.
template <class Writer, class... Values>
class Emitter : NotCopyable {
 public:
  KOKKOS_FUNCTION Emitter(Writer& writer, typename Writer::Item& item, Tally& tally,
                          bool may_refuse)
      : writer_(writer), item_(item), tally_(tally), may_refuse_(may_refuse) {}

  // This only counts the values that an earlier run delivered, and those after a refusal.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Values const&... values) const {
    if constexpr (Writer::gives_credit) {
      if (writer_.credit() > 0) return writer_.spend(values...);
    }
    if (tally_.missing != 0 || !writer_.put(item_, tally_.emitted, may_refuse_, values...)) {
      ++tally_.missing;
    }
    ++tally_.emitted;
    if constexpr (Writer::gives_credit) tally_.emitted += writer_.credit();
  }

 private:
  Writer& writer_;
  typename Writer::Item& item_;
  Tally& tally_;
  bool may_refuse_;
};

// An item's first value, which stays in registers until the step ends. A functor that emits at
// most once thus compiles to code without stores or atomics, and a batch's loads overlap.
template <class Record>
struct Held {
  Kokkos::Array<Word<Record>, ceil_div(sizeof(Record), sizeof(Word<Record>))> words;
  bool present;

  KOKKOS_FUNCTION void set(Record const& record) {
    words = from_bytes<decltype(words)>(record);
    present = true;
  }
  KOKKOS_FUNCTION Record get() const { return from_bytes<Record>(decltype(words){words}); }
};

// Calls f(record) for each of a step's held values, in as many turns as the lane with the most has.
// Each is picked into one place, so that they stay in registers with one copy of the code.
template <class Exec, class Record, int N, class F>
KOKKOS_FORCEINLINE_FUNCTION void drain(Warp<Exec> const& warp, Held<Record> const (&items)[N],
                                       F const& f) {
  uint32_t left = 0;
  BELLOWS_IMPL_UNROLL
  for (int b = 0; b < N; ++b) left |= uint32_t{items[b].present} << b;
  BELLOWS_IMPL_NO_UNROLL
  for (; warp.any(left != 0); left &= left - 1) {
    Held<Record> next = items[N - 1];
    BELLOWS_IMPL_UNROLL
    for (int b = N - 2; b >= 0; --b) {
      if ((left >> b & 1) != 0) next = items[b];
    }
    if (left != 0) f(next.get());
  }
}

}  // namespace Bellows::Impl

#endif
