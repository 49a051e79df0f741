#include "modules/observations/tables.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/base/calendar.hpp"
#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "core/base/stored_size.hpp"
#include "core/base/value_coding.hpp"
#include "core/grid/quantity.hpp"

namespace seiche::observations {
namespace {

/// What both formats read into. An absent column is not in `numbers`.
struct Rows {
  std::vector<std::string> types;
  std::map<std::string, std::vector<double>> numbers;
  std::vector<std::string> units;           ///< of each row's value, if a column names them
  std::vector<std::vector<double>> priors;  ///< of each row, or none
  std::string standard_name;
  std::string value_units;
  std::string error_units;
  /// The file and the place in it, to begin a message.
  std::function<std::string(std::size_t row)> where;
};

// Places in columns_for(). Those after the time hold plain numbers.
enum : int {
  type_column,
  units_column,
  zone_column,
  date_column,
  time_column,
  value_column,
  error_column,
  variance_column
};

std::vector<Column> columns_for(Geometry geometry) {
  std::vector<Column> columns{
      {"type", {"variable", "obs_type", "kind"}},
      {"units", {"unit", "value_units", "value_unit", "uom", "unit_of_measure"}, "", false},
      {"timezone", {"tz", "utc_offset"}, "", false},
      {.name = "date", .unit = any_unit, .required = false, .group = "time"},
      {.name = "time",
       .aliases = {"datetime", "date_time", "timestamp"},
       .unit = any_unit,
       .required = false,
       .lookalikes = {"epoch", "juld", "utc", "day", "hour", "hh", "hhmm", "yyyymmdd"}},
      {"value", {"observation", "observed", "obs"}, any_unit},
      {.name = "error",
       .aliases = {"error_sd", "obs_error", "sd", "sigma"},
       .unit = any_unit,
       .required = false,
       .group = "error"},
      {.name = "error_variance",
       .aliases = {"obs_err_var", "variance"},
       .unit = any_unit,
       .required = false,
       .group = "error"},
      {"quality",
       {"qc", "data_qc", "flag", "qc_flag", "quality_flag", "value_qc", "value_flag"},
       any_unit,
       false},
  };
  if (geometry == Geometry::sphere) {
    columns.push_back({"lon", {"longitude", "long"}, "degree"});
    columns.push_back({"lat", {"latitude"}, "degree"});
  } else {
    columns.push_back({"x", {"location"}, geometry == Geometry::plane ? "m" : any_unit});
    if (geometry == Geometry::plane) columns.push_back({"y", {}, "m"});
  }
  for (const auto& [vertical, name, units] : vertical_columns) {
    Column column{.name = name, .unit = units, .required = false, .group = "vertical"};
    if (vertical == Vertical::level) column.unit = any_unit;
    if (vertical == Vertical::height) column.aliases = {"altitude"};
    if (vertical == Vertical::pressure) column.customary_unit = "hPa";
    column.largest.high = vertical == Vertical::depth ? 11e3 : 110e3;  // m or Pa
    columns.push_back(column);
  }
  columns.push_back({.name = "elevation",
                     .aliases = {"station_elevation", "station_height", "station_altitude"},
                     .unit = "m",
                     .required = false});
  return columns;
}

ObservationSet assemble(const std::filesystem::path& path, Rows& rows, Geometry geometry) {
  const auto column = [&](const std::string& name) {
    const auto found = rows.numbers.find(name);
    const double* values = found == rows.numbers.end() ? nullptr : found->second.data();
    return [values](std::size_t row, double absent = missing) {
      return values != nullptr ? values[row] : absent;
    };
  };
  if (rows.numbers.contains("error") == rows.numbers.contains("error_variance")) {
    throw InputError(
        "{}: give exactly one of the columns error (a standard deviation) and error_variance",
        path);
  }
  const auto in_percent = [](const std::string& units) {
    return is_one_of(to_lower(units), {"%", "pct", "percent", "percentage"});
  };
  const bool relative = in_percent(rows.error_units) && !in_percent(rows.value_units);
  const bool squared = rows.numbers.contains("error_variance");
  auto error_conversion = Quantity{.units = rows.value_units}.conversion_from(rows.error_units);
  if (squared) {  // its heading may have the unit of the error, or that unit's square
    if (error_conversion) error_conversion->scale *= error_conversion->scale;
    if (const auto square = find_conversion(rows.error_units, "(" + rows.value_units + ")^2"))
      error_conversion = square;
  }
  if (relative || !error_conversion) {
    throw InputError("{}: the errors are in '{}'; give them in the units of the values", path,
                     rows.error_units);
  }
  const bool sphere = geometry == Geometry::sphere;
  const auto x = column(sphere ? "lon" : "x");
  const auto y = column(sphere ? "lat" : "y");
  const auto value = column("value");
  const auto error = column(squared ? "error_variance" : "error");
  const auto quality = column("quality");
  const auto time = column("time");
  const auto elevation = column("elevation");

  ObservationSet set;
  set.geometry = geometry;
  set.value_units = rows.value_units;
  set.list.resize(rows.types.size());
  for (std::size_t row = 0; row < set.list.size(); ++row) {
    Observation& observation = set.list[row];
    observation.place = {x(row), y(row, 0)};
    if (sphere && std::abs(y(row)) > 90) {
      throw InputError("{}: the latitude is {}; are lon and lat swapped?", rows.where(row), y(row));
    }
    observation.value = value(row);
    const double given = error_conversion->scale * error(row);
    // A negative one stays so.
    observation.error_variance = squared ? given : given * std::abs(given);
    observation.quality = std::isnan(quality(row)) ? 0 : quality(row);
    observation.time = time(row);
    observation.elevation = elevation(row);
    if (!rows.priors.empty()) observation.priors = std::move(rows.priors[row]);
    observation.type = set.add_type(rows.types[row].empty() ? "UNNAMED" : rows.types[row]);
  }
  set.descriptions.assign(set.types.size(),
                          {.standard_name = rows.standard_name,
                           .error_units = rows.value_units.empty() ? rows.error_units : ""});
  for (const VerticalColumn& vertical : vertical_columns) {
    const auto z = column(vertical.name);
    for (std::size_t row = 0; row < set.list.size(); ++row) {
      Observation& observation = set.list[row];
      Place& place = observation.place;
      const bool given = vertical.vertical == Vertical::surface ? z(row) > 0 : !std::isnan(z(row));
      const bool station =
          vertical.vertical == Vertical::surface && place.vertical == Vertical::height;
      if (given && station && std::isnan(observation.elevation)) observation.elevation = place.z;
      if (given && (station || place.vertical == Vertical::none))
        place = {place.x, place.y, z(row), vertical.vertical};
    }
  }
  return set;
}

/// A set for each of the units in the column `units`, in the order of their first rows.
std::vector<ObservationSet> assemble_by_units(const std::filesystem::path& path, Rows all,
                                              Geometry geometry) {
  std::vector<ObservationSet> sets;
  if (all.units.empty()) {
    sets.push_back(assemble(path, all, geometry));
    return sets;
  }
  std::map<std::string, std::size_t> part_of;
  std::vector<std::vector<std::size_t>> parts;
  const std::string& headed = all.value_units;
  for (std::size_t row = 0; row < all.units.size(); ++row) {
    const std::string& own = all.units[row];
    const auto [part, fresh] = part_of.emplace(own, headed.empty() ? parts.size() : 0);
    if (part->second == parts.size()) parts.emplace_back();
    parts[part->second].push_back(row);
    const auto between = fresh && !headed.empty() ? find_conversion(own, headed) : std::nullopt;
    if (between && !between->agrees_with({})) {
      throw InputError("{}: the value is in '{}', but its heading says '{}'; remove one of them",
                       all.where(row), own, headed);
    }
  }
  for (const std::vector<std::size_t>& part : parts) {
    Rows rows{.standard_name = all.standard_name,
              .value_units = headed.empty() ? all.units[part[0]] : headed,
              .error_units = all.error_units,
              .where = [&](std::size_t row) { return all.where(part[row]); }};
    for (const std::size_t row : part) {
      rows.types.push_back(std::move(all.types[row]));
      if (!all.priors.empty()) rows.priors.push_back(std::move(all.priors[row]));
    }
    for (const auto& [name, numbers] : all.numbers) {
      std::vector<double>& chosen = rows.numbers[name];
      for (const std::size_t row : part) chosen.push_back(numbers[row]);
    }
    sets.push_back(assemble(path, rows, geometry));
  }
  return sets;
}

/// Selects one of so many runs of a NetCDF table's rows.
struct RowRun {
  int part;
  int parts;
  std::size_t all_rows = 0;

