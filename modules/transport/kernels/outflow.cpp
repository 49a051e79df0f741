#include "modules/transport/kernels/outflow.hpp"

namespace seiche::transport {

Outflow::Outflow(ArrayList& list, const SubdomainSizes& n, int tracers)
    : masses_(list, "outflow", n.regional ? n.touched_nodes : 0, tracers) {}

std::vector<double> Outflow::empty_rim(const Mesh& mesh, const AirFlow& flow, const Air& air,
                                       const Field& tracers) const {
  const int levels = tracers.shape().levels;
  const Matrix<double> masses = masses_;
  const auto rim = mesh.rim;
  const auto area = mesh.area;
  const int owned = mesh.subdomain.owned_nodes;
  for_each_column(
      "seiche::transport::empty_rim", {0, rim.extent_int(0), masses.width},
      KOKKOS_LAMBDA(int i, int tracer, int /*column*/) {
        const int node = rim(i);
        const Column q = tracers.column(node, tracer);
        double sum = 0;
        for (int level = 0; level < levels; ++level) {
          sum += air.thickness(level, node) * *q[level];
          *q[level] = 0;
        }
        masses(i, tracer) = node < owned ? area(node) * (sum / gravity) : 0;
      });
  const auto pressure = flow.surface_pressure;
  for_each_item(
      "seiche::transport::rim_pressure", rim.extent_int(0),
      KOKKOS_LAMBDA(int i) { air.surface_pressure(rim(i)) = pressure(rim(i)); });
  return mesh.sums(
      "seiche::transport::outflow", rim.extent_int(0), masses.width,
      KOKKOS_LAMBDA(std::int64_t i, int tracer) { return masses(i, tracer); });
}

}  // namespace seiche::transport
