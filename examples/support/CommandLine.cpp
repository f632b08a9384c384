#include "CommandLine.hpp"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <new>
#include <sstream>
#include <utility>

#include "Text.hpp"

namespace Examples {

CommandLine::CommandLine(std::string summary) : summary_(std::move(summary)) {}

CommandLine& CommandLine::file(std::string name, std::string& path, std::string help) {
  file_required_ = true;
  return optional_file(std::move(name), path, std::move(help));
}

CommandLine& CommandLine::optional_file(std::string name, std::string& path, std::string help) {
  file_ = {std::move(name), std::move(help), [&path](std::string const& text) { path = text; }};
  return *this;
}

CommandLine& CommandLine::integer(std::string synopsis, std::int64_t& value, std::string help,
                                  std::int64_t min, std::int64_t max) {
  auto const set = [&value, synopsis, min, max](std::string const& text) {
    auto const number = to_integer(text);
    if (!number || *number < min || *number > max) {
      throw UsageError(
          join(synopsis, " takes an integer from ", min, " to ", max, ", not ", quote(text)));
    }
    value = *number;
  };
  // A value outside the range stands for "not given", so it is no default worth showing.
  if (value >= min) help += join(" (default ", value, ")");
  options_.push_back({std::move(synopsis), std::move(help), set});
  return *this;
}

CommandLine& CommandLine::positive_real(std::string synopsis, double& value, std::string help) {
  auto const set = [&value, synopsis](std::string const& text) {
    auto const number = to_real(text);
    if (!number || *number <= 0) {
      throw UsageError(join(synopsis, " takes a positive number, not ", quote(text)));
    }
    value = *number;
  };
  options_.push_back({std::move(synopsis), std::move(help), set});
  return *this;
}

CommandLine& CommandLine::choice(std::string synopsis, std::string& value, std::string const& help,
                                 std::vector<std::string> const& words) {
  std::string either;
  for (auto const& word : words) either += either.empty() ? word : " or " + word;
  auto const set = [&value, synopsis, words, either](std::string const& text) {
    if (std::find(words.begin(), words.end(), text) == words.end()) {
      throw UsageError(join(synopsis, " takes ", either, ", not ", quote(text)));
    }
    value = text;
  };
  options_.push_back(
      {std::move(synopsis), join(help, ": ", either, " (default ", value, ")"), set});
  return *this;
}

CommandLine::Argument const& CommandLine::option(std::string const& flag) const {
  for (auto const& candidate : options_) {
    if (split(candidate.synopsis).front() == flag) return candidate;
  }
  throw UsageError("unknown option " + quote(flag));
}

bool CommandLine::parse(int argc, char const* const* argv) const {
  std::vector<std::string> const words(argv + 1, argv + argc);
  auto const asks_for_help = [](std::string const& w) { return w == "--help" || w == "-h"; };
  if (std::any_of(words.begin(), words.end(), asks_for_help)) return false;

  bool have_file = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (starts_with(*word, "--kokkos-")) continue;
    if (!starts_with(*word, "-")) {
      if (!file_.set || have_file) throw UsageError("unexpected argument " + quote(*word));
      file_.set(*word);
      have_file = true;
    } else if (auto const equals = word->find('='); equals != std::string::npos) {
      option(word->substr(0, equals)).set(word->substr(equals + 1));
    } else {
      auto const& named = option(*word);
      if (++word == words.end()) throw UsageError(named.synopsis + " lacks its value");
      named.set(*word);
    }
  }
  if (file_required_ && !have_file) throw UsageError(file_.synopsis + " is missing");
  return true;
}

std::string CommandLine::help(std::string const& program) const {
  std::ostringstream out;
  auto const describe = [&out](std::string const& synopsis, std::string const& text) {
    out << "  " << std::left << std::setw(18) << synopsis << ' ' << text << '\n';
  };
  out << "Usage: " << program;
  if (file_.set) out << ' ' << (file_required_ ? file_.synopsis : '[' + file_.synopsis + ']');
  out << " [options]\n\n" << summary_ << "\n\n";
  if (file_.set) describe(file_.synopsis, file_.help);
  for (auto const& each : options_) describe(each.synopsis, each.help);
  describe("--kokkos-...", "passed on to Kokkos");
  describe("--help", "print this text");
  return out.str();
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
