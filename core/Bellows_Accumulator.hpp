#ifndef BELLOWS_ACCUMULATOR_HPP
#define BELLOWS_ACCUMULATOR_HPP

#include <Bellows_Op.hpp>
#include <Bellows_Temporary.hpp>
#include <impl/accumulator/Bellows_AccumulatorCell.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Shared.hpp>

#include <cstdint>
#include <string>

namespace Bellows {

template <class T, class Operation, class Space>
class Accumulator;

/// An Accumulator as a kernel sees it. Any thread of any kernel may combine at any time.
template <class T, class Operation, class Space>
class AccumulatorRef {
 public:
  KOKKOS_FUNCTION void combine(T const& value) const {
    if (bins_ != 1) Impl::abort_with("Bellows::Accumulator: combine(x) needs one bin", 1, bins_);
    combine_into(0, value);
  }

  KOKKOS_FUNCTION void combine(std::int64_t bin, T const& value) const {
    Impl::check_index("Bellows::Accumulator: no such bin", bin, bins_);
    combine_into(bin, value);
  }

  KOKKOS_FUNCTION std::int64_t num_bins() const { return bins_; }

 private:
  friend Accumulator<T, Operation, Space>;
  using Partial = Impl::Partial<T, Operation>;
  using Join = typename Partial::Join;
  using Cell = Impl::AccumulatorCell<typename Partial::type, Join>;

  KOKKOS_FUNCTION void combine_into(std::int64_t bin, T const& value) const {
    Cell* const first = cells_.data() + bin;
    Impl::Peers const peers(first);
    auto const partial = peers.reduce(Partial::of(value), Join{});
    if (peers.rank() != 0) return;
    BELLOWS_IMPL_ON_DEVICE(
        (first[(Impl::worker_hint() & (shards_ - 1)) * pitch_].combine(partial);))
    BELLOWS_IMPL_ON_HOST((combine_on_host(first, partial);))
  }

  void combine_on_host(Cell* first, typename Partial::type const& partial) const {
    std::uint32_t const shard = Impl::own_shard(owners_.data(), shards_);
    if (shard == 0) return first->combine(partial);
    auto& mine = first[shard * pitch_].value;
    mine = Join{}(mine, partial);
  }

  KOKKOS_FUNCTION typename Partial::type fold(std::int64_t bin) const {
    auto partial = cells_(bin).value;
    for (std::uint32_t shard = 1; shard < shards_; ++shard) {
      partial = Join{}(partial, cells_(shard * pitch_ + bin).value);
    }
    return partial;
  }

  Kokkos::View<Cell*, Space> cells_;
  Kokkos::View<std::uint64_t*, Space> owners_;  // of each shard, if the host can reach them
  std::int64_t bins_ = 0;
  std::int64_t pitch_ = 0;    // cells from one shard to the next
  std::uint32_t shards_ = 0;  // a power of two
};

/// Combines values from any kernels, on any instances at once, into one result or one per bin.
/// The built-in operations accumulate numbers in 64 bits.
template <class T, class Operation = Op::Sum, class Space = Impl::DefaultSpace>
class Accumulator {
  static_assert(Impl::check_element<T>() && Impl::check_operation<Operation, T>());

 public:
  using value_type = T;
  using memory_space = Space;
  using ref_type = AccumulatorRef<T, Operation, Space>;

  Accumulator() = default;

  template <class Exec>
  Accumulator(Exec const& exec, std::string const& label, std::int64_t num_bins = 1)
      : state_(Impl::share<State>()) {
    using Tuning = Impl::OutputTuning<Exec>;
    constexpr auto cell_bytes = Impl::bytes_of<Cell>;
    ref_type& shards = state_->ref;
    state_->label = label;
    shards.bins_ = Impl::checked_size(label, "the number of bins", num_bins);
    // Shards share no cache line.
    shards.pitch_ = Impl::ceil_div(
        Impl::round_up(Impl::view_bytes<Cell*>(label, Impl::max(num_bins, 1)), 128), cell_bytes);
    auto const most = Impl::min(Tuning::accumulator_shards, 4 * std::int64_t{exec.concurrency()});
    auto const room = Tuning::accumulator_bytes / (shards.pitch_ * cell_bytes);
    shards.shards_ = 1U << (Impl::bit_width(Impl::clamp(room, 1, most)) - 1);
    shards.cells_ =
        Impl::allocate<Kokkos::View<Cell*, Space>>(exec, label, shards.shards_ * shards.pitch_);
    if constexpr (on_host) {
      shards.owners_ = Impl::allocate<decltype(shards.owners_)>(exec, label, shards.shards_);
      Impl::fill(exec, "Bellows::Accumulator::clear", shards.owners_.data(), shards.shards_,
                 std::uint64_t{0});
    }
    clear(exec);
  }

