// What the two ordered outputs share: a pool that grows in the container's stead until the call
// ends.
//
// A container takes part through a *destination*, which is made of its handle and has
//   value_type, memory_space, emitter_type, identity(), label(), capacity(), data()
//   SizeBefore size()
//   is_writable()                         whether values may go to their place while the functor
//   runs make_room(exec, size, needed, kept)   grows if need be, and keeps the first `kept` values
//   set_size(exec, size, SizeIs)
//   offset_type                           void, or else that of its rows; and then
//   next_rows(exec, rows)                 where the offsets of so many more go, from its size on
//   add_rows(rows)
#ifndef BELLOWS_IMPL_ORDERED_OUTPUT_HPP
#define BELLOWS_IMPL_ORDERED_OUTPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/memory/Bellows_Growth.hpp>
#include <impl/ordered/Bellows_Column.hpp>

namespace Bellows::Impl {

template <class Exec, class Destination, class SinkType>
class OrderedOutput : public OutputBase<Exec> {
 protected:
  using T = typename Destination::value_type;
  using Space = typename Destination::memory_space;
  static_assert(check_access<Exec, Space>());
  static constexpr bool has_rows = !std::is_void_v<typename Destination::offset_type>;

 public:
  using Sink = SinkType;
  static constexpr double record_bytes(bool /*staged*/) { return bytes_of<T>; }
  static constexpr bool stages = true;
  static constexpr bool concludes = true;
  static constexpr int team_size = Tuning<Exec>::team_size;
  static constexpr int batch(int /*stage_sharers*/) { return 1; }

  template <class Container>
  OrderedOutput(Exec const& exec, Container const& container)
      : exec_(exec), destination_(container) {
    sink_.limit = destination_.capacity();
  }

  void const* identity() const { return destination_.identity(); }

  void cover(int64_t values) {
    covered_ = values;
    resize_pool(sink_.limit);
  }

  void grow(OutputCounters const& report, GrowthEstimate const& estimate) {
    reported_ = true;
    rows_ = estimate.rows;
    size_ = report.size_before;
    sink_.earlier_values += report.taken;
    sink_.earlier_pieces += report.pieces;
    pooled_ = max(sink_.earlier_values - (pools_all_ ? 0 : destination_.capacity() - size_), 0);
    int64_t const needed = total() + report.missing;
    if (needed <= sink_.limit || !estimate.more) return;
    Cache::instance().forget(pool_.data());  // No later call wants a pool this small.
    Demand demand(sink_.limit, needed, max_pool_growth);
    demand.expected = estimate.extrapolate(size_, needed);
    grow_to_meet(demand, [&](int64_t limit) { resize_pool(limit); });
  }

 protected:
  std::string label(char const* part) const { return destination_.label() + "::" + part; }
  int64_t total() const { return size_ + sink_.earlier_values; }

  void resize_pool(int64_t limit) {
    int64_t const outside = pools_all_ ? destination_.size().known : destination_.capacity();
    int64_t const size = min(limit - outside + covered_ + staged_, most_values_);
    Temporary<T*, Space> const pool(exec_, label("pool"), size);
    copy(exec_, label("move"), pool.data(), pool_.data(), pooled_);
    pool_ = pool;
    sink_.pool = pool.data();
    sink_.pool_size = size;
    sink_.limit = limit;
  }

  Exec const& exec_;
  Destination destination_;
  Sink sink_;
  Temporary<T*, Space> pool_;
  bool pools_all_ = false;             // or else only the values beyond the capacity
  int64_t most_values_ = absurd_size;  // that the bounds allow
  int64_t staged_ = 0;  // values that may arrive beyond the limit whatever the bounds
  int64_t covered_ = 0;
  // What the rounds have reported
  bool reported_ = false;
  int64_t size_ = 0;
  int64_t rows_ = 0;
  int64_t pooled_ = 0;
};

}  // namespace Bellows::Impl

#endif
