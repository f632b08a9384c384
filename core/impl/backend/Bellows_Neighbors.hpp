// A cheap test of whether it pays to look for Peers.
#ifndef BELLOWS_IMPL_NEIGHBORS_HPP
#define BELLOWS_IMPL_NEIGHBORS_HPP

#include <impl/backend/Bellows_Backend.hpp>

namespace Bellows::Impl {

// Whether, of the lanes that reach this point together, one has the same `key` as the next.
KOKKOS_INLINE_FUNCTION bool neighbors_agree(uint32_t key) {
  using Mask = LaneMask<Target::lanes>;
  Mask const active = Target::active_lanes();
  int const lane = Target::lane();
  Mask const later = active & ~((Mask{2} << lane) - 1);
  uint32_t const next = Target::shuffle(active, key, later == 0 ? lane : lowest_bit(later));
  return Target::ballot(active, later != 0 && next == key) != 0;
}

}  // namespace Bellows::Impl

#endif
