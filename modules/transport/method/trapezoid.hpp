// The weights of the trapezoidal rule in time.
#pragma once

#include <utility>

namespace seiche::transport {

/// Each state is added once, when the step that leaves it is known.
struct Trapezoid {
  /// The weight of the present state, before a step of that length.
  double weight_before(double step) { return std::exchange(last_weight, step / 2) + step / 2; }

  double since = 0;        ///< s
  double last_weight = 0;  ///< what completes the integral with the present state
};

}  // namespace seiche::transport
