// Sends each observation to the ranks whose columns it reaches.
#pragma once

#include <span>
#include <vector>

#include "core/base/index.hpp"
#include "core/parallel/communicator.hpp"
#include "modules/ensemble/method/observation_batch.hpp"
#include "modules/ensemble/method/rank_regions.hpp"

namespace seiche::ensemble {

/// Where some observations go.
struct BatchRoutes {
  /// Collective over `comm`, whose ranks each have a run of the footprints and all the spheres, of
  /// so many `ranks`. Each footprint reaches `margin` farther.
  ///
  /// Where observations act on one another, they are `relayed`: each has an owner, which also gets
  /// all those that reach it. But if most would go to most ranks, all go to all, and none is owned.
  BatchRoutes(const Communicator& comm, int ranks, const DistanceMetric& metric,
              std::vector<RankSphere> spheres, std::span<const Sphere> footprints, double margin,
              bool relayed);

  bool has_owners = false;
  std::vector<int> owners;                        ///< by observation
  std::vector<std::vector<LocalIndex>> for_rank;  ///< ascending
};

/// A stride takes transforms from nodes up to the narrowest taper's reach beyond a rank's columns.
inline double margin_for(const FilterOptions& options, double narrowest_reach) {
  return options.stride > 1 ? narrowest_reach : 0;
}

/// Collective. Takes this rank's run of the observations, and returns those that it needs.
ObservationBatch route_batch(const Communicator& comm, const Layout& layout,
                             const Partition& partition, const FilterOptions& options, Stage stage,
                             ObservationBatch run);

}  // namespace seiche::ensemble
