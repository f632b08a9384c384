// A GrowingExtent on the host, from its first array to its `finish`.
#ifndef BELLOWS_IMPL_EXTENT_STATE_HPP
#define BELLOWS_IMPL_EXTENT_STATE_HPP

#include <impl/extent/Bellows_Attachment.hpp>
#include <impl/extent/Bellows_ExtentOverflow.hpp>

#include <exception>
#include <vector>

namespace Bellows::Impl {

template <class Space>
class ExtentState {
 public:
  static constexpr char const* kind = "GrowingExtent";
  using Grow = std::function<void(int64_t)>;

  template <class Exec>
  ExtentState(Exec const& exec, std::string const& label, int64_t size)
      : label_(label),
        first_size_(checked_size(label, "the size", size)),
        size_(size),
        overflow_(std::make_unique<ExtentOverflowOn<Exec, Space>>(exec, label_)) {}
  ExtentState(ExtentState const&) = delete;
  ExtentState& operator=(ExtentState const&) = delete;

  ~ExtentState() {
    if (stage_ == Stage::attaching || stage_ == Stage::finished) return;
    bool const is_excused = std::uncaught_exceptions() > 0 || stage_ != Stage::open;
    if (stage_ == Stage::open) size_ = overflow_->report().size;
    if (size_ > room_) overflow_->discard();
    if (size_ > first_size_ && !is_excused) {
      abort_naming(label_.c_str(), "is destroyed without finish, which loses this many indices:",
                   size_ - first_size_);
    }
  }

  std::string const& label() const { return label_; }
  bool is_finished() const { return stage_ == Stage::finished; }

  template <int K, class Array>
  auto attach(Array& array) {
    using Attached = AttachmentOf<Space, Array, K>;
    auto const is_it = [&](auto const& one) { return one->variable == &array; };
    auto const known = std::find_if(arrays_.begin(), arrays_.end(), is_it);
    auto const* found = known == arrays_.end() ? nullptr : dynamic_cast<Attached*>(known->get());
    using Result = GrowingView<typename Attached::View, K>;
    if (stage_ == Stage::finished) {
      fail(label_, "is finished; attach the array to a new GrowingExtent, or use it as it is");
    }
    if (found == nullptr) {
      check_is_attaching("attach a further array");
      auto added = std::make_unique<Attached>(label_, array);
      found = added.get();
      admit(std::move(added));
    }
    return Result(found->view, overflow_->link(), found->field);
  }

  void reserve(int64_t indices) {
    check_is_attaching("reserve");
    reserved_ = max(reserved_, checked_size(label_, "the number of indices", indices));
  }

  // The first call sets the control block up.
  ExtentLink for_ref() {
    if (stage_ == Stage::attaching) {
      record_bytes_ = round_up(record_bytes_, alignment_);
      overflow_->open({size_, room_, record_bytes_, piece_bytes_, reserved_});
      stage_ = Stage::open;
    }
    if (stage_ != Stage::open) fail(label_, "is finished; open a new GrowingExtent");
    return overflow_->link();
  }

  int64_t first_size() const { return first_size_; }
  int64_t room() const { return room_; }

  void close() {
    if (stage_ == Stage::open) overflow_->close();
  }

  // Each step is taken once, so that a call after an exception goes on where the failed call ended.
  template <class Exec>
  int64_t finish(Exec const& exec, Grow const& grow) {
    if (stage_ == Stage::finished) return size_;
    bool const is_foreign =
        Kokkos::Tools::Experimental::device_id(exec) != overflow_->instance_id();
    if (is_foreign) wait_for_result(exec);
    if (stage_ == Stage::open) {
      ExtentReport const report = overflow_->report();
      size_ = report.size;
      is_width_ = report.reached == report.size;
    }
    if (stage_ != Stage::growing) {
      stage_ = Stage::closed;
      for (auto const& array : arrays_) check_variable(*array);
    }
    for (auto const& array : arrays_) {
      if (!array->device_is_outdated()) array->mark_device();
    }
    if (size_ > room_) {
      grow ? grow_by(grow) : replace_short_arrays();
      if (is_foreign) overflow_->wait();
    }
    stage_ = Stage::finished;
    arrays_.clear();
    overflow_.reset();
    return size_;
  }

 private:
  // While it is `growing`, the variables may hold other arrays than the kernels had.
  enum class Stage { attaching, open, closed, growing, finished };

