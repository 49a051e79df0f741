#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "modules/tomography/method/rank_shares.hpp"
#include "modules/tomography/method/ray_kernel.hpp"
#include "tests/support/testing.hpp"
#include "tests/tomography/support.hpp"

namespace seiche::tomography {
namespace {

double travel_time(const VelocityProfile& profile, const RayEnds& ends,
                   Geometry geometry = Geometry::plane) {
  return RayTracer(profile, geometry).trace(ends, 1e5).back().time;
}

TEST(FirstArrival, ThousandsOfRowsGiveTheTimesOfTheFewThatTheyRepeat) {
  // A triplication, a slow layer and a jump, so that the search by bounds has rival branches.
  const VelocityProfile few{{0, 4000},    {8e3, 5000},  {10e3, 6200}, {15e3, 6300},
                            {18e3, 5800}, {30e3, 6900}, {30e3, 7900}, {90e3, 8400}};
  VelocityProfile many{few[0]};
  for (std::size_t k = 1; k < few.size(); ++k) {
    const int parts = few[k].depth > few[k - 1].depth ? 600 : 1;
    for (int part = 1; part <= parts; ++part) {
      const double share = 1.0 * part / parts;
      many.push_back({std::lerp(few[k - 1].depth, few[k].depth, share),
                      std::lerp(few[k - 1].velocity, few[k].velocity, share)});
    }
  }
  const RayTracer coarse(few, Geometry::plane);
  const RayTracer fine(many, Geometry::plane);
  for (int k = 0; k < 60; ++k) {
    const RayEnds ends{k % 5 * 4100.0, 0, 500 + 5000.0 * k};
    EXPECT_NEAR(fine.trace(ends, 1e9).back().time, coarse.trace(ends, 1e9).back().time, 1e-6) << k;
  }
}

TEST(Rays, FollowTheClosedFormInAConstantGradient) {
  constexpr double gradient = 0.05;
  constexpr double height = 4000 / gradient;  // where the velocity would vanish
  const RayTracer tracer({{0, 4000}, {7e3, 4350}, {400e3, 24000}}, Geometry::plane);
  std::mt19937 engine(1);
  const auto draw = [&](double most) { return std::uniform_real_distribution(0.0, most)(engine); };
  for (int trial = 0; trial < 300; ++trial) {
    const double source = trial % 3 == 0 ? 0 : draw(3e4);
    const double receiver = trial % 5 == 0 ? source : draw(3e4);
    const double distance = trial % 7 == 0 ? 0 : draw(2e5);
    const auto time_to = [&](double x, double depth) {
      const double chord = std::hypot(x, depth - source);
      return 2 / gradient *
             std::asinh(chord / (2 * std::sqrt((height + source) * (height + depth))));
    };
    const std::vector<RayPoint> points = tracer.trace({source, receiver, distance}, 500);
    EXPECT_NEAR(points.back().time, time_to(distance, receiver), 1e-9);
    EXPECT_NEAR(points.back().distance, distance, 1e-6);
    EXPECT_NEAR(points.back().depth, receiver, 1e-6);
    // A point off the ray would be reached sooner by another.
    const RayPoint middle = points[points.size() / 2];
    EXPECT_NEAR(middle.time, time_to(middle.distance, middle.depth), 1e-5);
  }
}

TEST(Rays, TheHeadWaveOvertakesTheDirectWave) {
  const VelocityProfile crust{{0, 6000}, {30e3, 6000}, {30e3, 8000}};
  const double delay = 50e3 * std::sqrt(1 / 36e6 - 1 / 64e6);
  for (const double distance : {1e3, 50e3, 120e3, 140e3, 400e3}) {
    const double direct = std::hypot(distance, 10e3) / 6000;
    const double first = distance < 60e3 ? direct : std::min(direct, distance / 8000 + delay);
    EXPECT_NEAR(travel_time(crust, {10e3, 0, distance}), first, 1e-8);
    EXPECT_NEAR(travel_time(crust, {0, 10e3, distance}), first, 1e-8);
  }
  EXPECT_NEAR(travel_time(crust, {30e3, 30e3, 80e3}), 10, 1e-9);
}

TEST(Rays, TakeAFastLidAboveBothEnds) {
  const VelocityProfile lid{{0, 5000}, {1e3, 5000}, {1e3, 3000}};
  EXPECT_NEAR(travel_time(lid, {2e3, 3e3, 50e3}), 10 + 3e3 * std::sqrt(1 / 9e6 - 1 / 25e6), 1e-9);
}

TEST(Rays, NoOtherWayIsQuickerInRandomModels) {
  std::mt19937 engine(2);
  const auto draw = [&](double most) { return std::uniform_real_distribution(0.0, most)(engine); };
  double most_saved = 0;
  for (int model = 0; model < 400; ++model) {
    VelocityProfile profile{{0, 2000 + draw(4000)}};
    for (int node = 0; node < 6; ++node) {
      const auto [depth, velocity] = profile.back();
      const bool jump = node % 2 == 1 && draw(1) < 0.4;
      profile.push_back({depth + (jump ? 0 : draw(2e4)), velocity * (0.85 + draw(0.5))});
    }
    const RayTracer tracer(profile, Geometry::plane);
    for (int ray = 0; ray < 10; ++ray) {
      const RayEnds ends{draw(3e4), ray % 2 * draw(3e4), draw(3e5)};
      for (int detour = 0; detour < 10; ++detour) {
        most_saved = std::max(most_saved, saving_through(tracer, ends, draw(1), draw(6e4)));
      }
    }
  }
  EXPECT_LT(most_saved, 1e-8);
}

TEST(Rays, AreChordsOfAUniformSphere) {
  for (const double degrees : {0.5, 10.0, 90.0}) {
    const double angle = degrees * std::numbers::pi / 180;
    const double radius = earth_radius - 100e3;
    const double chord =
        std::hypot(earth_radius - radius * std::cos(angle), radius * std::sin(angle));
    const double time =
        travel_time({{0, 8000}}, {100e3, 0, angle * earth_radius}, Geometry::sphere);
    EXPECT_NEAR(time * 8000 / chord, 1, 5e-6);
  }
}

std::vector<double> times_in_cells(const ModelGrid& grid, const Pick& pick) {
  return transposed(trace_rays({grid}, {{0, 1000}}, {&pick, 1}, {0, 1}).kernel).times({{-1.0}});
}

TEST(RayKernel, HoldsTheTimeInEachCellAndIgnoresTheOutside) {
  const ModelGrid grid{Geometry::plane, {{{0, 3000, 3}, {0, 1000, 1}, {0, 2000, 2}}}};
  const std::vector<double> times = times_in_cells(grid, {{-1000, 0, -875}, {3000, 0, 2125}});
  const std::vector<double> across{5 / 6.0, 0.5, 0, 0, 0.5, 5 / 6.0};
  for (int cell = 0; cell < 6; ++cell) EXPECT_NEAR(times[cell], 1.25 * across[cell], 1e-8);
}

TEST(RayKernel, CrossesTheDateLine) {
  const Pick pick{{179.5, 0, 0}, {-179.5, 0, 0}};
  const double half = earth_radius * std::sin(std::numbers::pi / 360) / 1000;
  const auto regional =
      times_in_cells({Geometry::sphere, {{{170, 190, 2}, {-1, 1, 1}, {0, 1e4, 1}}}}, pick);
  const auto global =
      times_in_cells({Geometry::sphere, {{{-180, 180, 4}, {-1, 1, 1}, {0, 1e4, 1}}}}, pick);
  for (const double time : {regional[0], regional[1], global[0], global[3]}) {
    EXPECT_NEAR(time / half, 1, 1e-5);
  }
}

TEST(PickOrder, LeavesFewRowsToExchange) {
  const NumberedGrid grid =
      number_in_strips({Geometry::plane, {{{0, 20e3, 20}, {0, 100e3, 100}, {0, 4e3, 4}}}});
  std::mt19937 engine(1);
  const auto draw = [&](double most) { return std::uniform_real_distribution(0.0, most)(engine); };
  std::vector<Pick> picks(2000);
  for (Pick& pick : picks) {
    pick.source = {draw(20e3), draw(97e3), draw(4e3)};
    pick.receiver = {draw(20e3), pick.source[1] + draw(3e3), 0};
  }
  std::vector<std::int32_t> order = order_picks(grid, picks);
  std::vector<Pick> ordered(order.size());
  std::ranges::transform(order, ordered.begin(), [&](std::int32_t k) { return picks.at(k); });
  const auto sent = [&](const std::vector<Pick>& rows) {
    const ColumnMatrix kernel = trace_rays(grid, {{0, 1000}}, rows, {0, std::ssize(rows)}).kernel;
    return count_rank_shares(kernel, nullptr, 2, default_column_cost)[0].reduction.values;
  };
  EXPECT_LT(10 * sent(ordered), sent(picks));
  std::ranges::sort(order);
  for (std::int32_t k = 0; k < std::ssize(picks); ++k) ASSERT_EQ(order.at(k), k);
}

}  // namespace
}  // namespace seiche::tomography
