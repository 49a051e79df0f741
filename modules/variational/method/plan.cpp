// What an analysis would take of each rank: its set-up, with arrays that are only counted.
#include <algorithm>
#include <utility>

#include "modules/variational/kernels/hybrid_covariance.hpp"
#include "modules/variational/kernels/inner_loop.hpp"
#include "modules/variational/kernels/tiled_covariance.hpp"
#include "modules/variational/method/covariance_plan.hpp"
#include "modules/variational/variational.hpp"

namespace seiche::variational {
namespace {

bool may_precondition(const SolverOptions& options) {
  return options.method != Method::lbfgs && options.preconditioning != Preconditioning::never;
}

/// Finds the rows of a global analysis that lie in a rank's regions.
class RowsByColumn {
 public:
  RowsByColumn(const Problem& problem, const Measurements& measurements) {
    for (int m = 0; m < std::ssize(measurements.list); ++m) {
      const Sample& sample = measurements.samples[measurements.list[m].sample];
      sorted_.push_back(
          {problem.variables[sample.variable].grid, sample.corners.front().column, m});
    }
    std::ranges::sort(sorted_);
  }

  std::vector<Row> within(const std::vector<Region>& regions) const {
    std::vector<Row> rows;
    for (int grid = 0; grid < std::ssize(regions); ++grid) {
      const Region& region = regions[grid];
      for (int j = region.box.low.j; j < region.box.high.j; ++j) {
        const auto from = [&](int i) {
          return std::ranges::lower_bound(sorted_, Key{grid, region.column({i, j, 0}), 0});
        };
        for (const Key& key : std::span(from(region.box.low.i), from(region.box.high.i)))
          rows.push_back({static_cast<int>(key[2]), 0, region.point(key[1])});
      }
    }
    return rows;
  }

