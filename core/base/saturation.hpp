// Saturation over water, as stations report it (Bolton 1980, Mon. Wea. Rev. 108, eq. 10). A Number
// is a double, or one that carries derivatives.
#pragma once

#include <cmath>

namespace seiche {

/// In Pa, from kelvins.
template <class Number>
Number saturation_pressure(Number temperature) {
  using std::exp;
  return 611.2 * exp(17.67 * (temperature - 273.15) / (temperature - 29.65));
}

/// Its inverse.
template <class Number>
Number dew_point(Number vapour) {
  using std::log;
  constexpr double least = 1e-3;  // Pa; a model may hold no vapour at all
  const Number exponent = log((vapour > least ? vapour : Number{least}) / 611.2);
  return 273.15 + 243.5 * exponent / (17.67 - exponent);
}

}  // namespace seiche