  Slab of(const NcVariable& variable) const {
    if (parts == 1) return {};
    Slab slab;
    for (const NcDimension& dimension : variable.dimensions()) slab.count.push_back(dimension.size);
    const std::size_t rank = slab.count.size() - (variable.type() == NcType::character ? 1 : 0);
    if (slab.count.empty() || rank == 0 || variable.size() == 1) return {};  // one for all rows
    if (slab.count[0] != all_rows) throw InputError("{}: it has other rows", variable.where());
    const IndexRange own = even_share(static_cast<GlobalIndex>(all_rows), parts, part);
    slab.start.resize(slab.count.size());
    slab.start[0] = own.begin;
    slab.count[0] = own.size();
    return slab;
  }
};

/// A NetCDF table may give one value for all rows.
template <class T>
std::vector<T> for_each_row(std::vector<T> values, const NcVariable& variable, std::size_t rows) {
  if (values.size() == 1) return std::vector<T>(rows, values[0]);
  if (values.size() == rows) return values;
  throw InputError("{}: it has {} values for {} observations", variable.where(), values.size(),
                   rows);
}

/// Seconds from each row's zone to UTC. Numbers are hours east of Greenwich, unless they say.
std::vector<double> read_zones(const NcVariable& variable, const Slab& slab, std::size_t rows) {
  std::vector<double> shifts;
  if (variable.is_numeric()) {
    for (const double hours : read_decoded(variable, slab, "hours")) {
      if (std::abs(hours) > 14)
        throw InputError("{}: no zone is {:g} hours from UTC; give it units", variable.where(),
                         hours);
      shifts.push_back(std::isnan(hours) ? 0 : -3600 * hours);
    }
  } else {
    const std::string where = variable.where();
    for (const std::string& zone : variable.read_texts(slab))
      shifts.push_back(seconds_to_utc(zone, where));
  }
  return for_each_row(std::move(shifts), variable, rows);
}

std::vector<std::vector<double>> read_priors(const NcVariable& variable, const RowRun& run,
                                             std::size_t rows) {
  const std::vector<NcDimension> shape = variable.dimensions();
  if (shape.size() != 2 || shape[0].size != (run.parts == 1 ? rows : run.all_rows)) {
    throw InputError("{}: its dimensions must be (observation, member)", variable.where());
  }
  const std::vector<double> all = read_decoded(variable, run.of(variable));
  std::vector<std::vector<double>> priors;
  for (const double* next = all.data(); priors.size() < rows; next += shape[1].size)
    priors.emplace_back(next, next + shape[1].size);
  return priors;
}

void take_descriptions(std::string_view lines, ObservationSet& set) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const std::size_t first = line.find('\t');
    const std::size_t last = line.rfind('\t');
    if (first == last || set.type_index.find(line.substr(0, first)) < 0) continue;
    set.add_type(line.substr(0, first), {std::string(line.substr(first + 1, last - first - 1)),
                                         std::string(line.substr(last + 1))});
  }
}

}  // namespace

