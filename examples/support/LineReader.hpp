#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "Text.hpp"

namespace Examples {

/// A fault in an input file. The message names the file, the line and the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A line of a file, kept so that a later check can still blame it.
struct Location {
  std::string file;
  std::int64_t line = 0;

  template <class... Parts>
  [[noreturn]] void fail(Parts const&... cause) const {
    throw InputError(join(file, ": line ", line, ": ", cause...));
  }
};

/// The contents of a text file. Throws InputError.
std::string read_text(std::string const& path);

/// Walks the lines of a text that are not blank, whatever ends them. A copy looks ahead.
class LineReader {
 public:
  LineReader(std::string_view text, std::string file);

  /// Moves to the next line, or returns false at the end of the text.
  bool advance();
  /// Moves to the next line, which has to exist because it holds `what`.
  void advance_to(std::string_view what);

  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] std::vector<std::string_view> words() const { return split(line_); }
  [[nodiscard]] Location const& location() const { return location_; }

  /// The value of a word of this line. `what` names it in the error if there is none.
  [[nodiscard]] double real(std::string_view word, std::string_view what) const;
  [[nodiscard]] std::int64_t integer(std::string_view word, std::string_view what, std::int64_t min,
                                     std::int64_t max) const;

  template <class... Parts>
  [[noreturn]] void fail(Parts const&... cause) const {
    location_.fail(cause...);
  }

  /// For a line that lacks words, which on the last line suggests a truncated file.
  [[noreturn]] void fail_expecting(std::string_view what) const;

  /// For a text that ends after `found` of the `expected` `things` that line `promise` announced.
  [[noreturn]] void fail_truncated(std::int64_t found, std::int64_t expected,
                                   std::string_view things, Location const& promise) const;

 private:
  std::string_view rest_;
  std::string_view line_;
  Location location_;
};

}  // namespace Examples
