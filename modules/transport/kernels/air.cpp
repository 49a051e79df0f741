#include "modules/transport/kernels/air.hpp"

#include <limits>

namespace seiche::transport {
namespace {

std::vector<Hybrid> padded_thicknesses(const Layers& layers, int packed_levels) {
  constexpr Hybrid still_air{.a = 1};
  std::vector<Hybrid> all = layers.thicknesses();
  const int padded = ceil_div(layers.count(), packed_levels) * packed_levels;
  all.resize(padded, still_air);
  return all;
}

template <class LevelPack>
void diverge_group(const Mesh& mesh, const AirFlow& flow, const Air& air, int group) {
  const FieldShape& shape = air.thinning.shape();
  const auto metric = mesh.metric;
  const auto points = mesh.points;
  const auto correction = flow.correction;
  const Matrix<double> fluxes = flow.flux.chunk(group);
  const int first = shape.first_level(group);
  const auto outflow = KOKKOS_LAMBDA(int e, int level_pack, int column) {
    const LevelPack share = air.layers<LevelPack>(first + column).b;
    return element_outflow(metric(e), points(e), fluxes, level_pack, correction(e), share);
  };
  direct_stiffness_sum<LevelPack>(mesh, "seiche::transport::diverge", shape.level_packs_in(group),
                                  1, outflow, PerArea{mesh.area, air.thinning.chunk(group)});
}

}  // namespace

Air::Air(ArrayList& list, const SubdomainSizes& n, const Layers& layers, const FieldShape& shape)
    : layer(list.copy_of("layers", padded_thicknesses(layers, shape.packed_levels))),
      surface_pressure(list.zeros<double>("surface pressure", n.touched_nodes)),
      thinning(list, "thinning", shape.with_components(1), n.touched_nodes) {}

void diverge(const Mesh& mesh, const AirFlow& flow, const Air& air) {
  const FieldShape& shape = air.thinning.shape();
  const auto diverge_one = shape.packed_levels > 1 ? diverge_group<Lanes> : diverge_group<double>;
  for (int group = 0; group < shape.level_groups(); ++group) diverge_one(mesh, flow, air, group);
}

double fastest_thinning(const Mesh& mesh, const Air& air) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const int levels = air.thinning.shape().levels;
  // Neighbouring GPU threads take neighbouring levels.
  constexpr int stripes = on_gpu ? 8 : 1;
  double fastest = 0;
  Kokkos::parallel_reduce(
      "seiche::transport::fastest_thinning", stripes * mesh.subdomain.owned_nodes,
      KOKKOS_LAMBDA(int item, double& largest) {
        const int node = item / stripes;
        for (int level = item % stripes; level < levels; level += stripes) {
          const double thickness = air.thickness(level, node);
          const double rate = air.thinning(level, node) / thickness;
          largest = max(largest, thickness > 0 && rate < infinity ? rate : infinity);
        }
      },
      Kokkos::Max<double>(fastest));
  return mesh.comm.max(std::max(fastest, 0.0));
}

}  // namespace seiche::transport
