#ifndef BELLOWS_MPI_HPP
#define BELLOWS_MPI_HPP

#include <Bellows_RaggedArray.hpp>
#include <impl/base/Bellows_Shared.hpp>
#include <impl/mpi/Bellows_MPIRows.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {

/// Which memory a rank hands to MPI. Ranks need not choose alike.
enum class Transport {
  automatic,     ///< direct for host memory, or if MPI is sure to take the GPU's; else through_host
  direct,        ///< the Exchange's memory space; on a GPU, MPI has to be GPU-aware
  through_host,  ///< host memory
};

/// Sends rows of Views to other ranks: planned once, and applied to any number of Views.
///
/// The constructor, `rebuild` and `apply` are collective, and a fault on one rank throws on all.
/// Messages go over a duplicate of the communicator, which the last copy of the Exchange frees
/// unless MPI has been finalized. One thread at a time may use an Exchange and its copies.
template <class Space = Impl::DefaultSpace>
class Exchange {
 public:
  using memory_space = Space;

  Exchange() = default;

  /// Row r of `indices_by_rank` lists the rows to send to rank r, repeats allowed. Waits.
  template <class Exec, class Index, class Offset>
  Exchange(Exec const& exec, MPI_Comm comm,
           RaggedArray<Index, Space, Offset> const& indices_by_rank,
           Transport transport = Transport::automatic)
      : state_(Impl::share<State>(comm, transport)) {
    rebuild(exec, indices_by_rank);
  }

  /// Plans anew on the same communicator. Changes nothing if it throws. Waits.
  template <class Exec, class Index, class Offset>
  void rebuild(Exec const& exec, RaggedArray<Index, Space, Offset> const& indices_by_rank) {
    static_assert(std::is_integral_v<Index>,
                  "Bellows: Exchange takes a RaggedArray of integers, the rows to send; pass the "
                  "data itself to apply");
    state_->plan = Impl::plan_exchange<Space>(exec, state_->comm, indices_by_rank);
  }

  /// The rows that `apply` delivers to this rank. Does not wait.
  std::int64_t num_received() const { return state_->plan.num_received; }

  /// Those of them that come from one rank. Does not wait.
  std::int64_t num_received(int source_rank) const {
    if (source_rank < 0 || source_rank >= state_->comm.size()) {
      Impl::fail(state_->plan.label, "asked about rank ", source_rank, ", but the Exchange has ",
                 state_->comm.size(), " ranks");
    }
    return state_->plan.received[source_rank];
  }

  /// `direct` or `through_host`. Does not wait.
  Transport transport() const { return state_->transport; }

  /// Sends the listed rows of `source`, and fills the first `num_received()` rows of `destination`:
  /// by source rank, and then as listed. The two may overlap, and differ in layout. Waits for the
  /// work on `exec` and for the messages, but not for the kernel that fills `destination`.
  template <class Exec, class Source, class Destination>
  void apply(Exec const& exec, Source const& source, Destination const& destination) const {
    static_assert(Impl::check_view<Exec, Source>() && Impl::check_view<Exec, Destination>());
    static_assert(
        Impl::rank_of<Source> >= 1 && Impl::rank_of<Source> == Impl::rank_of<Destination>,
        "Bellows: Exchange::apply moves rows; pass two Views of the same rank, at least 1");
    static_assert(
        std::is_same_v<typename Source::non_const_value_type, typename Destination::value_type>,
        "Bellows: Exchange::apply needs a destination of the source's element type, without const");
    Impl::move_rows(exec, state_->comm, state_->plan, transport() == Transport::through_host,
                    source, destination);
  }

 private:
  struct State {
    static constexpr char const* kind = "Exchange";

    State(MPI_Comm application_comm, Transport asked) : comm(application_comm), transport(asked) {
      if (asked != Transport::automatic) return;
      transport = Impl::mpi_can_access<Space>() ? Transport::direct : Transport::through_host;
    }

    Impl::Communicator comm;
    Transport transport;
    Impl::ExchangePlan<Space> plan;
  };

  Impl::Shared<State> state_;
};

}  // namespace Bellows

#endif
