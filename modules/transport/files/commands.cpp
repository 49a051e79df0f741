#include "modules/transport/files/commands.hpp"

#include <cmath>

#include "core/base/file_turn.hpp"
#include "modules/transport/files/history.hpp"
#include "modules/transport/method/cubed_sphere.hpp"

namespace seiche::transport {
namespace {

/// One line for each process that is on, for people and for checkpoints.
std::vector<std::pair<std::string, std::string>> describe_processes(const Problem& problem) {
  const auto source = [](const std::optional<WeatherField>& weather, double scale,
                         const char* units) {
    const auto* const field = std::get_if<GriddedField>(&weather.value());
    return field != nullptr ? "from the files"
                            : formatted("of {:g} {}", scale * std::get<double>(*weather), units);
  };
  std::vector<std::pair<std::string, std::string>> lines;
  const Mixing& mixing = problem.mixing;
  if (mixing.boundary_layer_height)
    lines.emplace_back("mixing", "below a height " + source(mixing.boundary_layer_height, 1, "m"));
  if (!mixing.diffusivities.empty())
    lines.emplace_back("diffusivity",
                       formatted("up to {:g} m2/s", std::ranges::max(mixing.diffusivities)));
  if (problem.precipitation)
    lines.emplace_back("scavenging",
                       "by precipitation " + source(problem.precipitation, 3600, "mm/h"));
  if (problem.needs_temperature()) {
    lines.emplace_back("air", problem.temperature
                                  ? "with a temperature " + source(problem.temperature, 1, "K")
                                  : "with the standard atmosphere's temperature");
  }
  if (problem.is_backward()) {
    lines.emplace_back("direction",
                       formatted("backward from {}", problem.clock.date(problem.duration)));
  }
  return lines;
}

/// Only what is in use is added, so that a run without any of it has the facts that it had in 0.1.
void add_processes(const Problem& problem, const OutputOptions& output, Fingerprint& facts) {
  if (!problem.needs_temperature()) return;
  for (const auto& [name, text] : describe_processes(problem)) facts.add(name, text);
  std::vector<double> numbers{problem.mixing.turnover_time, problem.cloud_top};
  for (const auto* const list : {&problem.mixing.heights, &problem.mixing.diffusivities})
    numbers.insert(numbers.end(), list->begin(), list->end());
  for (const Tracer& t : problem.tracers) {
    numbers.insert(numbers.end(), {t.diameter, t.density, t.settling_velocity,
                                   t.deposition_velocity, t.scavenging, t.scavenging_exponent});
  }
  std::vector<double> sites{problem.station_interval};
  const auto add_site = [&](const Station& site) {
    sites.insert(sites.end(), {site.place.longitude, site.place.latitude, site.height});
  };
  std::ranges::for_each(problem.stations, add_site);
  for (const Receptor& receptor : problem.receptors) {
    add_site(receptor.site);
    sites.insert(sites.end(), {receptor.start, receptor.end, output.layer_footprints ? 1.0 : 0.0});
  }
  facts.add("values of mixing and deposition", numbers)
      .add("stations and receptors", sites)
      .add("output.concentrations",
           std::vector<double>(output.concentrations.begin(), output.concentrations.end()))
      .add("output.means", std::vector<double>(problem.averaged.begin(), problem.averaged.end()));
}

/// The facts of format 1. Masses and rates have fewer digits than processors differ in.
Fingerprint outline_of(const OutputOptions& output, Model& model, bool all_emissions) {
  const Plan& plan = model.plan();
  const Problem& problem = plan.problem;
  std::vector<double> levels;
  for (const Hybrid& interface : plan.winds.layers.interfaces)
    levels.push_back(std::round(interface.at(standard_pressure)));
  // The values that Seiche chooses are left out, since they depend on the duration.
  const auto as_given = [](const std::optional<double>& value) {
    return value ? formatted("{}", *value) : "auto";
  };
  Fingerprint fingerprint("transport");
  fingerprint.add("ne", problem.ne)
      .add("levels", levels)
      .add("winds", plan.winds.identity)
      .add("method", formatted("{}, limiter {}, time step {}, hyperviscosity {}",
                               scheme_name(problem.scheme), problem.limited ? "on" : "off",
                               as_given(problem.time_step), as_given(problem.hyperviscosity)))
      .add("output", formatted("every {} s on {} latitudes, {} precision", problem.output_interval,
                               plan.grid.latitudes, output.single_precision ? "single" : "double"))
      .add("output.mixing_ratios",
           std::vector<double>(output.layered.begin(), output.layered.end()));
  if (const auto& box = problem.output_region)
    fingerprint.add("output.region", std::vector{box->west, box->east, box->south, box->north});
  for (std::size_t t = 0; t < problem.tracers.size(); ++t) {
    fingerprint.add(
        formatted("tracer[{}]", t),
        formatted("{}, {:.8g} kg at first, decaying at {:.8g}/s", problem.tracers[t].name,
                  model.budget().initial[t], problem.tracers[t].decay_rate));
  }
  const std::vector<double> rates = model.emission_rates();
  // A table may give millions, which with_inputs covers.
  const std::size_t named = all_emissions ? rates.size() : std::min<std::size_t>(rates.size(), 100);
  for (std::size_t e = 0; e < named; ++e) {
    const Emission& emission = problem.emissions[e];
    const Angles place = in_radians(emission.place);  // stored facts were rounded on this way
    fingerprint.add(
        formatted("emission[{}]", e),
        formatted("{:.8g} kg/s of {} at ({:.8g}, {:.8g}), {:.8g} to {:.8g} Pa, {} to {} s",
                  rates[e], problem.tracers[emission.tracer].name, place.lon / degree,
                  place.lat / degree, emission.bottom, emission.top, emission.start, emission.end));
  }
  add_processes(problem, output, fingerprint);
  return fingerprint;
}

/// Adds every digit of the settings, and the records that have been used by that time.
Fingerprint with_inputs(Fingerprint facts, const Problem& problem,
                        const std::vector<InputRecord>& inputs, double time) {
  std::vector<double> numbers;
  for (const Tracer& t : problem.tracers) {
    const auto* const uniform = std::get_if<double>(&t.initial);
    numbers.insert(numbers.end(), {t.decay_rate, uniform != nullptr ? *uniform : t.field_scale});
  }
  for (const Emission& e : problem.emissions) {
    const auto [bottom, top] = e.above_ground.value_or(HeightRange{e.bottom, e.top});
    numbers.insert(numbers.end(), {e.rate, e.place.longitude, e.place.latitude, top, bottom,
                                   e.start, e.end, 1.0 * e.tracer});
  }
  facts.add("start", problem.clock.date(0)).add("values of tracers and emissions", numbers);
  if (const auto* const winds = std::get_if<GriddedWinds>(&problem.winds))
    facts.add("winds.balance_at_ground", winds->balance_at_ground ? "true" : "false");
  if (problem.follows_winds()) facts.add("time_step", "auto, for each two records");
  for (const InputRecord& record : inputs) {
    if (record.used_after < time)
      facts.add(record.name, formatted("checksum {}", record.summary.value().checksum));
  }
  return facts;
}

/// A fact of the checkpoints of runs that release 0.1 began.
constexpr const char* legacy_fact = "numerics";
constexpr const char* legacy_value = "release 0.1";

void report_plan(const Context& context, const Settings& settings) {
  const Plan& plan = settings.plan;
  const Problem& problem = plan.problem;
  const Method& method = plan.method;
  const int levels = plan.winds.layers.count();
  const double steps = plan.schedule.steps(method.time_step);
  context.report("grid",
                 formatted("ne = {}: {} elements, points {:.0f} km apart, {} level{}", method.ne,
                           CubedSphere(method.ne, method.region, method.reach()).elements(),
                           mean_spacing(method.ne) / 1000, levels, levels == 1 ? "" : "s"));
  context.report("winds", formatted("{}; up to {:.1f} m/s{}", plan.winds.identity, method.top_speed,
                                    problem.follows_winds() ? " at first" : ""));
  if (!method.region.is_global()) context.report("region", method.region.describe());
  context.report("tracers",
                 formatted("{}, with {} emission{}", problem.tracers.size(),
                           problem.emissions.size(), problem.emissions.size() == 1 ? "" : "s"));
  for (const auto& [name, text] : describe_processes(problem)) context.report(name, text);
  if (!problem.mixing.is_on() && std::holds_alternative<GriddedWinds>(problem.winds))
    context.report("mixing", "none; it needs a boundary-layer height or a diffusivity");
  if (problem.is_backward()) {
    context.report("footprints", method.adjoint
                                     ? formatted("match a forward run for sources wider than "
                                                 "{:.0f} km; for points it needs limiter = false",
                                                 2 * mean_spacing(method.ne) / 1000)
                                     : "only near a forward run's values; the Eulerian scheme "
                                       "without its limiter is the adjoint");
  }
  std::string scheme =
      formatted("{}, {}", scheme_name(method.scheme), method.limited ? "limited" : "unlimited");
  if (method.hyperviscosity > 0)
    scheme += formatted(", hyperviscosity {:.3g} m4/s", method.hyperviscosity);
  context.report("scheme", scheme);
  context.report("steps",
                 formatted("{:.0f} of {:.1f} s on average, over {:g} days{}", steps,
                           problem.duration / steps, problem.duration / seconds_per_day,
                           problem.follows_winds() ? ", if the winds keep that speed" : ""));
  const double records = 1 + std::ceil(problem.duration / problem.output_interval - 1e-9);
  double planes = 0;
  for (const Result& result : results_of(settings)) {
    if (result.shape != Result::Shape::total)
      planes += result.shape == Result::Shape::map ? 1 : levels;
  }
  const double values = records * planes * static_cast<double>(plan.grid.cells());
  context.report("output",
                 formatted("{:.0f} records on {} x {} cells, {} before compression", records,
                           plan.grid.columns.size(), plan.grid.rows.size(),
                           format_bytes(values * (settings.output.single_precision ? 4 : 8))));
}

void report_results(const Context& context, Model& model) {
  constexpr std::size_t most_listed = 8;
  const Problem& problem = model.plan().problem;
  const bool returns_home = std::holds_alternative<TestFlow>(problem.winds) &&
                            std::fmod(problem.duration, test_period) == 0;
  const Budget& budget = model.budget();
  const std::vector<double> masses = model.masses();
  double worst = 0;
  for (std::size_t t = 0; t < problem.tracers.size(); ++t) {
    const Tracer& tracer = problem.tracers[t];
    const double scale = std::abs(budget.initial[t]) + std::abs(budget.emitted[t]);
    if (scale > 0) worst = std::max(worst, std::abs(masses[t] - budget.expected(t)) / scale);
    if (t >= most_listed || problem.is_backward()) continue;
    const bool inert =
        budget.emitted[t] == 0 && tracer.decay_rate == 0 && !problem.has_column_processes();
    if (returns_home && inert && std::holds_alternative<Shape>(tracer.initial)) {
      const Errors errors = model.errors(static_cast<int>(t));
      context.report(
          tracer.name,
          formatted("errors l1 {:.4g}, l2 {:.4g}, max {:.4g}; values {:.4g} to {:.4g}", errors.l1,
                    errors.l2, errors.largest, errors.minimum, errors.maximum));
    } else {
      std::string account = formatted("{:.6g} kg: {:.6g} at first", masses[t], budget.initial[t]);
      for (const BudgetTerm& term : budget_terms(model.plan(), static_cast<int>(t)))
        account += formatted(", {:.6g} {}", term.of(budget, static_cast<int>(t)), term.words);
      context.report(tracer.name, account);
    }
  }
  context.report("mass unaccounted for", formatted("{:.1e} of a tracer at most", worst));
}

}  // namespace

void run_command(Context& context) {
  const bool as_release_0_1 = resumes_release_0_1(context, legacy_fact, legacy_value);
  const Settings settings =
      read_settings(context, as_release_0_1 ? Purpose::run_of_release_0_1 : Purpose::run);
  const Plan& plan = settings.plan;
  const Communicator& comm = context.comm();
  report_plan(context, settings);
  const bool has_stations = !plan.problem.stations.empty();
  context.expect_outputs(has_stations ? std::vector{history_name, stations_name}
                                      : std::vector{history_name});
  context.enter_phase("set-up");
  context.require_memory(
      predict_loads(plan, comm.size(), {comm.rank(), comm.rank() + 1})[0].memory_bytes);
  const FileTurn turn;  // the model may read ahead on other threads
  Model model(comm, plan, context);
  History history(context, settings, model);
  const Fingerprint first = outline_of(settings.output, model, as_release_0_1);
  Fingerprint outline = first;
  if (as_release_0_1) outline.add(legacy_fact, legacy_value);
  std::vector<InputRecord> inputs = plan.inputs;
  const auto fingerprint = [&](int format, double time) {
    summarize_records(comm, inputs, time);
    return format == 1 ? first : with_inputs(outline, plan.problem, inputs, time);
  };
  const auto read_records = [&] {
    try {
      model.read_records();
    } catch (const InputError& error) {
      if (settings.checkpoints.enabled) throw;
      const FileTurn writing;
      history.give_up(error);
    }
  };
  const TimeLoop loop{
      .end_time = plan.problem.duration,
      .short_step_from = settings.checkpoints.enabled ? model.short_step_from() : std::nullopt,
      .phase = "transporting",
      .checkpoints = settings.checkpoints,
      .fingerprint = fingerprint,
      .between_steps = read_records};
  run_time_loop(context, loop, model, history);
  if (has_stations) write_stations(context, model);
  report_results(context, model);
}

void check_command(Context& context) {
  const Settings settings = read_settings(context, Purpose::check);
  report_plan(context, settings);
  std::vector<RankLoad> loads =
      predict_loads(settings.plan, context.planned_ranks(), {0, context.planned_ranks()});
  const bool host_counts = loads[0].memory_bytes > loads[0].device_bytes;
  if (host_counts) loads[0].memory_bytes += settings.cached_bytes;
  context.report_loads(loads);
}

}  // namespace seiche::transport
