#include "harness/Harness.hpp"
#include "problems/Elements.hpp"
#include "problems/Terms.hpp"

#include <Bellows_ParallelScan.hpp>

namespace Bench {
namespace {

using Offset = Counts::Offset;

// The final call needs no count, so the compiler drops its load if it knows that the call is final.
struct Exclusive {
  View<int*> counts;
  View<Offset*> offsets;

  KOKKOS_FUNCTION void operator()(int i, Offset& sum, bool is_final) const {
    int const count = counts(i);
    if (is_final) offsets(i) = sum;
    sum += count;
  }
};

struct Inclusive {
  View<int*> counts;
  View<Offset*> offsets;

  KOKKOS_FUNCTION void operator()(int i, Offset& sum, bool is_final) const {
    sum += counts(i);
    if (is_final) offsets(i + 1) = sum;
  }
};

enum class Library { bellows, kokkos };

template <Library Whose, class Functor>
Result scan(std::int64_t items) {
  Counts const in(items);
  Functor const functor{in.padded, in.offsets};
  Offset total = 0;
  Cost const cost = measure([&] {
    if constexpr (Whose == Library::bellows) {
      Bellows::parallel_scan("Bench::scan", Range(0, items), functor, total);
    } else {
      Kokkos::parallel_scan("Bench::scan", Range(0, items), functor, total);
    }
  });
  if (std::is_same_v<Functor, Exclusive>)
    Kokkos::deep_copy(Kokkos::subview(in.offsets, items), total);
  return in.result(cost, total);
}

struct RunningSum {
  Terms in;

  KOKKOS_FUNCTION void operator()(int i, double& sum, bool is_final) const {
    sum += in.terms(i);
    if (is_final) in.sums(i) = sum;
  }
};

template <Library Whose>
Result running_sums() {
  RunningSum const functor;
  Range const range(0, length(functor.in.terms));
  return functor.in.result(measure([&] {
    if constexpr (Whose == Library::bellows) {
      Bellows::parallel_scan("Bench::running_sums", range, functor);
    } else {
      Kokkos::parallel_scan("Bench::running_sums", range, functor);
    }
  }));
}

template <class Functor>
void add_both(Catalogue& all, std::string const& input, std::int64_t items) {
  all.add("scan/" + input + "/bellows", scan<Library::bellows, Functor>, items);
  all.add("scan/" + input + "/kokkos", scan<Library::kokkos, Functor>, items);
}

Suite const scan_suite([](Catalogue& all) {
  add_both<Exclusive>(all, "large", scaled(28));
  add_both<Inclusive>(all, "inclusive", scaled(28));
  add_both<Exclusive>(all, "small", scaled(18));
  all.add("scan/doubles/bellows", running_sums<Library::bellows>);
  all.add("scan/doubles/kokkos", running_sums<Library::kokkos>);
});

}  // namespace
}  // namespace Bench
