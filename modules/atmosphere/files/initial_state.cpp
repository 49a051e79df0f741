#include "modules/atmosphere/files/initial_state.hpp"

#include "modules/atmosphere/files/state_file.hpp"
#include "modules/stencil/loads.hpp"

namespace seiche::atmosphere {
namespace {

/// The same model on a few columns, at rest.
std::unique_ptr<Model> make_miniature(const Settings& settings) {
  const Offset points = stencil::miniature({settings.points}).size;
  if (const auto* water = std::get_if<WaterSetup>(&settings.model)) {
    ShallowWaterOptions options = water->options;
    options.nx = points.i;
    options.ny = points.j;
    return make_water(Communicator::self(), {.options = options, .depth = 1}, "bump");
  }
  AirSetup air = std::get<AirSetup>(settings.model);
  air.dynamics.points = points;
  air.anomaly = {};
  air.dynamics.sounding = air.dynamics.sounding.value_or(Sounding({250, standard_pressure, 0.02}));
  air.dynamics.wind = air.dynamics.wind.value_or(WindProfile{});
  // The steepest slope sets the number of acoustic steps, so one column rises by as much. That of
  // h / (1 + r^2)^1.5 is 0.86 h for each radius, and a ridge's is less.
  const auto [dx, dy, dz] = settings.spacing;
  const double rise =
      std::min(0.86 * std::max(dx / air.hill.radius[0], dy / air.hill.radius[1]), 1.0);
  air.hill = {std::min(rise * air.hill.amplitude, points.k * dz / 2),
              {dx / 2, dy / 2, 0},
              {dx / 100, dy / 100, 1}};
  return make_air(Communicator::self(), air, "hill", hill_of(air));
}

std::unique_ptr<DynamicalCore> make_core(const Communicator& comm, const Settings& settings,
                                         RowChecksum* checksum) {
  if (settings.start == "file") return read_air_file(comm, settings, checksum);
  const auto& air = std::get<AirSetup>(settings.model);
  if (!settings.terrain) return make_air(comm, air, settings.start, hill_of(air));
  const Box columns = own_columns(comm, settings);
  const std::vector<double> ground = settings.terrain->heights(comm, columns);
  if (checksum != nullptr) {
    // Rounded, so that another processor finds the same.
    std::vector<double> rounded(ground.size());
    std::ranges::transform(ground, rounded.begin(), [](double h) { return std::round(100 * h); });
    add_columns(*checksum, 0, rounded, columns, settings.points);
  }
  return make_air(comm, air, settings.start, dense_field(ground.data(), columns));
}

void require_sounding_from(double lowest, const BaseStateSource& source) {
  if (!source.bottom || *source.bottom <= lowest) return;
  throw InputError(
      "{}: it begins at {:.6g} m, above the lowest cell's centre at {:.6g} m; move it with "
      "sounding.elevation, or set sounding.outside = \"extend\"",
      source.file, *source.bottom, lowest);
}

}  // namespace

std::unique_ptr<Model> make_model(const Communicator& comm, const Settings& settings,
                                  RowChecksum* checksum) {
  if (const auto* const water = std::get_if<WaterSetup>(&settings.model)) {
    return settings.start == "file" ? read_water_file(comm, settings, checksum)
                                    : make_water(comm, *water, settings.start);
  }
  auto core = make_core(comm, settings, checksum);
  require_sounding_from(core->lowest_height(), settings.base_state);
  return core;
}

std::vector<RankLoad> predict_loads(const Settings& settings, int ranks) {
  const std::unique_ptr<Model> model = make_miniature(settings);
  const bool physical = model->stable_step() > 0;  // or the run itself will be refused
  const BlockDecomposition blocks(settings.grid(), ranks);
  std::vector<RankLoad> loads = stencil::predict_loads(blocks, model->domain(), [&] {
    if (physical) model->step(settings.schedule.dt, 0);
    model->stable_step();
  });
  double column_values = 0;
  for (const stencil::AnyField<double>& field : model->prognostic_fields())
    column_values += field.interior().high.k;
  for (int rank = 0; rank < ranks; ++rank) {
    const Offset size = blocks.block(rank).size();
    loads[rank].checkpoint_bytes = saved_row_bytes(column_values) * size.i * size.j;
    loads[rank].step.sums = 1;  // the check of stability
  }
  return loads;
}

}  // namespace seiche::atmosphere
