// Assembly from triplets. A stable sort brings the duplicates together, so they are added in an
// order that depends on the input alone.
#ifndef BELLOWS_IMPL_CRS_TRIPLETS_HPP
#define BELLOWS_IMPL_CRS_TRIPLETS_HPP

#include <Bellows_Select.hpp>
#include <impl/base/Bellows_Combine.hpp>
#include <impl/crs/Bellows_CrsBuild.hpp>
#include <impl/primitives/Bellows_RadixSort.hpp>

namespace Bellows::Impl {

template <class Rows, class Columns, class Values>
struct Triplets {
  Rows rows;
  Columns columns;
  Values values;

  KOKKOS_FUNCTION Coordinate coordinate(int64_t k) const {
    return {static_cast<int64_t>(rows(k)), static_cast<int64_t>(columns(k))};
  }
};

// A key has its row in the high bits and its column in the low ones. This is the key of indices
// wider than 32 bits, since not every device compiler has an integer of 128.
struct alignas(16) WideKey {
  uint64_t low;
  uint64_t high;

  // The 64 bits from bit `shift` on.
  KOKKOS_FUNCTION uint64_t operator>>(int shift) const {
    return shift >= 64 ? high >> (shift - 64) : low >> shift | high << 1 << (63 - shift);
  }
  KOKKOS_FUNCTION bool operator!=(WideKey const& other) const {
    return low != other.low || high != other.high;
  }
};

template <>
struct RadixKey<WideKey> {
  static constexpr int bits = 128;

  KOKKOS_FUNCTION static uint32_t from(WideKey const& key, int shift) {
    return static_cast<uint32_t>(key >> shift);
  }
};

template <class Key>
KOKKOS_INLINE_FUNCTION Key key_of(Coordinate const& at, int column_bits) {
  auto const row = static_cast<uint64_t>(at.row);
  uint64_t const low = row << column_bits | static_cast<uint64_t>(at.column);
  if constexpr (std::is_same_v<Key, WideKey>) {
    return {low, row >> 1 >> (63 - column_bits)};
  } else {
    return low;
  }
}

template <class Key>
KOKKOS_INLINE_FUNCTION Coordinate coordinate_of(Key const& key, int column_bits) {
  return {static_cast<int64_t>(key >> column_bits),
          static_cast<int64_t>((key >> 0) & ((uint64_t{1} << column_bits) - 1))};
}

// How triplets of Values are sorted and summed for a Matrix. Integers are summed exactly and
// checked afterwards, except that unsigned ones which the matrix holds may wrap.
template <class Matrix, class Value>
struct TermTraits {
  using Scalar = typename Matrix::value_type;
  using Key = std::conditional_t<sizeof(typename Matrix::ordinal_type) <= 4, uint64_t, WideKey>;
  static constexpr bool converts_late = may_not_fit<Value, Scalar>();
  static constexpr bool exact = converts_late || (can_wrap<Scalar> && std::is_signed_v<Scalar>);
  using Term = Keyed<Key, std::conditional_t<converts_late, Value, Scalar>>;
  using Sum = std::conditional_t<exact, IntegerSum, WideSum<Scalar>>;
};

// Terms are summed in runs of this many first, or one thread would add all those of a hot entry.
// It is the same on every backend, since it decides how sums round.
inline constexpr int64_t run_terms = 256;

// The entries that sorted terms add up to.
template <class Term, class Sum>
struct SummedTerms {
  Term const* terms;
  int64_t num_terms;
  int column_bits;
  int64_t const* starts;  // each entry's first term
  int64_t nnz;
  Sum* run_sums;  // set for the runs that lie within one entry

  KOKKOS_FUNCTION Coordinate coordinate(int64_t k) const {
    return coordinate_of(terms[starts[k]].key, column_bits);
  }

  KOKKOS_FUNCTION Sum value(int64_t k) const {
    int64_t const end = k + 1 < nnz ? starts[k + 1] : num_terms;
    Sum sum(terms[starts[k]].payload);
    for (int64_t t = starts[k] + 1; t < end;) {
      bool const whole_run = t % run_terms == 0 && t + run_terms <= end;
      sum += whole_run ? run_sums[t / run_terms] : Sum(terms[t].payload);
      t += whole_run ? run_terms : 1;
    }
    return sum;
  }

