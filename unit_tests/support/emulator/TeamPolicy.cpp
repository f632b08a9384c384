#include "TeamPolicy.hpp"

#include <algorithm>
#include <stdexcept>

namespace BellowsTest::Emulator {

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

int TeamRequest::team_size_max(std::type_info const& kernel, int launch_bound) const {
  int threads = max_team_threads;
  if (launch_bound > 0) {
    threads = std::min(threads, launch_bound);
  } else if (std::strstr(kernel.name(), "Heavy") != nullptr) {
    threads /= 4;
  }
  while (threads > 0 && scratch_bytes(0, threads / vector_length) > on_chip_bytes) {
    threads -= warp_size;
  }
  return std::max(threads, 0) / vector_length;
}

// Half of what CUDA suggests, since the tests' teams do little but start their threads.
int TeamRequest::team_size_recommended(std::type_info const& kernel, int launch_bound) const {
  return std::min(team_size_max(kernel, launch_bound), 64 / vector_length);
}

TeamShape TeamRequest::shape(std::type_info const& kernel, int launch_bound) const {
  int const size =
      team_size == automatic ? std::max(team_size_recommended(kernel, launch_bound), 1) : team_size;
  int const most = team_size_max(kernel, launch_bound);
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
