// The first half of a serial filter (Anderson and Collins 2007, J. Atmos. Oceanic Technol. 24):
// each observation's increments dy are regressed onto the priors z of the observations after it,
//   z += localization × cov(z, y) / var(y) × dy
// The state never feeds back into the observations. So once each observation's increments are
// known, every state value can take them in order on its own, with the same result as updating
// the whole state after each observation.
#pragma once

#include <span>

#include "modules/ensemble/kernels/lanes.hpp"
#include "modules/ensemble/method/observation_batch.hpp"
#include "modules/ensemble/method/sampling_error.hpp"
#include "modules/ensemble/method/sphere_tree.hpp"

namespace seiche::ensemble {

struct IncrementSummary {
  double mean_increment;
  double norm;  ///< of the observation's deviations at its turn
  // For adaptive inflation; the first two are from before any update.
  double squared_innovation;
  double prior_variance;
  double error_variance;
};

/// An ensemble x gains weight × (x · slopes) × (shifts + mean_increment) from an observation.
struct Increments {
  Increments(ArrayList& list, std::size_t observations, int members);

  SEICHE_INLINE void fetch_ahead(int observation) const {
    constexpr int cache_line = 8;
    prefetch(&summaries(observation));
    for (int i = 0; i < min(row_length, 8 * cache_line); i += cache_line) {
      prefetch(&slopes(std::int64_t{observation} * row_length + i));
      prefetch(&shifts(std::int64_t{observation} * row_length + i));
    }
  }

  SEICHE_INLINE bool corrects() const { return corrections.size() > 0; }

  /// The factor on a regression for the size of its correlation, from 0 to 1 or NaN.
  SEICHE_INLINE double correction(double correlation) const {
    const double place = correlation > 0 ? min(correlation, 1.0) * correction_intervals : 0.0;
    const int below = min(static_cast<int>(place), correction_intervals - 1);
    return corrections(below) + (place - below) * (corrections(below + 1) - corrections(below));
  }

  int row_length;  ///< the members, padded with zeros to whole packs and fours; eights on a GPU
  Array<double> slopes;  ///< (observation, member): its deviations over their sum of squares
  Array<double> shifts;  ///< (observation, member): its increments less their mean
  Array<IncrementSummary> summaries;
  Array<double> corrections;  ///< for sampling error; empty for none
};

/// `locations` and `impact` are the batch's, on the device. A posterior's increments are zero.
/// Collective if the batch has a relay.
Increments update_observations(SharedBatch batch, const Array<ObservationLocation>& locations,
                               const Array<double>& impact, const Layout& layout,
                               const FilterOptions& options, Stage stage);

/// Lists its result and its scratch. The neighbours are left out if there are no `footprints`.
void list_observation_update(ArrayList& list, std::size_t observations, const Layout& layout,
                             std::span<const Sphere> footprints);

}  // namespace seiche::ensemble
