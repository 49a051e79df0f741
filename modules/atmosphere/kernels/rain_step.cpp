// The water of the dynamical core, apart from its transport.

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/kernels/moisture.hpp"
#include "modules/stencil/apply.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {
namespace {

/// With the first three of `water`.
MoistAir<stencil::Field<>> moist_air(const stencil::Field<>& theta,
                                     const std::vector<stencil::Field<>>& water) {
  return {theta, water[0], water[1], water[2]};
}

}  // namespace

void DynamicalCore::to_shares_of_mass(const Weather& weather) {
  auto air = moist_air(weather.flow.theta, weather.water);
  apply(domain_, air, ToShares{}, air);
}

void DynamicalCore::to_mixing_ratios(Weather& weather) {
  weather.water = {slow_.u, slow_.v, slow_.w};  // which are free between steps
  auto air = moist_air(weather.flow.theta, weather.water);
  apply(domain_, air, ToMixingRatios{}, moist_air(weather.flow.theta, tracers_));
}

void DynamicalCore::make_rain(double dt) {
  auto air = moist_air(now_.theta, tracers_);
  apply(domain_, std::tie(air, precipitation_, next_.mass), WarmRain{}, air, precipitation_,
        now_.mass, terrain_.inverse_stretch, options_.spacing.z, dt);
  apply(domain_, std::tie(now_.u, now_.v, now_.w), KeepWind{}, now_, next_.mass);
  for (Field& tracer : passive_tracers())
    apply(domain_, tracer, KeepAmount{}, tracer, now_.mass, next_.mass);
  std::swap(now_.mass, next_.mass);
}

WaterBudget DynamicalCore::water_budget() {
  if (!options_.moist) return {};
  const double area = options_.spacing.x * options_.spacing.y;
  const double volume = area * options_.spacing.z;
  stencil::GlobalSum held;
  apply(domain_, held, WaterDensity{}, moist_air(now_.theta, tracers_), now_.mass);
  return {held * volume, stencil::sum(precipitation_) * area, water_entered_ * volume};
}

}  // namespace seiche::atmosphere
