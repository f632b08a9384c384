// The `emit` of a container.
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

// Passes values to the writer's `put(Item&, bool holds, values...)`, and counts them. The `Tag`
// gives containers that share a writer emitters of different types, on which a functor may
// overload.
template <class Tag, class Writer, class... Values>
class Emitter : NotCopyable {
 public:
  KOKKOS_FUNCTION Emitter(Writer& writer, typename Writer::Item& item, int64_t& count, bool holds,
                          bool muted = false)
      : writer_(writer), item_(item), count_(count), holds_(holds), muted_(muted) {}

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Values const&... values) const {
    ++count_;
    if (!muted_) writer_.put(item_, holds_, values...);
  }

 private:
  Writer& writer_;
  typename Writer::Item& item_;
  int64_t& count_;
  bool holds_;
  bool muted_;
};

// An item's first value, which stays in registers until the step ends. A functor that emits at
// most once thus compiles to code without stores or atomics, and a batch's loads overlap.
template <class Record>
struct Held {
  Kokkos::Array<Word<Record>, ceil_div(sizeof(Record), sizeof(Word<Record>))> words;
  // A CPU's compiler vectorises the stores of a batch only if all members are alike.
  std::conditional_t<Target::lanes == 1, Word<Record>, bool> present;

  KOKKOS_FUNCTION void set(Record const& record) {
    words = from_bytes<decltype(words)>(record);
    present = true;
  }
  KOKKOS_FUNCTION Record get() const { return from_bytes<Record>(decltype(words){words}); }
};

// A bit for each of a step's items that holds a value.
template <class Record, int N>
KOKKOS_FORCEINLINE_FUNCTION uint32_t holders(Held<Record> const (&items)[N]) {
  uint32_t bits = 0;
  BELLOWS_IMPL_UNROLL
  for (int b = 0; b < N; ++b) bits |= static_cast<uint32_t>(items[b].present) << b;
  return bits;
}

// Calls take(record) for the items that are `left`, in as many turns as the lane with the most has,
// and returns those for which that was false. Each is picked into one place, so that they stay in
// registers with one copy of the code.
template <class Exec, class Record, int N, class Take>
KOKKOS_FORCEINLINE_FUNCTION uint32_t drain(Warp<Exec> const& warp, Held<Record> const (&items)[N],
                                           uint32_t left, Take const& take) {
  uint32_t refused = 0;
  BELLOWS_IMPL_NO_UNROLL
  for (; warp.any(left != 0); left &= left - 1) {
    Held<Record> next = items[N - 1];
    BELLOWS_IMPL_UNROLL
    for (int b = N - 2; b >= 0; --b) {
      if ((left >> b & 1) != 0) next = items[b];
    }
    if (left != 0 && !take(next.get())) refused |= left & -left;
  }
  return refused;
}

}  // namespace Bellows::Impl

#endif
