// Segments as one sequence of items: a scan of their lengths, and a search for each item's segment.
#ifndef BELLOWS_IMPL_SEGMENT_ITEMS_HPP
#define BELLOWS_IMPL_SEGMENT_ITEMS_HPP

#include <impl/primitives/Bellows_PrefixSum.hpp>
#include <impl/ranges/Bellows_DeviceCount.hpp>

namespace Bellows::Impl {

template <class RowMap>
struct RowLength {
  RowMap row_map;

  KOKKOS_FUNCTION int64_t operator()(int64_t row) const {
    return static_cast<int64_t>(row_map(row + 1)) - static_cast<int64_t>(row_map(row));
  }
};

struct SegmentShape {
  Extents extents;  // There is a row for each segment.
  float segments_per_item;
};

struct SegmentItems {
  SegmentShape const* shape;
  int64_t const* offsets;  // the first item of each segment, and then the number of items
  int64_t first;           // the index of the first segment

  KOKKOS_FUNCTION Extents const& extents() const { return shape->extents; }

  // It keeps the last item's segment. For another, it guesses as if all were equally long, and
  // gallops from there. So neither even lengths nor long segments cost a whole search.
  struct Locator {
    SegmentItems const& items;
    int64_t segment = -1;
    int64_t begin = 0;
    int64_t end = 0;

    KOKKOS_FORCEINLINE_FUNCTION Point<2> point(int64_t item) {
      if (item < begin || item >= end) search(item);
      return {{items.first + segment, item - begin}};
    }

    KOKKOS_FUNCTION int64_t row(int64_t /*item*/) const { return segment; }

    KOKKOS_FORCEINLINE_FUNCTION void search(int64_t item) {
      int64_t const* const starts = items.offsets;
      // A CPU thread runs neighbouring items, so it mostly goes on with the next segment.
      BELLOWS_IMPL_ON_HOST((if (item == end && starts[segment + 2] > item) {
        begin = end;
        end = starts[++segment + 1];
        return;
      }))
      int64_t const count = items.extents().rows;
      float const ahead = static_cast<float>(item - end) * items.shape->segments_per_item;
      segment = clamp(segment + 1 + static_cast<int64_t>(ahead), 0, count - 1);
      int64_t beyond = segment + 1;
      begin = starts[segment];
      end = starts[beyond];
      for (int64_t step = 1; item < begin; step *= 2) {
        beyond = segment;
        end = begin;
        segment = max(segment - step, 0);
        begin = starts[segment];
      }
      for (int64_t step = 1; item >= end; step *= 2) {
        segment = beyond;
        begin = end;
        beyond = min(beyond + step, count);
        end = starts[beyond];
      }
      while (beyond - segment > 1) {
        int64_t const middle = (segment + beyond) / 2;
        int64_t const start = starts[middle];
        if (start <= item) {
          segment = middle;
          begin = start;
        } else {
          beyond = middle;
          end = start;
        }
      }
    }
  };
};

struct HostCount {
  int64_t count;

  KOKKOS_FUNCTION int64_t operator()() const { return count; }
};

template <class Count>
struct SegmentExtent {
  static constexpr bool exact = false;
  static constexpr bool in_place = false;

  Count count;
  int64_t most;
  SegmentShape* shape;
  int64_t* offsets;

  KOKKOS_FUNCTION int64_t items() const { return count(); }
  KOKKOS_FUNCTION void finish(int64_t sum) const {
    int64_t const segments = count();
    offsets[segments] = sum;
    *shape = {{sum, segments}, static_cast<float>(segments) / static_cast<float>(max(sum, 1))};
  }
};

template <class LengthOf>
struct SegmentLengths {
  LengthOf length_of;
  int64_t first;

  KOKKOS_FUNCTION int64_t operator()(int64_t k) const {
    return static_cast<int64_t>(length_of(first + k));
  }
  KOKKOS_FUNCTION void prefetch(int64_t /*begin*/, int64_t /*end*/) const {}
};

struct LocateItem {
  SegmentItems items;
  int64_t item;
  Point<2>* point;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    *point = SegmentItems::Locator{items}.point(item);
  }
};

template <class Range, class LengthOf>
class Resolved<Segments<Range, LengthOf>> {
  using Exec = typename Range::execution_space;
  using Space = typename Exec::memory_space;
  static constexpr char const* own_label = "Bellows::segments";
  static constexpr int64_t shape_words = ceil_div(bytes_of<SegmentShape>, bytes_of<int64_t>);

 public:
  using Items = SegmentItems;

  Resolved(std::string const& /*label*/, Segments<Range, LengthOf> const& segments)
      : exec_(segments.space()) {
    auto const& [range, length_of] = Access::state(segments);
    if constexpr (is_device_range<Range>) {
      scan(Access::state(range), 0, range.max(), length_of);
    } else {
      IndexBox const box = box_of(range);
      scan(HostCount{box.size}, box.lower[0], box.size, length_of);
    }
  }

  int64_t most_items() const { return most_segments_ == 0 ? 0 : absurd_size; }
  int64_t most_rows() const { return most_segments_; }

  // Waits.
  std::string name(int64_t item) const {
    Temporary<Point<2>, Space> const found(exec_, own_label);
    for_each_index(exec_, own_label, 1, LocateItem{items, item, found.data()});
    return name_of(read(exec_, found.data(), Space{}));
  }

  Items items{};

 private:
  template <class Count>
  void scan(Count const& count, int64_t first, int64_t most, LengthOf const& length_of) {
    most_segments_ = most;
    workspace_ = {exec_, own_label, shape_words + min(most, absurd_size) + 1};
    auto* const shape = reinterpret_cast<SegmentShape*>(workspace_.data());
    int64_t* const offsets = workspace_.data() + shape_words;
    lookback_scan(exec_, own_label, SegmentExtent<Count>{count, most, shape, offsets},
                  RunningSums<int64_t, int64_t, SegmentLengths<LengthOf>>{
                      {length_of, first}, {offsets}, unknown_size});
    items = {shape, offsets, first};
  }

  Exec exec_;
  int64_t most_segments_ = 0;
  Temporary<int64_t*, Space> workspace_;  // the shape, then the offsets
};

}  // namespace Bellows::Impl

#endif
