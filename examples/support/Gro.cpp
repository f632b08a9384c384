#include <algorithm>

#include "Atoms.hpp"
#include "Frame.hpp"

namespace Examples {
namespace {

constexpr std::size_t columns_before_point = 4;

std::ptrdiff_t count_points(std::string_view text) {
  return std::count(text.begin(), text.end(), '.');
}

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
std::optional<Vector> position_in_fixed_columns(std::string_view line) {
  constexpr std::size_t begin = 20;
  constexpr std::size_t first_point = begin + columns_before_point;
  auto const second_point = line.find('.', first_point + 1);
  if (line.find('.') != first_point || second_point == std::string_view::npos) return std::nullopt;
  auto const width = second_point - first_point;
  if (line.size() < begin + 3 * width || line.find('.', second_point + 1) != second_point + width) {
    return std::nullopt;
  }
  // More digits or an exponent after z are its own, unless they start a velocity that touches it.
  auto const after = line.substr(begin + 3 * width);
  auto const run_on = after.substr(0, after.find_first_of(blanks));
  if (run_on.find_first_of("0123456789eEdD") == 0 && count_points(run_on) == 0) return std::nullopt;

  Vector position{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    auto const words = split(line.substr(begin + axis * width, width));
    auto const value = words.size() == 1 ? to_real(words[0]) : std::nullopt;
    if (!value) return std::nullopt;
    position[axis] = *value;
  }
  return position;
}

// The numbers that touch in a word, or else the word. They have as many decimals as the last has,
// and each after the first fills its column, or it would not touch.
std::vector<std::string_view> split_touching(std::string_view word) {
  if (count_points(word) < 2) return {word};
  auto const point_and_decimals = word.size() - word.rfind('.');
  std::vector<std::string_view> numbers;
  for (auto rest = word; !rest.empty(); rest.remove_prefix(numbers.back().size())) {
    auto const point = rest.find('.');
    if (point == std::string_view::npos) return {word};
    auto const number = rest.substr(0, point + point_and_decimals);
    bool const fills_column =
        numbers.empty() || point == columns_before_point || number.size() == numbers[0].size();
    if (!fills_column || !to_real(number)) return {word};
    numbers.push_back(number);
  }
  return numbers;
}

std::vector<std::string_view> separate_words(LineReader const& in) {
  std::vector<std::string_view> words;
  for (auto const word : in.words()) {
    auto const parts = split_touching(word);
    words.insert(words.end(), parts.begin(), parts.end());
  }
  return words;
}

// An atom's number stands alone, or has five digits and touches the name.
bool ends_in_atom_number(std::string_view word) {
  return to_integer(word.substr(word.size() - std::min<std::size_t>(word.size(), 5))).has_value();
}

// For a line whose columns an editor has moved. Names and the atom's number may be one word or
// several, so the coordinates are known by their decimal points.
Vector position_in_words(LineReader const& in) {
  auto const words = separate_words(in);
  auto const x = std::find_if(words.begin() + 1, words.end(), [](std::string_view word) {
    return is_non_finite(word) || (count_points(word) > 0 && to_real(word));
  });
  if (words.end() - x != 3 && words.end() - x != 6) {
    in.fail_expecting("an atom with 3 coordinates and perhaps 3 velocities");
  }
  // If what came before has room for three coordinates, these numbers are the velocities.
  auto const labels = in.line().substr(0, x->data() - in.line().data());
  if (x - words.begin() > 5 || count_points(labels) >= 3 ||
      labels.find("********") != std::string_view::npos) {
    in.fail("the coordinates have to be in their columns, or be apart and have decimal points: ",
            quote(labels));
  }
  if (to_real(*x) && x->find('.') > columns_before_point && !ends_in_atom_number(x[-1])) {
    in.fail("the columns have moved, and the atom's number touches x in ", quote(*x));
  }
  return parse_position(in, &*x);
}

Vector parse_atom(LineReader const& in) {
  auto const position = position_in_fixed_columns(in.line());
  return position ? *position : position_in_words(in);
}

Box parse_box(LineReader const& in) {
  auto const words = separate_words(in);
  for (auto const word : words) {
    if (count_points(word) > 1 &&
        word.find_first_not_of("0123456789-.") == std::string_view::npos) {
      in.fail("the box's numbers touch and are not in equal columns; put blanks between them: ",
              quote(word));
    }
  }
  if (words.size() != 3 && words.size() != 9) in.fail_expecting("a box of 3 or 9 numbers");
  std::vector<double> v(words.size());
  std::transform(words.begin(), words.end(), v.begin(),
                 [&in](std::string_view word) { return in.real(word, "a box component"); });
  v.resize(9);
  // The diagonal comes first, and then the rest of each edge in turn.
  Box box{{{{v[0], v[3], v[4]}, {v[5], v[1], v[6]}, {v[7], v[8], v[2]}}}};
  // An edge of length zero is the format's only way to say that an axis is not periodic.
  for (int axis = 0; axis < 3; ++axis) box.periodic[axis] = box.edges[axis] != Vector{};
  return checked_box(in, box);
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
