#include "modules/observations/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/freed_memory.hpp"
#include "core/base/host_loops.hpp"
#include "modules/observations/detail/pipeline_state.hpp"

namespace seiche::observations {

using detail::Derivation;
using detail::Entry;
using detail::PipelineState;

namespace {

double mean_of(const double* values, int count) {
  return std::accumulate(values, values + count, 0.0) / count;
}

bool has_estimate(const PipelineState& state, std::size_t observation) {
  const Entry& entry = state.entries[observation];
  return entry.first_sample >= 0 &&
         (entry.route != nullptr || state.set.list[observation].identity > 0);
}

bool is_derived(const Entry& entry) {
  return entry.route != nullptr && !entry.route->derivation->direct();
}

/// Each member's estimate, or its mark.
void estimate(const PipelineState& state, std::size_t observation, std::span<const double> sampled,
              int members, double* estimates) {
  const Entry& entry = state.entries[observation];
  const double* const own = &sampled[entry.first_sample * members];
  if (!is_derived(entry)) {
    std::copy_n(own, members, estimates);
    return;
  }
  const Derivation& derivation = *entry.route->derivation;
  const Site site = state.site_of(observation);
  for (int m = 0; m < members; ++m) {
    estimates[m] = entry.restated(
        derivation.evaluate<double>(derivation.result, state.layout, site, own + m, members));
  }
}

double parameter_at(const PipelineState& state, std::size_t observation,
                    const Parameter& parameter) {
  if (parameter.values.size() == 1) return parameter.values.front();
  const Entry& entry = state.entries[observation];
  if (!parameter.nodes.empty()) return parameter.along(entry.coordinate);
  const int own = state.channels[entry.channel].parameter_variable;
  const StateVariable& variable =
      state.layout.variables.at(own == no_variable ? entry.variable : own);
  const double level =
      parameter.levels == 1 ? 0
      : variable.levels.count == state.layout.variables[entry.variable].levels.count
          ? entry.level
          : std::max(variable.levels.surface, 0);
  const auto in_column = [&](std::int64_t column) {
    const auto first = static_cast<int>(level);
    const double value = parameter.at(first, column);
    return level > first ? std::lerp(value, parameter.at(first + 1, column), level - first) : value;
  };
  if (parameter.columns() == 1) return in_column(0);
  const Place& place = state.set.list[observation].place;
  const WeightedColumns corners = state.layout.grids[variable.grid].locate(place.x, place.y);
  return corners.empty() ? missing : corners.interpolate(in_column);
}

/// Puts the observation, and every later estimate, in the terms of the first sample: a linear map,
/// which leaves the analysis as it is. `means` are the prior's samples.
void restate_as_variable(const PipelineState& state, const Site& site, std::vector<double>& means,
                         Entry& entry) {
  const Derivation& derivation = *entry.route->derivation;
  const auto result = [&] {
    return derivation.evaluate<Dual>(derivation.result, state.layout, site, means.data(), 1, 0);
  };
  const double prior = means.front();
  const Dual at_prior = result();
  means.front() += (entry.value - at_prior.value) / at_prior.slope;
  double slope = (at_prior.slope + result().slope) / 2;
  if (!(std::abs(slope / at_prior.slope - 1) < 0.1)) slope = at_prior.slope;  // a wild observation
  entry.restated = {1 / slope, prior - at_prior.value / slope};
  entry.value = entry.restated(entry.value);
  entry.error_variance /= slope * slope;
}

/// All that needs the prior's samples, which are `own`. The estimates are finite.
void settle(const PipelineState& state, std::size_t observation, const double* own, int members,
            Entry& entry, double* estimates) {
  const TypeRules& rules = *state.channels[entry.channel].rules;
  if (entry.level_sample >= 0)
    entry.level = mean_of(own + std::ptrdiff_t{entry.level_sample} * members, members);
  if (rules.error && entry.variable != no_variable) {
    entry.error_variance = std::pow(parameter_at(state, observation, *rules.error), 2);
  }
  if (entry.route == nullptr) return;
  if (rules.mean_topography)
    entry.value += parameter_at(state, observation, *rules.mean_topography);
  if (entry.route->may_be_kelvin && estimates[0] > 100) entry.value += 273.15;
  const Derivation& derivation = *entry.route->derivation;
  if (!derivation.restates && derivation.anchor.node < 0) return;
  const Site site = state.site_of(observation);
  std::vector<double> means(derivation.samples);
  for (std::size_t n = 0; n < means.size(); ++n) means[n] = mean_of(own + n * members, members);
  if (derivation.restates) {
    restate_as_variable(state, site, means, entry);
  } else {
    const auto at_mean = [&](const detail::Argument& what) {
      return derivation.evaluate<double>(what, state.layout, site, means.data(), 1);
    };
    const double shift = at_mean(derivation.anchor) - at_mean(derivation.result);
    if (std::isfinite(shift)) entry.restated.offset = shift;
  }
  std::transform(estimates, estimates + members, estimates, entry.restated);
}

Outcome take_prior(PipelineState& state, std::size_t observation, std::span<const double> sampled,
                   int members, double* estimates) {
  Entry& entry = state.entries[observation];
  const double* const own =
      entry.first_sample < 0 ? nullptr : &sampled[entry.first_sample * members];
  if (has_estimate(state, observation)) {
    estimate(state, observation, sampled, members, estimates);
    if (const double mean = mean_of(estimates, members); !std::isfinite(mean))
      return std::isnan(mean) ? Outcome::masked : Outcome::outside_levels;
  } else {
    const std::vector<double>& given = state.set.list[observation].priors;
    if (std::ssize(given) < members || !std::isfinite(mean_of(given.data(), members)))
      return Outcome::no_priors;
    std::copy_n(given.begin(), members, estimates);
  }
  if (entry.coordinate_sample >= 0) {
    entry.coordinate = mean_of(own + std::ptrdiff_t{entry.coordinate_sample} * members, members);
    if (!std::isfinite(entry.coordinate))
      return std::isnan(entry.coordinate) ? Outcome::masked : Outcome::outside_levels;
  }
  settle(state, observation, own, members, entry, estimates);
  return std::isnan(entry.value + entry.error_variance) ? Outcome::masked
                                                        : state.outcomes[observation];
}

}  // namespace

PipelineState::PipelineState(const StateLayout& state, const ObservationSet& observations,
                             PipelineOptions given)
    : layout(state),
      set(observations),
      comm(set.ranks()),
      options(std::move(given)),
      catalogue(layout, options),
      explanations(set.types.size()),
      reported(set.types.size()),
      outcomes(set.list.size()) {
  collectively(comm, [&] { entries = large_vector<Entry>("the observations", set.list.size()); });
  open_channels();
  collectively(comm, [&] { place_observations(); });
  return_freed_memory(entries.size());
  require_timely();
}

Pipeline::Pipeline(const StateLayout& layout, const ObservationSet& set, PipelineOptions options)
    : state_(std::make_unique<PipelineState>(layout, set, std::move(options))) {}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

std::size_t Pipeline::bytes_per_observation() { return sizeof(Entry) + sizeof(Sample); }

const std::vector<Sample>& Pipeline::samples() const { return state_->samples; }
void Pipeline::drop_samples() { state_->samples = std::vector<Sample>(); }
const std::vector<Outcome>& Pipeline::outcomes() const { return state_->outcomes; }

std::vector<double> Pipeline::take_priors(std::span<const double> sampled, int members) {
  PipelineState& state = *state_;
  std::vector<double> priors;
  collectively(state.comm, [&] {
    priors = large_vector<double>("the observations' priors", state.entries.size() * members);
    for_each_item_on_host(state.entries.size(), [&](std::size_t i) {
      Outcome& outcome = state.outcomes[i];
      if (is_used(outcome)) outcome = take_prior(state, i, sampled, members, &priors[i * members]);
      if (is_used(outcome)) return;
      state.entries[i].first_sample = -1;
      std::fill_n(&priors[i * members], members, missing);
    });
  });
  return priors;
}

std::vector<double> Pipeline::estimates(std::span<const double> sampled, int members) const {
  auto values =
      large_vector<double>("the observations' estimates", state_->entries.size() * members);
  for_each_item_on_host(state_->entries.size(), [&](std::size_t i) {
    const auto own = std::span(values).subspan(i * members, members);
    if (!has_estimate(*state_, i)) return void(std::ranges::fill(own, missing));
    estimate(*state_, i, sampled, members, own.data());
    std::ranges::replace(own, beyond_levels, missing);
  });
  return values;
}

IndexRange Pipeline::samples_of(std::size_t observation) const {
  if (!has_estimate(*state_, observation)) return {};
  const Entry& entry = state_->entries[observation];
  return {entry.first_sample,
          entry.first_sample + (entry.route == nullptr ? 1 : entry.route->derivation->samples)};
}

bool Pipeline::is_linear(std::size_t observation) const {
  const Entry& entry = state_->entries[observation];
  return entry.route == nullptr || entry.route->derivation->linear;
}

void Pipeline::gradient(std::size_t observation, std::span<const double> sampled,
                        std::span<double> derivatives) const {
  const Entry& entry = state_->entries[observation];
  const IndexRange own = samples_of(observation);
  for (int n = 0; n < own.size(); ++n) {
    const Sample& sample = state_->samples[own.begin + n];
    derivatives[n] = 0;
    if (state_->layout.variables[sample.variable].auxiliary || sample.search.gives_level) continue;
    if (!is_derived(entry)) {
      derivatives[n] = 1;
    } else if (std::isfinite(sampled[own.begin + n])) {
      const Derivation& derivation = *entry.route->derivation;
      derivatives[n] = entry.restated.scale * derivation
                                                  .evaluate<Dual>(derivation.result, state_->layout,
                                                                  state_->site_of(observation),
                                                                  &sampled[own.begin], 1, n)
                                                  .slope;
    }
  }
}

double Pipeline::value(std::size_t observation) const { return state_->entries[observation].value; }

double Pipeline::error_variance(std::size_t observation) const {
  return state_->entries[observation].error_variance;
}

int Pipeline::variable(std::size_t observation) const {
  return state_->entries[observation].variable;
}

bool Pipeline::is_direct(std::size_t observation) const {
  return !is_derived(state_->entries[observation]);
}

double Pipeline::coordinate(std::size_t observation) const {
  return state_->entries[observation].coordinate;
}

const std::vector<TypeDescription>& Pipeline::descriptions() const { return state_->reported; }

void Pipeline::restate(ObservationSet& set) const {
  set.descriptions = descriptions();
  for_each_item_on_host(set.list.size(), [&](std::size_t i) {
    set.list[i].value = value(i);
    set.list[i].error_variance = error_variance(i);
  });
}

struct VariableFinder::State {
  State(const StateLayout& layout, const PipelineOptions& given)
      : options{.operators = given.operators, .unobservable = given.unobservable},
        catalogue(layout, options) {}

  PipelineOptions options;
  detail::Catalogue catalogue;
  std::unordered_map<std::string, int> indices;
};

VariableFinder::VariableFinder(const StateLayout& layout, const PipelineOptions& options) {
  auto state = std::make_shared<State>(layout, options);
  for (int v = 0; v < layout.variable_count(); ++v) {
    if (!layout.variables[v].auxiliary) state->indices.try_emplace(layout.variables[v].name, v);
  }
  state_ = std::move(state);
}

int VariableFinder::variable_observed(const TypeRules& type) const {
  return state_->catalogue.variable_observed(type);
}

int VariableFinder::variable_named(const std::string& name) const {
  const auto found = state_->indices.find(name);
  return found == state_->indices.end() ? no_variable : found->second;
}

}  // namespace seiche::observations
