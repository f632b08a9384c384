// The input of selection and of appending, and the checks of their results.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

// Each element has a hashed level in [0, levels), and is kept if that reaches the threshold.
struct Density {
  int levels;
  int threshold;
};

inline constexpr Density sparse{17, 16};
inline constexpr Density dense{17, 8};

struct Input {
  std::int64_t items;
  Density density;
  bool clustered = false;  // long runs of one level
};

Named<Input> sparse_and_dense_inputs();
Named<Input> index_inputs();  // those two, and a small one
Named<Input> erase_inputs();
Named<Input> sweep_inputs(std::int64_t element_bytes);

struct alignas(16) Wide {
  std::int64_t head;
  std::uint64_t tail[3];
};

// Calls f with a value of each element type of the sweep: 4, 8 and 32 bytes.
template <class F>
void for_each_element_type(F const& f) {
  f(std::int32_t{});
  f(std::int64_t{});
  f(Wide{});
}

// The level is an element's lowest 32 bits; the others are hashed.
struct Keep {
  int threshold;
  KOKKOS_FUNCTION bool operator()(std::int64_t x) const {
    return static_cast<std::int32_t>(x) >= threshold;
  }
  KOKKOS_FUNCTION bool operator()(Wide const& x) const { return (*this)(x.head); }
};

enum class Order { stable, any };

template <class T>
struct Elements {
  View<T*> values;
  Keep keep;
  std::int64_t kept = 0;

  explicit Elements(Input const& input);

  std::int64_t size() const { return length(values); }
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const { return keep(values(i)); }

  // Each checks the first `count` entries of `out`.
  Result indices_result(Cost const& cost, View<int const*> const& out, std::int64_t count,
                        Order order) const;
  Result values_result(Cost const& cost, View<T const*> const& out, std::int64_t count,
                       Order order) const;
};

extern template struct Elements<std::int32_t>;
extern template struct Elements<std::int64_t>;
extern template struct Elements<Wide>;

struct Position {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return static_cast<int>(i); }
};

template <class T, class Source, class Out>
struct StoreKept {
  Elements<T> in;
  Source source;
  Out out;

  KOKKOS_FUNCTION void operator()(int i, int& place, bool last_pass) const {
    if (!in(i)) return;
    if (last_pass) out(place) = source(i);
    ++place;
  }
};

// Selection in plain Kokkos: stores source(i) for each kept i, in order, and returns their number.
template <class T, class Source, class Out>
int scan_kept(Elements<T> const& in, Source const& source, Out const& out) {
  int count = 0;
  Kokkos::parallel_scan("Bench::scan_kept", Range(0, in.size()),
                        StoreKept<T, Source, Out>{in, source, out}, count);
  return count;
}

// Counts from 0 to 16. At full size their total is about 2^31, so the offsets are unsigned.
struct Counts {
  using Offset = std::uint32_t;

  std::int64_t size;
  View<int*> padded;  // one spare entry, so that an exclusive scan of it ends with the total
  View<Offset*> offsets;

  explicit Counts(std::int64_t items);
  Result result(Cost const& cost, std::int64_t total) const;
};

}  // namespace Bench
