// CUB's sort, for a baseline that calls Bellows too.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

template <class Integer>
struct Pairs {
  View<Integer*> keys;
  View<Integer*> values;
};

// The action sorts what `from` then holds, and keeps its temporary storage between calls.
template <class Integer>
Action cub_pair_sort(Pairs<Integer> const& from, Pairs<Integer> const& to);

}  // namespace Bench
