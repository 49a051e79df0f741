// Kernels of the kinds that models are made of, written plainly and without tuning, as benchmarks.
#pragma once

#include "modules/stencil/operators/kessler.hpp"

namespace seiche::stencil {

/// A leapfrog step of the wave equation, of eighth order in space.
struct AcousticStep {
  constexpr auto operator()(Quantity before, Quantity now, Quantity courant_squared) const {
    constexpr std::array weights{-205. / 72, 8. / 5, -1. / 5, 8. / 315, -1. / 560};
    return stage([&](Point p) {
      Value laplacian = 3 * weights[0] * now(p);
      for (int distance = 1; distance <= 4; ++distance) {
        const auto pair = [&](Offset d) {
          return p.if_level(d, now(p + d)) + p.if_level(-d, now(p - d));
        };
        laplacian +=
            weights[distance] * (pair(distance * I) + pair(distance * J) + pair(distance * K));
      }
      return 2. * now(p) - before(p) + courant_squared(p) * laplacian;
    });
  }
};

/// The mean of `q` over what crosses each face along `d`, from monotone parabolas.
constexpr Quantity parabolic_face_values(Quantity q, Quantity courant, Offset d) {
  const auto signed_like = [](const Value& sign, const Value& size) {
    return where(sign < 0., -size, size);
  };
  const Quantity slope = stage([&](Point p) {
    const Value centred = .25 * (q(p + d) - q(p - d));
    return signed_like(centred, min(abs(centred), max(q(p - d), q(p), q(p + d)) - q(p),
                                    q(p) - min(q(p - d), q(p), q(p + d))));
  });
  const Quantity face =
      stage([&](Point p) { return .5 * (q(p - d) + q(p)) + (1. / 3) * (slope(p - d) - slope(p)); });
  const auto ends = stage([&](Point p) {  // less the cell's mean
    const Value bound = 2. * slope(p);
    const auto limited = [&](Point at) {
      return signed_like(bound, min(abs(bound), abs(face(at) - q(p))));
    };
    return std::array{-limited(p), limited(p + d)};
  });
  return stage([&](Point p) {
    const Value c = courant(p);
    const auto curvature = [&](Point cell) { return ends[0](cell) + ends[1](cell); };
    return where(c > 0., q(p - d) + (1. - c) * (ends[1](p - d) - c * curvature(p - d)),
                 q(p) + (1. + c) * (ends[0](p) + c * curvature(p)));
  });
}

/// Flux-form transport on each level, in which each direction's flux sees half a step of the other.
struct ParabolicTransport {
  constexpr auto operator()(Quantity q, Quantity cx, Quantity cy) const {
    const auto advanced = [&](Quantity faces, Quantity c, Offset d) {
      return stage([&](Point p) {
        return (q(p) + c(p) * faces(p) - c(p + d) * faces(p + d)) / (1. + c(p) - c(p + d));
      });
    };
    const Quantity plain_x = parabolic_face_values(q, cx, I);
    const Quantity plain_y = parabolic_face_values(q, cy, J);
    const Quantity later_x = parabolic_face_values(advanced(plain_y, cy, J), cx, I);
    const Quantity later_y = parabolic_face_values(advanced(plain_x, cx, I), cy, J);
    const Quantity fx = stage([&](Point p) { return cx(p) * (plain_x(p) + later_x(p)); });
    const Quantity fy = stage([&](Point p) { return cy(p) * (plain_y(p) + later_y(p)); });
    return stage([&](Point p) { return q(p) + .5 * (fx(p) - fx(p + I) + fy(p) - fy(p + J)); });
  }
};

/// Kessler's scheme with a single step of the rain's fall.
struct KesslerStep {
  constexpr auto operator()(MoistAir<Quantity> air, Quantity density, Quantity exner, Value dt,
                            Value dz) const {
    const Quantity rain = air.rain;
    const Quantity flux =
        stage([&](Point p) { return density(p) * rain(p) * rain_speed(rain(p), density(p)); });
    air.rain = stage([&](Point p) {
      return rain(p) + (dt / dz) * (p.if_has(K, flux(p + K)) - flux(p)) / density(p);
    });
    return KesslerConversions{}(air, density, exner, dt);
  }
};

/// An implicit step of vertical sound on layers that move with the air. Level 0 is the top, and
/// thicknesses are negative. Gives the new w and thickness.
struct VerticalSound {
  constexpr auto operator()(Quantity w, Quantity thickness, Quantity mass, Quantity theta,
                            Quantity hydrostatic, Value dt) const {
    constexpr double gamma = 1.4;
    const auto gas = [&](Point p) { return -287.04 * mass(p) * theta(p); };
    const Quantity pressure = stage([&](Point p) { return pow(gas(p) / thickness(p), gamma); });
    const auto excess = [&](Point p) { return pressure(p) - hydrostatic(p); };
    const auto stiffness = [&](Point p) { return gamma * dt * dt * pressure(p) / thickness(p); };
    const Quantity next = tridiagonal([&](Point p) {
      const Value above = p.if_has(-K, stiffness(p - K));
      return Row{above, mass(p) - above - stiffness(p), stiffness(p),
                 mass(p) * w(p) + dt * (excess(p) - p.if_has(-K, excess(p - K)))};
    });
    return std::array{next, stage([&](Point p) {
                        const Value squeezed =
                            pressure(p) -
                            (1. / dt) * stiffness(p) * (next(p) - p.if_has(K, next(p + K)));
                        return gas(p) * pow(max(squeezed, .05 * hydrostatic(p)), -1 / gamma);
                      })};
  }
};

// An iteration of conjugate gradients for the seven-point Laplacian, in three calls.

struct LaplacianProduct {
  constexpr auto operator()(Quantity d) const {
    return stage([&](Point p) {
      Value product = 6. * d(p);
      for (const Offset step : {I, -I, J, -J, K, -K}) product -= p.if_level(step, d(p + step));
      return std::array{product, product * d(p)};
    });
  }
};

struct ReduceResidual {
  constexpr auto operator()(Quantity r, Quantity product, Value alpha) const {
    return stage([&](Point p) {
      const Value next = r(p) - alpha * product(p);
      return std::array{next, square(next)};
    });
  }
};

struct AdvanceAndTurn {
  constexpr auto operator()(Quantity x, Quantity d, Quantity r, Value alpha, Value beta) const {
    return stage([&](Point p) { return std::array{x(p) + alpha * d(p), r(p) + beta * d(p)}; });
  }
};

}  // namespace seiche::stencil
