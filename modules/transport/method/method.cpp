#include "modules/transport/method/method.hpp"

#include <algorithm>
#include <cmath>

#include "modules/transport/method/gnomonic.hpp"

namespace seiche::transport {
namespace {

/// A step of `courant` crosses that many mean point spacings, but no more than `angle` radians.
struct StepRule {
  double courant;
  double angle;
};

// An Euler stage keeps an element's mean within its old values, which is what the limiter needs, up
// to a Courant number of 0.235. The elements at the cube's corners set that limit.
constexpr StepRule default_eulerian{0.23, pi};
constexpr StepRule longest_eulerian{0.5, pi};
constexpr StepRule default_semi_lagrangian{6, 0.25};
constexpr StepRule unbroken_plume{2.5, pi};
constexpr StepRule longest_semi_lagrangian{24, 0.5};

/// In units of speed times spacing cubed, from HOMME's settings for the deformational flow.
constexpr double default_hyperviscosity = 6.4e-4;
/// The narrowest element, relative to those on the equator.
constexpr double narrowest = 0.7;

double step_by(const StepRule& rule, const Method& method) {
  return std::min(rule.courant * mean_spacing(method.ne), rule.angle * earth_radius) /
         std::max(method.top_speed, gentle_wind);
}

}  // namespace

Method Method::at_speed(double speed) const {
  Method other = *this;
  other.top_speed = std::max(speed, gentle_wind);
  other.time_step *= top_speed / other.top_speed;
  other.hyperviscosity *= other.top_speed / top_speed;
  return other;
}

int Method::reach() const {
  if (scheme == SchemeKind::eulerian) return 0;
  const double angle = 2 * std::asin(speed_cap() * time_step / (2 * earth_radius));
  return 1 + static_cast<int>(angle / (narrowest * pi / (2 * ne)));
}

double Method::plume_step() const { return step_by(unbroken_plume, *this); }

double Method::longest_step() const {
  return step_by(scheme == SchemeKind::eulerian ? longest_eulerian : longest_semi_lagrangian,
                 *this);
}

double Method::largest_hyperviscosity() const {
  return 2 / (std::pow(largest_eigenvalue(ne), 2) * time_step);
}

double largest_eigenvalue(int ne) {
  return std::sqrt(755 + 400.0 / (ne * ne)) / std::pow(mean_spacing(ne), 2);
}

Method default_method(SchemeKind scheme, int ne, double top_speed) {
  Method method{.scheme = scheme, .ne = ne, .top_speed = top_speed};
  const bool eulerian = scheme == SchemeKind::eulerian;
  method.time_step = step_by(eulerian ? default_eulerian : default_semi_lagrangian, method);
  if (eulerian) {
    method.hyperviscosity = default_hyperviscosity * top_speed * std::pow(mean_spacing(ne), 3);
  }
  return method;
}

}  // namespace seiche::transport
