// The settings of compressible air.

#include <algorithm>
#include <cctype>
#include <limits>

#include "core/base/netcdf.hpp"
#include "modules/atmosphere/files/settings.hpp"
#include "modules/atmosphere/files/sounding_file.hpp"

namespace seiche::atmosphere::detail {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr std::size_t max_tracers = 1000;

/// What a case assumes where the run file is silent.
struct CaseDefaults {
  Shape anomaly{};
  double buoyancy_frequency = 0.01;
  double wind = 0;
  double viscosity = 0;
  double hill_height = 0;
  double absorber_share = 0;  ///< Of the lid's height
};

CaseDefaults defaults_of(const std::string& start, Position size) {
  const double x = size[0] / 2;
  const double y = size[1] / 2;
  if (start == "rising_bubble") return {{2, {x, y, 2000}, {2000, 2000, 2000}}, 0};
  if (start == "density_current") return {{-15, {x, y, 3000}, {4000, infinite, 2000}}, 0, 0, 75};
  if (start == "gravity_wave") return {{0.01, {size[0] / 3, y, 0}, {5000, infinite, 1}}, 0.01, 20};
  if (start == "hill") return {.wind = 10, .hill_height = 400, .absorber_share = 0.4};
  return {};
}

void require_air_at(double top, const Sounding& sounding, const Section& section,
                    std::string_view key) {
  if (sounding.exner(top) > 0.05 && std::isfinite(sounding.theta(top))) return;
  section.fail(key, formatted("this sounding has no air left at the lid, {:.6g} m up; lower the "
                              "lid, or make the air warmer or more stable",
                              top));
}

bool has_stability(const Section& air) {
  return air.has("surface_theta") || air.has("surface_pressure") || air.has("buoyancy_frequency");
}

Sounding read_stability(const Section& air, double frequency, Settings& settings) {
  settings.base_state.stability = {air.positive("surface_theta", 300),
                                   air.positive("surface_pressure", standard_pressure),
                                   air.non_negative("buoyancy_frequency", frequency)};
  Sounding sounding(settings.base_state.stability);
  require_air_at(settings.extent()[2], sounding, air, "buoyancy_frequency");
  return sounding;
}

bool read_moisture(const Section& air, bool by_default) {
  return air.choice("moisture", {"none", "kessler"}, by_default ? "kessler" : "none") == "kessler";
}

/// From [sounding]: the base state, and whether the air is moist.
void read_measured(const Section& root, Settings& settings, DynamicsOptions& options) {
  const Section section = root.section("sounding");
  const Section air = root.section("air");
  BaseStateSource& source = settings.base_state;
  source.file = section.input_file("file");
  const double surface_pressure =
      air.has("surface_pressure") ? air.positive("surface_pressure") : standard_pressure;
  MeasuredSounding measured = read_sounding_file(source.file, surface_pressure);
  for (const std::string_view key : {"surface_theta", "buoyancy_frequency", "surface_pressure"}) {
    if (air.has(key) && (measured.pressure || key != "surface_pressure"))
      air.fail(key, "the sounding's file gives this; remove one of them");
  }
  const bool humid = std::ranges::any_of(measured.vapour.values, [](double r) { return r > 0; });
  options.moist = read_moisture(air, settings.start == "file" ? options.moist : humid);
  if (!options.moist) measured.vapour = {};

  const double elevation = section.number("elevation", 0);
  if (std::abs(elevation) > 1e4) section.fail("elevation", "must lie within 10 km of 0");
  const Position motion = read_position(section, "grid_motion", 2, {});
  auto& [u, v] = measured.wind;
  if (section.has("grid_motion") && u.heights.empty()) measured.wind = WindProfile::uniform(0, 0);
  for (double& value : u.values) value -= motion[0];
  for (double& value : v.values) value -= motion[1];
  for (HeightProfile* profile : {&measured.theta, &measured.vapour, &u, &v}) {
    for (double& height : profile->heights) height += elevation;
    for (const auto& numbers : {profile->heights, profile->values})
      source.measured.insert(source.measured.end(), numbers.begin(), numbers.end());
  }
  source.measured.push_back(measured.pressure.value_or(surface_pressure));

  const std::vector<double>& heights = measured.theta.heights;
  const double top = settings.extent()[2];
  if (section.choice("outside", {"error", "extend"}, "error") == "error") {
    source.bottom = heights.front();
    if (heights.back() < top - settings.spacing.z / 2) {
      section.fail("file", formatted("it ends at {:.6g} m, and the lid is at {:.6g} m; lower the "
                                     "lid, or set sounding.outside = \"extend\"",
                                     heights.back(), top));
    }
  }
  options.sounding = extended_sounding(measured, measured.pressure ? heights.front() : elevation,
                                       measured.pressure.value_or(surface_pressure), top);
  require_air_at(top, *options.sounding, section, "file");
  if (!u.heights.empty()) options.wind = measured.wind;
}

bool state_file_has_vapour(const Section& root, const Settings& settings) {
  const auto is_vapour = [](const Section& tracer) { return tracer.text("name") == "vapour"; };
  return std::ranges::none_of(root.sections("tracer"), is_vapour) &&
         NcFile::open(settings.file, settings.selection).find_variable("vapour").has_value();
}

/// What it leaves unset comes from the state file.
void read_base_state(const Section& root, const CaseDefaults& defaults, bool as_release_0_1,
                     Settings& settings, DynamicsOptions& options) {
  const Section air = root.section("air");
  const bool from_state = settings.start == "file" && !as_release_0_1;
  options.moist = from_state && state_file_has_vapour(root, settings);
  if (root.has("sounding")) {
    read_measured(root, settings, options);
  } else {
    options.moist = read_moisture(air, options.moist);
    if (!from_state || has_stability(air))
      options.sounding = read_stability(air, defaults.buoyancy_frequency, settings);
  }
  if (air.has("wind") && root.has("sounding") && root.section("sounding").has("grid_motion"))
    air.fail("wind", "replaces the sounding's wind, so leave out sounding.grid_motion");
  if (air.has("wind") || (!from_state && !options.wind)) {
    const Position wind = read_position(air, "wind", 2, {defaults.wind, 0, 0});
    settings.base_state.wind = {wind[0], wind[1]};
    // Even a calm replaces a measured wind, which a checkpoint must be able to tell.
    if (options.wind) settings.base_state.measured.push_back(0);
    options.wind = WindProfile::uniform(wind[0], wind[1]);
  }
}

void read_boundaries(const Section& section, bool open_by_default, DynamicsOptions& options) {
  const auto is_open = [&](const char* axis, int cells) {
    const bool enough = cells >= least_cells_between_walls;
    const bool open = section.choice(axis, {"periodic", "open"},
                                     open_by_default && enough ? "open" : "periodic") == "open";
    if (open && !enough) {
      section.fail(axis, formatted("open walls need {} cells or more between them",
                                   least_cells_between_walls));
    }
    return open;
  };
  options.open_x = is_open("x", options.points.i);
  options.open_y = is_open("y", options.points.j);
}

/// Those of the history file and of a checkpoint.
std::vector<std::string> taken_names(const Settings& settings, bool moist) {
  std::vector<std::string> taken{"u",        "v",          "w",      "theta",           "density",
                                 "pressure", "terrain",    "height", "reference_theta", "time",
                                 "x",        "y",          "z",      "x_face",          "y_face",
                                 "z_face",   "total_mass", "mass",   "mass_u",          "mass_v",
                                 "mass_w",   "mass_theta"};
  if (settings.terrain) {
    taken.insert(taken.end(), {"longitude", "longitude_u", "longitude_v", "latitude", "latitude_u",
                               "latitude_v"});
  }
  if (moist) {
    taken.insert(taken.end(), water_names.begin(), water_names.end());
    taken.insert(taken.end(), {"precipitation", "total_water", "fallen_water", "entered_water"});
  }
  return taken;
}

void read_tracers(const Section& root, const Settings& settings, AirSetup& setup) {
  const Position size = settings.extent();
  std::vector<std::string> taken = taken_names(settings, setup.dynamics.moist);
  const std::vector<Section> tracers = root.sections("tracer");
  if (tracers.size() > max_tracers) root.fail("tracer", formatted("at most {} fit", max_tracers));
  for (const Section& tracer : tracers) {
    const std::string name = tracer.text("name");
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, plain) ||
        std::isalpha(static_cast<unsigned char>(name[0])) == 0) {
      tracer.fail("name", "must be a letter and up to 63 letters, digits or underscores");
    }
    if (std::ranges::count(taken, name) > 0) tracer.fail("name", "is taken by another variable");
    taken.push_back(name);
    setup.dynamics.tracers.push_back(name);
    if (settings.start == "file") continue;
    const Shape fallback{1, {size[0] / 2, size[1] / 2, size[2] / 4}, {2000, 2000, 2000}};
    setup.tracers.push_back(
        {tracer.non_negative("background", 0), read_shape(tracer, "amplitude", 3, fallback)});
    if (setup.tracers.back().background + setup.tracers.back().cloud.amplitude < 0) {
      tracer.fail("amplitude", "would make the mixing ratio negative");
    }
  }
}

