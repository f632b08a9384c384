#include "CommandLine.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <new>

#include "Text.hpp"

namespace Examples {
namespace {

template <class T>
CLI::Option* add_option(CLI::App& app, std::string const& synopsis, T& value,
                        std::string const& help) {
  auto const words = split(synopsis);
  return app.add_option(std::string(words.at(0)), value, help)
      ->type_name(std::string(words.at(1)))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

// By itself, CLI11 reads 010 as eight and an empty word as zero.
std::string as_decimal(std::string const& word) {
  auto const number = to_integer(word);
  if (!number) throw CLI::ValidationError(quote(word) + " is not an integer");
  return std::to_string(*number);
}

// CLI::PositiveNumber lets a NaN pass, and does not know Fortran's exponents.
std::string as_positive(std::string const& word) {
  double const number = to_real(word).value_or(0);
  if (number <= 0) throw CLI::ValidationError(quote(word) + " is not a positive number");
  return join(std::setprecision(std::numeric_limits<double>::max_digits10), number);
}

}  // namespace

CommandLine::CommandLine(std::string const& summary) : app_(std::make_unique<CLI::App>(summary)) {
  app_->footer("Options that start with --kokkos- are passed on to Kokkos.");
}

CommandLine::~CommandLine() = default;

CommandLine& CommandLine::file(std::string const& name, std::string& path,
                               std::string const& help) {
  optional_file(name, path, help);
  app_->get_option(name)->required();
  return *this;
}

CommandLine& CommandLine::optional_file(std::string const& name, std::string& path,
                                        std::string const& help) {
  app_->add_option(name, path, help)->type_name("");
  return *this;
}

CommandLine& CommandLine::integer(std::string const& synopsis, std::int64_t& value,
                                  std::string const& help, std::int64_t min, std::int64_t max) {
  auto* const option = add_option(*app_, synopsis, value, help);
  option->transform(as_decimal)->check(CLI::Range(min, max).description(join(min, "..", max)));
  // A value outside the range stands for "not given", so it is no default worth showing.
  if (value >= min) option->capture_default_str();
  return *this;
}

CommandLine& CommandLine::positive_real(std::string const& synopsis, double& value,
                                        std::string const& help) {
  add_option(*app_, synopsis, value, help)->transform(as_positive);
  return *this;
}

CommandLine& CommandLine::choice(std::string const& synopsis, std::string& value,
                                 std::string const& help, std::vector<std::string> const& words) {
  add_option(*app_, synopsis, value, help)->check(CLI::IsMember(words))->capture_default_str();
  return *this;
}

bool CommandLine::parse(int argc, char const* const* argv) const {
  std::vector<char const*> words;
  for (int k = 0; k < argc; ++k) {
    if (!starts_with(argv[k], "--kokkos-")) words.push_back(argv[k]);
  }
  try {
    app_->parse(static_cast<int>(words.size()), words.data());
  } catch (CLI::CallForHelp const&) {
    return false;
  } catch (CLI::ParseError const& error) {
    throw UsageError(error.what());
  }
  return true;
}

std::string CommandLine::help(std::string const& program) const {
  return app_->name(program)->help();
}

int run_without_kokkos(int argc, char const* const* argv, CommandLine const& command_line,
                       std::function<void()> const& body) {
  auto const program = std::filesystem::path(argv[0]).filename().string();
  auto const fail = [&program](std::string const& cause, int status) {
    std::cerr << join(program, ": ", cause, '\n');
    return status;
  };
  try {
    if (command_line.parse(argc, argv)) {
      body();
    } else {
      std::cout << command_line.help(program);
    }
  } catch (UsageError const& error) {
    return fail(join(error.what(), " (see --help)"), 2);
  } catch (std::bad_alloc const&) {
    return fail("out of memory", 1);
  } catch (std::exception const& error) {
    return fail(error.what(), 1);
  }
  return std::cout.flush() ? 0 : fail("cannot write to standard output", 1);
}

}  // namespace Examples
