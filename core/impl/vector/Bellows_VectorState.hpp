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

  std::string move_label() const { return this->label + "::move"; }
  int64_t capacity() const { return length_of(values); }

  template <class Exec>
  int64_t size(Exec const& exec) const {
    if (auto const known = known_size()) return *known;
    return min(this->read_counters(exec).size, capacity());
  }

  // Changes to new storage, of which the first `size` elements count. Only those in [first, last)
  // are moved there.
  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t size, int64_t first,
                  int64_t last) {
    auto const moved = allocate<Kokkos::View<T*, Space>>(exec, this->label, new_capacity);
    copy(exec, move_label(), moved.data() + first, values.data() + first, last - first);
    this->start_generation(exec, size);
    values = moved;
  }

  template <class Exec>
  void reallocate(Exec const& exec, int64_t new_capacity, int64_t size) {
    reallocate(exec, new_capacity, size, 0, size);
  }

  template <class Exec>
  void resize(Exec const& exec, int64_t n, T const& value) {
    int64_t const before = size(exec);
    if (n > capacity()) {
      grow_to_meet({capacity(), n}, [&](int64_t room) { reallocate(exec, room, before); });
    }
    fill(exec, this->label + "::resize", values.data() + before, max(n - before, 0), value);
    this->update(exec, SetSize{n});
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
};

}  // namespace Bellows::Impl

#endif
