// The slow tendencies S, which each stage of the third-order Runge-Kutta scheme of Wicker and
// Skamarock (2002, Mon. Wea. Rev. 130) computes once, with their upwind fluxes. For q = u, v, w and
// theta, and the mass flux M:
//   S = -div(M q) + Coriolis force + rho nu laplacian(q),
//   state' = state + dt/3 S(state),  state'' = state + dt/2 S(state'),
//   new = state + dt S(state'').
// The absorber is Rayleigh damping by a backward Euler step: q += (target - q) r dt / (1 + r dt).
#pragma once

#include "modules/atmosphere/constants.hpp"
#include "modules/atmosphere/kernels/terrain_following.hpp"

namespace seiche::atmosphere {

constexpr Flow<Quantity> flow_of(const Conserved<Quantity>& state) {
  return {stage([&](Point p) { return state.u(p) / face_mean(state.mass, p, I); }),
          stage([&](Point p) { return state.v(p) / face_mean(state.mass, p, J); }),
          stage([&](Point p) {
            return state.w(p) / p.if_has(-K, face_mean(state.mass, p, K), state.mass(p));
          }),
          stage([&](Point p) { return state.theta(p) / state.mass(p); })};
}

constexpr Quantity pressure_of(const Conserved<Quantity>& state, const Terrain<Quantity>& terrain) {
  return stage([&](Point p) {
    const Value rho_theta = state.theta(p) * terrain.inverse_stretch(p);
    return standard_pressure * pow((gas_constant / standard_pressure) * rho_theta, heat_ratio);
  });
}

/// The flux of mass through the lower face of each cell.
constexpr Quantity level_flux_of(const Conserved<Quantity>& state,
                                 const TerrainFollowingGrid& grid) {
  const Quantity climb = grid.climb(state.u, state.v);
  return stage([&](Point p) {
    return p.if_has(-K, (state.w(p) - climb(p)) * grid.terrain.inverse_stretch(p));
  });
}

/// Gives the flow, the flux through the levels, the pressure law, and the pressure that the first
/// acoustic step starts from.
struct Diagnose {
  constexpr auto operator()(Conserved<Quantity> state, Quantity first_theta,
                            Quantity reference_pressure, Terrain<Quantity> terrain,
                            Spacing<Value> spacing) const {
    const Quantity pressure = pressure_of(state, terrain);
    const PressureLaw<Quantity> law{
        stage([&](Point p) { return (1 - heat_ratio) * pressure(p) - reference_pressure(p); }),
        stage([&](Point p) { return heat_ratio * pressure(p) / state.theta(p); })};
    return std::tuple{flow_of(state), level_flux_of(state, {terrain, spacing}), law,
                      stage([&](Point p) { return law.slope(p) * first_theta(p); })};
  }
};

/// The mass fluxes through the faces of the cells.
struct Carriers {
  Quantity x, y, z;

  /// Fluxes of `q`, which lies half a step `stagger` before the centres: fifth-order upwind along
  /// the levels, third-order across them, and centred beside the ground and the lid.
  constexpr std::array<Quantity, 3> fluxes(Quantity q, Offset stagger) const {
    const auto carrier = [&](Quantity flux, Point p) {
      return stagger == Offset{} ? flux(p) : face_mean(flux, p, stagger);
    };
    return {stage([&](Point p) { return stencil::upwind5_flux(carrier(x, p), q, p, I); }),
            stage([&](Point p) { return stencil::upwind5_flux(carrier(y, p), q, p, J); }),
            stage([&](Point p) {
              const Value mass = carrier(z, p);
              return p.on({2, -2}, stencil::upwind3_flux(mass, q, p, K),
                          p.if_has(-K, mass * face_mean(q, p, K)));
            })};
  }
};

struct HorizontalTendencies {
  static constexpr stencil::Tuning gpu_tuning{.rows = 1, .teams = 3};

  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> flow, Quantity level_flux,
                            Quantity pressure_offset, Quantity reference_mass,
                            std::array<Quantity, 2> geostrophic, Terrain<Quantity> terrain,
                            Spacing<Value> spacing, Value coriolis) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const auto gradient =
        grid.pressure_gradient(pressure_offset, [&](Point p) { return -reference_mass(p); });
    const auto tendency = [&](Quantity wind, Offset d, Quantity other, Quantity balanced) {
      const auto flux = Carriers{state.u, state.v, level_flux}.fluxes(wind, d);
      const Offset across = I + J - d;
      const Quantity excess = stage([&](Point p) { return other(p) - balanced(p); });
      return stage([&](Point p) {
        const Value crosswind = .5 * (face_mean(excess, p, d) + face_mean(excess, p + across, d));
        const Value turning = d == I ? coriolis : -coriolis;
        return turning * face_mean(state.mass, p, d) * crosswind -
               grid.divergence(flux[0], flux[1], flux[2], p) - gradient[d == I ? 0 : 1](p);
      });
    };
    return std::array{tendency(flow.u, I, flow.v, geostrophic[1]),
                      tendency(flow.v, J, flow.u, geostrophic[0])};
  }
};

