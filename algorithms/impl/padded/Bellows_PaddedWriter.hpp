// How a thread stores the values of its item's row.
#ifndef BELLOWS_IMPL_PADDED_WRITER_HPP
#define BELLOWS_IMPL_PADDED_WRITER_HPP

#include <impl/padded/Bellows_PaddedStorage.hpp>
#include <impl/sequence/Bellows_SequenceWriter.hpp>

namespace Bellows::Impl {

struct PaddedTag;

template <class T, class Layout>
class PaddedWriter;

// The report's `size_after` is the length of the longest row, if that is beyond the width.
template <class T, class Layout>
struct PaddedSink : SequenceSink<T> {
  using Writer = PaddedWriter<T, Layout>;

  PaddedRows<T, Layout> rows{};  // those that the call adds
  int64_t num_rows = 0;
};

// The cursor starts on the item's row. What is beyond the width waits in pieces, of which a row's
// last may be partly unused.
template <class T, class Layout>
class PaddedWriter : public SequenceWriter<T> {
  using Base = SequenceWriter<T>;

 public:
  using typename Base::Item;
  static constexpr bool numbers_items = true;

  KOKKOS_FUNCTION explicit PaddedWriter(PaddedSink<T, Layout> const& sink)
      : Base(sink, Placement::padded_row), rows_(sink.rows), num_rows_(sink.num_rows) {
    this->is_light_ = true;  // Rows seldom exceed the width.
  }

  KOKKOS_FORCEINLINE_FUNCTION SequenceEmitter<PaddedTag, T> argument(Item& item, int64_t& count,
                                                                     Visit const& visit) {
    this->origin_ = visit.row;
    this->next_ = rows_.start(visit.row);
    this->stride_ = rows_.step();
    this->spilled_ = this->left_ = visit.row < num_rows_ ? rows_.width : 0;
    return {*this, item, count, false};
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(Visit const& visit, int64_t count) {
    if (!this->has_cursor_) return;
    set_length(visit.row, count);
    this->store_open_piece();
  }

  using Base::finish;
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void finish(Teammate<Exec> const& me) const {
    me.team.team_barrier();
    if (me.caller.rank == 0) set_length(this->origin_, this->share_->length);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void set_length(int64_t row, int64_t length) const {
    rows_.lengths[row] = static_cast<int>(min(length, longest_padded_row));
    int64_t* const longest = &this->sink_.counters->size_after;
    if (length > rows_.width && length > load_relaxed(longest)) raise_to(longest, length);
  }

  PaddedRows<T, Layout> rows_;
  int64_t num_rows_;
};

}  // namespace Bellows::Impl

#endif
