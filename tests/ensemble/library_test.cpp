// The filter as a program calls it: from arrays and plain observations, with its plan.
#include <cmath>
#include <numeric>

#include "core/checkpoint/simulation.hpp"
#include "core/parallel/random.hpp"
#include "modules/ensemble/ensemble.hpp"
#include "modules/ensemble/twin.hpp"
#include "modules/observations/spread.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"
#include "tests/support/traffic_meter.hpp"

namespace seiche::ensemble {
namespace {

using observations::Outcome;

Grid unit_cells(int width, int rows) {
  std::vector<double> axis(std::max(width, rows));
  std::iota(axis.begin(), axis.end(), 0);
  return Grid::from_axes(Geometry::plane, {axis.begin(), axis.begin() + width},
                         {axis.begin(), axis.begin() + rows});
}

TEST(ParallelLibrary, PlacesScreensAndAssimilatesPlainObservations) {
  // Member m is 10 + (m - 1) (1 + x), so the prior's variance is (1 + x)², and 4.84 at x = 1.2.
  const Communicator comm = Communicator::world();
  Layout layout;
  layout.members = 3;
  layout.grids = {unit_cells(6, 2)};
  layout.variables = {{.name = "temp", .quantity = {.units = "degC"}}};
  observations::ObservationSet set{.value_units = "K"};
  set.types = {"temp", "wind"};
  for (const auto& [x, value] : {std::pair{1.2, 12.0}, {7, 10}, {4.5, 10}, {0, 30}, {2, 10}})
    set.list.push_back({.place = {x, 0.5}, .value = value + 273.15, .error_variance = 0.16});
  set.list.back().type = 1;
  for (const Method method : {Method::eakf, Method::letkf}) {
    const FilterOptions options{.method = method, .types = {{.name = "temp", .variable = 0}}};
    MemoryStore store(layout);
    for (int m = 0; m < 3; ++m) {
      for (int i = 0; i < 12; ++i) store.member(m)[i] = i == 5 ? NAN : 10 + (m - 1) * (1 + i % 6);
    }
    const AnalysisResult result = analyse(comm, layout, store, set, options);
    EXPECT_EQ(result.diagnostics.outcomes,
              (std::vector{Outcome::assimilated, Outcome::outside_grid, Outcome::masked,
                           Outcome::outlier, Outcome::type_not_used}));
    EXPECT_NEAR(result.diagnostics.posterior.mean[0], 10 + 2 * 4.84 / 5, 1e-12);
    for (const int x : {0, 3, 5}) {
      const double mean = store.statistic(Statistic::mean)[6 + x];  // NaN on all ranks but one
      EXPECT_NEAR(comm.sum(std::isnan(mean) ? 0 : mean), 10 + 2 * (1 + x) * 2.2 / 5, 1e-12);
    }
  }
}

struct PlannedCase {
  const char* name;
  FilterOptions options;
  int levels = 4;
  int observations = 1500;
  double half_width = 3;
  bool histograms = false;
};

TEST(ParallelLibrary, ThePlanPredictsMemoryAndMessages) {
  const Communicator comm = Communicator::world();
  for (PlannedCase one : std::vector<PlannedCase>{
           {"EAKF", {}},
           {"EnKF", {.method = Method::enkf}},
           {"DEnKF", {.method = Method::denkf}},
           {"LETKF", {.method = Method::letkf}},
           {"adaptive inflation", {.inflation = {.kind = InflationKind::adaptive}}},
           {.name = "rank histograms", .histograms = true},
           {"slabs", {.memory_bytes = 300'000}},
           {.name = "mostly observations", .levels = 1, .observations = 12'000, .half_width = 1},
           {.name = "mostly neighbours", .levels = 1, .half_width = 12}}) {
    Layout layout;
    layout.members = 12;
    layout.grids = {unit_cells(80, 60)};
    layout.variables = {{.name = "a", .levels = {one.levels, false}}};
    layout.options[0].distribution.rank_histogram = one.histograms;
    one.options.types = {{.name = "a", .variable = 0, .localization = {one.half_width}}};
    observations::ObservationSet set{.types = {"a"}};
    for (std::uint64_t k = 0; k < static_cast<std::uint64_t>(one.observations); ++k) {
      const double x = 79 * std::pow(random_uniform(1, {k}), 2);  // crowded on one side
      set.list.push_back(
          {{x, 59 * random_uniform(2, {k}), 1, observations::Vertical::level}, 0, 1});
    }
    MemoryStore store(layout);
    for (std::uint64_t i = 0; i < store.members().size(); ++i)
      store.members()[i] = random_normal(3, {i});

    const AnalysisPlan plan = plan_analysis(layout, set, one.options, comm.size());
    const double before = testing::bytes_moved();
    const testing::ArrayMeter meter;
    analyse(comm, layout, store, observations::own_run(comm, set), one.options);
    const double moved = comm.sum(testing::bytes_moved() - before);
    EXPECT_NEAR(plan.loads[comm.rank()].device_bytes / meter.peak_bytes(), 1, 0.15) << one.name;
    double predicted = 0;
    for (const RankLoad& load : plan.loads) predicted += load.message_bytes;
    EXPECT_NEAR(predicted, moved, 0.15 * moved) << one.name;
  }
}

/// Two values that grow by a factor each step, pushed by a force that changes with time.
class Growth : public Simulation {
 public:
  static constexpr double factor = 1.02;

  double time() const override { return time_; }
  void step() override {
    for (double& value : values_) value = factor * value + 100 * std::sin(time_);
    time_ += 1;
  }
  void save(const StateWriter& state) override {
    state.scalar("time", time_);
    state.array("values", ids_, 1, values_);
  }
  void restore(const StateReader& state) override {
    time_ = state.scalar("time");
    values_ = state.array("values", ids_, 1);
  }

 private:
  double time_ = 0;
  std::vector<GlobalIndex> ids_{0, 1};
  std::vector<double> values_{0, 0};
};

TEST(Twin, CyclesASimulationThatKeepsItsOwnTime) {
  Growth simulation;
  TwinModel model;
  model.layout.grids = {unit_cells(2, 1)};
  model.layout.variables = {{.name = "a"}};
  model.initial = state_vector(simulation);
  model.advance = [&](std::span<double> states) {
    forecast(simulation, states, simulation.time() + 2);
  };
  const observations::TwinScore score = time_mean(run_twin(
      model, {.experiment =
                  {.cycles = 200, .spin_up = 200, .observed_share = 1, .observation_variance = 1},
              .members = 4}));
  EXPECT_EQ(simulation.time(), 800);
  // The Kalman filter's steady state, with unit errors and a growth of g a cycle, is 1 - 1 / g².
  EXPECT_NEAR(score.posterior_spread, std::sqrt(1 - std::pow(Growth::factor, -4)), 1e-6);
  EXPECT_NEAR(score.posterior_error / score.posterior_spread, 1, 0.5);
}

}  // namespace
}  // namespace seiche::ensemble
