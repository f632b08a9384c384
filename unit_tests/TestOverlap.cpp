#include <impl/base/Bellows_Overlap.hpp>

#include <set>

#include "Support.hpp"

namespace BellowsTest {
namespace {

using Bellows::Impl::footprint;
using Bellows::Impl::overlap;

template <class T>
using HostMatrix = Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::HostSpace>;

// A matrix with any strides, somewhere in the first 1,000 elements of `memory`.
template <class T>
HostMatrix<T> random_matrix(void* memory, std::mt19937& random) {
  Kokkos::LayoutStride layout;
  for (int r = 0; r < 2; ++r) {
    layout.dimension[r] = random() % 7;
    layout.stride[r] = 1 + random() % (random() % 2 == 0 ? 6 : 40);
  }
  return HostMatrix<T>(static_cast<T*>(memory) + random() % 30, layout);
}

template <class T>
std::set<char const*> bytes_in(HostMatrix<T> const& matrix, int first, int rows) {
  std::set<char const*> bytes;
  for (int i = first; i < std::min(first + rows, matrix.extent_int(0)); ++i) {
    for (int j = 0; j < matrix.extent_int(1); ++j) {
      for (std::size_t b = 0; b < sizeof(T); ++b) {
        bytes.insert(reinterpret_cast<char const*>(&matrix(i, j)) + b);
      }
    }
  }
  return bytes;
}

TEST(Overlap, IsFoundExactlyWhenAByteIsShared) {
  std::vector<TwelveBytes> memory(1000);
  std::mt19937 random(1);
  int shared = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    auto const a = random_matrix<TwelveBytes>(memory.data(), random);
    auto const b = random_matrix<int64_t>(memory.data(), random);
    int const first = static_cast<int>(random() % 3);
    auto const in_a = bytes_in(a, first, 4);
    auto const in_b = bytes_in(b, 0, 7);
    bool const expected = std::any_of(in_a.begin(), in_a.end(),
                                      [&](char const* byte) { return in_b.count(byte) > 0; });
    ASSERT_EQ(overlap(footprint(a, first, 4), footprint(b)), expected) << "trial " << trial;
    ASSERT_EQ(overlap(footprint(b), footprint(a, first, 4)), expected) << "trial " << trial;
    shared += expected ? 1 : 0;
  }
  EXPECT_GT(shared, 300);
  EXPECT_LT(shared, 2700);
}

}  // namespace
}  // namespace BellowsTest
