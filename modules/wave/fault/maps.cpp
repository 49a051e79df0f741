// The faults' state as maps, and what these tell of the rupture.
#include "modules/wave/fault/fault_log.hpp"
#include "modules/wave/kernels/bernstein.hpp"

namespace seiche::wave::fault {
namespace {

constexpr double none = std::numeric_limits<double>::quiet_NaN();

/// The rows of one face's points.
struct FaceState {
  const double* rows;

  double at(int point, int row) const { return rows[point * state_rows + row]; }
  double weighted(std::span<const double> weights, int row) const {
    double sum = 0;
    for (int p = 0; p < std::ssize(weights); ++p) sum += weights[p] * at(p, row);
    return sum;
  }
  /// Whether all points have such a time.
  bool has_all(int points, int row) const {
    for (int p = 0; p < points; ++p) {
      if (at(p, row) == not_yet) return false;
    }
    return true;
  }
};

/// From the plane that fits the rupture times best; `linear` gives its values at the corners.
double rupture_speed(const Face& face, FaceState state, std::span<const double> linear) {
  const auto points = static_cast<int>(linear.size() / 3);
  if (!state.has_all(points, rupture_time_row)) return none;
  Vec3 turned;  // the gradient, turned by a right angle, times twice the area
  for (int v = 0; v < 3; ++v) {
    turned = turned + state.weighted(linear.subspan(v * points, points), rupture_time_row) *
                          (face.corners[(v + 1) % 3] - face.corners[(v + 2) % 3]);
  }
  const double speed = 2 * face.area / norm(turned);
  return speed < 1e5 ? speed : none;  // where all breaks at once
}

}  // namespace

std::vector<Channel> blank_channels() {
  return {{"slip_strike", "slip along the strike, positive if left-lateral", "m"},
          {"slip_dip", "slip of the hanging wall up the dip", "m"},
          {"slip_rate_strike", "slip rate along the strike", "m s-1"},
          {"slip_rate_dip", "slip rate up the dip", "m s-1"},
          {"traction_strike", "shear traction along the strike, with the prestress", "Pa"},
          {"traction_dip", "shear traction up the dip, with the prestress", "Pa"},
          {"normal_stress", "compression across the fault, with the prestress", "Pa"},
          {"state", "the slip's path in m; with ageing, theta in s; with other rate and state, psi",
           "1"},
          {"slip", "size of the slip", "m"},
          {"slip_rate", "size of the slip rate", "m s-1"}};
}

void add_sizes(std::vector<Channel>& channels) {
  for (std::size_t k = 0; k < 2; ++k) {
    std::ranges::transform(channels[2 * k].values, channels[2 * k + 1].values,
                           channels[recorded_rows + k].values.begin(),
                           [](double a, double b) { return std::sqrt(a * a + b * b); });
  }
}

double median_over_ranks(const Communicator& comm, const std::vector<double>& values) {
  std::vector<double> all = comm.gather(values);
  if (all.empty()) return none;
  const auto middle = all.begin() + std::ssize(all) / 2;
  std::ranges::nth_element(all, middle);
  return *middle;
}

std::vector<Channel> FaultLog::maps() const {
  const FaceRule& rule = mesh_.rule;
  const int corners = pieces_.points;
  std::vector<std::vector<double>> weights;
  std::vector<int> nearest;
  for (int k = 0; k < corners; ++k) {
    const MultiIndex a = face_index(rule.degree, k);
    const OnFace at = {1.0 * a[0] / rule.degree, 1.0 * a[1] / rule.degree,
                       1.0 * a[2] / rule.degree};
    weights.push_back(rule.weights_at(at, rule.degree));
    nearest.push_back(rule.nearest(at));
  }
  const std::vector<double> linear = rule.projection(1);

  std::vector<Channel> maps = blank_channels();
  const std::size_t further = maps.size();
  maps.insert(maps.end(), {{"friction", "shear traction over normal stress", "1"},
                           {"peak_slip_rate", "largest slip rate so far", "m s-1"},
                           {"rupture_time", "when the slip rate first exceeded 1 mm/s", "s"},
                           {"rupture_speed", "speed of the rupture front", "m s-1"}});
  for (Channel& map : maps) map.values.resize(own_.size() * corners);
  const std::vector<double> rows = stepper_.read_state();
  for_each_item_on_host(own_.size(), [&](std::size_t piece) {
    const FaceState state{&rows[own_[piece] * rule.size() * state_rows]};
    const double speed = rupture_speed(mesh_.faces[own_[piece]], state, linear);
    for (int k = 0; k < corners; ++k) {
      const auto out = [&](std::size_t map) -> double& {
        return maps[map].values[piece * corners + k];
      };
      const auto near = [&](int row) { return state.at(nearest[k], row); };
      for (int row = 0; row < recorded_rows; ++row)
        out(row) =
            is_projected(row, near(rupture_time_row)) ? state.weighted(weights[k], row) : near(row);
      const double shear = std::hypot(near(traction_row), near(traction_row + 1));
      out(further) = near(compression_row) > 0 ? shear / near(compression_row) : none;
      out(further + 1) = near(peak_rate_row);
      out(further + 2) = near(rupture_time_row) == not_yet ? none : near(rupture_time_row);
      out(further + 3) = speed;
    }
  });
  add_sizes(maps);
  return maps;
}

void FaultLog::report(const Monitor& monitor) const {
  const FaceRule& rule = mesh_.rule;
  const std::vector<double> rows = stepper_.read_state();
  const std::vector<double> linear = rule.projection(1);
  std::vector<double> widths;
  std::vector<double> resolutions;
  for (const std::size_t f : own_) {
    const FaceState state{&rows[f * rule.size() * state_rows]};
    const double speed = rupture_speed(mesh_.faces[f], state, linear);
    if (std::isnan(speed) || !state.has_all(rule.size(), weakened_time_row)) continue;
    widths.push_back(speed * (state.weighted(rule.weights, weakened_time_row) -
                              state.weighted(rule.weights, rupture_time_row)));
    resolutions.push_back(rule.degree * widths.back() / mesh_.faces[f].mean_edge());
  }
  const double moment = totals().moment;
  monitor.report("moment", moment > 0 ? formatted("{:.4g} N m, Mw {:.2f}", moment,
                                                  earth::moment_magnitude(moment))
                                      : "none: no fault has slipped");
  const double width = median_over_ranks(domain_.comm, widths);
  const double resolution = median_over_ranks(domain_.comm, resolutions);
  if (std::isnan(width)) return;
  monitor.report("cohesive zone, measured",
                 formatted("median {:.3g} m, a resolution of {:.2g}", width, resolution));
}

}  // namespace seiche::wave::fault
