// The air through the three stages of an Eulerian step. With F = v Δp the flux and h half a step,
// each stage takes it from Δp to Δp - h ∇·F, by the same operator as moves the tracers; that keeps
// a uniform tracer uniform.
#pragma once

#include "modules/transport/kernels/air.hpp"
#include "modules/transport/kernels/limiter.hpp"

namespace seiche::transport {

inline constexpr int stages = 3;
inline constexpr int last_stage = stages - 1;

/// The air at an element's points over one stage, before the sum over edges, in Pa m².
template <class LevelPack>
struct StageAir {
  Points<LevelPack> before;
  PointAir<LevelPack> after;
};

/// All that the tracers of one level pack in one element share during `Count` stages.
template <class LevelPack, int Count>
struct alignas(16) alignas(LevelPack) ElementAir {
  Flux<LevelPack> flux;  ///< over one stage
  std::array<StageAir<LevelPack>, Count> stage;
  LevelPack damping;  ///< multiplies the weak Laplacian of the Laplacian
};

/// Turns the summed increments of each stage into changes of the mixing ratio.
template <class LevelPack>
struct alignas(16) alignas(LevelPack) NodeAir {
  std::array<LevelPack, stages> per_mass;
  LevelPack new_share;  ///< of the last stage's value in the step's
};

/// Works those out for one group of levels.
struct StepAir {
  /// For the stages from `first` on.
  template <class LevelPack, int Count>
  SEICHE_INLINE void of_element(int e, int level_pack, int first,
                                ElementAir<LevelPack, Count>& out) const {
    const int column = level_pack * levels_in_pack<LevelPack>;
    const Points<double>& weight = metric(e).area;
    const PackedLayers<LevelPack> layers = air.layers<LevelPack>(first_level + column);
    const double half = dt / 2;
    LevelPack thinnest = layers.at(air.surface_pressure(points(e)[0]));
    for_points([&](int p) SEICHE_INLINE_LAMBDA {
      const PointFlow<LevelPack> flow =
          point_flow(p, metric(e), points(e), fluxes, level_pack, correction(e), layers.b);
      const LevelPack thickness = layers.at(air.surface_pressure(points(e)[p]));
      const LevelPack loss = half * load_as<LevelPack>(&thinning(points(e)[p], column));
      thinnest = min(thinnest, thickness);
      out.flux.xi[p] = half * flow.xi;
      out.flux.eta[p] = half * flow.eta;
      for (int s = 0; s < Count; ++s)
        out.stage[s].before[p] =
            weight[p] * (thickness - 1.0 * (first + s) * loss) + half * flow.edge_gain;
    });
    const Points<LevelPack> outflow = divergence<Form::strong>(out.flux);
    for (StageAir<LevelPack>& stage : out.stage) {
      for_points([&](int p)
                     SEICHE_INLINE_LAMBDA { stage.after.mass[p] = stage.before[p] - outflow[p]; });
      stage.after.total =
          sum_points([&](int p) SEICHE_INLINE_LAMBDA { return stage.after.mass[p]; });
      stage.after.per_total = 1 / stage.after.total;
    }
    // The last stage damps for all three.
    out.damping = -stages * half * hyperviscosity * thinnest;
  }

  template <class LevelPack>
  SEICHE_INLINE NodeAir<LevelPack> of_node(int node, int level_pack) const {
    const int column = level_pack * levels_in_pack<LevelPack>;
    const LevelPack thickness =
        air.layers<LevelPack>(first_level + column).at(air.surface_pressure(node));
    const auto mass = [&](double time) SEICHE_INLINE_LAMBDA {
      return area(node) * (thickness - time * load_as<LevelPack>(&thinning(node, column)));
    };
    const LevelPack blend = 1 / (mass(0) + 2 * mass(1.5 * dt));
    return {{1 / mass(dt / 2), 1 / mass(dt), 2 * blend}, 2 * mass(1.5 * dt) * blend};
  }

  Array<MetricTerms> metric;
  Array<Points<int>> points;
  Array<double> area;
  Array<Flux<double>> correction;
  Air air;
  double dt = 0;
  double hyperviscosity = 0;
  // Of the group:
  Matrix<double> fluxes = {};
  Matrix<double> thinning = {};
  int first_level = 0;
};

}  // namespace seiche::transport
