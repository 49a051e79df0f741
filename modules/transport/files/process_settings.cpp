// The settings of mixing, settling and deposition, and the stations and receptors of a run file.
#include <set>

#include "core/base/table.hpp"
#include "core/base/unit_keys.hpp"
#include "modules/transport/files/settings.hpp"
#include "modules/transport/files/weather.hpp"
#include "modules/transport/method/processes.hpp"

namespace seiche::transport {
namespace {

constexpr std::size_t most_stations = 100000;
constexpr std::size_t longest_station_name = 200;

/// A constant, a variable of the winds' files, or else the one that they seem to mean, if any.
std::optional<WeatherField> read_weather(const Section& section, const std::string& key,
                                         Weather what, const FieldFiles* files,
                                         const Problem& problem) {
  if (section.kind(key) == Section::Kind::number) return section.non_negative(key);
  const std::string name = section.text(key, "auto");
  if (files != nullptr) return find_weather(*files, what, problem, name == "auto" ? "" : name);
  if (name != "auto") section.fail(key, "a test flow has no variables; give a constant");
  return std::nullopt;
}

Mixing read_mixing(const Section& root, const FieldFiles* files, const Problem& problem) {
  Mixing mixing;
  const std::string key = "boundary_layer_height";
  const auto require_height = [&](const Section& section, const std::string& where) {
    if (mixing.boundary_layer_height) return;
    section.fail(where,
                 "the winds' files have no boundary-layer height that is known by its name; give "
                 "mixing.boundary_layer_height as a variable or in m, or a mixing.diffusivity");
  };
  if (root.kind("mixing") == Section::Kind::flag) {
    if (!root.flag("mixing")) return mixing;
    if (files != nullptr)
      mixing.boundary_layer_height = find_weather(*files, Weather::boundary_layer_height, problem);
    require_height(root, "mixing");
    return mixing;
  }
  const bool asked = root.has("mixing");
  const Section section = root.section("mixing");
  if (section.has("diffusivity")) mixing.diffusivities = section.numbers("diffusivity");
  if (section.has("heights")) mixing.heights = section.numbers("heights");
  if (mixing.is_on() && !section.has(key)) return mixing;
  if (!asked) {
    if (files != nullptr)
      mixing.boundary_layer_height = find_weather(*files, Weather::boundary_layer_height, problem);
    return mixing;
  }
  mixing.boundary_layer_height =
      read_weather(section, key, Weather::boundary_layer_height, files, problem);
  require_height(section, key);
  mixing.turnover_time = positive_time(section, "turnover_time", mixing.turnover_time);
  return mixing;
}

void read_precipitation(const Section& section, const FieldFiles* files, Problem& problem) {
  problem.cloud_top = section.positive("cloud_top", problem.cloud_top);
  if (section.has("millimetres_per_hour")) {
    problem.precipitation = section.non_negative("millimetres_per_hour") / 3600;
    return;
  }
  if (section.kind("variable") == Section::Kind::number)
    section.fail("variable", "give a constant as millimetres_per_hour");
  problem.precipitation = read_weather(section, "variable", Weather::precipitation, files, problem);
  if (problem.precipitation) return;
  section.fail("variable",
               "a tracer has scavenging, but the winds' files have no precipitation that is known "
               "by its name; name its variable here, or give millimetres_per_hour");
}

Station read_site(const Section& section) {
  const double latitude = section.number("latitude");
  if (std::abs(latitude) > 90) section.fail("latitude", "it must lie between -90 and 90 degrees");
  return {section.text("name"),
          {section.number("longitude"), latitude},
          section.non_negative("height_above_ground", 0.0)};
}

void read_station_table(const std::filesystem::path& path, std::vector<Station>& stations) {
  enum : int { name, longitude, latitude, height };
  const Table table(
      path, {{.name = "name", .aliases = {"station", "station_name", "site", "code", "id"}},
             {.name = "longitude", .aliases = {"lon", "long", "lng"}, .unit = "degrees"},
             {.name = "latitude", .aliases = {"lat"}, .unit = "degrees"},
             {.name = "height_above_ground",
              .aliases = {"height_agl", "agl", "inlet_height", "intake_height", "sampling_height"},
              .unit = "m",
              .required = false,
              .lookalikes = {"height"}}});
  if (table.rows() == 0 || table.rows() > most_stations)
    throw InputError("{}: it has {} stations; give 1 to {}", path, table.rows(), most_stations);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    stations.push_back(
        {table.text(row, name),
         {table.number(row, longitude, {-360, 360}), table.number(row, latitude, {-90, 90})},
         table.is_missing(row, height) ? 0 : table.number(row, height, {0, 1e5})});
  }
}

}  // namespace

