#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "Box.hpp"
#include "LineReader.hpp"

namespace Examples {

/// Atoms in a box that is not flat. Positions are finite, and may lie outside the box.
struct Atoms {
  Box box;
  std::vector<Vector> positions;
};

/// Reads one frame, in the format that the name's extension gives. Throws InputError.
Atoms read_atoms(std::string const& path);
Atoms parse_extended_xyz(std::string_view text, std::string const& file);
Atoms parse_gro(std::string_view text, std::string const& file);

}  // namespace Examples
