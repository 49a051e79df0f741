// From picks to the kernel, the delays and the coverage of the cells.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel/routing.hpp"
#include "modules/tomography/method/ray_kernel.hpp"
#include "modules/tomography/method/set_up.hpp"

namespace seiche::tomography {
namespace {

/// A ray that spends less of its time inside the grid leaves it.
constexpr double whole_share = 0.999;

/// Collective. Takes the survey's picks, and returns those of this rank's rows.
std::vector<Pick> deal_picks(const Communicator& comm, const NumberedGrid& grid,
                             TravelTimes& survey, RayRows& rows) {
  struct PickInRow {
    Pick pick;
    GlobalIndex row;
  };
  std::vector<Pick> picks = std::move(survey.picks);
  if (!survey.picks_in_parts && comm.size() > 1) {
    const IndexRange share = even_share(std::ssize(picks), comm.size(), comm.rank());
    picks = std::vector(picks.begin() + share.begin, picks.begin() + share.end);
  }
  const std::int64_t first = comm.sum_before(std::ssize(picks));
  const std::vector<std::int32_t> order = order_picks(grid, picks, comm);
  const IndexRange share = even_share(std::ssize(order), comm.size(), comm.rank());
  rows.picks.assign(order.begin() + share.begin, order.begin() + share.end);
  std::vector<PickInRow> placed;
  placed.reserve(picks.size());
  for (GlobalIndex row = 0; row < std::ssize(order); ++row) {
    const std::int64_t own = order[row] - first;
    if (own >= 0 && own < std::ssize(picks)) placed.push_back({picks[own], row});
  }
  picks = std::vector<Pick>();
  placed = route(comm, std::move(placed), [&](const PickInRow& one) {
    return even_share_owner(std::ssize(order), comm.size(), one.row);
  });
  picks.resize(share.size());
  for (const PickInRow& one : placed) picks[one.row - share.begin] = one.pick;
  return picks;
}

/// Collective. A mistake in units, or S picks in a model for P, makes most times wrong by far more
/// than any anomaly does.
void require_plausible_times(const Communicator& comm, const InputNames& names,
                             std::span<const Pick> picks, std::span<const double> times) {
  MagnitudeHistograms ratios;
  for (std::size_t k = 0; k < picks.size(); ++k) {
    if (times[k] > 0) ratios.add(picks[k].time / times[k]);
  }
  ratios.combine(comm);
  constexpr double most_ratio = 1.5;
  if (ratios.count() == 0 || std::abs(std::log(ratios.median())) <= std::log(most_ratio)) return;
  throw InputError(
      "{}: the median travel time is {:.3g} times that in {}; give whole travel times, not "
      "residuals, of the wave that the model is for (of vp and vs, a column phase chooses), and "
      "name units other than SI in the headings, as in source_x_km",
      names.picks, ratios.median(), names.velocity_model);
}

/// Collective. The rock outside the grid is as unknown as that inside. So a ray that leaves keeps
/// the share of its delay that it spends inside, and the doubt about the rest adds to its error.
void share_delays(const Communicator& comm, const TracedRays& traced, std::vector<double>& delays,
                  std::vector<double>& factors) {
  constexpr double usual_anomaly = 0.05;
  const auto share = [&](std::size_t k) {
    return traced.times[k] > 0 ? traced.times_inside[k] / traced.times[k] : 0;
  };
  // Uncertainties may not have been given, so their scale is taken from the data: that of the
  // delays inside, but no more than picks are usually off.
  constexpr double usual_error = 0.005;  // of a travel time
  enum { delays_inside, all_times };
  MagnitudeHistograms weighted(2);
  for (std::size_t k = 0; k < delays.size(); ++k) {
    if (factors[k] == 0) continue;
    weighted.add(factors[k] * traced.times_inside[k], all_times);
    if (share(k) >= whole_share) weighted.add(factors[k] * delays[k], delays_inside);
  }
  weighted.combine(comm);
  double scatter = usual_error * weighted.median(all_times);
  if (weighted.count(delays_inside) > 0) {
    scatter = std::min(scatter, deviation_per_median * weighted.median(delays_inside));
  }
  for (std::size_t k = 0; k < delays.size(); ++k) {
    if (share(k) >= whole_share || factors[k] == 0) continue;
    const double doubt =
        (1 - share(k)) * std::max(usual_anomaly * traced.times[k], std::abs(delays[k]));
    factors[k] /= std::hypot(1, factors[k] * doubt / scatter);
    delays[k] *= share(k);
  }
}

/// Collective. Returns the number of cells that rays enter.
std::int64_t record_coverage(const Communicator& comm, const ColumnMatrix& kernel,
                             RayResults& rays) {
  std::vector<double> hits(kernel.columns());
  std::vector<double> time(kernel.columns());
  std::int64_t crossed = 0;
  kernel.for_each_column([&](GlobalIndex j, SparseColumn column) {
    hits[j] = static_cast<double>(column.size());
    time[j] = 0 - std::accumulate(column.values.begin(), column.values.end(), 0.0);
    ++crossed;
  });
  rays.hits = comm.gather(hits);
  rays.ray_time = comm.gather(time);
  if (comm.is_root()) {
    rays.hits = rays.grid.to_file_order(rays.hits);
    rays.ray_time = rays.grid.to_file_order(rays.ray_time);
  }
  return comm.sum(crossed);
}

}  // namespace

std::vector<double> in_pick_order(const Communicator& comm, const RayRows& rows,
                                  const std::vector<double>& values) {
  const std::vector<std::int32_t> picks = comm.gather(rows.picks);
  const std::vector<double> by_row = comm.gather(values);
  std::vector<double> result(picks.size());
  for (std::size_t row = 0; row < picks.size(); ++row) result[picks[row]] = by_row[row];
  return result;
}

std::vector<double> linearise(const Communicator& comm, Problem& problem, DampedProblem& damped,
                              Monitor& monitor) {
  auto& survey = std::get<TravelTimes>(problem.equations);
  InputNames& names = problem.names;
  names.matrix = names.data = names.picks;
  const GlobalIndex count = count_picks(comm, survey);
  require_memory_for_vectors(comm, {count, survey.grid.cells()}, damped.options, true);
  monitor.enter_phase("tracing");
  RayResults& rays =
      damped.rays.emplace(RayResults{number_in_strips(survey.grid), survey.velocity_model});
  RayRows& rows = damped.ray_rows;
  std::vector<Pick> picks = deal_picks(comm, rays.grid, survey, rows);
  const IndexRange share = even_share(count, comm.size(), comm.rank());
  TracedRays traced = trace_rays(rays.grid, rays.profile, picks, share, count);
  std::int64_t outside = 0;
  std::int64_t leaving = 0;
  for (std::size_t k = 0; k < picks.size(); ++k) {
    const double inside = traced.times_inside[k];
    outside += inside == 0 ? 1 : 0;
    leaving += inside > 0 && inside < whole_share * traced.times[k] ? 1 : 0;
    const double given = problem.data_weights.empty() ? 1 : problem.data_weights[rows.picks[k]];
    rows.factors.push_back(inside == 0 ? 0 : given / picks[k].uncertainty);
  }
  outside = comm.sum(outside);
  if (outside == count) {
    throw InputError("{}: no ray enters the grid; compare the coordinates and units of the two",
                     names.picks);
  }

  std::vector<double> delays(picks.size());
  if (const auto& board = survey.checkerboard) {
    std::vector<double> pattern = checkerboard(rays.grid, board->cells, board->amplitude);
    rays.checkerboard = rays.grid.to_file_order(pattern);
    for (double& anomaly : pattern) anomaly /= 1 + anomaly;
    std::copy_n(traced.kernel.times(pattern).begin() + share.begin, share.size(), delays.begin());
  } else {
    require_plausible_times(comm, names, picks, traced.times);
    std::ranges::transform(picks, traced.times, delays.begin(), std::minus(), &Pick::time);
    rows.outlier_threshold = survey.outlier_threshold;
  }
  picks = std::vector<Pick>();
  damped.kernel = distribute_columns(comm, std::move(traced.kernel), damped.options.column_cost);
  const std::int64_t crossed = record_coverage(comm, damped.kernel.local, rays);
  rays.reference_times = in_pick_order(comm, rows, traced.times);
  rays.delays = in_pick_order(comm, rows, delays);
  const bool shared = !survey.checkerboard && !survey.exact_outside;
  if (shared) share_delays(comm, traced, delays, rows.factors);
  rows.times = std::move(traced.times_inside);
  monitor.report("rays", formatted("cross {} of {} cells", crossed, rays.grid.cells()));
  if (outside > 0) monitor.report("  left out", formatted("{}: miss the grid", outside));
  if ((leaving = comm.sum(leaving)) > 0) {
    monitor.report("  leave the grid", formatted("{}, with {}", leaving,
                                                 shared ? "their share of the delay and less weight"
                                                        : "their whole delay"));
  }

  problem.data_weights = {};
  if (comm.any(std::ranges::any_of(rows.factors, [](double factor) { return factor != 1; }))) {
    problem.data_weights = comm.concatenate(rows.factors);
  }
  if (!problem.starting_model.empty()) {
    problem.starting_model = rays.grid.from_file_order(problem.starting_model);
  }
  return delays;
}

}  // namespace seiche::tomography
