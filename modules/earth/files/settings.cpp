#include <algorithm>
#include <utility>

#include "core/base/text.hpp"
#include "modules/earth/files/settings.hpp"
#include "modules/earth/files/source_files.hpp"
#include "modules/earth/low_pass.hpp"

namespace seiche::earth {
namespace {

Vec3 read_vector(const Section& section, const std::string& key) {
  const std::vector<double> values = section.numbers(key, 3);
  if (!std::isfinite(values[0] + values[1] + values[2]))
    section.fail(key, "expected finite numbers");
  return {values[0], values[1], values[2]};
}

Vec3 read_position(const Section& section, const Region& region) {
  if (section.has("position") || !(section.has("longitude") || section.has("latitude"))) {
    const Vec3 position = read_vector(section, "position");
    if (!region.looks_like_degrees(position)) return position;
    section.fail("position",
                 "x and y are metres, but these look like degrees; give longitude, latitude and "
                 "depth instead");
  }
  return region.projection.to_map({section.number("longitude"), section.number("latitude")},
                                  -section.number("depth"), section.where());
}

Tensor read_tensor(const Section& section, const Compass& compass) {
  constexpr std::array spherical = {"rr", "tt", "pp", "rt", "rp", "tp"};
  const bool is_spherical =
      std::ranges::any_of(spherical, [&](auto& key) { return section.has(key); });
  Tensor tensor{};
  for (int c = 0; c < 6; ++c)
    tensor[c] = section.number((is_spherical ? spherical : tensor_components)[c], 0.0);
  return is_spherical ? from_spherical(tensor, compass) : tensor;
}

Tensor read_double_couple(const Section& section, const Compass& compass) {
  const double dip = section.non_negative("dip");
  if (dip > 90) section.fail("dip", "expected 0 to 90 degrees");
  const FaultAxes axes(section.number("strike"), dip, section.number("rake"), compass);
  if (section.has("moment") == section.has("magnitude")) {
    section.fail("", "give either the moment in N m or the magnitude Mw");
  }
  const double moment = section.has("moment")
                            ? section.positive("moment")
                            : std::pow(10, 1.5 * section.number("magnitude") + 9.1);
  return symmetric_product(axes.slip, axes.normal, moment);
}

void read_point_source(const Section& section, const Region& region, Sources& sources) {
  PointSource source{.position = read_position(section, region)};
  if (section.has("force") + section.has("moment_tensor") + section.has("strike") != 1) {
    section.fail("", "give one of moment_tensor, strike with dip and rake, or force");
  }
  if (section.has("force")) {
    source.force = read_vector(section, "force");
    source.pulse = read_pulse(section.section("time_function"), PulseUse::force, sources.pulses);
  } else {
    const Compass compass = region.projection.compass_at(source.position, section.where());
    source.tensor = section.has("strike") ? read_double_couple(section, compass)
                                          : read_tensor(section.section("moment_tensor"), compass);
    source.pulse =
        read_pulse(section.section("moment_rate"), PulseUse::moment_rate, sources.pulses);
  }
  sources.add(source);
}

std::optional<LowPass> read_low_pass(const Section& section) {
  if (!section.has("low_pass")) return std::nullopt;
  if (section.kind("low_pass") != Section::Kind::section)
    return LowPass{section.positive("low_pass")};
  const Section given = section.section("low_pass");
  LowPass filter{given.positive("frequency")};
  filter.corners = static_cast<int>(given.integer("corners", {1, 10}, filter.corners));
  filter.zero_phase = given.flag("zero_phase", filter.zero_phase);
  return filter;
}

/// Gives a catalogue's sources the run file's time function, if it has one, in place of their own.
void replace_pulses(const Section& section, const detail::SourceFacts& facts, Timing timing,
                    std::span<PointSource> points, Pulses& pulses) {
  const bool forces = facts.use == PulseUse::force;
  const char* const key = forces ? "time_function" : "moment_rate";
  if (section.has(key)) {
    const Pulse pulse = read_pulse(section.section(key), *facts.use, pulses, timing);
    for (PointSource& source : points) source.pulse.t0 += std::exchange(source.pulse, pulse).t0;
    return;
  }
  for (PointSource& source : points) {
    if (source.pulse.width > 0) continue;
    if (forces || !section.has("low_pass")) {
      section.fail(
          "file", formatted("{}; add a {}, such as {{ kind = \"gaussian\", sigma = 0.5 }}{}",
                            forces ? "the half duration is zero, or the kind of time function is "
                                     "missing or monochromatic"
                                   : "the half duration is zero or missing, which no mesh resolves",
                            key, forces ? "" : ", or a low_pass in Hz"));
    }
    source.pulse = unit_gaussian(1e-4 / read_low_pass(section)->frequency, source.pulse.t0);
  }
}

/// Its seconds are carried into the day, even after rounding to the millisecond.
DateTime within_its_day(const DateTime& time) {
  const double days = std::floor((time.second + 0.0005) / seconds_per_day);
  DateTime date = to_date(to_seconds({time.year, time.month, time.day}) + days * seconds_per_day);
  date.second = std::max(time.second - days * seconds_per_day, 0.0);
  return date;
}

/// The points' times count from their own origin time, and the run's clock from the first that it
/// was given.
void set_clock(const Section& section, detail::SourceFacts facts, std::span<PointSource> points,
               Sources& sources) {
  if (section.has("origin_time")) {
    facts.event = facts.event.value_or(Event{});
    facts.event->time = parse_date(section.text("origin_time"));
    if (!facts.event->time)
      section.fail("origin_time", "expected a date and time in UTC, such as 2015-04-25T06:11:26");
  }
  if (!facts.event) return;
  if (!sources.event) sources.event = {facts.event->name, std::nullopt};
  if (!facts.event->time) {
    sources.warnings.push_back(formatted(
        "{}: no origin time can be read from it, so its times count from time zero, and give the "
        "seismograms no date; set origin_time beside the file",
        sources.origins.back()));
    return;
  }
  const DateTime time = within_its_day(*facts.event->time);
  if (!sources.event->time) sources.event->time = time;
  for (PointSource& source : points)
    source.pulse.t0 += to_seconds(time) - to_seconds(*sources.event->time);
}

/// The points before `dealt` have had their knots dealt out.
void read_source(const Section& section, Region& region, Sources& sources, std::size_t& dealt,
                 detail::CatalogueCursor* cursor = nullptr) {
  sources.origins.push_back(section.where());
  const std::size_t first = sources.points.size();
  const std::optional<LowPass> filter = read_low_pass(section);
  std::size_t filtered = first;
  std::size_t first_knot = sources.pulses.knot_count();
  const auto filter_new_points = [&] {
    const auto points =
        std::span(sources.points).subspan(std::exchange(filtered, sources.points.size()));
    if (filter)
      apply_low_pass(*filter, points, first_knot, sources.pulses, section.where("low_pass"));
    first_knot = sources.pulses.knot_count();
  };
  const auto between_points = [&] {
    if (!region.ranks || region.ranks->size() == 1 ||
        std::ssize(sources.pulses.knots()) <= Pulses::many_knots) {
      return;
    }
    filter_new_points();
    std::vector<Pulse> pulses;
    for (; dealt < sources.points.size(); ++dealt) pulses.push_back(sources.points[dealt].pulse);
    sources.pulses.deal_out(*region.ranks, pulses);
  };
  detail::SourceFacts facts;
  if (section.has("file")) {
    facts = detail::read_source_file(section, region, sources, between_points, cursor);
  } else {
    read_point_source(section, region, sources);
  }
  const std::span<PointSource> points = std::span(sources.points).subspan(first);
  if (facts.use) {
    replace_pulses(section, facts, region.as_release_0_1 ? Timing::delayed : Timing::centred,
                   points, sources.pulses);
  }
  filter_new_points();
  set_clock(section, facts, points, sources);
  if (!counts_from_surface(section, facts.from_surface && !region.as_release_0_1)) return;
  for (PointSource& source : points) source.burial = -source.position.z;
}

}  // namespace

Projection read_geography(const Section& section, Projection::Datum datum) {
  std::string definition;
  if (section.has("origin")) {
    if (section.has("projection"))
      section.fail("origin", "give an origin or a projection, not both");
    const Section origin = section.section("origin");
    definition = formatted("+proj=tmerc +lon_0={} +lat_0={} +datum=WGS84",
                           origin.number("longitude"), origin.number("latitude"));
  } else if (section.has("projection")) {
    definition = section.text("projection");
  } else {
    return {};
  }
  if (const auto projection = Projection::from_definition(definition, datum)) return *projection;
  section.fail("", formatted("PROJ does not know '{}'; write it as \"EPSG:32611\" or "
                             "\"+proj=utm +zone=11 +datum=WGS84\"",
                             definition));
}

bool extends_outside(const Section& section) {
  return section.choice("outside", {"error", "nearest"}, "error") == "nearest";
}

TopographyFile read_topography(const Section& section) {
  TopographyFile file{section.input_file("file"), section.text("variable", ""),
                      extends_outside(section)};
  file.selection = read_selection(section, {file.file});
  return file;
}

bool counts_from_surface(const Section& section, bool by_default) {
  return section.choice("datum", {"sea_level", "surface"}, by_default ? "surface" : "sea_level") ==
         "surface";
}

Sources read_sources(const Section& root, Region& region) {
  Sources sources;
  std::size_t dealt = 0;
  for (const Section& section : root.sections("source"))
    read_source(section, region, sources, dealt);
  return sources;
}

std::vector<Sources> detail::read_catalogue(const Section& section, Region& region) {
  std::vector<Sources> events;
  const auto read = [&](CatalogueCursor* cursor) {
    std::size_t dealt = 0;
    read_source(section, region, events.emplace_back(), dealt, cursor);
  };
  if (!section.has("file")) read(nullptr);
  for (const auto& path :
       section.has("file") ? section.input_files("file") : std::vector<std::filesystem::path>()) {
    for (CatalogueCursor cursor{path}; cursor.number < cursor.count; ++cursor.number) read(&cursor);
  }
  return events;
}

Sources read_sources(const Section& root, const Projection& projection) {
  Region region{projection};
  Sources sources = read_sources(root, region);
  region.refuse_doubts(Bounds::far);
  return sources;
}

}  // namespace seiche::earth
