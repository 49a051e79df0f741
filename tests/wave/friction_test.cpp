// A fault that slips alike everywhere feels only the radiation of its walls, so its slip obeys an
// ordinary equation, which the tests integrate in small steps.
#include <numbers>

#include "modules/wave/rupture_results.hpp"
#include "tests/support/testing.hpp"
#include "tests/wave/faulted_mesh.hpp"

namespace seiche::wave {
namespace {

constexpr Material hard_wall{6000, 3464, 2670};
constexpr Material soft_wall{3750, 2165, 2225};
constexpr double radiation = 1 / (1 / (3464.0 * 2670) + 1 / (2165.0 * 2225));
constexpr double slip_seconds = 0.6;

Seismograms uniform_slip(const Fault& fault, int order = 4, bool single_precision = false) {
  Problem problem = fixtures::column_along_y(2, 100, slip_seconds);
  problem.order = order;
  problem.single_precision = single_precision;
  problem.materials = {{.material = hard_wall, .volumes = {"1"}}, {.material = soft_wall}};
  problem.faults = {fault};
  problem.fault_receivers = {.list = {{.position = {20, 0, 70}}}, .interval = 0.02};
  Solver solver(Communicator::self(), problem);
  advance(solver, solver.final_time());
  return solver.rupture()->series();
}

/// `rate(time, slip, seconds)` may advance a state of its own.
void expect_slip(const Seismograms& found, double tolerance,
                 const std::function<double(double, double, double)>& rate) {
  constexpr int steps = 4000;
  const double seconds = found.times[1] / steps;
  std::vector<double> expected = {0};
  for (std::size_t k = 1; k < found.times.size(); ++k) {
    double slip = expected.back();
    for (int i = 0; i < steps; ++i)
      slip += seconds * rate(found.times[k - 1] + (i + 0.5) * seconds, slip, seconds);
    expected.push_back(slip);
  }
  ASSERT_GT(expected.back(), 0.1);
  for (std::size_t k = 0; k < expected.size(); ++k)
    EXPECT_NEAR(found.trace("slip", 0)[k], expected[k], tolerance * expected.back())
        << found.times[k];
}

double setting_in(double time, double duration) {
  if (time <= 0 || time >= duration) return time <= 0 ? 0 : 1;
  return std::exp(std::pow(time - duration, 2) / (time * (time - 2 * duration)));
}

Fault weakening_fault(double shear) {
  return {.prestress = {.tensor = {0, -120e6, 0, 0.8 * shear, 0.6 * shear, 0}},
          .slip_distance = 0.4,
          .cohesion = 1e6,
          .static_friction = 0.677,
          .dynamic_friction = 0.525};
}

double weakened_rate(double shear, double compression, double weakened) {
  return std::max(
      0.0, (shear - 1e6 - (0.677 - 0.152 * std::min(weakened, 1.0)) * compression) / radiation);
}

TEST(Friction, SlipWeakeningAtEveryOrderAndPrecision) {
  for (int order = 2; order <= 6; ++order) {
    const Seismograms found = uniform_slip(weakening_fault(82.6e6), order, order % 2 == 1);
    expect_slip(found, order == 2 ? 2e-3 : 1e-3, [](double, double slip, double) {
      return weakened_rate(82.6e6, 120e6, slip / 0.4);
    });
    // The wall at +y moves along +x, which is right-lateral, and up.
    const double slip = found.trace("slip", 0).back();
    EXPECT_NEAR(found.trace("slip_strike", 0).back(), -0.8 * slip, 1e-4 * slip);
    EXPECT_NEAR(found.trace("slip_dip", 0).back(), 0.6 * slip, 1e-4 * slip);
    EXPECT_NEAR(found.trace("traction_dip", 0).back(), 0.6 * (1e6 + 0.525 * 120e6), 1e4);
    EXPECT_NEAR(found.trace("normal_stress", 0).back(), 120e6, 1e4);
  }
}

TEST(Friction, TheOtherHangingWallTurnsOnlyTheDipSlip) {
  Fault fault = weakening_fault(82.6e6);
  const Seismograms usual = uniform_slip(fault);
  fault.hanging_wall = {{0, -5000, 0}, true};
  const Seismograms turned = uniform_slip(fault);
  EXPECT_NEAR(turned.trace("slip_strike", 0).back(), usual.trace("slip_strike", 0).back(), 1e-9);
  EXPECT_NEAR(turned.trace("slip_dip", 0).back(), -usual.trace("slip_dip", 0).back(), 1e-9);
}

TEST(Friction, AForcedTimeWeakensAFaultThatHolds) {
  Fault fault = weakening_fault(72e6);
  fault.forced_time = 0.1;
  fault.forced_duration = 0.2;
  expect_slip(uniform_slip(fault), 1e-3, [](double time, double slip, double) {
    return weakened_rate(72e6, 120e6, std::max(slip / 0.4, (time - 0.1) / 0.2));
  });
}

TEST(Friction, TensionGivesNoStrength) {
  Fault fault = weakening_fault(3e6);
  fault.prestress.tensor[1] = 50e6;
  expect_slip(uniform_slip(fault), 2e-4, [](double, double, double) { return 2e6 / radiation; });
}

TEST(Friction, DelayedStrengthLagsBehindTheNormalStress) {
  Fault fault = weakening_fault(75e6);
  fault.friction = Friction::delayed_weakening;
  fault.delay_distance = 0.1;
  fault.nucleation = {{{.normal = 20e6}, 0.05, 0.1}};
  double strength = 0.677 * 120e6;
  expect_slip(uniform_slip(fault), 5e-3, [&](double time, double slip, double seconds) {
    const double rate = std::max(0.0, (74e6 - strength) / radiation);
    const double steady =
        (0.677 - 0.152 * std::min(slip / 0.4, 1.0)) * (120e6 - 20e6 * setting_in(time - 0.05, 0.1));
    strength += seconds * (rate + 1) / 0.1 * (steady - strength);
    return rate;
  });
}

/// In the textbooks' form, with the rate by bisection.
struct PlainRateAndState {
  Friction law;
  double a;
  double b;
  double distance;
  double compression;
  double shear;
  double load;
  double initial_rate = 1e-12;
  double psi = a * std::log(2e-6 / initial_rate * std::sinh(shear / compression / a));

