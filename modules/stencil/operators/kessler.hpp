// Kessler's warm rain, with the constants of Klemp and Wilhelmson (1978). Level 0 is at the ground.
// Water is in mixing ratios, kg/kg, and `density` is that of the dry air, kg/m3. Each part keeps
// the sum of density times thickness times water, to rounding.
#pragma once

#include "modules/stencil/loops.hpp"

namespace seiche::stencil {

template <class Part>
struct MoistAir {
  Part theta, vapour, cloud, rain;  ///< Potential temperature in K, and three mixing ratios

  constexpr auto members() const { return std::tie(theta, vapour, cloud, rain); }
};

/// Of rain, in m/s.
constexpr Value rain_speed(const Value& rain, const Value& density) {
  return where(rain > 0., 36.34 * pow(1e-3 * density * rain, 0.1364) * sqrt(1.2 / density), 0.);
}

/// Over water, by Tetens's formula, at a temperature in K and an Exner pressure.
constexpr Value saturation_mixing_ratio(const Value& temperature, const Value& exner) {
  return 3.8e-3 *
         exp(17.27 * (temperature - 273.) / (temperature - 36.) - (1 / 0.2875) * log(exner));
}

/// Cloud turns to rain, rain evaporates, and the air is brought to saturation, during `dt` seconds.
struct KesslerConversions {
  constexpr auto operator()(MoistAir<Quantity> air, Quantity density, Quantity exner,
                            Value dt) const {
    constexpr double heating = 2.5e6 / 1003;  // latent heat over heat capacity, K
    const auto next = stage([&](Point p) {
      const Value vapour = air.vapour(p), cloud = air.cloud(p), rain = air.rain(p);
      const Value unconverted = cloud - dt * max(1e-3 * (cloud - 1e-3), 0.);
      const Value cloud_left =
          max(where(rain > 0., unconverted / (1. + 2.2 * dt * pow(rain, 0.875)), unconverted), 0.);
      const Value more_rain = rain + (cloud - cloud_left);

      const Value temperature = exner(p) * air.theta(p);
      const Value saturation = saturation_mixing_ratio(temperature, exner(p));
      const Value excess = (vapour - saturation) / (1. + saturation * (237.3 * 17.27 * heating) /
                                                             square(temperature - 36.));
      const Value grams = 1e-3 * density(p);  // per cm3
      const Value hectopascals = 1000. * pow(exner(p), 1 / 0.2875);
      const Value ventilated =
          (1.6 + 124.9 * pow(grams * more_rain, 0.2046)) * pow(grams * more_rain, 0.525);
      const Value rate = ventilated * (saturation - vapour) /
                         (grams * (2.55e6 / hectopascals + 5.4e5 * saturation));
      const Value room = -excess - cloud_left;  // for vapour, once the cloud has evaporated
      const Value dried = where(min(room, more_rain) > 0., min(dt * rate, room, more_rain), 0.);
      const Value condensed = max(excess, -cloud_left);
      return std::array{air.theta(p) + heating / exner(p) * (condensed - dried),
                        vapour - condensed + dried, cloud_left + condensed, more_rain - dried};
    });
    return MoistAir<Quantity>{next[0], next[1], next[2], next[3]};
  }
};

/// Rain falls for `dt` seconds through layers of `thickness` metres, by upstream steps of a Courant
/// number of at most 0.8, whose number each column chooses. Gives the new rain, and what has left
/// each layer downward in kg/m2; a Surface takes from that the rain at the ground.
struct RainFall {
  constexpr auto operator()(Quantity rain, Quantity density, Quantity thickness, Value dt) const {
    const auto start = stage([&](Point) { return std::array{Value(0.), dt}; });
    const auto end = repeat_while(
        std::array{rain, start[0], start[1]},
        [](Point p, const auto& now) { return now[2](p) > 0.; },
        [&](const std::array<Quantity, 3>& now) {
          const Quantity left = now[2];  // seconds
          const Quantity rate = stage(Cache::tile, [&](Point p) {
            return rain_speed(now[0](p), density(p)) / thickness(p);
          });
          const Quantity fastest = column_max(rate);
          const Quantity step = stage([&](Point p) { return min(left(p), 0.8 / fastest(p)); });
          const auto mass = [&](Point p) { return density(p) * thickness(p); };
          const auto leaving = [&](Point p, Point from) {
            return step(p) * rate(from) * now[0](from) * mass(from);
          };
          return stage([&](Point p) {
            const Value gain = p.if_has(K, leaving(p, p + K)) - leaving(p, p);
            return std::array{now[0](p) + gain / mass(p), now[1](p) + leaving(p, p),
                              left(p) - step(p)};
          });
        });
    return std::array{end[0], end[1]};
  }
};

/// The whole scheme. Gives the new air, and `precipitation` (a Surface, in kg/m2) with this step's
/// added. Both may be written in place.
struct Kessler {
  constexpr auto operator()(MoistAir<Quantity> air, Quantity precipitation, Quantity density,
                            Quantity exner, Quantity thickness, Value dt) const {
    const auto fallen = RainFall{}(air.rain, density, thickness, dt);
    air.rain = fallen[0];
    return std::tuple{KesslerConversions{}(air, density, exner, dt),
                      stage([&](Point p) { return precipitation(p) + fallen[1](p); })};
  }
};

}  // namespace seiche::stencil
