#include <algorithm>

#include "Atoms.hpp"
#include "CommentLine.hpp"
#include "Frame.hpp"

namespace Examples {
namespace {

// What may stand between the numbers of "1 2 3", {1 2 3} or [[1, 2], [3, 4]].
constexpr std::string_view list_separators = " \t,[]{}";

// The value of one of the format's own keys, in either case. A user's key may have the same name,
// as `lattice=fcc` has, so a value of the right form comes first, and then the format's own
// spelling.
std::optional<std::string_view> find_value(LineReader const& in, std::string_view key,
                                           bool (*has_form)(std::string_view)) {
  std::vector<KeyValue> found;
  CommentLine line(in.line());
  while (auto const pair = line.next()) {
    if (lower_case(pair->key) == lower_case(key)) found.push_back(*pair);
  }
  if (found.empty()) return std::nullopt;
  auto const rank = [&](KeyValue const& pair) {
    return std::pair(has_form(pair.value), pair.key == key);
  };
  auto const best =
      *std::max_element(found.begin(), found.end(),
                        [&](KeyValue const& a, KeyValue const& b) { return rank(a) < rank(b); });
  for (auto const& other : found) {
    if (rank(other) == rank(best) && other.value != best.value) {
      in.fail(key, " is given twice, as ", quote(best.value), " and as ", quote(other.value));
    }
  }
  return best.value;
}

bool is_list_of_numbers(std::string_view value) {
  auto const words = split(value, list_separators);
  return words.size() > 1 && std::any_of(words.begin(), words.end(), to_real);
}

Box parse_lattice(LineReader const& in, std::string_view lattice) {
  std::vector<double> v;
  for (auto const word : split(lattice, list_separators)) {
    v.push_back(in.real(word, "a box component"));
  }
  if (v.size() == 3) return Box::of_lengths(v[0], v[1], v[2]);
  if (v.size() != 9) {
    in.fail("expected a Lattice of 3 or 9 numbers in quotes, found ", quote(lattice));
  }
  return {{{{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}}}};
}

std::optional<bool> to_flag(std::string_view word) {
  auto const flag = lower_case(word);
  if (flag == "t" || flag == "true" || flag == "1") return true;
  if (flag == "f" || flag == "false" || flag == "0") return false;
  return std::nullopt;
}

std::array<bool, 3> parse_pbc(LineReader const& in) {
  auto const pbc = find_value(in, "pbc", [](std::string_view value) { return !value.empty(); });
  if (!pbc) return {true, true, true};
  auto const words = split(*pbc, list_separators);
  if ((words.size() != 1 && words.size() != 3) ||
      !std::all_of(words.begin(), words.end(), to_flag)) {
    in.fail("pbc has to be T or F, once or for each of three axes, not ", quote(*pbc));
  }
  if (words.size() == 3) return {*to_flag(words[0]), *to_flag(words[1]), *to_flag(words[2])};

  // The value of `pbc=T T F` is its first flag, which would then stand for all axes.
  auto const after = split(in.line().substr(pbc->data() + pbc->size() - in.line().data()), " \t,");
  if (!after.empty() && to_flag(after[0])) in.fail(R"(pbc needs quotes, as in pbc="T T F")");
  bool const all = *to_flag(words[0]);
  return {all, all, all};
}

// A plain XYZ file may as well be of a molecule as of a periodic system, so it has to say which.
Box parse_box(LineReader const& in) {
  auto const lattice = find_value(in, "Lattice", is_list_of_numbers);
  auto const periodic = parse_pbc(in);
  if (periodic == std::array{false, false, false}) return {{}, periodic};
  if (!lattice) {
    bool const is_hidden = lower_case(in.line()).find("lattice=") != std::string::npos;
    in.fail(R"(the box is missing: the comment line needs Lattice="Lx 0 0 0 Ly 0 0 0 Lz")",
            is_hidden ? " (its Lattice is part of another word, or in quotes or brackets)"
                      : R"(, or pbc="F F F" if nothing is periodic)");
  }
  Box const box{parse_lattice(in, *lattice).edges, periodic};
  for (int axis = 0; axis < 3; ++axis) {
    if (periodic[axis] && box.edges[axis] == Vector{}) {
      in.fail("edge ", axis + 1, " of the Lattice has length 0, so pbc needs an F for that axis");
    }
  }
  return checked_box(in, box);
}

struct Columns {
  std::size_t of_x;
  std::size_t fewest;
  std::size_t most;
};

// Properties is a list of NAME:TYPE:WIDTH. Without it a line is "SPECIES X Y Z" and anything more.
Columns parse_properties(LineReader const& in) {
  auto const properties = find_value(
      in, "Properties", [](std::string_view value) { return split(value, ":").size() > 1; });
  if (!properties) return {1, 4, std::numeric_limits<std::size_t>::max()};
  auto const words = split(*properties, ":");
  std::optional<std::size_t> of_x;
  std::size_t total = 0;
  for (std::size_t k = 0; k + 2 < words.size(); k += 3) {
    auto const width = in.integer(words[k + 2], "a width in Properties", 1, 1 << 20);
    if (lower_case(words[k]) == "pos" && width == 3) of_x = total;
    total += width;
  }
  if (words.size() % 3 != 0 || !of_x) {
    in.fail("Properties has to be a list of NAME:TYPE:WIDTH with pos:R:3 in it, not ",
            quote(*properties));
  }
  return {*of_x, total, total};
}

}  // namespace

Atoms parse_extended_xyz(std::string_view text, std::string const& file) {
  LineReader in(text, file);
  in.advance_to("the atom count");
  auto const count = parse_atom_count(in);

  in.advance_to("the comment line with the box");
  auto const box = parse_box(in);
  auto const columns = parse_properties(in);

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
