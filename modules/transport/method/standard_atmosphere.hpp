// The US standard atmosphere of 1976, which relates heights to pressures. Hydrostatic balance in a
// stratum with the lapse rate L gives
//   p = p₀ (1 + L h / T₀)^(-g / (R L)).
#pragma once

#include <cmath>

#include "core/base/inline.hpp"

namespace seiche::transport {

inline constexpr double sea_level_pressure = 101325;  // Pa

namespace detail {

/// Its base, and the rise of its temperature with height. The outermost go on without end.
struct Stratum {
  double height;       // m
  double pressure;     // Pa
  double temperature;  // K
  double lapse;        // K/m

  static constexpr int count = 7;
  static constexpr double gravity_over_gas_constant = 0.0341632;  // K/m

  SEICHE_INLINE double pressure_at(double at) const {
    const double rise = at - height;
    return pressure * (lapse == 0 ? std::exp(-gravity_over_gas_constant * rise / temperature)
                                  : std::pow(1 + lapse * rise / temperature,
                                             -gravity_over_gas_constant / lapse));
  }
  SEICHE_INLINE double height_at(double at) const {
    const double thinning = std::log(pressure / at) / gravity_over_gas_constant;
    return height + temperature * (lapse == 0 ? thinning : std::expm1(lapse * thinning) / lapse);
  }
};

/// The stratum that holds a height or a pressure, whichever comes first going up.
SEICHE_INLINE Stratum stratum_of(double height, double pressure) {
  const double tops[] = {11000, 20000, 32000, 47000, 51000, 71000};  // NOLINT(*-c-arrays)
  const double lapses[] = {0, 0.001, 0.0028, 0, -0.0028, -0.002};    // NOLINT(*-c-arrays)
  Stratum here{0, sea_level_pressure, 288.15, -0.0065};
  for (int i = 0; i + 1 < Stratum::count && height > tops[i]; ++i) {
    const Stratum next{tops[i], here.pressure_at(tops[i]),
                       here.temperature + here.lapse * (tops[i] - here.height), lapses[i]};
    if (pressure >= next.pressure) break;
    here = next;
  }
  return here;
}

}  // namespace detail

/// In Pa, at a height above the sea in m.
SEICHE_INLINE double pressure_at_height(double height) {
  return detail::stratum_of(height, 0).pressure_at(height);
}

/// The inverse.
SEICHE_INLINE double height_at_pressure(double pressure) {
  constexpr double space = 1e6;
  return detail::stratum_of(space, pressure).height_at(pressure);
}

/// In K.
SEICHE_INLINE double temperature_at_pressure(double pressure) {
  const double height = std::fmin(height_at_pressure(pressure), 85000);
  const detail::Stratum stratum = detail::stratum_of(height, 0);
  return stratum.temperature + stratum.lapse * (height - stratum.height);
}

/// In Pa, at a height in m above ground whose pressure is given.
SEICHE_INLINE double pressure_above(double surface_pressure, double height) {
  return pressure_at_height(height_at_pressure(surface_pressure) + height);
}

}  // namespace seiche::transport
