#include "modules/tomography/files/earthquakes/job.hpp"

#include "modules/earth/files/settings.hpp"
#include "modules/tomography/files/results.hpp"
#include "modules/tomography/files/settings.hpp"

namespace seiche::tomography {
namespace {

/// Whether the key is absent or "auto".
bool is_automatic(const Section& section, const std::string& key) {
  if (section.has(key) && section.kind(key) != Section::Kind::text) return false;
  section.choice(key, {"auto"}, "auto");
  return true;
}

std::optional<double> optional_length(const Section& section, const std::string& name) {
  const UnitKey unit = length_key(section, name);
  if (is_automatic(section, unit.key)) return std::nullopt;
  return section.positive(unit.key) * unit.scale;
}

Interval read_extent(const Section& section, const UnitKey& unit, double most) {
  const CellAxis axis = read_axis(section, unit, most);
  return {axis.begin, axis.end};
}

void read_grid_options(const Section& section, EarthquakeSettings& settings) {
  GridOptions& grid = settings.options.grid;
  const bool in_degrees = section.has("longitude") || section.has("latitude");
  if (in_degrees) {
    settings.degrees = {read_extent(section, {"longitude"}, max_longitude),
                        read_extent(section, {"latitude"}, 90)};
  }
  constexpr std::array names{"x", "y", "depth"};
  for (int a = in_degrees ? 2 : 0; a < 3; ++a) {
    const UnitKey unit = length_key(section, names[a]);
    if (section.has(unit.key)) grid.extent[a] = read_extent(section, unit, max_coordinate);
  }
  const UnitKey spacing = length_key(section, "spacing");
  if (section.has("cells")) {
    if (section.has(spacing.key))
      section.fail("cells", "give the cells or their spacing, not both");
    const std::vector<std::int64_t> cells = section.integers("cells", {1, max_cells_along}, 3);
    grid.cells = {cells[0], cells[1], cells[2]};
  } else if (!is_automatic(section, spacing.key)) {
    const std::vector<double> steps = section.numbers(spacing.key);
    if (steps.empty() || steps.size() > 3 || !(std::ranges::min(steps) > 0)) {
      section.fail(spacing.key,
                   "must be one positive number, or two for across and down, or three");
    }
    grid.spacing = spacing.scale * Vec3{steps[0], steps[(steps.size() - 1) / 2], steps.back()};
  }
  if (!is_automatic(section, "refinement"))
    grid.refinement = section.integer("refinement", {1, 16});
}

EarthquakeSettings read_earthquake_settings(const Section& section) {
  for (const char* key : {"weights", "damp", "damping_matrix", "data_weights", "starting_model"}) {
    if (!section.has(key)) continue;
    section.fail(
        key,
        "belongs to the linear step, which needs grid.cells and has no rounds or stations; "
        "here set smoothing and damping, and start from velocity_model");
  }
  EarthquakeSettings settings;
  earth::BulletinFiles& files = settings.files;
  if (section.has("differential_times"))
    files.differential_times = section.input_files("differential_times");
  if (section.has("events")) files.events = section.input_file("events");
  if (section.has("travel_times") || files.differential_times.empty() || files.events.empty()) {
    files.picks = section.input_files("travel_times");
  }
  if (section.has("stations")) settings.stations = section.input_file("stations");
  settings.velocity_model = section.input_file("velocity_model");
  settings.projection = earth::read_geography(section.section("geography"));
  read_grid_options(section.section("grid"), settings);

  InversionOptions& options = settings.options;
  options.rounds = static_cast<int>(section.integer("rounds", {0, 1000}, options.rounds));
  options.max_distance = optional_length(section, "max_distance");
  options.vp_vs = section.positive("vp_vs", options.vp_vs);
  options.solve_for_ratio = section.choice("s_model", {"vp/vs", "vs"}, "vp/vs") == "vp/vs";
  options.fixed_model = section.flag("fixed_model", false);
  settings.fixed_events = section.flag("fixed_events", false);
  options.station_terms = section.flag("station_terms", true);
  if (!is_automatic(section, "smoothing")) options.smoothing = section.positive("smoothing");
  options.vertical_smoothing = read_vertical_smoothing(section);
  options.damping = section.non_negative("damping", options.damping);
  options.location_error = optional_length(section, "location_error");
  options.outlier_threshold = read_outlier_threshold(section);
  const Checkerboard board =
      read_checkerboard(section, {options.checkerboard, options.checkerboard_amplitude});
  options.checkerboard = board.cells;
  options.checkerboard_amplitude = board.amplitude;
  options.resolution_probes = static_cast<int>(
      section.integer("resolution_probes", {0, 10'000}, options.resolution_probes));
  options.lsqr = read_lsqr_options(section, options.lsqr);
  return settings;
}

}  // namespace

bool is_earthquake_run(const Section& section) {
  for (const char* key : {"rounds", "stations", "events", "differential_times"}) {
    if (section.has(key)) return !section.has("matrix");
  }
  return section.has("travel_times") && !section.has("matrix") &&
         !section.section("grid").has("cells");
}

void run_earthquakes(Context& context) {
  const EarthquakeSettings settings = read_earthquake_settings(context.settings());
  context.expect_outputs({model_file, events_file, stations_file, residuals_file});
  auto [job, network] = read_job(context, settings);
  const Tomogram found = invert(context.comm(), std::move(network), job.options, context);
  context.enter_phase("writing");
  write_model(context, job, found);
  write_tables(context, job, found);
}

void check_earthquakes(Context& context) {
  const EarthquakeSettings settings = read_earthquake_settings(context.settings());
  context.finish_settings();
  auto [job, network] = read_job(context, settings);
  const std::vector<RankLoad> loads =
      plan(context.comm(), std::move(network), job.options, context.planned_ranks(), context);
  // The messages depend on the rays, which are not traced here.
  context.report(
      "memory",
      formatted("about {} on the fullest of {} ranks",
                format_bytes(std::ranges::max(loads, {}, &RankLoad::memory_bytes).memory_bytes),
                loads.size()));
}

}  // namespace seiche::tomography
