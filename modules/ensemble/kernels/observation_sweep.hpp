// One pass of a serial filter over its observations, each of which acts on those after it.
#pragma once

#include <cstdint>
#include <limits>

#include "modules/ensemble/kernels/neighbours.hpp"
#include "modules/ensemble/kernels/observation_update.hpp"

namespace seiche::ensemble {

// An observation's state is one of these, 0 at first, or minus the last round that put it off.
inline constexpr int is_done = 1;
inline constexpr int is_elsewhere = std::numeric_limits<int>::min();

struct ObservationSweep {
  DistanceMetric metric;
  Method method;
  Stage stage;
  std::uint64_t seed;
  int members;
  int halvings;  ///< the most that any location needs
  int impact_columns;
  Array<ObservationLocation> locations;
  Array<Measurement> measurements;
  Array<double> impact;
  Array<double> probits;
  Array<int> tiles;
  Neighbours neighbours;
  Increments result;
  Array<int> published;
  Array<int> drawn;
  /// With a relay: this round's observations, and for all, one more than their neighbours so far.
  Array<int> chosen = {};
  Array<int> progress = {};
  int in_round;  ///< the number of this round's
  int round = 1;
};

/// Takes each of the round's observations as far as it can go, and waits for the device.
void sweep_observations(const ObservationSweep& sweep);

}  // namespace seiche::ensemble
