#include "modules/wave/adjoint/files/job.hpp"

namespace seiche::wave::adjoint {
namespace {

/// Writes a variable for each member or function of some items, along one dimension.
template <class Item>
class ItemWriter {
 public:
  ItemWriter(const NcFile& file, std::string dimension, const std::vector<Item>& items)
      : file_(file), dimension_(std::move(dimension)), items_(items) {
    if (!file.find_dimension(dimension_)) file.add_dimension(dimension_, items.size());
  }

  template <class Value>
  void numbers(const std::string& name, const std::string& meaning, const std::string& units,
               const Value& value, NcType type = NcType::float64) const {
    std::vector<double> values(items_.size());
    std::ranges::transform(items_, values.begin(), value);
    file_.add_variable(name, type, {dimension_}).describe(meaning, units).write(values);
  }
  template <class Text>
  void texts(const std::string& name, const std::string& meaning, const Text& text) const {
    std::vector<std::string> values(items_.size());
    std::ranges::transform(items_, values.begin(), text);
    file_.add_variable(name, NcType::string, {dimension_})
        .describe(meaning, "")
        .write_texts(values);
  }
  /// Of measurements or fits.
  void names(const std::string& prefix, const Study& study) const {
    texts(prefix + "event", "name of the event",
          [&](const Item& i) { return study.events[i.event].name; });
    texts(prefix + "station", "name of the receiver",
          [&](const Item& i) { return study.problem.receivers.list[i.receiver].name(); });
    texts(prefix + "component", "Z, R, T, E or N",
          [](const Item& i) { return std::string(1, i.component); });
  }

