// The observation operators that every run has.
#include <cmath>

#include "core/base/earth.hpp"
#include "core/base/saturation.hpp"
#include "core/grid/levels.hpp"
#include "modules/observations/observation_operator.hpp"
#include "modules/observations/seawater.hpp"

namespace seiche::observations {
namespace {

using std::pow;
using std::sqrt;

constexpr double dry_air_constant = 287.04;                // J/(kg K)
constexpr double vapour_ratio = dry_air_constant / 461.5;  // of the molar masses
constexpr double lapse_rate = 0.0065;                      // K/m, of the standard atmosphere
constexpr double most_height_correction = 500;             // m

template <class Number>
Number exner(Number pressure) {
  return pow(pressure / standard_pressure, 2.0 / 7);
}

template <class Number>
Number vapour_pressure(Number specific_humidity, Number pressure) {
  return pressure * specific_humidity / (vapour_ratio + (1 - vapour_ratio) * specific_humidity);
}

template <class Number>
Number virtual_temperature(Number temperature, Number specific_humidity) {
  return temperature * (1 + (1 / vapour_ratio - 1) * specific_humidity);
}

/// Hydrostatic, through air of the standard lapse rate.
template <class Number>
Number station_pressure(Number surface, Number rise, Number virtual_at_surface) {
  if (rise > most_height_correction || rise < -most_height_correction) return missing;
  return surface * pow(1 - lapse_rate * rise / virtual_at_surface,
                       standard_gravity / (dry_air_constant * lapse_rate));
}

/// In dbar. A depth does not depend on the state that is analysed.
double sea_pressure(Dual depth, const Site& site) {
  return depth.value > 0 ? pressure_of_depth(depth.value, site.latitude) : 0;
}

std::vector<ObservationOperator> list_operators() {
  const Need temperature{"air_temperature", "K"};
  const Need pressure{"air_pressure", "Pa"};
  const Need humidity{"specific_humidity", "1"};
  const Need salinity{.quantity = "sea_water_practical_salinity", .units = "psu", .otherwise = 35};
  const Need potential{"sea_water_potential_temperature", "degC"};
  const Need depth{"depth", "m"};
  const auto speed = [](const auto& in) { return sqrt(in[0] * in[0] + in[1] * in[1]); };
  const auto of_water = [](std::string quantity, std::string units, std::vector<Need> needs,
                           Formula formula) {
    return ObservationOperator{.quantity = std::move(quantity),
                               .units = std::move(units),
                               .needs = std::move(needs),
                               .formula = std::move(formula),
                               .restates = true};
  };
  return {
      {"air_temperature",
       "K",
       {{"air_potential_temperature", "K"}, pressure},
       [](const auto& in) { return in[0] * exner(in[1]); }},
      {"air_potential_temperature",
       "K",
       {temperature, pressure},
       [](const auto& in) { return in[0] / exner(in[1]); }},
      {"virtual_temperature",
       "K",
       {temperature, humidity},
       [](const auto& in) { return virtual_temperature(in[0], in[1]); }},
      {"specific_humidity",
       "1",
       {{"humidity_mixing_ratio", "1"}},
       [](const auto& in) { return in[0] / (1 + in[0]); }},
      {"humidity_mixing_ratio",
       "1",
       {humidity},
       [](const auto& in) { return in[0] / (1 - in[0]); }},
      {"relative_humidity",
       "1",
       {humidity, pressure, temperature},
       [](const auto& in) { return vapour_pressure(in[0], in[1]) / saturation_pressure(in[2]); }},
      {"dew_point_temperature",
       "K",
       {humidity, pressure},
       [](const auto& in) { return dew_point(vapour_pressure(in[0], in[1])); }},
      {"wind_speed", "m/s", {{"eastward_wind", "m/s"}, {"northward_wind", "m/s"}}, speed},
      {.quantity = "surface_air_pressure",
       .units = "Pa",
       .needs = {{"surface_air_pressure", "Pa", Need::Where::surface},
                 {"surface_altitude", "m", Need::Where::surface},
                 {"air_temperature", "K", Need::Where::surface, 288.15},
                 {"specific_humidity", "1", Need::Where::surface, 0}},
       .formula =
           [](const auto& in) {
             return station_pressure(in[0], in.site.height - in[1],
                                     virtual_temperature(in[2], in[3]));
           },
       .corrects_for_height = true},
      {"sea_water_speed",
       "m/s",
       {{"eastward_sea_water_velocity", "m/s"}, {"northward_sea_water_velocity", "m/s"}},
       speed},
      of_water("sea_water_temperature", "degC", {potential, salinity, depth},
               [](const auto& in) {
                 return in_situ_temperature(in[0], in[1], sea_pressure(in[2], in.site));
               }),
      of_water("sea_water_potential_temperature", "degC",
               {{"sea_water_conservative_temperature", "degC"}, salinity},
               [](const auto& in) { return potential_of_conservative(in[0], in[1]); }),
      of_water("sea_water_potential_temperature", "degC",
               {{"sea_water_temperature", "degC"}, salinity, depth},
               [](const auto& in) {
                 return potential_temperature(in[0], in[1], sea_pressure(in[2], in.site));
               }),
      of_water("sea_water_conservative_temperature", "degC", {potential, salinity},
               [](const auto& in) { return conservative_of_potential(in[0], in[1]); }),
      of_water("sea_water_practical_salinity", "psu", {{"sea_water_absolute_salinity", "g/kg"}},
               [](const auto& in) { return in[0] / reference_salinity_ratio; }),
      of_water("sea_water_absolute_salinity", "g/kg", {{"sea_water_practical_salinity", "psu"}},
               [](const auto& in) { return in[0] * reference_salinity_ratio; }),
  };
}

}  // namespace

const std::vector<ObservationOperator>& standard_operators() {
  static const std::vector<ObservationOperator> all = list_operators();
  return all;
}

}  // namespace seiche::observations
