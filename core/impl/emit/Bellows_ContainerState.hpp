// What a vector and a map have in common: counters that live where their kernels run.
#ifndef BELLOWS_IMPL_CONTAINER_STATE_HPP
#define BELLOWS_IMPL_CONTAINER_STATE_HPP

#include <impl/emit/Bellows_Output.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

namespace Bellows::Impl {

// In an empty container, all of these but the epoch are zero.
struct Counters {
  // Refs read these three, so they keep out of the size's cache line, which has 128 bytes on a GPU.
  int64_t epoch;    // numbers the storage; no kernel changes it while it is in use
  int64_t indexed;  // one more than a map's size at its last extract, or 0
  int64_t opening;  // numbers the calls of growing_ref, or is 0 unless the container is open
  int64_t padding[13];
  alignas(64) int64_t size;
  int64_t dropped;
  uint64_t carries;  // not zero if one of a map's sums is outside its type
  int64_t
      farthest;  // the most buckets that a map's search has visited to insert, if they were many
};

template <class Change>
struct CountersUpdate {
  Counters* counters;
  Change change;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const { change(*counters); }
};

struct SetSize {
  int64_t size;

  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    counters.size = size;
    counters.indexed = 0;
  }
};

// Takes the size from `count`, and leaves there how many elements that erases.
struct KeepOnly {
  int64_t* count;

  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    int64_t const erased = counters.size - *count;
    SetSize{*count}(counters);
    *count = erased;
  }
};

// Makes the counters those of a storage with this epoch and size.
struct Restart {
  int64_t epoch;
  int64_t size;
  Counters* spare;

  KOKKOS_FUNCTION void operator()(Counters& counters) const {
    counters.epoch = spare->epoch = epoch;
    SetSize{size}(counters);
  }
};

// What a ref needs of the counters.
template <class Space>
struct CountersRef {
  Kokkos::View<Counters, Space> view;
  int64_t epoch = 0;

  KOKKOS_FUNCTION Counters* operator->() const { return view.data(); }

  KOKKOS_FUNCTION void check_current() const {
    if (view.data() == nullptr) abort_kernel("Bellows: this ref is default-constructed");
    if (view().epoch != epoch) {
      abort_with(
          "Bellows: this ref or range is from before its container grew or shrank; "
          "call ref() or range() again",
          epoch, view().epoch);
    }
    if (view().opening != 0) {
      abort_kernel("Bellows: a ref or range cannot be used while its container is open");
    }
  }
};

struct ContainerSink : SinkBase {
  Counters* container = nullptr;
  Counters* spare = nullptr;

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& report,
                                Conclusion const& /*how*/) const {
    if (!warp.leads()) return;
    report.size_after = load_relaxed(&container->size);
    report.carries = load_relaxed(&container->carries);
    spare->indexed = spare->size = spare->dropped = spare->farthest = 0;
    spare->carries = 0;
  }
};

// The round of a container that is *open* to growing refs. Its destructor waits for its kernels,
// and drops what has not been taken in.
struct OpenRound {
  OpenRound() = default;
  OpenRound(OpenRound const&) = delete;
  OpenRound& operator=(OpenRound const&) = delete;
  virtual ~OpenRound() = default;

  virtual uint32_t instance_id() const = 0;
  virtual void wait() const = 0;
  // Waits, and moves the overflow's values into the container.
  virtual void take_in() = 0;
  // Whether `take_in` has been called, and whether it found values lost for lack of memory.
  virtual bool has_ended() const = 0;
  virtual bool has_lost() const = 0;
};

template <class Space>
struct ContainerState {
  template <class Exec>
  ContainerState(Exec const& exec, std::string name) : label(std::move(name)) {
    auto const both = allocate<Kokkos::View<Counters*, Space>>(exec, label + "::counters", 2);
    clear_words<Space>(exec, label, &both.data()->epoch, 2 * words);
    counters.view = Kokkos::subview(both, 0);
    spare = Kokkos::subview(both, 1);
  }

  // Before the container is used on `exec`. It waits if the container is open.
  template <class Exec>
  void close(Exec const& exec) {
    if (!open_round) return;
    try {
      open_round->take_in();
    } catch (...) {
      if (open_round->has_lost()) open_round.reset();  // Otherwise the next call tries again.
      throw;
    }
    if (open_round->instance_id() != stream_of(exec).instance_id) open_round->wait();
    open_round.reset();
  }

  // Waits.
  template <class Exec>
  Counters read_counters(Exec const& exec) const {
    return read(exec, counters.view.data(), Space{});
  }

  // Runs change(counters) where they live.
  template <class Exec, class Change>
  void update(Exec const& exec, Change const& change) {
    for_each_index(exec, label + "::update counters", 1,
                   CountersUpdate<Change>{counters.view.data(), change});
    seen_size = {};
  }

  template <class Exec>
  void reset_counts(Exec const& exec) {
    static_assert(check_access<Exec, Space>());
    open_round.reset();
    if (spare_is_empty && !has_refs) {
      std::swap(counters.view, spare);
      spare_is_empty = false;
    } else {
      static_assert(offsetof(Counters, epoch) == 0);
      clear_words<Space>(exec, label, &counters->epoch + 1, words - 1);
    }
    seen_size = {};
  }

  // Records that new storage holds `size` elements, which outdates all refs.
  template <class Exec>
  void start_epoch(Exec const& exec, int64_t size) {
    update(exec, Restart{++counters.epoch, size, spare.data()});
    has_refs = may_be_replayed;
  }

  CountersRef<Space> const& for_ref() const {
    if (open_round) fail(label, "is open to a growing ref; call size(exec) before ref()");
    has_refs = true;
    return counters;
  }

  // The host will not learn the size, and a graph may replay the calls without the host.
  void leave_to_device() { has_refs = may_be_replayed = true; }

  // Points a sink at the counters, for a round of parallel_emit.
  void attach(ContainerSink& sink, OutputCounters* of_round) {
    sink.counters = of_round;
    sink.container = counters.view.data();
    sink.spare = spare.data();
    seen_size = {};
  }

  static constexpr int64_t words = bytes_of<Counters> / bytes_of<int64_t>;

  std::string label;
  CountersRef<Space> counters;
  // A second set of counters. A round of parallel_emit empties it in passing, so that the next
  // `clear` only has to swap.
  Kokkos::View<Counters, Space> spare;
  bool spare_is_empty = true;

  // False until a ref, a range or a call that does not wait has the counters. Until then the host
  // may swap them for the spare, and rely on `seen_size`.
  mutable std::atomic<bool> has_refs{false};
  bool may_be_replayed = false;  // by a graph; `has_refs` then stays set through a growth
  std::optional<int64_t> seen_size;
  int64_t openings = 0;
  std::unique_ptr<OpenRound> open_round;  // It uses the derived state, which has to destroy it.
};

// The state of a vector or a map, for a call that uses it on `exec`.
template <class Exec, class Container>
auto& closed_state(Exec const& exec, Container const& container) {
  auto& state = *Access::state(container);
  state.close(exec);
  return state;
}

}  // namespace Bellows::Impl

#endif
