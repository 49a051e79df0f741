#include <algorithm>
#include <set>
#include <utility>

#include "modules/wave/method/discrete_problem.hpp"

namespace seiche::wave {
namespace {

void require_positive(const Problem& problem, const std::string& key, double value) {
  if (value > 0 && std::isfinite(value)) return;
  problem.refuse(key, formatted("expected a number above zero, found {:g}", value));
}

void require_within(const Problem& problem, const std::string& key, int value, int low, int high) {
  if (value >= low && value <= high) return;
  problem.refuse(key, formatted("expected {} to {}, found {}", low, high, value));
}

void validate_box(const Problem& problem, const Box& box) {
  if (box.spacing != 0) require_positive(problem, "mesh.box.spacing", box.spacing);
  if (box.frequency != 0) require_positive(problem, "mesh.box.frequency", box.frequency);
  if (box.spacing != 0 && box.frequency != 0)
    problem.refuse("mesh.box.frequency", "give a spacing or a frequency, not both");
  if (!(box.growth > 1 && box.growth <= 3))
    problem.refuse("mesh.box.growth", "expected more than 1, and at most 3");
  const auto require_ends = [&](const std::string& key, Box::Ends ends) {
    if (ends[0] == ends[1] || !std::isfinite(ends[0] - ends[1]))
      problem.refuse(key, "expected two different, finite ends");
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name(1, "xyz"[axis]);
    require_ends("mesh.box." + name, std::array{box.x, box.y, box.z}[axis]);
    if (const auto& fine = box.fine[axis]) require_ends("mesh.box.fine." + name, *fine);
  }
  const auto [bottom, top] = std::ranges::minmax(box.z);
  const std::set<double> heights(box.interfaces.begin(), box.interfaces.end());
  const auto inside = [low = bottom, high = top](double z) { return z > low && z < high; };
  if (heights.size() < box.interfaces.size() || !std::ranges::all_of(box.interfaces, inside)) {
    problem.refuse(
        "mesh.box.interfaces",
        formatted("expected different heights between {:g} and {:g}; z points up", bottom, top));
  }
}

void validate_attenuation(const Problem& problem, const ConstantQ& attenuation) {
  const auto [lowest, highest] = attenuation.band;
  if (!(lowest > 0 && highest >= 2 * lowest && highest / lowest <= 1e8)) {
    problem.refuse("attenuation.band",
                   "expected [lowest, highest] in Hz, above zero and at least an octave apart");
  }
  require_positive(problem, "attenuation.reference_frequency", attenuation.reference_frequency);
  require_within(problem, "attenuation.mechanisms", attenuation.mechanisms, 1, max_mechanisms);
}

void validate_materials(const Problem& problem) {
  if (problem.materials.empty())
    problem.refuse("material", "add a [[material]] with vp, vs and density");
  for (const MaterialRule& rule : problem.materials) {
    const std::string why = rule.sample || rule.anisotropy ? "" : rule.material.impossibility();
    if (!why.empty()) throw InputError("{}: this material is impossible: {}", rule.where, why);
  }
}

/// Faults, plasticity and anisotropy.
void validate_further_physics(const Problem& problem) {
  fault::validate_faults(problem);
  if (problem.plasticity && !(problem.plasticity->relaxation_time >= 0))
    problem.refuse("plasticity.relaxation_time", "expected zero or more");
  if (const Box* const box = std::get_if<Box>(&problem.mesh);
      box != nullptr && box->azimuth != 0 &&
      (!problem.faults.empty() || problem.plasticity || problem.is_anisotropic()))
    problem.refuse("mesh.box.azimuth",
                   "a box with faults, plasticity or anisotropy cannot be turned");
  if (!problem.is_anisotropic()) return;
  if (problem.materials.size() > 127)
    problem.refuse("material", "with anisotropy, give at most 127");
  if (problem.plasticity) problem.refuse("plasticity", "it cannot be combined with anisotropy");
  if (problem.matched_layer.wanted == true)
    problem.refuse("mesh.matched_layer",
                   "anisotropic waves can grow in it; let the walls absorb without it");
}

void validate_sources(Problem& problem) {
  Sources& sources = problem.sources;
  if (sources.points.empty() && problem.faults.empty())
    problem.refuse("source", "add a [[source]] or a [[fault]], or nothing would move");
  for (const PointSource& source : sources.points) {
    const Pulse& pulse = source.pulse;
    const bool has_knots = pulse.first_knot >= 0 && pulse.first_knot < pulse.end_knot &&
                           pulse.end_knot <= sources.pulses.knot_count();
    if (pulse.width > 0 && (has_knots || pulse.kind != Pulse::Kind::sampled)) continue;
    problem.refuse("source", "a pulse has no width, or no samples among the sources' pulses");
  }
  const auto has_origin = [&](const PointSource& source) {
    return source.origin >= 0 && source.origin < std::ssize(sources.origins);
  };
  if (std::ranges::all_of(sources.points, has_origin)) return;
  sources.origins.clear();
  for (PointSource source : std::exchange(sources.points, {})) {
    source.point = std::ssize(sources.points) + 1;
    sources.add(source);
  }
}

void validate_outputs(const Problem& problem) {
  const Receivers& receivers = problem.receivers;
  if (!receivers.list.empty()) require_positive(problem, "receivers.interval", receivers.interval);
  const std::vector<std::string> known = {"velocity", "displacement", "acceleration", "stress",
                                          "pressure", "rotation",     "rotation_rate"};
  for (const std::string& quantity : receivers.quantities) {
    if (std::ranges::count(known, quantity) > 0) continue;
    problem.refuse("receivers.quantities",
                   formatted("'{}' is not known; choose from {}", quantity, join(known)));
  }
  const Outputs& output = problem.output;
  for (const double seconds :
       {output.surface_interval, output.volume_interval, output.energy_interval,
        output.shaking_interval, output.fault_interval, output.srf_interval}) {
    if (seconds != 0) require_positive(problem, "output", seconds);
  }
  const std::set<double> periods(output.response_periods.begin(), output.response_periods.end());
  const auto plausible = [](double period) { return period >= 1e-6 && period <= 1e4; };
  if (!std::ranges::all_of(output.response_periods, plausible) ||
      periods.size() < output.response_periods.size() || periods.size() > 100)
    problem.refuse("output.response_periods",
                   "expected at most 100 different periods, from 1e-6 to 1e4 s");
  if (!(output.response_damping >= 0 && output.response_damping < 1))
    problem.refuse("output.response_damping",
                   "expected a share of critical damping below 1, such as 0.05");
}

}  // namespace

void validate(Problem& problem) {
  require_positive(problem, "end_time", problem.end_time);
  if (problem.order != 0) require_within(problem, "order", problem.order, min_order, max_order);
  require_positive(problem, "step_factor", problem.step_factor);
  if (problem.matched_layer.thickness != 0)
    require_positive(problem, "mesh.matched_layer_thickness", problem.matched_layer.thickness);
  if (const Box* const box = std::get_if<Box>(&problem.mesh)) validate_box(problem, *box);
  if (problem.attenuation) validate_attenuation(problem, *problem.attenuation);
  validate_materials(problem);
  validate_further_physics(problem);
  validate_sources(problem);
  validate_outputs(problem);
}

}  // namespace seiche::wave
