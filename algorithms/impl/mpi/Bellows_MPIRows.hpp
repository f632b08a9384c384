// Moves the rows of a View between ranks, as a plan says.
#ifndef BELLOWS_IMPL_MPI_ROWS_HPP
#define BELLOWS_IMPL_MPI_ROWS_HPP

#include <impl/mpi/Bellows_MPIPlan.hpp>
#include <impl/select/Bellows_Rows.hpp>

namespace Bellows::Impl {

// The elements of the rows that a rank sends or receives: by rank, and with the last index fastest
// whatever the View's layout. Those that stay on the rank lie apart, and never leave the device.
template <class T>
struct PackedRows {
  T* own;
  T* others;
  int64_t own_begin;
  int64_t own_size;

  KOKKOS_FUNCTION T& operator[](int64_t k) const {
    if (k < own_begin) return others[k];
    return k < own_begin + own_size ? own[k - own_begin] : others[k - own_size];
  }
};

// The memory of one transfer. Where MPI cannot read Space, the kernels use host memory directly.
template <class T, class Exec, class Space>
class TransferBuffers {
 public:
  static_assert(check_plain_data<T>());

  TransferBuffers() = default;
  TransferBuffers(Exec const& exec, ExchangePlan<Space> const& plan, int rank, int64_t width,
                  bool through_host)
      : own_(exec, "Bellows::Exchange::own", plan.sent[rank], width, sizeof(T)) {
    int64_t const own_rows = plan.sent[rank];
    int64_t const leaving = length_of(plan.indices.view()) - own_rows;
    int64_t const rows = leaving + plan.num_received - own_rows;
    if (through_host) {
      pinned_ = {exec, "Bellows::Exchange::staged", rows, width, sizeof(T)};
    } else {
      direct_ = {exec, "Bellows::Exchange::messages", rows, width, sizeof(T)};
    }
    T* const own = reinterpret_cast<T*>(own_.data());
    T* const messages = reinterpret_cast<T*>(through_host ? pinned_.data() : direct_.data());
    outgoing = {own, messages, sum_of_first(plan.sent, rank) * width, own_rows * width};
    incoming = {own, messages + leaving * width, sum_of_first(plan.received, rank) * width,
                own_rows * width};
  }

  PackedRows<T> outgoing{};
  PackedRows<T> incoming{};

 private:
  Temporary<char***, Space> own_;
  Temporary<char***, Space> direct_;
  Temporary<char***, PinnedSpace<Exec>> pinned_;
};

// The elements of `rows` rows shaped like those of `view`.
template <class View>
IndexBox box_of_rows(View const& view, int64_t rows) {
  IndexBox box;
  box.add_axis(0, rows);
  for (int r = 1; r < rank_of<View>; ++r) box.add_axis(0, static_cast<int64_t>(view.extent(r)));
  return box;
}

template <class T, int Rank>
struct PackRows {
  IndexBox box;  // has a row for each of `rows`
  Elements<T const, Rank> from;
  int64_t const* rows;
  PackedRows<T> to;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    Point<Rank> point = box.point<Rank>(k);
    point.at[0] = rows[point.at[0]];
    assign(to[k], from(point));
  }
};

template <class T, int Rank>
struct UnpackRows {
  IndexBox box;
  PackedRows<T> from;
  Elements<T, Rank> to;

  KOKKOS_FUNCTION void operator()(int64_t k) const { assign(to(box.point<Rank>(k)), from[k]); }
};

template <class Space, class Source, class Destination>
void check_extents(ExchangePlan<Space> const& plan, Source const& source,
                   Destination const& destination) {
  if (plan.last_index >= length_of(source)) {
    fail(plan.label, "Exchange sends row ", plan.last_index, ", but the source \"", source.label(),
         "\" has ", length_of(source), " rows");
  }
  if (plan.num_received > length_of(destination)) {
    fail(plan.label, "Exchange receives ", plan.num_received, " rows, but the destination \"",
         destination.label(), "\" has room for ", length_of(destination));
  }
  IndexBox const source_shape = box_of(source);
  IndexBox const destination_shape = box_of(destination);
  for (int r = 1; r < rank_of<Source>; ++r) {
    int64_t const from = source_shape.extents[r].size;
    int64_t const to = destination_shape.extents[r].size;
    if (from == to) continue;
    fail(plan.label, "extent ", r, " is ", from, " in the source \"", source.label(), "\", but ",
         to, " in the destination \"", destination.label(), '"');
  }
}

// Collective. Whatever can fail comes before the first message, while the ranks can still agree.
template <class Exec, class Space, class Source, class Destination>
void move_rows(Exec const& exec, Communicator& comm, ExchangePlan<Space> const& plan,
               bool through_host, Source const& source, Destination const& destination) {
  using T = typename Destination::value_type;
  int64_t const width = row_size(box_of(source));
  int64_t const row_bytes = saturating_product(width, bytes_of<T>);
  TransferBuffers<T, Exec, Space> buffers;
  auto const bounds = comm.all_or_none(
      [&] {
        check_extents(plan, source, destination);
        buffers = {exec, plan, comm.rank(), width, through_host};
        IndexBox const sent = box_of_rows(source, length_of(plan.indices.view()));
        for_each_index(exec, "Bellows::Exchange::pack", sent.size,
                       PackRows<T, rank_of<Source>>{sent, elements_of<T const>(source),
                                                    plan.indices.data(), buffers.outgoing});
        fence(exec, "Bellows::Exchange: MPI needs the packed rows");
      },
      row_bytes);
  if (bounds.least != bounds.most) {
    fail(plan.label, "Exchange got rows of ", bounds.least, " bytes on one rank and ", bounds.most,
         " on another; all must pass Views of the same type and row shape");
  }
  comm.transfer(buffers.outgoing.others, plan.sent, buffers.incoming.others, plan.received,
                row_bytes);
  IndexBox const received = box_of_rows(destination, plan.num_received);
  for_each_index(
      exec, "Bellows::Exchange::unpack", received.size,
      UnpackRows<T, rank_of<Source>>{received, buffers.incoming, elements_of<T>(destination)});
}

}  // namespace Bellows::Impl

#endif