TableRows read_text_rows(const std::filesystem::path& path, Geometry geometry, int part,
                         int parts) {
  const std::vector<Column> columns = columns_for(geometry);
  const Table table = parts == 1 ? Table(path, columns) : Table::run_of(path, columns, part, parts);
  Rows rows{.value_units = table.heading_unit(value_column),
            .error_units = table.heading_unit(error_column) + table.heading_unit(variance_column),
            .where = [&](std::size_t row) { return table.where(row); }};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    rows.types.push_back(table.text(row, type_column));
    if (table.has(units_column))
      rows.units.push_back(table.is_missing(row, units_column) ? ""
                                                               : table.text(row, units_column));
  }
  rows.numbers["time"] = read_times(table, date_column, time_column);
  apply_zones(table, date_column, time_column, zone_column, rows.numbers["time"]);
  for (int c = time_column + 1; c < std::ssize(columns); ++c) {
    if (!table.has(c)) continue;
    std::vector<double>& numbers = rows.numbers[columns[c].name];
    numbers.resize(table.rows());
    for_each_item_on_host(numbers.size(),
                          [&](std::size_t row) { numbers[row] = table.number_or_nan(row, c); });
  }
  std::vector<ObservationSet> sets = assemble_by_units(path, std::move(rows), geometry);
  for (ObservationSet& set : sets) {
    std::erase_if(set.list, [](const auto& row) {
      return std::isnan(row.place.x) && std::isnan(row.value) && std::isnan(row.error_variance);
    });  // a note
  }
  return {std::move(sets), table.conclusions()};
}

