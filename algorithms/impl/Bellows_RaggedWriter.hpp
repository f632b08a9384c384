// How a kernel of parallel_emit writes rows whose place in the array is not known yet.
#ifndef BELLOWS_IMPL_RAGGED_WRITER_HPP
#define BELLOWS_IMPL_RAGGED_WRITER_HPP

#include <Bellows_Scratch.hpp>
#include <impl/Bellows_Fill.hpp>

namespace Bellows::Impl {

// What a page starts with. An unused page has the row -1.
struct PageHeader {
  int64_t row;
  int64_t position;  // in the row
};

// A thread writes its rows one after another into pages of the pool. A row therefore consists of a
// piece at `starts[row]`, unless that is the edge of a page, and of the pages whose header names
// it. No piece is longer than a page, and each can be copied without the others.
template <class T>
struct PagePool {
  T* values;
  PageHeader* headers;
  int64_t* starts;
  int64_t* lengths;
  int page_bits;

  KOKKOS_FUNCTION int64_t page_size() const { return int64_t{1} << page_bits; }
  // The room from `at` to the end of its page, or 0 at an edge.
  KOKKOS_FUNCTION int64_t rest_of_page(int64_t at) const { return -at & (page_size() - 1); }
};

template <class T>
class RaggedWriter;

template <class T>
struct RaggedSink {
  using Writer = RaggedWriter<T>;

  PagePool<T> pool;
  int64_t* pages_taken;
  int64_t soft_limit;  // A thread that gets a page beyond this stops its warp or team.
  int64_t hard_limit;  // The pages that exist.
  TeamSlot<uint64_t> slab;

  KOKKOS_FUNCTION int64_t room() const {
    return (soft_limit - load_relaxed(pages_taken)) * pool.page_size();
  }
};

// Under a range, pages come from a slab of the team's. Its word holds the slab's first page and the
// number of requests. The one request that finds it just spent fetches the next slab, and those
// that come meanwhile take single pages from the pool, so nobody waits. Under a TeamPolicy the
// threads share a row, so a page is one value and they count in `lengths`.
template <class T>
class RaggedWriter {
  static constexpr int request_bits = 24;
  static constexpr uint64_t request_mask = (uint64_t{1} << request_bits) - 1;

 public:
  using Emit = Emitter<RaggedWriter, T>;
  struct Item {
    int64_t row;
  };

  KOKKOS_FUNCTION explicit RaggedWriter(RaggedSink<T> const& sink) : sink_(sink) {}

  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& /*warp*/,
                             Scratch<Exec>& scratch) {
    slab_ = scratch[sink_.slab].data();
    staged_ = true;
    if (team.team_rank() == 0) *slab_ = slab_pages;
    team.team_barrier();
  }

  KOKKOS_FUNCTION Item open(int64_t row, int64_t skipped) {
    if (skipped > 0) {
      next_ = 0;  // The row was refused at the edge of a page, and goes on with a new one.
    } else if (staged_) {
      sink_.pool.starts[row] = next_;
    }
    return {row};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (!staged_ || sink_.pool.rest_of_page(next_) == 0) {
      int64_t const page = take_page();
      if (page >= sink_.soft_limit) full = true;
      // Within its bound an item always gets a page, so this value belongs to a call that throws.
      if (page >= sink_.hard_limit) return !may_refuse;
      if (!staged_) position = take_number(sink_.pool.lengths + item.row);
      sink_.pool.headers[page] = {item.row, position};
      next_ = page << sink_.pool.page_bits;
    }
    sink_.pool.values[next_++] = value;
    return true;
  }

  KOKKOS_FUNCTION void close(Item& item, int64_t emitted) const {
    sink_.pool.lengths[item.row] = emitted;
  }

  template <class Exec, int N>
  KOKKOS_FUNCTION void end_step(Warp<Exec> const& /*warp*/, Item const (&/*items*/)[N]) const {}

  template <class Exec>
  KOKKOS_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& /*warp*/) const {
    team.team_barrier();
    auto const first = static_cast<int64_t>(*slab_ >> request_bits);
    int64_t const end = min(first + slab_pages, sink_.hard_limit);
    for (int64_t page = first + static_cast<int64_t>(*slab_ & request_mask) + team.team_rank();
         page < end; page += team.team_size()) {
      sink_.pool.headers[page] = {-1, 0};
    }
  }

  KOKKOS_FUNCTION void finish() const {}

  bool full = false;

 private:
  KOKKOS_FUNCTION int64_t take_page() const {
    if (staged_) {
      uint64_t const word = fetch_add<Scope::team>(slab_, 1);
      auto const request = static_cast<int64_t>(word & request_mask);
      if (request < slab_pages) return static_cast<int64_t>(word >> request_bits) + request;
      if (request == slab_pages) {
        int64_t const first = fetch_add(sink_.pages_taken, slab_pages);
        exchange<Scope::team>(slab_, static_cast<uint64_t>(first) << request_bits | 1);
        return first;
      }
    }
    return take_number(sink_.pages_taken);
  }

  RaggedSink<T> const& sink_;
  uint64_t* slab_ = nullptr;
  int64_t next_ = 0;  // in the pool
  bool staged_ = false;
};

}  // namespace Bellows::Impl

#endif
