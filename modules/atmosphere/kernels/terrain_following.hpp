// Centred differences on an Arakawa C grid, in the terrain-following height coordinate of Gal-Chen
// and Somerville (1975, J. Comput. Phys. 17). Over ground of height h, under a lid at H:
//   z = h + G zeta,  G = 1 - h / H,
//   G dp/dx at constant z = G dp/dx at constant zeta - (1 - zeta / H) dh/dx dp/dzeta.
#pragma once

#include "modules/atmosphere/constants.hpp"
#include "modules/atmosphere/variables.hpp"
#include "modules/stencil/operators/flux_advection.hpp"

namespace seiche::atmosphere {

using stencil::face_mean;
using stencil::I;
using stencil::J;
using stencil::K;
using stencil::Point;
using stencil::Quantity;
using stencil::stage;
using stencil::Value;

struct TerrainFollowingGrid {
  Terrain<Quantity> terrain;
  Spacing<Value> spacing;

  constexpr Value per_length(Offset d) const {
    return 1. / (d == I ? spacing.x : d == J ? spacing.y : spacing.z);
  }

  /// The derivative on the face between p - d and p.
  constexpr Value derivative(Quantity q, Point p, Offset d) const {
    return (q(p) - q(p - d)) * per_length(d);
  }

  constexpr Value horizontal_divergence(Quantity fx, Quantity fy, Point p) const {
    return derivative(fx, p + I, I) + derivative(fy, p + J, J);
  }

  /// `through_lid` stands for the flux above the last level.
  constexpr Value divergence(Quantity fx, Quantity fy, Quantity fz, Point p,
                             Value through_lid = 0.) const {
    return horizontal_divergence(fx, fy, p) +
           (p.if_has(K, fz(p + K), through_lid) - fz(p)) * per_length(K);
  }

  /// The share of the terrain's slope that is left at `above` levels over the point's lower face.
  static constexpr Value flattening(Point p, double above) {
    return 1. - (p.level() + above) * (1. / p.levels());
  }

  /// The vertical momentum of air that moves along the lower face of each cell.
  constexpr Quantity climb(Quantity u, Quantity v) const {
    const Quantity at_centre = stage([&](Point p) {
      const auto on_face = [&](Quantity momentum, Point face, Offset d) {
        return momentum(face) * (terrain.height(face) - terrain.height(face - d));
      };
      return (.5 * per_length(I)) * (on_face(u, p, I) + on_face(u, p + I, I)) +
             (.5 * per_length(J)) * (on_face(v, p, J) + on_face(v, p + J, J));
    });
    return stage([&](Point p) {
      return flattening(p, 0) * p.if_has(-K, face_mean(at_centre, p, K), at_centre(p));
    });
  }

  /// G times the gradient of the pressure at constant height, on the faces across i and j. `mass`
  /// is a function of a point. The vertical gradient that the slope brings in is taken as the
  /// weight of the air plus a remainder on the lower faces, whose mean is the transpose of `climb`.
  /// The term then does no net work; with a plain centred difference, waves grow over slopes.
  constexpr std::array<Quantity, 2> pressure_gradient(Quantity pressure, const auto& mass) const {
    const Quantity remainder = stage([&](Point p) {
      const Value weight = (.5 * gravity) * (mass(p) + mass(p - K));
      return p.if_has(-K, flattening(p, 0) * (derivative(pressure, p, K) + weight));
    });
    const Quantity vertical = stage([&](Point p) {
      return .5 * (remainder(p) + p.if_has(K, remainder(p + K))) -
             gravity * flattening(p, .5) * mass(p);
    });
    const auto along = [&](Offset d) {
      return stage([&](Point p) {
        const Value stretch = 1. - face_mean(terrain.height, p, d) * (per_length(K) / p.levels());
        return stretch * derivative(pressure, p, d) -
               derivative(terrain.height, p, d) * face_mean(vertical, p, d);
      });
    };
    return {along(I), along(J)};
  }
};

}  // namespace seiche::atmosphere
