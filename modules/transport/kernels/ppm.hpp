// The piecewise parabolic method (Colella and Woodward 1984, J. Comput. Phys. 54), on layers of
// uneven thickness. A fraction x of the way down a layer with the mean q and the edge values
// q - u and q + l, the profile is
//   q + u (4 x - 3 x² - 1) + l (3 x² - 2 x).
#pragma once

#include "modules/transport/kernels/field.hpp"

namespace seiche::transport {

/// The part of a layer's reconstruction that depends on the thicknesses alone.
template <class LevelPack>
struct PpmWeights {
  LevelPack slope_from_above;
  LevelPack slope_from_below;
  // These give the value at the layer's lower edge.
  LevelPack edge_from_jump;
  LevelPack edge_from_slope;
  LevelPack edge_from_next_slope;
};

/// From the thicknesses of the layer above, the layer itself and the two below.
template <class LevelPack>
SEICHE_INLINE PpmWeights<LevelPack> ppm_weights(LevelPack above, LevelPack own, LevelPack below,
                                                LevelPack beyond) {
  const LevelPack pair = 1 / (own + below);
  const LevelPack part = own / (above + own + below);
  const LevelPack whole = 1 / (above + own + below + beyond);
  const LevelPack upper = (above + own) / (2 * own + below);
  const LevelPack lower = (beyond + below) / (2 * below + own);
  return {.slope_from_above = part * (own + 2 * below) / (above + own),
          .slope_from_below = part * (2 * above + own) * pair,
          .edge_from_jump = own * pair * (1 + 2 * below * whole * (upper - lower)),
          .edge_from_slope = whole * below * lower,
          .edge_from_next_slope = -whole * own * upper};
}

/// `value`, kept between zero and `bound`.
SEICHE_INLINE Lanes minmod(const Lanes& value, const Lanes& bound) {
  return clamp(value, min(bound, Lanes{}), max(bound, Lanes{}));
}

/// The change across a layer, from the jumps of the means at its upper and lower edges.
template <class LevelPack>
SEICHE_INLINE Lanes limited_slope(const PpmWeights<LevelPack>& weights, const Lanes& upper_jump,
                                  const Lanes& lower_jump) {
  const Lanes slope = weights.slope_from_above * upper_jump + weights.slope_from_below * lower_jump;
  return minmod(slope, 2.0 * minmod(upper_jump, lower_jump));
}

/// The value at a layer's lower edge, where the means differ by `jump`.
template <class LevelPack>
SEICHE_INLINE Lanes lower_edge(const PpmWeights<LevelPack>& weights, const Lanes& mean,
                               const Lanes& jump, const Lanes& slope, const Lanes& next_slope) {
  return mean + (weights.edge_from_jump * jump + weights.edge_from_slope * slope +
                 weights.edge_from_next_slope * next_slope);
}

/// A monotone profile within one layer.
class Parabola {
 public:
  /// The edge values are moved towards the mean until the profile has no extremum.
  SEICHE_INLINE Parabola(const Lanes& top, const Lanes& mean, const Lanes& bottom)
      : mean_(mean),
        upper_rise_(minmod(mean - top, 2.0 * (bottom - mean))),
        lower_rise_(minmod(bottom - mean, 2.0 * (mean - top))) {}

  /// The mean between two fractions of the way down the layer.
  template <class LevelPack>
  SEICHE_INLINE Lanes mean(LevelPack from, LevelPack to) const {
    const LevelPack sum = from + to;
    const LevelPack square = sum * sum - from * to;
    return mean_ + ((2 * sum - square - 1) * upper_rise_ + (square - sum) * lower_rise_);
  }

  /// The integral of the profile less its mean from the top to a fraction x is
  /// excess(-x (1 - x)², -x² (1 - x)).
  SEICHE_INLINE Lanes excess(double of_upper, double of_lower) const {
    return of_upper * upper_rise_ + of_lower * lower_rise_;
  }
  SEICHE_INLINE const Lanes& mean() const { return mean_; }

 private:
  Lanes mean_;
  Lanes upper_rise_;
  Lanes lower_rise_;
};

}  // namespace seiche::transport
