#include "problems/Cycles.hpp"

#include <Bellows_Temporary.hpp>

namespace Bench {
namespace {

Result bellows_cycles(std::int64_t words) {
  Exec const exec;
  return cycles_result(words, [&](auto const& use) {
    Bellows::Temporary<Word*> const temporary(exec, "temporary", words);
    use(temporary.view().data());
  });
}

Result preallocated_cycles(std::int64_t words) {
  View<Word*> const kept("kept", words);
  return cycles_result(words, [&](auto const& use) { use(kept.data()); });
}

Result view_cycles(std::int64_t words) {
  Exec const exec;
  return cycles_result(words, [&](auto const& use) {
    View<Word*> const view(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "view"), words);
    use(view.data());
  });
}

Suite const temporary_suite([](Catalogue& all) {
  all.add_each("temporary", temporary_lengths(), "bellows", bellows_cycles);
  all.add_each("temporary", temporary_lengths(), "preallocated", preallocated_cycles);
  all.add_each("temporary", temporary_lengths(), "view", view_cycles);
});

}  // namespace
}  // namespace Bench
