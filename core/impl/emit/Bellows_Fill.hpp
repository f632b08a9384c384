// What parallel_emit asks of a container.
//
// For each call it makes a `State::Fill<Exec>` on the host, which has
//   Record, batch, team_size      what overflows; items a lane runs at once; threads of a team
//   thread_percent                how many of the machine's threads run a range
//   Fill(exec, state, workforce, plan)   declares any staging slots in the plan
//   cover(count)                  lets this many values arrive when the container is full
//   size_limit(), sink()          for the next launch
//   grow(ledger, outlook)         after each launch: takes in what overflowed, and makes room
//   finish(), abandon(ledger)     after the last launch, or after one that broke a contract
// The sink goes to the kernel, where each thread has a `Sink::Writer` with
//   Item open(item, skipped), bool put(Item&, position, may_refuse, values...),
//   close(Item&, emitted), finish(), and a flag `full` that stops its warp or team.
// One that `gives_credit` also has credit(), the values that spend(values...) is sure to take.
// Under a range, whole warps also call stage(...), end_step(warp, items) and unstage(team, warp).
#ifndef BELLOWS_IMPL_FILL_HPP
#define BELLOWS_IMPL_FILL_HPP

#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/emit/Bellows_Ledger.hpp>

#include <algorithm>

namespace Bellows::Impl {

struct Workforce {
  int64_t items = 0;
  bool staged = false;  // a range, run by the library's teams; else the user's teams, one an item
  int team_size = 0;
  int64_t teams = 0;
  int64_t most_teams = 0;  // for any number of items, so that workspaces keep their size
};

struct Outlook {
  double done;           // the share of the items that has run
  int64_t initial_size;  // at the start of the call
  int64_t missing;       // values that refused items still owe
  bool more;             // Another round follows.
};

// The capacity that should see the call through, given that `needed` is needed now.
inline int64_t grown_capacity(int64_t capacity, int64_t needed, Outlook const& outlook) {
  auto const now = static_cast<double>(needed);
  if (outlook.done >= 1) return max(needed, static_cast<int64_t>(min_growth * capacity));
  auto const initial = static_cast<double>(outlook.initial_size);
  double const predicted = initial + growth_margin * (now - initial) / std::max(outlook.done, 1e-9);
  return static_cast<int64_t>(std::clamp(predicted, min_growth * now, max_growth * now));
}

// False if resize(capacity) cannot allocate.
template <class Resize>
bool try_resize(int64_t capacity, Resize const& resize) {
  try {
    resize(capacity);
    return true;
  } catch (Error const&) {
    return false;
  }
}

// Calls resize(preferred), or resize(needed) if that cannot be allocated.
template <class Resize>
void grow_to(int64_t preferred, int64_t needed, Resize const& resize) {
  if (preferred <= needed || !try_resize(preferred, resize)) resize(needed);
}

// Where values wait for their container to grow. It is large enough for all that items within
// their bounds can send, so a value beyond it belongs to a call that throws.
template <class Record>
struct Overflow {
  Record* records;
  int64_t room;
  int64_t* count;

  KOKKOS_FUNCTION void store(int64_t at, Record const& record) const {
    if (at < room) records[at] = record;
  }
  KOKKOS_FUNCTION void push(Record const& record) const { store(take_number(count), record); }
};

template <class Record, class Space>
class OverflowBuffer {
 public:
  template <class Exec>
  void resize(Exec const& exec, std::string const& label, int64_t room) {
    records_ = {};
    records_ = {exec, label + "::overflow", room};
  }

  Record const* data() const { return records_.data(); }
  int64_t size(Ledger const& ledger) const { return min(ledger.progress.overflowed, room()); }
  Overflow<Record> ref(Ledger* ledger) const {
    return {records_.data(), room(), &ledger->progress.overflowed};
  }

 private:
  int64_t room() const { return length_of(records_.view()); }

  Temporary<Record*, Space> records_;
};

// An item's first value, which stays in registers until the step ends. A functor that emits at
// most once thus compiles to code without stores or atomics, and a batch's loads overlap.
template <class Record>
struct Held {
  Kokkos::Array<Word<Record>, ceil_div(sizeof(Record), sizeof(Word<Record>))> words;
  bool present;

  KOKKOS_FUNCTION static Held of(Record const& record) {
    return {from_bytes<decltype(words)>(record), true};
  }
  KOKKOS_FUNCTION Record get() const { return from_bytes<Record>(words); }
};

// The `emit` that a functor is given.
template <class Writer, class... Values>
class Emitter {
 public:
  // The first `skipped` values arrived in an earlier run of this item.
  KOKKOS_FUNCTION Emitter(Writer& writer, typename Writer::Item& item, int64_t skipped,
                          bool may_refuse)
      : writer_(writer), item_(item), delivered_(skipped), may_refuse_(may_refuse) {
    count_credit();
  }

  // A copy would count apart. Capture `emit` by reference.
  Emitter(Emitter const&) = delete;
  Emitter& operator=(Emitter const&) = delete;

  // What is delivered is always a prefix of the sequence: after a refusal, this only counts.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Values const&... values) {
    if constexpr (Writer::gives_credit) {
      if (credit() > 0) return writer_.spend(values...);
    }
    if (emitted_ == delivered_ && writer_.put(item_, emitted_, may_refuse_, values...)) {
      ++delivered_;
    }
    ++emitted_;
    count_credit();
  }

 private:
  friend struct Tally;

  // Values that the writer is sure to take are counted in advance, and then cost no counting.
  KOKKOS_FUNCTION int credit() const {
    int values = 0;
    if constexpr (Writer::gives_credit) values = writer_.credit();
    return values;
  }
  KOKKOS_FUNCTION void count_credit() {
    emitted_ += credit();
    delivered_ += credit();
  }

  Writer& writer_;
  typename Writer::Item& item_;
  int64_t emitted_ = 0;
  int64_t delivered_;
  bool may_refuse_;
};

// How one run of an item went.
struct Tally {
  int64_t item;
  int64_t delivered;
  int64_t emitted;

  template <class... Types>
  KOKKOS_FUNCTION static Tally of(int64_t item, Emitter<Types...> const& emit) {
    return {item, emit.delivered_ - emit.credit(), emit.emitted_ - emit.credit()};
  }

  KOKKOS_FUNCTION int64_t missing() const { return emitted - delivered; }
};

}  // namespace Bellows::Impl

#endif
