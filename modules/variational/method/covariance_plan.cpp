#include "modules/variational/method/covariance_plan.hpp"

#include <cmath>

#include "modules/variational/kernels/convolution.hpp"
#include "modules/variational/method/modes.hpp"

namespace seiche::variational {
namespace {

std::size_t whole(double count) { return static_cast<std::size_t>(count); }

struct ObservedSizes {
  double terms = 0;
  double columns = 0;
};

std::vector<ObservedSizes> count_observed(const Problem& problem, std::span<const Row> rows,
                                          const Jacobian& jacobian) {
  std::vector<ObservedSizes> sizes(problem.variables.size());
  std::vector<std::array<int, 3>> columns;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const PointTerm& term : jacobian.row(row)) {
      ++sizes[term.variable].terms;
      columns.push_back({term.variable, rows[row].tile, term.column});
    }
  }
  sort_on_host(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  for (const std::array<int, 3>& column : columns) ++sizes[column[0]].columns;
  return sizes;
}

}  // namespace

CovariancePlan::CovariancePlan(const Problem& problem)
    : problem_(problem), parts_(problem.variables.size()) {
  if (problem.second_scale.weight > 0) {
    second_problem_ = std::make_unique<Problem>(at_second_scale(problem));
    second_ = std::make_unique<CovariancePlan>(*second_problem_);
  }
  std::vector<int> distinct;
  for (const std::vector<int>& family : find_families(problem)) {
    for (const int v : family) {
      const Variable& variable = problem.variables[v];
      const auto same = std::ranges::find_if(distinct, [&](int number) {
        const Variable& other = problem.variables[number];
        return other.grid == variable.grid && other.length.values == variable.length.values &&
               (v != family[0] || other.levels.count == variable.levels.count);
      });
      Part& part = parts_[v];
      part.has_own_stencils = same == distinct.end();
      part.sizes =
          part.has_own_stencils ? estimate_stencils(problem, variable) : parts_[*same].sizes;
      if (part.has_own_stencils) distinct.push_back(v);
      // Levels that vary are taken to span as many planes as there are levels.
      const bool between = lies_between_planes(variable);
      part.planes = padded(variable.levels.count + (between ? VerticalRoot::size : 0));
      if (v == family[0] && !between) part.modes = padded(modes_of(variable).count);
    }
  }
}

double CovariancePlan::share_of(const Partition& partition, const Variable& variable) const {
  const auto [p, q] = problem_.decomposition.subdomains;
  return problem_.decomposition.independent
             ? static_cast<double>(partition.subdomains.size()) / (p * q)
             : static_cast<double>(partition.region_of(variable).columns()) /
                   static_cast<double>(problem_.grid_of(variable).columns());
}

/// Those of squares, with margins as wide as the root reaches and the observations lie.
double CovariancePlan::nodes_of(const Partition& partition, int variable) const {
  const DecompositionOptions& options = problem_.decomposition;
  const double inner =
      parts_[variable].sizes.nodes * share_of(partition, problem_.variables[variable]);
  if (inner == 0) return 0;
  const double squares = options.independent ? static_cast<double>(partition.subdomains.size()) : 1;
  const double margins =
      (2 * root_reach + (options.independent ? options.overlap : 0)) / root_spacing;
  return squares * std::pow(std::sqrt(inner / squares) + margins, 2);
}

