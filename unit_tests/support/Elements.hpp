// Emitting elements of any type into a vector or a ragged array.
#pragma once

#include <Bellows_Emit.hpp>

#include "Support.hpp"

namespace BellowsTest {

// Item i emits T(3 i), T(3 i + 1) and so on, i % 3 of them: one on average.
template <class Container>
struct EmitElements {
  using T = typename Container::value_type;

  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    for (int64_t k = 0; k < i % 3; ++k) emit(T(3 * i + k));
  }
};

template <class Container>
void emit_elements(Container& container, int64_t begin, int64_t end) {
  Bellows::parallel_emit("elements", Range(begin, end), container, Bellows::at_most(2),
                         EmitElements<Container>{});
}

// What the first `n` items emit.
template <class T>
std::vector<T> emitted_elements(int64_t n) {
  std::vector<T> elements;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t k = 0; k < i % 3; ++k) elements.push_back(T(3 * i + k));
  }
  return elements;
}

}  // namespace BellowsTest
