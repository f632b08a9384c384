// What Kokkos looks for in a functor besides its call operator, and in a reduction's result.
#ifndef BELLOWS_IMPL_FUNCTOR_TRAITS_HPP
#define BELLOWS_IMPL_FUNCTOR_TRAITS_HPP

#include <impl/backend/Bellows_Bits.hpp>
#include <impl/base/Bellows_Policy.hpp>

#include <new>
#include <type_traits>
#include <utility>

namespace Bellows::Impl {

// The names of a functor's members. `as` exists if an overload or a template has this type.
struct JoinName {
  template <class F, class Pointer>
  static decltype(void(static_cast<Pointer>(&F::join))) as();
};
struct InitName {
  template <class F, class Pointer>
  static decltype(void(static_cast<Pointer>(&F::init))) as();
};
struct FinalName {
  template <class F, class Pointer>
  static decltype(void(static_cast<Pointer>(&F::final))) as();
};

template <class Name, class F, class... Args>
auto declares(int)
    -> decltype(Name::template as<F, void (F::*)(Args...) const>(), std::true_type());
template <class Name, class F, class... Args>
auto declares(long) -> decltype(Name::template as<F, void (*)(Args...)>(), std::true_type());
template <class Name, class F, class... Args>
std::false_type declares(...);

// As in Kokkos, a member counts only if it is const or static, and has exactly these parameters
// after the policy's work tag.
template <class Name, class Tag, class F, class... Args>
constexpr bool has_member() {
  if constexpr (std::is_void_v<Tag>) {
    return decltype(declares<Name, F, Args...>(0))::value;
  } else {
    return has_member<Name, void, F, Tag, Args...>() ||
           has_member<Name, void, F, Tag const&, Args...>();
  }
}

// A functor's own parts of a reduction, and Kokkos's defaults for those that it lacks. Kokkos 3
// asks for a join of volatile values.
template <class Tag, class F, class Value>
struct ReductionMembers {
  static constexpr bool has_join =
      has_member<JoinName, Tag, F, Value&, Value const&>() ||
      has_member<JoinName, Tag, F, Value volatile&, Value const volatile&>();
  static constexpr bool has_init = has_member<InitName, Tag, F, Value&>();
  static constexpr bool has_final = has_member<FinalName, Tag, F, Value&>();
  static constexpr bool any = has_join || has_init || has_final;

  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION static void join([[maybe_unused]] F const& f, V& into,
                                               V const& from) {
    if constexpr (!has_join) {
      into += from;
    } else if constexpr (std::is_void_v<Tag>) {
      f.join(const_cast<Value&>(into), const_cast<Value const&>(from));
    } else {
      f.join(Tag{}, const_cast<Value&>(into), const_cast<Value const&>(from));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void init([[maybe_unused]] F const& f, Value& value) {
    if constexpr (!has_init) {
      new (&value) Value();
    } else if constexpr (std::is_void_v<Tag>) {
      f.init(value);
    } else {
      f.init(Tag{}, value);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void final([[maybe_unused]] F const& f,
                                                [[maybe_unused]] Value& value) {
    if constexpr (has_final && std::is_void_v<Tag>) {
      f.final(value);
    } else if constexpr (has_final) {
      f.final(Tag{}, value);
    }
  }
};

template <class F, class... Args>
using CallOfJoin = decltype(std::declval<F&>().join(std::declval<Args>()...));
template <class F>
using CallOfTeamShmemSize = decltype(std::declval<F const&>().team_shmem_size(1));
template <class F>
using CallOfShmemSize = decltype(std::declval<F const&>().shmem_size(1));
template <class F>
using ArrayValueType = std::enable_if_t<std::is_array_v<typename F::value_type>>;
template <class Tag, class F, class Value>
using MembersForAnotherType =
    std::enable_if_t<!std::is_same_v<typename F::value_type, Value> &&
                     ReductionMembers<Tag, F, std::decay_t<typename F::value_type>>::any>;

// Kokkos would pass over such a join, and take the sum.
template <class Tag, class F, class Value>
inline constexpr bool has_unusable_join =
    !ReductionMembers<Tag, F, Value>::has_join &&
    (std::is_void_v<Tag> ? is_valid<CallOfJoin, F, Value&, Value&>
                         : is_valid<CallOfJoin, F, Tag, Value&, Value&>);

// The value type of a reduction into a scalar, a View or a reducer.
template <class Result, class = void>
struct ValueOf {
  using type = Result;
};
template <class Result>
struct ValueOf<Result, std::void_t<typename Result::reducer>> {
  using type = typename Result::value_type;
};
template <class DataType, class... Properties>
struct ValueOf<Kokkos::View<DataType, Properties...>> {
  using type = DataType;
};

// Kokkos would give such a functor the very memory that holds the slots.
template <class Policy, class F>
constexpr bool check_no_own_scratch() {
  static_assert(
      !is_team_policy<Policy> ||
          !(is_valid<CallOfTeamShmemSize, F> || is_valid<CallOfShmemSize, F>),
      "Bellows: remove the functor's team_shmem_size or shmem_size, and declare its scratch in a "
      "ScratchPlan");
  return true;
}

template <class Tag, class F, class Result>
constexpr bool check_reduction() {
  using Value = typename ValueOf<Result>::type;
  static_assert(
      !std::is_pointer_v<Value> && !std::is_array_v<Value> && !is_valid<ArrayValueType, F>,
      "Bellows::parallel_reduce: the value cannot be an array; wrap it in a struct, or "
      "use an Accumulator with a bin for each element");
  static_assert(!std::is_const_v<Value>, "Bellows::parallel_reduce: the result must not be const");
  static_assert(
      !is_valid<MembersForAnotherType, Tag, F, Value> || Kokkos::is_reducer<Result>::value,
      "Bellows::parallel_reduce: the result must have the functor's value_type");
  static_assert(
      !has_unusable_join<Tag, F, Value> || Kokkos::is_reducer<Result>::value,
      "Bellows::parallel_reduce: declare the functor's join as void join([tag,] value&, value "
      "const&) const");
  return true;
}

}  // namespace Bellows::Impl

#endif
