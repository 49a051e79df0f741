// One acoustic step of the split-explicit scheme of Klemp, Skamarock and Dudhia (2007, Mon. Wea.
// Rev. 135) for a height coordinate: forward-backward along the levels, implicit across them. With
// the momenta U, V and W, Theta = rho theta, the slow tendencies S, and p linear in Theta:
//   U += dt (S_u - dp/dx),  and V likewise;  then together, as one tridiagonal system for W,
//   W += dt (S_w - dp/dz - g rho),
//   rho -= dt div(U, V, W),
//   Theta += dt (S_theta - div(theta U, theta V, theta W)).
#pragma once

#include "modules/atmosphere/constants.hpp"
#include "modules/atmosphere/kernels/terrain_following.hpp"
#include "modules/stencil/column.hpp"

namespace seiche::atmosphere {

/// The weight of the new time level in the implicit terms. Above a half, it damps vertical sound.
inline constexpr double new_weight = 0.55;

/// How far the pressure is extrapolated, in steps, which damps horizontal sound.
inline constexpr double divergence_damping = 0.1;

/// The new U and V.
constexpr auto pushed(const Conserved<Quantity>& state, const Flow<Quantity>& slow,
                      const std::array<Quantity, 2>& gradient, Value dt) {
  return stage([&](Point p) {
    return std::array{state.u(p) + dt * (slow.u(p) - gradient[0](p)),
                      state.v(p) + dt * (slow.v(p) - gradient[1](p))};
  });
}

struct AdvanceHorizontal {
  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> slow, Quantity pressure,
                            Terrain<Quantity> terrain, Spacing<Value> spacing, Value dt) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    return pushed(state, slow, grid.pressure_gradient(pressure, state.mass), dt);
  }
};

/// `state` holds the new u and v beside the old mass, w and theta. Gives the new mass, w and theta,
/// and the pressure for the next step. `theta` and `stiffness`, the slope of the pressure law, are
/// those of the Runge-Kutta stage.
struct AdvanceVertical {
  static constexpr stencil::Tuning gpu_tuning{.rows = 2, .teams = 3};

  constexpr auto operator()(Conserved<Quantity> state, Flow<Quantity> slow, Quantity theta,
                            Quantity stiffness, Terrain<Quantity> terrain, Spacing<Value> spacing,
                            Value dt) const {
    const TerrainFollowingGrid grid{terrain, spacing};
    const auto heat_flux = [&](Quantity carrier, Offset d) {
      return stage([&](Point p) { return p.if_level(-d, carrier(p) * face_mean(theta, p, d)); });
    };

    // Mass and theta after all terms but those in the new w.
    const Quantity climb = grid.climb(state.u, state.v);
    const Quantity known_flux = stage([&](Point p) {
      return p.if_has(-K, ((1 - new_weight) * state.w(p) - climb(p)) * terrain.inverse_stretch(p));
    });
    const std::array heat{heat_flux(state.u, I), heat_flux(state.v, J), heat_flux(known_flux, K)};
    const auto known = stage(stencil::Cache::tile, [&](Point p) {
      return std::array{
          state.mass(p) - dt * grid.divergence(state.u, state.v, known_flux, p),
          state.theta(p) + dt * (slow.theta(p) - grid.divergence(heat[0], heat[1], heat[2], p))};
    });

    const auto weighted = [](Value next, Value old) {
      return new_weight * next + (1 - new_weight) * old;
    };
    const Quantity mass = stage([&](Point p) { return weighted(known[0](p), state.mass(p)); });
    const Quantity pressure =
        stage([&](Point p) { return stiffness(p) * weighted(known[1](p), state.theta(p)); });
    const auto sweep = [&](Point p) {  // what a unit of new w takes from the cell below it
      return (new_weight * dt * grid.per_length(K)) * terrain.inverse_stretch(p);
    };

    // The ground's row says that nothing crosses it.
    const Quantity w = stencil::tridiagonal([&](Point p) {
      const Value sound = (new_weight * dt * grid.per_length(K)) * sweep(p);
      const Value buoyancy = (.5 * gravity * new_weight * dt) * sweep(p);
      const auto face = [&](int rise) { return face_mean(theta, p + rise * K, K); };
      const Value force =
          slow.w(p) - grid.derivative(pressure, p, K) - gravity * face_mean(mass, p, K);
      return stencil::Row{
          p.if_has(-2 * K, buoyancy - sound * stiffness(p - K) * face(-1)),
          p.if_has(-K, 1. + sound * face(0) * (stiffness(p) + stiffness(p - K)), 1.),
          p.on({1, -2}, -buoyancy - sound * stiffness(p) * face(1)),
          p.if_has(-K, state.w(p) + dt * force)};
    });

    const auto remainder = [&](Quantity content, Quantity flux) {
      return stage(
          [&](Point p) { return content(p) - sweep(p) * (p.if_has(K, flux(p + K)) - flux(p)); });
    };
    const Quantity new_theta = remainder(known[1], heat_flux(w, K));
    return std::array{remainder(known[0], w),
                      stage([&](Point p) { return p.if_has(-K, w(p), climb(p)); }), new_theta,
                      stage([&](Point p) {
                        const Value change = new_theta(p) - state.theta(p);
                        return stiffness(p) * (new_theta(p) + divergence_damping * change);
                      })};
  }
};

}  // namespace seiche::atmosphere
