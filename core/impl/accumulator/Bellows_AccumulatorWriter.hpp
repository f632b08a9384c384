// How a kernel of parallel_emit adds to an accumulator: one bin in registers, a few on the team's
// stage, and many where they are.
#ifndef BELLOWS_IMPL_ACCUMULATOR_WRITER_HPP
#define BELLOWS_IMPL_ACCUMULATOR_WRITER_HPP

#include <Bellows_Error.hpp>
#include <impl/accumulator/Bellows_Bins.hpp>
#include <impl/emit/Bellows_Emitter.hpp>

namespace Bellows::Impl {

// A bin on the stage is a word. That of a 64-bit signed sum passes its carries on at once.
template <class T, class Operation>
struct StagedBin {
  using Partial = Impl::Partial<T, Operation>;
  using Value = typename Partial::type;
  static constexpr bool carried = std::is_same_v<Cells<T, Operation>, CarriedCells<T>>;
  static constexpr bool exists = !Cells<T, Operation>::locks;
  using Cell = std::conditional_t<carried, T, Value>;

  KOKKOS_FUNCTION static Cell none() {
    if constexpr (carried) {
      return 0;
    } else {
      return Partial::none();
    }
  }

  KOKKOS_FUNCTION static Value value_of(Cell const& cell) {
    if constexpr (carried) {
      return Partial::of(cell);
    } else {
      return cell;
    }
  }
};

// The stage holds the bins of the shards, which are the parts of the user's.
template <class T, class Operation>
using StagedBinOf =
    StagedBin<typename Bins<T, Operation>::Term, typename Bins<T, Operation>::TermOperation>;

template <class T, class Operation>
class AccumulatorWriter;

template <class T, class Operation>
struct AccumulatorSink : SinkBase {
  using Writer = AccumulatorWriter<T, Operation>;

  Bins<T, Operation> bins;
  StageLayout::Array<typename StagedBinOf<T, Operation>::Cell> staged_bins;
  int copies = 0;  // of each staged bin, side by side: a power of two, or 0
};

/// `Accumulator::emitter_type`.
template <class T, class Operation>
class AccumulatorEmitter : NotCopyable {
  using Writer = AccumulatorWriter<T, Operation>;

 public:
  KOKKOS_FUNCTION AccumulatorEmitter(Writer& writer, typename Writer::Item& item,
                                     Visit const& visit)
      : writer_(writer), item_(item), holds_(visit.holds), muted_(visit.rerun) {}

  /// For an accumulator with one bin.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(T const& value) const {
    if (!muted_) writer_.put(item_, holds_, value);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t bin, T const& value) const {
    if (!muted_) writer_.put(item_, holds_, bin, value);
  }

 private:
  Writer& writer_;
  typename Writer::Item& item_;
  bool holds_;
  bool muted_;
};

template <class T, class Operation>
class AccumulatorWriter : public WriterBase {
  using Bins = Impl::Bins<T, Operation>;
  using Term = typename Bins::Term;
  using Bin = StagedBinOf<T, Operation>;
  using Partial = typename Bin::Partial;
  using Value = typename Partial::type;
  using Join = typename Partial::Join;

  struct Update {
    int64_t bin;
    T value;
  };

 public:
  using Argument = AccumulatorEmitter<T, Operation>;
  using Item = Held<Update>;

  KOKKOS_FUNCTION explicit AccumulatorWriter(AccumulatorSink<T, Operation> const& sink)
      : sink_(sink) {}

  KOKKOS_FUNCTION Argument argument(Item& item, int64_t& /*count*/, Visit const& visit) {
    return {*this, item, visit};
  }

  using WriterBase::end_step;
  using WriterBase::start;