void read_removal(const Section& section, Tracer& tracer) {
  if (section.has("diameter") && section.has("diameter_microns"))
    section.fail("", "give either a diameter or diameter_microns");
  if (section.has("diameter")) tracer.diameter = section.positive("diameter");
  if (section.has("diameter_microns"))
    tracer.diameter = 1e-6 * section.positive("diameter_microns");
  if (tracer.diameter > 0) tracer.density = section.positive("density");
  for (const auto& [key, value] : {std::pair("settling_velocity", &tracer.settling_velocity),
                                   std::pair("deposition_velocity", &tracer.deposition_velocity),
                                   std::pair("scavenging", &tracer.scavenging)}) {
    if (section.has(key)) *value = section.non_negative(key);
  }
  if (section.has("scavenging")) {
    tracer.scavenging_exponent =
        section.non_negative("scavenging_exponent", tracer.scavenging_exponent);
  }
  if (const char* const fault = removal_fault(tracer)) section.fail("", fault);
}

void read_stations(const Section& root, Problem& problem) {
  for (const Section& section : root.sections("station"))
    problem.stations.push_back(read_site(section));
  const Section section = root.section("stations");
  if (section.has("file")) read_station_table(section.input_file("file"), problem.stations);
  for (const Station& station : problem.stations) {
    if (station.name.size() > longest_station_name)
      section.fail(
          "", formatted("a station's name has over {} bytes; shorten it", longest_station_name));
  }
  if (!problem.stations.empty() || root.has("receptor"))
    problem.station_interval = positive_time(section, "interval", problem.station_interval);
}

void read_receptors(const Section& root, Problem& problem) {
  std::vector<Tracer> released;
  std::set<std::string> names;
  for (const Section& section : root.sections("receptor")) {
    Receptor receptor{.site = read_site(section), .tracer = static_cast<int>(released.size())};
    require_variable_name(receptor.site.name, section);
    if (!names.insert(receptor.site.name).second)
      section.fail("name", "another receptor has this name; choose a new one");
    receptor.end = read_moment(section, "end", problem.clock).value_or(problem.duration);
    receptor.start =
        read_moment(section, "start", problem.clock).value_or(std::max(receptor.end - 3600, 0.0));
    const bool obvious = problem.tracers.size() == 1 && !section.has("tracer");
    released.push_back(
        problem.tracers[obvious ? 0
                                : find_tracer(problem.tracers, section.text("tracer"), section,
                                              "tracer")]);
    released.back().name = receptor.site.name;
    problem.receptors.push_back(receptor);
  }
  if (!released.empty()) problem.tracers = std::move(released);
}

void read_processes(const Section& root, const FieldFiles* files, Problem& problem) {
  problem.mixing = read_mixing(root, files, problem);
  if (root.has("precipitation") ||
      std::ranges::any_of(problem.tracers, [](const Tracer& t) { return t.scavenging > 0; })) {
    read_precipitation(root.section("precipitation"), files, problem);
  }
  const Section winds = root.section("winds");
  if (problem.needs_temperature() || winds.has("temperature")) {
    if (winds.kind("temperature") == Section::Kind::text && winds.text("temperature") == "standard")
      return;
    problem.temperature = read_weather(winds, "temperature", Weather::temperature, files, problem);
  }
}

}  // namespace seiche::transport
