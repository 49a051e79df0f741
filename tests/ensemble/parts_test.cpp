#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel/random.hpp"
#include "modules/ensemble/method/inverse_root.hpp"
#include "modules/ensemble/method/partition.hpp"
#include "modules/ensemble/method/sampling_error.hpp"
#include "modules/ensemble/twin.hpp"
#include "tests/support/testing.hpp"

namespace seiche::ensemble {
namespace {

TEST(SamplingError, FactorsAreThoseOfDartsTable) {
  // Its alpha × true_corr_mean / r, from 10⁸ random samples, at r = 0.105, 0.305, 0.605 and 0.905.
  const std::array intervals{21, 61, 121, 181};
  for (const auto& [members, published] : {std::pair{10, std::array{0.0352, 0.2332, 0.5475, 0.845}},
                                           {20, {0.1146, 0.4976, 0.7824, 0.9432}},
                                           {200, {0.6713, 0.9363, 0.98, 0.9956}}}) {
    for (std::size_t i = 0; i < intervals.size(); ++i)
      EXPECT_NEAR(sampling_error_factors(members)[intervals[i]], published[i], 2e-3) << members;
  }
  for (const int members : {least_corrected_members, max_members}) {
    const std::vector<double>& factors = sampling_error_factors(members);
    for (int k = 0; k < correction_intervals; ++k) EXPECT_LT(factors[k], factors[k + 1]) << members;
  }
}

TEST(InverseRoot, IsExactToRoundingOverItsInterval) {
  for (const double largest : {1.0, 40.0, 1e5, 1e16}) {
    const std::vector<Pole> poles = inverse_root_poles(largest);
    for (int step = 0; step <= 100; ++step) {
      const double x = std::pow(largest, step / 100.0);
      double sum = 0;
      for (const Pole& pole : poles) sum += pole.weight / (x + pole.shift);
      EXPECT_NEAR(sum * std::sqrt(x), 1, 1e-14) << x << " of " << largest;
    }
  }
}

TEST(Partition, CoversTheGridOnceAndBalancesAClusterOfObservations) {
  constexpr int side = 128;
  constexpr double reach = 8;
  std::vector<double> axis(side);
  for (int i = 0; i < side; ++i) axis[i] = i;
  Layout layout{{{Grid::from_axes(Geometry::plane, axis, axis)}, {{.name = "a"}}}, 10};
  std::vector<Sphere> footprints(8000);
  for (std::uint64_t k = 0; k < footprints.size(); ++k) {
    footprints[k] = {{30 + 6 * random_normal(1, {k}), 90 + 6 * random_normal(2, {k}), 0}, reach};
  }
  constexpr int ranks = 7;
  const Partition partition(layout, {footprints}, Statistic::sd, ranks, 100'000);

  std::vector<double> work(ranks);
  std::vector<std::size_t> columns(partition.shares().size());
  for (std::size_t column = 0; column < layout.grids[0].columns(); ++column) {
    const int share = partition.share_of(0, column);
    ++columns[share];
    work[partition.shares()[share].rank] += 100;  // for reading and writing it
  }
  for (const Sphere& footprint : footprints) {
    for (int j = 50; j < side; ++j) {
      for (int i = 0; i < 70; ++i) {
        const double dx = i - footprint.centre[0];
        const double dy = j - footprint.centre[1];
        if (dx * dx + dy * dy < reach * reach)
          ++work[partition.shares()[partition.share_of(0, j * side + i)].rank];
      }
    }
  }
  for (std::size_t share = 0; share < columns.size(); ++share) {
    EXPECT_EQ(columns[share], partition.shares()[share].subdomain.columns());
    EXPECT_LE(partition.shares()[share].bytes, 100'000U);
  }
  EXPECT_LT(std::ranges::max(work), 1.25 * std::ranges::min(work));
}

TEST(Partition, CountsNoObservationsOnLand) {
  constexpr int side = 200;
  std::vector<double> axis(side);
  for (int i = 0; i < side; ++i) axis[i] = i;
  Layout layout{{{Grid::from_axes(Geometry::plane, axis, axis)}, {{.name = "a"}}}, 10};
  std::vector<float>& wet = layout.wet_shares.emplace_back(side * side);
  for (int column = 0; column < side * side; ++column)
    wet[column] = column % side + column / side < side ? 0 : 0.5F + 0.5F * (column % side) / side;
  constexpr int everywhere = 900;
  const Partition partition(layout, {{{{0, 0, 0}, unlimited}}, everywhere}, Statistic::sd, 5,
                            SIZE_MAX);
  std::vector<double> work(5);
  for (int column = 0; column < side * side; ++column) {
    work[partition.shares()[partition.share_of(0, column)].rank] +=
        Partition::cost_of_files + everywhere * wet[column];
  }
  EXPECT_LT(std::ranges::max(work), 1.1 * std::ranges::min(work));
}

TEST(Partition, BalancesAnUnstructuredGridInAnyOrder) {
  constexpr int side = 200;
  constexpr int ranks = 12;
  constexpr double reach = 8;
  std::vector<Sphere> footprints(2000);
  for (std::uint64_t k = 0; k < footprints.size(); ++k) {
    footprints[k] = {{50 + 6 * random_normal(1, {k}), 90 + 6 * random_normal(2, {k}), 0}, reach};
  }
  for (const int shuffled_together : {1, 10 * side, side * side}) {
    std::vector<int> order(std::size_t{side} * side);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int i) {
      const int block = i / shuffled_together;
      return block + random_uniform(3, {static_cast<std::uint64_t>(i)});
    });
    std::vector<double> x;
    std::vector<double> y;
    for (const int i : order) {
      const int row = i / side;
      x.push_back(i % side);
      y.push_back(row);
    }
    const Grid grid = Grid::from_triangles(Geometry::plane, x, y, {{0, 1, side}});
    const Layout layout{{{grid}, {{.name = "a"}}}, 10};
    const Partition partition(layout, {footprints}, Statistic::sd, ranks, SIZE_MAX);
    std::vector<double> work(ranks);
    for (std::size_t column = 0; column < grid.columns(); ++column) {
      const Vec3 point = grid.point(column);
      double& sum = work[partition.shares()[partition.share_of(0, column)].rank];
      sum += 100;
      if (norm(point - Vec3{50, 90, 0}) > 40) continue;
      for (const Sphere& footprint : footprints)
        sum += norm(point - footprint.centre) < reach ? 1 : 0;
    }
    EXPECT_LT(std::ranges::max(work), 1.05 * std::ranges::min(work)) << shuffled_together;
  }
}

TEST(Twin, AnyModelReachesTheKalmanFiltersSteadyState) {
  // Values that grow by a factor g each cycle, observed with unit error, settle at a posterior
  // variance of 1 - 1 / g^2.
  constexpr double growth = 1.02;
  TwinModel model;
  model.layout.grids = {Grid::from_axes(Geometry::plane, {0, 1}, {0, 1})};
  model.layout.variables = {{.name = "a"}};
  model.initial = {0, 0, NAN, 0};
  model.advance = [](std::span<double> state) {
    for (double& value : state) value *= growth;
  };
  const observations::TwinScore score =
      time_mean(run_twin(model, {.experiment = {.cycles = 200,
                                                .spin_up = 400,
                                                .observed_share = 1,
                                                .observation_variance = 1,
                                                .background_variance = 1},
                                 .members = 5,
                                 .rotate = true}));
  EXPECT_NEAR(score.posterior_spread, std::sqrt(1 - 1 / (growth * growth)), 1e-6);
  EXPECT_NEAR(score.posterior_error / score.posterior_spread, 1, 0.5);
}

TEST(Twin, Lorenz96IsIntegratedToFourthOrder) {
  const std::vector<double> start = lorenz96().initial;
  const auto advanced = [&](int steps) {
    std::vector<double> state = start;
    lorenz96({.time_step = 0.1 / steps, .steps = steps}).advance(state);
    return state[7];
  };
  EXPECT_NEAR(std::log2((advanced(8) - advanced(16)) / (advanced(16) - advanced(32))), 4, 0.3);
}

}  // namespace
}  // namespace seiche::ensemble
