// Whole runs through transport.hpp, from values and callbacks.
#include <cmath>

#include "modules/transport/method/gnomonic.hpp"
#include "modules/transport/transport.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"

namespace seiche::transport {
namespace {

using testing::fails_with;

constexpr std::array all_schemes{SchemeKind::eulerian, SchemeKind::semi_lagrangian};
constexpr double day = seconds_per_day;
/// The air turns about the x axis, over both poles, from rest to a quarter turn in two days.
constexpr double spin_up = pi / (4 * day * day);  // rad/s²

Wind spinning_up(const LonLat& place, double /*pressure*/, double time) {
  const Angles angles = in_radians(place);
  const Vec3 velocity = earth_radius * spin_up * time * cross({1, 0, 0}, to_vector(angles));
  return {dot(velocity, eastward(angles)), dot(velocity, northward(angles))};
}

double smooth_field(const Vec3& place, double pressure) {
  return (2 + place.y + place.x * place.z) * pressure / standard_pressure;
}

double turned_field(const Vec3& place, double pressure) {
  return smooth_field({place.x, place.z, -place.y}, pressure);
}

std::vector<Hybrid> sigma_levels(int count) {
  std::vector<Hybrid> levels(count);
  for (int k = 0; k < count; ++k) levels[k].b = (k + 0.5) / count;
  return levels;
}

/// Tabulates value(place, pressure, time) at the middles of cells, as it is asked for.
template <class Value>
GriddedField tabulated(int rows, int levels, const std::vector<double>& times, Value value) {
  LonLatGrid grid{{}, {}, sigma_levels(levels)};
  for (int i = 0; i < 2 * rows; ++i) grid.lon.push_back(180.0 * (i + 0.5) / rows - 180);
  for (int j = 0; j < rows; ++j) grid.lat.push_back(180.0 * (j + 0.5) / rows - 90);
  const auto read = [=](int record, IndexRange wanted_levels, IndexRange wanted_rows) {
    std::vector<double> values;
    for (GlobalIndex k = wanted_levels.begin; k < wanted_levels.end; ++k) {
      const double pressure = levels > 0 ? grid.levels[k].at(standard_pressure) : 0;
      for (GlobalIndex j = wanted_rows.begin; j < wanted_rows.end; ++j) {
        for (const double lon : grid.lon)
          values.push_back(
              value(LonLat{lon, grid.lat[j]}, pressure, times.empty() ? 0 : times[record]));
      }
    }
    return values;
  };
  return {.grid = grid, .times = times, .read = read};
}

GriddedWinds gridded_winds(int rows, int levels) {
  const auto component = [&](double Wind::*part) {
    return tabulated(rows, levels, {0, day, 2 * day},
                     [part](LonLat place, double pressure, double time) {
                       return spinning_up(place, pressure, time).*part;
                     });
  };
  return {component(&Wind::eastward), component(&Wind::northward),
          tabulated(6, 0, {}, [](LonLat, double, double) { return standard_pressure; })};
}

GriddedField gridded_initial_field(int rows, int levels) {
  return tabulated(rows, levels, {}, [](LonLat place, double pressure, double /*time*/) {
    return smooth_field(to_vector(in_radians(place)), pressure);
  });
}

/// The largest error of tracer 0 on the lower of two levels, at the nodes or on the output's grid.
double error_at_nodes(const Model& model) {
  const std::vector<Vec3> nodes = model.nodes();
  const std::vector<double> values = model.mixing_ratios(0);
  double error = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i)
    error = std::max(error, std::abs(values[2 * i + 1] - turned_field(nodes[i], 75000)));
  return Communicator::world().max(error);
}

double error_of_samples(Model& model) {
  const int rows = model.plan().grid.latitudes;
  const std::vector<double> values = model.sample_mixing_ratios(0, {1, 2});
  const std::vector<double> burdens = model.sample_burden(0);
  std::int64_t count = 0;
  double error = 0;
  for (const IndexRange run : model.sampled_points()) {
    for (GlobalIndex point = run.begin; point < run.end; ++point, ++count) {
      const GlobalIndex row = point / (GlobalIndex{2} * rows);
      const GlobalIndex column = point - row * 2 * rows;
      const Vec3 place = to_vector({(column + 0.5) * pi / rows, (row + 0.5) * pi / rows - pi / 2});
      error = std::max(
          {error, std::abs(values[count] - turned_field(place, 75000)),
           std::abs(burdens[count] * gravity / standard_pressure - turned_field(place, 50000))});
    }
  }
  EXPECT_EQ(Communicator::world().sum(count), 2 * rows * rows);
  return Communicator::world().max(error);
}

TEST(ParallelModel, FollowsAWindFunctionWithAnEmissionThatDecays) {
  constexpr double decay_rate = 1 / day;
  for (const SchemeKind scheme : all_schemes) {
    SCOPED_TRACE(scheme_name(scheme));
    const Problem problem{
        .duration = 2 * day,
        .ne = 6,
        .winds = WindFunction{.velocity = spinning_up, .levels = sigma_levels(2), .interval = day},
        .tracers = {{.name = "smooth", .initial = smooth_field},
                    {.name = "radon", .decay_rate = decay_rate}},
        .emissions = {{.tracer = 1, .end = 1.5 * day, .place = {30, 40}, .rate = 3}},
        .scheme = scheme};
    Model model(Communicator::world(), make_plan(Communicator::world(), problem));
    EXPECT_NEAR(model.plan().method.top_speed, earth_radius * spin_up * 2 * day, 1e-9);
    advance(model, problem.duration);
    EXPECT_EQ(model.time(), problem.duration);
    EXPECT_LT(error_at_nodes(model), 0.004);
    EXPECT_LT(error_of_samples(model), 0.008);
    const double left = 3 / decay_rate * (1 - std::exp(-1.5)) * std::exp(-0.5);
    EXPECT_NEAR(model.masses()[1] / left, 1, 1e-13);
    EXPECT_NEAR(model.budget().emitted[1] / (3 * 1.5 * day), 1, 1e-13);
    EXPECT_TRUE(fails_with([&] { model.step(); }, {"reached its end"}));
  }
}

TEST(ParallelModel, TakesWindsInitialFieldsAndFluxesFromArrays) {
  const auto rising_flux = [](LonLat /*place*/, double /*pressure*/, double time) {
    return time == 0 ? 1e-9 : 3e-9;
  };
  const Problem problem{
      .duration = 2 * day,
      .ne = 6,
      .winds = gridded_winds(90, 2),
      .tracers = {{.name = "smooth", .initial = gridded_initial_field(90, 2)}, {.name = "co"}},
      .emissions = {{.tracer = 1, .flux = tabulated(18, 0, {0, day / 2}, rising_flux)}}};
  Model model(Communicator::world(), make_plan(Communicator::world(), problem));
  advance(model, problem.duration);
  EXPECT_LT(error_at_nodes(model), 0.004);
  const double emitted = 4 * pi * earth_radius * earth_radius * day * (0.5 * 1e-9 + 1.5 * 3e-9);
  EXPECT_NEAR(model.masses()[1] / emitted, 1, 1e-12);
  for (const double pressure : model.sample_surface_pressure()) ASSERT_NEAR(pressure, 1e5, 1);
}

TEST(Model, CarriesAPlumeDownwindInOneLayer) {
  const auto westerly = [](const LonLat& place, double /*pressure*/, double /*time*/) {
    return Wind{.eastward = 30 * std::cos(place.latitude * degree)};
  };
  const Problem problem{.duration = day,
                        .ne = 10,
                        .winds = WindFunction{.velocity = westerly},
                        .tracers = {{.name = "so2"}},
                        .emissions = {{.place = {40, 20}, .rate = 2e3}}};
  Model model(Communicator::self(), make_plan(Communicator::self(), problem));
  advance(model, problem.duration);
  const std::vector<double> map = model.sample_burden(0);
  const int rows = model.plan().grid.latitudes;
  Vec3 centre;
  for (int row = 0, point = 0; row < rows; ++row) {
    for (int column = 0; column < 2 * rows; ++column) {
      const Angles place{(column + 0.5) * pi / rows, (row + 0.5) * pi / rows - pi / 2};
      centre = centre + map[point++] * std::cos(place.lat) * to_vector(place);
    }
  }
  // On average the air has travelled for half a day.
  EXPECT_NEAR(to_angles(centre).lon / degree, 40 + 30 * day / 2 / earth_radius / degree, 1);
  EXPECT_NEAR(to_angles(centre).lat / degree, 20, 1);
}

TEST(Model, TellsPressureLevelsFromSigmaLevelsOfTheSameStandardPressures) {
  static constexpr double ground = 8e4;
  const GriddedField on_sigma =
      tabulated(6, 4, {}, [](LonLat, double pressure, double) { return pressure; });
  GriddedField on_pressure = on_sigma;
  for (Hybrid& level : on_pressure.grid.levels) level = {level.at(standard_pressure), 0};
  const Problem problem{
      .duration = day,
      .ne = 2,
      .winds = WindFunction{.velocity = spinning_up,
                            .surface_pressure = [](auto...) { return ground; },
                            .levels = sigma_levels(4)},
      .tracers = {{.name = "a", .initial = on_sigma}, {.name = "b", .initial = on_pressure}}};
  const Model model(Communicator::self(), make_plan(Communicator::self(), problem));
  EXPECT_NEAR(model.mixing_ratios(0)[2], 0.625 * standard_pressure, 1e-6);
  EXPECT_NEAR(model.mixing_ratios(1)[2], 0.625 * ground, 1e-6);
}

TEST(Model, RefusesProblemsThatCannotBeRun) {
  const auto refuses = [](const std::string& phrase, const auto& spoil) {
    Problem problem{
        .duration = day, .ne = 2, .winds = gridded_winds(6, 2), .tracers = {{.name = "q"}}};
    spoil(problem, std::get<GriddedWinds>(problem.winds));
    EXPECT_TRUE(fails_with([&] { make_plan(Communicator::self(), problem); }, {phrase}));
  };
  const auto hole = [](LonLat place, double, double) { return place.latitude > 60 ? NAN : 0.0; };
  refuses("grid.ne", [](Problem& problem, auto&) { problem.ne = 0; });
  refuses("end_time", [](Problem& problem, auto&) { problem.duration = NAN; });
  refuses("output.interval", [](Problem& problem, auto&) { problem.output_interval = 0; });
  refuses("output.interval", [](Problem& problem, auto&) { problem.output_interval = INFINITY; });
  refuses("finite interval", [](Problem& problem, auto&) {
    problem.winds = WindFunction{.velocity = spinning_up, .interval = INFINITY};
  });
  refuses("take at most", [](Problem& problem, auto&) { problem.time_step = day; });
  refuses("the winds last from", [](Problem& problem, auto&) { problem.duration = 3 * day; });
  refuses("tracer[0]", [](Problem& problem, auto&) { problem.tracers[0].decay_rate = -1; });
  refuses("emission[0]", [](Problem& problem, auto&) { problem.emissions = {{.tracer = 1}}; });
  refuses("before the first record", [&](Problem& problem, auto&) {
    problem.emissions = {{.flux = tabulated(6, 0, {1, 2}, hole)}};
  });
  refuses("tracer[0].initial: a value is missing at longitude -165, latitude 75",
          [&](Problem& problem, auto&) { problem.tracers[0].initial = tabulated(6, 0, {}, hole); });
  refuses("ascending",
          [](Problem&, auto& winds) { std::ranges::reverse(winds.eastward.grid.lat); });
  refuses("the northward wind: 0 values came", [](Problem&, auto& winds) {
    winds.northward.read = [](auto...) { return std::vector<double>(); };
  });
  refuses("not finite", [](Problem& problem, auto&) {
    problem.winds = WindFunction{[](auto...) { return Wind{NAN, 0}; }};
  });
}

void expect_predicted_load(const Communicator& comm, const Problem& problem) {
  const Plan plan = make_plan(comm, problem);
  const RankLoad predicted = predict_loads(plan, comm.size(), {comm.rank(), comm.rank() + 1})[0];
  const testing::ArrayMeter meter;
  Model model(comm, plan);
  model.step();  // it also balances the winds
  const std::uint64_t before = Messages::bytes_sent();
  model.step();
  const auto sent = static_cast<double>(Messages::bytes_sent() - before);
  model.sample_mixing_ratios(0, {0, plan.winds.layers.count()});
  EXPECT_NEAR(predicted.device_bytes, meter.peak_bytes(), 0.15 * meter.peak_bytes());
  EXPECT_NEAR(predicted.message_bytes, sent, 0.15 * sent);
  EXPECT_EQ(predicted.neighbours, comm.size() - 1);
}

TEST(ParallelModel, TakesThePredictedMemoryAndMessages) {
  const auto flux = tabulated(18, 0, {}, [](LonLat, double, double) { return 1e-9; });
  for (const SchemeKind scheme : all_schemes) {
    for (const int tracers : {1, 11}) {
      SCOPED_TRACE(formatted("{}, {} tracers", scheme_name(scheme), tracers));
      Problem problem{.duration = day,
                      .ne = 12,
                      .winds = TestFlow{FlowKind::deformational, tracers > 1 ? 1 : 15},
                      .tracers = std::vector<Tracer>(tracers, {.name = "q", .initial = 1.0}),
                      .scheme = scheme};
      expect_predicted_load(Communicator::world(), problem);
      problem.winds = gridded_winds(30, 15);
      problem.tracers[0].initial = gridded_initial_field(20, 30);
      problem.emissions = {{.flux = flux}};
      problem.limited = tracers > 1;
      expect_predicted_load(Communicator::world(), problem);
    }
  }
}

}  // namespace
}  // namespace seiche::transport