/// Zero for "auto".
int read_acoustic_steps(const Section& root) {
  if (root.kind("acoustic_steps") == Section::Kind::number) {
    return static_cast<int>(root.integer("acoustic_steps", {1, max_acoustic_steps}));
  }
  root.choice("acoustic_steps", {"auto"}, "auto");
  return 0;
}

}  // namespace

void read_air(const Section& root, bool as_release_0_1, Settings& settings) {
  const Position size = settings.extent();
  const CaseDefaults defaults = defaults_of(settings.start, size);
  AirSetup setup;
  if (settings.start != "file") {
    if (defaults.anomaly.amplitude != 0) {
      setup.anomaly = read_shape(root.section("initial"), "amplitude", 3, defaults.anomaly);
    }
    if (const Section terrain = root.section("terrain"); terrain.has("file")) {
      settings.terrain.emplace(root, settings.points, settings.spacing);
    } else {
      setup.hill =
          read_shape(terrain, "height", 2,
                     {defaults.hill_height, {size[0] / 2, size[1] / 2, 0}, {10e3, 10e3, 1}});
    }
  }

  const Section air = root.section("air");
  const Section absorber = root.section("absorber");
  setup.dynamics = {
      .points = settings.points,
      .spacing = settings.spacing,
      .coriolis = air.number("coriolis", 0),
      .viscosity = air.non_negative("viscosity", defaults.viscosity),
      .absorber = {absorber.non_negative("top_depth", defaults.absorber_share * size[2]),
                   absorber.non_negative("side_width", 0),
                   absorber.positive("rate", Absorber{}.rate)},
      .acoustic_steps = read_acoustic_steps(root)};
  read_boundaries(root.section("boundaries"), settings.terrain.has_value(), setup.dynamics);
  read_base_state(root, defaults, as_release_0_1, settings, setup.dynamics);
  read_tracers(root, settings, setup);
  settings.model = std::move(setup);
}

}  // namespace seiche::atmosphere::detail