/// Of w and theta. The acoustic steps carry theta with centred fluxes, so its slow tendency is only
/// what the upwind fluxes add to those.
struct VerticalTendencies {
  static constexpr stencil::Tuning gpu_tuning{.rows = 1, .teams = 3};

  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> flow, Quantity level_flux,
                            Quantity pressure_offset, Quantity reference_mass,
                            Terrain<Quantity> terrain, Spacing<Value> spacing) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const Carriers carriers{state.u, state.v, level_flux};
    const auto of_w = carriers.fluxes(flow.w, K);
    const auto of_theta = carriers.fluxes(flow.theta, {});
    const auto excess = [&](Quantity upwind, Quantity carrier, Offset d) {
      return stage([&](Point p) {
        return p.if_level(-d, upwind(p) - carrier(p) * face_mean(flow.theta, p, d));
      });
    };
    const Quantity fx = excess(of_theta[0], state.u, I);
    const Quantity fy = excess(of_theta[1], state.v, J);
    const Quantity fz = excess(of_theta[2], level_flux, K);
    return std::array{stage([&](Point p) {
                        const Value below_lid = .25 * level_flux(p) * flow.w(p);
                        return p.if_has(
                            -K, gravity * face_mean(reference_mass, p, K) -
                                    grid.derivative(pressure_offset, p, K) -
                                    grid.divergence(of_w[0], of_w[1], of_w[2], p, below_lid));
                      }),
                      stage([&](Point p) { return -grid.divergence(fx, fy, fz, p); })};
  }
};

/// Adds constant viscosity and conduction along the levels and across them, with free slip. It acts
/// on the departure from the base state, so that it leaves the stratification and the shear alone.
struct AddViscosity {
  constexpr auto operator()(Flow<Quantity> tendency, Quantity mass, Flow<Quantity> flow,
                            Quantity reference_theta, std::array<Quantity, 2> reference_wind,
                            Terrain<Quantity> terrain, Spacing<Value> spacing,
                            Value viscosity) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const auto add = [&](Quantity to, Quantity q, Offset stagger) {
      return stage([&](Point p) {
        const auto curvature = [&](Offset d, Value beyond) {
          return (p.if_level(d, q(p + d), beyond) + p.if_level(-d, q(p - d), q(p)) - 2. * q(p)) *
                 square(grid.per_length(d));
        };
        const Value at_lid = stagger == K ? Value(0.) : q(p);
        const Value laplacian = curvature(I, 0.) + curvature(J, 0.) +
                                curvature(K, at_lid) * square(terrain.inverse_stretch(p));
        return to(p) + viscosity * p.if_level(-stagger, face_mean(mass, p, stagger)) * laplacian;
      });
    };
    const auto departure = [&](Quantity q, Quantity reference) {
      return stage([&](Point p) { return q(p) - reference(p); });
    };
    return Flow<Quantity>{add(tendency.u, departure(flow.u, reference_wind[0]), I),
                          add(tendency.v, departure(flow.v, reference_wind[1]), J),
                          add(tendency.w, flow.w, K),
                          add(tendency.theta, departure(flow.theta, reference_theta), {})};
  }
};

/// Relaxes the flow towards a target, implicitly, at the sum of two rates. Mass is left alone.
struct Absorb {
  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> target, Quantity top_rate,
                            Quantity side_rate, Value dt) const {
    const Quantity share = stage([&](Point p) {
      const Value pull = dt * (top_rate(p) + side_rate(p));
      return pull / (1. + pull);
    });
    const auto relax = [&](Quantity conserved, Quantity goal, Offset stagger) {
      return stage([&](Point p) {
        const Value gap = face_mean(state.mass, p, stagger) * goal(p) - conserved(p);
        return conserved(p) + share(p) * p.if_level(-stagger, gap);
      });
    };
    return Flow<Quantity>{relax(state.u, target.u, I), relax(state.v, target.v, J),
                          relax(state.w, target.w, K), relax(state.theta, target.theta, {})};
  }
};

}  // namespace seiche::atmosphere
