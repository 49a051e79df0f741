// Rotating shallow water on a doubly periodic f-plane: Sadourny's energy-conserving scheme on a
// C grid, with three Runge-Kutta stages. Each level of the grid is a lake of its own, so one step
// advances a whole ensemble.
#pragma once

#include <span>
#include <tuple>

#include "modules/atmosphere/model.hpp"
#include "modules/atmosphere/options.hpp"

namespace seiche::atmosphere {

/// The depth in m at the centres; the velocities in m/s on the west and the south faces.
template <class T>
struct Water {
  T h, u, v;
  constexpr auto members() const { return std::tie(h, u, v); }
};

class ShallowWater : public Model {
 public:
  /// The state starts as zeros.
  ShallowWater(const Communicator& comm, const ShallowWaterOptions& options);

  Water<stencil::Field<>>& state() { return state_; }

  /// Sets the depth from a function of x, y and the member, and the velocities to zero or, if
  /// `balanced`, to the geostrophic ones. Cell (i, j) has its centre at ((i + 1/2) dx, (j + 1/2)
  /// dy).
  void set_depth(const std::function<double(double, double, int)>& depth, bool balanced);

  /// A forecast for data assimilation. `states` holds this rank's block in the order (member,
  /// variable h u v, j, i), and is advanced in place by `duration` seconds in `steps` equal steps.
  /// Throws a RunFailure that names the longest stable step if those are longer.
  void forecast(std::span<double> states, double duration, int steps);

  const stencil::Domain& domain() const override { return domain_; }
  void step(double dt, std::int64_t number) override;
  double stable_step() override;
  double total_mass() override;
  std::vector<stencil::AnyField<double>> prognostic_fields() const override;
  std::vector<Variable> variables() override;
  std::vector<Total> totals() override {
    return {{"total_mass", "volume of all water", "m3", total_mass()}};
  }

 private:
  ShallowWaterOptions options_;
  stencil::Domain domain_;
  Water<stencil::Field<>> state_, first_stage_, second_stage_;
};

}  // namespace seiche::atmosphere
