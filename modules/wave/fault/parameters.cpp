// The faults' parameters at the points of their faces, and their state at time zero.
#include "modules/earth/moment_tensor.hpp"
#include "modules/wave/fault/fault_mesh.hpp"
#include "modules/wave/method/sampling.hpp"

namespace seiche::wave::fault {
namespace {

/// Fills the rows of one fault's points. All calls are collective.
class RowFiller {
 public:
  RowFiller(const Communicator& comm, const Fault& fault, int number, FaultMesh& mesh)
      : comm_(comm), fault_(fault), mesh_(mesh) {
    for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
      const Face& face = mesh.faces[i];
      if (face.fault != number) continue;
      faces_.push_back(i);
      for (const OnFace& at : mesh.rule.points) places_.push_back({face.point(at), face.surface});
    }
  }

  /// Calls take(the point's rows, its value, its face).
  template <class Take>
  void each(const Parameter& parameter, const std::string& key, Allowed allowed,
            const Take& take) const {
    const std::vector<double> values =
        sample(comm_, parameter, places_, formatted("{}: {}", fault_.where, key), allowed);
    const std::size_t points = mesh_.rule.size();
    for_each_item_on_host(values.size(), [&](std::size_t i) {
      const std::size_t face = faces_[i / points];
      take(&mesh_.parameters[(face * points + i % points) * mesh_.parameter_rows], values[i],
           mesh_.faces[face]);
    });
  }

  void set(int row, const Parameter& parameter, const std::string& key, Allowed allowed,
           double (*convert)(double) = nullptr) const {
    each(parameter, key, allowed, [&](double* rows, double value, const Face& /*face*/) {
      rows[row] = convert != nullptr ? convert(value) : value;
    });
  }

  void set_load(int row, const FaultLoad& load, const std::string& key) const {
    set(row + along_strike, load.strike, key + ".strike", Allowed::finite);
    set(row + along_dip, load.dip, key + ".dip", Allowed::finite);
    set(row + along_normal, load.normal, key + ".normal", Allowed::finite);
    for (int c = 0; c < stress_count; ++c) {
      if (load.tensor[c].is_zero()) continue;
      const auto add = [&](double* rows, double value, const Face& face) {
        for (int d = 0; d < 3; ++d) {
          const auto part = earth::symmetric_product(face.frame[d], face.frame[along_normal], 1);
          rows[row + d] += value * (c < 3 ? part[c] / 2 : part[c]);
        }
      };
      each(load.tensor[c], formatted("{}.{}", key, earth::tensor_components[c]), Allowed::finite,
           add);
    }
  }

 private:
  const Communicator& comm_;
  const Fault& fault_;
  FaultMesh& mesh_;
  std::vector<std::size_t> faces_;
  std::vector<Place> places_;
};

double inverse(double value) { return 1 / value; }
double log_of_rate(double rate) { return std::log(rate); }
double at_latest(double time) { return std::clamp(time, -not_yet, not_yet); }

/// The host keeps one more row than the kernel reads.
int initial_rate_row(const FaultMesh& mesh) { return mesh.parameter_rows - 1; }

void fill_law(const RowFiller& rows, const Fault& fault, const FaultMesh& mesh) {
  using enum Allowed;
  if (fault.friction == Friction::imposed_slip) {
    rows.set(imposed_row + int{along_strike}, fault.strike_slip, "strike_slip", finite);
    rows.set(imposed_row + int{along_dip}, fault.dip_slip, "dip_slip", finite);
    rows.set(onset_row, fault.onset, "onset", any_number, at_latest);
    rows.set(rise_row, fault.rise_time, "rise_time", positive);
    if (fault.smoothing_time.given())
      rows.set(smoothing_row, fault.smoothing_time, "smoothing_time", positive);
    return;
  }
  rows.set(cohesion_row, fault.cohesion, "cohesion", not_negative_or_infinite, at_latest);
  rows.set(inverse_distance_row, fault.slip_distance, "slip_distance", positive, inverse);
  if (!has_state(fault.friction)) {
    rows.set(static_row, fault.static_friction, "static_friction", not_negative);
    rows.each(fault.dynamic_friction, "dynamic_friction", not_negative,
              [](double* point, double value, const Face& /*face*/) {
                point[drop_row] = point[static_row] - value;
              });
    rows.set(forced_time_row, fault.forced_time, "forced_time", any_number, at_latest);
    return;
  }
  rows.set(a_row, fault.a, "a", positive);
  rows.set(b_row, fault.b, "b", fault.friction == Friction::ageing ? positive : finite);
  rows.set(reference_friction_row, fault.reference_friction, "reference_friction", not_negative);
  rows.set(log_reference_rate_row, fault.reference_rate, "reference_rate", positive, log_of_rate);
  rows.set(initial_rate_row(mesh), fault.initial_rate, "initial_rate", positive);
  if (fault.friction != Friction::strong_weakening) return;
  rows.set(weakened_friction_row, fault.weakened_friction, "weakened_friction", not_negative);
  rows.set(inverse_weakening_rate_row, fault.weakening_rate, "weakening_rate", positive, inverse);
}

Law law_of(const Fault& fault) {
  Law law{fault.friction,
          fault.forced_duration > 0 ? 1 / fault.forced_duration : not_yet,
          fault.delay_rate,
          1 / fault.delay_distance,
          static_cast<int>(fault.nucleation.size()),
          {},
          {}};
  std::ranges::transform(fault.nucleation, law.starts, &Nucleation::start);
  std::ranges::transform(fault.nucleation, law.durations, &Nucleation::duration);
  return law;
}

/// The state at which friction balances the prestress. Where nothing presses on the fault, it is
/// that of the reference friction.
void balance(Friction law, const double* given, double rate, double* state) {
  const double a = given[a_row];
  const double shear =
      std::hypot(state[traction_row], state[traction_row + 1]) - given[cohesion_row];
  const double friction =
      state[compression_row] > 0 ? shear / state[compression_row] : given[reference_friction_row];
  const double u = std::clamp(friction / a, 1e-6, 1e6);
  const double log_rate = std::log(rate) - std::log(-std::expm1(-2 * u));
  const double psi = a * (u - log_rate + given[log_reference_rate_row]);
  state[last_rate_row] = rate;
  state[log_rate_row] = log_rate;
  state[state_row] = state[target_row] = psi;
  if (law != Friction::ageing) return;
  const double exponent =
      (psi - given[reference_friction_row]) / given[b_row] - given[log_reference_rate_row];
  state[state_row] = std::exp(std::clamp(exponent, -600.0, 600.0)) / given[inverse_distance_row];
}

}  // namespace

