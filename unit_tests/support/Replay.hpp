// Recording the work of an instance, to run it again without the host's part.
#pragma once

#include "Support.hpp"

namespace BellowsTest {

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr bool has_graphs = std::is_same_v<Exec, Kokkos::Cuda>;

// Captures `action` in a CUDA graph, which fails if it waits or allocates, and launches that.
// `meanwhile` runs between the capture and the launches.
inline testing::AssertionResult replay(Kokkos::Cuda const& exec, int times,
                                       std::function<void()> const& action,
                                       std::function<void()> const& meanwhile = {}) {
  cudaStream_t const stream = exec.cuda_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaError_t error = cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  if (error == cudaSuccess) {
    action();
    error = cudaStreamEndCapture(stream, &graph);
  }
  if (error == cudaSuccess) error = cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  if (error == cudaSuccess && meanwhile) meanwhile();
  for (int k = 0; k < times && error == cudaSuccess; ++k) error = cudaGraphLaunch(runnable, stream);
  exec.fence();
  if (runnable != nullptr) cudaGraphExecDestroy(runnable);
  if (graph != nullptr) cudaGraphDestroy(graph);
  if (error == cudaSuccess) return testing::AssertionSuccess();
  return testing::AssertionFailure() << cudaGetErrorString(error);
}
#else
inline constexpr bool has_graphs = false;
#endif

template <class Other>
testing::AssertionResult replay(Other const& /*exec*/, int /*times*/,
                                std::function<void()> const& /*action*/,
                                std::function<void()> const& /*meanwhile*/ = {}) {
  return testing::AssertionFailure() << "only CUDA has graphs";
}

}  // namespace BellowsTest
