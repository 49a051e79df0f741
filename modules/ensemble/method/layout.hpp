// The shape of an ensemble: a state's layout, its members and how each variable is treated.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/grid/state_layout.hpp"
#include "modules/ensemble/method/options.hpp"
#include "modules/observations/observation.hpp"

namespace seiche::ensemble {

/// What it means that a value is zero in every member. Some models store zeros on land and no mask,
/// which looks just like open water beside sea ice, or clear air beside a cloud.
enum class Zeros { values, land };

/// How the filter treats one variable.
struct VariableOptions {
  bool update = true;
  Distribution distribution = {};
  Zeros zeros = Zeros::values;
};

/// How distances are measured between the points that `to_point` gives.
struct DistanceMetric {
  bool spherical;
  bool wraps;  ///< the shorter way round, along each axis that has a finite period
  double period_x;
  double period_y;

  /// Through the sphere, or across the plane or ring.
  double chord(const Vec3& a, const Vec3& b) const {
    const auto shorter = [](double apart, double period) {
      return std::min(apart, period - apart);
    };
    return norm({shorter(std::abs(a.x - b.x), period_x), shorter(std::abs(a.y - b.y), period_y),
                 a.z - b.z});
  }
};

/// Identity observations count through the variables in their order.
struct Layout : StateLayout {
  int members = 0;
  std::map<int, VariableOptions> options = {};  ///< by variable, for those that have any
  /// In metres, of a plane whose opposite edges meet. Localization reaches across them.
  std::array<double, 2> periods{unlimited, unlimited};
  /// (grid, column): about what share of its values is not masked. It serves only to balance the
  /// ranks' work, and may be left empty, for any grid or all.
  std::vector<std::vector<float>> wet_shares = {};

  VariableOptions options_of(int variable) const {
    const auto found = options.find(variable);
    VariableOptions own = found != options.end() ? found->second : VariableOptions{};
    // A thickness is kept positive column by column instead, so that its sum is kept.
    if (variables[variable].non_negative && !variables[variable].is_layer_thickness())
      own.distribution.bounds.lower = std::max(own.distribution.bounds.lower, 0.0);
    return own;
  }
  bool updates(int variable) const {
    return !variables[variable].auxiliary && options_of(variable).update;
  }
  DistanceMetric metric() const {
    const double period_x = geometry() == Geometry::ring ? 1 : periods[0];
    return {geometry() == Geometry::sphere, period_x < unlimited || periods[1] < unlimited,
            period_x, periods[1]};
  }
};

}  // namespace seiche::ensemble
