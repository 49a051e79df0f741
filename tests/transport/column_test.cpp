// Mixing, settling and deposition in still, isothermal air, against their closed forms.
#include <cmath>
#include <numeric>

#include "modules/transport/method/processes.hpp"
#include "tests/support/testing.hpp"

namespace seiche::transport {
namespace {

constexpr double kelvins = 280;
constexpr double scale_height = gas_constant * kelvins / gravity;
constexpr double hour = 3600;

double height_of(double pressure) { return -scale_height * std::log(pressure / standard_pressure); }

/// Layers of that depth in m, below one that holds the rest of the air.
Problem still_column(int levels, double depth, double duration, Tracer tracer) {
  WindFunction calm{.velocity = [](auto...) { return Wind{}; }, .interval = duration};
  for (int k = levels - 1; k >= 0; --k)
    calm.levels.push_back({0, std::exp(-(k + 0.5) * depth / scale_height)});
  tracer.name = "q";
  return {.duration = duration,
          .ne = 1,
          .winds = calm,
          .tracers = {tracer},
          .temperature = kelvins,
          .output_resolution = 90};
}

template <class Profile>
Shape by_height(Profile profile) {
  return [=](const Vec3& /*place*/, double pressure) { return profile(height_of(pressure)); };
}

/// The first column at the end, and the tracer's budget as shares of what it began with or got.
struct Outcome {
  explicit Outcome(const Problem& problem) {
    Model model(Communicator::self(), make_plan(Communicator::self(), problem));
    advance(model, problem.duration);
    const Layers& layers = model.plan().winds.layers;
    ratios = model.mixing_ratios(0);
    ratios.resize(layers.count());
    for (int k = 0; k < layers.count(); ++k) {
      heights.push_back(height_of(layers.middle(k).at(standard_pressure)));
      masses.push_back(ratios[k] * layers.thickness(k).at(standard_pressure));
    }
    const Budget& budget = model.budget();
    const double all = budget.initial[0] + budget.emitted[0];
    left = model.masses()[0] / all;
    dry = budget.dry_deposited[0] / all;
    wet = budget.wet_deposited[0] / all;
    EXPECT_NEAR(left + dry + wet + budget.decayed[0] / all, 1, 1e-13);
  }
  double mean_height() const {
    return std::inner_product(masses.begin(), masses.end(), heights.begin(), 0.0) /
           std::reduce(masses.begin(), masses.end());
  }

