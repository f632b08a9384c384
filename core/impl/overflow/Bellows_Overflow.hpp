// An overflow as the host sees it during one call.
#ifndef BELLOWS_IMPL_OVERFLOW_HPP
#define BELLOWS_IMPL_OVERFLOW_HPP

#include <impl/memory/Bellows_Growth.hpp>
#include <impl/overflow/Bellows_Mapper.hpp>
#include <impl/overflow/Bellows_OverflowPool.hpp>

#include <charconv>
#include <cstdlib>

namespace Bellows::Impl {

// The bytes that BELLOWS_OVERFLOW_MIB asks for, or 0 if it is not set.
inline int64_t requested_overflow_bytes() {
  static int64_t const bytes = [] {
    char const* const value = std::getenv("BELLOWS_OVERFLOW_MIB");
    std::string const text = value == nullptr ? "" : value;
    int mebibytes = 0;
    auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
    if (!text.empty() && (error != std::errc() || *end != '\0' || mebibytes <= 0)) {
      fail("BELLOWS_OVERFLOW_MIB", "must be a whole number above zero, but is \"", text, "\"");
    }
    return mebibytes * MiB;
  }();
  return bytes;
}

// Whether no overflow can be extended during a kernel of Exec.
template <class Exec>
bool overflows_are_fixed() {
  if (overrides().fixed_overflow.value_or(requested_overflow_bytes() > 0)) return true;
  return is_gpu<Exec> && (!AddressRange<Exec>::exists || mapping_has_failed);
}

// The bytes with which the overflows of one call start, between them.
template <class Exec>
int64_t overflow_budget() {
  int64_t const requested = requested_overflow_bytes();
  return overrides().overflow_budget.value_or(requested > 0 ? requested
                                                            : OutputTuning<Exec>::overflow_budget);
}

// The bytes with which an overflow starts for the user's own kernels, whose items are unknown.
template <class Exec>
int64_t first_overflow_bytes(bool fixed) {
  return min(overflow_budget<Exec>(), fixed ? absurd_size : small_overflow_bytes);
}

// In elements.
struct OverflowSize {
  int64_t limit;      // what may be taken before the kernel is asked to stop
  int64_t margin;     // room beyond that, for the items that are running by then
  int64_t piece = 1;  // the most that are used as one array
};

// Each index copies `each` values out of a host's segments.
template <class T>
struct CopyFromSegments {
  static constexpr int64_t each = max(segment_slack_bytes / bytes_of<T>, 1);

  OverflowRef<T> from;
  T* to;
  int64_t count;

  KOKKOS_FUNCTION void operator()(int64_t index) const {
    int64_t const first = index * each;
    int64_t const length = min(each, count - first);
    if (T const* const values = from.as_array(first, length)) {
      for (int64_t k = 0; k < length; ++k) assign(to[first + k], values[k]);
    } else {
      for (int64_t k = first; k < first + length; ++k) assign(to[k], *from.at(k));
    }
  }
};

// An overflow that can grow borrows its memory from the OverflowPool. A fixed one is a block of the
// cache, which is copied when it is enlarged between two kernels. An overflow that `RestsAtZero`
// starts as zeros, and its user has to leave it so, or `discard` it.
template <class Exec, bool RestsAtZero = false>
class Overflow {
  using Space = typename Exec::memory_space;
  static constexpr bool may_grow = !is_gpu<Exec> || AddressRange<Exec>::exists;
  using Memory = std::conditional_t<is_gpu<Exec> && may_grow, MappedMemory<Exec>, SegmentedMemory>;

 public:
  // `owner` is the label of the container.
  Overflow(Exec const& exec, std::string const& owner, int64_t element_bytes)
      : exec_(exec), owner_(owner), element_bytes_(element_bytes) {}
  Overflow(Overflow const&) = delete;
  Overflow& operator=(Overflow const&) = delete;
  ~Overflow() { end_kernel(); }

