// Six arrays of doubles, of whose rows a flag says which stay.
#pragma once

#include "Elements.hpp"

namespace Bench {

struct Loss {
  std::int64_t rows;
  int percent;
};

inline Named<Loss> losses() {
  return {{"few", {scaled(25), 1}}, {"half", {scaled(25), 50}}, {"small", {scaled(16), 1}}};
}

struct Survivors {
  static constexpr int arrays = 6;

  View<char*> stays;
  Kokkos::Array<View<double*>, arrays> x;

  explicit Survivors(Loss const& loss) : stays("stays", loss.rows) {
    for (int k = 0; k < arrays; ++k) x[k] = View<double*>("x", loss.rows);
    reset(loss);
  }

  std::int64_t size() const { return length(stays); }
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const { return stays(i) != 0; }

  // Row i is i, i + 1/8, i + 2/8 and so on.
  struct Reset {
    View<char*> stays;
    Kokkos::Array<View<double*>, arrays> x;
    int percent;

    KOKKOS_FUNCTION void operator()(std::int64_t i) const {
      stays(i) = uniform(i, 100) >= percent ? 1 : 0;
      for (int k = 0; k < arrays; ++k) x[k](i) = static_cast<double>(i) + k / 8.0;
    }
  };

  void reset(Loss const& loss) const {
    Kokkos::parallel_for("Bench::reset", Range(0, size()), Reset{stays, x, loss.percent});
  }

  // Checks the first `count` rows.
  Result result(Cost const& cost, std::int64_t count, Order order) const;
};

// The hash of the row at a position, or 0 if that row is torn or out of order.
struct HashOfRow {
  Survivors rows;
  Order order;

  KOKKOS_FUNCTION std::uint64_t operator()(std::int64_t at) const {
    double const row = rows.x[0](at);
    bool right = order == Order::any || at == 0 || rows.x[0](at - 1) < row;
    for (int k = 1; k < Survivors::arrays; ++k) right = right && rows.x[k](at) == row + k / 8.0;
    return right ? hash(static_cast<std::uint64_t>(row)) : 0;
  }
};

struct HashIfItStays {
  Survivors rows;

  KOKKOS_FUNCTION std::uint64_t operator()(std::int64_t i) const { return rows(i) ? hash(i) : 0; }
};

inline Result Survivors::result(Cost const& cost, std::int64_t count, Order order) const {
  check(count == count_if(size(), *this), "the count is that of the rows that stay");
  check(sum_over(count, HashOfRow{*this, order}) == sum_over(size(), HashIfItStays{*this}),
        "those rows come first, whole and in the order promised");
  std::int64_t const moved = order == Order::stable ? count : count - count_if(count, *this);
  return {cost, size(), size() + 2 * moved * arrays * bytes_of<double>};
}

}  // namespace Bench
