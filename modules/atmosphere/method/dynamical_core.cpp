// The set-up of the dynamical core, and the limits of its steps.

#include <numbers>

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/atmosphere/kernels/state.hpp"
#include "modules/atmosphere/method/column_sample.hpp"
#include "modules/stencil/apply.hpp"
#include "modules/stencil/reduce.hpp"

namespace seiche::atmosphere {
namespace {

/// From 1 at a distance of zero to 0 at `width` and beyond.
double taper(double distance, double width) {
  return distance < width ? std::pow(std::cos(std::numbers::pi / 2 * distance / width), 2) : 0;
}

double height_over(double ground, int level, const DynamicsOptions& options) {
  const double zeta = (level + .5) * options.spacing.z;
  return ground + zeta * (1 - ground / (options.points.k * options.spacing.z));
}

}  // namespace

Conserved<stencil::Field<>> DynamicalCore::make_state() const {
  return {make_field("mass"), make_field("mass_u"), make_field("mass_v"), make_field("mass_w"),
          make_field("mass_theta")};
}

Flow<stencil::Field<>> DynamicalCore::make_flow(const std::string& suffix) const {
  return {make_field("u" + suffix), make_field("v" + suffix), make_field("w" + suffix),
          make_field("theta" + suffix)};
}

DynamicalCore::DynamicalCore(const Communicator& comm, const DynamicsOptions& options,
                             const std::function<double(Offset)>& terrain)
    : options_(options),
      domain_(comm, {.grid = options.grid(), .halo = 3}),
      terrain_{make_field<Axes::ij>("terrain"), make_field<Axes::ij>("inverse_stretch")},
      reference_mass_(make_field("reference_mass")),
      reference_pressure_(make_field("reference_pressure")),
      reference_theta_(make_field("reference_theta")),
      reference_wind_{make_field("reference_u"), make_field("reference_v")},
      now_(make_state()),
      next_(make_state()),
      flow_(make_flow("")),
      slow_(make_flow("_tendency")),
      level_flux_(make_field("level_flux")),
      pressure_(make_field("pressure")),
      law_{make_field("pressure_offset"), make_field("pressure_slope")} {
  if (options.moist) {
    for (const char* name : water_names) tracers_.push_back(make_field(name));
    precipitation_ = make_field<Axes::ij>("precipitation");
  }
  for (const std::string& name : options.tracers) tracers_.push_back(make_field(name));
  if (!tracers_.empty()) crossings_ = {make_field("crossing_x"), make_field("crossing_y")};
  if (options.absorber.active() || is_open()) first_flow_ = make_flow("_first");
  if (options.absorber.active()) make_absorber();
  set_terrain(terrain);
}

void DynamicalCore::set_terrain(const std::function<double(Offset)>& terrain) {
  const double top = options_.points.k * options_.spacing.z;
  terrain_.height.fill_interior(terrain);
  if (const double highest = stencil::maximum(terrain_.height); !(highest <= top / 2)) {
    throw InputError(
        "the terrain reaches {:.6g} m, which is above half the lid's {:.6g} m; add "
        "levels",
        highest, top);
  }
  terrain_.inverse_stretch.fill_interior([&](Offset p) { return top / (top - terrain(p)); });
  std::array faces{make_field<Axes::ij>("west_ground"), make_field<Axes::ij>("south_ground")};
  apply(domain_, faces, OnSideFaces{}, terrain_.height);
  ground_ = {terrain_.height.values(), faces[0].values(), faces[1].values()};
}

double DynamicalCore::height(Offset point, Place place) const {
  const Box block = domain_.block();
  const Offset local = point - block.low;
  const std::vector<double>& ground = ground_.at(static_cast<std::size_t>(place));
  return height_over(ground.at(local.i + local.j * block.size().i), point.k, options_);
}

double DynamicalCore::lowest_height() const {
  return height_over(stencil::minimum(terrain_.height), 0, options_);
}

void DynamicalCore::make_absorber() {
  const auto& [top_depth, side_width, rate] = options_.absorber;
  top_rate_ = domain_.field<double, Axes::k>("top_rate");
  side_rate_ = domain_.field<double, Axes::ij>("side_rate");
  const Offset size = options_.points;
  const Spacing<double> spacing = options_.spacing;
  top_rate_.fill([=, depth = top_depth, most = rate](Offset p) {
    return most * taper((size.k - p.k - .5) * spacing.z, depth);
  });
  side_rate_.fill([=, width = side_width, most = rate](Offset p) {
    const auto near_seam = [&](int index, int count, double length) {
      return count == 1 ? 0 : taper((std::min(index, count - 1 - index) + .5) * length, width);
    };
    return most * std::max(near_seam(p.i, size.i, spacing.x), near_seam(p.j, size.j, spacing.y));
  });
}

void DynamicalCore::initialise(const std::function<void(Weather&)>& fill) {
  const bool remembered = options_.absorber.active() || is_open();
  Weather initial{level_flux_, remembered ? first_flow_ : flow_, passive_tracers(), {}};
  if (options_.moist) initial.water = {tracers_[0], tracers_[1], tracers_[2]};
  fill(initial);
  if (options_.moist) to_shares_of_mass(initial);
  apply(domain_, now_, FromWeather{}, initial.density, initial.flow, terrain_, options_.spacing);

  const Weather start = weather();
  apply(domain_, law_.slope, SoundRate{}, start.density, pressure_, terrain_, options_.spacing,
        domain_.blocks().is_slice() ? 0.0 : 1.0);
  sound_rate_ = stencil::maximum(law_.slope);
  const bool wind_is_fitted = !options_.wind;
  fit_base_state(start);
  set_base_state();
  if (!is_open()) return;
  remember_surroundings();
  // Between walls the state can hold the pressure gradient that the base wind would stand for.
  if (wind_is_fitted && pressure_balances_base_wind()) {
    options_.wind = WindProfile{};
    set_base_state();
  }
}

void DynamicalCore::fit_base_state(const Weather& initial) {
  const auto sample_at = [&](Place place) {
    return ColumnSample(domain_, [&](Offset p) { return height(p, place); });
  };
  if (!options_.sounding) {
    const ColumnSample sample = sample_at(Place::centre);
    const Columns theta = sample.of(initial.flow.theta);
    Columns vapour = options_.moist ? sample.of(initial.water[0]) : theta;
    if (!options_.moist) {
      for (HeightProfile& column : vapour) std::ranges::fill(column.values, 0);
    }
    options_.sounding = fit_sounding(theta, vapour, sample.of(pressure_));
  }
  if (!options_.wind) {
    options_.wind = {fit_wind(sample_at(Place::west_face).of(initial.flow.u)),
                     fit_wind(sample_at(Place::south_face).of(initial.flow.v))};
  }
}

void DynamicalCore::set_base_state() {
  const Sounding& sounding = options_.sounding.value();
  const WindProfile& wind = options_.wind.value();
  reference_theta_.fill_interior([&](Offset p) { return sounding.density_theta(height(p)); });
  reference_pressure_.fill_interior([&](Offset p) { return sounding.pressure(height(p)); });
  apply(domain_, reference_mass_, MassAtRest{}, reference_pressure_, reference_theta_, terrain_);
  reference_wind_[0].fill_interior([&](Offset p) { return wind.u(height(p, Place::west_face)); });
  reference_wind_[1].fill_interior([&](Offset p) { return wind.v(height(p, Place::south_face)); });
  if (options_.moist && options_.viscosity > 0) {
    reference_vapour_ = make_field("reference_vapour");
    reference_vapour_.fill_interior([&](Offset p) {
      const double vapour = sounding.vapour(height(p));
      return vapour / (1 + vapour);
    });
  }
}

std::vector<stencil::Field<>> DynamicalCore::passive_tracers() const {
  return {tracers_.end() - std::ssize(options_.tracers), tracers_.end()};
}

Weather DynamicalCore::weather() {
  apply(domain_, std::tie(level_flux_, flow_, pressure_), ToWeather{}, now_, terrain_);
  Weather weather{level_flux_, flow_, passive_tracers(), {}};
  if (options_.moist) to_mixing_ratios(weather);
  return weather;
}

int DynamicalCore::acoustic_steps(double dt) const {
  constexpr double margin = 1.15;  // for air that warms, and for the wind
  if (options_.acoustic_steps > 0) return options_.acoustic_steps;
  return static_cast<int>(
      std::clamp<double>(std::ceil(margin * dt * sound_rate_), 1, max_acoustic_steps));
}

double DynamicalCore::stable_step() {
  // The water is mixed by one forward step, which bears a decay of 2 where three stages bear 2.5.
  const double viscosity = options_.viscosity * (options_.moist ? 1.25 : 1);
  apply(domain_, slow_.u, SlowRate{}, now_, terrain_, options_.spacing,
        domain_.blocks().is_slice() ? 0.0 : 1.0, viscosity, options_.coriolis,
        tracers_.empty() ? 0.0 : 1.0);
  const int steps = options_.acoustic_steps > 0 ? options_.acoustic_steps : max_acoustic_steps;
  return std::min(1 / stencil::maximum(slow_.u), steps / sound_rate_);
}

}  // namespace seiche::atmosphere