  bool is_open() const { return size_ > 0; }
  // The positions that earlier kernels have taken.
  int64_t used() const { return used_; }
  // Whether a value was lost. The call then only counts its values, and will start again.
  bool has_lost() const { return has_lost_; }

  // Takes the memory, or more of it, and forgets all values.
  void open(OverflowSize const& size, bool fixed) {
    margin_ = max(size.margin, size.piece);
    used_ = 0;
    has_lost_ = false;
    if (may_grow && !fixed && !is_open()) borrow(size.piece * element_bytes_);
    resize(min(size.limit, absurd_size) + margin_);
    // Using all the memory that earlier calls left saves stops, unless a test has set the size.
    if (memory_ && !overrides().overflow_budget) size_ = memory_->bytes() / element_bytes_;
    if constexpr (RestsAtZero && is_gpu<Exec> && may_grow) {
      if (!memory_ || memory_->cleared_bytes == memory_->bytes()) return;
      int64_t const begin = std::exchange(memory_->cleared_bytes, memory_->bytes());
      clear_words<Space>(exec_, label(), memory_->data() + begin, memory_->bytes() - begin);
    }
  }

  // For a kernel that is about to be launched. Call `collect` once it has ended.
  template <class T>
  OverflowRef<T> for_kernel(OverflowCounters& counters) {
    auto ref = this->ref<T>();
    ref.counters = &counters;
    if constexpr (is_gpu<Exec> && may_grow) {
      if (memory_) {
        *memory_->mailbox() = {0, 0, 0, overrides().patience.value_or(overflow_patience)};
        Mapper::instance().watch(*memory_.get(), *memory_->mailbox());
        ref.extender = memory_->mailbox();
        is_watched_ = true;
      }
    }
    return ref;
  }

  // For a kernel that takes no positions.
  template <class T>
  OverflowRef<T> ref() const {
    OverflowRef<T> ref{reinterpret_cast<T*>(block_.data()),
                       nullptr,
                       nullptr,
                       used_,
                       has_lost_ ? largest<int64_t> : size_ - margin_,
                       size_};
    if constexpr (std::is_same_v<Memory, SegmentedMemory>) {
      if (memory_) ref.extender = memory_.get();
    } else {
      if (memory_) ref.data = reinterpret_cast<T*>(memory_->data());
    }
    return ref;
  }

  // Takes note of a kernel that has ended. Throws if the kernel lost values, unless the overflow is
  // fixed and the call `counts_on`: it goes on counting, and starts again with more room.
  void collect(OverflowCounters const& report, bool counts_on) {
    end_kernel();
    used_ += report.taken;
    auto const shortage = static_cast<Shortage>(report.shortage);
    if (shortage == Shortage::fixed && counts_on) {
      has_lost_ = true;
    } else if (shortage != Shortage::none) {
      if (shortage == Shortage::no_answer) mapping_has_failed = true;
      fail_for(shortage, report.wanted);
    } else if (memory_) {
      size_ = max(size_, used_);
      memory_.note_need((used_ + margin_) * element_bytes_);
    }
  }

  // Before a further kernel. `done` is the share of the items that has run.
  void make_room(double done) {
    int64_t const limit = size_ - margin_;
    if (has_lost_ || used_ < limit) return;
    Demand demand(limit, used_ + 1);
    double const growth = growth_margin / std::max(done, 1e-9);
    demand.expected =
        std::clamp(growth, min_growth, max_overflow_growth) * static_cast<double>(used_);
    grow_to_meet(demand, [&](int64_t new_limit) { resize(new_limit + margin_); });
  }

  // The overflow asks no further kernel to stop, since the call will start again.
  void count_on() { has_lost_ = true; }

  template <class T>
  void copy_to(std::string const& name, T* to) const {
    OverflowRef<T> const from = ref<T>();
    if (from.data != nullptr) return copy(exec_, name, to, from.data, used_);
    if constexpr (!is_gpu<Exec>) {
      using Copy = CopyFromSegments<T>;
      for_each_index(exec_, name, ceil_div(used_, Copy::each), Copy{from, to, used_});
    }
  }