  template <class Exec>
  KOKKOS_FUNCTION void start(Lane<Exec> const& me) {
    auto const& team = me.team;
    staged_ = true;
    bins_ = sink_.staged_bins.in(me.stage);
    copy_ = me.warp.lane & (sink_.copies - 1);
    if (!uses_stage()) return;
    for (int k = team.team_rank(); k < num_staged() * sink_.copies; k += team.team_size()) {
      assign(bins_[k], Bin::none());
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void put([[maybe_unused]] Item& item, [[maybe_unused]] bool holds,
                                       T const& value) {
    if constexpr (Bins::parts == 1) {
      assign(own_, Join{}(own_, Partial::of(value)));
    } else {  // Registers cannot be indexed by a part.
      put(item, holds, 0, value);
    }
    has_own_ = true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void put(Item& item, bool holds, int64_t bin, T const& value) {
    if (holds && staged_ && !item.present) {
      item.set({bin, value});
    } else if (uses_stage()) {
      add_on_stage({bin, value});
    } else {
      add_directly({bin, value});
    }
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Lane<Exec> const& me, Step& step,
                                            Item (&items)[N]) const {
    if (!step.is_batch) return;
    if (uses_stage()) {
      BELLOWS_IMPL_UNROLL
      for (int b = 0; b < N; ++b) {
        if (items[b].present) add_on_stage(items[b].get());
      }
    } else {
      drain(me.warp, items, holders(items), [&](Update const& update) {
        add_directly(update);
        return true;
      });
    }
  }

  template <class Exec>
  KOKKOS_FUNCTION void finish(Lane<Exec> const& me) const {
    auto const& team = me.team;
    add_own();
    if (!uses_stage()) return;
    team.team_barrier();
    for (int bin = team.team_rank(); bin < num_staged(); bin += team.team_size()) {
      Value all = Partial::none();
      // Each thread starts at another copy, and so at another bank.
      for (int k = 0; k < sink_.copies; ++k) {
        assign(all, Join{}(all, Bin::value_of(bins_[bin * sink_.copies + (k ^ copy_)])));
      }
      sink_.bins.shards.combine_partial(bin, all);
    }
  }

  template <class Exec>
  KOKKOS_FUNCTION void finish(Teammate<Exec> const& /*me*/) const {
    add_own();
  }

 private:
  KOKKOS_FUNCTION void add_own() const {
    if (!has_own_) return;
    if (sink_.bins.count() != 1) {
      abort_with("Bellows::Accumulator: emit(x) needs one bin", 1, sink_.bins.count());
    }
    if constexpr (Bins::parts == 1) sink_.bins.shards.combine_partial(0, own_);
  }

  KOKKOS_FUNCTION bool uses_stage() const { return Bin::exists && staged_ && sink_.copies > 0; }
  KOKKOS_FUNCTION int num_staged() const { return static_cast<int>(sink_.bins.shards.bins()); }

  KOKKOS_FUNCTION void check_bin(int64_t bin) const {
    check_index("Bellows::Accumulator: no such bin", bin, sink_.bins.count());
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_on_stage(Update const& update) const {
    check_bin(update.bin);
    Bins::split(update.value, [&](int part, Term const& term) {
      add_term(static_cast<int>(update.bin) * Bins::parts + part, term);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_term(int bin, [[maybe_unused]] Term const& term) const {
    [[maybe_unused]] auto* const cell = bins_ + bin * sink_.copies + copy_;
    if constexpr (Bin::carried) {
      int const carry = combine_word<Op::Sum, Scope::team>(cell, term);
      if (carry != 0) sink_.bins.shards.combine_partial(bin, {0, carry});
    } else if constexpr (Bin::exists) {
      combine_word_unchecked<Join, Scope::team>(cell, Partial::of(term));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_directly(Update const& update) const {
    check_bin(update.bin);
    sink_.bins.combine(update.bin, update.value);
  }

  FromKernel<AccumulatorSink<T, Operation>> sink_;
  Value own_ = Partial::none();
  typename Bin::Cell* bins_ = nullptr;
  int copy_ = 0;  // that this lane updates
  bool has_own_ = false;
  bool staged_ = false;
};

}  // namespace Bellows::Impl

#endif
