// How a vector or a ragged array that has no storage gets it before the call ends.
#ifndef BELLOWS_IMPL_FORECAST_HPP
#define BELLOWS_IMPL_FORECAST_HPP

#include <impl/emit/Bellows_Output.hpp>

namespace Bellows::Impl {

// Storage has to stay where it is during a call, since the functor may hold it. But a container
// that has none may get it between two rounds, which spares the later values their copy out of the
// overflow. So its rounds stop, even if earlier calls have left the overflow more memory, until
// enough items have run to predict the size.
template <class T>
class Forecast {
 public:
  // For such a container only. Nothing foretells the later generations of a worklist.
  void start(LaunchConfig const& config) {
    if (config.has_room || config.items == absurd_size) return;
    limit_ = config.overflow_bytes / bytes_of<T>;
  }

  void apply_to(OverflowRef<T>& overflow) const { overflow.limit = min(overflow.limit, limit_); }

  // After a round, when `values` take `used` positions of the overflow. May call make_room(size),
  // whose failure is ignored.
  template <class MakeRoom>
  void take_in(int64_t values, int64_t used, double done, MakeRoom const& make_room) {
    if (used <= limit_) return;
    if (done < forecast_share) {
      double const growth = growth_margin * forecast_share / std::max(done, 1e-3);
      limit_ = static_cast<int64_t>(std::max(growth, min_growth) * static_cast<double>(used));
      return;
    }
    limit_ = largest<int64_t>;
    is_made_ = try_resize(static_cast<int64_t>(static_cast<double>(values) / done), make_room);
  }

  // At the end of the call. Calls reallocate(capacity) if the forecast was far too high.
  template <class Reallocate>
  void trim(int64_t capacity, int64_t size, Reallocate const& reallocate) const {
    if (is_made_ && capacity > 2 * size) try_resize(size + size / 8, reallocate);
  }

 private:
  int64_t limit_ = largest<int64_t>;
  bool is_made_ = false;
};

}  // namespace Bellows::Impl

#endif
