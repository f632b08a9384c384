// How a kernel tells the host which item broke a rule.
#ifndef BELLOWS_IMPL_VIOLATION_HPP
#define BELLOWS_IMPL_VIOLATION_HPP

#include <impl/backend/Bellows_Atomic.hpp>

namespace Bellows::Impl {

// It starts as zeros, and keeps the first report.
struct Violation {
  int64_t happened;
  int64_t item;
  int64_t given;
  int64_t expected;
  int64_t rule;  // where a call has several

  KOKKOS_FUNCTION void report(int64_t culprit, int64_t was, int64_t should_be, int64_t broken = 0) {
    if (compare_exchange(&happened, int64_t{0}, int64_t{1}) != 0) return;
    item = culprit;
    given = was;
    expected = should_be;
    rule = broken;
  }
};

}  // namespace Bellows::Impl

#endif
