// What an Accumulator keeps for one bin of one shard.
#ifndef BELLOWS_IMPL_ACCUMULATOR_CELL_HPP
#define BELLOWS_IMPL_ACCUMULATOR_CELL_HPP

#include <impl/base/Bellows_Combine.hpp>

#include <type_traits>

namespace Bellows::Impl {

// A running result. The built-in operations widen numbers to 64 bits.
template <class T, class Operation, bool = has_identity<Operation, T>>
struct Partial {
  static constexpr bool widened = is_builtin_op<Operation> && sizeof(T) <= 8;
  using Integer = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  using Number = std::conditional_t<std::is_floating_point_v<T>, double, Integer>;
  using type = std::conditional_t<widened, Number, T>;
  using Join = Operation;

  KOKKOS_FUNCTION static type none() {
    T const neutral = empty_result<Operation, T>();
    return of(neutral);
  }
  KOKKOS_FUNCTION static type of(T const& value) { return value; }
  KOKKOS_FUNCTION static T result(type const& partial) { return static_cast<T>(partial); }

  KOKKOS_FUNCTION static bool fits([[maybe_unused]] type const& partial) {
    if constexpr (widened && std::is_integral_v<T>) {
      return of(result(partial)) == partial;
    } else {
      return true;
    }
  }
};

// Without an identity, a running result notes whether it has a value yet.
template <class T, class Operation>
struct Partial<T, Operation, false> {
  static_assert(is_builtin_op<Operation>,
                "Bellows::Accumulator: give the operation a `static T identity()`");

  struct type {
    T value;
    bool present;
  };

  struct Join {
    KOKKOS_FUNCTION type operator()(type const& a, type const& b) const {
      if (a.present && b.present) return {Operation{}(a.value, b.value), true};
      return a.present ? a : b;
    }
  };

  KOKKOS_FUNCTION static type none() { return {T{}, false}; }
  KOKKOS_FUNCTION static type of(T const& value) { return {value, true}; }
  KOKKOS_FUNCTION static T result(type const& partial) { return partial.value; }
  KOKKOS_FUNCTION static bool fits(type const& /*partial*/) { return true; }
};

template <class Value, class Join, bool = is_word<Value>>
struct AccumulatorCell {
  Value value;

  KOKKOS_FUNCTION void combine(Value const& other) {
    combine_word_unchecked<Join, Scope::device>(&value, other);
  }
};

template <class Value, class Join>
struct AccumulatorCell<Value, Join, false> {
  Value value;
  uint32_t lock = 0;

  KOKKOS_FUNCTION void combine(Value const& other) {
    with_lock<Scope::device>(&lock, 0, 1, [&] { value = Join{}(value, other); });
  }
};

// On a CPU, a shard belongs for good to the first thread that asks for it, and needs no atomics.
// Shard 0 belongs to nobody, and serves those who find theirs taken. A thread thus always gets the
// same answer. Told so, the compiler asks once for a loop, and keeps the running result in a
// register.
[[gnu::const, gnu::noinline]] inline uint32_t own_shard(uint64_t* owners,
                                                        uint32_t shards) noexcept {
  if (shards <= 1) return 0;
  thread_local char const token = 0;
  auto const me = reinterpret_cast<uint64_t>(&token);
  uint32_t const shard = worker_hint() & (shards - 1);
  uint64_t const seen = load_relaxed(owners + shard);
  return seen == me || (seen == 0 && compare_exchange(owners + shard, seen, me) == 0) ? shard : 0;
}

}  // namespace Bellows::Impl

#endif
