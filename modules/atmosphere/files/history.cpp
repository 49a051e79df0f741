#include "modules/atmosphere/files/history.hpp"

#include "core/grid/cf_axes.hpp"
#include "modules/stencil/field_output.hpp"

namespace seiche::atmosphere {
namespace {

bool has_levels(const Settings& settings) {
  return std::holds_alternative<AirSetup>(settings.model);
}

/// One coordinate for the cells' centres, and one for the faces before them.
void define_axes(const NcFile& file, const std::string& name, const std::string& axis, int count,
                 double spacing, const std::string& meaning) {
  for (const bool face : {false, true}) {
    std::vector<double> values(count);
    for (int n = 0; n < count; ++n) values[n] = (n + (face ? 0 : .5)) * spacing;
    define_axis(file, face ? name + "_face" : name,
                {.long_name = meaning + (face ? " of the faces" : " of the centres"),
                 .units = "m",
                 .standard_name = axis == "Z" ? "" : "projection_" + name + "_coordinate",
                 .axis = axis,
                 .positive = axis == "Z" ? "up" : ""},
                values);
  }
}

std::vector<std::string> plane_of(Place place) {
  return {place == Place::south_face ? "y_face" : "y", place == Place::west_face ? "x_face" : "x"};
}

std::string coordinate_name(const CfAxis& axis, Place place) {
  return axis.long_name + (place == Place::west_face    ? "_u"
                           : place == Place::south_face ? "_v"
                                                        : "");
}

/// The longitudes and latitudes of the centres and the side faces, if the terrain lies on a map.
void define_places(const NcFile& file, const Settings& settings) {
  for (const auto& [place, shift] : {std::pair{Place::centre, Vec3{}},
                                     {Place::west_face, {-settings.spacing.x / 2, 0, 0}},
                                     {Place::south_face, {0, -settings.spacing.y / 2, 0}}}) {
    const std::vector<Vec3> degrees =
        settings.terrain->degrees({{}, {settings.points.i, settings.points.j, 1}}, shift);
    for (int a = 0; a < 2 && !degrees.empty(); ++a) {
      const CfAxis& axis = a == 0 ? cf::longitude : cf::latitude;
      std::vector<double> values(degrees.size());
      std::ranges::transform(degrees, values.begin(), [a](Vec3 point) { return point[a]; });
      file.add_variable(coordinate_name(axis, place), NcType::float64, plane_of(place))
          .describe(axis.long_name, axis.units, axis.standard_name)
          .write(values);
    }
  }
}

/// Its own dimensions follow those given.
void define_variable(const NcFile& file, const Settings& settings, const Variable& variable,
                     std::vector<std::string> dimensions) {
  if (has_levels(settings) && has(variable.field.state().axes, Axes::k)) {
    dimensions.emplace_back(variable.place == Place::lower_face ? "z_face" : "z");
  }
  std::ranges::copy(plane_of(variable.place), std::back_inserter(dimensions));
  const NcVariable defined = file.add_variable(
      variable.name, settings.single_precision ? NcType::float32 : NcType::float64, dimensions);
  defined.describe(variable.long_name, variable.units, variable.standard_name);
  if (variable.standard_name == "altitude") defined.set_attribute("positive", "up");
  if (settings.terrain && file.find_variable("longitude")) {
    defined.set_attribute("coordinates", coordinate_name(cf::longitude, variable.place) + " " +
                                             coordinate_name(cf::latitude, variable.place));
  }
}

HistoryLayout layout_of(const Settings& settings, Model& model) {
  const bool air = has_levels(settings);
  const std::vector<Variable> changing = model.variables();
  const std::vector<Variable> constant = model.constant_variables();
  const std::vector<Total> totals = model.totals();
  const auto define = [=, &settings](const NcFile& file) {
    const auto& [points, spacing] = std::tie(settings.points, settings.spacing);
    define_axes(file, "x", "X", points.i, spacing.x, "x");
    define_axes(file, "y", "Y", points.j, spacing.y, "y");
    if (air) define_axes(file, "z", "Z", points.k, spacing.z, "height over flat ground");
    if (settings.terrain) define_places(file, settings);
    for (const Total& total : totals) {
      file.add_variable(total.name, NcType::float64, {"time"})
          .describe(total.long_name, total.units);
    }
    for (const Variable& variable : constant) define_variable(file, settings, variable, {});
    for (const Variable& variable : changing) define_variable(file, settings, variable, {"time"});
  };
  return {history_name, air ? "A compressible atmosphere" : "Rotating shallow water",
          "2000-01-01 00:00:00", define};
}

/// Empty while the run may go on.
std::string instability(Model& model, double dt, double time) {
  const double longest = model.stable_step();
  if (dt <= longest) return {};
  if (!(longest > 0)) return formatted("the run blew up at {:.10g} s; use a shorter step", time);
  return formatted(
      "at {:.10g} s the flow has outgrown the step of {} s; the largest stable step "
      "is now {:.3g} s",
      time, dt, shown_step(longest));
}

}  // namespace

double shown_step(double longest) {
  const double unit = std::pow(10, std::floor(std::log10(longest)) - 2);
  return std::floor(longest / unit) * unit;
}

History::History(Context& context, const Settings& settings, Model& model)
    : HistoryOutput(context, layout_of(settings, model)),
      schedule_(settings.schedule),
      model_(model) {}

void History::after_step(double before, double now) {
  const std::string trouble = instability(model_, schedule_.dt, now);
  if (trouble.empty()) return HistoryOutput::after_step(before, now);
  const std::string name = "unstable.nc";
  write_record(now);
  file().publish_as(name);
  context().name_results();
  throw RunFailure("{}; the records so far are in {}", trouble, context().output().folder() / name);
}

bool History::is_due(double time) const {
  return schedule_.output_interval > 0 &&
         std::llround(time / schedule_.dt) % schedule_.output_interval == 0;
}

void History::write_record(double time) {
  if (file().records() == 0) {
    for (const Variable& variable : model_.constant_variables()) {
      stencil::write_field(file().variable(variable.name), variable.field);
    }
  }
  for (const Variable& variable : model_.variables()) {
    stencil::write_field(file().variable(variable.name), variable.field, file().records());
  }
  std::vector<std::pair<std::string, double>> totals;
  for (const Total& total : model_.totals()) totals.emplace_back(total.name, total.value);
  file().finish_record(time, totals);
}

}  // namespace seiche::atmosphere
