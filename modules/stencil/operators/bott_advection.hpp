// Bott's (1989) positive-definite advection, with area-preserving parabolas.
#pragma once

#include "modules/stencil/stage.hpp"

namespace seiche::stencil {

/// What becomes of each cell's content during one step.
struct BottParts {
  Quantity kept, onward, back;

  /// Of each cell after the step along `d`.
  constexpr Quantity content(Offset d) const {
    return stage([&](Point p) {
      return kept(p) + p.if_level(-d, onward(p - d)) + p.if_level(d, back(p + d));
    });
  }
};

/// Splits the content, density times `q`, for one step along `d`. `crossing` is the density that
/// passes the face between p - d and p in the step; no cell may lose more than it holds. Nothing
/// crosses the ends of a column.
constexpr BottParts bott_parts(Quantity q, const auto& density, const auto& crossing, Offset d) {
  const auto parts = stage([&](Point p) {
    const Value before = p.if_level(-d, q(p - d), q(p));
    const Value after = p.if_level(d, q(p + d), q(p));
    const Value slope = .25 * (after - before);
    const Value curvature = (1. / 12) * (after + before - 2. * q(p));
    const Value volume = 1. / density(p);
    // The parabola's integral over the part of the cell that leaves through one face.
    const auto leaving = [&](Value mass, Value tilt) {
      const Value courant = mass * volume;
      return max(mass * (q(p) + (1. - courant) * (tilt + curvature * (1. - 2. * courant))), 0.);
    };
    const Value onward = leaving(p.if_level(d, max(crossing(p + d), 0.)), slope);
    const Value back = leaving(p.if_level(-d, max(-crossing(p), 0.)), -slope);
    const Value content = density(p) * q(p);
    const Value wanted = onward + back;
    // A cell that is asked for more than it holds is emptied exactly, whatever the rounding.
    const Value kept = where(wanted < content, content - wanted, min(content, 0.));
    const Value share = min(wanted, max(content, 0.)) / where(wanted > 0., wanted, 1.);
    return std::array{kept, share * onward, share * back};
  });
  return {parts[0], parts[1], parts[2]};
}

/// The content of each cell after such a step.
constexpr Quantity bott_step(Quantity q, const auto& density, const auto& crossing, Offset d) {
  return bott_parts(q, density, crossing, d).content(d);
}

/// One step of `q` with the Courant numbers on the faces. Reaches 2 points along the direction.
template <int di, int dj>
struct BottAdvection {
  constexpr auto operator()(Quantity q, Quantity courant) const {
    return bott_step(q, [](Point) { return Value(1.); }, courant, {di, dj, 0});
  }
};

using BottAdvectionX = BottAdvection<1, 0>;
using BottAdvectionY = BottAdvection<0, 1>;

}  // namespace seiche::stencil
