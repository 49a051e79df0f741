#include "modules/ensemble/method/screening.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/host_loops.hpp"

namespace seiche::ensemble {

using observations::Outcome;

namespace {

observations::PipelineOptions pipeline_options(const FilterOptions& filter) {
  observations::PipelineOptions options = filter.pipeline;
  options.quality = filter.quality;
  options.seed = filter.seed;
  options.only_listed = options.only_listed && !filter.types.empty();
  options.needs_coordinates = filter.localization.vertical_half_width < unlimited;
  observations::TypeIndex ruled;
  for (observations::TypeRules& rules : options.types) {
    ruled.push_back(rules.name);
    rules.needs_coordinate = options.needs_coordinates;
  }
  for (const TypeOptions& type : filter.types) {
    const int found = ruled.find(type.name);
    if (found < 0) {
      options.types.push_back(
          {.name = type.name,
           .variable = type.variable,
           .use = type.assimilate ? observations::Use::assimilate : observations::Use::evaluate,
           .precomputed = type.precomputed});
    }
    (found < 0 ? options.types.back() : options.types[found]).needs_coordinate =
        type.localization.vertical_half_width < unlimited;
  }
  // An observation that is not localized vertically is still reached by those that are.
  const bool any = options.needs_coordinates ||
                   std::ranges::any_of(options.types, &observations::TypeRules::needs_coordinate);
  options.needs_coordinates = any;
  for (observations::TypeRules& rules : options.types)
    rules.needs_coordinate = rules.needs_coordinate || (any && !rules.precomputed);
  return options;
}

}  // namespace

std::pair<std::vector<double>, std::vector<double>> means_and_variances(
    std::span<const double> ensembles, int members) {
  std::vector<double> means(ensembles.size() / members);
  std::vector<double> variances(means.size());
  for_each_item_on_host(means.size(), [&](std::size_t i) {
    const auto values = ensembles.subspan(i * members, members);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / members;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    means[i] = mean;
    variances[i] = squares / (members - 1);
  });
  return {std::move(means), std::move(variances)};
}

void scale_deviations(std::span<double> ensembles, int members, double scale) {
  if (scale == 1) return;
  const std::vector<double> means = means_and_variances(ensembles, members).first;
  for_each_item_on_host(means.size(), [&](std::size_t i) {
    for (double& value : ensembles.subspan(i * members, members))
      value = means[i] + scale * (value - means[i]);
  });
}

Screening::Screening(const Layout& layout, const observations::ObservationSet& set,
                     const FilterOptions& options)
    : layout_(&layout),
      set_(&set),
      may_be_empty_(options.pipeline.may_be_empty),
      pipeline_(layout, set, pipeline_options(options)),
      impact_(layout.variables.size() + 1, 1) {
  observations::TypeIndex listed;
  for (const TypeOptions& type : options.types) listed.push_back(type.name);
  std::map<std::vector<double>, int> rows{{{}, 0}};  // types of the same impact share one
  for (const std::string& name : set.types) {
    Type& type = types_.emplace_back(Type{options.localization});
    const int found = listed.find(name);
    if (found < 0) continue;
    const TypeOptions& own = options.types[found];
    const auto [row, is_new] = rows.try_emplace(own.impact, static_cast<int>(rows.size()));
    type = {own.localization, row->second};
    if (!is_new) continue;
    impact_.insert(impact_.end(), own.impact.begin(), own.impact.end());
    impact_.resize(rows.size() * (layout.variables.size() + 1), 1);
  }
}

std::vector<Sphere> Screening::footprints() const {
  std::vector<Sphere> footprints;
  const std::vector<Outcome>& outcomes = pipeline_.outcomes();
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] != Outcome::assimilated) continue;
    const observations::Observation& observation = set_->list[i];
    footprints.push_back({to_point(layout_->geometry(), observation.place.x, observation.place.y),
                          2 * types_[observation.type].localization.half_width});
  }
  return footprints;
}

