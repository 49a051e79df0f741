// The filter's side of the observation pipeline: localization, impact, and the batch to assimilate.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "modules/ensemble/method/forward_operator.hpp"
#include "modules/ensemble/method/observation_batch.hpp"
#include "modules/observations/pipeline.hpp"

namespace seiche::ensemble {

/// Of this rank's run, if the set is spread. What says so is then collective.
class Screening {
 public:
  /// Collective. Makes the checks that need only the grid. `layout` and `set` must outlive the
  /// object.
  Screening(const Layout& layout, const observations::ObservationSet& set,
            const FilterOptions& options);

  const observations::Pipeline& pipeline() const { return pipeline_; }
  /// What the forward operator must provide.
  const std::vector<Sample>& samples() const { return pipeline_.samples(); }
  /// What each observation that is to be assimilated reaches.
  std::vector<Sphere> footprints() const;
  /// Collective. An even sample of those of all ranks, enough for a Partition.
  SampledFootprints sample_footprints() const;
  /// As ObservationBatch::impact.
  const std::vector<double>& impact() const { return impact_; }
  /// Collective. Whether there is nothing to assimilate, and the options allow that.
  bool passes_through() const;

  /// Collective. Makes the remaining checks, from the samples' prior values. Returns (observation,
  /// member), with the deviations multiplied by `scale`, and frees the samples.
  std::vector<double> take_priors(std::vector<double> sampled, double scale = 1);
  /// Collective. Those that are to be assimilated, given their estimates; not those that have none.
  ObservationBatch batch(const std::vector<double>& priors) const;

 private:
  struct Type {
    Localization localization;
    int impact_row = 0;
  };

  const Layout* layout_;
  const observations::ObservationSet* set_;
  bool may_be_empty_;
  observations::Pipeline pipeline_;
  std::vector<Type> types_;  // by the set's
  std::vector<double> impact_;
};

/// Multiplies the deviations in each row of (observation, member).
void scale_deviations(std::span<double> ensembles, int members, double scale);

/// Of each row of (observation, member).
std::pair<std::vector<double>, std::vector<double>> means_and_variances(
    std::span<const double> ensembles, int members);

}  // namespace seiche::ensemble
