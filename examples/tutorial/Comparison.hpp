// Times the solutions of a tutorial's problem, and sets Bellows's beside those of plain Kokkos.
#pragma once

#include <fstream>
#include <iomanip>
#include <sstream>

#include "Example.hpp"

namespace Examples {

/// A GPU needs far more items to be busy than a CPU gets through in a moment.
constexpr std::int64_t for_backend(std::int64_t on_host, std::int64_t on_gpu) {
  return Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible ? on_host : on_gpu;
}

/// The time of a solution whose result was right.
struct Timing {
  std::string name;
  double milliseconds;
};

/// Prints and returns the median time of three calls of `solve`, after one that warms up.
/// `check_result` then has to throw unless the last call's result is right.
inline Timing measure(std::string const& name, std::function<void()> const& solve,
                      std::function<void()> const& check_result) {
  solve();
  std::array<double, 3> seconds{};
  for (double& each : seconds) {
    Kokkos::fence();
    Kokkos::Timer const timer;
    solve();
    Kokkos::fence();
    each = timer.seconds();
  }
  try {
    check_result();
  } catch (std::runtime_error const& error) {
    throw std::runtime_error(join(name, ": ", error.what()));
  }
  std::sort(seconds.begin(), seconds.end());
  std::printf("  %-40s %10.3f ms, agrees with a serial loop\n", name.c_str(), 1e3 * seconds[1]);
  return {name, 1e3 * seconds[1]};
}

/// The table that ends the demo. Each tutorial adds its rows to a file, if it is given one.
class Table {
 public:
  explicit Table(CommandLine& command_line) {
    command_line.optional_file("TABLE", path_, "a text file, to which the results are added");
  }

  void add(std::string const& problem, Timing const& bellows, Timing const& kokkos) const {
    if (path_.empty()) return;
    std::ofstream file(path_, std::ios::app | std::ios::ate);
    if (file.tellp() == 0) {
      file << "\nOn " << Exec::name() << ". A ratio above 1 means that Bellows is faster.\n\n";
      write_row(file, "Problem", "Plain Kokkos", "Checked", "Bellows ms", "Kokkos ms", "Ratio");
    }
    write_row(file, problem, kokkos.name, "yes", fixed(bellows.milliseconds, 3),
              fixed(kokkos.milliseconds, 3), fixed(kokkos.milliseconds / bellows.milliseconds, 2));
    if (!file.flush()) throw std::runtime_error(join("cannot write to ", path_));
  }

 private:
  static std::string fixed(double value, int decimals) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(decimals) << value;
    return text.str();
  }

  static void write_row(std::ostream& out, std::string const& problem, std::string const& baseline,
                        char const* checked, std::string const& bellows, std::string const& kokkos,
                        std::string const& ratio) {
    out << std::left << std::setw(28) << problem << std::setw(35) << baseline << std::setw(7)
        << checked << std::right << std::setw(12) << bellows << std::setw(11) << kokkos
        << std::setw(8) << ratio << '\n';
  }

  std::string path_;
};

}  // namespace Examples
