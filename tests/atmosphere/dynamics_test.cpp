#include <numbers>

#include "modules/atmosphere/atmosphere.hpp"
#include "modules/stencil/reduce.hpp"
#include "tests/support/testing.hpp"

namespace seiche::atmosphere {
namespace {

using std::numbers::pi;

void advance(Model& model, double dt, int steps) {
  for (int step = 0; step < steps; ++step) model.step(dt, step);
}

double largest_magnitude(const stencil::Field<>& field) {
  return std::max(stencil::maximum(field), -stencil::minimum(field));
}

/// A normal mode of the linearised equations, in isothermal air on an f-plane between rigid lids,
/// carried by a uniform wind.
struct InertiaGravityWave {
  static constexpr double temperature = 250;
  static constexpr double length = 60e3;
  static constexpr double top = 10e3;
  static constexpr double wind = 20;
  static constexpr double coriolis = 1e-3;
  static constexpr double amplitude = 1e-5;  // of w, m/s
  static constexpr double k = 2 * pi / length;
  static constexpr double m = pi / top;
  static constexpr double sound2 = heat_ratio * gas_constant * temperature;
  static constexpr double buoyancy2 = gravity * gravity / (heat_capacity * temperature);
  static constexpr double scale_height = gas_constant * temperature / gravity;
  static constexpr double eckart = gravity / sound2 - .5 / scale_height;

  Sounding sounding{UniformStability{temperature, standard_pressure, std::sqrt(buoyancy2)}};
  double frequency = [] {
    const double f2 = coriolis * coriolis;
    const double vertical = m * m + eckart * eckart;
    const double b = sound2 * (k * k + vertical) + buoyancy2 + f2;
    const double c = sound2 * (k * k * buoyancy2 + f2 * vertical) + f2 * buoyancy2;
    return std::sqrt((b - std::sqrt(b * b - 4 * c)) / 2);
  }();
  /// u over pressure per density.
  double response = k * frequency / (frequency * frequency - coriolis * coriolis);

