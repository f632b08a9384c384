#ifndef BELLOWS_LOCK_ARRAY_HPP
#define BELLOWS_LOCK_ARRAY_HPP

#include <impl/backend/Bellows_Atomic.hpp>
#include <impl/base/Bellows_Launch.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <cstdint>
#include <string>

namespace Bellows {

template <class Space>
class LockArrayRef;

/// Runs `f()` under lock `i`, and makes its writes visible to the next holder. Threads of one warp
/// may contend. `f` must not wait for other threads, nor take a lock out of a fixed order.
template <class Space, class F>
KOKKOS_FUNCTION void critical_section(LockArrayRef<Space> const& locks, std::int64_t i, F const& f);

/// A LockArray as a kernel sees it.
template <class Space>
class LockArrayRef {
 public:
  LockArrayRef() = default;
  explicit LockArrayRef(Kokkos::View<std::uint32_t*, Space> const& words) : words_(words) {}

  KOKKOS_FUNCTION std::int64_t size() const { return Impl::length_of(words_); }

 private:
  template <class S, class F>
  friend KOKKOS_FUNCTION void critical_section(LockArrayRef<S> const&, std::int64_t, F const&);

  Kokkos::View<std::uint32_t*, Space> words_;
};

/// Locks for updates that span several arrays. Nothing here waits.
template <class Space = Impl::DefaultSpace>
class LockArray {
 public:
  using memory_space = Space;
  using ref_type = LockArrayRef<Space>;

  LockArray() = default;

  template <class Exec>
  LockArray(Exec const& exec, std::string const& label, std::int64_t size)
      : state_(Impl::share<State>()) {
    state_->words = Impl::allocate<Kokkos::View<std::uint32_t*, Space>>(exec, label, size);
    Impl::fill(exec, "Bellows::LockArray::unlock", state_->words.data(), size, 0U);
  }

  std::int64_t size() const { return Impl::length_of(state_->words); }
  ref_type ref() const { return ref_type(state_->words); }

 private:
  struct State {
    static constexpr char const* kind = "LockArray";
    Kokkos::View<std::uint32_t*, Space> words;
  };

  Impl::Shared<State> state_;
};

template <class Space, class F>
KOKKOS_FUNCTION void critical_section(LockArrayRef<Space> const& locks, std::int64_t i,
                                      F const& f) {
  Impl::check_index("Bellows::critical_section: no such lock", i, locks.size());
  Impl::with_lock<Impl::Scope::device>(&locks.words_(i), 0, 1, f);
}

}  // namespace Bellows

#endif
