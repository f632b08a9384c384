// How a kernel of parallel_emit writes rows whose place in the array is not known yet.
#ifndef BELLOWS_IMPL_RAGGED_WRITER_HPP
#define BELLOWS_IMPL_RAGGED_WRITER_HPP

#include <Bellows_Op.hpp>
#include <impl/ordered/Bellows_Column.hpp>

namespace Bellows::Impl {

inline constexpr int64_t no_page = -1;

struct PageHeader {
  int64_t row = -1;        // of the first value; -1 if the page is unused, or found another way
  int64_t position = 0;    // in that row
  int64_t link = no_page;  // where the row of the last value goes on
};

// A thread writes its rows one after another into pages of the pool. A row begins at `starts[row]`,
// and goes on by the links from page to page. A long row, or one that was refused, comes to a page
// without a link. Its other pages name their row, so each of them can be copied on its own.
template <class T>
struct PagePool {
  T* values;
  PageHeader* headers;
  int64_t* starts;
  int64_t* lengths;
  int page_bits;

  KOKKOS_FUNCTION int64_t page_size() const { return int64_t{1} << page_bits; }
};

template <class T>
class RaggedWriter;

template <class T>
struct RaggedSink : SinkBase {
  using Writer = RaggedWriter<T>;

  PagePool<T> pool{};
  int64_t first_page = 0;  // of this round
  int64_t soft_limit = 0;  // A thread that gets a page beyond this stops its warp or team.
  int64_t hard_limit = 0;  // The pages that exist.
  StageLayout::Array<uint64_t> slab;
  bool rerun = false;  // Then every value has been counted before.

  KOKKOS_FUNCTION int64_t room() const {
    return (soft_limit - first_page - load_relaxed(&counters->taken)) * pool.page_size();
  }
};

// The last few values that a thread emitted, which it stores at once when they fill a bundle.
template <class T>
struct Bundle {
  static constexpr int size = is_word<T> ? bundle_bytes / bytes_of<T> : 1;

  KOKKOS_FORCEINLINE_FUNCTION void shift_in(T const& value) {
    BELLOWS_IMPL_UNROLL
    for (int k = 1; k < size; ++k) values[k - 1] = values[k];
    values[size - 1].value = value;
  }

  alignas(size > 1 ? bundle_bytes : alignof(T)) Uninitialized<T> values[size];
};

// Under a range, pages come from a slab of the team's. Its word holds the slab's first page and the
// number of requests. The one request that finds it just spent fetches the next slab, and those
// that come meanwhile take single pages from the pool, so nobody waits. Under a TeamPolicy the
// threads share a row, so a page is one value and they count in `lengths`.
template <class T>
class RaggedWriter : public WriterBase {
  static constexpr int request_bits = 24;
  static constexpr uint64_t request_mask = (uint64_t{1} << request_bits) - 1;

 public:
  static constexpr int staged_page_bits = bit_width(max(page_bytes / bytes_of<T>, 2)) - 1;
  static constexpr bool gives_credit = true;
  static constexpr bool numbers_items = true;

  using Argument = SequenceEmitter<RaggedWriter, T>;
  struct Item {
    int64_t row;
    bool linked;  // All its pages so far are.
    // Under a TeamPolicy. The first value has its position at once, and waits only for its page.
    Held<T> first;
    int64_t first_position;
  };

