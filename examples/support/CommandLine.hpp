#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace Examples {

/// A mistake on the command line, as opposed to one in the input or the run.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Binds a program's arguments to variables. An integer's initial value is its default.
/// Arguments that start with `--kokkos-` are left to Kokkos.
class CommandLine {
 public:
  explicit CommandLine(std::string summary);

  /// The one argument that is not an option. `name` shows its type, as in "FILE.mtx".
  CommandLine& file(std::string name, std::string& path, std::string help);
  CommandLine& optional_file(std::string name, std::string& path, std::string help);

  /// `synopsis` is the flag and a name for its value, as in "--size N".
  CommandLine& integer(std::string synopsis, std::int64_t& value, std::string help,
                       std::int64_t min, std::int64_t max = std::numeric_limits<int>::max());
  CommandLine& positive_real(std::string synopsis, double& value, std::string help);
  /// One of `words`. Its initial value is the default.
  CommandLine& choice(std::string synopsis, std::string& value, std::string const& help,
                      std::vector<std::string> const& words);

  /// Sets the variables, or returns false if `--help` was given. Throws UsageError.
  [[nodiscard]] bool parse(int argc, char const* const* argv) const;

  [[nodiscard]] std::string help(std::string const& program) const;

 private:
  struct Argument {
    std::string synopsis;
    std::string help;
    std::function<void(std::string const&)> set;
  };

  [[nodiscard]] Argument const& option(std::string const& flag) const;

  std::string summary_;
  std::vector<Argument> options_;
  Argument file_;
  bool file_required_ = false;
};

/// The whole of a `main`: parses, runs `body` and returns the exit status. An exception becomes a
/// message on standard error, with status 2 for a UsageError and 1 for any other.
int run_without_kokkos(int argc, char const* const* argv, CommandLine const& command_line,
                       std::function<void()> const& body);

}  // namespace Examples
