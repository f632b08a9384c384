// Kokkos's TeamPolicy for the emulated GPU, with limits like those of a real one.
#pragma once

#include <typeinfo>

#include "../Cards.hpp"
#include "Team.hpp"

// Unless a test forces another card, it is one multiprocessor of an H100 or of an MI250X.
template <>
inline Bellows::Impl::Card Bellows::Impl::own_card(Kokkos::EmulatedGpu const& /*exec*/) {
  Card card = BellowsTest::Emulator::lanes == 64 ? BellowsTest::mi250x : BellowsTest::h100;
  card.multiprocessors = 1;
  return card;
}

namespace BellowsTest::Emulator {

// A policy's Kokkos::LaunchBounds. Zero means no bound.
struct Bounds {
  int most_threads;
  int least_teams;  // on a multiprocessor
};

// What a policy asks for, whatever its traits.
struct TeamRequest {
  static constexpr int automatic = -1;

  TeamRequest(Gpu const& instance, int teams, int threads, int vector_lanes);

  std::size_t scratch_bytes(int level, int threads) const;

  // Whether teams of this many threads, with each vector lane counted, have room on the card.
  bool has_room(int threads, Bounds bounds) const;

  static int scratch_size_max(int level);

  // Zero if not even a warp has room for its scratch. Without launch bounds, a kernel with "Heavy"
  // in the name of its type has a quarter of the threads, as with 255 registers on CUDA.
  int team_size_max(std::type_info const& kernel, Bounds bounds) const;
  int team_size_recommended(std::type_info const& kernel, Bounds bounds) const;

  // Throws if the kernel cannot be launched like this.
  TeamShape shape(std::type_info const& kernel, Bounds bounds) const;

  Gpu exec;
  int league_size;
  int team_size;
  int vector_length;
  int chunk_size = warp_size;
  std::array<std::size_t, 2> per_team{};
  std::array<std::size_t, 2> per_thread{};
};

}  // namespace BellowsTest::Emulator

namespace Kokkos::Impl {

template <class... Properties>
class TeamPolicyInternal<EmulatedGpu, Properties...> : public PolicyTraits<Properties...> {
  using Request = Emulator::TeamRequest;

  static int requested(int size) { return size; }
  static int requested(AUTO_t /*tag*/) { return Request::automatic; }

 public:
  using execution_policy = TeamPolicyInternal;
  using execution_space = EmulatedGpu;
  using traits = PolicyTraits<Properties...>;
  using member_type = Emulator::Member;

  template <class Size, class Length = int>
  TeamPolicyInternal(EmulatedGpu const& exec, int teams, Size size, Length length = 1)
      : request_(exec, teams, requested(size), requested(length)) {}

  template <class Size, class Length = int>
  TeamPolicyInternal(int teams, Size size, Length length = 1)
      : TeamPolicyInternal(EmulatedGpu(), teams, size, length) {}

  template <class... Others>
  TeamPolicyInternal(TeamPolicyInternal<EmulatedGpu, Others...> const& other)
      : request_(other.request_) {}

  EmulatedGpu const& space() const { return request_.exec; }
  int league_size() const { return request_.league_size; }
  int team_size() const { return request_.team_size; }
  int chunk_size() const { return request_.chunk_size; }
  int impl_vector_length() const { return request_.vector_length; }
  bool impl_auto_team_size() const { return team_size() == Request::automatic; }
  bool impl_auto_vector_length() const { return false; }
  void impl_set_team_size(int size) { request_.team_size = size; }
  void impl_set_vector_length(int length) { request_.vector_length = length; }

  static int vector_length_max() { return Emulator::warp_size; }
  static int scratch_size_max(int level) { return Request::scratch_size_max(level); }

  std::size_t scratch_size(int level, int threads = -1) const {
    return request_.scratch_bytes(level, threads < 0 ? team_size() : threads);
  }
  std::size_t team_scratch_size(int level) const { return request_.per_team.at(level); }
  std::size_t thread_scratch_size(int level) const { return request_.per_thread.at(level); }

  template <class Functor, class... Pattern>
  int team_size_max(Functor const& /*f*/, Pattern const&... /*pattern*/) const {
    return request_.team_size_max(typeid(Functor), bounds);
  }
  template <class Functor, class... Pattern>
  int team_size_recommended(Functor const& /*f*/, Pattern const&... /*pattern*/) const {
    return request_.team_size_recommended(typeid(Functor), bounds);
  }
  Emulator::TeamShape shape(std::type_info const& kernel) const {
    return request_.shape(kernel, bounds);
  }

  TeamPolicyInternal& set_chunk_size(int size) {
    request_.chunk_size = size;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, PerTeamValue const& bytes) {
    request_.per_team.at(level) = bytes.value;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, PerThreadValue const& bytes) {
    request_.per_thread.at(level) = bytes.value;
    return *this;
  }
  TeamPolicyInternal& set_scratch_size(int level, PerTeamValue const& per_team,
                                       PerThreadValue const& per_thread) {
    return set_scratch_size(level, per_team).set_scratch_size(level, per_thread);
  }

 private:
  template <class Exec, class... Others>
  friend class TeamPolicyInternal;

  static constexpr Emulator::Bounds bounds{traits::launch_bounds::maxTperB,
                                           traits::launch_bounds::minBperSM};

  Request request_;
};

}  // namespace Kokkos::Impl
