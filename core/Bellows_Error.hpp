#ifndef BELLOWS_ERROR_HPP
#define BELLOWS_ERROR_HPP

#include <impl/backend/Bellows_Backend.hpp>

#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>

namespace Bellows {

/// What Bellows throws. The message names the label, what was asked and what was available.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace Impl {

template <class... Parts>
[[noreturn]] void fail(std::string const& label, Parts const&... parts) {
  std::ostringstream message;
  message << "Bellows: \"" << label << "\": ";
  (message << ... << parts);
  throw Error(message.str());
}

[[noreturn]] inline void fail_empty(char const* handle) {
  fail(handle, "is default-constructed or moved from; assign it first");
}

inline int64_t checked_size(std::string const& label, char const* what, int64_t size) {
  if (size < 0) fail(label, what, " must not be negative, but is ", size);
  return size;
}

template <class Narrow>
void check_fits(std::string const& label, char const* what, int64_t size) {
  static_assert(std::is_integral_v<Narrow>, "Bellows: indices and offsets need an integer type");
  if (size > largest_size<Narrow>) {
    fail(label, what, " is ", size, ", but the chosen type holds at most ", largest_size<Narrow>,
         "; use a wider one");
  }
}

// Throws unless an Index holds each of the `n` indices from `first` on.
template <class Index>
void check_indices(std::string const& label, int64_t first, int64_t n) {
  if (n == 0) return;
  check_fits<Index>(label, "the last index", first + n - 1);
  int64_t const least = std::is_signed_v<Index> ? -1 - largest_size<Index> : 0;
  if (first < least) {
    fail(label, "the first index is ", first, ", but the chosen type starts at ", least);
  }
}

// Ends the program from a kernel that no wait follows, in release builds too.
KOKKOS_INLINE_FUNCTION void abort_with(char const* message, long long asked, long long available) {
  BELLOWS_IMPL_ON_HOST(
      (std::fprintf(stderr, "%s (asked %lld, available %lld)\n", message, asked, available);))
  BELLOWS_IMPL_ON_DEVICE(
      (Kokkos::printf("%s (asked %lld, available %lld)\n", message, asked, available);))
  abort_kernel(message);
}

// The same for a fault of the container with this label.
KOKKOS_INLINE_FUNCTION void abort_naming(char const* label, char const* message, long long size) {
  BELLOWS_IMPL_ON_HOST((std::fprintf(stderr, "Bellows: \"%s\": %s %lld\n", label, message, size);))
  BELLOWS_IMPL_ON_DEVICE((Kokkos::printf("Bellows: \"%s\": %s %lld\n", label, message, size);))
  abort_kernel("Bellows: see the message above");
}

// Aborts unless 0 <= index < size.
KOKKOS_INLINE_FUNCTION void check_index(char const* message, int64_t index, int64_t size) {
  if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(size)) abort_with(message, index, size);
}

}  // namespace Impl
}  // namespace Bellows

#endif
