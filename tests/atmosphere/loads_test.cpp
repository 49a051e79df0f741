#include "modules/atmosphere/files/initial_state.hpp"
#include "modules/atmosphere/shallow_water.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"

namespace seiche::atmosphere {
namespace {

void expect_predicted_load(const std::string& run_file) {
  const Communicator comm = Communicator::world();
  const RunFile file("time_step = 4\nend_time = 16\n" + run_file, "run.toml");
  const Settings settings = read_settings(file.root());
  const RankLoad predicted = predict_loads(settings, comm.size())[comm.rank()];

  const testing::ArrayMeter meter;
  const std::unique_ptr<Model> model = make_model(comm, settings);
  model->stable_step();
  const std::uint64_t before = Messages::bytes_sent();
  ModelSimulation simulation(*model, 4);
  advance(simulation, 16, Monitor::silent(), "",
          [&](double) { EXPECT_GT(model->stable_step(), 4); });
  const double sent = static_cast<double>(Messages::bytes_sent() - before) / 4;
  EXPECT_NEAR(predicted.memory_bytes, meter.peak_bytes(), 0.15 * meter.peak_bytes());
  EXPECT_NEAR(predicted.message_bytes, sent, 0.15 * sent);
  EXPECT_EQ(sent > 0, comm.size() > 1);
}

TEST(ParallelLoads, OfAir) {
  expect_predicted_load(R"(grid = { points = [36, 45, 12], spacing = [500, 500, 500] }
                           initial.case = "rising_bubble")");
}

TEST(ParallelLoads, OfASliceWithASteepHillTracersAndAnAbsorber) {
  expect_predicted_load(R"(grid = { points = [240, 1, 40], spacing = [1000, 1000, 100] }
                           initial.case = "hill"
                           terrain = { height = 800, radius = [5000, inf] }
                           air = { wind = [2, 0], viscosity = 10 }
                           tracer = [{ name = "a" }, { name = "b" }, { name = "c" }])");
}

TEST(ParallelLoads, OfMoistAirBetweenOpenSides) {
  expect_predicted_load(R"(grid = { points = [36, 45, 12], spacing = [500, 500, 500] }
                           boundaries = { x = "open", y = "open" }
                           air = { moisture = "kessler", viscosity = 10 }
                           initial.case = "rising_bubble")");
}

TEST(ParallelLoads, OfShallowWater) {
  expect_predicted_load(R"(model = "shallow_water"
                           grid = { points = [150, 210], spacing = [1000, 1000] }
                           water.depth = 50
                           initial.case = "eddy")");
}

TEST(ModelSimulation, ForecastsAnEnsembleAsTheLakeDoesInOnePass) {
  ShallowWaterOptions options{.nx = 12, .ny = 10};
  ShallowWater one(Communicator::self(), options);
  ModelSimulation simulation(one, 100);
  std::vector<double> states;
  for (const double tilt : {1e-6, -2e-6}) {
    one.set_depth([&](double x, double y, int) { return 10 + tilt * (x + 2 * y); }, false);
    const std::vector<double> state = state_vector(simulation);
    states.insert(states.end(), state.begin(), state.end());
  }
  std::vector<double> expected = states;
  options.members = 2;
  ShallowWater(Communicator::self(), options).forecast(expected, 500, 5);
  EXPECT_NE(states, expected);
  forecast(simulation, states, 500);
  EXPECT_EQ(states, expected);
  EXPECT_EQ(simulation.time(), 500);
}

}  // namespace
}  // namespace seiche::atmosphere
