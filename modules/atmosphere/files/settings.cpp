#include "modules/atmosphere/files/settings.hpp"

#include <algorithm>

#include "core/base/unit_keys.hpp"

namespace seiche::atmosphere {
namespace {

constexpr std::int64_t max_points_along_axis = 100000;
constexpr int max_levels = 900;  // a column of the implicit solve fits a GPU's shared memory

void read_grid(const Section& grid, std::size_t axes, Settings& settings) {
  std::vector<std::int64_t> points = grid.integers("points", {1, max_points_along_axis}, axes);
  std::vector<double> spacing = grid.numbers("spacing", axes);
  points.resize(3, 1);
  spacing.resize(3, 1);
  for (const double length : spacing) {
    if (length < 1e-6 || length > 1e8) grid.fail("spacing", "must lie between 1e-6 and 1e8 m");
  }
  if (axes == 3 && (points[2] < 4 || points[2] > max_levels)) {
    grid.fail("points", formatted("must give 4 to {} levels, as its last number", max_levels));
  }
  settings.points = {static_cast<int>(points[0]), static_cast<int>(points[1]),
                     static_cast<int>(points[2])};
  settings.spacing = {spacing[0], spacing[1], spacing[2]};
}

WaterSetup read_water(const Section& root, const Settings& settings) {
  const Position size = settings.extent();
  const Section water = root.section("water");
  const Section initial = root.section("initial");
  WaterSetup setup;
  setup.options = {.nx = settings.points.i,
                   .ny = settings.points.j,
                   .dx = settings.spacing.x,
                   .dy = settings.spacing.y,
                   .gravity = water.positive("gravity", gravity),
                   .coriolis = water.number("coriolis", 1e-4),
                   .viscosity = water.non_negative("viscosity", 0)};
  if (settings.start == "file") return setup;
  if (settings.start == "eddy" && setup.options.coriolis == 0) {
    water.fail("coriolis", "must not be zero, since rotation holds an eddy together");
  }
  setup.depth = water.positive("depth");
  setup.anomaly = detail::read_shape(
      initial, "amplitude", 2,
      {setup.depth / 100, {size[0] / 2, size[1] / 2, 0}, {size[0] / 10, size[0] / 10, 1}});
  if (setup.depth + setup.anomaly.amplitude <= 0) initial.fail("amplitude", "would leave no water");
  return setup;
}

std::int64_t read_steps(const Section& section, const std::string& key, double dt,
                        std::optional<double> fallback = {}) {
  const double seconds = non_negative_time(section, key, fallback);
  const double steps = std::round(seconds / dt);
  const UnitKey given = time_key(section, key);
  if (steps > 1e12) section.fail(given.key, "is more than 1e12 steps");
  if (std::abs(steps * dt - seconds) > 1e-9 * seconds) {
    section.fail(given.key, formatted("must be a whole number of steps of {} s, such as {:.10g}",
                                      dt, std::max(steps, 1.0) * dt / given.scale));
  }
  return static_cast<std::int64_t>(steps);
}

}  // namespace

Position detail::read_position(const Section& section, std::string_view key, std::size_t count,
                               Position fallback) {
  if (section.has(key)) std::ranges::copy(section.numbers(key, count), fallback.begin());
  if (key != "radius" && !std::isfinite(fallback[0] + fallback[1] + fallback[2]))
    section.fail(key, "must be finite");
  return fallback;
}

Shape detail::read_shape(const Section& section, std::string_view amplitude, std::size_t axes,
                         const Shape& fallback) {
  const Shape shape{section.number(amplitude, fallback.amplitude),
                    read_position(section, "centre", axes, fallback.centre),
                    read_position(section, "radius", axes, fallback.radius)};
  if (std::ranges::min(shape.radius) <= 0) section.fail("radius", "must be positive, or inf");
  return shape;
}

Settings read_settings(const Section& root, bool as_release_0_1) {
  Settings settings;
  const bool air =
      root.choice("model", {"compressible", "shallow_water"}, "compressible") == "compressible";
  read_grid(root.section("grid"), air ? 3 : 2, settings);
  const Section initial = root.section("initial");
  settings.start = air ? initial.choice("case", {"rest", "rising_bubble", "density_current",
                                                 "gravity_wave", "hill", "file"})
                       : initial.choice("case", {"bump", "eddy", "file"});
  if (settings.start == "file") {
    settings.file = initial.input_file("file");
    settings.selection = read_selection(initial, {settings.file});
  }
  if (air) {
    detail::read_air(root, as_release_0_1, settings);
  } else {
    settings.model = read_water(root, settings);
  }

  const Section output = root.section("output");
  Schedule& schedule = settings.schedule;
  schedule.dt = positive_time(root, "time_step");
  schedule.steps = read_steps(root, "end_time", schedule.dt);
  schedule.output_interval = read_steps(output, "interval", schedule.dt, 0);
  settings.single_precision =
      output.choice("precision", {"double", "single"}, "double") == "single";
  settings.checkpoints = read_checkpoint_options(root);
  return settings;
}

}  // namespace seiche::atmosphere
