// Between the conserved variables and the weather, by the ideal gas law
//   p = p0 (R rho theta / p0)^(cp / cv),
// and the Courant-Friedrichs-Lewy limits of the two time steps. That of advection is from Wicker
// and Skamarock (2002, Mon. Wea. Rev. 130):
//   dt_sound c sqrt(1/dx^2 + 1/dy^2) < 1,  dt (|u|/dx + |v|/dy + |w|/dz) < 1.42.
#pragma once

#include <limits>

#include "modules/atmosphere/kernels/slow.hpp"

namespace seiche::atmosphere {

/// On the west and the south faces.
struct OnSideFaces {
  constexpr auto operator()(Quantity q) const {
    return stage([&](Point p) { return std::array{face_mean(q, p, I), face_mean(q, p, J)}; });
  }
};

/// The equation of state, solved for the mass.
struct MassAtRest {
  constexpr auto operator()(Quantity pressure, Quantity theta, Terrain<Quantity> terrain) const {
    return stage([&](Point p) {
      return (standard_pressure / gas_constant) *
             pow(pressure(p) * (1 / standard_pressure), 1 / heat_ratio) /
             (theta(p) * terrain.inverse_stretch(p));
    });
  }
};

struct FromWeather {
  constexpr auto operator()(Quantity density, Flow<Quantity> flow, Terrain<Quantity> terrain,
                            Spacing<Value> spacing) const {
    const Quantity mass = stage([&](Point p) { return density(p) / terrain.inverse_stretch(p); });
    const Quantity u = stage([&](Point p) { return flow.u(p) * face_mean(mass, p, I); });
    const Quantity v = stage([&](Point p) { return flow.v(p) * face_mean(mass, p, J); });
    const Quantity climb = TerrainFollowingGrid{terrain, spacing}.climb(u, v);
    return Conserved<Quantity>{mass, u, v, stage([&](Point p) {
                                 return p.if_has(-K, flow.w(p) * face_mean(mass, p, K), climb(p));
                               }),
                               stage([&](Point p) { return flow.theta(p) * mass(p); })};
  }
};

/// Gives the density, the flow and the pressure.
struct ToWeather {
  constexpr auto operator()(Conserved<Quantity> state, Terrain<Quantity> terrain) const {
    return std::tuple{stage([&](Point p) { return state.mass(p) * terrain.inverse_stretch(p); }),
                      flow_of(state), pressure_of(state, terrain)};
  }
};

/// The inverse of the longest stable acoustic step. `across` is 0 for a slice and else 1.
struct SoundRate {
  constexpr auto operator()(Quantity density, Quantity pressure, Terrain<Quantity> terrain,
                            Spacing<Value> spacing, Value across) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    return stage([&](Point p) {
      // On a slope, the explicit terms also see part of the short vertical waves.
      const auto wavenumber = [&](Offset d) {
        const Value slope = abs(grid.derivative(terrain.height, p, d));
        return grid.per_length(d) + .5 * slope * terrain.inverse_stretch(p) * grid.per_length(K);
      };
      const Value speed_squared = heat_ratio * pressure(p) / density(p);
      // Divergence damping narrows the forward-backward limit of 1.
      return sqrt(speed_squared * (square(wavenumber(I)) + across * square(wavenumber(J)))) *
             (1 / 0.9);
    });
  }
};

/// The inverse of the longest stable step of the slow terms. Three Runge-Kutta stages bear upwind
/// advection up to a Courant number of 1.42, and decay of up to 2.5 a step. With `tracers` at 1,
/// no cell may lose more than it holds along one axis either.
struct SlowRate {
  constexpr auto operator()(Conserved<Quantity> state, Terrain<Quantity> terrain,
                            Spacing<Value> spacing, Value across, Value viscosity, Value coriolis,
                            Value tracers) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const Quantity level_flux = level_flux_of(state, grid);
    return stage([&](Point p) {
      const auto outflow = [&](Quantity flux, Offset d) {
        return (p.if_level(d, max(flux(p + d), 0.)) - min(flux(p), 0.)) * grid.per_length(d);
      };
      const Value x = outflow(state.u, I);
      const Value y = across * outflow(state.v, J);
      const Value z = outflow(level_flux, K);
      const Value volume = 1. / state.mass(p);
      const Value wavenumber_squared =
          4. * (square(grid.per_length(I)) + across * square(grid.per_length(J)) +
                square(grid.per_length(K) * terrain.inverse_stretch(p)));
      const Value rate = max((x + y + z) * volume * (1 / 1.42) + abs(coriolis) / 1.73 +
                                 wavenumber_squared * (viscosity / 2.5),
                             tracers * max(x, max(y, z)) * volume);
      return where(state.mass(p) > 0. && state.theta(p) > 0., rate,
                   std::numeric_limits<double>::infinity());
    });
  }
};

}  // namespace seiche::atmosphere
