// Which rows an Exchange sends to each rank, and how many come back.
#ifndef BELLOWS_IMPL_MPI_PLAN_HPP
#define BELLOWS_IMPL_MPI_PLAN_HPP

#include <Bellows_Temporary.hpp>
#include <impl/Bellows_MPICommunicator.hpp>
#include <impl/Bellows_MPIDevice.hpp>

#include <numeric>
#include <string>
#include <vector>

namespace Bellows::Impl {

inline int64_t sum_of_first(std::vector<int64_t> const& counts, int n) {
  return std::accumulate(counts.begin(), counts.begin() + n, int64_t{0});
}

template <class Space>
struct ExchangePlan {
  std::string label;
  Temporary<int64_t*, Space> indices;  // a copy, so that the caller may refill the lists
  int64_t last_index = -1;
  std::vector<int64_t> sent;      // rows, by rank
  std::vector<int64_t> received;  // rows, by rank
  int64_t num_received = 0;
};

// The length of each list, in host memory once the work on `exec` is done.
template <class Exec, class RowMap>
Temporary<int64_t*, StagingSpace<Exec>> stage_lengths(Exec const& exec, RowMap const& row_map) {
  int64_t const rows = length_of(row_map) - 1;
  Temporary<int64_t*, StagingSpace<Exec>> staged(exec, "Bellows::Exchange::counts", rows);
  int64_t* const lengths = staged.data();
  for_each_index(
      exec, "Bellows::Exchange::count", rows,
      KOKKOS_LAMBDA(int64_t r) { lengths[r] = static_cast<int64_t>(row_map(r + 1) - row_map(r)); });
  return staged;
}

// Copies the indices, and returns a negative one if there is any, or else the largest. Waits.
template <class Exec, class Indices>
int64_t copy_indices(Exec const& exec, Indices const& from, int64_t* to) {
  using Space = typename Indices::memory_space;
  Temporary<uint64_t, Space> const result(exec, "Bellows::Exchange::last_index");
  Kokkos::parallel_reduce(
      "Bellows::Exchange::copy_indices", Range<Exec>(exec, 0, length_of(from)),
      KOKKOS_LAMBDA(int64_t k, uint64_t & most) {
        to[k] = static_cast<int64_t>(from(k));
        if (static_cast<uint64_t>(to[k]) > most) most = static_cast<uint64_t>(to[k]);
      },
      Kokkos::Max<uint64_t, Space>(result.view()));
  return static_cast<int64_t>(read(exec, result.data(), Space{}));
}

// The half of a plan that needs no other rank.
template <class Space, class Exec, class Lists>
ExchangePlan<Space> plan_sends(Exec const& exec, Lists const& lists, int ranks) {
  ExchangePlan<Space> plan;
  plan.label = lists.label();
  if (lists.num_rows() != ranks) {
    fail(plan.label, "Exchange needs one row for each of the ", ranks, " ranks, but there are ",
         lists.num_rows(), " rows");
  }
  plan.indices = {exec, "Bellows::Exchange::indices", lists.num_entries()};
  plan.sent.resize(ranks);
  if (lists.num_entries() > 0) {
    auto const lengths = stage_lengths(exec, lists.row_map());
    plan.last_index = checked_size(plan.label, "an index to send",
                                   copy_indices(exec, lists.entries(), plan.indices.data()));
    plan.sent.assign(lengths.data(), lengths.data() + ranks);
  }
  return plan;
}

// Collective. Waits.
template <class Space, class Exec, class Lists>
ExchangePlan<Space> plan_exchange(Exec const& exec, Communicator const& comm, Lists const& lists) {
  static_assert(check_access<Exec, Space>());
  ExchangePlan<Space> plan;
  comm.all_or_none([&] {
    plan = plan_sends<Space>(exec, lists, comm.size());
    plan.received = plan.sent;
  });
  comm.transpose(plan.received);
  plan.num_received = sum_of_first(plan.received, comm.size());
  return plan;
}

}  // namespace Bellows::Impl

#endif