  // Sets run_sums[run].
  KOKKOS_FUNCTION void operator()(int64_t run) const {
    auto const* const first = terms + run * run_terms;
    if (first[0].key != first[run_terms - 1].key) return;
    Sum sum(first[0].payload);
    for (int t = 1; t < run_terms; ++t) sum += Sum(first[t].payload);
    run_sums[run] = sum;
  }
};

// The source of the sort.
template <class Input, class Term>
struct ReadTerms {
  Input triplets;
  int column_bits;

  KOKKOS_FUNCTION Term operator()(int64_t k) const {
    return {key_of<decltype(Term::key)>(triplets.coordinate(k), column_bits),
            static_cast<decltype(Term::payload)>(triplets.values(k))};
  }
  KOKKOS_FUNCTION static bool keeps(int64_t /*k*/, Term const& /*term*/) { return true; }
  KOKKOS_FUNCTION static void prefetch(int64_t /*begin*/, int64_t /*end*/) {}
};

template <class Term>
struct StartsEntry {
  Term const* terms;

  KOKKOS_FUNCTION bool operator()(int64_t t) const {
    return t == 0 || terms[t].key != terms[t - 1].key;
  }
};

template <class Sum, class Exec, class Term, class Matrix>
Matrix sum_sorted_terms(Exec const& exec, Term const* terms, int64_t n, int column_bits,
                        CrsBuilder<Matrix> const& builder) {
  using Space = typename Matrix::memory_space;
  auto const firsts = Bellows::select("Bellows::assemble::find_entries", Range<Exec>(exec, 0, n),
                                      StartsEntry<Term>{terms});
  int64_t const nnz = firsts.count(exec);
  Temporary<int64_t*, Space> const starts(exec, "Bellows::assemble::starts", nnz);
  firsts.indices(exec, starts.view());
  Temporary<Sum*, Space> const sums(exec, "Bellows::assemble::run_sums", n / run_terms);
  SummedTerms<Term, Sum> const entries{terms, n, column_bits, starts.data(), nnz, sums.data()};
  for_each_index(exec, "Bellows::assemble::sum_blocks", n / run_terms, entries);
  return builder.build(exec, entries, nnz);
}

template <class Matrix, class Exec, class Rows, class Columns, class Values>
Matrix from_triplets(Exec const& exec, int64_t num_rows, int64_t num_cols, Rows const& rows,
                     Columns const& columns, Values const& values, Storage storage) {
  static_assert(check_view<Exec, Rows>() && check_view<Exec, Columns>() &&
                check_view<Exec, Values>());
  static_assert(rank_of<Rows> == 1 && rank_of<Columns> == 1 && rank_of<Values> == 1 &&
                    std::is_integral_v<typename Rows::value_type> &&
                    std::is_integral_v<typename Columns::value_type>,
                "Bellows::assemble: pass rank-1 Views of integer rows, integer columns and values");
  CrsBuilder<Matrix> const builder(label_or(values, "assemble"), num_rows, num_cols, storage);
  int64_t const n = length_of(rows);
  if (length_of(columns) != n || length_of(values) != n) {
    fail(builder.label, "assemble needs Views of one length, but got ", n, " rows, ",
         length_of(columns), " columns and ", length_of(values), " values");
  }
  using Input = Triplets<Rows, Columns, Values>;
  Input const triplets{rows, columns, values};
  builder.template check_inside<typename Rows::non_const_value_type,
                                typename Columns::non_const_value_type>(exec, triplets, n,
                                                                        "triplet");

  using Traits = TermTraits<Matrix, typename Values::non_const_value_type>;
  using Term = typename Traits::Term;
  Temporary<Term*, typename Matrix::memory_space> const terms(exec, "Bellows::assemble::terms", n);
  int const column_bits = bit_width(num_cols - 1);
  radix_sort(exec, "Bellows::assemble", ReadTerms<Input, Term>{triplets, column_bits}, n,
             bit_width(num_rows - 1) + column_bits, terms.data(), n);
  return sum_sorted_terms<typename Traits::Sum>(exec, terms.data(), n, column_bits, builder);
}

}  // namespace Bellows::Impl

#endif
