#include "modules/earth/files/stations.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "modules/earth/files/bulletins/builder.hpp"
#include "modules/earth/files/columns.hpp"
#include "modules/earth/files/inventory.hpp"

namespace seiche::earth {
namespace {

/// After those of the place. Where a table has several names, the first of these is the code.
enum StationColumn { station_code = detail::place_count, station_name, station_id, network };

std::vector<Column> station_columns(double reach) {
  using namespace detail;
  std::vector<Column> columns = place_columns({"", "station_", "sta_", "receiver_", "rec_"});
  // SPECFEM's users put metres under "longitude", and others degrees under "x".
  for (const int column : {x, y, longitude, latitude}) {
    columns[column].other_unit = column > y ? "m" : column == x ? "degrees_east" : "degrees_north";
    columns[column].required = column <= y;
    columns[column].largest.high = reach;
  }
  columns[z].lookalikes = {"zpos", "zcoord", "zloc", "up", "h", "topo"};
  columns[depth].lookalikes = {"down"};
  for (const char* name : {"station", "name", "id"}) {
    columns.push_back({.name = name, .required = false, .group = "name"});
  }
  columns[station_code].aliases = {"sta", "receiver", "station_id", "code"};
  columns.push_back({.name = "network", .aliases = {"net"}, .required = false});
  return columns;
}

/// Whether a column's last cell is empty, or about the sum or the mean of the cells above it.
bool ends_in_summary(const Table& table, int column) {
  const std::size_t last = table.rows() - 1;
  if (table.is_missing(last, column)) return true;
  double sum = 0;
  double spread = 0;
  for (std::size_t row = 0; row < last; ++row) {
    sum += table.number(row, column);
    spread = std::max(spread, std::abs(table.number(row, column) - table.number(0, column)));
  }
  const double found = table.number(last, column);
  const double rounding = 0.05 * spread + 1e-9 * std::abs(found);
  return std::min(std::abs(found - sum), std::abs(found - sum / last)) <= rounding;
}

/// Settles whether the stations' x and y are degrees, where their headings name no unit.
void judge_coordinates(const Table& table, int east, int down, const StationOptions& options,
                       Region& region, std::vector<Station>& stations) {
  using Reading = Region::Reading;
  std::vector<Vec3> places(stations.size());
  std::ranges::transform(stations, places.begin(), [](const Station& s) {
    return Vec3{s.x, s.y, 0};
  });
  const bool headed = !table.heading(east).empty();
  if (east == detail::x) {
    const Reading reading =
        region.judge_bare(places, headed, options.coordinates, stations[0].where);
    for (Station& station : stations) {
      if (reading == Reading::metres) return;
      if (reading == Reading::latitude_first) std::swap(station.x, station.y);
      station.in_degrees = true;
      station.on_ground = !headed || !table.has(detail::z);
    }
  } else if (region.named_degrees_are_metres(places, options.coordinates, stations[0].where)) {
    // No sensor floats above the ground: SPECFEM's USE_SOURCES_RECEIVERS_Z puts z there.
    const bool gives_z =
        !headed && down >= 0 && std::ranges::min(stations, {}, &Station::burial).burial < 0;
    for (Station& station : stations) {
      station.in_degrees = false;
      if (!gives_z) continue;
      station.height = std::exchange(station.burial, 0);
      station.on_ground = false;
    }
  }
}

std::vector<Station> read_station_table(const std::filesystem::path& path,
                                        const StationOptions& options, Region& region) {
  using namespace detail;
  std::vector<std::vector<int>> orders{{x, y, z}, {station_code, x, y, z}};
  if (options.bare_in_degrees) {
    orders = {{station_code, latitude, longitude}, {station_code, latitude, longitude, elevation}};
  }
  orders.push_back({station_code, network, latitude, longitude, elevation, burial});
  const Table table(path, station_columns(options.reach), Table::Header::optional, orders);
  if (table.rows() == 0 || table.rows() > max_stations) {
    throw InputError("{}: expected 1 to {} stations, found {}", path, max_stations, table.rows());
  }
  const int east = one_of(table, {x, longitude});
  const int north = one_of(table, {y, latitude});
  const int up = one_of(table, {z, elevation});
  const int down = one_of(table, {depth, burial});
  if (table.heading(east).empty() && options.bare_in_degrees) {
    if (largest_in(table, latitude) > 90) {
      throw InputError(
          "{}: without a header the columns are station, latitude, longitude and "
          "elevation, but a latitude exceeds 90; add a header",
          path);
    }
    const double highest = largest_in(table, elevation);
    if (highest < highest_ground_km && highest != std::round(highest)) {
      throw InputError(
          "{}: the elevations could be in metres or kilometres; add the header "
          "'station latitude longitude elevation_km', or the same with elevation_m",
          path);
    }
  } else if (table.heading(east).empty() && up < 0) {
    throw InputError("{}: two columns could be x and y or degrees; add a header", path);
  }
  const bool in_degrees = (east == longitude) != table.in_other_unit(east);
  if (((north == latitude) != table.in_other_unit(north)) != in_degrees) {
    throw InputError(
        "{}: of the columns '{}' and '{}', only one is in degrees; give x and y in metres, or "
        "longitude and latitude",
        path, table.heading(east), table.heading(north));
  }
  int code = station_code;
  while (code < network && !table.has(code)) ++code;

  // A spreadsheet's last row. Its name alone could be a station's.
  std::size_t rows = table.rows();
  if (rows > 1 && code < network &&
      is_one_of(to_lower(table.text(rows - 1, code)), {"total", "sum", "mean", "average"}) &&
      ends_in_summary(table, east) && ends_in_summary(table, north)) {
    --rows;
  }

  std::vector<Station> stations;
  for (std::size_t row = 0; row < rows; ++row) {
    stations.push_back({.code = code < network ? table.text(row, code) : std::to_string(row + 1),
                        .network = table.text(row, network),
                        .where = table.where(row),
                        .x = table.number(row, east),
                        .y = table.number(row, north),
                        .in_degrees = in_degrees,
                        .height = up < 0 ? 0 : table.number(row, up),
                        .burial = down < 0 ? 0 : table.number(row, down),
                        .on_ground = up < 0 || (in_degrees && up == elevation)});
  }
  if (table.heading_unit(east).empty() && !options.trust_headings)
    judge_coordinates(table, east, down, options, region, stations);
  return stations;
}

/// GTSRCE or LOCSRCE, the label, LATLON, and then latitude, longitude, depth and elevation in km.
std::vector<Station> read_nonlinloc_stations(const std::filesystem::path& path) {
  std::vector<Station> stations;
  detail::WordLine::for_each(path, [&](const detail::WordLine& line) {
    if (line[0] != "GTSRCE" && line[0] != "LOCSRCE") return;
    if (line[2] != "LATLON") line.fail("a station in decimal degrees, after LATLON");
    stations.push_back({.code = std::string(line[1]),
                        .where = line.where(),
                        .x = line.number(4, "longitude", {-360, 360}),
                        .y = line.number(3, "latitude", {-90, 90}),
                        .in_degrees = true,
                        .height = 1e3 * (line.number(6, "elevation in km", {-13, 9}) -
                                         line.number(5, "depth in km", {-9, 13})),
                        .on_ground = true});
  });
  if (stations.empty() || stations.size() > max_stations) {
    throw InputError("{}: expected 1 to {} stations, found {}", path, max_stations,
                     stations.size());
  }
  return stations;
}

}  // namespace

std::vector<Station> read_stations(const std::filesystem::path& path, const StationOptions& options,
                                   Region& region) {
  std::string start = to_lower(read_unpacked_start(path, 1 << 14));
  std::erase_if(start, [](char c) { return c == ' ' || c == '_'; });
  const auto has = [&](const char* words) { return start.find(words) != std::string::npos; };
  if (has("fdsnstationxml")) return detail::read_stationxml(path, options.time);
  if (has("<?xml") || has("<seiscomp") || start.starts_with("000001v") || has("b050f03")) {
    throw InputError(
        "{0}: of inventories, only StationXML and FDSN's text are read; ObsPy converts others: "
        "python -c "
        "\"import obspy; obspy.read_inventory('{0}').write('stations.xml', 'STATIONXML')\"",
        path);
  }
  if (has("gtsrce") || has("locsrce")) return read_nonlinloc_stations(path);
  if (has("totalstations"))
    throw InputError("{}: it lists networks; fetch it with level=station or level=channel", path);
  if (has("network") && has("latitude") && has("starttime") && has("endtime"))
    return detail::read_fdsn_text(path, options.time);
  return read_station_table(path, options, region);
}

}  // namespace seiche::earth
