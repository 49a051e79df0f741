// The rounds of local-earthquake tomography. Each solves the joint equations about the current
// estimate, computes first arrivals in the new model, relocates each event in it, and weighs the
// data anew.

#include <algorithm>
#include <cmath>

#include "core/base/host_memory.hpp"
#include "core/parallel/device_memory.hpp"
#include "modules/tomography/method/earthquakes/resolution.hpp"
#include "modules/tomography/method/earthquakes/summary.hpp"

namespace seiche::tomography {
namespace {

/// The smoothing starts strong and falls by at most a factor of four in a round, so that the long
/// wavelengths are fitted first.
constexpr double first_smoothing = 32;
constexpr double least_smoothing = 1;
constexpr std::array smoothing_steps{2.0, 1.0, 0.5, 0.25};
/// Cross-validation assumes independent errors, and with real ones it smooths too little. So each
/// degree of freedom is counted this often.
constexpr double freedom_cost = 2;

struct Step {
  double smoothing = first_smoothing;
  /// The noise over the residuals' scatter.
  double inflation = 1;
  std::int64_t iterations = 0;
};

/// Collective. Solves for four smoothings, each with the data and with noise alone, and takes the
/// best by generalised cross-validation. The share of the noise that is fitted estimates the trace
/// of the influence matrix.
void step_with_best_smoothing(JointSystem& system, std::span<const double> smoothings,
                              Estimate& estimate, Step& step) {
  std::vector<RightSide> sides;
  for (int k = 0; k < std::ssize(smoothings); k += 2) {
    sides.push_back({k, &system.data(), &estimate.values});
    sides.push_back({k + 1, &system.noise()});
  }
  const std::vector<Solution> found = system.solve(sides);
  const double count = system.dot(system.noise(), system.noise());
  double best_score = INFINITY;
  std::size_t best = 0;
  for (std::size_t k = 0; k < found.size(); k += 2) {
    std::vector<double> rest = system.predict(found[k].x);
    std::ranges::transform(system.data(), rest, rest.begin(), std::minus());
    const double fitted = system.dot(system.noise(), system.predict(found[k + 1].x)) / count;
    const double free = std::clamp(1 - fitted, 0.01, 1.0);
    const double score = std::log(system.dot(rest, rest)) - 2 * freedom_cost * std::log(free);
    if (!(score < best_score)) continue;
    best_score = score;
    best = k;
    step = {smoothings[k], 1 / std::sqrt(std::max(free, 0.25)), found[k].report.iterations};
  }
  system.advance(found[best].x, estimate);
}

/// Collective. A mistake in units or in the stations makes most times wrong by far more than any
/// anomaly does.
void require_plausible_picks(const Communicator& comm, const Survey& survey,
                             const Estimate& estimate, const Misfit& misfit) {
  MagnitudeHistograms ratios;
  for (const Datum& datum : survey.data) {
    if (datum.kind != TimeKind::pick) continue;
    const double origin = estimate.events[survey.paths[datum.path].event].time;
    ratios.add((datum.time - origin) / misfit.arrivals[datum.path].time);
  }
  ratios.combine(comm);
  constexpr double most_ratio = 2;
  if (ratios.count() == 0 || std::abs(std::log(ratios.median())) < std::log(most_ratio)) return;
  throw InputError(
      "the median travel time is {:.3g} times that in the starting model; check the units of the "
      "model and the picks, and the order of the stations' latitudes and longitudes",
      ratios.median());
}

/// Collective. Of the picks, or without any, of the differential times.
double median_residual(const Communicator& comm, const Survey& survey, const Misfit& misfit) {
  MagnitudeHistograms sizes(2);
  for (std::size_t k = 0; k < survey.data.size(); ++k) {
    sizes.add(misfit.residuals[k], survey.data[k].kind == TimeKind::pick ? 0 : 1);
  }
  sizes.combine(comm);
  return sizes.median(sizes.count(0) > 0 ? 0 : 1);
}

/// Of one rank, which has these counts of fields of travel times and of data.
RankLoad load_of(const Survey& survey, const Columns& columns, double fields, double data,
                 int ranks) {
  const Vec3& spacing = survey.unknowns.spacing;
  const double row = 6 * survey.median_distance / std::cbrt(spacing.x * spacing.y * spacing.z) + 30;
  const auto nodes = static_cast<double>(survey.grid.size());
  const auto unknowns = static_cast<double>(columns.count());
  constexpr double per_node = 80, per_datum = 300, per_entry = 36, per_unknown = 800;
  return {.work = fields * nodes + 4 * row * data,
          .memory_bytes = (4 * fields + per_node) * nodes + (per_datum + per_entry * row) * data +
                          (16 * max_sweep_width + per_unknown / ranks) * unknowns};
}

}  // namespace

Tomogram invert(const Communicator& comm, Network network, const InversionOptions& options,
                Monitor& monitor) {
  monitor.enter_phase("set-up");
  Survey survey = make_survey(comm, network, options);
  report_grids(survey, monitor);
  const Columns columns(survey, options);
  collectively(comm, [&] {
    // Fields of travel times that do not fit are computed in batches.
    require_host_memory_on_each_rank(
        comm, formatted("a grid of {} nodes", survey.grid.size()),
        load_of(survey, columns, 1, survey.data.size(), comm.size()).memory_bytes);
  });
  const EarthModel model(network, survey, options);
  Estimate estimate{columns, std::vector<double>(columns.count()), survey.events};
  Tomogram result;
  result.velocity = result.starting_velocity = model.start();
  Misfit misfit;
  Step step{options.smoothing.value_or(first_smoothing)};
  std::optional<PathTimes> times;
  const auto compute_times = [&] {
    monitor.enter_phase("travel times");
    if (!times || columns.fields > 0) times.emplace(comm, survey, result.velocity);
    update_residuals(survey, times.value(), estimate, misfit);
  };
  const auto weigh = [&] {
    update_weights(comm, survey, step.inflation, options.outlier_threshold, misfit);
  };
  const auto relocate_events = [&](Moved which, int steps) {
    monitor.enter_phase("relocating");
    weigh();
    relocate(comm, survey, options, times.value(), which, steps, estimate, misfit);
  };
  const auto trace = [&] {
    monitor.enter_phase("tracing");
    if (columns.fields == 0) return std::array<Rays, 2>();
    std::array<Rays, 2> rays = times.value().trace(estimate.events);
    times.reset();
    return rays;
  };

  compute_times();
  if (!std::ranges::all_of(survey.events, &Hypocentre::located)) {
    for (int pass = 0; pass < 3; ++pass) relocate_events(Moved::unlocated, 8);
  }
  require_plausible_picks(comm, survey, estimate, misfit);
  const std::vector<double> before = misfit.residuals;
  result.median_residuals.push_back(median_residual(comm, survey, misfit));
  monitor.report("start", formatted("median residual {:.3g} s", result.median_residuals.back()));
  for (int pass = 0; options.rounds == 0 && pass < 3; ++pass) relocate_events(Moved::all, 8);
  for (int round = 1; round <= options.rounds; ++round) {
    weigh();
    // The last rounds keep their smoothing, and converge.
    const bool choosing =
        !options.smoothing && columns.fields > 0 && round <= options.rounds - options.rounds / 4;
    std::vector<double> smoothings(choosing ? 0 : 1, step.smoothing);
    for (std::size_t k = 0; choosing && k < max_sweep_width; ++k) {
      smoothings.push_back(std::max(least_smoothing, step.smoothing * smoothing_steps[k / 2]));
    }
    {
      std::array<Rays, 2> rays = trace();
      monitor.enter_phase("set-up");
      JointSystem system(comm, survey, options, estimate, misfit, std::move(rays), smoothings);
      monitor.enter_phase("iterating");
      if (choosing) {
        step_with_best_smoothing(system, smoothings, estimate, step);
      } else {
        const Solution found = system.solve({{0, &system.data(), &estimate.values}})[0];
        system.advance(found.x, estimate);
        step.iterations = found.report.iterations;
      }
    }
    result.velocity = model.velocities(columns, estimate.values);
    compute_times();
    relocate_events(Moved::all, 4);
    result.median_residuals.push_back(median_residual(comm, survey, misfit));
    monitor.report(
        formatted("round {}", round),
        formatted("median residual {:.3g} s; {} iterations{}", result.median_residuals.back(),
                  step.iterations,
                  columns.fields > 0 ? formatted(" with smoothing {:g}", step.smoothing) : ""));
  }
  weigh();

  result.grid = survey.grid;
  result.unknowns = survey.unknowns;
  result.highest_station = survey.highest_station;
  result.smoothing = step.smoothing;
  result.density = model.density(result.velocity[0]);
  for (std::int64_t s = 0; s < columns.stations; ++s) {
    result.station_terms.push_back(
        {estimate.values[columns.term(Wave::p, s)], estimate.values[columns.term(Wave::s, s)]});
  }
  if (columns.fields > 0 && options.rounds > 0) {
    std::array<Rays, 2> rays = trace();
    monitor.enter_phase("resolution");
    result.resolution =
        find_resolution(comm, survey, options, estimate, misfit, std::move(rays), step.smoothing);
  }
  summarise(comm, survey, options, estimate, misfit, before, result, monitor);
  return result;
}

std::vector<RankLoad> plan(const Communicator& comm, Network network,
                           const InversionOptions& options, int ranks, Monitor& monitor) {
  if (ranks < 1) throw InputError("a plan is for one rank or more, not {}", ranks);
  const Survey survey = make_survey(comm, network, options);
  report_grids(survey, monitor);
  report_uses(comm, survey, monitor);
  const Columns columns(survey, options);
  collectively(comm, [&] {
    require_host_memory(formatted("a grid of {} nodes", survey.grid.size()),
                        3.0 * sizeof(float) * static_cast<double>(survey.grid.size()));
  });
  const EarthModel model(network, survey, options);
  const Partition owners = deal_stations(survey, ranks);
  std::vector<RankLoad> loads;
  for (int rank = 0; rank < ranks; ++rank) {
    double fields = 0;
    double data = 0;
    for (const std::vector<double>& counts : survey.station_times) {
      for (GlobalIndex s = owners.starts[rank]; s < owners.starts[rank + 1]; ++s) {
        fields += counts[s] > 0 ? 1 : 0;
        data += counts[s];
      }
    }
    loads.push_back(load_of(survey, columns, fields, data, ranks));
  }
  return loads;
}

}  // namespace seiche::tomography
