#include "TeamPolicy.hpp"

#include <algorithm>
#include <stdexcept>

namespace BellowsTest::Emulator {

static std::size_t kept_bytes(int team_size) { return (team_size + 3) * sizeof(double); }

TeamRequest::TeamRequest(Gpu const& instance, int teams, int threads, int vector_lanes)
    : exec(instance), league_size(teams), team_size(threads), vector_length(1) {
  while (2 * vector_length <= std::min(vector_lanes, warp_size)) vector_length *= 2;
  if (team_size * vector_length > max_team_threads) {
    throw std::runtime_error("Kokkos::TeamPolicy<EmulatedGpu>: the team size is too large");
  }
}

std::size_t TeamRequest::scratch_bytes(int level, int threads) const {
  return per_team.at(level) + per_thread.at(level) * threads;
}

// Kokkos adds a double for each thread and two more, and has a static word. On CUDA it demands
// shared memory for as many teams as the launch bounds name, and on HIP for one.
bool TeamRequest::has_room(int threads, Bounds bounds) const {
  auto const card = Bellows::Impl::card_of(exec);
  int const size = threads / vector_length;
  auto const bytes = static_cast<std::int64_t>(scratch_bytes(0, size) + kept_bytes(size));
  int const teams = lanes == 32 ? std::max(bounds.least_teams, 1) : 1;
  return bytes <= card.team_bytes && teams * bytes <= card.on_chip_bytes;
}

int TeamRequest::scratch_size_max(int level) {
  if (level != 0) return 20 << 20;
  return static_cast<int>(Bellows::Impl::card_of(Gpu()).team_bytes - kept_bytes(max_team_threads));
}

int TeamRequest::team_size_max(std::type_info const& kernel, Bounds bounds) const {
  int threads = max_team_threads;
  if (bounds.most_threads > 0) {
    threads = std::min(threads, bounds.most_threads);
  } else if (std::strstr(kernel.name(), "Heavy") != nullptr) {
    threads /= 4;
  }
  while (threads > 0 && !has_room(threads, bounds)) threads -= warp_size;
  return std::max(threads, 0) / vector_length;
}

// Half of what CUDA suggests, since the tests' teams do little but start their threads.
int TeamRequest::team_size_recommended(std::type_info const& kernel, Bounds bounds) const {
  return std::min(team_size_max(kernel, bounds), 64 / vector_length);
}

TeamShape TeamRequest::shape(std::type_info const& kernel, Bounds bounds) const {
  int const size =
      team_size == automatic ? std::max(team_size_recommended(kernel, bounds), 1) : team_size;
  int const most = team_size_max(kernel, bounds);
  if (size > most) {
    throw std::runtime_error("Kokkos::EmulatedGpu: requested too large team size: " +
                             std::to_string(size) + ", with room for " + std::to_string(most));
  }
  // Level 1 follows level 0, so that is padded to Kokkos's alignment.
  return {league_size,
          size,
          vector_length,
          {(scratch_bytes(0, size) + 7) / 8 * 8, scratch_bytes(1, size)}};
}

}  // namespace BellowsTest::Emulator
