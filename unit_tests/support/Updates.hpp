// Emitting given keys and values of any type into a map.
#pragma once

#include <Bellows_Emit.hpp>

#include "Support.hpp"

namespace BellowsTest {

template <class Container>
struct Update {
  typename Container::key_type key;
  typename Container::value_type value;
};

template <class Container>
struct EmitUpdates {
  View<Update<Container>*> updates;

  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::emitter_type& emit) const {
    emit(updates(i).key, updates(i).value);
  }
};

template <class Container, class Key, class Value>
void emit_updates(Container& map, std::vector<Key> const& keys, std::vector<Value> const& values,
                  Exec const& exec = {}) {
  auto const updates = tabulate(length(keys), [&](int64_t i) {
    return Update<Container>{keys[i], values[i]};
  });
  Bellows::parallel_emit("updates", Range(exec, 0, length(keys)), map, Bellows::at_most(1),
                         EmitUpdates<Container>{to_device(updates, exec)});
}

}  // namespace BellowsTest
