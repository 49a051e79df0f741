// wave.hpp, from arrays and callbacks. No test here touches a file.
#include "modules/wave/wave.hpp"
#include "tests/support/array_meter.hpp"
#include "tests/support/testing.hpp"

namespace seiche::wave {
namespace {

constexpr Material sediment{3000, 1500, 2000};
constexpr Material granite{6000, 3400, 2700};

/// A column of 100 cubes from z = 0 down, each cut into six tetrahedra.
struct Column {
  static constexpr double width = 50;

  Column() {
    for (int v = 0; v < 4 * 101; ++v) {
      const int level = v / 4;
      vertices.push_back(width * Vec3{1.0 * (v & 1), 1.0 * (v >> 1 & 1), -1.0 * level});
    }
    for (GlobalIndex first = 0; first < 400; first += 4) {
      std::array<GlobalIndex, 3> steps = {1, 2, 4};
      do {
        const std::array path = {first, first + steps[0], first + steps[0] + steps[1], first + 7};
        elements.push_back(path);
        // The first three corners share a side of the cube, and so do the last three.
        add_face({path[0], path[1], path[2]}, steps[2] != 4, first == 0);
        add_face({path[1], path[2], path[3]}, steps[0] != 4, first == 396);
      } while (std::ranges::next_permutation(steps).found);
    }
  }
  void add_face(std::array<GlobalIndex, 3> corners, bool upright, bool at_end) {
    if (!upright && !at_end) return;
    faces.push_back(corners);
    surfaces.push_back(upright ? 1 : 2);
  }

  /// Sediment down to 2,500 m, with a force in it, and a receiver in either layer.
  Problem problem() const {
    const auto layers = [](const std::vector<Vec3>& points) {
      std::vector<Material> materials(points.size());
      std::ranges::transform(points, materials.begin(),
                             [](Vec3 point) { return point.z > -2500 ? sediment : granite; });
      return materials;
    };
    return {.end_time = 2.4,
            .mesh = Tetrahedra{.vertices = vertices,
                               .elements = elements,
                               .faces = faces,
                               .surfaces = surfaces,
                               .surface_names = {{1, "walls"}, {2, "ends"}}},
            .boundaries = {.absorbing = {"ends"}, .periodic = {"walls"}},
            .materials = {{.sample = layers}},
            .sources = {.points = {{.position = {20, 30, -1510},
                                    .pulse = {.t0 = 0.4, .width = 0.06},
                                    .force = {2e9, 0, 1e9}}}},
            .receivers = {.list = {{.position = {10, 15, -2020}}, {.position = {25, 25, -3300}}},
                          .interval = 0.01}};
  }