  void check_is_attaching(char const* action) const {
    if (stage_ != Stage::attaching) fail(label_, "cannot ", action, " after ref() or finish");
  }

  void check_device_side(Attachment<Space> const& array) const {
    if (!array.device_is_outdated()) return;
    fail(label_, "the DualView \"", array.label,
         "\" is modified on the host; sync it to the device before it is attached");
  }

  void admit(std::unique_ptr<Attachment<Space>> array) {
    ArrayShape const& shape = array->attached;
    check_device_side(*array);
    if (shape.capacity() < size_) {
      fail(label_, "has ", size_, " indices in use, but \"", array->label, "\" has only ",
           shape.capacity(), "; if another of its indices grows, attach along<K>(array)");
    }
    array->field = round_up(record_bytes_, shape.alignment);
    record_bytes_ = array->field + shape.field_bytes();
    alignment_ = max(alignment_, shape.alignment);
    piece_bytes_ =
        max(piece_bytes_, shape.has_whole_rows ? shape.field_bytes() : shape.element_bytes);
    room_ = min(room_, shape.capacity());
    arrays_.push_back(std::move(array));
  }

  void check_variable(Attachment<Space> const& array) const {
    ArrayShape const now = array.shape();
    ArrayShape const& before = array.attached;
    if (now.data != before.data || now.capacity() != before.capacity() ||
        !now.has_same_fields(before)) {
      fail(label_, "the variable of \"", array.label, "\" was reassigned ",
           stage_ == Stage::growing ? "by grow; pass finish that function again" : "before finish");
    }
    check_device_side(array);
  }

  bool lacks_rows(Attachment<Space> const& array) const {
    return !array.is_whole && array.attached.capacity() < size_;
  }

  void replace_short_arrays() {
    for (auto const& array : arrays_) {
      if (!lacks_rows(*array)) continue;
      check_variable(*array);
      if (array->may_be_replaced()) continue;
      fail(label_, "\"", array->label, "\" needs ", size_, " indices and has ",
           array->attached.capacity(),
           ", but is unmanaged, padded or a part of an allocation; pass finish a function that "
           "enlarges it");
    }
    stage_ = Stage::growing;
    for (auto const& array : arrays_) {
      if (!lacks_rows(*array)) continue;
      auto const fill = [&](ArrayShape const& to) { move_in(*array, to, 0, to.capacity()); };
      Demand demand = roomy_demand(array->attached.capacity(), size_);
      if (is_width_) demand.factor = scarce_growth;
      grow_to_meet(demand,
                   [&](int64_t room) { array->replace(overflow_->for_allocations(), room, fill); });
      array->mark_device();
    }
  }

  void grow_by(Grow const& grow) {
    stage_ = Stage::growing;
    grow(size_);
    for (auto const& array : arrays_) {
      ArrayShape const now = array->shape();
      if (now.capacity() < size_) {
        fail(label_, "needs ", size_, " indices, but grow has left \"", array->label, "\" with ",
             now.capacity());
      }
      if (lacks_rows(*array) && !now.has_same_fields(array->attached)) {
        fail(label_, "grow has changed another extent of \"", array->label, "\" too");
      }
    }
    for (auto const& array : arrays_) {
      array->sync_device(overflow_->for_allocations());
      if (lacks_rows(*array)) move_in(*array, array->shape(), array->attached.capacity(), size_);
      array->mark_device();
    }
  }

  void move_in(Attachment<Space>& array, ArrayShape const& to, int64_t begin, int64_t end) {
    overflow_->move_out(to, array.attached, array.field, begin, end);
    array.is_whole = true;
  }

  std::string label_;
  int64_t first_size_;
  int64_t size_;
  Stage stage_ = Stage::attaching;
  std::unique_ptr<ExtentOverflow<Space>> overflow_;
  std::vector<std::unique_ptr<Attachment<Space>>> arrays_;
  int64_t room_ = absurd_size;  // the least capacity
  int64_t record_bytes_ = 0;
  int64_t alignment_ = 1;
  int64_t piece_bytes_ = 1;  // the most bytes that have to be adjacent in the overflow
  int64_t reserved_ = 0;
  // The size came from `reach`, and so is likely the width of a table, which grows only slowly.
  bool is_width_ = false;
};

}  // namespace Bellows::Impl

#endif
