// The ensemble of a hybrid covariance, on this rank: its deviations, and what localizes them.
#pragma once

#include <vector>

#include "modules/variational/method/planes.hpp"
#include "modules/variational/method/sampling.hpp"

namespace seiche::variational {

/// The localization is one correlation for all variables. Its problem has a variable for each grid,
/// whose levels are planes of constant depth or height, and which share one control vector.
struct LocalizedEnsemble {
  /// From the mean, as the backgrounds are laid out; NaN where a member's layer has vanished.
  std::vector<Increments> deviations;
  Problem localization;
  std::vector<int> carriers;  ///< for each grid, its variable of `localization`
  /// For each controlled variable, as Planes::places. Empty if there is only one plane.
  std::vector<std::vector<float>> places;

  /// Calls visit(plane, weight) for the planes that make up a wet point.
  template <class Visit>
  void for_each_plane(int variable, std::size_t index, const Visit& visit) const {
    if (places.empty()) {
      visit(0, 1.0);
    } else if (!std::isnan(places[variable][index])) {
      const VerticalRoot root(places[variable][index]);
      for (int n = 0; n < VerticalRoot::size; ++n) visit(root.first + n, root.weights[n]);
    }
  }
};

/// Collective, once the background is taken. Reads the members, if the problem has any, and gives
/// `sigma` its weight.
void take_ensemble(const Communicator& comm, const Partition& partition, Problem& problem);

/// One of a Jacobian's terms for each point that they lie on, in order.
std::vector<PointTerm> distinct_points(const Jacobian& jacobian);

/// Collective. Adds the ensemble's weighted variance in each estimate.
void add_ensemble_variances(const Communicator& comm, const State& state,
                            std::span<const Sample> samples,
                            const RaggedRows<Derivative>& gradients, const RowSharing& sharing,
                            std::span<double> variances);

/// What takes the background to a member whose ensemble's mean is the state, with its increments.
Increments recentred_member(const State& state, int member);

}  // namespace seiche::variational
