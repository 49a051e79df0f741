#include "modules/variational/method/sampling.hpp"

#include <algorithm>
#include <optional>

#include "core/geometry/bounds.hpp"
#include "modules/variational/method/balance.hpp"

namespace seiche::variational {
namespace {

using observations::LevelPair;

/// One column of a sample's variable, on this rank.
struct Corner {
  const State& state;
  const Sample& sample;
  const Region& region;
  Offset point;

  std::size_t index(int level) const { return level * region.columns() + region.index(point); }
  double operator()(int level) const { return state.value(sample.variable, index(level)); }

  LevelPair levels() const {
    const std::vector<Variable>& variables = state.problem.variables;
    const Variable& variable = variables[sample.variable];
    if (variable.background.empty()) {
      const double level = sample.search.level;
      return {0, 0, level == std::floor(level) ? 0 : 0.5};
    }
    const auto coordinate_at = [&](int level) {
      return variables[sample.search.variable].background[index(level)];
    };
    return levels_in_column(sample.search, variable.levels.count, coordinate_at, *this);
  }
};

/// Calls visit(corner, weight).
template <class Visit>
void for_each_corner(const State& state, const Sample& sample, Columns columns,
                     const Visit& visit) {
  const int grid = state.problem.variables[sample.variable].grid;
  const Region& region = state.partition.regions[grid];
  const Box& box = columns == Columns::owned ? state.partition.owned[grid] : region.box;
  for (const auto& [column, weight] : sample.corners) {
    const Offset point = region.point(column);
    if (holds(box, point)) visit(Corner{state, sample, region, point}, weight);
  }
}

/// A sea level from dynamic height is replaced by the temperature and salinity below it.
class Tangent {
 public:
  Tangent(const State& state, std::span<const Sample> samples, Columns columns)
      : state_(state), samples_(samples), columns_(columns) {
    if (std::ranges::any_of(state.problem.variables, &Variable::balanced)) height_.emplace(state);
  }

  /// Calls visit(variable, level, corner, weight) for each point that an estimate depends on.
  template <class Visit>
  void for_each_term(std::span<const Derivative> gradient, const Visit& visit) const {
    for (const Derivative& derivative : gradient) {
      const Sample& sample = samples_[derivative.sample];
      for_each_corner(state_, sample, columns_, [&](const Corner& corner, double share) {
        const double weight = derivative.value * share;
        if (height_ && state_.problem.variables[sample.variable].balanced) {
          for (const Sensitivity& term : height_->tangent(corner.region.index(corner.point)))
            visit(term.variable, term.level, corner, weight * term.weight);
          return;
        }
        const LevelPair pair = corner.levels();
        if (pair.first >= 0) visit(sample.variable, pair.first, corner, weight * (1 - pair.share));
        if (pair.share > 0) visit(sample.variable, pair.second, corner, weight * pair.share);
      });
    }
  }

