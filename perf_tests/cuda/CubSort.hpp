// CUB's sort, for a baseline that calls Bellows too.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

struct Pairs {
  View<std::int64_t*> keys;
  View<std::int64_t*> values;
};

// The action sorts what `from` then holds, and keeps its temporary storage between calls.
Action cub_pair_sort(Pairs const& from, Pairs const& to);

}  // namespace Bench
