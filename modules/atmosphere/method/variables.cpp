// What the dynamical core gives to history files and checkpoints.

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {

double DynamicalCore::total_mass() {
  return stencil::sum(now_.mass) * options_.spacing.x * options_.spacing.y * options_.spacing.z;
}

std::vector<stencil::AnyField<double>> DynamicalCore::prognostic_fields() const {
  std::vector<stencil::AnyField<double>> fields{now_.mass, now_.u, now_.v, now_.w, now_.theta};
  fields.insert(fields.end(), tracers_.begin(), tracers_.end());
  if (options_.moist) fields.push_back(precipitation_);
  return fields;
}

std::vector<Variable> DynamicalCore::constant_variables() {
  const Sounding& sounding = options_.sounding.value();
  slow_.u.fill_interior([&](Offset p) { return height(p); });
  slow_.v.fill_interior([&](Offset p) { return sounding.theta(height(p)); });
  return {
      {"terrain", "height of the ground", "m", "surface_altitude", Place::centre, terrain_.height},
      {"height", "height of the cells' centres", "m", "altitude", Place::centre, slow_.u},
      {"reference_theta", "potential temperature of the sounding", "K", "", Place::centre,
       slow_.v}};
}

std::vector<Variable> DynamicalCore::variables() {
  const auto [density, flow, tracers, water] = weather();
  std::vector<Variable> all{
      {"u", "wind along x", "m s-1", "x_wind", Place::west_face, flow.u},
      {"v", "wind along y", "m s-1", "y_wind", Place::south_face, flow.v},
      {"w", "upward wind", "m s-1", "upward_air_velocity", Place::lower_face, flow.w},
      {"theta", "potential temperature", "K", "air_potential_temperature", Place::centre,
       flow.theta},
      {"density", "density", "kg m-3", "air_density", Place::centre, density},
      {"pressure", "pressure", "Pa", "air_pressure", Place::centre, pressure_}};
  constexpr std::array standard_names{"humidity_mixing_ratio", "cloud_liquid_water_mixing_ratio",
                                      ""};
  for (std::size_t n = 0; n < water.size(); ++n) {
    const std::string name = water_names.at(n);
    all.push_back({name, "mixing ratio of " + name, "kg kg-1", standard_names.at(n), Place::centre,
                   water[n]});
  }
  if (options_.moist) {
    all.push_back({"precipitation", "rain on the ground since the start", "kg m-2",
                   "rainfall_amount", Place::centre, precipitation_});
  }
  for (const Field& tracer : tracers) {
    all.push_back(
        {tracer.name(), "mixing ratio of " + tracer.name(), "1", "", Place::centre, tracer});
  }
  return all;
}

std::vector<Total> DynamicalCore::totals() {
  std::vector<Total> all{{"total_mass", "mass of all air", "kg", total_mass()}};
  if (!options_.moist) return all;
  const WaterBudget water = water_budget();
  all.push_back({"total_water", "mass of all water in the air", "kg", water.held});
  all.push_back({"fallen_water", "mass of all rain on the ground", "kg", water.fallen});
  all.push_back({"entered_water", "mass of the water that has come in, less what has gone out",
                 "kg", water.entered});
  return all;
}

}  // namespace seiche::atmosphere
