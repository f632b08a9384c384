// Each misuse below must fail with the message that its comment quotes.
#include <Bellows_KokkosKernels.hpp>
#include <Bellows_MPI.hpp>

using Exec = Kokkos::DefaultHostExecutionSpace;
using Space = Kokkos::HostSpace;
template <class DataType>
using View = Kokkos::View<DataType, Space>;
template <class T>
using Ragged = Bellows::RaggedArray<T, Space>;
template <class Key>
using Map = Bellows::AccumulateMap<Key, double, Bellows::Op::Sum, Space>;
template <class Scalar>
using Matrix = KokkosSparse::CrsMatrix<Scalar, int, Exec::device_type>;

void kokkos_kernels(Exec const& exec, Matrix<double>& out, Matrix<float const>& read_only) {
  View<int*> const indices;
  View<double*> values;
  // error: the matrix must be a KokkosSparse::CrsMatrix
  Bellows::assemble(exec, 1, 1, indices, indices, values, values);
  // error: the CrsMatrix must own and write its arrays
  Bellows::sparsify(exec, View<float**>(), read_only);
  // error: pass rank-1 Views of integer rows, integer columns and values
  Bellows::assemble(exec, 1, 1, values, indices, values, out);
  // error: pass an AccumulateMap with Kokkos::Array<Integer, 2> keys
  Bellows::assemble(exec, 1, 1, Map<int>(), out);
  // error: the map needs integer rows and columns
  Bellows::assemble(exec, 1, 1, Map<Kokkos::Array<float, 2>>(), out);
  // error: sparsify: pass a View of rank 2
  Bellows::sparsify(exec, values, out);
  // error: a predicate that takes an element and returns a bool
  Bellows::sparsify(exec, View<double**>(), out, 0.5);
  // error: Kokkos Kernels needs a RaggedArray of signed integers
  Bellows::as_graph(Ragged<unsigned>());
}

void mpi(Exec const& exec, Bellows::Exchange<Space>& exchange) {
  // error: Exchange takes a RaggedArray of integers
  exchange.rebuild(exec, Ragged<double>());
  // error: pass two Views of the same rank
  exchange.apply(exec, View<int*>(), View<int**>());
  // error: a destination of the source's element type
  exchange.apply(exec, View<int*>(), View<float*>());
}
