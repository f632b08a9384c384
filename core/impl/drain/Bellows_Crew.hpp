// Teams of one kernel that may wait for each other, because all of them are known to have started.
#ifndef BELLOWS_IMPL_CREW_HPP
#define BELLOWS_IMPL_CREW_HPP

#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/backend/Bellows_Warp.hpp>
#include <impl/base/Bellows_Launch.hpp>

namespace Bellows::Impl {

// They are all zero between kernels.
struct CrewCounters {
  int64_t roll;
  int64_t finished;       // teams, whether members or not
  int64_t stopped;        // a flag: an output needs the host
  int64_t left_segments;  // a flag: a warp has left long segments to the host
  uint32_t members;
  uint32_t padding[31];  // The teams poll what follows, in a cache line of its own.
  uint32_t arrivals;
  uint32_t more_padding[31];
};

struct CrewPlace {
  int64_t rank;
  uint32_t members;
};

// A team that starts signs the roll. The first to sign is the *leader*, which gives the others a
// short time, and then publishes how many have signed. Those are the *members*, and wait only for
// the leader and for each other. A team that signs later gets no work.
//
// At a *meeting* each member adds to the arrivals, which only rise, and waits for the others' to
// be there. What a member wrote before is then visible to all threads, also through plain loads.
template <class Exec>
class Crew {
 public:
  // A whole team calls this. `place` is in its scratch.
  KOKKOS_FUNCTION Crew(Member<Exec> const& team, CrewCounters& counters, CrewPlace& place)
      : team_(team), counters_(counters) {
    if (team.team_rank() == 0) {
      place.rank = fetch_add(&counters.roll, 1);
      if (place.rank == 0) close_the_roll();
      while ((place.members = load_acquire(&counters.members)) == 0) pause();
    }
    team.team_barrier();
    rank_ = static_cast<int>(place.rank);
    members_ = place.members;
  }

  KOKKOS_FUNCTION bool is_member() const { return static_cast<uint32_t>(rank_) < members_; }
  KOKKOS_FUNCTION bool leads() const { return rank_ == 0 && team_.team_rank() == 0; }

  KOKKOS_FUNCTION uint32_t warps() const { return members_ * team_warps(); }
  KOKKOS_FUNCTION int number_of(Warp<Exec> const& warp) const {
    return rank_ * team_warps() + warp.in_team;
  }

  // For all threads of all members.
  KOKKOS_FUNCTION void meet() {
    ++meetings_;
    team_.team_barrier();
    if (members_ == 1) return;
    if (team_.team_rank() == 0) {
      auto const all = static_cast<uint32_t>(meetings_ * members_);
      order_memory();
      fetch_add(&counters_.arrivals, 1);
      while (static_cast<std::int32_t>(load_acquire(&counters_.arrivals) - all) < 0) pause();
    }
    team_.team_barrier();
  }

  // A flag holds the number of the meeting after which it counts, since a fast member may raise it
  // while a slow one still reads the flags of the meeting before. The crew meets no more once it
  // has seen a raised flag.
  KOKKOS_FUNCTION void raise(int64_t& flag) const { store_relaxed(&flag, meetings_ + 1); }
  KOKKOS_FUNCTION bool was_raised(int64_t const& flag) const {
    return load_cached<Scope::device>(&flag) == meetings_;
  }

 private:
  KOKKOS_FUNCTION int team_warps() const { return team_.team_size() / warp_lanes<Exec>; }

  KOKKOS_FUNCTION void close_the_roll() const {
    int64_t members = load_relaxed(&counters_.roll);
    for (int poll = 0; poll < crew_polls && members < team_.league_size(); ++poll) {
      pause();
      members = load_relaxed(&counters_.roll);
    }
    store_release(&counters_.members, static_cast<uint32_t>(members));
  }

  Member<Exec> const& team_;
  CrewCounters& counters_;
  int rank_ = 0;
  uint32_t members_ = 0;
  int64_t meetings_ = 0;
};

}  // namespace Bellows::Impl

#endif
