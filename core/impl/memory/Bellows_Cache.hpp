// The blocks behind every Temporary.
#ifndef BELLOWS_IMPL_CACHE_HPP
#define BELLOWS_IMPL_CACHE_HPP

#include <impl/backend/Bellows_Streams.hpp>
#include <impl/backend/Bellows_Tuning.hpp>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace Bellows {

/// The state of the cache of temporaries, over all memory spaces and instances.
struct CacheStatistics {
  std::int64_t bytes_in_use = 0;  ///< by handles, calls and graphs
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
// Two kinds of use are not ordered before the instance's next kernel:
// - A graph runs at any time. A block that is taken during a capture stays with that graph until
//   `release_graphs`: nothing frees it, and calls outside a capture do not get it. A capture cannot
//   allocate, so as a last resort it shares the blocks of its instance's earlier graphs.
// - A handle may be used on other instances, which makes its block *shared*. Such a block is given
//   out again only after a fence of all instances, like the one that precedes a free. The cache
//   keeps no copy of those instances to wait for, since their streams may be destroyed before then.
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

  // Memory that is kept elsewhere, but is counted and released with the blocks.
  class Annex {
   public:
    virtual void release_idle() = 0;
    virtual void add_to(CacheStatistics& statistics) = 0;

   protected:
    ~Annex() = default;
  };

  // False after Kokkos::finalize has begun, when the annex may keep nothing.
  bool adopt(Annex& annex) {
    std::lock_guard<std::mutex> const lock(mutex_);
    annex_ = &annex;
    return is_open();
  }

  // An idle block of at least `bytes`, or an empty View after making way for a new one.
  template <class View>
  View take(Stream const& stream, int64_t bytes) {
    int const band = band_of(bytes);
    std::lock_guard<std::mutex> const lock(mutex_);
    auto& entries = shelf(stream.instance_id).entries;
    auto outgrown = entries.end();
    EntryOf<View>* found = nullptr;
    for (auto at = entries.begin(); at != entries.end(); ++at) {
      if ((*at)->band != band || !(*at)->serves(stream)) continue;
      auto* const entry = dynamic_cast<EntryOf<View>*>(at->get());
      if (entry == nullptr) continue;
      if (entry->bytes < bytes) {
        if (!entry->in_graph()) outgrown = at;
      } else if (!entry->in_graph() || entry->capture == stream.capture) {
        found = entry;
        break;
      } else if (found == nullptr) {
        found = entry;  // another graph's
      }
    }
    if (found == nullptr) {
      ++misses_;
      if (outgrown != entries.end()) entries.erase(outgrown);
      return {};
    }
    ++hits_;
    std::atomic_thread_fence(std::memory_order_acquire);  // behind the last user's release
    if (found->shared) await_other_instances(entries);
    found->capture = stream.capture;
    return found->block;
  }

  // True if it is the instance's only block.
  template <class View>
  bool keep(Stream const& stream, View const& block, int64_t bytes) {
    auto entry = std::make_unique<EntryOf<View>>();
    entry->block = block;
    entry->data = block.data();
    entry->bytes = bytes;
    entry->band = band_of(bytes);
    entry->capture = stream.capture;
    std::lock_guard<std::mutex> const lock(mutex_);
    if (!is_open()) return false;
    auto& entries = shelf(stream.instance_id).entries;
    auto const larger = [&](auto const& other) { return other->bytes > entry->bytes; };
    auto const at = std::find_if(entries.begin(), entries.end(), larger);
    entries.insert(at, std::move(entry));
    return entries.size() == 1;
  }

  // Records that kernels of `user`, or without one of any instance, may use the block at this
  // address. Does nothing if the cache has no such block.
  void note_use(void const* data, std::optional<Stream> const& user) {
    std::lock_guard<std::mutex> const lock(mutex_);
    for (auto const& one : shelves_) {
      for (auto const& e : one.entries) {
        if (e->data != data) continue;
        if (!user || user->instance_id != one.instance_id) e->shared = true;
        if (user && user->capture != no_capture) e->capture = user->capture;
        return;
      }
    }
  }

