#include "spmv_and_coloring.hpp"

#include <KokkosGraph_Distance1Color.hpp>
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spmv.hpp>

namespace Reference {
namespace {

template <class View>
std::vector<typename View::value_type> to_vector(View const& view) {
  auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, view);
  return {host.data(), host.data() + host.size()};
}

}  // namespace

std::vector<double> spmv(Matrix const& a, std::vector<double> const& x) {
  using Vector = Kokkos::View<double*, Kokkos::LayoutLeft, Matrix::device_type>;
  Vector const in("x", x.size());
  Vector const out("y", a.numRows());
  Kokkos::deep_copy(in, Kokkos::View<double const*, Kokkos::HostSpace>(x.data(), x.size()));
  KokkosSparse::spmv("N", 1.0, a, in, 0.0, out);
  return to_vector(out);
}

std::vector<int> color(Graph const& graph) {
  using Space = Matrix::memory_space;
  KokkosKernels::Experimental::KokkosKernelsHandle<Graph::size_type, Graph::data_type, double,
                                                   Matrix::execution_space, Space, Space>
      handle;
  handle.create_graph_coloring_handle();
  auto const vertices = static_cast<int>(graph.numRows());
  KokkosGraph::Experimental::graph_color(&handle, vertices, vertices, graph.row_map, graph.entries);
  auto const colors = to_vector(handle.get_graph_coloring_handle()->get_vertex_colors());
  return {colors.begin(), colors.end()};
}

}  // namespace Reference
