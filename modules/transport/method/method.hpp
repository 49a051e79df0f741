// The numerical choices, and their defaults for a resolution and a wind speed.
#pragma once

#include "modules/transport/method/region.hpp"

namespace seiche::transport {

enum class SchemeKind { eulerian, semi_lagrangian };

constexpr const char* scheme_name(SchemeKind scheme) {
  return scheme == SchemeKind::eulerian ? "Eulerian" : "semi-Lagrangian";
}

/// Calmer winds get the steps of this speed, m/s.
inline constexpr double gentle_wind = 1;

struct Method {
  SchemeKind scheme = SchemeKind::eulerian;
  int ne = 30;
  bool limited = true;
  /// On reversed winds, it is the transpose of the unlimited Eulerian scheme on the forward ones.
  bool adjoint = false;
  double top_speed = 0;       ///< of the winds, m/s
  double time_step = 0;       ///< the longest, s
  double hyperviscosity = 0;  ///< m⁴/s; Eulerian only
  Region region = {};         ///< of the winds

  /// For other winds: the same Courant number, and the same damping in a step.
  Method at_speed(double speed) const;
  /// The rings of other ranks' elements in which departure points can lie.
  int reach() const;
  /// Trajectories are no faster than this, m/s, even where interpolated winds overshoot.
  double speed_cap() const { return 1.05 * top_speed; }
  /// The fastest wind carries air a few points in this time.
  double plume_step() const;
  /// Longer steps are unstable, or follow the winds too poorly.
  double longest_step() const;
  /// More is unstable with this time step.
  double largest_hyperviscosity() const;
};

/// A close bound, in 1/m², on the magnitude of the discrete Laplacian.
double largest_eigenvalue(int ne);

Method default_method(SchemeKind scheme, int ne, double top_speed);

}  // namespace seiche::transport
