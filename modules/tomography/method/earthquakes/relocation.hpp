// Geiger's method: Gauss-Newton steps for each event's place and time alone, in a fixed model.
#pragma once

#include "modules/tomography/method/earthquakes/estimate.hpp"

namespace seiche::tomography {

/// For x, y, depth and origin time.
using Four = std::array<double, 4>;

inline Four derivatives(const ArrivalTime& arrival) {
  return {arrival.gradient.x, arrival.gradient.y, arrival.gradient.z, 1};
}

/// What is believed of an event before its picks are seen.
struct EventPrior {
  EventPrior(const Survey& survey, const InversionOptions& options, const Estimate& estimate,
             std::size_t event);

  Four deviation;  ///< standard
  Four pull;       ///< from the estimate to the hypocentre that was given
};

/// An event's normal equations, with the matrix as its Cholesky factor L.
struct EventEquations {
  std::array<Four, 4> factor = {};
  Four right = {};
  Four time_row = {};  ///< the last row of the matrix itself
  /// Whether it has data, and is not fixed.
  bool moves = false;

  /// L^-1 v and L^-T v.
  Four forward(Four v) const;
  Four backward(Four v) const;
};

/// Collective. A differential time counts `difference_factor` times in the matrices.
std::vector<EventEquations> event_equations(const Communicator& comm, const Survey& survey,
                                            const InversionOptions& options,
                                            const Estimate& estimate, const Misfit& misfit,
                                            double difference_factor = 1);

/// Adds a step, and keeps the event in the grid and out of the air.
void move(const Survey& survey, const Four& step, Hypocentre& event);

enum class Moved { unlocated, all };

/// Collective. Leaves the misfit's residuals up to date, but not its weights.
void relocate(const Communicator& comm, const Survey& survey, const InversionOptions& options,
              const PathTimes& times, Moved which, int steps, Estimate& estimate, Misfit& misfit);

}  // namespace seiche::tomography
