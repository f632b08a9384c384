#include <Bellows_Temporary.hpp>

#include <charconv>
#include <iostream>
#include <optional>
#include <string_view>

#include "Support.hpp"

// Lets the tests ask for more memory than exists without AddressSanitizer ending the run.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" char const* __asan_default_options() { return "allocator_may_return_null=1"; }

namespace {

constexpr char const* usage =
    "Flags, besides those of GoogleTest and Kokkos:\n"
    "  --quick            smaller inputs and fewer cases, for runs under a sanitizer\n"
    "  --large            also run the Scale tests, which need up to 60 GB\n"
    "  --one-thread       let instances take turns on one host thread, as initcheck needs\n"
    "  --rounds=N         rounds of each contention test, at least 1\n"
    "  --seed=N           chooses the cases of --quick, and the order of the emulated GPU's "
    "threads\n"
    "  --on-chip-bytes=N  limit on-chip scratch per team; 0 spills all of it\n";

// The number in `argument`, if that is `flag` followed by one that is not negative.
std::optional<int> number_after(std::string_view flag, std::string_view argument) {
  if (argument.substr(0, flag.size()) != flag) return std::nullopt;
  int number = 0;
  char const* const end = argument.data() + argument.size();
  auto const [stop, error] = std::from_chars(argument.data() + flag.size(), end, number);
  if (error != std::errc() || stop != end || number < 0) return std::nullopt;
  return number;
}

bool apply_flag(std::string_view argument) {
  auto& options = BellowsTest::options();
  if (argument == "--quick") {
    options.quick = true;
  } else if (argument == "--large") {
    options.large = true;
  } else if (argument == "--one-thread") {
    options.one_thread = true;
  } else if (auto const rounds = number_after("--rounds=", argument); rounds > 0) {
    options.chosen_rounds = rounds;
  } else if (auto const seed = number_after("--seed=", argument)) {
    options.seed = *seed;
  } else if (auto const bytes = number_after("--on-chip-bytes=", argument)) {
    Bellows::Impl::overrides().on_chip_bytes = *bytes;
  } else {
    return false;
  }
  return true;
}

// Lets a test take the same course alone as it did after others.
class FreshStart : public testing::EmptyTestEventListener {
  void OnTestStart(testing::TestInfo const& test) override {
    BellowsTest::start_sampling(std::string(test.test_suite_name()) + test.name());
    if (!BellowsTest::emulated) return;
    Bellows::release_cache();
    BellowsTest::reseed_backend(BellowsTest::options().seed);
  }
};

}  // namespace

int main(int argc, char** argv) {
  // A forked child could use neither the parent's GPU nor its threads.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&argc, argv);
  Kokkos::ScopeGuard const kokkos(argc, argv);
  for (int i = 1; i < argc; ++i) {
    if (apply_flag(argv[i])) continue;
    bool const help = std::string_view(argv[i]) == "--help";
    if (!help) std::cerr << "Cannot understand " << argv[i] << '\n';
    (help ? std::cout : std::cerr) << usage;
    return help ? 0 : 2;
  }
  // The usual budget is for a card with a hundred times the threads, and takes long to clear.
  if (BellowsTest::emulated) Bellows::Impl::overrides().overflow_budget = 4 << 20;
  testing::UnitTest::GetInstance()->listeners().Append(new FreshStart);
  return RUN_ALL_TESTS();
}
