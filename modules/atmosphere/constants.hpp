// Air on the Earth.
#pragma once

namespace seiche::atmosphere {

inline constexpr double gravity = 9.81;              ///< m/s2
inline constexpr double gas_constant = 287;          ///< Of dry air, J/(kg K)
inline constexpr double heat_capacity = 1004;        ///< At constant pressure, J/(kg K)
inline constexpr double standard_pressure = 100000;  ///< Pa
inline constexpr double heat_ratio = heat_capacity / (heat_capacity - gas_constant);
/// The gas constant of water vapour over that of dry air.
inline constexpr double vapour_gas_ratio = 461.5 / gas_constant;

/// The density potential temperature over the potential temperature, for the mixing ratios of the
/// vapour and of all water. Dry air of that warmth has the moist air's density at its pressure.
template <class T>
constexpr T density_theta_factor(const T& vapour, const T& water) {
  return (1. + vapour_gas_ratio * vapour) / (1. + water);
}

}  // namespace seiche::atmosphere
