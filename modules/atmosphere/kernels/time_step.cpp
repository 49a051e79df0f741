// The time step of the dynamical core.

#include <cmath>

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/kernels/acoustic.hpp"
#include "modules/atmosphere/kernels/slow.hpp"
#include "modules/atmosphere/kernels/tracer.hpp"
#include "modules/stencil/apply.hpp"

namespace seiche::atmosphere {

void DynamicalCore::step(double dt, std::int64_t number) {
  const int steps = acoustic_steps(dt);
  for (const int fraction : {3, 2, 1}) {
    find_slow_tendencies(fraction == 3 ? now_ : next_);
    if (is_open()) radiate(fraction == 3 ? now_ : next_, dt);
    take_acoustic_steps(dt / fraction, ceil_div(steps, fraction),
                        fraction == 1 && !tracers_.empty());
  }
  if (!tracers_.empty()) move_tracers(dt, number % 2 == 0);
  std::swap(now_, next_);
  if (options_.moist) make_rain(dt);
  if (options_.absorber.active()) absorb(dt);
  if (is_open()) admit_inflow(dt);
}

void DynamicalCore::find_slow_tendencies(const Conserved<Field>& stage) {
  const Spacing<double>& spacing = options_.spacing;
  apply(domain_, std::tie(flow_, level_flux_, law_, pressure_), Diagnose{}, stage, now_.theta,
        reference_pressure_, terrain_, spacing);
  apply(domain_, std::tie(slow_.u, slow_.v), HorizontalTendencies{}, stage, flow_, level_flux_,
        law_.offset, reference_mass_, reference_wind_, terrain_, spacing, options_.coriolis);
  apply(domain_, std::tie(slow_.w, slow_.theta), VerticalTendencies{}, stage, flow_, level_flux_,
        law_.offset, reference_mass_, terrain_, spacing);
  if (options_.viscosity > 0) {
    apply(domain_, slow_, AddViscosity{}, slow_, stage.mass, flow_, reference_theta_,
          reference_wind_, terrain_, spacing, options_.viscosity);
  }
}

void DynamicalCore::take_acoustic_steps(double duration, int count, bool for_tracers) {
  const Spacing<double>& spacing = options_.spacing;
  const double dt = duration / count;
  for (int n = 0; n < count; ++n) {
    const Conserved<Field>& from = n == 0 ? now_ : next_;
    if (is_open()) {
      advance_between_walls(from, dt);
    } else {
      apply(domain_, std::tie(next_.u, next_.v), AdvanceHorizontal{}, from, slow_, pressure_,
            terrain_, spacing, dt);
    }
    apply(domain_, std::tie(next_.mass, next_.w, next_.theta, pressure_), AdvanceVertical{},
          Conserved<Field>{from.mass, next_.u, next_.v, from.w, from.theta}, slow_, flow_.theta,
          law_.slope, terrain_, spacing, dt);
    if (for_tracers) {
      apply(domain_, crossings_, AddCrossings{}, crossings_, n == 0 ? 0.0 : 1.0, next_, spacing,
            dt);
    }
  }
}

void DynamicalCore::absorb(double dt) {
  apply(domain_, std::tie(now_.u, now_.v, now_.w, now_.theta), Absorb{}, now_, first_flow_,
        top_rate_, side_rate_, dt);
}

}  // namespace seiche::atmosphere
