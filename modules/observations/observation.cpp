#include "modules/observations/observation.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace seiche::observations {
namespace {

constexpr std::size_t max_types = 10'000;

/// Joins columns by name, with missing values where one set lacks the column.
void append_columns(std::vector<Series>& columns, const std::vector<Series>& added,
                    std::size_t old_size, std::size_t new_size) {
  for (const Series& column : added) {
    auto found = std::ranges::find(columns, column.name, &Series::name);
    if (found == columns.end()) found = columns.insert(found, {column.name, {}});
    found->values.resize(old_size, missing);
    found->values.insert(found->values.end(), column.values.begin(), column.values.end());
  }
  for (Series& column : columns) column.values.resize(new_size, missing);
}

}  // namespace

bool same_type(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

int ObservationSet::add_type(std::string_view name) {
  auto found =
      std::ranges::find_if(types, [&](const std::string& known) { return same_type(known, name); });
  if (found == types.end()) {
    if (types.size() == max_types) {
      throw InputError("there are more than {} types of observation", max_types);
    }
    found = types.emplace(found, name);
  }
  return static_cast<int>(found - types.begin());
}

void ObservationSet::append(ObservationSet other) {
  const std::size_t size = list.size() + other.list.size();
  append_columns(copies, other.copies, list.size(), size);
  append_columns(flags, other.flags, list.size(), size);
  std::vector<int> renumbered;
  renumbered.reserve(other.types.size());
  for (const std::string& name : other.types) renumbered.push_back(add_type(name));
  for (Observation& observation : other.list) observation.type = renumbered[observation.type];
  if (list.empty()) {
    list = std::move(other.list);
  } else {
    list.insert(list.end(), std::move_iterator(other.list.begin()),
                std::move_iterator(other.list.end()));
  }
}

std::optional<UnitConversion> find_value_conversion(std::string_view from, std::string_view to) {
  const auto is_one_of = [](std::string_view units, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, to_lower(trim(units))) > 0;
  };
  const auto of_salinity = [&](std::string_view units) {
    return is_one_of(units, {"psu", "pss-78", "ppt", "g/kg", "g kg-1", "1e-3", "0.001", "1"});
  };
  const auto spelled = [&](std::string_view units) -> std::string_view {
    if (is_one_of(units, {"c", "°c"})) return "degC";
    return is_one_of(units, {"k"}) ? "K" : units;
  };
  if (from.empty() || to.empty() || same_type(from, to) || (of_salinity(from) && of_salinity(to)))
    return UnitConversion{};
  return find_conversion(spelled(from), spelled(to));
}

std::string_view name_of(Geometry geometry) {
  if (geometry == Geometry::sphere) return "longitude and latitude";
  return geometry == Geometry::plane ? "Cartesian coordinates" : "positions on a ring";
}

double time_of_date(const DateTime& date) {
  constexpr Calendar calendar = Calendar::proleptic_gregorian;
  return to_seconds(date, calendar) - to_seconds({.year = 1601}, calendar);
}

double observation_time(const TimeUnits& units, double value) {
  if (!units.dated || std::isnan(value)) return units.seconds(value);
  return time_of_date(to_date(units.seconds(value), units.calendar));
}

}  // namespace seiche::observations
