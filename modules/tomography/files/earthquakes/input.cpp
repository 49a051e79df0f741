// From the files of picks, stations and a model to a Network on a map.

#include <algorithm>
#include <map>

#include "core/base/error.hpp"
#include "core/base/gzip.hpp"
#include "modules/earth/files/models.hpp"
#include "modules/earth/files/stations.hpp"
#include "modules/earth/files/tables.hpp"
#include "modules/tomography/files/earthquakes/job.hpp"

namespace seiche::tomography {
namespace {

using earth::Position;

/// Where the sensors of the picks' stations are, in the coordinates of their file.
struct Sensors {
  std::vector<Position> places;
  bool in_degrees;
};

std::optional<DateTime> middle_date(const std::vector<earth::BulletinEvent>& events) {
  std::vector<double> times;
  for (const earth::BulletinEvent& event : events) {
    if (event.reference_time) times.push_back(*event.reference_time);
  }
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  return to_date(times[times.size() / 2]);
}

std::string some_of(std::vector<std::string> names) {
  constexpr std::size_t shown = 6;
  const std::size_t count = names.size();
  names.resize(std::min(count, shown));
  return join(names) + (count > shown ? formatted(" and {} more", count - shown) : "");
}

Sensors stations_of_picks(const EarthquakeSettings& settings, EarthquakeJob& job) {
  Sensors sensors{{}, job.bulletin.in_degrees};
  for (const earth::StationLabel& label : job.bulletin.stations) {
    if (!label.place) {
      throw InputError(
          "{}: the picks name their stations, such as {}; give a file of them as `stations`",
          settings.files.picks.empty() ? settings.files.differential_times[0]
                                       : settings.files.picks[0],
          label.name);
    }
    job.station_of_label.push_back(static_cast<std::int32_t>(sensors.places.size()));
    job.station_names.push_back(label.name);
    sensors.places.push_back(*label.place);
  }
  return sensors;
}

Sensors stations_of_file(const std::filesystem::path& path, EarthquakeJob& job,
                         const Monitor& monitor) {
  const earth::Bulletin& bulletin = job.bulletin;
  earth::Region region;
  const std::vector<earth::Station> all =
      earth::read_stations(path,
                           {.time = middle_date(bulletin.events),
                            .bare_in_degrees = bulletin.in_degrees,
                            .trust_headings = true},
                           region);
  const auto place_of = [&](std::int32_t k) {
    return Position{all[k].x, all[k].y, all[k].burial - all[k].height};
  };
  const earth::StationIndex index(all);
  Sensors sensors{{}, all[0].in_degrees};
  std::map<std::int32_t, std::int32_t> numbers;
  std::vector<std::string> missing;
  std::vector<std::string> doubled;
  for (const earth::StationLabel& label : bulletin.stations) {
    const std::vector<std::int32_t> found = index.find(label.name);
    if (found.empty()) {
      missing.push_back(label.name);
      job.station_of_label.push_back(-1);
      continue;
    }
    if (std::ranges::any_of(found,
                            [&](std::int32_t k) { return place_of(k) != place_of(found[0]); })) {
      doubled.push_back(label.name);
    }
    const auto [entry, fresh] = numbers.emplace(found[0], numbers.size());
    job.station_of_label.push_back(entry->second);
    if (!fresh) continue;
    job.station_names.push_back(label.name);
    sensors.places.push_back(place_of(found[0]));
  }
  if (numbers.empty()) {
    throw InputError("{}: it lists stations such as {}, but none that the picks name: {}", path,
                     all[0].code, some_of(missing));
  }
  if (!missing.empty())
    monitor.warn(formatted("{} lacks {}; their picks are left out", path, some_of(missing)));
  if (!doubled.empty()) {
    monitor.warn(
        formatted("{} has several places for {}; the first is taken", path, some_of(doubled)));
  }
  return sensors;
}

/// A transverse Mercator map about the median of the places, on whichever side of the date line.
Projection map_around(std::vector<Position> places) {
  const double first = places[0][0];
  for (Position& place : places) place[0] = first + shortest_turn(place[0] - first);
  std::array<double, 2> centre{};
  for (const int a : {0, 1}) {
    std::ranges::sort(places, {}, [a](const Position& place) { return place[a]; });
    centre[a] = (places[(places.size() - 1) / 2][a] + places[places.size() / 2][a]) / 2;
  }
  const std::string definition = formatted("+proj=tmerc +lon_0={:.2f} +lat_0={:.2f} +datum=WGS84",
                                           shortest_turn(centre[0]), centre[1]);
  if (const auto projection = Projection::from_definition(definition)) return *projection;
  throw InputError("the events lie around longitude {:g}, latitude {:g}; are they swapped?",
                   centre[0], centre[1]);
}

Projection choose_projection(const EarthquakeSettings& settings, const earth::Bulletin& bulletin,
                             const Sensors& sensors) {
  if (settings.projection.present()) return settings.projection;
  std::vector<Position> places;
  for (const earth::BulletinEvent& event : bulletin.events) {
    if (event.place) places.push_back(*event.place);
  }
  if ((!places.empty() && bulletin.in_degrees != sensors.in_degrees) ||
      (settings.degrees && !sensors.in_degrees)) {
    throw InputError(
        "the stations are in {}, and the events or the grid in {}; give all alike, or add "
        "[geography] with the projection of the metres",
        sensors.in_degrees ? "degrees" : "metres", sensors.in_degrees ? "metres" : "degrees");
  }
  if (!sensors.in_degrees) return {};
  if (const auto& box = settings.degrees) {
    return map_around(
        {{((*box)[0].low + (*box)[0].high) / 2, ((*box)[1].low + (*box)[1].high) / 2, 0}});
  }
  return map_around(places.empty() ? sensors.places : places);
}

/// A place that the map cannot show is put far outside any grid.
Vec3 on_map(const Projection& projection, const Position& place, bool in_degrees) {
  Vec3 point{place[0], place[1]};
  if (in_degrees)
    point = projection.try_to_map({place[0], place[1]}).value_or(Vec3{INFINITY, INFINITY});
  const auto held = [](double value) {
    return std::clamp(value, -earth::max_coordinate, earth::max_coordinate);
  };
  return {held(point.x), held(point.y), place[2]};
}

/// The least box on the map that holds those degrees.
void set_extent(const std::array<Interval, 2>& degrees, EarthquakeJob& job) {
  Bounds box;
  for (const double east : {0.0, 0.5, 1.0}) {
    for (const double north : {0.0, 0.5, 1.0}) {
      box.include(job.projection.to_map({std::lerp(degrees[0].low, degrees[0].high, east),
                                         std::lerp(degrees[1].low, degrees[1].high, north)},
                                        0, "grid"));
    }
  }
  for (const int a : {0, 1}) job.options.grid.extent[a] = Interval{box.low[a], box.high[a]};
}

decltype(Network::velocity_model) read_starting_model(const Communicator& comm,
                                                      const std::filesystem::path& path,
                                                      const Projection& projection) {
  constexpr double slight_depth = 100;  // m
  const std::string start = read_unpacked_start(path, 4);
  if (!start.starts_with("CDF") && !start.ends_with("HDF")) {
    return earth::read_depth_model(path, {.speeds_only = true, .slight_depth = slight_depth});
  }
  return [comm, projection,
          file = earth::MaterialFile{.file = path, .extend = true, .may_lack = true}](
             std::vector<Vec3> places) {
    for (Vec3& place : places) place.z = -place.z;
    return earth::sample_material_grid(comm, file, places, projection);
  };
}

}  // namespace

std::pair<EarthquakeJob, Network> read_job(Context& context, const EarthquakeSettings& settings) {
  const Communicator& comm = context.comm();
  context.enter_phase("reading");
  EarthquakeJob job;
  job.options = settings.options;
  const earth::Bulletin& bulletin = job.bulletin = earth::read_bulletin(comm, settings.files);
  const std::int64_t other_phases = comm.sum(bulletin.other_phases);
  if (comm.sum(std::ssize(bulletin.times)) == 0) {
    throw InputError("{}: found no first P or S wave, and {} picks of other phases",
                     context.settings().where("travel_times"), other_phases);
  }
  Network network;
  collectively(comm, [&] {
    const Sensors sensors = settings.stations.empty()
                                ? stations_of_picks(settings, job)
                                : stations_of_file(settings.stations, job, context);
    job.projection = choose_projection(settings, bulletin, sensors);
    if (settings.degrees) set_extent(*settings.degrees, job);
    for (const Position& place : sensors.places)
      job.stations.push_back(on_map(job.projection, place, sensors.in_degrees));
    network.velocity_model = read_starting_model(comm, settings.velocity_model, job.projection);
  });
  network.stations = job.stations;
  for (const earth::BulletinEvent& event : bulletin.events) {
    const bool located = event.place.has_value();
    network.events.push_back(
        {located ? on_map(job.projection, *event.place, bulletin.in_degrees) : Vec3(), event.delay,
         located, located && (event.fixed || settings.fixed_events || !bulletin.names_events)});
  }
  network.times = bulletin.times;
  for (PhaseTime& time : network.times) time.station = job.station_of_label[time.station];
  if (job.projection.present()) context.report("projection", job.projection.definition());
  if (other_phases > 0)
    context.report("other phases", formatted("{} picks are left out", other_phases));
  return {std::move(job), std::move(network)};
}

}  // namespace seiche::tomography
