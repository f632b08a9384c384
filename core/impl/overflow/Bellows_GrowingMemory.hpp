// Memory that can be extended while a kernel uses it, and never moves.
#ifndef BELLOWS_IMPL_GROWING_MEMORY_HPP
#define BELLOWS_IMPL_GROWING_MEMORY_HPP

#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/backend/Bellows_Pages.hpp>
#include <impl/backend/Bellows_Streams.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

namespace Bellows::Impl {

// The bytes [0, bytes()), as a list of chunks. Any thread may call `extend` and `grant`. The rest
// is for the thread that launches the kernels, while none runs.
class GrowingMemory {
 public:
  GrowingMemory(GrowingMemory const&) = delete;
  GrowingMemory& operator=(GrowingMemory const&) = delete;
  virtual ~GrowingMemory() = default;

  int64_t bytes() const { return bytes_; }

  // Whether all users leave the memory as zeros. On a GPU, only its first `cleared_bytes` are known
  // to be zeros. A host's memory starts as zeros.
  bool rests_at_zero = false;
  int64_t cleared_bytes = 0;

  // Names the chunks that are added from now on.
  void set_label(std::string const& label) { label_ = label; }

  // False if there is no memory. It frees nothing, since Kokkos would wait for the running kernel.
  bool extend(int64_t wanted) noexcept {
    if (wanted <= bytes_) return true;
    std::lock_guard<std::mutex> const lock(mutex_);
    try {
      while (bytes_ < wanted) {
        Chunk chunk{label_, bytes_, chunk_bytes(wanted)};
        if (overrides().before_allocation) overrides().before_allocation(label_, chunk.bytes);
        chunks_.reserve(chunks_.size() + 1);
        chunk.data = add(chunk);
        if (chunk.data == nullptr) return false;
        chunks_.push_back(std::move(chunk));
        bytes_ += chunks_.back().bytes;
      }
    } catch (std::exception const&) {
      return false;
    }
    return true;
  }

  // Answers a kernel that has run out. Returns the bytes that the kernel may use, or 0. It gets
  // more than it wants by a factor, so that the number of its requests is logarithmic.
  int64_t grant(int64_t wanted) noexcept {
    for (double const factor : {min_growth, scarce_growth}) {
      auto const generous = static_cast<int64_t>(factor * static_cast<double>(wanted));
      if (extend(generous)) return generous;
    }
    return 0;
  }

  // Kokkos's tools need not be thread-safe, so they learn of new chunks only here.
  void tell_tools() {
    for (; told_ < chunks_.size(); ++told_) {
      Chunk const& chunk = chunks_[told_];
      Kokkos::Tools::allocateData(space_, chunk.label, chunk.data, chunk.bytes);
    }
  }

  // Frees chunks until no more than `most` bytes are left.
  void trim(int64_t most) {
    if (bytes_ <= most) return;
    tell_tools();
    fence_all_instances("Bellows: fence before freeing an overflow");
    for (; bytes_ > most; chunks_.pop_back(), --told_) {
      Chunk const& chunk = chunks_.back();
      Kokkos::Tools::deallocateData(space_, chunk.label, chunk.data, chunk.bytes);
      remove(chunk);
      bytes_ = chunk.offset;
      cleared_bytes = min(cleared_bytes, chunk.offset);
    }
  }

  // Frees the chunks that hold none of the first `used` bytes.
  void trim_beyond(int64_t used) {
    auto const is_unused = [&](Chunk const& chunk) { return chunk.offset >= used; };
    auto const first = std::find_if(chunks_.begin(), chunks_.end(), is_unused);
    if (first != chunks_.end()) trim(first->offset);
  }

 protected:
  struct Chunk {
    std::string label;
    int64_t offset;
    int64_t bytes;
    char* data = nullptr;
  };

  explicit GrowingMemory(char const* space) : space_(Kokkos::Tools::make_space_handle(space)) {}

 private:
  // The size of the next chunk on the way to `wanted` bytes.
  virtual int64_t chunk_bytes(int64_t wanted) const = 0;
  // Returns the chunk's memory, or null.
  virtual char* add(Chunk const& chunk) = 0;
  virtual void remove(Chunk const& chunk) = 0;

  Kokkos::Tools::SpaceHandle space_;
  std::string label_;
  std::mutex mutex_;
  std::vector<Chunk> chunks_;
  std::size_t told_ = 0;  // The tools know of so many chunks.
  std::atomic<int64_t> bytes_{0};
};

// A host's growing memory. It reserves no addresses, which `ulimit -v` would count, so each chunk
// is an allocation of its own: a *segment*. There are four to each doubling of the size. A segment
// is longer than its share by the *slack*, so an array of up to that many bytes is contiguous at
// any offset. A new segment is zeros.
class SegmentedMemory final : public GrowingMemory {
 public:
  explicit SegmentedMemory(int64_t slack)
      : GrowingMemory(Kokkos::HostSpace::name()), slack_(slack) {}
  SegmentedMemory(SegmentedMemory const&) = delete;
  SegmentedMemory& operator=(SegmentedMemory const&) = delete;
  ~SegmentedMemory() override { trim(0); }

  int64_t slack() const { return slack_; }

  char* at(int64_t offset) const {
    Segment const& segment = segments_[index_of(offset)];
    return segment.data + (offset - segment.offset);
  }

  // The inverse of `at`, or -1 for an address that is in no segment.
  int64_t offset_of(void const* address) const {
    for (int64_t offset = 0; offset < bytes(); offset += int64_t{1} << size_bits(offset)) {
      auto const within = reinterpret_cast<uintptr_t>(address) -
                          reinterpret_cast<uintptr_t>(segments_[index_of(offset)].data);
      if (within >> size_bits(offset) == 0) return offset + static_cast<int64_t>(within);
    }
    return -1;
  }

 private:
  static constexpr int64_t alignment = 64;

  struct Segment {
    char* data;
    int64_t offset;
  };

  // The segment that holds an offset has 2^size_bits bytes.
  static int size_bits(int64_t offset) {
    return highest_bit(static_cast<uint64_t>(offset + 4 * first_segment_bytes)) - 2;
  }
  static int64_t index_of(int64_t offset) {
    int const bits = size_bits(offset);
    return int64_t{4} * bits + ((offset + 4 * first_segment_bytes) >> bits & 3);
  }

  int64_t chunk_bytes(int64_t /*wanted*/) const override {
    return int64_t{1} << size_bits(bytes());
  }

  char* add(Chunk const& chunk) override {
    auto* const data = static_cast<char*>(std::calloc(chunk.bytes + slack_ + alignment, 1));
    if (data == nullptr) return nullptr;
    prefer_huge_pages(data, chunk.bytes);
    auto const address = reinterpret_cast<intptr_t>(data);
    segments_[index_of(chunk.offset)] = {data + (round_up(address, alignment) - address),
                                         chunk.offset};
    return data;
  }

  void remove(Chunk const& chunk) override { std::free(chunk.data); }

  int64_t slack_;
  std::array<Segment, 256> segments_{};
};

}  // namespace Bellows::Impl

#endif
