#include "Text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace Examples {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (auto begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    auto const end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return words;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 48;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "'";
  for (char const c : text.substr(0, longest)) {
    auto const byte = static_cast<unsigned char>(c);
    if (std::isprint(byte) != 0 || c == '\t') {
      quoted += c;
    } else {
      quoted += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    }
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

std::optional<std::int64_t> to_integer(std::string_view word) {
  if (starts_with(word, "+") && !starts_with(word, "+-")) word.remove_prefix(1);
  std::int64_t value = 0;
  auto const* const end = word.data() + word.size();
  auto const [stop, error] = std::from_chars(word.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::optional<double> to_real(std::string_view word) {
  auto text = lower_case(word);
  std::replace(text.begin(), text.end(), 'd', 'e');
  if (text.empty() || text.find_first_not_of("0123456789+-.e") != std::string::npos) {
    return std::nullopt;
  }
  char* stop = nullptr;
  double const value = std::strtod(text.c_str(), &stop);
  if (*stop != '\0' || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_non_finite(std::string_view word) {
  if (starts_with(word, "-") || starts_with(word, "+")) word.remove_prefix(1);
  auto const name = lower_case(word);
  return name == "nan" || name == "inf" || name == "infinity" || starts_with(name, "nan(");
}

}  // namespace Examples
