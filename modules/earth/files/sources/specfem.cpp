// CMTSOLUTION and FORCESOLUTION: for each point a title, then lines of "key: value".
#include <algorithm>
#include <map>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "modules/earth/files/source_files.hpp"

namespace seiche::earth::detail {
namespace {

/// The lines of one point. Keys are in lower case, without blanks.
struct KeyedLines {
  struct Line {
    std::string_view value;
    std::string where;
  };

  double number(const std::string& key) const {
    const Line& line = lines.at(key);
    return finite_number(line.value.substr(0, line.value.find_first_of("!#")), line.where);
  }
  bool has(const std::string& key) const { return lines.contains(key); }
  const std::string& where() const { return lines.at("latitude").where; }
  /// x and y as the file has them. A depth far above any mountain is a z in metres, as with
  /// SPECFEM's USE_SOURCES_RECEIVERS_Z.
  Vec3 place() const {
    return {number("longitude"), number("latitude"), (gives_z() ? 1 : -1000) * number("depth")};
  }
  bool gives_z() const { return number("depth") < -9; }

  std::map<std::string, Line> lines;
  std::optional<DateTime> time;
  std::string title_place;
};

std::string key_of(std::string_view text) {
  std::string key = to_lower(text);
  std::erase_if(key, [](char c) { return c == ' ' || c == '\t'; });
  if (key == "latorutm") return "latitude";
  if (key == "longorutm" || key == "lonorutm") return "longitude";
  if (key == "hdurorf0" || key == "hdur") return "halfduration";
  return key;
}

/// Calls take(lines) whenever all the `needed` keys have come.
void for_each_point(const SourceFile& source, const char* format,
                    const std::vector<std::string>& needed, Sources& sources,
                    const std::function<void(const KeyedLines&)>& take) {
  const TextFile file(source.path, max_catalogue_bytes);
  KeyedLines point;
  std::vector<std::string> missing = needed;
  bool any = false;
  bool warned = source.section.has("moment_rate") || source.section.has("time_function");
  std::string_view rest = file.text();
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim(take_line(rest));
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    const std::string where = formatted("{}:{}", source.path, number);
    const std::size_t colon = line.find(':');
    const std::string key = colon == std::string_view::npos ? "" : key_of(line.substr(0, colon));
    if (key.empty() || (std::ranges::any_of(key, is_digit) && key != "f0")) {
      if (const auto time = find_origin_time(line)) {
        point.time = time;
        point.title_place = where;
      } else if (any && !warned && line.find(' ') == std::string_view::npos &&
                 line.find_first_of("./") != std::string_view::npos) {
        warned = true;
        sources.warnings.push_back(
            formatted("{}: the time function in '{}' is not used; give it in the run file, with "
                      "kind = \"sampled\"",
                      where, line.substr(0, 80)));
      }
      continue;
    }
    if (!point.lines
             .emplace(key, KeyedLines::Line{trim(line.substr(std::min(
                                                line.find_first_not_of(':', colon), line.size()))),
                                            where})
             .second)
      throw InputError("{}: '{}' comes again before the event has all its lines", where, key);
    std::erase(missing, key == "f0" ? "halfduration" : key);
    if (!missing.empty()) continue;
    if (!point.has("halfduration")) point.lines["halfduration"] = point.lines["f0"];
    take(point);
    point = {};
    missing = needed;
    any = true;
  }
  if (missing.size() == needed.size() && any) return;
  throw InputError("{}: the file is cut off or is no {}: it lacks {}", source.path, format,
                   join(missing));
}

/// Takes the positions from the file's x and y to the map's.
void put_on_map(const SourceFile& source, std::vector<Vec3>& places,
                const std::vector<std::string>& lines) {
  if (source.region.named_degrees_are_metres(places, read_coordinates(source.section), lines[0]))
    return;
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = source.region.projection.to_map({places[i].x, places[i].y}, places[i].z, lines[i]);
}

/// The force's history as SPECFEM's "source time function" defines it; without width if it is none
/// that a Pulse can be.
Pulse force_history(const KeyedLines& point, Pulses& pulses) {
  const double duration = point.number("halfduration");
  const double delay = point.number("timeshift");
  // Before there were kinds, a file gave the frequency of a Ricker wavelet.
  const double kind = point.has("sourcetimefunction") ? point.number("sourcetimefunction")
                      : point.has("f0")               ? 1
                                                      : -1;
  const Pulse gaussian = Centroid{.delay = delay, .half_duration = duration}.pulse();
  const double omega = 2 * pi / duration;
  if (duration <= 0) return gaussian;
  if (kind == 0) return gaussian;
  if (kind == 1) return {Pulse::Kind::ricker, delay, 1 / (pi * duration)};
  if (kind == 4) return unit_gaussian(duration / (pi * std::sqrt(2.0)), delay);
  if (kind == 5) return {Pulse::Kind::brune, delay, 1 / omega, omega / std::exp(1.0)};
  Pulse pulse = unit_gaussian(0, delay);
  if (kind == 2) {  // a smooth step, which outlasts any run
    const double sigma = gaussian.width;
    pulse = pulses.from_shape(-5 * sigma, 5 * sigma, 200, [&](double t) {
      return std::erfc(-t / (sigma * std::sqrt(2.0))) / 2;
    });
    pulses.add_knot(pulse, 1e9 * sigma, 1);
    pulse.top_frequency = pulses.top_frequency(gaussian);
  } else if (kind == 6) {  // Brune's, with a smooth start
    pulse = pulses.from_shape(0, 16 / omega, 400, [&](double t) {
      constexpr double join = 2.31;
      const double s = omega * t;
      const double r = s / join;
      const double start = s / 2 * (1 + (3 * r * (s - 4) - 3 * (s - 3) - r * r * (s - 5)) / join);
      return omega * s * std::exp(-s) * (s < join ? start : 1);
    });
  }
  pulse.t0 = delay;
  return pulse;
}

}  // namespace

