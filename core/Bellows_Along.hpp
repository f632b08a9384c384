#ifndef BELLOWS_ALONG_HPP
#define BELLOWS_ALONG_HPP

#include <utility>

namespace Bellows {

/// What `along` returns. `Array` is a reference, unless that was given a temporary.
template <int K, class Array>
struct Along {
  Array array;
};

/// Says that an array's items differ in its index K, and not in its first.
template <int K, class Array>
Along<K, Array> along(Array&& array) {
  return {std::forward<Array>(array)};
}

}  // namespace Bellows

#endif
