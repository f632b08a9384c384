// The second line of an extended XYZ file: KEY=VALUE pairs among free text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "Text.hpp"

namespace Examples {

struct KeyValue {
  std::string_view key;
  std::string_view value;
};

/// Takes the pairs off the front of a line. Free text may open a quote or a bracket and never close
/// it, as in `note='tis` or `range=[0,1)`. Such a mark is an ordinary character, so that it does
/// not hide the keys after it.
class CommentLine {
 public:
  explicit CommentLine(std::string_view line) : rest_(line) {}

  /// The next pair, without its quotes.
  std::optional<KeyValue> next() {
    for (skip(between_pairs); !rest_.empty(); skip(between_pairs)) {
      if (auto const key = take_key()) return KeyValue{*key, take_value()};
    }
    return std::nullopt;
  }

 private:
  static constexpr std::string_view between_pairs = " \t\f\v,;";
  static constexpr std::string_view key_ends = " \t\f\v=";
  static constexpr std::string_view after_closing_quote = " \t\f\v,;=";
  static constexpr auto npos = std::string_view::npos;

  void skip(std::string_view characters) { take(rest_.find_first_not_of(characters)); }

  std::string_view take(std::size_t size) {
    auto const taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Takes a word, which is a key only if an equals sign follows.
  std::optional<std::string_view> take_key() {
    auto const word = take_word(key_ends);
    skip(blanks);
    if (!starts_with(rest_, "=")) return std::nullopt;
    take(1);
    return word;
  }

  // In `note= pbc=T` the value of `note` is empty.
  std::string_view take_value() {
    bool const is_apart = rest_.find_first_of(blanks) == 0;
    skip(blanks);
    if (is_apart && CommentLine(rest_).take_key()) return {};
    return take_word(blanks);
  }

  std::string_view take_word(std::string_view ends) {
    if (auto const quoted = take_quoted()) return *quoted;
    std::size_t end = 0;
    std::int64_t depth = 0;
    for (; end < rest_.size() && (depth > 0 || ends.find(rest_[end]) == npos); ++end) {
      if (rest_[end] == '[' || rest_[end] == '{') ++depth;
      if (rest_[end] == ']' || rest_[end] == '}') --depth;
    }
    return take(depth > 0 && has_key_before(end) ? rest_.find_first_of(ends) : end);
  }

  std::optional<std::string_view> take_quoted() {
    if (!starts_with(rest_, "\"") && !starts_with(rest_, "'")) return std::nullopt;
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    // A mark with more text right after it is an apostrophe, or opens a later value.
    bool const is_closed = end + 1 == rest_.size() ||
                           (end < rest_.size() && after_closing_quote.find(rest_[end + 1]) != npos);
    if (!is_closed && has_key_before(end)) return std::nullopt;
    return take(end + 1).substr(1, end - 1);
  }

  [[nodiscard]] bool has_key_before(std::size_t end) const { return rest_.find('=') < end; }

  std::string_view rest_;
};

}  // namespace Examples
