// The bundles that the dynamical core hands to its stencils. T is a field or a number outside a
// stencil, and a Quantity or a Value inside.
//
// Level k spans zeta = k dz to (k + 1) dz, and lies at the height z = h + G zeta over terrain of
// height h, where G = 1 - h / top. Winds lie on the faces before each cell in i, j and k.
#pragma once

#include <tuple>

namespace seiche::atmosphere {

/// The conserved variables: G rho, and G rho times u, v, w and the potential temperature.
template <class T>
struct Conserved {
  T mass, u, v, w, theta;
  constexpr auto members() const { return std::tie(mass, u, v, w, theta); }
};

/// The wind and the potential temperature, or the tendencies of their conserved forms.
template <class T>
struct Flow {
  T u, v, w, theta;
  constexpr auto members() const { return std::tie(u, v, w, theta); }
};

/// The equation of state about one Runge-Kutta stage: the departure of the pressure from the
/// reference is `offset` + `slope` * Conserved::theta.
template <class T>
struct PressureLaw {
  T offset, slope;
  constexpr auto members() const { return std::tie(offset, slope); }
};

template <class T>
struct Terrain {
  T height, inverse_stretch;  ///< h and 1 / G
  constexpr auto members() const { return std::tie(height, inverse_stretch); }
};

template <class T>
struct Spacing {
  T x, y, z;  ///< m
  constexpr auto members() const { return std::tie(x, y, z); }
};

}  // namespace seiche::atmosphere
