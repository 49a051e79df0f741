#include "modules/tomography/files/settings.hpp"

#include <algorithm>

#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {
namespace {

std::filesystem::path optional_file(const Section& section, std::string_view key) {
  return section.has(key) ? section.input_file(key) : std::filesystem::path();
}

CellAxis read_length_axis(const Section& section, const std::string& name) {
  return read_axis(section, length_key(section, name), max_coordinate);
}

ModelGrid read_model_grid(const Section& section) {
  ModelGrid grid;
  grid.axes[2] = read_length_axis(section, "depth");
  if (section.has("longitude") || section.has("latitude")) {
    grid.geometry = Geometry::sphere;
    grid.axes[0] = read_axis(section, {"longitude"}, max_longitude);
    grid.axes[1] = read_axis(section, {"latitude"}, 90);
    if (grid.axes[0].end - grid.axes[0].begin > 360) {
      section.fail("longitude", "must span at most 360 degrees");
    }
  } else {
    grid.axes[0] = read_length_axis(section, "x");
    grid.axes[1] = read_length_axis(section, "y");
  }
  const std::vector<std::int64_t> cells = section.integers("cells", {1, max_cells_along}, 3);
  for (int axis = 0; axis < 3; ++axis) grid.axes[axis].cells = cells[axis];
  if (grid.cells() > max_dimension) {
    section.fail("cells",
                 formatted("makes {} cells; the limit is {}", grid.cells(), max_dimension));
  }
  if (grid.shortest_cell_edge() < least_cell_edge) {
    section.fail("cells", "makes cells thinner than a micrometre; use fewer, or a larger grid");
  }
  return grid;
}

TravelTimes read_survey_settings(const Section& section) {
  TravelTimes survey;
  survey.grid = read_model_grid(section.section("grid"));
  if (!section.has("damping_matrix")) survey.vertical_smoothing = read_vertical_smoothing(section);
  survey.outlier_threshold = read_outlier_threshold(section);
  survey.exact_outside = section.flag("exact_outside", false);
  if (section.has("checkerboard")) survey.checkerboard = read_checkerboard(section, {});
  return survey;
}

/// `options` come with the defaults, which are read too so that the outputs record them.
void read_weights(const Section& section, Options& options) {
  if (!section.has("weights")) {
    if (options.automatic_weights) section.choice("weights", {"auto"}, "auto");
    if (!options.weights.empty()) section.number("weights", options.weights[0]);
    return;
  }
  options.weights.clear();
  options.automatic_weights = section.kind("weights") == Section::Kind::text;
  if (options.automatic_weights) {
    section.choice("weights", {"auto"}, "auto");
    return;
  }
  const std::vector<double>& weights = options.weights = section.numbers("weights");
  const auto allowed = [](double weight) { return weight >= 0 && weight <= max_magnitude; };
  if (weights.empty() || weights.size() > max_weights || !std::ranges::all_of(weights, allowed)) {
    section.fail("weights", formatted("must be \"auto\", or 1 to {} numbers from 0 to {:g}",
                                      max_weights, max_magnitude));
  }
}

Storage read_storage(const Section& section) {
  Storage storage;
  const std::string layout = section.choice("layout", {"auto", "bricks", "general"}, "auto");
  if (layout == "bricks") storage.layout = SparseLayout::bricks;
  if (layout == "general") storage.layout = SparseLayout::general;
  storage.single_precision =
      section.choice("precision", {"double", "single"}, "double") == "single";
  return storage;
}

}  // namespace

CellAxis read_axis(const Section& section, const UnitKey& unit, double most) {
  const std::vector<double> range = section.numbers(unit.key, 2);
  const CellAxis axis{range[0] * unit.scale, range[1] * unit.scale};
  if (!(-most <= axis.begin && axis.begin < axis.end && axis.end <= most)) {
    section.fail(unit.key, formatted("must be two numbers from {:g} to {:g}, the lower first",
                                     -most / unit.scale, most / unit.scale));
  }
  return axis;
}

double read_vertical_smoothing(const Section& section) {
  const double value = section.non_negative("vertical_smoothing", 1.0);
  if (value > max_vertical_smoothing) section.fail("vertical_smoothing", "must not exceed 1e6");
  return value;
}

double read_outlier_threshold(const Section& section) {
  constexpr const char* key = "outlier_threshold";
  if (section.kind(key) == Section::Kind::text) {
    section.choice(key, {"none"});
    return INFINITY;
  }
  const double value = section.positive(key, default_outlier_threshold);
  if (value < 2) section.fail(key, "must be 2 standard deviations or more, or \"none\"");
  return value;
}

Checkerboard read_checkerboard(const Section& section, Checkerboard board) {
  if (section.has("checkerboard")) {
    const auto sizes = section.integers("checkerboard", {1, max_dimension});
    if (sizes.size() != 1 && sizes.size() != 3) {
      section.fail("checkerboard", "must be the size of a block in cells: one number, or three");
    }
    board.cells = {sizes.front(), sizes[sizes.size() / 2], sizes.back()};
  }
  board.amplitude = section.positive("checkerboard_percent", 100 * board.amplitude) / 100;
  if (board.amplitude >= 1) section.fail("checkerboard_percent", "must be below 100");
  return board;
}

LsqrOptions read_lsqr_options(const Section& section, LsqrOptions options) {
  options.tolerance = section.non_negative("tolerance", options.tolerance);
  if (options.tolerance >= 1) section.fail("tolerance", "must be below 1; 1e-8 is usual");
  options.condition_limit = section.positive("condition_limit", options.condition_limit);
  options.max_iterations =
      section.integer("max_iterations", {1, 100'000'000}, options.max_iterations);
  return options;
}

Settings read_settings(const Section& section) {
  Settings settings;
  if (section.has("travel_times") || section.has("velocity_model")) {
    if (section.has("matrix")) section.fail("matrix", "cannot be given together with travel times");
    settings.travel_times = section.input_file("travel_times");
    settings.velocity_model = section.input_file("velocity_model");
    settings.survey = read_survey_settings(section);
  } else {
    settings.matrix = section.input_file("matrix");
    settings.data = section.input_file("data");
  }
  settings.damping_matrix = optional_file(section, "damping_matrix");
  settings.data_weights = optional_file(section, "data_weights");
  settings.starting_model = optional_file(section, "starting_model");

  Options& options = settings.options =
      with_defaults({}, settings.survey.has_value(), section.has("damping_matrix"));
  read_weights(section, options);
  options.damp = section.non_negative("damp", options.damp);
  if (options.damp > max_magnitude) {
    section.fail("damp", formatted("must not exceed {:g}", max_magnitude));
  }
  options.column_scaling = section.flag("column_scaling", options.column_scaling.value_or(false));
  options.column_cost = section.non_negative("column_cost", options.column_cost);
  options.storage = read_storage(section);
  options.lsqr = read_lsqr_options(section, {});
  return settings;
}

}  // namespace seiche::tomography
