// The air that carries the tracers, in floating Lagrangian layers (Lin 2004, Mon. Wea. Rev. 132).
// Its mass is counted as pressure: a layer of thickness Δp, in Pa, with the wind v obeys
//   ∂Δp/∂t = -∇·(v Δp).
#pragma once

#include "modules/transport/kernels/direct_stiffness_sum.hpp"
#include "modules/transport/method/wind_source.hpp"

namespace seiche::transport {

/// The motion of the air at one time, at the touched nodes.
struct AirFlow {
  AirFlow(ArrayList& list, const SubdomainSizes& n, const FieldShape& shape)
      : flux(list, "air flux", shape.with_components(3), n.touched_nodes),
        surface_pressure(list.zeros<double>("winds' surface pressure", n.touched_nodes)),
        correction(list.zeros<Flux<double>>("flux correction", n.own_elements)) {}

  Field flux;                      ///< velocity times layer thickness, Cartesian, Pa m/s
  Array<double> surface_pressure;  ///< Pa
  /// What the columns' flux lacks to agree with the change of surface pressure. The layers share
  /// it as they share that change. It jumps between elements, so its divergence is the weak one.
  Array<Flux<double>> correction;
};

/// The components lie `stride` apart.
SEICHE_INLINE Vec3 load_vector(const double* components, std::ptrdiff_t stride = 1) {
  return {components[0], components[stride], components[2 * stride]};
}

SEICHE_INLINE void store_vector(double* components, const Vec3& vector, std::ptrdiff_t stride = 1) {
  components[0] = vector.x;
  components[stride] = vector.y;
  components[2 * stride] = vector.z;
}

/// Times are seconds from the start of the run.
class WindsOnMesh {
 public:
  virtual ~WindsOnMesh() = default;

  /// Collective, always with the same mesh. The result depends on the time alone, and holds until
  /// the next call.
  virtual const AirFlow& at(const Mesh& mesh, double time) = 0;
  /// Likewise. Reads the records around that time, unless they are at hand, and returns their
  /// fastest wind at a node, in m/s. Winds without records return 0.
  virtual double read(const Mesh& /*mesh*/, double /*time*/) { return 0; }
};

/// The thicknesses of a level pack's layers.
template <class LevelPack>
struct PackedLayers {
  LevelPack a;
  LevelPack b;

  SEICHE_INLINE LevelPack at(double surface_pressure) const { return a + b * surface_pressure; }
};

/// The layers at the touched nodes. Between steps they lie on the hybrid levels; during a step
/// they float, so that no air crosses them.
struct Air {
  Air() = default;
  Air(ArrayList& list, const SubdomainSizes& n, const Layers& layers, const FieldShape& shape);

  Array<Hybrid> layer;             ///< (level), thickness; padded to whole level packs
  Array<double> surface_pressure;  ///< Pa
  Field thinning;                  ///< the divergence of the flux, Pa/s

  SEICHE_INLINE double thickness(int level, int node) const {
    return layer(level).at(surface_pressure(node));
  }
  /// After floating for `time` seconds.
  SEICHE_INLINE double thickness(int level, int node, double time) const {
    return thickness(level, node) - time * thinning(level, node);
  }
  /// Of the level pack that begins at `level`.
  template <class LevelPack>
  SEICHE_INLINE PackedLayers<LevelPack> layers(int level) const {
    const Hybrid* const first = &layer(level);
    constexpr int width = levels_in_pack<LevelPack>;
    return {make_pack<double, width>([&](int lane) SEICHE_INLINE_LAMBDA { return first[lane].a; }),
            make_pack<double, width>([&](int lane) SEICHE_INLINE_LAMBDA { return first[lane].b; })};
  }
};

/// The flow of one level pack at a point of an element, in Pa m²/s.
template <class LevelPack>
struct PointFlow {
  LevelPack xi;
  LevelPack eta;
  /// What turns the strong divergence of the correction into its weak one.
  LevelPack edge_gain;
};

/// `share` is the layers' part of the correction, and `fluxes` their chunk of AirFlow::flux.
template <class LevelPack>
SEICHE_INLINE PointFlow<LevelPack> point_flow(int p, const MetricTerms& metric,
                                              const Points<int>& nodes,
                                              const Matrix<double>& fluxes, int level_pack,
                                              const Flux<double>& correction,
                                              const LevelPack& share) {
  const auto component = [&](int axis) SEICHE_INLINE_LAMBDA {
    return load_as<LevelPack>(
        &fluxes(nodes[p], (3 * level_pack + axis) * levels_in_pack<LevelPack>));
  };
  const auto across = [&](const Vec3& normal) SEICHE_INLINE_LAMBDA {
    return component(0) * normal.x + component(1) * normal.y + component(2) * normal.z;
  };
  const LevelPack xi = share * correction.xi[p];
  const LevelPack eta = share * correction.eta[p];
  return {across(metric.xi_normal[p]) + xi, across(metric.eta_normal[p]) + eta,
          outward(p % side_points) * xi + outward(p / side_points) * eta};
}

/// The strong divergence of those flows, less their edge_gain.
template <class LevelPack>
SEICHE_INLINE Points<LevelPack> element_outflow(const MetricTerms& metric, const Points<int>& nodes,
                                                const Matrix<double>& fluxes, int level_pack,
                                                const Flux<double>& correction,
                                                const LevelPack& share) {
  Flux<LevelPack> flux;
  Points<LevelPack> gain;
  for_points([&](int p) SEICHE_INLINE_LAMBDA {
    const PointFlow<LevelPack> flow =
        point_flow(p, metric, nodes, fluxes, level_pack, correction, share);
    flux.xi[p] = flow.xi;
    flux.eta[p] = flow.eta;
    gain[p] = flow.edge_gain;
  });
  Points<LevelPack> outflow = divergence<Form::strong>(flux);
  for_points([&](int p) SEICHE_INLINE_LAMBDA { outflow[p] -= gain[p]; });
  return outflow;
}

/// Collective. Sets air.thinning from the flow.
void diverge(const Mesh& mesh, const AirFlow& flow, const Air& air);

/// Collective. The largest share of its thickness that any layer loses in a second; infinite if a
/// layer is empty or the flow is not finite.
double fastest_thinning(const Mesh& mesh, const Air& air);

}  // namespace seiche::transport
