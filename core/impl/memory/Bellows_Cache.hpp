// The blocks behind every Temporary.
#ifndef BELLOWS_IMPL_CACHE_HPP
#define BELLOWS_IMPL_CACHE_HPP

#include <impl/backend/Bellows_Tuning.hpp>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace Bellows {

/// The state of the cache of temporaries, over all memory spaces and instances.
struct CacheStatistics {
  std::int64_t bytes_in_use = 0;
  std::int64_t bytes_idle = 0;
  std::int64_t hits = 0;    ///< requests that reused a block
  std::int64_t misses = 0;  ///< requests that allocated one
};

namespace Impl {

template <class Space, class T = int64_t>
using Block = Kokkos::View<T*, Space>;

// A block is a View, and it is idle when the cache holds the only copy. It goes back only to the
// instance that had it, whose next kernel is ordered behind any that still uses it. The host
// instances that share one id run their kernels before the launch returns, so they are safe too.
// So is a GPU instance that gets the id of a destroyed one: Kokkos freed that one's own memory,
// which waits for the device.
//
// Sizes fall into bands a factor of four wide. A request takes the smallest idle block of its band
// that suffices, and failing that the new block replaces a smaller idle one. So a band has no more
// blocks than were once in use together, they only grow, and a repeated pattern stops allocating.
class Cache {
 public:
  // Never destroyed, since Kokkos::finalize and the destructors of static objects may need it.
  static Cache& instance() {
    static Cache& cache = *new Cache;
    return cache;
  }

  // An idle block of at least `bytes`, or an empty View after making way for a new one.
  template <class View>
  View take(uint32_t instance_id, int64_t bytes) {
    int const band = band_of(bytes);
    std::lock_guard<std::mutex> const lock(mutex_);
    auto& entries = shelf(instance_id).entries;
    auto outgrown = entries.end();
    for (auto at = entries.begin(); at != entries.end(); ++at) {
      if ((*at)->band != band || !(*at)->idle()) continue;
      auto const* const entry = dynamic_cast<EntryOf<View> const*>(at->get());
      if (entry == nullptr) continue;
      if (entry->bytes >= bytes) {
        ++hits_;
        std::atomic_thread_fence(std::memory_order_acquire);  // behind the last user's release
        return entry->block;
      }
      outgrown = at;
    }
    ++misses_;
    if (outgrown != entries.end()) entries.erase(outgrown);
    return {};
  }

  // The size of the largest idle block of at most so many bytes, or 0.
  template <class View>
  int64_t largest_idle(uint32_t instance_id, int64_t most) {
    std::lock_guard<std::mutex> const lock(mutex_);
    int64_t bytes = 0;
    for (auto const& e : shelf(instance_id).entries) {
      if (e->bytes <= most && e->idle() && dynamic_cast<EntryOf<View> const*>(e.get()))
        bytes = e->bytes;
    }
    return bytes;
  }

  // True if it is the instance's only block.
  template <class View>
  bool keep(uint32_t instance_id, View const& block, int64_t bytes) {
    auto entry = std::make_unique<EntryOf<View>>();
    entry->block = block;
    entry->data = block.data();
    entry->bytes = bytes;
    entry->band = band_of(bytes);
    std::lock_guard<std::mutex> const lock(mutex_);
    if (closed_) return false;
    if (!std::exchange(hooked_, true)) Kokkos::push_finalize_hook([this] { close(); });
    auto& entries = shelf(instance_id).entries;
    auto const larger = [&](auto const& other) { return other->bytes > entry->bytes; };
    auto const at = std::find_if(entries.begin(), entries.end(), larger);
    entries.insert(at, std::move(entry));
    return entries.size() == 1;
  }

  // Lets the block at this address be freed when its user is done.
  void forget(void const* data) {
    std::lock_guard<std::mutex> const lock(mutex_);
    for (auto& one : shelves_)
      one.entries.remove_if([&](auto const& e) { return e->data == data; });
  }

  void release_idle() {
    std::lock_guard<std::mutex> const lock(mutex_);
    for (auto& one : shelves_) one.entries.remove_if([](auto const& e) { return e->idle(); });
    shelves_.remove_if([](Shelf const& one) { return one.entries.empty(); });
    stocked_ = max(cached_instances, num_shelves());
  }

  CacheStatistics statistics() {
    std::lock_guard<std::mutex> const lock(mutex_);
    CacheStatistics result{0, 0, hits_, misses_};
    for (auto const& one : shelves_) {
      for (auto const& e : one.entries) {
        (e->idle() ? result.bytes_idle : result.bytes_in_use) += e->bytes;
      }
    }
    return result;
  }

 private:
  struct Entry {
    virtual ~Entry() = default;
    virtual bool idle() const = 0;
    void const* data = nullptr;
    int64_t bytes = 0;
    int band = 0;
  };

  template <class View>
  struct EntryOf final : Entry {
    bool idle() const override { return block.use_count() == 1; }
    View block;
  };

  struct Shelf {
    uint32_t instance_id;
    std::list<std::unique_ptr<Entry>> entries;  // by size
  };

  Cache() = default;

  // Finalize hooks that run after this one get blocks that the cache does not keep.
  void close() {
    std::lock_guard<std::mutex> const lock(mutex_);
    closed_ = true;
    shelves_.clear();
  }

  int64_t num_shelves() const { return static_cast<int64_t>(shelves_.size()); }
  static int band_of(int64_t bytes) { return bit_width(bytes) / 2; }

  // Moves the instance's shelf to the front. Only the first `stocked_` shelves hold blocks. The
  // rest remember their instances, and one that comes back shows that more are in use than were
  // stocked.
  Shelf& shelf(uint32_t instance_id) {
    auto const at = std::find_if(shelves_.begin(), shelves_.end(),
                                 [&](Shelf const& one) { return one.instance_id == instance_id; });
    if (at == shelves_.end()) {
      shelves_.push_front({instance_id, {}});
      if (num_shelves() > max_cached_instances) shelves_.pop_back();
      if (num_shelves() > stocked_) std::next(shelves_.begin(), stocked_)->entries.clear();
    } else {
      if (std::distance(shelves_.begin(), at) >= stocked_) ++stocked_;
      shelves_.splice(shelves_.begin(), shelves_, at);
    }
    return shelves_.front();
  }

  std::mutex mutex_;
  std::list<Shelf> shelves_;
  int64_t stocked_ = cached_instances;
  bool hooked_ = false;
  bool closed_ = false;
  int64_t hits_ = 0;
  int64_t misses_ = 0;
};

}  // namespace Impl
}  // namespace Bellows

#endif
