// Assembly from triplets. A stable sort brings the duplicates together, so they are added in an
// order that depends on the input alone.
#ifndef BELLOWS_IMPL_CRS_TRIPLETS_HPP
#define BELLOWS_IMPL_CRS_TRIPLETS_HPP

#include <Bellows_Select.hpp>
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

// A value under a key that has its row in the high bits and its column in the low ones.
template <class Matrix>
using Term =
    Keyed<std::conditional_t<sizeof(typename Matrix::ordinal_type) <= 4, uint64_t, __uint128_t>,
          typename Matrix::value_type>;

// Terms are summed in runs of this many first, or one thread would add all those of a hot entry.
// It is the same on every backend, since it decides how sums round.
inline constexpr int64_t run_terms = 256;

// The entries that sorted terms add up to.
template <class Key, class Scalar>
struct SummedTerms {
  Keyed<Key, Scalar> const* terms;
  int64_t num_terms;
  int column_bits;
  int64_t const* starts;  // each entry's first term
  int64_t nnz;
  Scalar* run_sums;  // set for the runs that lie within one entry

  KOKKOS_FUNCTION Coordinate coordinate(int64_t k) const {
    Key const key = terms[starts[k]].key;
    return {static_cast<int64_t>(key >> column_bits),
            static_cast<int64_t>(key & ((Key{1} << column_bits) - 1))};
  }

  KOKKOS_FUNCTION Scalar value(int64_t k) const {
    int64_t const end = k + 1 < nnz ? starts[k + 1] : num_terms;
    Scalar sum = terms[starts[k]].payload;
    for (int64_t t = starts[k] + 1; t < end;) {
      bool const whole_run = t % run_terms == 0 && t + run_terms <= end;
      sum += whole_run ? run_sums[t / run_terms] : terms[t].payload;
      t += whole_run ? run_terms : 1;
    }
    return sum;
  }

  // Sets run_sums[run].
  KOKKOS_FUNCTION void operator()(int64_t run) const {
    auto const* const first = terms + run * run_terms;
    if (first[0].key != first[run_terms - 1].key) return;
    Scalar sum = first[0].payload;
    for (int t = 1; t < run_terms; ++t) sum += first[t].payload;
    run_sums[run] = sum;
  }
};

template <class Input, class Term>
struct WriteTerms {
  using Key = decltype(Term::key);

  Input triplets;
  int column_bits;
  Term* terms;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    Coordinate const coordinate = triplets.coordinate(k);
    terms[k] = {
        static_cast<Key>(coordinate.row) << column_bits | static_cast<Key>(coordinate.column),
        static_cast<decltype(Term::payload)>(triplets.values(k))};
  }
};

template <class Term>
struct StartsEntry {
  Term const* terms;

  KOKKOS_FUNCTION bool operator()(int64_t t) const {
    return t == 0 || terms[t].key != terms[t - 1].key;
  }
};

template <class Exec, class Key, class Scalar, class Matrix>
Matrix sum_sorted_terms(Exec const& exec, Keyed<Key, Scalar> const* terms, int64_t n,
                        int column_bits, CrsBuilder<Matrix> const& builder) {
  using Space = typename Matrix::memory_space;
  auto const firsts = Bellows::select("Bellows::assemble::find_entries", Range<Exec>(exec, 0, n),
                                      StartsEntry<Keyed<Key, Scalar>>{terms});
  int64_t const nnz = firsts.count(exec);
  Temporary<int64_t*, Space> const starts(exec, "Bellows::assemble::starts", nnz);
  firsts.indices(exec, starts.view());
  Temporary<Scalar*, Space> const sums(exec, "Bellows::assemble::run_sums", n / run_terms);
  SummedTerms<Key, Scalar> const entries{terms, n, column_bits, starts.data(), nnz, sums.data()};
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
  builder.check_inside(exec, triplets, n, "triplet");

  Temporary<Term<Matrix>*, typename Matrix::memory_space> const terms(
      exec, "Bellows::assemble::terms", 2 * n);
  int const column_bits = bit_width(num_cols - 1);
  for_each_index(exec, "Bellows::assemble::terms", n,
                 WriteTerms<Input, Term<Matrix>>{triplets, column_bits, terms.data()});
  auto const* const ordered =
      radix_sort(exec, terms.data(), terms.data() + n, n, bit_width(num_rows - 1) + column_bits);
  return sum_sorted_terms(exec, ordered, n, column_bits, builder);
}

}  // namespace Bellows::Impl

#endif
