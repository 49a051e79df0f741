#include "modules/tomography/method/earthquakes/joint_system.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/host_loops.hpp"
#include "core/parallel/random.hpp"

namespace seiche::tomography {
namespace {

/// The standard deviations of a layer's anomaly of vp, and of its change to the next layer.
constexpr double layer_deviation = 0.15;
constexpr double layer_step_deviation = 0.05;
/// vp/vs varies about half as much as a velocity does.
constexpr double ratio_stiffness = 2;
/// Of a P term: the time that this share of the median distance takes at 6 km/s.
constexpr double term_share = 0.005;
constexpr double first_term_looseness = 8;

struct NodeTime {
  std::int32_t node;
  double time;
};

/// What multiplies the priors of a field.
double stiffness(const InversionOptions& options, int field) {
  return field == 1 && options.solve_for_ratio ? ratio_stiffness : 1;
}

/// Writes the rows of the data.
class DataRows {
 public:
  DataRows(const Survey& survey, const InversionOptions& options, const Columns& columns,
           const Misfit& misfit, const std::array<Rays, 2>& rays,
           const std::vector<EventEquations>& events)
      : survey_(survey),
        options_(options),
        columns_(columns),
        misfit_(misfit),
        rays_(rays),
        events_(events) {}

  void add(std::size_t k, std::int32_t row, std::vector<Entry>& entries) const {
    const Datum& datum = survey_.data[k];
    const Path& path = survey_.paths[datum.path];
    const double factor = misfit_.factor(survey_, k);
    const auto put = [&](std::int64_t column, double value) {
      entries.push_back({row, static_cast<std::int32_t>(column), factor * value});
    };
    for (const auto& [end, sign] : {std::pair(datum.path, 1), std::pair(datum.second_path, -1)}) {
      if (end < 0 || !events_[survey_.paths[end].event].moves) continue;
      const std::int32_t event = survey_.paths[end].event;
      const Four slope = events_[event].forward(derivatives(misfit_.arrivals[end]));
      for (int i = 0; i < 4; ++i) put(columns_.event(event) + i, sign * slope[i]);
    }
    if (datum.kind == TimeKind::pick && options_.station_terms) {
      put(columns_.term(path.wave, path.station), 1);
    }
    if (columns_.fields == 0) return;

    thread_local std::vector<NodeTime> ray;
    thread_local std::vector<double> layers;
    ray.clear();
    append_ray(datum.path, 1, ray);
    if (datum.kind != TimeKind::pick) subtract_ray(datum.second_path, ray);
    layers.assign(columns_.layers, 0);
    const auto per_layer = static_cast<std::int32_t>(columns_.nodes / columns_.layers);
    double largest = 0;
    for (const auto& [node, time] : ray) {
      layers[node / per_layer] += time;
      largest = std::max(largest, std::abs(time));
    }
    // Two near rays cancel but for their ends, and the rest would only fill the matrix.
    const double least = datum.kind == TimeKind::pick ? 0 : 0.1 * largest;
    const int last_field = index_of(path.wave);
    for (int field = options_.solve_for_ratio ? 0 : last_field; field <= last_field; ++field) {
      for (const auto& [node, time] : ray) {
        if (std::abs(time) > least) put(columns_.node(field, node), -time);
      }
      for (std::int64_t layer = 0; layer < columns_.layers; ++layer) {
        if (std::abs(layers[layer]) > least) put(columns_.layer(field, layer), -layers[layer]);
      }
    }
  }

 private:
  void append_ray(std::int32_t path, double sign, std::vector<NodeTime>& ray) const {
    const int wave = index_of(survey_.paths[path].wave);
    const Rays& rays = rays_[wave];
    const std::size_t row = path - wave * rays_[0].arrivals.size();
    for (std::int64_t k = rays.row_starts[row]; k < rays.row_starts[row + 1]; ++k) {
      ray.push_back({rays.nodes[k], sign * rays.values[k]});
    }
  }

  void subtract_ray(std::int32_t path, std::vector<NodeTime>& ray) const {
    thread_local std::vector<std::uint32_t> place;  // of each node in the ray, if it is there
    place.resize(columns_.nodes);
    const std::size_t count = ray.size();
    for (std::size_t k = 0; k < count; ++k) place[ray[k].node] = k;
    append_ray(path, -1, ray);
    for (std::size_t k = count; k < ray.size(); ++k) {
      const std::size_t twin = place[ray[k].node];
      if (twin < count && ray[twin].node == ray[k].node)
        ray[twin].time += std::exchange(ray[k].time, 0);
    }
  }

