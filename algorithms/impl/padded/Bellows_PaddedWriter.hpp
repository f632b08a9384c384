// How a thread stores the values of its item's row.
#ifndef BELLOWS_IMPL_PADDED_WRITER_HPP
#define BELLOWS_IMPL_PADDED_WRITER_HPP

#include <impl/ordered/Bellows_Column.hpp>
#include <impl/padded/Bellows_PaddedStorage.hpp>

namespace Bellows::Impl {

// Where the values beyond the width wait. A page holds neighbouring values of one row.
template <class T>
struct PaddedOverflow {
  struct Header {
    int64_t row;
    int64_t position;  // of the page's first value
  };

  // The threads of a user's team share a row, so there a page is one value.
  KOKKOS_FUNCTION static constexpr int64_t page_size(bool staged) {
    return staged ? int64_t{1} << (bit_width(max(padded_page_bytes / bytes_of<T>, 1)) - 1) : 1;
  }

  T* values = nullptr;
  Header* headers = nullptr;
  int64_t pages = 0;
};

// The report's `size_after` is the length of the longest row, if that is beyond the width.
template <class T, class Layout>
struct PaddedTarget : SinkBase {
  PaddedRows<T, Layout> rows{};  // those that the call adds
  int64_t num_rows = 0;
  PaddedOverflow<T> overflow;
};

// A row that outgrows the width stops the round. If the writer `spills`, the rest of the row goes
// to the overflow. Otherwise the item is refused and runs again in a wider array, and its `emit` is
// no more than a comparison, a store and a count.
//
// Under a range, a row is one thread's, and a rerun simply writes all of it again. Under a
// TeamPolicy, the threads draw their positions from the row's length, and a rerun goes on from the
// width at which the row was refused.
template <class T, class Layout>
class PaddedWriter : public WriterBase {
  static constexpr int64_t page_size = PaddedOverflow<T>::page_size(true);

 public:
  static constexpr bool gives_credit = false;
  static constexpr bool numbers_items = true;

  using Argument = SequenceEmitter<PaddedWriter, T>;
  struct Item {
    int64_t row;
    T* next;         // the place of its next value, or the start of a shared row
    uint32_t width;  // zero for a row that does not exist
    int64_t page;    // the last that it took
  };

  KOKKOS_FUNCTION PaddedWriter(PaddedTarget<T, Layout> const& sink, bool spills)
      : sink_(sink), spills_(spills) {}

  KOKKOS_FUNCTION Argument argument(Item& item, Tally& tally, bool may_refuse) {
    return {*this, item, tally, may_refuse};
  }

  template <class Exec>
  KOKKOS_FUNCTION void stage(Member<Exec> const& /*team*/, Warp<Exec> const& /*warp*/,
                             StageLayout::Unit* /*stage*/) {
    owns_rows_ = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void open(Item& item, int64_t row, Tally& tally) const {
    item.row = row;
    item.next = sink_.rows.start(row);
    item.width = row < sink_.num_rows ? sink_.rows.width : 0;
    if (owns_rows_) tally = {0, 0};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool put(Item& item, int64_t position, bool may_refuse,
                                       T const& value) {
    if (!owns_rows_) return put_in_shared_row(item, may_refuse, value);
    if (BELLOWS_IMPL_LIKELY(static_cast<uint64_t>(position) < item.width)) {
      *item.next = value;
      item.next += sink_.rows.step();
    } else if (spills_) {
      spill(item, position, (position - item.width) & (page_size - 1), page_size, value);
    }
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(Item& item, Tally& tally) {
    if (owns_rows_) {
      sink_.rows.lengths[item.row] = static_cast<int>(min(tally.emitted, longest_padded_row));
      if (tally.emitted <= item.width) return;
      if (!spills_) tally.missing = tally.emitted - item.width;
      ask_for_width(tally.emitted);
    } else if (tally.missing > 0) {
      int64_t const uncounted = tally.missing - 1;  // Only the first one reached `put`.
      ask_for_width(fetch_add(shared_length(item), static_cast<uint32_t>(uncounted)) + uncounted);
    }
  }

 private:
  KOKKOS_FUNCTION bool put_in_shared_row(Item& item, bool may_refuse, T const& value) {
    int64_t const position = take_number(shared_length(item));
    if (position < item.width) {
      item.next[position * sink_.rows.step()] = value;
      return true;
    }
    ask_for_width(position + 1);
    if (spills_) spill(item, position, 0, 1, value);
    return !may_refuse;
  }

  // Only a call in which an item breaks its bound runs out of pages, and that call throws.
  KOKKOS_FORCEINLINE_FUNCTION void spill(Item& item, int64_t position, int64_t in_page,
                                         int64_t size, T const& value) const {
    PaddedOverflow<T> const& overflow = sink_.overflow;
    if (in_page == 0) item.page = fetch_add(&sink_.counters->taken, 1);
    if (item.page >= overflow.pages) return;
    if (in_page == 0) overflow.headers[item.page] = {item.row, position};
    overflow.values[item.page * size + in_page] = value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void ask_for_width(int64_t width) {
    full = true;
    raise_to(&sink_.counters->size_after, width);
  }

  // It passes the longest length that the host accepts before it can wrap.
  KOKKOS_FUNCTION uint32_t* shared_length(Item const& item) const {
    return reinterpret_cast<uint32_t*>(sink_.rows.lengths + item.row);
  }

  PaddedTarget<T, Layout> const& sink_;
  bool spills_;
  bool owns_rows_ = false;
};

// A container has one type of emitter, so `spills` is a variable. The compiler sees its value.
template <class T, class Layout, bool Spills>
struct PaddedSink : PaddedTarget<T, Layout> {
  struct Writer : PaddedWriter<T, Layout> {
    KOKKOS_FUNCTION explicit Writer(PaddedSink const& sink)
        : PaddedWriter<T, Layout>(sink, Spills) {}
  };
};

template <class T, class Space>
using PaddedEmitter =
    typename PaddedWriter<T, typename Kokkos::View<T**, Space>::array_layout>::Argument;

}  // namespace Bellows::Impl

#endif
