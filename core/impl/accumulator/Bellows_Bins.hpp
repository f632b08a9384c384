// An accumulator's bins as its user counts them. Each has some parts, which are bins of the shards.
#ifndef BELLOWS_IMPL_BINS_HPP
#define BELLOWS_IMPL_BINS_HPP

#include <impl/accumulator/Bellows_FixedPoint.hpp>
#include <impl/accumulator/Bellows_Shards.hpp>

namespace Bellows::Impl {

// `split(value, add)` calls add(part, term) for each term that a value gives to the parts of its
// bin. `TermOperation` combines the terms. Usually the value is the one term of the one part.
template <class T, class Operation>
struct Encoding {
  using Term = T;
  using TermOperation = Operation;
  static constexpr int parts = 1;

  template <class Add>
  KOKKOS_FORCEINLINE_FUNCTION static void split(T const& value, Add const& add) {
    add(0, value);
  }
};

template <class T>
struct Encoding<T, Op::ExactSum> : FixedPoint<T> {
  using Term = int64_t;
  using TermOperation = Op::Sum;
};

// Trivially copyable, and owns nothing.
template <class T, class Operation>
struct Bins : Encoding<T, Operation> {
  using Term = typename Encoding<T, Operation>::Term;
  using TermOperation = typename Encoding<T, Operation>::TermOperation;
  using Shards = Impl::Shards<Term, TermOperation>;

  Shards shards;

  KOKKOS_FUNCTION int64_t count() const { return shards.bins() / Bins::parts; }

  // Any thread may call this at any time, with a bin that exists.
  KOKKOS_FORCEINLINE_FUNCTION void combine(int64_t bin, T const& value) const {
    Bins::split(value, [&](int part, Term const& term) {
      shards.combine_partial(bin * Bins::parts + part, Shards::Partial::of(term));
    });
  }
};

template <class T, class Operation>
constexpr bool check_accumulation() {
  if constexpr (!std::is_pointer_v<T>)
    static_assert(check_element<T>());  // Only `values` has a View of T.
  if constexpr (std::is_same_v<Operation, Op::ExactSum>) {
    static_assert(is_floating_word<T>,
                  "Bellows::Accumulator: Op::ExactSum is for float and double; for integers, "
                  "Op::Sum is exact");
    return true;
  } else {
    return check_operation<Operation, T>();
  }
}

}  // namespace Bellows::Impl

#endif
