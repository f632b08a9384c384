// How the teams of a round count the keys that they add to a map.
#ifndef BELLOWS_IMPL_KEY_COUNTER_HPP
#define BELLOWS_IMPL_KEY_COUNTER_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

struct KeyCount {
  struct Words {
    uint32_t keys;  // It may wrap.
    uint32_t is_beyond;
  };

  int64_t* size = nullptr;
  int64_t capacity = 0;
  uint32_t batch = 1;  // a power of two
  StageLayout::Array<Words> words;
};

// All teams would queue at the map's size. So a team counts on its stage, and the thread that
// completes a *batch* of keys adds that to the size. The map may thus exceed its capacity for a
// moment, which its spare buckets allow. A team that has seen this remembers it.
class KeyCounter {
 public:
  KOKKOS_FUNCTION explicit KeyCounter(KeyCount const& count) : count_(count) {}

  // A barrier follows this.
  template <class Exec>
  KOKKOS_FUNCTION void start(Lane<Exec> const& me) {
    words_ = count_.words.in(me.stage);
    if (me.team.team_rank() == 0) *words_ = {};
  }
  template <class Exec>
  KOKKOS_FUNCTION void start(Teammate<Exec> const& me) {
    words_ = count_.words.in(me.stage);
    is_users_team_ = true;
    if (me.caller.rank == 0) *words_ = {};
  }

  // True if the map is beyond its capacity.
  KOKKOS_FORCEINLINE_FUNCTION bool add(uint32_t keys) const {
    uint32_t const before = add_on_stage(&words_->keys, keys);
    uint32_t const due = ((before + keys) & -count_.batch) - (before & -count_.batch);
    if (due > 0 && add_to_size(due)) add_on_stage(&words_->is_beyond, 1);
    return add_on_stage(&words_->is_beyond, 0) != 0;
  }

  // For the whole team. True in one of its threads if the map ends beyond its capacity.
  template <class Exec>
  KOKKOS_FUNCTION bool finish(Lane<Exec> const& me) const {
    return finish(me.team, me.team.team_rank() == 0);
  }
  template <class Exec>
  KOKKOS_FUNCTION bool finish(Teammate<Exec> const& me) const {
    return finish(me.team, me.caller.rank == 0);
  }

 private:
  template <class Team>
  KOKKOS_FUNCTION bool finish(Team const& team, bool leads) const {
    team.team_barrier();
    uint32_t const rest = leads ? words_->keys & (count_.batch - 1) : 0;
    return rest > 0 && add_to_size(rest);
  }

  // Unlike the library's own, a user's team may have several threads on a host.
  KOKKOS_FORCEINLINE_FUNCTION uint32_t add_on_stage(uint32_t* word, uint32_t amount) const {
    BELLOWS_IMPL_ON_HOST((if (is_users_team_) return fetch_add(word, amount);))
    return fetch_add<Scope::team>(word, amount);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool add_to_size(uint32_t keys) const {
    return fetch_add(count_.size, keys) + keys > count_.capacity;
  }

  KeyCount count_;
  KeyCount::Words* words_ = nullptr;
  bool is_users_team_ = false;
};

}  // namespace Bellows::Impl

#endif