void validate_faults(const Problem& problem) {
  for (const Fault& fault : problem.faults) {
    const auto require = [&](bool holds, const char* key, const char* wanted) {
      if (!holds) throw InputError("{}: {}: expected {}", fault.where, key, wanted);
    };
    require(fault.forced_duration >= 0, "forced_duration", "zero or more");
    require(fault.delay_rate >= 0, "delay_rate", "zero or more");
    require(fault.delay_distance > 0, "delay_distance", "a number above zero");
    require(fault.nucleation.size() <= max_nucleations, "nucleation", "at most 32");
    for (const Nucleation& load : fault.nucleation)
      require(load.duration >= 0 && std::isfinite(load.start), "nucleation",
              "a start, and a duration of zero or more");
  }
  if (problem.faults.empty() && problem.output.fault_interval + problem.output.srf_interval > 0)
    problem.refuse("output", "fault_interval and srf_interval need a [[fault]]");
  const Receivers& receivers = problem.fault_receivers;
  if (receivers.list.empty()) return;
  if (problem.faults.empty()) problem.refuse("fault_receivers", "add a [[fault]]");
  if (!(receivers.interval > 0 &&
        problem.end_time / receivers.interval * receivers.list.size() <= 1e8)) {
    problem.refuse(
        "fault_receivers.interval",
        "expected a time above zero, with at most 1e8 samples for all receivers together");
  }
}

void sample_parameters(const Communicator& comm, const Problem& problem, FaultMesh& mesh) {
  for (const Fault& fault : problem.faults) {
    const Law& law = mesh.laws.emplace_back(law_of(fault));
    mesh.parameter_rows =
        std::max(mesh.parameter_rows, first_nucleation_row(law.friction) + 3 * law.nucleations +
                                          (has_state(law.friction) ? 1 : 0));
  }
  collectively(comm, [&] {
    mesh.parameters = large_vector<double>(
        "the faults' parameters", mesh.faces.size() * mesh.rule.size() * mesh.parameter_rows);
  });
  for (int k = 0; k < std::ssize(problem.faults); ++k) {
    const Fault& fault = problem.faults[k];
    const RowFiller rows(comm, fault, k, mesh);
    rows.set_load(load_row, fault.prestress, "prestress");
    fill_law(rows, fault, mesh);
    for (int n = 0; n < std::ssize(fault.nucleation); ++n)
      rows.set_load(first_nucleation_row(fault.friction) + 3 * n, fault.nucleation[n].load,
                    "nucleation");
  }
}

void add_parameters(RowChecksum& checksum, const FaultMesh& mesh) {
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    if (!mesh.faces[f].is_own()) continue;
    const Law& law = mesh.laws[mesh.faces[f].fault];
    std::vector<double> row = {static_cast<double>(law.friction), law.inverse_forced_duration,
                               law.delay_rate, law.inverse_delay_distance};
    row.insert(row.end(), law.starts, law.starts + law.nucleations);
    row.insert(row.end(), law.durations, law.durations + law.nucleations);
    row.insert(row.end(), mesh.parameters_at(f, 0),
               mesh.parameters_at(f, 0) + mesh.rule.size() * mesh.parameter_rows);
    checksum.add(mesh.faces[f].id(), row);
  }
}

std::vector<double> initial_state(const FaultMesh& mesh) {
  const int points = mesh.rule.size();
  auto all = large_vector<double>("the faults' state", mesh.faces.size() * points * state_rows);
  for_each_item_on_host(mesh.faces.size() * points, [&](std::size_t i) {
    const double* const given = mesh.parameters_at(i / points, static_cast<int>(i % points));
    double* const state = &all[i * state_rows];
    const Friction law = mesh.laws[mesh.faces[i / points].fault].friction;
    std::copy_n(given + load_row, 2, state + traction_row);
    state[compression_row] = -given[load_row + int{along_normal}];
    state[rupture_time_row] = state[weakened_time_row] = not_yet;
    if (law == Friction::delayed_weakening)
      state[target_row] = given[static_row] * std::max(state[compression_row], 0.0);
    if (has_state(law)) balance(law, given, given[initial_rate_row(mesh)], state);
  });
  return all;
}

}  // namespace seiche::wave::fault
