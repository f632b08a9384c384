// The host's side of a GPU's growing memory: a thread that maps more when a kernel asks.
#ifndef BELLOWS_IMPL_MAPPER_HPP
#define BELLOWS_IMPL_MAPPER_HPP

#include <impl/backend/Bellows_AddressRange.hpp>
#include <impl/memory/Bellows_Memory.hpp>
#include <impl/overflow/Bellows_GrowingMemory.hpp>
#include <impl/overflow/Bellows_OverflowRef.hpp>

#include <condition_variable>
#include <thread>

namespace Bellows::Impl {

// Set once a GPU could not reserve addresses, a kernel has waited for memory in vain, or the
// mapping thread has ended.
inline std::atomic<bool> mapping_has_failed{false};

// A GPU's growing memory, which is one range of addresses, with the mailbox of its kernels.
template <class Exec>
class MappedMemory final : public GrowingMemory {
 public:
  MappedMemory(Exec const& exec, std::string const& label)
      : GrowingMemory(Exec::memory_space::name()),
        range_(exec),
        mailbox_(allocate<Kokkos::View<Mailbox, PinnedSpace<Exec>>>(exec, label)) {}
  MappedMemory(MappedMemory const&) = delete;
  MappedMemory& operator=(MappedMemory const&) = delete;
  ~MappedMemory() override { trim(0); }

  // Null if no addresses could be reserved.
  char* data() const { return range_.data(); }
  Mailbox* mailbox() const { return mailbox_.data(); }

 private:
  int64_t chunk_bytes(int64_t wanted) const override {
    return round_up(wanted - bytes(), range_.granule());
  }
  char* add(Chunk const& chunk) override {
    return range_.map(chunk.offset, chunk.bytes) ? data() + chunk.offset : nullptr;
  }
  void remove(Chunk const& chunk) override { range_.unmap(chunk.offset, chunk.bytes); }

  AddressRange<Exec> range_;
  Kokkos::View<Mailbox, PinnedSpace<Exec>> mailbox_;
};

// The one thread that answers mailboxes. It polls those that are watched, and naps in between. Once
// none has been watched for a while, it sleeps until `watch` wakes it. So a loop of short calls
// pays for a lock, and not for a system call. The thread holds the lock while it answers, so it
// does not touch a mailbox or its memory after `unwatch`.
class Mapper {
 public:
  // Never destroyed, since Kokkos::finalize may run during the destruction of static objects.
  static Mapper& instance() {
    static Mapper& mapper = *new Mapper;
    return mapper;
  }

  // Before the launch of a kernel that may ask.
  void watch(GrowingMemory& memory, Mailbox& mailbox) {
    std::lock_guard<std::mutex> const lock(mutex_);
    if (!thread_.joinable()) {
      thread_ = std::thread([this] { run(); });
      Kokkos::push_finalize_hook([this] { stop(); });
    }
    watched_.push_back({&memory, &mailbox, overrides().answer_nanoseconds, 0});
    idle_naps_ = 0;
    if (asleep_) wake_.notify_one();
  }

  // After that kernel has ended.
  void unwatch(Mailbox const& mailbox) {
    std::lock_guard<std::mutex> const lock(mutex_);
    auto const is_it = [&](Watched const& one) { return one.mailbox == &mailbox; };
    watched_.erase(std::remove_if(watched_.begin(), watched_.end(), is_it), watched_.end());
  }

 private:
  struct Watched {
    GrowingMemory* memory;
    Mailbox* mailbox;
    int64_t delay;     // in nanoseconds; tests make answers late
    int64_t asked_at;  // 0 unless a request is waiting
  };

  Mapper() = default;

  void run() {
    std::unique_lock<std::mutex> lock(mutex_);
    while (!stopping_) {
      for (Watched& one : watched_) answer(one);
      idle_naps_ = watched_.empty() ? idle_naps_ + 1 : 0;
      asleep_ = idle_naps_ > mapper_idle_naps;
      if (asleep_) {
        wake_.wait(lock);
      } else {
        wake_.wait_for(lock, std::chrono::nanoseconds(mapper_nap_nanoseconds));
      }
    }
  }

  static void answer(Watched& one) {
    Mailbox& mailbox = *one.mailbox;
    int64_t const wanted = load_relaxed(&mailbox.wanted);
    if (wanted <= mailbox.granted || mailbox.refused != 0) return;
    if (one.asked_at == 0) one.asked_at = nanoseconds();
    if (nanoseconds() - one.asked_at < one.delay) return;
    one.asked_at = 0;
    int64_t const granted = one.memory->grant(wanted);
    order_memory();
    store_relaxed(granted > 0 ? &mailbox.granted : &mailbox.refused, max(granted, 1));
  }

  void stop() {
    {
      std::lock_guard<std::mutex> const lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
    mapping_has_failed = true;  // for the calls of later finalize hooks
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread thread_;
  std::vector<Watched> watched_;
  int64_t idle_naps_ = 0;
  bool asleep_ = false;
  bool stopping_ = false;
};

}  // namespace Bellows::Impl

#endif