  // Once the values have been taken out.
  void clear() { used_ = 0; }

  // Frees what a request that failed has taken.
  void trim() {
    if (memory_) memory_->trim_beyond(used_ * element_bytes_);
  }

  // Frees or zeroes the memory, for a user that cannot leave it as zeros. No kernel may be using
  // it.
  void discard() {
    if (memory_) return memory_->trim(0);
    clear_words<Space>(exec_, label(), reinterpret_cast<int64_t*>(block_.data()),
                       length_of(block_));
  }

 private:
  std::string label() const { return owner_ + "::overflow"; }

  void borrow([[maybe_unused]] int64_t piece_bytes) {
    uint32_t const id = Kokkos::Tools::Experimental::device_id(exec_);
    auto const is_alike = [](Memory const& idle) { return idle.rests_at_zero == RestsAtZero; };
    if constexpr (std::is_same_v<Memory, SegmentedMemory>) {
      memory_ = OverflowPool::instance().take<Memory>(
          id, [&](Memory const& idle) { return is_alike(idle) && idle.slack() >= piece_bytes; },
          [&] { return std::make_unique<Memory>(max(piece_bytes, segment_slack_bytes)); });
    } else {
      memory_ = OverflowPool::instance().take<Memory>(id, is_alike, [&] {
        auto made = std::make_unique<Memory>(exec_, label());
        if (made->data() == nullptr) made.reset();
        return made;
      });
      if (!memory_) mapping_has_failed = true;
    }
    if (!memory_) return;
    memory_->rests_at_zero = RestsAtZero;
    memory_->set_label(label());
  }

  void resize(int64_t size) {
    int64_t const bytes = view_bytes<char*>(owner_, saturating_product(size, element_bytes_));
    if (memory_) {
      extend(bytes);
    } else if constexpr (RestsAtZero) {
      block_ = take_counters<Space>(exec_, label(), ceil_div(bytes, 8));
    } else if (size > size_) {
      if (used_ == 0) block_ = {};
      auto const larger = take_block<Space>(exec_, label(), bytes);
      copy(exec_, label(), larger.data(), block_.data(), ceil_div(used_ * element_bytes_, 8));
      block_ = larger;
    }
    size_ = max(size_, size);
  }

  void extend(int64_t bytes) {
    int64_t const before = memory_->bytes();
    bool extended = memory_->extend(bytes);
    if (!extended) {
      Cache::instance().release_idle();
      extended = memory_->extend(bytes);
    }
    memory_->tell_tools();
    if (!extended) {
      memory_->trim(before);
      fail_for(Shortage::no_memory, bytes);
    }
    memory_.note_need(bytes);
  }

  void end_kernel() {
    if constexpr (is_gpu<Exec> && may_grow) {
      if (std::exchange(is_watched_, false)) Mapper::instance().unwatch(*memory_->mailbox());
    }
    if (memory_) memory_->tell_tools();
  }

  [[noreturn]] void fail_for(Shortage shortage, int64_t wanted) const {
    char const* const cause = shortage == Shortage::fixed       ? "cannot grow during a kernel"
                              : shortage == Shortage::no_answer ? "did not grow in time"
                                                                : "found no memory for more";
    fail(owner_, "the values that did not fit need an overflow of ", wanted,
         " bytes or more, but it has ", memory_ ? memory_->bytes() : size_ * element_bytes_,
         " and ", cause,
         "; reserve more, give parallel_emit the contract at_most or repeatable, or raise "
         "BELLOWS_OVERFLOW_MIB, the size of a fixed overflow");
  }

  Exec const& exec_;
  std::string const& owner_;
  int64_t element_bytes_;
  OverflowPool::Loan<Memory> memory_;
  Block<Space, std::conditional_t<RestsAtZero, RestingZero, int64_t>> block_;
  int64_t size_ = 0;
  int64_t margin_ = 0;
  int64_t used_ = 0;
  bool has_lost_ = false;
  bool is_watched_ = false;
};

}  // namespace Bellows::Impl

#endif
