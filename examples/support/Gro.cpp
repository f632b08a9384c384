#include <algorithm>

#include "Atoms.hpp"
#include "Frame.hpp"

namespace Examples {
namespace {

bool is_lone_integer(LineReader const& in) {
  auto const words = in.words();
  return words.size() == 1 && to_integer(words[0]);
}

// The title may be blank, and so already skipped, or may itself be a number.
void advance_to_atom_count(LineReader& in) {
  in.advance_to("the title");
  auto next = in;
  bool const count_follows = next.advance() && is_lone_integer(next);
  if (count_follows || !is_lone_integer(in)) in.advance_to("the atom count");
}

// The format proper. Coordinates start in column 21 and may touch; each has four characters before
// its decimal point, and the distance between two points gives their width.
std::optional<Atoms::Vector> position_in_fixed_columns(std::string_view line) {
  constexpr std::size_t begin = 20;
  constexpr std::size_t first_point = begin + 4;
  auto const second_point = line.find('.', first_point + 1);
  if (line.find('.') != first_point || second_point == std::string_view::npos) return std::nullopt;
  auto const width = second_point - first_point;
  if (line.size() < begin + 3 * width || line.find('.', second_point + 1) != second_point + width) {
    return std::nullopt;
  }
  Atoms::Vector position{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    auto const words = split(line.substr(begin + axis * width, width));
    auto const value = words.size() == 1 ? to_real(words[0]) : std::nullopt;
    if (!value) return std::nullopt;
    position[axis] = *value;
  }
  return position;
}

// For a line whose columns an editor has moved. Names and the atom's number may be one word or
// several, so the coordinates are known by their decimal points.
Atoms::Vector position_in_words(LineReader const& in) {
  auto const words = in.words();
  auto const x = std::find_if(words.begin() + 1, words.end(), [](std::string_view word) {
    return is_non_finite(word) || (word.find('.') != std::string_view::npos && to_real(word));
  });
  if (words.end() - x != 3 && words.end() - x != 6) {
    in.fail_expecting("an atom with 3 coordinates and perhaps 3 velocities");
  }
  return parse_position(in, &*x);
}

Atoms::Vector parse_atom(LineReader const& in) {
  auto const position = position_in_fixed_columns(in.line());
  return position ? *position : position_in_words(in);
}

Atoms::Vector parse_box(LineReader const& in) {
  auto const words = in.words();
  if (words.size() != 3 && words.size() != 9) in.fail_expecting("a box of 3 or 9 numbers");
  std::vector<double> v(words.size());
  std::transform(words.begin(), words.end(), v.begin(),
                 [&in](std::string_view word) { return in.real(word, "a box component"); });
  return orthorhombic_box(in, {v[0], v[1], v[2]}, {v.begin() + 3, v.end()});
}

}  // namespace

Atoms parse_gro(std::string_view text, std::string const& file) {
  LineReader in(text, file);
  advance_to_atom_count(in);
  auto const count = parse_atom_count(in);
  Atoms atoms;
  atoms.positions = parse_atom_lines(in, count, parse_atom);
  in.advance_to("the box");
  atoms.box = parse_box(in);
  require_end_of_frame(in, count);
  return atoms;
}

}  // namespace Examples
