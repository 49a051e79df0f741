#include "modules/transport/files/history.hpp"

#include "core/grid/cf_axes.hpp"

namespace seiche::transport {
namespace {

std::string calendar_name(Calendar calendar) {
  for (const char* name : {"proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"}) {
    if (find_calendar(name) == calendar) return name;
  }
  return "standard";
}

std::vector<double> middles_of(const std::vector<double>& edges) {
  std::vector<double> middles;
  for (std::size_t i = 1; i < edges.size(); ++i) middles.push_back((edges[i - 1] + edges[i]) / 2);
  return middles;
}

void define_records(const NcFile& file, const Problem& problem, const OutputOptions& output) {
  const NcType type = output.single_precision ? NcType::float32 : NcType::float64;
  const auto total = [&](const std::string& name, const std::string& meaning) {
    // CDO would take these for a second grid, and then refuse to interpolate the levels.
    file.add_variable(name, NcType::float64, {"time"})
        .describe(meaning, "kg")
        .set_attribute("cdi", "ignore");
  };
  file.variable("time").set_attribute("calendar", calendar_name(problem.clock.calendar));
  file.add_variable("ps", type, {"time", "lat", "lon"})
      .describe("surface pressure", "Pa", "surface_air_pressure");
  total("air_mass", "mass of the air");
  for (const Tracer& tracer : problem.tracers) {
    const std::string& name = tracer.name;
    file.add_variable(name + "_burden", type, {"time", "lat", "lon"})
        .describe("column burden of " + name, "kg m-2");
    total(name + "_mass", "mass of " + name);
    total(name + "_emitted", "mass of " + name + " emitted since the start");
    total(name + "_decayed", "mass of " + name + " decayed since the start");
  }
  for (const int tracer : output.layered) {
    const std::string& name = problem.tracers[tracer].name;
    file.add_variable(name, type, {"time", "lev", "lat", "lon"})
        .describe("mass mixing ratio of " + name, "kg kg-1");
  }
}

/// Defines all variables but `time`, and writes those that do not change with time.
void define_history(const NcFile& file, const Plan& plan, const OutputOptions& output) {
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
  file.variable("lev").set_attribute("formula_terms", "ap: ap b: b ps: ps");
  coefficient("ap", ap).describe("hybrid coefficient of pressure", "Pa");
  coefficient("b", b).describe("hybrid coefficient of surface pressure", "1");
  define_records(file, plan.problem, output);
  file.global()
      .set_attribute("time_step", std::vector{plan.method.time_step})
      .set_attribute("hyperviscosity", std::vector{plan.method.hyperviscosity});
}

}  // namespace

History::History(Context& context, const Settings& settings, Model& model)
    : HistoryOutput(context, {history_name, "Tracer transport on the cubed sphere",
                              settings.plan.problem.clock.date(0),
                              [&settings](const NcFile& file) {
                                define_history(file, settings.plan, settings.output);
                              },
                              /*compressed=*/true}),
      settings_(settings),
      model_(model),
      writer_(context.comm(), model.sampled_points()) {}

void History::write_record(double time) {
  const std::vector<Tracer>& tracers = settings_.plan.problem.tracers;
  const std::vector<double> masses = model_.masses();
  const std::size_t record = file().records();
  std::vector<std::pair<std::string, double>> totals{{"air_mass", masses.back()}};
  for (int t = 0; t < std::ssize(tracers); ++t) {
    const std::string& name = tracers[t].name;
    totals.insert(totals.end(), {{name + "_mass", masses[t]},
                                 {name + "_emitted", model_.budget().emitted[t]},
                                 {name + "_decayed", model_.budget().decayed[t]}});
    writer_.write(file().variable(name + "_burden"), model_.sample_burden(t), record);
  }
  writer_.write(file().variable("ps"), model_.sample_surface_pressure(), record);
  for (const int t : settings_.output.layered) {
    writer_.write<double>(
        file().variable(tracers[t].name), settings_.plan.winds.layers.count(),
        [&](IndexRange levels) { return model_.sample_mixing_ratios(t, levels); }, record);
  }
  file().finish_record(time, totals);
}

}  // namespace seiche::transport
