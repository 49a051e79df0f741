// From one vertical coordinate to another, however far apart their levels lie. A coordinate rises
// or falls all along each column.
#pragma once

#include "modules/stencil/column.hpp"

namespace seiche::stencil {

/// Linear interpolation of `q`, which is given at `from`, to `to`; constant beyond the ends.
struct VerticalInterpolation {
  constexpr Quantity operator()(Quantity q, Quantity from, Quantity to) const {
    return stage(to.on(), [&](Point p) {
      const Value m = from.level_of(p, to(p));
      const Value share =
          clamp((to(p) - from.at(p, m)) / (from.at(p, m + 1.) - from.at(p, m)), 0., 1.);
      return q.at(p, m) + share * (q.at(p, m + 1.) - q.at(p, m));
    });
  }
};

/// Remaps the layers' means `q` from between the interfaces `from` to between those of `to`, and
/// keeps the column's integral if both have the same ends. Layers are uniform.
struct ConservativeRemap {
  constexpr Quantity operator()(Quantity q, Quantity from, Quantity to) const {
    const Quantity integral = forward(On::interfaces, [&](Point p, Quantity self) {
      return p.if_has(-K, self(p - K) + q(p - K) * (from(p) - from(p - K)));
    });
    const Quantity moved = VerticalInterpolation{}(integral, from, to);
    return stage([&](Point p) { return (moved(p + K) - moved(p)) / (to(p + K) - to(p)); });
  }
};

}  // namespace seiche::stencil
