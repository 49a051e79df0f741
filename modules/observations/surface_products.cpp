// Satellites' sea-surface temperature (as GHRSST's files) and sea level (as along-track altimetry).
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "core/base/axis_roles.hpp"
#include "core/base/error.hpp"
#include "core/base/value_coding.hpp"
#include "modules/observations/ocean_files.hpp"

namespace seiche::observations {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> types_by_standard_name{{
    {"sea_surface_temperature", "SST"},
    {"sea_surface_foundation_temperature", "SST"},
    {"sea_surface_subskin_temperature", "SST"},
    {"sea_surface_skin_temperature", "SST"},
    {"sea_surface_height_above_sea_level", "SLA"},
    {"sea_surface_height_above_mean_sea_level", "SLA"},
    {"sea_surface_height_above_geoid", "ADT"},
}};

/// GHRSST's "acceptable"; 5 is best.
constexpr double least_quality_level = 4;

using Lookup = std::function<double(std::size_t)>;

/// A variable's value for each value of `data`, if it has no dimension that `data` lacks.
Lookup spread_over(const NcVariable& variable, const NcVariable& data) {
  if (variable.size() > data.size()) return {};
  const std::vector<NcDimension> all = data.dimensions();
  std::vector<std::array<std::size_t, 2>> steps;  // the stride in `data`, and the size
  for (const NcDimension& dimension : variable.dimensions()) {
    const auto same = std::ranges::find(all, dimension.name, &NcDimension::name);
    if (same == all.end() && dimension.size != 1) return {};
    std::size_t stride = 1;
    for (auto later = same; later != all.end() && ++later != all.end();) stride *= later->size;
    steps.push_back({stride, dimension.size});
  }
  return [steps, values = read_decoded(variable)](std::size_t n) {
    std::size_t index = 0;
    for (const auto& [stride, size] : steps) index = index * size + n / stride % size;
    return values[index];
  };
}

Lookup coordinate_of(const NcFile& file, const NcVariable& data, bool (*is_it)(const NcVariable&)) {
  for (const NcVariable& candidate : file.variables()) {
    if (!is_it(candidate)) continue;
    if (Lookup lookup = spread_over(candidate, data)) return lookup;
  }
  throw InputError("{}: the file gives no longitudes and latitudes for it", data.where());
}

/// The named variable, or `absent` throughout.
Lookup companion(const NcFile& file, const NcVariable& data, const std::string& name,
                 double absent) {
  const auto variable = file.find_variable(name);
  const Lookup lookup = variable ? spread_over(*variable, data) : Lookup{};
  return lookup ? lookup : [absent](std::size_t) { return absent; };
}

ObservationSet read_quantity(const NcFile& file, const NcVariable& data, std::string_view type) {
  if (data.size() > max_observations) {
    throw InputError("{}: it may hold at most {} values; cut out the region", data.where(),
                     max_observations);
  }
  const Lookup longitude = coordinate_of(file, data, is_longitude);
  const Lookup latitude = coordinate_of(file, data, is_latitude);
  const Lookup time = companion(file, data, "time", missing);
  const Lookup delay = companion(file, data, "sst_dtime", 0);
  const Lookup bias = companion(file, data, "sses_bias", 0);
  const Lookup level = companion(file, data, "quality_level", least_quality_level);
  std::optional<TimeUnits> units;
  if (const auto clock = file.find_variable("time")) {
    units = parse_time_units(clock->text_attribute("units").value_or(""),
                             clock->text_attribute("calendar").value_or(""));
  }
  const auto or_zero = [](double value) { return std::isnan(value) ? 0 : value; };

  ObservationSet set;
  set.add_type(type);
  set.value_units = data.text_attribute("units").value_or("");
  const std::vector<double> values = read_decoded(data);
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (std::isnan(values[n])) continue;
    Observation& observation = set.list.emplace_back();
    observation.place = {longitude(n), latitude(n), 0, Vertical::surface};
    observation.value = values[n] - or_zero(bias(n));
    observation.quality = level(n) >= least_quality_level ? 0 : rejected_quality;
    if (units) observation.time = observation_time(*units, time(n)) + or_zero(delay(n));
  }
  return set;
}

}  // namespace

std::vector<ObservationSet> read_surface_product(const NcFile& file) {
  std::vector<ObservationSet> sets;
  if (file.find_variable("value") || file.find_variable("observation")) return sets;  // a table
  for (const auto& [standard_name, type] : types_by_standard_name) {
    for (const NcVariable& variable : file.variables()) {
      // Of several versions of one quantity, such as filtered and unfiltered, the first is taken.
      const bool taken = !sets.empty() && sets.back().types[0] == type;
      if (taken || variable.text_attribute("standard_name") != standard_name) continue;
      sets.push_back(read_quantity(file, variable, type));
    }
  }
  // Absolute topography is the anomaly again, plus a mean.
  if (sets.size() > 1 && sets.back().types[0] == "ADT" && sets.end()[-2].types[0] == "SLA") {
    sets.pop_back();
  }
  return sets;
}

}  // namespace seiche::observations
