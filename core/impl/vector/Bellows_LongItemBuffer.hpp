// How a lane that is left alone with a long item appends. Once its warp's buffer is full, it would
// wait for an atomic for each value. So each warp has a second, small buffer, which the first such
// lane of a step claims and writes out by itself. Nobody waits for it.
#ifndef BELLOWS_IMPL_LONG_ITEM_BUFFER_HPP
#define BELLOWS_IMPL_LONG_ITEM_BUFFER_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// Those of a team's warps.
template <class T>
struct LongItemBuffers {
  LongItemBuffers() = default;
  LongItemBuffers(StageLayout& stage, int warps, int of_own_buffer)
      : size(static_cast<int>(max(of_own_buffer / long_buffer_part, 2))),
        values(stage.add<T>(int64_t{warps} * size)),
        claims(stage.add<uint32_t>(warps)) {}

  int size = 0;
  StageLayout::Array<T> values;
  StageLayout::Array<uint32_t> claims;
};

// Unless this is staged it never opens, and the compiler removes it.
template <class T>
class LongItemBuffer {
 public:
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void stage(LongItemBuffers<T> const& all, Warp<Exec> const& warp,
                                         StageLayout::Unit* memory) {
    exists_ = true;
    size_ = all.size;
    end_ = all.values.in(memory) + (warp.in_team + 1) * size_;
    claim_ = all.claims.in(memory) + warp.in_team;
    release(warp);
  }

  // For the value at this position of its item. True if there is room then.
  KOKKOS_FORCEINLINE_FUNCTION bool open(int64_t position) {
    // The second test shows the compiler that a functor which emits once never gets further.
    if (!exists_ || position == 0 || position < size_) return false;
    if (state_ == State::unclaimed) {
      // Lanes that append together share their atomics.
      if (Peers(claim_).size() > 1 || compare_exchange<Scope::team>(claim_, 0U, 1U) != 0)
        return false;
    }
    state_ = State::open;
    next_ = -size_;
    return true;
  }

  KOKKOS_FUNCTION int room() const { return -next_; }
  KOKKOS_FORCEINLINE_FUNCTION void push(T const& value) { end_[next_++] = value; }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void flush(Sink const& sink, bool& full) {
    if (state_ != State::open) return;
    int const count = size_ + next_;
    T const* const values = end_ - size_;
    int64_t const first = sink.draw(count, full);
    int k = 0;
    BELLOWS_IMPL_NO_UNROLL
    for (; !full && k + 4 <= count; k += 4) {  // so that their loads overlap
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < 4; ++r) sink.data[first + k + r] = values[k + r];
    }
    BELLOWS_IMPL_NO_UNROLL
    for (; k < count; ++k) sink.at(first + k) = values[k];
    state_ = State::claimed;
    next_ = 0;
  }

  // The whole warp calls this between two syncs.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void release(Warp<Exec> const& warp) {
    if (exists_ && warp.leads()) *claim_ = 0;
    state_ = State::unclaimed;
  }

 private:
  enum class State { unclaimed, claimed, open } state_ = State::unclaimed;  // by this lane
  bool exists_ = false;
  int size_ = 0;
  T* end_ = nullptr;
  int next_ = 0;  // from the end
  uint32_t* claim_ = nullptr;
};

}  // namespace Bellows::Impl

#endif
