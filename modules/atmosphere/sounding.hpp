// The base state: air in hydrostatic balance, and its wind, as functions of the height in m above
// z = 0.
#pragma once

#include <utility>
#include <vector>

#include "modules/atmosphere/constants.hpp"

namespace seiche::atmosphere {

/// Linear between its nodes, and constant beyond the first and the last. Zero without any.
struct HeightProfile {
  std::vector<double> heights = {};  ///< Rising
  std::vector<double> values = {};

  static HeightProfile uniform(double value) { return {{0}, {value}}; }
  void add(double height, double value) {
    heights.push_back(height);
    values.push_back(value);
  }
  double operator()(double z) const;
};

/// In m/s, along x and y.
struct WindProfile {
  HeightProfile u = {}, v = {};

  static WindProfile uniform(double u, double v) {
    return {HeightProfile::uniform(u), HeightProfile::uniform(v)};
  }
};

/// Dry air with a constant buoyancy frequency.
struct UniformStability {
  double surface_theta = 300;                   ///< K
  double surface_pressure = standard_pressure;  ///< Pa
  double buoyancy_frequency = 0.01;             ///< 1/s
};

double exner_of(double pressure);
double pressure_at(double exner);

class Sounding {
 public:
  Sounding() = default;
  explicit Sounding(const UniformStability& air) : uniform_(air) {}
  /// From the potential temperature in K, the vapour's mixing ratio in kg/kg, and the pressure in
  /// Pa at one height.
  Sounding(HeightProfile theta, HeightProfile vapour, double height, double pressure);

  /// For air whose pressure was worked out with other constants or by another rule.
  void add_to_exner(HeightProfile excess) { excess_ = std::move(excess); }

  double theta(double z) const;
  double vapour(double z) const { return vapour_(z); }
  double density_theta(double z) const;
  /// Not positive above the height at which the air runs out.
  double exner(double z) const;
  double pressure(double z) const { return pressure_at(exner(z)); }
  /// With the vapour, in kg/m3.
  double density(double z) const;

 private:
  double growth() const;
  /// Of the Exner pressure, between two heights that have no node between them.
  double fall(double from, double to) const;

  UniformStability uniform_;  // holds if there are no nodes
  HeightProfile theta_, vapour_, excess_;
  HeightProfile exner_;  // at the nodes of both theta and the vapour
};

}  // namespace seiche::atmosphere
