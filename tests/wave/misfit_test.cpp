// Measurements and their derivatives, without a simulation.
#include <gtest/gtest.h>

#include <random>

#include "modules/wave/adjoint/method/comparison.hpp"

namespace seiche::wave::adjoint {
namespace {

double wavelet(double time) { return std::exp(-time * time / 2) * std::sin(4 * time); }

/// Two arrivals at one station to the north-east of the source, the first upright and the second
/// transverse.
Motions two_arrivals(double delay, double interval = 0.05, double start = 0) {
  Motions motions{start, interval, static_cast<std::size_t>(40 / interval)};
  motions.values.resize(3 * motions.count);
  for (std::size_t k = 0; k < motions.count; ++k) {
    const double time = start + interval * static_cast<double>(k);
    motions.trace(0, 2)[k] = wavelet(time - 12 - delay);
    motions.trace(0, 0)[k] = 0.8 * wavelet(time - 26 - 2 * delay);
    motions.trace(0, 1)[k] = -0.6 * wavelet(time - 26 - 2 * delay);
  }
  return motions;
}

/// As three sensors record it, of which none is along an axis or at right angles to another.
std::vector<Trace> askew_record(const Motions& motions) {
  std::vector<Trace> traces;
  for (const Vec3 way : {Vec3{1, 0.3, 0.1}, Vec3{-0.1, 1, 0.2}, Vec3{0.2, 0, -1}}) {
    Trace& trace = traces.emplace_back(
        Trace{"A", normalized(way), Trace::Axes::map, motions.start, motions.interval});
    for (std::size_t k = 0; k < motions.count; ++k) {
      trace.values.push_back(dot(trace.direction, {motions.trace(0, 0)[k], motions.trace(0, 1)[k],
                                                   motions.trace(0, 2)[k]}));
    }
  }
  return traces;
}

const Geometry north_east{{0, 0, -5e3}, {{.station = "A", .position = {3e4, 4e4, 0}}}};

TEST(Measurements, FindDelaysBetweenSamplesInDataOfAnotherRateAndOrientation) {
  const Comparison comparison{.misfit = Misfit::delay, .band = {0.1, 3}};
  const Motions predicted = two_arrivals(0);
  for (const double interval : {0.013, 0.11}) {
    Comparer comparer(comparison, north_east, askew_record(two_arrivals(0.0637, interval, -0.71)),
                      predicted);
    comparer.predict(predicted);
    comparer.set_windows(comparer.choose_windows());
    const std::vector<Measurement> found = comparer.measure();
    ASSERT_EQ(found.size(), 2U);
    for (const int i : {0, 1}) {
      EXPECT_EQ(found[i].component, "ZT"[i]);
      EXPECT_NEAR(found[i].delay, 0.0637 * (1 + i), 3e-4);
      EXPECT_GT(found[i].correlation, 0.999);
      EXPECT_NEAR(found[i].dlna, 0, 2e-3);
    }
  }
}

TEST(Measurements, AreNotPickedWhereTheDataAreLateLoudNoisyOrUnlike) {
  const Comparison comparison{.misfit = Misfit::phase};
  const Motions predicted = two_arrivals(0);
  const auto picked = [&](double delay, const std::function<double(double, double)>& change) {
    Motions observed = two_arrivals(delay);
    for (std::size_t i = 0; i < observed.values.size(); ++i)
      observed.values[i] =
          change(observed.values[i], 0.05 * static_cast<double>(i % observed.count));
    Comparer comparer(comparison, north_east, askew_record(observed), predicted);
    comparer.predict(predicted);
    return comparer.choose_windows().size();
  };
  EXPECT_EQ(picked(0.2, [](double value, double) { return value; }), 2U);
  EXPECT_EQ(picked(0.5, [](double value, double) { return value; }), 1U);
  EXPECT_EQ(picked(0, [](double value, double) { return 4 * value; }), 0U);
  EXPECT_EQ(picked(0, [](double value, double t) { return t < 7 ? 2 * std::sin(5 * t) : value; }),
            0U);
  EXPECT_EQ(picked(0, [](double value, double t) { return value * std::sin(9 * t); }), 0U);
}

TEST(Misfits, HaveExactDerivativesThroughFilterRotationAndTaper) {
  std::mt19937 random(5);  // NOLINT(cert-msc51-cpp)
  std::normal_distribution<double> normal;
  Motions predicted = two_arrivals(0);
  Motions way = predicted;
  for (double& value : way.values) value = normal(random);
  for (double& value : predicted.values) value += 0.05 * normal(random);
  for (const Misfit misfit : {Misfit::waveform, Misfit::delay, Misfit::phase}) {
    const Comparison comparison{.misfit = misfit, .band = {0.2, 1.2}, .normalize = true};
    Comparer comparer(comparison, north_east, askew_record(two_arrivals(0.21)), predicted);
    comparer.set_windows({{"A", 'Z', 9, 13.5, 2}, {"A", 'T', 24.3, 31}, {"A", 'T', 20, 27}});
    const auto misfit_at = [&](double amount) {
      Motions moved = predicted;
      for (std::size_t i = 0; i < way.values.size(); ++i) moved.values[i] += amount * way.values[i];
      comparer.predict(moved);
      double sum = 0;
      for (const Measurement& m : comparer.measure()) sum += m.misfit;
      return sum;
    };
    const double slope = (misfit_at(1e-5) - misfit_at(-1e-5)) / 2e-5;
    misfit_at(0);
    EXPECT_NEAR(inner_product(comparer.misfit_slopes().values, way.values), slope,
                1e-6 * std::abs(slope));
  }
}

TEST(Misfits, OfPhaseIgnoreAmplitudeAndAreHalfTheSquaredShift) {
  std::vector<double> predicted;
  std::vector<double> louder;
  std::vector<double> shifted;
  for (int k = -200; k < 200; ++k) {
    const double bell = std::exp(-k * k / 3200.0);
    predicted.push_back(bell * std::sin(0.4 * k));
    louder.push_back(7 * predicted.back());
    shifted.push_back(3 * bell * std::sin(0.4 * k + 0.3));
  }
  EXPECT_NEAR(phase_misfit(predicted, louder).value, 0, 1e-12);
  EXPECT_NEAR(phase_misfit(predicted, shifted).value, 1 - std::cos(0.3), 1e-4);
}

TEST(BandPasses, HalveAWaveAtEitherCornerAndShiftNone) {
  const BandPass filter{{0.01, 0.1}};
  for (const auto& [frequency, gain] :
       {std::pair{0.01, 0.5}, {0.03, 1.0}, {0.1, 0.5}, {0.3, 0.0}}) {
    std::vector<double> values(4000);
    for (int k = 0; k < 4000; ++k) values[k] = std::cos(2 * pi * frequency * k);
    filter.apply(values);
    for (const int k : {2000, 2013})
      EXPECT_NEAR(values[k], gain * std::cos(2 * pi * frequency * k), 1e-3) << frequency;
  }
}

}  // namespace
}  // namespace seiche::wave::adjoint