  Fault fault() const {
    return {.friction = law,
            .prestress = {.normal = -compression, .strike = shear},
            .nucleation = {{{.strike = load}, 0, 0.2}},
            .slip_distance = distance,
            .a = a,
            .b = b,
            .initial_rate = initial_rate,
            .weakened_friction = 0.2,
            .weakening_rate = 0.1};
  }

  double operator()(double time, double /*slip*/, double seconds) {
    double low = -80;
    double high = 5;
    for (int i = 0; i < 30; ++i) {
      const double rate = std::exp((low + high) / 2);
      const double held =
          radiation * rate + compression * a * std::asinh(rate / 2e-6 * std::exp(psi / a));
      (held > shear + load * setting_in(time, 0.2) ? high : low) = (low + high) / 2;
    }
    const double rate = std::exp(low);
    const double slow = 0.6 - (b - a) * std::log(rate / 1e-6);
    const double fast = 0.2 + (slow - 0.2) / std::pow(1 + std::pow(rate / 0.1, 8), 0.125);
    const double steady = law == Friction::slip_law
                              ? 0.6 - b * std::log(rate / 1e-6)
                              : a * std::log(2e-6 / rate * std::sinh(fast / a));
    psi += seconds / distance *
           (law == Friction::ageing ? b * (1e-6 * std::exp((0.6 - psi) / b) - rate)
                                    : rate * (steady - psi));
    return rate;
  }
};

TEST(Friction, RateAndState) {
  const PlainRateAndState cases[] = {
      {Friction::ageing, 0.008, 0.012, 0.02, 120e6, 75e6, 25e6},
      {Friction::slip_law, 0.008, 0.012, 0.05, 120e6, 75e6, 25e6},
      {Friction::strong_weakening, 0.01, 0.014, 0.4, 120e6, 40e6, 45e6},
      {Friction::strong_weakening, 0.15, 0.16, 0.4, 100e6, 20e6, 30e6,
       0.05},                                                        // where asinh is no logarithm
      {Friction::slip_law, 0.0015, 0.004, 0.1, 120e6, 100e6, 5e6}};  // where exp(psi / a) is vast
  for (const PlainRateAndState& plain : cases) {
    SCOPED_TRACE(plain.a);
    expect_slip(uniform_slip(plain.fault(), 4, true), 5e-3, plain);
  }
}

TEST(Friction, RateAndStateWithoutStressStaysFinite) {
  for (const Friction law : {Friction::ageing, Friction::slip_law, Friction::strong_weakening}) {
    Fault fault = PlainRateAndState{law, 0.01, 0.014, 0.1, 1, 1, 1}.fault();
    fault.prestress = {};
    fault.nucleation = {{{.strike = 2e6}, 0.1, 0}};
    expect_slip(uniform_slip(fault), 5e-3,
                [](double time, double, double) { return time > 0.1 ? 2e6 / radiation : 0; });
  }
}

TEST(Friction, ImposedSlipFollowsItsFunction) {
  Fault fault{.friction = Friction::imposed_slip,
              .strike_slip = 1.2,
              .dip_slip = -0.5,
              .onset = 0.05,
              .rise_time = 0.4};
  expect_slip(uniform_slip(fault), 1e-3, [](double time, double, double seconds) {
    return 1.3 *
           (setting_in(time - 0.05 + seconds / 2, 0.4) -
            setting_in(time - 0.05 - seconds / 2, 0.4)) /
           seconds;
  });
  // With t = rise sin^2(angle), Yoffe's rate is 4 / pi cos^2(angle) for each unit of the angle.
  fault.smoothing_time = 0.03;
  const Seismograms found = uniform_slip(fault);
  expect_slip(found, 1e-3, [](double time, double, double) {
    constexpr int parts = 200;
    double rate = 0;
    for (int i = 0; i < parts; ++i) {
      const double sine = std::sin((i + 0.5) / parts * std::numbers::pi / 2);
      const double triangle =
          std::max(0.0, 0.03 - std::abs(time - 0.08 - 0.4 * sine * sine)) / (0.03 * 0.03);
      rate += 1.3 * 2 / parts * (1 - sine * sine) * triangle;
    }
    return rate;
  });
  EXPECT_NEAR(found.trace("slip_dip", 0).back(), -0.5, 1e-9);
  EXPECT_NEAR(found.trace("traction_strike", 0)[10],
              -radiation * found.trace("slip_rate_strike", 0)[10], 1e5);
}

}  // namespace
}  // namespace seiche::wave
