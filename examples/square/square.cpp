// Forms A*A by upserts keyed on (row, column), and checks it against KokkosSparse::spgemm.

#include <Bellows_KokkosKernels.hpp>
#include <tuple>

#include "products.hpp"
#include "spgemm.hpp"
#include "summary.hpp"

namespace Examples {
namespace {

using Reference::Matrix;
using Triplet = std::tuple<int, int, double>;

std::vector<Triplet> triplets_of(Matrix const& matrix) {
  auto const row_map = to_vector(matrix.graph.row_map);
  auto const columns = to_vector(matrix.graph.entries);
  auto const values = to_vector(matrix.values);
  std::vector<Triplet> triplets;
  triplets.reserve(values.size());
  for (int row = 0; row < matrix.numRows(); ++row) {
    for (int e = row_map[row]; e < row_map[row + 1]; ++e) {
      triplets.emplace_back(row, columns[e], values[e]);
    }
  }
  return triplets;
}

// The square by Kokkos Kernels of the matrix that has the pattern of `a` and these values.
std::vector<Triplet> square_by_spgemm(Exec const& exec, Factor const& a,
                                      std::vector<double> const& values) {
  // [begin assemble]
  auto const matrix = Bellows::assemble<Matrix>(exec, a.order, a.order, a.rows, a.columns,
                                                to_device("values", values));
  exec.fence();
  Matrix const square = Reference::spgemm(matrix, matrix);
  // [end assemble]
  auto triplets = triplets_of(square);
  auto const row_map = to_vector(square.graph.row_map);
  for (int row = 0; row < a.order; ++row) {
    std::sort(triplets.begin() + row_map[row], triplets.begin() + row_map[row + 1]);
  }
  return triplets;
}

// Products are added in any order and may cancel, so rounding is relative to |A|*|A|.
void check_against_spgemm(Exec const& exec, Factor const& a, Matrix const& square) {
  auto values = to_vector(a.values);
  auto const expected = square_by_spgemm(exec, a, values);
  for (double& value : values) value = std::abs(value);
  auto const scales = square_by_spgemm(exec, a, values);

  auto const found = triplets_of(square);
  check(found.size() == expected.size(), "A*A has as many entries as spgemm's");
  auto const agrees = [&](std::size_t e) {
    auto const [row, column, value] = expected[e];
    double const scale = std::get<2>(scales[e]);
    return std::get<0>(found[e]) == row && std::get<1>(found[e]) == column &&
           (std::isinf(scale) || std::abs(std::get<2>(found[e]) - value) <= 1e-12 * scale);
  };
  for (std::size_t e = 0; e < found.size(); ++e) {
    if (!agrees(e)) check(false, join("entry ", e, " of A*A equals spgemm's"));
  }
}

void square_file(std::string const& path) {
  Exec const exec;
  Factor const a = read_factor(path);
  Entries const square = sum_products(exec, a);
  check_against_spgemm(exec, a, Bellows::assemble<Matrix>(exec, a.order, a.order, square));
  summarize(exec, a, square).print(exec);
}

}  // namespace
}  // namespace Examples

int main(int argc, char** argv) {
  std::string path;
  Examples::CommandLine command_line(
      "Squares a sparse matrix in a map that grows from nothing, checks the result against\n"
      "Kokkos Kernels, and prints its nnz, longest_row, sum and abs_sum. Entries that cancel "
      "stay.");
  command_line.file("FILE.mtx", path, "a square matrix in Matrix Market format");
  return Examples::run(argc, argv, command_line, [&] { Examples::square_file(path); });
}
