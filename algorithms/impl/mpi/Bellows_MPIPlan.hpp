// Which rows an Exchange sends to each rank, and how many come back.
#ifndef BELLOWS_IMPL_MPI_PLAN_HPP
#define BELLOWS_IMPL_MPI_PLAN_HPP

#include <Bellows_Temporary.hpp>
#include <impl/mpi/Bellows_MPICommunicator.hpp>
#include <impl/mpi/Bellows_MPIDevice.hpp>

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

template <class Offset>
struct ListLengths {
  Offset const* row_map;
  int64_t* lengths;

  KOKKOS_FUNCTION void operator()(int64_t r) const {
    lengths[r] = static_cast<int64_t>(row_map[r + 1] - row_map[r]);
  }
};

// Its maximum is unsigned, so that a negative index wins.
template <class Index>
struct CopyIndices {
  Index const* from;
  int64_t* to;

  KOKKOS_FUNCTION void operator()(int64_t k, uint64_t& most) const {
    to[k] = static_cast<int64_t>(from[k]);
    if (static_cast<uint64_t>(to[k]) > most) most = static_cast<uint64_t>(to[k]);
  }
};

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
    Temporary<int64_t*, PinnedSpace<Exec>> const lengths(exec, "Bellows::Exchange::counts", ranks);
    Temporary<uint64_t, Space> const last(exec, "Bellows::Exchange::last_index");
    for_each_index(
        exec, "Bellows::Exchange::count", ranks,
        ListLengths<typename Lists::offset_type>{lists.row_map().data(), lengths.data()});
    Kokkos::parallel_reduce(
        "Bellows::Exchange::copy_indices", Range<Exec>(exec, 0, lists.num_entries()),
        CopyIndices<typename Lists::value_type>{lists.entries().data(), plan.indices.data()},
        Kokkos::Max<uint64_t, Space>(last.view()));
    plan.last_index = checked_size(plan.label, "an index to send",
                                   static_cast<int64_t>(read(exec, last.data(), Space{})));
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
    plan.received.resize(plan.sent.size());
  });
  comm.transpose(plan.sent, plan.received);
  plan.num_received = sum_of_first(plan.received, comm.size());
  return plan;
}

}  // namespace Bellows::Impl

#endif
