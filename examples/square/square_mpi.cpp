// Forms A*A on several ranks. Each sums the products of its share of the inner indices, and sends
// each partial sum to the rank that owns its row.

#include <Bellows_GroupBy.hpp>
#include <Bellows_MPI.hpp>

#include "products.hpp"
#include "summary.hpp"

namespace Examples {

// Collective. The entries of the rows that this rank owns, summed over all ranks.
Entries combine_on_owners(Exec const& exec, Entries const& partial, int ranks) {
  auto const mine = partial.extract(exec);
  auto const keys = mine.keys;
  // [begin exchange]
  auto const by_owner = Bellows::group_by(
      "by_owner", Range(exec, 0, length(keys)), ranks,
      KOKKOS_LAMBDA(std::int64_t e) { return keys(e)[0] % ranks; });
  Bellows::Exchange const exchange(exec, MPI_COMM_WORLD, by_owner);
  decltype(mine.keys) const positions("positions", exchange.num_received());
  decltype(mine.values) const values("values", exchange.num_received());
  exchange.apply(exec, mine.keys, positions);
  exchange.apply(exec, mine.values, values);
  // [end exchange]

  Entries owned(exec, "owned");
  Bellows::parallel_emit(
      "combine", Range(exec, 0, length(values)), owned,
      KOKKOS_LAMBDA(std::int64_t e, Entries::emitter_type & emit) {
        emit(Position{{positions(e)[0], positions(e)[1]}}, values(e));
      });
  return owned;
}

void add_terms(Exec const& exec, ExactSums const& total, std::vector<double> const& values) {
  auto const terms = to_device("terms", values);
  auto const sum = total.ref();
  Kokkos::parallel_for(
      "add terms", Range(exec, 0, length(terms)),
      KOKKOS_LAMBDA(std::int64_t k) { sum.combine(terms(k)); });
  exec.fence();  // `terms` has to outlive the kernel.
}

// Collective, with the result on rank 0. The ranks' sums may cancel, so none may be rounded. Each
// gives up its nearest double again and again, until nothing is left of it.
ExactSums move_to_root(Exec const& exec, ExactSums const& mine, int ranks) {
  constexpr int most_terms = 40;  // Each takes 53 of the 2,098 places that doubles span.
  std::array<double, most_terms> terms{};
  for (double& term : terms) {
    term = mine.value(exec);
    if (term == 0 || !std::isfinite(term)) break;
    add_terms(exec, mine, {-term});
  }
  std::vector<double> all_terms(terms.size() * ranks);
  MPI_Gather(terms.data(), most_terms, MPI_DOUBLE, all_terms.data(), most_terms, MPI_DOUBLE, 0,
             MPI_COMM_WORLD);
  ExactSums all(exec, "sum of all ranks");
  add_terms(exec, all, all_terms);
  return all;
}

// Collective, with the result on rank 0. No row is split, so the longest is some rank's longest.
Summary combine_on_root(Exec const& exec, Summary const& mine, int ranks) {
  Summary all{0, 0, move_to_root(exec, mine.sum, ranks), 0};
  MPI_Reduce(&mine.nnz, &all.nnz, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Reduce(&mine.longest_row, &all.longest_row, 1, MPI_INT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
  MPI_Reduce(&mine.abs_sum, &all.abs_sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  return all;
}

void square_file(std::string const& path) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  Exec const exec;
  Factor const a = read_factor(path);
  Entries const owned = combine_on_owners(exec, sum_products(exec, a, rank, ranks), ranks);
  Summary const summary = combine_on_root(exec, summarize(exec, a, owned, rank, ranks), ranks);
  if (rank == 0) summary.print(exec);
}

}  // namespace Examples

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::string path;
  Examples::CommandLine command_line(
      "Squares a sparse matrix on the ranks that mpiexec starts, and prints the result's nnz,\n"
      "longest_row, sum and abs_sum. Entries that cancel stay.");
  command_line.file("FILE.mtx", path, "a square matrix in Matrix Market format");
  int const status = Examples::run(argc, argv, command_line, [&] { Examples::square_file(path); });
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);  // Other ranks may be waiting for this one.
  MPI_Finalize();
}
