// What a careful user of CUB keeps between calls.
#pragma once

#include "../harness/Device.hpp"

#include <cstddef>

namespace Bench {

// A CUB algorithm, given as call(storage, bytes, stream), with its temporary storage.
template <class Call>
class CubCall {
 public:
  explicit CubCall(Call call) : m_call(call) {
    check_cuda(m_call(nullptr, m_bytes, m_stream));
    m_storage = View<char*>("cub storage", m_bytes);
  }

  void operator()() { check_cuda(m_call(m_storage.data(), m_bytes, m_stream)); }

 private:
  Call m_call;
  cudaStream_t m_stream = Exec().cuda_stream();
  std::size_t m_bytes = 0;
  View<char*> m_storage;
};

// Reads numbers from the device through pinned memory.
template <class T>
class PinnedReader {
 public:
  T operator()(T const* number) const {
    check_cuda(cudaMemcpyAsync(m_host.data(), number, sizeof(T), cudaMemcpyDeviceToHost, m_stream));
    check_cuda(cudaStreamSynchronize(m_stream));
    return *m_host.data();
  }

 private:
  cudaStream_t m_stream = Exec().cuda_stream();
  Kokkos::View<T, Kokkos::CudaHostPinnedSpace> m_host{"pinned"};
};

}  // namespace Bench
