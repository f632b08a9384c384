// What decides whether a table takes a new key.
#ifndef BELLOWS_IMPL_MAP_GATE_HPP
#define BELLOWS_IMPL_MAP_GATE_HPP

#include <Bellows_Op.hpp>
#include <impl/backend/Bellows_Warp.hpp>

namespace Bellows {

/// What became of a key in `try_insert`: it was new, it was there, or it was new and did not fit.
enum class InsertResult { inserted, present, full };

}  // namespace Bellows

namespace Bellows::Impl {

// Admits every key. A search asks its gate before it claims a vacant bucket, and before it goes on.
struct OpenGate {
  KOKKOS_FUNCTION static bool admits() { return true; }
  KOKKOS_FUNCTION static bool keep_probing(uint32_t /*probes*/) { return true; }
};

// Admits a key or not, as was decided beforehand.
struct Permit : OpenGate {
  bool granted;

  KOKKOS_FUNCTION bool admits() const { return granted; }
};

// Grants permits up to an exact capacity. The size word counts keys in its low bits, and attempts
// in its high bits: an attempt adds one to both, and takes back the key if it did not insert one.
// So the map is full only when the size is at the capacity with no attempt under way. While the
// size is that high no attempt starts, and those under way wait only for searches, so the doubt
// ends.
class ExactCapacity {
 public:
  KOKKOS_FUNCTION ExactCapacity(int64_t* size, int64_t capacity)
      : size_(size), capacity_(capacity) {}

  KOKKOS_FUNCTION static int64_t keys(int64_t word) { return word & (attempt - 1); }

  // Calls search(permit) until its result is certain. All threads queue at the one word, so the
  // lanes of a warp start and end their attempts together, with a whole search between.
  template <class Search>
  KOKKOS_FORCEINLINE_FUNCTION InsertResult decide(Search const& search) const {
    InsertResult result = InsertResult::full;
    // An attempt ends in the turn in which it began, so no lane waits for one in lockstep with it.
    for (bool settled = false; any_in_lockstep(!settled);) {
      if (settled) continue;
      Peers const peers(size_);
      Entry const entry = peers.rank() == 0 ? enter(peers.size()) : Entry{};
      int const permits = peers.from_first(entry.permits);
      if (permits == closed) order_memory();
      Permit const permit{{}, peers.rank() < permits};
      result = search(permit);
      settled = result != InsertResult::full || permit.granted || permits == closed;

      if (result == InsertResult::inserted) order_memory();
      int const inserted = peers.reduce(result == InsertResult::inserted ? 1 : 0, Op::Sum{});
      if (entry.attempts > 0) leave(entry.attempts, inserted);
    }
    return result;
  }

 private:
  static constexpr int64_t attempt = int64_t{1} << 40;
  static constexpr int closed = -1;

  struct Entry {
    int attempts;
    int permits;
  };

  KOKKOS_FUNCTION Entry enter(int attempts) const {
    int64_t const word = load_relaxed(size_);
    if (keys(word) < capacity_) {
      int64_t const room = capacity_ - keys(fetch_add(size_, attempts * (attempt + 1)));
      return {attempts, static_cast<int>(clamp(room, 0, attempts))};
    }
    if (word < attempt) {
      order_memory();  // Every key that the size counts is visible.
      return {0, closed};
    }
    pause();
    return {0, 0};
  }

  KOKKOS_FUNCTION void leave(int attempts, int inserted) const {
    if (attempts > 1 && inserted > 0) order_memory();  // Passes on what the peers wrote.
    fetch_add(size_, inserted - attempts * (attempt + 1));
  }

  int64_t* size_;
  int64_t capacity_;
};

}  // namespace Bellows::Impl

#endif