  double phase(double x, double t) const { return k * (x - wind * t) - frequency * t; }
  static double growth(double z) { return amplitude * std::exp(z / (2 * scale_height)); }
  /// The amplitude of pressure over density.
  double potential(double z) const {
    return growth(z) * (m * std::cos(m * z) - eckart * std::sin(m * z)) /
           (frequency / sound2 - k * response);
  }
  double buoyancy(double x, double z) const {
    return growth(z) * buoyancy2 / frequency * std::sin(m * z) * std::sin(phase(x, 0));
  }
  double w(double x, double z, double t) const {
    return growth(z) * std::sin(m * z) * std::cos(phase(x, t));
  }
};

/// The largest error of w after one period, relative to the amplitude.
double gravity_wave_error(int refinement) {
  using Wave = InertiaGravityWave;
  const Wave wave;
  const Offset points{20 * refinement, 1, 8 * refinement};
  const double dx = Wave::length / points.i;
  const double dz = Wave::top / points.k;
  DynamicalCore core(Communicator::self(),
                     {.points = points,
                      .spacing = {dx, dx, dz},
                      .sounding = wave.sounding,
                      .wind = WindProfile::uniform(Wave::wind, 0),
                      .coriolis = Wave::coriolis,
                      .acoustic_steps = 6},
                     [](Offset) { return 0.0; });
  core.initialise([&](Weather& weather) {
    const auto x = [&](Offset p) { return (p.i + .5) * dx; };
    const auto z = [&](Offset p) { return (p.k + .5) * dz; };
    weather.flow.u.fill_interior([&](Offset p) {
      return Wave::wind + wave.response * wave.potential(z(p)) * std::sin(wave.phase(p.i * dx, 0));
    });
    weather.flow.v.fill_interior([&](Offset p) {
      return -Wave::coriolis / wave.frequency * wave.response * wave.potential(z(p)) *
             std::cos(wave.phase(x(p), 0));
    });
    weather.flow.w.fill_interior([&](Offset p) { return wave.w(x(p), p.k * dz, 0); });
    weather.flow.theta.fill_interior([&](Offset p) {
      return wave.sounding.theta(z(p)) * (1 + wave.buoyancy(x(p), z(p)) / gravity);
    });
    weather.density.fill_interior([&](Offset p) {
      const double compression =
          wave.potential(z(p)) * std::sin(wave.phase(x(p), 0)) / Wave::sound2;
      return wave.sounding.density(z(p)) * (1 + compression - wave.buoyancy(x(p), z(p)) / gravity);
    });
  });

  // The damping of sound is of first order in time, so the step shrinks faster than the cells.
  const double period = 2 * pi / wave.frequency;
  const int steps = 40 * refinement * refinement;
  advance(core, period / steps, steps);
  const std::vector<double> w = core.weather().flow.w.values();
  double error = 0;
  for (int n = 0; n < points.i * points.k; ++n) {
    const int level = n / points.i;
    error = std::max(error, std::abs(w[n] - wave.w((n % points.i + .5) * dx, level * dz, period)));
  }
  return error / Wave::amplitude;
}

TEST(DynamicalCore, GravityWaveConvergesToTheLinearSolution) {
  const double coarse = gravity_wave_error(1);
  const double medium = gravity_wave_error(2);
  const double fine = gravity_wave_error(4);
  RecordProperty("errors", formatted("{:.3g} {:.3g} {:.3g}", coarse, medium, fine));
  EXPECT_GT(std::log2(coarse / medium), 1.8);
  EXPECT_GT(std::log2(medium / fine), 1.8);
  EXPECT_LT(fine, 0.01);
}

/// Fills the weather from a sounding, with a warm spot if `warmth` is not zero.
void start_from(DynamicalCore& core, const Sounding& sounding, double wind, double warmth) {
  core.initialise([&](Weather& weather) {
    const auto spot = [](Offset p) {
      return std::exp(-std::pow(std::hypot(p.i - 8, p.j - 5, p.k - 3) / 2, 2));
    };
    const auto warming = [&](Offset p) { return 1 + warmth / 300 * spot(p); };
    weather.flow.theta.fill_interior(
        [&](Offset p) { return sounding.theta(core.height(p)) * warming(p); });
    weather.density.fill_interior(
        [&](Offset p) { return sounding.density(core.height(p)) / warming(p); });
    weather.flow.u.fill_interior([&](Offset) { return wind; });
    weather.flow.v.fill_interior([&](Offset) { return -wind / 2; });
    if (weather.tracers.empty()) return;
    weather.tracers[0].fill_interior([&](Offset p) { return spot(p) > 0.2 ? 1 : 0; });
    weather.tracers[1].fill_interior([&](Offset) { return 0.5; });
  });
}

/// The strongest wind after four hours, over a ridge of 1 km with slopes of 13%.
double spurious_wind(const Sounding& actual) {
  DynamicalCore core(Communicator::self(),
                     {.points = {48, 1, 30}, .spacing = {1000, 1000, 400}, .sounding = Sounding()},
                     [](Offset p) { return 1000 / (1 + std::pow((p.i - 23.5) / 5, 2)); });
  start_from(core, actual, 0, 0);
  advance(core, 15, 960);
  const Weather weather = core.weather();
  return std::max(largest_magnitude(weather.flow.u), largest_magnitude(weather.flow.w));
}

TEST(DynamicalCore, AirAtRestOverAHillStaysNearlyAtRest) {
  const double same = spurious_wind({});
  const double other = spurious_wind(Sounding({290, 101300, 0.015}));
  RecordProperty("winds", formatted("{:.3g} {:.3g}", same, other));
  EXPECT_LT(same, 1e-9);
  EXPECT_LT(other, 0.01);  // the reference sounding hides none of this one's error
}

std::unique_ptr<DynamicalCore> stirred_air(const Communicator& comm) {
  auto core = std::make_unique<DynamicalCore>(
      comm,
      DynamicsOptions{.points = {21, 13, 12},
                      .spacing = {1000, 1200, 600},
                      .sounding = Sounding(),
                      .wind = WindProfile::uniform(12, -6),
                      .coriolis = 1e-4,
                      .viscosity = 50,
                      .absorber = {2000, 3000},
                      .tracers = {"spot", "uniform"}},
      [](Offset p) { return 500 / (1 + std::pow(std::hypot(p.i - 12, p.j - 6) / 3, 2)); });
  start_from(*core, {}, 12, 5);
  return core;
}

double tracer_mass(DynamicalCore& core) {
  const auto fields = core.prognostic_fields();
  const std::vector<double> mass = fields[0].values();
  const std::vector<double> ratio = fields[5].values();
  return core.domain().comm().sum(std::inner_product(mass.begin(), mass.end(), ratio.begin(), 0.0));
}

TEST(ParallelDynamicalCore, ConservesAirAndTracers) {
  const auto core = stirred_air(Communicator::world());
  const double air = core->total_mass();
  const double spot = tracer_mass(*core);
  advance(*core, 10, 60);
  EXPECT_NEAR(core->total_mass() / air, 1, 1e-14);
  EXPECT_NEAR(tracer_mass(*core) / spot, 1, 1e-13);
  const Weather weather = core->weather();
  EXPECT_GT(largest_magnitude(weather.flow.w), 0.3);
  EXPECT_GE(stencil::minimum(weather.tracers[0]), 0);
  EXPECT_NEAR(stencil::minimum(weather.tracers[1]), 0.5, 1e-12);
  EXPECT_NEAR(stencil::maximum(weather.tracers[1]), 0.5, 1e-12);
}

TEST(ParallelDynamicalCore, AnyDecompositionGivesTheSameBits) {
  const auto shared = stirred_air(Communicator::world());
  const auto alone = stirred_air(Communicator::self());
  advance(*shared, 10, 5);
  advance(*alone, 10, 5);
  const auto parts = shared->prognostic_fields();
  const auto wholes = alone->prognostic_fields();
  for (std::size_t n = 0; n < parts.size(); ++n) {
    EXPECT_EQ(parts[n].values(), download(wholes[n].view(), shared->domain().block()));
  }
  EXPECT_EQ(shared->stable_step(), alone->stable_step());
  EXPECT_EQ(shared->total_mass(), alone->total_mass());
}

}  // namespace
}  // namespace seiche::atmosphere
