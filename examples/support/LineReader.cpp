#include "LineReader.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

namespace Examples {

std::string read_text(std::string const& path) {
  std::ifstream in(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (in.read(buffer.data(), buffer.size()).gcount() > 0) {
    std::string_view const chunk(buffer.data(), in.gcount());
    if (chunk.find('\0') != std::string_view::npos) {
      throw InputError(path + ": not ASCII or UTF-8 text (is it compressed, or saved as UTF-16?)");
    }
    text += chunk;
  }
  if (!in.eof()) throw InputError(join(path, ": ", std::generic_category().message(errno)));
  return text;
}

LineReader::LineReader(std::string_view text, std::string file)
    : rest_(text), location_{std::move(file)} {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (starts_with(rest_, byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
}

bool LineReader::advance() {
  while (!rest_.empty()) {
    line_ = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line_.size());
    rest_.remove_prefix(starts_with(rest_, "\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    ++location_.line;
    if (line_.find_first_not_of(blanks) != std::string_view::npos) return true;
  }
  return false;
}

void LineReader::advance_to(std::string_view what) {
  if (advance()) return;
  if (location_.line == 0) Location{location_.file, 1}.fail("the file is empty");
  fail("the file is truncated: ", what, " is missing");
}

double LineReader::real(std::string_view word, std::string_view what) const {
  if (auto const value = to_real(word)) return *value;
  if (is_non_finite(word)) fail(what, " is NaN or infinite: ", quote(word));
  fail(what, " is not a finite number: ", quote(word));
}

std::int64_t LineReader::integer(std::string_view word, std::string_view what, std::int64_t min,
                                 std::int64_t max) const {
  auto const value = to_integer(word);
  if (value && *value >= min && *value <= max) return *value;
  bool const too_long =
      word.size() > 18 && word.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (value || too_long) fail(what, ' ', quote(word), " is out of range (", min, " to ", max, ')');
  fail(what, " is not an integer: ", quote(word));
}

void LineReader::fail_expecting(std::string_view what) const {
  bool const is_last = !LineReader(*this).advance();
  fail("expected ", what, ", found ", quote(line_), is_last ? " (is the file truncated?)" : "");
}

void LineReader::fail_truncated(std::int64_t found, std::int64_t expected, std::string_view things,
                                Location const& promise) const {
  fail("the file is truncated: it ends after ", found, " of the ", expected, ' ', things,
       " that line ", promise.line, " announces");
}

}  // namespace Examples
