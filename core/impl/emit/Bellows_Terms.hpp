// What it means if an output turns out to be full.
#ifndef BELLOWS_IMPL_TERMS_HPP
#define BELLOWS_IMPL_TERMS_HPP

#include <Bellows_Into.hpp>

#include <string>

namespace Bellows::Impl {

// The round stops, and the output grows.
struct Counted {
  KOKKOS_FUNCTION void found_full(RoundCounters& /*round*/) const {}
};

// That cannot happen.
struct Unlimited {
  KOKKOS_FUNCTION void found_full(RoundCounters& /*round*/) const {}
};

// The user's promise is broken, and no wait follows in which to throw.
class PromiseOfRoom {
  static constexpr int label_words = 8;

 public:
  PromiseOfRoom(std::string const& label, int64_t capacity) : capacity_(capacity) {
    label.copy(reinterpret_cast<char*>(label_), sizeof(label_) - 1);
  }

  KOKKOS_FUNCTION void found_full(RoundCounters& round) const {
    if (fetch_add(&round.broken_promises, 1) != 0) return;
    // With the address of a kernel's argument taken, every thread would copy all of them.
    uint64_t label[label_words];
    BELLOWS_IMPL_UNROLL
    for (int k = 0; k < label_words; ++k) label[k] = label_[k];
    abort_naming(reinterpret_cast<char const*>(label),
                 "under within_capacity, it needs more than its capacity of", capacity_);
  }

 private:
  uint64_t label_[label_words] = {};
  int64_t capacity_;
};

template <class Handle, class Contract>
Counted terms_for(Handle const& /*container*/, Contract const& /*contract*/) {
  return {};
}

template <class Handle>
Unlimited terms_for(Handle const& /*total*/, NoContract /*contract*/) {
  return {};
}

template <class Handle>
PromiseOfRoom terms_for(Handle const& container, WithinCapacity /*contract*/) {
  Access::state(container)->leave_to_device();
  return {container.label(), container.capacity()};
}

}  // namespace Bellows::Impl

#endif
