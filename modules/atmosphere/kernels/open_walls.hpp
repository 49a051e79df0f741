// Open walls. The wind across one follows the radiation condition of Klemp and Wilhelmson (1978,
// J. Atmos. Sci. 35). Alone, that lets the mean pressure drift, so the wave that comes in is also
// relaxed to nothing. With the outward momentum U, a speed c of gravity waves, and primes for
// departures from the initial state:
//   dU/dt = -(u + c) dU/dn - (a / dx) (c U' - G p').
// A C grid has no face beyond its last cell. The condition therefore holds on the inner face of
// each outermost cell, and the wall's own face repeats that flux. Air that enters is like that of
// the second cell, since a wave on its way out has lifted it too, but is drawn by the share a to
// the initial state.
#pragma once

#include "modules/atmosphere/kernels/acoustic.hpp"

namespace seiche::atmosphere {

inline constexpr double radiation_speed = 30;  ///< c, in m/s
inline constexpr double anchoring = 0.1;       ///< a

/// `at_wall(face, cell, outward)` on the faces across `d` that the condition holds on or that
/// repeat it, and `inside` on the others. `cell` is the face's inner neighbour, and `outward` is 1
/// or -1.
constexpr Quantity with_walls(Quantity inside, Offset d, const auto& at_wall) {
  return stage([&](Point p) {
    const Value beyond_second = p.if_has(d, inside(p), at_wall(p, p - d, 1));
    return p.if_has(-d, p.if_has(-2 * d, beyond_second, at_wall(p, p, -1)),
                    at_wall(p + d, p + d, -1));
  });
}

/// The force of a pressure on the faces of the walls.
constexpr Value anchoring_force(const TerrainFollowingGrid& grid, Value pressure, Point cell,
                                Offset d, int outward) {
  return (outward * anchoring) * grid.per_length(d) * pressure / grid.terrain.inverse_stretch(cell);
}

/// Replaces the slow tendencies of u and v at the walls. The acoustic steps add the rest of p'.
struct Radiate {
  constexpr auto operator()(std::array<Quantity, 2> slow, Conserved<Quantity> state,
                            std::array<Quantity, 2> first_wind, Quantity pressure_offset,
                            Quantity first_pressure, Terrain<Quantity> terrain,
                            Spacing<Value> spacing, Value dt) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const auto across = [&](Quantity tendency, Quantity momentum, Quantity first, Offset d) {
      return with_walls(tendency, d, [&](Point face, Point cell, int outward) {
        const Value mass = face_mean(state.mass, face, d);
        const auto rate = [&](Value speed) {  // no faster than the step can bear
          return clamp(speed * grid.per_length(d), 0., 1. / dt);
        };
        const Value wind = (1. * outward) * momentum(face) / mass;
        return anchoring_force(grid, pressure_offset(cell) - first_pressure(cell), cell, d,
                               outward) -
               rate(radiation_speed + wind) * (momentum(face) - momentum(face - outward * d)) -
               anchoring * rate(radiation_speed) * (momentum(face) - mass * first(face));
      });
    };
    return std::array{across(slow[0], state.u, first_wind[0], I),
                      across(slow[1], state.v, first_wind[1], J)};
  }
};

/// The horizontal half of an acoustic step.
struct AdvanceBetweenWalls {
  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> slow, Quantity pressure,
                            Terrain<Quantity> terrain, Spacing<Value> spacing, Value dt) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const auto inside = grid.pressure_gradient(pressure, state.mass);
    const auto across = [&](Quantity gradient, Offset d) {
      return with_walls(gradient, d, [&](Point /*face*/, Point cell, int outward) {
        return -anchoring_force(grid, pressure(cell), cell, d, outward);
      });
    };
    return pushed(state, slow, {across(inside[0], I), across(inside[1], J)}, dt);
  }
};

/// Gives the products of the base wind's Coriolis force with the pressure gradient and with itself.
struct BaseWindBalance {
  constexpr auto operator()(Quantity pressure, Quantity mass, Quantity reference_mass,
                            std::array<Quantity, 2> wind, Terrain<Quantity> terrain,
                            Spacing<Value> spacing, Value coriolis) const {
    const auto gradient = TerrainFollowingGrid{terrain, spacing}.pressure_gradient(
        pressure, [&](Point p) { return mass(p) - reference_mass(p); });
    return stage([&](Point p) {
      const Value x = coriolis * mass(p) * wind[1](p), y = -coriolis * mass(p) * wind[0](p);
      return std::array{x * gradient[0](p) + y * gradient[1](p), x * x + y * y};
    });
  }
};

/// Replaces as much of each outermost cell's air as has come in during the step, and makes the west
/// and south walls' fluxes equal to their neighbours' again.
struct AdmitInflow {
  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> first, Spacing<Value> spacing,
                            Value dt) const {
    const auto share_through = [&](Quantity flux, Offset d, Value length) {
      return stage([&](Point p) {
        const Value inflow =
            p.if_has(-d, 0., max(flux(p), 0.)) + p.if_has(d, 0., max(-flux(p), 0.));
        return min((dt / length) * inflow / state.mass(p), 1.);
      });
    };
    const std::array shares{share_through(state.u, I, spacing.x),
                            share_through(state.v, J, spacing.y)};
    const auto renewed = [&](Quantity conserved, Quantity initial, Offset stagger) {
      const auto mass = [&](Point p) { return face_mean(state.mass, p, stagger); };
      const auto gain = [&](Point p, Offset d) {
        const auto value = [&](Point at) { return conserved(at) / mass(at); };
        const Value inner = p.if_has(-d, value(p - d), value(p + d));
        const Value entering = inner + anchoring * (initial(p) - inner);
        const Value share = face_mean(shares[d == I ? 0 : 1], p, stagger);
        return where(share > 0., share * (mass(p) * entering - conserved(p)), 0.);
      };
      return stage([&](Point p) {
        const Value along_i = stagger == I ? Value(0.) : gain(p, I);
        const Value along_j = stagger == J ? Value(0.) : gain(p, J);
        return conserved(p) + p.if_level(-stagger, along_i + along_j);
      });
    };
    const auto repeated = [&](Quantity flux, Offset d) {
      return stage([&](Point p) { return p.if_has(-d, flux(p), flux(p + d)); });
    };
    return Flow<Quantity>{repeated(renewed(state.u, first.u, I), I),
                          repeated(renewed(state.v, first.v, J), J), renewed(state.w, first.w, K),
                          renewed(state.theta, first.theta, {})};
  }
};

}  // namespace seiche::atmosphere