SampledFootprints Screening::sample_footprints() const {
  const Communicator comm = set_->ranks();
  const std::vector<Sphere> own = footprints();
  const GlobalIndex first = comm.sum_before(std::ssize(own));
  const GlobalIndex stride =
      std::max<GlobalIndex>(ceil_div(comm.sum(std::ssize(own)), SampledFootprints::enough), 1);
  std::vector<Sphere> sample;
  for (GlobalIndex k = ceil_div(first, stride) * stride - first; k < std::ssize(own); k += stride)
    sample.push_back(own[k]);
  return {comm.concatenate(sample), static_cast<double>(stride)};
}

bool Screening::passes_through() const {
  return may_be_empty_ &&
         count_of(count_outcomes(set_->ranks(), pipeline_.outcomes()), Outcome::assimilated) == 0;
}

std::vector<double> Screening::take_priors(std::vector<double> sampled, double scale) {
  std::vector<double> priors = pipeline_.take_priors(std::exchange(sampled, {}), layout_->members);
  scale_deviations(priors, layout_->members, scale);
  const auto [means, variances] = means_and_variances(priors, layout_->members);
  pipeline_.screen(means, variances);
  pipeline_.drop_samples();
  return priors;
}

ObservationBatch Screening::batch(const std::vector<double>& priors) const {
  ObservationBatch batch{.impact = impact_};
  const std::vector<Outcome>& outcomes = pipeline_.outcomes();
  std::vector<std::size_t> chosen;
  const std::size_t members = layout_->members;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const auto own = std::span(priors).subspan(i * members, members);
    if (outcomes[i] == Outcome::assimilated && !std::isnan(std::reduce(own.begin(), own.end())))
      chosen.push_back(i);
  }
  const Communicator comm = set_->ranks();
  const std::size_t first = comm.sum_before(std::ssize(outcomes));
  batch.locations.resize(chosen.size());
  batch.measurements.resize(chosen.size());
  batch.priors = large_vector<double>("the observations' priors", chosen.size() * members);
  for_each_item_on_host(chosen.size(), [&](std::size_t k) {
    const std::size_t i = chosen[k];
    const observations::Observation& observation = set_->list[i];
    const Type& type = types_[observation.type];
    const int variable = pipeline_.variable(i);
    Distribution distribution;
    if (variable != no_variable) distribution = layout_->options_of(variable).distribution;
    if (!pipeline_.is_direct(i)) distribution.bounds = {};
    const double coordinate = pipeline_.coordinate(i);
    batch.locations[k] =
        make_location(to_point(layout_->geometry(), observation.place.x, observation.place.y),
                      coordinate, type.impact_row, type.localization);
    batch.measurements[k] = {
        .value = pipeline_.value(i),
        .error_variance = pipeline_.error_variance(i),
        .index = first + i,
        .value_bits = std::bit_cast<std::uint64_t>(pipeline_.value(i)),
        .variable = variable == no_variable ? layout_->variable_count() : variable,
        .has_level = !std::isnan(coordinate),
        .distribution = distribution};
    const ValueRange bounds = distribution.rank_histogram ? distribution.bounds : ValueRange{};
    for (std::size_t m = 0; m < members; ++m)  // interpolation can round past a bound
      batch.priors[k * members + m] =
          std::clamp(priors[i * members + m], bounds.lower, bounds.upper);
  });
  LocationExtremes own;
  for (const ObservationLocation& at : batch.locations) {
    own = {std::max(own.horizontal_scale, at.horizontal_scale),
           std::max(own.vertical_scale, at.vertical_scale), std::max(own.halvings, at.halvings)};
  }
  batch.extremes = {comm.max(own.horizontal_scale), comm.max(own.vertical_scale),
                    comm.max(own.halvings)};
  return batch;
}

}  // namespace seiche::ensemble
