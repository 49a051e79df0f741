#include "modules/variational/method/ensemble.hpp"

#include <cmath>
#include <memory>

#include "core/base/host_memory.hpp"
#include "core/base/units.hpp"
#include "modules/variational/method/increments.hpp"

namespace seiche::variational {
namespace {

std::vector<Increments> read_members(const Problem& problem, const Partition& partition) {
  double values = 0;
  for (const Variable& variable : problem.variables)
    values += variable.auxiliary ? 0 : static_cast<double>(variable.background.size());
  require_host_memory("the ensemble", sizeof(double) * values * problem.ensemble.members);
  std::vector<Increments> members;
  for (int m = 0; m < problem.ensemble.members; ++m) {
    Increments& member = members.emplace_back(problem.ensemble.read(m, problem, partition.regions));
    member.resize(problem.variables.size());
    for (std::size_t v = 0; v < member.size(); ++v) {
      const Variable& variable = problem.variables[v];
      if (variable.auxiliary) member[v] = {};
      const std::size_t columns = problem.grid_of(variable).columns();
      if (member[v].size() == variable.levels.count * columns)
        keep_region(partition.region_of(variable), columns, member[v]);
      if (!variable.auxiliary && member[v].size() != variable.background.size())
        throw InputError("member {} does not have the background's points of '{}'", m + 1,
                         variable.name);
    }
  }
  return members;
}

void remove_mean(std::vector<Increments>& members) {
  for (std::size_t v = 0; v < members[0].size(); ++v) {
    for_each_item_on_host(members[0][v].size(), [&](std::size_t n) {
      double sum = 0;
      int count = 0;
      for (const Increments& member : members) {
        if (std::isnan(member[v][n])) continue;
        sum += member[v][n];
        ++count;
      }
      for (Increments& member : members) member[v][n] -= sum / count;
    });
  }
}

/// Each point's depth, in spacings of the planes. A flat variable lies at the surface level of
/// `layered`, unless it has a coordinate of its own.
std::vector<float> find_depths(const Problem& problem, const Variable& variable,
                               const Variable& layered) {
  const bool borrows = variable.levels.flat && !variable.levels.varies();
  const Levels& levels = borrows ? layered.levels : variable.levels;
  const auto conversion = find_conversion(levels.units, layered.levels.units);
  if (!levels.unknown.empty()) throw InputError("{}", levels.unknown);
  if ((!conversion && levels.units != layered.levels.units) ||
      (levels.values.empty() && (borrows || !levels.varies()))) {
    throw InputError("the levels of '{}' and '{}' have no common measure to localize in",
                     variable.name, layered.name);
  }
  const bool down = levels.positive_down || find_conversion(levels.units, "Pa");
  const double scale = (down ? 1 : -1) * (conversion ? conversion->scale : 1) /
                       (root_spacing * problem.ensemble.vertical_length);
  const std::size_t columns = variable.background.size() / variable.levels.count;
  auto depths = large_vector<float>("the places of levels", variable.background.size());
  for_each_item_on_host(depths.size(), [&](std::size_t n) {
    const double coordinate =
        levels.varies() ? problem.variables[levels.variable].background[n]
                        : levels.values[borrows ? std::max(levels.surface, 0) : n / columns];
    depths[n] = static_cast<float>(scale * coordinate + 0 * variable.background[n]);
  });
  return depths;
}

/// Collective. Returns the number of planes.
int place_between_planes(const Communicator& comm, const Problem& problem,
                         std::vector<std::vector<float>>& places) {
  const auto layered = std::ranges::find_if(problem.variables, [](const Variable& variable) {
    return variable.controlled() && variable.levels.count > 1;
  });
  if (layered == problem.variables.end() || problem.ensemble.vertical_length == unlimited) return 1;
  double top = unlimited;
  double bottom = -unlimited;
  collectively(comm, [&] {
    for (const Variable& variable : problem.variables) {
      places.push_back(variable.controlled() ? find_depths(problem, variable, *layered)
                                             : std::vector<float>());
      for (const double depth : places.back()) {
        top = std::min(top, depth);  // which passes over NaN
        bottom = std::max(bottom, depth);
      }
    }
  });
  constexpr int margin = VerticalRoot::size / 2;
  top = comm.min(top) - (margin - 0.5);
  const double planes = comm.max(bottom) - top + margin + 2;
  if (!(planes <= max_planes)) {
    throw InputError("the levels span over {} lengths of the vertical localization; widen it",
                     static_cast<int>(max_planes * root_spacing));
  }
  for (std::vector<float>& own : places) {
    for_each_item_on_host(own.size(),
                          [&](std::size_t n) { own[n] = static_cast<float>(own[n] - top); });
  }
  return static_cast<int>(std::max(planes, 1.0));
}

/// A plane is wet wherever a wet point needs it, or one below it.
void describe_localization(const Problem& problem, const Partition& partition, int planes,
                           LocalizedEnsemble& ensemble) {
  Problem& localization = ensemble.localization;
  localization.grid = problem.grid;
  localization.other_grids = problem.other_grids;
  localization.correlation =
      problem.ensemble.length == unlimited ? Correlation::gaussian : problem.correlation;
  ensemble.carriers.assign(problem.grid_count(), no_variable);
  for (int v = 0; v < std::ssize(problem.variables); ++v) {
    const Variable& variable = problem.variables[v];
    if (!variable.controlled()) continue;
    const std::size_t columns = partition.region_of(variable).columns();
    int& carrier = ensemble.carriers[variable.grid];
    if (carrier == no_variable) {
      carrier = static_cast<int>(localization.variables.size());
      Variable& added = localization.add({.grid = variable.grid, .levels = {.count = planes}});
      added.length = {{problem.ensemble.length}};
      added.background.assign(planes * columns, observations::missing);
      added.eofs.resize(std::size_t{1} * planes * planes);
      for (int plane = 0; plane < planes; ++plane) added.eofs[plane * planes + plane] = 1;
    }
    std::vector<double>& wet = localization.variables[carrier].background;
    for_each_item_on_host(columns, [&](std::size_t column) {
      int floor = 0;
      for (std::size_t n = column; n < variable.background.size(); n += columns) {
        const double place = ensemble.places.empty() ? 0 : ensemble.places[v][n];
        if (std::isnan(variable.background[n] + place)) continue;
        floor = std::max(floor, static_cast<int>(place) + VerticalRoot::size / 2 + 1);
      }
      for (int plane = 0; plane < std::min(floor, planes); ++plane)
        wet[plane * columns + column] = 0;
    });
  }
}

}  // namespace

void take_ensemble(const Communicator& comm, const Partition& partition, Problem& problem) {
  const EnsembleOptions& options = problem.ensemble;
  const double static_weight =
      options.static_weight.value_or(options.members > 0 ? 1 - options.weight : 1);
  for (Variable& variable : problem.variables) {
    for (double& sigma : variable.sigma.values) sigma *= std::sqrt(static_weight);
  }
  if (options.members == 0) return;
  if (options.members < 2 || !(options.weight >= 0 && static_weight >= 0))
    throw InputError("a hybrid needs two members or more, and weights that are not negative");
  if (problem.decomposition.independent)
    throw InputError("a hybrid covariance needs the global method, not independent subdomains");
  // The local problems know only the static part.
  if (static_weight == 0) problem.solver.preconditioning = Preconditioning::never;
  auto ensemble = std::make_shared<LocalizedEnsemble>();
  collectively(comm, [&] { ensemble->deviations = read_members(problem, partition); });
  remove_mean(ensemble->deviations);
  const int planes = place_between_planes(comm, problem, ensemble->places);
  describe_localization(problem, partition, planes, *ensemble);
  problem.ensemble.taken = std::move(ensemble);
}

std::vector<PointTerm> distinct_points(const Jacobian& jacobian) {
  std::vector<PointTerm> points = jacobian.terms;
  sort_on_host(points);
  const auto same = [](const PointTerm& a, const PointTerm& b) { return !(a < b); };
  points.erase(std::unique(points.begin(), points.end(), same), points.end());
  return points;
}

void add_ensemble_variances(const Communicator& comm, const State& state,
                            std::span<const Sample> samples,
                            const RaggedRows<Derivative>& gradients, const RowSharing& sharing,
                            std::span<double> variances) {
  const EnsembleOptions& options = state.problem.ensemble;
  if (!options.has_weight()) return;
  for (const Increments& deviation : options.taken->deviations) {
    const std::vector<double> changes = apply_tangent(
        comm, {state.problem, state.partition, deviation}, samples, gradients, sharing);
    for (std::size_t n = 0; n < changes.size(); ++n) {
      if (!std::isnan(changes[n])) variances[n] += options.factor() * changes[n] * changes[n];
    }
  }
}

Increments recentred_member(const State& state, int member) {
  Increments changes = state.problem.ensemble.taken->deviations[member];
  for (std::size_t v = 0; v < changes.size(); ++v) {
    for_each_item_on_host(changes[v].size(),
                          [&](std::size_t n) { changes[v][n] += state.increments[v][n]; });
    const Variable& variable = state.problem.variables[v];
    if (variable.non_negative && !variable.auxiliary) keep_positive(variable, changes[v]);
  }
  return changes;
}

}  // namespace seiche::variational
