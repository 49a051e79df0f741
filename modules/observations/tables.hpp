// Observations as the rows of a CSV or NetCDF table. docs/observations.md lists the columns.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/netcdf.hpp"
#include "core/base/table.hpp"
#include "modules/observations/observation.hpp"

namespace seiche::observations {

struct TableRows {
  std::vector<ObservationSet> sets;  ///< one, or one for each unit if a column names them
  std::string conclusions = {};      ///< as Table's
};

/// One of so many runs of the rows.
TableRows read_text_rows(const std::filesystem::path& path, Geometry geometry, int part, int parts);
TableRows read_netcdf_rows(const NcFile& file, Geometry geometry, int part, int parts);

inline std::vector<ObservationSet> read_text_table(const std::filesystem::path& path,
                                                   Geometry geometry) {
  return read_text_rows(path, geometry, 0, 1).sets;
}
inline std::vector<ObservationSet> read_netcdf_table(const NcFile& file, Geometry geometry) {
  return read_netcdf_rows(file, geometry, 0, 1).sets;
}

/// A run of either kind of table. Nothing for other files, and for a run that has faults.
std::optional<TableRows> read_table_part(const std::filesystem::path& path, Geometry geometry,
                                         int part, int parts);

/// Any kind of file, told by its content. One that holds several quantities gives a set for each.
std::vector<ObservationSet> read_observation_file(const std::filesystem::path& path,
                                                  Geometry geometry);

/// Of a NetCDF table's values: for each type a line of its name, units and standard name, with
/// tabs.
inline constexpr const char* descriptions_attribute = "types";

/// The column that holds one kind of vertical coordinate.
struct VerticalColumn {
  Vertical vertical;
  const char* name;
  const char* units;
};

/// A row's vertical coordinate is the first of these that holds a number. Beside `surface`, a
/// height is the station's.
inline constexpr std::array<VerticalColumn, 6> vertical_columns{{
    {Vertical::depth, "depth", "m"},
    {Vertical::height, "height", "m"},
    {Vertical::as_stored, "z", "m"},
    {Vertical::pressure, "pressure", "Pa"},
    {Vertical::level, "level", ""},
    {Vertical::surface, "surface", ""},
}};

/// Each row's time, as Observation counts it, from either or both of the columns; NaN where it has
/// none. A heading's unit may be that of a time axis, a zone, or a pattern such as dd/mm/yyyy.
std::vector<double> read_times(const Table& table, int date_column, int time_column);

/// Takes the times to UTC from the zones in a column of their own. A zone that a time or its
/// heading names comes first; an axis "since" a date has its origin's.
void apply_zones(const Table& table, int date_column, int time_column, int zone_column,
                 std::vector<double>& times);

/// Whether a time, a heading or the units of a time axis name a zone.
bool names_zone(std::string_view text);

/// Seconds to add to a time in this zone to have it in UTC. `where` begins a message.
double seconds_to_utc(const std::string& zone, const std::string& where);

}  // namespace seiche::observations
