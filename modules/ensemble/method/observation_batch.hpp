// The observations that passed every check, as the filters take them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "modules/ensemble/method/layout.hpp"

namespace seiche::ensemble {

/// An observation as seen from the values that it changes.
struct alignas(64) ObservationLocation {
  double x;  ///< x, y and z are as `to_point` gives them
  double y;
  double z;
  double level;             ///< its vertical coordinate
  double horizontal_scale;  ///< 1 / half-width; zero for no taper
  double vertical_scale;
  double reach;  ///< a little more than the distance at which the taper ends
  int halvings;  ///< how often to halve that distance, as an angle, to bring it under 0.5
  int type;      ///< row of ObservationBatch::impact
};

/// A NaN `level` stands for none, which leaves the taper horizontal.
ObservationLocation make_location(const Vec3& point, double level, int type,
                                  const Localization& localization);

struct Measurement {
  double value;
  double error_variance;
  // These key its random numbers; the value makes them differ from one cycle to the next.
  std::uint64_t index;
  std::uint64_t value_bits;
  int variable;  ///< column of ObservationBatch::impact
  bool has_level;
  Distribution distribution;
};

/// The largest among the locations of all ranks, so that results do not depend on a rank's own.
struct LocationExtremes {
  double horizontal_scale = 0;
  double vertical_scale = 0;
  int halvings = 0;
};

class IncrementRelay;

/// Those that one rank has, in the order of assimilation.
struct ObservationBatch {
  std::vector<ObservationLocation> locations;
  std::vector<Measurement> measurements;
  std::vector<double> priors;  ///< (observation, member)
  /// (row, variable), where types of the same impact share a row, with
  /// a last column for observations of no variable.
  std::vector<double> impact;
  LocationExtremes extremes = {};
  /// Null if this rank has all the observations that act on any of these.
  std::shared_ptr<const IncrementRelay> relay = {};
};

/// A filter lets go of its batch as soon as the device has a copy, which frees one that is
/// unshared.
using SharedBatch = std::shared_ptr<ObservationBatch>;

}  // namespace seiche::ensemble