  std::vector<double> heights, ratios, masses;
  double left, dry, wet;
};

TEST(Column, AGaussianSpreadsAndSinksIntoTheDenserAir) {
  constexpr double diffusivity = 5;
  const auto exact = [](double z, double time) {
    const double variance = 200 * 200 + 2 * diffusivity * time;
    const double offset = z - 3000 + diffusivity * time / scale_height;
    return std::exp(z / scale_height - offset * offset / (2 * variance)) / std::sqrt(variance);
  };
  for (const SchemeKind scheme : {SchemeKind::eulerian, SchemeKind::semi_lagrangian}) {
    Problem problem = still_column(120, 50, 6 * hour,
                                   {.initial = by_height([&](double z) { return exact(z, 0); })});
    problem.mixing.diffusivities = {diffusivity};
    problem.scheme = scheme;
    const Outcome end(problem);
    for (std::size_t k = 0; k < end.ratios.size(); ++k)
      EXPECT_NEAR(end.ratios[k], exact(end.heights[k], 6 * hour), 0.012 * exact(3000, 6 * hour));
  }
}

TEST(Column, TheBoundaryLayerBecomesWellMixedAndKeepsItsTracer) {
  Problem problem = still_column(
      20, 100, 24 * hour, {.initial = by_height([](double z) { return z < 100 ? 1.0 : 0.0; })});
  problem.mixing.boundary_layer_height = 990.0;
  const Outcome end(problem);
  const double mixed = std::expm1(-100 / scale_height) / std::expm1(-1000 / scale_height);
  for (std::size_t k = 0; k < end.ratios.size(); ++k)
    EXPECT_NEAR(end.ratios[k], end.heights[k] < 1000 ? mixed : 0, 0.003 * mixed);
}

TEST(Column, MixingKeepsAUniformTracerExactly) {
  Problem problem = still_column(9, 30, 5 * hour, {.initial = 0.3});
  problem.mixing = {.boundary_layer_height = 2000.0, .diffusivities = {1e5}};
  for (const double ratio : Outcome(problem).ratios) EXPECT_EQ(ratio, 0.3);
}

// With c = cos μ(h - z) under a lid at h, μ tan μh = v / K and the rate is K μ².
TEST(Column, DryDepositionDrainsAMixedLayerAtItsSlowestModesRate) {
  constexpr double lid = 100;
  constexpr double mu = 0.8 / lid;
  constexpr double diffusivity = 0.5;
  const auto mode = [](double z) { return z < lid ? std::cos(mu * (lid - z)) : 0; };
  Problem problem = still_column(
      110, 1, 8 * hour,
      {.initial = by_height(mode), .deposition_velocity = diffusivity * mu * std::tan(mu * lid)});
  problem.mixing = {.diffusivities = {diffusivity, diffusivity}, .heights = {0, lid - 0.5}};
  EXPECT_NEAR(-std::log(Outcome(problem).left) / (diffusivity * mu * mu * 8 * hour), 1, 0.015);
}

TEST(Column, OneLayerLosesItsTracerExponentially) {
  Problem problem = still_column(1, 1000, 48 * hour, {.initial = 1.0, .deposition_velocity = 0.05});
  EXPECT_NEAR(Outcome(problem).left / std::exp(-0.05 * 48 * hour / scale_height), 1, 1e-6);
}

TEST(Column, RainWashesOutWhatIsBelowTheCloudsTop) {
  Problem problem = still_column(10, 500, 5 * hour, {.initial = 1.0, .scavenging = 4e-5});
  problem.precipitation = 3 / hour;
  problem.cloud_top = 2995;
  const double rate = 4e-5 * std::pow(3, 0.8);
  const Outcome end(problem);
  for (std::size_t k = 0; k < end.ratios.size(); ++k) {
    if (std::abs(end.heights[k] - 2750) < 100) continue;
    EXPECT_NEAR(end.ratios[k], end.heights[k] < 2500 ? std::exp(-rate * 5 * hour) : 1, 1e-13);
  }
  EXPECT_EQ(end.dry, 0);

  // A steady source comes into balance with the rain and its own decay.
  problem.tracers[0].initial = 0.0;
  problem.tracers[0].decay_rate = 2e-5;
  problem.emissions = {{.rate = 1}};
  const double losses = (rate + 2e-5) * 5 * hour;
  EXPECT_NEAR(Outcome(problem).left * losses / -std::expm1(-losses), 1, 0.002);
}

TEST(Column, ParticlesFallAtTheirTerminalVelocity) {
  // Stokes's law, with a viscosity of 1.81e-5 Pa s and a slip of 1.017; and Gunn and Kinzer's
  // measured 4.03 m/s for a drop of 1 mm.
  EXPECT_NEAR(terminal_velocity(1e-5, 1000, 101325, 293.15),
              1.017 * 1000 * 9.81e-10 / (18 * 1.81e-5), 2e-5);
  EXPECT_NEAR(terminal_velocity(1e-3, 1000, 101325, 293.15), 4.03, 0.2);

  const auto cloud = [](double z) {
    return std::exp(z / scale_height - std::pow((z - 4000) / 300, 2));
  };
  for (const double diameter : {5e-6, 3e-5, 2e-4}) {
    const double speed = terminal_velocity(
        diameter, 2500, standard_pressure * std::exp(-3500 / scale_height), kelvins);
    const Outcome end(
        still_column(120, 50, 1000 / speed,
                     {.initial = by_height(cloud), .diameter = diameter, .density = 2500}));
    EXPECT_NEAR(end.mean_height(), 3000, 15) << diameter;
  }
}

TEST(Column, AUniformHazeSettlesOutAtDensityTimesVelocity) {
  const Outcome end(still_column(60, 100, 10 * hour, {.initial = 1.0, .settling_velocity = 0.02}));
  // The haze sinks as a whole, and keeps its concentration as it does.
  EXPECT_NEAR(end.dry / -std::expm1(-0.02 * 10 * hour / scale_height), 1, 0.007);
}

// Above a source at the ground, settling balances mixing where c falls as exp(-w z / K).
TEST(Column, SettlingAndMixingComeIntoRousesBalance) {
  constexpr double speed = 0.02;
  constexpr double diffusivity = 4;
  Problem problem = still_column(20, 100, 120 * hour, {.settling_velocity = speed});
  problem.mixing.diffusivities = {diffusivity};
  const auto everywhere = [](int, IndexRange, IndexRange rows) {
    return std::vector<double>(2 * rows.size(), 1e-9);
  };
  problem.emissions = {{.flux = GriddedField{.grid = {{90, 270}, {-45, 45}}, .read = everywhere}}};
  const Outcome end(problem);
  EXPECT_NEAR(end.ratios[14] / end.ratios[19], std::exp(-speed * 500 / diffusivity), 0.002);
}

TEST(Column, RefusesWhatCannotBe) {
  const auto refuses = [](const std::string& phrase, const auto& spoil) {
    Problem problem = still_column(3, 100, hour, {});
    spoil(problem);
    EXPECT_TRUE(testing::fails_with([&] { make_plan(Communicator::self(), problem); }, {phrase}));
  };
  refuses("diameter_microns", [](Problem& p) { p.tracers[0].diameter = 10; });
  refuses("density", [](Problem& p) { p.tracers[0] = {.diameter = 1e-5, .density = 2.5}; });
  refuses("scavenging needs", [](Problem& p) { p.tracers[0].scavenging = 1e-4; });
  refuses("no temperature is 15 K", [](Problem& p) { p.temperature = 15.0; });
  refuses("one for each", [](Problem& p) { p.mixing.diffusivities = {1, 2}; });
  refuses("within the run", [](Problem& p) { p.receptors = {{.start = 0, .end = 2 * hour}}; });
  refuses("above the ground", [](Problem& p) { p.stations = {{.height = -1}}; });
}

}  // namespace
}  // namespace seiche::transport
