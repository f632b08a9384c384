// Fills an enlarged array from its earlier storage and from the overflow.
#ifndef BELLOWS_IMPL_TRANSFER_HPP
#define BELLOWS_IMPL_TRANSFER_HPP

#include <impl/base/Bellows_IndexBox.hpp>
#include <impl/memory/Bellows_Memory.hpp>
#include <impl/overflow/Bellows_OverflowRef.hpp>

namespace Bellows::Impl {

// An attached array without its type, since `finish` knows only that of the execution space. The
// axes are in the order of the memory, with the slowest first.
struct ArrayShape {
  char* data;
  int64_t element_bytes;
  int64_t alignment;
  bool has_whole_rows;  // Its elements of one index are adjacent in the overflow.
  int rank;
  int axis;  // that grows
  int64_t extents[max_rank];
  int64_t strides[max_rank];  // in bytes

  KOKKOS_FUNCTION int64_t capacity() const { return extents[axis]; }

  // Of the elements that share an index of the growing axis.
  int64_t field_bytes() const {
    int64_t bytes = element_bytes;
    for (int r = 0; r < rank; ++r) bytes = saturating_product(bytes, r == axis ? 1 : extents[r]);
    return bytes;
  }

  // Whether the elements of each index are contiguous, and those of the next index follow them.
  bool is_one_run() const { return axis == 0 && strides[0] == field_bytes(); }

  bool has_same_fields(ArrayShape const& other) const {
    for (int r = 0; r < rank; ++r) {
      if (r != axis && extents[r] != other.extents[r]) return false;
    }
    return true;
  }
};

// The records of an extent that has been closed.
struct Records {
  OverflowRef<char> overflow;
  int64_t first;  // index
  int64_t end;
  int64_t bytes;  // of each
};

// Each item sets one word of `to`: from the earlier storage, or else from the overflow, where it
// leaves a zero. The words of spare indices become zero.
template <class Unit>
struct TransferWords {
  IndexBox box;
  Extent words;  // of an element
  ArrayShape to;
  ArrayShape from;
  int64_t from_capacity;
  Records records;
  int64_t field;  // the array's offset in a record

  KOKKOS_FUNCTION void operator()(int64_t item) const {
    int64_t const word = words.divide(item) * bytes_of<Unit>;
    int64_t index = 0;
    int64_t in_to = word;
    int64_t in_from = word;
    int64_t in_field = 0;
    int64_t field_stride = to.element_bytes;
    box.for_each_axis(item, [&](int r, int64_t k) {
      in_to += k * to.strides[r];
      in_from += k * from.strides[r];
      if (r == to.axis) {
        index = k;
      } else {
        in_field += k * field_stride;
        field_stride *= to.extents[r];
      }
    });
    Unit& target = *reinterpret_cast<Unit*>(to.data + in_to);
    if (index < from_capacity) {
      target = *reinterpret_cast<Unit const*>(from.data + in_from);
    } else if (index < records.end) {
      int64_t const start = (index - records.first) * records.bytes + field;
      char* const element = to.has_whole_rows ? records.overflow.at(start) + in_field
                                              : records.overflow.at(start + in_field);
      auto* const waiting = reinterpret_cast<Unit*>(element + word);
      target = *waiting;
      *waiting = 0;  // On a GPU it is slow to store to a word whose load is under way.
    } else {
      target = 0;
    }
  }
};

// Fills the indices [begin, end) of `to`. The array was `from` while the kernels ran.
template <class Space, class Exec>
void transfer(Exec const& exec, std::string const& label, ArrayShape to, ArrayShape const& from,
              Records const& records, int64_t field, int64_t begin, int64_t end) {
  // In the usual layouts, only the overflow's part has to go word by word.
  if (begin == 0 && to.is_one_run() && from.is_one_run()) {
    int64_t const run = to.strides[0];
    int64_t const spare = (end - records.end) * run;
    begin = from.capacity();
    end = records.end;
    copy(exec, label, to.data, from.data, begin * run);
    clear_words<Space>(exec, label, to.data + end * run, spare);
    // In a contiguous overflow, the elements of one index are moved as one.
    if (records.overflow.data != nullptr) {
      to.rank = 1;
      to.element_bytes = run;
      if ((run | records.bytes | field) % 8 == 0) to.alignment = 8;
    }
  }
  IndexBox box;
  for (int r = 0; r < to.rank; ++r) {
    box.add_axis(r == to.axis ? begin : 0, r == to.axis ? end : to.extents[r]);
  }
  auto const in_units_of = [&](auto unit) {
    int64_t const words = to.element_bytes / bytes_of<decltype(unit)>;
    for_each_index(exec, label, box.size * words,
                   TransferWords<decltype(unit)>{box, Extent::of(words), to, from, from.capacity(),
                                                 records, field});
  };
  if (to.alignment >= 8) return in_units_of(uint64_t{});
  if (to.alignment >= 4) return in_units_of(uint32_t{});
  in_units_of(std::uint8_t{});
}

}  // namespace Bellows::Impl

#endif