  KOKKOS_FUNCTION explicit RaggedWriter(RaggedSink<T> const& sink) : sink_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& item, Tally& tally, bool may_refuse) {
    return {*this, item, tally, may_refuse};
  }

  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& team, Warp<Exec> const& /*warp*/,
                             StageLayout::Unit* memory) {
    slab_ = sink_.slab.in(memory);
    staged_ = true;
    if (team.team_rank() == 0) *slab_ = slab_pages;
    team.team_barrier();
  }

  KOKKOS_FUNCTION void open(Item& item, int64_t row, Tally& tally) {
    if (tally.delivered() > 0) {
      pad_page();  // The row was refused at the edge of a page, and goes on with a new one.
    } else if (staged_) {
      sink_.pool.starts[row] = offset_ < 0 ? page_end_ - sink_.pool.values + offset_ : 0;
    }
    item.row = row;
    item.linked = staged_ && tally.delivered() == 0;
    tally.emitted += credit();
  }

  KOKKOS_FUNCTION int credit() const { return -offset_; }

  KOKKOS_FORCEINLINE_FUNCTION void spend(T const& value) {
    bundle_.shift_in(value);
    if ((++offset_ & (Bundle<T>::size - 1)) != 0) return;
    reinterpret_cast<Bundle<T>*>(page_end_ + offset_)[-1] = bundle_;
  }

  // Starts a page with this value.
  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (!staged_ && position == 0 && !may_refuse) {
      item.first.set(value);
      item.first_position = next_position(item);
      return true;
    }
    PagePool<T> const& pool = sink_.pool;
    int64_t const page = take_page();
    if (page >= sink_.soft_limit) full = true;
    if (page >= sink_.hard_limit) {
      // The item runs again, or else it broke its bound and the call throws.
      item.linked = false;
      return !may_refuse;
    }
    if (!staged_) {
      fill_page(page, {item.row, next_position(item)}, value);
      return true;
    }
    if (position >= linked_pages << staged_page_bits) item.linked = false;
    if (position == 0) {
      pool.starts[item.row] = page << staged_page_bits;
    } else if (item.linked) {
      pool.headers[((page_end_ - pool.values) >> staged_page_bits) - 1].link = page;
    }
    pool.headers[page] = {item.linked ? -1 : item.row, position};
    page_end_ = pool.values + ((page + 1) << staged_page_bits);
    offset_ = -(1 << staged_page_bits);
    spend(value);
    return true;
  }

  KOKKOS_FUNCTION void close(Item& item, Tally& tally) {
    tally.emitted -= credit();
    if (!staged_) return;
    sink_.pool.lengths[item.row] = tally.emitted;
    emitted_ += tally.emitted;
  }

  KOKKOS_FUNCTION static bool holds(Item const& item) { return item.first.present; }

  KOKKOS_FUNCTION int64_t draw(int count) {
    int64_t const first = sink_.first_page + fetch_add(&sink_.counters->taken, count);
    if (first + count > sink_.soft_limit) full = true;
    return first;
  }

  KOKKOS_FUNCTION void place(Item const& item, int64_t page) const {
    if (page < sink_.hard_limit) fill_page(page, {item.row, item.first_position}, item.first.get());
  }

  template <class Exec>
  KOKKOS_FUNCTION void unstage(Member<Exec> const& team, Warp<Exec> const& /*warp*/) const {
    team.team_barrier();
    auto const first = static_cast<int64_t>(*slab_ >> request_bits);
    int64_t const end = min(first + slab_pages, sink_.hard_limit);
    int64_t const unused = first + static_cast<int64_t>(*slab_ & request_mask);
    for (int64_t page = unused + team.team_rank(); page < end; page += team.team_size()) {
      sink_.pool.headers[page] = {};
    }
    // A growing pool moves these too, and memory checkers would report it.
    BELLOWS_IMPL_NO_UNROLL
    for (int64_t k = (unused << staged_page_bits) + team.team_rank(); k < end << staged_page_bits;
         k += team.team_size()) {
      sink_.pool.values[k] = from_bytes<T>(0);
    }
  }

  KOKKOS_FUNCTION void finish() {
    pad_page();
    if (sink_.rerun || emitted_ == 0) return;
    Peers const peers(sink_.counters);
    int64_t const all = peers.reduce(emitted_, Op::Sum{});
    if (peers.rank() == 0) fetch_add(&sink_.counters->emitted, all);
  }

 private:
  // These two are for a row that the threads of a team share.
  KOKKOS_FUNCTION int64_t next_position(Item const& item) const {
    return take_number(sink_.pool.lengths + item.row);
  }

  KOKKOS_FUNCTION void fill_page(int64_t page, PageHeader const& header, T const& value) const {
    sink_.pool.headers[page] = header;
    sink_.pool.values[page] = value;
  }

  // Stores the last bundle, and then the same again, so that no part of the page is uninitialised.
  KOKKOS_FUNCTION void pad_page() {
    BELLOWS_IMPL_NO_UNROLL
    while ((offset_ & (Bundle<T>::size - 1)) != 0) {
      spend(T(bundle_.values[Bundle<T>::size - 1].value));
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; offset_ < 0; offset_ += Bundle<T>::size) {
      *reinterpret_cast<Bundle<T>*>(page_end_ + offset_) = bundle_;
    }
  }

  KOKKOS_FUNCTION int64_t take_page() const {
    if (staged_) {
      uint64_t const word = fetch_add<Scope::team>(slab_, 1);
      auto const request = static_cast<int64_t>(word & request_mask);
      if (request < slab_pages) return static_cast<int64_t>(word >> request_bits) + request;
      if (request == slab_pages) {
        int64_t const first = sink_.first_page + fetch_add(&sink_.counters->taken, slab_pages);
        exchange<Scope::team>(slab_, static_cast<uint64_t>(first) << request_bits | 1);
        return first;
      }
    }
    return sink_.first_page + take_number(&sink_.counters->taken);
  }

  RaggedSink<T> const& sink_;
  uint64_t* slab_ = nullptr;
  T* page_end_ = nullptr;
  int offset_ = 0;  // of the next value from there
  Bundle<T> bundle_;
  int64_t emitted_ = 0;
  bool staged_ = false;
};

}  // namespace Bellows::Impl

#endif
