// Between the moist air that the dynamics carry and that of Kessler's scheme (Klemp and Wilhelmson
// 1978, J. Atmos. Sci. 35). With the mixing ratios r, for each kg of dry air, and their sum r_t:
//   q = r / (1 + r_t),  theta_rho = theta (1 + r_v Rv / Rd) / (1 + r_t).
// Rain that falls takes its mass with it, and leaves the dry air and the wind as they are.
#pragma once

#include "modules/atmosphere/kernels/terrain_following.hpp"
#include "modules/stencil/operators/kessler.hpp"

namespace seiche::atmosphere {

using stencil::MoistAir;

constexpr Value all_water(const MoistAir<Quantity>& air, Point p) {
  return air.vapour(p) + air.cloud(p) + air.rain(p);
}

/// From theta and r to theta_rho and q.
struct ToShares {
  constexpr auto operator()(MoistAir<Quantity> air) const {
    const auto parts = stage([&](Point p) {
      const Value water = all_water(air, p);
      const Value dry = 1. / (1. + water);
      return std::array{air.theta(p) * density_theta_factor(air.vapour(p), water),
                        air.vapour(p) * dry, air.cloud(p) * dry, air.rain(p) * dry};
    });
    return MoistAir<Quantity>{parts[0], parts[1], parts[2], parts[3]};
  }
};

struct ToMixingRatios {
  constexpr auto operator()(MoistAir<Quantity> air) const {
    const auto parts = stage([&](Point p) {
      const Value per_dry = 1. / (1. - all_water(air, p));
      const Value vapour = air.vapour(p) * per_dry;
      return std::array{air.theta(p) / density_theta_factor(vapour, all_water(air, p) * per_dry),
                        vapour, air.cloud(p) * per_dry, air.rain(p) * per_dry};
    });
    return MoistAir<Quantity>{parts[0], parts[1], parts[2], parts[3]};
  }
};

/// `conserved` has Conserved::theta and the shares of water. Gives the same, the precipitation, and
/// the new mass.
struct WarmRain {
  constexpr auto operator()(MoistAir<Quantity> conserved, Quantity precipitation, Quantity mass,
                            Quantity inverse_stretch, Value dz, Value dt) const {
    MoistAir<Quantity> shares = conserved;
    shares.theta = stage([&](Point p) { return conserved.theta(p) / mass(p); });
    const Quantity dry_mass = stage([&](Point p) { return mass(p) * (1. - all_water(shares, p)); });
    const Quantity density = stage([&](Point p) { return dry_mass(p) * inverse_stretch(p); });
    const Quantity exner = stage([&](Point p) {
      const Value rho_theta = conserved.theta(p) * inverse_stretch(p);
      return pow((gas_constant / standard_pressure) * rho_theta, heat_ratio - 1);
    });
    const Quantity thickness = stage([&](Point p) { return dz / inverse_stretch(p); });

    const auto rained =
        stencil::Kessler{}(ToMixingRatios{}(shares), precipitation, density, exner, thickness, dt);
    const MoistAir<Quantity> air = std::get<0>(rained);
    const Quantity new_mass =
        stage([&](Point p) { return dry_mass(p) * (1. + all_water(air, p)); });
    const MoistAir<Quantity> next = ToShares{}(air);
    const Quantity theta = stage([&](Point p) { return next.theta(p) * new_mass(p); });
    return std::tuple{MoistAir<Quantity>{theta, next.vapour, next.cloud, next.rain},
                      std::get<1>(rained), new_mass};
  }
};

/// The momenta of the same wind, after the mass has changed.
struct KeepWind {
  constexpr auto operator()(Conserved<Quantity> state, Quantity new_mass) const {
    const auto scaled = [&](Quantity momentum, Offset d) {
      return stage([&](Point p) {
        return momentum(p) * p.if_level(-d, face_mean(new_mass, p, d) / face_mean(state.mass, p, d),
                                        new_mass(p) / state.mass(p));
      });
    };
    return std::array{scaled(state.u, I), scaled(state.v, J), scaled(state.w, K)};
  }
};

/// The share of the same amount of a tracer.
struct KeepAmount {
  constexpr auto operator()(Quantity q, Quantity mass, Quantity new_mass) const {
    return stage([&](Point p) { return q(p) * (mass(p) / new_mass(p)); });
  }
};

struct WaterDensity {
  constexpr auto operator()(MoistAir<Quantity> air, Quantity mass) const {
    return stage([&](Point p) { return mass(p) * all_water(air, p); });
  }
};

}  // namespace seiche::atmosphere