 private:
  const State& state_;
  std::span<const Sample> samples_;
  Columns columns_;
  std::optional<DynamicHeight> height_;
};

}  // namespace

std::vector<double> evaluate(const Communicator& comm, const State& state,
                             std::span<const Sample> samples) {
  std::vector<double> values(samples.size());
  for_each_item_on_host(samples.size(), [&](std::size_t s) {
    for_each_corner(state, samples[s], Columns::owned, [&](const Corner& corner, double weight) {
      values[s] +=
          observations::weighted(weight, value_between(samples[s].search, corner.levels(), corner));
    });
  });
  comm.reduce(values, Communicator::Reduction::sum);
  return values;
}

double value_in_column(const State& state, int variable, const observations::LevelSearch& search,
                       std::int64_t column) {
  const Region& region = state.partition.region_of(state.problem.variables[variable]);
  const Sample sample{.variable = variable, .search = search};
  const Corner corner{state, sample, region, region.point(column)};
  return value_between(search, corner.levels(), corner);
}

double small_spacing(const Problem& problem, const Grid& grid) {
  std::vector<double> spacings;
  for (std::size_t c = 1; c < grid.columns(); c += grid.columns() / 1000 + 1) {
    const double apart = norm(position_of(problem, grid.x(c), grid.y(c)) -
                              position_of(problem, grid.x(c - 1), grid.y(c - 1)));
    if (apart > 0) spacings.push_back(apart);
  }
  std::ranges::sort(spacings);
  return spacings.empty() ? 0 : spacings[spacings.size() / 10];
}

Linearisation linearise(const Communicator& comm, const State& state,
                        const Measurements& measurements) {
  if (measurements.linearise) return measurements.linearise(state);
  const std::vector<double> sampled = evaluate(comm, state, measurements.samples);
  Linearisation direct;
  for (const Measurement& measurement : measurements.list) {
    direct.estimates.push_back(sampled[measurement.sample]);
    direct.gradients.terms.push_back({measurement.sample, 1});
    direct.gradients.offsets.push_back(std::ssize(direct.gradients.terms));
  }
  return direct;
}

double length_at(const Problem& problem, const Sample& sample) {
  const Variable& observed = problem.variables[sample.variable];
  const Variable& variable =
      observed.balanced ? problem.variables[problem.find(Quantity::Kind::temperature)] : observed;
  const int level = sample.search.level > 0 ? static_cast<int>(sample.search.level) : 0;
  return variable.length.at(level, sample.corners.front().column);
}

std::vector<Row> list_rows(const State& state, const Measurements& measurements) {
  const Problem& problem = state.problem;
  const int count = static_cast<int>(measurements.list.size());
  std::vector<Row> rows;
  const auto anchor_of = [&](int m) {
    const Sample& sample = measurements.samples[measurements.list[m].sample];
    return state.partition.region_of(problem.variables[sample.variable])
        .point(sample.corners.front().column);
  };
  if (!problem.decomposition.independent) {
    for (int m = 0; m < count; ++m) rows.push_back({m, 0, anchor_of(m)});
    return rows;
  }
  if (state.partition.tiles) {
    const std::vector<Tile>& tiles = state.partition.tiles->tiles;
    for (int t = 0; t < std::ssize(tiles); ++t) {
      for (int m = 0; m < count; ++m) {
        for_each_image(problem, tiles[t].observed, anchor_of(m), [&](Offset anchor) {
          rows.push_back({m, t, anchor});
        });
      }
    }
    return rows;
  }
  const IndexRange own = state.partition.subdomains;
  for (auto number = static_cast<int>(own.begin); number < own.end; ++number) {
    Bounds bounds;
    std::vector<Region> parts;
    for (int g = 0; g < problem.grid_count(); ++g) {
      const Grid& grid = problem.grid_at(g);
      const Region& part = parts.emplace_back(subdomain_of(problem, g, number));
      for_each_column(part.box, [&](Offset point) {
        const std::size_t column = part.column(point);
        if (std::isnan(grid.x(column) + grid.y(column))) return;
        bounds.include(position_of(problem, grid.x(column), grid.y(column)));
      });
    }
    for (int m = 0; m < count && !bounds.empty(); ++m) {
      const Sample& sample = measurements.samples[measurements.list[m].sample];
      const Region& part = parts[problem.variables[sample.variable].grid];
      const double overlap = problem.decomposition.overlap * length_at(problem, sample);
      if (holds(part.box, anchor_of(m)) ||
          bounds.squared_distance(measurements.list[m].position) <= overlap * overlap) {
        rows.push_back({m, number});
      }
    }
  }
  return rows;
}

Jacobian make_jacobian(const State& state, std::span<const Sample> samples,
                       const RaggedRows<Derivative>& gradients, std::span<const Row> rows,
                       Columns columns, Sigma scaling) {
  const Tangent tangent(state, samples, columns);
  return Jacobian::build(rows.size(), [&](std::size_t row, std::vector<PointTerm>& terms) {
    const auto add = [&](int variable, int level, const Corner& corner, double weight) {
      const double sigma =
          scaling == Sigma::omitted
              ? 1
              : state.sigma(state.problem.variables[variable], level, corner.point);
      terms.push_back(
          {variable, level, static_cast<int>(corner.region.column(corner.point)), weight * sigma});
    };
    tangent.for_each_term(gradients.row(rows[row].measurement), add);
  });
}

std::vector<double> apply_tangent(const Communicator& comm, const State& state,
                                  std::span<const Sample> samples,
                                  const RaggedRows<Derivative>& gradients,
                                  const RowSharing& sharing) {
  const Tangent tangent(state, samples, Columns::owned);
  std::vector<double> values(gradients.size());
  for_each_item_on_host(values.size(), [&](std::size_t m) {
    const auto add = [&](int variable, int level, const Corner& corner, double weight) {
      values[m] += weight * state.increments[variable][corner.index(level)];
    };
    tangent.for_each_term(gradients.row(m), add);
  });
  sharing.sum(comm, values);
  return values;
}

}  // namespace seiche::variational
