#ifndef BELLOWS_IMPL_SPILL_WORKSPACE_HPP
#define BELLOWS_IMPL_SPILL_WORKSPACE_HPP

#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_Atomic.hpp>
#include <impl/scratch/Bellows_ScratchLayout.hpp>

namespace Bellows::Impl {

struct SpillSize {
  int64_t places = 0;  // at most
  int64_t bytes = 0;
};

// Places share no cache line.
KOKKOS_INLINE_FUNCTION int64_t place_bytes(Region const& region, int64_t team_size) {
  return round_up(region.bytes(team_size), 128);
}

// Global memory for the slots that are not on chip, cut into places that running teams hold.
//
// Free places wait in a ring of entries, each empty or naming one place. The k-th team to arrive
// empties entry k, and the k-th to leave fills entry k, both modulo the number of places. A team
// therefore waits only for a place that a running team holds, or for an arrival that has its
// number.
template <class Space>
class SpillWorkspace {
 public:
  struct Place {
    char* memory = nullptr;
    int64_t index = 0;
    int64_t of = 0;  // how many places teams of this size have
  };

  template <class Exec>
  SpillWorkspace(Exec const& exec, std::string const& label, SpillSize size) : size_(size) {
    if (size.places == 0) return;
    memory_ = {exec, label + "::spilled scratch", size.bytes};
    words_ = {exec, label + "::spilled scratch", ring + size.places};
    for_each_index(exec, label + "::spilled scratch", ring + size.places, Reset{words_.data()});
  }

  // Collective, as is `release`. Both do nothing if nothing is spilled.
  template <class Member>
  KOKKOS_FUNCTION Place claim(Member const& team, Region const& region) const {
    if (size_.places == 0) return {};
    int64_t const bytes = place_bytes(region, team.team_size());
    int64_t const places = min(size_.places, size_.bytes / bytes);
    int64_t index = 0;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](int64_t& result) { result = pop(places); }, index);
    team.team_barrier();  // The broadcast's buffer is free for the user's collectives.
    return {memory_.data() + index * bytes, index, places};
  }

  template <class Member>
  KOKKOS_FUNCTION void release(Member const& team, Place const& place) const {
    if (size_.places == 0) return;
    order_memory();
    team.team_barrier();
    Kokkos::single(Kokkos::PerTeam(team), [&] { push(place.of, place.index); });
  }

  struct Reset {
    int64_t* words;
    KOKKOS_FUNCTION void operator()(int64_t i) const { words[i] = i < ring ? 0 : i - ring; }
  };

 private:
  enum : int64_t { arrivals, departures, ring };  // positions in `words_`
  static constexpr int64_t empty = -1;

  KOKKOS_FUNCTION int64_t* next_entry(int64_t counter, int64_t places) const {
    return words_.data() + ring + fetch_add(words_.data() + counter, 1) % places;
  }

  KOKKOS_FUNCTION int64_t pop(int64_t places) const {
    int64_t* const entry = next_entry(arrivals, places);
    for (;; pause()) {
      int64_t const place = load_relaxed(entry);
      if (place != empty && compare_exchange(entry, place, empty) == place) {
        order_memory();
        return place;
      }
    }
  }

  KOKKOS_FUNCTION void push(int64_t places, int64_t place) const {
    int64_t* const entry = next_entry(departures, places);
    while (compare_exchange(entry, empty, place) != empty) pause();
  }

  SpillSize size_;
  Temporary<char*, Space> memory_;
  Temporary<int64_t*, Space> words_;
};

}  // namespace Bellows::Impl

#endif
