// The input of a look-back scan whose output may be in the same memory.
#ifndef BELLOWS_IMPL_SCAN_INPUT_HPP
#define BELLOWS_IMPL_SCAN_INPUT_HPP

#include <Bellows_Temporary.hpp>
#include <impl/base/Bellows_Overlap.hpp>
#include <impl/base/Bellows_Strided.hpp>

#include <optional>
#include <string>

namespace Bellows::Impl {

// A scan has read items 0 to j when it writes output j. If an output lies on a later item, the scan
// reads a copy, which lasts as long as this does.
template <class In>
class ScanInput {
  using T = typename In::non_const_value_type;

 public:
  // The scan writes to the first `outputs` elements of `out` at most.
  template <class Exec, class Out>
  ScanInput(Exec const& exec, char const* label, In const& in, Out const& out, int64_t outputs)
      : elements_(strided<T const>(in)) {
    if (lie_apart(in, out)) return;
    Footprint const from = footprint(in);
    Footprint const to = footprint(out, 0, outputs);
    bool const stays_behind = sizeof(T) == sizeof(typename Out::value_type) &&
                              to.begin <= from.begin && to.axes[0].stride <= from.axes[0].stride &&
                              elements_.stride > 0;
    if (!overlap(from, to)) return;
    in_place_ = stays_behind;
    if (in_place_) return;
    std::string const name = std::string(label) + "::input";
    copy_.emplace(exec, name, length_of(in), sizeof(T));
    T* const copied = reinterpret_cast<T*>(copy_->data());
    for_each_index(exec, name, length_of(in), Pack{copied, elements_});
    elements_ = {copied};
  }

  Strided<T const> elements() const { return elements_; }
  bool in_place() const { return in_place_; }

  struct Pack {
    T* to;
    Strided<T const> from;

    KOKKOS_FUNCTION void operator()(int64_t i) const { assign(to[i], from(i)); }
  };

 private:
  Strided<T const> elements_;
  bool in_place_ = false;
  std::optional<Temporary<char**, typename In::memory_space>> copy_;
};

}  // namespace Bellows::Impl

#endif
