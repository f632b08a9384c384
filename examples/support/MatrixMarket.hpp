#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "LineReader.hpp"

namespace Examples {

/// Compressed rows with zero-based, ascending columns. Symmetric files are mirrored, duplicates
/// summed and explicit zeros kept; an entry of a pattern is 1.
struct SparseMatrix {
  int num_rows = 0;
  int num_columns = 0;
  std::vector<std::int64_t> row_map;
  std::vector<int> columns;
  std::vector<double> values;
  Location size_line;
};

/// Reads a real, integer or pattern matrix, in coordinate or array format. A file with a symmetry
/// may list an entry in either triangle, but not in both. Throws InputError.
SparseMatrix read_matrix_market(std::string const& path);
SparseMatrix parse_matrix_market(std::string_view text, std::string const& file);

/// Throws an InputError that blames the size line.
void require_square(SparseMatrix const& matrix);

}  // namespace Examples
