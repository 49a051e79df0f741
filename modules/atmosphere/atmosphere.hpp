// A compressible, non-hydrostatic atmosphere over terrain, dry or with warm rain. Three Runge-Kutta
// stages carry the slow terms, and each is split into acoustic steps.
//
// Moist air is stepped as dry air would be: its mass includes all water, and its theta is the
// density potential temperature. The water moves as tracers, in shares of that mass.
#pragma once

#include "modules/atmosphere/model.hpp"
#include "modules/atmosphere/options.hpp"

namespace seiche::atmosphere {

/// The state as people measure it. Winds lie on the west, south and lower faces.
struct Weather {
  stencil::Field<> density;  ///< Of the air with its water, kg/m3
  Flow<stencil::Field<>> flow;
  std::vector<stencil::Field<>> tracers;  ///< For each kg of that density
  /// Vapour, cloud and rain, in kg for each kg of dry air; empty in a dry model.
  std::vector<stencil::Field<>> water;
};

/// Of moist air, in kg. `held + fallen - entered` does not change.
struct WaterBudget {
  double held = 0;     ///< By the air
  double fallen = 0;   ///< On the ground, since the start
  double entered = 0;  ///< Through open walls, less what has left
};

/// All functions but `height` and `acoustic_steps` are collective.
class DynamicalCore : public Model {
 public:
  /// `terrain` gives the height of the ground in m for each global column of this rank's block.
  DynamicalCore(const Communicator& comm, const DynamicsOptions& options,
                const std::function<double(Offset)>& terrain);

  /// In m, of a cell's centre or its west or south face, for the global points of this rank's
  /// block.
  double height(Offset point, Place place = Place::centre) const;
  /// Of all cells' centres.
  double lowest_height() const;

  /// `fill` sets the interior of the fields that it is given, which start as zeros.
  void initialise(const std::function<void(Weather&)>& fill);

  /// Holds until the next step, or call of `stable_step`.
  Weather weather();
  WaterBudget water_budget();
  int acoustic_steps(double dt) const;

  const stencil::Domain& domain() const override { return domain_; }
  void step(double dt, std::int64_t number) override;
  double stable_step() override;
  double total_mass() override;
  std::vector<stencil::AnyField<double>> prognostic_fields() const override;
  double* running_sum() override { return options_.moist ? &water_entered_ : nullptr; }
  std::vector<Variable> constant_variables() override;
  std::vector<Variable> variables() override;
  std::vector<Total> totals() override;

 private:
  using Field = stencil::Field<>;

  bool is_open() const { return options_.open_x || options_.open_y; }
  /// It repeats its last values beyond an open wall.
  template <Axes axes = Axes::ijk>
  stencil::Field<double, axes> make_field(const std::string& name) const;
  Conserved<Field> make_state() const;
  Flow<Field> make_flow(const std::string& suffix) const;
  void set_terrain(const std::function<double(Offset)>& terrain);
  void make_absorber();
  void fit_base_state(const Weather& initial);
  void set_base_state();
  std::vector<Field> passive_tracers() const;

  void find_slow_tendencies(const Conserved<Field>& stage);
  void take_acoustic_steps(double duration, int count, bool for_tracers);
  void absorb(double dt);
  void move_tracers(double dt, bool i_first);

  void remember_surroundings();
  bool pressure_balances_base_wind() const;
  void radiate(const Conserved<Field>& stage, double dt);
  void advance_between_walls(const Conserved<Field>& from, double dt);
  void admit_inflow(double dt);

  void to_shares_of_mass(const Weather& weather);
  void to_mixing_ratios(Weather& weather);
  void make_rain(double dt);

  DynamicsOptions options_;
  stencil::Domain domain_;
  Terrain<stencil::Surface<>> terrain_;
  std::array<std::vector<double>, 3> ground_;  // on the host, by Place
  double sound_rate_ = 0;                      // the inverse of the longest stable acoustic step

  // The base state. The vapour is there only for the viscosity.
  Field reference_mass_, reference_pressure_, reference_theta_, reference_vapour_;
  std::array<Field, 2> reference_wind_;

  Conserved<Field> now_, next_;
  std::vector<Field> tracers_;  // in moist air, vapour, cloud and rain come first
  stencil::Surface<> precipitation_;
  double water_entered_ = 0;

  // Of the present Runge-Kutta stage.
  Flow<Field> flow_, slow_;
  Field level_flux_, pressure_;
  PressureLaw<Field> law_;
  std::array<Field, 2> crossings_;

  // The initial state, which absorbers and open walls hold on to.
  Flow<Field> first_flow_;
  Field first_pressure_;
  std::vector<Field> first_tracers_;
  stencil::Profile<> top_rate_;
  stencil::Surface<> side_rate_;
};

template <Axes axes>
stencil::Field<double, axes> DynamicalCore::make_field(const std::string& name) const {
  auto field = domain_.field<double, axes>(name);
  if (is_open()) field.set_boundaries(stencil::zero_gradient<double>());
  return field;
}

}  // namespace seiche::atmosphere
