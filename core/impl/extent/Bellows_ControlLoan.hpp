// Lends out the control blocks of extents.
#ifndef BELLOWS_IMPL_CONTROL_LOAN_HPP
#define BELLOWS_IMPL_CONTROL_LOAN_HPP

#include <impl/extent/Bellows_ExtentControl.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <list>
#include <mutex>

namespace Bellows::Impl {

// Refs and GrowingViews do not own their block, since applications copy functors with memcpy, which
// would leak a block for each extent. They read its serial number to learn that their extent has
// ended. So only Kokkos::finalize frees blocks, and there are as many as extents were ever open at
// once.
template <class Space>
class ControlLoan {
  using Blocks = std::list<Kokkos::View<ExtentControl, Space>>;

 public:
  template <class Exec>
  explicit ControlLoan(Exec const& exec) {
    Shelf& shelf = the_shelf();
    std::lock_guard<std::mutex> const lock(shelf.mutex);
    if (!std::exchange(shelf.is_hooked, true)) {
      Kokkos::push_finalize_hook([&shelf] {
        shelf.idle.clear();
        shelf.is_closed = true;
      });
    }
    if (shelf.idle.empty()) {
      own_.push_back(allocate<typename Blocks::value_type>(exec, "Bellows::GrowingExtent"));
    } else {
      own_.splice(own_.end(), shelf.idle, shelf.idle.begin());
    }
  }
  ControlLoan(ControlLoan const&) = delete;
  ControlLoan& operator=(ControlLoan const&) = delete;

  // The extent has waited for its kernels by now, so any instance may have the block next.
  ~ControlLoan() {
    Shelf& shelf = the_shelf();
    std::lock_guard<std::mutex> const lock(shelf.mutex);
    if (!shelf.is_closed) shelf.idle.splice(shelf.idle.begin(), own_);
  }

  ExtentControl* get() const { return own_.front().data(); }

 private:
  struct Shelf {
    std::mutex mutex;
    Blocks idle;
    bool is_hooked = false;
    bool is_closed = false;
  };

  static Shelf& the_shelf() {
    static Shelf& shelf = *new Shelf;  // Destructors of static objects may need it.
    return shelf;
  }

  Blocks own_;
};

}  // namespace Bellows::Impl

#endif
