// The updates whose buckets a CPU thread is fetching.
#ifndef BELLOWS_IMPL_MAP_QUEUE_HPP
#define BELLOWS_IMPL_MAP_QUEUE_HPP

#include <impl/backend/Bellows_OutputTuning.hpp>
#include <impl/map/Bellows_MapState.hpp>

namespace Bellows::Impl {

// A CPU loads nothing past an atomic, so the cache misses of a thread's updates would come one
// after another. Each update therefore waits here until a few more have arrived, while its bucket
// is prefetched. It then goes to send(record, home).
template <class Bucket>
class MapQueue {
 public:
  struct Update {
    MapRecord<Bucket> record;
    int64_t home;
  };

  MapQueue() = default;
  // `room` has `map_queue_length` places.
  KOKKOS_FUNCTION explicit MapQueue(Update* room) : updates_(room) {}

  template <class Send>
  KOKKOS_FORCEINLINE_FUNCTION void push(typename Bucket::Key const& key,
                                        typename Bucket::Value const& value, Bucket const* buckets,
                                        int64_t home, Send const& send) {
    prefetch_to_update(buckets + home);
    Update& place = updates_[pushed_ % map_queue_length];
    if (pushed_++ >= map_queue_length) send(place.record, place.home);
    assign(place.record.key, key);
    place.record.set(value);
    place.home = home;
  }

  // After the last push.
  template <class Send>
  KOKKOS_FORCEINLINE_FUNCTION void drain(Send const& send) const {
    for (uint64_t k = 0; k < pushed_ && k < map_queue_length; ++k) {
      send(updates_[k].record, updates_[k].home);
    }
  }

 private:
  Update* updates_ = nullptr;
  uint64_t pushed_ = 0;
};

}  // namespace Bellows::Impl

#endif
