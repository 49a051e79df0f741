// The hydrostatic equation in the Exner pressure: d pi / dz = -g / (cp theta_rho).

#include "modules/atmosphere/sounding.hpp"

#include <algorithm>
#include <cmath>

namespace seiche::atmosphere {
namespace {

/// The last node that is not above z, or else the first.
std::size_t node_below(const std::vector<double>& heights, double z) {
  return std::upper_bound(heights.begin() + 1, heights.end(), z) - heights.begin() - 1;
}

}  // namespace

double HeightProfile::operator()(double z) const {
  if (heights.empty()) return 0;
  if (z <= heights.front()) return values.front();
  if (z >= heights.back()) return values.back();
  const std::size_t n = node_below(heights, z);
  return values[n] + (values[n + 1] - values[n]) * (z - heights[n]) / (heights[n + 1] - heights[n]);
}

double exner_of(double pressure) {
  return std::pow(pressure / standard_pressure, gas_constant / heat_capacity);
}

double pressure_at(double exner) {
  return standard_pressure * std::pow(exner, heat_capacity / gas_constant);
}

Sounding::Sounding(HeightProfile theta, HeightProfile vapour, double height, double pressure)
    : theta_(std::move(theta)), vapour_(std::move(vapour)) {
  std::vector<double> nodes;
  std::ranges::set_union(theta_.heights, vapour_.heights, std::back_inserter(nodes));
  exner_.add(nodes.at(0), 0);
  for (std::size_t n = 1; n < nodes.size(); ++n) {
    exner_.add(nodes[n], exner_.values.back() - fall(nodes[n - 1], nodes[n]));
  }
  const double shift = exner_of(pressure) - exner(height);
  for (double& value : exner_.values) value += shift;
}

double Sounding::growth() const {
  return uniform_.buoyancy_frequency * uniform_.buoyancy_frequency / gravity;
}

double Sounding::theta(double z) const {
  return theta_.heights.empty() ? uniform_.surface_theta * std::exp(growth() * z) : theta_(z);
}

double Sounding::density_theta(double z) const {
  const double water = vapour(z);
  return theta(z) * density_theta_factor(water, water);
}

// Gauss's rule of three points.
double Sounding::fall(double from, double to) const {
  const double middle = (from + to) / 2;
  const double reach = std::sqrt(0.6) * (to - from) / 2;
  const double mean = (5 / density_theta(middle - reach) + 8 / density_theta(middle) +
                       5 / density_theta(middle + reach)) /
                      18;
  return gravity / heat_capacity * (to - from) * mean;
}

double Sounding::exner(double z) const {
  if (!exner_.heights.empty()) {
    const std::size_t n = node_below(exner_.heights, z);
    return exner_.values[n] - fall(exner_.heights[n], z) + excess_(z);
  }
  const double depth = growth() > 0 ? -std::expm1(-growth() * z) / growth() : z;
  const double surface = uniform_.surface_pressure;
  return (surface == standard_pressure ? 1 : exner_of(surface)) -
         gravity * depth / (heat_capacity * uniform_.surface_theta) + excess_(z);
}

double Sounding::density(double z) const {
  return standard_pressure * std::pow(exner(z), heat_capacity / gas_constant - 1) /
         (gas_constant * density_theta(z));
}

}  // namespace seiche::atmosphere
