// Every allocation that Bellows makes, and every read of device memory by the host.
#ifndef BELLOWS_IMPL_MEMORY_HPP
#define BELLOWS_IMPL_MEMORY_HPP

#include <Bellows_Error.hpp>
#include <impl/backend/Bellows_Pages.hpp>
#include <impl/base/Bellows_Launch.hpp>
#include <impl/memory/Bellows_Cache.hpp>

#include <exception>
#include <string>
#include <utility>

namespace Bellows::Impl {

template <class DataType, class Space>
using UnmanagedView = Kokkos::View<DataType, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

// The bytes of a View with these run-time extents.
template <class DataType, class... Extents>
int64_t view_bytes(std::string const& label, Extents... extents) {
  using Element = typename Kokkos::View<DataType, Kokkos::HostSpace>::value_type;
  int64_t bytes =
      bytes_of<Element> * (sizeof(DataType) / sizeof(std::remove_all_extents_t<DataType>));
  ((bytes = saturating_product(bytes, checked_size(label, "an extent", extents))), ...);
  if (bytes >= absurd_size) fail(label, "asked for ", bytes, " bytes or more, which no memory has");
  return bytes;
}

// An uninitialised View. The cache frees its idle blocks before the allocation is allowed to fail.
template <class View, class Exec, class... Extents>
View allocate(Exec const& exec, std::string const& label, Extents... extents) {
  using Space = typename View::memory_space;
  static_assert(check_access<Exec, Space>());
  int64_t const bytes = view_bytes<typename View::data_type>(label, extents...);
  for (bool released = false;; released = true) {
    try {
      if (overrides().before_allocation) overrides().before_allocation(label, bytes);
      auto view = make_view<View>(exec, label, extents...);
      if constexpr (std::is_same_v<Space, Kokkos::HostSpace>) prefer_huge_pages(view.data(), bytes);
      return view;
    } catch (std::exception const& cause) {
      if (released) {
        fail(label, "cannot allocate ", bytes, " bytes in ", Space::name(),
             ", where fewer are available: ", cause.what());
      }
      Cache::instance().release_idle();
    }
  }
}

template <class View, int K, class Exec, class Like, std::size_t... R>
View allocate_like(Exec const& exec, std::string const& label, Like const& like, int64_t extent,
                   std::index_sequence<R...> /*ranks*/) {
  return allocate<View>(exec, label, R == K ? extent : static_cast<int64_t>(like.extent(R))...);
}

// The same with the extents of another View, but for extent K.
template <class View, int K, class Exec, class Like>
View allocate_like(Exec const& exec, std::string const& label, Like const& like, int64_t extent) {
  return allocate_like<View, K>(exec, label, like, extent,
                                std::make_index_sequence<dynamic_rank<View>>{});
}

template <class Space, class Exec, class W>
void clear_words(Exec const& exec, [[maybe_unused]] std::string const& label, W* words,
                 int64_t count) {
  if constexpr (!is_gpu<Exec>) {
    fill(exec, label + "::clear", words, count, W{0});
  } else {  // A memset, which takes the host a quarter of the time of a launch.
    Kokkos::deep_copy(exec, UnmanagedView<W*, Space>(words, count), W{0});
  }
}

// At least `bytes` from the cache, which gets them back when the last copy of the View goes.
template <class Space, class T = int64_t, class Exec>
Block<Space, T> take_block(Exec const& exec, std::string const& label, int64_t bytes,
                           bool* is_new = nullptr) {
  // Thirty-two sizes to a doubling, so that a request that creeps up seldom allocates.
  bytes = round_up(max(bytes, 1), max(int64_t{1} << max(bit_width(bytes) - 6, 0), 256));
  Stream const stream = stream_of(exec);
  auto block = Cache::instance().take<Block<Space, T>>(stream, bytes);
  if (is_new) *is_new = block.data() == nullptr;
  if (block.data() == nullptr) {
    block = allocate<Block<Space, T>>(exec, label, ceil_div(bytes, bytes_of<T>));
    if (Cache::instance().keep(stream, block, bytes)) prepare_instance(exec);
  }
  return block;
}

// A handle that keeps a block beyond one call must report each kernel that it launches on the block
// and does not wait for, since `exec` need not be the instance that took the block.
template <class Exec>
void use_block([[maybe_unused]] Exec const& exec, [[maybe_unused]] void const* data) {
  if constexpr (!is_synchronous<Exec>) Cache::instance().note_use(data, stream_of(exec));
}

// The same for a block that goes to code which cannot report its kernels.
template <class Exec>
void share_block([[maybe_unused]] void const* data) {
  if constexpr (!is_synchronous<Exec>) Cache::instance().note_use(data, std::nullopt);
}

// A word that each kernel leaves at zero. Its type keeps other users away from its block.
struct RestingZero {
  int64_t value;
};

// A GPU clears only a new block. On a CPU, an exception may have ended the last kernel early.
template <class Space, class Exec>
Block<Space, RestingZero> take_counters(Exec const& exec, std::string const& label, int64_t count) {
  bool is_new = false;
  auto block = take_block<Space, RestingZero>(exec, label, count * bytes_of<int64_t>, &is_new);
  if (is_new || !is_gpu<Exec>) {
    clear_words<Space>(exec, label, &block.data()->value, static_cast<int64_t>(block.size()));
  }
  return block;
}

template <class Exec>
void wait_for_result(Exec const& exec) {
  fence(exec, "Bellows: the host needs a result");
}

// The value at `from`, once the work on `exec` is done. Waits.
template <class Exec, class T, class Space>
T read(Exec const& exec, T const* from, Space const& /*space*/) {
  static_assert(check_access<Exec, Space>());
  if constexpr (Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible) {
    wait_for_result(exec);
    return *from;
  } else {
    Block<PinnedSpace<Exec>> pinned;
    try {
      pinned = take_block<PinnedSpace<Exec>>(exec, "Bellows::result", bytes_of<T>);
    } catch (Error const&) {  // Callers rely on a read not failing for lack of memory.
      Uninitialized<T> pageable;
      Kokkos::deep_copy(exec, UnmanagedView<T, Kokkos::HostSpace>(&pageable.value),
                        UnmanagedView<T const, Space>(from));
      wait_for_result(exec);
      return pageable.value;
    }
    // After another kernel, one that writes pinned memory ends 5 microseconds before a copy would.
    using Piece = std::conditional_t<alignof(T) >= 8, int64_t, char>;
    copy(exec, "Bellows::result", reinterpret_cast<Piece*>(pinned.data()),
         reinterpret_cast<Piece const*>(from), bytes_of<T> / bytes_of<Piece>);
    wait_for_result(exec);
    return *reinterpret_cast<T const*>(pinned.data());
  }
}

template <class Exec, class View>
constexpr bool check_view() {
  static_assert(Kokkos::is_view<View>::value,
                "Bellows: this argument must be a Kokkos::View; of a DualView, pass view_device()");
  return check_access<Exec, typename View::memory_space>();
}

template <class Exec, class View, class T, int Rank = 1>
constexpr bool check_output() {
  static_assert(check_view<Exec, View>());
  static_assert(std::is_same_v<typename View::value_type, T> && rank_of<View> == Rank,
                "Bellows: an output View must have the result's rank and element type, not const");
  return true;
}

// The first `n` elements of a rank-1 View, which keep its allocation alive.
template <class View>
View first_of(View const& view, int64_t n) {
  return Kokkos::subview(view, std::make_pair(std::size_t{0}, static_cast<std::size_t>(n)));
}

template <class View>
KOKKOS_INLINE_FUNCTION int64_t length_of(View const& view) {
  return static_cast<int64_t>(view.extent(0));
}

}  // namespace Bellows::Impl

#endif
