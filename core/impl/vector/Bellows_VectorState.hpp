// A vector's storage, and the calls that change its size from the host.
#ifndef BELLOWS_IMPL_VECTOR_STATE_HPP
#define BELLOWS_IMPL_VECTOR_STATE_HPP

#include <Bellows_Count.hpp>
#include <impl/emit/Bellows_ContainerState.hpp>
#include <impl/memory/Bellows_Growth.hpp>
#include <impl/primitives/Bellows_EraseUnordered.hpp>

namespace Bellows::Impl {

template <class Predicate>
struct Negated {
  Predicate predicate;

  template <class T>
  KOKKOS_FUNCTION bool operator()(T const& value) const {
    return !static_cast<bool>(predicate(value));
  }
};

// The count of a vector's range.
template <class Space>
struct VectorSize {
  CountersRef<Space> counters;

  KOKKOS_FUNCTION int64_t operator()() const {
    int64_t const size = counters->size;  // The two loads overlap.
    counters.check_current();
    return size;
  }
};

template <class T, class Space>
struct VectorState : ContainerState<Space> {
  static constexpr char const* kind = "AppendVector";

  using ContainerState<Space>::ContainerState;
  ~VectorState() { this->open_round.reset(); }

  std::string move_label() const { return this->label + "::move"; }
  int64_t capacity() const { return length_of(values); }

  template <class Exec>
  int64_t size(Exec const& exec) const {
    if (auto const known = known_size()) return *known;
    return min(this->read_counters(exec).size, capacity());
  }

  // Changes to new storage, of which the first `size` elements count. The first `kept` are moved
  // there.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t size, int64_t kept) {
    auto const moved = allocate<Kokkos::View<T*, Space>>(exec, this->label, new_capacity);
    copy(exec, move_label(), moved.data(), values.data(), kept);
    this->start_epoch(exec, size);
    values = moved;
  }

  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t size) {
    reallocate(exec, new_capacity, size, size);
  }

  // Reallocates with room to spare if the capacity is below `needed`. True if it did.
  template <class Exec>
  bool make_room(Exec const& exec, int64_t size, int64_t needed, int64_t kept) {
    if (needed <= capacity()) return false;
    grow_to_meet(roomy_demand(capacity(), needed),
                 [&](int64_t room) { reallocate(exec, room, size, kept); });
    return true;
  }

  // Whether nothing can refer to its storage.
  bool is_new() const { return capacity() == 0 && !this->has_refs; }

  // Whether a call's callables hold a View of the values from before a `clear`. A ref holds such a
  // View too, but is to see the new values. So the refs, which also hold the counters, are not
  // counted.
  template <class Callables>
  bool is_refilled_from(Callables const& callables) const {
    if (!is_cleared) return false;
    int64_t const views = copies_in(callables, values);
    return views > 0 && views > copies_in(callables, this->counters.view);
  }

  template <class Exec>
  void resize(Exec const& exec, int64_t n, T const& value) {
    int64_t const before = size(exec);
    if (n > capacity()) {
      grow_to_meet({capacity(), n}, [&](int64_t room) { reallocate(exec, room, before); });
    }
    fill(exec, this->label + "::resize", values.data() + before, max(n - before, 0), value);
    this->update(exec, SetSize{n});
    is_cleared = is_cleared || n < before;
  }

  template <class Exec, class Predicate, class... Order>
  Count<Space> erase_if(Exec const& exec, Predicate const& erases, Order... order) {
    static_assert(std::is_invocable_v<Predicate const&, T const&>,
                  "Bellows::erase_if: a vector's predicate must take (value)");
    auto const erased = new_count<Space>(exec);
    int64_t* const size = &this->counters->size;
    compact_in_place(exec, this->label + "::erase_if", values.data(),
                     CompactionCounts{size, known_size().value_or(capacity()), size, erased.data()},
                     Negated<Predicate>{erases}, order...);
    this->seen_size = {};
    return Count<Space>(erased);
  }

  std::optional<int64_t> known_size() const {
    return this->has_refs ? std::nullopt : this->seen_size;
  }

  Kokkos::View<T*, Space> values;
  bool is_cleared = false;  // or cut short, since the last kernel of parallel_emit
};

}  // namespace Bellows::Impl

#endif
