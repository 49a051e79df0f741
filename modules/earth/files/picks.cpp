#include <algorithm>

#include "core/base/earth.hpp"
#include "core/base/error.hpp"
#include "core/base/host_loops.hpp"
#include "modules/earth/files/bulletins/builder.hpp"
#include "modules/earth/files/pick_columns.hpp"

namespace seiche::earth {
namespace detail {

std::vector<Column> pick_columns() {
  std::vector<Column> columns = place_columns({"source_", "event_", "src_"});
  std::ranges::copy(place_columns({"receiver_", "station_", "rec_", "sta_"}),
                    std::back_inserter(columns));
  for (const int end : {source_end, receiver_end}) {
    for (const int column : {z, elevation, depth, burial}) {
      columns[end + column].group = columns[end + depth].name;
    }
  }
  // Lengths without a unit stay metres, for require_clear_place to judge with their signs.
  for (Column& column : columns) column.largest = {0, 0};
  columns[receiver_end + elevation].lookalikes = {"elevation", "altitude"};
  columns.push_back({"travel_time", {"time"}, "s", false});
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

void require_clear_length(const Table& table, int column, Interval kilometres) {
  if (!table.has(column) || !table.heading_unit(column).empty()) return;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!kilometres.holds(table.number(row, column))) return;
  }
  if (largest_in(table, column) > 0) refuse_unclear_length(table, column);
}

void require_clear_place(const Table& table, int end, const PickOptions& options) {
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

void read_part(const std::filesystem::path& path, const std::vector<Column>& columns,
               Table::Part part, const std::function<void(const Table&)>& check,
               const std::function<void(const Table&)>& read) {
  const Table table(path, columns, Table::Header::required, {}, part);
  if (table.rows() == 0) throw InputError("{}: the table has no rows below its header", path);
  try {
    check(table);
  } catch (const InputError&) {
    if (part.count == 1) throw;
    check(Table(path, columns));
  }
  read(table);
}

}  // namespace detail

Picks read_picks(const std::filesystem::path& path, const PickOptions& options) {
  using namespace detail;
  if (is_one_of(to_lower(path.extension().string()), {".pha", ".xml", ".hyp", ".obs"})) {
    throw InputError("{}: such picks name their stations; give a file of them as `stations`", path);
  }
  std::vector<Column> columns = pick_columns();
  columns[travel_time].required = options.need_times;
  for (const int end : {source_end, receiver_end}) {
    for (const int column : {x, y, longitude, latitude}) {
      // A table may place its ends both ways, and only the wanted one counts.
      Column& coordinate = columns[end + column];
      coordinate.group.clear();
      coordinate.required = (column > y) == options.in_degrees;
      if (!coordinate.required) coordinate.unit = any_unit;
    }
  }
  const auto check = [&](const Table& table) {
    for (const int end : {source_end, receiver_end}) require_clear_place(table, end, options);
  };
  Picks picks;
  read_part(path, columns, {options.part, options.parts}, check, [&](const Table& table) {
    const std::string first = to_lower(table.text(0, phase));
    const std::optional<Wave> wave = first_arrival_named(first);
    picks.wave = first.starts_with('s') ? Wave::s : Wave::p;
    picks.list.resize(table.rows() - table.first_own_row());
    for_each_item_on_host(picks.list.size(), [&](std::size_t k) {
      const std::size_t row = table.first_own_row() + k;
      Pick& pick = picks.list[k];
      pick = {read_position(table, row, source_end, options.in_degrees),
              read_position(table, row, receiver_end, options.in_degrees)};
      if (options.need_times) pick.time = table.number(row, travel_time, {0, 1e6});
      if (table.has(uncertainty)) pick.uncertainty = table.number(row, uncertainty, {1e-12, 1e6});
      if (!table.has(phase)) return;
      const std::string name = table.text(row, phase);
      if (wave ? first_arrival_named(name) == wave : to_lower(name) == first) return;
      throw InputError(
          "{}: the phase is '{}', but '{}' in the first row; keep the first arrivals of one wave, "
          "or set rounds to invert P and S together",
          table.where(row), name.substr(0, 40), table.text(0, phase).substr(0, 40));
    });
  });
  return picks;
}

}  // namespace seiche::earth