  std::vector<Vec3> vertices;
  std::vector<std::array<GlobalIndex, 4>> elements;
  std::vector<std::array<GlobalIndex, 3>> faces;
  std::vector<int> surfaces;
};

// Between periodic walls a force F acts on the whole area A, and sends out plane waves with the
// velocity F / (2 Z A). The interface reflects (Z - Z') / (Z + Z') of them.
TEST(ParallelWaveLibrary, ForceInALayeredColumnGivesItsPlaneWaves) {
  const Communicator comm = Communicator::world();
  const Column column;
  const Seismograms found = simulate(comm, column.problem());
  if (!comm.is_root()) {
    EXPECT_TRUE(found.channels.empty());
    return;
  }
  ASSERT_EQ(found.times.size(), 241U);
  for (const auto& [channel, force, speed] :
       {std::tuple{"vx", 2e9, &Material::vs}, std::tuple{"vz", 1e9, &Material::vp}}) {
    const double upper = sediment.density * sediment.*speed;
    const double lower = granite.density * granite.*speed;
    const double peak = force / (2 * upper * Column::width * Column::width);
    const double reflection = (upper - lower) / (upper + lower);
    for (std::size_t k = 0; k < found.times.size(); ++k) {
      const auto wave = [&](double delay) {
        return peak * std::exp(-0.5 * std::pow((found.times[k] - 0.4 - delay) / 0.06, 2));
      };
      EXPECT_NEAR(found.trace(channel, 0)[k],
                  wave(510 / sediment.*speed) + reflection * wave(1470 / sediment.*speed),
                  2e-3 * peak);
      EXPECT_NEAR(found.trace(channel, 1)[k],
                  (1 + reflection) * wave(990 / sediment.*speed + 800 / granite.*speed),
                  2e-3 * peak);
    }
  }
  EXPECT_TRUE(testing::fails_with([&] { found.trace("ux", 0); }, {"no trace 'ux'"}));
  EXPECT_TRUE(testing::fails_with([&] { found.trace("vx", 2); }, {"receiver 2"}));
}

/// A graded box, whose elements fall into several clusters.
Problem graded_box() {
  Problem problem{.end_time = 0.05, .method = Method::ader_dg};
  problem.mesh = Box{.x = {-3000, 3000},
                     .y = {-2000, 2000},
                     .z = {-3000, 0},
                     .spacing = 400,
                     .interfaces = {-40, -1000}};
  problem.materials = {{.material = granite}, {.material = sediment, .volumes = {"1", "2"}}};
  problem.sources.points = {{.position = {130, 70, -1500},
                             .pulse = earth::unit_gaussian(0.01, 0.04),
                             .tensor = {0, 0, 0, 1e15, 0, 0}}};
  problem.receivers = {.list = {{.position = {300, 100, -1400}}}, .interval = 0.005};
  return problem;
}

TEST(ParallelWaveLibrary, AnyNumberOfRanksGivesTheSameSeismograms) {
  const Seismograms found = simulate(Communicator::world(), graded_box());
  if (!Communicator::world().is_root()) return;
  const Seismograms alone = simulate(Communicator::self(), graded_box());
  EXPECT_NE(alone.trace("vx", 0).back(), 0);
  EXPECT_EQ(found.channels.at(0).values, alone.channels[0].values);
}

TEST(ParallelWaveLibrary, EachRankGetsItsShareOfTheSeismograms) {
  const Communicator comm = Communicator::world();
  for (const int count : {1, 7}) {
    Problem problem = graded_box();
    problem.end_time /= 2;
    for (int r = 1; r < count; ++r)
      problem.receivers.list.push_back({.position = {300.0 - 50 * r, 100, -200.0 * r}});
    Solver solver(comm, problem);
    advance(solver, solver.final_time());
    const Seismograms whole = solver.seismograms();
    const Seismograms own = solver.own_seismograms();
    const IndexRange share = even_share(count, comm.size(), comm.rank());
    EXPECT_EQ(own.first_receiver, share.begin);
    EXPECT_EQ(own.channels.at(2).values.size(), share.size() * own.times.size());
    EXPECT_THROW(own.trace("vz", share.end), InputError);
    const std::vector<double> joined = comm.gather(own.channels[2].values);
    if (!comm.is_root()) continue;
    EXPECT_NE(whole.trace("vz", count - 1).back(), 0);
    EXPECT_EQ(joined, whole.channels.at(2).values);
  }
}

void expect_predicted_loads(const Problem& problem) {
  const Communicator comm = Communicator::world();
  const RankLoad predicted = plan(comm, problem, comm.size())[comm.rank()];

  const testing::ArrayMeter meter;
  Solver solver(comm, problem);
  const std::uint64_t before = Messages::bytes_sent();
  const double start = solver.time();
  solver.step();
  solver.step();  // the exchanges repeat after an even and an odd one
  const double shortest_steps = (solver.time() - start) / solver.signature().time_step;
  EXPECT_EQ(shortest_steps > 7, problem.local_time_stepping);
  const double sent = static_cast<double>(Messages::bytes_sent() - before) / shortest_steps;
  EXPECT_NEAR(predicted.message_bytes, sent, 1e-9 * sent);
  EXPECT_EQ(sent > 0, comm.size() > 1);
  EXPECT_NEAR(predicted.device_bytes, meter.peak_bytes(), 0.05 * meter.peak_bytes());
}

TEST(ParallelWaveLibrary, PlanPredictsMemoryAndMessages) {
  Problem problem = graded_box();
  expect_predicted_loads(problem);

  problem.order = 3;
  problem.single_precision = true;
  problem.partition = Partitioner::curve;
  problem.attenuation = {1, {0.1, 10}};
  problem.materials[0].material.qp = problem.materials[0].material.qs = 50;
  expect_predicted_loads(problem);

  // Here the sources, the receivers and the ground take most of the memory.
  problem = graded_box();
  problem.order = 2;
  problem.local_time_stepping = false;
  problem.end_time = 5;
  problem.output.peak_velocity = true;
  problem.receivers.quantities = {"displacement", "rotation"};
  problem.sources.points.resize(20'000, problem.sources.points[0]);
  for (int i = 0; i < 50; ++i)
    problem.receivers.list.push_back({.position = {100.0 * i - 2500, 50, 0}});
  expect_predicted_loads(problem);
}

TEST(ParallelWaveLibrary, BadInputIsNamed) {
  const Column column;
  const auto refuses = [&](const std::function<void(Problem&)>& spoil, const char* phrase) {
    Problem problem = column.problem();
    spoil(problem);
    return testing::fails_with([&] { plan(Communicator::world(), problem, 2); }, {phrase});
  };
  EXPECT_TRUE(refuses([](Problem& p) { p.end_time = 0; }, "end_time: expected a number above"));
  EXPECT_TRUE(refuses([](Problem& p) { p.order = 7; }, "order: expected 2 to 6"));
  EXPECT_TRUE(refuses([](Problem& p) { p.mesh = Box{.spacing = 1}; }, "mesh.box.x: expected two"));
  EXPECT_TRUE(refuses([](Problem& p) { p.attenuation = {1, {2, 3}}; }, "attenuation.band"));
  EXPECT_TRUE(refuses([](Problem& p) { p.receivers.interval = 0; }, "receivers.interval"));
  EXPECT_TRUE(refuses([](Problem& p) { p.receivers.quantities = {"x"}; }, "'x' is not known"));
  EXPECT_TRUE(refuses([](Problem& p) { p.sources.points[0].pulse.kind = Pulse::Kind::sampled; },
                      "no samples"));
  EXPECT_TRUE(refuses([](Problem& p) { p.sources.points[0].position.z = 1; },
                      "source, point 1: the source at (20, 30, 1) lies outside"));
  EXPECT_TRUE(
      testing::fails_with([] { Sources().add({.force = {1e300}}); }, {"source: the source's"}));
  EXPECT_TRUE(refuses([](Problem& p) { p.output.peak_velocity = true; }, "needs ground"));
  EXPECT_TRUE(refuses(
      [](Problem& p) { p.materials[0].sample = [](auto&) { return std::vector{granite}; }; },
      "gave 1 values for"));
  EXPECT_TRUE(refuses(
      [](Problem& p) {
        auto& mesh = std::get<Tetrahedra>(p.mesh);
        mesh.vertices = mesh.vertices.first(403);
      },
      "has vertex 403, but vertices count from 0 to 402"));
  EXPECT_TRUE(refuses([](Problem& p) { std::get<Tetrahedra>(p.mesh).surfaces = {}; },
                      "one surface for each face"));
}

}  // namespace
}  // namespace seiche::wave
