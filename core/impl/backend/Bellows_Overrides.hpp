// What tests may force.
#ifndef BELLOWS_IMPL_OVERRIDES_HPP
#define BELLOWS_IMPL_OVERRIDES_HPP

#include <impl/backend/Bellows_Bits.hpp>

#include <functional>
#include <optional>
#include <string>

namespace Bellows::Impl {

struct Card;

// Tests set these to reach, on small inputs, the paths that only large ones take.
struct Overrides {
  std::optional<int64_t> on_chip_bytes;    // of a team; 0 spills every slot
  std::optional<int64_t> spill_budget;     // bytes
  std::optional<int64_t> overflow_budget;  // bytes
  std::optional<bool> fixed_overflow;
  std::optional<int64_t> patience;     // the nanoseconds for which a kernel waits for memory
  int64_t answer_nanoseconds = 0;      // by which the mapping thread is late
  std::optional<int> look_back_polls;  // before a tile gives up on the earlier ones
  std::optional<int64_t> split_items;  // the fewest whose updates of a map may be split
  std::optional<int64_t> tile_items;
  std::optional<int64_t> teams;
  std::optional<int64_t> queues;
  std::optional<int64_t> stage_values;
  std::optional<int64_t> crew_teams;
  std::optional<int64_t> crew_values;  // of the largest generation that a crew runs
  std::optional<uint64_t> capture;     // The cache takes every instance to be in this capture.
  Card const* card = nullptr;          // in place of the one that runs the kernels
  std::function<void(std::string const& label, int64_t bytes)> before_allocation;
};

inline Overrides& overrides() {
  static Overrides& instance = *new Overrides;  // Destructors of static objects may need it.
  return instance;
}

// The items of a tile: `usual` unless overridden, in whole multiples of `unit`.
inline int64_t tile_items(int64_t usual, int64_t unit) {
  return round_up(max(overrides().tile_items.value_or(usual), 1), unit);
}

}  // namespace Bellows::Impl

#endif
