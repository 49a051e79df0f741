#include "modules/atmosphere/simulation.hpp"

#include "core/base/unit_keys.hpp"
#include "modules/atmosphere/dynamical_core.hpp"
#include "modules/atmosphere/history.hpp"
#include "modules/atmosphere/initial_state.hpp"
#include "modules/atmosphere/restart.hpp"
#include "modules/atmosphere/shallow_water.hpp"
#include "modules/atmosphere/state_file.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {
namespace {

/// To three digits, rounded down, so that the number shown is itself stable.
double shown_step(double longest) {
  const double unit = std::pow(10, std::floor(std::log10(longest)) - 2);
  return std::floor(longest / unit) * unit;
}

void report_plan(const Context& context, const Settings& settings) {
  const Offset size = settings.points;
  if (const auto* air = std::get_if<AirSetup>(&settings.model)) {
    context.report("model", formatted("compressible air, from {}, with {} tracers", air->start,
                                      air->dynamics.tracers.size()));
    context.report("grid", formatted("{} x {} x {} cells", size.i, size.j, size.k));
  } else {
    context.report("model", "shallow water, from " + std::get<WaterSetup>(settings.model).start);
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

void report_result(const Context& context, Model& model, double first_mass) {
  context.report("change of mass",
                 formatted("{:.1e} of the whole", model.total_mass() / first_mass - 1));
  for (const Variable& variable : model.variables()) {
    context.report(variable.name, formatted("{:.6g} to {:.6g} {}", stencil::minimum(variable.field),
                                            stencil::maximum(variable.field),
                                            variable.units == "1" ? "" : variable.units));
  }
}

std::vector<RankLoad> predict_loads(const Settings& settings, int ranks) {
  const BlockDecomposition blocks({settings.points, true, true}, ranks);
  const auto* air = std::get_if<AirSetup>(&settings.model);
  if (air == nullptr) {
    constexpr int fields_sent = 9;
    return blocks.loads(ShallowWater::halo, ShallowWater::field_count * sizeof(double),
                        fields_sent * sizeof(double));
  }
  // An estimate, in halos of the full width: the three stages, the acoustic steps and the tracers.
  const int given = air->dynamics.acoustic_steps;
  const double sound = std::sqrt(heat_ratio * gas_constant * air->dynamics.reference.surface_theta);
  const double steps =
      given > 0 ? given : std::ceil(1.8 * sound * settings.schedule.dt / settings.spacing.x);
  const double sent = 20 + 1.2 * steps + static_cast<double>(air->dynamics.tracers.size());
  return blocks.loads(
      DynamicalCore::halo,
      static_cast<double>(DynamicalCore::field_count(air->dynamics) * sizeof(double)),
      sent * sizeof(double));
}

/// Returns the steps that the checkpoint had taken.
std::int64_t resume(const Context& context, const CheckpointReader& saved, const Schedule& schedule,
                    Model& model) {
  const std::int64_t steps = restore(saved, model);
  if (steps > schedule.steps) {
    context.settings().fail(
        time_key(context.settings(), "end_time").key,
        formatted("is before the checkpoint {}; to start afresh, add --set checkpoint.resume=false",
                  saved.path()));
  }
  context.report("resumed", formatted("at {:.10g} s", static_cast<double>(steps) * schedule.dt));
  return steps;
}

void step_to_end(Context& context, const Schedule& schedule, std::int64_t start, Model& model,
                 Checkpoints& checkpoints, HistoryFile& history) {
  context.enter_phase("computing");
  Progress progress = context.progress("computing");
  for (std::int64_t done = start + 1; done <= schedule.steps; ++done) {
    model.step(schedule.dt, done - 1);
    const double time = static_cast<double>(done) * schedule.dt;
    const bool last = done == schedule.steps;
    if (const std::string trouble = instability(model, schedule.dt, time); !trouble.empty()) {
      append_state(history, model, time);
      history.publish_as(unstable_history_name);
      context.name_results();
      throw RunFailure("{}; the records so far are in {}", trouble,
                       context.output().folder() / unstable_history_name);
    }
    if (last || (schedule.output_interval > 0 && done % schedule.output_interval == 0)) {
      context.enter_phase("writing");
      append_state(history, model, time);
      context.enter_phase("computing");
    }
    // The last checkpoint lets a later run go on from the end.
    if (checkpoints.due(static_cast<double>(done - 1) * schedule.dt, time) || last) {
      checkpoints.write([&](const CheckpointWriter& out) {
        history.save(out);
        save(out, model, done);
      });
    }
    progress.update(static_cast<double>(done - start) /
                    static_cast<double>(schedule.steps - start));
  }
}

}  // namespace

void run_simulation(Context& context) {
  const Settings settings = read_settings(context.settings());
  context.expect_outputs({history_name});
  report_plan(context, settings);
  context.require_memory(
      predict_loads(settings, context.comm().size())[context.comm().rank()].memory_bytes);

  context.enter_phase("set-up");
  const std::unique_ptr<Model> model = make_model(context.comm(), settings);
  require_stable_start(context, *model, settings.schedule.dt);
  const double first_mass = model->total_mass();
  Checkpoints checkpoints(context, settings.checkpoints, fingerprint(settings, *model));
  const std::optional<CheckpointReader> saved = checkpoints.resume();
  const std::int64_t start = saved ? resume(context, *saved, settings.schedule, *model) : 0;

  context.enter_phase("writing");
  HistoryFile history = open_history(context, checkpoints, saved, settings, *model);
  step_to_end(context, settings.schedule, start, *model, checkpoints, history);
  context.enter_phase("writing");
  history.publish();
  report_result(context, *model, first_mass);
}

void check_simulation(Context& context) {
  const Settings settings = read_settings(context.settings());
  context.finish_settings();
  report_plan(context, settings);
  collectively(context.comm(), [&] { check_state_file(settings); });
  context.report_loads(predict_loads(settings, context.planned_ranks()));
  constexpr std::int64_t quick_to_build = 2000000;
  if (Box{{}, settings.points}.points() <= quick_to_build) {
    require_stable_start(context, *make_model(context.comm(), settings), settings.schedule.dt);
  }
}

}  // namespace seiche::atmosphere
