// What the copies of an Accumulator share: its memory, and the kernels that clear and read it.
#ifndef BELLOWS_IMPL_ACCUMULATOR_STATE_HPP
#define BELLOWS_IMPL_ACCUMULATOR_STATE_HPP

#include <Bellows_Temporary.hpp>
#include <impl/accumulator/Bellows_Bins.hpp>

#include <string>
#include <utility>

namespace Bellows::Impl {

// Shards for each side that reaches the memory, whichever of them `exec` is.
template <class Cell, class Space, class Exec>
ShardLayout lay_out_shards(Exec const& exec, std::string const& label, int64_t bins) {
  ShardLayout layout;
  layout.bins = bins;
  layout.pitch =
      ceil_div(round_up(view_bytes<Cell*>(label, max(bins, 1)), shard_alignment), bytes_of<Cell>);
  int64_t const room = all_shards_bytes / (layout.pitch * bytes_of<Cell>);
  auto const up_to = [room](int64_t most) { return bit_floor<uint32_t>(clamp(room, 1, most)); };
  if constexpr (Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible) {
    int64_t const threads =
        is_gpu<Exec> ? Kokkos::DefaultHostExecutionSpace().concurrency() : exec.concurrency();
    layout.host_shards = up_to(min(max_host_shards, shards_per_host_thread * threads));
  }
  if constexpr (!std::is_same_v<Space, Kokkos::HostSpace>) {  // A GPU can reach any other memory.
    layout.gpu_shards = up_to(bins > max_sharded_bins ? 1 : max_gpu_shards);
  }
  return layout;
}

template <class Shards>
struct ClearCells {
  Shards shards;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    shards.cells.reset(i, Shards::Partial::none());
  }
};

template <class Shards>
struct FoldBins {
  Shards shards;
  typename Shards::Value* out;

  KOKKOS_FUNCTION void operator()(int64_t bin) const { assign(out[bin], shards.fold(bin)); }
};

template <class Out>
KOKKOS_INLINE_FUNCTION auto& result_of_bin(Out const& out, [[maybe_unused]] int64_t bin) {
  if constexpr (rank_of<Out> == 0) {
    return out();
  } else {
    return out(bin);
  }
}

template <class T, class Operation, class Out>
struct WriteResults {
  Shards<T, Operation> shards;
  Out out;

  KOKKOS_FUNCTION void operator()(int64_t bin) const {
    auto const partial = shards.fold(bin);
    T const result = Partial<T, Operation>::result(partial);
    if constexpr (checks_overflow<Operation, T> && sizeof(T) < 8) {
      if (result != partial) {
        abort_with("Bellows::Accumulator: the sum does not fit its type", partial, largest<T>);
      }
    } else if constexpr (checks_overflow<Operation, T>) {
      if (partial.carries != 0) {
        abort_kernel("Bellows::Accumulator: the sum does not fit its type");
      }
    }
    assign(result_of_bin(out, bin), result);
  }
};

template <class T, class Out>
struct RoundExactSums {
  Shards<int64_t, Op::Sum> shards;
  CarriedSum<int64_t> const* folded;  // null unless an earlier kernel has folded the shards
  Out out;

  KOKKOS_FUNCTION void operator()(int64_t bin) const {
    int64_t const first = bin * FixedPoint<T>::parts;
    result_of_bin(out, bin) = FixedPoint<T>::round(
        [&](int part) { return folded ? folded[first + part] : shards.fold(first + part); });
  }
};

template <class T, class Operation, class Space>
struct AccumulatorState {
  using Bins = Impl::Bins<T, Operation>;
  using Shards = typename Bins::Shards;
  using Partial = typename Shards::Partial;
  using Cells = typename Shards::Cells;
  using Cell = typename Cells::Cell;
  using Storage = Kokkos::View<uint64_t*, Space>;
  static constexpr char const* kind = "Accumulator";
  static constexpr char const* fold_label = "Bellows::Accumulator::fold";
  static constexpr bool is_exact = std::is_same_v<Operation, Op::ExactSum>;

  template <class Exec>
  AccumulatorState(Exec const& exec, std::string name, int64_t count) : label(std::move(name)) {
    checked_size(label, "the number of bins", count);
    ShardLayout const layout =
        lay_out_shards<Cell, Space>(exec, label, saturating_product(count, Bins::parts));
    int64_t const cell_words = ceil_div(Cells::planes * layout.num_cells() * bytes_of<Cell>, 8);
    storage = allocate<Storage>(exec, label, cell_words + layout.host_shards);
    Shards& shards = bins.shards;
    shards.layout = layout;
    shards.cells = Cells::at(reinterpret_cast<Cell*>(storage.data()), layout.num_cells());
    shards.owners = storage.data() + cell_words;
    fill(exec, "Bellows::Accumulator::clear", shards.owners, layout.host_shards, uint64_t{0});
    clear(exec);
  }

  template <class Exec>
  void clear(Exec const& exec) const {
    int64_t const cells = bins.shards.layout.num_cells();
    ClearCells<Shards> const reset{bins.shards};
    if (is_synchronous<Exec> && cells <= caller_fill_bytes / bytes_of<Cell>) {
      for (int64_t i = 0; i < cells; ++i) reset(i);
    } else {
      for_each_index(exec, "Bellows::Accumulator::clear", cells, reset);
    }
  }

  // The result of the only bin. Waits.
  template <class Exec>
  T value(Exec const& exec) const {
    check_bins(1);
    if constexpr (is_exact) {
      Temporary<T, Space> const rounded(exec, label);
      write_values(exec, rounded.view());
      return read(exec, rounded.data(), Space{});
    } else {
      return checked_result(read(exec, fold(exec).data(), Space{}));
    }
  }

  template <class Exec>
  Temporary<typename Partial::type*, Space> fold(Exec const& exec) const {
    Temporary<typename Partial::type*, Space> folded(exec, label, bins.shards.bins());
    for_each_index(exec, fold_label, bins.shards.bins(),
                   FoldBins<Shards>{bins.shards, folded.data()});
    return folded;
  }

  T checked_result(typename Partial::type const& partial) const {
    T const result = Partial::result(partial);
    if constexpr (checks_overflow<Operation, T> && sizeof(T) < 8) {
      if (result != partial) {
        fail(label, "the sum is ", partial, ", which a type of ", sizeof(T),
             " bytes does not hold; use a wider one");
      }
    } else if constexpr (checks_overflow<Operation, T>) {
      if (partial.carries != 0) {
        fail(label, "the sum is ", partial.carries > 0 ? "above" : "below",
             " the range of a signed type of ", sizeof(T), " bytes");
      }
    }
    return result;
  }

  template <class Exec, class Out>
  void write_values(Exec const& exec, Out const& out) const {
    check_bins(static_cast<int64_t>(out.size()));
    if constexpr (is_exact) {
      // One thread would take long over every shard of every part. Many bins have a shard a side.
      Temporary<typename Partial::type*, Space> folded;
      if (bins.shards.layout.num_shards() > 2) folded = fold(exec);
      for_each_index(exec, "Bellows::Accumulator::round", bins.count(),
                     RoundExactSums<T, Out>{bins.shards, folded.data(), out});
    } else {
      for_each_index(exec, fold_label, bins.count(),
                     WriteResults<T, Operation, Out>{bins.shards, out});
    }
  }

  void check_bins(int64_t asked) const {
    if (asked != bins.count()) {
      fail(label, "asked for ", asked, " results, but there are ", bins.count(), " bins");
    }
  }

  std::string label;
  Storage storage;  // the cells, and then the owners
  Bins bins;
};

}  // namespace Bellows::Impl

#endif
