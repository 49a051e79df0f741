// What the plan says of the faults.
#include <numbers>

#include "modules/wave/fault/fault_log.hpp"

namespace seiche::wave::fault {
namespace {

/// Below this median resolution, fronts are some percent late (docs/rupture.md).
constexpr double least_resolution = 5;

/// How a point stands at time zero, in Pa. Rate and state has no one strength, and takes these from
/// its reference friction.
struct Standing {
  double shear;
  double compression;
  double strength;
  double weakening;
};

Standing standing_of(Friction law, const double* given) {
  const double shear = std::hypot(given[load_row], given[load_row + 1]);
  const double compression = -given[load_row + int{along_normal}];
  const double pressed = std::max(compression, 0.0);
  if (law == Friction::imposed_slip) return {shear, compression, not_yet, 0};
  if (!has_state(law)) {
    return {shear, compression, given[cohesion_row] + given[static_row] * pressed,
            given[drop_row] * pressed};
  }
  const double drop = law == Friction::strong_weakening
                          ? given[reference_friction_row] - given[weakened_friction_row]
                          : given[b_row];
  return {shear, compression, not_yet, given[b_row] > given[a_row] ? drop * pressed : 0};
}

/// At rest: Day and others 2005, J. Geophys. Res. 110. Infinite where friction does not weaken.
double cohesive_width(Friction law, const Face& face, const double* given, double weakening) {
  if (!(weakening > 0)) return Bounds::far;
  const bool by_state = law == Friction::ageing || law == Friction::slip_law;
  return (by_state ? 1 : 9 * std::numbers::pi / 32) * face.rigidity() /
         (given[inverse_distance_row] * weakening);
}

}  // namespace

void report_faults(const Monitor& monitor, const Communicator& comm, const Problem& problem,
                   const FaultMesh& mesh) {
  enum { faces, whole, failing, pulled, kinds };
  std::vector<BinnedSum> sums(kinds);
  std::vector<double> resolutions;
  std::vector<double> ratios;
  std::array<double, 4> worst = {Bounds::far};  // resolution, and place
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const Face& face = mesh.faces[f];
    if (!face.is_own()) continue;
    const Friction law = mesh.laws[face.fault].friction;
    sums[faces] += 1;
    sums[whole] += face.area;
    double width = Bounds::far;
    for (int p = 0; p < mesh.rule.size(); ++p) {
      const double* const given = mesh.parameters_at(f, p);
      const Standing at = standing_of(law, given);
      if (at.shear > at.strength) sums[failing] += face.area * mesh.rule.weights[p];
      if (at.compression < 0) sums[pulled] += face.area * mesh.rule.weights[p];
      width = std::min(width, cohesive_width(law, face, given, at.weakening));
      const double drop = at.shear - (at.strength - at.weakening);
      if (p == 0 && drop > 0) ratios.push_back((at.strength - at.shear) / drop);
    }
    if (width == Bounds::far) continue;
    resolutions.push_back(mesh.rule.degree * width / face.mean_edge());
    const Vec3 centre = centre_of(face.corners);
    worst = std::min(worst, {resolutions.back(), centre.x, centre.y, centre.z});
  }
  const std::vector<double> totals = BinnedSum::over_ranks(comm, sums);
  const double resolution = median_over_ranks(comm, resolutions);
  const double ratio = median_over_ranks(comm, ratios);
  worst = std::ranges::min(comm.all_gather(worst));

  monitor.report("faults",
                 formatted("{} faces of {:.4g} km2 together", totals[faces], totals[whole] / 1e6));
  monitor.report("at time zero", formatted("{:.4g} km2 fail at once, and {:.4g} km2 are in tension",
                                           totals[failing] / 1e6, totals[pulled] / 1e6));
  if (!std::isnan(ratio))
    monitor.report("strength excess", formatted("median {:.3g} times the stress drop", ratio));
  if (!std::isnan(resolution)) {
    monitor.report("cohesive zone",
                   formatted("at rest, a median resolution of {:.3g}; the least is {:.3g}, at {}",
                             resolution, worst[0], to_string(Vec3{worst[1], worst[2], worst[3]})));
  }
  if (resolution < least_resolution) {
    monitor.warn(formatted(
        "the faults' elements are too coarse for the cohesive zone, so fronts will be late: the "
        "resolution is {:.2g}, and should be {:g} or more; refine the faults, or raise the order",
        resolution, least_resolution));
  }
  const Receivers& receivers = problem.fault_receivers;
  if (receivers.list.empty()) return;
  monitor.report(
      "fault receivers",
      formatted("{}, moved onto the faults by up to {:.3g} m{}", receivers.list.size(),
                std::ranges::max(receivers.list, {}, &Receiver::moved).moved,
                receivers.left_out.empty() ? "" : "; left out: " + join(receivers.left_out)));
}

}  // namespace seiche::wave::fault