SourceFacts read_cmtsolution(const SourceFile& source, Sources& sources) {
  const std::vector<std::string> needed = {"timeshift", "halfduration", "latitude", "longitude",
                                           "depth",     "mrr",          "mtt",      "mpp",
                                           "mrt",       "mrp",          "mtp"};
  const std::string wanted = source.section.has("event") ? source.section.text("event") : "";
  SourceFacts facts{.use = PulseUse::moment_rate, .from_surface = true};
  std::vector<Centroid> centroids;
  std::vector<Vec3> places;
  std::vector<std::string> lines;
  for_each_point(source, "CMTSOLUTION", needed, sources, [&](const KeyedLines& point) {
    const std::string name(point.has("eventname") ? point.lines.at("eventname").value : "");
    if (name.find(wanted) == std::string::npos) return;
    if (!facts.event) facts.event = {name, point.time};
    if (!facts.event->time) facts.event->time = point.time;
    // SPECFEM would pass over the later time, where a catalogue means it.
    if (point.time && point.time != facts.event->time) {
      throw InputError(
          "{}: the origin time differs from the first event's; choose one earthquake with event = "
          "\"{}\", or give the parts of one rupture one origin time",
          point.title_place, name);
    }
    Centroid centroid{.delay = point.number("timeshift"),
                      .half_duration = point.number("halfduration")};
    for (int c = 0; c < 6; ++c)
      centroid.components[c] = newton_metres_a_dyne_cm * point.number(needed[5 + c]);
    centroids.push_back(centroid);
    places.push_back(point.place());
    lines.push_back(point.where());
    facts.from_surface = facts.from_surface && !point.gives_z();
  });
  if (centroids.empty()) source.section.fail("event", "no event name in the file holds this");
  put_on_map(source, places, lines);
  for (std::size_t i = 0; i < centroids.size(); ++i) {
    centroids[i].position = places[i];
    PointSource point = centroids[i].on_map(source.region.projection, lines[i]);
    point.point = static_cast<std::int64_t>(i) + 1;
    sources.add(point);
  }
  return facts;
}

SourceFacts read_forcesolution(const SourceFile& source, Sources& sources) {
  const std::string axis = "componentdirvectsource";
  const std::vector<std::string> needed = {"timeshift", "halfduration", "latitude",
                                           "longitude", "depth",        "factorforcesource",
                                           axis + "e",  axis + "n",     axis + "z_up"};
  SourceFacts facts{.use = PulseUse::force, .from_surface = true};
  std::vector<PointSource> points;
  std::vector<Vec3> places;
  std::vector<std::string> lines;
  for_each_point(source, "FORCESOLUTION", needed, sources, [&](const KeyedLines& point) {
    const Vec3 direction{point.number(needed[6]), point.number(needed[7]), point.number(needed[8])};
    if (norm(direction) == 0)
      throw InputError("{}: the force has no direction; give it one",
                       point.lines.at(needed[6]).where);
    points.push_back({.pulse = force_history(point, sources.pulses),
                      .force = (point.number("factorforcesource") / norm(direction)) * direction,
                      .point = std::ssize(points) + 1});
    places.push_back(point.place());
    lines.push_back(point.where());
    facts.from_surface = facts.from_surface && !point.gives_z();
  });
  put_on_map(source, places, lines);
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i].position = places[i];
    points[i].force =
        source.region.projection.compass_at(places[i], lines[i]).to_map(points[i].force);
    sources.add(points[i]);
  }
  return facts;
}

}  // namespace seiche::earth::detail