  const Survey& survey_;
  const InversionOptions& options_;
  const Columns& columns_;
  const Misfit& misfit_;
  const std::array<Rays, 2>& rays_;
  const std::vector<EventEquations>& events_;
};

/// The rows of the priors, counted from zero, each with its residual.
struct PriorRows {
  PriorRows(const Survey& survey, const InversionOptions& options, const Estimate& estimate,
            const std::vector<EventEquations>& events) {
    const Columns& columns = estimate.columns;
    for (int field = 0; field < columns.fields; ++field) {
      const double factor = stiffness(options, field);
      for (std::int64_t k = 0; k < columns.layers; ++k) {
        const std::int64_t layer = columns.layer(field, k);
        add_row(estimate, {{layer, factor / layer_deviation}});
        const double step = factor / layer_step_deviation;
        if (k > 0) add_row(estimate, {{layer - 1, -step}, {layer, step}});
      }
    }
    for (const Wave wave : {Wave::p, Wave::s}) {
      // It starts loose, so that a wrong clock is not first put into the model.
      const double looseness = std::max(1.0, std::ldexp(first_term_looseness, -estimate.steps));
      const double expected =
          looseness * term_share * survey.median_distance / (wave == Wave::p ? 6e3 : 3e3);
      for (std::int64_t s = 0; options.station_terms && s < columns.stations; ++s) {
        if (survey.station_times[index_of(wave)][s] == 0) continue;
        // Student's distribution again, for the station with a wrong clock.
        const std::int64_t term = columns.term(wave, s);
        add_row(estimate, {{term, 1 / std::hypot(expected, estimate.values[term] / 2)}});
      }
    }
    for (std::int64_t e = 0; e < columns.events; ++e) {
      const EventPrior prior(survey, options, estimate, e);
      for (int i = 0; events[e].moves && i < 4; ++i) {
        Four unit{};
        unit[i] = 1 / prior.deviation[i];
        const Four row = events[e].forward(unit);
        const std::int64_t first = columns.event(e);
        add_row(estimate,
                {{first, row[0]}, {first + 1, row[1]}, {first + 2, row[2]}, {first + 3, row[3]}});
        residuals.back() = unit[i] * prior.pull[i];
      }
    }
  }

  void add_row(const Estimate& estimate,
               std::initializer_list<std::pair<std::int64_t, double>> row) {
    double& residual = residuals.emplace_back(0);
    for (const auto& [column, value] : row) {
      entries.push_back({0, static_cast<std::int32_t>(column), value});
      residual -= value * estimate.values[column];
    }
    starts.push_back(entries.size());
  }

