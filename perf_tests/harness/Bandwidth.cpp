#include "Device.hpp"
#include "Harness.hpp"

#include <algorithm>

namespace Bench {
namespace {

struct alignas(16) Packet {
  std::uint64_t low, high;
};

View<Packet*> make_packets() {
  View<Packet*> packets("packets", scaled(26));  // 1 GiB
  Kokkos::parallel_for(
      "Bench::make_packets", Range(0, length(packets)), KOKKOS_LAMBDA(std::int64_t i) {
        packets(i) = {hash(2 * i), hash(2 * i + 1)};
      });
  return packets;
}

// Wide loads, several in flight, and hardly a store: the fastest way for a kernel to read.
Result read_packets() {
  constexpr int loads = 4;
  auto const packets = make_packets();
  std::int64_t const stride = length(packets) / loads;
  auto const is_rare = KOKKOS_LAMBDA(std::int64_t i) {
    std::uint64_t sum = 0;
    for (int k = 0; k < loads; ++k) {
      Packet const packet = packets(i + k * stride);
      sum += packet.low + packet.high;
    }
    return sum >> 52 == 0;
  };
  View<int> const found("found");
  Cost const cost = measure(
      [&] {
        Kokkos::parallel_for(
            "Bench::read", Range(0, stride), KOKKOS_LAMBDA(int i) {
              if (is_rare(i)) Kokkos::atomic_add(&found(), 1);
            });
      },
      [&] { Kokkos::deep_copy(found, 0); });
  check(read(found) == count_if(stride, is_rare), "the loop finds every rare sum");
  return {cost, length(packets), length(packets) * bytes_of<Packet>};
}

Result copy_packets() {
  auto const packets = make_packets();
  View<Packet*> const copy("copy", length(packets));
  Cost const cost = measure([&] { Kokkos::deep_copy(Exec(), copy, packets); });
  auto const arrived = KOKKOS_LAMBDA(std::int64_t i) { return copy(i).high == packets(i).high; };
  check(all_of(length(packets), arrived), "the copy equals its source");
  return {cost, length(packets), 2 * length(packets) * bytes_of<Packet>};
}

double rate(Result const& result) {
  return static_cast<double>(result.bytes) / result.cost.seconds;
}

Suite const bandwidth_suite([](Catalogue& all) {
  all.add("bandwidth/read/kokkos", read_packets);
  all.add("bandwidth/copy/kokkos", copy_packets);
});

}  // namespace

double memory_bandwidth() {
  static double const best = std::max(rate(read_packets()), rate(copy_packets()));
  return best;
}

}  // namespace Bench
