// What the cache of temporaries has to know about the queues behind instances.
#ifndef BELLOWS_IMPL_STREAMS_HPP
#define BELLOWS_IMPL_STREAMS_HPP

#include <impl/backend/Bellows_Overrides.hpp>

#include <string>

namespace Bellows::Impl {

// While a stream is being captured, its kernels do not run but go into a graph, which the program
// may launch at any later time. Each capture has a number of its own, which is never `no_capture`.
inline constexpr uint64_t no_capture = 0;

template <class Exec>
uint64_t capture_of_stream(Exec const& /*exec*/) {
  return no_capture;
}

// The null stream cannot be captured, and a query about it is an error while another stream is.
#ifdef KOKKOS_ENABLE_CUDA
inline uint64_t capture_of_stream(Kokkos::Cuda const& exec) {
  cudaStream_t const stream = exec.cuda_stream();
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  if (stream != nullptr && cudaStreamGetCaptureInfo(stream, &status, &id) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());  // Kokkos would blame its next call for it.
  }
  return status == cudaStreamCaptureStatusActive ? id + 1 : no_capture;
}
#endif

#ifdef KOKKOS_ENABLE_HIP
inline uint64_t capture_of_stream(Kokkos::HIP const& exec) {
  hipStream_t const stream = exec.hip_stream();
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  unsigned long long id = 0;
  if (stream != nullptr && hipStreamGetCaptureInfo(stream, &status, &id) != hipSuccess) {
    static_cast<void>(hipGetLastError());
  }
  return status == hipStreamCaptureStatusActive ? id + 1 : no_capture;
}
#endif

// Where the next kernel on an instance goes.
struct Stream {
  uint32_t instance_id;
  uint64_t capture = no_capture;
};

template <class Exec>
Stream stream_of(Exec const& exec) {
  return {Kokkos::Tools::Experimental::device_id(exec),
          overrides().capture.value_or(capture_of_stream(exec))};
}

inline void fence_all_instances([[maybe_unused]] std::string const& reason) {
#if KOKKOS_VERSION >= 40200
  Kokkos::fence(reason);
#else
  Kokkos::fence();
#endif
}

}  // namespace Bellows::Impl

#endif
