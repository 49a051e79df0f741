#include "modules/atmosphere/files/commands.hpp"

#include "core/base/unit_keys.hpp"
#include "modules/atmosphere/files/history.hpp"
#include "modules/atmosphere/files/initial_state.hpp"
#include "modules/atmosphere/files/state_file.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {
namespace {

/// A fact of the checkpoints of runs that release 0.1 began from a state file.
const std::string legacy_fact = "base state";
const std::string legacy_value = "as in release 0.1, which began this run";

void append(std::vector<double>& numbers, const Shape& shape) {
  numbers.push_back(shape.amplitude);
  numbers.insert(numbers.end(), shape.centre.begin(), shape.centre.end());
  numbers.insert(numbers.end(), shape.radius.begin(), shape.radius.end());
}

/// What release 0.1 did not have is a fact only where it is used.
void add_air(Fingerprint& facts, const AirSetup& air, const BaseStateSource& source) {
  const DynamicsOptions& options = air.dynamics;
  std::vector<double> initial;
  append(initial, air.anomaly);
  for (const TracerSetup& tracer : air.tracers) {
    initial.push_back(tracer.background);
    append(initial, tracer.cloud);
  }
  std::vector<double> terrain;
  append(terrain, air.hill);
  const UniformStability& sounding = source.stability;
  facts.add("initial", initial)
      .add("terrain", terrain)
      .add("tracer", join(options.tracers))
      .add("acoustic_steps", options.acoustic_steps)
      .add("air", std::array{sounding.surface_theta, sounding.surface_pressure,
                             sounding.buoyancy_frequency, options.coriolis, source.wind[0],
                             source.wind[1], options.viscosity})
      .add("absorber", std::array{options.absorber.top_depth, options.absorber.side_width,
                                  options.absorber.rate});
  if (!source.measured.empty()) {
    // Rounded, so that another processor finds the same.
    const std::vector<float> rounded(source.measured.begin(), source.measured.end());
    facts.add("sounding", std::vector<double>(rounded.begin(), rounded.end()));
  }
  if (!options.sounding) facts.add("air.surface_theta", "from the state file");
  if (!options.wind) facts.add("air.wind", "from the state file");
  if (options.moist) facts.add("air.moisture", "kessler");
  if (options.open_x) facts.add("boundaries.x", "open");
  if (options.open_y) facts.add("boundaries.y", "open");
}

void add_water(Fingerprint& facts, const WaterSetup& water) {
  std::vector<double> initial;
  append(initial, water.anomaly);
  facts.add("initial", initial)
      .add("water", std::array{water.depth, water.options.gravity, water.options.coriolis,
                               water.options.viscosity});
}

/// Collective. What a checkpoint is recognised by. `of_file` is the checksum of the values in the
/// initial state or terrain file. For format 1, which knows only their extremes, `model` must be in
/// its first state.
Fingerprint fingerprint(const Settings& settings, Model& model, std::uint32_t of_file, int format) {
  const auto* air = std::get_if<AirSetup>(&settings.model);
  const Offset size = settings.points;
  Fingerprint facts("atmosphere");
  facts.add("model", air != nullptr ? "compressible" : "shallow_water")
      .add("initial.case", settings.start)
      .add("grid.points", formatted("{} x {} x {}", size.i, size.j, size.k))
      .add("grid.spacing", std::array{settings.spacing.x, settings.spacing.y, settings.spacing.z})
      .add("time_step", settings.schedule.dt)
      .add("output.precision", settings.single_precision ? "single" : "double");
  air != nullptr ? add_air(facts, *air, settings.base_state)
                 : add_water(facts, std::get<WaterSetup>(settings.model));

  if (format > 1) {
    const double interval =
        settings.schedule.dt * static_cast<double>(settings.schedule.output_interval);
    facts.add("output.interval", formatted("{:.14g} s", interval))
        .add(settings.terrain ? "terrain.file" : "initial.file",
             formatted("checksum {:x}", of_file));
  } else if (settings.terrain) {
    facts.add("terrain.file", "given");
  } else if (settings.start == "file") {
    // Rounded, so that another processor finds the same.
    std::vector<double> extremes;
    for (const stencil::AnyField<double>& field : model.prognostic_fields()) {
      extremes.push_back(static_cast<float>(stencil::minimum(field)));
      extremes.push_back(static_cast<float>(stencil::maximum(field)));
    }
    facts.add("initial.file", extremes);
  }
  return facts;
}

void report_plan(const Context& context, const Settings& settings) {
  const Offset size = settings.points;
  if (const auto* air = std::get_if<AirSetup>(&settings.model)) {
    context.report("model", formatted("{} air, from {}, with {} tracers",
                                      air->dynamics.moist ? "moist" : "dry", settings.start,
                                      air->dynamics.tracers.size()));
    const auto walls = [](bool open) { return open ? "open" : "periodic"; };
    context.report("boundaries", formatted("{} along x, {} along y", walls(air->dynamics.open_x),
                                           walls(air->dynamics.open_y)));
    context.report("grid", formatted("{} x {} x {} cells", size.i, size.j, size.k));
  } else {
    context.report("model", "shallow water, from " + settings.start);
    context.report("grid", formatted("{} x {} cells", size.i, size.j));
  }
  context.report("steps", formatted("{} of {} s", settings.schedule.steps, settings.schedule.dt));
}

void require_stable_start(const Context& context, Model& model, double dt) {
  const double longest = model.stable_step();
  if (!(longest > 0)) {
    context.settings().fail("initial",
                            "gives a density, depth or temperature that is not positive");
  }
  if (dt > longest) {
    context.settings().fail(time_key(context.settings(), "time_step").key,
                            formatted("{} s is unstable; the largest stable step is {:.3g} s", dt,
                                      shown_step(longest)));
  }
  context.report("largest stable step", formatted("{:.3g} s at the start", shown_step(longest)));
}

/// Zero for dry air and for shallow water.
double accounted_water(Model& model) {
  auto* const core = dynamic_cast<DynamicalCore*>(&model);
  const WaterBudget water = core != nullptr ? core->water_budget() : WaterBudget{};
  return water.held + water.fallen - water.entered;
}

void report_result(const Context& context, Model& model, double first_mass, double first_water) {
  context.report("change of mass",
                 formatted("{:.1e} of the whole", model.total_mass() / first_mass - 1));
  if (first_water > 0) {
    context.report("unaccounted water",
                   formatted("{:.1e} of the whole", accounted_water(model) / first_water - 1));
  }
  for (const Variable& variable : model.variables()) {
    context.report(variable.name, formatted("{:.6g} to {:.6g} {}", stencil::minimum(variable.field),
                                            stencil::maximum(variable.field),
                                            variable.units == "1" ? "" : variable.units));
  }
}

}  // namespace

