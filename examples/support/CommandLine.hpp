#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// CLI11 is slow to compile, so only CommandLine.cpp includes it.
namespace CLI {
class App;
}

namespace Examples {

/// A mistake on the command line, as opposed to one in the input or the run.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Binds a program's arguments to variables. An integer's initial value is its default.
/// Arguments that start with `--kokkos-` are left to Kokkos.
class CommandLine {
 public:
  explicit CommandLine(std::string const& summary);
  ~CommandLine();

  /// The one argument that is not an option. `name` shows its type, as in "FILE.mtx".
  CommandLine& file(std::string const& name, std::string& path, std::string const& help);
  CommandLine& optional_file(std::string const& name, std::string& path, std::string const& help);

  /// `synopsis` is the flag and a name for its value, as in "--size N".
  CommandLine& integer(std::string const& synopsis, std::int64_t& value, std::string const& help,
                       std::int64_t min, std::int64_t max = std::numeric_limits<int>::max());
  CommandLine& positive_real(std::string const& synopsis, double& value, std::string const& help);
  /// One of `words`. Its initial value is the default.
  CommandLine& choice(std::string const& synopsis, std::string& value, std::string const& help,
                      std::vector<std::string> const& words);

  /// Sets the variables, or returns false if `--help` was given. Throws UsageError.
  [[nodiscard]] bool parse(int argc, char const* const* argv) const;

  [[nodiscard]] std::string help(std::string const& program) const;

 private:
  std::unique_ptr<CLI::App> app_;
};

/// The whole of a `main`: parses, runs `body` and returns the exit status. An exception becomes a
/// message on standard error, with status 2 for a UsageError and 1 for any other.
int run_without_kokkos(int argc, char const* const* argv, CommandLine const& command_line,
                       std::function<void()> const& body);

}  // namespace Examples
