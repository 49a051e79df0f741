// The transport of the water and the other tracers.

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/kernels/tracer.hpp"
#include "modules/stencil/apply.hpp"

namespace seiche::atmosphere {

void DynamicalCore::move_tracers(double dt, bool i_first) {
  // The last stage is over, so its fields are free.
  Field& mass = slow_.u;
  Field& rising = slow_.v;
  Field& moved = slow_.w;
  Field& mixed = slow_.theta;
  apply(domain_, std::tie(mass, rising), VerticalCrossings{}, now_.mass, next_.mass, crossings_);

  for (std::size_t n = 0; n < tracers_.size(); ++n) {
    const bool is_water = options_.moist && n < water_names.size();
    const bool mixes = is_water && options_.viscosity > 0;
    if (mixes) {
      apply(domain_, mixed, MixWater{}, tracers_[n], reference_vapour_, n == 0 ? 1.0 : 0.0,
            now_.mass, terrain_, options_.spacing, options_.viscosity * dt);
    }
    const Field& q = mixes ? mixed : tracers_[n];
    const auto move = [&](auto periodic, auto open) {
      if (!is_open()) return apply(domain_, moved, periodic, q, now_.mass, crossings_);
      stencil::GlobalSum entered;
      apply(domain_, std::tie(moved, entered), open, q, first_tracers_[n], now_.mass, crossings_);
      if (is_water) water_entered_ += entered;
    };
    if (i_first) {
      move(MoveHorizontally<true>{}, MoveBetweenWalls<true>{});
    } else {
      move(MoveHorizontally<false>{}, MoveBetweenWalls<false>{});
    }
    apply(domain_, tracers_[n], MoveVertically{}, moved, mass, rising, next_.mass);
  }
}

}  // namespace seiche::atmosphere
