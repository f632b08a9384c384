// Every message that Bellows sends.
#ifndef BELLOWS_IMPL_MPI_COMMUNICATOR_HPP
#define BELLOWS_IMPL_MPI_COMMUNICATOR_HPP

#include <Bellows_Error.hpp>

#include <mpi.h>

#include <array>
#include <exception>
#include <optional>
#include <string>
#include <vector>

namespace Bellows::Impl {

// MPI counts in int, so a longer message goes in pieces. Tests lower this, on all ranks alike.
inline int64_t& max_message_bytes() {
  static int64_t bytes = int64_t{1} << 30;
  return bytes;
}

// A duplicate of the application's communicator, so that neither sees the other's messages.
// All but rank() and size() is collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm) {
    require_running();
    if (comm == MPI_COMM_NULL) fail(name, "needs a communicator, but got MPI_COMM_NULL");
    int inter = 0;
    check(MPI_Comm_test_inter(comm, &inter));
    if (inter != 0) fail(name, "needs an intracommunicator, but got an intercommunicator");
    check(MPI_Comm_rank(comm, &rank_));
    check(MPI_Comm_size(comm, &size_));
    check(MPI_Comm_dup(comm, &comm_));
  }
  Communicator(Communicator const&) = delete;
  Communicator& operator=(Communicator const&) = delete;
  ~Communicator() {
    if (!is_finalized()) MPI_Comm_free(&comm_);
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  struct Bounds {
    int64_t least;
    int64_t most;
  };

  // Runs `step`, which sends nothing. If it throws on any rank, all throw what the lowest such rank
  // did, so none is left waiting. Gives the bounds of `value` over the ranks at no further cost.
  template <class Step>
  Bounds all_or_none(Step const& step, int64_t value = 0) const {
    require_running();
    std::optional<std::string> fault;
    try {
      step();
    } catch (std::exception const& error) {
      fault = error.what();
    }
    std::array<int64_t, 3> least{fault ? rank_ : size_, value, -value};
    check(MPI_Allreduce(MPI_IN_PLACE, least.data(), 3, MPI_INT64_T, MPI_MIN, comm_));
    auto const culprit = static_cast<int>(least[0]);
    if (culprit < size_) {
      throw Error(broadcast(fault.value_or(""), culprit) + " (on rank " + std::to_string(culprit) +
                  ")");
    }
    return {least[1], -least[2]};
  }

  // Turns a count for each rank into a count from each rank. With MPI_IN_PLACE, MPICH would
  // exchange with one rank after another.
  void transpose(std::vector<int64_t> const& sent, std::vector<int64_t>& received) const {
    check(MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, comm_));
  }

  // Sends sent[r] rows to each other rank r and receives received[r] from it. Each buffer holds its
  // rows in order of rank, without this rank's own. Returns once both are free to use.
  void transfer(void const* outgoing, std::vector<int64_t> const& sent, void* incoming,
                std::vector<int64_t> const& received, int64_t row_bytes) {
    requests_.clear();
    post(MPI_Irecv, static_cast<char*>(incoming), received, row_bytes);
    post(MPI_Isend, static_cast<char const*>(outgoing), sent, row_bytes);
    check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  }

 private:
  static constexpr char const* name = "Exchange";

  static bool is_finalized() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized != 0;
  }

  static void require_running() {
    int initialized = 0;
    MPI_Initialized(&initialized);
    if (initialized == 0) fail(name, "cannot be used before MPI_Init");
    if (is_finalized()) fail(name, "cannot be used after MPI_Finalize");
  }

  // A call fails here only if the application's communicator had MPI_ERRORS_RETURN.
  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    fail(name, "MPI failed: ", text.data());
  }

  std::string broadcast(std::string text, int root) const {
    auto length = static_cast<int>(text.size());
    check(MPI_Bcast(&length, 1, MPI_INT, root, comm_));
    text.resize(length);
    check(MPI_Bcast(text.data(), length, MPI_CHAR, root, comm_));
    return text;
  }

  // One tag serves all pieces, because messages between two ranks match in the order posted.
  template <class Start, class Byte>
  void post(Start const& start, Byte* buffer, std::vector<int64_t> const& rows, int64_t row_bytes) {
    for (int peer = 0; peer < size_; ++peer) {
      for (int64_t left = peer == rank_ ? 0 : rows[peer] * row_bytes; left > 0;) {
        auto const piece = static_cast<int>(min(left, max_message_bytes()));
        check(start(buffer, piece, MPI_BYTE, peer, 0, comm_, &requests_.emplace_back()));
        buffer += piece;
        left -= piece;
      }
    }
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::vector<MPI_Request> requests_;
};

}  // namespace Bellows::Impl

#endif
