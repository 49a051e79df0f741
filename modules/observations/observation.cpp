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

void TypeIndex::push_back(std::string_view name) {
  indices_.try_emplace(to_lower(name), static_cast<int>(size_++));
}

int TypeIndex::find(std::string_view name) const {
  const auto found = indices_.find(to_lower(name));
  return found == indices_.end() ? -1 : found->second;
}

TypeDescription ObservationSet::description(int type) const {
  TypeDescription known = type < std::ssize(descriptions) ? descriptions[type] : TypeDescription{};
  if (known.units.empty()) known.units = value_units;
  return known;
}

int ObservationSet::add_type(std::string_view name, TypeDescription description) {
  const int type = add_type(name);
  descriptions.resize(types.size());
  descriptions[type] = std::move(description);
  return type;
}

int ObservationSet::add_type(std::string_view name) {
  if (type_index.size() > types.size()) type_index = {};  // a program may assign `types` itself
  while (type_index.size() < types.size()) type_index.push_back(types[type_index.size()]);
  if (const int known = type_index.find(name); known >= 0) return known;
  if (types.size() == max_types)
    throw InputError("there are more than {} types of observation", max_types);
  require_utf8(name, "the name of a type of observation");
  types.emplace_back(name);
  return static_cast<int>(types.size()) - 1;
}

void TypeDescription::require_errors_in(const Quantity& quantity, const std::string& origin) const {
  const std::string& wanted = quantity.units;
  if (error_units.empty() || wanted.empty()) return;
  auto conversion = quantity.conversion_from(error_units);
  if (!conversion) conversion = find_conversion(error_units, "(" + wanted + ")^2");
  if (!conversion || UnitConversion{conversion->scale}.agrees_with({})) return;
  throw InputError(
      "{}: the errors are in '{}', so the values may not be in '{}'; name their unit too, as in "
      "'value ({})'",
      origin, error_units, wanted, wanted);
}

Source ObservationSet::source_of_all(const std::string& origin) const {
  Source source{list.size(), origin};
  for (int type = 0; type < std::ssize(types); ++type)
    source.types.emplace_back(type, description(type));
  return source;
}

std::vector<Source> ObservationSet::all_sources(const std::string& origin) const {
  std::vector<Source> all = sources;
  if (list.size() > (all.empty() ? 0 : all.back().end)) all.push_back(source_of_all(origin));
  return all;
}

void ObservationSet::append(ObservationSet other, const std::string& origin) {
  if (sources.empty() || sources.back().end < list.size()) sources = all_sources();
  const std::size_t size = list.size() + other.list.size();
  append_columns(copies, other.copies, list.size(), size);
  append_columns(flags, other.flags, list.size(), size);
  std::vector<int> renumbered;
  renumbered.reserve(other.types.size());
  for (const std::string& name : other.types) renumbered.push_back(add_type(name));
  for (Observation& observation : other.list) observation.type = renumbered[observation.type];
  for (Source& source : other.all_sources(origin)) {
    source.end += list.size();
    for (auto& type : source.types) type.first = renumbered[type.first];
    sources.push_back(std::move(source));
  }
  if (list.empty()) {
    list = std::move(other.list);
  } else {
    list.insert(list.end(), std::move_iterator(other.list.begin()),
                std::move_iterator(other.list.end()));
  }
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
