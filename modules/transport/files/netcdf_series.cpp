#include "modules/transport/files/netcdf_series.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/deflated_chunks.hpp"
#include "core/base/error.hpp"
#include "core/base/file_turn.hpp"
#include "core/base/gridded.hpp"
#include "core/base/text.hpp"
#include "core/grid/level_formulas.hpp"
#include "modules/transport/method/gridded_field.hpp"

namespace seiche::transport {
namespace {

std::string attribute_of(const NcVariable& variable, const std::string& name) {
  return std::string(trim(variable.text_attribute(name).value_or("")));
}

/// Files made from GRIB name the axis of ECMWF's model levels so. Of its models, only that with 137
/// levels has more than 91; cfgrib also keeps the count of the coefficients.
bool is_on_ecmwf_137(const NcFile& file, const GriddedVariable& variable) {
  const GridAxis& axis = variable.z();
  const std::vector<double> count = variable.variable().numeric_attribute("GRIB_NV");
  if (!count.empty()) return count[0] == 2.0 * static_cast<double>(ecmwf_137_levels().size());
  const std::string long_name = attribute_of(file.variable(axis.path), "long_name");
  return axis.values.back() > 91 && (is_one_of(axis.name, {"model_level", "hybrid"}) ||
                                     is_one_of(long_name, {"model_level_number", "hybrid level"}));
}

/// In the order of variable.z().
std::vector<Hybrid> read_levels(const NcFile& file, const GriddedVariable& variable,
                                const Interfaces& interfaces) {
  const GridAxis& axis = variable.z();
  const std::string where = variable.variable().where();
  if (axis.size > max_levels)
    throw InputError("{}: at most {} levels are allowed", where, max_levels);
  const FormulaTerms terms = find_formula_terms(file, axis);
  if (gives_pressures(terms)) return read_hybrid_levels(file, axis, terms);
  if (!terms.empty()) {
    throw InputError(
        "{}: the formula_terms of '{}' give neither sigma nor hybrid pressures; interpolate to "
        "pressure levels first",
        where, axis.name);
  }
  if (find_conversion(axis.units, "Pa")) {
    std::vector<Hybrid> levels;
    for (const double pressure : axis.values_in("Pa", where)) levels.push_back({pressure, 0});
    return levels;
  }
  const bool numbered = matches("_" + to_lower(axis.units), "_ _1 _level* _layer* _numeric") &&
                        !axis.values.empty() && axis.values.front() >= 1 &&
                        axis.values.back() <= 2 * std::ssize(ecmwf_137_levels());
  if (!numbered) {
    throw InputError(
        "{}: its levels '{}' are in '{}'; give them units of pressure or formula_terms, or add the "
        "hybrid coefficients hyam and hybm",
        where, axis.name, axis.units);
  }
  const bool built_in = interfaces.empty() && is_on_ecmwf_137(file, variable);
  return numbered_levels(axis.values, built_in ? ecmwf_137_levels() : interfaces, where);
}

/// Some files add remarks to the units, as in "Degrees east (centre of grid)".
bool is_geographic(const GriddedVariable& variable) {
  return variable.geographic() || to_lower(variable.x().units).starts_with("degrees east");
}

bool is_aloft(const GriddedVariable& variable) {
  return variable.z().size > 1 || find_conversion(variable.z().units, "Pa") ||
         attribute_of(variable.variable(), "GRIB_typeOfLevel").starts_with("isobaric");
}

/// With the times and CF's bounds of them, but nothing to read yet.
std::vector<SeriesRecord> dated_records(const NcFile& file, const GriddedVariable& variable,
                                        bool dated) {
  const GridAxis& axis = variable.time();
  const std::string place = variable.variable().where();
  if (static_cast<double>(axis.size) > max_records)
    throw InputError("{}: at most {:.0f} records are allowed; split the file", place, max_records);
  std::vector<SeriesRecord> records(axis.size, {0, std::nullopt, file.path(), {}});
  if (!dated) return records;
  const auto checked = [&](double seconds) {
    if (!(std::abs(seconds) < longest_time)) {
      throw InputError("{}: one of its times is {:g} s from 1970; check the units of '{}'", place,
                       seconds, axis.name);
    }
    return std::round(seconds);  // times in days are often stored to less than a second's precision
  };
  std::vector<double> edges;
  if (axis.present()) edges = variable.time_coordinates().bounds();
  if (axis.reversed) std::ranges::reverse(edges);
  for (std::size_t i = 0; i < records.size(); ++i) {
    records[i].seconds = checked(axis.values[i]);
    if (edges.empty()) continue;
    const auto [begin, end] = std::minmax(edges[2 * i], edges[2 * i + 1]);
    // Otherwise it is an instant, or they were never written.
    if (begin < end) records[i].period = {checked(begin), checked(end)};
  }
  return records;
}

void turn_over(std::vector<double>& values, GlobalIndex levels) {
  const GlobalIndex plane = std::ssize(values) / std::max<GlobalIndex>(levels, 1);
  for (GlobalIndex k = 0; k < levels / 2; ++k) {
    std::swap_ranges(values.begin() + k * plane, values.begin() + (k + 1) * plane,
                     values.end() - (k + 1) * plane);
  }
}

}  // namespace

LonLatSeries NetcdfReader::series(const std::filesystem::path& path, const std::string& name,
                                  const Interfaces& interfaces) {
  const NcFile file = NcFile::open(path, selection_);
  const GriddedVariable variable(file, name);
  const NcVariable& stored = variable.variable();
  LonLatSeries series{.name = name,
                      .units = attribute_of(stored, "units"),
                      .standard_name = attribute_of(stored, "standard_name"),
                      .grid = {variable.x().values, variable.y().values},
                      .aloft = is_aloft(variable),
                      .from_ecmwf = attribute_of(stored, "GRIB_stepType") == "accum" ||
                                    attribute_of(file.global(), "history").find("grib_to_netcdf") !=
                                        std::string::npos};
  LonLatGrid& grid = series.grid;
  if (!is_geographic(variable) || variable.curvilinear() || grid.lon.size() < 2 ||
      grid.lat.size() < 2 || variable.time().size == 0) {
    throw InputError(
        "{}: it has no values on a longitude-latitude grid; regrid it first, as `cdo "
        "remapbil,global_0.5` does",
        stored.where());
  }
  if (variable.z().size > 1) grid.levels = read_levels(file, variable, interfaces);
  const GlobalIndex count = std::ssize(grid.levels);
  const GlobalIndex columns = std::ssize(grid.lon);
  const bool upside_down =
      count > 0 && grid.levels[0].at(standard_pressure) > grid.levels[1].at(standard_pressure);
  if (upside_down) std::ranges::reverse(grid.levels);
  check_grid(grid, stored.where());

  if (const auto& time = variable.time_units(); time && time->dated)
    series.calendar = time->calendar;
  series.shares_chunks = variable.time().size > 1 && stored.is_compressed() &&
                         first_chunk_length(path, stored.path()) > 1;
  series.records = dated_records(file, variable, series.calendar.has_value());
  for (GlobalIndex index = 0; index < series.size(); ++index) {
    series.records[index].read = [=, alone = !series.shares_chunks, self = shared_from_this()](
                                     IndexRange levels, IndexRange rows) {
      std::vector<double> values =
          self->buffers.take(path.string(), levels.size() * rows.size() * columns);
      {
        const FileTurn turn;
        const std::shared_ptr<NcFile> source = self->open(path, name);
        GriddedVariable(*source, name)
            .read(values,
                  {.time = IndexRange{index, index + 1},
                   .z = upside_down ? IndexRange{count - levels.end, count - levels.begin} : levels,
                   .y = rows,
                   .alone = alone});
      }
      if (upside_down) turn_over(values, levels.size());
      return values;
    };
  }
  return series;
}

std::shared_ptr<NcFile> NetcdfReader::open(const std::filesystem::path& path,
                                           const std::string& name) {
  if (!keep_open_) return std::make_shared<NcFile>(NcFile::open(path, selection_));
  std::shared_ptr<NcFile>& file = files_[name];
  if (file && file->path() == path) return file;
  file.reset();
  for (const auto& other : files_) {
    if (other.second && other.second->path() == path) file = other.second;
  }
  if (!file) file = std::make_shared<NcFile>(NcFile::open(path, selection_));
  file->variable(name).cache_record_chunks();
  return file;
}

}  // namespace seiche::transport
