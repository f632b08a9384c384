#include "MatrixMarket.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

namespace Examples {
namespace {

enum class Symmetry { general, symmetric, skew };

struct Header {
  bool dense = false;
  bool pattern = false;
  Symmetry symmetry = Symmetry::general;
  int num_rows = 0;
  int num_columns = 0;
  std::int64_t num_listed = 0;
  Location size_line;
};

struct Entry {
  int row;
  int column;
  double value;
  std::int64_t line = 0;
  bool is_mirrored = false;
};

bool advance_past_comments(LineReader& in) {
  while (in.advance()) {
    if (in.line()[in.line().find_first_not_of(blanks)] != '%') return true;
  }
  return false;
}

std::string keyword(LineReader const& in, std::string_view word, std::string_view what,
                    std::string_view choices) {
  auto lower = lower_case(word);
  auto const known = split(choices, ", ");
  if (std::find(known.begin(), known.end(), lower) == known.end()) {
    in.fail("unsupported ", what, ' ', quote(word), " (supported: ", choices, ')');
  }
  return lower;
}

void parse_banner(LineReader& in, Header& header) {
  in.advance_to("the banner");
  // A banner that went through printf has one percent sign left.
  auto const words = split(in.line(), " \t\f\v%");
  if (words.size() != 5 || lower_case(words[0]) != "matrixmarket") {
    in.fail("expected the banner '%%MatrixMarket matrix FORMAT FIELD SYMMETRY', found ",
            quote(in.line()));
  }
  keyword(in, words[1], "object", "matrix");
  header.dense = keyword(in, words[2], "format", "coordinate, array") == "array";
  header.pattern = keyword(in, words[3], "field",
                           "real, double, integer, unsigned-integer, pattern") == "pattern";
  auto const symmetry =
      keyword(in, words[4], "symmetry", "general, symmetric, skew-symmetric, hermitian");
  // No value is complex, so each is its own conjugate.
  if (symmetry == "symmetric" || symmetry == "hermitian") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew;
  if (header.pattern && (header.dense || header.symmetry == Symmetry::skew)) {
    in.fail("a pattern has no values, so it can be neither an array nor skew-symmetric");
  }
}

std::int64_t values_in_array(Header const& header) {
  std::int64_t const n = header.num_rows;
  if (header.symmetry == Symmetry::general) return n * header.num_columns;
  return n * (header.symmetry == Symmetry::skew ? n - 1 : n + 1) / 2;
}

// Programs allocate per row and column, so a size that the entries do not back up is refused: the
// memory that a file can claim then follows its length.
void require_plausible_size(Header const& header) {
  constexpr std::int64_t most_untouched = std::int64_t{1} << 24;
  std::int64_t const extent = std::max(header.num_rows, header.num_columns);
  if ((extent - most_untouched + 1) / 2 > header.num_listed) {
    header.size_line.fail("absurd size line: ", header.num_rows, " x ", header.num_columns,
                          " with ", header.num_listed, " entries leaves more than ", most_untouched,
                          " rows or columns empty");
  }
}

void parse_size_line(LineReader& in, Header& header) {
  if (!advance_past_comments(in)) in.fail("the file is truncated: the size line is missing");
  header.size_line = in.location();
  auto const words = in.words();
  if (words.size() != (header.dense ? 2U : 3U)) {
    in.fail_expecting(header.dense ? "the size line 'ROWS COLUMNS'"
                                   : "the size line 'ROWS COLUMNS ENTRIES'");
  }
  auto const extent = [&in](std::string_view word, std::string_view what) {
    return static_cast<int>(in.integer(word, what, 0, std::numeric_limits<int>::max() - 1));
  };
  header.num_rows = extent(words[0], "the size line's row count");
  header.num_columns = extent(words[1], "the size line's column count");
  if (header.symmetry != Symmetry::general && header.num_rows != header.num_columns) {
    in.fail("the banner says symmetric, but ", header.num_rows, " x ", header.num_columns,
            " is not square");
  }
  header.num_listed = header.dense ? values_in_array(header)
                                   : in.integer(words[2], "the size line's entry count", 0,
                                                std::numeric_limits<std::int64_t>::max());
  require_plausible_size(header);
}

Entry parse_coordinate_entry(LineReader const& in, Header const& header) {
  auto const words = in.words();
  if (words.size() != (header.pattern ? 2U : 3U)) {
    in.fail_expecting(header.pattern ? "'ROW COLUMN'" : "'ROW COLUMN VALUE'");
  }
  Entry const entry{
      static_cast<int>(in.integer(words[0], "row index", 1, header.num_rows) - 1),
      static_cast<int>(in.integer(words[1], "column index", 1, header.num_columns) - 1),
      header.pattern ? 1.0 : in.real(words[2], "the value")};
  if (header.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0) {
    in.fail("a skew-symmetric matrix has zeros on its diagonal");
  }
  return entry;
}

// An array goes down each column in turn, through the lower triangle only if it has a symmetry.
int first_row_in_array(Header const& header, int column) {
  if (header.symmetry == Symmetry::general) return 0;
  return header.symmetry == Symmetry::skew ? column + 1 : column;
}

Entry parse_array_entry(LineReader const& in, Header const& header, Entry const& previous) {
  auto const words = in.words();
  if (words.size() != 1) in.fail_expecting("one value");
  double const value = in.real(words[0], "the value");
  if (previous.row + 1 < header.num_rows) return {previous.row + 1, previous.column, value};
  return {first_row_in_array(header, previous.column + 1), previous.column + 1, value};
}

std::vector<Entry> parse_entries(LineReader& in, Header const& header) {
  std::vector<Entry> entries;
  Entry entry{first_row_in_array(header, 0) - 1, 0, 0.0};
  for (std::int64_t k = 0; k < header.num_listed; ++k) {
    if (!advance_past_comments(in)) {
      in.fail_truncated(k, header.num_listed, "entries", header.size_line);
    }
    entry =
        header.dense ? parse_array_entry(in, header, entry) : parse_coordinate_entry(in, header);
    entry.line = in.location().line;
    entries.push_back(entry);
    if (header.symmetry != Symmetry::general && entry.row != entry.column) {
      double const sign = header.symmetry == Symmetry::skew ? -1 : 1;
      entries.push_back({entry.column, entry.row, sign * entry.value, entry.line, true});
    }
  }
  if (advance_past_comments(in)) {
    bool const is_triangle = header.dense && header.symmetry != Symmetry::general;
    in.fail("more entries than the ", header.num_listed, " that line ", header.size_line.line,
            " announces", is_triangle ? "; an array with a symmetry lists one triangle only" : "");
  }
  return entries;
}

// Entries in one place add up, unless one is the mirror image of an entry that the file lists too.
void require_same_triangle(Header const& header, Entry const& earlier, Entry const& later) {
  if (earlier.is_mirrored == later.is_mirrored) return;
  int const row = (later.is_mirrored ? later.column : later.row) + 1;
  int const column = (later.is_mirrored ? later.row : later.column) + 1;
  Location{header.size_line.file, later.line}.fail(
      "entry (", row, ", ", column, ") mirrors entry (", column, ", ", row, ") of line ",
      earlier.line, "; list one triangle only, or make the banner say general");
}

using EntryIterator = std::vector<Entry>::const_iterator;

// Values may cancel, so what each addition rounds away is kept as a further term, as in Shewchuk's
// expansions. The terms ascend in size, and no two have a digit in the same place.
double sum_of_values(EntryIterator begin, EntryIterator end) {
  if (end - begin == 1) return begin->value;
  std::vector<double> terms;
  for (auto entry = begin; entry != end; ++entry) {
    double sum = entry->value;
    for (double& term : terms) {
      if (std::abs(sum) < std::abs(term)) std::swap(sum, term);
      double const larger = sum;
      sum += term;
      term -= sum - larger;
    }
    if (std::isinf(sum)) return sum;
    terms.erase(std::remove(terms.begin(), terms.end(), 0.0), terms.end());
    terms.push_back(sum);
  }
  return std::accumulate(terms.rbegin(), terms.rend(), 0.0);
}

SparseMatrix compress(Header const& header, std::vector<Entry> entries) {
  auto const before = [](Entry const& a, Entry const& b) {
    return std::tie(a.row, a.column) < std::tie(b.row, b.column);
  };
  std::stable_sort(entries.begin(), entries.end(), before);

  SparseMatrix matrix{header.num_rows, header.num_columns, {}, {}, {}, header.size_line};
  matrix.row_map.resize(header.num_rows + std::size_t{1});
  for (auto next = entries.cbegin(); next != entries.cend();) {
    auto const first = next;
    auto const& entry = *first;
    while (++next != entries.cend() && !before(entry, *next)) {
      require_same_triangle(header, next[-1], *next);
    }
    ++matrix.row_map[entry.row + 1];
    matrix.columns.push_back(entry.column);
    matrix.values.push_back(sum_of_values(first, next));
    if (!std::isfinite(matrix.values.back())) {
      throw InputError(join(header.size_line.file, ": the duplicate entries in row ", entry.row + 1,
                            ", column ", entry.column + 1, " add up to more than a double holds"));
    }
  }
  std::partial_sum(matrix.row_map.begin(), matrix.row_map.end(), matrix.row_map.begin());
  return matrix;
}

}  // namespace

SparseMatrix parse_matrix_market(std::string_view text, std::string const& file) {
  LineReader in(text, file);
  Header header;
  parse_banner(in, header);
  parse_size_line(in, header);
  return compress(header, parse_entries(in, header));
}

SparseMatrix read_matrix_market(std::string const& path) {
  return parse_matrix_market(read_text(path), path);
}

void require_square(SparseMatrix const& matrix) {
  if (matrix.num_rows != matrix.num_columns) {
    matrix.size_line.fail("the matrix is not square: ", matrix.num_rows, " x ", matrix.num_columns);
  }
}

}  // namespace Examples
