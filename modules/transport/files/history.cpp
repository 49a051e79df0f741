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
    if (has_periods) {
      variable.set_attribute("cell_methods",
                             "time: " + (result.over_time.empty() ? "point" : result.over_time));
    }
    // CDO would take the totals for a second grid, and then refuse to interpolate the levels.
    if (is_total) variable.set_attribute("cdi", "ignore");
  }
}

/// Defines all variables but `time`, and writes those that do not change with time.
void define_history(const NcFile& file, const Settings& settings) {
  const Plan& plan = settings.plan;
  std::vector<double> lon;  // the edges of the cells
  std::vector<double> lat;
  std::vector<double> lev;
  std::vector<double> ap;
  std::vector<double> b;
  const auto& [latitudes, rows, columns] = plan.grid;
  for (GlobalIndex i = columns.begin; i <= columns.end; ++i) lon.push_back(180.0 * i / latitudes);
  for (GlobalIndex j = rows.begin; j <= rows.end; ++j) lat.push_back(180.0 * j / latitudes - 90);
  for (const Hybrid& interface : plan.winds.layers.interfaces) {
    lev.push_back(interface.at(standard_pressure) / standard_pressure);
    ap.push_back(interface.a);
    b.push_back(interface.b);
  }
  const auto axis = [&](const char* name, const CfAxis& kind, const std::vector<double>& edges) {
    return define_bounds(file, define_axis(file, name, kind, middles_of(edges)), "bounds", edges);
  };
  const auto coefficient = [&](const char* name, const std::vector<double>& edges) {
    NcVariable variable = file.add_variable(name, NcType::float64, {"lev"});
    variable.write(middles_of(edges));
    define_bounds(file, variable, "bounds", edges);
    return variable;
  };
  axis("lon", cf::longitude, lon);
  axis("lat", cf::latitude, lat);
  axis("lev", {"hybrid level", "1", "atmosphere_hybrid_sigma_pressure_coordinate", "Z", "down"},
       lev)
      .set_attribute("formula_terms", "ap: ap_bounds b: b_bounds ps: ps");
  file.variable("lev")
      .set_attribute("formula_terms", "ap: ap b: b ps: ps")
      .set_attribute("computed_standard_name", "air_pressure");
  coefficient("ap", ap).describe("hybrid coefficient of pressure", "Pa");
  coefficient("b", b).describe("hybrid coefficient of surface pressure", "1");
  define_records(file, settings);
  file.global()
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
                              /*compressed=*/true}),
      settings_(settings),
      model_(model),
      results_(results_of(settings)),
      writer_(context.comm(), model.sampled_points()) {}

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
