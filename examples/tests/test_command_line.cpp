#include <gtest/gtest.h>

#include "CommandLine.hpp"

namespace {

struct CommandLineTest : testing::Test {
  CommandLineTest() {
    command_line.file("FILE", path, "the input")
        .integer("--size N", size, "how many", 1, 100)
        .positive_real("--cutoff R", cutoff, "how far")
        .choice("--side S", side, "which way", {"left", "right"});
  }

  // Returns the exit status, and keeps what went to standard error.
  int run(
      std::vector<char const*> words, std::function<void()> const& body = [] {}) {
    words.insert(words.begin(), "folder/program");
    testing::internal::CaptureStderr();
    int const status = Examples::run_without_kokkos(static_cast<int>(words.size()), words.data(),
                                                    command_line, body);
    errors = testing::internal::GetCapturedStderr();
    return status;
  }

  Examples::CommandLine command_line{"Does things."};
  std::string path;
  std::int64_t size = 7;
  double cutoff = 0;
  std::string side = "left";
  std::string errors;
};

TEST_F(CommandLineTest, TakesOptionsInAnyOrderAndLeavesKokkosItsOwn) {
  EXPECT_EQ(run({"--size", "12", "a.xyz", "--kokkos-num-threads=2", "--cutoff=2.5"}), 0);
  EXPECT_EQ(path, "a.xyz");
  EXPECT_EQ(size, 12);
  EXPECT_EQ(cutoff, 2.5);
}

TEST_F(CommandLineTest, TakesOneOfAChoiceOfWords) {
  EXPECT_NE(command_line.help("program").find("which way: left or right (default left)"),
            std::string::npos);
  EXPECT_EQ(run({"a", "--side", "right"}), 0);
  EXPECT_EQ(side, "right");
}

TEST_F(CommandLineTest, HelpRunsNothingAndShowsDefaults) {
  EXPECT_EQ(run({"--size", "bad", "--help"}, [] { FAIL(); }), 0);
  EXPECT_NE(command_line.help("program").find("how many (default 7)"), std::string::npos);
}

TEST_F(CommandLineTest, NamesEachMistake) {
  std::vector<std::pair<std::vector<char const*>, std::string>> const cases{
      {{}, "FILE is missing"},
      {{"a", "b"}, "unexpected argument 'b'"},
      {{"a", "--sise", "3"}, "unknown option '--sise'"},
      {{"a", "--size"}, "--size N lacks its value"},
      {{"a", "--size", "-1"}, "--size N takes an integer from 1 to 100, not '-1'"},
      {{"a", "--size", "101"}, "--size N takes an integer from 1 to 100, not '101'"},
      {{"a", "--size="}, "--size N takes an integer from 1 to 100, not ''"},
      {{"a", "--side", "up"}, "--side S takes left or right, not 'up'"},
      {{"a", "--cutoff", "0"}, "--cutoff R takes a positive number, not '0'"},
      {{"a", "--cutoff", "nan"}, "--cutoff R takes a positive number, not 'nan'"}};
  for (auto const& [words, message] : cases) {
    EXPECT_EQ(run(words), 2);
    EXPECT_EQ(errors, "program: " + message + " (see --help)\n");
  }
}

TEST_F(CommandLineTest, TurnsAnExceptionIntoAMessage) {
  EXPECT_EQ(run({"a"}, [] { throw std::runtime_error("broken"); }), 1);
  EXPECT_EQ(errors, "program: broken\n");
}

}  // namespace
