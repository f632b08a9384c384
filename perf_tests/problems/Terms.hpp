// The input of an inclusive scan of doubles, and the check of its result.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

// They are whole numbers, so that every order of additions gives the same sums.
struct Terms {
  View<double*> terms;
  View<double*> sums;

  struct Draw {
    View<double*> terms;

    KOKKOS_FUNCTION void operator()(int i) const { terms(i) = static_cast<double>(uniform(i, 17)); }
  };

  // At full size there are 10^8.
  Terms() : terms("terms", 100'000'000 * scaled(27) >> 27), sums("sums", terms.size()) {
    Kokkos::parallel_for("Bench::make_terms", Range(0, length(terms)), Draw{terms});
  }

  // Whether sum i is right, given the one before.
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return sums(i) == (i == 0 ? 0 : sums(i - 1)) + terms(i);
  }

  Result result(Cost const& cost) const {
    check(all_of(length(terms), *this), "each sum is that of the terms up to it");
    return {cost, length(terms), 2 * length(terms) * bytes_of<double>};
  }
};

}  // namespace Bench
