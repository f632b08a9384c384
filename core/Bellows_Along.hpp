#ifndef BELLOWS_ALONG_HPP
#define BELLOWS_ALONG_HPP

#include <utility>

namespace Bellows {

/// What `along` returns. `Array` is a reference, unless `along` was given a temporary.
template <int K, class Array>
struct Along {
  Array array;
};

/// Names index K of an array, in place of its first, as the one that numbers the items or grows.
template <int K, class Array>
Along<K, Array> along(Array&& array) {
  return {std::forward<Array>(array)};
}

}  // namespace Bellows

#endif
