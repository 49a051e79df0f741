// 3D-Var as a program calls it: from arrays and plain observations, with its plan.
#include <cmath>

#include "core/parallel/random.hpp"
#include "modules/observations/spread.hpp"
#include "modules/variational/variational.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/traffic_meter.hpp"
#include "tests/variational/small_sea.hpp"

namespace seiche::variational::tests {
namespace {

using observations::Outcome;
using observations::Vertical;

/// Gives the problem its background on the whole grid.
Problem flooded(Problem problem, const Floor& floor = {}) {
  flood(problem, Communicator::self(), floor);
  return problem;
}

Observations warm_water(const std::vector<std::array<double, 3>>& cells_and_kelvins) {
  observations::ObservationSet set{.types = {"SST"}, .value_units = "K"};
  for (const auto& [i, j, value] : cells_and_kelvins)
    set.list.push_back({.place = {i * cell, j * cell}, .value = value, .error_variance = 0.25});
  return {.sets = {{set}}};
}

TEST(ParallelLibrary, OpenWaterGetsTheGaussianFromPlainObservations) {
  const Problem problem = flooded(make_basin(Correlation::automatic, 150, 20));
  Analysis analysis(Communicator::world(), problem,
                    warm_water({{50, 9, 284.15}, {-1, 9, 284.15}, {100, 9, 290}}));
  analysis.solve();
  const observations::Diagnostics& diagnostics = analysis.observed().diagnostics;
  EXPECT_EQ(diagnostics.outcomes,
            (std::vector{Outcome::assimilated, Outcome::outside_grid, Outcome::outlier}));
  const double kalman_gain = 0.64 / (0.64 + 0.25);
  EXPECT_NEAR(diagnostics.posterior.mean[0], 10 + kalman_gain, 1e-6);
  const std::vector<double> increment = analysis.whole_increment(0);
  for (int n = 0; n < 150 * 20; ++n) {
    const double cells = std::hypot(n % 150 - 50, n / 150 - 9);
    ASSERT_NEAR(increment[n], kalman_gain * std::exp(-cells * cells / 18), 2e-5);
  }
}

TEST(ParallelLibrary, LandStopsTheCorrelationWhicheverWayTheBackgroundComes) {
  const Floor wall = [](Offset point) { return point.i == 52 ? 0 : 3; };
  const Problem whole = flooded(make_basin(Correlation::automatic, 150, 20), wall);
  const BackgroundSource by_regions = [&](int /*record*/, const std::vector<Region>& regions,
                                          Problem& problem) {
    for (Variable& variable : problem.variables) {
      for (int k = 0; k < 3; ++k) {
        for_each_column(regions[0].box, [&](Offset point) {
          variable.background.push_back(wall(point) > 0 ? 10 : observations::missing);
        });
      }
    }
  };
  for (const bool in_parts : {false, true}) {
    Analysis analysis(
        Communicator::world(), in_parts ? make_basin(Correlation::automatic, 150, 20) : whole,
        warm_water({{51, 9, 284.15}, {52.5, 9, 284.15}}), in_parts ? by_regions : nullptr);
    analysis.solve();
    EXPECT_EQ(analysis.observed().diagnostics.outcomes[1], Outcome::masked);
    const std::vector<double> increment = analysis.whole_increment(0);
    EXPECT_NEAR(increment[9 * 150 + 51], 0.64 / (0.64 + 0.25), 1e-5);
    EXPECT_TRUE(std::isnan(increment[9 * 150 + 52]));
    EXPECT_EQ(increment[9 * 150 + 53], 0);
  }
}

TEST(ParallelLibrary, SpreadObservationsGiveTheAnalysisOfOneRankWithAShareOfTheRows) {
  const Communicator comm = Communicator::world();
  struct Case {
    std::string name;
    Problem problem;
    std::uint64_t count = 56'000;
  };
  std::vector<Case> cases{{"tiles", flooded(make_basin(Correlation::gaussian, 400, 150, cell))},
                          {"paths", flooded(make_basin(Correlation::paths, 400, 150, cell))},
                          {"seam", flooded(make_globe(Correlation::gaussian))},
                          {"few", flooded(make_basin(Correlation::paths, 90, 40)), 500}};
  add_ensemble(cases.back().problem, 3);
  for (auto& [name, problem, count] : cases) {
    const Grid& grid = problem.grid;
    problem.solver.tolerance = 1e-7;
    problem.solver.preconditioning =
        name == "paths" ? Preconditioning::always : Preconditioning::never;
    observations::ObservationSet set{
        .geometry = grid.geometry(), .types = {"SST"}, .value_units = "degC"};
    const std::size_t last = grid.columns() - 1;
    for (std::uint64_t k = 0; k < count; ++k) {
      const double east = grid.periodic() ? grid.x(0) + 360 : grid.x(last);
      set.list.push_back({.place = {std::lerp(grid.x(0), east, random_uniform(1, {k})),
                                    std::lerp(grid.y(0), grid.y(last), random_uniform(2, {k}))},
                          .value = 10 + (grid.periodic() ? 12 : 2.5) * random_normal(3, {k}),
                          .error_variance = grid.periodic() ? 100.0 : 4.0});
    }
    Analysis alone(Communicator::self(), problem, {.sets = {set}});
    Analysis shared(comm, problem, {.sets = {observations::own_run(comm, set)}});
    EXPECT_NEAR(shared.solve().iterations, alone.solve().iterations, 3) << name;
    EXPECT_TRUE(comm.concatenate(shared.observed().diagnostics.outcomes) ==
                alone.observed().diagnostics.outcomes);
    const auto expect_close = [&](const std::vector<double>& a, const std::vector<double>& b) {
      ASSERT_EQ(a.size(), b.size());
      for (std::size_t n = 0; n < a.size(); ++n) ASSERT_NEAR(a[n], b[n], 1e-4);
    };
    expect_close(shared.whole_increment(0), alone.whole_increment(0));
    expect_close(comm.concatenate(shared.observed().diagnostics.posterior.mean),
                 alone.observed().diagnostics.posterior.mean);
    if (name == "tiles" || name == "paths") {
      EXPECT_LT(shared.measurements().list.size(), 1.2 * count / comm.size()) << name;
    }
  }
}

TEST(Library, RefusesWhatDoesNotFit) {
  Problem problem = flooded(make_basin(Correlation::gaussian));
  const auto refused = [&](double i, const std::string& phrase) {
    return testing::fails_with(
        [&] {
          Analysis(Communicator::self(), problem, warm_water({{i, 9, 284}}));
        },
        {phrase});
  };
  EXPECT_TRUE(refused(-1, "no observation can be used (1 outside the grid)"));
  problem.variables[1].length = {{cell}};
  EXPECT_TRUE(refused(9, "one horizontal length"));
  problem.variables[1].sigma = {{1, 2}, 2};
  EXPECT_TRUE(refused(9, "1 or 3 levels"));
  problem.variables[0].background.pop_back();
  EXPECT_TRUE(refused(9, "'temperature' has 3599 values"));

  const std::vector<std::pair<const char*, void (*)(Problem&)>> faults{
      {"one fixed coordinate",
       [](Problem& bad) {
         bad.variables[0].levels.values = {0, 50};
       }},
      {"an auxiliary variable", [](Problem& bad) { bad.variables[0].levels.variable = 1; }},
      {"a temperature and a salinity",
       [](Problem& bad) {
         bad.variables[1].quantity = {};
         bad.variables[1].balanced = true;
       }},
      {"'salinity' must have 2 modes", [](Problem& bad) {
         bad.variables[0].eofs.assign(6, 1);
         bad.variables[1].eofs.assign(3, 1);
       }}};
  for (const auto& [phrase, spoil] : faults) {
    problem = flooded(make_basin(Correlation::gaussian));
    spoil(problem);
    EXPECT_TRUE(refused(9, phrase));
  }
  Observations given = warm_water({{9, 9, 284}});
  given.options.types = {{"SST", 2}};
  problem = flooded(make_basin(Correlation::gaussian));
  EXPECT_TRUE(testing::fails_with([&] { Analysis(Communicator::self(), problem, given); },
                                  {"observes variable 2"}));
}

/// Crowded on one side. Those of a third type observe the sea level.
Observations crowd(const Problem& problem, std::uint64_t count) {
  observations::ObservationSet set;
  for (const Variable& variable : problem.variables) set.add_type(variable.name);
  for (std::uint64_t k = 0; k < count; ++k) {
    const auto type = static_cast<int>(k % set.types.size());
    set.list.push_back(
        {.place = {(problem.width() - 1) * cell * std::pow(random_uniform(1, {k}), 2),
                   (problem.height() - 1) * cell * random_uniform(2, {k}),
                   100 * random_uniform(3, {k}), Vertical::as_stored},
         .value = std::array{10, 35, 0}[type] + 0.1 * random_normal(4, {k}),
         .error_variance = 1,
         .type = type});
  }
  return {.sets = {{set}}};
}

TEST(ParallelLibrary, ThePlanPredictsMemoryAndMessages) {
  const Communicator comm = Communicator::world();
  const std::vector<std::pair<const char*, void (*)(Problem&)>> cases{
      {"Gaussian", [](Problem&) {}},
      {"paths", [](Problem& problem) { problem.correlation = Correlation::paths; }},
      {"independent, along paths",
       [](Problem& problem) {
         problem.correlation = Correlation::paths;
         problem.decomposition = {true, {3, 2}, 2};
       }},
      {"preconditioned",
       [](Problem& problem) { problem.solver.preconditioning = Preconditioning::always; }},
      {"L-BFGS", [](Problem& problem) { problem.solver.method = Method::lbfgs; }},
      {"independent",
       [](Problem& problem) {
         problem.decomposition = {true, {3, 2}, 2};
       }},
      {"varying lengths",
       [](Problem& problem) {
         std::vector<double> lengths(problem.grid.columns());
         for (std::uint64_t n = 0; n < lengths.size(); ++n)
           lengths[n] = cell * (2 + random_uniform(5, {n}));
         for (Variable& variable : problem.variables) variable.length = {lengths};
       }},
      {"hybrid",
       [](Problem& problem) {
         add_ensemble(problem, 8);
         problem.ensemble.length = 2 * cell;
       }},
      {"sea level", [](Problem& problem) {
         problem.add({"ssh", {Quantity::Kind::sea_level}}).balanced = true;
       }}};
  for (const auto& [name, adjust] : cases) {
    Problem problem = make_basin(Correlation::gaussian, 120, 50, 2 * cell);
    problem.solver = {.preconditioning = Preconditioning::never, .outer_loops = 1};
    adjust(problem);
    problem = flooded(problem);
    // Returns the bytes that an analysis moves, and its iterations.
    const auto measure = [&, name = name](double tolerance) {
      problem.solver.tolerance = tolerance;
      Analysis analysis(comm, problem, crowd(problem, 1500));
      const RankLoad load = analysis.plan(comm.size())[comm.rank()];
      const double before = testing::bytes_moved();
      const testing::ArrayMeter meter;
      const double iterations = analysis.solve().iterations;
      EXPECT_NEAR(load.device_bytes / meter.peak_bytes(), 1, 0.15) << name;
      EXPECT_LE(analysis.least_device_bytes(), meter.peak_bytes()) << name;
      return std::array{testing::bytes_moved() - before, iterations, load.message_bytes};
    };
    const auto [bytes, iterations, predicted] = measure(1e-4);
    const auto [more_bytes, more_iterations, same] = measure(1e-7);
    const double counted = (more_bytes - bytes) / (more_iterations - iterations);
    // Independent analyses only add up each iteration's three costs and bounds.
    EXPECT_NEAR(predicted, counted, 0.15 * counted + 3 * sizeof(double)) << name;
  }
}

}  // namespace
}  // namespace seiche::variational::tests
