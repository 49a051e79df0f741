// The parts of a time step that belong to open walls.

#include "modules/atmosphere/kernels/open_walls.hpp"

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/stencil/apply.hpp"

namespace seiche::atmosphere {

struct Difference {
  constexpr auto operator()(Quantity a, Quantity b) const {
    return stage([&](Point p) { return a(p) - b(p); });
  }
};

void DynamicalCore::remember_surroundings() {
  first_pressure_ = make_field("pressure_first");
  apply(domain_, first_pressure_, Difference{}, pressure_, reference_pressure_);
  for (const Field& tracer : tracers_) {
    first_tracers_.emplace_back(make_field(tracer.name() + "_first")).assign(tracer.values());
  }
  admit_inflow(0);
}

bool DynamicalCore::pressure_balances_base_wind() const {
  stencil::GlobalSum balanced, whole;
  apply(domain_, std::tie(balanced, whole), BaseWindBalance{}, first_pressure_, now_.mass,
        reference_mass_, reference_wind_, terrain_, options_.spacing, options_.coriolis);
  return balanced > .5 * whole;
}

void DynamicalCore::radiate(const Conserved<Field>& stage, double dt) {
  std::array slow{slow_.u, slow_.v};
  apply(domain_, slow, Radiate{}, slow, stage, std::array{first_flow_.u, first_flow_.v},
        law_.offset, first_pressure_, terrain_, options_.spacing, dt);
}

void DynamicalCore::advance_between_walls(const Conserved<Field>& from, double dt) {
  apply(domain_, std::tie(next_.u, next_.v), AdvanceBetweenWalls{}, from, slow_, pressure_,
        terrain_, options_.spacing, dt);
}

void DynamicalCore::admit_inflow(double dt) {
  apply(domain_, std::tie(next_.u, next_.v, next_.w, next_.theta), AdmitInflow{}, now_, first_flow_,
        options_.spacing, dt);
  std::swap(now_, next_);
  std::swap(now_.mass, next_.mass);  // which has not changed
}

}  // namespace seiche::atmosphere
