#include "modules/transport/files/history.hpp"

#include "core/grid/cf_axes.hpp"

namespace seiche::transport {
namespace {

std::vector<double> middles_of(const std::vector<double>& edges) {
  std::vector<double> middles;
  for (std::size_t i = 1; i < edges.size(); ++i) middles.push_back((edges[i - 1] + edges[i]) / 2);
  return middles;
}

void define_records(const NcFile& file, const Settings& settings) {
  const Problem& problem = settings.plan.problem;
  const NcType type = settings.output.single_precision ? NcType::float32 : NcType::float64;
  file.variable("time").set_attribute("calendar", calendar_name(problem.clock.calendar));
  const bool has_periods = !problem.averaged.empty();
  if (has_periods) {
    file.variable("time").set_attribute("bounds", "time_bounds");
    file.add_variable("time_bounds", NcType::float64, {"time", "bounds"});
  }
  for (const Result& result : results_of(settings)) {
    const bool is_total = result.shape == Result::Shape::total;
    std::vector<std::string> dimensions{"time"};
    if (result.shape == Result::Shape::layers) dimensions.emplace_back("lev");
    if (!is_total) dimensions.insert(dimensions.end(), {"lat", "lon"});
    const NcVariable variable =
        file.add_variable(result.name, is_total ? NcType::float64 : type, dimensions);
    variable.describe(result.meaning, result.units, result.standard_name);
    if (result.shape == Result::Shape::layers)
      variable.set_attribute("coordinates", "hybrid_level");
    if (has_periods) {
      variable.set_attribute("cell_methods",
                             "time: " + (result.over_time.empty() ? "point" : result.over_time));
    }
    // CDO would take the totals for a second grid, and then refuse to interpolate the levels.
    if (is_total) variable.set_attribute("cdi", "ignore");
  }
}

/// CDO takes CF's coefficients only from formula_terms on the levels' bounds, which CF checkers
/// refuse. So the axis is ECHAM's, which CDO knows too, and CF's formula is on a second coordinate.
void define_levels(const NcFile& file, const Layers& layers, bool in_use) {
  std::vector<double> lev;  // at the interfaces
  std::vector<double> ap;
  std::vector<double> b;
  for (const Hybrid& interface : layers.interfaces) {
    lev.push_back(interface.at(standard_pressure) / standard_pressure);
    ap.push_back(interface.a);
    b.push_back(interface.b);
  }
  const CfAxis axis{"hybrid level at layer midpoints", "1", "", "Z", "down"};
  define_bounds(file, define_axis(file, "lev", axis, middles_of(lev)), "bounds", lev);
  file.add_dimension("ilev", lev.size());
  const auto add = [&](const std::string& name, const std::string& meaning, const char* units,
                       const std::vector<double>& values) {
    NcVariable variable =
        file.add_variable(name, NcType::float64, {values.size() == lev.size() ? "ilev" : "lev"});
    variable.describe(meaning, units).write(values);
    return variable;
  };
  const auto coefficient = [&](const std::string& name, const std::string& of, const char* units,
                               const std::vector<double>& edges) {
    const std::string meaning = "hybrid coefficient of " + of;
    const NcVariable middles = add(name, meaning, units, middles_of(edges));
    define_bounds(file, middles.set_attribute("cdi", "ignore"), "bounds", edges)
        .set_attribute("cdi", "ignore");
    add("hy" + name.substr(0, 1) + "m", meaning, units, middles_of(edges));
    add("hy" + name.substr(0, 1) + "i", meaning + " at the interfaces", units, edges);
  };
  coefficient("ap", "pressure", "Pa", ap);
  coefficient("b", "surface pressure", "1", b);
  if (!in_use) return;
  add("hybrid_level", "hybrid level", "1", middles_of(lev))
      .set_attribute("standard_name", "atmosphere_hybrid_sigma_pressure_coordinate")
      .set_attribute("computed_standard_name", "air_pressure")
      .set_attribute("positive", "down")
      .set_attribute("formula_terms", "ap: ap b: b ps: ps");
}

/// Defines all variables but `time`, and writes those that do not change with time.
void define_history(const NcFile& file, const Settings& settings) {
  const Plan& plan = settings.plan;
  const auto axis = [&](const char* name, const CfAxis& kind, IndexRange cells, double first) {
    std::vector<double> edges;
    for (GlobalIndex i = cells.begin; i <= cells.end; ++i)
      edges.push_back(180.0 * i / plan.grid.latitudes + first);
    define_bounds(file, define_axis(file, name, kind, middles_of(edges)), "bounds", edges);
  };
  axis("lon", cf::longitude, plan.grid.columns, 0);
  axis("lat", cf::latitude, plan.grid.rows, -90);
  define_levels(
      file, plan.winds.layers,
      std::ranges::count(results_of(settings), Result::Shape::layers, &Result::shape) > 0);
  define_records(file, settings);
  file.global()
      .set_attribute("Conventions", cf_version)
      .set_attribute("time_step", std::vector{plan.method.time_step})
      .set_attribute("hyperviscosity", std::vector{plan.method.hyperviscosity});
}

}  // namespace

std::string calendar_name(Calendar calendar) {
  for (const char* name : {"proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"}) {
    if (find_calendar(name) == calendar) return name;
  }
  return "standard";
}

History::History(Context& context, const Settings& settings, Model& model)
    : HistoryOutput(context, {history_name, "Tracer transport on the cubed sphere",
                              settings.plan.problem.clock.date(0),
                              [&settings](const NcFile& file) { define_history(file, settings); },
                              settings.output.compressed}),
      settings_(settings),
      model_(model),
      results_(results_of(settings)),
      writer_(context.comm(), model.sampled_points()) {}

void History::give_up(const InputError& error) {
  const std::string prefix = "unfinished_";
  if (!file().ends_at(model_.time())) write_record(model_.time());
  file().publish_as(prefix + history_name);
  if (!settings_.plan.problem.stations.empty())
    write_stations(context(), model_, prefix + stations_name);
  context().name_results();
  throw InputError("{}; the records so far are in {}", error.what(),
                   context().output().folder() / (prefix + history_name));
}

void History::write_period(double time) {
  const Problem& problem = settings_.plan.problem;
  const std::size_t record = file().records();
  const double since = static_cast<double>(record > 0 ? record - 1 : 0) * problem.output_interval;
  collectively(context().comm(), [&] {
    if (const auto bounds = file().variable("time_bounds")) {
      bounds->write(std::vector{problem.forward_time(since), problem.forward_time(time)},
                    {{record, 0}, {1, 2}});
    }
  });
}

void History::write_record(double time) {
  const Plan& plan = settings_.plan;
  model_.masses();  // which refuses tracers that have blown up
  // It replaces the time that a backward run has taken.
  std::vector<std::pair<std::string, double>> totals{{"time", plan.problem.forward_time(time)}};
  for (const Result& result : results_) {
    const auto values = [&](IndexRange levels) { return result.values(model_, levels); };
    if (result.shape == Result::Shape::total) {
      totals.emplace_back(result.name, values({})[0]);
    } else {
      writer_.write<double>(file().variable(result.name),
                            result.shape == Result::Shape::map ? 1 : plan.winds.layers.count(),
                            values, file().records());
    }
  }
  if (!plan.problem.averaged.empty()) write_period(time);
  file().finish_record(time, totals);
}

}  // namespace seiche::transport