  std::string const& label() const { return state_->label; }
  std::int64_t num_bins() const { return state_->ref.bins_; }
  ref_type ref() const { return state_->ref; }

  /// Does not wait.
  template <class Exec>
  void clear(Exec const& exec) const {
    auto const& cells = state_->ref.cells_;
    Impl::fill(exec, "Bellows::Accumulator::clear", cells.data(), Impl::length_of(cells),
               Cell{Partial::none()});
  }

  /// The result of an accumulator with one bin. Waits.
  template <class Exec>
  T value(Exec const& exec) const {
    check_bins(1);
    Temporary<typename Partial::type, Space> const folded(exec, label());
    Impl::for_each_index(exec, "Bellows::Accumulator::fold", 1, Fold{ref(), folded.data()});
    auto const partial = Impl::read(exec, folded.data(), Space{});
    if constexpr (std::is_integral_v<typename Partial::type>) {
      if (!Partial::fits(partial)) {
        Impl::fail(label(), "the result is ", partial, ", which a type of ", sizeof(T),
                   " bytes does not hold; use a wider one");
      }
    }
    return Partial::result(partial);
  }

  /// Writes the result of each bin to a View of rank 0 or 1. Does not wait.
  template <class Exec, class Out>
  void value(Exec const& exec, Out const& out) const {
    static_assert(Impl::rank_of<Out> <= 1 && std::is_same_v<typename Out::value_type, T>,
                  "Bellows::Accumulator::value: pass a View of T, of rank 0 or 1");
    static_assert(Impl::check_access<Exec, typename Out::memory_space>());
    check_bins(static_cast<std::int64_t>(out.size()));
    Impl::for_each_index(exec, "Bellows::Accumulator::fold", num_bins(), Write<Out>{ref(), out});
  }

  /// The result of each bin, in a new View. Does not wait.
  template <class Exec>
  Kokkos::View<T*, Space> values(Exec const& exec) const {
    auto out = Impl::allocate<Kokkos::View<T*, Space>>(exec, label() + "::values", num_bins());
    value(exec, out);
    return out;
  }

  // nvcc needs the types of kernels to be public.
  struct Fold {
    ref_type shards;
    typename ref_type::Partial::type* out;

    KOKKOS_FUNCTION void operator()(std::int64_t bin) const { out[bin] = shards.fold(bin); }
  };

  template <class Out>
  struct Write {
    ref_type shards;
    Out out;

    KOKKOS_FUNCTION void operator()(std::int64_t bin) const {
      auto const partial = shards.fold(bin);
      if constexpr (std::is_integral_v<typename Partial::type>) {
        if (!Partial::fits(partial)) {
          Impl::abort_with("Bellows::Accumulator: the result does not fit its type", partial,
                           Impl::largest_size<T>);
        }
      }
      if constexpr (Impl::rank_of<Out> == 0) {
        out() = Partial::result(partial);
      } else {
        out(bin) = Partial::result(partial);
      }
    }
  };

 private:
  using Partial = typename ref_type::Partial;
  using Cell = typename ref_type::Cell;
  static constexpr bool on_host = Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible;

  struct State {
    static constexpr char const* kind = "Accumulator";
    std::string label;
    ref_type ref;
  };

  void check_bins(std::int64_t asked) const {
    if (asked != num_bins()) {
      Impl::fail(label(), "asked for ", asked, " results, but there are ", num_bins(), " bins");
    }
  }

  Impl::Shared<State> state_;
};

}  // namespace Bellows

#endif
