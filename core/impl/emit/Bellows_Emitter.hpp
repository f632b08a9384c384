// The `emit` of a container.
#ifndef BELLOWS_IMPL_EMITTER_HPP
#define BELLOWS_IMPL_EMITTER_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// An emitter or an inserter lives only as long as its item, so inner lambdas capture it by
// reference.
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
    if (!muted_) put_(writer_, item_, holds_, values...);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void put(Writer& writer, typename Writer::Item& item,
                                              bool holds, Passed<Values>... values) {
    writer.put(item, holds, values...);
  }

  Writer& writer_;
  typename Writer::Item& item_;
  int64_t& count_;
  Callee<&put> put_;
  bool holds_;
  bool muted_;
};

// An item's first value, which stays in registers until the step ends. A functor that emits at
// most once thus compiles to code without stores or atomics, and a batch's loads overlap.
template <class Record>
struct Held {
  // A CPU's compiler follows a value through its words only if none spans two members.
  static constexpr bool by_members = Target::lanes == 1 && alignof(Record) >= 4;
  using Part = Word<std::conditional_t<by_members, Bytes<alignof(Record)>, Record>>;
  static constexpr int parts = ceil_div(sizeof(Record), sizeof(Part));

  Kokkos::Array<Part, parts> words;
  bool present;

  KOKKOS_FUNCTION void set(Record const& record) {
    if constexpr (by_members) {
      set_parts(__builtin_addressof(record), std::make_index_sequence<parts>());
    } else {
      words = from_bytes<decltype(words)>(record);
    }
    present = true;
  }
  KOKKOS_FUNCTION Record get() const { return from_bytes<Record>(decltype(words){words}); }

  // GCC would unroll a loop too late to get rid of the caller's temporary.
  template <std::size_t... K>
  KOKKOS_FUNCTION void set_parts(void const* record, std::index_sequence<K...> /*parts*/) {
    (memcpy(&words[K], static_cast<char const*>(record) + K * sizeof(Part), sizeof(Part)), ...);
  }
};

// The Held values of a CPU's batch, with an array for each 32 bits of a value. Only in that layout
// does the compiler vectorise the loop that runs the items, on any x86 and for any small Record.
template <class Record, int N>
struct HeldBatch {
  using Part = typename Held<Record>::Part;
  static constexpr int parts = Held<Record>::parts;
  static constexpr int halves = sizeof(Part) / 4;

  struct Bits {
    uint32_t at[N / 2] = {};

    KOKKOS_FUNCTION constexpr Bits() {
      for (int b = 0; b < N / 2; ++b) at[b] = 1U << b;
    }
  };

  uint32_t words[parts][halves][N];
  uint32_t present[N];  // all ones or zero

  KOKKOS_FORCEINLINE_FUNCTION void set(int b, Held<Record> const& item) {
    for (int k = 0; k < parts; ++k) {
      for (int h = 0; h < halves; ++h)
        words[k][h][b] = static_cast<uint32_t>(item.words[k] >> 32 * h);
    }
    present[b] = -uint32_t{item.present};
  }

  // A bit for each item that holds a value. With a table of the bits, this is vectorised too.
  KOKKOS_FORCEINLINE_FUNCTION uint64_t holders() const {
    constexpr Bits bits;
    uint32_t low = 0;
    uint32_t high = 0;
    for (int b = 0; b < N / 2; ++b) {
      low |= present[b] & bits.at[b];
      high |= present[N / 2 + b] & bits.at[b];
    }
    return uint64_t{high} << N / 2 | low;
  }

  KOKKOS_FORCEINLINE_FUNCTION void copy(int b, Record* to) const {
    for (int k = 0; k < parts; ++k) {
      Part part = 0;
      for (int h = 0; h < halves; ++h) part |= Part{words[k][h][b]} << 32 * h;
      int64_t const before = k * bytes_of<Part>;
      memcpy(reinterpret_cast<char*>(to) + before, &part,
             min(bytes_of<Record> - before, bytes_of<Part>));
    }
  }
};

// What a writer keeps of the N items of a step. On a CPU, only vectors have more than one.
template <class Exec, class Item, int N, bool = warp_lanes<Exec> == 1 && (N > 1)>
struct ItemsOfStep {
  using type = Item[N];
};
template <class Exec, class Record, int N>
struct ItemsOfStep<Exec, Held<Record>, N, true> {
  using type = HeldBatch<Record, N>;
};

// A bit for each of a step's items that holds a value.
template <class Record, int N>
KOKKOS_FORCEINLINE_FUNCTION uint32_t holders(Held<Record> const (&items)[N]) {
  uint32_t bits = 0;
  BELLOWS_IMPL_UNROLL
  for (int b = 0; b < N; ++b) bits |= static_cast<uint32_t>(items[b].present) << b;
  return bits;
}

// Calls take(record) for each item whose bit is set in `left`, and returns the bits of those for
// which it returned false. Each item is first copied to one variable, so that the items stay in
// registers and `take` is inlined only once.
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
