#include <algorithm>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "modules/earth/files/columns.hpp"
#include "modules/earth/files/tables.hpp"

namespace seiche::earth {
namespace {

/// Where the columns of each end's place begin, then the pick's own.
constexpr int source_end = 0;
constexpr int receiver_end = detail::place_count;
enum PickColumn { travel_time = 2 * detail::place_count, uncertainty, phase };

std::vector<Column> pick_columns(const PickOptions& options) {
  using namespace detail;
  std::vector<Column> columns = place_columns({"source_", "event_", "src_"});
  std::ranges::copy(place_columns({"receiver_", "station_", "rec_", "sta_"}),
                    std::back_inserter(columns));
  for (const int end : {source_end, receiver_end}) {
    for (const int column : {x, y, longitude, latitude}) {
      // A table may place its ends both ways, and only the wanted one counts.
      Column& coordinate = columns[end + column];
      coordinate.group.clear();
      coordinate.required = (column > y) == options.in_degrees;
      if (!coordinate.required) coordinate.unit = any_unit;
    }
    for (const int column : {z, elevation, depth, burial}) {
      columns[end + column].group = columns[end + depth].name;
    }
  }
  // Lengths without a unit stay metres, for require_clear_place to judge with their signs.
  for (Column& column : columns) column.largest = {0, 0};
  columns[receiver_end + elevation].lookalikes = {"elevation", "altitude"};
  columns.push_back({"travel_time", {"time"}, "s", options.need_times});
  columns.push_back(
      {"uncertainty",
       {"sigma", "time_error", "travel_time_error", "pick_error", "time_uncertainty",
        "travel_time_uncertainty", "pick_uncertainty", "time_err", "time_sd", "time_std"},
       "s",
       false});
  columns.back().lookalikes = {"error", "sd", "std"};
  columns.push_back({"phase", {"phase_type", "phase_hint"}, {}, false});
  return columns;
}

/// Refuses lengths that have no unit and could all be kilometres within `kilometres`.
void require_clear_length(const Table& table, int column, Interval kilometres) {
  if (!table.has(column) || !table.heading_unit(column).empty()) return;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!kilometres.holds(table.number(row, column))) return;
  }
  if (detail::largest_in(table, column) > 0) detail::refuse_unclear_length(table, column);
}

/// Refuses an end whose height is missing, given twice, or in doubt.
void require_clear_place(const Table& table, int end, const PickOptions& options) {
  using namespace detail;
  const bool source = end == source_end;
  // A z points down as often as up in travel-time tables.
  if (one_of(table, {end + depth, end + elevation}) < 0 && (source || table.has(end + z))) {
    throw InputError("{0}: add a column {1}_depth (positive down) or {1}_elevation (up)",
                     table.where(0), source ? "source" : "receiver");
  }
  one_of(table, {end + depth, end + burial});

  // Degrees, or a unit on another length, show that the table is not simply in SI.
  bool units_vary = options.in_degrees;
  for (int column = 0; column < travel_time; ++column) {
    units_vary = units_vary || !table.heading_unit(column).empty();
  }
  const double most = units_vary ? farthest_km : options.slight_depth;
  const double down = std::min(most, source ? deepest_earthquake_km : deepest_sensor_km);
  const double up = std::min(most, highest_ground_km);
  require_clear_length(table, end + depth, {-up, down});
  require_clear_length(table, end + elevation, {source ? -down : -up, up});
  if (!units_vary) return;
  require_clear_length(table, end + burial, {0, deepest_sensor_km});
  if (options.in_degrees) return;
  require_clear_length(table, end + x, {-most, most});
  require_clear_length(table, end + y, {-most, most});
}

Position read_position(const Table& table, std::size_t row, int end, bool in_degrees) {
  using namespace detail;
  constexpr double lowest = 0.99 * earth_radius;
  constexpr double highest = 1e5;
  const auto within = [&](int column, double most) {
    return table.number(row, end + column, {-most, most});
  };
  Position position = in_degrees ? Position{within(longitude, max_longitude), within(latitude, 90)}
                                 : Position{within(x, max_coordinate), within(y, max_coordinate)};
  if (table.has(end + depth)) position[2] = table.number(row, end + depth, {-highest, lowest});
  if (table.has(end + elevation)) {
    position[2] = -table.number(row, end + elevation, {-lowest, highest});
  }
  if (table.has(end + burial)) position[2] += within(burial, 1000 * deepest_sensor_km);
  return position;
}

/// Pg, Pb, P*, Pn and Pdiff are all names for a first P wave, and likewise for S.
std::string wave_of(const std::string& phase_name) {
  std::string name = to_lower(phase_name);
  for (const std::string_view path : {"g", "b", "*", "n", "dif", "diff"}) {
    if (name.size() == 1 + path.size() && name.ends_with(path)) name.resize(1);
  }
  return name;
}

}  // namespace

Picks read_picks(const std::filesystem::path& path, const PickOptions& options) {
  if (to_lower(path.extension().string()) == ".pha") {
    throw InputError(
        "{0}: hypoDD's phases are not read; with its list of stations, this makes a table of the P "
        "picks: "
        "awk 'NR == FNR {{ s[$1] = $3 \",\" $2; next }} FNR == 1 {{ print "
        "\"source_lon,source_lat,source_depth_km,receiver_lon,receiver_lat,time\" }} /^#/ {{ e = "
        "$9 "
        "\",\" $8 \",\" $10 }} $4 == \"P\" && $1 in s {{ print e \",\" s[$1] \",\" $2 }}' "
        "station.dat {0} > picks.csv",
        path);
  }
  const Table table(path, pick_columns(options));
  if (table.rows() == 0) throw InputError("{}: the table has no rows below its header", path);
  for (const int end : {source_end, receiver_end}) require_clear_place(table, end, options);
  const std::string wave = wave_of(table.text(0, phase));
  Picks picks{std::vector<Pick>(table.rows()), wave.starts_with('s') ? Wave::s : Wave::p};
  for_each_item_on_host(table.rows(), [&](std::size_t row) {
    Pick& pick = picks.list[row];
    pick = {read_position(table, row, source_end, options.in_degrees),
            read_position(table, row, receiver_end, options.in_degrees)};
    if (options.need_times) pick.time = table.number(row, travel_time, {0, 1e6});
    if (table.has(uncertainty)) pick.uncertainty = table.number(row, uncertainty, {1e-12, 1e6});
    if (!table.has(phase) || wave_of(table.text(row, phase)) == wave) return;
    throw InputError(
        "{}: the phase is '{}', but '{}' in the first row; keep the first arrivals of one wave",
        table.where(row), table.text(row, phase).substr(0, 40), table.text(0, phase).substr(0, 40));
  });
  return picks;
}

}  // namespace seiche::earth
