#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_Parallel.hpp>

namespace Bench {
namespace {

// Each team loads a pair of square tiles into scratch and multiplies them. The entries are small
// whole numbers, so the products are exact.
struct Tiles {
  using Stack = Kokkos::View<double***, Kokkos::LayoutRight, Space>;

  int width;
  Stack left, right, product;

  Teams teams() const { return {static_cast<int>(length(product)), on_host ? 1 : 256}; }

  template <class Tile>
  KOKKOS_FUNCTION void multiply(Member const& team, Tile const& a, Tile const& b) const {
    int const t = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width * width), [&](int k) {
      a(k) = left(t, k / width, k % width);
      b(k) = right(t, k / width, k % width);
    });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width * width), [&](int k) {
      int const row = k / width;
      int const column = k % width;
      double sum = 0;
      for (int j = 0; j < width; ++j) sum += a(row * width + j) * b(j * width + column);
      product(t, row, column) = sum;
    });
  }
};

Tiles make_tiles(std::int64_t entries) {
  int const width = entries < 1024 ? 4 : 32;
  auto const stack = [&](char const* label) {
    return Tiles::Stack(std::string(label), entries / width / width, width, width);
  };
  Tiles tiles{width, stack("left"), stack("right"), stack("product")};
  Kokkos::parallel_for(
      "Bench::make_tiles", Range(0, tiles.left.span()), KOKKOS_LAMBDA(std::int64_t k) {
        tiles.left.data()[k] = static_cast<double>(uniform(2 * k, 1024));
        tiles.right.data()[k] = static_cast<double>(uniform(2 * k + 1, 1024));
      });
  return tiles;
}

Result tiles_result(Cost const& cost, Tiles const& tiles) {
  auto const entries = static_cast<std::int64_t>(tiles.product.span());
  auto const right = KOKKOS_LAMBDA(std::int64_t k) {
    std::int64_t const t = k / tiles.width / tiles.width;
    std::int64_t const row = k / tiles.width % tiles.width;
    std::int64_t const column = k % tiles.width;
    double sum = 0;
    for (int j = 0; j < tiles.width; ++j) sum += tiles.left(t, row, j) * tiles.right(t, j, column);
    return tiles.product(t, row, column) == sum;
  };
  check(all_of(entries, right), "each product matches the one made without scratch");
  return {cost, entries, 3 * entries * bytes_of<double>};
}

Result bellows_tiles(std::int64_t entries) {
  Tiles const tiles = make_tiles(entries);
  Cost const cost = measure_with_memory([&] {
    Bellows::ScratchPlan plan;
    auto const a = plan.per_team<double*>(tiles.width * tiles.width);
    auto const b = plan.per_team<double*>(tiles.width * tiles.width);
    Bellows::parallel_for(
        "Bench::per_team", tiles.teams(), plan,
        KOKKOS_LAMBDA(Member const& team, Bellows::Scratch<>& scratch) {
          tiles.multiply(team, scratch[a], scratch[b]);
        });
  });
  return tiles_result(cost, tiles);
}

Result kokkos_tiles(std::int64_t entries) {
  using Tile = Kokkos::View<double*, Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  Tiles const tiles = make_tiles(entries);
  int const area = tiles.width * tiles.width;
  Cost const cost = measure([&] {
    Kokkos::parallel_for(
        "Bench::team_scratch",
        tiles.teams().set_scratch_size(0, Kokkos::PerTeam(2 * Tile::shmem_size(area))),
        KOKKOS_LAMBDA(Member const& team) {
          Tile const a(team.team_scratch(0), area);
          Tile const b(team.team_scratch(0), area);
          tiles.multiply(team, a, b);
        });
  });
  return tiles_result(cost, tiles);
}

Suite const team_scratch_suite([](Catalogue& all) {
  all.add("per_team/tiles/bellows", bellows_tiles, scaled(26));
  all.add("per_team/tiles/kokkos", kokkos_tiles, scaled(26));
  all.add_scaling("per_team", bellows_tiles);
});

}  // namespace
}  // namespace Bench