void run_simulation(Context& context) {
  const bool as_release_0_1 = resumes_release_0_1(context, legacy_fact, legacy_value);
  const Settings settings = read_settings(context.settings(), as_release_0_1);
  const bool legacy = as_release_0_1 && settings.start == "file" &&
                      std::holds_alternative<AirSetup>(settings.model);
  context.expect_outputs({history_name});
  if (legacy) context.report(legacy_fact, legacy_value);
  report_plan(context, settings);
  context.require_memory(
      predict_loads(settings, context.comm().size())[context.comm().rank()].memory_bytes);

  context.enter_phase("set-up");
  RowChecksum of_file;
  const std::unique_ptr<Model> model =
      make_model(context.comm(), settings, settings.checkpoints.enabled ? &of_file : nullptr);
  require_stable_start(context, *model, settings.schedule.dt);
  const double first_mass = model->total_mass();
  const double first_water = accounted_water(*model);

  ModelSimulation simulation(*model, settings.schedule.dt);
  History history(context, settings, *model);
  const TimeLoop loop{
      .end_time = static_cast<double>(settings.schedule.steps) * settings.schedule.dt,
      .phase = "computing",
      .checkpoints = settings.checkpoints,
      .fingerprint = [&](int format, double /*time*/) {
        Fingerprint facts =
            fingerprint(settings, *model, of_file.over_ranks(context.comm()), format);
        return legacy && format > 1 ? facts.add(legacy_fact, legacy_value) : facts;
      }};
  run_time_loop(context, loop, simulation, history);
  report_result(context, *model, first_mass, first_water);
}

void check_simulation(Context& context) {
  const Settings settings = read_settings(context.settings());
  context.finish_settings();
  report_plan(context, settings);
  if (settings.start == "file") collectively(context.comm(), [&] { check_state_file(settings); });
  context.report_loads(predict_loads(settings, context.planned_ranks()));
  constexpr std::int64_t quick_to_build = 2000000;
  if (Box{{}, settings.points}.points() <= quick_to_build) {
    require_stable_start(context, *make_model(context.comm(), settings), settings.schedule.dt);
  }
}

}  // namespace seiche::atmosphere
