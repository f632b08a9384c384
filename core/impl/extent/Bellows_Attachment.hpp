// The user's variable that holds a View or a DualView, while it is attached to a GrowingExtent.
#ifndef BELLOWS_IMPL_ATTACHMENT_HPP
#define BELLOWS_IMPL_ATTACHMENT_HPP

#include <Bellows_GrowingView.hpp>
#include <Kokkos_DualView.hpp>
#include <impl/extent/Bellows_Transfer.hpp>
#include <impl/memory/Bellows_Memory.hpp>

#include <functional>
#include <map>
#include <mutex>

namespace Bellows::Impl {

// The View or DualView that an array is or derives from.
template <class Data, class... Properties>
auto& plain_array(Kokkos::View<Data, Properties...>& array) {
  return array;
}
template <class Data, class... Properties>
auto& plain_array(Kokkos::DualView<Data, Properties...>& array) {
  return array;
}

template <class Array>
auto device_side(Array const& array) {
  if constexpr (Kokkos::is_view<Array>::value) {
    return array;
  } else {
    return typename Array::t_dev(array.view_device());
  }
}

template <class View, int K>
constexpr bool check_attachable() {
  using T = typename View::value_type;
  static_assert(check_element<T>());
  static_assert(
      K < dynamic_rank<View> || K >= rank_of<View>,
      "Bellows::GrowingExtent: a static extent cannot grow; choose another with along<K>");
  static_assert(
      is_layout_right<View> || std::is_same_v<typename View::array_layout, Kokkos::LayoutLeft>,
      "Bellows::GrowingExtent: an array must have LayoutLeft or LayoutRight");
  static_assert(std::is_same_v<typename View::reference_type, T&>,
                "Bellows::GrowingExtent: attach the array without the Atomic trait, and call "
                "Kokkos's atomic functions on its elements");
  return true;
}

template <int K, class View>
ArrayShape shape_of(View const& view) {
  using T = typename View::value_type;
  constexpr int rank = rank_of<View>;
  auto const place = [](int r) { return is_layout_right<View> ? r : rank - 1 - r; };
  ArrayShape shape{reinterpret_cast<char*>(view.data()),
                   bytes_of<T>,
                   alignof(T),
                   K == 0 && is_layout_right<View>,
                   rank,
                   place(K),
                   {},
                   {}};
  for (int r = 0; r < rank; ++r) {
    shape.extents[place(r)] = static_cast<int64_t>(view.extent(r));
    shape.strides[place(r)] = static_cast<int64_t>(view.stride(r)) * bytes_of<T>;
  }
  return shape;
}

// Keeps an array out of two extents: no two live Claims may share a variable or its memory.
class Claim {
 public:
  Claim(std::string const& extent, std::string const& array, void const* variable, void const* data)
      : keys_{variable, data} {
    std::lock_guard<std::mutex> const lock(claims().mutex);
    auto& extent_of = claims().extent_of;
    for (void const* const key : keys_) {
      auto const found = extent_of.find(key);
      if (found == extent_of.end()) continue;
      fail(extent, "\"", array, "\" is attached to the open extent \"", found->second,
           "\" already, perhaps through another variable");
    }
    for (void const* const key : keys_) {
      if (key != nullptr) extent_of[key] = extent;
    }
  }
  Claim(Claim const&) = delete;
  Claim& operator=(Claim const&) = delete;
  ~Claim() {
    std::lock_guard<std::mutex> const lock(claims().mutex);
    for (void const* const key : keys_) claims().extent_of.erase(key);
  }

 private:
  struct Claims {
    std::mutex mutex;
    std::map<void const*, std::string> extent_of;
  };

  static Claims& claims() {
    static Claims& all = *new Claims;  // Destructors of static objects may need it.
    return all;
  }

  void const* keys_[2];
};

template <class Space>
class Attachment {
 public:
  using Exec = typename Space::execution_space;

  Attachment(std::string const& extent, std::string array_label, void const* address,
             ArrayShape const& shape)
      : label(std::move(array_label)),
        variable(address),
        attached(shape),
        claim_(extent, label, address,
               shape.field_bytes() * shape.capacity() > 0 ? shape.data : nullptr) {}
  Attachment(Attachment const&) = delete;
  Attachment& operator=(Attachment const&) = delete;
  virtual ~Attachment() = default;

  // The shape of the array that the variable holds at present.
  virtual ArrayShape shape() const = 0;
  // Whether the array is empty or a whole managed allocation, as `replace` needs.
  virtual bool may_be_replaced() const = 0;
  // Gives the variable an array of this capacity, after calling `fill` with the new array's shape.
  virtual void replace(Exec const& exec, int64_t capacity,
                       std::function<void(ArrayShape const&)> const& fill) = 0;

  // These three concern a DualView.
  virtual bool device_is_outdated() const = 0;
  virtual void mark_device() = 0;
  virtual void sync_device(Exec const& exec) = 0;

  std::string label;
  void const* variable;
  ArrayShape attached;    // as the kernels have it
  int64_t field = 0;      // its offset in a record
  bool is_whole = false;  // The overflow's elements have been moved into the variable.

 private:
  Claim claim_;
};

template <class Space, class Array, int K>
class AttachmentOf final : public Attachment<Space> {
  using Base = Attachment<Space>;
  using typename Base::Exec;
  static constexpr bool is_dual = !Kokkos::is_view<Array>::value;

 public:
  using View = decltype(device_side(std::declval<Array>()));
  static constexpr bool is_managed = !View::memory_traits::is_unmanaged;

  AttachmentOf(std::string const& extent, Array& array)
      : Base(extent, device_side(array).label().empty() ? extent : device_side(array).label(),
             &array, shape_of<K>(device_side(array))),
        view(device_side(array)),
        array_(array) {}

  ArrayShape shape() const override { return shape_of<K>(device_side(array_)); }

  bool may_be_replaced() const override {
    if constexpr (is_managed) {
      return view.use_count() == 0 ? view.data() == nullptr : is_whole_allocation(view);
    } else {
      return false;
    }
  }

  void replace([[maybe_unused]] Exec const& exec, [[maybe_unused]] int64_t capacity,
               [[maybe_unused]] std::function<void(ArrayShape const&)> const& fill) override {
    if constexpr (is_managed) {
      auto const larger = allocate_like<View, K>(exec, this->label, view, capacity);
      Array replacement;
      if constexpr (!is_dual) {
        replacement = larger;
      } else if constexpr (Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible) {
        replacement = Array(larger, larger);
      } else {
        replacement =
            Array(larger, allocate_like<typename Array::t_host, K>(
                              Kokkos::DefaultHostExecutionSpace(), this->label, view, capacity));
      }
      fill(shape_of<K>(larger));
      array_ = replacement;
    }
  }

  bool device_is_outdated() const override {
    if constexpr (is_dual) {
      return array_.need_sync_device();
    } else {
      return false;
    }
  }
  void mark_device() override {
    if constexpr (is_dual) array_.modify_device();
  }
  void sync_device([[maybe_unused]] Exec const& exec) override {
    if constexpr (is_dual) array_.sync_device(exec);
  }

  View const view;  // It keeps the memory from being reused, which would hide a reassignment.

 private:
  Array& array_;
};

}  // namespace Bellows::Impl

#endif
