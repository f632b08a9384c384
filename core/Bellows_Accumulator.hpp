#ifndef BELLOWS_ACCUMULATOR_HPP
#define BELLOWS_ACCUMULATOR_HPP

#include <Bellows_Emit.hpp>
#include <Bellows_Op.hpp>
#include <impl/accumulator/Bellows_AccumulatorOutput.hpp>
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
    if (num_bins() != 1) {
      Impl::abort_with("Bellows::Accumulator: combine(x) needs one bin", 1, num_bins());
    }
    bins_.combine(0, value);
  }

  KOKKOS_FUNCTION void combine(std::int64_t bin, T const& value) const {
    Impl::check_index("Bellows::Accumulator: no such bin", bin, num_bins());
    bins_.combine(bin, value);
  }

  KOKKOS_FUNCTION std::int64_t num_bins() const { return bins_.count(); }

 private:
  friend Accumulator<T, Operation, Space>;

  Impl::Bins<T, Operation> bins_;
  Kokkos::View<std::uint64_t*, Space> storage_;  // keeps the shards alive
};

/// Combines values from any kernels, on any instances at once, into one result or one per bin.
/// Op::Sum accumulates numbers, and each part of a complex one, in 64 bits. Op::ExactSum
/// accumulates without any rounding.
template <class T, class Operation = Op::Sum, class Space = Impl::DefaultSpace>
class Accumulator {
  static_assert(Impl::check_accumulation<T, Operation>());

 public:
  using value_type = T;
  using memory_space = Space;
  using ref_type = AccumulatorRef<T, Operation, Space>;
  using emitter_type = Impl::AccumulatorEmitter<T, Operation>;

  Accumulator() = default;

  template <class Exec>
  Accumulator(Exec const& exec, std::string const& label, std::int64_t num_bins = 1)
      : state_(Impl::share<State>(exec, label, num_bins)) {}

  std::string const& label() const { return state_->label; }
  std::int64_t num_bins() const { return state_->bins.count(); }

  ref_type ref() const {
    ref_type made;
    made.bins_ = state_->bins;
    made.storage_ = state_->storage;
    return made;
  }

  /// Does not wait.
  template <class Exec>
  void clear(Exec const& exec) const {
    static_assert(Impl::check_access<Exec, Space>());
    state_->clear(exec);
  }

  /// The result of an accumulator with one bin. A signed sum outside T throws. Waits.
  template <class Exec>
  T value(Exec const& exec) const {
    return state_->value(exec);
  }

  /// Writes the result of each bin to a View of rank 0 or 1. A signed sum outside T aborts. Does
  /// not wait.
  template <class Exec, class Out>
  void value(Exec const& exec, Out const& out) const {
    static_assert(Impl::rank_of<Out> <= 1 && std::is_same_v<typename Out::value_type, T>,
                  "Bellows::Accumulator::value: pass a View of T, of rank 0 or 1");
    static_assert(Impl::check_access<Exec, typename Out::memory_space>());
    state_->write_values(exec, out);
  }

  /// Returns the result of each bin in a new View. Does not wait.
  template <class Exec>
  Kokkos::View<T*, Space> values(Exec const& exec) const {
    static_assert(Impl::check_element<T>());
    auto out = Impl::allocate<Kokkos::View<T*, Space>>(exec, label() + "::values", num_bins());
    value(exec, out);
    return out;
  }

 private:
  friend Impl::Access;
  using State = Impl::AccumulatorState<T, Operation, Space>;

  Impl::Shared<State> state_;
};

}  // namespace Bellows

#endif
