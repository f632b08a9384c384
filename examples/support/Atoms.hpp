#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "LineReader.hpp"

namespace Examples {

/// Atoms in a periodic orthorhombic box. Positions are finite, and may lie outside the box.
struct Atoms {
  using Vector = std::array<double, 3>;
  Vector box{};
  std::vector<Vector> positions;
};

/// Reads one frame, in the format that the name's extension gives. Throws InputError.
Atoms read_atoms(std::string const& path);
Atoms parse_extended_xyz(std::string_view text, std::string const& file);
Atoms parse_gro(std::string_view text, std::string const& file);

}  // namespace Examples
