#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <set>

#include "modules/tomography/first_arrivals.hpp"
#include "modules/tomography/method/ray_tracer.hpp"
#include "tests/support/testing.hpp"

namespace seiche::tomography {
namespace {

/// 24 by 20 by 12 km, from (-2, 1, 0) km, with `refinement` cells in 2 km.
NodeGrid crust_grid(int refinement, int depth_refinement = 0) {
  const int down = depth_refinement > 0 ? depth_refinement : refinement;
  return {{-2000, 1000, 0},
          {2000.0 / refinement, 2000.0 / refinement, 2000.0 / down},
          {12 * refinement + 1, 10 * refinement + 1, 6 * down + 1}};
}

using Medium = std::function<double(const Vec3&)>;

std::vector<double> at_nodes(const NodeGrid& grid, const Medium& value) {
  std::vector<double> values;
  for (int k = 0; k < grid.nodes[2]; ++k) {
    for (int j = 0; j < grid.nodes[1]; ++j) {
      for (int i = 0; i < grid.nodes[0]; ++i) {
        values.push_back(
            value(grid.origin + Vec3{i * grid.spacing.x, j * grid.spacing.y, k * grid.spacing.z}));
      }
    }
  }
  return values;
}

/// In the box of crust_grid, at least `inset` from its sides and bottom.
std::vector<Vec3> crust_places(int count, unsigned seed, double inset = 0) {
  std::mt19937 engine(seed);
  const auto between = [&](double from, double to) {
    return std::uniform_real_distribution(from, to)(engine);
  };
  std::vector<Vec3> places(count);
  for (Vec3& place : places) {
    place = {between(inset - 2000, 22000 - inset), between(1000 + inset, 21000 - inset),
             between(0, 12000 - inset)};
  }
  return places;
}

std::vector<StationToEvent> all_paths(std::size_t stations, const std::vector<Vec3>& events) {
  std::vector<StationToEvent> paths;
  for (const Vec3& event : events) {
    for (std::size_t s = 0; s < stations; ++s) paths.push_back({static_cast<int>(s), event});
  }
  return paths;
}

/// A row times values at its nodes.
double row_product(const Rays& rays, std::size_t row, const std::vector<double>& values) {
  double sum = 0;
  for (auto k = rays.row_starts[row]; k < rays.row_starts[row + 1]; ++k) {
    sum += rays.values[k] * values[rays.nodes[k]];
  }
  return sum;
}

constexpr Vec3 tilted_gradient{0.03, -0.04, 0.4};  // 1/s

double tilted_slowness(const Vec3& place) { return 1 / (2500 + dot(tilted_gradient, place)); }

double tilted_time(const Vec3& a, const Vec3& b) {
  const double g = norm(tilted_gradient);
  return std::acosh(1 + g * g * dot(a - b, a - b) * tilted_slowness(a) * tilted_slowness(b) / 2) /
         g;
}

double blobs_slowness(const Vec3& p) {
  return tilted_slowness(p) /
         (1 + 0.2 * std::sin(p.x / 2000) * std::sin(p.y / 2500) * std::cos(p.z / 2000));
}

TEST(Eikonal, IsExactInAUniformMediumOnAnyGrid) {
  const std::vector<Vec3> stations{{-2000, 1000, 0},
                                   {22000, 21000, 12000},
                                   {4000, 5000, 0},
                                   {5000, 6000, 1000},
                                   {4321, 9876, 123}};
  std::vector<Vec3> events = crust_places(50, 1);
  events.insert(events.end(), stations.begin(), stations.end());
  const auto paths = all_paths(stations.size(), events);
  for (const NodeGrid& grid : {crust_grid(1), crust_grid(1, 8), crust_grid(4, 1),
                               NodeGrid{{-2000, 1000, 0}, {24000, 20000, 12000}}}) {
    const std::vector<double> slowness(grid.size(), 2e-4);
    const Rays rays = FirstArrivals(grid, slowness, stations).trace(paths, grid);
    for (std::size_t p = 0; p < paths.size(); ++p) {
      const Vec3 way = paths[p].event - stations[paths[p].station];
      ASSERT_NEAR(rays.arrivals[p].time, 2e-4 * norm(way), 1e-4 * 2e-4 * norm(way)) << p;
      ASSERT_NEAR(row_product(rays, p, slowness), 2e-4 * norm(way), 1e-4) << p;
      if (norm(way) == 0) continue;
      ASSERT_LT(norm(5000 * rays.arrivals[p].gradient - normalized(way)), 2e-3) << p;
    }
  }
}

TEST(Eikonal, ConvergesAtSecondOrderInAGradient) {
  const std::vector<Vec3> stations{{6000, 9000, 0}, {13210, 12345, 0}, {9876, 7654, 4321}};
  const auto paths = all_paths(stations.size(), crust_places(300, 2, 3000));
  const auto errors = [&](const NodeGrid& grid) {
    const auto arrivals =
        FirstArrivals(grid, at_nodes(grid, tilted_slowness), stations).sample(paths);
    std::array<double, 2> squares{};  // of the time and its gradient
    for (std::size_t p = 0; p < paths.size(); ++p) {
      const auto time_at = [&](const Vec3& shift) {
        return tilted_time(stations[paths[p].station], paths[p].event + shift);
      };
      squares[0] += std::pow(arrivals[p].time - time_at({}), 2);
      for (int a = 0; a < 3; ++a) {
        Vec3 shift;
        shift[a] = 0.5;
        squares[1] += std::pow(arrivals[p].gradient[a] - time_at(shift) + time_at(-1 * shift), 2);
      }
    }
    const auto count = static_cast<double>(paths.size());
    return std::array{std::sqrt(squares[0] / count), std::sqrt(squares[1] / count)};
  };
  for (const int down : {1, 2}) {
    const auto coarse = errors(crust_grid(2, 2 * down));
    const auto fine = errors(crust_grid(8, 8 * down));
    EXPECT_GT(std::log2(coarse[0] / fine[0]) / 2, 1.8) << fine[0];
    EXPECT_GT(std::log2(coarse[1] / fine[1]) / 2, 1.3) << fine[1];
    EXPECT_LT(fine[0], 3e-4);
    EXPECT_LT(fine[1], 1e-3 / 3500);
  }
}

TEST(Eikonal, FindsHeadWavesAndCrossesLowVelocityZones) {
  // Slow sediments, and a slow layer between fast ones. The jumps lie midway between nodes.
  const VelocityProfile profile{{0, 1500},    {1125, 1500}, {1125, 5000}, {3125, 5200},
                                {3125, 3200}, {5125, 3200}, {5125, 7500}};
  const NodeGrid grid = crust_grid(8);
  const std::vector<Vec3> stations{{0, 2000, 0}, {9100, 7300, 950}, {20000, 19000, 4000}};
  const auto paths = all_paths(stations.size(), crust_places(200, 3));
  const auto slowness =
      at_nodes(grid, [&](const Vec3& p) { return 1 / velocity_at(profile, p.z); });
  const Rays rays = FirstArrivals(grid, slowness, stations).trace(paths, grid);
  const RayTracer tracer(profile, Geometry::plane);
  // An interface is known to half a spacing, and a head wave crosses it twice.
  const double blur = grid.spacing.z * (1 / 1500.0 - 1 / 5000.0);
  double square = 0;
  for (std::size_t p = 0; p < paths.size(); ++p) {
    const Vec3 station = stations[paths[p].station];
    const Vec3 way = paths[p].event - station;
    const double exact =
        tracer.trace({station.z, paths[p].event.z, std::hypot(way.x, way.y)}, 1e5).back().time;
    ASSERT_NEAR(rays.arrivals[p].time, exact, blur) << p;
    ASSERT_NEAR(row_product(rays, p, slowness), exact, blur + 0.02 * exact) << p;
    square += std::pow(rays.arrivals[p].time - exact, 2);
  }
  EXPECT_LT(std::sqrt(square / static_cast<double>(paths.size())), blur / 4);
}

TEST(Eikonal, GoesAroundAWall) {
  // The wall is a thousand times slower, and open only beyond y = 17 km.
  const NodeGrid grid = crust_grid(8);
  const auto slowness = at_nodes(
      grid, [](const Vec3& p) { return std::abs(p.x - 10000) < 900 && p.y < 16900 ? 0.2 : 2e-4; });
  const std::vector<Vec3> station{{3000, 3000, 6000}};
  const std::vector<StationToEvent> path{{0, {17000, 3000, 6000}}};
  const Rays rays = FirstArrivals(grid, slowness, station).trace(path, grid);
  const double length = 2 * std::hypot(6125, 13875) + 1750;
  EXPECT_NEAR(rays.arrivals[0].time, 2e-4 * length, 0.02 * 2e-4 * length);
  EXPECT_NEAR(row_product(rays, 0, std::vector(grid.size(), 1.0)), length, 0.03 * length);
}

TEST(Eikonal, TimesAreReciprocal) {
  const NodeGrid grid = crust_grid(6);
  const std::vector<Vec3> places = crust_places(8, 4);
  const auto arrivals =
      FirstArrivals(grid, at_nodes(grid, blobs_slowness), places).sample(all_paths(8, places));
  for (std::size_t p = 0; p < 64; ++p) {
    EXPECT_NEAR(arrivals[p].time, arrivals[p % 8 * 8 + p / 8].time, 2e-3 * arrivals[p].time);
  }
}

TEST(Eikonal, StaysWithinBoundsAndEndsItsRaysInWhiteNoise) {
  const NodeGrid grid = crust_grid(2, 3);
  std::mt19937 engine(5);
  const auto slowness = at_nodes(grid, [&](const Vec3&) {
    return 1e-4 * std::pow(100, std::uniform_real_distribution<>()(engine));
  });
  const std::vector<Vec3> stations = crust_places(5, 6);
  const auto paths = all_paths(stations.size(), crust_places(100, 7));
  const Rays rays = FirstArrivals(grid, slowness, stations).trace(paths, grid);
  const std::vector<double> ones(grid.size(), 1);
  for (std::size_t p = 0; p < paths.size(); ++p) {
    const double distance = norm(paths[p].event - stations[paths[p].station]);
    ASSERT_GT(rays.arrivals[p].time, 1e-4 * distance);
    ASSERT_LT(rays.arrivals[p].time, 1e-2 * distance);
    ASSERT_GT(row_product(rays, p, ones), 0.999 * distance);
    ASSERT_LT(row_product(rays, p, ones), 3 * distance + 5000);
  }
}

TEST(Eikonal, RowsAreTheDerivativesOfTheTimes) {
  const NodeGrid grid = crust_grid(6);
  const NodeGrid coarse{{-3000, 0, -500}, {1300, 1500, 1000}, {21, 16, 14}};
  const std::vector<Vec3> stations{{1000, 4000, 0}, {15500, 16100, 200}};
  const auto paths = all_paths(stations.size(), crust_places(40, 8, 2000));
  // Trilinear on any grid.
  const Medium shape = [](const Vec3& p) {
    return (p.x - 9000) * (p.y - 8000) * (p.z + 3000) / 1e12;
  };
  const FirstArrivals unchanged(grid, at_nodes(grid, blobs_slowness), stations);
  for (const RayMeasure measure : {RayMeasure::length, RayMeasure::time}) {
    const double unit = measure == RayMeasure::length ? 2e-4 : 1;
    const auto times = [&](double step) {
      const auto slowness = at_nodes(grid, [&](const Vec3& p) {
        const double s = blobs_slowness(p);
        return s + step * shape(p) * (measure == RayMeasure::length ? unit : s);
      });
      return FirstArrivals(grid, slowness, stations).sample(paths);
    };
    const auto later = times(0.02);
    const auto earlier = times(-0.02);
    const Rays rays = unchanged.trace(paths, coarse, measure);
    const std::vector<double> change = at_nodes(coarse, shape);
    double error = 0;
    double size = 0;
    for (std::size_t p = 0; p < paths.size(); ++p) {
      const double derivative = (later[p].time - earlier[p].time) / 0.04;
      error += std::pow(unit * row_product(rays, p, change) - derivative, 2);
      size += derivative * derivative;
      const std::set<int> distinct(rays.nodes.begin() + rays.row_starts[p],
                                   rays.nodes.begin() + rays.row_starts[p + 1]);
      ASSERT_EQ(std::ssize(distinct), rays.row_starts[p + 1] - rays.row_starts[p]);
    }
    EXPECT_LT(std::sqrt(error / size), 0.02);
  }
}

TEST(Eikonal, RowsLeaveOutWhatLiesOutsideTheInversionGrid) {
  const NodeGrid grid = crust_grid(2);
  const NodeGrid part{{5000, 0, 0}, {1000, 5000, 5000}, {4, 6, 4}};
  const std::vector<Vec3> station{{0, 7000, 3000}};
  const std::vector<StationToEvent> paths{{0, {20000, 7000, 3000}}, {0, {4000, 9000, 0}}};
  const Rays rays = FirstArrivals(grid, std::vector(grid.size(), 2e-4), station).trace(paths, part);
  EXPECT_NEAR(row_product(rays, 0, std::vector(part.size(), 1.0)), 3000, 10);
  EXPECT_EQ(rays.row_starts[2], rays.row_starts[1]);
}

TEST(Eikonal, ResultsDependOnNeitherBatchesNorOtherStations) {
  const NodeGrid grid = crust_grid(3);
  const auto slowness = at_nodes(grid, blobs_slowness);
  const std::vector<Vec3> stations = crust_places(37, 9);
  const std::vector<Vec3> events = crust_places(7, 10);
  const auto paths = all_paths(stations.size(), events);
  const FirstArrivals kept(grid, slowness, stations);
  const FirstArrivals batched(grid, slowness, stations, {.memory_bytes = 1});
  EXPECT_TRUE(kept.keeps_fields());
  EXPECT_FALSE(batched.keeps_fields());
  const Rays rays = kept.trace(paths, grid);
  const Rays in_batches = batched.trace(paths, grid);
  EXPECT_EQ(rays.row_starts, in_batches.row_starts);
  EXPECT_EQ(rays.nodes, in_batches.nodes);
  EXPECT_EQ(rays.values, in_batches.values);
  const auto again = batched.sample(paths);
  for (std::size_t p = 0; p < paths.size(); ++p) ASSERT_EQ(again[p].time, rays.arrivals[p].time);
  for (const std::size_t s : {0, 17, 36}) {
    const auto alone = FirstArrivals(grid, slowness, std::span(stations).subspan(s, 1))
                           .sample(all_paths(1, events));
    for (std::size_t e = 0; e < events.size(); ++e) {
      EXPECT_EQ(alone[e].time, rays.arrivals[e * stations.size() + s].time);
      EXPECT_EQ(alone[e].gradient, rays.arrivals[e * stations.size() + s].gradient);
    }
  }
}

TEST(Eikonal, RefusesBadInputAndTakesNoStations) {
  const NodeGrid grid = crust_grid(1);
  std::vector<double> slowness(grid.size(), 2e-4);
  EXPECT_EQ(FirstArrivals(grid, slowness, {}).trace({}, grid).row_starts.size(), 1U);
  const std::vector<Vec3> station{{0, 2000, 0}};
  const FirstArrivals arrivals(grid, slowness, station);
  EXPECT_THROW(arrivals.sample(all_paths(1, {{0, 2000, -1}})), InputError);
  EXPECT_THROW(arrivals.sample(all_paths(1, {{0, NAN, 0}})), InputError);
  EXPECT_THROW(arrivals.sample(all_paths(2, station)), InputError);
  EXPECT_THROW(arrivals.trace({}, {.nodes = {2, 1, 2}}), InputError);
  EXPECT_THROW(FirstArrivals(grid, slowness, std::vector<Vec3>{{0, 0, 0}}), InputError);
  EXPECT_THROW(FirstArrivals(crust_grid(2), slowness, station), InputError);
  for (const double bad : {0.0, -1.0, double{NAN}, 1e3}) {
    slowness[7] = bad;
    EXPECT_THROW(FirstArrivals(grid, slowness, station), InputError);
  }
}

}  // namespace
}  // namespace seiche::tomography
