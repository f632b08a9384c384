// An operation's identity, and its application to a word that other threads update too.
#ifndef BELLOWS_IMPL_COMBINE_HPP
#define BELLOWS_IMPL_COMBINE_HPP

#include <Bellows_Op.hpp>
#include <impl/backend/Bellows_Atomic.hpp>

#include <limits>
#include <type_traits>

namespace Bellows::Impl {

template <class Operation>
inline constexpr bool is_builtin_op =
    std::is_same_v<Operation, Op::Sum> || std::is_same_v<Operation, Op::Min> ||
    std::is_same_v<Operation, Op::Max> || std::is_same_v<Operation, Op::Any>;

template <class Operation, class T>
constexpr bool check_operation() {
  static_assert(std::is_default_constructible_v<Operation> &&
                    std::is_invocable_r_v<T, Operation const&, T const&, T const&>,
                "Bellows: an operation must be default-constructible and have "
                "`T operator()(T const&, T const&) const`");
  return true;
}

template <class Operation, class T, class = void>
inline constexpr bool has_identity =
    is_builtin_op<Operation> && !std::is_same_v<Operation, Op::Any> && std::is_arithmetic_v<T>;
template <class Operation, class T>
inline constexpr bool has_identity<Operation, T, std::void_t<decltype(Operation::identity())>> =
    true;

template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T top = Limits::has_infinity ? Limits::infinity() : Limits::max();
template <class T, class Limits = std::numeric_limits<T>>
inline constexpr T bottom = Limits::has_infinity ? static_cast<T>(-top<T>) : Limits::lowest();

template <class Operation, class T>
KOKKOS_INLINE_FUNCTION T identity() {
  if constexpr (std::is_same_v<Operation, Op::Sum>) {
    return T{};
  } else if constexpr (std::is_same_v<Operation, Op::Min>) {
    return top<T>;
  } else if constexpr (std::is_same_v<Operation, Op::Max>) {
    return bottom<T>;
  } else {
    return Operation::identity();
  }
}

// *target = Operation{}(*target, value), atomically and without a lock.
template <class Operation, Scope S, class T>
KOKKOS_INLINE_FUNCTION void combine_word(T* target, T const& value) {
  static_assert(is_word<T>);
  constexpr bool sum = std::is_same_v<Operation, Op::Sum>;
  auto* const word = reinterpret_cast<Word<T>*>(target);
  if constexpr (sum && std::is_integral_v<T>) {
    add<S>(word, static_cast<Word<T>>(value));
  } else if constexpr (sum && std::is_floating_point_v<T> && S == Scope::device) {
    add_floating(target, value);
  } else {
    // A minimum or maximum soon stops changing, and then this only reads.
    for (Word<T> seen = load_relaxed<S>(word);;) {
      T const combined = Operation{}(from_bytes<T>(seen), value);
      auto const wanted = from_bytes<Word<T>>(combined);
      if (wanted == seen) break;
      Word<T> const found = compare_exchange<S>(word, seen, wanted);
      if (found == seen) break;
      seen = found;
    }
  }
}

}  // namespace Bellows::Impl

#endif
