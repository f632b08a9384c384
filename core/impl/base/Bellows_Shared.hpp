#ifndef BELLOWS_IMPL_SHARED_HPP
#define BELLOWS_IMPL_SHARED_HPP

#include <Bellows_Error.hpp>

#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace Bellows::Impl {

// The host-side state that the copies of a handle share. A kernel may copy the handle as part of a
// closure, but the copy is inert there. `State::kind` names the handle in errors.
template <class State>
class Shared {
 public:
  explicit Shared(std::shared_ptr<State> state) : pointer_(std::move(state)) {}

  KOKKOS_FUNCTION Shared() { BELLOWS_IMPL_ON_HOST((new (&pointer_) Pointer();)) }
  KOKKOS_FUNCTION Shared([[maybe_unused]] Shared const& other) {
    BELLOWS_IMPL_ON_HOST((new (&pointer_) Pointer(other.pointer_);))
  }
  KOKKOS_FUNCTION Shared([[maybe_unused]] Shared&& other) noexcept {
    BELLOWS_IMPL_ON_HOST((new (&pointer_) Pointer(std::move(other.pointer_));))
  }
  KOKKOS_FUNCTION Shared& operator=([[maybe_unused]] Shared other) noexcept {
    BELLOWS_IMPL_ON_HOST((pointer_.swap(other.pointer_);))
    return *this;
  }
  KOKKOS_FUNCTION ~Shared() { BELLOWS_IMPL_ON_HOST((pointer_.~Pointer();)) }

  explicit operator bool() const { return pointer_ != nullptr; }

  State& operator*() const {
    if (!pointer_) fail_empty(State::kind);
    return *pointer_;
  }
  State* operator->() const { return &**this; }

 private:
  using Pointer = std::shared_ptr<State>;
  union {
    Pointer pointer_;
  };
};

template <class State, class... Args>
Shared<State> share(Args&&... args) {
  return Shared<State>(std::make_shared<State>(std::forward<Args>(args)...));
}

// Lets the library's free functions reach a handle's state.
struct Access {
  template <class Handle>
  static auto& state(Handle& handle) {
    return handle.state_;
  }

  template <class Handle>
  static auto state_type(Handle const* handle) -> decltype(&*handle->state_);
  static void* state_type(void const* /*other*/);
};

// The state that a handle shares. Any other type stands for itself.
template <class T,
          class State = std::remove_pointer_t<decltype(Access::state_type(std::declval<T*>()))>>
using StateOf = std::conditional_t<std::is_void_v<State>, T, State>;

}  // namespace Bellows::Impl

#endif
