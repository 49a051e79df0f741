#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/freed_memory.hpp"
#include "core/base/host_loops.hpp"
#include "modules/variational/method/column_rows.hpp"
#include "modules/variational/method/ensemble.hpp"
#include "modules/variational/variational.hpp"

namespace seiche::variational {
namespace {

using observations::ObservationSet;
using observations::Outcome;
using observations::Pipeline;

ObservationSet join_sets(Geometry geometry, std::vector<ObservationSet> sets) {
  ObservationSet all = sets.empty() ? ObservationSet() : std::move(sets[0]);
  all.geometry = geometry;
  for (std::size_t n = 1; n < sets.size(); ++n) all.append(std::move(sets[n]));
  return all;
}

Pipeline make_pipeline(const Communicator& comm, const Problem& problem, const StateLayout& layout,
                       const ObservationSet& set, observations::PipelineOptions options) {
  for (int v = 0; v < layout.variable_count(); ++v) {  // a geostrophic velocity is only diagnosed
    const Variable& variable = problem.variables[v];
    if (variable.balanced && variable.quantity.kind != Quantity::Kind::sea_level)
      options.unobservable.push_back(v);
  }
  std::optional<Pipeline> pipeline;
  collectively(comm, [&] { pipeline.emplace(layout, set, std::move(options)); });
  return std::move(pipeline.value());
}

}  // namespace

Analysis::Analysis(const Communicator& comm, Problem problem, Observations given,
                   const BackgroundSource& source, Monitor& monitor)
    : comm_(comm),
      monitor_(&monitor),
      problem_(std::move(problem)),
      partition_(share_out(comm, problem_, source)),
      layout_(problem_.layout()),
      observed_{join_sets(layout_.geometry(), std::move(given.sets))},
      pipeline_(make_pipeline(comm, problem_, layout_, observed_.set, given.options)) {
  screen(sample_background(source), given.options.quality.outlier_threshold < unlimited);
  return_freed_memory(observed_.set.list.size());
  list_measurements();
  warn_of_odd_input();
}

std::vector<double> Analysis::sample_background(const BackgroundSource& source) {
  const std::vector<Sample>& samples = pipeline_.samples();
  std::vector<double> at_own_times(problem_.times.size() > 1 ? samples.size() : 0);
  const auto add_share = [&](int record, const std::vector<double>& values) {
    for (std::size_t s = 0; s < at_own_times.size(); ++s) {
      const double share = 1 - std::abs(samples[s].record - record);
      if (share > 0) at_own_times[s] += observations::weighted(share, values[s]);
    }
  };
  for (int record = 0; record < std::ssize(problem_.times); ++record) {
    const auto needs = [&](const Sample& sample) { return std::abs(sample.record - record) < 1; };
    if (record == problem_.record || !comm_.any(std::ranges::any_of(samples, needs))) continue;
    source(record, partition_.regions, problem_);
    add_share(record, evaluate_samples(state()));
  }
  take_background(comm_, source, problem_, partition_);
  take_ensemble(comm_, partition_, problem_);
  monitor_->enter_phase("set-up");
  std::vector<double> sampled = evaluate_samples(state());
  add_share(problem_.record, sampled);
  time_changes_.resize(at_own_times.size());
  for (std::size_t s = 0; s < time_changes_.size(); ++s) {
    if (std::isfinite(sampled[s])) time_changes_[s] = at_own_times[s] - sampled[s];
    sampled[s] += time_changes_[s];
  }
  return sampled;
}

std::vector<double> Analysis::evaluate_samples(const State& state) const {
  return (is_spread() ? evaluate_spread : evaluate)(comm_, state, pipeline_.samples());
}

HeldRows Analysis::hold(std::span<const std::size_t> observations) const {
  std::vector<IndexRange> rows;
  rows.reserve(observations.size());
  for (const std::size_t i : observations) rows.push_back(pipeline_.samples_of(i));
  return {comm_, state(), pipeline_.samples(), std::move(rows)};
}

std::vector<double> Analysis::sample(const State& state) const {
  std::vector<double> sampled = evaluate_samples(state);
  for (std::size_t s = 0; s < time_changes_.size(); ++s) sampled[s] += time_changes_[s];
  return sampled;
}

RaggedRows<Derivative> Analysis::gradients(std::span<const std::size_t> observations,
                                           std::span<const double> sampled) const {
  const auto add_row = [&](std::size_t row, std::vector<Derivative>& terms) {
    const IndexRange range = pipeline_.samples_of(observations[row]);
    thread_local std::vector<double> derivatives;
    derivatives.resize(range.size());
    pipeline_.gradient(observations[row], sampled, derivatives);
    for (GlobalIndex s = range.begin; s < range.end; ++s) {
      const Sample& sample = pipeline_.samples()[s];
      if (!layout_.variables[sample.variable].auxiliary && !sample.search.gives_level)
        terms.push_back({s, derivatives[s - range.begin]});
    }
  };
  return RaggedRows<Derivative>::build(observations.size(), add_row);
}

std::vector<double> Analysis::variances_of(std::span<const std::size_t> observations,
                                           std::span<const double> sampled) const {
  const auto find = [&](std::span<const Sample> samples, const RaggedRows<Derivative>& rows,
                        const RowSharing& sharing) {
    std::vector<double> found = background_variances(comm_, state(), samples, rows, sharing);
    add_ensemble_variances(comm_, state(), samples, rows, sharing, found);
    return found;
  };
  if (!is_spread()) return find(pipeline_.samples(), gradients(observations, sampled), {});
  const HeldRows held = hold(observations);
  return held.to_home(
      find(held.samples(), held.to_holders(gradients(observations, sampled)), held.sharing()));
}

void Analysis::screen(const std::vector<double>& sampled, bool seeks_outliers) {
  std::vector<double>& priors = observed_.diagnostics.prior.mean;
  collectively(comm_, [&] { priors = pipeline_.take_priors(sampled, 1); });
  std::vector<double> variances(priors.size());
  if (seeks_outliers) {
    std::vector<std::size_t> used;
    for (std::size_t i = 0; i < priors.size(); ++i) {
      if (is_used(pipeline_.outcomes()[i])) used.push_back(i);
    }
    const std::vector<double> found = variances_of(used, sampled);
    for (std::size_t n = 0; n < used.size(); ++n) variances[used[n]] = found[n];
  }
  collectively(comm_, [&] { pipeline_.screen(priors, variances); });
  observed_.diagnostics.outcomes = pipeline_.outcomes();
  pipeline_.restate(observed_.set);
}

void Analysis::list_measurements() {
  measurements_.samples = pipeline_.samples();
  for (std::size_t i = 0; i < pipeline_.outcomes().size(); ++i) {
    if (pipeline_.outcomes()[i] == Outcome::assimilated) assimilated_.push_back(i);
  }
  measurements_.list.resize(assimilated_.size());
  const auto measure = [&](std::size_t m) {
    const std::size_t i = assimilated_[m];
    const IndexRange range = pipeline_.samples_of(i);
    GlobalIndex s = range.begin;
    while (s < range.end && layout_.variables[pipeline_.samples()[s].variable].auxiliary) ++s;
    if (s == range.end) throw InputError("3D-Var cannot assimilate precomputed estimates");
    const observations::Place& place = observed_.set.list[i].place;
    measurements_.list[m] = {position_of(problem_, place.x, place.y), pipeline_.value(i),
                             std::sqrt(pipeline_.error_variance(i)), s};
  };
  collectively(comm_, [&] { for_each_item_on_host(assimilated_.size(), measure); });
  all_assimilated_ = observed_.set.ranks().sum(assimilated_.size());
  if (is_spread()) {
    const HeldRows& held = held_.emplace(hold(assimilated_));
    measurements_.samples = held.samples();
    measurements_.list = held.to_holders(std::move(measurements_.list));
    measurements_.sharing = held.sharing();
  }
  measurements_.linear =
      std::ranges::all_of(assimilated_, [&](std::size_t i) { return pipeline_.is_linear(i); });
  measurements_.linearise = [this](const State& state) {
    const std::vector<double> sampled = sample(state);
    const std::vector<double> estimates = pipeline_.estimates(sampled, 1);
    Linearisation linear{{}, gradients(assimilated_, sampled)};
    for (const std::size_t i : assimilated_) linear.estimates.push_back(estimates[i]);
    if (!held_) return linear;
    return Linearisation{held_->to_holders(linear.estimates),
                         held_->to_holders(std::move(linear.gradients))};
  };
}

void Analysis::warn_of_odd_input() const {
  if (all_assimilated_ == 0 &&
      comm_.any(std::ranges::any_of(pipeline_.outcomes(), observations::is_used)))
    monitor_->warn("all observations are withheld, so the analysis is the background");
  const Variable& first = *std::ranges::find_if(problem_.variables, &Variable::controlled);
  if (std::ranges::max(first.length.values) <
      0.1 * small_spacing(problem_, problem_.grid_of(first)))
    monitor_->warn("the correlation is far shorter than a cell; horizontal_length is in metres");
  if (partition_.tiles &&
      partition_.tiles->metrics.longest[along_y] >= partition_.tiles->metrics.most_cells[along_y]) {
    monitor_->warn("the correlation is longer than the grid, which is slow; check its units");
  }
}

const Solution& Analysis::solve() {
  solution_ = run_outer_loops(comm_, problem_, partition_, measurements_, *monitor_);
  observed_.diagnostics.posterior.mean = pipeline_.estimates(sample(state()), 1);
  return solution_;
}

std::vector<double> Analysis::whole_increment(int variable) const {
  const std::vector<double>& own = solution_.increments.at(variable);
  const Variable& shape = problem_.variables[variable];
  const Region& region = partition_.region_of(shape);
  const std::size_t columns = problem_.grid_of(shape).columns();
  std::vector<double> whole(shape.levels.count * columns);
  for (int k = 0; k < shape.levels.count && !shape.auxiliary; ++k) {
    for_each_column(partition_.owned[shape.grid], [&](Offset point) {
      whole[k * columns + region.column(point)] = own[k * region.columns() + region.index(point)];
    });
  }
  comm_.reduce(whole, Communicator::Reduction::sum);
  return whole;
}

std::vector<std::vector<double>> Analysis::take_analysed() {
  Increments values = std::exchange(solution_.increments, {});
  for (std::size_t v = 0; v < values.size(); ++v) {
    const std::vector<double>& background = problem_.variables[v].background;
    for_each_item_on_host(values[v].size(), [&](std::size_t n) { values[v][n] += background[n]; });
  }
  return values;
}

}  // namespace seiche::variational