 private:
  using Key = std::array<std::int64_t, 3>;  // grid, column and measurement
  std::vector<Key> sorted_;
};

/// What a rank holds on the host for its run of the observations, for the measurements that it
/// holds, and whatever its part.
double observation_bytes(const Problem& problem, std::size_t observations,
                         std::size_t measurements) {
  ArrayList host(ArrayList::Mode::count);
  host.count<observations::Observation>(observations);
  host.count<char>(observations * observations::Pipeline::bytes_per_observation());
  host.count<char>(measurements * (sizeof(Measurement) + sizeof(Row) + sizeof(Derivative)));
  host.count<double>(2 * problem.grid.columns());  // the spacing along x and y
  for (const Variable& variable : problem.variables)
    host.count<double>(variable.sigma.values.size() + variable.length.values.size());
  return host.bytes();
}

/// Counts the device's arrays for a hybrid's ensemble, and returns the host's bytes.
double count_ensemble(ArrayList& list, const State& state, const CovariancePlan& localization,
                      const Jacobian& jacobian, std::size_t all_rows) {
  const EnsembleOptions& options = state.problem.ensemble;
  const LocalizedEnsemble& ensemble = *options.taken;
  ArrayList host(ArrayList::Mode::count);
  for (const Variable& variable : state.problem.variables) {
    const std::size_t points =
        variable.levels.count * state.partition.region_of(variable).columns();
    if (variable.auxiliary) continue;
    host.count<double>((options.members + 1) * points);
    if (!ensemble.places.empty()) host.count<float>(points);
  }
  for (const Variable& carrier : ensemble.localization.variables)
    host.count<double>(2 * state.partition.region_of(carrier).columns() * carrier.levels.count);
  if (!options.has_weight()) return host.bytes();

  const std::vector<PointTerm> points = distinct_points(jacobian);
  const HybridCovariance::Arrays arrays(list, points.size(), all_rows, options.members);
  list.count<char>(2 * jacobian.terms.size() * (sizeof(int) + sizeof(double)));
  list.count<std::int64_t>(all_rows + 2 * points.size());
  Jacobian planes;
  for (PointTerm point : points) {
    point.variable = ensemble.carriers[state.problem.variables[point.variable].grid];
    planes.terms.insert(planes.terms.end(), ensemble.places.empty() ? 1 : VerticalRoot::size,
                        point);
  }
  planes.offsets.push_back(std::ssize(planes.terms));
  return host.bytes() + localization.count(list, state.partition, std::array{Row{0}}, planes);
}

/// `rows` are those in the rank's regions, and its vectors have `all_rows`.
RankLoad plan_rank(const State& state, const CovariancePlan& general,
                   const std::optional<CovariancePlan>& localization, const VerticalModes& modes,
                   const Measurements& measurements, const RaggedRows<Derivative>& gradients,
                   const std::vector<Row>& rows, std::size_t all_rows) {
  const Problem& problem = state.problem;
  const Partition& partition = state.partition;
  const Communicator alone = Communicator::self();
  const Jacobian jacobian =
      make_jacobian(state, measurements.samples, gradients, rows, Columns::held);
  ArrayList list(ArrayList::Mode::count);
  std::unique_ptr<BackgroundCovariance> tiled;
  double host = 0;
  if (partition.tiles) {
    tiled = make_tiled_covariance(list, alone, problem, *partition.tiles, modes, rows);
  } else {
    host = general.count(list, partition, rows, jacobian);
  }
  const RowVectors vectors(list, all_rows);
  if (localization) host += count_ensemble(list, state, *localization, jacobian, all_rows);
  if (may_precondition(problem.solver)) {
    const Schwarz schwarz(list, modes,
                          find_local_problems(alone, state, modes, measurements, rows, jacobian));
  }
  if (tiled) tiled->observe(list, jacobian);
  list.with_scratch([&] { list_search_vectors(list, problem.solver.method, all_rows); });

  host += static_cast<double>(sizeof(PointTerm) * jacobian.terms.size());
  double work = 0;
  for (const Variable& variable : problem.variables) {
    const double values =
        variable.levels.count * static_cast<double>(partition.region_of(variable).columns());
    host += (variable.auxiliary ? 1 : 2) * sizeof(double) * values;
    if (variable.controlled()) work += values;
  }
  // From the iterations in docs/performance/variational.md, where the H100 is 30 to 60 cores.
  const double covariance =
      tiled ? 0.9e-9 * work : 0.25e-9 * general.products(partition, rows, jacobian);
  const double seconds = covariance * (localization ? 1 + 0.13 * problem.ensemble.members : 1) +
                         100e-9 * static_cast<double>(rows.size());
  return {.work = tiled ? tiled->work() : work,
          .memory_bytes = host + list.peak_bytes(),
          .device_bytes = list.peak_bytes(),
          .step = {.core_seconds = seconds, .gpu_seconds = seconds / 50, .kernels = 100}};
}

}  // namespace

double Analysis::least_device_bytes() const {
  ArrayList list(ArrayList::Mode::count);
  if (!partition_.tiles) {
    CovariancePlan(problem_).count(list, partition_, {}, {});
    return list.peak_bytes() / 2;  // the plan takes land for water
  }
  make_tiled_covariance(list, comm_, problem_, *partition_.tiles, VerticalModes(problem_), {});
  return list.peak_bytes();
}

std::vector<RankLoad> Analysis::plan(int ranks) const {
  Problem problem = problem_;
  for (Variable& variable : problem.variables) variable.background = std::vector<double>();
  std::optional<GridMetrics> metrics;
  if (partition_.tiles) metrics = partition_.tiles->metrics;
  const CovariancePlan general(problem);
  std::optional<CovariancePlan> localization;
  if (problem.ensemble.taken) localization.emplace(problem.ensemble.taken->localization);
  const VerticalModes modes(problem);
  const std::vector<double> ones(pipeline_.samples().size(), 1);
  const RaggedRows<Derivative> shapes = gradients(assimilated_, ones);
  const RowsByColumn by_column(problem, measurements_);
  const Increments none;
  std::vector<RankLoad> loads(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    Partition partition(problem, std::move(metrics), ranks, rank);
    const State state{problem, partition, none};
    const bool independent = problem.decomposition.independent;
    const bool spread = ranks > 1 && HeldRows::spreads(problem, assimilated());
    const std::vector<Row> rows =
        independent ? list_rows(state, measurements_) : by_column.within(partition.regions);
    RankLoad& load = loads[rank] =
        plan_rank(state, general, localization, modes, measurements_, shapes, rows,
                  independent || spread ? rows.size() : assimilated());
    metrics = partition.tiles ? std::optional(std::move(partition.tiles->metrics)) : std::nullopt;
    const std::size_t held = spread ? rows.size() : assimilated();
    load.memory_bytes += observation_bytes(problem, observed_.set.list.size() / ranks, held) +
                         static_cast<double>(ranks > 1 ? held * sizeof(Sample) : 0);
    if (independent || ranks == 1) continue;
    // G and the preconditioner each sum a vector of the observations over the ranks.
    const std::size_t sums = may_precondition(problem.solver) ? 2 : 1;
    load.message_bytes = static_cast<double>(sums * sizeof(double) * held);
    if (spread) {  // only copies travel, to their owners and back
      const double own = std::min(1.0 * assimilated() / ranks / std::max<double>(held, 1), 0.95);
      load.message_bytes *= 2 * (1 - own);
    }
    if (!partition_.tiles) load.message_bytes += general.message_bytes(partition);
    if (localization && problem.ensemble.has_weight())
      load.message_bytes += problem.ensemble.members * localization->message_bytes(partition);
    load.neighbours = ranks - 1;
    load.step.exchanges = 2;
    load.step.sums = static_cast<double>(sums + 1);
  }
  return loads;
}

}  // namespace seiche::variational
