// Keeps the growing memory of overflows between calls.
#ifndef BELLOWS_IMPL_OVERFLOW_POOL_HPP
#define BELLOWS_IMPL_OVERFLOW_POOL_HPP

#include <impl/memory/Bellows_Cache.hpp>
#include <impl/overflow/Bellows_GrowingMemory.hpp>

#include <list>
#include <memory>

namespace Bellows::Impl {

// Memory goes back only to the instance that had it, as a block of the cache does. `take` returns
// the first idle entry that suits, so in a loop each entry serves the same purpose every time.
//
// A *period* is a number of calls of `take`. At its end, idle memory is cut back to twice what the
// period needed. If that memory then has to grow again, the period was shorter than the
// application's loop, and is doubled.
class OverflowPool final : Cache::Annex {
  struct Entry {
    std::unique_ptr<GrowingMemory> memory;
    uint32_t instance_id;
    int64_t needed = 0;  // the most bytes in this period
    int64_t before_cut = 0;
  };

 public:
  // The memory is idle again once this is gone.
  template <class Memory>
  class Loan {
   public:
    Loan() = default;
    explicit Loan(std::shared_ptr<Entry> entry) : entry_(std::move(entry)) {}

    explicit operator bool() const { return entry_ != nullptr; }
    Memory* get() const { return static_cast<Memory*>(entry_->memory.get()); }
    Memory* operator->() const { return get(); }
    void note_need(int64_t bytes) const { entry_->needed = max(entry_->needed, bytes); }

   private:
    std::shared_ptr<Entry> entry_;
  };

  // Never destroyed, like the cache.
  static OverflowPool& instance() {
    static OverflowPool& pool = *new OverflowPool;
    return pool;
  }

  // Lends idle memory that `suits`, or else what make() returns. The loan is empty if that is null.
  template <class Memory, class Suits, class Make>
  Loan<Memory> take(uint32_t instance_id, Suits const& suits, Make const& make) {
    {
      std::lock_guard<std::mutex> const lock(mutex_);
      if (++takings_ >= period_) end_period();
      for (auto const& entry : entries_) {
        if (entry->instance_id != instance_id || !is_idle(entry)) continue;
        auto const* const memory = dynamic_cast<Memory const*>(entry->memory.get());
        if (memory != nullptr && suits(*memory)) return Loan<Memory>(entry);
      }
    }
    auto entry = std::make_shared<Entry>(Entry{make(), instance_id});
    if (entry->memory == nullptr) return {};
    if (Cache::instance().adopt(*this)) {
      std::lock_guard<std::mutex> const lock(mutex_);
      entries_.push_back(entry);
    }
    return Loan<Memory>(entry);
  }

 private:
  OverflowPool() = default;

  static bool is_idle(std::shared_ptr<Entry> const& entry) {
    bool const idle = entry.use_count() == 1;
    std::atomic_thread_fence(std::memory_order_acquire);  // behind the last user's release
    return idle;
  }

  void release_idle() override {
    std::lock_guard<std::mutex> const lock(mutex_);
    entries_.remove_if(is_idle);
    takings_ = 0;
    period_ = first_overflow_period;
  }

  void add_to(CacheStatistics& statistics) override {
    std::lock_guard<std::mutex> const lock(mutex_);
    for (auto const& entry : entries_) {
      (is_idle(entry) ? statistics.bytes_idle : statistics.bytes_in_use) += entry->memory->bytes();
    }
  }

  void end_period() {
    bool regrew = false;
    for (auto const& entry : entries_) {
      if (!is_idle(entry)) continue;
      int64_t const bytes = entry->memory->bytes();
      int64_t const kept = max(2 * std::exchange(entry->needed, 0), small_overflow_bytes);
      if (entry->before_cut > 0 && 2 * bytes > entry->before_cut) {
        regrew = true;
        entry->before_cut = 0;
      } else if (bytes > kept) {
        entry->before_cut = bytes;
        entry->memory->trim(kept);
      }
    }
    if (regrew) period_ *= 2;
    takings_ = 0;
  }

  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;
  int64_t takings_ = 0;
  int64_t period_ = first_overflow_period;
};

}  // namespace Bellows::Impl

#endif
