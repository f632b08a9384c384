// The overflow of a GrowingExtent, and all that the extent launches on its instance.
#ifndef BELLOWS_IMPL_EXTENT_OVERFLOW_HPP
#define BELLOWS_IMPL_EXTENT_OVERFLOW_HPP

#include <Bellows_Temporary.hpp>
#include <impl/extent/Bellows_ControlLoan.hpp>
#include <impl/extent/Bellows_Transfer.hpp>
#include <impl/overflow/Bellows_Overflow.hpp>

namespace Bellows::Impl {

struct ExtentLayout {
  int64_t size;
  int64_t room;
  int64_t record_bytes;
  int64_t piece_bytes;
  int64_t reserved;  // records
};

struct ExtentReport {
  int64_t size;
  int64_t reached;
  int64_t shortage;
};

struct CloseExtent {
  ExtentControl* control;
  ExtentReport* report;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    *report = {control->size, control->reached, control->counters.shortage};
    control->serial = control->origin = 0;
    control->record_bytes = 0;
  }
};

// The handle names only a memory space, so this hides the type of the instance.
template <class Space>
class ExtentOverflow {
 public:
  ExtentOverflow() = default;
  ExtentOverflow(ExtentOverflow const&) = delete;
  ExtentOverflow& operator=(ExtentOverflow const&) = delete;
  virtual ~ExtentOverflow() = default;

  virtual ExtentLink link() const = 0;
  virtual uint32_t instance_id() const = 0;
  // The extent's instance, or a default one if its type is not the memory space's execution space.
  virtual typename Space::execution_space for_allocations() const = 0;
  virtual void wait() const = 0;

  virtual void open(ExtentLayout const& layout) = 0;
  // The first call launches the kernel that reports.
  virtual void close() = 0;
  // Closes, and waits.
  virtual ExtentReport report() = 0;
  // See `transfer`. Call this for every array that is too short, or else call `discard`.
  virtual void move_out(ArrayShape const& to, ArrayShape const& from, int64_t field, int64_t begin,
                        int64_t end) const = 0;
  virtual void discard() = 0;
};

template <class Exec, class Space>
class ExtentOverflowOn final : public ExtentOverflow<Space> {
  static_assert(check_access<Exec, Space>());

 public:
  ExtentOverflowOn(Exec const& exec, std::string const& label)
      : exec_(exec), label_(label), control_(exec), report_(exec, label + "::report") {}

  ExtentLink link() const override { return {control_.get(), serial_}; }
  uint32_t instance_id() const override { return Kokkos::Tools::Experimental::device_id(exec_); }

  typename Space::execution_space for_allocations() const override {
    if constexpr (std::is_same_v<Exec, typename Space::execution_space>) {
      return exec_;
    } else {
      return {};
    }
  }

  void wait() const override { wait_for_result(exec_); }

  void open(ExtentLayout const& layout) override {
    // The first attempt may be the one that finds that no overflow can grow.
    for (bool fixed = overflows_are_fixed<Exec>();; fixed = true) {
      int64_t const bytes =
          max(saturating_product(max(layout.reserved, standing_records), layout.record_bytes),
              first_overflow_bytes<Exec>(fixed));
      int64_t const margin = round_up(layout.piece_bytes, cleared_page);
      overflow_.open({max(round_up(bytes, cleared_page) - margin, 0), margin, layout.piece_bytes},
                     fixed);
      if (fixed || !overflows_are_fixed<Exec>()) break;
    }
    ExtentControl control{};
    control.serial = serial_;
    control.room = layout.room;
    control.record_bytes = layout.record_bytes;
    control.most_records = absurd_size / max(layout.record_bytes, 1);
    control.overflow = overflow_.template for_kernel<char>(control_.get()->counters);
    control.origin =
        reinterpret_cast<uintptr_t>(control.overflow.data) -
        static_cast<uint64_t>(layout.room) * static_cast<uint64_t>(layout.record_bytes);
    label_.copy(control.label, sizeof(control.label) - 1);
    control.size = control.reached = layout.size;
    control.zeroed.ready = control.zeroed.target = control.overflow.standing;
    fill(exec_, label_ + "::open", control_.get(), 1, control);
    records_ = {control.overflow, layout.room, layout.size, layout.record_bytes};
  }

  void close() override {
    if (std::exchange(is_closed_, true)) return;
    for_each_index(exec_, label_ + "::close", 1, CloseExtent{control_.get(), report_.data()});
  }

  ExtentReport report() override {
    close();
    wait();
    ExtentReport const report = *report_.data();
    if (static_cast<Shortage>(report.shortage) == Shortage::no_answer) mapping_has_failed = true;
    records_.end = report.size;
    OverflowCounters used{};  // A shortage loses nothing: the kernel aborted or was refused.
    used.taken = max(records_.end - records_.first, 0) * records_.bytes;
    overflow_.collect(used, false);
    if (static_cast<Shortage>(report.shortage) == Shortage::no_memory) overflow_.trim();
    return report;
  }

  void move_out(ArrayShape const& to, ArrayShape const& from, int64_t field, int64_t begin,
                int64_t end) const override {
    transfer<Space>(exec_, label_ + "::move", to, from, records_, field, begin, end);
  }

  void discard() override { overflow_.discard(); }

 private:
  Exec exec_;
  std::string const& label_;
  ControlLoan<Space> control_;
  uint64_t serial_ = new_seed();  // well mixed, so that uninitialised memory does not match it
  Temporary<ExtentReport, PinnedSpace<Exec>> report_;
  Overflow<Exec, true> overflow_{exec_, label_, 1};
  Records records_{};
  bool is_closed_ = false;
};

}  // namespace Bellows::Impl

#endif
