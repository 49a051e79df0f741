// The eikonal equation |grad T| = s at one node, factored as T = d tau, where d is the distance
// from the station (Fomel, Luo and Zhao 2009, J. Comput. Phys. 228). The mean slowness tau is
// smooth at the station, where T is not. Godunov's upwind scheme takes, along each axis, the side
// that the wave comes from, and one-sided differences of second order:
//
//   sum over axes of max(0, tau x / d^2 + (3 tau - 4 tau_1 + tau_2) / 2h)^2 = (s / d)^2
//
// x is the offset from the station, counted in the direction of travel. Slowness is in units of
// the model's least, so tau >= 1.
#pragma once

#include "core/layout/strict_arithmetic.hpp"

namespace seiche::tomography::detail {

/// Of one station for each lane.
using Lanes = Pack<float>;

/// The tau of nodes that no wave has reached yet, and of those around the grid.
inline constexpr float unreached = 1e15F;
inline constexpr float most_reached = 1e9F;

/// An axis adds weight * max(0, tau - threshold)^2 to the equation.
struct UpwindTerm {
  Lanes threshold;
  Lanes weight;
};

/// tau at the two nodes on either side of a node.
struct AxisNeighbours {
  Lanes before_2, before_1, after_1, after_2;
};

/// `offset` is x / h, `nearness` is (h / d)^2, and `per_square` is 1 / h^2.
SEICHE_INLINE UpwindTerm upwind_term(const AxisNeighbours& tau, Lanes offset, Lanes nearness,
                                     float per_square) {
  const Lanes rise = offset * nearness;  // of ln d over one spacing
  // The times of the nearest nodes, over d.
  const Lanes before = tau.before_1 - tau.before_1 * rise;
  const Lanes after = tau.after_1 + tau.after_1 * rise;
  const auto from_before = before < after;
  const Lanes tau_1 = from_before ? tau.before_1 : tau.after_1;
  const Lanes tau_2 = from_before ? tau.before_2 : tau.after_2;
  // Where the farther node is later than the nearer, as beside a head wave, it counts as equally
  // early. Unlike a switch to first order, that is continuous, so the sweeps do not flicker.
  const Lanes extrapolated = max(2.0F * tau_1 - tau_2, min(after, before));
  // First order within three spacings of the station and at the grid's faces costs no order.
  const auto second_order = max(nearness * (9 * most_reached), tau_2) < most_reached;
  const Lanes half = second_order ? splat(0.5F) : Lanes{};
  const Lanes slope = (from_before ? 1.0F + rise : 1.0F - rise) + half;
  return {(tau_1 + half * extrapolated) / slope, slope * slope * per_square};
}

/// a tau^2 - 2 b tau + c = 0, whose discriminant is b^2 - a c.
struct Quadratic {
  Lanes a;
  Lanes b;
  Lanes discriminant;
};

/// The equation for the tau at which the three terms add up to `right_side`.
SEICHE_INLINE Quadratic godunov_equation(const UpwindTerm& x, const UpwindTerm& y,
                                         const UpwindTerm& z, Lanes right_side) {
  const Lanes zero = strict::opaque(Lanes{});  // GCC takes two instructions for max(a, constant)
  const auto square = [](Lanes value) SEICHE_INLINE_LAMBDA { return value * value; };
  // An axis takes part if, at its threshold, the other two fall short of the right side.
  const auto weight_of = [&](const UpwindTerm& a, const UpwindTerm& b,
                             const UpwindTerm& c) SEICHE_INLINE_LAMBDA {
    const Lanes others = b.weight * square(max(a.threshold - b.threshold, zero)) +
                         c.weight * square(max(a.threshold - c.threshold, zero));
    return others < right_side ? a.weight : zero;
  };
  const Lanes wx = weight_of(x, y, z);
  const Lanes wy = weight_of(y, z, x);
  const Lanes wz = weight_of(z, x, y);
  const Lanes sum = wx + wy + wz;
  // In this form the discriminant loses no digits to the thresholds' common part.
  const Lanes discriminant = sum * right_side - wx * wy * square(x.threshold - y.threshold) -
                             wy * wz * square(y.threshold - z.threshold) -
                             wz * wx * square(z.threshold - x.threshold);
  return {sum, wx * x.threshold + wy * y.threshold + wz * z.threshold, max(discriminant, zero)};
}

SEICHE_INLINE Lanes larger_root(const Quadratic& equation) {
  const Lanes tau = (equation.b + square_root(equation.discriminant)) / equation.a;
  return tau < most_reached ? max(tau, splat(1.0F)) : splat(unreached);
}

}  // namespace seiche::tomography::detail