double CovariancePlan::count(ArrayList& list, const Partition& partition, std::span<const Row> rows,
                             const Jacobian& jacobian) const {
  const std::vector<ObservedSizes> observed = count_observed(problem_, rows, jacobian);
  ArrayList host(ArrayList::Mode::count);
  std::size_t largest = 0;
  for (int v = 0; v < std::ssize(parts_); ++v) {
    const Variable& variable = problem_.variables[v];
    if (!variable.controlled()) continue;
    const Part& part = parts_[v];
    const auto all_columns = static_cast<double>(problem_.grid_of(variable).columns());
    const double weights_in_row = part.sizes.weights / all_columns;
    const double columns = all_columns * share_of(partition, variable);
    const std::size_t nodes = whole(nodes_of(partition, v));
    const std::size_t points = partition.region_of(variable).columns() * variable.levels.count;
    largest = std::max(largest, points);
    if (part.has_own_stencils) {
      for (ArrayList* both : {&list, &host}) {
        both->count<NodeWeight>(whole(columns * weights_in_row));
        both->count<std::int64_t>(whole(columns) + nodes);
      }
    }
    list.count<double>(nodes * (part.planes + part.modes));
    list.count<int>(partition.region_of(variable).columns() + whole(columns));
    if (variable.length.levels > 1) list.count<double>(whole(columns) * part.planes);
    const bool between = lies_between_planes(variable);
    for (ArrayList* both : {&list, &host}) both->count<float>(between ? points : 0);

    const auto [terms, seen] = observed[v];
    const double entries = terms * (between ? VerticalRoot::size : 1);
    const double values = std::min(seen * part.planes, seen * pack_width<double> + entries);
    list.count<NodeWeight>(whole(seen * weights_in_row));
    list.count<ObservedColumns::Column>(whole(seen));
    list.count<std::int64_t>(nodes + whole(values));  // the starts of both adjoints
    list.count<double>(whole(2 * values));
    list.count<char>(whole(2 * entries) * (sizeof(int) + sizeof(double)));
  }
  list.with_scratch([&] {
    list.count<double>(std::min<std::size_t>(planes_at_a_time, largest) + (on_gpu ? largest : 0));
  });
  // Searches for paths run on the whole grid, where each column has about four neighbours.
  host.count<char>(problem_.grid.columns() * (3 * sizeof(WaterColumn) + 12 * sizeof(int)));
  return host.bytes() + (second_ ? second_->count(list, partition, rows, jacobian) : 0);
}

double CovariancePlan::products(const Partition& partition, std::span<const Row> rows,
                                const Jacobian& jacobian) const {
  const std::vector<ObservedSizes> observed = count_observed(problem_, rows, jacobian);
  double one_way = 0;
  for (int v = 0; v < std::ssize(parts_); ++v) {
    const Variable& variable = problem_.variables[v];
    if (!variable.controlled()) continue;
    const Part& part = parts_[v];
    const double weights_in_row =
        part.sizes.weights / static_cast<double>(problem_.grid_of(variable).columns());
    one_way +=
        part.planes * (observed[v].columns * weights_in_row + nodes_of(partition, v) * part.modes);
  }
  return 2 * one_way + (second_ ? second_->products(partition, rows, jacobian) : 0);
}

double CovariancePlan::message_bytes(const Partition& partition) const {
  double values = 0;
  for (int v = 0; v < std::ssize(parts_); ++v) {
    const Variable& variable = problem_.variables[v];
    if (!variable.controlled()) continue;
    const Box& box = partition.owned[variable.grid];
    const Grid& grid = problem_.grid_of(variable);
    const auto width = static_cast<int>(grid.width());
    const bool seam = grid.periodic() && box.size().i < width;
    const int sides =
        box.size().j * ((box.low.i > 0 || seam ? 1 : 0) + (box.high.i < width || seam ? 1 : 0)) +
        box.size().i *
            ((box.low.j > 0 ? 1 : 0) + (box.high.j < static_cast<int>(grid.rows()) ? 1 : 0));
    const Part& part = parts_[v];
    const double nodes_in_cell = part.sizes.nodes / static_cast<double>(grid.columns());
    const double shared = grid.kind() == Grid::Kind::unstructured
                              ? nodes_of(partition, v)  // its columns may lie anywhere
                              : sides * std::sqrt(nodes_in_cell) * 2 * root_reach / root_spacing;
    // A hybrid's localization also covers the margins of tiles, from both sides.
    const double margins =
        2 * nodes_in_cell *
        static_cast<double>(partition.region_of(variable).columns() - Region{box}.columns());
    values += std::min(shared + margins, nodes_of(partition, v)) *
              (lies_between_planes(variable) ? part.planes : part.modes);
  }
  return values * sizeof(double) + (second_ ? second_->message_bytes(partition) : 0);
}

}  // namespace seiche::variational
