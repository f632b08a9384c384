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
  EXPECT_EQ(run({"--size", "12", "a.xyz", "--kokkos-num-threads=2", "--cutoff=25D-1"}), 0);
  EXPECT_EQ(path, "a.xyz");
  EXPECT_EQ(size, 12);
  EXPECT_EQ(cutoff, 2.5);
}

TEST_F(CommandLineTest, ReadsLeadingZerosAsDecimalAndKeepsTheLastValue) {
  EXPECT_EQ(run({"a", "--size", "3", "--size", "010"}), 0);
  EXPECT_EQ(size, 10);
}

TEST_F(CommandLineTest, TakesOneOfAChoiceOfWords) {
  EXPECT_NE(command_line.help("program").find("{left,right}"), std::string::npos);
  EXPECT_EQ(run({"a", "--side", "right"}), 0);
  EXPECT_EQ(side, "right");
}

TEST_F(CommandLineTest, HelpRunsNothingAndShowsDefaults) {
  EXPECT_EQ(run({"--help"}, [] { FAIL(); }), 0);
  auto const help = command_line.help("program");
  EXPECT_NE(help.find('7', help.find("--size N")), std::string::npos) << help;
}

// The sentences are CLI11's, and differ between its versions.
TEST_F(CommandLineTest, NamesTheArgumentOfEachMistake) {
  std::vector<std::pair<std::vector<char const*>, std::string>> const cases{
      {{}, "FILE"},
      {{"a", "second.xyz"}, "second.xyz"},
      {{"a", "--sise", "3"}, "--sise"},
      {{"a", "--size"}, "--size"},
      {{"a", "--size", "-1"}, "--size"},
      {{"a", "--size", "101"}, "--size"},
      {{"a", "--size="}, "--size"},
      {{"a", "--size", "1.5"}, "--size: '1.5' is not an integer"},
      {{"a", "--side", "up"}, "--side"},
      {{"a", "--cutoff", "0"}, "--cutoff: '0' is not a positive number"},
      {{"a", "--cutoff", "nan"}, "--cutoff: 'nan' is not a positive number"}};
  for (auto const& [words, named] : cases) {
    EXPECT_EQ(run(words), 2) << named;
    EXPECT_NE(errors.find(named), std::string::npos) << errors;
    EXPECT_NE(errors.find("(see --help)"), std::string::npos) << errors;
  }
}

TEST_F(CommandLineTest, TurnsAnExceptionIntoAMessage) {
  EXPECT_EQ(run({"a"}, [] { throw std::runtime_error("broken"); }), 1);
  EXPECT_EQ(errors, "program: broken\n");
}

}  // namespace
