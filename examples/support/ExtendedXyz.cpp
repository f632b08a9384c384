#include <algorithm>
#include <map>

#include "Atoms.hpp"
#include "Frame.hpp"

namespace Examples {
namespace {

using Keys = std::map<std::string, std::string_view>;

// What may stand between the numbers of "1 2 3", {1 2 3} or [[1, 2], [3, 4]].
constexpr std::string_view list_separators = " \t,[]{}";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

// Removes a bare, quoted or bracketed word from the front of `text` and returns it unquoted.
std::string_view take_word(std::string_view& text, std::string_view bare_word_ends) {
  char const quote_mark = starts_with(text, "\"") || starts_with(text, "'") ? text[0] : '\0';
  std::size_t const begin = quote_mark == '\0' ? 0 : 1;
  std::size_t end = begin;
  for (std::int64_t depth = 0; end < text.size(); ++end) {
    char const c = text[end];
    if (quote_mark != '\0') {
      if (c == quote_mark) break;
      if (c == '\\') ++end;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (depth <= 0 && bare_word_ends.find(c) != std::string_view::npos) {
      break;
    }
  }
  auto const word = text.substr(begin, end - begin);
  text.remove_prefix(std::min(end + begin, text.size()));
  skip_blanks(text);
  return word;
}

Keys parse_keys(std::string_view line) {
  Keys keys;
  for (skip_blanks(line); !line.empty();) {
    auto const key = take_word(line, " \t\f\v=");
    if (!starts_with(line, "=")) continue;
    line.remove_prefix(1);
    skip_blanks(line);
    keys[lower_case(key)] = take_word(line, blanks);
  }
  return keys;
}

Atoms::Vector parse_lattice(LineReader const& in, Keys const& keys) {
  auto const lattice = keys.find("lattice");
  if (lattice == keys.end()) {
    in.fail(R"(the box is missing: the comment line needs Lattice="Lx 0 0 0 Ly 0 0 0 Lz")");
  }
  std::vector<double> v;
  for (auto const word : split(lattice->second, list_separators)) {
    v.push_back(in.real(word, "a box component"));
  }
  if (v.size() != 9) in.fail_expecting("a Lattice of 9 numbers");
  return orthorhombic_box(in, {v[0], v[4], v[8]}, {v[1], v[2], v[3], v[5], v[6], v[7]});
}

void require_periodic(LineReader const& in, Keys const& keys) {
  auto const pbc = keys.find("pbc");
  if (pbc == keys.end()) return;
  for (auto const word : split(pbc->second, list_separators)) {
    auto const flag = lower_case(word);
    if (flag != "t" && flag != "true" && flag != "1") {
      in.fail("the box has to be periodic on all three axes, but pbc is ", quote(pbc->second));
    }
  }
}

struct Columns {
  std::size_t of_x;
  std::size_t fewest;
  std::size_t most;
};

// Properties is a list of NAME:TYPE:WIDTH. Without it a line is "SPECIES X Y Z" and anything more.
Columns parse_properties(LineReader const& in, Keys const& keys) {
  auto const properties = keys.find("properties");
  if (properties == keys.end()) return {1, 4, std::numeric_limits<std::size_t>::max()};
  auto const words = split(properties->second, ":");
  std::optional<std::size_t> of_x;
  std::size_t total = 0;
  for (std::size_t k = 0; k + 2 < words.size(); k += 3) {
    auto const width = in.integer(words[k + 2], "a width in Properties", 1, 1 << 20);
    if (lower_case(words[k]) == "pos" && width == 3) of_x = total;
    total += width;
  }
  if (words.size() % 3 != 0 || !of_x) {
    in.fail("Properties has to be a list of NAME:TYPE:WIDTH with pos:R:3 in it, not ",
            quote(properties->second));
  }
  return {*of_x, total, total};
}

}  // namespace

Atoms parse_extended_xyz(std::string_view text, std::string const& file) {
  LineReader in(text, file);
  in.advance_to("the atom count");
  auto const count = parse_atom_count(in);

  in.advance_to("the comment line with the box");
  auto const keys = parse_keys(in.line());
  auto const box = parse_lattice(in, keys);
  require_periodic(in, keys);
  auto const columns = parse_properties(in, keys);

  Atoms atoms{box, parse_atom_lines(in, count, [&columns](LineReader const& atom) {
                auto const words = atom.words();
                if (words.size() < columns.fewest || words.size() > columns.most) {
                  atom.fail_expecting(join("an atom of ", columns.fewest, " columns"));
                }
                return parse_position(atom, &words[columns.of_x]);
              })};
  require_end_of_frame(in, count);
  return atoms;
}

}  // namespace Examples
