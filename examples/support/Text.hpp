#pragma once

#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace Examples {

inline constexpr std::string_view blanks = " \t\f\v";

/// The parts as one string, each as `operator<<` writes it.
template <class... Parts>
std::string join(Parts const&... parts) {
  std::ostringstream out;
  out.precision(12);
  (out << ... << parts);
  return out.str();
}

/// The non-empty runs of `text` between separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = blanks);

std::string lower_case(std::string_view text);

bool starts_with(std::string_view text, std::string_view prefix);

/// Input made fit for a message: in quotes, short, and with unprintable bytes escaped.
std::string quote(std::string_view text);

std::optional<std::int64_t> to_integer(std::string_view word);

/// A finite decimal number, whose exponent may be Fortran's D.
std::optional<double> to_real(std::string_view word);

/// Whether `word` is how a program prints a NaN or an infinity.
bool is_non_finite(std::string_view word);

}  // namespace Examples