 private:
  const NcFile& file_;
  std::string dimension_;
  const std::vector<Item>& items_;
};

std::string misfit_units(const Comparison& comparison) {
  if (comparison.misfit == Misfit::delay) return "s2";
  if (comparison.misfit == Misfit::phase || comparison.normalize) return "1";
  return comparison.displacement ? "m2 s" : "m2 s-1";
}

void add_derivatives(const NcFile& file, const std::string& prefix, const Derivatives& derivatives,
                     const std::vector<std::string>& dimensions, const std::string& units) {
  const auto add = [&](const char* name, const char* of, const std::vector<double>& values) {
    file.add_variable(prefix + name, NcType::float64, dimensions)
        .describe(formatted("derivative of the misfit for the logarithm of {}", of), units)
        .write(values);
  };
  add("dlnvp", "vp", derivatives.dlnvp);
  add("dlnvs", "vs", derivatives.dlnvs);
  add("dlnrho", "density", derivatives.dlnrho);
}

void add_illumination(const NcFile& file, const Study& study, const std::vector<std::string>& nodes,
                      const std::vector<double>& values) {
  file.add_variable("illumination", NcType::float64, nodes)
      .describe("where forward and adjoint waves meet", misfit_units(study.comparison))
      .write(values);
}

std::string quoted(const std::string& name) {
  if (name.find_first_of(",\"; \t#") == std::string::npos) return name;
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

}  // namespace

NcFile create_result(Context& context, const std::string& name, const std::string& title) {
  NcFile file = context.create_netcdf(name, title);
  file.global().set_attribute("waveform_result_version", {1}, NcType::int32);
  return file;
}

std::vector<std::string> add_grid(const NcFile& file, const Job& job) {
  const auto [degrees, depths] = job.axes;
  const std::vector<std::string> names = {degrees ? "longitude" : "x", degrees ? "latitude" : "y",
                                          depths ? "depth" : "z"};
  for (int a = 0; a < 3; ++a) {
    const bool angle = degrees && a < 2;
    file.add_dimension(names[a], job.study.grid->axes[a].size());
    const NcVariable axis = file.add_variable(names[a], NcType::float64, {names[a]});
    axis.describe(names[a],
                  !angle   ? "m"
                  : a == 0 ? "degrees_east"
                           : "degrees_north",
                  angle ? names[a] : "")
        .set_attribute("axis", std::string(1, "XYZ"[a]));
    if (a == 2) axis.set_attribute("positive", depths ? "down" : "up");
    axis.write(job.study.grid->axes[a]);
  }
  return {names.rbegin(), names.rend()};
}

void add_measurements(const NcFile& file, const Study& study, const Assessment& assessment) {
  using M = Measurement;
  const std::string units = misfit_units(study.comparison);
  file.add_variable("misfit", NcType::float64, {})
      .describe("misfit", units)
      .write(&assessment.misfit);
  const ItemWriter writer(file, "measurement", assessment.measurements);
  writer.names("", study);
  writer.numbers("begin", "beginning of the window", "s", &M::begin);
  writer.numbers("end", "end of the window", "s", &M::end);
  writer.numbers("weight", "weight of the window", "", &M::weight);
  writer.numbers("window_misfit", "weighted misfit of the window", units, &M::misfit);
  writer.numbers("delay", "observed less predicted time", "s", &M::delay);
  writer.numbers("correlation", "correlation at the delay", "1", &M::correlation);
  writer.numbers("dlna", "logarithm of observed over predicted amplitude", "1", &M::dlna);
  writer.numbers(
      "withheld", "whether its event is left out of the misfit", "1",
      [&](const M& m) { return study.events[m.event].withheld; }, NcType::int8);
}

void write_fits(Context& context, const Study& study, const Assessment& assessment,
                const Assessment* before) {
  NcFile file = create_result(context, "fits.nc", "Data and predictions, as they were compared");
  add_measurements(file, study, assessment);
  if (before != nullptr) {
    const ItemWriter writer(file, "measurement", before->measurements);
    writer.numbers("initial_delay", "delay at the start", "s", &Measurement::delay);
    writer.numbers("initial_misfit", "misfit at the start", misfit_units(study.comparison),
                   &Measurement::misfit);
  }
  const ItemWriter writer(file, "trace", assessment.fits);
  writer.names("trace_", study);
  writer.numbers("start", "time of the first sample", "s", &Fit::start);
  writer.numbers("interval", "time between samples", "s", &Fit::interval);
  std::size_t longest = 1;
  for (const Fit& fit : assessment.fits) longest = std::max(longest, fit.observed.size());
  file.add_dimension("sample", longest);
  const auto add = [&](const char* name, const char* meaning, const Assessment& from,
                       std::vector<double> Fit::*series) {
    std::vector values(from.fits.size() * longest, std::numeric_limits<float>::quiet_NaN());
    for (std::size_t f = 0; f < from.fits.size(); ++f)
      std::ranges::copy(from.fits[f].*series, &values[f * longest]);
    file.add_variable(name, NcType::float32, {"trace", "sample"})
        .describe(meaning, study.comparison.displacement ? "m" : "m s-1")
        .write(values);
  };
  add("observed", "data", assessment, &Fit::observed);
  add("predicted", "prediction", assessment, &Fit::predicted);
  if (before != nullptr) add("initial", "prediction at the start", *before, &Fit::predicted);
  context.publish("fits.nc", file);

  std::string table = "event,station,component,begin (s),end (s)\n";
  for (const Measurement& m : assessment.measurements) {
    table += formatted("{},{},{},{:.12g},{:.12g}\n", quoted(study.events[m.event].name),
                       quoted(study.problem.receivers.list[m.receiver].name()),
                       std::string(1, m.component), m.begin, m.end);
  }
  context.output().write("windows.csv", table);
}

void write_gradient(Context& context, const Job& job, const Gradient& gradient) {
  const Study& study = job.study;
  const std::string units = misfit_units(study.comparison);
  NcFile file = create_result(context, "gradient.nc", "The misfit and its derivatives");
  add_measurements(file, study, gradient);
  file.add_dimension("material", study.problem.materials.size());
  add_derivatives(file, study.grid ? "material_" : "", gradient.by_material, {"material"}, units);
  if (study.grid) {
    const std::vector<std::string> nodes = add_grid(file, job);
    add_derivatives(file, "", gradient.by_node, nodes, units);
    add_illumination(file, study, nodes, gradient.illumination);
  }
  if (!gradient.sources.empty()) {
    using D = SourceDerivatives;
    const ItemWriter writer(file, "source", gradient.sources);
    writer.texts("source_event", "name of the event",
                 [&](const D& d) { return study.events[d.event].name; });
    const auto add = [&](const std::string& name, const char* per, const auto& value) {
      writer.numbers("d" + name, "derivative of the misfit for the source's " + name, units + per,
                     value);
    };
    for (int c = 0; c < 6; ++c)
      add(formatted("m{}", earth::tensor_components[c]), " N-1 m-1",
          [&](const D& d) { return d.tensor[c]; });
    for (int a = 0; a < 3; ++a) {
      add({'f', "xyz"[a]}, " N-1", [&](const D& d) { return d.force[a]; });
      add({"xyz"[a]}, " m-1", [&](const D& d) { return d.position[a]; });
    }
  }
  context.publish("gradient.nc", file);
}

void write_model(Context& context, const Job& job, const std::vector<Material>& nodes,
                 const std::vector<double>& illumination, const std::vector<Iterate>& history) {
  NcFile file = create_result(context, "model.nc", "A model from waveform tomography");
  const std::vector<std::string> dimensions = add_grid(file, job);
  const auto add = [&](const char* name, const char* meaning, const char* units,
                       const auto& value) {
    std::vector<double> values(nodes.size());
    for (std::size_t n = 0; n < nodes.size(); ++n) values[n] = value(n);
    file.add_variable(name, NcType::float64, dimensions).describe(meaning, units).write(values);
  };
  add("vp", "P speed", "m s-1", [&](std::size_t n) { return nodes[n].vp; });
  add("vs", "S speed", "m s-1", [&](std::size_t n) { return nodes[n].vs; });
  add("density", "density", "kg m-3", [&](std::size_t n) { return nodes[n].density; });
  if (std::ranges::any_of(nodes, &Material::attenuates)) {
    constexpr double lossless = 1e9;  // which can be interpolated
    add("qp", "quality factor of P", "1",
        [&](std::size_t n) { return std::min(nodes[n].qp, lossless); });
    add("qs", "quality factor of S", "1",
        [&](std::size_t n) { return std::min(nodes[n].qs, lossless); });
  }
  const auto change = [&](double Material::*speed) {
    return [&, speed](std::size_t n) {
      return nodes[n].*speed == 0 ? 0 : 100 * (nodes[n].*speed / job.reference[n].*speed - 1);
    };
  };
  add("vp_change", "change of vp from the starting model", "percent", change(&Material::vp));
  add("vs_change", "change of vs from the starting model", "percent", change(&Material::vs));
  if (!job.checkerboard.empty())
    add("checkerboard", "true change of the speeds", "percent",
        [&](std::size_t n) { return 100 * job.checkerboard[n]; });
  if (!illumination.empty()) add_illumination(file, job.study, dimensions, illumination);
  if (!history.empty()) {
    const std::string units = misfit_units(job.study.comparison);
    const ItemWriter writer(file, "iterate", history);
    writer.numbers(
        "band", "band, from 1", "1", [](const Iterate& i) { return i.band + 1; }, NcType::int32);
    writer.numbers("iteration", "iteration within the band", "1", &Iterate::iteration,
                   NcType::int32);
    writer.numbers("misfit", "misfit", units, &Iterate::misfit);
    writer.numbers("withheld_misfit", "misfit of the withheld events", units,
                   &Iterate::withheld_misfit);
    writer.numbers("windows", "number of windows", "1", &Iterate::windows, NcType::int32);
    writer.numbers("step", "largest relative change", "1", &Iterate::step);
    writer.numbers("gradients", "gradients computed", "1", &Iterate::gradients, NcType::int32);
  }
  context.publish("model.nc", file);
}

void write_tensors(Context& context, const Job& job, const TensorInversion& found) {
  std::string table = "event,magnitude,moment (N m),variance_reduction";
  for (const char* pair : earth::tensor_components) table += formatted(",m{} (N m)", pair);
  for (const char* pair : {"rr", "tt", "pp", "rt", "rp", "tp"})
    table += formatted(",m{} (N m)", pair);
  for (std::size_t e = 0; e < found.events.size(); ++e) {
    const auto& [tensor, explained] = found.events[e];
    const Event& event = job.study.events[e];
    const double moment = earth::scalar_moment(tensor);
    const double magnitude = earth::moment_magnitude(moment);
    table +=
        formatted("\n{},{:.3f},{:.6e},{:.5f}", quoted(event.name), magnitude, moment, explained[1]);
    for (const double value : tensor) table += formatted(",{:.6e}", value);
    const Compass compass = job.geography.compass_at(event.sources.points[0].position, event.name);
    for (int c = 0; c < 6; ++c) {
      std::array<double, 6> unit{};
      unit[c] = 1;
      const earth::Tensor along = earth::from_spherical(unit, compass);
      double product = 0;
      for (int k = 0; k < 6; ++k) product += (k < 3 ? 1 : 2) * along[k] * tensor[k];
      table += formatted(",{:.6e}", product / (c < 3 ? 1 : 2));
    }
    context.report(event.name, formatted("Mw {:.2f}; it explains {:.1f}% of the data, from {:.1f}%",
                                         magnitude, 100 * explained[1], 100 * explained[0]));
  }
  context.output().write("tensors.csv", table + "\n");
}

}  // namespace seiche::wave::adjoint
