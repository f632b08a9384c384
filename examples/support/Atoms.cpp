#include "Atoms.hpp"

#include <filesystem>

namespace Examples {

Atoms read_atoms(std::string const& path) {
  auto const text = read_text(path);
  auto const extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".xyz" || extension == ".extxyz") return parse_extended_xyz(text, path);
  if (extension == ".gro") return parse_gro(text, path);
  throw InputError(path + ": unknown format: the name has to end in .xyz, .extxyz or .gro");
}

}  // namespace Examples
