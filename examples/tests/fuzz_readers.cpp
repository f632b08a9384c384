// A libFuzzer target: whatever the bytes, each reader gives a valid result or an InputError.
//
//   clang++ -std=c++17 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
//       -Iexamples/support examples/support/*.cpp examples/tests/fuzz_readers.cpp -o fuzz_readers
//   mkdir corpus && ./fuzz_readers -malloc_limit_mb=256 -max_len=1024 corpus examples/tests/data

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>

#include "Atoms.hpp"
#include "MatrixMarket.hpp"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void require_valid(Examples::SparseMatrix const& a) {
  require(a.row_map.size() == a.num_rows + std::size_t{1} && a.row_map.front() == 0);
  require(a.row_map.back() == static_cast<std::int64_t>(a.columns.size()));
  require(a.values.size() == a.columns.size());
  for (int const column : a.columns) require(column >= 0 && column < a.num_columns);
  for (double const value : a.values) require(std::isfinite(value));
  if (a.columns.empty()) return;
  for (int row = 0; row < a.num_rows; ++row) {
    auto const end = a.columns.begin() + a.row_map[row + 1];
    require(std::adjacent_find(a.columns.begin() + a.row_map[row], end, std::greater_equal{}) ==
            end);
  }
}

void require_valid(Examples::Atoms const& atoms) {
  require(!atoms.box.is_flat() && Examples::Lattice(atoms.box).shortest_translation() >= 0);
  for (auto const& position : atoms.positions) {
    for (double const x : position) require(std::isfinite(x));
  }
}

template <class Parse>
void feed(Parse const& parse, std::string_view text) {
  try {
    require_valid(parse(text, "input"));
  } catch (Examples::InputError const& error) {
    require(Examples::starts_with(error.what(), "input: "));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  std::string const text(data, data + size);
  feed(Examples::parse_matrix_market, text);
  feed(Examples::parse_extended_xyz, text);
  feed(Examples::parse_gro, text);
  return 0;
}