TableRows read_netcdf_rows(const NcFile& file, Geometry geometry, int part, int parts) {
  const std::filesystem::path& path = file.path();
  const std::vector<Column> columns = columns_for(geometry);
  Rows rows{
      .where = [&](std::size_t row) { return formatted("{}: observation {}", path, row + 1); }};
  std::vector<std::string> names;
  for (const NcVariable& variable : file.variables()) names.push_back(variable.name());
  const std::vector<std::string_view> cells(names.begin(), names.end());
  auto headings = seiche::detail::match_headings(cells, columns);
  seiche::detail::refuse_near_misses(path, cells, columns, headings);
  if (headings[time_column].place < 0) headings[time_column] = headings[date_column];
  RowRun run{part, parts};
  std::optional<NcVariable> zones;
  std::string descriptions;
  for (int c = 0; c < std::ssize(columns); ++c) {
    if (headings[c].place < 0 && columns[c].required) {
      throw InputError(
          "{}: it is no IODA file, profile or satellite product that is known, and a table of "
          "observations needs a variable '{}'",
          path, columns[c].name);
    }
    if (headings[c].place < 0 || c == date_column) continue;
    const NcVariable variable = file.variables()[headings[c].place];
    require_stored(file, variable);
    const std::vector<NcDimension> shape = variable.dimensions();
    if (!shape.empty() && shape[0].size > max_observations) {
      throw InputError("{}: a file may hold at most {} observations", path, max_observations);
    }
    if (c == type_column && !shape.empty()) run.all_rows = shape[0].size;
    const Slab slab = run.of(variable);
    if (c == type_column && parts > 1 && slab.count.empty())
      throw InputError("{}: it has too few rows to share", path);
    if (c == type_column) rows.types = variable.read_texts(slab);
    const std::size_t count = rows.types.size();
    if (c == units_column) rows.units = for_each_row(variable.read_texts(slab), variable, count);
    if (c == zone_column) zones = variable;
    if (c < time_column) continue;
    const std::string wanted = columns[c].unit == any_unit ? "" : columns[c].unit;
    std::vector<double> numbers =
        for_each_row(read_decoded(variable, slab, wanted), variable, count);
    const auto attribute = variable.text_attribute("units");
    const std::string given = attribute.value_or(headings[c].unit);
    if (const auto by_name = find_conversion(given, wanted); by_name && !attribute)
      std::ranges::transform(numbers, numbers.begin(), *by_name);
    if (c == error_column || c == variance_column) rows.error_units = given;
    if (c == value_column) {
      rows.value_units = given;
      descriptions = variable.text_attribute(descriptions_attribute).value_or("");
      rows.standard_name = variable.text_attribute("standard_name").value_or("");
    }
    if (c == time_column) {
      const auto units = parse_time_units(given, variable.text_attribute("calendar").value_or(""));
      if (!units)
        throw InputError("{}: give it units such as 'hours since 2020-01-01'", variable.where());
      for (double& time : numbers) time = observation_time(*units, time);
      if (zones && !names_zone(given))
        std::ranges::transform(numbers, read_zones(*zones, run.of(*zones), count), numbers.begin(),
                               std::plus());
    }
    rows.numbers[columns[c].name] = std::move(numbers);
  }
  if (const auto priors = file.find_variable("priors")) {
    require_stored(file, *priors);
    rows.priors = read_priors(*priors, run, rows.types.size());
  }
  std::vector<ObservationSet> sets = assemble_by_units(path, std::move(rows), geometry);
  if (sets.size() == 1) take_descriptions(descriptions, sets.front());
  // Descriptions count only if all rows have one unit, so parts with several must disagree.
  std::string conclusions;
  if (!descriptions.empty())
    conclusions = sets.size() == 1 ? sets[0].value_units : formatted("part {}", part);
  return {std::move(sets), conclusions};
}

}  // namespace seiche::observations
