#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "modules/tomography/method/sweep_solver.hpp"

namespace seiche::tomography {
namespace {

/// The member whose weight lies this share of the way from the least to the greatest.
int member_at(const std::vector<double>& weights, double share) {
  std::vector<int> members(weights.size());
  std::iota(members.begin(), members.end(), 0);
  std::ranges::stable_sort(members, {}, [&](int member) { return weights[member]; });
  return members[static_cast<std::size_t>(share * static_cast<double>(weights.size()))];
}

/// This rank's rows, once the mispicks have lost their weight.
struct CleanedData {
  std::vector<double> data;
  std::vector<double> weights;
  bool changed = false;  ///< on any rank
};

/// Collective. Down-weights without another matrix, by Huber's modified residuals: a mispick is
/// moved towards what a rough solution predicts for it, and that solution is then found anew.
CleanedData clean_data(const Communicator& comm, SweepSolver& solver, int member,
                       const RayRows& rows, const std::vector<double>& data) {
  constexpr int most_passes = 8;
  // Less than this share of a ray's time may be structure that the rough solution has missed.
  constexpr double least_mispick = 0.02;
  const LsqrOptions rough{.tolerance = 1e-3, .max_iterations = 40};
  CleanedData cleaned{data, std::vector<double>(data.size(), 1)};
  for (int pass = 0; pass < most_passes && std::isfinite(rows.outlier_threshold); ++pass) {
    const RightSide side{member, &cleaned.data};
    const std::vector<double> predicted = solver.multiply(solver.solve({&side, 1}, rough)[0].x);
    MagnitudeHistograms scatter;
    for (std::size_t k = 0; k < data.size(); ++k) {
      if (rows.factors[k] > 0) scatter.add(data[k] - predicted[k]);
    }
    scatter.combine(comm);
    const double limit = rows.outlier_threshold * deviation_per_median * scatter.median();
    bool moved = false;
    for (std::size_t k = 0; k < data.size(); ++k) {
      const double residual = data[k] - predicted[k];
      const double own_limit = std::max(limit, least_mispick * rows.factors[k] * rows.times[k]);
      const double weight = cleaned.weights[k] =
          std::abs(residual) > own_limit ? std::pow(own_limit / residual, 4) : 1;
      const double value = weight < 1 ? predicted[k] + weight * residual : data[k];
      moved = moved || std::abs(value - cleaned.data[k]) > 0.2 * own_limit;
      cleaned.data[k] = value;
    }
    if (!comm.any(moved)) break;
  }
  cleaned.changed = comm.any(cleaned.data != data);
  return cleaned;
}

/// Collective.
void describe_fit(const Communicator& comm, const RayRows& rows, const std::vector<double>& data,
                  const CleanedData& cleaned, const std::vector<double>& predicted,
                  RayResults& rays, Monitor& monitor) {
  std::vector<double> residuals(data.size(), NAN);
  ResidualSums sums;
  for (std::size_t k = 0; k < data.size(); ++k) {
    if (rows.factors[k] == 0) continue;
    residuals[k] = (data[k] - predicted[k]) / rows.factors[k];
    sums.add(data[k] / rows.factors[k], residuals[k], cleaned.weights[k] < 1);
  }
  sums.combine(comm);
  rays.residuals = in_pick_order(comm, rows, residuals);
  rays.pick_weights = in_pick_order(comm, rows, cleaned.weights);
  rays.rms_before = sums.before();
  rays.rms = sums.after();
  monitor.report("mispicks", formatted("{} are down-weighted", sums.mispicks()));
  monitor.report("RMS residual", sums.describe());
}

}  // namespace

Result solve(const Communicator& comm, Problem problem, const Options& options, Monitor& monitor) {
  DampedProblem damped = set_up(comm, std::move(problem), options, monitor);
  Result result{{},
                damped.kernel.size.columns,
                damped.kernel.partition.share(comm.rank()),
                std::move(damped.rays)};
  const std::vector<double> weights = damped.weights;
  const RayRows rows = std::move(damped.ray_rows);
  const std::vector<double> data = result.rays ? damped.data : std::vector<double>();
  SweepSolver solver(comm, std::move(damped));
  monitor.report("layout", solver.layout());
  CleanedData cleaned;
  if (result.rays) {
    monitor.enter_phase("finding mispicks");
    cleaned = clean_data(comm, solver, member_at(weights, 0.3), rows, data);
  }
  monitor.enter_phase("iterating");
  std::vector<RightSide> sides(weights.size());
  for (int k = 0; k < std::ssize(sides); ++k)
    sides[k] = {k, cleaned.changed ? &cleaned.data : nullptr};
  result.solutions = solver.solve(sides, options.lsqr, monitor);
  if (!result.rays) return result;

  for (Solution& solution : result.solutions) {
    if (!cleaned.changed) break;
    std::vector<double> rest = solver.multiply(solution.x);
    std::ranges::transform(cleaned.data, rest, rest.begin(), std::minus());
    solution.misfit =
        std::sqrt(comm.sum(std::inner_product(rest.begin(), rest.end(), rest.begin(), 0.0)));
  }
  RayResults& rays = *result.rays;
  rays.chosen = find_corner(result.solutions).value_or(member_at(weights, 0.5));
  const std::vector<double>& x = result.solutions[rays.chosen].x;
  describe_fit(comm, rows, data, cleaned, solver.multiply(x), rays, monitor);
  const auto capped = comm.sum(
      std::ranges::count_if(x, [](double value) { return 1 - value < 1 / fastest_ratio; }));
  if (capped > 0) {
    monitor.warn(
        formatted("{} cells are held to {:g} times the 1-D model's velocity; raise the weights, or "
                  "set rounds",
                  capped, fastest_ratio));
  }
  return result;
}

}  // namespace seiche::tomography
