// Exact sums of floating-point values, as sums of integers.
//
// Every finite value is a whole multiple of the smallest one. So a sum is a long integer, as in
// Kulisch's accumulator. Its digits are summed apart, in any order, and the carries between them
// wait until the end. Only integers are used, so no compiler flag or backend changes the result.
#ifndef BELLOWS_IMPL_FIXED_POINT_HPP
#define BELLOWS_IMPL_FIXED_POINT_HPP

#include <impl/accumulator/Bellows_Partial.hpp>

#include <limits>

namespace Bellows::Impl {

template <class T>
class FixedPoint {
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  static constexpr int special_exponent = 2 * std::numeric_limits<T>::max_exponent - 1;

  // The narrowest with which a double lies in two digits.
  static constexpr int digit_bits = 52;
  static constexpr int64_t radix = int64_t{1} << digit_bits;
  static constexpr int digits = (special_exponent - 2) / digit_bits + 2;

  // After the digits come the counts of what is no such multiple. A NaN counts as both infinities.
  static constexpr int minus_zeros = digits;
  static constexpr int plus_infinities = digits + 1;
  static constexpr int minus_infinities = digits + 2;

 public:
  static constexpr int parts = digits + 3;

  // Calls add(part, term) for the two neighbouring parts that a value changes.
  template <class Add>
  KOKKOS_FORCEINLINE_FUNCTION static void split(T value, Add const& add) {
    Word<T> const magnitude = magnitude_bits(value);
    auto const bits = from_bytes<Word<T>>(value);
    int64_t const negative = bits != magnitude;
    auto const exponent = static_cast<uint32_t>(magnitude >> fraction_bits);
    uint32_t const position = exponent == 0 ? 0 : exponent - 1;  // of the value's last bit
    auto const size = static_cast<int64_t>(magnitude - (Word<T>{position} << fraction_bits));
    int64_t const multiple = (size ^ -negative) + negative;  // A CPU would mispredict a branch.
    uint32_t const shift = position % digit_bits;

    // The low term borrows from the high one, which makes it positive. The lowest digit in use thus
    // shows that values came, even if they cancel.
    auto part = static_cast<int>(position / digit_bits);
    int64_t low =
        static_cast<int64_t>(static_cast<uint64_t>(multiple) << shift & (radix - 1)) + radix;
    int64_t high = (multiple >> (digit_bits - shift)) - 1;
    if (exponent == special_exponent || bits == sign_bit<T>) {
      part = magnitude == 0 ? minus_zeros : plus_infinities;
      low = magnitude == 0 || negative == 0 || is_nan(value);
      high = magnitude != 0 && (negative != 0 || is_nan(value));
    }
    add(part, low);
    add(part + 1, high);
  }

  // The nearest T, ties to even, to the sum whose parts are the CarriedSums `sum_of(part)`.
  template <class SumOf>
  KOKKOS_FUNCTION static T round(SumOf const& sum_of) {
    auto const got = [&](int part) {
      auto const sum = sum_of(part);
      return sum.wrapped != 0 || sum.carries != 0;
    };
    if (got(plus_infinities) && got(minus_infinities)) return canonical_nan<T>();
    if (got(plus_infinities)) return with_sign(false, infinity_bits<T>);
    if (got(minus_infinities)) return with_sign(true, infinity_bits<T>);

    Digits number{};
    bool got_finite = false;
    for (int k = 0; k < digits; ++k) {
      auto const sum = sum_of(k);
      got_finite = got_finite || sum.wrapped != 0 || sum.carries != 0;
      number[k] += sum.wrapped & (radix - 1);
      number[k + 1] = (sum.wrapped >> digit_bits) + sum.carries * (1 << (64 - digit_bits));
    }
    if (!got_finite) return with_sign(got(minus_zeros), 0);
    bool const negative = carry(number) < 0;
    if (negative) {
      for (int k = 0; k < length; ++k) number[k] = -number[k];
      carry(number);
    }
    return with_sign(negative, nearest_bits(number));
  }

 private:
  // Two further digits take the carries of any number of values.
  static constexpr int length = digits + 2;
  using Digits = Kokkos::Array<int64_t, length>;

  KOKKOS_FUNCTION static T with_sign(bool negative, Word<T> magnitude) {
    return from_bytes<T>(negative ? magnitude | sign_bit<T> : magnitude);
  }

  // Brings each digit into [0, radix), and returns the carry from the last.
  KOKKOS_FUNCTION static int64_t carry(Digits& number) {
    int64_t carried = 0;
    for (int k = 0; k < length; ++k) {
      carried += number[k];
      number[k] = carried & (radix - 1);
      carried >>= digit_bits;
    }
    return carried;
  }

  // The bits of the T that is nearest to a number with such digits.
  KOKKOS_FUNCTION static Word<T> nearest_bits(Digits const& number) {
    int top = length - 1;
    while (top > 0 && number[top] == 0) --top;
    int const highest = top * digit_bits + highest_bit(static_cast<uint64_t>(number[top] | 1));
    auto const position = static_cast<int>(max(highest - fraction_bits, 0));

    int const digit = position / digit_bits;
    int const shift = position % digit_bits;
    int64_t multiple = number[digit] >> shift;
    if (digit < top) multiple |= number[top] << (digit_bits - shift);
    if (position > 0 && rounds_up(number, position - 1, multiple % 2 == 1)) ++multiple;
    // The leading bit, or a carry from rounding, raises the exponent.
    uint64_t const bits = (static_cast<uint64_t>(position) << fraction_bits) + multiple;
    return bits < infinity_bits<T> ? static_cast<Word<T>>(bits) : infinity_bits<T>;
  }

  // `half` is the position of the first bit that is cut off.
  KOKKOS_FUNCTION static bool rounds_up(Digits const& number, int half, bool is_odd) {
    int const digit = half / digit_bits;
    int64_t const bit = int64_t{1} << half % digit_bits;
    int64_t rest = number[digit] & (bit - 1);
    for (int k = 0; k < digit; ++k) rest |= number[k];
    return (number[digit] & bit) != 0 && (rest != 0 || is_odd);
  }
};

}  // namespace Bellows::Impl

#endif
