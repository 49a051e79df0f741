#include "modules/atmosphere/history.hpp"

#include "modules/stencil/field_output.hpp"

namespace seiche::atmosphere {

History::History(Context& context, const Checkpoints& checkpoints, const Settings& settings,
                 Model& model, std::size_t records)
    : context_(context),
      model_(model),
      has_levels_(std::holds_alternative<AirSetup>(settings.model)),
      records_(records) {
  on_root(context.comm(), [&] {
    output_.emplace(context, checkpoints, "history.nc",
                    has_levels_ ? "A dry compressible atmosphere" : "Rotating shallow water",
                    records > 0 ? GrowingFile::Start::resumed : GrowingFile::Start::afresh);
  });
  if (records > 0) return;

  const std::vector<Variable> changing = model.variables();
  const std::vector<Variable> constant = model.constant_variables();
  on_root(context.comm(), [&] {
    define_coordinates(settings);
    file()
        .add_variable("total_mass", NcType::float64, {"time"})
        .describe(has_levels_ ? "mass of all air" : "volume of all water",
                  has_levels_ ? "kg" : "m3");
    const NcType type = settings.single_precision ? NcType::float32 : NcType::float64;
    for (const Variable& variable : constant) define(variable, type, false);
    for (const Variable& variable : changing) define(variable, type, true);
  });
  for (const Variable& variable : constant) write(variable, {});
}

void History::define_coordinates(const Settings& settings) {
  file().add_dimension("time", 0);
  file()
      .add_variable("time", NcType::float64, {"time"})
      .describe("time", "seconds since 2000-01-01 00:00:00", "time")
      .set_attribute("axis", "T");
  const auto define_axis = [&](const std::string& name, const std::string& axis, int count,
                               double spacing, const std::string& meaning) {
    for (const bool face : {false, true}) {
      const std::string full_name = face ? name + "_face" : name;
      std::vector<double> values(count);
      for (int n = 0; n < count; ++n) values[n] = (n + (face ? 0 : .5)) * spacing;
      file().add_dimension(full_name, count);
      const NcVariable variable = file().add_variable(full_name, NcType::float64, {full_name});
      variable.describe(meaning + (face ? " of the faces" : " of the centres"), "m")
          .set_attribute("axis", axis);
      if (axis == "Z") variable.set_attribute("positive", "up");
      variable.write(values);
    }
  };
  define_axis("x", "X", settings.points.i, settings.spacing.x, "x");
  define_axis("y", "Y", settings.points.j, settings.spacing.y, "y");
  if (has_levels_) {
    define_axis("z", "Z", settings.points.k, settings.spacing.z, "height over flat ground");
  }
}

void History::define(const Variable& variable, NcType type, bool in_time) {
  std::vector<std::string> dimensions;
  if (in_time) dimensions.emplace_back("time");
  if (has_levels_ && has(variable.field.state().axes, Axes::k)) {
    dimensions.emplace_back(variable.place == Place::lower_face ? "z_face" : "z");
  }
  dimensions.emplace_back(variable.place == Place::south_face ? "y_face" : "y");
  dimensions.emplace_back(variable.place == Place::west_face ? "x_face" : "x");
  file()
      .add_variable(variable.name, type, dimensions)
      .describe(variable.long_name, variable.units, variable.standard_name);
}

void History::write(const Variable& variable, std::optional<std::size_t> record) {
  std::optional<NcVariable> target;
  if (output_) target = file().variable(variable.name);
  stencil::write_field(target, variable.field, record);
}

void History::append(double time) {
  const double mass = model_.total_mass();
  on_root(context_.comm(), [&] {
    file().variable("time").write(&time, {{records_}, {1}});
    file().variable("total_mass").write(&mass, {{records_}, {1}});
  });
  for (const Variable& variable : model_.variables()) write(variable, records_);
  ++records_;
}

void History::flush() {
  on_root(context_.comm(), [&] { output_->flush(); });
}

void History::publish() {
  on_root(context_.comm(), [&] { output_->publish(); });
}

}  // namespace seiche::atmosphere
