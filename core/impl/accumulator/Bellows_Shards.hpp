// An accumulator as kernels see it: several copies of its bins, over which the updates spread.
#ifndef BELLOWS_IMPL_SHARDS_HPP
#define BELLOWS_IMPL_SHARDS_HPP

#include <impl/accumulator/Bellows_Cells.hpp>
#include <impl/accumulator/Bellows_ShardOwner.hpp>
#include <impl/backend/Bellows_Neighbors.hpp>
#include <impl/backend/Bellows_Warp.hpp>

namespace Bellows::Impl {

// The host's shards come first, and then the GPU's. Where both reach the memory they share none,
// since a host thread updates its own without atomics, and a GPU's atomics do not exclude a host's.
struct ShardLayout {
  int64_t bins = 0;
  int64_t pitch = 0;         // cells from one shard to the next
  uint32_t host_shards = 0;  // a power of two, or 0
  uint32_t gpu_shards = 0;   // the same

  KOKKOS_FUNCTION uint32_t num_shards() const { return host_shards + gpu_shards; }
  KOKKOS_FUNCTION int64_t num_cells() const { return num_shards() * pitch; }
};

// Trivially copyable, and owns nothing.
template <class T, class Operation>
struct Shards {
  using Partial = Impl::Partial<T, Operation>;
  using Value = typename Partial::type;
  using Join = typename Partial::Join;
  using Cells = Impl::Cells<T, Operation>;

  ShardLayout layout;
  Cells cells{};
  uint64_t* owners = nullptr;  // of the host's shards

  KOKKOS_FUNCTION int64_t bins() const { return layout.bins; }

  // Any thread may call this at any time, with a bin that exists.
  KOKKOS_FUNCTION void combine_partial(int64_t bin, Value const& partial) const {
    BELLOWS_IMPL_ON_DEVICE((combine_on_gpu(bin, partial);))
    BELLOWS_IMPL_ON_HOST((combine_on_host(bin, partial);))
  }

  // All that a bin got, once the kernels that combine are done.
  KOKKOS_FUNCTION Value fold(int64_t bin) const {
    // A CPU overlaps the loads by itself.
    constexpr uint32_t batch =
        Target::lanes == 1 ? 1 : clamp(fold_batch_bytes / bytes_of<Value>, 1, max_gpu_shards);
    Value partial = cells.get(bin);
    for (uint32_t first = 1; first < layout.num_shards(); first += batch) {
      Uninitialized<Value> values[batch];
      BELLOWS_IMPL_UNROLL
      for (uint32_t b = 0; b < batch; ++b) {
        if (first + b < layout.num_shards())
          assign(values[b].value, cells.get((first + b) * layout.pitch + bin));
      }
      BELLOWS_IMPL_UNROLL
      for (uint32_t b = 0; b < batch; ++b) {
        if (first + b < layout.num_shards()) assign(partial, Join{}(partial, values[b].value));
      }
    }
    return partial;
  }

 private:
  void combine_on_host(int64_t bin, Value const& partial) const {
    // Without the search for a shard, the compiler can keep a loop's sum in a register.
    if (is_single_threaded) return cells.combine_alone(bin, partial);
    uint32_t const shard = own_shard(owners, layout.host_shards);
    if (shard == 0) return cells.combine(bin, partial);
    cells.combine_alone(shard * layout.pitch + bin, partial);
  }

  // One lane updates a cell for all its peers. Among many bins it has none, unless the input is
  // sorted or skewed, and then neighbours show it.
  KOKKOS_FUNCTION void combine_on_gpu(int64_t bin, Value const& partial) const {
    if (!Cells::locks && bins() > max_matched_bins &&
        !neighbors_agree(static_cast<uint32_t>(bin))) {
      cells.combine(gpu_cell(bin), partial);
    } else if constexpr (std::is_same_v<Cells, CarriedCells<T>>) {
      // A warp's sum of values this small has no carries, which halves its shuffles.
      constexpr T small = T{1} << 57;
      if (partial.carries != 0 || partial.wrapped < -small || partial.wrapped > small) {
        return cells.combine(gpu_cell(bin), partial);
      }
      Peers const peers(cells.cells + bin);
      T const sum = peers.reduce(partial.wrapped, Op::Sum{});
      if (peers.rank() == 0) cells.combine(gpu_cell(bin), Partial::of(sum));
    } else {
      Peers const peers(cells.cells + bin);
      Value const all = peers.reduce(partial, Join{});
      if (peers.rank() == 0) cells.combine(gpu_cell(bin), all);
    }
  }

  KOKKOS_FUNCTION int64_t gpu_cell(int64_t bin) const {
    return (layout.host_shards + (worker_hint() & (layout.gpu_shards - 1))) * layout.pitch + bin;
  }
};

}  // namespace Bellows::Impl

#endif
