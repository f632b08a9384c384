// How a step's values get to a vector that is filled in any order.
#ifndef BELLOWS_IMPL_VECTOR_WRITER_HPP
#define BELLOWS_IMPL_VECTOR_WRITER_HPP

#include <impl/emit/Bellows_ContainerState.hpp>
#include <impl/sequence/Bellows_SequenceWriter.hpp>

namespace Bellows::Impl {

struct VectorTag;

template <class T, template <class> class WriterOf>
struct VectorSink : SequenceSink<T> {
  using Writer = WriterOf<T>;

  ContainerSink container;
  // Keeps a functor within its own arrays until a broken promise of room aborts the kernel.
  int64_t end_of_room = largest<int64_t>;

  template <class Exec>
  KOKKOS_FUNCTION void conclude(Warp<Exec> const& warp, OutputCounters& report,
                                Conclusion const& how) const {
    container.conclude(warp, report, how);
  }
};

// The columns of a warp share one atomic on the vector's size. At the end of the kernel, those of a
// whole team do.
template <class T>
class VectorWriter : public SequenceWriter<T> {
  using Base = SequenceWriter<T>;
  using Base::filled;
  using Base::share_;
  using Base::sink_;

 public:
  using typename Base::Item;
  static constexpr bool has_columns = true;

  KOKKOS_FUNCTION explicit VectorWriter(SequenceSink<T> const& sink) : Base(sink, Placement::any) {}

  KOKKOS_FORCEINLINE_FUNCTION SequenceEmitter<VectorTag, T> argument(Item& item, int64_t& count,
                                                                     Visit const& visit) {
    this->is_light_ = visit.is_light;
    return {*this, item, count, visit.holds};
  }

  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Lane<Exec> const& me, [[maybe_unused]] Step& step,
                                            [[maybe_unused]] Item (&items)[N]) {
    if constexpr (Warp<Exec>::lanes > 1) {
      if (step.is_batch) {
        int held = 0;
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < N; ++b) held += items[b].present;
        if (me.warp.any(held > this->left_)) flush(me.warp);
        BELLOWS_IMPL_UNROLL
        for (int b = 0; b < N; ++b) {
          if (items[b].present) this->push(items[b].get());
        }
      } else {
        items_ += step.run;
        if (me.warp.most(this->has_written_)) step.is_heavy = true;
        this->has_written_ = false;
        if (me.warp.any(2 * filled() > sink_.columns.length)) {
          step.next_run = this->fitting_run(step.next_run, flush(me.warp), items_, me.warp.lanes);
          items_ = 0;
        } else if (step.next_run > items_) {
          step.next_run = items_;
        }
      }
    }
  }

  // A CPU's batch has a value for every item. Those that are present go to the column.
  template <class Exec, int N>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Lane<Exec> const& me, Step& /*step*/,
                                            HeldBatch<T, N> const& batch) {
    uint64_t left = batch.holders();
    if (left == 0) return;
    if (this->left_ < N) flush(me.warp);
    T* next = this->next_;
    for (; left != 0; left &= left - 1) batch.copy(lowest_bit(left), next++);
    this->left_ -= static_cast<int>(next - this->next_);
    this->next_ = next;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void end_step(Teammate<Exec> const& me, Step& /*step*/,
                                            Item (&items)[1]) {
    int const turn = meet_holders(me, *share_, items[0].present, [&](int holders) {
      share_->first = sink_.positions.draw(holders, this->full);
    });
    if (items[0].present) assign(sink_.positions.of_draw(share_->first, turn), items[0].get());
  }

  using Base::finish;
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void finish(Lane<Exec> const& me) {
    int const through = running_sum(me.warp);
    int const count = me.warp.from_lane(me.warp.lanes - 1, through);
    auto const [drawn, in_team] =
        place_team(me, sink_.sums.in(me.stage), count, [&](int64_t all) BELLOWS_IMPL_INLINED {
          return me.warp.leads() && all > 0 ? sink_.positions.draw(all, this->full) : 0;
        });
    write(me.warp, through, count, drawn < 0 ? drawn - in_team : drawn + in_team);
  }

 private:
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int running_sum(Warp<Exec> const& warp) const {
    return static_cast<int>(warp.inclusive_sum(static_cast<uint32_t>(filled())));
  }

  // Returns the number of values.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION int flush(Warp<Exec> const& warp) {
    int const through = running_sum(warp);
    int const count = warp.from_lane(warp.lanes - 1, through);
    write(warp, through, count, warp.once([&]() BELLOWS_IMPL_INLINED {
      return sink_.positions.draw(count, this->full);
    }));
    return count;
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void write(Warp<Exec> const& warp, int through, int count,
                                         int64_t drawn) {
    Positions<T> const& positions = sink_.positions;
    if (T* const to = positions.as_array(drawn, count)) {
      return this->write_columns(warp, through, to);
    }
    int const own = filled();
    T const* const from = this->rewind();
    BELLOWS_IMPL_NO_UNROLL
    for (int k = 0; k < own; ++k) assign(positions.of_draw(drawn, through - own + k), from[k]);
  }

  int items_ = 0;  // of a lane, in the runs since the columns were empty
};

}  // namespace Bellows::Impl

#endif