  // For when no graph will be launched again. Their last launches may be on any stream.
  void release_graphs() {
    std::lock_guard<std::mutex> const lock(mutex_);
    for (auto const& one : shelves_) {
      for (auto const& e : one.entries) {
        if (std::exchange(e->capture, no_capture) != no_capture) e->shared = true;
      }
    }
  }

  void release_idle() {
    std::lock_guard<std::mutex> const lock(mutex_);
    if (annex_ != nullptr) annex_->release_idle();
    for (auto& one : shelves_) one.entries.remove_if([](auto const& e) { return e->idle(); });
    shelves_.remove_if([](Shelf const& one) { return one.entries.empty(); });
    stocked_ = clamp(num_shelves(), cached_instances, max_cached_instances);
  }

  CacheStatistics statistics() {
    std::lock_guard<std::mutex> const lock(mutex_);
    CacheStatistics result{0, 0, hits_, misses_};
    if (annex_ != nullptr) annex_->add_to(result);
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
    virtual bool has_handle() const = 0;

    bool in_graph() const { return capture != no_capture; }
    bool idle() const { return !in_graph() && !has_handle(); }

    // Whether a stream of its instance may take it. No fence is allowed during a capture.
    bool serves(Stream const& stream) const {
      return stream.capture == no_capture ? idle() : !shared && !has_handle();
    }

    void const* data = nullptr;
    int64_t bytes = 0;
    int band = 0;
    bool shared = false;
    uint64_t capture = no_capture;  // the last capture that used the block
  };

  template <class View>
  struct EntryOf final : Entry {
    bool has_handle() const override { return block.use_count() > 1; }
    View block;
  };

  using Entries = std::list<std::unique_ptr<Entry>>;

  struct Shelf {
    uint32_t instance_id;
    Entries entries;  // by size
  };

  Cache() = default;

  bool is_open() {
    if (!std::exchange(hooked_, true)) Kokkos::push_finalize_hook([this] { close(); });
    return !closed_;
  }

  // Finalize hooks that run after this one get blocks that the cache does not keep.
  void close() {
    std::lock_guard<std::mutex> const lock(mutex_);
    closed_ = true;
    if (annex_ != nullptr) annex_->release_idle();
    shelves_.clear();
  }

  // One fence serves all the blocks that were idle before it.
  static void await_other_instances(Entries const& entries) {
    for (auto const& e : entries) {
      if (e->idle()) e->shared = false;
    }
    fence_all_instances("Bellows: another instance may still use this block");
  }

  int64_t num_shelves() const { return static_cast<int64_t>(shelves_.size()); }
  static int band_of(int64_t bytes) { return bit_width(bytes) / 2; }

  // Moves the instance's shelf to the front. Only the first `stocked_` shelves hold blocks, other
  // than those of graphs. The rest remember their instances, and one that comes back shows that
  // more are in use than were stocked.
  Shelf& shelf(uint32_t instance_id) {
    auto const at = std::find_if(shelves_.begin(), shelves_.end(),
                                 [&](Shelf const& one) { return one.instance_id == instance_id; });
    if (at == shelves_.end()) {
      shelves_.push_front({instance_id, {}});
      trim();
    } else {
      if (std::distance(shelves_.begin(), at) >= stocked_)
        stocked_ = min(stocked_ + 1, max_cached_instances);
      shelves_.splice(shelves_.begin(), shelves_, at);
    }
    return shelves_.front();
  }

  void trim() {
    int64_t place = 0;
    for (auto at = shelves_.begin(); at != shelves_.end(); ++place) {
      if (place >= stocked_) at->entries.remove_if([](auto const& e) { return !e->in_graph(); });
      at =
          place >= max_cached_instances && at->entries.empty() ? shelves_.erase(at) : std::next(at);
    }
  }

  std::mutex mutex_;
  std::list<Shelf> shelves_;
  Annex* annex_ = nullptr;
  int64_t stocked_ = cached_instances;
  bool hooked_ = false;
  bool closed_ = false;
  int64_t hits_ = 0;
  int64_t misses_ = 0;
};

}  // namespace Impl
}  // namespace Bellows

#endif
