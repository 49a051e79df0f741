// A variable's levels, and where an observation lies among them.
#pragma once

#include <string>
#include <vector>

#include "modules/observations/observation.hpp"
#include "modules/observations/quality.hpp"

namespace seiche::observations {

/// The level, counted from 0 and with a fraction, at which `coordinate_at(level)` equals `value`;
/// negative if there is none. Coordinates may rise or fall, and be NaN under the sea floor.
template <class Coordinates>
constexpr double find_level(int levels, const Coordinates& coordinate_at, double value) {
  double here = coordinate_at(0);
  for (int level = 0; level < levels; ++level) {
    if (here == value) return level;
    const double next = level + 1 < levels ? coordinate_at(level + 1) : here;
    if ((here - value) * (next - value) < 0) return level + (value - here) / (next - here);
    here = next;
  }
  return -1;
}

struct VerticalAxis {
  int levels = 1;
  bool flat = true;  ///< a field without levels, such as sea level
  /// Each level's coordinate; empty if it varies from place to place or is unknown.
  std::vector<double> values = {};
  std::string units = {};
  bool positive_down = false;
  bool varies = false;    ///< a 3-D variable gives the coordinate
  int surface_level = 0;  ///< the level nearest the surface; -1 if unknown
};

/// The end of a column of coordinates that is at the ground or the sea's surface; -1 if the units
/// are neither a length nor a pressure.
int find_surface_level(const std::vector<double>& column, const std::string& units);

struct VerticalPosition {
  Outcome outcome = Outcome::assimilated;
  double level = missing;  ///< as find_level gives it; NaN if the column must be searched
  /// In the axis's units; NaN if the column must be read, or has none.
  double coordinate = missing;
};

/// Places observations on one axis. A flat field takes every observation.
class VerticalLocator {
 public:
  explicit VerticalLocator(VerticalAxis axis);

  VerticalPosition locate(const Place& place) const;

 private:
  double to_axis_units(const Place& place) const;

  VerticalAxis axis_;
  double per_metre_;
  double per_pascal_;
};

}  // namespace seiche::observations
