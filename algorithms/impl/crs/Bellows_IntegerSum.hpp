// The exact value of an entry of a matrix of integers, before it is known to fit the matrix.
#ifndef BELLOWS_IMPL_INTEGER_SUM_HPP
#define BELLOWS_IMPL_INTEGER_SUM_HPP

#include <Bellows_Op.hpp>

#include <limits>
#include <type_traits>

namespace Bellows::Impl {

template <class T>
inline constexpr bool is_plain_integer = std::is_integral_v<T> && sizeof(T) <= 8;

// A conversion to bool does not wrap.
template <class Scalar>
inline constexpr bool can_wrap = is_plain_integer<Scalar> && !std::is_same_v<Scalar, bool>;

// An integer of 128 bits in two's complement, which no array of 64-bit terms overflows.
class IntegerSum {
 public:
  template <class T>
  static constexpr bool takes = is_plain_integer<T> || has_nan<T>;

  IntegerSum() = default;

  // A fraction is cut off, as by a cast.
  template <class T, std::enable_if_t<takes<T>, int> = 0>
  KOKKOS_FUNCTION explicit IntegerSum(T const& value) {
    if constexpr (is_half<T>) {
      *this = IntegerSum(static_cast<float>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      valid_ = !is_nan(value) && value >= T{-0x1p63} && value < T{0x1p64};
      if (!valid_) return;
      *this = value < 0 ? IntegerSum(static_cast<int64_t>(value))
                        : IntegerSum(static_cast<uint64_t>(value));
    } else if constexpr (std::is_signed_v<T>) {
      low_ = static_cast<uint64_t>(int64_t{value});
      high_ = value < 0 ? -1 : 0;
    } else {
      low_ = value;
    }
  }

  KOKKOS_FUNCTION IntegerSum& operator+=(IntegerSum other) {
    low_ += other.low_;
    high_ += other.high_ + (low_ < other.low_ ? 1 : 0);
    valid_ = valid_ && other.valid_;
    return *this;
  }

  template <class Scalar, std::enable_if_t<can_wrap<Scalar>, int> = 0>
  KOKKOS_FUNCTION explicit operator Scalar() const {
    return static_cast<Scalar>(low_);
  }

  template <class Scalar>
  KOKKOS_FUNCTION bool fits() const {
    IntegerSum const kept(static_cast<Scalar>(low_));
    return valid_ && kept.low_ == low_ && kept.high_ == high_;
  }

 private:
  uint64_t low_ = 0;
  int64_t high_ = 0;
  bool valid_ = true;  // unless a term was a NaN, or beyond every integer type
};

// Whether a cast of some Value to Scalar would wrap, or be undefined.
template <class Value, class Scalar>
constexpr bool may_not_fit() {
  if constexpr (can_wrap<Scalar> && is_plain_integer<Value>) {
    return std::numeric_limits<Value>::digits > std::numeric_limits<Scalar>::digits ||
           (std::is_signed_v<Value> && !std::is_signed_v<Scalar>);
  } else {
    return can_wrap<Scalar> && (has_nan<Value> || std::is_same_v<Value, IntegerSum>);
  }
}

}  // namespace Bellows::Impl

#endif
