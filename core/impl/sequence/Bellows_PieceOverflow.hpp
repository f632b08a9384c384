// The two overflows of an output whose values wait as pieces: one of values, and one of headers.
#ifndef BELLOWS_IMPL_PIECE_OVERFLOW_HPP
#define BELLOWS_IMPL_PIECE_OVERFLOW_HPP

#include <impl/sequence/Bellows_SequenceSink.hpp>

namespace Bellows::Impl {

// Throws if the items gave a sequence another number of values when they ran again.
inline void check_repeated(std::string const& label, std::optional<int64_t> first, int64_t second) {
  if (!first || *first == second) return;
  fail(label, "the items are not repeatable: they emitted ", *first, " values, and ", second,
       " when they ran again");
}

template <class Exec, class T>
class PieceOverflow {
 public:
  static constexpr int64_t record_bytes(bool staged) {
    return bytes_of<T> + (staged ? ceil_div(bytes_of<T>, 2) : bytes_of<PieceHeader>);
  }

  PieceOverflow(Exec const& exec, std::string const& label)
      : values_(exec, label, bytes_of<T>), headers_(exec, label, bytes_of<PieceHeader>) {}

  // Makes room for `expected` values, and for `short_pieces` besides the full columns among them.
  void open(LaunchConfig config, SequenceSink<T>& sink, int64_t expected, int64_t short_pieces) {
    int64_t const length = config.staged ? sink.columns.length : 1;
    bool const fixed = config.overflow_is_fixed || (config.has_room && is_gpu<Exec>);
    is_staged_ = config.staged;
    sink.columns_at_once = !config.staged || config.has_room ? 1
                           : fixed ? OutputTuning<Exec>::fixed_columns_at_once
                                   : OutputTuning<Exec>::columns_at_once;
    // Each thread may leave some of its columns unused, and a short piece is rounded up to a
    // multiple of the columns' `quantum`.
    int64_t const spare = config.threads * (sink.columns_at_once - 1);
    int64_t const unused = min(fixed ? spare : spare / 2, expected / length * sink.columns_at_once);
    int64_t const rounding = config.staged ? StageColumns<T>::quantum - 1 : 0;
    if (config.has_room) config.overflow_bytes = 0;

    OverflowSize size =
        config.overflow_size(bytes_of<T>, expected + unused * length + short_pieces * rounding,
                             config.staged ? config.running_items * (rounding + 1) : 0);
    if (fixed) size.margin += spare * length;
    size.piece = length * max(warp_lanes<Exec>, sink.columns_at_once) + rounding;
    values_.open(size, fixed);

    // At worst each full column is a piece, and a short one follows it. An overflow that can grow
    // starts with less.
    int64_t const halves = config.staged ? 2 : 1;
    int64_t const columns = expected / length;
    config.bound = ceil_div(min(config.bound, absurd_size), length);
    config.overflow_bytes /= halves * halves;
    size = config.overflow_size(
        bytes_of<PieceHeader>,
        (fixed || config.has_room ? halves * columns : columns / halves) + short_pieces,
        halves * config.running_items);
    headers_.open(size, fixed);
  }

  void attach(SequenceSink<T>& sink, OutputCounters* counters) {
    sink.counters = counters;
    sink.positions.overflow = values_.template for_kernel<T>(counters->overflow);
    sink.pieces = headers_.template for_kernel<PieceHeader>(counters->pieces);
  }

  // False once values have been lost.
  bool collect(OutputCounters const& report, bool counts_on) {
    OverflowCounters of_values = report.overflow;
    if (!is_staged_) of_values.taken = report.pieces.taken;  // see write_alone
    values_.collect(of_values, counts_on);
    headers_.collect(report.pieces, counts_on);
    if (!values_.has_lost() && !headers_.has_lost()) return true;
    values_.count_on();
    headers_.count_on();
    return false;
  }

  void make_room(double done) {
    values_.make_room(done);
    headers_.make_room(done);
  }

  void clear() {
    values_.clear();
    headers_.clear();
  }

  int64_t pieces() const { return headers_.used(); }
  OverflowRef<T> values() const { return values_.template ref<T>(); }
  OverflowRef<PieceHeader> headers() const { return headers_.template ref<PieceHeader>(); }

 private:
  Overflow<Exec> values_;
  Overflow<Exec> headers_;
  bool is_staged_ = false;
};

}  // namespace Bellows::Impl

#endif
