// Tables of picks that name their events or stations, and tables of events.

#include <algorithm>
#include <cmath>

#include "core/base/calendar.hpp"
#include "core/base/error.hpp"
#include "modules/earth/files/bulletins/builder.hpp"
#include "modules/earth/files/pick_columns.hpp"

namespace seiche::earth::detail {
namespace {

enum NamedColumn {
  event_name = pick_column_count,
  station_label_column,
  network_code,
  arrival_date,
  origin_date,
  pick_weight
};

/// Depths without a unit that all lie within so many metres may well be kilometres.
constexpr double slight_event_depth = 300;

std::vector<Column> named_pick_columns() {
  std::vector<Column> columns = pick_columns();
  const auto add = [&](const char* name, std::vector<std::string> aliases,
                       const std::string& group) {
    columns.push_back(
        {.name = name, .aliases = std::move(aliases), .required = false, .group = group});
  };
  add("event", {"event_id", "evid", "event_index", "event_idx", "event_name", "source_id", "id"},
      "");
  add("station", {"sta", "station_id", "station_code", "station_name", "receiver", "receiver_id"},
      "");
  add("network", {"net", "network_code"}, "");
  add("arrival_time", {"pick_time", "phase_time", "timestamp"},
      columns[travel_time].group = "times");
  add("origin_time", {"event_time", "source_time"}, "times");
  columns.push_back({"weight", {}, any_unit, false});
  return columns;
}

double date_in(const Table& table, std::size_t row, int column) {
  if (const auto date = parse_date(table.text(row, column))) return to_seconds(*date);
  throw InputError("{}: expected a date such as 2004-09-28T17:15:24.25 as {}, but found '{}'",
                   table.where(row), table.heading(column), table.text(row, column).substr(0, 40));
}

/// Whether the table places this end, and if so, whether in degrees.
std::optional<bool> places_end(const Table& table, int end) {
  for (const int east : {longitude, x}) {
    if (table.has(end + east) && table.has(end + east + 1)) return east == longitude;
    if (!table.has(end + east) && !table.has(end + east + 1)) continue;
    throw InputError("{}: of the two coordinates of a place there is only {}; add the other",
                     table.where(0), table.heading(end + east + (table.has(end + east) ? 0 : 1)));
  }
  return std::nullopt;
}

void check_named_picks(const Table& table) {
  for (const auto& [end, name] :
       {std::pair(source_end, event_name), {receiver_end, station_label_column}}) {
    if (const auto in_degrees = places_end(table, end)) {
      require_clear_place(table, end,
                          {.in_degrees = *in_degrees, .slight_depth = slight_event_depth});
    } else if (!table.has(name)) {
      throw InputError("{}: add a column {}, or the coordinates of each pick's {}", table.where(0),
                       end == source_end ? "event" : "station",
                       end == source_end ? "source" : "receiver");
    }
  }
  if (table.has(travel_time) || table.has(arrival_date)) return;
  throw InputError("{}: add a column travel_time or arrival_time", table.where(0));
}

/// pandas writes whole numbers with a point if one of them is missing.
std::string id_in(const Table& table, std::size_t row, int column) {
  std::string id = table.text(row, column);
  if (id.ends_with(".0") && parse_integer(id.substr(0, id.size() - 2))) id.resize(id.size() - 2);
  return id;
}

void require_one_place(const std::optional<Position>& first, const std::optional<Position>& again,
                       const std::string& name, const std::filesystem::path& path) {
  if (!first || !again || first == again) return;
  throw InputError("{}: {} is given two places; give each place a name of its own", path,
                   name.substr(0, 80));
}

std::string name_of_place(const Position& place) {
  return formatted("{} {} {}", place[0], place[1], place[2]);
}

/// Into a builder of its own, since each rank sees only some of the names.
void read_named_picks(const std::filesystem::path& path, const Table& table,
                      BulletinBuilder& part) {
  const std::array ends{places_end(table, source_end), places_end(table, receiver_end)};
  // A column `time` may hold either.
  const bool dated =
      !table.has(travel_time) || table.text(0, travel_time).find(':') != std::string::npos;
  const int time_column = table.has(travel_time) ? int{travel_time} : int{arrival_date};
  part.bulletin().names_events = table.has(event_name) || table.has(origin_date);
  for (std::size_t row = table.first_own_row(); row < table.rows(); ++row) {
    std::array<std::optional<Position>, 2> places;
    for (const int k : {0, 1}) {
      if (const auto in_degrees = ends[k])
        places[k] = read_position(table, row, k * receiver_end, *in_degrees);
    }
    std::string id = id_in(table, row, table.has(event_name) ? event_name : origin_date);
    if (!part.bulletin().names_events) id = name_of_place(places[0].value());
    std::string label = table.has(station_label_column) ? table.text(row, station_label_column)
                                                        : name_of_place(places[1].value());
    if (!table.text(row, network_code).empty())
      label = join({table.text(row, network_code), label}, ".");
    PhaseTime time{.event = part.find_event(id), .station = part.station(label, places[1])};
    time.time =
        dated ? date_in(table, row, time_column) : table.number(row, time_column, {-1e6, 1e6});
    require_one_place(part.bulletin().stations[time.station].place, places[1], label, path);
    if (time.event >= 0)
      require_one_place(part.bulletin().events[time.event].place, places[0], id, path);
    // Associators mark a pick that belongs to no event so.
    if (time.event < 0 && !id.empty() && id != "-1") {
      BulletinEvent event{id, places[0]};
      if (dated) event.reference_time = time.time;
      if (table.has(origin_date)) {
        event.reference_time = date_in(table, row, origin_date);
      } else if (dated && event.place) {
        throw InputError("{}: the picks have dates, so add a column origin_time", table.where(row));
      }
      time.event = part.add_event(event, table.where(row));
    }
    if (dated)
      time.time = time.event < 0
                      ? 0
                      : time.time - part.bulletin().events[time.event].reference_time.value();
    if (!table.is_missing(row, uncertainty))
      time.uncertainty = table.number(row, uncertainty, {1e-12, 1e6});
    if (!table.is_missing(row, pick_weight)) {
      time.uncertainty *=
          uncertainty_of_weight(table.number(row, pick_weight, {-1e6, 1e6})) / usual_uncertainty;
    }
    part.add_time(time, table.has(phase) ? table.text(row, phase) : "P");
  }
}

/// Collective. The items of all ranks, and where this rank's begin among them.
template <class Item, class Plain>
std::pair<std::vector<Item>, std::size_t> from_all_ranks(const Communicator& comm,
                                                         const std::vector<Item>& own,
                                                         std::string Item::*name,
                                                         const Plain& plain, const auto& restore) {
  std::vector<char> letters;
  std::vector<std::invoke_result_t<Plain, Item>> values;
  for (const Item& item : own) {
    letters.insert(letters.end(), (item.*name).c_str(),
                   (item.*name).c_str() + (item.*name).size() + 1);
    values.push_back(plain(item));
  }
  letters = comm.concatenate(letters);
  const char* next = letters.data();
  std::vector<Item> all;
  for (const auto& value : comm.concatenate(values)) {
    all.push_back(restore(next, value));
    next += (all.back().*name).size() + 1;
  }
  return {std::move(all), comm.sum_before(std::ssize(own))};
}

/// Collective. Adds all ranks' events and stations, and this rank's times.
void merge_parts(const std::filesystem::path& path, Bulletin part, BulletinBuilder& whole) {
  struct Origin {
    std::optional<Position> place;
    std::optional<double> time;
  };
  const auto [events, first_event] = from_all_ranks(
      whole.comm(), part.events, &BulletinEvent::id,
      [](const BulletinEvent& e) {
        return Origin{e.place, e.reference_time};
      },
      [](const char* id, const Origin& origin) {
        return BulletinEvent{id, origin.place, origin.time};
      });
  const auto [labels, first_label] = from_all_ranks(
      whole.comm(), part.stations, &StationLabel::name,
      [](const StationLabel& s) { return s.place; },
      [](const char* name, const std::optional<Position>& place) {
        return StationLabel{name, place};
      });
  std::vector<std::int32_t> event_index;
  for (const BulletinEvent& event : events) {
    const std::int32_t known = whole.find_event(event.id);
    event_index.push_back(known >= 0 ? known : whole.add_event(event, ""));
    require_one_place(whole.bulletin().events[event_index.back()].place, event.place, event.id,
                      path);
  }
  std::vector<std::int32_t> label_index;
  for (const StationLabel& label : labels) {
    label_index.push_back(whole.station(label.name, label.place));
    require_one_place(whole.bulletin().stations[label_index.back()].place, label.place, label.name,
                      path);
  }
  Bulletin& bulletin = whole.bulletin();
  for (PhaseTime& time : part.times) {
    time.station = label_index[first_label + time.station];
    if (time.event < 0) continue;
    const auto own = part.events[time.event].reference_time;
    time.event = event_index[first_event + time.event];
    const auto common = bulletin.events[time.event].reference_time;
    if (own && common) time.time += *own - *common;
  }
  bulletin.times.insert(bulletin.times.end(), part.times.begin(), part.times.end());
  bulletin.other_phases += part.other_phases;
  bulletin.names_events = bulletin.names_events && part.names_events;
}

}  // namespace

void read_pick_table(const std::filesystem::path& path, BulletinBuilder& builder) {
  const Communicator& comm = builder.comm();
  BulletinBuilder part(comm);
  collectively(comm, [&] {
    read_part(path, named_pick_columns(), {comm.rank(), comm.size()}, check_named_picks,
              [&](const Table& table) {
                for (const int end : {source_end, receiver_end}) {
                  if (const auto in_degrees = places_end(table, end))
                    builder.note_coordinates(*in_degrees, path);
                }
                read_named_picks(path, table, part);
              });
  });
  merge_parts(path, std::move(part.bulletin()), builder);
}

std::vector<BulletinEvent> read_event_table(const std::filesystem::path& path,
                                            BulletinBuilder& builder) {
  enum { id = place_count, time, fixed };
  std::vector<Column> columns = place_columns({"", "event_", "source_"});
  for (Column& column : columns) column.largest = {0, 0};
  columns.push_back({"id", {"event", "event_id", "evid", "event_index", "event_idx"}});
  columns.push_back({"time", {"origin_time", "event_time"}, {}, false});
  columns.push_back({"fixed", {}, {}, false});
  const Table table(path, columns);
  if (table.rows() == 0) throw InputError("{}: the table has no rows below its header", path);
  const std::optional<bool> in_degrees = places_end(table, 0);
  if (!in_degrees || one_of(table, {depth, elevation}) < 0) {
    throw InputError(
        "{}: the events need the columns longitude, latitude and depth, or x, y and depth", path);
  }
  builder.note_coordinates(*in_degrees, path);
  require_clear_length(table, depth, {-highest_ground_km, deepest_earthquake_km});
  std::vector<BulletinEvent> events;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    BulletinEvent& event = events.emplace_back(BulletinEvent{id_in(table, row, id)});
    if (table.is_missing(row, *in_degrees ? longitude : x)) continue;
    event.place = read_position(table, row, 0, *in_degrees);
    if (!table.is_missing(row, time)) event.reference_time = date_in(table, row, time);
    const std::string mark = to_lower(table.text(row, fixed));
    event.fixed = is_one_of(mark, {"1", "true", "yes"});
    if (event.fixed || is_one_of(mark, {"", "0", "false", "no"})) continue;
    throw InputError("{}: fixed should be true or false, but is '{}'", table.where(row),
                     mark.substr(0, 40));
  }
  return events;
}

}  // namespace seiche::earth::detail
