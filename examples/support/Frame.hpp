// What the extended XYZ and .gro formats have in common.
#pragma once

#include <limits>

#include "Atoms.hpp"

namespace Examples {

struct AtomCount {
  std::int64_t value;
  Location location;
};

inline AtomCount parse_atom_count(LineReader const& in) {
  auto const words = in.words();
  if (words.size() != 1) in.fail_expecting("the atom count alone");
  return {in.integer(words[0], "the atom count", 0, std::numeric_limits<int>::max()),
          in.location()};
}

inline Vector parse_position(LineReader const& in, std::string_view const* words) {
  return {in.real(words[0], "x"), in.real(words[1], "y"), in.real(words[2], "z")};
}

/// Reserves nothing, because the count may be absurd.
template <class ParseAtom>
std::vector<Vector> parse_atom_lines(LineReader& in, AtomCount const& count,
                                     ParseAtom const& parse_atom) {
  std::vector<Vector> positions;
  for (std::int64_t k = 0; k < count.value; ++k) {
    if (!in.advance()) in.fail_truncated(k, count.value, "atoms", count.location);
    positions.push_back(parse_atom(in));
  }
  return positions;
}

inline Box checked_box(LineReader const& in, Box const& box) {
  if (box.is_flat()) in.fail("the box is flat: its periodic edges lie in one plane or on one line");
  return box;
}

inline void require_end_of_frame(LineReader& in, AtomCount const& count) {
  if (in.advance()) {
    in.fail("text after the frame of ", count.value, " atoms that line ", count.location.line,
            " announces; the file has to hold one frame");
  }
}

}  // namespace Examples
