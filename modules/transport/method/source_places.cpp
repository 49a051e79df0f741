#include "modules/transport/method/source_places.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "modules/transport/method/gridded_field.hpp"
#include "modules/transport/method/standard_atmosphere.hpp"
#include "modules/transport/method/under_ground.hpp"

namespace seiche::transport {
namespace {

/// Weather moves the ground's pressure by up to about this much height, in m.
constexpr double ground_margin = 600;
/// The winds of an outermost level serve for all of a source within the first distance, and for
/// part of one within the second.
constexpr double near_a_level = 600;
constexpr double far_from_a_level = 2000;

/// At about the start of the run.
SurfacePressure surface_pressure_of(const GriddedWinds& winds) {
  const auto* const field = std::get_if<GriddedField>(&winds.surface_pressure);
  if (field == nullptr)
    return [&](const LonLat& /*place*/) { return std::get<double>(winds.surface_pressure); };
  return surface_pressure_at(*field, winds.logarithmic_pressure, 0);
}

void check_heights(const Emission& emission, const std::string& where, double surface_pressure,
                   const std::vector<Hybrid>& levels) {
  const double ground = height_at_pressure(surface_pressure);
  const auto height = [&](double pressure) {
    return pressure >= Emission::underground ? ground : height_at_pressure(std::max(pressure, 0.1));
  };
  const auto& above = emission.above_ground;
  double top = above ? ground + above->top : height(emission.top);
  if (!emission.flux && top < ground - ground_margin) {
    throw InputError(
        "{}: its height of {:.0f} m above the sea is under the ground, which is at about {:.0f} m "
        "there; for heights above the ground, write height_above_ground",
        where, top, ground);
  }
  if (levels.size() < 2) return;
  top = std::max(top, ground);
  const double bottom = std::max(above ? ground + above->bottom : height(emission.bottom), ground);
  const double top_level = levels.front().at(surface_pressure);
  const double bottom_level = levels.back().at(surface_pressure);
  const double highest = height(top_level);
  const double lowest = height(bottom_level);
  const bool too_high = bottom > highest + near_a_level || top > highest + far_from_a_level;
  const double spacing = height(levels.end()[-2].at(surface_pressure)) - lowest;
  if (!too_high && bottom >= lowest - std::max(far_from_a_level, spacing)) return;
  throw InputError(
      "{}: at heights of {:.0f} to {:.0f} m above the sea it is {} the winds, whose levels reach "
      "from {:.4g} to {:.4g} hPa ({:.0f} to {:.0f} m); fetch more levels, or change its height",
      where, bottom, top, too_high ? "above" : "below", bottom_level / 100, top_level / 100, lowest,
      highest);
}

}  // namespace

void check_source_places(const Problem& problem) {
  const auto* const gridded = std::get_if<GriddedWinds>(&problem.winds);
  const auto* const function = std::get_if<WindFunction>(&problem.winds);
  if (problem.emissions.empty() || (gridded == nullptr && function == nullptr)) return;
  SurfacePressure surface_pressure = [&](const LonLat& place) {
    return function->surface_pressure ? function->surface_pressure(place, 0) : standard_pressure;
  };
  if (gridded != nullptr) surface_pressure = surface_pressure_of(*gridded);
  // A function has winds at every height.
  const std::vector<Hybrid> levels =
      gridded != nullptr ? gridded->eastward.grid.levels : std::vector<Hybrid>();
  const Region region = region_of(problem.winds);
  for (std::size_t e = 0; e < problem.emissions.size(); ++e) {
    const Emission& emission = problem.emissions[e];
    const std::string where =
        emission.where.empty() ? formatted("emission[{}]", e) : emission.where;
    if (!emission.flux && !region.holds(emission.place)) {
      throw InputError("{}: it lies outside the winds, which cover {}; fetch a larger region",
                       where, region.describe());
    }
    check_heights(emission, where,
                  emission.flux ? sea_level_pressure : surface_pressure(emission.place), levels);
  }
}

}  // namespace seiche::transport
