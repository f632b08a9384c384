// How group_by gets the items' groups, as unsigned words W.
#ifndef BELLOWS_IMPL_GROUP_KEYS_HPP
#define BELLOWS_IMPL_GROUP_KEYS_HPP

#include <Bellows_Error.hpp>
#include <impl/base/Bellows_Policy.hpp>
#include <impl/base/Bellows_Violation.hpp>

#include <string>
#include <type_traits>

namespace Bellows::Impl {

// The group of an item that has none.
template <class W>
inline constexpr W left_out = largest<W>;

// Asks the user for each item's group, checks it, and stores it.
template <class W, class Tag, class KeyOf>
struct AskGroups {
  struct Answer {
    uint64_t key;
  };

  KeyOf key_of;
  int64_t begin;
  int64_t num_groups;
  W* groups;
  Violation* violation;

  KOKKOS_FUNCTION Answer operator()(int64_t k) const {
    return {static_cast<uint64_t>(call_tagged<Tag>(key_of, begin + k))};
  }

  KOKKOS_FUNCTION bool keeps(int64_t k, Answer answer) const {
    using Given = std::decay_t<decltype(call_tagged<Tag>(key_of, begin + k))>;
    static_assert(std::is_integral_v<Given> || std::is_enum_v<Given>,
                  "Bellows::group_by: key_of must return an integer");
    bool const kept = answer.key < static_cast<uint64_t>(num_groups);
    groups[k] = kept ? static_cast<W>(answer.key) : left_out<W>;
    auto const key = static_cast<int64_t>(answer.key);
    if (!kept && (key >= 0 || std::is_unsigned_v<Given>)) {
      violation->report(begin + k, key, num_groups);
    }
    return kept;
  }
};

inline void check_keys(std::string const& label, Violation const& violation) {
  if (violation.happened == 0) return;
  fail(label, "item ", violation.item, " has the key ", violation.given, ", but there are ",
       violation.expected, " groups");
}

}  // namespace Bellows::Impl

#endif