  std::vector<Entry> entries;
  std::vector<std::size_t> starts = {0};
  std::vector<double> residuals;
};

/// These rows of damping less the Laplacian, for each field.
DampingRows roughness_rows(const Survey& survey, const InversionOptions& options,
                           const Columns& columns, IndexRange own) {
  NumberedGrid grid;
  for (int a = 0; a < 3; ++a) grid.axes[a].cells = survey.unknowns.nodes[a];
  const std::int64_t count = columns.fields * columns.nodes;
  const auto add_row = [&](GlobalIndex row, std::vector<Entry>& entries) {
    const auto field = static_cast<int>(row / columns.nodes);
    const auto offset = static_cast<std::int32_t>(columns.node(field, 0));
    const std::size_t first = entries.size();
    add_laplacian_row(grid, options.vertical_smoothing, row - offset, entries);
    entries.back().value -= options.damping;
    for (Entry& entry : std::span(entries).subspan(first)) {
      entry = {entry.row + offset, entry.column + offset, entry.value * stiffness(options, field)};
    }
  };
  return {generate_matrix({columns.count(), count},
                          {std::min(own.begin, count), std::min(own.end, count)}, 8192, add_row)};
}

double unit_noise(const Survey& survey, const Datum& datum) {
  const auto error = [&](std::int32_t index) {
    const Path& path = survey.paths[index];
    const auto key = [](int value) { return static_cast<std::uint64_t>(value); };
    return random_normal(1, {key(path.station), key(path.event), key(index_of(path.wave)),
                             key(datum.kind == TimeKind::correlation ? 1 : 0)});
  };
  if (datum.kind == TimeKind::pick) return error(datum.path);
  return (error(datum.path) - error(datum.second_path)) / std::numbers::sqrt2;
}

}  // namespace

JointSystem::JointSystem(const Communicator& comm, const Survey& survey,
                         const InversionOptions& options, const Estimate& estimate,
                         const Misfit& misfit, std::array<Rays, 2> rays,
                         std::vector<double> smoothings)
    : comm_(comm),
      survey_(survey),
      lsqr_(options.lsqr),
      events_(event_equations(comm, survey, options, estimate, misfit)) {
  const Columns& columns = estimate.columns;
  const std::int64_t own_data = std::ssize(survey.data);
  const std::int64_t first = comm.sum_before(own_data);
  const std::int64_t all_data = comm.sum(own_data);
  const PriorRows priors(survey, options, estimate, events_);
  const MatrixSize size{all_data + std::ssize(priors.residuals), columns.count()};
  require_between("the count of equations", size.rows, 1, max_dimension);

  std::vector<double> residuals(own_data);
  std::vector<double> noise(own_data);
  for_each_item_on_host(own_data, [&](std::size_t k) {
    const double factor = misfit.factor(survey, k);
    residuals[k] = factor * misfit.residuals[k];
    noise[k] = factor * misfit.noise[k] * unit_noise(survey, survey.data[k]);
  });
  if (comm.rank() + 1 == comm.size())
    std::ranges::copy(priors.residuals, std::back_inserter(residuals));
  noise.resize(residuals.size());
  const IndexRange own_rows{first, first + std::ssize(residuals)};
  data_ = spread_evenly(comm, std::move(residuals));
  noise_ = spread_evenly(comm, std::move(noise));
  const IndexRange share = even_share(size.rows, comm.size(), comm.rank());
  own_data_rows_ = std::clamp<std::int64_t>(all_data - share.begin, 0, share.size());

  const DataRows data_rows(survey, options, columns, misfit, rays, events_);
  ColumnMatrix part = generate_matrix(size, own_rows, 512, [&](GlobalIndex row, auto& entries) {
    const auto number = static_cast<std::int32_t>(row);
    if (row < all_data) return data_rows.add(row - first, number, entries);
    for (auto k = priors.starts[row - all_data]; k < priors.starts[row - all_data + 1]; ++k) {
      entries.push_back({number, priors.entries[k].column, priors.entries[k].value});
    }
  });
  rays = {};
  DampedProblem problem;
  problem.kernel = distribute_columns(comm, std::move(part), default_column_cost);
  own_columns_ = problem.kernel.partition.share(comm.rank());
  if (columns.fields > 0) problem.damping = roughness_rows(survey, options, columns, own_columns_);
  problem.data = data_;
  problem.weights = std::move(smoothings);
  problem.options.column_scaling = true;
  const std::vector<double> explained =
      solver_.emplace(comm, std::move(problem)).multiply(own_part(estimate.values));
  std::ranges::transform(data_, explained, data_.begin(), std::plus());
}

std::vector<double> JointSystem::own_part(std::span<const double> x) const {
  return {x.begin() + own_columns_.begin, x.begin() + own_columns_.end};
}

double JointSystem::dot(const std::vector<double>& a, const std::vector<double>& b) const {
  return comm_.sum(std::inner_product(a.begin(), a.begin() + own_data_rows_, b.begin(), 0.0));
}

std::vector<double> JointSystem::predict(std::span<const double> x) {
  std::vector<double> rows = solver_.value().multiply(own_part(x));
  std::fill(rows.begin() + own_data_rows_, rows.end(), 0);
  return rows;
}

std::vector<Solution> JointSystem::solve(std::vector<RightSide> sides) {
  std::vector<std::vector<double>> starts(sides.size());
  for (std::size_t k = 0; k < sides.size(); ++k) {
    if (sides[k].start != nullptr) sides[k].start = &(starts[k] = own_part(*sides[k].start));
  }
  std::vector<Solution> solutions = solver_.value().solve(sides, lsqr_);
  for (Solution& solution : solutions) solution.x = comm_.concatenate(solution.x);
  return solutions;
}

void JointSystem::advance(const std::vector<double>& x, Estimate& estimate) const {
  constexpr double longest_step = 0.3;  // of a logarithm of velocity
  const Columns& columns = estimate.columns;
  // Near the minimum, first arrivals swap branches and whole steps would swing about it.
  const double share = ++estimate.steps <= 3 ? 1 : 0.5;
  for (std::int64_t j = 0; j < columns.event(0); ++j) {
    double& value = estimate.values[j];
    const bool of_model = j < columns.term(Wave::p, 0);
    const double step = share * (x[j] - value);
    value += of_model ? std::clamp(step, -longest_step, longest_step) : step;
  }
  for (std::int64_t e = 0; e < columns.events; ++e) {
    if (!events_[e].moves) continue;
    const double* const own = &x[columns.event(e)];
    Four step = events_[e].backward({own[0], own[1], own[2], own[3]});
    const double excess = std::hypot(step[0], step[1], step[2]) / (0.3 * survey_.median_distance);
    for (double& part : step) part *= share / std::max(excess, 1.0);
    move(survey_, step, estimate.events[e]);
  }
}

}  // namespace seiche::tomography
